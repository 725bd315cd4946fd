// SPDX-License-Identifier: GPL-2.0-only
/*
 * There are two sources. The tracking event reports each executable mapping, even of a process that
 * lives for a millisecond, but not mremap() or munmap(), and a run that only counts in running
 * processes has no such event. /proc/PID/maps shows all that is there, but only when it is read.
 * So a process is surveyed there at the start, now and then, and at the end, and is followed by its
 * records in between.
 */
#include "run/coverage/coverage.h"

#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <uthash.h>

#include "base/log.h"
#include "event/task-steps.h"
#include "run/coverage/file-roles.h"
#include "run/coverage/text-copies.h"
#include "symbol/elf-file.h"

/* Surveys pause for this long, and for as many times their own length. */
#define MIN_PAUSE_NS (100 * NSEC_PER_MSEC)
#define PAUSE_FACTOR 200
/* The rings wait for no longer than this. */
#define SLICE_NS (2 * NSEC_PER_MSEC)

/* A mapping of a probed file in which the kernel puts breakpoints. */
struct placement {
	const struct probed_file *file;
	u64 start, end, file_off;
};

struct process {
	pid_t pid;
	char comm[TASK_COMM_LEN];
	bool is_32_bit;
	ARRAY(struct placement) placements;
	UT_hash_handle hh;
};

DEFINE_ARRAY(mappings, struct task_mapping);

struct coverage {
	const struct target *target;
	const struct bpf_loader *loader;
	const struct probed_files *files;
	bool *was_mapped;           /* for each of them */
	const char *native_syscall; /* an event that is blind to 32-bit system calls; or NULL */
	bool has_records;
	bool is_machine; /* the target is every process, so a whole round takes long */

	struct file_roles *mapped;
	struct task_steps steps;
	struct process *processes;
	struct gaps gaps;

	struct pid_list older; /* without records: all processes that ran at the start, sorted */
	struct pid_list unsurveyed; /* in this round */
	u64 spent_ns, next_round_ns;
};

static struct process *find_process(const struct coverage *coverage, pid_t pid)
{
	struct process *process;

	HASH_FIND_INT(coverage->processes, &pid, process);
	return process;
}

static struct process *get_process(struct coverage *coverage, pid_t pid)
{
	struct process *process = find_process(coverage, pid);

	if (process)
		return process;
	process = xzalloc(sizeof(*process));
	process->pid = pid;
	HASH_ADD_INT(coverage->processes, pid, process);
	return process;
}

static void forget_process(struct coverage *coverage, struct process *process)
{
	if (!process)
		return;
	HASH_DEL(coverage->processes, process);
	array__release(&process->placements);
	free(process);
}

static void add_gap(struct coverage *coverage, const struct process *process, struct gap gap)
{
	struct gap own = { .kind = gap.kind,
			   .file = gap.file,
			   .detail = gap.detail,
			   .pid = process->pid,
			   .is_tentative = gap.is_tentative };

	if (process->is_32_bit && gap.kind == GAP_OTHER_COPY)
		own.kind = GAP_32_BIT;
	memcpy(own.comm, process->comm, sizeof(own.comm));
	gaps__add(&coverage->gaps, &own);
}

/* The kernel puts the vDSO within the reach of the program's pointers. */
static void check_width(struct coverage *coverage, struct process *process,
			const struct task_mapping *map)
{
	if (!streq(map->path, "[vdso]") || map->start > UINT32_MAX)
		return;
	process->is_32_bit = true;
	if (coverage->native_syscall)
		add_gap(coverage, process,
			(struct gap){ .kind = GAP_32_BIT_CALLS,
				      .detail = coverage->native_syscall });
	array__for_each(file, coverage->files) {
		if (!file->file->is_program)
			add_gap(coverage, process,
				(struct gap){ .kind = GAP_32_BIT,
					      .file = file,
					      .is_tentative = !probed_file__is_c_library(file) });
	}
}

static bool placement__has(const struct placement *placement, const struct probe_site *site)
{
	return site->file_off - placement->file_off < placement->end - placement->start;
}

static u64 placement__addr(const struct placement *placement, const struct probe_site *site)
{
	return placement->start + site->file_off - placement->file_off;
}

/* The first site in PLACEMENT whose address is from START up to END; or NULL. */
static const struct probed_site *placement__find(const struct placement *placement, u64 start,
						 u64 end)
{
	array__for_each(item, &placement->file->sites) {
		if (placement__has(placement, item->site) &&
		    placement__addr(placement, item->site) - start < end - start)
			return item;
	}
	return NULL;
}

