// SPDX-License-Identifier: GPL-2.0-only
#include "base/new-file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/file.h"

static char *make_up_name(const char *name)
{
	return xasprintf("%s.%08x", name, arc4random());
}

int new_file__open(int dir_fd, const char *name, char **temp_name)
{
	__autofree char *temp = NULL;
	int fd = -1;

	if (access("/proc/self/fd", F_OK) == 0)
		fd = openat(dir_fd, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
	if (fd >= 0)
		return fd;
	temp = make_up_name(name);
	fd = openat(dir_fd, temp, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600);
	if (fd >= 0)
		*temp_name = take_ptr(temp);
	return fd;
}

static bool link_as(int fd, int dir_fd, const char *name)
{
	__autofree char *self = file__fd_path(fd);

	return linkat(AT_FDCWD, self, dir_fd, name, AT_SYMLINK_FOLLOW) == 0;
}

bool new_file__name_for_now(int fd, int dir_fd, const char *name, char **temp_name)
{
	__autofree char *temp = make_up_name(name);

	if (!*temp_name && link_as(fd, dir_fd, temp))
		*temp_name = take_ptr(temp);
	return *temp_name;
}

bool new_file__name(int fd, int dir_fd, const char *name, char **temp_name)
{
	if (!*temp_name && link_as(fd, dir_fd, name))
		return true;
	if (!new_file__name_for_now(fd, dir_fd, name, temp_name) ||
	    renameat(dir_fd, *temp_name, dir_fd, name) < 0)
		return false;
	free(take_ptr(*temp_name));
	return true;
}

void new_file__discard(int dir_fd, char **temp_name)
{
	if (*temp_name)
		unlinkat(dir_fd, *temp_name, 0);
	free(take_ptr(*temp_name));
}
