// SPDX-License-Identifier: GPL-2.0-only
#include "loader/image/section.h"

#include <strings.h>
#include <sys/stat.h>

#include "arch/arch.h"
#include "base/alloc.h"
#include "base/near.h"
#include "base/strbuf.h"
#include "kernel/tracefs.h"
#include "probe/syntax/bpftrace.h"
#include "probe/syntax/spec.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyz"
#define DIGITS "0123456789"
#define TRACEPOINT_CHARS LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS "_-*?[]!"

enum libbpf_form {
	FORM_KPROBE,
	FORM_SYSCALL,
	FORM_UPROBE,
	FORM_USDT,
	FORM_TRACEPOINT,
	FORM_BTF,
	FORM_RAW_TRACEPOINT,
	FORM_PERF_EVENT,
};

static const struct libbpf_name {
	const char *prefix;
	enum libbpf_form form;
	bool is_return, sleepable;
	enum bpf_attach_type attach_type;
} libbpf_names[] = {
	{ "kprobe", .form = FORM_KPROBE },
	{ "kretprobe", FORM_KPROBE, .is_return = true },
	{ "kprobe.multi", .form = FORM_KPROBE },
	{ "kretprobe.multi", FORM_KPROBE, .is_return = true },
	{ "ksyscall", .form = FORM_SYSCALL },
	{ "kretsyscall", FORM_SYSCALL, .is_return = true },
	{ "uprobe", .form = FORM_UPROBE },
	{ "uprobe.s", FORM_UPROBE, .sleepable = true },
	{ "uretprobe", FORM_UPROBE, .is_return = true },
	{ "uretprobe.s", FORM_UPROBE, .is_return = true, .sleepable = true },
	{ "uprobe.multi", .form = FORM_UPROBE },
	{ "uprobe.multi.s", FORM_UPROBE, .sleepable = true },
	{ "uretprobe.multi", FORM_UPROBE, .is_return = true },
	{ "uretprobe.multi.s", FORM_UPROBE, .is_return = true, .sleepable = true },
	{ "usdt", .form = FORM_USDT },
	{ "tracepoint", .form = FORM_TRACEPOINT },
	{ "tp", .form = FORM_TRACEPOINT },
	{ "fentry", FORM_BTF, .attach_type = BPF_TRACE_FENTRY },
	{ "fexit", FORM_BTF, .attach_type = BPF_TRACE_FEXIT },
	{ "tp_btf", FORM_BTF, .attach_type = BPF_TRACE_RAW_TP },
	{ "raw_tp", .form = FORM_RAW_TRACEPOINT },
	{ "raw_tracepoint", .form = FORM_RAW_TRACEPOINT },
	{ "perf_event", .form = FORM_PERF_EVENT },
};

static void set_text(char **field, const char *text)
{
	free(*field);
	*field = text ? xstrdup(text) : NULL;
}

struct error *section__parse_scope(const char *value, bool *scope_all)
{
	*scope_all = strcasecmp(value, "all") == 0;
	if (!*scope_all && strcasecmp(value, "target") != 0)
		return error__new(EINVAL, "scope is 'all' or 'target', not '%s'", value);
	return NULL;
}

/* perf looked only at the start of the value, so any word that starts like yes or no is taken. */
static struct error *parse_bool(const char *key, const char *value, bool *result)
{
	if (text__to_bool(value, result))
		return NULL;
	*result = strncasecmp(value, "y", 1) == 0 || value[0] == '1' ||
		  strncasecmp(value, "on", 2) == 0;
	if (*result || strncasecmp(value, "n", 1) == 0 || value[0] == '0' ||
	    strncasecmp(value, "of", 2) == 0)
		return NULL;
	return error__new(EINVAL, "%s is 'yes' or 'no', not '%s'", key, value);
}

static bool is_file(const char *start, const char *end)
{
	__autofree char *path = xstrndup(start, end - start);
	struct stat st;

	return stat(text__trim(path), &st) == 0 && S_ISREG(st.st_mode);
}

/*
 * Where the path at TEXT ends, which is at a SEPARATOR; or NULL. The path may hold that character
 * too if it is in double quotes, or if only the longer path leads to a file.
 */
