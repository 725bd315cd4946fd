// SPDX-License-Identifier: GPL-2.0-only
/* pprof's format: a protocol buffer, compressed by gzip. */
#include <zlib.h>

#include "base/text.h"
#include "report/formats.h"
#include "report/pprof.h"

#define GZIP_WINDOW (15 + 16)
#define COMPRESSION_LEVEL 4
#define CHUNK_SIZE 65536

struct encoder {
	const struct report *report;
	FILE *out;
	z_stream zip;
	struct strbuf pending;
	u64 nr_strings, label_keys[REPORT_MAX_LABELS];
	/* IDs and strings, or 0 until they are written. */
	u32 *locations;    /* for each frame */
	u32 *mappings;     /* for each module */
	u32 *label_values; /* for each label of each set */
	u32 nr_locations, nr_mappings;
};

static void put_varint(struct strbuf *out, u64 value)
{
	u8 bytes[10];
	size_t size = 0;

	for (; value >= 0x80; value >>= 7)
		bytes[size++] = value | 0x80;
	bytes[size++] = value;
	strbuf__add(out, bytes, size);
}

static void put_number(struct strbuf *out, unsigned int field, u64 value)
{
	put_varint(out, field << 3 | WIRE_VARINT);
	put_varint(out, value);
}

/* Empties MESSAGE. */
static void put_message(struct strbuf *out, unsigned int field, struct strbuf *message)
{
	put_varint(out, field << 3 | WIRE_BYTES);
	put_varint(out, message->len);
	strbuf__add(out, strbuf__str(message), message->len);
	strbuf__truncate(message, 0);
}

static void compress_pending(struct encoder *e, int flush)
{
	u8 chunk[CHUNK_SIZE];

	e->zip.next_in = (u8 *)e->pending.data;
	e->zip.avail_in = e->pending.len;
	do {
		e->zip.next_out = chunk;
		e->zip.avail_out = sizeof(chunk);
		deflate(&e->zip, flush);
		fwrite(chunk, 1, sizeof(chunk) - e->zip.avail_out, e->out);
	} while (!e->zip.avail_out);
	strbuf__truncate(&e->pending, 0);
}

static u64 add_string(struct encoder *e, const char *text)
{
	__autofree char *valid = text__escape(text);
	STRBUF(bytes);

	strbuf__addstr(&bytes, valid);
	put_message(&e->pending, PROFILE_STRING, &bytes);
	return e->nr_strings++;
}

static void add_value_type(struct encoder *e, unsigned int field, const char *type,
			   const char *unit)
{
	STRBUF(message);

	put_number(&message, VALUE_TYPE_TYPE, add_string(e, type));
	put_number(&message, VALUE_TYPE_UNIT, add_string(e, unit));
	put_message(&e->pending, field, &message);
}

static u32 mapping_of(struct encoder *e, u32 index)
{
	const struct report_module *module = &e->report->modules.v[index];
	STRBUF(message);

	if (e->mappings[index])
		return e->mappings[index];
	e->mappings[index] = ++e->nr_mappings;
	put_number(&message, MAPPING_ID, e->nr_mappings);
	put_number(&message, MAPPING_FILE, add_string(e, module->path));
	put_number(&message, MAPPING_BUILD_ID,
		   add_string(e, build_id__text(&module->build_id).hex));
	put_number(&message, MAPPING_HAS_FUNCTIONS, 1);
	put_message(&e->pending, PROFILE_MAPPING, &message);
	return e->nr_mappings;
}

/* Each location has a function with the same ID. */
static u32 location_of(struct encoder *e, u32 index)
{
	const struct report_frame *frame = &e->report->frames.v[index];
	STRBUF(message);
	STRBUF(line);
	u32 id;

	if (e->locations[index])
		return e->locations[index];
	id = e->locations[index] = ++e->nr_locations;
	put_number(&message, FUNCTION_ID, id);
	put_number(&message, FUNCTION_NAME, add_string(e, frame->name));
	if (frame->file)
		put_number(&message, FUNCTION_FILE, add_string(e, frame->file));
	put_message(&e->pending, PROFILE_FUNCTION, &message);

	put_number(&message, LOCATION_ID, id);
	put_number(&message, LOCATION_MAPPING, mapping_of(e, frame->module));
	put_number(&line, LINE_FUNCTION, id);
	if (frame->line)
		put_number(&line, LINE_NUMBER, frame->line);
	put_message(&message, LOCATION_LINE, &line);
	put_message(&e->pending, PROFILE_LOCATION, &message);
	return id;
}

