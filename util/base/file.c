// SPDX-License-Identifier: GPL-2.0-only
#include "base/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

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

u64 file__read_number(const char *path, u64 fallback)
{
	__autofree char *text = file__read_setting(AT_FDCWD, path);
	u64 number;

	return text && text__to_u64(text, &number) ? number : fallback;
}
