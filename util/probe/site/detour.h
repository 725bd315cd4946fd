/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SITE_DETOUR_H
#define PERF_BPF_PROBE_SITE_DETOUR_H

/*
 * On x86 the kernel's decoder mistakes many AVX instructions for others, and refuses a uprobe on
 * them. memset starts with one. If it changes only vector registers, the next instruction sees the
 * same general registers and memory, so it can take the probe, provided that nothing else leads
 * there. On arm64 the same goes for a hint, autiasp, and the load of a literal into a vector
 * register.
 *
 * A return that the kernel refuses has a detour too, which leads backwards; see arch/lead-out.h.
 */

#include "probe/site/binary-site.h"

/* Sets `detour` in those sites of a user file that need one and can have one. */
void detour__find(const struct binary *binary, struct binary_sites *sites);
/* Extends the detour of SITE past instructions that Go's runtime may run twice. */
void detour__avoid_restart(const struct binary *binary, struct binary_site *site);
/* Decodes the instruction that is to get the site's breakpoint. */
bool detour__decode(const struct binary *binary, const struct binary_site *site, struct insn *insn);
/* Moves the sites of EVENT, which were made from SITES and have their fetches. */
void detour__take(const struct binary *binary, const struct binary_sites *sites,
		  struct probe_event *event);

#endif
