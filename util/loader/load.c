// SPDX-License-Identifier: GPL-2.0-only
#include "loader/load.h"

#include <bpf/bpf.h>

#include "arch/tags.h"
#include "base/log.h"
#include "kernel/features.h"
#include "kernel/multi-link.h"
#include "kernel/privilege.h"
#include "loader/asm/untag.h"
#include "loader/asm/verifier-log.h"
#include "loader/codegen/prefault-code.h"
#include "loader/codegen/span-key-code.h"
#include "loader/codegen/stack-code.h"
#include "loader/codegen/wrapper.h"
#include "loader/facts.h"
#include "loader/hook-maps.h"
#include "loader/hook-tables.h"
#include "loader/multi.h"
#include "loader/object/usdt.h"
#include "loader/reach.h"
#include "loader/shared/span-store.h"
#include "loader/uretprobe.h"

#define LOG_SIZE (128U << 20)

struct error *bpf_loader__prepare(struct bpf_loader *loader)
{
	TRY(bpf_loader__create_state(loader));
	TRY(bpf_loader__choose_counting_reach(loader));
	array__for_each(item, &loader->hooks) {
		struct hook *hook = *item;

		if (hook__is_uprobe(hook))
			TRY(hook__choose_reach(loader, hook));
		if (hook->kind != HOOK_ENTRY)
			TRY(program__wrap(hook->program, hook__gather_facts(loader, hook)));
	}
	TRY(bpf_loader__create_tables(loader));
	return bpf_loader__create_shared_maps(loader);
}

static void print_log(const char *log)
{
	STRLIST(lines);

	if (log__enabled(LOG_DEBUG))
		strlist__split(&lines, log, "\n");
	array__for_each(line, &lines)
		pr_debug("verifier: %s", *line);
}

static struct error *load_code(const struct program *program, const struct code *code,
			       struct bpf_prog_load_opts opts, int *fd)
{
	const char *name = program->name, *licence = program__licence(program);
	enum bpf_prog_type type = program->section.prog_type;
	__autofree char *log = NULL;
	struct error *err;
	CODE(untagged);

	if (arch__pointer_tag_bits()) {
		TRY(code__untag(code, arch__pointer_tag_bits(), &untagged));
		code = &untagged;
	}
	if (!text__is_identifier(name))
		name = "";
	code__describe(code, &opts);
	*fd = bpf_prog_load(type, name, licence, code->insns.v, code->insns.nr, &opts);
	if (*fd >= 0)
		return NULL;

	err = privilege__explain(error__errno("cannot load the program"), PRIVILEGE_BPF);
	opts.log_buf = log = xzalloc(LOG_SIZE);
	opts.log_size = LOG_SIZE;
	opts.log_level = 1;
	*fd = bpf_prog_load(type, name, licence, code->insns.v, code->insns.nr, &opts);
	if (*fd < 0 &&
	    (!*log || text__after(log, "processed ") || err->code == ENOMEM || err->code == EMFILE))
		return err;
	error__delete(err);
	print_log(log);
	return *fd >= 0 ? NULL :
			  verifier_log__explain(
				  log, code,
				  program->object ? bpf_object__btf(program->object->bpf) : NULL);
}

/* A program on a link is loaded for that. */
static struct bpf_prog_load_opts opts_for(const struct wrapping *wrapping,
					  struct bpf_prog_load_opts opts)
{
	if (wrapping->bundle && wrapping->bundle->is_linked)
		opts.expected_attach_type = multi_link__attach_type(wrapping->env.probe->is_user);
	if (wrapping->env.sleepable)
		opts.prog_flags |= BPF_F_SLEEPABLE;
	return opts;
}

/* CODE may call the unwinder. */
static struct error *load_linked(const struct program *program, const struct wrapping *wrapping,
				 struct code *code, struct bpf_prog_load_opts opts, int *fd)
{
	const struct btf *btf = program->object ? bpf_object__btf(program->object->bpf) : NULL;
	__autoclose int btf_fd = -1;

	TRY(wrapping__link_unwinder(wrapping, code, btf, &btf_fd));
	if (btf_fd >= 0)
		opts.prog_btf_fd = btf_fd;
	return load_code(program, code, opts_for(wrapping, opts), fd);
}

/*
 * Whether a chain of calls fits is the verifier's to say: it leaves out code that cannot run, and
 * newer kernels allow more. This says whose bytes they are.
 */
