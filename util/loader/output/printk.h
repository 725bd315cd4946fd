/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_OUTPUT_PRINTK_H
#define PERF_BPF_LOADER_OUTPUT_PRINTK_H

/* The text that the objects' programs give to bpf_printk(), as the samples of an event. */

#include "loader/model/loader.h"

struct printk;

/* With the programs loaded: appends the event if any of them prints. Gives NULL otherwise. */
struct error *printk__open(const struct bpf_loader *loader, struct evsel_list *evsels,
			   struct printk **out);
/* With the events open. Accepts NULL. */
struct error *printk__connect(struct printk *printk);
void printk__delete(struct printk *printk);

#endif
