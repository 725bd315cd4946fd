// SPDX-License-Identifier: GPL-2.0-only
#include "unwind/unwinder.h"

#include <fcntl.h>

#include "base/clock.h"
#include "base/file.h"
#include "unwind/preload.h"
#include "unwind/replay.h"

static void on_record(const struct stack_record *record, void *arg)
{
	struct unwinder *unwinder = arg;
	struct whole_stack stack;

	if (!(record->flags & STACK_UNFINISHED)) {
		unwinder->fn(record, false, unwinder->arg);
		return;
	}
	if (record->time_ns >= unwinder->machine->fed_ns)
		machine__feed(unwinder->machine);
	stack_copy__replay((const struct stack_copy *)record, unwinder->machine, &unwinder->maps,
			   unwinder->want_addresses, &stack);
	unwinder->fn(&stack.record, true, unwinder->arg);
}

struct error *unwinder__open(struct unwinder *unwinder, struct machine *machine,
			     const struct stack_programs_opts *opts, unwinder_stack_fn *fn,
			     void *arg)
{
	*unwinder = (struct unwinder){
		.machine = machine, .want_addresses = opts->want_addresses, .fn = fn, .arg = arg
	};
	TRY(stack_programs__load(&unwinder->programs, opts));
	table_maps__init(&unwinder->maps, &machine->files, &unwinder->programs);
	return stack_rings__open(&unwinder->rings, &unwinder->programs, on_record, unwinder);
}

void unwinder__release(struct unwinder *unwinder)
{
	stack_rings__release(&unwinder->rings);
	table_maps__release(&unwinder->maps);
	stack_programs__release(&unwinder->programs);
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

static void load_table(struct mapped_file *file, void *maps)
{
	table_maps__load(maps, file);
}

void unwinder__prepare(struct unwinder *unwinder, const struct target *target)
{
	bool names_tasks = target->kind == TARGET_TASKS && !target->by_user;
	__autoarray struct pid_list pids = { 0 };

	if (target->kind == TARGET_COMMAND) {
		preload_command(&unwinder->maps, target->workload.argv[0]);
		return;
	}
	target__list_owners(target, &pids);
	if (target->kind == TARGET_CPUS)
		array__add(&pids, getpid());
	/* On a whole machine, most files will never be sampled: only busy processes get tables. */
	array__for_each(pid, &pids)
		machine__scan(unwinder->machine, *pid, clock__now_ns(CLOCK_MONOTONIC),
			      names_tasks || is_running(*pid) ? load_table : NULL, &unwinder->maps);
}