static struct error *explain_stack(const struct wrapping *wrapping, const struct code *spliced,
				   struct error *err)
{
	if (!err || !strstr(err->message, "combined stack size"))
		return err;
	error__delete(err);
	return error__hint(
		error__new(
			E2BIG,
			"the stack is too small for the program's own %u bytes, its subprograms' %u, and %u more for the prologue and the arguments",
			wrapping->stack.program, wrapping->stack.subprograms,
			code__stack_depth(spliced) - wrapping->stack.program),
		"most kernels allow %d bytes in all: keep a large buffer in a per-CPU array",
		CODE_STACK_SIZE);
}

/* The program's relocated code, or else that of its query, which is written to SCRATCH. */
static const struct code *body_of(const struct hook *hook, struct wrapping wrapping,
				  struct code *scratch)
{
	if (!hook->program->query)
		return &hook->program->code;
	wrapping__place(&wrapping);
	bound_query__emit(hook->query, &wrapping, &scratch->insns);
	return scratch;
}

static struct error *load_wrapped(const struct hook *hook, const struct wrapping *wrapping, int *fd)
{
	const struct program *program = hook->program;
	__autoarray struct insns prologue = { 0 };
	__autoarray struct insns epilogue = { 0 };
	CODE(scratch);
	CODE(code);

	if (!wrapping__fits(wrapping) && program->query)
		return error__hint(
			error__new(
				E2BIG,
				"its expressions and keys need more than BPF's %d bytes of stack",
				CODE_STACK_SIZE),
			"count by fewer fields, or make the expressions shallower");
	if (!wrapping__fits(wrapping))
		return error__hint(
			error__new(
				E2BIG,
				"the stack is too small: of its %d bytes, the program uses %u and its struct of arguments %u, which leaves too few for fetching them",
				CODE_STACK_SIZE, wrapping->stack.program, program->by_name.size),
			"keep a large buffer in a per-CPU array, or shorten the struct's char arrays");
	wrapping__emit(wrapping, &prologue, &epilogue);
	TRY(code__splice(body_of(hook, *wrapping, &scratch), &prologue, &epilogue, &code));
	if (program->section.is_usdt && program->object)
		TRY(usdt__bind(program->object, wrapping->env.probe, wrapping->bundle, &code));
	return explain_stack(wrapping, &code,
			     load_linked(program, wrapping, &code, program->load_opts, fd));
}

/* The start decides whose a span is. Only a thread's own span must end in the target too. */
static bool ends_for_others(const struct bpf_loader *loader, const struct hook *hook)
{
	return hook__ends_span(hook__owner(hook)) &&
	       (hook->program->span->key.domain != SPAN_IN_THREAD || loader->target->some_cpus ||
		loader->target->cgroup_fd >= 0);
}

static struct target_test target_test_of(const struct bpf_loader *loader, const struct hook *hook)
{
	bool no_inherit = program__sampling(hook->program, loader->defaults).no_inherit;

	return (struct target_test){
		.by_cpu = loader->target->some_cpus,
		.by_mark = hook__needs_marks(loader, hook),
		.by_cgroup = loader->target->cgroup_fd >= 0,
		.least_mark = no_inherit ? SCOPE_NAMED : SCOPE_DESCENDANT,
		.cgroup_id = loader->cgroup_id,
		.runs_for_others =
			(hook->kind != HOOK_SAMPLING && program__sees_every_task(hook->program)) ||
			ends_for_others(loader, hook),
	};
}

static void describe_span(const struct hook *hook, struct wrapping *wrapping)
{
	const struct span *span = hook->program->span;

	wrapping->stores[SPAN_KEYED] = &span->store;
	wrapping->span = (struct span_matching){
		.key = &span->key,
		.args = &hook->span_args,
		.filter_chooses = hook->is_start_too && wrapping->query.emit_guess,
	};
	wrapping->scratch = max(wrapping->scratch, wrapping__key_stack(wrapping));
}

