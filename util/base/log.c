// SPDX-License-Identifier: GPL-2.0-only
#include "base/log.h"

#include <errno.h>
#include <stdio.h>

#include "base/text.h"

static enum log_level threshold = LOG_INFO;
static bool drop_repeats;
static struct strlist printed;

void log__drop_repeats(bool on)
{
	drop_repeats = on;
	strlist__release(&printed);
}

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
	if (!drop_repeats || level > LOG_INFO || !strlist__has(&printed, safe))
		fprintf(stderr, "%s%s\n", prefix, safe);
	if (drop_repeats && level <= LOG_INFO)
		strlist__add(&printed, safe);
	errno = saved_errno;
}
