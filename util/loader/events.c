// SPDX-License-Identifier: GPL-2.0-only
#include "loader/events.h"

#include <bpf/bpf.h>
#include <strings.h>

#include "base/log.h"
#include "loader/facts.h"
#include "loader/fixup/caller.h"
#include "loader/load.h"
#include "loader/multi.h"
#include "loader/reach.h"
#include "loader/shared/format.h"

#define MAX_EVENT_ID UINT16_MAX

/* These two return whether the sample's call chain lacks the caller. RAW is its data, to change. */
static bool mend_kernel_sample(const struct hook *hook, const struct evsel *evsel,
			       const struct sample *sample, char *raw)
{
	const struct bundles *bundles = hook__bundles(hook);

	array__for_each(bundle, bundles) {
		if (!bundle->event || bundle->event_id != evsel->attr.config)
			continue;
		format__end_arrays(hook->probe.event, raw, sample->raw_size);
		if (bundles__have_ranks(bundles))
			raw[FORMAT_RANK_OFFSET] = (char)bundle->rank;
		return bundle->at_entry;
	}
	return false;
}

static bool mend_built_sample(const struct hook *hook, struct sample *sample, char *raw, u64 *chain)
{
	u8 flags = raw[FORMAT_FLAGS_OFFSET];

	if (flags & FORMAT_FLAG_LINKED)
		hook__place_sample(hook, sample, raw, chain);
	raw[FORMAT_FLAGS_OFFSET] = 0;
	memcpy(raw + FORMAT_PID_OFFSET, &sample->tid, sizeof(sample->tid));
	sample->period = 1;
	return flags & FORMAT_FLAG_AT_ENTRY;
}

/* Makes a sample from one of the hook's sources look like one of the event that is stored. */
static bool rewrite(const struct evsel *evsel, struct sample *sample, struct strbuf *scratch)
{
	struct hook *hook = evsel->owner;
	size_t chain_size = (sample->nr_chain + 1) * sizeof(u64);
	u64 *chain = strbuf__extend(scratch, chain_size + sample->raw_size);
	u16 type = evsel->part_of->attr.config;
	char *raw = (char *)chain + chain_size;
	bool lacks_caller = false;

	if (hook->plan.joins & JOIN_BRANCHES)
		branches__take(&hook->out.branches, sample);
	if (sample->raw_size < FORMAT_ADDRESS_OFFSET)
		return true;
	sample->raw = memcpy(raw, sample->raw, sample->raw_size);
	memcpy(raw + FORMAT_TYPE_OFFSET, &type, sizeof(type));

	switch (hook->plan.emit) {
	case EMIT_KERNEL_SAMPLE:
		lacks_caller = mend_kernel_sample(hook, evsel, sample, raw);
		break;
	case EMIT_BUILT_SAMPLE:
		lacks_caller = mend_built_sample(hook, sample, raw, chain);
		if (hook__is_syscall_tracepoint(hook))
			tracepoint_copy__move_to_caller(sample, &evsel->attr);
		break;
	case EMIT_RECORD_COPY:
		if (hook->tracepoint.layout.is_syscall)
			tracepoint_copy__move_to_caller(sample, &evsel->attr);
		sample->period = 1;
		break;
	case EMIT_NOTHING:
	case EMIT_TABLE_ROW:
	case EMIT_SPAN_START:
	case EMIT_SAVED_CALL:
		break;
	}
	if (lacks_caller)
		caller__add(sample, &evsel->attr, chain);
	return true;
}

static bool keep_branches(const struct evsel *evsel, struct sample *sample,
			  struct strbuf *scratch __maybe_unused)
{
	struct hook *hook = evsel->owner;

	if (evsel == hook->out.branch_output)
		branches__put(&hook->out.branches, sample);
	return false;
}

static struct evsel *add_like(const struct evsel *like, enum evsel_reach reach, u32 type,
			      u64 config, struct evsel_list *evsels)
{
	struct evsel *evsel = evsel__new(like->name, type, config);

	evsel->attr = like->attr;
	evsel->attr.type = type;
	evsel->attr.config = config;
	evsel->reach = reach;
	array__add(evsels, evsel);
	return evsel;
}

static void make_source(struct hook *hook, struct evsel *evsel, bool at_entry)
{
	evsel->part_of = hook->out.stored;
	evsel->rewrite = rewrite;
	evsel->owner = hook;
	evsel->is_uprobe = hook__is_uprobe(hook);
	if (at_entry)
		caller__request(&evsel->attr);
	array__add(&hook->out.sources, evsel);
}

