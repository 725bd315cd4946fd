// SPDX-License-Identifier: GPL-2.0-only
#include "probe/syntax/spec-point.h"

#include "base/strbuf.h"
#include "dwarf/source-path.h"

#define MAX_ITEMS 256

/* The length of a C++ operator's name at AT, such as "operator<<" or "operator new"; or 0. */
static size_t operator_length(const char *text, const char *at)
{
	static const char *const names[] = {
		"<=>", "<<=", ">>=", "->*",    "()",        "[]",   "<<",      ">>", "<=",
		">=",  "==",  "!=",  "&&",     "||",        "++",   "--",      "->", "+=",
		"-=",  "*=",  "/=",  "%=",     "&=",        "|=",   "^=",      "+",  "-",
		"*",   "/",   "%",   "&",      "|",         "^",    "~",       "!",  "=",
		"<",   ">",   ",",   " new[]", " delete[]", " new", " delete",
	};
	const char *rest = text__after(at, "operator");

	if (!rest || (at > text && text__is_word_char(at[-1])) || text__after(rest, "%return"))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (text__after(rest, names[i]))
			return rest - at + strlen(names[i]);
	}
	return 0;
}

const char *point_text__find(const char *text, const char *stops)
{
	bool quoted = false;
	size_t depth = 0;
	const char *at;

	for (at = text; *at; at++) {
		size_t skip = quoted ? 0 : operator_length(text, at);

		if (skip)
			at += skip - 1;
		else if ((*at == '\\' && at[1]) || text__after(at, "::") || text__after(at, "->"))
			at++;
		else if (*at == '%' && at > text && isdigit((u8)at[1]) && isxdigit((u8)at[2]))
			continue; /* Go's escape in a package's path, as in "yaml%2ev3" */
		else if (*at == '"')
			quoted = !quoted;
		else if (quoted)
			continue;
		else if (strchr("(<[{", *at))
			depth++;
		else if (depth && strchr(")>]}", *at))
			depth--;
		else if (!depth && strchr(stops, *at))
			break;
	}
	return at;
}

static const char *find_item_end(const char *text)
{
	const char *end = point_text__find(text, ",;" TEXT_BLANKS), *rest;

	/* A method's signature goes on after its parameters. */
	rest = end > text && end[-1] == ')' ? text__after(end, " const") : NULL;
	if (rest && !text__is_word_char(*rest))
		end = point_text__find(rest, ",;" TEXT_BLANKS);
	if (*end != ';')
		return end;
	rest = end[1] == '"' ? strchr(end + 2, '"') : NULL;
	if (rest && (!rest[1] || strchr(TEXT_BLANKS, rest[1])))
		return rest + 1;
	return end + strcspn(end, TEXT_BLANKS);
}

const char *point_text__end(const char *text)
{
	const char *end = find_item_end(text);

	while (*end == ',')
		end = find_item_end(end + 1 + strspn(end + 1, TEXT_BLANKS));
	return end;
}

void point_text__split(const char *text, struct strlist *items)
{
	for (;;) {
		const char *end = point_text__find(text, ",;");
		__autofree char *item = *end == ',' ? xstrndup(text, end - text) : xstrdup(text);

		strlist__add(items, text__trim(item));
		if (*end != ',')
			return;
		text = end + 1;
	}
}

/* Copies a name, less its quotes and escapes. */
static char *unquote(const char *from, const char *to)
{
	STRBUF(name);

	for (; from < to; from++) {
		if (*from == '\\' && from + 1 < to)
			strbuf__addch(&name, *++from);
		else if (*from != '"')
			strbuf__addch(&name, *from);
	}
	return strbuf__detach(&name);
}

static struct error *parse_marker(const char *text, struct point_spec *point)
{
	const char *colon = strchr(text, ':');

	point->provider = colon ? xstrndup(text, colon - text) : xstrdup("*");
	point->marker = xstrdup(colon ? colon + 1 : text);
	if (!*point->provider || !*point->marker || strpbrk(point->marker, ":%+;@"))
		return error__new(EINVAL,
				  "a marker is written %%PROVIDER:NAME, with nothing after it");
	return NULL;
}