static const char *find_path_end(const char *text, char separator)
{
	const char *start = text + strspn(text, " \t");
	const char *quote = *start == '"' ? strchr(start + 1, '"') : NULL;
	const char *first = strchr(quote ?: start, separator);

	if (quote || !first || !strchr(first + 1, separator) || is_file(start, first))
		return first;
	for (const char *end = first; (end = strchr(end + 1, separator));) {
		if (is_file(start, end))
			return end;
	}
	return first;
}

static char *unquote(char *path)
{
	size_t len = strlen(path);

	if (len < 2 || path[0] != '"' || path[len - 1] != '"')
		return path;
	path[len - 1] = '\0';
	return path + 1;
}

static struct error *set_file(char **file, char **other_file, const char *key, char *value)
{
	value = unquote(value);
	if (!*value)
		return error__new(EINVAL, "'%s=' needs a name after it", key);
	set_text(file, value);
	set_text(other_file, NULL);
	return NULL;
}

static struct error *set_exec(struct section *section, const char *key, char *value)
{
	section->names_file = true;
	return set_file(&section->exec, &section->module, key, value);
}

static struct error *set_module(struct section *section, const char *key, char *value)
{
	section->names_file = true;
	return set_file(&section->module, &section->exec, key, value);
}

static struct error *parse_negated_bool(const char *key, const char *value, bool *is_off)
{
	TRY(parse_bool(key, value, is_off));
	*is_off = !*is_off;
	return NULL;
}

static struct error *set_inlines(struct section *section, const char *key, char *value)
{
	return parse_negated_bool(key, value, &section->no_inlines);
}

static struct error *set_move(struct section *section, const char *key, char *value)
{
	return parse_negated_bool(key, value, &section->no_move);
}

static struct error *set_multi(struct section *section, const char *key, char *value)
{
	bool multi;

	TRY(parse_bool(key, value, &multi));
	section->multi = multi ? SECTION_MULTI_YES : SECTION_MULTI_NO;
	return NULL;
}

static struct error *set_force(struct section *section, const char *key, char *value)
{
	return parse_bool(key, value, &section->force);
}

static struct error *set_scope(struct section *section, const char *key __maybe_unused, char *value)
{
	return section__parse_scope(value, &section->scope_all);
}

static struct error *set_lbr(struct section *section, const char *key, char *value)
{
	return parse_bool(key, value, &section->lbr);
}

static struct error *set_key(struct section *section, const char *key __maybe_unused, char *value)
{
	set_text(&section->key, value);
	return NULL;
}

static struct error *parse_place(struct section *section, const char *text);

/* The keys so far hold for a start too. */
static struct error *add_start(struct section *section, const char *key, char *value)
{
	struct section *start = array__push(&section->starts);

	*start = (struct section){ .names_file = section->names_file,
				   .no_inlines = section->no_inlines,
				   .no_move = section->no_move,
				   .multi = section->multi };
	set_text(&start->exec, section->exec);
	set_text(&start->module, section->module);
	set_text(&start->key, section->key);
	set_text(&start->text, value);
	if (!*value)
		return error__new(EINVAL, "'%s=' needs a place after it", key);
	return error__wrap(parse_place(start, value), "%s=", key);
}

static const struct section_key {
	const char *name;
	/* KEY is as the user spelled it. The function may change VALUE. */
	struct error *(*set)(struct section *section, const char *key, char *value);
	bool takes_file; /* so its value may contain a semicolon */
	bool is_alias;   /* of the row before */
	bool is_short;   /* the names of many events look like misspellings of it */
} section_keys[] = {
	{ "exec", set_exec, .takes_file = true },
	{ "target", set_exec, .takes_file = true, .is_alias = true },
	{ "module", set_module, .takes_file = true },
	{ "inlines", .set = set_inlines },
	{ "move", .set = set_move },
	{ "multi", .set = set_multi },
	{ "force", .set = set_force },
	{ "scope", .set = set_scope },
	{ "lbr", .set = set_lbr },
	{ "from", add_start, .is_short = true },
	{ "key", set_key, .is_short = true },
};

