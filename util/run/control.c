// SPDX-License-Identifier: GPL-2.0-only
#include "run/control.h"

#include <fcntl.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/log.h"
#include "base/safe-file.h"

#define MAX_LINE 4096

static const char *const command_names[] = {
	[CONTROL_ENABLE] = "enable", [CONTROL_DISABLE] = "disable", [CONTROL_STOP] = "stop",
	[CONTROL_PING] = "ping",     [CONTROL_EVLIST] = "evlist",
};

/* Opened for both directions, a FIFO neither waits for its peer nor ends when that leaves. */
static struct error *open_fifo(const char *path, int *fd)
{
	struct stat st;

	if (stat(path, &st) == 0 && !S_ISFIFO(st.st_mode))
		return error__hint(error__new(EINVAL, "'%s' is not a FIFO", path),
				   "make one with mkfifo");
	return safe_file__open_in_place(path, O_RDWR | O_NONBLOCK, fd, NULL);
}

static struct error *open_descriptor(const char *text, int wrong_mode, int *fd)
{
	u64 number;

	if (!text__to_u64(text, &number) || number > INT32_MAX)
		return error__new(EINVAL, "'%s' is not the number of a descriptor", text);
	/* A descriptor with FD_CLOEXEC cannot have been inherited, so it is one of our own. */
	if (fcntl((int)number, F_GETFD) != 0 ||
	    (fcntl((int)number, F_GETFL) & O_ACCMODE) == wrong_mode)
		return error__new(EBADF, "descriptor %s is not open for %s", text,
				  wrong_mode == O_WRONLY ? "reading" : "writing");
	*fd = fcntl((int)number, F_DUPFD_CLOEXEC, 0);
	return *fd < 0 ? error__errno("cannot use descriptor %s", text) : NULL;
}

struct error *control__open(struct control *control, const char *spec)
{
	const char *fifos = text__after(spec, "fifo:"), *numbers = text__after(spec, "fd:");
	STRLIST(names);

	strlist__split(&names, fifos ?: numbers ?: "", ",");
	if (names.nr < 1 || names.nr > 2)
		return error__new(EINVAL, "'%s' is not fifo:CTL[,ACK] or fd:CTL[,ACK]", spec);
	TRY(fifos ? open_fifo(names.v[0], &control->fd) :
		    open_descriptor(names.v[0], O_WRONLY, &control->fd));
	if (names.nr == 1)
		return NULL;
	return fifos ? open_fifo(names.v[1], &control->ack_fd) :
		       open_descriptor(names.v[1], O_RDONLY, &control->ack_fd);
}

void control__release(struct control *control)
{
	closep(&control->fd);
	closep(&control->ack_fd);
	strbuf__release(&control->input);
}

void control__read(struct control *control)
{
	char chunk[MAX_LINE];
	ssize_t got = read(control->fd, chunk, sizeof(chunk));

	if (got > 0)
		strbuf__add(&control->input, chunk, got);
	else if (got == 0 || (errno != EAGAIN && errno != EINTR))
		closep(&control->fd);
	if (control->fd < 0 || control->input.len > MAX_LINE)
		strbuf__addch(&control->input, '\n');
}

static enum control_command look_up(const char *line)
{
	for (size_t i = CONTROL_NONE + 1; i < ARRAY_SIZE(command_names); i++) {
		if (strcasecmp(line, command_names[i]) == 0)
			return i;
	}
	pr_warning("--control ignores '%.40s': it knows enable, disable, stop, ping and evlist",
		   line);
	/* The sender may be waiting for an answer. */
	return CONTROL_PING;
}

enum control_command control__next(struct control *control)
{
	struct strbuf *input = &control->input;
	size_t len;

	/* A NUL ends a command, too. */
	while ((len = strcspn(strbuf__str(input), "\n")) < input->len) {
		__autofree char *line = xstrndup(input->data, len);

		memmove(input->data, input->data + len + 1, input->len - len - 1);
		strbuf__truncate(input, input->len - len - 1);
		if (*text__trim(line))
			return look_up(text__trim(line));
	}
	return CONTROL_NONE;
}

void control__acknowledge(const struct control *control)
{
	/* perf sends the NUL as well, and some clients count on five bytes. */
	static const char answer[] = "ack\n";

	if (control->ack_fd >= 0 && !file__write_all(control->ack_fd, answer, sizeof(answer)))
		error__warn(error__errno("cannot acknowledge a command of --control"));
}
