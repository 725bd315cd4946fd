// SPDX-License-Identifier: GPL-2.0-only
#include "kernel/probe-group.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/random.h>

#include "base/clock.h"
#include "base/file.h"
#include "kernel/privilege.h"
#include "kernel/tracefs.h"

#define GROUP_PREFIX "perf_bpf_"
#define ID_DIGITS 12
/* Byte ID of this file is the lock. Every mount of tracefs shows the same inode. */
#define LOCK_FILE "dynamic_events"

#define BUSY_RETRY_US 10000
#define BUSY_LIMIT_MS 60000

static struct flock lock_of(u64 id, short type)
{
	return (struct flock){ .l_type = type, .l_start = (off_t)id, .l_len = 1 };
}

static void format_name(u64 id, char *name, size_t size)
{
	snprintf(name, size, GROUP_PREFIX "%0*llx", ID_DIGITS, (unsigned long long)id);
}

struct error *probe_group__init(struct probe_group *group)
{
	struct flock lock;
	int root;

	TRY(tracefs__root(&root));
	if (getrandom(&group->id, sizeof(group->id), 0) != sizeof(group->id))
		return error__errno("cannot choose a name for the probes");
	group->id &= (1ULL << 4 * ID_DIGITS) - 1;
	format_name(group->id, group->name, sizeof(group->name));
	lock = lock_of(group->id, F_RDLCK);
	group->lock_fd = openat(root, LOCK_FILE, O_RDONLY | O_CLOEXEC);
	if (group->lock_fd < 0 || fcntl(group->lock_fd, F_OFD_SETLK, &lock) < 0)
		return privilege__explain(error__errno("cannot use " LOCK_FILE " in tracefs"),
					  PRIVILEGE_TRACEFS);
	return NULL;
}

static struct error *check_switch(const char *path, const char *what)
{
	__autofree char *value = file__read_setting(AT_FDCWD, path);

	if (value && streq(value, "0"))
		return error__hint(
			error__new(ENODEV, "%s switched off, so the program would never run", what),
			"write 1 to %s", path);
	return NULL;
}

struct error *probe_group__check_switches(bool has_kprobes)
{
	TRY(check_switch("/proc/sys/kernel/ftrace_enabled", "the kernel's function tracing is"));
	return has_kprobes ? check_switch("/sys/kernel/debug/kprobes/enabled", "kprobes are") :
			     NULL;
}

/* Never with O_TRUNC, which deletes everybody's probes. */
static int open_commands(const char *name)
{
	__cleanup(error__deletep) struct error *err = NULL;
	int root;

	err = tracefs__root(&root);
	return err ? -1 : openat(root, name, O_WRONLY | O_APPEND | O_CLOEXEC);
}

struct error *probe_group__open(bool is_user, int *fd)
{
	const char *kind = is_user ? "uprobe" : "kprobe";

	*fd = open_commands(is_user ? "uprobe_events" : "kprobe_events");
	if (*fd < 0 && errno == ENOENT)
		return error__hint(error__new(ENOSYS, "this kernel has no %ss", kind),
				   "they need a kernel built with CONFIG_%s_EVENTS",
				   is_user ? "UPROBE" : "KPROBE");
	if (*fd < 0)
		return privilege__explain(error__errno("cannot open %s_events in tracefs", kind),
					  PRIVILEGE_TRACEFS);
	return NULL;
}

struct error *probe_group__add(int fd, bool is_user, const char *line)
{
	if (file__write_all(fd, line, strlen(line)))
		return NULL;
	if (!is_user && errno == EILSEQ)
		return error__new(EILSEQ,
				  "the kernel refuses the kprobe: it is inside an instruction");
	if (!is_user && errno == EINVAL)
		return error__new(
			EINVAL,
			"the kernel refuses the kprobe, as it does in notrace functions and in code that it patches");
	return error__errno("the kernel refuses the %s", is_user ? "uprobe" : "kprobe");
}

/* A file that is missing or closed to us has no probe of ours. */
static bool remove_from(const char *file, const char *line)
{
	__autoclose int fd = open_commands(file);

	return (fd >= 0 && file__write_all(fd, line, strlen(line))) || errno == ENOENT ||
	       errno == EACCES;
}

/* False if some of its probes are in use. */
static bool remove_group(const char *name)
{
	__autofree char *line = xasprintf("-:%s/\n", name);
	bool removed = remove_from("uprobe_events", line);

	return remove_from("kprobe_events", line) && removed;
}

void probe_group__remove(const struct probe_group *group)
{
	u64 deadline = clock__now_ms() + BUSY_LIMIT_MS;

	while (!remove_group(group->name) && clock__now_ms() < deadline)
		usleep(BUSY_RETRY_US);
}

void probe_group__sweep(const struct probe_group *own)
{
	__cleanup(error__deletep) struct error *err = NULL;
	u64 last = own->id;
	STRLIST(lines);
	STRBUF(text);

	err = tracefs__read(&text, "dynamic_events");
	strlist__split(&lines, strbuf__str(&text), "\n");
	array__for_each(line, &lines) {
		const char *colon = strchr(*line, ':');
		const char *digits = colon ? text__after(colon + 1, GROUP_PREFIX) : NULL;
		char name[sizeof(own->name)];
		struct flock lock;
		u64 id;

		if (!digits || strspn(digits, "0123456789abcdef") != ID_DIGITS ||
		    digits[ID_DIGITS] != '/')
			continue;
		id = strtoull(digits, NULL, 16);
		if (id == last || id == own->id)
			continue;
		last = id;
		lock = lock_of(id, F_WRLCK);
		format_name(id, name, sizeof(name));
		if (fcntl(own->lock_fd, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_UNLCK)
			remove_group(name);
	}
}

struct kprobe_stats probe_group__kprobe_stats(const char *profile, const char *event)
{
	__autofree char *word = xasprintf(" %s ", event);
	struct kprobe_stats stats = { 0 };

	for (const char *at = strstr(profile, word); at; at = strstr(at + 1, word)) {
		char *rest;

		stats.hits += strtoull(at + strlen(word), &rest, 10);
		stats.missed += strtoull(rest, NULL, 10);
	}
	return stats;
}
