// SPDX-License-Identifier: GPL-2.0-only
#include "data/synthesize.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/log.h"
#include "kernel/kallsyms.h"
#include "kernel/modules.h"
#include "kernel/privilege.h"

#define KERNEL_PID ((pid_t)-1)
#define MAX_LIST_SIZE (64U << 20)

static void emit(const struct synthesizer *synth, struct strbuf *record, pid_t pid, pid_t tid)
{
	const struct sample who = { .pid = pid, .tid = tid, .time_ns = synth->time_ns };

	record__end(record, &synth->evsel->attr, &who);
	synth->add((const struct perf_event_header *)record->data, synth->evsel, synth->arg);
}

static void add_text(struct strbuf *record, const char *text)
{
	strbuf__add(record, text, strlen(text) + 1);
}

static void kernel_mapping(const struct synthesizer *synth, const char *path, u64 start, u64 len,
			   u64 anchor)
{
	const struct mmap_record map = {
		.header = { .type = PERF_RECORD_MMAP, .misc = PERF_RECORD_MISC_KERNEL },
		.pid = KERNEL_PID,
		.start = start,
		.len = len,
		.file_off = anchor,
	};
	STRBUF(record);

	strbuf__add(&record, &map, sizeof(map));
	add_text(&record, path);
	emit(synth, &record, KERNEL_PID, 0);
}

struct module {
	char *name;
	u64 start, size;
	char *path; /* or NULL */
};

DEFINE_ARRAY(module_list, struct module);

static int compare_modules(const void *a, const void *b)
{
	return strcmp(((const struct module *)a)->name, ((const struct module *)b)->name);
}

/* "NAME SIZE USERS DEPENDENTS STATE ADDRESS" */
static void list_modules(struct module_list *modules)
{
	STRLIST(lines);
	STRBUF(text);

	error__delete(file__read(AT_FDCWD, "/proc/modules", MAX_LIST_SIZE, &text));
	strlist__split(&lines, strbuf__str(&text), "\n");
	array__for_each(line, &lines) {
		struct module module = { 0 };
		STRLIST(words);

		strlist__split(&words, *line, " ");
		if (words.nr < 6 || !text__to_u64(words.v[1], &module.size) ||
		    !text__to_u64(words.v[5], &module.start) || !module.start)
			continue;
		module.name = xstrdup(words.v[0]);
		array__add(modules, module);
	}
	array__sort(modules, compare_modules);
}

static void find_module_files(struct module_list *modules)
{
	__autofree char *index = NULL;
	STRBUF(text);

	if (!modules->nr)
		return;
	index = xasprintf("/lib/modules/%s/modules.dep", modules__kernel_release());
	error__delete(file__read(AT_FDCWD, index, MAX_LIST_SIZE, &text));
	for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));) {
		const char *path = strsep(&line, ":");
		__autofree char *name = modules__name(path);
		struct module *module = bsearch(&(struct module){ .name = name }, modules->v,
						modules->nr, sizeof(*module), compare_modules);

		if (module && !module->path)
			module->path =
				xasprintf("/lib/modules/%s/%s", modules__kernel_release(), path);
	}
}

/* Since Linux 6.4 a module's size includes its data, which lies elsewhere. */
static u64 room_at(const struct module_list *modules, u64 start, u64 size)
{
	array__for_each(module, modules) {
		if (module->start > start)
			size = min(size, module->start - start);
	}
	return size;
}

void synthesize__kernel(const struct synthesizer *synth)
{
	__autoarray struct module_list modules = { 0 };
	struct kallsyms_anchor anchor = kallsyms__anchor();
	__autofree char *name = xasprintf(KERNEL_NAME "%s", anchor.name);
	u64 start = anchor.addr;
	static bool warned;

	if (!start) {
		if (!warned && !synth->evsel->attr.exclude_kernel)
			pr_warning("kernel addresses will have no names: %s",
				   privilege__why_no_addresses());
		warned = true;
		return;
	}
	list_modules(&modules);
	find_module_files(&modules);
	kernel_mapping(synth, name, start, room_at(&modules, start, UINT64_MAX - start), start);
	array__for_each(module, &modules) {
		__autofree char *path = module->path ?: xasprintf("[%s]", module->name);

		kernel_mapping(synth, path, module->start,
			       room_at(&modules, module->start, module->size), 0);
		free(module->name);
	}
}

