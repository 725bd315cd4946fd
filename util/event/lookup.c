// SPDX-License-Identifier: GPL-2.0-only
#include "event/lookup.h"

#include <strings.h>

#include "base/near.h"
#include "base/text.h"
#include "event/habits.h"
#include "event/pmu.h"
#include "kernel/tracefs.h"

#define HARDWARE(name, id)                                   \
	{                                                    \
		name, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id \
	}
#define SOFTWARE(name, id)                                   \
	{                                                    \
		name, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id \
	}
#define CACHE_ONE(name, id, op, result)                                               \
	{                                                                             \
		name, PERF_TYPE_HW_CACHE,                                             \
			PERF_COUNT_HW_CACHE_##id | PERF_COUNT_HW_CACHE_OP_##op << 8 | \
				PERF_COUNT_HW_CACHE_RESULT_##result << 16             \
	}
#define CACHE(name, id)                                              \
	CACHE_ONE(name "-loads", id, READ, ACCESS),                  \
		CACHE_ONE(name "-load-misses", id, READ, MISS),      \
		CACHE_ONE(name "-stores", id, WRITE, ACCESS),        \
		CACHE_ONE(name "-store-misses", id, WRITE, MISS),    \
		CACHE_ONE(name "-prefetches", id, PREFETCH, ACCESS), \
		CACHE_ONE(name "-prefetch-misses", id, PREFETCH, MISS)

static const struct named_event {
	const char *name;
	u32 type;
	u64 config;
} named_events[] = {
	HARDWARE("cycles", CPU_CYCLES),
	HARDWARE("cpu-cycles", CPU_CYCLES),
	HARDWARE("instructions", INSTRUCTIONS),
	HARDWARE("cache-references", CACHE_REFERENCES),
	HARDWARE("cache-misses", CACHE_MISSES),
	HARDWARE("branches", BRANCH_INSTRUCTIONS),
	HARDWARE("branch-instructions", BRANCH_INSTRUCTIONS),
	HARDWARE("branch-misses", BRANCH_MISSES),
	HARDWARE("bus-cycles", BUS_CYCLES),
	HARDWARE("stalled-cycles-frontend", STALLED_CYCLES_FRONTEND),
	HARDWARE("idle-cycles-frontend", STALLED_CYCLES_FRONTEND),
	HARDWARE("stalled-cycles-backend", STALLED_CYCLES_BACKEND),
	HARDWARE("idle-cycles-backend", STALLED_CYCLES_BACKEND),
	HARDWARE("ref-cycles", REF_CPU_CYCLES),
	SOFTWARE("cpu-clock", CPU_CLOCK),
	SOFTWARE("task-clock", TASK_CLOCK),
	SOFTWARE("page-faults", PAGE_FAULTS),
	SOFTWARE("faults", PAGE_FAULTS),
	SOFTWARE("minor-faults", PAGE_FAULTS_MIN),
	SOFTWARE("major-faults", PAGE_FAULTS_MAJ),
	SOFTWARE("context-switches", CONTEXT_SWITCHES),
	SOFTWARE("cs", CONTEXT_SWITCHES),
	SOFTWARE("cpu-migrations", CPU_MIGRATIONS),
	SOFTWARE("migrations", CPU_MIGRATIONS),
	SOFTWARE("alignment-faults", ALIGNMENT_FAULTS),
	SOFTWARE("emulation-faults", EMULATION_FAULTS),
	SOFTWARE("cgroup-switches", CGROUP_SWITCHES),
	SOFTWARE("dummy", DUMMY),
	SOFTWARE("bpf-output", BPF_OUTPUT),
	CACHE("L1-dcache", L1D),
	CACHE("L1-icache", L1I),
	CACHE("LLC", LL),
	CACHE("dTLB", DTLB),
	CACHE("iTLB", ITLB),
	CACHE("branch", BPU),
	CACHE("node", NODE),
};

static const struct named_event *find_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(named_events); i++) {
		if (strcasecmp(name, named_events[i].name) == 0)
			return &named_events[i];
	}
	return NULL;
}

