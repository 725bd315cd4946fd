// SPDX-License-Identifier: GPL-2.0-only
#include "loader/bpf-loader.h"

#include <bpf/bpf.h>
#include <fcntl.h>

#include "base/clock.h"
#include "base/file.h"
#include "kernel/btf.h"
#include "loader/attach.h"
#include "loader/balance.h"
#include "loader/compile/compile.h"
#include "loader/events.h"
#include "loader/hooks.h"
#include "loader/image/libbpf-log.h"
#include "loader/load.h"
#include "loader/object/alternatives.h"
#include "loader/object/map-config.h"
#include "loader/object/open.h"
#include "loader/output/output.h"
#include "loader/output/printk.h"
#include "loader/spans.h"
#include "loader/watch/swap-guard.h"
#include "probe/resolver.h"

struct bpf_loader *bpf_loader__new(const struct bpf_loader_opts *opts)
{
	struct bpf_loader *loader = xzalloc(sizeof(*loader));

	loader->opts = *opts;
	loader->resolver = probe_resolver__new(&(struct probe_resolver_opts){
		.vmlinux = opts->vmlinux, .command = opts->command, .pid = opts->pid });
	loader->fetch_support.workspaces_fd = -1;
	for (enum stack_caller at = 0; at < NR_STACK_CALLERS; at++)
		loader->unwinder_fds[at] = -1;
	loader->cgroup_fd = loader->slots_fd = loader->group.lock_fd = -1;
	return loader;
}

void bpf_loader__delete(struct bpf_loader *loader, bool wait)
{
	if (!loader)
		return;
	bpf_loader__set_gate(loader, GATE_OFF);
	bpf_loader__report_links(loader);
	nesting_watch__finish(loader->nesting);
	/* Whoever closes a link last waits for the kernel. */
	array__for_each(hook, &loader->hooks) {
		if (hook__probe(*hook))
			bundles__close_links(&(*hook)->probe.bundles);
	}
	janitor__finish(&loader->janitor, wait);
	closep(&loader->group.lock_fd);
	printk__delete(loader->printk);
	outputs__delete(loader->outputs);
	array__for_each(program, &loader->programs) {
		if (!(*program)->object)
			program__delete_with_hooks(*program);
	}
	array__for_each(object, &loader->objects)
		object__delete(*object);
	array__for_each(span, &loader->spans)
		span__delete(*span);
	array__release(&loader->spans);
	array__release(&loader->objects);
	array__release(&loader->programs);
	array__release(&loader->hooks);
	probe_resolver__delete(loader->resolver);
	array__for_each(store, &loader->stores)
		table_store__delete(*store);
	array__release(&loader->stores);
	scope__delete(loader->scope);
	state__release(&loader->state);
	closep(&loader->cgroup_fd);
	for (enum stack_caller at = 0; at < NR_STACK_CALLERS; at++)
		closep(&loader->unwinder_fds[at]);
	closep(&loader->slots_fd);
	closep(&loader->fetch_support.workspaces_fd);
	fetch__release(&loader->function_from_task);
	array__release(&loader->ftrace_calls);
	free(loader);
}

static struct error *add_object(struct bpf_loader *loader, const struct event_spec *spec,
				struct strbuf *file)
{
	struct object *object;

	TRY(object__open(spec, file, loader->resolver, &object));
	array__add(&loader->objects, object);
	array__for_each(program, &object->programs) {
		array__add(&loader->programs, *program);
		TRY(bpf_loader__add_side(loader, *program));
	}
	return NULL;
}

static struct error *init_query(struct program *program, const struct aggregate_opts *aggregate)
{
	struct section *section = &program->section;

	TRY(program__parse_section(program, program->section_name));
	if ((section->kind != SECTION_PROBE && section->kind != SECTION_TRACEPOINT) ||
	    section->sleepable)
		return error__new(EINVAL,
				  "without a program, this must be a probe or a tracepoint");
	if (section->scope_all)
		return error__new(EINVAL, "without a program, nothing can use scope=all");
	section->force = true;
	program->load_opts.sz = sizeof(program->load_opts);
	return query__new(program->spec->filter, aggregate, &program->query);
}

static struct error *add_query(struct bpf_loader *loader, const struct event_spec *spec)
{
	struct program *program = xzalloc(sizeof(*program));

