// SPDX-License-Identifier: GPL-2.0-only
#include "base/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/new-file.h"
#include "base/safe-path.h"

#define SETTING_MAX_SIZE (1U << 20)

struct error *file__read_fd(int fd, const char *name, size_t max_size, struct strbuf *out)
{
	char chunk[16384];
	size_t total = 0;
	struct stat st;
	ssize_t got;

	while ((got = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof(chunk)))) > 0) {
		total += got;
		if (total > max_size || (total == sizeof(chunk) && fstat(fd, &st) == 0 &&
					 S_ISREG(st.st_mode) && (u64)st.st_size > max_size))
			return error__new(EFBIG, "'%s' is larger than the limit of %zu bytes", name,
					  max_size);
		strbuf__add(out, chunk, got);
	}
	return got < 0 ? error__errno("cannot read '%s'", name) : NULL;
}

struct error *file__read(int dir_fd, const char *path, size_t max_size, struct strbuf *out)
{
	__autoclose int fd = openat(dir_fd, path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return error__errno("cannot open '%s'", path);
	return file__read_fd(fd, path, max_size, out);
}

char *file__read_setting(int dir_fd, const char *path)
{
	STRBUF(text);
	struct error *err = file__read(dir_fd, path, SETTING_MAX_SIZE, &text);

	if (err) {
		error__delete(err);
		return NULL;
	}
	return xstrdup(text.len ? text__trim(text.data) : "");
}

char *file__read_link(const char *link)
{
	char target[PATH_MAX];
	ssize_t len = readlink(link, target, sizeof(target));

	return len > 0 ? xstrndup(target, len) : NULL;
}

char *file__fd_path(int fd)
{
	return xasprintf("/proc/self/fd/%d", fd);
}

bool file__write_all(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t put = TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, size - done));

		if (put < 0)
			return false;
		done += put;
	}
	return true;
}

struct error *file__make_dirs(const char *path)
{
	SAFE_PATH(dir);

	TRY(error__wrap(
		safe_path__resolve(&dir, path,
				   SAFE_PATH_FOLLOW | SAFE_PATH_MAKE_DIRS | SAFE_PATH_LASTING),
		"cannot use the folder '%s'", path));
	if (!S_ISDIR(dir.st.st_mode) || dir.st.st_uid != geteuid() || safe_path__is_shared(&dir))
		return error__new(EPERM, "'%s' is not a folder that only this user can write",
				  path);
	return NULL;
}

struct error *file__replace(const char *path, const void *data, size_t size)
{
	char *temp = NULL;
	__autoclose int fd = -1;
	struct error *err;
	SAFE_PATH(place);

	TRY(error__wrap(safe_path__resolve(&place, path, 0), "cannot write '%s'", path));
	fd = new_file__open(place.dir_fd, place.name, &temp);
	if (fd >= 0 && file__write_all(fd, data, size) &&
	    new_file__name(fd, place.dir_fd, place.name, &temp))
		return NULL;
	err = error__errno("cannot write '%s'", path);
	new_file__discard(place.dir_fd, &temp);
	return err;
}

struct error *file__open_in_place(const char *path, int flags, int *fd, bool *is_new)
{
	SAFE_PATH(place);

	TRY(error__wrap(safe_path__resolve(&place, path, SAFE_PATH_FOLLOW) ?:
				safe_path__open(&place, flags, fd),
			flags & O_CREAT ? "cannot write to '%s'" : "cannot open '%s'", path));
	if (is_new)
		*is_new = place.fd < 0;
	return NULL;
}

struct error *file__remove(const char *path)
{
	SAFE_PATH(place);

	TRY(error__wrap(safe_path__resolve(&place, path, 0), "cannot remove '%s'", path));
	if (unlinkat(place.dir_fd, place.name, 0) < 0 && errno != ENOENT)
		return error__errno("cannot remove '%s'", path);
	return NULL;
}

bool file__list_dir(int dir_fd, const char *path, struct strlist *names)
{
	struct dirent **entries;
	int nr = scandirat(dir_fd, path, &entries, NULL, versionsort);

	if (nr < 0)
		return false;
	for (int i = 0; i < nr; i++) {
		if (entries[i]->d_name[0] != '.')
			strlist__add(names, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return true;
}
