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

void error__delete(struct error *err);
DEFINE_CLEANUP(error__delete, struct error)

/* Prints to stderr, with control characters escaped; frees ERR; returns EXIT_TOOL_FAILED. */
int error__report(struct error *err);
/* The same as a warning, for a failure that the run survives. Accepts NULL. */
void error__warn(struct error *err);

/*
 * For a failure that would make a result wrong, where none can be returned. As with ferror(), the
 * first is kept until somebody takes it: a run does so before it trusts what it has read.
 */
void error__defer(struct error *err);
struct error *error__take_deferred(void) __must_check;

/* Returns from the calling function if CALL fails. */
#define TRY(call)                            \
	do {                                 \
		struct error *_err = (call); \
		if (_err)                    \
			return _err;         \
	} while (0)

#endif
