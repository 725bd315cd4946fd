// SPDX-License-Identifier: GPL-2.0-only

#include "probe/resolver.h"

#include <inttypes.h>

#include "arch/emulated.h"
#include "base/log.h"
#include "probe/arg/args.h"
#include "probe/binary/kernel-binary.h"
#include "probe/binary/versions.h"
#include "probe/site/detour.h"
#include "probe/site/returns.h"
#include "probe/site/search.h"
#include "probe/site/site-check.h"
#include "probe/site/uretprobe-risk.h"

#define RETURN_SUFFIX "__return"
#define ENTRY_SUFFIX "__entry"

struct probe_resolver {
	struct binary_set binaries;
	struct target_program target;
};

struct probe_resolver *probe_resolver__new(const struct probe_resolver_opts *opts)
{
	struct probe_resolver *resolver = xzalloc(sizeof(*resolver));

	resolver->binaries.opts = *opts;
	return resolver;
}

void probe_resolver__delete(struct probe_resolver *resolver)
{
	if (!resolver)
		return;
	binary_set__release(&resolver->binaries);
	target_program__release(&resolver->target);
	free(resolver);
}

void probe_resolver__set_target(struct probe_resolver *resolver, const struct probe_target *target)
{
	resolver->binaries.target = *target;
}

static char *default_event_name(const struct point_spec *point, size_t max_len)
{
	const char *stem = point->marker           ?:
				   point->function ?:
				   point->file     ? basename(point->file) :
						     NULL;
	__autofree char *suffix = point->has_line ? xasprintf("_L%u", point->line) : xstrdup("");
	__autofree char *address = xasprintf("abs_%" PRIx64, point->address);
	__autofree char *base = probe_spec__legal_name(stem ?: address, max_len - strlen(suffix));

	return xasprintf("%s%s", base, suffix);
}

static struct error *name_event(const struct probe_spec *spec, struct probe_event *event)
{
	const char *suffix = spec->point.is_return ? RETURN_SUFFIX : "";
	size_t max_len = PROBE_EVENT_NAME_MAX - strlen(suffix);
	__autofree char *base =
		spec->event ? xstrdup(spec->event) : default_event_name(&spec->point, max_len);

	if (strlen(base) > max_len)
		return error__new(EINVAL, "the event name '%s%s' is longer than %d characters",
				  base, suffix, PROBE_EVENT_NAME_MAX);
	event->name = xasprintf("%s%s", base, suffix);
	event->group = spec->group ? xstrdup(spec->group) : NULL;
	return NULL;
}

static struct error *add_site(const struct binary *binary, const struct binary_site *found,
			      struct probe_event *event)
{
	struct probe_site *site = array__push(&event->sites);
	u64 semaphore = found->marker ? found->marker->semaphore_addr : 0;
	const u8 *code;
	size_t size = 0;

	site->label = xstrdup(found->label);
	site->function = xstrdup(found->function);
	site->addr = found->addr;
	site->at_entry = found->at_entry;
	site->is_inlined = found->is_inlined;
	site->is_doubtful = found->is_doubtful;
	site->ret = found->ret;
	site->starts_function = found->addr == found->function_addr;
	if (!event->is_user) {
		if (!binary->kernel ||
		    !binary__runtime_addr(binary, found->addr, &site->kernel_addr))
			site->kernel_addr = 0;
		return kernel_binary__point(binary, found->addr, &site->kernel_point);
	}
	site->file = &binary->file;
	if (!elf_file__addr_to_off(binary->dso->file, found->addr, &site->file_off))
		return error__new(ENOEXEC, "%s is not in the file", found->label);
	code = binary__code(binary, found->addr, &size);
	site->is_stepped = !arch__is_emulated(code, size);
	if (semaphore && !elf_file__addr_to_off(binary->dso->file, semaphore, &site->semaphore_off))
		return error__new(
			ENOTSUP,
			"the semaphore of %s is not in the file, so the kernel cannot raise it",
			found->label);
	return NULL;
}

static struct error *add_sites(const struct binary *binary, const struct binary_sites *sites,
			       struct probe_event *event)
{
	event->is_user = binary->kind == BINARY_USER;
	event->path = binary->file.path;
	if (event->is_user)
		array__add(&event->files, &binary->file);
	array__for_each(site, &sites->list)
		TRY(add_site(binary, site, event));
	return NULL;
}

static struct error *add_entry_event(const struct binary *binary, const struct binary_sites *sites,
				     struct probe_event *event)
{
	int len = (int)(strlen(event->name) - strlen(RETURN_SUFFIX));

	event->entry = xzalloc(sizeof(*event->entry));
	event->entry->name = xasprintf("%.*s" ENTRY_SUFFIX, len, event->name);
	event->entry->group = event->group ? xstrdup(event->group) : NULL;
	return add_sites(binary, sites, event->entry);
}

/* Go's runtime has ways into its functions that the code does not show. */
static void allow_moves(const struct binary *binary, const struct point_spec *point,
			struct probe_event *event)
{
	if (binary->is_go || !point_spec__is_function(point) || point->is_return)
		return;
	array__for_each(site, &event->sites)
		site->may_move = site->is_stepped && site->at_entry && !site->is_inlined;
}

