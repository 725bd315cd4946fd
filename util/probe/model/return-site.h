/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_MODEL_RETURN_SITE_H
#define PERF_BPF_PROBE_MODEL_RETURN_SITE_H

/*
 * How one site of a return event catches returns. The sites of an event can differ in this. A
 * zeroed one is the kernel's return probe on a function's entry.
 */

#include "arch/lead-out.h"

struct return_site {
	bool on_instruction; /* it is an ordinary probe on a return instruction */
	/* Other calls pass here too, so it is a hit only if the event's entry has seen this one. */
	bool is_paired;
	bool has_no_entry;        /* the event's entry is for other functions */
	u64 call_addr;            /* the entry of its function; 0 if that is the site itself */
	struct lead_out lead_out; /* what is still to run between the probe and the return */
};

#endif