/* With IS_LOOSE, a misspelling of a key finds it too. Returns NULL if there is no such key. */
static const struct section_key *find_key(const char *name, bool is_loose)
{
	for (size_t i = 0; name && i < ARRAY_SIZE(section_keys); i++) {
		const struct section_key *key = &section_keys[i];

		if (strcasecmp(name, key->name) == 0 ||
		    (is_loose && !key->is_short && strlen(name) > 2 &&
		     near_names__is_close(name, key->name)))
			return key;
	}
	return NULL;
}

static void ignore_key(struct section *section, const char *name)
{
	STRBUF(warning);

	strbuf__addf(&warning, "the key '%s' is unknown and ignored; the keys are", name);
	for (size_t i = 0; i < ARRAY_SIZE(section_keys); i++) {
		const struct section_key *key = &section_keys[i];
		const char *separator = i + 1 == ARRAY_SIZE(section_keys) ? " and " : ", ";

		if (key->is_alias)
			strbuf__addf(&warning, " (or %s)", key->name);
		else
			strbuf__addf(&warning, "%s%s", i ? separator : " ", key->name);
		if (key->takes_file && !section->slip && near_names__is_close(name, key->name))
			section->slip = xasprintf("the key '%s' was ignored: did you mean '%s'?",
						  name, key->name);
	}
	strlist__add(&section->warnings, warning.data);
}

static struct error *parse_option(struct section *section, char *piece)
{
	char *value = piece;
	const char *name = text__trim(strsep(&value, "="));
	const struct section_key *key = find_key(name, false);

	if (!value) {
		__autofree char *warning = xasprintf(
			"'%s' is not KEY=VALUE, and is ignored; for its lines, write '%s;*TEXT*'",
			name, name);

		strlist__add(&section->warnings, warning);
		return NULL;
	}
	if (key)
		return key->set(section, name, text__trim(value));
	ignore_key(section, name);
	return NULL;
}

/* TEXT is a point and its arguments. */
static char *definition_of(const struct libbpf_name *name, const char *text)
{
	const char *end = point_text__end(text);

	return xasprintf("%.*s%s%s", (int)(end - text), text, name->is_return ? "%return" : "",
			 end);
}

static char *syscall_definition(const struct libbpf_name *name, const char *text)
{
	__autofree char *definition = definition_of(name, text);

	return xasprintf("sys_%.*s=%s%s", (int)strcspn(text, "%" TEXT_BLANKS), text,
			 ARCH_SYSCALL_PREFIX, definition);
}

static struct error *parse_user_point(struct section *section, const struct libbpf_name *name,
				      const char *rest)
{
	const char *colon = find_path_end(rest, ':');
	__autofree char *path = NULL;

	if (!colon || colon == rest || !colon[1] ||
	    (name->form == FORM_USDT && !strchr(colon + 1, ':')))
		return error__new(EINVAL, "the form is %s/PATH:%s", name->prefix,
				  name->form == FORM_USDT ? "PROVIDER:NAME" : "FUNCTION");
	section->names_file = true;
	set_text(&section->module, NULL);
	path = xstrndup(rest, colon - rest);
	set_text(&section->exec, unquote(path));
	section->is_usdt = name->form == FORM_USDT;
	if (section->is_usdt)
		section->target = xasprintf("%%%s $params", colon + 1);
	else
		section->target = definition_of(name, colon + 1);
	return NULL;
}

/* The file of -x does not apply there. One that the name itself gives does. */
static void put_in_kernel(struct section *section)
{
	section->space = PROBE_SPACE_KERNEL;
	if (!section->names_file)
		set_text(&section->exec, NULL);
}

