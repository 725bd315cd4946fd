/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BASE_ERROR_H
#define PERF_BPF_BASE_ERROR_H

/*
 * A failure is a value that holds its own message, written where the facts are and printed once,
 * at the top. A function that can fail returns NULL or an error that the caller now owns.
 */

#include <errno.h>

#include "base/alloc.h"
#include "base/exit-status.h"

struct error {
	int code;      /* an errno value */
	char *message; /* one line */
	char *detail;  /* lines quoted under the message, such as source; or NULL */
	char *hint;    /* remedies, one a line; or NULL */
};

struct error *error__new(int code, const char *fmt, ...) __printf(2, 3) __must_check __never_null;
/* The message is followed by the text of the current errno. */
struct error *error__errno(const char *fmt, ...) __printf(1, 2) __must_check __never_null;

/* These three pass NULL through, and otherwise return ERR with more in it. */
struct error *error__wrap(struct error *err, const char *fmt, ...) __printf(2, 3) __must_check;
struct error *error__hint(struct error *err, const char *fmt, ...) __printf(2, 3) __must_check;
struct error *error__detail(struct error *err, const char *fmt, ...) __printf(2, 3) __must_check;

struct error *error__copy(const struct error *err) __must_check __never_null;
void error__delete(struct error *err);
DEFINE_CLEANUP(error__delete, struct error)

/* Whether the reader of standard output has left, as head does once it has enough. */
bool stdout_is_unread(void);

static inline bool error__is_unread_stdout(const struct error *err)
{
	return err && err->code == EPIPE && stdout_is_unread();
}

/*
 * Prints to stderr, with control characters escaped; frees ERR; returns EXIT_TOOL_FAILED. An unread
 * standard output is no news to the user, so only -v shows that error.
 */
int error__report(struct error *err);
/* Flushes standard output. Returns STATUS if all of it was written, and otherwise reports that. */
int error__check_stdout(int status);
/* Like error__report(), but a warning, for a failure that the run survives. Accepts NULL. */
void error__warn(struct error *err);

/*
 * Some failures would make a result wrong, and happen where none can be returned. As with ferror(),
 * the first is kept until somebody takes it: a run does so before it trusts what it has read. Each
 * run keeps it in a slot of its own, which is shared by the threads that the run starts.
 */
struct error_slot {
	struct error *first;
	struct error_slot *outer;
};

/* Declares a slot that is this thread's until the end of the scope. */
#define ERROR_SLOT(name)                                             \
	__cleanup(error_slot__leave) struct error_slot name = { 0 }; \
	error_slot__enter(&name)

void error_slot__enter(struct error_slot *slot);
void error_slot__leave(struct error_slot *slot);
/* For a new thread, which adopts the slot of its creator. That may be NULL. */
struct error_slot *error_slot__current(void);
void error_slot__adopt(struct error_slot *slot);

/* Accepts NULL. In a thread that has no slot, ERR is printed as a warning. */
void error__defer(struct error *err);
struct error *error__take_deferred(void) __must_check;
/* Keeps *FIRST if it is set, as later errors are mostly echoes of it. Either may be NULL. */
void error__keep_first(struct error **first, struct error *err);

/* Returns from the calling function if CALL fails. */
#define TRY(call)                            \
	do {                                 \
		struct error *_err = (call); \
		if (_err)                    \
			return _err;         \
	} while (0)

#endif