static void name_in_tracefs(struct evsel *evsel, const struct bpf_loader *loader,
			    const struct bundle *bundle)
{
	evsel->tracefs_event = xasprintf("%s:%s", loader->group.name, bundle->event);
}

static void add_kernel_sources(const struct bpf_loader *loader, struct hook *hook,
			       struct evsel_list *evsels)
{
	struct evsel *stored = hook->out.stored;

	if (hook->probe.bundles.nr == 1 && !hook->probe.bundles.v[0].at_entry &&
	    !(hook->plan.joins & JOIN_BRANCHES) &&
	    (loader->opts.kernel_samples_only || !format__has_arrays(hook->probe.event))) {
		name_in_tracefs(stored, loader, &hook->probe.bundles.v[0]);
		array__add(&hook->out.sources, stored);
		return;
	}
	stored->reach = EVSEL_UNOPENED;
	array__for_each(bundle, hook__bundles(hook)) {
		struct evsel *evsel;

		if (!bundle->event)
			continue;
		evsel = add_like(stored, EVSEL_TARGET, PERF_TYPE_TRACEPOINT, bundle->event_id,
				 evsels);
		evsel->filter = stored->filter ? xstrdup(stored->filter) : NULL;
		name_in_tracefs(evsel, loader, bundle);
		make_source(hook, evsel, bundle->at_entry);
	}
}

/* For a uprobe whose kernel samples are not wanted: see loader/reach.h. */
static void add_installers(const struct hook *hook, const struct evsel *like,
			   struct evsel_list *evsels)
{
	array__for_each(bundle, hook__bundles(hook)) {
		struct evsel *installer;

		if (!bundle->event || !hook->probe.event->is_user ||
		    (hook->probe.everywhere && like->only_counts))
			continue;
		installer = evsel__new(like->name, PERF_TYPE_TRACEPOINT, bundle->event_id);
		installer->reach = EVSEL_INSTALLER;
		installer->attr.inherit = like->attr.inherit;
		array__add(evsels, installer);
	}
}

/* An inheriting event cannot take BPF output, so that goes to one that is on every CPU. */
static struct evsel *add_output(const struct hook *hook, struct evsel_list *evsels)
{
	struct evsel *output = add_like(hook->out.stored, EVSEL_ALL_CPUS, PERF_TYPE_SOFTWARE,
					PERF_COUNT_SW_BPF_OUTPUT, evsels);

	output->attr.inherit = 0;
	return output;
}

static void add_output_source(struct hook *hook, struct evsel_list *evsels)
{
	bool at_entry = false;

	hook->out.stored->reach = EVSEL_UNOPENED;
	array__for_each(bundle, hook__bundles(hook))
		at_entry |= bundle->at_entry;
	make_source(hook, add_output(hook, evsels), at_entry);
	if (hook__is_syscall_tracepoint(hook))
		tracepoint_copy__ask_for_caller(&hook->out.sources.v[0]->attr);
	add_installers(hook, hook->out.stored, evsels);
}

/* A table's program runs for as long as its carrier is open, and makes no samples. */
static void add_table_events(struct hook *hook, struct evsel_list *evsels)
{
	hook->out.stored->reach = EVSEL_UNOPENED;
	add_installers(hook, hook->out.stored, evsels);
}

static void add_tracepoint_source(struct hook *hook, struct evsel_list *evsels)
{
	struct evsel *stored = hook->out.stored, *source;

	hook->tally.shares_verdict |= stored->attr.exclude_kernel;
	stored->tracefs_event = xstrdup(hook->name);
	if (!(hook->plan.joins & JOIN_BRANCHES)) {
		array__add(&hook->out.sources, stored);
		return;
	}
	stored->reach = EVSEL_UNOPENED;
	source = add_like(stored, EVSEL_TARGET, PERF_TYPE_TRACEPOINT, hook->tracepoint.id, evsels);
	source->filter = stored->filter ? xstrdup(stored->filter) : NULL;
	make_source(hook, source, false);
}

static void add_sources(const struct bpf_loader *loader, struct hook *hook,
			struct evsel_list *evsels)
{
	/*
	 * In a run that has other programs too, a table keeps the events that its samples would
	 * have.
	 */
	if (hook->out.stored->only_counts)
		add_table_events(hook, evsels);
	else if (hook->plan.owns_record)
		add_output_source(hook, evsels);
	else if (hook->plan.attach == ATTACH_TRACEPOINT)
		add_tracepoint_source(hook, evsels);
	else
		add_kernel_sources(loader, hook, evsels);
}

