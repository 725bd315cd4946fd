// SPDX-License-Identifier: GPL-2.0-only
#include "loader/shared/format.h"

#define MAX_STRINGS_TOTAL 16384U
/*
 * How a print format prints a double quote in every version of libtraceevent. None undoes escapes
 * in an argument, older ones lack %c, and newer ones print a character as a number. But all print
 * the delimiter of __print_flags() between two flags with empty names. They also treat the next
 * field that they meet as a set of flags, so this names common_type, which nobody prints.
 */
#define QUOTE "__print_flags((REC->common_type ? 3 : 3), '\"', { 1, \"\" }, { 2, \"\" })"
#define MASK_FIELD "__probe_failed"
#define CUT_FIELD "__probe_cut"
#define TEXT_SUFFIX "__text"
#define STRING_TYPE "__data_loc char[]"

/* What a string's field holds. */
struct string_field {
	u16 offset, size;
};

static u32 field_size(struct value_type type)
{
	return value_type__is_string(type) ? sizeof(u32) : type.size;
}

u32 format__arg_offset(const struct probe_event *probe, size_t arg)
{
	u32 offset = FORMAT_ADDRESS_OFFSET + (probe_event__has_return_field(probe) ? 16 : 8);

	for (size_t i = 0; i < arg; i++)
		offset += field_size(probe->args.v[i].type);
	return offset;
}

u32 format__fixed_size(const struct probe_event *probe)
{
	return format__arg_offset(probe, probe_event__nr_fields(probe)) + sizeof(u64);
}

static u32 nr_strings(const struct probe_event *probe)
{
	u32 nr = 0;

	array__for_each(arg, &probe->args)
		nr += value_type__is_string(arg->type) && !arg->is_hidden;
	return nr;
}

u32 format__string_size(const struct probe_event *probe)
{
	return min(FORMAT_MAX_STRING_SIZE, MAX_STRINGS_TOTAL / max(nr_strings(probe), 1U));
}

u32 format__max_size(const struct probe_event *probe)
{
	return format__fixed_size(probe) + nr_strings(probe) * format__string_size(probe);
}

enum format_storage format__storage(const struct probe_arg *arg)
{
	enum value_display display = arg->style.display;

	if (value_type__is_counted(arg->type))
		return display == SHOW_PLAIN || display == SHOW_BYTES ? STORED_AS_BARE_TEXT :
									STORED_AS_TEXT;
	if (display == SHOW_SYMBOL || display == SHOW_IP || arg->style.is_named)
		return STORED_WITH_TEXT;
	return STORED_AS_FETCHED;
}

const struct probe_arg *format__first_rendered(const struct probe_event *probe)
{
	for (size_t i = 0; i < probe_event__nr_fields(probe); i++) {
		if (format__storage(&probe->args.v[i]) != STORED_AS_FETCHED)
			return &probe->args.v[i];
	}
	return NULL;
}

void format_reader__init(struct format_reader *reader, const struct probe_event *probe,
			 bool has_mask)
{
	*reader = (struct format_reader){
		.probe = probe,
		.has_mask = has_mask,
		.nr_fields = probe_event__nr_fields(probe),
		.fixed_size = format__fixed_size(probe) - (has_mask ? 0 : sizeof(u64)),
	};
	reader->stored_size = reader->fixed_size + sizeof(u64);
	for (size_t i = 0; i < reader->nr_fields; i++) {
		reader->offsets[i] = reader->text_offsets[i] = format__arg_offset(probe, i);
		if (format__storage(&probe->args.v[i]) != STORED_WITH_TEXT)
			continue;
		reader->text_offsets[i] = reader->stored_size;
		reader->stored_size += sizeof(struct string_field);
	}
}

