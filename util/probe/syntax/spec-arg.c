// SPDX-License-Identifier: GPL-2.0-only
/* One argument of a definition: [NAME=]VALUE[:TYPE][@user]. */
#include "probe/syntax/spec-arg.h"

#include <ctype.h>

#include "arch/regs.h"
#include "base/text.h"
#include "dwarf/source-path.h"

#define MAX_STEPS 24
#define MAX_STACK_SLOT 2048
#define MAX_ARG_NUMBER 64

/* Letters, digits, '_', "::" and, for names in other scripts, all that is not ASCII. */
static size_t name_length(const char *text)
{
	size_t len = 0;

	while (isalnum((u8)text[len]) || text[len] == '_' || (u8)text[len] >= 0x80 ||
	       text__after(text + len, "::"))
		len += text[len] == ':' ? 2 : 1;
	return len;
}

/* With or without a sign. A value past 2^63 wraps, as an address does. */
static bool parse_number(const char *text, s64 *value)
{
	bool negative = *text == '-';
	u64 magnitude;

	if (!text__c_to_u64(text + (negative || *text == '+'), &magnitude))
		return false;
	*value = (s64)(negative ? -magnitude : magnitude);
	return true;
}

static struct error *parse_bits(char *text, struct arg_spec *arg)
{
	const char *width_text = strsep(&text, "@"), *first_text = strsep(&text, "/");
	u64 width, first, size;

	if (!text || !text__to_u64(width_text, &width) || !text__to_u64(first_text, &first) ||
	    !text__to_u64(text, &size) || size < 8 || size > 64 || (size & (size - 1)) || !width ||
	    width > size || first > size - width)
		return error__new(
			EINVAL,
			"a bit-field is bWIDTH@FIRST/SIZE, and lies within SIZE bits: 8, 16, 32 or 64");
	arg->cast = CAST_BITS;
	arg->type = (struct value_type){ .kind = VALUE_UNSIGNED, .size = size / 8 };
	arg->bit_first = first;
	arg->bit_width = width;
	return NULL;
}

static struct error *parse_type(char *text, struct arg_spec *arg)
{
	for (char *at = text; *at; at++)
		*at = (char)tolower((u8)*at);
	if (value_type__parse(text, &arg->type)) {
		arg->cast = CAST_TYPE;
	} else if (streq(text, "string") || streq(text, "ustring")) {
		arg->cast = *text == 'u' ? CAST_USTRING : CAST_STRING;
	} else if (streq(text, "u") || streq(text, "s") || streq(text, "x")) {
		arg->cast = CAST_KIND;
		arg->type.kind = *text == 'u' ? VALUE_UNSIGNED :
				 *text == 's' ? VALUE_SIGNED :
						VALUE_HEX;
	} else if (*text == 'b' && isdigit((u8)text[1])) {
		return parse_bits(text + 1, arg);
	} else {
		return error__hint(
			error__new(EINVAL, "there is no type '%s'", text),
			"the types are u8 to u64, s8 to s64, x8 to x64, u, s, x, string, ustring and bWIDTH@FIRST/SIZE");
	}
	return NULL;
}

static struct error *parse_steps(char *text, struct arg_spec *arg)
{
	while (*text) {
		size_t skip = *text == '.' ? 1 : text__after(text, "->") ? 2 : 0;
		size_t len = name_length(text + skip);
		char *close = strchr(text, ']');
		s64 index;

		if (arg->steps.nr == MAX_STEPS)
			return error__new(E2BIG, "it has more than %d members and indexes",
					  MAX_STEPS);
		if (skip && len) {
			array__add(&arg->steps, { .member = xstrndup(text + skip, len) });
			text += skip + len;
			continue;
		}
		if (*text != '[' || !close)
			return error__new(EINVAL, "expected ->MEMBER, .MEMBER or [INDEX] at '%s'",
					  text);
		*close = '\0';
		if (!parse_number(text + 1, &index) || index != (s32)index)
			return error__new(EINVAL, "the index '%s' is not a 32-bit number",
					  text + 1);
		array__add(&arg->steps, { .index = index });
		text = close + 1;
	}
	return NULL;
}