/* All but what differs among a probe's bundles. */
static struct wrapping wrapping_of(const struct bpf_loader *loader, const struct hook *hook)
{
	const struct program *program = hook->program;
	struct wrapping wrapping = {
		.plan = hook->plan,
		.state = &loader->state,
		.counters = hook->counters,
		.reports_calls = loader->opts.aggregate.is_outstanding && !program->span,
		.period = hook__period(hook, loader->defaults),
		.target = target_test_of(loader, hook),
		.env = { .probe = hook__values(hook),
			 .support = &loader->fetch_support,
			 .sleepable = program->section.sleepable },
		.layout = hook->kind == HOOK_TRACEPOINT ? &hook->tracepoint.layout : NULL,
		.by_name = &program->by_name,
		.maps = {
			.marks = loader->scope ? scope__map_fd(loader->scope) : -1,
			.cgroup = loader->cgroup_fd,
			.output = hook->out.samples_fd,
			.slots = loader->slots_fd,
			.kept = hook->out.kept_fd,
			.unwinder = loader->unwinder_fds[hook__stack_caller(hook)],
			.snapshots = hook->out.snapshots_fd,
			.branch_output = hook->out.branch_output_fd,
		},
		.slot_size = loader->slot_size,
		.stack = hook->stack,
		.scratch = probe_event__fetch_stack(hook__values(hook)),
	};

	if (hook->query)
		bound_query__add_to(hook->query, program->query, &wrapping);
	if (program->span)
		describe_span(hook, &wrapping);
	return wrapping;
}

static struct error *load_prefault(const struct hook *hook, const struct wrapping *wrapping,
				   int *fd)
{
	LIBBPF_OPTS(bpf_prog_load_opts, opts, .prog_flags = BPF_F_SLEEPABLE);
	CODE(code);

	wrapping__emit_prefault(wrapping, hook->kind != HOOK_ENTRY, &code.insns);
	return load_code(hook->program, &code, opts_for(wrapping, opts), fd);
}

static struct error *load_entry(const struct program *program, struct wrapping wrapping, int *fd)
{
	LIBBPF_OPTS(bpf_prog_load_opts, opts);
	CODE(code);

	wrapping__emit_entry(&wrapping, &code.insns);
	return load_linked(program, &wrapping, &code, opts, fd);
}

/* Whether its code must know which site was hit, and not only how to fetch the arguments. */
static bool tells_sites_apart(const struct hook *hook)
{
	return hook__counts_by_function(hook) || hook__maps_sites_to_calls(hook);
}

static void make_bundles(const struct bpf_loader *loader, struct hook *hook)
{
	unsigned int flags = (hook->program->section.is_usdt ? BUNDLE_ONE_VARIANT : 0) |
			     (hook->plan.joins & JOIN_CALLER ? BUNDLE_BY_ENTRY : 0) |
			     (tells_sites_apart(hook) ? BUNDLE_DISTINCT : 0);
	__autofree bool *linked =
		hook->plan.attach == ATTACH_MULTI_LINK ? hook__linkable_sites(loader, hook) : NULL;

	bundles__make(&hook->probe.bundles, hook->probe.event, flags, linked);
}

static bool uses_site_address(const struct probe_event *probe)
{
	array__for_each(site, &probe->sites) {
		for (size_t i = 0; i < probe->args.nr; i++) {
			if (fetch__uses(&site->fetches[i], FETCH_SITE_ADDR))
				return true;
		}
	}
	return false;
}

static struct error *load_probe(struct bpf_loader *loader, struct hook *hook)
{
	const struct probe_event *probe = hook->probe.event;
	struct wrapping wrapping = wrapping_of(loader, hook);
	bool prefaults = wrapping__needs_prefault(&wrapping);

	/* --clear waits for the programs to leave a map, which a sleeping one need not do soon. */
	if (prefaults && wrapping__can_page_itself(&wrapping) && !loader->opts.aggregate.clears) {
		wrapping.env.sleepable = true;
		prefaults = false;
	}
	/* Between the two programs of a link, a thread may move to another CPU. */
	wrapping.takes_verdicts = prefaults && hook->plan.attach == ATTACH_TRACEFS &&
				  wrapping__filters_in_prefault(&wrapping);
	if (probe->is_user && probe_event__has_retprobes(probe) &&
	    hook->plan.attach == ATTACH_TRACEFS &&
	    (hook_facts__demanding_arg(&hook->facts) || tells_sites_apart(hook) ||
	     uses_site_address(probe))) {
		TRY(uretprobe__find_function(&loader->function_from_task));
		wrapping.env.function_from_task = &loader->function_from_task;
	}
	make_bundles(loader, hook);
	array__for_each(bundle, &hook->probe.bundles) {
		__autoclose int starts_fd = -1;

		wrapping.bundle = bundle;
		wrapping.bundle_index = bundle - hook->probe.bundles.v;
		TRY(hook__describe_returns(hook, &wrapping, &starts_fd));
		wrapping.count_runs = bundle->in_kernel && !bundle->is_linked;
		wrapping.env.is_linked_kprobe = bundle->in_kernel && bundle->is_linked;
		TRY(hook->plan.emit == EMIT_SAVED_CALL ?
			    load_entry(hook->program, wrapping, &bundle->prog_fd) :
			    load_wrapped(hook, &wrapping, &bundle->prog_fd));
		if (prefaults)
			TRY(load_prefault(hook, &wrapping, &bundle->prefault_fd));
	}
	return NULL;
}