static bool parse_raw(const char *name, u64 *config)
{
	const char *digits = text__after(name, "r0x") ?: text__after(name, "r");
	__autofree char *hex = digits ? xasprintf("0x%s", digits) : NULL;

	return hex && text__to_u64(hex, config);
}

static struct error *unknown_event(const char *name)
{
	struct error *err = error__new(ENOENT, "there is no event of that name");
	NEAR_NAMES(near, name);

	for (size_t i = 0; i < ARRAY_SIZE(named_events); i++)
		near_names__offer(&near, named_events[i].name);
	return error__hint(
		near_names__hint(&near, err),
		"a tracepoint is SYSTEM:NAME, and the name of a BPF file ends in .c or .o");
}

static bool is_name_term(const struct event_term *term)
{
	return strcasecmp(term->key, "name") == 0 && term->value;
}

/* In "cpu_core/cycles/", a generic event names the PMU in the upper half of its config. */
static struct error *set_pmu_term(const char *pmu, const struct event_term *term,
				  struct perf_event_attr *attr)
{
	const struct named_event *named = term->value ? NULL : find_named(term->key);
	__autoarray struct cpu_list cpus = { 0 };
	u32 type;

	if (!named || named->type == PERF_TYPE_SOFTWARE || pmu__has_event(pmu, term->key) ||
	    !pmu__read_cpus(pmu, &cpus) || !pmu__type(pmu, &type))
		return pmu__set_term(pmu, term->key, term->value, attr);
	attr->type = named->type;
	attr->config = (u64)type << PERF_PMU_TYPE_SHIFT | named->config;
	return NULL;
}

/* If PMU is for one kind of core, makes CODE the event on those. */
static void add_core_pmu(struct evsel *evsel, const char *pmu, const struct perf_event_attr *code)
{
	struct cpu_list cpus = { 0 };

	if (pmu && pmu__read_cpus(pmu, &cpus))
		array__add(&evsel->pmus, (struct evsel_pmu){ xstrdup(pmu), cpus, *code });
}

/* Each kind of core that lists the event has its own code for it. */
static struct error *add_other_cores(struct evsel *evsel, const struct event_spec *spec,
				     const struct strlist *pmus)
{
	for (size_t i = 1; evsel->pmus.nr && i < pmus->nr; i++) {
		struct perf_event_attr code = { 0 };

		if (!pmu__type(pmus->v[i], &code.type))
			continue;
		TRY(pmu__set_term(pmus->v[i], spec->name, NULL, &code));
		array__for_each(term, &spec->terms) {
			if (!is_name_term(term) && !sampling__knows_term(term->key))
				TRY(set_pmu_term(pmus->v[i], term, &code));
		}
		add_core_pmu(evsel, pmus->v[i], &code);
	}
	return NULL;
}

/* Applies the terms and modifiers. PMU is the one whose terms may appear as well, or NULL. */
static struct error *configure(struct evsel *evsel, const struct event_spec *spec, const char *pmu,
			       const struct sampling *defaults)
{
	struct sampling sampling = *defaults;

	array__for_each(term, &spec->terms) {
		if (is_name_term(term)) {
			free(evsel->name);
			evsel->name = xstrdup(term->value);
		} else if (sampling__knows_term(term->key)) {
			TRY(sampling__set_term(&sampling, term));
		} else if (pmu) {
			TRY(set_pmu_term(pmu, term, &evsel->attr));
		} else {
			return sampling__unknown_term(term->key, true, "name");
		}
	}
	if (spec->filter && evsel->attr.type != PERF_TYPE_TRACEPOINT)
		return error__new(EINVAL, "--filter is for tracepoints and probes only");
	add_core_pmu(evsel, pmu, &evsel->attr);
	evsel->filter = spec->filter ? xstrdup(spec->filter) : NULL;
	return sampling__apply(&sampling, spec->modifiers, evsel);
}

static struct evsel *add_evsel(struct evsel_list *evsels, const char *name, u32 type, u64 config)
{
	array__add(evsels, evsel__new(name, type, config));
	return evsels->v[evsels->nr - 1];
}

