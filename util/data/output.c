// SPDX-License-Identifier: GPL-2.0-only
#include "data/output.h"

#include <fcntl.h>
#include <libgen.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/text.h"
#include "event/signals.h"

#define HELPER_STACK_SIZE (256U << 10)
#define PIPE_SIZE (1 << 20)
#define SIGNAL_CHECK_MS 20
/* After a signal, a reader that takes nothing for this long is given up. */
#define STALL_LIMIT_MS 3000

/* Such as /dev/stdout, which must not be replaced even if it leads to a regular file. */
static bool is_system_link(const char *path)
{
	struct stat st;

	return (text__after(path, "/dev/") || text__after(path, "/proc/")) &&
	       !text__after(path, "/dev/shm/") && lstat(path, &st) == 0 && S_ISLNK(st.st_mode);
}

bool output__is_stdout(const char *path)
{
	struct stat named, out;

	return streq(path, "-") || (is_system_link(path) && stat(path, &named) == 0 &&
				    fstat(STDOUT_FILENO, &out) == 0 && named.st_dev == out.st_dev &&
				    named.st_ino == out.st_ino);
}

static struct error *open_temporary(struct output *output)
{
	__autofree char *temp_path = xasprintf("%s.%08x", output->path, arc4random());
	__autofree char *old = xasprintf("%s.old", output->path);
	__autofree char *dir = xstrdup(output->path);
	struct stat st;

