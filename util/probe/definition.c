// SPDX-License-Identifier: GPL-2.0-only
#include "probe/definition.h"

#include <inttypes.h>

#include "arch/emulated.h"
#include "probe/binary/kernel-binary.h"
#include "probe/binary/versions.h"
#include "probe/expr/arg-list.h"
#include "probe/expr/args.h"
#include "probe/expr/record-field.h"
#include "probe/site/detour.h"
#include "probe/site/locate.h"
#include "probe/site/returns.h"
#include "probe/site/site-check.h"
#include "probe/site/syscall.h"
#include "probe/site/target-search.h"
#include "probe/site/uretprobe-risk.h"

#define RETURN_SUFFIX "__return"
#define ENTRY_SUFFIX "__entry"

/* Where the point is in one version of one file. */
struct found_point {
	const struct point_part *part;
	struct binary *binary;
	struct binary_sites sites; /* empty until they are found */
};

struct probe_definition {
	struct binary_set *binaries;
	struct target_program *target;
	struct probe_spec spec;
	struct binary_query query;
	struct point_parts parts;
	bool is_syscall;
	struct syscall_params syscall; /* read once there is an argument */
	ARRAY(struct found_point) found;
	struct event_format record; /* of a tracepoint, which has neither of the two above */
	bool is_tracepoint;
	u32 nr_operands;
	struct span_start *start; /* of the span that it ends; or NULL */
	struct operand *examined; /* set only while a value is examined */
};

void probe_definition__delete(struct probe_definition *definition)
{
	if (!definition)
		return;
	array__for_each(found, &definition->found)
		binary_sites__release(&found->sites);
	array__release(&definition->found);
	point_parts__release(&definition->parts);
	syscall_params__release(&definition->syscall);
	probe_spec__release(&definition->spec);
	event_format__release(&definition->record);
	free(definition);
}

struct error *probe_definition__new(struct binary_set *binaries, struct target_program *target,
				    const struct probe_request *request,
				    struct probe_definition **result)
{
	__cleanup(probe_definition__deletep) struct probe_definition *definition =
		xzalloc(sizeof(*definition));

	definition->binaries = binaries;
	definition->target = target;
	definition->is_syscall = request->is_syscall;
	definition->query = (struct binary_query){ .point = &definition->spec.point,
						   .no_inlines = request->no_inlines,
						   .exact_symbol = request->exact_symbol,
						   .no_pairing = request->no_pairing };
	/* A fault in the definition is reported before one in the file. */
	TRY(probe_spec__parse(request->definition, &definition->spec));
	if (request->tracepoint_format) {
		definition->is_tracepoint = true;
		event_format__parse(&definition->record, request->tracepoint_format);
		*result = take_ptr(definition);
		return NULL;
	}
	TRY(point_parts__locate(&definition->parts, binaries, request, &definition->spec.point));
	point_parts__tell(&definition->parts, binaries, request);
	array__for_each(part, &definition->parts) {
		for (struct binary *binary = part->binary; binary; binary = binary->next_version)
			array__add(&definition->found, { .part = part, .binary = binary });
	}
	*result = take_ptr(definition);
	return NULL;
}

static struct error *search_once(struct probe_definition *definition, struct found_point *found)
{
	struct binary *binary = found->binary;
	struct error *err;

	if (found->sites.list.nr)
		return NULL;
	err = site_search__run(binary, &definition->query, &found->part->items, &found->sites);
	if (err)
		binary_sites__release(&found->sites);
	if (err || binary->kind != BINARY_USER)
		return err;
	if (!binary->file.is_program && !definition->spec.point.marker)
		target_search__check_binding(definition->binaries, binary, &found->sites);
	detour__find(binary, &found->sites);
	return NULL;
}

/* Fills SITES with a copy of the point's sites. */
static struct error *find_point(struct probe_definition *definition, struct found_point *found,
				struct binary_sites *sites)
{
	TRY(search_once(definition, found));
	sites->is_retprobe = found->sites.is_retprobe;
	array__for_each(site, &found->sites.list)
		binary_sites__add_copy(sites, site);
	array__for_each(name, &found->sites.unseen)
		strlist__add(&sites->unseen, *name);
	return NULL;
}

static struct error *describe_syscall(struct probe_definition *definition, struct binary *kernel,
				      struct binary_sites *sites)
{
	definition->syscall.at_return = definition->spec.point.is_return;
	if (!definition->syscall.btf)
		TRY(syscall_params__read(&definition->syscall, kernel, sites->list.v->function));
	array__for_each(site, &sites->list)
		site->syscall = site->has_entry_regs ? &definition->syscall : NULL;
	return NULL;
}

static char *item_name(const struct point_spec *point, size_t max_len)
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

