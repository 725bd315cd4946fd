// SPDX-License-Identifier: GPL-2.0-only
#include "trace/tracepoint-fields.h"

#include <event-parse.h>

#include "base/log.h"
#include "base/text.h"
#include "kernel/event-format.h"
#include "kernel/field-format.h"
#include "kernel/tracefs.h"
#include "print/text.h"

struct tracepoint_formats {
	struct tep_handle *tep;
	struct trace_seq line;
	bool has_told_of_texts;
};

struct field_printer {
	struct tracepoint_formats *formats; /* with only the field's own */
	const struct tep_format_field *field;
};

static char *name_function(void *symbolizer, unsigned long long *addr, char **module)
{
	struct code_name name =
		symbolizer__name(symbolizer, (struct code_address){ .addr = *addr });

	*module = NULL;
	if (name.function)
		*addr -= name.offset;
	return (char *)name.function;
}

static struct tracepoint_formats *formats__new(struct symbolizer *symbolizer)
{
	struct tracepoint_formats *formats = xzalloc(sizeof(*formats));
	STRBUF(strings);

	tep_set_loglevel(TEP_LOG_NONE);
	trace_seq_init(&formats->line);
	formats->tep = tep_alloc();
	if (!formats->tep)
		return formats;
	tep_set_long_size(formats->tep, sizeof(long));
	tep_set_function_resolver(formats->tep, name_function, symbolizer);
	error__delete(tracefs__read(&strings, "printk_formats"));
	tep_parse_printk_formats(formats->tep, strbuf__str(&strings));
	return formats;
}

/* NULL if TEXT makes no sense. */
static struct tep_event *formats__parse(struct tracepoint_formats *formats, const char *system,
					const char *text)
{
	struct tep_event *event = NULL;

	if (formats->tep)
		tep_parse_format(formats->tep, &event, text, strlen(text), system);
	return event;
}

static struct error *read_format(const struct evsel *evsel, struct strbuf *text)
{
	return tracefs__read(text, "events/%s/%s/format", evsel->tracepoint_system,
			     evsel->tracepoint_name);
}

static void tell_of_texts(struct tracepoint_formats *formats, const struct evsel *evsel,
			  const char *text)
{
	__cleanup(event_format__release) struct event_format format = { 0 };

	if (formats->has_told_of_texts || strstr(text, "__data_loc"))
		return;
	event_format__parse(&format, text);
	array__for_each(field, &format.fields) {
		if (!event_format__is_text_arg(&format, field))
			continue;
		pr_notice("this kernel gives '%s' as an address; '--probe %s:%s' shows its text",
			  field->name, evsel->tracepoint_system, evsel->tracepoint_name);
		formats->has_told_of_texts = true;
		return;
	}
}

struct error *tracepoint_formats__add(struct tracepoint_formats **formats,
				      const struct evsel *evsel, struct symbolizer *symbolizer,
				      struct tep_event **event)
{
	STRBUF(printable);
	STRBUF(text);

	if (!*formats)
		*formats = formats__new(symbolizer);
	if (!evsel->format)
		TRY(read_format(evsel, &text));
	if (evsel->reach != EVSEL_UNOPENED)
		tell_of_texts(*formats, evsel, strbuf__str(&text));
	event_format__make_printable(evsel->format ?: strbuf__str(&text), &printable);
	*event = formats__parse(*formats, evsel->tracepoint_system, strbuf__str(&printable));
	return *event ? NULL : error__new(EINVAL, "cannot read the format of '%s'", evsel->name);
}

void tracepoint_formats__delete(struct tracepoint_formats *formats)
{
	if (!formats)
		return;
	trace_seq_destroy(&formats->line);
	tep_free(formats->tep);
	free(formats);
}

static void print_number(const struct tep_format_field *field, const char *data, u32 size,
			 bool json, struct strbuf *out)
{
	bool is_signed = field->flags & TEP_FIELD_IS_SIGNED;

	if (streq(field->event->system, "syscalls"))
		event_format__narrow_syscall_arg(field->type, &size, &is_signed);
	if (is_signed)
		print__s64(out, (s64)print__load(data, size, true));
	else if ((field->flags & TEP_FIELD_IS_POINTER) && !json)
		print__hex(out, print__load(data, size, false));
	else
		print__u64(out, print__load(data, size, false));
}

/* Whether the event's format prints FIELD as bytes, so that a NUL does not end it. */
static bool is_buffer(const struct tep_format_field *field)
{
	for (const struct tep_print_arg *arg = field->event->print_fmt.args; arg; arg = arg->next) {
		if (arg->type == TEP_PRINT_HEX && arg->hex.field->type == TEP_PRINT_DYNAMIC_ARRAY &&
		    arg->hex.field->dynarray.field == field)
			return true;
	}
	return false;
}

/* False if the field's bytes are not in the sample. */
static bool locate(const struct tep_format_field *field, const struct sample *sample,
		   size_t *offset, size_t *size)
{
	*offset = field->offset;
	*size = field->size;
	if ((field->flags & TEP_FIELD_IS_DYNAMIC) && *offset + sizeof(u32) <= sample->raw_size) {
		u32 locator = print__load((const char *)sample->raw + *offset, sizeof(u32), false);

		*offset = (locator & 0xffff) +
			  (field->flags & TEP_FIELD_IS_RELATIVE ? *offset + *size : 0);
		*size = locator >> 16;
	}
	return *offset + *size <= sample->raw_size;
}