static struct error *resolve_tracepoints(const struct event_spec *spec,
					 const struct sampling *defaults, struct evsel_list *evsels)
{
	__cleanup(tracepoint_list__release) struct tracepoint_list found = { 0 };
	const char *colon = strchr(spec->name, ':');
	__autofree char *system = xstrndup(spec->name, colon - spec->name);

	if (find_named(system))
		return error__hint(error__new(EINVAL, "'%s' is not a list of modifiers", colon + 1),
				   "the modifiers are %s", EVENT_MODIFIERS);
	TRY(tracefs__find_tracepoints(system, colon + 1, &found));
	array__for_each(tracepoint, &found) {
		__autofree char *name = xasprintf("%s:%s", tracepoint->system, tracepoint->name);
		struct evsel *evsel = add_evsel(evsels, name, PERF_TYPE_TRACEPOINT, tracepoint->id);

		evsel->tracepoint_system = take_ptr(tracepoint->system);
		evsel->tracepoint_name = take_ptr(tracepoint->name);
		TRY(configure(evsel, spec, NULL, defaults));
	}
	return NULL;
}

static struct error *resolve(const struct event_spec *spec, const struct sampling *defaults,
			     struct evsel_list *evsels)
{
	const struct named_event *named = find_named(spec->name);
	const char *pmu = NULL;
	struct evsel *evsel;
	STRLIST(pmus);
	u64 config;
	u32 type;

	if (strchr(spec->name, ':'))
		return resolve_tracepoints(spec, defaults, evsels);
	if (named) {
		evsel = add_evsel(evsels, spec->text, named->type, named->config);
	} else if (spec->has_terms && pmu__type(spec->name, &type)) {
		pmu = spec->name;
		evsel = add_evsel(evsels, spec->text, type, 0);
	} else if (parse_raw(spec->name, &config)) {
		/*
		 * On a hybrid CPU this type is one kind of core's; the others read codes
		 * differently.
		 */
		__autofree char *owner = pmu__find_by_type(PERF_TYPE_RAW);

		evsel = add_evsel(evsels, spec->text, PERF_TYPE_RAW, config);
		add_core_pmu(evsel, owner, &evsel->attr);
	} else {
		pmu__find_by_event(spec->name, &pmus);
		if (!pmus.nr || !pmu__type(pmus.v[0], &type))
			return unknown_event(spec->name);
		pmu = pmus.v[0];
		evsel = add_evsel(evsels, spec->text, type, 0);
		TRY(pmu__set_term(pmu, spec->name, NULL, &evsel->attr));
	}
	TRY(configure(evsel, spec, pmu, defaults));
	return add_other_cores(evsel, spec, &pmus);
}

struct error *event_spec__resolve(const struct event_spec *spec, const struct sampling *defaults,
				  struct evsel_list *evsels)
{
	return error__wrap(habits__explain_event(resolve(spec, defaults, evsels), spec),
			   "event '%s'", spec->text);
}

struct error *event__resolve_default(const struct sampling *defaults, struct evsel_list *evsels)
{
	__cleanup(evsel__deletep) struct evsel *cycles =
		evsel__new("cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
	struct evsel *evsel;

	cycles->attr.exclude_kernel = 1;
	cycles->attr.sample_period = 1U << 20;
	if (evsel__is_supported(cycles))
		evsel = add_evsel(evsels, "cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
	else
		evsel = add_evsel(evsels, "cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
	return sampling__apply(defaults, "", evsel);
}

void event__list_named(u32 type, struct strlist *names)
{
	for (size_t i = 0; i < ARRAY_SIZE(named_events); i++) {
		const struct named_event *named = &named_events[i];
		__cleanup(evsel__deletep) struct evsel *trial =
			evsel__new(named->name, named->type, named->config);

		trial->attr.exclude_kernel = 1;
		if (named->type == type &&
		    (type == PERF_TYPE_SOFTWARE || evsel__is_supported(trial)))
			strlist__add(names, named->name);
	}
}
