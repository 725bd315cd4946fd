/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SITE_FIND_USDT_H
#define PERF_BPF_PROBE_SITE_FIND_USDT_H

/* USDT markers as sites, and their operands as fetches. */

#include "base/near.h"
#include "probe/site/binary-site.h"
#include "probe/var/value.h"

struct error *usdt__find_sites(struct binary *binary, const struct binary_query *query,
			       struct binary_sites *sites);
/* Adds "SIZE@OPERAND" for each of the marker's arguments. */
void usdt__list_args(const struct sdt_note *marker, struct strlist *args);
/* Argument NUMBER, from 1. STYLE may be NULL. */
void usdt__find_value(const struct binary *binary, const struct sdt_note *marker, size_t number,
		      struct source_value *value, struct value_style *style);

bool usdt__is_marker(const struct point_spec *point, const struct sdt_note *note);
/* For a marker that was not found: offers each, with its provider and without. */
void usdt__offer_markers(const struct sdt_notes *notes, struct near_names *near);

#endif
