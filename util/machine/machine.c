// SPDX-License-Identifier: GPL-2.0-only
#include "machine/machine.h"

#include <sys/mman.h>

#include "base/clock.h"
#include "event/sample.h"

#define TIDY_EVERY_MS 5000

struct process_scan {
	struct machine *machine;
	pid_t pid, tid;
	u64 time_ns;
	mapped_file_fn *fn;
	void *arg;
	bool has_mappings;
};

void machine__release(struct machine *machine)
{
	spaces__release(&machine->spaces);
	mapped_files__release(&machine->files);
	kernel_symbols__release(&machine->kernel);
	runtimes__release(&machine->runtimes);
	array__release(&machine->resolved);
	strlist__release(&machine->inlined_names);
}

static void add_mapping(const struct task_mapping *map, void *arg)
{
	struct space_mapping code = { map->start, map->end, map->file_off, NULL };
	struct process_scan *scan = arg;

	scan->has_mappings = true;
	if (!(map->prot & PROT_EXEC))
		return;
	code.file = mapped_files__get(&scan->machine->files, scan->tid, map);
	spaces__map(&scan->machine->spaces, scan->pid, scan->time_ns, &code);
	if (code.file && scan->fn)
		scan->fn(code.file, scan->arg);
}

void machine__scan(struct machine *machine, pid_t pid, u64 time_ns, mapped_file_fn *fn, void *arg)
{
	struct process_scan scan = { machine, pid, pid, time_ns, fn, arg, false };
	__autoarray struct pid_list tids = { 0 };

	procfs__for_each_mapping(pid, add_mapping, &scan);
	/* A first thread that has exited shows no mappings. */
	if (!scan.has_mappings)
		procfs__list_threads(pid, &tids);
	for (size_t i = 0; i < tids.nr && !scan.has_mappings; i++) {
		scan.tid = tids.v[i];
		procfs__for_each_mapping(scan.tid, add_mapping, &scan);
	}
}

static void note_mapping(struct machine *machine, const struct mmap2_record *map, u64 time_ns)
{
	struct process_scan scan = { machine, (pid_t)map->pid, (pid_t)map->tid, time_ns, 0, 0, 0 };

	add_mapping(&(struct task_mapping){ map->start, map->start + map->len, map->file_off,
					    map->major, map->minor, map->inode, map->prot,
					    map->flags, map->path },
		    &scan);
}

void machine__note(struct machine *machine, const struct perf_event_header *record,
		   const struct evsel *evsel)
{
	/* Records of mappings and names start with the PID too. */
	const struct fork_record *task = (const void *)record;
	struct sample who = { 0 };

	if (record->type == PERF_RECORD_LOST)
		machine->nr_lost_records += ((const struct lost_record *)record)->lost;
	if (record->type != PERF_RECORD_MMAP2 && record->type != PERF_RECORD_FORK &&
	    record->type != PERF_RECORD_COMM)
		return;
	if (!task->pid && !machine->follows_pid_0)
		return;
	record__parse_ending(&who, record, &evsel->attr);
	if (record->type == PERF_RECORD_MMAP2)
		note_mapping(machine, (const void *)record, who.time_ns);
	else if (record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC))
		spaces__exec(&machine->spaces, (pid_t)task->pid, who.time_ns);
	/* A synthesized fork describes a process that has its own mappings by now. */
	else if (record->type == PERF_RECORD_FORK && task->pid != task->ppid &&
		 !(record->misc & PERF_RECORD_MISC_FORK_EXEC))
		spaces__fork(&machine->spaces, (pid_t)task->pid, who.time_ns, (pid_t)task->ppid);
}

void machine__feed(struct machine *machine)
{
	machine->fed_ns = clock__now_ns(CLOCK_MONOTONIC);
	if (machine->feed)
		machine->feed(machine->feed_arg);
}

void machine__forget(struct machine *machine, u64 before_ns)
{
	spaces__compact(&machine->spaces, before_ns);
	mapped_files__sweep(&machine->files);
}

void machine__tidy(struct machine *machine)
{
	u64 now_ms = clock__now_ms();

	if (!machine->tidied_ms)
		machine->tidied_ms = now_ms;
	if (now_ms - machine->tidied_ms < TIDY_EVERY_MS)
		return;
	machine__forget(machine, machine->tidied_ms * NSEC_PER_MSEC);
	machine->tidied_ms = now_ms;
}

void machine__expire_names(struct machine *machine)
{
	kernel_symbols__expire(&machine->kernel);
	runtimes__refresh(&machine->runtimes);
	/* DWARF takes much memory, and the next period may not need this file's. */
	for (struct mapped_file *file = machine->files.by_id; file; file = file->by_id.next) {
		inlines__delete(take_ptr(file->inlines));
		file->has_sought_inlines = false;
	}
}
