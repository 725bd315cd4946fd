/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROFILE_NAMER_H
#define PERF_BPF_PROFILE_NAMER_H

/* How a profile writes what machine__resolve() finds: as the frames and modules of a report. */

#include "machine/resolve.h"
#include "report/report.h"

/* Indexes into a report's frames. */
DEFINE_ARRAY(frame_list, u32);

struct namer {
	struct machine *machine;
	bool with_inlines;
	bool with_addresses; /* each address is a frame of its own */
};

/* Appends what FRAME stands for, outermost first. PID matters only for frames in no file. */
void namer__name(const struct namer *namer, struct frame frame, pid_t pid, struct report *report,
		 struct frame_list *frames);
/* Puts the files of REPORT that are still open in perf's cache, where perf report finds them. */
void namer__keep_files(const struct namer *namer, const struct report *report);

#endif
