/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_VAR_SITE_FRAME_H
#define PERF_BPF_PROBE_VAR_SITE_FRAME_H

/* What a location starts from at one site: registers, the frame, and the addresses of globals. */

#include "dwarf/debuginfo.h"
#include "probe/code/source-site.h"
#include "probe/var/emit.h"

struct site_frame {
	struct debuginfo *info;
	const struct source_site *site;
	struct emitter out;

	/* Of the variable whose location is being read. */
	bool is_parameter;
	bool is_list; /* else one location is given for all of its life, which is not quite true */
	bool is_address; /* its value is an address in the frame, which needs no storing */

	bool has_prologue;
	struct prologue prologue;
};

void site_frame__release(struct site_frame *frame);

/* Whether the out-of-line function has done nothing yet. */
static inline bool site_frame__at_entry(const struct site_frame *frame)
{
	return frame->site->scope->pc == frame->site->function_addr;
}

/* Whether the location means REG as the function's body has it, pointing into the frame. */
bool site_frame__is_pointed_to_by(struct site_frame *frame, u64 reg);

/* For one of LLVM's functions: whether OP alone is an address among the arguments on the stack. */
bool site_frame__is_among_arguments(struct site_frame *frame, const Dwarf_Op *op);

/* Whether some variable has its home at the address that OP gives. */
bool site_frame__has_variable_at(struct site_frame *frame, const Dwarf_Op *op);

/* Each of these pushes a word. */
void site_frame__push_cfa(struct site_frame *frame);
void site_frame__push_base(struct site_frame *frame);
/* A register that is the start of an address. */
void site_frame__push_pointer(struct site_frame *frame, u64 reg);
/* A register that holds a value, of which SIZE bytes are wanted. */
void site_frame__push_value(struct site_frame *frame, u64 reg, u32 size);
void site_frame__push_address(struct site_frame *frame, u64 link_addr);
/* The address of another file's global, from the GOT. False if this file has no slot for it. */
bool site_frame__push_import(struct site_frame *frame, const char *name);

#endif
