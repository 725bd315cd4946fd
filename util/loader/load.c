// SPDX-License-Identifier: GPL-2.0-only
#include "loader/load.h"

#include <bpf/bpf.h>
#include <sys/stat.h>

#include "base/log.h"
#include "kernel/cpus.h"
#include "kernel/features.h"
#include "kernel/multi-link.h"
#include "kernel/privilege.h"
#include "loader/arming.h"
#include "loader/asm/verifier-log.h"
#include "loader/codegen/branch-code.h"
#include "loader/codegen/wrapper.h"
#include "loader/multi.h"
#include "loader/object/open.h"
#include "loader/object/usdt.h"
#include "loader/one-liner.h"
#include "loader/shared/call.h"
#include "loader/shared/format.h"
#include "loader/uretprobe.h"
#include "loader/watch/swap-guard.h"
#include "probe/model/tracefs-arg.h"

#define MAX_WEIGHTS 4096
/*
 * Each CPU takes 128 entries of an LRU map for itself, and may have as many again pending.
 * Linux 6.1 then evicts live entries while those lie unused.
 */
#define LRU_HELD_PER_CPU 256
#define LOG_SIZE (128U << 20)
#define LICENCE_HINT "add: char _license[] SEC(\"license\") = \"GPL\";"

static bool sees_every_task(const struct program *program)
{
	return program->section.scope_all || program->object->scope_all;
}

static struct sampling sampling_of(const struct bpf_loader *loader, const struct hook *hook)
{
	struct sampling sampling;

	/* The terms have been checked. */
	error__delete(object__sampling(hook->program->object, loader->defaults, &sampling));
	return sampling;
}

/* A uprobe's own filter is by address space, which is enough for whole processes and entries. */
static bool needs_marks(const struct bpf_loader *loader, const struct hook *hook)
{
	const struct probe_event *probe = hook->probe;

	if (loader->target->kind == TARGET_CPUS ||
	    hook->program->section.kind == SECTION_PERF_EVENT)
		return false;
	return !probe || !probe->is_user || probe->is_retprobe || loader->target->tids.nr ||
	       sampling_of(loader, hook).no_inherit || hook->everywhere || hook->wants_links ||
	       loader->opts.kernel_samples_only;
}

typedef bool fetch_test_fn(const struct fetch *fetch, struct value_type type);

/* The first argument for which TEST holds at some site, or NULL. */
static const struct probe_arg *find_arg(const struct probe_event *probe, fetch_test_fn *test)
{
	for (size_t i = 0; i < probe->args.nr; i++) {
		array__for_each(site, &probe->sites) {
			if (test(&site->fetches[i], probe->args.v[i].type))
				return &probe->args.v[i];
		}
	}
	return NULL;
}

static const struct probe_arg *find_beyond_tracefs(const struct probe_event *probe)
{
	for (size_t i = 0; i < probe->args.nr; i++) {
		array__for_each(site, &probe->sites) {
			STRBUF(text);

			if (!site->fetches[i].ops.nr ||
			    !probe_event__format_arg(probe, site, i, &text))
				return &probe->args.v[i];
		}
	}
	return NULL;
}

/* The kernel's own sample cannot say that a read failed, and holds leftovers in that field. */
static bool wants_own_samples(const struct probe_event *probe)
{
	return find_arg(probe, fetch__reads_memory) || find_beyond_tracefs(probe);
}

static struct error *create_cgroup_map(struct bpf_loader *loader)
{
	struct stat folder;
	u32 key = 0;

	if (fstat(loader->target->cgroup_fd, &folder) < 0)
		return error__errno("cannot examine the cgroup");
	loader->cgroup_id = folder.st_ino;
	loader->cgroup_fd = bpf_map_create(BPF_MAP_TYPE_CGROUP_ARRAY, "perf_bpf_cgroup",
					   sizeof(key), sizeof(int), 1, NULL);
	if (loader->cgroup_fd < 0 ||
	    bpf_map_update_elem(loader->cgroup_fd, &key, &loader->target->cgroup_fd, 0) < 0)
		return error__hint(error__errno("cannot limit the programs to the cgroup"),
				   "it must be in the unified hierarchy (cgroup2)");
	return NULL;
}

static void announce_everywhere(const struct hook *hook, const char *why)
{
	if (hook->name)
		pr_notice("%s is armed in every process that uses '%s', %s", hook->name,
			  hook->probe->path, why);
}

