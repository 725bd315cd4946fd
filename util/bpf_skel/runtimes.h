/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BPF_SKEL_RUNTIMES_H
#define PERF_BPF_BPF_SKEL_RUNTIMES_H

/*
 * The language runtimes that the unwinder knows. A row RUNTIME(name) needs two definitions:
 *
 *	name_runtime	In machine/, as machine/runtime.h describes. It finds the runtime's file
 *			and names its frames.
 *	name_frames()	In a header that bpf_skel/walk.bpf.h includes. The walk calls it after each
 *			native frame in that file, and it adds the runtime's own with add_frame().
 *
 * Code in no file is named by the perf map, which has no row here: its frames are plain addresses.
 */

#define STACK_RUNTIMES(RUNTIME)

#define STACK_RUNTIME_NUMBER(name) RUNTIME_##name,

enum runtime_number {
	RUNTIME_PERF_MAP,
	STACK_RUNTIMES(STACK_RUNTIME_NUMBER) NR_RUNTIMES
};

#endif
