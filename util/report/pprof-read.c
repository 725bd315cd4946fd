// SPDX-License-Identifier: GPL-2.0-only
/* Reads the stacks and the first value of each sample from an uncompressed pprof profile. */
#include "base/cursor.h"
#include "base/text.h"
#include "report/formats.h"
#include "report/id-map.h"
#include "report/pprof.h"

/* One byte of a sample can stand for any number of inlined calls. */
#define FREE_FRAMES (1U << 20)
#define MAX_FRAMES_PER_BYTE 16

struct wire_field {
	u64 number;
	u64 value;
	struct cursor
		bytes; /* of a number, its own encoding: so it reads as a packed list of one */
};

DEFINE_ARRAY(number_list, u64);

/* The messages of one kind, by their IDs. */
struct catalogue {
	ARRAY(struct cursor) messages;
	struct id_map places; /* counted from 1 */
};

struct decoder {
	struct report *report;
	struct strlist strings;
	struct catalogue locations, functions;
	u64 total;
	u64 frames_left;
	bool failed;
};

static u64 get_varint(struct decoder *d, struct cursor *in)
{
	u64 value = cursor__uleb(in);

	d->failed |= in->failed;
	return value;
}

static bool next_field(struct decoder *d, struct cursor *in, struct wire_field *field)
{
	u64 tag, size = 0;

	if (d->failed || in->pos == in->end)
		return false;
	tag = get_varint(d, in);
	*field = (struct wire_field){ .number = tag >> 3, .bytes.pos = in->pos };
	if ((tag & 7) == WIRE_VARINT) {
		field->value = get_varint(d, in);
	} else if ((tag & 7) == WIRE_BYTES) {
		size = get_varint(d, in);
		field->bytes.pos = in->pos;
	} else {
		size = (tag & 7) == WIRE_64_BITS ? 8 : (tag & 7) == WIRE_32_BITS ? 4 : UINT64_MAX;
	}
	d->failed |= size > (u64)(in->end - in->pos);
	if (d->failed)
		return false;
	in->pos += size;
	field->bytes.end = in->pos;
	return true;
}

static u64 number_in(struct decoder *d, struct cursor message, u64 number)
{
	struct wire_field field;

	while (next_field(d, &message, &field)) {
		if (field.number == number)
			return field.value;
	}
	return 0;
}

static const char *string_in(struct decoder *d, struct cursor message, u64 number)
{
	u64 index = number_in(d, message, number);

	d->failed |= index >= d->strings.nr;
	return d->failed ? "" : d->strings.v[index];
}

static void catalogue__add(struct catalogue *catalogue, u64 id, struct cursor message)
{
	array__add(&catalogue->messages, message);
	*id_map__slot(&catalogue->places, id) = catalogue->messages.nr;
}

static struct cursor catalogue__get(struct decoder *d, struct catalogue *catalogue, u64 id)
{
	u32 place = *id_map__slot(&catalogue->places, id);

	d->failed |= !place;
	return place ? catalogue->messages.v[place - 1] : (struct cursor){ 0 };
}

/* A location has several lines if calls were inlined there, the innermost first. */
static u32 add_location(struct decoder *d, u32 node, u64 id)
{
	struct cursor location = catalogue__get(d, &d->locations, id);
	__autoarray struct number_list functions = { 0 };
	struct wire_field field;

	while (next_field(d, &location, &field)) {
		if (field.number == LOCATION_LINE)
			array__add(&functions, number_in(d, field.bytes, LINE_FUNCTION));
	}
	d->frames_left -= min(d->frames_left, (u64)functions.nr);
	d->failed |= !d->frames_left;
	if (!functions.nr)
		return report__child(d->report, node, UNKNOWN_NAME);
	while (functions.nr) {
		struct cursor function =
			catalogue__get(d, &d->functions, functions.v[--functions.nr]);

		node = report__child(d->report, node, string_in(d, function, FUNCTION_NAME));
	}
	return node;
}

static void add_sample(struct decoder *d, struct cursor sample)
{
	__autoarray struct number_list locations = { 0 }, values = { 0 };
	u32 node = TREE_ROOT;
	struct wire_field field;

	while (next_field(d, &sample, &field)) {
		if (field.number == SAMPLE_LOCATIONS || field.number == SAMPLE_VALUES) {
			while (field.bytes.pos < field.bytes.end && !d->failed)
				array__add(field.number == SAMPLE_VALUES ? &values : &locations,
					   get_varint(d, &field.bytes));
		} else if (field.number == SAMPLE_LABEL &&
			   streq(string_in(d, field.bytes, LABEL_KEY),
				 stack_label__name(LABEL_comm))) {
			node = report__child(d->report, TREE_ROOT,
					     string_in(d, field.bytes, LABEL_STRING));
		}
	}
	while (locations.nr)
		node = add_location(d, node, locations.v[--locations.nr]);
	if (node == TREE_ROOT)
		node = report__child(d->report, node, UNKNOWN_NAME);
	if (!values.nr || (s64)values.v[0] < 0 ||
	    __builtin_add_overflow(d->total, values.v[0], &d->total))
		d->failed = true;
	else
		d->report->tree.nodes.v[node].self += values.v[0];
}

static enum report_unit unit_of(struct decoder *d, struct cursor value_type)
{
	const char *unit = string_in(d, value_type, VALUE_TYPE_UNIT);

	if (streq(unit, "microseconds"))
		return UNIT_MICROSECONDS;
	if (streq(unit, "count") && !streq(string_in(d, value_type, VALUE_TYPE_TYPE), "samples"))
		return UNIT_EVENTS;
	return UNIT_SAMPLES;
}

struct error *pprof__read(struct report *report, const struct strbuf *message)
{
	const u8 *bytes = (const u8 *)strbuf__str(message);
	struct cursor in = { bytes, bytes + message->len, false };
	struct decoder d = { .report = report,
			     .frames_left = FREE_FRAMES + MAX_FRAMES_PER_BYTE * message->len };
	bool has_type = false;
	struct wire_field field;

	while (next_field(&d, &in, &field)) {
		struct cursor body = field.bytes;

		if (field.number == PROFILE_STRING)
			array__add(&d.strings,
				   xstrndup((const char *)body.pos, body.end - body.pos));
		else if (field.number == PROFILE_LOCATION)
			catalogue__add(&d.locations, number_in(&d, body, LOCATION_ID), body);
		else if (field.number == PROFILE_FUNCTION)
			catalogue__add(&d.functions, number_in(&d, body, FUNCTION_ID), body);
	}
	for (in.pos = bytes; next_field(&d, &in, &field);) {
		if (field.number == PROFILE_SAMPLE)
			add_sample(&d, field.bytes);
		if (field.number != PROFILE_SAMPLE_TYPE || has_type)
			continue;
		has_type = true;
		report->unit = unit_of(&d, field.bytes);
	}
	strlist__release(&d.strings);
	array__release(&d.locations.messages);
	array__release(&d.functions.messages);
	id_map__release(&d.locations.places);
	id_map__release(&d.functions.places);
	if (!d.frames_left)
		return error__new(EFBIG, "it has far more frames than bytes");
	return d.failed || !has_type ? error__new(EINVAL, "it is not a valid pprof profile") : NULL;
}