static struct error *add_branch_events(struct hook *hook, u64 types, struct evsel_list *evsels)
{
	struct evsel *pair[] = { add_output(hook, evsels), add_output(hook, evsels) };

	for (size_t i = 0; i < ARRAY_SIZE(pair); i++) {
		pair[i]->attr.sample_type &= ~(u64)(PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
						    PERF_SAMPLE_STACK_USER);
		pair[i]->attr.exclude_callchain_user = 0;
		pair[i]->part_of = hook->out.stored;
		pair[i]->rewrite = keep_branches;
		pair[i]->owner = hook;
	}
	hook->out.branch_output = pair[0];
	branches__keeper_attr(&pair[1]->attr, types);
	hook->out.stored->attr.sample_type |= PERF_SAMPLE_BRANCH_STACK;
	hook->out.stored->attr.branch_sample_type = pair[1]->attr.branch_sample_type;
	if (branches__are_recorded(types))
		return NULL;
	return error__hint(
		error__new(EOPNOTSUPP,
			   "lbr=yes needs a CPU that records branches, and this machine has none"),
		"Intel's LBR and AMD's LbrExtV2 do; few virtual machines pass them on");
}

/* An event that tracefs does not have, as on links, takes a number that the kernel would give out
 * last. */
static u32 first_event_id(const struct hook *hook)
{
	array__for_each(bundle, hook__bundles(hook)) {
		if (bundle->event)
			return bundle->event_id;
	}
	return hook__fields(hook) ? MAX_EVENT_ID - hook->counters : hook->tracepoint.id;
}

static void set_format(const struct bpf_loader *loader, const struct hook *hook)
{
	const struct probe_event *fields = hook__fields(hook);
	const struct probe_arg *rendered = fields ? format__first_rendered(fields) : NULL;
	struct evsel *stored = hook->out.stored;

	if (fields)
		stored->format = format__text(fields, stored->tracepoint_name, stored->attr.config,
					      hook__has_failure_mask(hook));
	else if (hook->plan.emit == EMIT_RECORD_COPY && hook->tracepoint.layout.texts.nr)
		stored->format = xstrdup(hook->tracepoint.layout.format);
	if (rendered && loader->opts.kernel_samples_only)
		program__warn(
			hook->program,
			"perf has only the number of '%s'; 'perf-bpf record' stores its text too",
			rendered->text);
}

/* Adds the event that perf.data lists. */
static struct error *add_stored(const struct bpf_loader *loader, struct hook *hook,
				const struct sampling *sampling, struct evsel_list *evsels)
{
	const char *name = hook__event_name(hook), *colon = strchr(name, ':');
	struct evsel *stored = evsel__new(name, PERF_TYPE_TRACEPOINT, first_event_id(hook));
	const char *filter = program__kernel_filter(hook->program);

	array__add(evsels, stored);
	hook->out.stored = stored;
	stored->has_hook = true;
	stored->is_uprobe = hook__is_uprobe(hook);
	stored->tracepoint_system = xstrndup(name, colon - name);
	stored->tracepoint_name = xstrdup(colon + 1);
	stored->filter = filter ? xstrdup(filter) : NULL;
	stored->only_counts = bpf_loader__only_counts(loader);
	TRY(sampling__apply(sampling, hook->program->spec->modifiers, stored));
	stored->program_period = hook__period(hook, loader->defaults);
	if (sampling->program_period > 1 && !stored->program_period &&
	    !hook_plan__counts(&hook->plan))
		program__warn(
			hook->program,
			"it makes tail calls, so it has no period: every hit that is kept is a sample");
	hook->tally.shares_verdict |= filter != NULL;
	set_format(loader, hook);
	return NULL;
}

/* For the hooks of its event that make no samples. */
static void add_other_installers(struct hook *hook, struct evsel_list *evsels)
{
	__autoarray struct hook_list parts = { 0 };

	hook__list_parts(hook, &parts);
	array__for_each(part, &parts) {
		if ((*part)->kind == HOOK_ENTRY || hook__starts_span(*part))
			add_installers(*part, hook->out.stored, evsels);
	}
}

static bool is_at_user_returns(const struct probe_event *probe)
{
	return probe->is_user && !probe->has_other_ends &&
	       (probe->is_retprobe || probe->sites.v->ret.on_instruction);
}

struct error *hook__add_events(const struct bpf_loader *loader, struct hook *hook,
			       struct evsel_list *evsels)
{
	struct sampling sampling = program__sampling(hook->program, loader->defaults);
	const struct probe_event *probe = hook__probe(hook);
	const struct perf_event_attr *attr;

