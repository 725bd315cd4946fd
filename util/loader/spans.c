// SPDX-License-Identifier: GPL-2.0-only
#include "loader/spans.h"

#include <string.h>

#include "base/log.h"
#include "loader/define.h"
#include "loader/hook-tables.h"
#include "probe/span/span.h"
#include "probe/syntax/spec.h"

/* A probe is never moved further than this from its function's entry. */
#define NEAR_BYTES 256

/* A start counts nothing, whatever its ends do. */
static const struct aggregate_opts no_table;

static struct span *begin_span(struct bpf_loader *loader)
{
	array__add(&loader->spans, span__new());
	return loader->spans.v[loader->spans.nr - 1];
}

static struct error *join(struct span *span, struct program *program)
{
	const struct section *section = &program->section;

	program->span = span;
	array__add(&span->programs, program);
	if ((section->kind != SECTION_PROBE && section->kind != SECTION_TRACEPOINT) ||
	    section->sleepable)
		return error__new(EINVAL, "a span starts and ends at probes or tracepoints");
	if (section->is_usdt && program->object)
		return error__hint(
			error__new(EINVAL, "bpf_usdt_arg() does not work with a span"),
			"write the marker as %%PROVIDER:NAME, with its arguments after it");
	if (program__sees_every_task(program))
		return error__hint(error__new(EINVAL, "scope=all does not work with a span"),
				   "-a makes every task the target");
	if (program->query)
		program->query->is_of_span = true;
	return NULL;
}

/* Each from= of END's section becomes a program, which takes over that part of the section. */
static struct error *add_starts(struct bpf_loader *loader, struct program *end)
{
	struct span *span = begin_span(loader);

	array__for_each(section, &end->section.starts) {
		struct program *start = xzalloc(sizeof(*start));

		*start = (struct program){ .spec = end->spec,
					   .name = "span_start",
					   .section_name = section->text,
					   .section = *section,
					   .starts_span = true,
					   .load_opts.sz = sizeof(start->load_opts) };
		*section = (struct section){ 0 };
		start->section.force = true;
		array__add(&loader->programs, start);
		TRY(query__new(NULL, &no_table, &start->query));
		TRY(program__wrap(start, join(span, start)));
	}
	return program__wrap(end, join(span, end));
}

static struct error *add_option(struct bpf_loader *loader, struct program *program)
{
	struct span *span = loader->spans.nr ? loader->spans.v[loader->spans.nr - 1] : NULL;

	if (program->section.starts.nr)
		return error__new(EINVAL, "from= cannot be used here; give another --from");
	if (program->section.key && program->spec->key)
		return error__new(EINVAL, "it has both key= and --key");
	program->starts_span = program->spec->role == SPAN_ROLE_START;
	if (program->starts_span) {
		query__delete(take_ptr(program->query));
		TRY(query__new(program->spec->filter, &no_table, &program->query));
	}
	if (!span ||
	    (program->starts_span && !span->programs.v[span->programs.nr - 1]->starts_span))
		span = begin_span(loader);
	return join(span, program);
}

struct error *bpf_loader__add_side(struct bpf_loader *loader, struct program *program)
{
	if (program->spec->role)
		return program__wrap(program, add_option(loader, program));
	if (program->section.starts.nr)
		return add_starts(loader, program);
	if (program->section.key)
		program__warn(program, "key= is ignored, as there is no from=");
	return NULL;
}

static void add_side(struct span *span, const struct defined_hook *defined,
		     struct probe_span *sides)
{
	const struct program *program = defined->hook->program;
	const struct side_request request = {
		.is_end = !program->starts_span,
		.key_text = program->spec->key ?: program->section.key,
		.origin = program,
		.definition = defined->definition,
		.event = defined->event,
		.args = &defined->hook->span_args,
	};

	array__add(&span->hooks, defined->hook);
	if (!span->first_end && request.is_end)
		span->first_end = defined->hook;
	probe_span__add_side(sides, &request);
}

static struct error *wrap_side(const struct hook *hook, struct error *err)
{
	return program__wrap(hook->program, hook__wrap(hook, err));
}

static struct error *blame(const struct span *span, const struct probe_span *sides,
			   struct error *err)
{
	return wrap_side(span->hooks.v[probe_span__failed_side(sides)], err);
}

static bool is_return(const struct probe_event *event, const struct probe_site *site)
{
	return event->is_retprobe || site->ret.on_instruction;
}