/* In VAR@FILE, members and indexes may also follow the file. Returns where its name ends. */
static char *find_file_end(char *file)
{
	/* "x@parser.y.c" is a file's name, though it could be read as the member c. */
	if (source_path__has_source_suffix(file) && !strstr(file, "->") && !strstr(file, "]."))
		return file + strlen(file);
	for (char *at = file; *at; at++) {
		__autofree char *name = xstrndup(file, at - file);

		if ((*at == '.' || *at == '[' || text__after(at, "->")) &&
		    source_path__has_source_suffix(name))
			return at;
	}
	return file + strlen(file);
}

static struct error *parse_variable(char *text, struct arg_spec *arg)
{
	size_t len = name_length(text);
	char *file = strchr(text, '@'), *end;

	if (!len || isdigit((u8)*text))
		return error__hint(
			error__new(
				EINVAL,
				"it is not a variable, %%REGISTER, $NAME, @SYMBOL, \\NUMBER or +OFFSET(...)"),
			"an argument has no blanks in it; a constant is written \\5");
	arg->kind = ARG_VARIABLE;
	arg->symbol = xstrndup(text, len);
	if (!file)
		return parse_steps(text + len, arg);
	*file++ = '\0';
	end = find_file_end(file);
	arg->file = xstrndup(file, end - file);
	if (!strchr(arg->file, '.'))
		return error__new(EINVAL, "'@%s' is neither @user nor a source file", file);
	return parse_steps(text + len, arg) ?: parse_steps(end, arg);
}

static struct error *parse_special(char *text, struct arg_spec *arg)
{
	const char *rest;
	u64 number;

	if (text__after(text, "$retval")) {
		arg->kind = ARG_RETVAL;
		return parse_steps(text + strlen("$retval"), arg);
	}
	if (streq(text, "$params") || streq(text, "$vars")) {
		arg->kind = text[1] == 'p' ? ARG_PARAMS : ARG_VARS;
	} else if (streq(text, "$duration")) {
		arg->kind = ARG_DURATION;
	} else if (strcasecmp(text, "$comm") == 0) {
		arg->kind = ARG_COMM;
	} else if ((rest = text__after(text, "$arg"))) {
		if (!text__to_u64(rest, &number) || !number || number > MAX_ARG_NUMBER)
			return error__new(EINVAL, "arguments are numbered from $arg1 to $arg%d",
					  MAX_ARG_NUMBER);
		arg->kind = ARG_NUMBERED;
		arg->value = (s64)number;
	} else if ((rest = text__after(text, "$stack"))) {
		arg->kind = ARG_REGISTER;
		arg->value = arch__sp_reg();
		if (!*rest)
			return NULL;
		if (!text__to_u64(rest, &number) || number > MAX_STACK_SLOT)
			return error__new(EINVAL, "slots are numbered from $stack0 to $stack%d",
					  MAX_STACK_SLOT);
		array__add(&arg->reads, { .offset = 8 * (s64)number, .is_stack_slot = true });
	} else {
		return error__hint(
			error__new(EINVAL, "there is no '%s'", text),
			"there are $retval, $argN, $stack, $stackN, $comm, $duration, $params and $vars");
	}
	return NULL;
}

/* @ADDRESS, @+FILE_OFFSET or @SYMBOL[+-OFFSET][@FILE]: the memory there. */
static struct error *parse_memory(char *text, struct arg_spec *arg)
{
	char *file = strrchr(text, '@');
	struct arg_read read = { 0 };
	size_t len;
	bool ok;

	if (file && !isdigit((u8)*text) && *text != '+' && source_path__has_source_suffix(file)) {
		*file = '\0';
		arg->file = xstrdup(file + 1);
	}
	len = strcspn(text, "+-");
	if (isdigit((u8)*text) || *text == '+') {
		arg->kind = *text == '+' ? ARG_FILE_OFFSET : ARG_IMMEDIATE;
		ok = parse_number(text, &arg->value);
	} else {
		arg->kind = ARG_SYMBOL;
		arg->symbol = xstrndup(text, len);
		ok = len && (!text[len] || parse_number(text + len, &read.offset));
	}
	array__add(&arg->reads, read);
	return ok ? NULL :
		    error__new(EINVAL, "expected @SYMBOL[+OFFSET], @ADDRESS or @+FILE_OFFSET");
}

static struct error *parse_register(const char *name, struct arg_spec *arg)
{
	STRBUF(known);