static char *default_event_name(const struct point_spec *point, size_t max_len)
{
	STRBUF(name);

	point_spec__for_each(item, point) {
		__autofree char *own = item_name(item, max_len);

		if (name.len && name.len + 1 + strlen(own) > max_len)
			break;
		strbuf__add_item(&name, text__ends_with(strbuf__str(&name), "_") ? "" : "_", own);
	}
	return strbuf__detach(&name);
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
	event->is_go = binary->is_go;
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

/* $argN at an inlined instance or a clone is found through DWARF. */
static bool numbered_args_need_sources(const struct probe_spec *spec,
				       const struct binary_sites *sites)
{
	bool has_numbered = false, has_copies = false;

	array__for_each(arg, &spec->args)
		has_numbered |= !!expr__find_leaf(arg->value, ARG_NUMBERED);
	array__for_each(site, &sites->list)
		has_copies |= !site->has_entry_regs && !site->marker;
	return has_numbered && has_copies;
}

static struct error *resolve_in(struct probe_definition *definition, const struct probe_spec *spec,
				struct found_point *found, struct probe_event **out)
{
	struct binary *binary = found->binary;
	__cleanup(probe_event__deletep) struct probe_event *event = xzalloc(sizeof(*event));
	struct binary_query query = definition->query;
	struct binary_sites *entries;
	BINARY_SITES(sites);
	BINARY_SITES(moved);
	__cleanup(name_scope__release) struct name_scope scope = {
		.at = { .binaries = definition->binaries,
			.binary = binary,
			.at_return = spec->point.is_return,
			.starts[SPAN_KEYED] = definition->start },
		.sites = &sites,
	};
	__cleanup(arg_specs__release) struct arg_specs args = { 0 };

	TRY(name_event(spec, event));
	TRY(find_point(definition, found, &sites));
	if (definition->is_syscall && spec->args.nr)
		TRY(describe_syscall(definition, binary, &sites));
	if (probe_spec__needs_variables(spec))
		binary_sites__attach_sources(&sites, binary);
	TRY(arg_list__make(&args, spec, &scope));
	query.needs_entry = arg_list__needs_entry(&args, &scope);
	if (spec->point.is_return && binary->kind == BINARY_USER) {
		target_program__read(definition->target, definition->binaries);
		query.target = definition->target;
		TRY(returns__choose(binary, &query, &sites, &moved));
	}
	entries = moved.list.nr ? &moved : &sites;
	TRY(site_check__run(binary, &spec->point, definition->binaries, &sites));
	if (entries != &sites)
		TRY(site_check__run(binary, &spec->point, definition->binaries, entries));
	if (numbered_args_need_sources(spec, entries))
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
	allow_moves(binary, &spec->point, event);
	if (query.needs_entry || moved.list.nr)
		TRY(add_entry_event(binary, entries, event));
	TRY(probe_args__resolve(&(struct args_query){ spec, &args, scope.at, &sites, entries,
						      definition->examined },
				event));
	detour__take(binary, &sites, event);
	if (event->entry)
		detour__take(binary, entries, event->entry);
	*out = take_ptr(event);
	return NULL;
}

/* The hits of a version are worth having even if its values are not, as when it has no DWARF. */
static struct error *add_version(struct probe_definition *definition, const struct probe_spec *spec,
				 struct found_point *found, bool is_other_file,
				 struct probe_event *event)
{
	const struct probe_spec bare = { .group = spec->group,
					 .event = spec->event,
					 .point = spec->point };
	__cleanup(probe_event__deletep) struct probe_event *other = NULL;
	__cleanup(error__deletep) struct error *err = resolve_in(definition, spec, found, &other);

	if (err && !event->entry)
		error__delete(resolve_in(definition, &bare, found, &other));
	if (is_other_file && found->binary == found->part->binary)
		return other ? versions__merge_file(event, other, found->binary, err) :
			       take_ptr(err);
	versions__merge(event, other, found->binary, err);
	return NULL;
}

static struct error *resolve_tracepoint(struct probe_definition *definition,
					const struct probe_spec *spec, struct probe_event **result)
{
	__cleanup(probe_event__deletep) struct probe_event *event = xzalloc(sizeof(*event));
	BINARY_SITES(sites);
	__cleanup(name_scope__release) struct name_scope scope = {
		.at = { .binaries = definition->binaries,
			.record = &definition->record,
			.starts[SPAN_KEYED] = definition->start },
		.sites = &sites,
	};
	__cleanup(arg_specs__release) struct arg_specs args = { 0 };

	TRY(name_event(spec, event));
	event->is_tracepoint = true;
	array__add(&sites.list,
		   { .function = xstrdup(event->name), .label = xstrdup(event->name) });
	array__add(&event->sites,
		   { .function = xstrdup(event->name), .label = xstrdup(event->name) });
	TRY(arg_list__make(&args, spec, &scope));
	TRY(probe_args__resolve(
		&(struct args_query){ spec, &args, scope.at, &sites, &sites, definition->examined },
		event));
	*result = take_ptr(event);
	return NULL;
}

/*
 * SPEC has the definition's point, and any arguments. The first version that has all that is asked
 * for decides their names and types.
 */
static struct error *resolve_spec(struct probe_definition *definition,
				  const struct probe_spec *spec, struct probe_event **result)
{
	__cleanup(probe_event__deletep) struct probe_event *event = NULL;
	struct found_point *chosen = definition->found.v;
	__cleanup(error__deletep) struct error *err = NULL;

	if (definition->is_tracepoint)
		return resolve_tracepoint(definition, spec, result);
	err = resolve_in(definition, spec, chosen, &event);
	for (bool has_failed = err; has_failed;) {
		__cleanup(error__deletep) struct error *later = NULL;

		if (++chosen == definition->found.v + definition->found.nr)
			return take_ptr(err);
		later = resolve_in(definition, spec, chosen, &event);
		has_failed = later;
	}
	array__for_each(other, &definition->found) {
		if (other != chosen)
			TRY(add_version(definition, spec, other, other->part != chosen->part,
					event));
	}
	*result = take_ptr(event);
	return NULL;
}

struct error *probe_definition__resolve(struct probe_definition *definition,
					struct probe_event **event)
{
	return resolve_spec(definition, &definition->spec, event);
}

struct error *probe_definition__add_arg(struct probe_definition *definition, const char *text)
{
	return probe_spec__add_args(&definition->spec, text);
}

void probe_definition__add_field(struct probe_definition *definition, const char *name,
				 struct expr *value)
{
	array__add(&definition->spec.args,
		   { .text = xstrdup(name), .name = xstrdup(name), .value = value });
}

void probe_definition__set_start(struct probe_definition *definition, struct span_start *start)
{
	definition->start = start;
}

size_t probe_definition__nr_args(const struct probe_definition *definition)
{
	return definition->spec.args.nr;
}

u32 probe_definition__add_operand(struct probe_definition *definition, const struct expr *value,
				  bool is_hidden)
{
	array__for_each(arg, &definition->spec.args) {
		if (!arg->operand || !expr__equal(arg->value, value))
			continue;
		arg->is_hidden &= is_hidden;
		return arg->operand;
	}
	array__add(&definition->spec.args, { .text = xstrdup(value->text),
					     .value = expr__copy(value),
					     .operand = ++definition->nr_operands,
					     .is_hidden = is_hidden });
	return definition->nr_operands;
}

struct error *probe_definition__examine(struct probe_definition *definition,
					const struct expr *value, struct probe_arg *arg)
{
	__cleanup(probe_event__deletep) struct probe_event *event = NULL;
	__cleanup(arg_specs__release) struct arg_specs args = { 0 };
	struct probe_spec trial = definition->spec;
	struct probe_arg *last;

	array__for_each(listed, &definition->spec.args) {
		if (!listed->operand)
			array__add(&args, arg_spec__copy(listed));
	}
	array__add(&args, { .text = xstrdup(value->text),
			    .value = expr__copy(value),
			    .operand = OPERAND_ON_TRIAL,
			    .is_hidden = true });
	trial.args = args;
	TRY(resolve_spec(definition, &trial, &event));
	last = &event->args.v[event->args.nr - 1];
	probe_arg__release(arg);
	*arg = *last;
	*last = (struct probe_arg){ 0 };
	return NULL;
}

struct error *probe_definition__examine_operand(struct probe_definition *definition,
						const struct expr *value, struct operand *found)
{
	__cleanup(probe_arg__release) struct probe_arg arg = { 0 };
	struct error *err;

	definition->examined = found;
	err = probe_definition__examine(definition, value, &arg);
	definition->examined = NULL;
	found->type = arg.type;
	found->style = value_style__copy(&arg.style);
	if (!operand__is_pointer(found))
		found->source = (struct source_type){ 0 };
	return err;
}

bool probe_definition__has_result(struct probe_definition *definition,
				  const struct probe_event *event)
{
	const struct expr result = { .op = EXPR_LEAF, .kind = ARG_RETVAL, .text = "$retval" };
	__cleanup(probe_arg__release) struct probe_arg arg = { 0 };
	__cleanup(error__deletep) struct error *err = NULL;

	if (!definition->spec.point.is_return)
		return false;
	array__for_each(site, &event->sites) {
		if (!streq(site->function ?: "", event->sites.v[0].function ?: ""))
			return false;
	}
	err = probe_definition__examine(definition, &result, &arg);
	return !err;
}

void probe_definition__list_record(const struct probe_definition *definition, struct strlist *names)
{
	record__list_fields(&definition->record, names);
}
