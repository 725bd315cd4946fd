/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_CODE_REGION_H
#define PERF_BPF_PROBE_CODE_REGION_H

/*
 * The instructions in and before one inlined instance, and for each of them, whether a call of the
 * instance can be in progress when it runs. probe/code/region.c explains the analysis.
 */

#include "probe/code/body.h"

enum insn_role {
	ROLE_NEUTRAL, /* padding, a jump, or code without a line */
	ROLE_OWN,     /* of the instance, but free to move */
	ROLE_PINNED,  /* a call, store or branch of the instance: it runs only during a call */
	ROLE_FOREIGN,
	ROLE_FOREIGN_BRANCH,
	ROLE_FOREIGN_CALL,
};

/* What can have happened on the paths to an instruction. Several bits mean several paths. */
enum path_state {
	PATH_OUTSIDE = 1 << 0, /* no call is in progress */
	PATH_AWAY = 1 << 1,    /* a pinned one ran, and then a branch of the caller */
	PATH_LATE = 1 << 2,    /* a pinned one ran, and then the last line or the caller's code */
	PATH_INSIDE = 1 << 3,  /* a pinned one ran, and nothing of the caller since */
	PATH_OPENED = 1 << 4,  /* the instance's is_stmt row was passed, and no pinned one since */
	PATH_PASSED_STMT =
		1 << 5, /* an is_stmt row of the function was passed, and no code since */
};

struct region_node {
	u32 insn;
	enum insn_role role;
	const struct line_row *row; /* NULL if it has no line */
	u64 effect;                 /* as body__effect() gives it */
	bool is_member;             /* it lies in the instance's ranges */
	bool is_last_line;
	bool has_stmt, has_other_stmt; /* of this instance; of another of the same function */
	u8 before, after;              /* enum path_state */
	u16 distance;                  /* to the next member or is_stmt row */
	u32 visit;
};

struct region {
	struct body *body;
	ARRAY(struct region_node) nodes; /* by address */
	bool has_stmts;
	u32 nr_visits;
};

/*
 * RANGES are those of the instance. With gcc, STMTS are its is_stmt rows, and ALL_STMTS those of
 * every instance of its function, by address. Otherwise both are empty.
 */
void region__init(struct region *region, struct body *body, const struct addr_ranges *ranges,
		  const struct line_rows *stmts, const struct line_rows *all_stmts);
void region__release(struct region *region);
/* NULL if the instruction is not in the region. */
struct region_node *region__node(const struct region *region, u32 insn);
/* The states with which control leaves an instruction, which need not be in the region. */
u8 region__state_after(const struct region *region, u32 insn);
/*
 * Gives a new `visit` number to the nodes that lead to TO by way of nodes whose roles are at most
 * LAST_ROLE, and returns it. TO itself gets it only if it lies on such a cycle.
 */
u32 region__visit_before(struct region *region, const struct region_node *to,
			 enum insn_role last_role);

#endif
