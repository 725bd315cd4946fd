// SPDX-License-Identifier: GPL-2.0-only
#include "base/error.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>

#include "base/log.h"

#define FORMAT(fmt)                             \
	({                                      \
		va_list _args;                  \
		char *_text;                    \
		va_start(_args, fmt);           \
		_text = xvasprintf(fmt, _args); \
		va_end(_args);                  \
		_text;                          \
	})

struct error *error__new(int code, const char *fmt, ...)
{
	struct error *err = xzalloc(sizeof(*err));

	err->code = code;
	err->message = FORMAT(fmt);
	return err;
}

struct error *error__errno(const char *fmt, ...)
{
	int code = errno;
	__autofree char *what = FORMAT(fmt);

	return error__new(code, "%s: %s", what, strerror(code));
}

struct error *error__wrap(struct error *err, const char *fmt, ...)
{
	if (err) {
		__autofree char *context = FORMAT(fmt);
		__autofree char *cause = err->message;

		err->message = xasprintf("%s: %s", context, cause);
	}
	return err;
}

static void add_line(char **lines, char *line)
{
	__autofree char *before = *lines;

	*lines = xasprintf("%s%s%s", before ?: "", before ? "\n" : "", line);
	free(line);
}

struct error *error__hint(struct error *err, const char *fmt, ...)
{
	if (err)
		add_line(&err->hint, FORMAT(fmt));
	return err;
}

struct error *error__detail(struct error *err, const char *fmt, ...)
{
	if (err)
		add_line(&err->detail, FORMAT(fmt));
	return err;
}

struct error *error__copy(const struct error *err)
{
	struct error *copy = error__new(err->code, "%s", err->message);

	copy->detail = err->detail ? xstrdup(err->detail) : NULL;
	copy->hint = err->hint ? xstrdup(err->hint) : NULL;
	return copy;
}

void error__delete(struct error *err)
{
	if (!err)
		return;
	free(err->message);
	free(err->detail);
	free(err->hint);
	free(err);
}

static void print_lines(enum log_level level, const char *prefix, char *lines)
{
	const char *line;

	while ((line = strsep(&lines, "\n")))
		log__print(level, prefix, "%s", line);
}

static void print_and_delete(struct error *err, enum log_level level, const char *prefix)
{
	log__print(level, prefix, "%s", err->message);
	print_lines(level, "  ", err->detail);
	print_lines(level, "hint: ", err->hint);
	error__delete(err);
}

bool stdout_is_unread(void)
{
	struct pollfd out = { .fd = STDOUT_FILENO };

	return poll(&out, 1, 0) > 0 && (out.revents & (POLLERR | POLLHUP));
}

int error__report(struct error *err)
{
	print_and_delete(err, error__is_unread_stdout(err) ? LOG_DEBUG : LOG_ERROR, "error: ");
	return EXIT_TOOL_FAILED;
}

int error__check_stdout(int status)
{
	if (fflush(stdout) == 0 && !ferror(stdout))
		return status;
	if (stdout_is_unread())
		return EXIT_TOOL_FAILED;
	return error__report(error__errno("cannot write to standard output"));
}

void error__warn(struct error *err)
{
	if (err)
		print_and_delete(err, LOG_WARNING, "warning: ");
}

static __thread struct error_slot *current_slot;

void error_slot__enter(struct error_slot *slot)
{
	slot->outer = current_slot;
	current_slot = slot;
}

void error_slot__leave(struct error_slot *slot)
{
	current_slot = slot->outer;
	error__delete(take_ptr(slot->first));
}

struct error_slot *error_slot__current(void)
{
	return current_slot;
}

void error_slot__adopt(struct error_slot *slot)
{
	current_slot = slot;
}

void error__defer(struct error *err)
{
	struct error *none = NULL;

	if (!current_slot)
		error__warn(err);
	else if (!__atomic_compare_exchange_n(&current_slot->first, &none, err, false,
					      __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
		error__delete(err);
}

struct error *error__take_deferred(void)
{
	return current_slot ? __atomic_exchange_n(&current_slot->first, NULL, __ATOMIC_SEQ_CST) :
			      NULL;
}

void error__keep_first(struct error **first, struct error *err)
{
	if (*first)
		error__delete(err);
	else
		*first = err;
}