static struct error *parse_libbpf(struct section *section, const struct libbpf_name *name,
				  const char *rest)
{
	const char *end = point_text__end(rest), *slash = memchr(rest, '/', end - rest);

	section->is_libbpf = section->force = true;
	section->is_pattern = strstr(name->prefix, ".multi");
	section->no_inlines |= section->is_pattern;
	section->sleepable = name->sleepable;
	section->attach_type = name->attach_type;
	switch (name->form) {
	case FORM_KPROBE:
		put_in_kernel(section);
		section->target = definition_of(name, rest);
		break;
	case FORM_SYSCALL:
		put_in_kernel(section);
		section->is_syscall = true;
		section->target = syscall_definition(name, rest);
		break;
	case FORM_UPROBE:
	case FORM_USDT:
		if (*rest)
			TRY(parse_user_point(section, name, rest));
		break;
	case FORM_TRACEPOINT:
		section->kind = SECTION_TRACEPOINT;
		section->prog_type = BPF_PROG_TYPE_TRACEPOINT;
		if (*rest && !slash)
			return error__new(EINVAL, "the form is %s/SYSTEM/NAME", name->prefix);
		if (slash)
			section->target =
				xasprintf("%.*s:%s", (int)(slash - rest), rest, slash + 1);
		break;
	case FORM_BTF:
	case FORM_RAW_TRACEPOINT:
		if (!*rest)
			return error__new(EINVAL, "the form is %s/NAME", name->prefix);
		section->kind = SECTION_LINK;
		section->prog_type = name->form == FORM_BTF ? BPF_PROG_TYPE_TRACING :
							      BPF_PROG_TYPE_RAW_TRACEPOINT;
		section->target = xstrdup(rest);
		break;
	case FORM_PERF_EVENT:
		section->kind = SECTION_PERF_EVENT;
		section->prog_type = BPF_PROG_TYPE_PERF_EVENT;
		section->target = xstrdup(rest);
		return NULL;
	}
	if (!*rest)
		section->kind = SECTION_UNATTACHED;
	return NULL;
}

static struct error *unknown_prefix(const char *prefix)
{
	NEAR_NAMES(near, prefix);
	STRLIST(known);
	__autofree char *list = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(libbpf_names); i++) {
		near_names__offer(&near, libbpf_names[i].prefix);
		strlist__add(&known, libbpf_names[i].prefix);
	}
	list = strlist__join(&known, ", ");
	return error__hint(
		near_names__hint(
			&near, error__new(EOPNOTSUPP, "'%s/' programs are not supported", prefix)),
		"the kinds are %s", list);
}

/* SYSTEM:NAME, as opposed to FUNCTION:LINE and the other probe points with a colon. */
static bool is_one_tracepoint(const char *text)
{
	size_t len = strspn(text, TRACEPOINT_CHARS);
	const char *name = text + len + 1;

	return len && text[len] == ':' && !name[strspn(name, TRACEPOINT_CHARS)] &&
	       name[strspn(name, DIGITS)];
}

/* Whether the point that TEXT starts with is a tracepoint, or a list of them. */
static bool is_tracepoint(const char *text)
{
	__autofree char *point = xstrndup(text, point_text__end(text) - text);
	STRLIST(items);

	point_text__split(point, &items);
	array__for_each(item, &items) {
		if (!is_one_tracepoint(*item))
			return false;
	}
	return true;
}

/* The kind that TEXT starts with, or NULL. */
static const struct libbpf_name *find_libbpf_name(const char *text)
{
	for (size_t i = 0; i < ARRAY_SIZE(libbpf_names); i++) {
		const char *rest = text__after(text, libbpf_names[i].prefix);

		if (rest && (*rest == '/' || !*rest))
			return &libbpf_names[i];
	}
	return NULL;
}

/* Whether the slash in TEXT is one of a source file's path, or of a Go package's. */
static bool has_path(const struct section *section, const char *text)
{
	__autofree char *point = xstrndup(text, point_text__end(text) - text);
	const char *colon = strchr(point, ':');

	if (*point == '.' || strchr(point, ';') || (colon && strspn(colon + 1, DIGITS)))
		return true;
	return strpbrk(strchrnul(point, '/'), section->exec ? ".*?[" : ".");
}

/* A group of dynamic events can have any name, even "k" or "kprobe". */
static bool is_in_tracefs(const char *text)
{
	__autofree char *system = xstrndup(text, strcspn(text, ":"));

	return is_tracepoint(text) && tracefs__has_system(system);
}

static struct error *use_bpftrace_place(struct section *section, struct bpftrace_place *place)
{
	bool in_kernel = place->kind == BPFTRACE_KPROBE;

