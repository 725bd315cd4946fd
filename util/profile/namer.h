/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROFILE_NAMER_H
#define PERF_BPF_PROFILE_NAMER_H

/* Turns the frames that the programs report into those of a report. */

#include <pthread.h>

#include "machine/jit-map.h"
#include "report/report.h"
#include "unwind/table-maps.h"

struct frame_list {
	u32 *v;
	size_t nr, cap;
};

struct namer {
	struct binaries *binaries;
	bool with_inlines;
	bool with_addresses; /* each address is a frame of its own */

	struct kallsyms kallsyms;
	struct symtab kernel;
	pthread_t kernel_reader;
	bool is_reading_kernel, has_kernel;
	bool is_kernel_old; /* it was read in an earlier round */
	u64 text_start, text_end;
	ARRAY(struct jit_map) jit_maps;
	ARRAY(struct open_inlines) inlines;
};

void namer__release(struct namer *namer);
/* Listing the kernel's symbols takes a tenth of a second, so this starts it in the background. */
void namer__start(struct namer *namer);
/* Call it soon after a process was seen in code outside files, while its /tmp can be reached. */
void namer__note_jit(struct namer *namer, pid_t pid, pid_t inner_pid);

/* Appends what FRAME stands for, outermost first. PID matters only for JIT code. */
void namer__name(struct namer *namer, u64 frame, pid_t pid, struct report *report,
		 struct frame_list *frames);
/* Frees what may be out of date at the next round of names. */
void namer__end_round(struct namer *namer);

static inline bool frame__is_kernel(u64 frame)
{
	return frame >> 63;
}

static inline bool frame__is_in_file(u64 frame)
{
	return frame >> 62 == FRAME_IN_FILE >> 62;
}

static inline u32 frame__file(u64 frame)
{
	return frame >> 32 & (FRAME_MAX_FILES - 1);
}

#endif
