// SPDX-License-Identifier: GPL-2.0-only
#include "run/events.h"

#include "base/log.h"
#include "base/text.h"
#include "loader/describe.h"

#define EVLIST(name) __cleanup(evlist__release) struct evlist name = { 0 }

static struct error *resolve_ordinary(const struct run_opts *opts, struct evsel_list *evsels)
{
	array__for_each(spec, &opts->specs) {
		if (!spec->is_file)
			TRY(event_spec__resolve(spec, &opts->sampling, evsels));
	}
	return NULL;
}

static bool has_term(const struct event_spec *spec, const char *key)
{
	array__for_each(term, &spec->terms) {
		if (strcasecmp(term->key, key) == 0)
			return true;
	}
	return false;
}

static bool takes_default_rate(const struct event_spec *spec)
{
	if (has_term(spec, "period") || has_term(spec, "freq"))
		return false;
	return !spec->is_file && strcasecmp(spec->name, "bpf-output") != 0 &&
	       strcasecmp(spec->name, "dummy") != 0;
}

/* -F and -c are for the events without a program. A period that suits cycles would empty a probe.
 */
static void choose_user_of_rate(struct run_opts *opts, const struct bpf_loader *loader,
				const struct evsel_list *ordinary)
{
	opts->rate_is_taken = !opts->specs.nr || bpf_loader__needs_default_event(loader, ordinary);
	array__for_each(spec, &opts->specs)
		opts->rate_is_taken |= takes_default_rate(spec);
	opts->sampling.program_period = opts->one_in;
}

static void explain_rate(const struct run_opts *opts, const struct evsel_list *evsels)
{
	bool has_hooks = false, samples_all = false, has_period = false;

	array__for_each(evsel, evsels) {
		has_hooks |= (*evsel)->has_hook;
		samples_all |= !(*evsel)->program_period && (*evsel)->has_hook;
		has_period |= (*evsel)->program_period > 0;
	}
	array__for_each(spec, &opts->specs) {
		if (spec->is_file && has_term(spec, "period") && !has_hooks)
			pr_warning("%s: period= has no effect, as it is for probes and tracepoints",
				   spec->name);
	}
	if (opts->one_in > 1 && !has_period)
		pr_warning("--one-in has no effect here%s",
			   opts->loader.aggregate.kind ? ": a table counts every hit" : "");
	if (opts->period > 1 && opts->rate_is_taken && samples_all)
		pr_notice(
			"-c applies only to the events without a program; for probes, use --one-in N");
	else if ((opts->period > 1 || opts->freq_hz) && !opts->rate_is_taken)
		pr_warning("%s has no effect here; on probes, --one-in N samples one hit in N",
			   opts->freq_hz ? "-F" : "-c");
}

struct error *run_events__resolve(struct run_opts *opts, struct bpf_loader *loader)
{
	bool has_files = false;
	EVLIST(trial);

	array__for_each(spec, &opts->specs) {
		if (spec->is_file && opts->object)
			TRY(bpf_loader__open_mem(loader, spec, opts->object, opts->object_size));
		else if (spec->is_file)
			TRY(bpf_loader__open(loader, spec));
		has_files |= spec->is_file;
	}
	/* A mistyped event should not cost the making and deleting of probes. */
	if (has_files)
		TRY(resolve_ordinary(opts, &trial.evsels));
	TRY(bpf_loader__resolve(loader, &opts->sampling));
	choose_user_of_rate(opts, loader, &trial.evsels);
	return NULL;
}

struct error *run_events__describe(const struct run_opts *opts, const struct bpf_loader *loader,
				   struct strbuf *out)
{
	EVLIST(trial);

	TRY(opts->specs.nr ? resolve_ordinary(opts, &trial.evsels) :
			     event__resolve_default(&opts->sampling, &trial.evsels));
	bpf_loader__describe(loader, out);
	array__for_each(evsel, &trial.evsels) {
		__autofree char *name = text__escape((*evsel)->name);

		strbuf__addf(out, "%s\n", name);
	}
	return NULL;
}

/* Puts the events from FIRST on in the group of LEADER, or makes the first of them its leader. */
static void join_group(const struct event_spec *spec, struct evsel_list *evsels, size_t first,
		       struct evsel **leader)
{
	for (size_t i = first; i < evsels->nr; i++) {
		struct evsel *evsel = evsels->v[i];

		if (evsel->reach != EVSEL_TARGET)
			continue;
		if (*leader) {
			evsel->leader = *leader;
		} else {
			*leader = evsel;
			evsel->group_name = spec->group_name ? xstrdup(spec->group_name) : NULL;
		}
	}
}

static bool has_shown_event(const struct evsel_list *evsels)
{
	__autoarray struct evsel_list shown = { 0 };

	evsel_list__shown(evsels, &shown);
	return shown.nr > 0;
}

struct error *run_events__add(const struct run_opts *opts, struct bpf_loader *loader,
			      struct evlist *evlist)
{
	struct evsel_list *evsels = &evlist->evsels;
	struct evsel *leader = NULL;
	unsigned int group = 0;

	array__for_each(spec, &opts->specs) {
		size_t first = evsels->nr;

		TRY(spec->is_file ? bpf_loader__add_events(loader, spec, evsels) :
				    event_spec__resolve(spec, &opts->sampling, evsels));
		if (spec->group != group)
			leader = NULL;
		group = spec->group;
		if (group)
			join_group(spec, evsels, first, &leader);
	}
	if (!opts->specs.nr || bpf_loader__needs_default_event(loader, evsels))
		TRY(event__resolve_default(&opts->sampling, evsels));
	TRY(bpf_loader__bind(loader, evlist));
	explain_rate(opts, evsels);
	/* Programs that only fill maps have no event, but perf.data must have one. */
	if (!has_shown_event(evsels)) {
		array__add(evsels, evsel__new("dummy", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY));
		evsels->v[evsels->nr - 1]->is_filler = true;
		TRY(sampling__apply(&opts->sampling, "u", evsels->v[evsels->nr - 1]));
	}
	return NULL;
}

void run_events__list_slots(const struct bpf_loader *loader, const struct evsel_list *evsels,
			    struct tail_slots *slots)
{
	array__for_each(evsel, evsels) {
		struct tail_slot slot = { .evsel = *evsel };

		slot.map_fd = bpf_loader__kept_slot(loader, *evsel, &slot.is_probe);
		if (slot.map_fd >= 0)
			array__add(slots, slot);
	}
}
