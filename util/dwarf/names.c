// SPDX-License-Identifier: GPL-2.0-only
#include "dwarf/names.h"

#include <fnmatch.h>

#include "base/strbuf.h"
#include "base/text.h"

#define ANONYMOUS "(anonymous namespace)::"

/* The length of "operator<<" and the like at POS, whose signs are not brackets; or 0. */
static size_t operator_len(const char *name, const char *pos)
{
	const char *signs = text__after(pos, "operator");

	if (!signs || (pos > name && text__is_word_char(pos[-1])) || text__is_word_char(*signs))
		return 0;
	signs += strspn(signs, " ");
	if (text__after(signs, "()"))
		return signs + 2 - pos;
	if (text__is_word_char(*signs))
		return signs + strcspn(signs, "(") - pos;
	return signs + strspn(signs, "<>=!+-*/%&|^~,[]") - pos;
}

/* POS is at an opening bracket; returns what follows its partner. */
static const char *skip_brackets(const char *pos)
{
	int depth = 0;

	do {
		if (strchr("<([{", *pos))
			depth++;
		else if (strchr(")]}", *pos) || (*pos == '>' && pos[-1] != '-'))
			depth--;
	} while (*++pos && depth > 0);
	return pos;
}

size_t source_name__len(const char *name)
{
	const char *pos = name;

	while (*pos) {
		const char *next = strchr("<({", *pos) ? skip_brackets(pos) : pos + 1;

		if (operator_len(name, pos))
			next = pos + operator_len(name, pos);
		/* Round brackets also hold a Go receiver, or the signature of an outer function. */
		else if (*pos == '(' && *next != '.' && !strstr(next, "::"))
			break;
		pos = next;
	}
	return pos - name;
}

static void add_without_blanks(struct strbuf *out, const char *text, size_t len)
{
	for (size_t i = 0; i < len; i++)
		if (text[i] != ' ')
			strbuf__addch(out, text[i]);
}

/* The blank in "operator ns::Type" stays, since it shows that the "::" is part of the name. */
static void add_piece(struct strbuf *out, const char *text, size_t len)
{
	const char *type = len > 1 ? text__after(text, "operator ") : NULL;

	if (type && text__is_word_char(type[strspn(type, " ")])) {
		strbuf__addstr(out, "operator ");
		add_without_blanks(out, type, text + len - type);
	} else {
		add_without_blanks(out, text, len);
	}
}

/* Rust's "<a::T as b::Trait>::f" and "<a::T>::f" become "a::T::f". */
static char *without_trait(const char *name)
{
	const char *end = *name == '<' ? skip_brackets(name) : NULL, *as = strstr(name, " as ");

	if (!end || end - name < 2)
		return xstrdup(name);
	return xasprintf("%.*s%s", (int)((as && as < end ? as : end - 1) - name - 1), name + 1,
			 end);
}

/* The name without its signature, blanks, ABI tags and anonymous scopes. */
static char *canonical(const char *text, bool keep_arguments)
{
	__autofree char *name = keep_arguments ? xstrdup(text) : without_trait(text);
	const char *end = name + source_name__len(name), *next;
	STRBUF(out);

	for (const char *pos = text__after(name, "::") ?: name; pos < end; pos = next) {
		next = pos + (operator_len(name, pos) ?: 1);
		if (text__after(pos, ANONYMOUS))
			next = pos + strlen(ANONYMOUS);
		else if (text__after(pos, "[abi:") || (*pos == '<' && !keep_arguments))
			next = skip_brackets(pos);
		else if (text__after(pos, "::<") && !text__after(pos, "::<impl"))
			next = pos + 2;
		else
			add_piece(&out, pos, next - pos);
	}
	return strbuf__detach(&out);
}

/* Each parameter's consts are moved to its end: "const char *" is "char const*". */
static char *canonical_signature(const char *text, bool keep_qualifiers)
{
	const char *end = keep_qualifiers ? text + strlen(text) : skip_brackets(text);
	size_t nr_consts = 0;
	STRBUF(out);

	for (const char *pos = text; pos < end;) {
		size_t len = 1;

		while (text__is_word_char(*pos) && text__is_word_char(pos[len]))
			len++;
		for (; nr_consts && strchr(",)>", *pos); nr_consts--)
			strbuf__addch(&out, '#');
		if (len == 5 && text__after(pos, "const"))
			nr_consts++;
		else if (!text__after(pos, "void)") || pos[-1] != '(')
			add_without_blanks(&out, pos, len);
		pos += len;
	}
	if (nr_consts)
		strbuf__addch(&out, '#');
	return strbuf__detach(&out);
}

static bool signature_matches(const char *typed, const char *full)
{
	bool has_qualifiers = *typed && *skip_brackets(typed);
	__autofree char *a = NULL, *b = NULL;

	if (!*typed || !*full)
		return !*typed;
	a = canonical_signature(typed, has_qualifiers);
	b = canonical_signature(full, has_qualifiers);
	return streq(a, b);
}

static bool is_qualified(const char *signature)
{
	return *signature && *skip_brackets(signature);
}

static bool has_outside_operators(const char *name, const char *chars)
{
	const char *end = name + source_name__len(name);

	for (const char *pos = name; pos < end; pos += operator_len(name, pos) ?: 1)
		if (strchr(chars, *pos))
			return true;
	return false;
}

bool source_name__is_glob(const char *typed)
{
	__autofree char *name = canonical(typed, false);

	return !strstr(name, ".(*") ? has_outside_operators(name, "*?[") :
				      text__is_glob(strstr(name, ".(*") + 3);
}

/* Where the component after the one at POS starts; NULL if that is the last. */
static const char *next_component(const char *name, const char *pos)
{
	while (*pos && !text__after(pos, "::")) {
		if (operator_len(name, pos))
			return NULL;
		pos = strchr("<({", *pos) ? skip_brackets(pos) : pos + 1;
	}
	return *pos ? pos + 2 : NULL;
}

char *source_name__last(const char *name)
{
	__autofree char *plain = canonical(name, false);
	const char *last = plain;

	for (const char *next; (next = next_component(plain, last));)
		last = next;
	return xstrdup(last);
}

/* "vector<*>" stands for any arguments, as "vector" does. */
static bool names_arguments(const char *typed)
{
	__autofree char *rest = xstrdup(typed);

	for (char *any; (any = strstr(rest, "<*>"));)
		memset(any, ' ', strlen("<*>"));
	return has_outside_operators(rest, "<");
}

enum name_match source_name__match(const char *typed, const char *full)
{
	bool has_arguments = names_arguments(typed);
	bool is_glob = source_name__is_glob(typed);
	__autofree char *wanted = canonical(typed, has_arguments);
	__autofree char *name = canonical(full, has_arguments);
	const char *given = typed + source_name__len(typed), *own = full + source_name__len(full);
	bool is_loose = *given && !is_qualified(given) && is_qualified(own);

	if (!signature_matches(given, own))
		return NAME_DIFFERS;
	for (const char *tail = name; tail; tail = next_component(name, tail)) {
		if (is_glob && !fnmatch(wanted, tail, 0))
			return NAME_MATCHES_WHOLE;
		if (!is_glob && streq(wanted, tail) && tail == name)
			return is_loose ? NAME_MATCHES_UNQUALIFIED : NAME_MATCHES_WHOLE;
		if (!is_glob && streq(wanted, tail))
			return is_loose ? NAME_MATCHES_TAIL_UNQUALIFIED : NAME_MATCHES_TAIL;
		if (text__after(typed, "::"))
			break;
	}
	return NAME_DIFFERS;
}
