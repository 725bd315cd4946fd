// SPDX-License-Identifier: GPL-2.0-only
#include "base/log.h"

#include <errno.h>
#include <search.h>
#include <stdio.h>

#include "base/strbuf.h"
#include "base/text.h"

#define NAMES_SHOWN 3

/* The messages of one kind that a batch has collected. */
struct log_group {
	enum log_level level;
	const char *things;
	char *kind, *first_message;
	struct strlist first_names;
	void *names; /* a tsearch() tree */
	size_t nr_names;
	bool has_other_message;
};

static enum log_level threshold = LOG_INFO;
static bool in_batch;
static void *printed; /* a tsearch() tree */
static ARRAY(struct log_group) groups;

static int compare_texts(const void *a, const void *b)
{
	return strcmp(a, b);
}

/* Returns false if SET had it already. */
static bool remember(void **set, const char *text)
{
	if (tfind(text, set, compare_texts))
		return false;
	tsearch(xstrdup(text), set, compare_texts);
	return true;
}

static const char *prefix_of(enum log_level level)
{
	return level == LOG_WARNING ? "warning: " : "notice: ";
}

static void print_group(const struct log_group *group)
{
	const char *prefix = prefix_of(group->level);
	__autofree char *names = strlist__join(&group->first_names, ", ");
	STRBUF(more);

	if (group->nr_names == 1) {
		log__print(group->level, prefix, "%s%s", group->first_message,
			   group->has_other_message ? "; -v lists more of its kind" : "");
		return;
	}
	if (group->nr_names > NAMES_SHOWN)
		strbuf__addf(&more, " and %zu more", group->nr_names - NAMES_SHOWN);
	log__print(group->level, prefix, "%s (%zu %s): %s%s; -v explains each", group->kind,
		   group->nr_names, group->things, names, strbuf__str(&more));
}

void log__begin_batch(void)
{
	in_batch = true;
}

void log__end_batch(void)
{
	array__for_each(group, &groups) {
		print_group(group);
		free(group->kind);
		free(group->first_message);
		strlist__release(&group->first_names);
		tdestroy(group->names, free);
	}
	array__release(&groups);
	tdestroy(take_ptr(printed), free);
	in_batch = false;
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
	if (!in_batch || level > LOG_INFO || remember(&printed, safe))
		fprintf(stderr, "%s%s\n", prefix, safe);
	errno = saved_errno;
}

static struct log_group *group_of(enum log_level level, const char *kind)
{
	array__for_each(group, &groups) {
		if (group->level == level && streq(group->kind, kind))
			return group;
	}
	array__add(&groups, { .level = level, .kind = xstrdup(kind) });
	return &groups.v[groups.nr - 1];
}

void log__about(enum log_level level, const char *things, const char *kind, const char *name,
		const char *fmt, ...)
{
	__autofree char *message = NULL;
	struct log_group *group;
	va_list args;

	va_start(args, fmt);
	message = xvasprintf(fmt, args);
	va_end(args);
	if (!in_batch || log__enabled(LOG_DEBUG)) {
		log__print(level, prefix_of(level), "%s", message);
		return;
	}
	group = group_of(level, kind);
	group->things = things;
	group->has_other_message |= group->first_message && !streq(group->first_message, message);
	if (!remember(&group->names, name))
		return;
	if (!group->nr_names++)
		group->first_message = take_ptr(message);
	if (group->nr_names <= NAMES_SHOWN)
		strlist__add(&group->first_names, name);
}