	program->spec = spec;
	program->name = "one_liner";
	program->section_name = spec->text;
	array__add(&loader->programs, program);
	/* Our own skeletons go through libbpf, which would otherwise print its warnings. */
	libbpf_log__begin();
	TRY(program__wrap(program, init_query(program, &loader->opts.aggregate)));
	return bpf_loader__add_side(loader, program);
}

struct error *bpf_loader__open(struct bpf_loader *loader, const struct event_spec *spec)
{
	struct compile_opts opts = { .clang_path = loader->opts.clang_path,
				     .clang_opt = loader->opts.clang_opt };
	STRBUF(file);

	if (spec->is_one_liner)
		return add_query(loader, spec);
	if (event_spec__is_source(spec))
		TRY(compile__file(spec->name, &opts, &file));
	else
		TRY(file__read(AT_FDCWD, spec->name, IMAGE_MAX_SIZE, &file));
	return add_object(loader, spec, &file);
}

struct error *bpf_loader__open_mem(struct bpf_loader *loader, const struct event_spec *spec,
				   const void *data, size_t size)
{
	STRBUF(file);

	strbuf__add(&file, data, size);
	return add_object(loader, spec, &file);
}

struct error *bpf_loader__resolve(struct bpf_loader *loader, const struct sampling *defaults)
{
	loader->defaults = defaults;
	array__for_each(object, &loader->objects)
		TRY(error__wrap(map_config__read(*object, loader), "%s", (*object)->spec->name));
	TRY(bpf_loader__resolve_hooks(loader));
	array__for_each(object, &loader->objects)
		object__warn_of_alternatives(*object);
	return NULL;
}

static bool is_empty(const struct bpf_loader *loader)
{
	return !loader->objects.nr && !loader->programs.nr;
}

struct error *bpf_loader__load(struct bpf_loader *loader, const struct target *target)
{
	__cleanup(error__deletep) struct error *err = NULL;

	loader->target = target;
	if (is_empty(loader))
		return NULL;
	err = bpf_loader__prepare(loader);
	/* A plan, or a refusal, that rests on a failed trial of the kernel is wrong. */
	TRY(error__take_deferred() ?: take_ptr(err));
	array__for_each(object, &loader->objects) {
		TRY(object__load(*object, program__load, loader));
		TRY(error__wrap(map_config__set_values(*object), "%s", (*object)->spec->name));
	}
	array__for_each(program, &loader->programs) {
		if ((*program)->query)
			TRY(program__wrap(*program, program__load(*program, loader)));
	}
	TRY(bpf_loader__open_outputs(loader));
	return bpf_loader__attach_programs(loader);
}

struct error *bpf_loader__pin(struct bpf_loader *loader, const char *path)
{
	__autoarray struct map_infos maps = { 0 };

	array__for_each(object, &loader->objects)
		object__list_maps(*object, &maps);
	array__for_each(map, &maps) {
		__autofree char *file = xasprintf("%s/%s", path, map->name);

		if (!text__is_identifier(map->name))
			return error__new(EINVAL, "map '%s' cannot name a file", map->name);
		if (bpf_obj_pin(map->fd, file) < 0)
			return error__errno("cannot pin map '%s' in %s", map->name, path);
	}
	return NULL;
}

struct error *bpf_loader__add_events(struct bpf_loader *loader, const struct event_spec *spec,
				     struct evsel_list *evsels)
{
	array__for_each(hook, &loader->hooks) {
		const struct program *program = (*hook)->program;

		if (program->spec == spec && (*hook)->name && !hook__starts_span(*hook))
			TRY(program__wrap(program, hook__add_events(loader, *hook, evsels)));
	}
	return NULL;
}

bool bpf_loader__needs_default_event(const struct bpf_loader *loader,
				     const struct evsel_list *evsels)
{
	array__for_each(program, &loader->programs) {
		bool has_event = false;

		if ((*program)->section.kind != SECTION_PERF_EVENT || *(*program)->section.target)
			continue;
		array__for_each(evsel, evsels)
			has_event |= program__samples_on(*program, *evsel);
		if (!has_event)
			return true;
	}
	return false;
}

static struct error *mark_thread(pid_t tid, void *arg)
{
	const struct bpf_loader *loader = arg;
	bool launches = loader->opts.kernel_samples_only && loader->target->kind == TARGET_COMMAND;