const void *format_reader__field(const struct format_reader *reader, size_t index, const void *raw,
				 u32 raw_size, u32 *size)
{
	struct value_type type = reader->probe->args.v[index].type;
	const char *bytes = raw;
	struct string_field string;
	u64 failed = 0;

	if (reader->has_mask)
		memcpy(&failed, bytes + reader->fixed_size - sizeof(failed), sizeof(failed));
	if (failed >> index & 1)
		return NULL;
	*size = type.size;
	if (!value_type__is_string(type))
		return bytes + reader->offsets[index];
	memcpy(&string, bytes + reader->offsets[index], sizeof(string));
	*size = string.size;
	/* The kernel gives a string that it could not read no bytes. */
	if ((!string.size && !reader->has_mask) || string.offset + string.size > raw_size)
		return NULL;
	return bytes + string.offset;
}

static void add_field(struct strbuf *out, const char *type, const char *name, u32 offset, u32 size,
		      bool is_signed)
{
	strbuf__addf(out, "\tfield:%s %s;\toffset:%u;\tsize:%u;\tsigned:%d;\n", type, name, offset,
		     size, is_signed);
}

static void add_fields(struct strbuf *out, const struct probe_event *probe, bool with_mask)
{
	add_field(out, "unsigned short", "common_type", FORMAT_TYPE_OFFSET, 2, false);
	add_field(out, "unsigned char", "common_flags", FORMAT_FLAGS_OFFSET, 1, false);
	add_field(out, "unsigned char", "common_preempt_count", FORMAT_FLAGS_OFFSET + 1, 1, false);
	add_field(out, "int", "common_pid", FORMAT_PID_OFFSET, 4, true);
	strbuf__addch(out, '\n');
	add_field(out, "unsigned long",
		  probe_event__has_return_field(probe) ? "__probe_func" : "__probe_ip",
		  FORMAT_ADDRESS_OFFSET, 8, false);
	if (probe_event__has_return_field(probe))
		add_field(out, "unsigned long", "__probe_ret_ip", FORMAT_ADDRESS_OFFSET + 8, 8,
			  false);
	for (size_t i = 0; i < probe_event__nr_fields(probe); i++) {
		struct value_type type = probe->args.v[i].type;
		bool is_string = value_type__is_string(type), is_signed = type.kind == VALUE_SIGNED;
		__autofree char *name = xasprintf("%c%u", is_signed ? 's' : 'u', 8 * type.size);

		add_field(out, is_string ? STRING_TYPE : name, probe->args.v[i].name,
			  format__arg_offset(probe, i), field_size(type), is_signed || is_string);
	}
	if (with_mask)
		add_field(out, "u64", MASK_FIELD,
			  format__arg_offset(probe, probe_event__nr_fields(probe)), 8, false);
}

static void add_rendered_fields(struct strbuf *out, const struct probe_event *probe, bool with_mask)
{
	struct format_reader reader;

	format_reader__init(&reader, probe, with_mask);
	add_field(out, "u64", CUT_FIELD, reader.fixed_size, 8, false);
	for (size_t i = 0; i < reader.nr_fields; i++) {
		__autofree char *name = xasprintf("%s" TEXT_SUFFIX, probe->args.v[i].name);

		if (format__storage(&probe->args.v[i]) == STORED_WITH_TEXT)
			add_field(out, STRING_TYPE, name, reader.text_offsets[i],
				  sizeof(struct string_field), true);
	}
}

/* Readers do not extend a field's sign, but printf does when it is told the size. */
static void add_conversion(struct strbuf *out, struct value_type type)
{
	static const char *const lengths[] = { [1] = "hh", [2] = "h", [4] = "", [8] = "L" };

	strbuf__addf(out, "%s%c", lengths[type.size],
		     type.kind == VALUE_SIGNED ? 'd' :
		     type.kind == VALUE_HEX    ? 'x' :
						 'u');
}

/* An argument that was not read is 0, and 0 with a precision of 0 prints as nothing. */
static void add_masked_arg(struct strbuf *text, struct strbuf *values, const struct probe_arg *arg,
			   size_t index)
{
	__autofree char *failed = xasprintf("(REC->" MASK_FIELD " & 0x%llx)", 1ULL << index);

	if (value_type__is_string(arg->type)) {
		strbuf__addstr(text, "%s%s%s");
		strbuf__addf(values,
			     ", %s ? \"(fault)\" : " QUOTE ", __get_str(%s), %s ? \"\" : " QUOTE,
			     failed, arg->name, failed);
		return;
	}
	strbuf__addstr(text, "%s%.*");
	add_conversion(text, arg->type);
	strbuf__addf(values, ", %s ? \"(fault)\" : \"%s\", %s ? 0 : 1, REC->%s", failed,
		     arg->type.kind == VALUE_HEX ? "0x" : "", failed, arg->name);
}

