// SPDX-License-Identifier: GPL-2.0-only
#include "probe/expr/record-field.h"

#include <stdio.h>

#include "base/near.h"
#include "base/text.h"
#include "kernel/btf.h"
#include "kernel/field-format.h"

#define SYSCALL_NUMBER "__syscall_nr"

static bool is_readable(const struct event_format *record, const struct event_field *field)
{
	return !text__after(field->name, "common_") && !event_format__copied_arg(record, field);
}

const struct event_field *record__find_field(const struct event_format *record, const char *name)
{
	array__for_each(field, &record->fields) {
		if (streq(field->name, name) && is_readable(record, field))
			return field;
	}
	return NULL;
}

const struct event_field *record__find_argument(const struct event_format *record, u64 number)
{
	const struct event_field *first = record__find_field(record, SYSCALL_NUMBER);

	if (!first || record__find_field(record, "ret") ||
	    number >= (u64)(record->fields.v + record->fields.nr - first))
		return NULL;
	return is_readable(record, first + number) ? first + number : NULL;
}

void record__list_fields(const struct event_format *record, struct strlist *names)
{
	array__for_each(field, &record->fields) {
		if (is_readable(record, field))
			strlist__add(names, field->name);
	}
}

struct error *record__explain_missing(const struct event_format *record, const char *name)
{
	__autofree char *list = NULL;
	NEAR_NAMES(near, name);
	STRLIST(names);

	array__for_each(field, &record->fields) {
		const struct event_field *arg = event_format__copied_arg(record, field);

		if (arg && streq(field->name, name))
			return error__hint(
				error__new(EINVAL,
					   "the kernel hides the field '%s' from BPF programs",
					   name),
				"use '%s', which reads the text from the process", arg->name);
	}
	record__list_fields(record, &names);
	array__for_each(known, &names)
		near_names__offer(&near, *known);
	list = strlist__join(&names, ", ");
	return error__hint(
		near_names__hint(&near, error__new(ENOENT, "there is no field '%s'", name)),
		"it has %s; values of the task, such as $comm, $pid and $cmdline, work too",
		names.nr ? list : "no fields");
}

void record__set_format(const struct event_format *record, const char *name, struct operand *value)
{
	bool is_text = value_type__is_string(value->type) && value->style.display != SHOW_LAYOUT;
	STRBUF(format);

	/* System calls print every argument in hexadecimal. */
	if (!is_text && !record->is_syscall && field_format__extract(record->text, name, &format))
		value->style.field_format = strbuf__detach(&format);
}

/* The format file has the type as C text. Most runs never need to know more than its size. */
static struct source_type type_of(const char *text)
{
	struct source_type type;
	__autofree char *name = source_type__parse(text, &type);

	if (name) {
		type.description = DESCRIBED_BY_NAME;
		snprintf(type.name, sizeof(type.name), "%s", name);
	}
	return type;
}

static struct source_type array_of(const char *text, const struct event_field *field)
{
	struct source_type type = type_of(text);

	if (type.description == DESCRIBED_BY_NAME && !type.nr_pointers)
		source_type__find_in_btf(&type, kernel_btf__get(), type.name);
	if (!source_type__size(&type) ||
	    (field->is_array && field->size % source_type__size(&type)))
		type = type_of("u8");
	type.count = field->is_array ? field->size / source_type__size(&type) : 0;
	type.is_array = true;
	return type;
}

static void add_load(struct fetch *fetch, u32 offset, u32 size)
{
	array__add(&fetch->ops, { .code = FETCH_RECORD, .size = size, .value = offset });
}

/* The field holds the offset and the size of data that follows the fixed part of the record. */
static void set_linked(struct place *place, const struct event_field *field, const char *element)
{
	bool is_relative = text__after(field->type, "__rel_loc ");
	__autofree char *name = xstrndup(element, strcspn(element, "["));
	struct source_type array = array_of(name, field);
	u64 count;
	struct source_type one = source_type__element(&array, &count);
	OPERAND(address);

	address.type = (struct value_type){ .kind = VALUE_HEX, .size = 8 };
	fetch__add(&address.fetch, FETCH_RECORD_ADDRESS,
		   is_relative ? field->offset + field->size : 0);
	add_load(&address.fetch, field->offset, 2);
	fetch__add(&address.fetch, FETCH_ADD, 0);
	place__set_object(place, &address, &array);
	add_load(&place->count, field->offset + 2, 2);
	if (source_type__size(&one) > 1)
		fetch__add_with(&place->count, FETCH_UDIV, (s64)source_type__size(&one));
}

static void set_number(struct place *place, const struct event_format *record,
		       const struct event_field *field)
{
	bool is_signed = field->is_signed, is_pointer = strchr(field->type, '*');
	u32 size = field->size;
	OPERAND(value);

	if (record->is_syscall)
		event_format__narrow_syscall_arg(field->type, &size, &is_signed);
	value.type = (struct value_type){ .kind = is_pointer ? VALUE_HEX :
						  is_signed  ? VALUE_SIGNED :
							       VALUE_UNSIGNED,
					  .size = size };
	value.source = is_pointer ? type_of(field->type) : source_type__of_integer(value.type);
	value.style.is_number = !is_pointer;
	value.leads_to_user = record->is_syscall;
	add_load(&value.fetch, field->offset, size);
	place__set_value(place, &value);
	place->prefers_text = streq(field->type, "const char *") ||
			      (record->is_syscall && streq(field->type, "char *"));
}

struct error *place__set_field(struct place *place, const struct event_format *record,
			       const struct event_field *field)
{
	const char *element =
		text__after(field->type, "__data_loc ") ?: text__after(field->type, "__rel_loc ");
	u32 size = field->size;
	struct source_type type;
	OPERAND(address);

	if (field->offset > INT16_MAX || !size || (element && size != sizeof(u32)))
		return error__new(EINVAL, "the field '%s' has no size that can be read",
				  field->name);
	if (element) {
		set_linked(place, field, element);
		return NULL;
	}
	if (!field->is_array && size <= sizeof(u64) && !(size & (size - 1))) {
		set_number(place, record, field);
		return NULL;
	}
	type = type_of(field->type);
	if (field->is_array || !source_type__find_in_btf(&type, kernel_btf__get(), type.name))
		type = array_of(field->is_array ? field->type : "u8",
				&(struct event_field){ .size = size, .is_array = true });
	address.type = (struct value_type){ .kind = VALUE_HEX, .size = 8 };
	fetch__add(&address.fetch, FETCH_RECORD_ADDRESS, field->offset);
	place__set_object(place, &address, &type);
	return NULL;
}
