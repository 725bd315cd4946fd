// SPDX-License-Identifier: GPL-2.0-only
#include "base/foreign-file.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>

#include "base/file.h"

#define MAX_TRIES 64

int foreign_file__find_at(int root_fd, const char *path)
{
	const struct open_how how = { .flags = O_PATH | O_CLOEXEC,
				      .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };
	int fd, nr_tries = 0;

	if (root_fd < 0)
		return open(path, O_PATH | O_CLOEXEC);
	/*
	 * The kernel gives up on ".." if anything on the machine is renamed or mounted meanwhile.
	 */
	do
		fd = (int)syscall(SYS_openat2, root_fd, path, &how, sizeof(how));
	while (fd < 0 && errno == EAGAIN && ++nr_tries < MAX_TRIES);
	return fd;
}

int foreign_file__find(const char *root, const char *path)
{
	__autoclose int root_fd = root ? open(root, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;

	return root && root_fd < 0 ? -1 : foreign_file__find_at(root_fd, path);
}

/*
 * The files of procfs, tracefs and the like look regular, but reading kmsg or trace_pipe blocks and
 * consumes data.
 */
static bool is_kernel_interface(const struct statfs *fs)
{
	return fs->f_type == PROC_SUPER_MAGIC || fs->f_type == SYSFS_MAGIC ||
	       fs->f_type == TRACEFS_MAGIC || fs->f_type == DEBUGFS_MAGIC;
}

int foreign_file__open(int path_fd)
{
	__autofree char *link = NULL;
	struct statfs fs;
	struct stat st;

	if (path_fd < 0 || fstat(path_fd, &st) < 0)
		return -1;
	if (!S_ISREG(st.st_mode) || (fstatfs(path_fd, &fs) == 0 && is_kernel_interface(&fs))) {
		errno = ENOEXEC;
		return -1;
	}
	/* Without O_NONBLOCK, the file's owner could block us with a lease. */
	link = file__fd_path(path_fd);
	return open(link, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

struct error *foreign_file__error(const char *name)
{
	return errno == ENOEXEC ? error__new(ENOEXEC, "'%s' is not a regular file", name) :
				  error__errno("cannot open '%s'", name);
}

struct error *foreign_file__read(const char *root, const char *path, size_t max_size,
				 struct strbuf *out)
{
	__autoclose int path_fd = foreign_file__find(root, path);
	__autoclose int fd = foreign_file__open(path_fd);

	return fd < 0 ? foreign_file__error(path) : file__read_fd(fd, path, max_size, out);
}

bool foreign_file__is_our_root(const char *root)
{
	struct statx ours, theirs;

	return !root || statx(AT_FDCWD, "/", 0, STATX_INO | STATX_MNT_ID, &ours) != 0 ||
	       statx(AT_FDCWD, root, 0, STATX_INO | STATX_MNT_ID, &theirs) != 0 ||
	       (ours.stx_mnt_id == theirs.stx_mnt_id && ours.stx_ino == theirs.stx_ino);
}

/* After a chroot(), the kernel shows us paths that start with that of the new root. */
char *foreign_file__path(const char *root, int fd)
{
	__autofree char *link = file__fd_path(fd);
	__autofree char *prefix = root ? file__read_link(root) : NULL;
	__autofree char *path = file__read_link(link);
	const char *rest = path && prefix ? text__after(path, prefix) : NULL;

	return rest && *rest == '/' ? xstrdup(rest) : take_ptr(path);
}
