/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_KERNEL_TRACEFS_H
#define PERF_BPF_KERNEL_TRACEFS_H

/* Reaching tracefs, and the tracepoints that it lists. */

#include "base/array.h"
#include "base/error.h"
#include "base/strbuf.h"
#include "base/text.h"

/*
 * Gives the root of tracefs, which stays open for the life of the process. If tracefs is not
 * mounted, this makes a detached mount, which cannot be left behind.
 */
struct error *tracefs__root(int *dir_fd);
/*
 * From its first use of tracefs until this call, the process is known to others as being in its
 * set-up, which their janitors make way for.
 */
void tracefs__end_setup(void);
/* Whether any process is. ROOT is a descriptor of tracefs__root(). */
bool tracefs__has_setups(int root);
/* Appends the file at this path under the root. */
struct error *tracefs__read(struct strbuf *out, const char *fmt, ...) __printf(2, 3);
struct error *tracefs__event_id(const char *system, const char *name, u32 *id);
/* False also if tracefs cannot be read. */
bool tracefs__has_system(const char *system);
/* Appends SYSTEM:NAME for every tracepoint. */
struct error *tracefs__list_names(struct strlist *names);

struct tracepoint {
	char *system, *name;
	u32 id;
};

DEFINE_ARRAY(tracepoint_list, struct tracepoint);

/* Either name may be a glob. Fails, with near names, if nothing matches. */
struct error *tracefs__find_tracepoints(const char *system, const char *name,
					struct tracepoint_list *found);
/* The same for "a:b,c:*,!c:d", with each tracepoint once. FOUND starts empty. */
struct error *tracefs__find_listed(const char *list, struct tracepoint_list *found);
void tracepoint_list__release(struct tracepoint_list *list);

#endif
