/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BPF_SKEL_UNWIND_WALK_H
#define PERF_BPF_BPF_SKEL_UNWIND_WALK_H

/*
 * The walk turns the registers of a thread into a list of frames, without frame pointers.
 *
 * For each frame it finds the mapping that holds the instruction, and so a file and an offset in
 * it. The file's unwind table has a rule for that offset, and unwind_step() applies the rule to get
 * the caller's registers. Tables belong to files and not to processes, so a new process costs
 * nothing: its first sample is unwound with the tables that are already there.
 *
 * A walk starts in BPF (bpf_skel/walk.bpf.h), where it reads the live stack. When it meets a file
 * that has no table yet, it sends its cursor and a copy of the stack to user space. That builds the
 * table, gives it to the kernel, and finishes the walk on the copy (unwind/replay.c). Both sides
 * compile walk_one_frame(), and each supplies the functions that it is written in terms of.
 */

#include "bpf_skel/stacks.h"
#include "bpf_skel/unwind-step.h"

/* A mapping of code. */
struct code_range {
	__u64 start, end, file_off;
	struct file_value file; /* number 0 is no file */
};

/*
 * Makes the walk's code range the one that holds ADDR. Returns 0, or the flags that end the walk.
 */
UNWIND_INLINE int walk_find_code(void *walk, __u64 addr);
/* The rule for FRAME, which is in the file of the walk's code range. */
UNWIND_INLINE struct unwind_rule walk_find_rule(void *walk, struct frame frame);
/* Appends the frame that the cursor is at. */
UNWIND_INLINE void walk_add_frame(void *walk, struct frame frame);
/* Calls unwind_step() on the walk's cursor. */
UNWIND_INLINE enum unwind_result walk_step(void *walk, struct unwind_rule rule);

/* Adds the cursor's frame and moves on to its caller. Returns 1 when the walk is over. */
UNWIND_INLINE int walk_one_frame(void *walk, struct stack_record *record,
				 const struct unwind_cursor *cursor, const struct code_range *code)
{
	__u64 site = unwind_cursor__site(cursor), file_off;
	struct frame frame = frame__at(site);
	struct unwind_rule rule = { 0 };
	enum unwind_result result;

	if (site < code->start || site >= code->end) {
		int end = walk_find_code(walk, site);

		if (end) {
			record->flags |= end;
			return 1;
		}
	}
	if (record->nr_user >= UNWIND_MAX_FRAMES) {
		record->flags |= STACK_CUT | STACK_TOO_DEEP;
		return 1;
	}

	file_off = site - code->start + code->file_off;
	if (code->file.number && file_off < UNWIND_NO_ROW) {
		frame = frame__in_file(code->file.number, file_off);
		rule = walk_find_rule(walk, frame);
		/* No call led to a signal handler's return address, so it is the frame itself. */
		if (rule.kind == UNWIND_SIGNAL)
			frame = frame__in_file(code->file.number, file_off + (cursor->ip - site));
	} else {
		record->flags |= STACK_OF_PROCESS;
	}
	walk_add_frame(walk, frame);

	result = walk_step(walk, rule);
	if (result == UNWIND_CUT)
		record->flags |= STACK_CUT;
	if (result == UNWIND_WHOLE && cursor->may_have_skipped)
		record->flags |= STACK_CUT | STACK_UNSURE;
	return result != UNWIND_MORE;
}

#endif