	section->target = take_ptr(place->definition);
	if (place->kind == BPFTRACE_TRACEPOINT) {
		section->kind = SECTION_TRACEPOINT;
		section->prog_type = BPF_PROG_TYPE_TRACEPOINT;
		return is_tracepoint(section->target) ?
			       NULL :
			       error__new(EINVAL, "the form is tracepoint:SYSTEM:NAME");
	}
	section->space = in_kernel ? PROBE_SPACE_KERNEL : PROBE_SPACE_USER;
	set_text(in_kernel ? &section->exec : &section->module, NULL);
	if (place->file)
		set_text(in_kernel ? &section->module : &section->exec, place->file);
	return NULL;
}

static struct error *parse_main(struct section *section, const char *text)
{
	__cleanup(bpftrace_place__release) struct bpftrace_place place = { 0 };
	const struct libbpf_name *name = find_libbpf_name(text);
	size_t len = strspn(text, LETTERS "_.");
	__autofree char *prefix = xstrndup(text, len);
	const char *point = probe_spec__point_start(text);
	__autofree char *event = xstrndup(text, strcspn(text, "="));

	section->prog_type = BPF_PROG_TYPE_KPROBE;
	if (name)
		return parse_libbpf(section, name, text + len + !!text[len]);
	TRY(bpftrace_place__parse(text, &place));
	if (place.kind && !is_in_tracefs(text))
		return use_bpftrace_place(section, &place);
	if (len && text[len] == '/' && !has_path(section, text))
		return unknown_prefix(prefix);
	if (text[0] == '!' && !is_tracepoint(text + 1))
		return error__new(EINVAL, "'!' must be followed by SYSTEM:NAME");
	if (point != text && text__is_identifier(text__trim(event)) && is_tracepoint(point)) {
		section->event = xstrdup(text__trim(event));
		text = point;
		len = 0;
	}
	if (is_tracepoint(text)) {
		section->kind = text[0] == '!' ? SECTION_UNATTACHED : SECTION_TRACEPOINT;
		section->prog_type = BPF_PROG_TYPE_TRACEPOINT;
	}
	if (!section->slip && !section->names_file && text[len] == '=' &&
	    (streq(prefix, "exec") || streq(prefix, "target") || streq(prefix, "module")))
		section->slip = xasprintf(
			"no place follows '%s=', so it was taken for an event's name: write '%s;FUNCTION'",
			prefix, text);
	section->target = xstrdup(text);
	return NULL;
}

static struct error *parse_place(struct section *section, const char *text)
{
	TRY(parse_main(section, text));
	if (section->kind != SECTION_PROBE && !section->names_file)
		set_text(&section->exec, NULL);
	return NULL;
}

/* The KEY of the piece at TEXT, to be freed; NULL if the piece is not KEY=VALUE. */
static char *key_of(const char *text)
{
	size_t len = strcspn(text, "=;");
	__autofree char *key = xstrndup(text, len);

	return text[len] == '=' ? xstrdup(text__trim(key)) : NULL;
}

static bool is_option(const char *text, bool is_loose)
{
	__autofree char *key = key_of(text);

	return find_key(key, is_loose) != NULL;
}

/* What closes the quote or the parenthesis at OPEN; or OPEN itself if nothing does. */
static const char *find_closing(const char *open)
{
	size_t depth = 0;
	char quote = 0;

	for (const char *at = open; *at; at++) {
		if (quote && *at == '\\' && at[1])
			at++;
		else if (quote)
			quote = *at == quote ? 0 : quote;
		else if (*at == '"' || *at == '\'')
			quote = *at;
		else
			depth += (*at == '(') - (*at == ')');
		if (!quote && !depth)
			return at;
	}
	return open;
}

/* The semicolon that ends the piece at TEXT; or NULL. Arguments, after a blank, may enclose one. */
static const char *find_piece_end(const char *text)
{
	const char *at = text + strspn(text, TEXT_BLANKS);

	for (at += strcspn(at, ";" TEXT_BLANKS); *at && *at != ';'; at++) {
		if (strchr("(\"'", *at))
			at = find_closing(at);
	}
	return *at ? at : NULL;
}

/*
 * Whether TEXT is POINT;PATTERN, and not a piece to be ignored and then a place. A pattern matches
 * a whole line, so it has a wildcard or a statement's punctuation.
 */
