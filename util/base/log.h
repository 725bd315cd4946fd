/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BASE_LOG_H
#define PERF_BPF_BASE_LOG_H

/*
 * Messages for the user: one line each, on stderr, with no newline in the format. Control
 * characters are escaped, so names from binaries can be passed as they are.
 */

#include "base/compiler.h"

enum log_level {
	LOG_ERROR,
	LOG_WARNING, /* still shown with -q: it says that a result is not what it seems */
	LOG_INFO,    /* the default */
	LOG_DEBUG,   /* -v */
	LOG_TRACE,   /* -vv */
};

/* Takes the -q flag and the number of -v flags. */
void log__configure(bool quiet, unsigned int verbose);
/* Within a batch, no message is printed twice, and those of log__about() wait for its end. */
void log__begin_batch(void);
void log__end_batch(void);
bool log__enabled(enum log_level level);
void log__print(enum log_level level, const char *prefix, const char *fmt, ...) __printf(3, 4);
/*
 * For a message that may apply to many functions in one run. A batch that has one NAME for a KIND
 * prints the first message, and -v prints all of them. Otherwise it prints a summary, "KIND (N
 * THINGS): a, b, c and M more". KIND is a whole clause, such as "the count may be wrong".
 */
void log__about(enum log_level level, const char *things, const char *kind, const char *name,
		const char *fmt, ...) __printf(5, 6);

#define pr_warning_about(...) log__about(LOG_WARNING, "functions", __VA_ARGS__)
#define pr_warning_about_arg(...) log__about(LOG_WARNING, "arguments", __VA_ARGS__)
#define pr_notice_about(...) log__about(LOG_INFO, "functions", __VA_ARGS__)
#define pr_warning(...) log__print(LOG_WARNING, "warning: ", __VA_ARGS__)
#define pr_notice(...) log__print(LOG_INFO, "notice: ", __VA_ARGS__)
#define pr_info(...) log__print(LOG_INFO, "", __VA_ARGS__)
#define pr_debug(...) log__print(LOG_DEBUG, "debug: ", __VA_ARGS__)

/*
 * For a warning that would say the same each time. It is printed once in the life of the process.
 */
#define pr_warning_once(...)                                                    \
	do {                                                                    \
		static bool _has_warned;                                        \
		if (!__atomic_exchange_n(&_has_warned, true, __ATOMIC_RELAXED)) \
			pr_warning(__VA_ARGS__);                                \
	} while (0)

#endif