static bool is_placed(const struct process *process, const struct probed_file *file,
		      const struct probe_site *site, u64 addr)
{
	array__for_each(placement, &process->placements) {
		if (placement->file == file && placement__has(placement, site) &&
		    placement__addr(placement, site) == addr)
			return true;
	}
	return false;
}

/* Breakpoints stay in a mapping that becomes writable, as while its text is relocated. */
static void check_probed(struct coverage *coverage, struct process *process,
			 const struct probed_file *file, const struct task_mapping *map)
{
	struct placement placement = { file, map->start, map->end, map->file_off };
	const struct probed_site *first = placement__find(&placement, map->start, map->end);
	u64 addr = first ? placement__addr(&placement, first->site) : 0;

	coverage->was_mapped[file - coverage->files->v] = true;
	if (!first || is_placed(process, file, first->site, addr))
		return;
	if (map->flags & (MAP_SHARED | MAP_HUGETLB))
		add_gap(coverage, process, (struct gap){ .kind = GAP_SHARED, .file = file });
	else if ((map->prot & PROT_WRITE) &&
		 site__read_state(first->site, process->pid, addr) != SITE_TRAPS)
		add_gap(coverage, process, (struct gap){ .kind = GAP_WRITABLE, .file = file });
	else
		array__add(&process->placements, placement);
}

static void check_mapping(struct coverage *coverage, struct process *process,
			  const struct task_mapping *map)
{
	const struct file_role *file = file_roles__get(coverage->mapped, process->pid, map);

	if (!file)
		return;
	if (file->probed)
		check_probed(coverage, process, file->probed, map);
	array__for_each(gap, &file->gaps)
		add_gap(coverage, process, *gap);
}

/* The memory from START up to END, where PLACEMENT should be, is a copy. TID can be read. */
static void handle_copy(struct coverage *coverage, const struct process *process, pid_t tid,
			const struct placement *placement, u64 start, u64 end, bool is_new)
{
	enum gap_kind kind = GAP_REMAPPED;

	array__for_each(item, &placement->file->sites) {
		u64 addr = placement__addr(placement, item->site);
		enum site_state state;

		if (!placement__has(placement, item->site) || addr - start >= end - start)
			continue;
		state = site__read_state(item->site, tid, addr);
		if (state == SITE_TRAPS && site__restore(item->site, tid, addr))
			kind = kind == GAP_DEADLY_COPY ? kind : GAP_MENDED_COPY;
		else if (state == SITE_TRAPS || (state == SITE_UNKNOWN && is_new))
			kind = GAP_DEADLY_COPY;
	}
	add_gap(coverage, process, (struct gap){ .kind = kind, .file = placement->file });
}

static void add_mapping(const struct task_mapping *map, void *arg)
{
	struct task_mapping copy = *map;

	if (!map->inode && !(map->prot & PROT_EXEC))
		return;
	copy.path = xstrdup(map->path);
	array__add((struct mappings *)arg, copy);
}

static void mappings__release(struct mappings *maps)
{
	array__for_each(map, maps)
		free((char *)map->path);
	array__release(maps);
}

/*
 * Where the code of FILE should be, if MAP, of the same file, is its first or last segment. Loaders
 * of huge pages leave those alone, or at least one of them.
 */
static bool expect_code(const struct probed_file *file, const struct task_mapping *map,
			struct placement *code)
{
	const struct elf_file *elf = file->file->elf;
	const struct probe_site *site = file->sites.v[0].site;
	const GElf_Phdr *load = &elf->loads.v[map->file_off ? elf->loads.nr - 1 : 0];
	u64 bias = map->start - (load->p_vaddr - load->p_offset + map->file_off);

	if (map->flags == MAP_SHARED ||
	    (map->file_off &&
	     (!(map->prot & PROT_WRITE) || map->file_off < (load->p_offset & -(u64)getpagesize()))))
		return false;
	array__for_each(text, &elf->loads) {
		if (site->addr - text->p_vaddr >= text->p_filesz)
			continue;
		*code = (struct placement){ file, bias + text->p_vaddr,
					    bias + text->p_vaddr + text->p_filesz, text->p_offset };
		return true;
	}
	return false;
}

