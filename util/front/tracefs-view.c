// SPDX-License-Identifier: GPL-2.0-only
/*
 * The directory is a tmpfs that is attached nowhere. Perf reaches it through our descriptors in
 * /proc.
 */
#include "front/tracefs-view.h"

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "base/file.h"
#include "kernel/tracefs.h"

#define GROUP "perf_bpf_probe"

/* FD's path for another process. /proc may number us differently than getpid() does. */
static char *path_of_fd(int fd)
{
	__autofree char *self = realpath("/proc/self", NULL);

	return xasprintf("%s/fd/%d", self ?: "/proc/self", fd);
}

static int link_to_tracefs(const struct tracefs_view *view, int root_fd, const char *real,
			   const char *shown)
{
	__autofree char *root = path_of_fd(root_fd);
	__autofree char *target = xasprintf("%s/%s", root, real);

	return symlinkat(target, view->fd, shown);
}

/* Links each entry of the directory DIR that the view does not have yet. */
static bool mirror(const struct tracefs_view *view, int root_fd, const char *dir)
{
	STRLIST(names);

	if (!file__list_dir(root_fd, dir, &names))
		return false;
	array__for_each(name, &names) {
		__autofree char *path = xasprintf("%s/%s", dir, *name);

		if (link_to_tracefs(view, root_fd, path, path) < 0 && errno != EEXIST)
			return false;
	}
	return true;
}

static struct error *create(struct tracefs_view *view, int root_fd)
{
	__autoclose int context = fsopen("tmpfs", FSOPEN_CLOEXEC);
	__autofree char *path = NULL;

	if (context >= 0 && fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0)
		view->fd = fsmount(context, FSMOUNT_CLOEXEC, 0);
	if (view->fd < 0 || mkdirat(view->fd, "events", 0700) < 0 ||
	    mkdirat(view->fd, "events/" GROUP, 0700) < 0 || !mirror(view, root_fd, ".") ||
	    !mirror(view, root_fd, "events"))
		return error__errno("cannot make a view of tracefs for perf");
	path = path_of_fd(view->fd);
	view->setting = xasprintf("TRACEFS_PATH=%s", path);
	return NULL;
}

static char *event_dir(const char *name)
{
	const char *colon = strchr(name, ':');

	return xasprintf("events/%.*s/%s", (int)(colon - name), name, colon + 1);
}

struct error *tracefs_view__add(struct tracefs_view *view, const char *real, const char *wanted,
				char **shown)
{
	__autofree char *real_dir = event_dir(real);
	int root_fd;

	TRY(tracefs__root(&root_fd));
	if (view->fd < 0)
		TRY(create(view, root_fd));
	for (unsigned int copy = 0;; copy++) {
		__autofree char *name = copy ? xasprintf("%s_%u", wanted, copy) : xstrdup(wanted);
		__autofree char *dir = event_dir(name);

		if (link_to_tracefs(view, root_fd, real_dir, dir) == 0) {
			*shown = take_ptr(name);
			return NULL;
		}
		if (errno != EEXIST)
			return error__errno("cannot show '%s' to perf as '%s'", real, name);
	}
}

void tracefs_view__release(struct tracefs_view *view)
{
	closep(&view->fd);
	free(take_ptr(view->setting));
}
