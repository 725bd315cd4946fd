/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BASE_TEXT_H
#define PERF_BPF_BASE_TEXT_H

/* Small operations on NUL-terminated text. */

#include <ctype.h>

#include "base/array.h"

/* A list that owns its strings. A zeroed one is empty. */
DEFINE_ARRAY(strlist, char *);

#define STRLIST(name) __cleanup(strlist__release) struct strlist name = { 0 }

/* Adds a copy. */
void strlist__add(struct strlist *list, const char *text);
bool strlist__has(const struct strlist *list, const char *text);
/* The item that equals TEXT in a list that is sorted; or NULL. */
const char *strlist__find_sorted(const struct strlist *list, const char *text);
/* Adds the pieces of TEXT between any of SEPARATORS, trimmed, leaving out the empty ones. */
void strlist__split(struct strlist *list, const char *text, const char *separators);
char *strlist__join(const struct strlist *list, const char *separator);
void strlist__release(struct strlist *list);

#define TEXT_BLANKS " \t\r\n\v\f"

static inline bool streq(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

static inline bool text__is_word_char(char ch)
{
	return isalnum((u8)ch) || ch == '_';
}

/* What follows PREFIX in TEXT, or NULL if TEXT does not start with it. */
const char *text__after(const char *text, const char *prefix);
bool text__ends_with(const char *text, const char *suffix);
/* Cuts trailing blanks in place and returns the first character that is not blank. */
char *text__trim(char *text);
bool text__is_identifier(const char *text);
bool text__is_glob(const char *text);

/* The whole of TEXT must be one number, decimal or 0x, that fits. */
bool text__to_u64(const char *text, u64 *value);
bool text__to_s64(const char *text, s64 *value);
/* As in C, a leading 0 makes it octal. */
bool text__c_to_u64(const char *text, u64 *value);
/* Seconds, which may have a fraction; or a number and one of ms, s, m, h and d. Under 30 years. */
bool text__to_ms(const char *text, u64 *ms);
/* yes, no, y, n, true, false, on, off, 1 or 0, in either case. */
bool text__to_bool(const char *text, bool *value);

/* A copy that is safe on a terminal: control characters and broken UTF-8 become \n or \xNN. */
char *text__escape(const char *text);

#endif
