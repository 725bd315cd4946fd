/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_LIST_LIST_H
#define PERF_BPF_PROBE_LIST_LIST_H

/* The answers of `perf-bpf probe`, on standard output: for people, or as JSON. */

#include "base/text.h"
#include "probe/model/request.h"

struct list_opts {
	struct probe_resolver *resolver;
	struct probe_request target; /* all but its definition */
	const char *source_dir;      /* where else to look for source files; or NULL */
	bool json;
};

/* Nothing is printed unless all of it can be. */
struct error *probe_list__definitions(const struct list_opts *opts,
				      const struct strlist *definitions);
/* A leading '!' in GLOB lists those that do not match. */
struct error *probe_list__functions(const struct list_opts *opts, const char *glob);
struct error *probe_list__variables(const struct list_opts *opts, const char *point);
/* RANGE is FUNC[@FILE] or FILE, and then perhaps :FIRST, :FIRST-LAST or :FIRST+COUNT. */
struct error *probe_list__lines(const struct list_opts *opts, const char *range);
/* A C header, never JSON. */
struct error *probe_list__types(const struct list_opts *opts, const struct strlist *names);

#endif
