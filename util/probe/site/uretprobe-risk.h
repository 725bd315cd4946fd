/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SITE_URETPROBE_RISK_H
#define PERF_BPF_PROBE_SITE_URETPROBE_RISK_H

/* Whether a file, or the processes that use it, may unwind or switch stacks. */

#include "arch/switches.h"
#include "probe/binary/binary-set.h"
#include "probe/binary/binary.h"

/* What the target's own files show. A zeroed one has not been looked at. */
struct target_program {
	struct binary_set *set;
	bool unwinds;          /* its own program does */
	bool is_alone;         /* it is a command that neither starts nor loads any other code */
	struct strlist needed; /* libraries, if it is alone */

	/* All the programs and libraries that it is known to use, once they are asked for. */
	ARRAY(const struct elf_file *) files;
	bool has_listed_files, has_signal_stacks;
	size_t nr_scanned;
	bool switches_stacks; /* one of those that were scanned does */

	/* Of the kernel's return probes so far. */
	const struct symbol *first_probed;
	bool handler_may_hit, has_several, has_told;
};

/* Does nothing the second time. */
void target_program__read(struct target_program *program, struct binary_set *set);
void target_program__release(struct target_program *program);
/* Whether code of which we know nothing may run in a process with BINARY. */
bool target_program__leaves_open(const struct target_program *program, const struct binary *binary);
/* Whether the target is seen to switch stacks. This reads all of its code. */
bool target_program__switches_stacks(struct target_program *program);
/* Whether it is seen to have alternate stacks for its signal handlers. */
bool target_program__has_signal_stacks(struct target_program *program);
/*
 * The function at ADDR gets the kernel's return probe, and there are alternate stacks. If a signal
 * handler calls such a function on one above the thread's, the kernel drops the calls under way,
 * and their return is fatal. This gives a notice, once, if the probes so far make that likely.
 */
void target_program__note_return_probe(struct target_program *program, const struct binary *binary,
				       u64 addr);

/* Whether its own code throws, catches or calls swapcontext(). */
bool uretprobe_risk__unwinds(const struct binary *binary);
/* Whether its own code switches stacks. This reads all of it. */
enum stack_switch uretprobe_risk__switches_stacks(const struct binary *binary);
bool uretprobe_risk__has_signal_stacks(const struct binary *binary);
bool c_library__has_path(const char *path);
bool c_library__is(const struct binary *binary);
/* Whether a signal handler is likely to call or to interrupt the C library's function at ADDR. */
bool c_library__meets_signals(const struct binary *binary, u64 addr);

/* Whether NAME, which may be NULL, matches one of the globs, which end with a NULL. */
bool name__matches(const char *name, const char *const *patterns);

#endif
