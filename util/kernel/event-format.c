// SPDX-License-Identifier: GPL-2.0-only
#include "kernel/event-format.h"

#include "base/text.h"

/* LINE is as in "field:char comm[16];	offset:8;	size:16;	signed:1;". */
static void parse_field(struct event_format *format, char *line)
{
	char *rest = (char *)text__after(line, "field:"), *type = strsep(&rest, ";");
	char *name = type ? strrchr(type, ' ') : NULL, *bounds;
	const char *offset = rest ? strstr(rest, "offset:") : NULL;
	const char *size = rest ? strstr(rest, "size:") : NULL;

	if (!name || !offset || !size)
		return;
	*name++ = '\0';
	bounds = name;
	strsep(&bounds, "[");
	format->is_syscall |= streq(name, "__syscall_nr");
	*array__push(&format->fields) = (struct event_field){
		.type = xstrdup(type),
		.name = xstrdup(name),
		.offset = strtoul(offset + strlen("offset:"), NULL, 10),
		.size = strtoul(size + strlen("size:"), NULL, 10),
		.is_signed = strstr(rest, "signed:1"),
		.is_array = bounds,
	};
}

void event_format__parse(struct event_format *format, const char *text)
{
	STRLIST(lines);

	format->text = xstrdup(text);
	strlist__split(&lines, text, "\n");
	array__for_each(line, &lines)
		parse_field(format, *line);
}

void event_format__release(struct event_format *format)
{
	array__for_each(field, &format->fields) {
		free(field->type);
		free(field->name);
	}
	array__release(&format->fields);
	free(take_ptr(format->text));
}

const struct event_field *event_format__copied_arg(const struct event_format *format,
						   const struct event_field *field)
{
	const char *name = format->is_syscall ? text__after(field->name, "__") : NULL;

	array__for_each(arg, &format->fields) {
		const char *suffix = name ? text__after(name, arg->name) : NULL;

		if (suffix && streq(suffix, "_val"))
			return arg;
	}
	return NULL;
}

bool event_format__is_text_arg(const struct event_format *format, const struct event_field *field)
{
	const struct event_field *last = format->fields.v + format->fields.nr - 1;

	/* Most of these pointers are to buffers. A "name" with a length is the host's. */
	if (format->is_syscall && streq(field->type, "char *"))
		return streq(field->name, "type") ||
		       (text__ends_with(field->name, "name") &&
			(field == last || !streq(field[1].name, "len")));
	return format->is_syscall && streq(field->type, "const char *") &&
	       !streq(field->name, "buf") && !streq(field->name, "u_msg_ptr");
}

/* TEXT is inside a pair. Returns its end if that is never closed. */
static const char *closing_parenthesis(const char *text)
{
	for (int depth = 0; *text && (*text != ')' || depth); text++)
		depth += (*text == '(') - (*text == ')');
	return text;
}

void event_format__make_printable(const char *text, struct strbuf *out)
{
	static const char macro[] = "__print_dynamic_array(";
	const char *call;

	while ((call = strstr(text, macro))) {
		const char *name = call + strlen(macro);
		int len = (int)strcspn(name, ",)");

		strbuf__add(out, text, call - text);
		strbuf__addf(out, "__print_hex(__get_dynamic_array(%.*s), ", len, name);
		strbuf__addf(out, "__get_dynamic_array_len(%.*s)", len, name);
		text = closing_parenthesis(name);
	}
	strbuf__addstr(out, text);
}

void event_format__narrow_syscall_arg(const char *type, u32 *size, bool *is_signed)
{
	static const struct {
		const char *type;
		u32 size;
		bool is_signed;
	} types[] = {
		{ "int", 4, true },           { "pid_t", 4, true },     { "clockid_t", 4, true },
		{ "key_t", 4, true },         { "mqd_t", 4, true },     { "timer_t", 4, true },
		{ "key_serial_t", 4, true },  { "__s32", 4, true },     { "rwf_t", 4, true },
		{ "long", 8, true },          { "off_t", 8, true },     { "loff_t", 8, true },
		{ "unsigned int", 4, false }, { "unsigned", 4, false }, { "u32", 4, false },
		{ "__u32", 4, false },        { "uid_t", 4, false },    { "gid_t", 4, false },
		{ "qid_t", 4, false },        { "umode_t", 2, false },
	};

	type = text__after(type, "const ") ?: type;
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		if (streq(type, types[i].type)) {
			*size = min(*size, types[i].size);
			*is_signed = types[i].is_signed;
		}
	}
}