	if (lstat(temp_path, &st) < 0 && errno != ENOENT)
		return error__errno("cannot create '%s'", output->path);
	if (access(output->path, F_OK) == 0 && lstat(old, &st) == 0 && S_ISDIR(st.st_mode))
		return error__new(EISDIR, "cannot keep the earlier '%s': '%s' is a folder",
				  output->path, old);
	/* A file without a name cannot be left behind, but not every file system has them. */
	if (access("/proc/self/fd", F_OK) == 0)
		output->fd = open(dirname(dir), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
	output->nameless = output->fd >= 0;
	if (!output->nameless)
		output->fd = open(temp_path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600);
	if (output->fd < 0)
		return error__errno("cannot create '%s'", output->path);
	output->temp_path = take_ptr(temp_path);
	output->is_file = true;
	return NULL;
}

/* Without blocking, here or in writes, so that a signal can end a wait for the reader. */
static int open_stream(const char *path, bool is_fifo)
{
	for (;; usleep(SIGNAL_CHECK_MS * 1000)) {
		int fd = open(path, O_WRONLY | O_TRUNC | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);

		if (fd >= 0 || errno != ENXIO || !is_fifo)
			return fd;
		if (signals__want_end()) {
			errno = EINTR;
			return -1;
		}
	}
}

/* A pipe is opened anew, because O_NONBLOCK on a copy would reach all who share it. */
static int open_stdout(void)
{
	struct stat st;
	int fd = -1;

	if (fstat(STDOUT_FILENO, &st) == 0 && S_ISFIFO(st.st_mode))
		fd = open_stream("/proc/self/fd/1", false);
	return fd >= 0 ? fd : fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

struct error *output__open(struct output *output, const char *path)
{
	struct stat st;

	*output = (struct output){ .fd = -1, .path = xstrdup(path) };
	if (!*path)
		return error__new(EINVAL, "the name of the output file is empty");
	if (streq(path, "-"))
		output->fd = open_stdout();
	else if (stat(path, &st) == 0 && !S_ISREG(st.st_mode))
		output->fd = open_stream(path, S_ISFIFO(st.st_mode));
	else if (is_system_link(path))
		output->fd = open_stream(path, false);
	else
		return open_temporary(output);
	if (output->fd < 0)
		return error__errno("cannot write to '%s'", path);
	if (fcntl(output->fd, F_GETPIPE_SZ) < PIPE_SIZE)
		fcntl(output->fd, F_SETPIPE_SZ, PIPE_SIZE);
	return NULL;
}

struct error *output__commit(struct output *output)
{
	__autofree char *temp_path = take_ptr(output->temp_path);
	__autofree char *old = xasprintf("%s.old", output->path);
	__autofree char *self = xasprintf("/proc/self/fd/%d", output->fd);
	struct error *err = NULL;
	struct stat st;

	if (!temp_path)
		return NULL;
	if (output->nameless && linkat(AT_FDCWD, self, AT_FDCWD, temp_path, AT_SYMLINK_FOLLOW) < 0)
		return error__errno("cannot create '%s'", output->path);
	if (stat(output->path, &st) == 0 && st.st_size && rename(output->path, old) < 0)
		err = error__errno("cannot rename the earlier '%s' to '%s'", output->path, old);
	else if (rename(temp_path, output->path) < 0)
		err = error__errno("cannot create '%s'", output->path);
	if (err) {
		free(output->path);
		output->path = take_ptr(temp_path);
	}
	return error__hint(err, "what was recorded is in '%s'", output->path);
}

struct error *output__rename(struct output *output, const char *path)
{
	if (rename(output->path, path) < 0)
		return error__errno("cannot rename '%s' to '%s'", output->path, path);
	free(output->path);
	output->path = xstrdup(path);
	return NULL;
}

struct error *output__append(struct output *output, const void *data, size_t size)
{
	struct pollfd writable = { .fd = output->fd, .events = POLLOUT };

	for (size_t done = 0; done < size;) {
		ssize_t put = write(output->fd, (const char *)data + done, size - done);

		if (put >= 0) {
			done += put;
			output->size += put;
		} else if (errno == EAGAIN) {
			bool last_chance = signals__want_end();

			if (poll(&writable, 1, last_chance ? STALL_LIMIT_MS : SIGNAL_CHECK_MS) ==
				    0 &&
			    last_chance)
				return error__new(EAGAIN, "the reader of '%s' has stopped reading",
						  output->path);
		} else if (errno != EINTR) {
			return error__errno("cannot write to '%s'", output->path);
		}
	}
	return NULL;
}

struct ends {
	struct output *output;
	const void *head;
	size_t head_size;
	const struct strbuf *tail;
	int code; /* an errno value, or 0 */
};

static void write_ends(struct ends *ends)
{
	struct output *output = ends->output;

	errno = EIO;
	if (file__write_all(output->fd, ends->tail->data, ends->tail->len) &&
	    pwrite(output->fd, ends->head, ends->head_size, 0) == (ssize_t)ends->head_size) {
		output->size += ends->tail->len;
		ends->code = 0;
	} else {
		ends->code = errno;
		output__truncate(output, output->size);
	}
}

static int write_ends_apart(void *ends)
{
	setpgid(0, 0);
	write_ends(ends);
	return 0;
}

/* A process that shares our memory, but not our process group, outlives a SIGKILL to either. */
struct error *output__write_ends(struct output *output, const void *head, size_t head_size,
				 const struct strbuf *tail)
{
	struct ends ends = { output, head, head_size, tail, EINTR };
	__autofree char *stack = xmalloc(HELPER_STACK_SIZE);
	pid_t helper =
		clone(write_ends_apart, stack + HELPER_STACK_SIZE, CLONE_VM | CLONE_VFORK, &ends);

	if (helper < 0)
		write_ends(&ends);
	else
		TEMP_FAILURE_RETRY(waitpid(helper, NULL, __WCLONE));
	errno = ends.code;
	return ends.code ? error__errno("cannot write to '%s'", output->path) : NULL;
}

void output__truncate(struct output *output, u64 size)
{
	if (output->is_file && ftruncate(output->fd, (off_t)size) == 0)
		output->size = lseek(output->fd, 0, SEEK_END);
}

struct error *output__close(struct output *output)
{
	if (close(take_fd(&output->fd)) < 0)
		return error__errno("cannot write to '%s'", output->path);
	return NULL;
}

void output__release(struct output *output)
{
	if (output->temp_path && !output->nameless)
		unlink(output->temp_path);
	free(take_ptr(output->temp_path));
	free(take_ptr(output->path));
	closep(&output->fd);
}
