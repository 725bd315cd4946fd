// SPDX-License-Identifier: GPL-2.0-only
#include "unwind/unwinder.h"

#include <bpf/libbpf.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "bpf_skel/unwind-step.h"
#include "event/sample.h"
#include "kernel/btf.h"
#include "kernel/privilege.h"
#include "unwind/preload.h"

#include "stacks.skel.h"

#define TIDY_EVERY_MS 5000

/* What a walk in user space can read: the copied stack, and the code of the frame at hand. */
struct copied_memory {
	const struct stack_copy *copy;
	const struct elf_file *code; /* or NULL */
	u64 code_base;               /* the address that offset 0 would have */
};

struct task_record {
	struct perf_event_header header;
	u32 pid, parent_pid;
};

struct scan {
	struct unwinder *unwinder;
	pid_t pid, tid;
	u64 time_ns;
	bool load, seen;
};

static __printf(2, 0) int print_libbpf(enum libbpf_print_level level, const char *fmt, va_list args)
{
	__autofree char *text = NULL;

	if (!log__enabled(level == LIBBPF_WARN ? LOG_DEBUG : LOG_TRACE))
		return 0;
	text = xvasprintf(fmt, args);
	for (char *rest = text__trim(text); rest;)
		pr_debug("%s", strsep(&rest, "\n"));
	return 0;
}

struct error *unwinder__open(struct unwinder *unwinder)
{
	libbpf_print_fn_t print = libbpf_set_print(print_libbpf);
	struct stacks_bpf *skel = stacks_bpf__open_opts(small_btf__open(&unwinder->btf));
	struct bpf_program *program;

	libbpf_set_print(print);
	unwinder->skel = skel;
	if (!skel)
		return error__errno("cannot open the unwinder's BPF programs");
	bpf_object__for_each_program(program, skel->obj)
		bpf_program__set_autoload(program, program == skel->progs.identify);
	return NULL;
}

struct error *unwinder__load(struct unwinder *unwinder)
{
	libbpf_print_fn_t print = libbpf_set_print(print_libbpf);
	struct error *err = NULL;

	if (!small_btf__fill(&unwinder->btf, unwinder->skel->obj) ||
	    stacks_bpf__load(unwinder->skel) != 0)
		err = error__errno("cannot load the unwinder's BPF programs");
	/* libbpf takes any failure of its own trial of such maps for an old kernel. */
	else if (!unwinder->skel->bss)
		err = error__new(
			ENOMEM,
			"cannot map the unwinder's variables: out of memory or descriptors");
	libbpf_set_print(print);
	small_btf__close(&unwinder->btf);
	kernel_btf__drop();
	err = err ? privilege__explain_skeleton(err) : NULL;
	if (err && !err->hint && (err->code == EINVAL || err->code == E2BIG))
		return error__hint(err, "they need Linux 6.1 or later; -v shows the cause");
	TRY(err);
	unwinder->tidied_ms = clock__now_ms();
	return binaries__init(&unwinder->binaries, unwinder->skel);
}

void unwinder__release(struct unwinder *unwinder)
{
	spaces__release(&unwinder->spaces);
	binaries__release(&unwinder->binaries);
	stacks_bpf__destroy(take_ptr(unwinder->skel));
}

static void scan_mapping(const struct task_mapping *map, void *arg)
{
	struct space_mapping code = { map->start, map->end, map->file_off, NULL };
	struct scan *scan = arg;
	struct unwinder *unwinder = scan->unwinder;

	scan->seen = true;
	if (!(map->prot & PROT_EXEC))
		return;
	code.binary = binaries__get(&unwinder->binaries, scan->tid, map);
	spaces__map(&unwinder->spaces, scan->pid, scan->time_ns, &code);
	if (code.binary && scan->load)
		binaries__load(&unwinder->binaries, code.binary);
}

