// SPDX-License-Identifier: GPL-2.0-only
/*
 * There are two sources. The tracking event reports each executable mapping, even of a process that
 * lives for a millisecond, but not mremap() or munmap(), and a run that only counts in running
 * processes has no such event. /proc/PID/maps shows all that is there, but only when it is read.
 * So a process is surveyed there at the start, now and then, and at the end, and is followed by its
 * records in between.
 */
#include "run/coverage/coverage.h"

#include <sys/mman.h>

#include "event/task-steps.h"
#include "run/coverage/explain.h"

/*
 * After a round of surveys, the next waits at least this long, and at least this many times as long
 * as the round took.
 */
#define MIN_PAUSE_NS (100 * NSEC_PER_MSEC)
#define PAUSE_FACTOR 200
/* A round is done in slices of this length, so that the rings are still drained in time. */
#define SLICE_NS (2 * NSEC_PER_MSEC)

struct coverage {
	struct survey survey;
	const struct bpf_loader *loader;
	bool has_records;
	bool is_machine; /* the target is every process, so a whole round takes long */

	struct task_steps steps;
	struct covered_process *processes;

	struct pid_list older; /* without records: all processes that ran at the start, sorted */
	struct pid_list unsurveyed; /* in this round */
	u64 spent_ns, next_round_ns;
};

static struct covered_process *find_process(const struct coverage *coverage, pid_t pid)
{
	struct covered_process *process;

	HASH_FIND_INT(coverage->processes, &pid, process);
	return process;
}

static struct covered_process *get_process(struct coverage *coverage, pid_t pid)
{
	struct covered_process *process = find_process(coverage, pid);

	if (process)
		return process;
	process = xzalloc(sizeof(*process));
	process->pid = pid;
	HASH_ADD_INT(coverage->processes, pid, process);
	return process;
}

static void forget_process(struct coverage *coverage, struct covered_process *process)
{
	if (!process)
		return;
	HASH_DEL(coverage->processes, process);
	array__release(&process->placements);
	free(process);
}

/* False if the process is gone. */
static bool survey(struct coverage *coverage, pid_t pid)
{
	struct covered_process *known = find_process(coverage, pid), now = { .pid = pid };

	if (!survey__read_process(&coverage->survey, &now))
		return false;
	/*
	 * A process that is known already keeps its state, which must match its records. Those lag
	 * behind /proc.
	 */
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
 * No record reports that a library was unloaded, so a new mapping at its address need not be a copy
 * of its code. A survey decides that, if the process is still there.
 */
static void check_overlaps(struct coverage *coverage, struct covered_process *process,
			   const struct task_mapping *map)
{
	for (size_t i = process->placements.nr; i--;) {
		struct placement old = process->placements.v[i];
		bool is_program = old.file->file->is_program;

		if (map->start >= old.end || map->end <= old.start ||
		    file_roles__find_probed(coverage->survey.mapped, map) == old.file ||
		    !placement__find(&old, map->start, map->end))
			continue;
		if (is_program || (may_hold_copy(map) && !survey(coverage, process->pid) &&
				   map->start >= old.start && map->end <= old.end))
			survey__handle_copy(&coverage->survey, process,
					    procfs__live_thread(process->pid), &old, map->start,
					    map->end, true);
		else if (!may_hold_copy(map))
			process->placements.v[i] = process->placements.v[--process->placements.nr];
	}
}

static void take_fork(struct coverage *coverage, const struct task_step *step)
{
	const struct covered_process *parent = find_process(coverage, step->parent);
	struct covered_process *child;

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
	struct covered_process *process;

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
	survey__check_width(&coverage->survey, process, &step->map);
	check_overlaps(coverage, process, &step->map);
	survey__check_mapping(&coverage->survey, process, &step->map);
}

void coverage__note(struct coverage *coverage, const struct perf_event_header *record,
		    const struct evsel *evsel)
{
	if (coverage->has_records)
		task_steps__note(&coverage->steps, record, evsel);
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
		target__list_observed(coverage->survey.target, &coverage->unsurveyed);
	if (coverage->older.nr)
		add_descendants(&coverage->older, &coverage->unsurveyed);
	for (const struct covered_process *process = coverage->processes; process;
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
		.survey = { .target = target,
			    .files = files,
			    .was_mapped = xcalloc(files->nr, sizeof(bool)),
			    .native_syscall = native_syscall,
			    .mapped = file_roles__new(files, !is_machine) },
		.loader = loader,
		/* Under -G, the records are those of the whole machine. */
		.has_records = tracking->reach != EVSEL_UNOPENED && target->cgroup_fd < 0,
		.is_machine = is_machine,
	};
	if (!coverage->has_records && target->kind == TARGET_TASKS && target->inherit) {
		procfs__list_processes(&coverage->older);
		array__sort(&coverage->older, compare_pids);
	}
	if (target->kind != TARGET_COMMAND)
		target__list_observed(target, &coverage->unsurveyed);
	continue_round(coverage, clock__now_ns(CLOCK_MONOTONIC), is_machine ? 0 : UINT64_MAX);
	gaps__tell(&coverage->survey.gaps, false);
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
	gaps__tell(&coverage->survey.gaps, false);
}

const struct gaps *coverage__finish(struct coverage *coverage, bool lost_records)
{
	if (!coverage)
		return NULL;
	task_steps__end_pass(&coverage->steps, take_step, coverage);
	task_steps__end_pass(&coverage->steps, take_step, coverage);
	/* Finish the current round first: if it is the first, it alone includes every process. */
	continue_round(coverage, 0, UINT64_MAX);
	if (!coverage->is_machine)
		begin_round(coverage);
	continue_round(coverage, 0, UINT64_MAX);
	if (!lost_records)
		explain_silence(&coverage->survey, coverage->loader);
	gaps__tell(&coverage->survey.gaps, true);
	explain_death(&coverage->survey);
	return &coverage->survey.gaps;
}

void coverage__delete(struct coverage *coverage)
{
	if (!coverage)
		return;
	while (coverage->processes)
		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): HASH_DEL moves the head on */
		forget_process(coverage, coverage->processes);
	file_roles__delete(coverage->survey.mapped);
	task_steps__release(&coverage->steps);
	gaps__release(&coverage->survey.gaps);
	array__release(&coverage->unsurveyed);
	array__release(&coverage->older);
	free(coverage->survey.was_mapped);
	free(coverage);
}
