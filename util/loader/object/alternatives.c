// SPDX-License-Identifier: GPL-2.0-only
#include "loader/object/alternatives.h"

#include <fnmatch.h>

#include "arch/arch.h"
#include "base/log.h"
#include "loader/model/hook.h"

#define MAX_NAMED 3

/* Of the programs on one place, those with the first of these ways are the ones to keep. */
enum way {
	WAY_TRACEPOINT,
	WAY_KPROBE,
	WAY_BTF,
	WAY_RAW,
};

struct attachment {
	char *place; /* "the entry of f", "the return of f" or "the tracepoint t" */
	enum way way;
	size_t program; /* its index in the object */
};

DEFINE_ARRAY(attachments, struct attachment);

static void attachments__release(struct attachments *attachments)
{
	array__for_each(attachment, attachments)
		free(attachment->place);
	array__release(attachments);
}

static char *function_place(bool is_return, const char *prefix, const char *name)
{
	return xasprintf("the %s of %s%s", is_return ? "return" : "entry", prefix, name);
}

/* NAME has no system. That of a system call fires as often as the call's function runs. */
static char *tracepoint_place(const char *name)
{
	const char *entered = text__after(name, "sys_enter_"),
		   *left = text__after(name, "sys_exit_");

	if (entered || left)
		return function_place(left, ARCH_SYSCALL_PREFIX, entered ?: left);
	return xasprintf("the tracepoint %s", name);
}

static void add_link(struct attachments *attachments, const struct section *section, size_t program)
{
	/* An fentry may name its function as MODULE:FUNCTION. */
	const char *colon = strrchr(section->target, ':');
	const char *name = colon ? colon + 1 : section->target;
	bool is_raw = section->prog_type == BPF_PROG_TYPE_RAW_TRACEPOINT;
	char *place = is_raw || section->attach_type == BPF_TRACE_RAW_TP ?
			      tracepoint_place(name) :
			      function_place(section->attach_type == BPF_TRACE_FEXIT, "", name);

	array__add(attachments, { place, is_raw ? WAY_RAW : WAY_BTF, program });
}

static void add_hook(struct attachments *attachments, const struct hook *hook, size_t program)
{
	const struct probe_event *probe = hook__probe(hook);

	if (hook->kind == HOOK_LINK)
		add_link(attachments, &hook->program->section, program);
	if (hook->kind == HOOK_TRACEPOINT)
		array__add(attachments, { tracepoint_place(strchr(hook->name, ':') + 1),
					  WAY_TRACEPOINT, program });
	if (hook->kind != HOOK_PROBE || probe->is_user)
		return;
	array__for_each(site, &probe->sites) {
		if (site->starts_function && !site->is_inlined && site->function)
			array__add(attachments,
				   { function_place(probe->is_retprobe, "", site->function),
				     WAY_KPROBE, program });
	}
}

static int by_place(const void *a, const void *b)
{
	const struct attachment *x = a, *y = b;

	return strcmp(x->place, y->place)      ?:
		       compare(x->way, y->way) ?:
						 compare(x->program, y->program);
}

static const char *name_of(const struct object *object, size_t program)
{
	return object->programs.v[program]->name;
}

static bool matches_just(const struct object *object, const bool *spare, const char *glob)
{
	for (size_t i = 0; i < object->programs.nr; i++) {
		if (object->programs.v[i]->section.kind != SECTION_SKIPPED &&
		    spare[i] != (fnmatch(glob, name_of(object, i), 0) == 0))
			return false;
	}
	return true;
}

/* A glob for the spare programs and no others, made from the start or end of NAME; or NULL. */
static char *find_glob(const struct object *object, const bool *spare, const char *name)
{
	for (const char *at = strchr(name, '_'); at; at = strchr(at + 1, '_')) {
		__autofree char *by_start = xasprintf("%.*s*", (int)(at + 1 - name), name);
		__autofree char *by_end = xasprintf("*%s", at);

		if (matches_just(object, spare, by_start))
			return take_ptr(by_start);
		if (matches_just(object, spare, by_end))
			return take_ptr(by_end);
	}
	return NULL;
}

static void add_terms(const struct object *object, const bool *spare, struct strbuf *terms)
{
	__autofree char *glob = NULL;
	STRLIST(names);

	for (size_t i = 0; i < object->programs.nr; i++) {
		if (spare[i])
			strlist__add(&names, name_of(object, i));
	}
	if (names.nr > 1)
		glob = find_glob(object, spare, names.v[0]);
	if (glob) {
		strbuf__addf(terms, "prog:%s=off", glob);
		return;
	}
	array__for_each(name, &names)
		strbuf__addf(terms, "%sprog:%s=off", terms->len ? "," : "", *name);
}

void object__warn_of_alternatives(const struct object *object)
{
	__cleanup(attachments__release) struct attachments attachments = { 0 };
	__autofree bool *spare = NULL;
	const struct attachment *kept = NULL;
	size_t nr_pairs = 0;
	STRBUF(pairs);
	STRBUF(terms);

	if (object->programs.nr < 2)
		return;
	spare = xcalloc(object->programs.nr, sizeof(*spare));
	for (size_t i = 0; i < object->programs.nr; i++) {
		array__for_each(hook, &object->programs.v[i]->hooks)
			add_hook(&attachments, *hook, i);
	}
	array__sort(&attachments, by_place);
	array__for_each(attachment, &attachments) {
		if (!kept || !streq(kept->place, attachment->place))
			kept = attachment;
		if (attachment->way == kept->way || spare[attachment->program])
			continue;
		spare[attachment->program] = true;
		if (nr_pairs++ < MAX_NAMED || log__enabled(LOG_DEBUG))
			strbuf__addf(&pairs, "%s'%s' and '%s' both run on %s",
				     pairs.len ? "; " : "", name_of(object, kept->program),
				     name_of(object, attachment->program), attachment->place);
	}
	if (!nr_pairs)
		return;
	if (nr_pairs > MAX_NAMED && !log__enabled(LOG_DEBUG))
		strbuf__addf(&pairs, "; and %zu more", nr_pairs - MAX_NAMED);
	add_terms(object, spare, &terms);
	pr_warning(
		"%s: the programs %s. If its own loader picks one of the two, everything is now counted twice: add the term%s %s",
		object->spec->name, pairs.data, strchr(terms.data, ',') ? "s" : "", terms.data);
}
