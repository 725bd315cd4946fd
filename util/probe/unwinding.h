/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_UNWINDING_H
#define PERF_BPF_PROBE_UNWINDING_H

/* Whether an exception, a panic or a switch of stacks could pass through a function. */

#include "probe/binary.h"

/* What the target's own program shows. A zeroed one has not been looked at. */
struct target_program {
	bool is_read;
	bool unwinds, has_signal_stacks;
	bool is_alone;         /* it is a command that neither starts nor loads any other code */
	struct strlist needed; /* libraries, if it is alone */

	/* Of the return probes so far. */
	const struct symbol *first_probed;
	bool handler_may_hit, has_several, has_told;
};

/* Does nothing the second time. */
void target_program__read(struct target_program *program, const struct probe_resolver_opts *opts);
void target_program__release(struct target_program *program);
/* Whether BINARY is a library that code of which we know nothing may use. */
bool target_program__leaves_open(const struct target_program *program, const struct binary *binary);
/*
 * The function at ADDR gets the kernel's return probe. If a signal handler calls such a function on
 * an alternate stack above the thread's, the kernel drops the calls under way, and their return is
 * fatal. This gives a notice, once, if the probes so far make that likely.
 */
void target_program__note_return_probe(struct target_program *program, const struct binary *binary,
				       u64 addr);

/* Whether its own code throws, catches or swaps stacks. */
bool binary__unwinds(const struct binary *binary);
/* False only if the function at ADDR, and all that it calls, never runs its user's code. */
bool binary__may_call_back(const struct binary *binary, u64 addr);

#endif