/* What follows '@' is a file, unless it looks like the version of a symbol. */
static struct error *parse_scope(const char *from, const char *to, struct point_spec *point)
{
	bool is_default = *from == '@' && from < to;
	char *text = unquote(from + is_default, to);
	const char *dot = strrchr(text, '.');
	bool is_file = strchr(text, '/') || text__is_glob(text) || (dot && isalpha((u8)dot[1]));
	char **slot = is_file && !is_default ? &point->file : &point->version;
	bool is_repeat = *slot;

	free(*slot);
	*slot = text;
	if (!*text || is_repeat)
		return error__new(EINVAL, "'@' takes one source file or symbol version");
	return NULL;
}

static struct error *explain_bad_line(const char *text, const struct point_spec *point)
{
	struct error *err = error__new(EINVAL, "'%s' is not a line number", text);

	if (!*text || isdigit((u8)*text) || source_path__has_source_suffix(point->function))
		return err;
	if (streq(point->function, "syscalls"))
		return error__hint(
			err,
			"a tracepoint has no %%return; write --from syscalls:sys_enter_NAME --to syscalls:sys_exit_NAME");
	return error__hint(err, "a function of a program or library is written 'exec=%s;%s'",
			   point->function, point_text__find(point->text, ":") + 1);
}

static struct error *parse_suffix(char kind, const char *text, struct point_spec *point)
{
	u64 line;

	if (point->has_offset || point->has_line || point->is_return)
		return error__new(EINVAL,
				  "only one of +OFFSET, :LINE, ;PATTERN and %%return can be given");
	switch (kind) {
	case '+':
		point->has_offset = true;
		if (!text__c_to_u64(text, &point->offset))
			return error__new(EINVAL, "the offset '%s' is not a number", text);
		return NULL;
	case ':':
		if (!text__to_u64(text, &line) || line > INT32_MAX)
			return explain_bad_line(text, point);
		point->has_line = true;
		point->line = line;
		return NULL;
	case ';':
		/* Only quotes can have kept a blank in it. */
		point->pattern = *text == '"' && strpbrk(text, TEXT_BLANKS) ?
					 xstrndup(text + 1, strlen(text) - 2) :
					 xstrdup(text);
		return *text ? NULL : error__new(EINVAL, "the pattern after ';' is empty");
	default:
		point->is_return = true;
		if (strcasecmp(text, "return") != 0)
			return error__hint(error__new(EINVAL, "'%%%s' is not known", text),
					   "did you mean '%%return'?");
		return NULL;
	}
}

/* Go's linker writes the package "gopkg.in/yaml.v3" as "gopkg.in/yaml%2ev3". */
static void escape_go_version(char **function)
{
	char *name = *function, *slash = memrchr(name, '/', strcspn(name, "(["));
	char *dot = slash ? strchr(slash, '.') : NULL;
	size_t nr_digits = dot && dot[1] == 'v' ? strspn(dot + 2, "0123456789") : 0;

	if (!nr_digits || dot[2 + nr_digits] != '.')
		return;
	*function = xasprintf("%.*s%%2e%s", (int)(dot - name), name, dot + 1);
	free(name);
}

/* Decides whether the first word is a function, a file or an address. */
static struct error *settle_name(struct point_spec *point)
{
	bool wants_line = point->has_line || point->pattern;
	char *at = strchr(point->function, '@');

	if (at && !point->version && !source_path__has_source_suffix(point->function)) {
		point->version = xstrdup(at + strspn(at, "@"));
		*at = '\0';
	}
	if (strncasecmp(point->function, "0x", 2) == 0) {
		if (!text__c_to_u64(point->function, &point->address))
			return error__new(EINVAL, "'%s' is not an address", point->function);
		if (wants_line || point->has_offset || point->file || point->version)
			return error__new(EINVAL, "an address takes only %%return after it");
		point->has_address = true;
		free(take_ptr(point->function));
	} else if (!*point->function) {
		if (!point->file || !wants_line)
			return error__new(EINVAL, "it names no function");
		free(take_ptr(point->function));
	} else if (wants_line && !point->file && source_path__has_source_suffix(point->function)) {
		point->file = take_ptr(point->function);
	} else {
		escape_go_version(&point->function);
	}
	return NULL;
}