static void scan_process(struct unwinder *unwinder, pid_t pid, u64 time_ns, bool load)
{
	struct scan scan = { unwinder, pid, pid, time_ns, load, false };
	__autoarray struct pid_list tids = { 0 };

	procfs__for_each_mapping(pid, scan_mapping, &scan);
	/* A first thread that has exited shows no mappings. */
	if (!scan.seen)
		procfs__list_threads(pid, &tids);
	for (size_t i = 0; i < tids.nr && !scan.seen; i++) {
		scan.tid = tids.v[i];
		procfs__for_each_mapping(scan.tid, scan_mapping, &scan);
	}
}

static bool is_running(pid_t pid)
{
	__autoarray struct pid_list tids = { 0 };

	procfs__list_threads(pid, &tids);
	array__for_each(tid, &tids) {
		__autofree char *path = xasprintf("/proc/%d/task/%d/stat", pid, *tid);
		__autofree char *text = file__read_setting(AT_FDCWD, path);
		const char *name_end = text ? strrchr(text, ')') : NULL;

		if (name_end && text__after(name_end, ") R"))
			return true;
	}
	return false;
}

void unwinder__prepare(struct unwinder *unwinder, const struct target *target)
{
	__autoarray struct pid_list pids = { 0 };

	if (target->kind == TARGET_COMMAND) {
		preload_command(&unwinder->binaries, target->workload.argv[0]);
		return;
	}
	target__list_owners(target, &pids);
	if (target->kind == TARGET_CPUS)
		array__add(&pids, getpid());
	/* On a whole machine, most files will never be sampled: only busy processes get tables. */
	array__for_each(pid, &pids)
		scan_process(unwinder, *pid, clock__now_ns(CLOCK_MONOTONIC),
			     (target->kind == TARGET_TASKS && !target->by_user) ||
				     is_running(*pid));
}

void unwinder__note(struct unwinder *unwinder, const struct perf_event_header *record,
		    const struct evsel *evsel)
{
	const struct mmap2_record *map = (const void *)record;
	const struct task_record *task = (const void *)record;
	struct sample who = { 0 };

	if (record->type != PERF_RECORD_MMAP2 && record->type != PERF_RECORD_FORK &&
	    record->type != PERF_RECORD_COMM)
		return;
	record__parse_ending(&who, record, &evsel->attr);
	/* Outside our PID namespace, all tasks have the number 0. */
	if (!task->pid)
		return;
	if (record->type == PERF_RECORD_MMAP2) {
		struct scan scan = {
			unwinder, (pid_t)map->pid, (pid_t)map->tid, who.time_ns, 0, 0
		};

		scan_mapping(&(struct task_mapping){ map->start, map->start + map->len,
						     map->file_off, map->major, map->minor,
						     map->inode, map->prot, map->flags, map->path },
			     &scan);
	} else if (record->type == PERF_RECORD_FORK && task->pid != task->parent_pid) {
		spaces__fork(&unwinder->spaces, (pid_t)task->pid, who.time_ns,
			     (pid_t)task->parent_pid);
	} else if (record->type == PERF_RECORD_COMM &&
		   (record->misc & PERF_RECORD_MISC_COMM_EXEC)) {
		spaces__exec(&unwinder->spaces, (pid_t)task->pid, who.time_ns);
	}
}

static bool holds_word(const struct stack_copy *copy, u64 offset)
{
	return offset < copy->stack_size && copy->stack_size - offset >= 8 &&
	       !copy->page_errors[offset / STACK_COPY_PAGE] &&
	       !copy->page_errors[(offset + 7) / STACK_COPY_PAGE];
}

UNWIND_INLINE int unwind_read(void *arg, __u64 addr, __u64 *word)
{
	const struct copied_memory *memory = arg;
	u64 in_stack = addr - memory->copy->stack_addr, in_code = addr - memory->code_base;

	if (holds_word(memory->copy, in_stack))
		memcpy(word, (const char *)(memory->copy + 1) + in_stack, 8);
	else if (memory->code && in_code < memory->code->size && memory->code->size - in_code >= 8)
		memcpy(word, memory->code->image + in_code, 8);
	else
		return 0;
	return 1;
}