/*
 * The kernel skips a tracepoint's program if the CPU is in another one, as an interrupt may find
 * it. From Linux 6.7 it counts those hits. Before that, a raw tracepoint can count all of them.
 */
static struct error *load_fire_counter(struct tracepoint_hook *tracepoint,
				       struct wrapping *wrapping)
{
	CODE(code);

	if (tracepoint->layout.is_syscall || kernel__has(KERNEL_MISS_COUNTS))
		return NULL;
	wrapping->count_runs = true;
	wrapping__emit_fire_counter(wrapping, &code.insns);
	tracepoint->counter_fd = bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, "perf_bpf_fired",
					       "GPL", code.insns.v, code.insns.nr, NULL);
	return tracepoint->counter_fd < 0 ? error__errno("cannot count the hits that are missed") :
					    NULL;
}

static void announce_plan(const struct bpf_loader *loader, const struct hook *hook)
{
	if (!hook_facts__allow_links(&hook->facts))
		return;
	if (hook->plan.attach == ATTACH_TRACEFS)
		pr_debug("%s stays in tracefs, as %s", hook->name, hook->plan.reason);
	else if (hook__is_uprobe(hook) && !hook->probe.everywhere &&
		 loader->target->kind != TARGET_CPUS)
		hook__announce_everywhere(hook,
					  "as its link follows no children; multi=no avoids that");
}

/* A return probe's hook comes before that of its entry. */
static struct error *choose_plan(const struct bpf_loader *loader, struct hook *hook)
{
	if (hook->kind == HOOK_ENTRY) {
		hook->plan = hook_plan__of_entry(&hook->probe.exit->plan);
		if (hook->probe.exit->facts.options.entry_takes_stack_id)
			hook->plan.joins |= JOIN_STACK_ID;
		return NULL;
	}
	/* A query has no code yet, and will use only the wrapper's part of the stack. */
	if (!hook->program->query)
		hook__examine_code(hook, &hook->program->code);
	TRY(hook_plan__choose(&hook->facts, &hook->plan));
	announce_plan(loader, hook);
	hook->tally.shares_verdict |= hook->facts.body.makes_tail_calls;
	return NULL;
}

struct error *bpf_loader__load_hook(struct bpf_loader *loader, struct hook *hook)
{
	struct wrapping wrapping;

	TRY(choose_plan(loader, hook));
	TRY(hook__create_maps(loader, hook));
	wrapping = wrapping_of(loader, hook);
	if (hook->query && hook->query->open)
		TRY(bound_query__load_reader(hook->query, &wrapping, hook__open_store(hook)));
	if (hook__probe(hook))
		return load_probe(loader, hook);
	if (hook->kind == HOOK_TRACEPOINT)
		TRY(load_fire_counter(&hook->tracepoint, &wrapping));
	return load_wrapped(hook, &wrapping, &hook->prog_fd);
}

struct error *program__load(struct program *program, void *loader)
{
	__autoclose int fd = -1;

	array__for_each(hook, &program->hooks)
		TRY(bpf_loader__load_hook(loader, *hook));
	if (program->section.kind == SECTION_UNATTACHED &&
	    code__calls(&program->code, STACK_ID_HELPER))
		return error__hint(
			error__new(
				EINVAL,
				"a program that only tail calls reach cannot take a whole stack"),
			"take it in the first program, and pass it on in a map");
	/* libbpf is about to load it, but would not explain a refusal as we do. */
	if (program->section.kind == SECTION_UNATTACHED)
		return load_code(program, &program->code, program->load_opts, &fd);
	return NULL;
}