static bool is_same_file(const struct probe_site *a, const struct probe_site *b)
{
	return a->file && b->file ? a->file->st.st_dev == b->file->st.st_dev &&
					    a->file->st.st_ino == b->file->st.st_ino :
				    a->file == b->file;
}

/* Returns whether they are one place. A move must not take either of them to or past the other. */
static bool compare_sites(const struct probe_event *a_event, struct probe_site *a,
			  const struct probe_event *b_event, struct probe_site *b)
{
	if (!is_same_file(a, b) || is_return(a_event, a) != is_return(b_event, b))
		return false;
	if (!a->file)
		return streq(a->kernel_point, b->kernel_point);
	if (b->file_off - a->file_off < NEAR_BYTES && streq(a->function ?: "", b->function ?: ""))
		a->may_move = false;
	if (a->file_off - b->file_off < NEAR_BYTES && streq(a->function ?: "", b->function ?: ""))
		b->may_move = false;
	if (a->file_off != b->file_off)
		return false;
	a->may_move = b->may_move = false;
	return true;
}

static bool share_a_place(const struct hook *one, const struct hook *other)
{
	struct probe_event *from = hook__probe(one), *to = hook__probe(other);
	bool is_shared = false;

	if (!from || !to)
		return !from && !to && one->tracepoint.id == other->tracepoint.id;
	array__for_each(a, &from->sites) {
		array__for_each(b, &to->sites)
			is_shared |= compare_sites(from, a, to, b);
	}
	return is_shared;
}

/* Only in tracefs is it known in which order the kernel runs the programs of one place. */
static void find_shared_places(const struct span *span)
{
	array__for_each(start, &span->hooks) {
		array__for_each(end, &span->hooks) {
			if (!hook__starts_span(*start) || !hook__ends_span(*end) ||
			    !share_a_place(*start, *end))
				continue;
			(*end)->is_start_too = true;
			(*start)->program->section.multi = SECTION_MULTI_NO;
			(*end)->program->section.multi = SECTION_MULTI_NO;
		}
	}
}

/* The first of them to run would end every span, whatever their filters say. */
static struct error *check_ends_differ(const struct span *span)
{
	array__for_each(end, &span->hooks) {
		for (struct hook *const *other = span->hooks.v; other < end; other++) {
			if (hook__ends_span(*other) && !(*other)->is_start_too &&
			    share_a_place(*other, *end))
				return wrap_side(
					*end,
					error__hint(
						error__new(EINVAL,
							   "it has the same place as --to '%s'",
							   (*other)->program->section_name),
						"give that place one --to, and join the filters with ||"));
		}
	}
	return NULL;
}

static bool key_has_task(const struct span *span, const struct hook *hook)
{
	for (size_t i = 0; i < span->key.nr_parts; i++) {
		if (fetch__uses(&hook__values(hook)->sites.v->fetches[hook->span_args.key[i]],
				FETCH_TASK))
			return true;
	}
	return false;
}

/* Most of what system calls take, such as a descriptor, means something only in one process. */
static void warn_of_shared_key(const struct span *span)
{
	const struct hook *end = span->first_end;

	if (span->key.domain == SPAN_IN_MACHINE && !key_has_task(span, end) &&
	    (hook__is_syscall_tracepoint(end) || end->program->section.is_syscall))
		pr_warning(
			"a key in the kernel holds for the whole machine, so any process can end a span at '%s'; to prevent that, put '$pid,' before the key",
			end->program->section_name);
}

static void note_uneven_filters(const struct span *span)
{
	const struct program *with = NULL, *without = NULL;

	array__for_each(end, &span->hooks) {
		const struct program *program = (*end)->program;

		if (hook__ends_span(*end) && program->query && !(*end)->is_start_too)
			*(program->query->filter ? &with : &without) = program;
	}
	if (with && without)
		pr_notice(
			"the filter of --to '%s' does not apply to --to '%s', which keeps every span that it ends",
			with->section_name, without->section_name);
}

/* An open span has no end, so one of the ends reports it for all: that with the filter. */
static struct error *choose_reporter(const struct span *span, const struct hook **reporter)
{
	const char *filter = NULL;