/* The mapping at the copy's cursor, with the file that the program could not find. */
static bool find_first_mapping(struct unwinder *unwinder, const struct stack_copy *copy,
			       struct space_mapping *map)
{
	u64 site = unwind_cursor__site(&copy->cursor), time_ns = copy->record.time_ns;
	pid_t pid = (pid_t)copy->record.pid;
	const struct space_mapping *found = spaces__find(&unwinder->spaces, pid, time_ns, site);

	/* Its record may have been lost, or made before the process joined the target. */
	if (!found && pid && copy->has_missing) {
		scan_process(unwinder, pid, time_ns, false);
		found = spaces__find(&unwinder->spaces, pid, time_ns, site);
	}
	*map = found ? *found : (struct space_mapping){ .start = site, .end = site + 1 };
	if (copy->has_missing)
		map->binary = binaries__supply(&unwinder->binaries, map->binary, &copy->missing);
	else if (map->binary)
		binaries__load(&unwinder->binaries, map->binary);
	return found || copy->has_missing;
}

/* As walk_frame() in BPF. */
static enum unwind_result add_frame(const struct unwinder *unwinder, const struct stack_copy *copy,
				    const struct space_mapping *map, struct unwind_cursor *cursor,
				    struct whole_stack *stack)
{
	struct copied_memory memory = { .copy = copy, .code_base = map->start - map->file_off };
	u64 site = unwind_cursor__site(cursor), file_off = site - memory.code_base, frame = site;
	const struct mapped_file *binary = map->binary;
	struct unwind_rule rule = { 0 };

	if (binary && binary->number && file_off < UNWIND_NO_ROW) {
		frame = FRAME_IN_FILE | (u64)binary->number << 32 | file_off;
		memory.code = binary->dso ? binary->dso->file : NULL;
		if (binary->shared)
			rule = unwind_table__find(&binary->shared->table, file_off);
		if (rule.kind == UNWIND_SIGNAL)
			frame += cursor->ip - site;
	} else {
		stack->record.flags |= STACK_HAS_ADDRESSES;
	}
	stack->frames[stack->record.nr_kernel + stack->record.nr_user++] =
		unwinder->skel->rodata->want_addresses ? cursor->ip : frame;
	return unwind_step(cursor, rule, &memory);
}

void unwinder__finish(struct unwinder *unwinder, const struct stack_copy *copy,
		      struct whole_stack *stack)
{
	struct stack_record *record = &stack->record;
	struct unwind_cursor cursor = copy->cursor;
	struct space_mapping map;
	enum unwind_result result;

	*record = copy->record;
	record->flags &= ~STACK_UNFINISHED;
	memcpy(stack->frames, (const char *)(copy + 1) + copy->stack_size,
	       (record->nr_kernel + record->nr_user) * sizeof(u64));
	result = find_first_mapping(unwinder, copy, &map) ? UNWIND_MORE : UNWIND_CUT;
	while (result == UNWIND_MORE) {
		u64 site = unwind_cursor__site(&cursor);

		if (site < map.start || site >= map.end) {
			const struct space_mapping *next = spaces__find(
				&unwinder->spaces, (pid_t)record->pid, record->time_ns, site);

			if (!next)
				break;
			map = *next;
			if (map.binary)
				binaries__load(&unwinder->binaries, map.binary);
		}
		if (record->nr_user >= UNWIND_MAX_FRAMES) {
			record->flags |= STACK_TOO_DEEP;
			break;
		}
		result = add_frame(unwinder, copy, &map, &cursor, stack);
	}
	if (result != UNWIND_WHOLE)
		record->flags |= STACK_CUT;
}

void unwinder__tidy(struct unwinder *unwinder)
{
	u64 now_ms = clock__now_ms();

	if (now_ms - unwinder->tidied_ms < TIDY_EVERY_MS)
		return;
	spaces__compact(&unwinder->spaces, unwinder->tidied_ms * NSEC_PER_MSEC);
	binaries__sweep(&unwinder->binaries);
	unwinder->tidied_ms = now_ms;
}
