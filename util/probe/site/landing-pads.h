/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SITE_LANDING_PADS_H
#define PERF_BPF_PROBE_SITE_LANDING_PADS_H

/*
 * Finds the probes that kill a process on arm64 by way of BTI; see arch/landing-pads.h.
 *
 * Say that a file is built without BTI, and has an empty function, which a guarded library calls by
 * pointer. Its one instruction is a ret. With a uprobe there, the kernel emulates the ret, so the
 * first instruction that really runs after the indirect call is the caller's. That is no landing
 * pad, and the process gets SIGILL. The same goes for a ret that is a case of a switch, and for one
 * that follows the entry if each instruction on the way is probed and emulated too.
 */

#include "arch/jumps.h"
#include "probe/binary/binary-set.h"
#include "probe/site/binary-site.h"
#include "probe/site/pieces.h"

#define LANDING_PADS_OBSTACLE \
	"the kernel would emulate its return straight after an indirect branch, which kills a caller that uses BTI; build this file with -mbranch-protection=standard"

/* What is known of one user file. It starts zeroed, but for the first two. */
struct landing_pads {
	struct binary_set *set;
	const struct binary *binary;

	/* Private. */
	bool is_known, is_at_risk;
	struct addr_marks taken;
};

/* Whether SITE is such a probe, by itself or with the probe on the entry of its own call. */
bool landing_pads__forbid(struct landing_pads *pads, struct pieces *pieces,
			  const struct binary_site *site);
void landing_pads__release(struct landing_pads *pads);

DEFINE_ARRAY(emulated_sites, const struct probe_site *);

/* Fails if some of SITES are such probes together. They are a run's in one file, by address. */
struct error *emulated_sites__check(const struct emulated_sites *sites, struct binary_set *set);

#endif
