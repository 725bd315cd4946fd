// SPDX-License-Identifier: GPL-2.0-only
#include "base/safe-path.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/statfs.h>

#include "base/file.h"
#include "base/text.h"

#define MAX_LINKS 40

static struct error *system_error(int code)
{
	return error__new(code, "%s", strerror(code));
}

/* In a user namespace, the host's root user has another UID, which is that of the owner of "/". */
static bool is_trusted(uid_t uid, unsigned int flags)
{
	struct stat root;
	u64 caller;

	return !uid || uid == geteuid() || (stat("/", &root) == 0 && uid == root.st_uid) ||
	       (!(flags & SAFE_PATH_LASTING) && text__to_u64(getenv("SUDO_UID") ?: "", &caller) &&
		uid == caller);
}

static bool others_can_add(const struct stat *dir, unsigned int flags)
{
	return !is_trusted(dir->st_uid, flags) || (dir->st_mode & S_IWOTH) ||
	       ((dir->st_mode & S_IWGRP) && dir->st_gid != getegid());
}

static bool others_can_replace(const struct stat *dir, unsigned int flags)
{
	return !is_trusted(dir->st_uid, flags) ||
	       (others_can_add(dir, flags) && !(dir->st_mode & S_ISVTX));
}

/*
 * The owner of a hard link is not recorded, so it is distrusted wherever another user could have
 * made it.
 */
static struct error *check_hard_link(const struct safe_path *found, unsigned int flags)
{
	if (S_ISDIR(found->st.st_mode) || found->st.st_nlink < 2 ||
	    !others_can_add(&found->dir_st, flags))
		return NULL;
	return error__new(EPERM, "'%s' is a hard link, in a directory that other users can write",
			  found->name);
}

/* The symbolic links of /proc/PID lead to what a process has open, whatever their text says. */
static bool is_in_proc(int fd)
{
	struct statfs fs;

	return fstatfs(fd, &fs) == 0 && fs.f_type == PROC_SUPER_MAGIC;
}

static struct error *look_up(struct safe_path *found, int open_flags, unsigned int flags)
{
	open_flags |= O_PATH | O_CLOEXEC;
	closep(&found->fd);
	/* Only a lookup that asks for a directory sets off an automatic mount. */
	found->fd = openat(found->dir_fd, found->name, open_flags | O_DIRECTORY);
	if (found->fd < 0 && errno == ENOTDIR)
		found->fd = openat(found->dir_fd, found->name, open_flags);
	if (found->fd < 0 && errno == ENOENT && (flags & SAFE_PATH_MAKE_DIRS) &&
	    (mkdirat(found->dir_fd, found->name, 0700) == 0 || errno == EEXIST))
		found->fd = openat(found->dir_fd, found->name, open_flags);
	if (found->fd < 0)
		return errno == ENOENT && !(flags & SAFE_PATH_MAKE_DIRS) ? NULL :
									   system_error(errno);
	return fstat(found->fd, &found->st) < 0 ? system_error(errno) : NULL;
}

static struct error *start_at(struct safe_path *found, const char *dir)
{
	closep(&found->dir_fd);
	found->dir_fd = open(dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
	return found->dir_fd < 0 || fstat(found->dir_fd, &found->dir_st) < 0 ? system_error(errno) :
									       NULL;
}

static struct error *check_link(const struct safe_path *found, unsigned int flags)
{
	if (!is_trusted(found->st.st_uid, flags))
		return error__hint(error__new(EPERM, "'%s' is a link of another user (uid %u)",
					      found->name, found->st.st_uid),
				   "if you trust it, give the path that it leads to");
	return check_hard_link(found, flags);
}

/* Puts the text of the link that was found in front of what is left of the path. */
static struct error *expand_link(struct safe_path *found, const char **rest, char **storage)
{
	char target[PATH_MAX];
	ssize_t len = readlinkat(found->fd, "", target, sizeof(target));

	if (len <= 0)
		return system_error(len ? errno : ENOENT);
	*rest = xasprintf("%.*s%s", (int)len, target, *rest);
	free(*storage);
	*storage = (char *)*rest;
	return *target == '/' ? start_at(found, "/") : NULL;
}

static void take_component(struct safe_path *found, const char **rest)
{
	const char *start = *rest + strspn(*rest, "/");

	*rest = strchrnul(start, '/');
	free(found->name);
	found->name = *start ? xstrndup(start, *rest - start) : xstrdup(".");
	found->is_descriptor = false;
}

struct error *safe_path__resolve(struct safe_path *found, const char *path, unsigned int flags)
{
	__autofree char *storage = NULL;

	if (!*path)
		return system_error(ENOENT);
	TRY(start_at(found, *path == '/' ? "/" : "."));
	for (unsigned int nr_links = 0;;) {
		take_component(found, &path);
		if ((flags & SAFE_PATH_LASTING) && others_can_replace(&found->dir_st, flags))
			return error__new(EPERM,
					  "'%s' is in a directory that another user can change",
					  found->name);
		TRY(look_up(found, O_NOFOLLOW, flags));
		if (found->fd >= 0 && S_ISLNK(found->st.st_mode) &&
		    (*path || (flags & SAFE_PATH_FOLLOW))) {
			TRY(check_link(found, flags));
			if (++nr_links > MAX_LINKS)
				return system_error(ELOOP);
			if (!is_in_proc(found->fd)) {
				TRY(expand_link(found, &path, &storage));
				continue;
			}
			TRY(look_up(found, 0, 0));
			found->is_descriptor = true;
		}
		if (!*path)
			return NULL;
		if (found->fd < 0 || !S_ISDIR(found->st.st_mode))
			return system_error(found->fd < 0 ? ENOENT : ENOTDIR);
		closep(&found->dir_fd);
		found->dir_fd = take_fd(&found->fd);
		found->dir_st = found->st;
	}
}

void safe_path__release(struct safe_path *found)
{
	closep(&found->dir_fd);
	closep(&found->fd);
	free(take_ptr(found->name));
}

bool safe_path__is_shared(const struct safe_path *found)
{
	return others_can_add(&found->st, SAFE_PATH_LASTING);
}

static struct error *check_existing(const struct safe_path *found)
{
	uid_t owner = found->st.st_uid;

	if (found->is_descriptor)
		return NULL;
	if (!is_trusted(owner, 0) && owner != found->dir_st.st_uid &&
	    others_can_add(&found->dir_st, 0))
		return error__new(EPERM, "'%s' was put there by another user (uid %u)", found->name,
				  owner);
	return check_hard_link(found, 0);
}

struct error *safe_path__open(const struct safe_path *found, int flags, int *fd)
{
	__autofree char *self = file__fd_path(found->fd);

	flags |= O_NOCTTY | O_CLOEXEC;
	if (found->fd < 0) {
		*fd = openat(found->dir_fd, found->name,
			     flags | O_NOFOLLOW | (flags & O_CREAT ? O_EXCL : 0), 0600);
	} else {
		TRY(check_existing(found));
		*fd = open(self, flags & ~O_CREAT);
	}
	if (*fd < 0)
		return system_error(errno);
	if (found->fd >= 0 && !found->is_descriptor && S_ISREG(found->st.st_mode) &&
	    found->st.st_uid == geteuid())
		fchmod(*fd, found->st.st_mode & 0700);
	return NULL;
}