static struct error *plan_arming(struct bpf_loader *loader, struct hook *hook)
{
	if (!hook->probe || !hook->probe->is_user)
		return NULL;
	hook->everywhere |= sees_every_task(hook->program);
	if (hook->everywhere || loader->target->kind == TARGET_CPUS ||
	    sampling_of(loader, hook).no_inherit)
		return NULL;
	if (!loader->has_swap_guard)
		TRY(kernel__check_feature(KERNEL_INHERITED_READS, &loader->has_swap_guard));
	hook->everywhere = !loader->has_swap_guard;
	if (hook->everywhere)
		announce_everywhere(
			hook,
			"as this kernel would lose it in the target's children; -i avoids that");
	return NULL;
}

/* 0 if the epilogue makes no samples for it. */
static u32 slot_size_for(const struct hook *hook)
{
	u32 size = tracepoint_layout__max_size(&hook->layout);

	if (hook->probe && !hook->exit && (hook->wants_links || wants_own_samples(hook->probe)))
		size = format__max_size(hook->probe);
	return size ? round_up(PROLOGUE_SLOT_HEADER + size, 64U) : 0;
}

struct error *bpf_loader__prepare(struct bpf_loader *loader)
{
	const struct target *target = loader->target;
	u32 nr_counters = loader->hooks.nr;

	array__for_each(program, &loader->programs) {
		(*program)->spare_counters = nr_counters;
		if ((*program)->section.kind == SECTION_PERF_EVENT)
			nr_counters += MAX_SAMPLING_EVENTS;
	}
	TRY(state__create(&loader->state, nr_counters));
	for (u32 cpu = 0; cpu < loader->state.nr_cpus; cpu++)
		state__block(&loader->state, cpu)->outside =
			cpu_list__find(&target->cpus, (int)cpu) < 0;
	if (target->cgroup_fd >= 0)
		TRY(create_cgroup_map(loader));
	TRY(bpf_loader__plan_counting(loader));
	array__for_each(hook, &loader->hooks) {
		TRY(plan_arming(loader, *hook));
		TRY(program__wrap((*hook)->program, hook__plan_links(loader, *hook)));
		if (!loader->scope && needs_marks(loader, *hook))
			TRY(scope__new(&loader->state, &loader->scope));
		loader->slot_size = max(loader->slot_size, slot_size_for(*hook));
	}
	if (!loader->slot_size)
		return NULL;
	return state__create_map("perf_bpf_slots",
				 (size_t)loader->state.nr_cpus * PROLOGUE_SLOTS_PER_CPU *
					 loader->slot_size,
				 &loader->slots_fd);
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
	const char *name = bpf_program__name(program->bpf),
		   *licence = program->object->image.license;
	enum bpf_prog_type type = program->section.prog_type;
	__autofree char *log = NULL;
	struct error *err;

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
			  verifier_log__explain(log, code, bpf_object__btf(program->object->bpf));
}

/* A program on a link is loaded for that. */
static struct bpf_prog_load_opts opts_for(const struct wrapping *wrapping,
					  struct bpf_prog_load_opts opts)
{
	if (wrapping->bundle && wrapping->bundle->is_linked)
		opts.expected_attach_type = multi_link__attach_type(wrapping->env.probe->is_user);
	return opts;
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
			wrapping->program_stack, wrapping->subprogram_stack,
			code__stack_depth(spliced) - wrapping->program_stack),
		"most kernels allow %d bytes in all: keep a large buffer in a per-CPU array",
		CODE_STACK_SIZE);
}

static struct error *load_wrapped(const struct hook *hook, const struct wrapping *wrapping, int *fd)
{
	const struct program *program = hook->program;
	__autoarray struct insns prologue = { 0 };
	__autoarray struct insns epilogue = { 0 };
	CODE(code);

	if (!wrapping__fits(wrapping))
		return error__new(
			E2BIG,
			"the stack has %d bytes: too few for the program's own %u, %u of arguments by name, and the prologue's",
			CODE_STACK_SIZE, wrapping->program_stack, program->by_name.size);
	if (program->object->spec->is_one_liner)
		one_liner__write(hook, wrapping);
	wrapping__emit(wrapping, &prologue, &epilogue);
	TRY(code__splice(&program->code, &prologue, &epilogue, &code));
	if (program->section.is_usdt)
		TRY(usdt__bind(program->object, wrapping->env.probe, wrapping->bundle, &code));
	return explain_stack(wrapping, &code,
			     load_code(program, &code, opts_for(wrapping, program->load_opts), fd));
}