/* Another library can lie where code would be if its file is only mapped in part, as data. */
static bool may_hold_copy(const struct task_mapping *map)
{
	__autofree char *path = procfs__plain_path(map->path);

	return (map->prot & PROT_EXEC) &&
	       (!map->inode || (map->flags & MAP_HUGETLB) || !streq(path, map->path));
}

static void find_copies(struct coverage *coverage, const struct process *process, pid_t tid,
			const struct mappings *maps)
{
	array__for_each(anchor, maps) {
		const struct probed_file *file = file_roles__find_probed(coverage->mapped, anchor);
		struct placement code;

		if (!file || !expect_code(file, anchor, &code))
			continue;
		array__for_each(map, maps) {
			const struct probed_site *first =
				map->start < code.end && map->end > code.start &&
						may_hold_copy(map) &&
						!file_roles__find_probed(coverage->mapped, map) ?
					placement__find(&code, map->start, map->end) :
					NULL;

			if (!first)
				continue;
			coverage->was_mapped[file - coverage->files->v] = true;
			handle_copy(coverage, process, tid, &code, map->start, map->end, false);
		}
	}
}

/* A process loses its breakpoints as it exits, and a hook as it is detached: ask again after. */
static void check_breakpoints(struct coverage *coverage, const struct process *process, pid_t tid)
{
	array__for_each(placement, &process->placements) {
		const struct probed_site *first =
			placement__find(placement, placement->start, placement->end);

		if (hook__covers_target(first->hook, coverage->target) &&
		    site__read_state(first->site, tid, placement__addr(placement, first->site)) ==
			    SITE_PLAIN &&
		    procfs__is_running(tid) && hook__covers_target(first->hook, coverage->target))
			add_gap(coverage, process,
				(struct gap){ .kind = GAP_UNARMED,
					      .file = placement->file,
					      .detail = first->site->label });
	}
}

/* False if the process is gone. */
static bool survey(struct coverage *coverage, pid_t pid)
{
	__cleanup(mappings__release) struct mappings maps = { 0 };
	struct process *known = find_process(coverage, pid), now = { .pid = pid };
	pid_t tid = procfs__live_thread(pid);
	struct task_status status;

	procfs__for_each_mapping(tid, add_mapping, &maps);
	if (!maps.nr || !procfs__read_status(pid, &status))
		return false;
	memcpy(now.comm, status.comm, sizeof(now.comm));
	array__for_each(map, &maps)
		check_width(coverage, &now, map);
	array__for_each(map, &maps) {
		if (map->prot & PROT_EXEC)
			check_mapping(coverage, &now, map);
	}
	find_copies(coverage, &now, tid, &maps);
	check_breakpoints(coverage, &now, tid);
	/* What is known of it already is as of its records, which lag behind. */
	if (coverage->has_records && !known) {
		known = get_process(coverage, pid);
		memcpy(known->comm, now.comm, sizeof(now.comm));
		known->is_32_bit = now.is_32_bit;
		known->placements = now.placements;
	} else {
		array__release(&now.placements);
	}
	return true;
}

/*
 * No record tells that a library was unloaded, so a mapping in its place may be no copy of it. A
 * survey knows, if it is not too late for one.
 */
static void check_overlaps(struct coverage *coverage, struct process *process,
			   const struct task_mapping *map)
{
	for (size_t i = process->placements.nr; i--;) {
		struct placement old = process->placements.v[i];
		bool is_program = old.file->file->is_program;

		if (map->start >= old.end || map->end <= old.start ||
		    file_roles__find_probed(coverage->mapped, map) == old.file ||
		    !placement__find(&old, map->start, map->end))
			continue;
		if (is_program || (may_hold_copy(map) && !survey(coverage, process->pid) &&
				   map->start >= old.start && map->end <= old.end))
			handle_copy(coverage, process, procfs__live_thread(process->pid), &old,
				    map->start, map->end, true);
		else if (!may_hold_copy(map))
			process->placements.v[i] = process->placements.v[--process->placements.nr];
	}
}

static void take_fork(struct coverage *coverage, const struct task_step *step)
{
	const struct process *parent = find_process(coverage, step->parent);
	struct process *child;

	if (!parent || step->pid == step->parent)
		return;
	forget_process(coverage, find_process(coverage, step->pid));
	child = get_process(coverage, step->pid);
	memcpy(child->comm, parent->comm, sizeof(child->comm));
	child->is_32_bit = parent->is_32_bit;
	array__for_each(placement, &parent->placements)
		array__add(&child->placements, *placement);
}

