// SPDX-License-Identifier: GPL-2.0-only
#include "kernel/tracefs.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <linux/magic.h>
#include <sys/mount.h>
#include <sys/vfs.h>

#include "base/file.h"
#include "base/near.h"
#include "kernel/privilege.h"

#define MOUNT_POINT "/sys/kernel/tracing"
#define MAX_FILE_SIZE (256U << 20)
/* A set-up holds a read lock on this file. Every mount of tracefs shows the same inode. */
#define SETUP_FILE "README"

static int setup_fd = -1;

static void begin_setup(int root)
{
	setup_fd = openat(root, SETUP_FILE, O_RDONLY | O_CLOEXEC);
	if (setup_fd >= 0)
		fcntl(setup_fd, F_OFD_SETLK, &(struct flock){ .l_type = F_RDLCK });
}

/* A child may have a copy of the descriptor, so closing it is not enough. */
void tracefs__end_setup(void)
{
	if (setup_fd >= 0)
		fcntl(setup_fd, F_OFD_SETLK, &(struct flock){ .l_type = F_UNLCK });
	closep(&setup_fd);
}

bool tracefs__has_setups(int root)
{
	__autoclose int fd = openat(root, SETUP_FILE, O_RDONLY | O_CLOEXEC);
	struct flock lock = { .l_type = F_WRLCK };

	return fd >= 0 && fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

static int mount_detached(void)
{
	__autoclose int context = fsopen("tracefs", FSOPEN_CLOEXEC);

	if (context < 0 || fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
		return -1;
	return fsmount(context, FSMOUNT_CLOEXEC, 0);
}

struct error *tracefs__root(int *dir_fd)
{
	static int root = -1;
	struct statfs fs;

	*dir_fd = root;
	if (root >= 0)
		return NULL;
	if (statfs(MOUNT_POINT, &fs) == 0 && fs.f_type == TRACEFS_MAGIC)
		root = open(MOUNT_POINT, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (root < 0)
		root = mount_detached();
	*dir_fd = root;
	if (root < 0)
		return privilege__explain(error__errno("cannot use tracefs"), PRIVILEGE_TRACEFS);
	begin_setup(root);
	return NULL;
}

struct error *tracefs__read(struct strbuf *out, const char *fmt, ...)
{
	__autofree char *path = NULL;
	va_list args;
	int root;

	va_start(args, fmt);
	path = xvasprintf(fmt, args);
	va_end(args);
	TRY(tracefs__root(&root));
	return privilege__explain(
		error__wrap(file__read(root, path, MAX_FILE_SIZE, out), "tracefs"),
		PRIVILEGE_TRACEFS);
}

struct error *tracefs__event_id(const char *system, const char *name, u32 *id)
{
	STRBUF(text);

	TRY(tracefs__read(&text, "events/%s/%s/id", system, name));
	*id = strtoul(strbuf__str(&text), NULL, 10);
	return NULL;
}

bool tracefs__has_system(const char *system)
{
	__autofree char *path = xasprintf("events/%s", system);
	int root;
	__cleanup(error__deletep) struct error *err = tracefs__root(&root);

	return !err && faccessat(root, path, F_OK, 0) == 0;
}

struct error *tracefs__list_names(struct strlist *names)
{
	STRBUF(text);

	TRY(tracefs__read(&text, "available_events"));
	strlist__split(names, strbuf__str(&text), "\n");
	return NULL;
}

static struct error *add_tracepoint(struct tracepoint_list *found, const char *system,
				    const char *name)
{
	u32 id;

	TRY(tracefs__event_id(system, name, &id));
	array__add(found, (struct tracepoint){ xstrdup(system), xstrdup(name), id });
	return NULL;
}

static struct error *search(const char *system, const char *name, struct tracepoint_list *found)
{
	__autofree char *pattern = xasprintf("%s:%s", system, name);
	size_t nr_before = found->nr;
	NEAR_NAMES(near, pattern);
	STRLIST(events);

	TRY(tracefs__list_names(&events));
	array__for_each(event, &events) {
		char *event_name = *event;

		near_names__offer(&near, *event);
		if (fnmatch(pattern, *event, 0) == 0 && strsep(&event_name, ":") && event_name)
			TRY(add_tracepoint(found, *event, event_name));
	}
	if (found->nr == nr_before)
		return near_names__hint(
			&near, error__new(ENOENT, "this kernel has no tracepoint '%s'", pattern));
	return NULL;
}

struct error *tracefs__find_tracepoints(const char *system, const char *name,
					struct tracepoint_list *found)
{
	if (!strpbrk(system, "*?[/.") && !strpbrk(name, "*?[/.")) {
		struct error *err = add_tracepoint(found, system, name);

		if (!err || err->code != ENOENT)
			return err;
		error__delete(err);
	}
	return search(system, name, found);
}

static bool is_wanted(const struct strlist *items, const struct tracepoint_list *found,
		      const struct tracepoint *tracepoint)
{
	__autofree char *name = xasprintf("%s:%s", tracepoint->system, tracepoint->name);

	array__for_each(item, items) {
		if (**item == '!' && fnmatch(*item + 1, name, 0) == 0)
			return false;
	}
	array__for_each(other, found) {
		if (other->id == tracepoint->id)
			return false;
	}
	return true;
}

struct error *tracefs__find_listed(const char *list, struct tracepoint_list *found)
{
	__cleanup(tracepoint_list__release) struct tracepoint_list all = { 0 };
	STRLIST(items);

	strlist__split(&items, list, ",");
	array__for_each(item, &items) {
		char *name = *item, *system = **item == '!' ? NULL : strsep(&name, ":");

		if (system)
			TRY(tracefs__find_tracepoints(system, name ?: "", &all));
	}
	array__for_each(each, &all) {
		if (is_wanted(&items, found, each))
			array__add(found,
				   { take_ptr(each->system), take_ptr(each->name), each->id });
	}
	return found->nr ? NULL : error__new(EINVAL, "every tracepoint of the list is excluded");
}

void tracepoint_list__release(struct tracepoint_list *list)
{
	array__for_each(tracepoint, list) {
		free(tracepoint->system);
		free(tracepoint->name);
	}
	array__release(list);
}