/* $argN at an inlined or optimised copy is found through DWARF. */
static bool numbered_args_need_sources(const struct probe_spec *spec,
				       const struct binary_sites *sites)
{
	bool has_numbered = false, has_copies = false;

	array__for_each(arg, &spec->args)
		has_numbered |= arg->kind == ARG_NUMBERED;
	array__for_each(site, &sites->list)
		has_copies |= !site->has_entry_regs && !site->marker;
	return has_numbered && has_copies;
}

static struct error *resolve_in(struct probe_resolver *resolver,
				const struct probe_request *request, struct binary *binary,
				bool with_args, struct probe_event **out)
{
	__cleanup(probe_event__deletep) struct probe_event *event = xzalloc(sizeof(*event));
	struct binary_query query = { .no_inlines = request->no_inlines,
				      .exact_symbol = request->exact_symbol,
				      .no_pairing = request->no_pairing };
	const struct probe_target *target = &resolver->binaries.target;
	struct binary_sites *entries;
	PROBE_SPEC(spec);
	BINARY_SITES(sites);
	BINARY_SITES(moved);

	TRY(probe_spec__parse(request->definition, &spec));
	while (!with_args && spec.args.nr)
		arg_spec__release(&spec.args.v[--spec.args.nr]);
	TRY(name_event(&spec, event));
	query.point = &spec.point;
	query.needs_variables = probe_args__need_variables(&spec);
	TRY(site_search__run(&resolver->binaries, &query, &binary, &sites));
	if (binary->kind == BINARY_USER)
		detour__find(binary, &sites);
	query.needs_entry = probe_args__need_entry(binary, &spec, &sites);
	if (spec.point.is_return && binary->kind == BINARY_USER) {
		target_program__read(&resolver->target, &resolver->binaries);
		query.target = &resolver->target;
		TRY(returns__choose(binary, &query, &sites, &moved));
	}
	entries = moved.list.nr ? &moved : &sites;
	TRY(site_check__run(binary, &spec.point, target, &sites));
	if (entries != &sites)
		TRY(site_check__run(binary, &spec.point, target, entries));
	if (numbered_args_need_sources(&spec, entries))
		binary_sites__attach_sources(entries, binary);

	event->is_retprobe = sites.is_retprobe;
	array__for_each(entry, &moved.list) {
		if (entry->is_doubtful)
			strlist__add(&sites.unseen, entry->function);
	}
	binary_sites__doubt_unseen(&sites);
	array__for_each(name, &sites.unseen)
		strlist__add(&event->unseen, *name);
	TRY(add_sites(binary, &sites, event));
	allow_moves(binary, &spec.point, event);
	if (query.needs_entry || moved.list.nr)
		TRY(add_entry_event(binary, entries, event));
	TRY(probe_args__resolve(binary, &spec, &sites, entries, event));
	detour__take(binary, &sites, event);
	if (event->entry)
		detour__take(binary, entries, event->entry);
	*out = take_ptr(event);
	return NULL;
}

/* The hits of a version are worth having even if its values are not, as when it has no DWARF. */
static void add_version(struct probe_resolver *resolver, const struct probe_request *request,
			struct binary *binary)
{
	__cleanup(probe_event__deletep) struct probe_event *other = NULL;
	__cleanup(error__deletep) struct error *err =
		resolve_in(resolver, request, binary, true, &other);

	if (err && !request->event->entry)
		error__delete(resolve_in(resolver, request, binary, false, &other));
	versions__merge(request->event, other, binary, err);
}

/* The first version that has all that is asked for decides the names and types of the arguments. */
static struct error *resolve_request(struct probe_resolver *resolver, struct probe_request *request)
{
	__cleanup(error__deletep) struct error *err = NULL;
	struct binary *first, *chosen;
	PROBE_SPEC(spec);

	/* A fault in the definition is reported before one in the file. */
	TRY(probe_spec__parse(request->definition, &spec));
	TRY(binary_set__get(&resolver->binaries, request->exec, request->module, &first));
	request->event = NULL;
	err = resolve_in(resolver, request, first, true, &request->event);
	for (chosen = first; !request->event && chosen->next_version;) {
		chosen = chosen->next_version;
		error__delete(resolve_in(resolver, request, chosen, true, &request->event));
	}
	if (!request->event)
		return take_ptr(err);
	for (struct binary *other = first; other; other = other->next_version) {
		if (other != chosen)
			add_version(resolver, request, other);
	}
	return NULL;
}

struct error *probe_resolver__resolve(struct probe_resolver *resolver,
				      struct probe_request *requests, size_t nr, size_t *failed)
{
	for (size_t i = 0; i < nr; i++) {
		struct error *err = resolve_request(resolver, &requests[i]);

		if (!err)
			continue;
		*failed = i;
		while (i--)
			probe_event__delete(take_ptr(requests[i].event));
		return err;
	}
	return NULL;
}

/* One copy of a program runs on every version of the file, so they must all agree with it. */
struct error *probe_resolver__find_types(struct probe_resolver *resolver,
					 const struct probe_request *where, const char *name,
					 bool is_typedef, struct btf *btf, struct type_ids *ids)
{
	struct binary *first;
	PROBE_SPEC(spec);

	TRY(binary_set__get(&resolver->binaries, where->exec, where->module, &first));
	if (where->definition)
		TRY(probe_spec__parse(where->definition, &spec));
	return dwarf_types__find(first, spec.point.function, name, is_typedef, btf, ids);
}

struct binary_set *probe_resolver__binaries(struct probe_resolver *resolver)
{
	return &resolver->binaries;
}