static void take_step(const struct task_step *step, void *arg)
{
	struct coverage *coverage = arg;
	struct process *process;

	/* A task of another PID namespace has no number. */
	if (!step->pid)
		return;
	if (step->kind == TASK_FORKS)
		take_fork(coverage, step);
	if (step->kind == TASK_EXECS || (step->kind == TASK_EXITS && step->pid == step->tid))
		forget_process(coverage, find_process(coverage, step->pid));
	if (step->kind == TASK_EXECS)
		memcpy(get_process(coverage, step->pid)->comm, step->comm, sizeof(step->comm));
	if (step->kind != TASK_MAPS || !(step->map.prot & PROT_EXEC))
		return;
	process = get_process(coverage, step->pid);
	check_width(coverage, process, &step->map);
	check_overlaps(coverage, process, &step->map);
	check_mapping(coverage, process, &step->map);
}

void coverage__note(struct coverage *coverage, const struct perf_event_header *record,
		    const struct evsel *evsel)
{
	if (coverage->has_records)
		task_steps__note(&coverage->steps, record, evsel);
}

static int compare_pids(const void *a, const void *b)
{
	return compare(*(const pid_t *)a, *(const pid_t *)b);
}

/* Adds the descendants of PIDS that have started during the run, as they inherit its events. */
static void add_descendants(const struct pid_list *older, struct pid_list *pids)
{
	__autoarray struct pid_list all = { 0 };

	procfs__list_processes(&all);
	array__for_each(pid, &all) {
		if (!bsearch(pid, older->v, older->nr, sizeof(*pid), compare_pids) &&
		    pid_list__has(pids, procfs__read_parent(*pid)))
			array__add(pids, *pid);
	}
}

static void begin_round(struct coverage *coverage)
{
	coverage->unsurveyed.nr = 0;
	if (!coverage->has_records)
		target__list_observed(coverage->target, &coverage->unsurveyed);
	if (coverage->older.nr)
		add_descendants(&coverage->older, &coverage->unsurveyed);
	for (const struct process *process = coverage->processes; process;
	     process = process->hh.next) {
		if (process->placements.nr)
			array__add(&coverage->unsurveyed, process->pid);
	}
}

/* Goes on with the round for at most LIMIT_NS after BEGAN_NS. */
static void continue_round(struct coverage *coverage, u64 began_ns, u64 limit_ns)
{
	struct pid_list *pids = &coverage->unsurveyed;
	u64 now_ns;

	do {
		if (pids->nr)
			survey(coverage, pids->v[--pids->nr]);
		now_ns = clock__now_ns(CLOCK_MONOTONIC);
	} while (pids->nr && now_ns - began_ns < limit_ns);
	coverage->spent_ns += now_ns - began_ns;
	if (pids->nr)
		return;
	coverage->next_round_ns =
		now_ns + max((u64)MIN_PAUSE_NS, PAUSE_FACTOR * coverage->spent_ns);
	coverage->spent_ns = 0;
}

static const char *find_native_syscall(const struct bpf_loader *loader, const struct evlist *evlist)
{
	array__for_each(evsel, &evlist->evsels) {
		if (streq((*evsel)->tracepoint_system ?: "", "syscalls"))
			return (*evsel)->name;
	}
	return bpf_loader__find_native_syscall(loader);
}

struct coverage *coverage__start(const struct probed_files *files, const struct bpf_loader *loader,
				 const struct evlist *evlist, const struct evsel *tracking)
{
	const char *native_syscall = find_native_syscall(loader, evlist);
	const struct target *target = evlist->target;
	bool is_machine = target->kind == TARGET_CPUS && target->cgroup_fd < 0;
	struct coverage *coverage;

	if (!files->nr && !native_syscall)
		return NULL;
	coverage = xmalloc(sizeof(*coverage));
	*coverage = (struct coverage){
		.target = target,
		.loader = loader,
		.files = files,
		.was_mapped = xcalloc(files->nr, sizeof(bool)),
		.native_syscall = native_syscall,
		/* Under -G, the records are those of the whole machine. */
		.has_records = tracking->reach != EVSEL_UNOPENED && target->cgroup_fd < 0,
		.is_machine = is_machine,
		.mapped = file_roles__new(files, !is_machine),
	};
	if (!coverage->has_records && target->kind == TARGET_TASKS && target->inherit) {
		procfs__list_processes(&coverage->older);
		array__sort(&coverage->older, compare_pids);
	}
	if (target->kind != TARGET_COMMAND)
		target__list_observed(target, &coverage->unsurveyed);
	continue_round(coverage, clock__now_ns(CLOCK_MONOTONIC), is_machine ? 0 : UINT64_MAX);
	gaps__tell(&coverage->gaps, false);
	return coverage;
}