static void put_labels(struct encoder *e, size_t set, struct strbuf *sample)
{
	STRBUF(label);

	for (size_t i = 0; i < REPORT_MAX_LABELS; i++) {
		const char *value = e->report->label_sets.v[set].values[i];
		u32 *string = &e->label_values[set * REPORT_MAX_LABELS + i];

		if (!value)
			continue;
		if (!*string)
			*string = add_string(e, value);
		put_number(&label, LABEL_KEY, e->label_keys[i]);
		put_number(&label, LABEL_STRING, *string);
		put_message(sample, SAMPLE_LABEL, &label);
	}
}

static void add_sample(struct encoder *e, const struct tree_node *leaf)
{
	const struct report *report = e->report;
	const struct tree_node *node = leaf;
	STRBUF(message);
	STRBUF(part);

	for (; node->parent != TREE_ROOT; node = &report->tree.nodes.v[node->parent])
		put_varint(&part, location_of(e, node->item));
	put_message(&message, SAMPLE_LOCATIONS, &part);

	put_varint(&part, leaf->self);
	if (report->sample_ns)
		put_varint(&part, leaf->self * report->sample_ns);
	put_message(&message, SAMPLE_VALUES, &part);

	put_labels(e, node->item, &message);
	put_message(&e->pending, PROFILE_SAMPLE, &message);
}

/* A tracepoint's field may be called as one of the task's labels is. */
static u64 add_field_name(struct encoder *e, const char *name)
{
	__autofree char *distinct = xasprintf("field_%s", name);

	for (enum stack_label label = 0; label < NR_STACK_LABELS; label++) {
		if (streq(name, stack_label__name(label)))
			return add_string(e, distinct);
	}
	return add_string(e, name);
}

static void add_header(struct encoder *e)
{
	const struct report *report = e->report;

	add_string(e, "");
	for (enum stack_label label = 0; label < NR_STACK_LABELS; label++)
		e->label_keys[label] = add_string(e, stack_label__name(label));
	for (size_t i = 0; i < report->fields.nr; i++)
		e->label_keys[NR_STACK_LABELS + i] = add_field_name(e, report->fields.v[i]);
	if (report->unit == UNIT_MICROSECONDS)
		add_value_type(e, PROFILE_SAMPLE_TYPE, "off-cpu", "microseconds");
	else if (report->unit == UNIT_EVENTS)
		add_value_type(e, PROFILE_SAMPLE_TYPE, report->event ?: "events", "count");
	else
		add_value_type(e, PROFILE_SAMPLE_TYPE,
			       report->unit == UNIT_SUM ? "sum" : report__unit_name(report),
			       "count");
	if (report->sample_ns) {
		add_value_type(e, PROFILE_SAMPLE_TYPE, "cpu", "nanoseconds");
		add_value_type(e, PROFILE_PERIOD_TYPE, "cpu", "nanoseconds");
		put_number(&e->pending, PROFILE_PERIOD, report->sample_ns);
	}
	put_number(&e->pending, PROFILE_TIME_NANOS, report->start_ns);
	put_number(&e->pending, PROFILE_DURATION_NANOS, report->duration_ns);
}

static void *zip_alloc(void *arg __maybe_unused, unsigned int nr, unsigned int size)
{
	return xcalloc(nr, size);
}

void pprof__write(const struct report *report, FILE *out)
{
	__autofree u32 *locations = xcalloc(report->frames.nr + 1, sizeof(u32));
	__autofree u32 *label_values =
		xcalloc(report->label_sets.nr + 1, sizeof(u32[REPORT_MAX_LABELS]));
	__autofree u32 *mappings = xcalloc(report->modules.nr, sizeof(u32));
	struct encoder e = { .report = report,
			     .out = out,
			     .zip.zalloc = zip_alloc,
			     .locations = locations,
			     .label_values = label_values,
			     .mappings = mappings };

	deflateInit2(&e.zip, COMPRESSION_LEVEL, Z_DEFLATED, GZIP_WINDOW, 8, Z_DEFAULT_STRATEGY);
	add_header(&e);
	/* pprof takes the first mapping for the main program. */
	for (size_t i = 0; i < report->modules.nr && !e.nr_mappings; i++) {
		if (report->modules.v[i].kind == MODULE_FILE &&
		    !strstr(report->modules.v[i].path, ".so"))
			mapping_of(&e, i);
	}
	for (size_t i = 1; i < report->tree.nodes.nr; i++) {
		if (report->tree.nodes.v[i].self)
			add_sample(&e, &report->tree.nodes.v[i]);
		if (e.pending.len >= CHUNK_SIZE)
			compress_pending(&e, Z_NO_FLUSH);
	}
	compress_pending(&e, Z_FINISH);
	deflateEnd(&e.zip);
	strbuf__release(&e.pending);
}
