// SPDX-License-Identifier: GPL-2.0-only
/* -D: the lines for kprobe_events and uprobe_events that a definition comes to. */
#include <inttypes.h>

#include "base/log.h"
#include "probe/list/list.h"
#include "probe/list/output.h"
#include "probe/model/tracefs-arg.h"
#include "probe/resolver.h"
#include "probe/syntax/spec.h"

/* As perf probe names them: "probe" for the kernel, "probe_libc" for libc.so.6. */
static char *group_of(const struct probe_event *event)
{
	__autofree char *group = NULL;
	const char *base;

	if (event->group || !event->path)
		return xstrdup(event->group ?: "probe");
	base = basename(event->path);
	group = xasprintf("probe_%.*s", (int)strcspn(base, ".-"), base);
	return probe_spec__legal_name(group, PROBE_EVENT_NAME_MAX);
}

/* Blanks and '#' would end a path in tracefs, which has no way to quote them. */
static void add_path(struct strbuf *line, const char *path)
{
	for (; *path; path++) {
		if (strchr(TEXT_BLANKS "#", *path))
			strbuf__addf(line, "\\x%02x", *path);
		else
			strbuf__addch(line, *path);
	}
}

/* What tracefs cannot compute goes in a comment at the end. */
static char *format_line(const struct probe_event *event, const struct probe_site *site)
{
	__autofree char *group = group_of(event);
	STRBUF(comment);
	STRBUF(line);

	strbuf__addf(&line, "%c:%s/%s ", probe_site__is_retprobe(event, site) ? 'r' : 'p', group,
		     event->name);
	if (site->file) {
		add_path(&line, site->file->path);
		strbuf__addf(&line, ":0x%" PRIx64, site->file_off);
	} else {
		strbuf__addstr(&line, site->kernel_point);
	}
	if (site->semaphore_off)
		strbuf__addf(&line, "(0x%" PRIx64 ")", site->semaphore_off);
	for (size_t i = 0; i < event->args.nr; i++) {
		STRBUF(arg);

		if (probe_event__format_arg(event, site, i, &arg)) {
			strbuf__addf(&line, " %s", arg.data);
			continue;
		}
		strbuf__addf(&comment, "%s %s:%s = ", comment.len ? ";" : " #",
			     event->args.v[i].name, value_type__name(event->args.v[i].type));
		fetch__describe(&site->fetches[i], event->args.v[i].type.extent, &comment);
	}
	strbuf__addstr(&line, strbuf__str(&comment));
	return strbuf__detach(&line);
}

static void add_json_site(struct json_object *object, const struct probe_event *event,
			  const struct probe_site *site)
{
	__autofree char *line = format_line(event, site);
	struct json_object *values;

	json__set_text(object, "label", site->label);
	json__set_text(object, "function", site->function);
	json__set_bool(object, "inlined", site->is_inlined);
	json__set_bool(object, "doubtful", site->is_doubtful);
	json__set_hex(object, "address", site->addr);
	if (event->is_user)
		json__set_hex(object, "offset", site->file_off);
	else
		json__set_text(object, "point", site->kernel_point);
	if (site->semaphore_off)
		json__set_hex(object, "semaphore", site->semaphore_off);
	json__set_text(object, "line", line);
	values = json__add_array(object, "args");
	for (size_t i = 0; i < event->args.nr; i++) {
		struct json_object *value = json__push_object(values);
		STRBUF(tracefs);
		STRBUF(fetch);

		if (site->fetches[i].ops.nr)
			fetch__describe(&site->fetches[i], event->args.v[i].type.extent, &fetch);
		probe_event__format_arg(event, site, i, &tracefs);
		json__set_text(value, "name", event->args.v[i].name);
		json__set_text(value, "fetch", fetch.data);
		json__set_text(value, "tracefs", tracefs.data);
		json__set_text(value, "missing", site->fetches[i].missing_reason);
	}
}

static void add_json_event(struct json_object *object, const char *definition,
			   const struct probe_event *event)
{
	struct json_object *array;

	json__set_text(object, "definition", definition);
	json__set_text(object, "event", event->name);
	json__set_text(object, "path", event->path);
	json__set_bool(object, "retprobe", probe_event__has_retprobes(event));
	array = json__add_array(object, "args");
	array__for_each(arg, &event->args) {
		struct json_object *item = json__push_object(array);

		json__set_text(item, "name", arg->name);
		json__set_text(item, "text", arg->text);
		json__set_text(item, "type", value_type__name(arg->type));
	}
	array = json__add_array(object, "sites");
	array__for_each(site, &event->sites)
		add_json_site(json__push_object(array), event, site);
}

static void print_event(const struct probe_event *event)
{
	if (event->is_user && strpbrk(event->path, TEXT_BLANKS "#"))
		pr_warning("tracefs cannot take the path '%s' as it is; 'perf-bpf record' can",
			   event->path);
	array__for_each(site, &event->sites) {
		__autofree char *line = format_line(event, site);

		pr_debug("%s", site->label);
		list__print("%s", line);
	}
}

struct error *probe_list__definitions(const struct list_opts *opts,
				      const struct strlist *definitions)
{
	__autofree struct probe_request *requests = xcalloc(definitions->nr, sizeof(*requests));
	JSON(events, json_object_new_array());
	struct error *err;
	size_t failed;

	for (size_t i = 0; i < definitions->nr; i++) {
		requests[i] = opts->target;
		requests[i].definition = definitions->v[i];
	}
	log__begin_batch();
	err = probe_resolver__resolve(opts->resolver, requests, definitions->nr, &failed);
	log__end_batch();
	if (err)
		return definitions->nr > 1 ?
			       error__wrap(err, "cannot resolve '%s'", definitions->v[failed]) :
			       err;
	for (size_t i = 0; i < definitions->nr; i++) {
		const struct probe_event *event = requests[i].event;

		for (; event; event = event->entry) {
			if (opts->json)
				add_json_event(json__push_object(events), requests[i].definition,
					       event);
			else
				print_event(event);
		}
		probe_event__delete(requests[i].event);
	}
	if (opts->json)
		list__print_json(events);
	return NULL;
}