/* The field __NAME_val, if FIELD is a system call's pointer NAME to a string; or NULL. */
static const struct tep_format_field *find_text(const struct tep_format_field *field)
{
	if (!(field->flags & TEP_FIELD_IS_POINTER) || !strstr(field->type, "char") ||
	    !streq(field->event->system, "syscalls"))
		return NULL;
	for (const struct tep_format_field *copy = field->next; copy; copy = copy->next) {
		const char *suffix = text__after(text__after(copy->name, "__") ?: "", field->name);

		if (suffix && streq(suffix, "_val") && !is_buffer(copy))
			return copy;
	}
	return NULL;
}

static bool is_text_of_another(const struct tep_format_field *field)
{
	const struct tep_format_field *arg = field->event->format.fields;

	while (field->name[0] == '_' && arg != field && find_text(arg) != field)
		arg = arg->next;
	return field->name[0] == '_' && arg != field;
}

/* As text, a string takes the place of its pointer if it could be read. JSON has both. */
static void print_field(const struct tep_format_field *field, const struct sample *sample,
			bool json, struct strbuf *out)
{
	const struct tep_format_field *text = json ? NULL : find_text(field);
	bool is_copy = is_text_of_another(field);
	size_t offset, size, step = field->elementsize;
	const char *raw = sample->raw;

	if (text && locate(text, sample, &offset, &size) && size) {
		print__key(out, field->name, false);
		print__string(out, raw + offset, size, false);
		return;
	}
	if (!locate(field, sample, &offset, &size) || (is_copy && !json))
		return;
	print__key(out, field->name, json);
	if (is_copy && !size) {
		strbuf__addstr(out, "null");
		return;
	}
	/* The library takes any array of bytes for a string, addresses included. */
	if ((field->flags & TEP_FIELD_IS_STRING) && strstr(field->type, "char") &&
	    !strstr(field->type, "unsigned")) {
		(is_buffer(field) ? print__chars : print__string)(out, raw + offset, size, json);
	} else if ((field->flags & TEP_FIELD_IS_ARRAY) && step && step <= sizeof(u64)) {
		strbuf__addch(out, '[');
		for (size_t at = 0; at + step <= size; at += step) {
			strbuf__addstr(out, at ? "," : "");
			print_number(field, raw + offset + at, step, json, out);
		}
		strbuf__addch(out, ']');
	} else if (size && size <= sizeof(u64)) {
		print_number(field, raw + offset, size, json, out);
	} else {
		print__bytes(out, raw + offset, size, json);
	}
}

/* The text lasts until FORMATS is used again. */
static const char *words_of(struct tracepoint_formats *formats, const void *raw, u32 raw_size)
{
	struct tep_record record = { .data = (void *)raw, .size = (int)raw_size };

	trace_seq_reset(&formats->line);
	tep_print_event(formats->tep, &formats->line, &record, "%s", TEP_PRINT_INFO);
	trace_seq_terminate(&formats->line);
	return text__trim(formats->line.buffer);
}

static void print_words(struct tracepoint_formats *formats, const struct sample *sample,
			struct strbuf *out)
{
	__autofree char *safe = text__escape(words_of(formats, sample->raw, sample->raw_size));

	strbuf__addch(out, ' ');
	strbuf__addstr(out, safe);
}

void tracepoint_formats__print(struct tracepoint_formats *formats, struct tep_event *event,
			       const struct sample *sample, bool json, struct strbuf *out)
{
	if (!json && !(event->flags & TEP_EVENT_FL_FAILED) && !streq(event->system, "syscalls")) {
		print_words(formats, sample, out);
		return;
	}
	for (const struct tep_format_field *field = event->format.fields; field;
	     field = field->next) {
		if (!streq(field->name, "__syscall_nr"))
			print_field(field, sample, json, out);
	}
}

struct field_printer *field_printer__new(const struct probe_arg *arg, struct symbolizer *symbolizer)
{
	const char *format = arg->style.field_format;
	__autofree char *name = NULL;
	struct field_printer *printer;
	struct tep_event *event;

	if (!format)
		return NULL;
	name = field_format__name(format);
	printer = xzalloc(sizeof(*printer));
	printer->formats = formats__new(symbolizer);
	event = formats__parse(printer->formats, "field", format);
	if (event && !(event->flags & TEP_EVENT_FL_FAILED))
		printer->field = tep_find_field(event, name);
	if (!printer->field || (printer->field->flags & TEP_FIELD_IS_DYNAMIC))
		field_printer__delete(take_ptr(printer));
	return printer;
}

void field_printer__delete(struct field_printer *printer)
{
	if (printer)
		tracepoint_formats__delete(printer->formats);
	free(printer);
}

void field_printers__release(struct field_printers *printers)
{
	array__for_each(printer, printers)
		field_printer__delete(*printer);
	array__release(printers);
}

bool field_printer__print(struct field_printer *printer, const void *data, size_t size,
			  struct strbuf *out)
{
	const struct tep_format_field *field = printer->field;
	bool is_signed = field->flags & TEP_FIELD_IS_SIGNED;
	u32 raw_size = field->offset + field->size + sizeof(u64);
	__autofree char *raw = xzalloc(raw_size);
	const char *words;

	/* A span's other side may have a wider field of that name. */
	if (!(field->flags & TEP_FIELD_IS_ARRAY) && size > (size_t)field->size &&
	    size <= sizeof(u64) &&
	    print__load(data, size, is_signed) != print__load(data, field->size, is_signed))
		return false;
	memcpy(raw, &(u16){ field->event->id }, sizeof(u16));
	memcpy(raw + field->offset, data, min(size, (size_t)field->size));
	words = words_of(printer->formats, raw, raw_size);
	print__name(out, words, false);
	return *words;
}
