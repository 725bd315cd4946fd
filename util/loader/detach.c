// SPDX-License-Identifier: GPL-2.0-only
/*
 * A breakpoint stays for as long as any descriptor of its event is open, even a disabled one. So
 * our own events are closed first. Closing the janitor's carriers detaches the program, and an
 * event that was still open would then record every hit.
 */
#include "loader/detach.h"

#include "base/clock.h"
#include "loader/balance.h"
#include "loader/model/loader.h"

void bpf_loader__list_hooks(const struct bpf_loader *loader, struct hook_list *hooks)
{
	array__for_each(hook, &loader->hooks) {
		if (hook__principal(*hook) == *hook && (*hook)->kind != HOOK_SAMPLING)
			array__add(hooks, *hook);
	}
}

bool hook__stands_for(const struct hook *hook, const struct hook *other)
{
	return hook == hook__principal(other);
}

struct evsel *hook__event(const struct hook *hook)
{
	return hook->out.stored;
}

const char *hook__label(const struct hook *hook)
{
	return hook__event_name(hook) ?: hook->program->section_name;
}

u64 hook__hits(const struct hook *hook, const struct bpf_loader *loader)
{
	__autoarray struct hook_list parts = { 0 };
	u64 starts = 0, ends = 0, entries = 0;

	hook__list_parts(hook__principal(hook), &parts);
	array__for_each(part, &parts) {
		u64 hits = state__sum(&loader->state, (*part)->counters).hits;

		*((*part)->kind == HOOK_ENTRY ? &entries :
		  hook__starts_span(*part)    ? &starts :
						&ends) += hits;
	}
	starts = max(starts, entries);
	return max(starts, ends);
}

static bool keeps_installed(const struct evsel *evsel, const struct hook *hook)
{
	if (evsel->attr.type != PERF_TYPE_TRACEPOINT)
		return false;
	array__for_each(bundle, hook__bundles(hook)) {
		if (bundle->event && evsel->attr.config == bundle->event_id)
			return true;
	}
	return evsel == hook->out.stored || (evsel->part_of && evsel->part_of == hook->out.stored);
}

void bpf_loader__detach(struct bpf_loader *loader, const struct hook_list *hooks,
			const struct evsel_list *evsels)
{
	__autoarray struct hook_list all = { 0 };

	/* The entry goes on saving its calls for as long as the return asks for them. */
	array__for_each(hook, hooks)
		hook__list_parts(*hook, &all);
	array__for_each(hook, &all) {
		state__set_own_gate(&loader->state, (*hook)->counters, GATE_MUTE);
		(*hook)->tally.muted_ns = loader->paused_ns ?: clock__now_ns(CLOCK_MONOTONIC);
	}
	usleep(GATE_SETTLE_US);
	array__for_each(hook, &all) {
		bpf_loader__stop_counting(loader, *hook);
		array__for_each(evsel, evsels) {
			if (keeps_installed(*evsel, *hook))
				evsel__retire(*evsel);
		}
		state__set_own_gate(&loader->state, (*hook)->counters, GATE_OFF);
	}
	array__for_each(hook, &all) {
		hook__close_links(*hook);
		janitor__release(&loader->janitor, (*hook)->counters);
	}
}