static void add_arg(struct strbuf *text, struct strbuf *values, const struct probe_arg *arg)
{
	if (value_type__is_string(arg->type)) {
		strbuf__addstr(text, "\\\"%s\\\"");
		strbuf__addf(values, ", __get_str(%s)", arg->name);
		return;
	}
	strbuf__addstr(text, arg->type.kind == VALUE_HEX ? "0x%" : "%");
	add_conversion(text, arg->type);
	strbuf__addf(values, ", REC->%s", arg->name);
}

static void add_printed_arg(struct strbuf *text, struct strbuf *values, const struct probe_arg *arg,
			    size_t index, bool with_mask)
{
	enum format_storage storage = format__storage(arg);

	if (storage == STORED_WITH_TEXT || storage == STORED_AS_TEXT) {
		strbuf__addstr(text, "%s");
		strbuf__addf(values, ", __get_str(%s%s)", arg->name,
			     storage == STORED_WITH_TEXT ? TEXT_SUFFIX : "");
	} else if (with_mask) {
		add_masked_arg(text, values, arg, index);
	} else {
		add_arg(text, values, arg);
	}
	if (storage == STORED_AS_BARE_TEXT) {
		strbuf__addstr(text, "%s");
		strbuf__addf(values, ", (REC->" CUT_FIELD " & 0x%llx) ? \"...\" : \"\"",
			     1ULL << index);
	}
}

char *format__text(const struct probe_event *probe, const char *name, u32 id, bool with_mask)
{
	bool has_place = !probe->is_tracepoint && !probe->ends_span;
	struct strbuf out = { 0 };
	STRBUF(values);

	strbuf__addf(&out, "name: %s\nID: %u\nformat:\n", name, id);
	add_fields(&out, probe, with_mask);
	if (format__first_rendered(probe))
		add_rendered_fields(&out, probe, with_mask);
	strbuf__addstr(&out, "\nprint fmt: \"");
	if (has_place) {
		strbuf__addstr(&out, probe->is_retprobe ? "(%lx <- %lx)" : "(%lx)");
		strbuf__addstr(&values, probe->is_retprobe ?
						", REC->__probe_func, REC->__probe_ret_ip" :
						", REC->__probe_ip");
	}
	for (size_t i = 0; i < probe_event__nr_fields(probe); i++) {
		strbuf__addf(&out, "%s%s=", i || has_place ? " " : "", probe->args.v[i].name);
		add_printed_arg(&out, &values, &probe->args.v[i], i, with_mask);
	}
	strbuf__addf(&out, "\"%s\n", values.data);
	return strbuf__detach(&out);
}

static bool is_array(const struct probe_arg *arg)
{
	return value_type__is_string(arg->type) && arg->style.max_length && !arg->is_hidden;
}

bool format__has_arrays(const struct probe_event *probe)
{
	array__for_each(arg, &probe->args) {
		if (is_array(arg))
			return true;
	}
	return false;
}

void format__end_arrays(const struct probe_event *probe, char *raw, u32 raw_size)
{
	for (size_t i = 0; i < probe_event__nr_fields(probe); i++) {
		const struct probe_arg *arg = &probe->args.v[i];
		u32 at = is_array(arg) ? format__arg_offset(probe, i) : raw_size;
		struct string_field text;

		if (at + sizeof(text) > raw_size)
			continue;
		memcpy(&text, raw + at, sizeof(text));
		if (text.size <= arg->style.max_length || text.offset + text.size > raw_size)
			continue;
		memset(raw + text.offset + arg->style.max_length, 0,
		       text.size - arg->style.max_length);
		text.size = arg->style.max_length + 1;
		memcpy(raw + at, &text, sizeof(text));
	}
}
