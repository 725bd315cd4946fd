/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_RESOLVER_H
#define PERF_BPF_PROBE_RESOLVER_H

/*
 * The probe layer: a definition in perf probe's syntax goes in; sites and fetches come out. Nothing
 * here changes the system.
 */

#include "probe/definition.h"
#include "probe/model/probe-event.h"
#include "probe/model/request.h"
#include "probe/types/find-types.h"

/* Keeps the files that it has opened; it must outlive the events that it has resolved. */
struct probe_resolver;

struct probe_resolver *probe_resolver__new(const struct probe_resolver_opts *opts);
void probe_resolver__delete(struct probe_resolver *resolver);
DEFINE_CLEANUP(probe_resolver__delete, struct probe_resolver)
/* Before any request: a file's name then means every version of it that TARGET maps. */
void probe_resolver__set_target(struct probe_resolver *resolver, const struct probe_target *target);

/*
 * Resolves all the requests, sharing the work on each file. On failure, *FAILED is the index of
 * the request at fault. No thread is left running when it returns.
 */
struct error *probe_resolver__resolve(struct probe_resolver *resolver,
				      struct probe_request *requests, size_t nr, size_t *failed);

/* For a caller that may add arguments, once it has seen the event. REQUEST's text is copied. */
struct error *probe_resolver__define(struct probe_resolver *resolver,
				     const struct probe_request *request,
				     struct probe_definition **definition);

/*
 * For a REQUEST that names no file: the path of the target's file that has its point, or NULL if it
 * is in the kernel. Fails with ENOTSUP for a list that is in several files.
 */
struct error *probe_resolver__find_file(struct probe_resolver *resolver,
					const struct probe_request *request, const char **exec);

/*
 * Adds to BTF each different type called NAME in the DWARF of WHERE's file, and appends its ID.
 * WHERE's definition, which may be NULL, and IS_TYPEDEF say which are preferred. Succeeds if there
 * is none, but fails with ENODATA if there is no DWARF.
 */
struct error *probe_resolver__find_types(struct probe_resolver *resolver,
					 const struct probe_request *where, const char *name,
					 bool is_typedef, struct btf *btf, struct type_ids *ids);

struct binary_set;

/* For the listings, which stop short of an event. */
struct binary_set *probe_resolver__binaries(struct probe_resolver *resolver);

#endif
