// SPDX-License-Identifier: GPL-2.0-only
/*
 * A print format is a printf string and C expressions. A field is shown by a run of adjacent
 * conversions whose expressions use no other field. But not each such run shows it: "pages=%u" may
 * print 1 << REC->order. So the run must have the field's name before it, print the field as it is,
 * look its value up, or take it apart.
 */
#include "kernel/field-format.h"

#include <ctype.h>

#include "base/text.h"

#define PRINT_FORMAT "\nprint fmt: "

struct conversion {
	const char *start, *end; /* in the string */
	char letter;
	char *arguments; /* more than one with a '*' */
};

struct print_format {
	struct strlist pieces; /* the string with its quotes, and then the expressions */
	ARRAY(struct conversion) conversions;
};

static bool is_word_char(char ch)
{
	return isalnum((u8)ch) || ch == '_';
}

static void split_at_commas(const char *text, struct strlist *pieces)
{
	const char *start = text;
	char quote = 0;
	int depth = 0;

	for (;; text++) {
		if (!*text || (*text == ',' && !quote && !depth)) {
			__autofree char *piece = xstrndup(start, text - start);

			strlist__add(pieces, text__trim(piece));
			if (!*text)
				return;
			start = text + 1;
		} else if (quote) {
			quote = *text == quote ? 0 : quote;
			text += *text == '\\' && text[1];
		} else if (*text == '"' || *text == '\'') {
			quote = *text;
		} else {
			depth += !!strchr("({[", *text) - !!strchr(")}]", *text);
		}
	}
}

static void print_format__parse(struct print_format *format, const char *text)
{
	size_t next = 1;

	split_at_commas(text, &format->pieces);
	for (const char *at = format->pieces.v[0]; (at = strchr(at, '%'));) {
		size_t len = 1 + strspn(at + 1, "-+ #0123456789.*hlLzZt"), nr_arguments = 1;
		struct conversion conversion = { at, at + len + 1, at[len], NULL };
		struct strbuf arguments = { 0 };

		for (size_t i = 0; i < len; i++)
			nr_arguments += at[i] == '*';
		if (!conversion.letter || next + nr_arguments > format->pieces.nr)
			return;
		while (conversion.letter == 'p' && isalnum((u8)*conversion.end))
			conversion.end++;
		at = conversion.end;
		if (conversion.letter == '%')
			continue;
		while (nr_arguments--)
			strbuf__add_item(&arguments, ", ", format->pieces.v[next++]);
		conversion.arguments = strbuf__detach(&arguments);
		array__add(&format->conversions, conversion);
	}
}

static void print_format__release(struct print_format *format)
{
	array__for_each(conversion, &format->conversions)
		free(conversion->arguments);
	array__release(&format->conversions);
	strlist__release(&format->pieces);
}

static bool uses_only(const struct conversion *conversion, const char *name)
{
	const char *at = strstr(conversion->arguments, "REC->");

	if (!at || strstr(conversion->arguments, "__get_"))
		return false;
	for (; at; at = strstr(at + 1, "REC->")) {
		const char *rest = text__after(at + strlen("REC->"), name);

		if (!rest || is_word_char(*rest))
			return false;
	}
	return true;
}

/* The field itself, perhaps with casts. */
static bool is_bare(const struct conversion *conversion)
{
	const char *text = conversion->arguments, *field = strstr(text, "REC->");
	const char *rest = field + strlen("REC->");

	for (; text < field; text++) {
		if (!is_word_char(*text) && !strchr("() *", *text))
			return false;
		if (*text == '*' && text[1 + strspn(text + 1, " *")] != ')')
			return false;
	}
	while (is_word_char(*rest))
		rest++;
	return !rest[strspn(rest, ") ")];
}

/* A decimal number, or text. */
static bool is_plain(const struct conversion *conversion)
{
	return strchr("diu", conversion->letter) ||
	       (conversion->letter == 's' && is_bare(conversion));
}

/* As in "dev=", "dev " and "dev: 0x". */
static bool is_labelled(const char *string, const char *at, const char *name)
{
	size_t len = strlen(name);

	if (at - string >= 2 && !strncmp(at - 2, "0x", 2))
		at -= 2;
	while (at > string && strchr("=: ", at[-1]))
		at--;
	return (size_t)(at - string) > len && !strncmp(at - len, name, len) &&
	       !is_word_char(at[-len - 1]);
}

/* Only a sign or two may lie between the parts of one value. */
static bool follows(const struct conversion *first, const struct conversion *second)
{
	return second->start - first->end <= 2 &&
	       first->end + strspn(first->end, ",:./|-") == second->start;
}

/* How surely the NR conversions at RUN show the field; 0 if they may not. */
static int rank_run(const struct print_format *format, const struct conversion *run, size_t nr,
		    const char *name)
{
	bool is_lookup = strstr(run->arguments, "__print_");

	if (nr == 1 && !is_bare(run) && !is_lookup && run->letter != 's')
		return 0;
	if (is_labelled(format->pieces.v[0], run->start, name))
		return 2;
	return nr > 1 || is_lookup || is_bare(run);
}

static void add_run(const struct conversion *run, size_t nr, struct strbuf *out)
{
	strbuf__addstr(out, PRINT_FORMAT "\"");
	/* In a table, nothing else tells the base. */
	if (nr == 1 && !memchr(run->start, '#', run->end - run->start))
		strbuf__addstr(out, tolower(run->letter) == 'x'                ? "0x" :
				    run->letter == 'o' && run->start[1] != '0' ? "0" :
										 "");
	strbuf__add(out, run->start, run[nr - 1].end - run->start);
	strbuf__addch(out, '"');
	for (size_t i = 0; i < nr; i++)
		strbuf__addf(out, ", %s", run[i].arguments);
	strbuf__addch(out, '\n');
}

bool field_format__extract(const char *text, const char *name, struct strbuf *out)
{
	__cleanup(print_format__release) struct print_format format = { 0 };
	const char *line = strstr(text, PRINT_FORMAT);
	const struct conversion *best = NULL;
	size_t nr_best = 0;
	int best_rank = 0;

	if (!line)
		return false;
	print_format__parse(&format, line + strlen(PRINT_FORMAT));
	for (size_t i = 0, nr; i < format.conversions.nr; i += max(nr, (size_t)1)) {
		const struct conversion *run = &format.conversions.v[i];
		int rank;

		for (nr = 0; i + nr < format.conversions.nr && uses_only(run + nr, name); nr++) {
			if (nr && !follows(run + nr - 1, run + nr))
				break;
		}
		rank = nr ? rank_run(&format, run, nr, name) : 0;
		if (rank > best_rank) {
			best = run;
			nr_best = nr;
			best_rank = rank;
		}
	}
	if (!best || (nr_best == 1 && is_plain(best)))
		return false;
	strbuf__add(out, text, line - text);
	add_run(best, nr_best, out);
	return true;
}

char *field_format__name(const char *copy)
{
	const char *name = strstr(strstr(copy, PRINT_FORMAT), "REC->") + strlen("REC->");
	size_t len = 0;

	while (is_word_char(name[len]))
		len++;
	return xstrndup(name, len);
}
