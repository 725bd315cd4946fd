// SPDX-License-Identifier: GPL-2.0-only
#include "data/output.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/log.h"
#include "base/new-file.h"
#include "base/safe-path.h"
#include "base/text.h"
#include "base/thread.h"
#include "event/signals.h"

#define PIPE_SIZE (1 << 20)
#define SIGNAL_CHECK_MS 20
/*
 * Once a signal has asked for the end, we stop waiting for a reader that takes nothing for this
 * long.
 */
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

static struct error *open_temporary(struct output *output, struct safe_path *place)
{
	__autofree char *longest = xasprintf("%s.12345678", place->name);
	__autofree char *old = xasprintf("%s.old", place->name);
	int dir = place->dir_fd;
	struct stat st;

	if (fstatat(dir, longest, &st, AT_SYMLINK_NOFOLLOW) < 0 && errno != ENOENT)
		return error__errno("cannot create '%s'", output->path);
	if (place->fd >= 0 && fstatat(dir, old, &st, AT_SYMLINK_NOFOLLOW) == 0 &&
	    S_ISDIR(st.st_mode))
		return error__new(EISDIR, "cannot keep the earlier '%s': '%s.old' is a directory",
				  output->path, output->path);
	output->fd = new_file__open(dir, place->name, &output->temp_name);
	if (output->fd < 0)
		return error__errno("cannot create '%s'", output->path);
	output->dir_fd = take_fd(&place->dir_fd);
	output->is_file = output->is_pending = true;
	return NULL;
}

/* Without blocking, here or in writes, so that a signal can end a wait for the reader. */
static struct error *open_stream(struct output *output, const struct safe_path *place)
{
	for (;; usleep(SIGNAL_CHECK_MS * 1000)) {
		struct error *err =
			safe_path__open(place, O_WRONLY | O_TRUNC | O_NONBLOCK, &output->fd);

		if (!err || err->code != ENXIO || !S_ISFIFO(place->st.st_mode))
			return error__wrap(err, "cannot write to '%s'", output->path);
		error__delete(err);
		if (signals__want_end()) {
			errno = EINTR;
			return error__errno("cannot write to '%s'", output->path);
		}
	}
}

/* A pipe is opened anew, because O_NONBLOCK on a copy would reach all who share it. */
static struct error *open_stdout(struct output *output)
{
	struct stat st;

	if (fstat(STDOUT_FILENO, &st) == 0 && S_ISFIFO(st.st_mode))
		output->fd = open("/proc/self/fd/1", O_WRONLY | O_NONBLOCK | O_CLOEXEC);
	if (output->fd < 0)
		output->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	return output->fd < 0 ? error__errno("cannot write to '-'") : NULL;
}

static bool is_stream(const struct safe_path *place)
{
	return place->fd >= 0 && (place->is_descriptor || !S_ISREG(place->st.st_mode));
}

/* A link is followed only to a stream. Otherwise it is replaced, as a file would be. */
static struct error *open_named(struct output *output)
{
	const char *path = output->path;
	struct error *err;
	SAFE_PATH(target);
	SAFE_PATH(place);

	TRY(error__wrap(safe_path__resolve(&place, path, 0), "cannot create '%s'", path));
	if (place.fd < 0 || !S_ISLNK(place.st.st_mode))
		return is_stream(&place) ? open_stream(output, &place) :
					   open_temporary(output, &place);
	err = safe_path__resolve(&target, path, SAFE_PATH_FOLLOW);
	if (!err && (is_stream(&target) || is_system_link(path)))
		return open_stream(output, &target);
	if (is_system_link(path))
		return error__wrap(err, "cannot write to '%s'", path);
	if (err && err->code == EPERM)
		pr_warning("'%s' is replaced, and not followed: %s", path, err->message);
	error__delete(err);
	return open_temporary(output, &place);
}

struct error *output__open(struct output *output, const char *path)
{
	*output = (struct output){ .fd = -1, .path = xstrdup(path) };
	if (!*path)
		return error__new(EINVAL, "the name of the output file is empty");
	TRY(streq(path, "-") ? open_stdout(output) : open_named(output));
	if (!output->is_file && fcntl(output->fd, F_GETPIPE_SZ) < PIPE_SIZE)
		fcntl(output->fd, F_SETPIPE_SZ, PIPE_SIZE);
	return NULL;
}

static const char *name_of(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

struct error *output__commit(struct output *output)
{
	char *path = output->path;
	const char *name = name_of(path);
	__autofree char *old = xasprintf("%s.old", name);
	int dir = output->dir_fd;
	struct error *err;
	struct stat st;
	bool is_there;

	if (!output->is_pending)
		return NULL;
	output->is_pending = false;
	is_there = fstatat(dir, name, &st, 0) == 0;
	if (is_there && !st.st_size)
		unlinkat(dir, name, 0);
	if (is_there && st.st_size && renameat(dir, name, dir, old) < 0)
		err = error__errno("cannot rename the earlier '%s' to '%s.old'", path, path);
	else if (!new_file__name(output->fd, dir, name, &output->temp_name))
		err = error__errno("cannot create '%s'", path);
	else
		return NULL;
	if (!new_file__name_for_now(output->fd, dir, name, &output->temp_name))
		return err;
	output->path = xasprintf("%.*s%s", (int)(name - path), path, output->temp_name);
	free(take_ptr(output->temp_name));
	free(path);
	return error__hint(err, "what was recorded is in '%s'", output->path);
}

struct error *output__rename(struct output *output, const char *path)
{
	if (renameat(output->dir_fd, name_of(output->path), output->dir_fd, name_of(path)) < 0)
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

	if (thread__run_apart(write_ends_apart, &ends) == HELPER_NOT_STARTED)
		write_ends(&ends);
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
	new_file__discard(output->dir_fd, &output->temp_name);
	if (output->is_file)
		closep(&output->dir_fd);
	free(take_ptr(output->path));
	closep(&output->fd);
}