static struct error *parse_point(const char *text, struct point_spec *point)
{
	static const char marks[] = "@+:;%";
	const char *at = point_text__find(text, marks), *end;

	if (*text == '%')
		return parse_marker(text + 1, point);
	point->function = unquote(text, at);
	for (; *at; at = end) {
		__autofree char *suffix = NULL;

		if (*at == '@') {
			end = point_text__find(at + 1 + (at[1] == '@'), marks);
			TRY(parse_scope(at + 1, end, point));
			continue;
		}
		end = at + 1 + (*at == ';' ? strlen(at + 1) : strcspn(at + 1, marks));
		suffix = xstrndup(at + 1, end - at - 1);
		TRY(parse_suffix(*at, suffix, point));
	}
	return settle_name(point);
}

static struct error *parse_item(const char *text, struct point_spec *point)
{
	point->text = xstrdup(text);
	return parse_point(text, point);
}

static struct error *add_exclusion(const char *text, struct point_spec *list, bool *is_return)
{
	__cleanup(point_spec__release) struct point_spec point = { 0 };
	bool lacks_mark = list->marker && *text != '%';
	__autofree char *full = xasprintf("%s%s", lacks_mark ? "%" : "", text);

	TRY(parse_item(full, &point));
	if (list->marker)
		array__add(&list->excluded, xasprintf("%s:%s", point.provider, point.marker));
	else if (point_spec__is_function(&point) && !point.file && !point.version)
		strlist__add(&list->excluded, point.function);
	else
		return error__new(EINVAL, "'!' takes a function's name or a glob, not '%s'", text);
	*is_return = point.is_return;
	return NULL;
}

static struct error *add_item(const char *text, struct point_spec *list, bool *is_return)
{
	struct point_spec *item = array__push(&list->items);

	TRY(parse_item(text, item));
	*is_return = item->is_return;
	if (list->items.nr == 1 && item->marker)
		list->marker = xstrdup(item->marker);
	if (!item->marker != !list->marker)
		return error__hint(error__new(EINVAL, "a list has markers or functions, not both"),
				   "each marker of a list has its own '%%'");
	return NULL;
}

static struct error *spread_return(struct point_spec *list)
{
	array__for_each(item, &list->items) {
		if (item->marker || item->has_offset || item->has_line || item->pattern)
			return error__new(
				EINVAL,
				"%%return at the end holds for the whole list, and '%s' is no function",
				item->text);
		item->is_return = true;
	}
	return NULL;
}

static struct error *parse_list(const struct strlist *items, struct point_spec *list)
{
	bool has_return = false;

	if (items->nr > MAX_ITEMS)
		return error__hint(error__new(E2BIG, "the list has %zu items; the limit is %d",
					      items->nr, MAX_ITEMS),
				   "a glob can stand for any number of functions");
	array__for_each(item, items) {
		if (!**item || streq(*item, "!"))
			return error__new(EINVAL, "an item of the list is empty");
		if (**item == '!' && list->items.nr)
			TRY(add_exclusion(*item + 1, list, &list->is_return));
		else
			TRY(add_item(*item, list, &list->is_return));
		has_return |= list->is_return;
	}
	if (has_return && !list->is_return)
		return error__hint(
			error__new(EINVAL, "a list has entries or returns, not both"),
			"%%return at the end holds for the whole list, as in 'malloc,calloc%%return'");
	return has_return ? spread_return(list) : NULL;
}

struct error *point_spec__parse(const char *text, struct point_spec *point)
{
	STRLIST(items);

	point->text = xstrdup(text);
	point_text__split(text, &items);
	return error__wrap(items.nr > 1 ? parse_list(&items, point) : parse_point(text, point),
			   "bad probe point '%s'", text);
}

bool point_spec__is_function(const struct point_spec *point)
{
	point_spec__for_each(item, point) {
		if (!item->function || item->has_offset || item->has_line || item->pattern)
			return false;
	}
	return true;
}

void point_spec__release(struct point_spec *point)
{
	array__for_each(item, &point->items)
		point_spec__release(item);
	array__release(&point->items);
	strlist__release(&point->excluded);
	free(point->text);
	free(point->function);
	free(point->version);
	free(point->file);
	free(point->pattern);
	free(point->provider);
	free(point->marker);
}