	return scope__add_thread(loader->scope, tid, launches ? SCOPE_LAUNCHER : SCOPE_NAMED);
}

static struct error *fill_maps(void *arg)
{
	const struct bpf_loader *loader = arg;

	array__for_each(hook, &loader->hooks)
		TRY(hook__connect(*hook));
	TRY(printk__connect(loader->printk));
	return outputs__connect(loader->outputs);
}

struct error *bpf_loader__bind(struct bpf_loader *loader, struct evlist *evlist)
{
	if (is_empty(loader))
		return NULL;
	array__for_each(program, &loader->programs) {
		if ((*program)->section.kind == SECTION_PERF_EVENT)
			TRY(program__wrap(*program, program__bind_sampling(loader, *program,
									   &evlist->evsels)));
	}
	bpf_loader__find_shared(loader, &evlist->evsels);
	if (loader->has_swap_guard)
		swap_guard__add(&evlist->evsels);
	if (loader->scope) {
		evlist->new_thread = mark_thread;
		evlist->new_thread_arg = loader;
	}
	evlist->new_cpu = fill_maps;
	evlist->new_cpu_arg = loader;
	if (loader->opts.capture_printk)
		TRY(printk__open(loader, &evlist->evsels, &loader->printk));
	return bpf_loader__bind_outputs(loader, &evlist->evsels);
}

struct error *bpf_loader__attach(struct bpf_loader *loader)
{
	if (is_empty(loader))
		return NULL;
	kernel_btf__drop();
	bpf_loader__start_counting(loader);
	return fill_maps(loader);
}

void bpf_loader__set_gate(struct bpf_loader *loader, enum gate gate)
{
	if (!loader->state.memory)
		return;
	/* Without a scope there are only uprobes, which cannot fire before the exec. */
	if (gate == GATE_ON_AT_EXEC && !loader->scope)
		gate = GATE_ON;
	/* A span that was open at a pause may have ended unseen. */
	array__for_each(span, &loader->spans) {
		if (gate == GATE_ON && loader->has_counted)
			span_store__clear(&(*span)->store);
	}
	array__for_each(hook, &loader->hooks) {
		if (gate == GATE_ON && loader->has_counted && hook__entry(*hook) &&
		    loader->opts.aggregate.is_outstanding)
			span_store__clear(&(*hook)->probe.calls);
	}
	if (gate == GATE_ON || gate == GATE_ON_AT_EXEC)
		loader->paused_ns = 0;
	loader->has_counted |= gate == GATE_ON || gate == GATE_ON_AT_EXEC;
	__atomic_store_n(state__gate(&loader->state), gate, __ATOMIC_SEQ_CST);
	if (gate == GATE_MUTE && !loader->paused_ns)
		loader->paused_ns = clock__now_ns(CLOCK_MONOTONIC);
}

int bpf_loader__poll_fd(const struct bpf_loader *loader)
{
	return outputs__poll_fd(loader->outputs);
}

void bpf_loader__drain(struct bpf_loader *loader, bpf_loader_sample_fn *fn, void *arg)
{
	if (outputs__poll_fd(loader->outputs) >= 0)
		outputs__drain(loader->outputs, *state__gate(&loader->state) == GATE_ON, fn, arg);
}

int bpf_loader__kept_slot(const struct bpf_loader *loader, const struct evsel *evsel,
			  bool *is_probe)
{
	array__for_each(hook, &loader->hooks) {
		bool is_its_event = (*hook)->out.stored == evsel;

		array__for_each(source, &(*hook)->out.sources)
			is_its_event |= *source == evsel;
		if (is_its_event) {
			*is_probe = (*hook)->kind == HOOK_PROBE;
			return (*hook)->out.kept_fd;
		}
	}
	return -1;
}

/* A perf_event program has no hooks yet. */
bool bpf_loader__takes_stack_ids(const struct bpf_loader *loader)
{
	array__for_each(program, &loader->programs) {
		if (code__calls(&(*program)->code, STACK_ID_HELPER))
			return true;
	}
	array__for_each(hook, &loader->hooks) {
		if ((*hook)->plan.joins & JOIN_STACK_ID)
			return true;
	}
	return false;
}

int bpf_loader__unwinder_slot(const struct bpf_loader *loader, enum stack_caller at)
{
	return loader->unwinder_fds[at];
}