static struct wrapping plan_wrapping(const struct bpf_loader *loader, const struct hook *hook)
{
	const struct program *program = hook->program;
	enum section_kind kind = program->section.kind;

	struct wrapping wrapping = {
		.state = &loader->state,
		.counters = hook->counters,
		.always = kind == SECTION_PERF_EVENT,
		.has_verdict = kind != SECTION_LINK,
		/* A tracepoint's verdict holds for all its users. */
		.foreign_verdict = kind == SECTION_TRACEPOINT,
		.check_cpu = loader->target->some_cpus,
		.marks_fd = needs_marks(loader, hook) ? scope__map_fd(loader->scope) : -1,
		.cgroup_fd = loader->cgroup_fd,
		.cgroup_id = loader->cgroup_id,
		.least_mark = sampling_of(loader, hook).no_inherit ? SCOPE_NAMED : SCOPE_DESCENDANT,
		.scope_all = kind != SECTION_PERF_EVENT && sees_every_task(program),
		.env = { .probe = hook->probe, .sleepable = program->section.sleepable },
		.by_name = &program->by_name,
		.output_fd = -1,
		.on_kept_fd = hook->on_kept_fd,
		.only_counts = hook->table.kind,
		.slots_fd = loader->slots_fd,
		.slot_size = loader->slot_size,
		.calls_fd = hook->exit ? hook->exit->calls_fd : hook->calls_fd,
		.snapshots_fd = hook->snapshots_fd,
		.branch_output_fd = hook->branch_output_fd,
	};

	if (program->object->spec->is_one_liner && !hook->exit)
		one_liner__write(hook, &wrapping);
	wrapping.program_stack = code__stack_depth(&program->code);
	wrapping.subprogram_stack = code__subprogram_stack(&program->code);
	return wrapping;
}

/* Why the epilogue cannot make this hook's samples, or NULL if it can. */
static const char *obstacle(const struct bpf_loader *loader, const struct hook *hook,
			    struct wrapping wrapping)
{
	const struct program *program = hook->program;

	wrapping.output_fd = 0;
	if (loader->opts.kernel_samples_only)
		return "another perf records the event";
	if (object__kernel_filter(program->object))
		return "the event has a filter";
	if (program->section.sleepable)
		return "the program is sleepable";
	if (code__calls(&program->code, BPF_FUNC_tail_call))
		return "the program makes tail calls";
	if (!wrapping__fits(&wrapping))
		return "the program uses nearly all its stack";
	/* With no other way to make the samples, it is worth asking the verifier. */
	if (!wrapping__fits_subprograms(&wrapping, program->section.prog_type) &&
	    !(hook->probe && find_beyond_tracefs(hook->probe)))
		return "the program and its subprograms use nearly all the stack";
	return NULL;
}

static struct error *create_output_map(const struct bpf_loader *loader, int *fd)
{
	*fd = bpf_map_create(BPF_MAP_TYPE_PERF_EVENT_ARRAY, "perf_bpf_output", sizeof(u32),
			     sizeof(int), loader->state.nr_cpus, NULL);
	return *fd < 0 ? error__errno("cannot create a map for the samples") : NULL;
}

/* Clears wants_links if the hook cannot have them after all. */
static struct error *confirm_links(const struct bpf_loader *loader, struct hook *hook,
				   const struct wrapping *wrapping)
{
	const char *reason;

	if (hook->exit)
		hook->wants_links = hook->exit->wants_links;
	if (hook->exit || !hook->wants_links)
		return NULL;
	reason = obstacle(loader, hook, *wrapping) ?: hook__link_obstacle(hook);
	if (reason && hook->program->section.multi == SECTION_MULTI_YES)
		return error__new(EINVAL, "multi=yes does not work while %s", reason);
	if (reason)
		pr_debug("%s stays in tracefs, as %s", hook->name, reason);
	else if (hook->probe->is_user && !hook->everywhere && loader->target->kind != TARGET_CPUS)
		announce_everywhere(hook, "as its link follows no children; multi=no avoids that");
	hook->wants_links = !reason;
	return NULL;
}

static struct error *choose_samples(struct bpf_loader *loader, struct hook *hook,
				    struct wrapping *wrapping)
{
	const struct probe_event *probe = hook->probe;
	const struct probe_arg *hard = find_beyond_tracefs(probe);
	const struct probe_arg *needy = find_arg(probe, fetch__reads_memory) ?: hard;
	const char *reason = obstacle(loader, hook, *wrapping);

