// SPDX-License-Identifier: GPL-2.0-only
#include "probe/model/probe-event.h"

#include "base/search.h"

size_t probe_event__nr_fields(const struct probe_event *event)
{
	size_t nr = event->args.nr;

	while (nr && event->args.v[nr - 1].is_hidden)
		nr--;
	return nr;
}

int probe_event__find_operand(const struct probe_event *event, u32 operand)
{
	for (size_t i = 0; i < event->args.nr; i++) {
		if (event->args.v[i].operand == operand)
			return (int)i;
	}
	return -1;
}

struct probe_arg *probe_event__add_arg(struct probe_event *event, const char *name,
				       const char *text)
{
	size_t index = event->args.nr;

	array__for_each(site, &event->sites) {
		site->fetches = xreallocarray(site->fetches, index + 1, sizeof(*site->fetches));
		site->fetches[index] = (struct fetch){ 0 };
	}
	array__add(&event->args, { .name = xstrdup(name), .text = xstrdup(text) });
	return &event->args.v[index];
}

void probe_event__move_arg(struct probe_event *event, size_t from, size_t to)
{
	struct probe_arg arg = event->args.v[from];

	memmove(&event->args.v[to + 1], &event->args.v[to], (from - to) * sizeof(arg));
	event->args.v[to] = arg;
	array__for_each(site, &event->sites) {
		struct fetch fetch = site->fetches[from];

		memmove(&site->fetches[to + 1], &site->fetches[to], (from - to) * sizeof(fetch));
		site->fetches[to] = fetch;
	}
}

bool probe_event__uses_span(const struct probe_event *event, size_t arg, enum span_kind kind)
{
	array__for_each(site, &event->sites) {
		if (fetch__uses_span(&site->fetches[arg], kind))
			return true;
	}
	return false;
}

bool probe_arg__is_like(const struct probe_arg *a, const struct probe_arg *b)
{
	return value_type__is_string(a->type) == value_type__is_string(b->type) &&
	       a->type.extent == b->type.extent && value_style__is_like(&a->style, &b->style);
}

void probe_arg__release(struct probe_arg *arg)
{
	free(take_ptr(arg->name));
	free(take_ptr(arg->text));
	value_style__release(&arg->style);
}

static void delete_one(struct probe_event *event)
{
	if (!event)
		return;
	array__for_each(site, &event->sites) {
		for (size_t i = 0; site->fetches && i < event->args.nr; i++)
			fetch__release(&site->fetches[i]);
		free(site->fetches);
		free(site->label);
		free(site->function);
		free(site->kernel_point);
	}
	array__for_each(arg, &event->args)
		probe_arg__release(arg);
	strlist__release(&event->unseen);
	array__release(&event->sites);
	array__release(&event->args);
	free(event->name);
	free(event->group);
	array__release(&event->files);
	free(event);
}

void probe_event__delete(struct probe_event *event)
{
	if (event)
		delete_one(event->entry);
	delete_one(event);
}

void probe_event__list_doubtful(const struct probe_event *event, struct strlist *names)
{
	__autoarray ARRAY(const char *) all = { 0 };

	array__for_each(site, &event->sites) {
		if (site->is_doubtful)
			array__add(&all, site->function ?: site->label);
	}
	array__for_each(name, &event->unseen)
		array__add(&all, *name);
	array__sort(&all, compare_strings);
	for (size_t i = 0; i < all.nr; i++) {
		if (!i || !streq(all.v[i], all.v[i - 1]))
			strlist__add(names, all.v[i]);
	}
}
