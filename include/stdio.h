/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_INCLUDE_STDIO_H
#define PERF_BPF_INCLUDE_STDIO_H

#include "bpf.h"

/* perf-bpf connects a map of this name to an output event of the same name. */
bpf_map(__bpf_stdout__, PERF_EVENT_ARRAY, int, __u32, __NR_CPUS__);

/* Writes a string literal, with its NUL. The program's context parameter must be called `args`. */
#define puts(literal)                                                                   \
	({                                                                              \
		char _puts_text[] = literal;                                            \
		perf_event_output(args, &__bpf_stdout__, BPF_F_CURRENT_CPU, _puts_text, \
				  sizeof(_puts_text));                                  \
	})

#endif
