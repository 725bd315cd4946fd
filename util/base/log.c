// SPDX-License-Identifier: GPL-2.0-only
#include "base/log.h"

#include <errno.h>
#include <stdio.h>

#include "base/text.h"

static enum log_level threshold = LOG_INFO;

void log__configure(bool quiet, unsigned int verbose)
{
	threshold = quiet ? LOG_WARNING : LOG_INFO + min(verbose, 2U);
}

bool log__enabled(enum log_level level)
{
	return level <= threshold;
}

void log__print(enum log_level level, const char *prefix, const char *fmt, ...)
{
	__autofree char *raw = NULL;
	__autofree char *safe = NULL;
	int saved_errno = errno;
	va_list args;

	if (!log__enabled(level))
		return;
	va_start(args, fmt);
	raw = xvasprintf(fmt, args);
	va_end(args);
	safe = text__escape(raw);
	fprintf(stderr, "%s%s\n", prefix, safe);
	errno = saved_errno;
}