	if (!needy && !hook->wants_links)
		return NULL;
	if (needy && !object__is_gpl(hook->program->object))
		return error__hint(
			error__new(EINVAL,
				   "the kernel lets only programs with a GPL licence fetch '%s'",
				   needy->text),
			LICENCE_HINT);
	if (reason && hard)
		return error__new(EINVAL, "'%s' cannot be put in the samples while %s", hard->text,
				  reason);
	if (reason)
		return NULL;
	TRY(create_output_map(loader, &hook->output_fd));
	wrapping->output_fd = hook->output_fd;
	hook->has_mask = needy;
	return NULL;
}

static const char *obstacle_to_copy(const struct bpf_loader *loader, const struct hook *hook,
				    const struct wrapping *wrapping)
{
	const struct object *object = hook->program->object;

	if (!object__is_gpl(object))
		return "the program has no GPL licence";
	if (object->spec->group || *object->spec->modifiers)
		return "the event has modifiers or a group";
	return obstacle(loader, hook, *wrapping) ?:
		       hook->table.kind          ? NULL :
					  tracepoint_layout__obstacle(&hook->layout, hook->name);
}

static struct error *choose_copies(const struct bpf_loader *loader, struct hook *hook,
				   struct wrapping *wrapping)
{
	hook->why_shared = obstacle_to_copy(loader, hook, wrapping);
	if (hook->why_shared)
		return NULL;
	TRY(create_output_map(loader, &hook->output_fd));
	wrapping->output_fd = hook->output_fd;
	wrapping->layout = &hook->layout;
	return NULL;
}

static struct error *load_pager(const struct hook *hook, const struct wrapping *wrapping, int *fd)
{
	LIBBPF_OPTS(bpf_prog_load_opts, opts, .prog_flags = BPF_F_SLEEPABLE);
	CODE(code);

	wrapping__emit_pager(wrapping, !hook->exit, &code.insns);
	return load_code(hook->program, &code, opts_for(wrapping, opts), fd);
}

static struct error *load_entry(const struct program *program, struct wrapping wrapping, int *fd)
{
	LIBBPF_OPTS(bpf_prog_load_opts, opts);
	__autoclose int blank_fd = -1;
	CODE(code);

	TRY(state__create_map("perf_bpf_blank", probe_event__saved_size(wrapping.env.probe),
			      &blank_fd));
	wrapping.blank_call_fd = blank_fd;
	wrapping__emit_entry(&wrapping, &code.insns);
	return load_code(program, &code, opts_for(&wrapping, opts), fd);
}

/*
 * The kernel skips a tracepoint's program if the CPU is in another one, as an interrupt may find
 * it. It counts that from Linux 6.7, as it does a link's misses. Before, a raw tracepoint sees
 * those hits.
 */
static struct error *load_witness(struct hook *hook, struct wrapping *wrapping)
{
	CODE(code);

	if (hook->layout.is_syscall || kernel__has(KERNEL_MISS_COUNTS))
		return NULL;
	wrapping->count_runs = true;
	wrapping__emit_witness(wrapping, &code.insns);
	hook->witness_fd = bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, "perf_bpf_fired", "GPL",
					 code.insns.v, code.insns.nr, NULL);
	return hook->witness_fd < 0 ? error__errno("cannot count the hits that are missed") : NULL;
}

static struct error *load_probe(struct bpf_loader *loader, struct hook *hook)
{
	const struct program *program = hook->program;
	const struct probe_event *probe = hook->probe;
	struct wrapping wrapping = plan_wrapping(loader, hook);
	bool pages = probe->is_user && find_arg(probe, fetch__reads_user);
	unsigned int flags = program->section.is_usdt ? BUNDLE_ONE_VARIANT : 0;
	__autofree bool *linked = NULL;