static bool is_point_with_pattern(const char *text, const char *semicolon)
{
	const char *rest = semicolon + 1 + strspn(semicolon + 1, TEXT_BLANKS);
	__autofree char *pattern = xstrndup(rest, strcspn(rest, TEXT_BLANKS));
	__autofree char *piece = xstrndup(text, semicolon - text);
	char *value = strchr(piece, '=');
	bool flag;

	for (const char *at = semicolon; at; at = find_piece_end(at + 1)) {
		if (is_option(at + 1, false))
			return false;
	}
	if (!*rest || !*text__trim(piece) || is_option(text, true) || find_libbpf_name(rest))
		return false;
	if (find_libbpf_name(piece + strspn(piece, TEXT_BLANKS)))
		return true;
	if (!value)
		return strpbrk(pattern, "*?[;(){}<>&|!,+-");
	/* It may also be a key that is unknown, whose value would then hardly be a function. */
	value = text__trim(value + 1);
	if (!*value || strspn(value, DIGITS) || text__to_bool(value, &flag) ||
	    is_tracepoint(pattern))
		return false;
	return strpbrk(pattern, "?[;") || (strchr(pattern, '*') && !strstr(pattern, ".(*"));
}

/*
 * Whether TEXT is an event that is called "from" or "key", at a line with a pattern. A span has its
 * "from=" before any last "key=", and its end seldom starts with a star.
 */
static bool is_named_like_key(const struct strlist *pieces, const char *text, const char *semicolon)
{
	const char *pattern = semicolon + 1;
	size_t len = strcspn(pattern, TEXT_BLANKS);

	array__for_each(piece, pieces) {
		if (text__after(*piece, "from="))
			return false;
	}
	if (strcspn(text, TEXT_BLANKS) < (size_t)(semicolon - text) || strstr(pattern, "from=") ||
	    strstr(pattern, ";key="))
		return false;
	return text__after(text, "key=") ? strcspn(pattern, "*?[;") < len :
					   text__after(text, "from=") && *pattern == '*';
}

static void split_at_semicolons(struct strlist *pieces, const char *text)
{
	while (*text) {
		__autofree char *key = key_of(text), *piece = NULL;
		const struct section_key *known = find_key(key, false);
		bool has_file = known && known->takes_file;
		const char *end =
			has_file ? find_path_end(strchr(text, '=') + 1, ';') : find_piece_end(text);

		if (!end || is_point_with_pattern(text, end) ||
		    is_named_like_key(pieces, text, end))
			end = text + strlen(text);
		piece = xstrndup(text, end - text);
		if (*text__trim(piece))
			strlist__add(pieces, text__trim(piece));
		text = end + !!*end;
	}
}

struct error *section__parse(struct section *section, const char *name, const char *exec)
{
	STRLIST(pieces);

	if (name[0] == '?') {
		section->kind = SECTION_SKIPPED;
		section->prog_type = BPF_PROG_TYPE_KPROBE;
		return NULL;
	}
	set_text(&section->exec, exec);
	if (strchr(name, '\n'))
		strlist__split(&pieces, name, "\n");
	else
		split_at_semicolons(&pieces, name);
	if (!pieces.nr)
		return error__new(EINVAL, "the name does not say where to probe");
	for (size_t i = 0; i + 1 < pieces.nr; i++)
		TRY(parse_option(section, pieces.v[i]));
	if (section->lbr)
		put_in_kernel(section);
	TRY(parse_place(section, pieces.v[pieces.nr - 1]));
	if (section->lbr && section->kind != SECTION_TRACEPOINT &&
	    (section->kind != SECTION_PROBE || section->exec || section->space == PROBE_SPACE_USER))
		return error__hint(error__new(EINVAL, "lbr=yes is for kprobes and tracepoints"),
				   "sampling events get branch records with -b or -j");
	return NULL;
}

void section__release(struct section *section)
{
	array__for_each(start, &section->starts)
		section__release(start);
	array__release(&section->starts);
	free(section->key);
	free(section->text);
	free(section->event);
	free(section->target);
	free(section->exec);
	free(section->module);
	free(section->slip);
	strlist__release(&section->warnings);
}
