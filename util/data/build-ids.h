/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_DATA_BUILD_IDS_H
#define PERF_BPF_DATA_BUILD_IDS_H

/* The build IDs of the files that samples hit, by which readers find the right copy of each. */

#include "event/sample.h"

struct build_ids;

/* With ALL, every mapped file counts as hit. */
struct build_ids *build_ids__new(bool all);
void build_ids__delete(struct build_ids *ids);

/* These may come in any order. Records other than MMAP and MMAP2 are ignored. */
void build_ids__note_mapping(struct build_ids *ids, const struct perf_event_header *record);
void build_ids__note_sample(struct build_ids *ids, const struct sample *sample);

/* Appends the header section, and if CACHE, keeps the files in perf's cache. */
void build_ids__encode(struct build_ids *ids, bool cache, struct strbuf *out);

#endif