	if (hook == hook__principal(hook)) {
		TRY(add_stored(loader, hook, &sampling, evsels));
		if (probe && is_at_user_returns(probe))
			caller__withhold_link(&hook->out.stored->attr);
		add_other_installers(hook, evsels);
	}
	hook->out.stored = hook__principal(hook)->out.stored;
	attr = &hook->out.stored->attr;
	if (probe && (probe->is_user ? attr->exclude_user : attr->exclude_kernel))
		return error__new(EINVAL, "the modifiers '%s' leave out all its hits",
				  hook->program->spec->modifiers);
	add_sources(loader, hook, evsels);
	return hook->plan.joins & JOIN_BRANCHES ?
		       add_branch_events(hook, sampling.branch_types, evsels) :
		       NULL;
}

static struct error *connect_output(const struct evsel *output, int map_fd)
{
	array__for_each(fd, &output->fds) {
		if (bpf_map_update_elem(map_fd, &fd->cpu, &fd->fd, 0) < 0)
			return error__errno("cannot direct the samples of '%s'", output->name);
	}
	return NULL;
}

struct error *hook__connect(const struct hook *hook)
{
	if (hook->out.branch_output)
		TRY(connect_output(hook->out.branch_output, hook->out.branch_output_fd));
	if (!hook->plan.owns_record || !hook->out.sources.nr)
		return NULL;
	return connect_output(hook->out.sources.v[0], hook->out.samples_fd);
}

bool program__samples_on(const struct program *program, const struct evsel *evsel)
{
	const char *wanted = program->section.target;
	size_t len = strlen(wanted);

	if (evsel->attr.type == PERF_TYPE_TRACEPOINT || evsel__is_bpf_output(evsel) ||
	    evsel__is(evsel, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY))
		return false;
	/* An event's name may go on with its terms or modifiers. */
	return !len ||
	       (strncasecmp(evsel->name, wanted, len) == 0 && strchr("/:", evsel->name[len]));
}

struct error *program__bind_sampling(struct bpf_loader *loader, struct program *program,
				     const struct evsel_list *evsels)
{
	array__for_each(item, evsels) {
		struct evsel *evsel = *item;
		struct hook *hook;

		if (!program__samples_on(program, evsel))
			continue;
		if (evsel->prog_fd >= 0)
			return error__hint(
				error__new(EEXIST, "event '%s' has a program already", evsel->name),
				"name each program's event: SEC(\"perf_event/NAME\")");
		if (program->hooks.nr == MAX_SAMPLING_EVENTS)
			return error__new(E2BIG, "a program can be on at most %d sampling events",
					  MAX_SAMPLING_EVENTS);
		hook = program__add_hook(program, HOOK_SAMPLING);
		hook->name = xstrdup(evsel->name);
		hook->counters = program->spare_counters++;
		hook->tally.nr_sites = 1;
		hook->out.stored = evsel;
		array__add(&hook->out.sources, evsel);
		array__add(&loader->hooks, hook);
		TRY(hook__gather_facts(loader, hook));
		TRY(bpf_loader__load_hook(loader, hook));
		evsel->prog_fd = hook->prog_fd;
		evsel->prog_takes_stacks = code__calls(&program->code, BPF_FUNC_get_stack) ||
					   code__calls(&program->code, BPF_FUNC_get_stackid);
	}
	if (!program->hooks.nr)
		return error__hint(
			error__new(ENOENT, "the command line has no such sampling event"),
			"add one, such as '-e %s'",
			*program->section.target ? program->section.target : "cpu-clock");
	return NULL;
}

static bool has_shared_verdict(const struct bpf_loader *loader, const struct evsel *evsel)
{
	array__for_each(hook, &loader->hooks) {
		if ((*hook)->out.stored == evsel)
			return hook_plan__hides_hits(&(*hook)->plan);
	}
	return false;
}

void bpf_loader__find_shared(struct bpf_loader *loader, const struct evsel_list *evsels)
{
	array__for_each(item, &loader->hooks) {
		struct hook *hook = *item;

		array__for_each(evsel, evsels) {
			if (!hook_plan__hides_hits(&hook->plan) || *evsel == hook->out.stored ||
			    (*evsel)->part_of ||
			    ((*evsel)->reach == EVSEL_UNOPENED &&
			     !has_shared_verdict(loader, *evsel)) ||
			    !evsel__is(*evsel, PERF_TYPE_TRACEPOINT, hook->tracepoint.id))
				continue;
			hook->tally.shares_verdict |= has_shared_verdict(loader, *evsel);
			program__warn(hook->program,
				      "what it drops is also dropped from the other event on %s",
				      hook->name);
		}
	}
}