	arg->kind = ARG_REGISTER;
	arg->value = arch__reg_by_name(name);
	if (arg->value >= 0)
		return NULL;
	for (unsigned int reg = 0; arch__reg_name(reg); reg++)
		strbuf__addf(&known, " %%%s", arch__reg_name(reg));
	return error__hint(error__new(EINVAL, "probes cannot see a register '%%%s'", name),
			   "they see%s", strbuf__str(&known));
}

static struct error *parse_base(char *text, struct arg_spec *arg)
{
	switch (*text) {
	case '%':
		return parse_register(text + 1, arg);
	case '$':
		return parse_special(text, arg);
	case '@':
		return parse_memory(text + 1, arg);
	case '\\':
		arg->kind = ARG_IMMEDIATE;
		if (!parse_number(text + 1, &arg->value))
			return error__new(EINVAL, "the constant '%s' is not a number", text + 1);
		return NULL;
	default:
		return parse_variable(text, arg);
	}
}

/* A base inside any number of +OFFSET(...), +uOFFSET(...) or their negatives. */
static struct error *parse_value(char *text, struct arg_spec *arg)
{
	struct arg_read outer[MAX_STEPS];
	size_t nr = 0;

	while (*text == '+' || *text == '-') {
		char *open = strchr(text, '('), *last = text + strlen(text) - 1;
		bool is_user = text[1] == 'u';
		u64 offset;

		if (nr == MAX_STEPS)
			return error__new(E2BIG, "it has more than %d reads", MAX_STEPS);
		if (!open || *last != ')')
			return error__new(EINVAL, "expected +OFFSET(VALUE) at '%s'", text);
		*open = *last = '\0';
		if (!text__c_to_u64(text + 1 + is_user, &offset) || offset > INT32_MAX)
			return error__new(EINVAL, "the offset '%s' is not a 32-bit number", text);
		outer[nr++] =
			(struct arg_read){ .offset = *text == '-' ? -(s64)offset : (s64)offset,
					   .user_memory = is_user };
		text = open + 1;
	}
	TRY(parse_base(text, arg));
	while (nr)
		array__add(&arg->reads, outer[--nr]);
	return NULL;
}

static bool cut_suffix(char *text, const char *suffix)
{
	if (!text__ends_with(text, suffix) || streq(text, suffix))
		return false;
	text[strlen(text) - strlen(suffix)] = '\0';
	return true;
}

static struct error *check_combination(const struct arg_spec *arg)
{
	bool is_list = arg->kind == ARG_PARAMS || arg->kind == ARG_VARS;

	if (is_list && (arg->name || arg->cast || arg->reads.nr || arg->user_memory))
		return error__new(EINVAL, "it stands for several values, so it must stand alone");
	if (arg->kind == ARG_DURATION && (arg->reads.nr || arg->cast > CAST_KIND))
		return error__new(EINVAL, "$duration can only be an integer");
	if (arg->kind == ARG_COMM && (arg->reads.nr || (arg->cast && arg->cast != CAST_STRING)))
		return error__new(EINVAL, "$comm can only be a string");
	return NULL;
}

static struct error *parse_arg(char *text, struct arg_spec *arg)
{
	char *equals = text + strcspn(text, "=@"), *colon;

	if (*equals == '=') {
		arg->name = xstrndup(text, equals - text);
		if (!text__is_identifier(arg->name) || strlen(arg->name) > PROBE_ARG_NAME_MAX)
			return error__new(
				EINVAL, "the name must be a C identifier of at most %d characters",
				PROBE_ARG_NAME_MAX);
		text = equals + 1;
	}
	arg->user_memory = cut_suffix(text, "@user");
	colon = strrchr(text, ':');
	if (colon && colon > text && colon[-1] != ':') {
		*colon = '\0';
		TRY(parse_type(colon + 1, arg));
		arg->user_memory |= cut_suffix(text, "@user");
	}
	TRY(parse_value(text, arg));
	return check_combination(arg);
}

struct error *arg_spec__parse(const char *text, struct arg_spec *arg)
{
	__autofree char *copy = xstrdup(text);

	arg->text = xstrdup(text);
	return error__wrap(parse_arg(copy, arg), "bad argument '%s'", text);
}

void arg_spec__release(struct arg_spec *arg)
{
	array__for_each(step, &arg->steps)
		free((char *)step->member);
	array__release(&arg->steps);
	array__release(&arg->reads);
	free(arg->text);
	free(arg->name);
	free(arg->symbol);
	free(arg->file);
}
