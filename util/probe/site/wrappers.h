/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SITE_WRAPPERS_H
#define PERF_BPF_PROBE_SITE_WRAPPERS_H

/* The variants of C++ constructors and destructors, as their code shows them. */

#include "probe/site/binary-site.h"

/* The GOT slot that a call or jump goes through, directly or by way of the PLT; or 0. */
u64 wrappers__slot_of_jump(const struct binary *binary, struct insn insn);
/* Drops the variants of a C++ constructor or destructor that go on to another of the sites. */
void wrappers__drop(struct binary_sites *sites, const struct binary *binary);

#endif