	*reporter = span->first_end;
	array__for_each(end, &span->hooks) {
		const struct query *query = (*end)->program->query;

		if (!hook__ends_span(*end) || (*end)->is_start_too || !query->filter)
			continue;
		if (filter && !streq(filter, query->filter_text))
			return wrap_side(
				*end,
				error__new(
					EINVAL,
					"with --outstanding, one filter after any --to selects among all the open spans; give only one"));
		*reporter = filter ? *reporter : *end;
		filter = query->filter_text;
	}
	return NULL;
}

static struct error *bind_open_ends(const struct span *span, const struct probe_span *sides,
				    const struct defined_hooks *hooks)
{
	const struct hook *reporter;
	STRLIST(fields);

	find_shared_places(span);
	TRY(choose_reporter(span, &reporter));
	probe_span__list_start_values(sides, &fields);
	array__for_each(defined, hooks) {
		struct hook *end = defined->hook;
		const struct open_role role = { SPAN_KEYED, end == reporter, end->is_start_too,
						&fields };

		if (hook__ends_span(end))
			TRY(wrap_side(end,
				      query__bind_open(end->program->query, defined->definition,
						       hook__values(end), &role, &end->query)));
	}
	return NULL;
}

struct error *span__resolve(struct span *span, const struct bpf_loader *loader)
{
	const struct query *query = span->programs.v[span->programs.nr - 1]->query;
	bool is_outstanding = loader->opts.aggregate.is_outstanding;
	__cleanup(defined_hooks__release) struct defined_hooks hooks = { 0 };
	__cleanup(probe_span__deletep) struct probe_span *sides =
		probe_span__new(!query || !query->kind, query);

	array__for_each(program, &span->programs)
		TRY(program__wrap(*program, program__define_hooks(loader, *program, &hooks)));
	array__for_each(defined, &hooks)
		add_side(span, defined, sides);
	TRY(blame(span, sides, probe_span__list(sides)));
	array__for_each(defined, &hooks) {
		if (!is_outstanding || hook__starts_span(defined->hook))
			TRY(wrap_side(defined->hook,
				      hook__bind_body(defined->hook, defined->definition)));
	}
	if (is_outstanding)
		TRY(bind_open_ends(span, sides, &hooks));
	if (span->first_end->program->table)
		TRY(blame(span, sides, probe_span__update_ends(sides)));
	array__for_each(defined, &hooks) {
		if (defined->hook->program->table)
			hook__bind_table(defined->hook, defined->definition, *defined->event);
	}
	TRY(blame(span, sides, probe_span__finish(sides, &span->key, &span->kept)));
	array__for_each(hook, &span->hooks)
		TRY(wrap_side(*hook, hook__accept_event(*hook)));
	find_shared_places(span);
	TRY(check_ends_differ(span));
	warn_of_shared_key(span);
	if (!is_outstanding)
		note_uneven_filters(span);
	return NULL;
}

/* NULL unless its section has NAME=. That of a system call is of our own making. */
static char *given_name(const struct section *section)
{
	const char *target = section->target;
	__autofree char *name = xstrndup(target, strcspn(target, "="));

	if (section->event)
		return xstrdup(section->event);
	if (section->kind != SECTION_PROBE || section->is_syscall ||
	    probe_spec__point_start(target) == target)
		return NULL;
	return xstrdup(text__trim(strchr(name, ':') ? strchr(name, ':') + 1 : name));
}

static char *side_name(const struct hook *hook, size_t max_len)
{
	const char *target = hook->program->section.target;
	__autofree char *glob = NULL;
	char *name;

	if (hook->kind != HOOK_TRACEPOINT)
		return xstrndup(hook->probe.event->name, max_len);
	target = strchr(target, ':') + 1;
	glob = xstrndup(target, strcspn(target, "," TEXT_BLANKS));
	name = probe_spec__legal_name(glob, max_len);
	/* As it is when a star follows. */
	if (name[1] && text__ends_with(name, "_"))
		name[strlen(name) - 1] = '\0';
	return name;
}

char *span__wanted_name(const struct span *span)
{
	const size_t room = PROBE_EVENT_NAME_MAX - strlen("_to_");
	__autofree char *from = side_name(span->hooks.v[0], room), *to = NULL;

	array__for_each(program, &span->programs) {
		char *name = given_name(&(*program)->section);

		if (name)
			return name;
	}
	to = side_name(span->first_end, room - min(strlen(from), room / 2));
	return xasprintf("%.*s_to_%s", (int)(room - strlen(to)), from, to);
}