void coverage__check(struct coverage *coverage)
{
	u64 now_ns;

	if (!coverage)
		return;
	task_steps__end_pass(&coverage->steps, take_step, coverage);
	now_ns = clock__now_ns(CLOCK_MONOTONIC);
	if (coverage->unsurveyed.nr || now_ns >= coverage->next_round_ns) {
		if (!coverage->unsurveyed.nr)
			begin_round(coverage);
		continue_round(coverage, now_ns, SLICE_NS);
	}
	gaps__tell(&coverage->gaps, false);
}

static bool is_mapped_for(const struct coverage *coverage, const struct hook *hook)
{
	array__for_each(file, coverage->files) {
		array__for_each(other, &file->hooks) {
			if (*other == hook && coverage->was_mapped[file - coverage->files->v])
				return true;
		}
	}
	return hook__hits(hook, coverage->loader);
}

static void explain_silence(struct coverage *coverage)
{
	const struct hook *told = NULL;

	array__for_each(file, coverage->files) {
		const struct hook *hook = file->hooks.v[0];

		if (hook == told || is_mapped_for(coverage, hook))
			continue;
		told = hook;
		if (!gaps__confirm(&coverage->gaps, file))
			pr_notice("%s: no process of the target was seen to run '%s'",
				  hook__label(hook), file->file->path);
	}
}

static void explain_death(const struct coverage *coverage)
{
	const struct workload *workload = &coverage->target->workload;

	if (!workload->exited || workload->status != EXIT_SIGNAL_BASE + SIGTRAP)
		return;
	array__for_each(file, coverage->files) {
		if (!coverage->was_mapped[file - coverage->files->v])
			continue;
		pr_warning(
			"the command died of SIGTRAP, which a probe causes if the program copies the code of '%s', as to huge pages, and then reaches the copied breakpoint; turn that copying off, or attach with -p after it",
			file->file->path);
		return;
	}
}

/* The kernel sends SIGILL when it has lost a return address, and an unwinder aborts. */
static void explain_death_by_return(const struct coverage *coverage)
{
	const struct workload *workload = &coverage->target->workload;
	int signal = workload->exited ? workload->status - EXIT_SIGNAL_BASE : 0;

	if (signal != SIGILL && signal != SIGSEGV && signal != SIGABRT)
		return;
	array__for_each(file, coverage->files) {
		array__for_each(hook, &file->hooks) {
			if (!coverage->was_mapped[file - coverage->files->v] ||
			    !hook__has_uretprobes(*hook))
				continue;
			pr_warning(
				"the command died of SIG%s, which the return probe %s can cause if an exception or a switch of stacks passes through it; in that case, probe the function's entry",
				sigabbrev_np(signal), hook__label(*hook));
			return;
		}
	}
}

const struct gaps *coverage__finish(struct coverage *coverage, bool lost_records)
{
	if (!coverage)
		return NULL;
	task_steps__end_pass(&coverage->steps, take_step, coverage);
	task_steps__end_pass(&coverage->steps, take_step, coverage);
	/* The first round may not be over, and it alone has every process. */
	continue_round(coverage, 0, UINT64_MAX);
	if (!coverage->is_machine)
		begin_round(coverage);
	continue_round(coverage, 0, UINT64_MAX);
	if (!lost_records)
		explain_silence(coverage);
	gaps__tell(&coverage->gaps, true);
	explain_death(coverage);
	explain_death_by_return(coverage);
	return &coverage->gaps;
}

void coverage__delete(struct coverage *coverage)
{
	if (!coverage)
		return;
	while (coverage->processes)
		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): HASH_DEL moves the head on */
		forget_process(coverage, coverage->processes);
	file_roles__delete(coverage->mapped);
	task_steps__release(&coverage->steps);
	gaps__release(&coverage->gaps);
	array__release(&coverage->unsurveyed);
	array__release(&coverage->older);
	free(coverage->was_mapped);
	free(coverage);
}