	if (probe->is_user && !hook->exit && sampling_of(loader, hook).call_graph == CALL_GRAPH_FP)
		flags |= BUNDLE_BY_ENTRY;
	if (aggregate_map__is_by_function(&hook->table) || hook__maps_sites_to_calls(hook))
		flags |= BUNDLE_DISTINCT;
	TRY(confirm_links(loader, hook, &wrapping));
	if (hook->wants_links)
		linked = hook__linkable_sites(loader, hook);
	if (!hook->exit)
		TRY(choose_samples(loader, hook, &wrapping));
	if (probe->is_user && probe_event__has_retprobes(probe) && !linked &&
	    (wants_own_samples(probe) || (flags & BUNDLE_DISTINCT))) {
		TRY(uretprobe__find_function(&loader->function_from_task));
		wrapping.env.function_from_task = &loader->function_from_task;
	}
	bundles__make(&hook->bundles, probe, flags, linked);
	array__for_each(bundle, &hook->bundles) {
		__autoclose int starts_fd = -1;

		wrapping.bundle = bundle;
		TRY(hook__plan_returns(hook, &wrapping, &starts_fd));
		wrapping.count_runs = bundle->in_kernel && !bundle->is_linked;
		wrapping.env.is_linked_kprobe = bundle->in_kernel && bundle->is_linked;
		TRY(hook->exit ? load_entry(program, wrapping, &bundle->prog_fd) :
				 load_wrapped(hook, &wrapping, &bundle->prog_fd));
		if (pages)
			TRY(load_pager(hook, &wrapping, &bundle->pager_fd));
	}
	return NULL;
}

/* The unwinder is a program of its own, which the run puts in this map. */
static struct error *prepare_unwinding(struct bpf_loader *loader, struct hook *hook)
{
	const struct section *section = &hook->program->section;
	bool wants_chains = section->kind == SECTION_PERF_EVENT ?
				    evsel__unwinds_in_bpf(hook->stored) :
				    section->kind != SECTION_LINK &&
					    sampling_of(loader, hook).call_graph == CALL_GRAPH_BPF;

	if (!wants_chains && !hook->table.by_stack)
		return NULL;
	if (hook->table.by_stack && loader->weights_fd < 0) {
		loader->weights_fd = bpf_map_create(BPF_MAP_TYPE_HASH, "perf_bpf_weight",
						    sizeof(u64), sizeof(u64), MAX_WEIGHTS, NULL);
		if (loader->weights_fd < 0)
			return error__errno("cannot create a map for the unwinder");
	}
	hook->table.weights_fd = loader->weights_fd;
	if (section->sleepable)
		return error__new(EINVAL,
				  "--call-graph bpf does not work with a sleepable program");
	hook->on_kept_fd = bpf_map_create(BPF_MAP_TYPE_PROG_ARRAY, "perf_bpf_kept", sizeof(u32),
					  sizeof(int), 1, NULL);
	return hook->on_kept_fd < 0 ? error__errno("cannot create a map for the unwinder") : NULL;
}

static struct error *create_maps(struct bpf_loader *loader, struct hook *hook)
{
	TRY(prepare_unwinding(loader, hook));
	if (hook->program->object->spec->is_one_liner)
		TRY(one_liner__create_maps(hook));
	if (hook->program->section.lbr) {
		TRY(create_output_map(loader, &hook->branch_output_fd));
		TRY(state__create_map("perf_bpf_lbr", branch_code__map_size(loader->state.nr_cpus),
				      &hook->snapshots_fd));
	}
	if (!hook->entry)
		return NULL;
	hook->calls_fd =
		bpf_map_create(BPF_MAP_TYPE_LRU_HASH, "perf_bpf_calls", sizeof(struct call_key),
			       probe_event__saved_size(hook->entry->probe),
			       CALL_MAX_UNDER_WAY + LRU_HELD_PER_CPU * loader->state.nr_cpus, NULL);
	if (hook->calls_fd < 0)
		return error__errno("cannot create a map for the calls");
	return hook__follow_forks(hook);
}

struct error *bpf_loader__load_hook(struct bpf_loader *loader, struct hook *hook)
{
	struct wrapping wrapping;

	hook->shares_verdict |= code__calls(&hook->program->code, BPF_FUNC_tail_call);
	if (!hook->exit)
		TRY(create_maps(loader, hook));
	if (hook->probe)
		return load_probe(loader, hook);
	wrapping = plan_wrapping(loader, hook);
	if (hook->tracepoint_id) {
		TRY(choose_copies(loader, hook, &wrapping));
		TRY(load_witness(hook, &wrapping));
	}
	return load_wrapped(hook, &wrapping, &hook->prog_fd);
}

struct error *bpf_loader__load_program(struct program *program, void *loader)
{
	__autoclose int fd = -1;

	array__for_each(hook, &program->hooks)
		TRY(bpf_loader__load_hook(loader, *hook));
	/* libbpf is about to load it, but would not explain a refusal as we do. */
	if (program->section.kind == SECTION_UNATTACHED)
		return load_code(program, &program->code, program->load_opts, &fd);
	return NULL;
}
