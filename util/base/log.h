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
/* While it is on, a message that was printed since then is not printed again. */
void log__drop_repeats(bool on);
bool log__enabled(enum log_level level);
void log__print(enum log_level level, const char *prefix, const char *fmt, ...) __printf(3, 4);

#define pr_warning(...) log__print(LOG_WARNING, "warning: ", __VA_ARGS__)
#define pr_notice(...) log__print(LOG_INFO, "notice: ", __VA_ARGS__)
#define pr_info(...) log__print(LOG_INFO, "", __VA_ARGS__)
#define pr_debug(...) log__print(LOG_DEBUG, "debug: ", __VA_ARGS__)

#endif
