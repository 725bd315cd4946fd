// SPDX-License-Identifier: GPL-2.0-only
#include "probe/binary/versions.h"

#include "base/log.h"

/* The number of the argument of EVENT that holds the same as ARG; or -1. */
static int find_like(const struct probe_event *event, const struct probe_arg *arg)
{
	for (size_t i = 0; i < event->args.nr; i++) {
		const struct probe_arg *other = &event->args.v[i];

		if (streq(other->name, arg->name) && other->type.kind == arg->type.kind &&
		    other->type.size == arg->type.size && probe_arg__is_like(other, arg) &&
		    other->style.is_float == arg->style.is_float)
			return (int)i;
	}
	return -1;
}

/* A return finds what its entry saved by number. */
static bool saves_alike(const struct probe_event *a, const struct probe_event *b)
{
	size_t nr = a ? a->args.nr : 0;

	for (size_t i = 0; i < nr; i++) {
		if (!b || find_like(b, &a->args.v[i]) != (int)i)
			return false;
	}
	return nr == (b ? b->args.nr : 0);
}

static void move_site(struct probe_event *event, const struct probe_event *other,
		      struct probe_site *site)
{
	struct fetch *fetches = xcalloc(event->args.nr, sizeof(*fetches));

	for (size_t i = 0; i < event->args.nr; i++) {
		int like = find_like(other, &event->args.v[i]);

		if (like < 0) {
			fetch__set_missing(&fetches[i], "not in this file");
			continue;
		}
		fetches[i] = site->fetches[like];
		site->fetches[like] = (struct fetch){ 0 };
	}
	for (size_t i = 0; i < other->args.nr; i++)
		fetch__release(&site->fetches[i]);
	free(site->fetches);
	site->fetches = fetches;
	array__add(&event->sites, *site);
}

static void move_sites(struct probe_event *event, struct probe_event *other)
{
	array__for_each(arg, &event->args) {
		int like = find_like(other, arg);

		if (like >= 0)
			value_style__merge(&arg->style, &other->args.v[like].style);
	}
	array__for_each(site, &other->sites)
		move_site(event, other, site);
	other->sites.nr = 0;
	array__for_each(name, &other->unseen)
		strlist__add(&event->unseen, *name);
	array__for_each(file, &other->files)
		array__add(&event->files, *file);
}

static const char *obstacle(const struct probe_event *event, const struct probe_event *other)
{
	if (!saves_alike(event->entry, other->entry))
		return "its parameters have other types";
	return NULL;
}

static void move_event(struct probe_event *event, struct probe_event *other)
{
	move_sites(event, other);
	event->is_retprobe |= other->is_retprobe;
	if (event->entry && other->entry)
		move_sites(event->entry, other->entry);
	else if (other->entry)
		event->entry = take_ptr(other->entry);
}

void versions__merge(struct probe_event *event, struct probe_event *other,
		     const struct binary *binary, const struct error *failure)
{
	__autofree char *whose = binary->pid ? xasprintf("process %d", binary->pid) : NULL;
	const char *reason = other ? obstacle(event, other) : failure->message;
	enum log_level level = binary->is_used ? LOG_WARNING : LOG_DEBUG;
	const char *prefix = binary->is_used ? "warning: " : "debug: ";

	if (!other || reason) {
		log__print(level, prefix, "%s: the version of %s that %s uses is not probed: %s",
			   event->name, binary->title, whose ?: "the command", reason);
		array__for_each(site, &event->sites)
			site->is_doubtful |= binary->is_used;
		return;
	}
	array__for_each(arg, &event->args) {
		if (find_like(other, arg) < 0)
			log__print(level, prefix,
				   "%s: '%s' cannot be read in the version of %s that %s uses: %s",
				   event->name, arg->text, binary->title, whose ?: "the command",
				   failure ? failure->message :
					     "it is absent, or has another type");
	}
	move_event(event, other);
}

struct error *versions__merge_file(struct probe_event *event, struct probe_event *other,
				   const struct binary *binary, const struct error *failure)
{
	const char *reason = obstacle(event, other);

	if (reason)
		return error__hint(error__new(ENOTSUP,
					      "what is in %s cannot be in the same event: %s",
					      binary->title, reason),
				   "make this two probes, or give each argument a type");
	array__for_each(arg, &event->args) {
		if (find_like(other, arg) < 0)
			pr_warning("%s: '%s' cannot be read in %s: %s", event->name, arg->text,
				   binary->title,
				   failure ? failure->message :
					     "it is absent, or has another type");
	}
	move_event(event, other);
	return NULL;
}
