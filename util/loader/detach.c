// SPDX-License-Identifier: GPL-2.0-only
/*
 * A breakpoint stays for as long as any descriptor of its event is open, even a disabled one. Ours
 * go first, because the janitor's carriers take the filter with them.
 */
#include "loader/detach.h"

#include "loader/balance.h"
#include "loader/model.h"

void bpf_loader__list_hooks(const struct bpf_loader *loader, struct hook_list *hooks)
{
	array__for_each(hook, &loader->hooks) {
		if (!(*hook)->exit && (*hook)->program->section.kind != SECTION_PERF_EVENT)
			array__add(hooks, *hook);
	}
}

struct evsel *hook__event(const struct hook *hook)
{
	return hook->stored;
}

const char *hook__label(const struct hook *hook)
{
	return hook->name ?: hook->program->section_name;
}

u64 hook__hits(const struct hook *hook, const struct bpf_loader *loader)
{
	return max(state__sum(&loader->state, hook->counters).hits,
		   hook->entry ? state__sum(&loader->state, hook->entry->counters).hits : 0);
}

static bool keeps_armed(const struct evsel *evsel, const struct hook *hook)
{
	if (evsel->attr.type != PERF_TYPE_TRACEPOINT)
		return false;
	array__for_each(bundle, &hook->bundles) {
		if (bundle->event && evsel->attr.config == bundle->event_id)
			return true;
	}
	return evsel == hook->stored || (evsel->part_of && evsel->part_of == hook->stored);
}

void bpf_loader__detach(struct bpf_loader *loader, const struct hook_list *hooks,
			const struct evsel_list *evsels)
{
	__autoarray struct hook_list all = { 0 };

	/* The entry goes on saving its calls for as long as the return asks for them. */
	array__for_each(hook, hooks) {
		if ((*hook)->entry)
			array__add(&all, (*hook)->entry);
		array__add(&all, *hook);
	}
	array__for_each(hook, &all)
		state__set_own_gate(&loader->state, (*hook)->counters, GATE_MUTE);
	usleep(GATE_SETTLE_US);
	array__for_each(hook, &all) {
		bpf_loader__close_books(loader, *hook);
		array__for_each(evsel, evsels) {
			if (keeps_armed(*evsel, *hook))
				evsel__retire(*evsel);
		}
		state__set_own_gate(&loader->state, (*hook)->counters, GATE_OFF);
	}
	array__for_each(hook, &all) {
		closep(&(*hook)->link_fd);
		bundles__close_links(&(*hook)->bundles);
		janitor__release(&loader->janitor, (*hook)->counters);
	}
}