void synthesize__comm(const struct synthesizer *synth, pid_t pid, pid_t tid, const char *comm)
{
	STRBUF(record);

	record__begin(&record, PERF_RECORD_COMM, 0);
	strbuf__add_u32(&record, pid);
	strbuf__add_u32(&record, tid);
	add_text(&record, comm);
	emit(synth, &record, pid, tid);
}

static void describe_mapping(const struct synthesizer *synth, pid_t pid,
			     const struct task_mapping *map)
{
	const struct mmap2_record fields = {
		.header = { .type = PERF_RECORD_MMAP2,
			    .misc = PERF_RECORD_MISC_USER |
				    (map->prot & PROT_EXEC ? 0 : PERF_RECORD_MISC_MMAP_DATA) },
		.pid = pid,
		.tid = pid,
		.start = map->start,
		.len = map->end - map->start,
		.file_off = map->file_off,
		.major = map->major,
		.minor = map->minor,
		.inode = map->inode,
		.prot = map->prot,
		.flags = map->flags,
	};
	STRBUF(record);

	strbuf__add(&record, &fields, sizeof(fields));
	add_text(&record, !*map->path                   ? "//anon" :
			  strlen(map->path) >= PATH_MAX ? "//toolong" :
							  map->path);
	emit(synth, &record, pid, pid);
}

/* Marked so that readers do not copy the parent's mappings: the child's own will follow. */
static void thread(const struct synthesizer *synth, pid_t tid)
{
	struct task_status status;
	STRBUF(record);
	pid_t parent;

	if (!procfs__read_status(tid, &status))
		return;
	parent = tid == status.tgid ? status.ppid : status.tgid;
	record__begin(&record, PERF_RECORD_FORK, PERF_RECORD_MISC_FORK_EXEC);
	strbuf__add_u32(&record, status.tgid);
	strbuf__add_u32(&record, parent);
	strbuf__add_u32(&record, tid);
	strbuf__add_u32(&record, parent);
	strbuf__add_u64(&record, synth->time_ns);
	emit(synth, &record, status.tgid, tid);
	synthesize__comm(synth, status.tgid, tid, status.comm);
}

struct address_space {
	const struct synthesizer *synth;
	pid_t pid;
	bool seen;
};

static void add_mapping(const struct task_mapping *map, void *arg)
{
	struct address_space *space = arg;

	space->seen = true;
	if ((map->prot & PROT_EXEC) || space->synth->data_mappings)
		describe_mapping(space->synth, space->pid, map);
}

static void describe_process(const struct synthesizer *synth, pid_t pid)
{
	struct address_space space = { synth, pid, false };
	__autoarray struct pid_list tids = { 0 };

	thread(synth, pid);
	procfs__list_threads(pid, &tids);
	array__for_each(tid, &tids) {
		if (*tid != pid)
			thread(synth, *tid);
	}
	/* A first thread that has exited shows no mappings. */
	for (size_t i = 0; i < tids.nr && !space.seen; i++)
		procfs__for_each_mapping(tids.v[i], add_mapping, &space);
}

void synthesize__target(const struct synthesizer *synth, const struct target *target)
{
	__autoarray struct pid_list pids = { 0 };
	struct error *err;

	if (target->kind == TARGET_COMMAND && !target->workload.started) {
		synthesize__comm(synth, target->workload.pid, target->workload.pid, "perf-exec");
		return;
	}
	err = procfs__check_namespace();
	if (err) {
		error__warn(error__wrap(err, "running tasks will have no names or symbols"));
		return;
	}
	target__list_owners(target, &pids);
	array__for_each(pid, &pids)
		describe_process(synth, *pid);
}

void synthesize__lost(const struct synthesizer *synth, u64 nr)
{
	const struct lost_record lost = { .header.type = PERF_RECORD_LOST, .lost = nr };
	STRBUF(record);

	strbuf__add(&record, &lost, sizeof(lost));
	emit(synth, &record, 0, 0);
}

void synthesize__lost_samples(const struct synthesizer *synth, u64 nr)
{
	STRBUF(record);

	record__begin(&record, PERF_RECORD_LOST_SAMPLES, 0);
	strbuf__add_u64(&record, nr);
	emit(synth, &record, 0, 0);
}
