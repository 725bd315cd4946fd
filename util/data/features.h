/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_DATA_FEATURES_H
#define PERF_BPF_DATA_FEATURES_H

/* The header sections of perf.data, which describe the machine and the run. */

#include "base/strbuf.h"
#include "data/format.h"
#include "event/evsel.h"

/* A zeroed one is empty. */
struct features {
	u64 present; /* a bit for each enum data_feature */
	struct strbuf sections[NR_FEATURES];
};

/* Marks FEATURE as present, and gives its section to append to. */
struct strbuf *features__add(struct features *features, enum data_feature feature);
void features__release(struct features *features);

static inline bool features__has(const struct features *features, unsigned int feature)
{
	return features->present & 1ULL << feature;
}

void features__add_machine(struct features *features);
/* Apart from the rest, because it reads files for each CPU and cannot go in a stream. */
void features__add_topology(struct features *features);
void features__add_command_line(struct features *features);
/* Names, groups and the clock. */
void features__add_events(struct features *features, const struct evsel_list *shown);
/* No record holds more than MAX_INFLATED bytes. */
void features__set_compression(struct features *features, int level, u32 ratio, u32 max_inflated);

/* Appends the section of the record, numbered NR_FEATURES, that ends a stream's features. */
void encode_features_end(struct strbuf *out);
/* Appends the attributes as a reader should see them. */
void encode_attr_record(const struct evsel *evsel, struct strbuf *out);

#endif
