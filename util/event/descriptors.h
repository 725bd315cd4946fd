/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_EVENT_DESCRIPTORS_H
#define PERF_BPF_EVENT_DESCRIPTORS_H

/* Whether the events of a running target fit in the limit on descriptors. */

#include "base/error.h"

/* If they do not fit beside those that are open, an EMFILE that gives the number needed. */
struct error *descriptors__check(size_t nr_threads, size_t per_thread);

#endif
