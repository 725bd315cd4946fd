// SPDX-License-Identifier: GPL-2.0-only
#include "probe/model/probe-event.h"

#include "base/search.h"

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
	array__for_each(arg, &event->args) {
		free(arg->name);
		free(arg->text);
		value_style__release(&arg->style);
	}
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
