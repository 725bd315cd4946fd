/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SITE_EXITS_H
#define PERF_BPF_PROBE_SITE_EXITS_H

/* Where the calls of a user function end, and what they can run on the way. */

#include "probe/site/pieces.h"

struct exit {
	u64 addr;
	bool is_shared; /* calls of other functions end there too */
	/* It is no return, but a tail call to another file's function that runs no other code. */
	bool is_jump;
	struct lead_out lead_out;
};

struct exits {
	ARRAY(struct exit) list;
	bool is_known;          /* the function's own code was decoded */
	bool is_partial;        /* it may also end in a tail call that cannot be followed */
	bool has_hidden_return; /* or in a return that cannot be probed; it is then partial too */
	bool calls, calls_frameless, jumps_away;
	bool reenters;         /* a function that it jumps to can jump back to its entry */
	bool jumps_to_fragile; /* and so hands its own return address on to it */
};

#define EXITS(name) __cleanup(exits__release) struct exits name = { 0 }

/* Follows tail calls within the file, or with OWN_ONLY gives just the exits that are not shared. */
void exits__find(struct exits *exits, struct pieces *pieces, u64 entry, bool own_only);
void exits__release(struct exits *exits);

/* Of a function and all that it calls. */
struct reach {
	bool calls_back; /* it may run code that is not known, such as its user's */
	bool loads_sp;
	bool is_recursive;
	bool breaks_pairs; /* it calls longjmp, which leaves entries without returns */
};

struct reach reach__of(struct pieces *pieces, u64 entry);

/* Whether the function of that name, which may be NULL, uses its return address or has none. */
bool function_name__is_fragile(const char *name);

#endif
