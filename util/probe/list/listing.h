/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_LIST_LISTING_H
#define PERF_BPF_PROBE_LIST_LISTING_H

/* The names that match a glob: of functions and markers, and of whatever else a caller offers. */

#include "probe/binary/binary.h"

/* In the order of a listing. */
enum listed_kind {
	LISTED_HARDWARE,
	LISTED_SOFTWARE,
	LISTED_CACHE,
	LISTED_PMU,
	LISTED_TRACEPOINT,
	LISTED_FUNCTION,
	LISTED_IFUNC,
	LISTED_MARKER,
};

struct listed {
	char *name;
	enum listed_kind kind;
	const char *file;      /* what the caller calls its program, library or module; or NULL */
	struct binary *binary; /* or NULL */
	u64 addr;              /* in the binary */
};

struct listing {
	const char *glob;  /* with a leading '!', those that do not match are listed */
	bool matches_tail; /* the NAME of SYSTEM:NAME or %PROVIDER:NAME may match alone */
	u32 hidden_kinds;  /* a bit for each */
	ARRAY(struct listed) items;
};

#define LISTING(name, text) __cleanup(listing__release) struct listing name = { .glob = (text) }

static inline bool listing__shows(const struct listing *listing, enum listed_kind kind)
{
	return !(listing->hidden_kinds & 1U << kind);
}

/* Takes over the item's name. */
void listing__offer(struct listing *listing, struct listed item);
/* Offers a function's symbol, under its name in the source. ITEM has no name yet. */
void listing__offer_symbol(struct listing *listing, const char *symbol, struct listed item);
/* Offers its functions and markers. FILE must outlive the listing. */
struct error *listing__add_binary(struct listing *listing, struct binary *binary, const char *file);
/* By kind, file and name. Of equal names, as of static functions, one is kept. */
void listing__sort(struct listing *listing);
void listing__release(struct listing *listing);

const char *listed__kind_name(const struct listed *item);

#endif
