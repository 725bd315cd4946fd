/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_CODE_BODY_H
#define PERF_BPF_PROBE_CODE_BODY_H

/*
 * What placing a probe needs to know about one out-of-line function: its line rows, its control
 * flow and its inlined instances. Each part is read on demand.
 */

#include "arch/writes.h"
#include "dwarf/variable-slots.h"
#include "probe/code/predecessors.h"
#include "probe/code/source-site.h"

/* The function itself, or an instance that is inlined into it. */
struct body_instance {
	Dwarf_Die die;
	struct addr_ranges ranges;
	u64 entry;
	u32 view; /* LAST_VIEW unless the DIE has a DW_AT_GNU_entry_view */
	u32 decl_line;
	int depth;
};

DEFINE_ARRAY(body_instances, struct body_instance);

struct owned_stmt {
	const void *owner; /* the DIE of the instance */
	struct line_row row;
};

/* gcc's is_stmt rows for the start of one inlined function, in all its instances in a body. */
struct function_stmts {
	const void *origin;
	struct line_rows rows;          /* by address */
	ARRAY(struct owned_stmt) owned; /* by owner */
};

/* A zeroed one, with `info` set, holds no function yet. */
struct body {
	struct debuginfo *info;
	struct instance instance;
	struct addr_ranges ranges;
	u64 entry;

	bool has_rows, has_flow, has_graph, knows_stmts, has_stmts, knows_level, is_optimized;
	bool has_variables;
	struct line_rows rows;
	struct flow flow;
	struct graph graph;
	u32 *slots; /* scratch space for a region: one for each instruction, and otherwise 0 */
	struct variable_slots variables;
	struct body_instances tree;
	struct function_stmts stmts;
	const void *last_origin; /* of the instance whose starts were last asked for */
	u32 nr_like_last;        /* instances of that function in a row */
};

/* Selects the out-of-line function that holds INSTANCE. Cheap if it is the same one. */
void body__select(struct body *body, const struct instance *instance);
void body__release(struct body *body);
const struct line_rows *body__rows(struct body *body);
const struct flow *body__flow(struct body *body);
const struct graph *body__graph(struct body *body);
bool body__is_optimized(struct body *body);
/* The row of the instruction at ADDR, which is the last at or before it; or NULL. */
const struct line_row *body__row_of(struct body *body, u64 addr);
bool body__is_of_line(struct body *body, u64 addr, const struct line_row *line);
/*
 * A signature of an instruction's side effect: equal for similar calls, stores or branches, and 0
 * for other instructions.
 */
u64 body__effect(struct body *body, u32 number);
struct insn_writes body__writes(struct body *body, u32 number);
/* Whether an instruction stores to a variable on the stack, and not to a spill or an argument. */
bool body__stores_to_variable(struct body *body, u32 number);
/* Outer ones come before those inside them. */
const struct body_instances *body__instances(struct body *body);
/*
 * Whether is_stmt rows show where statements start. With optimisation, gcc emits one wherever a
 * statement or an inlined call begins, and duplicates it along with the code. For other compilers a
 * row only tells which line an instruction came from.
 */
bool body__has_stmts(struct body *body);

u32 die__entry_view(Dwarf_Die *die);

#endif
