// SPDX-License-Identifier: GPL-2.0-only
/* Puts the input in the place of the files that a parser opens. */
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/mount.h>

#include "base/btf.h"
#include "base/file.h"
#include "dwarf/cache.h"
#include "fuzz.h"

static struct served {
	const char *suffix;
	const void *data;
	size_t size;
} served;

static int open_copy(const void *data, size_t size)
{
	int fd = memfd_create("input", MFD_CLOEXEC);

	REQUIRE(fd >= 0 && file__write_all(fd, data, size) && lseek(fd, 0, SEEK_SET) == 0);
	return fd;
}

const char *fuzz__file(const void *data, size_t size)
{
	static char path[32];
	static int fd = -1;

	closep(&fd);
	fd = open_copy(data, size);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return path;
}

const char *fuzz__fixture(const char *name)
{
	__autofree char *program = realpath("/proc/self/exe", NULL);
	static char *path;

	REQUIRE(program);
	free(path);
	path = xasprintf("%s/seeds/.fixtures/%s", dirname(program), name);
	REQUIRE(access(path, R_OK) == 0);
	return path;
}

void fuzz__serve(const char *suffix, const void *data, size_t size)
{
	served = (struct served){ suffix, data, size };
}

static bool is_served(const char *path)
{
	return served.suffix && text__ends_with(path, served.suffix);
}

/* The linker's --wrap leads calls here. */
typeof(file__read) __wrap_file__read, __real_file__read;
typeof(file__read_setting) __wrap_file__read_setting, __real_file__read_setting;
typeof(btf__parse_raw) __wrap_btf__parse_raw;
typeof(dwarf_cache__load) __wrap_dwarf_cache__load, __real_dwarf_cache__load;
typeof(fopen) __wrap_fopen, __real_fopen;
typeof(open) __wrap_open, __real_open;
typeof(fsopen) __wrap_fsopen;
typeof(fsconfig) __wrap_fsconfig;
typeof(fsmount) __wrap_fsmount;

struct error *__wrap_file__read(int dir_fd, const char *path, size_t max_size, struct strbuf *out)
{
	if (!is_served(path))
		return __real_file__read(dir_fd, path, max_size, out);
	if (served.size)
		strbuf__add(out, served.data, served.size);
	return NULL;
}

char *__wrap_file__read_setting(int dir_fd, const char *path)
{
	return is_served(path) ? xstrndup(served.data, served.size) :
				 __real_file__read_setting(dir_fd, path);
}

bool __wrap_dwarf_cache__load(const struct cache_key *key, const char *kind, struct blob *blob)
{
	__autofree char *family = xstrndup(kind, strcspn(kind, "0123456789"));

	if (!is_served(family))
		return __real_dwarf_cache__load(key, kind, blob);
	if (served.size)
		*blob = (struct blob){ xmemdup(served.data, served.size), served.size, NULL };
	return served.size;
}

/* libFuzzer writes an input that fails through this too. */
FILE *__wrap_fopen(const char *path, const char *mode)
{
	if (*mode != 'r' || !is_served(path))
		return __real_fopen(path, mode);
	return fmemopen((void *)served.data, served.size, "r");
}

int __wrap_open(const char *path, int flags, ...)
{
	va_list args;
	mode_t mode;

	if (!(flags & (O_ACCMODE | O_DIRECTORY)) && is_served(path))
		return open_copy(served.data, served.size);
	va_start(args, flags);
	mode = flags & O_CREAT ? va_arg(args, mode_t) : 0600;
	va_end(args);
	return __real_open(path, flags, mode);
}

/* Nothing is mounted. All that is read below the root of tracefs or debugfs is served. */
int __wrap_fsopen(const char *name __maybe_unused, unsigned int flags __maybe_unused)
{
	return open_copy("", 0);
}

int __wrap_fsconfig(int fd __maybe_unused, unsigned int command __maybe_unused,
		    const char *key __maybe_unused, const void *value __maybe_unused,
		    int more __maybe_unused)
{
	return 0;
}

int __wrap_fsmount(int fd, unsigned int flags __maybe_unused, unsigned int attrs __maybe_unused)
{
	return fcntl(fd, F_DUPFD_CLOEXEC, 0);
}

/* Reading the kernel's types would take most of each run. */
struct btf *__wrap_btf__parse_raw(const char *path __maybe_unused)
{
	return NULL;
}
