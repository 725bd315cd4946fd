// SPDX-License-Identifier: GPL-2.0-only
#include "loader/watch/file-watch.h"

#include <string.h>

#include "base/foreign-file.h"
#include "base/log.h"

/* The kernel makes this directory anew at each load. NULL unless the probe is in a module. */
static char *module_directory(const struct probe_event *probe)
{
	const char *point =
		probe && !probe->is_user && probe->sites.nr ? probe->sites.v[0].kernel_point : NULL;
	const char *colon = point ? strchr(point, ':') : NULL;

	return colon ? xasprintf("/sys/module/%.*s", (int)(colon - point), point) : NULL;
}

/* What has the probed file's path now, as its process sees it. */
static bool stat_by_name(const struct probe_event *probe, struct stat *st)
{
	__autoclose int fd = foreign_file__find(probe->files.v[0]->root, probe->path);

	return fd >= 0 && fstat(fd, st) == 0;
}

void file_watch__start(struct file_watch *watch, const struct probe_event *probe, bool every_task)
{
	const struct stat *file = &watch->at_start;
	__autofree char *module = module_directory(probe);

	if (module) {
		watch->active = stat(module, &watch->at_start) == 0;
		return;
	}
	watch->active = probe && probe->is_user && stat_by_name(probe, &watch->at_start);
	if (watch->active && !every_task &&
	    (((file->st_mode & S_ISUID) && file->st_uid != getuid()) ||
	     ((file->st_mode & S_ISGID) && file->st_gid != getgid())))
		pr_warning(
			"'%s' is set-ID, and the kernel takes a task's events away when it starts such a program: only -a sees those",
			probe->path);
}

void file_watch__report(const struct file_watch *watch, const struct probe_event *probe,
			const char *event)
{
	const struct stat *then = &watch->at_start;
	__autofree char *module = module_directory(probe);
	struct stat now;

	if (module) {
		if (watch->active &&
		    (stat(module, &now) < 0 ? errno == ENOENT : now.st_ino != then->st_ino))
			pr_warning(
				"%s: module '%s' was unloaded during the run; later hits are right only if the same build of it came back",
				event, strrchr(module, '/') + 1);
		return;
	}
	if (!watch->active || !stat_by_name(probe, &now))
		return;
	if (now.st_dev != then->st_dev || now.st_ino != then->st_ino ||
	    now.st_mtim.tv_sec != then->st_mtim.tv_sec ||
	    now.st_mtim.tv_nsec != then->st_mtim.tv_nsec)
		pr_warning(
			"%s: '%s' was replaced or changed during the run; the counts hold only for processes that ran the earlier file",
			event, probe->path);
}
