/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_MULTI_H
#define PERF_BPF_LOADER_MULTI_H

/*
 * An event with many sites goes on multi-attach links where that gives the same samples. tracefs
 * takes time by the square of the number of uprobes, and patches the kernel once for each kprobe.
 * A link has no perf event behind it, so the epilogue makes the samples.
 */

#include "loader/model/loader.h"

/* Fills in the `links` of its facts. */
struct error *hook__gather_link_facts(struct bpf_loader *loader, struct hook *hook);
/* Returns a flag for each site that a link can take, which the caller frees. */
bool *hook__linkable_sites(const struct bpf_loader *loader, const struct hook *hook);
/*
 * Puts the program on the bundle's sites in FILE, which is NULL for the kernel. *FD is left alone
 * if there are none. Of two programs on one site, the later one runs first.
 */
struct error *hook__link(const struct hook *hook, const struct bundle *bundle,
			 const struct probe_file *file, int prog_fd, int *fd);
/* Gives the sample of a linked kprobe the addresses that a kprobe in tracefs has. */
void hook__place_sample(const struct hook *hook, struct sample *sample, char *raw, u64 *chain);

#endif
