// SPDX-License-Identifier: GPL-2.0-only
#include "run/coverage/survey.h"

#include <sys/mman.h>

#include "arch/syscalls.h"
#include "run/coverage/text-copies.h"

DEFINE_ARRAY(mappings, struct task_mapping);

static void add_gap(struct survey *survey, const struct covered_process *process, struct gap gap)
{
	struct gap own = { .kind = gap.kind,
			   .file = gap.file,
			   .detail = gap.detail,
			   .pid = process->pid,
			   .is_tentative = gap.is_tentative };

	if (process->is_32_bit && gap.kind == GAP_OTHER_COPY)
		own.kind = GAP_32_BIT;
	memcpy(own.comm, process->comm, sizeof(own.comm));
	gaps__add(&survey->gaps, &own);
}

void survey__check_width(struct survey *survey, struct covered_process *process,
			 const struct task_mapping *map)
{
	const struct compat_syscalls *compat = arch__compat_syscalls();

	if (!compat || !streq(map->path, compat->mapping) || map->start > UINT32_MAX)
		return;
	process->is_32_bit = true;
	if (survey->native_syscall)
		add_gap(survey, process,
			(struct gap){ .kind = GAP_32_BIT_CALLS, .detail = survey->native_syscall });
	array__for_each(file, survey->files) {
		if (!file->file->is_program)
			add_gap(survey, process,
				(struct gap){ .kind = GAP_32_BIT,
					      .file = file,
					      .is_tentative = !probed_file__is_c_library(file) });
	}
}

static bool is_placed(const struct covered_process *process, const struct probed_file *file,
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
static void check_probed(struct survey *survey, struct covered_process *process,
			 const struct probed_file *file, const struct task_mapping *map)
{
	struct placement placement = { file, map->start, map->end, map->file_off };
	const struct probed_site *first = placement__find(&placement, map->start, map->end);
	u64 addr = first ? placement__addr(&placement, first->site) : 0;

	survey->was_mapped[file - survey->files->v] = true;
	if (!first || is_placed(process, file, first->site, addr))
		return;
	if (map->flags & (MAP_SHARED | MAP_HUGETLB))
		add_gap(survey, process, (struct gap){ .kind = GAP_SHARED, .file = file });
	else if ((map->prot & PROT_WRITE) &&
		 site__read_state(first->site, process->pid, addr) != SITE_TRAPS)
		add_gap(survey, process, (struct gap){ .kind = GAP_WRITABLE, .file = file });
	else
		array__add(&process->placements, placement);
}

void survey__check_mapping(struct survey *survey, struct covered_process *process,
			   const struct task_mapping *map)
{
	const struct file_role *file = file_roles__get(survey->mapped, process->pid, map);

	if (!file)
		return;
	if (file->probed)
		check_probed(survey, process, file->probed, map);
	array__for_each(gap, &file->gaps)
		add_gap(survey, process, *gap);
}

void survey__handle_copy(struct survey *survey, const struct covered_process *process, pid_t tid,
			 const struct placement *placement, u64 start, u64 end, bool is_new)
{
	__autoarray struct trapping_sites trapping = { 0 };
	enum gap_kind kind = GAP_REMAPPED;

	array__for_each(item, &placement->file->sites) {
		u64 addr = placement__addr(placement, item->site);
		enum site_state state;

		if (!placement__has(placement, item->site) || addr - start >= end - start)
			continue;
		state = site__read_state(item->site, tid, addr);
		if (state == SITE_TRAPS)
			array__add(&trapping, { item->site, addr });
		else if (state == SITE_UNKNOWN && is_new)
			kind = GAP_DEADLY_COPY;
	}
	if (trapping.nr && !trapping_sites__restore(&trapping, tid))
		kind = GAP_DEADLY_COPY;
	else if (trapping.nr && kind != GAP_DEADLY_COPY)
		kind = GAP_MENDED_COPY;
	add_gap(survey, process, (struct gap){ .kind = kind, .file = placement->file });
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

bool may_hold_copy(const struct task_mapping *map)
{
	__autofree char *path = procfs__plain_path(map->path);

	return (map->prot & PROT_EXEC) &&
	       (!map->inode || (map->flags & MAP_HUGETLB) || !streq(path, map->path));
}

static void find_copies(struct survey *survey, const struct covered_process *process, pid_t tid,
			const struct mappings *maps)
{
	array__for_each(anchor, maps) {
		const struct probed_file *file = file_roles__find_probed(survey->mapped, anchor);
		struct placement code;

		if (!file || !placement__expect(file, anchor, &code))
			continue;
		array__for_each(map, maps) {
			const struct probed_site *first =
				map->start < code.end && map->end > code.start &&
						may_hold_copy(map) &&
						!file_roles__find_probed(survey->mapped, map) ?
					placement__find(&code, map->start, map->end) :
					NULL;

			if (!first)
				continue;
			survey->was_mapped[file - survey->files->v] = true;
			survey__handle_copy(survey, process, tid, &code, map->start, map->end,
					    false);
		}
	}
}

/*
 * Breakpoints also disappear when a process exits or a hook is detached. So both are ruled out
 * again after a breakpoint is found to be missing.
 */
static void check_breakpoints(struct survey *survey, const struct covered_process *process,
			      pid_t tid)
{
	array__for_each(placement, &process->placements) {
		const struct probed_site *first =
			placement__find(placement, placement->start, placement->end);

		if (hook__covers_target(first->hook, survey->target) &&
		    site__read_state(first->site, tid, placement__addr(placement, first->site)) ==
			    SITE_PLAIN &&
		    procfs__is_running(tid) && hook__covers_target(first->hook, survey->target))
			add_gap(survey, process,
				(struct gap){ .kind = GAP_NO_BREAKPOINT,
					      .file = placement->file,
					      .detail = first->site->label });
	}
}

bool survey__read_process(struct survey *survey, struct covered_process *process)
{
	__cleanup(mappings__release) struct mappings maps = { 0 };
	pid_t tid = procfs__live_thread(process->pid);
	struct task_status status;

	procfs__for_each_mapping(tid, add_mapping, &maps);
	if (!maps.nr || !procfs__read_status(process->pid, &status))
		return false;
	memcpy(process->comm, status.comm, sizeof(process->comm));
	array__for_each(map, &maps)
		survey__check_width(survey, process, map);
	array__for_each(map, &maps) {
		if (map->prot & PROT_EXEC)
			survey__check_mapping(survey, process, map);
	}
	find_copies(survey, process, tid, &maps);
	check_breakpoints(survey, process, tid);
	return true;
}
