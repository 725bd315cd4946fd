// SPDX-License-Identifier: GPL-2.0-only
/*
 * Until it is finished, a file has the form of a stream: descriptions first, and then only
 * appends. So whatever stops the run, what has been written can be read. Finishing appends the
 * tables of the file form and then, in one write, replaces the header with one that points past
 * the stream's descriptions.
 */
#include "data/writer.h"

#include <zstd.h>

#include "data/build-ids.h"
#include "data/features.h"
#include "data/output.h"
#include "data/tracing-data.h"
#include "event/sample.h"

#define WRITE_SIZE (256U << 10)
/* Even if it does not shrink, this much fits in one record. */
#define COMPRESS_SIZE (60U << 10)
/* Readers set aside this much for each compressed record. perf 7.3 wants whole pages. */
#define MAX_INFLATED round_up(RECORD_MAX_SIZE + 4096U, 4096U)

struct data_writer {
	struct data_opts opts;
	struct output output;
	struct evsel_list shown;
	struct features features;
	struct build_ids *build_ids; /* or NULL */
	ZSTD_CCtx *zstd;             /* or NULL */

	struct clock_converter clock;

	u64 records_offset;
	struct strbuf pending; /* whole records */
	bool round_is_open;
	u64 raw_size;    /* of the records written, before compression */
	u64 *nr_samples; /* for each event, the pending ones included */
	u64 first_time_ns, last_time_ns;

	bool failed;
	struct error *failure; /* until it is reported */
};

/* Ends one of perf's own records and moves it to OUT, unless it is too big. */
static bool end_record(struct strbuf *record, struct strbuf *out)
{
	strbuf__pad(record, 8);
	if (record->len > RECORD_MAX_SIZE)
		return false;
	((struct perf_event_header *)record->data)->size = record->len;
	strbuf__add(out, record->data, record->len);
	return true;
}

static bool describe_feature(unsigned int id, const struct strbuf *section, struct strbuf *out)
{
	STRBUF(record);

	record__begin(&record, DATA_RECORD_FEATURE, 0);
	strbuf__add_u64(&record, id);
	strbuf__add(&record, section->data, section->len);
	return end_record(&record, out);
}

static void describe_names(const struct data_writer *writer, struct strbuf *out)
{
	array__for_each(evsel, &writer->shown) {
		STRBUF(record);

		record__begin(&record, DATA_RECORD_EVENT_UPDATE, 0);
		strbuf__add_u64(&record, EVENT_UPDATE_NAME);
		strbuf__add_u64(&record, data__event_id((*evsel)->index));
		strbuf__add(&record, (*evsel)->name, strlen((*evsel)->name) + 1);
		end_record(&record, out);
	}
}

/* This one's content follows the record, and so may have any size. */
static void describe_formats(const struct strbuf *formats, struct strbuf *out)
{
	STRBUF(record);

	record__begin(&record, DATA_RECORD_TRACING_DATA, 0);
	strbuf__add_u32(&record, round_up(formats->len, 8));
	end_record(&record, out);
	strbuf__add(out, formats->data, formats->len);
	strbuf__pad(out, 8);
}

static struct error *write_descriptions(struct data_writer *writer)
{
	const struct stream_header header = { DATA_MAGIC, sizeof(header) };
	const struct features *features = &writer->features;
	STRBUF(end);
	STRBUF(out);

	strbuf__add(&out, &header, sizeof(header));
	array__for_each(evsel, &writer->shown) {
		STRBUF(record);

		record__begin(&record, DATA_RECORD_ATTR, 0);
		encode_attr_record(*evsel, &record);
		strbuf__add_u64(&record, data__event_id((*evsel)->index));
		end_record(&record, &out);
	}
	for (unsigned int id = FEATURE_HOSTNAME; id < NR_FEATURES; id++) {
		if (features__has(features, id) &&
		    !describe_feature(id, &features->sections[id], &out) &&
		    id == FEATURE_EVENT_DESC)
			describe_names(writer, &out);
	}
	encode_features_end(&end);
	describe_feature(NR_FEATURES, &end, &out);
	if (features__has(features, FEATURE_TRACING_DATA))
		describe_formats(&features->sections[FEATURE_TRACING_DATA], &out);
	writer->records_offset = out.len;
	return output__append(&writer->output, out.data, out.len);
}

struct error *data_writer__open(const struct data_opts *opts, const struct evsel_list *evsels,
				struct data_writer **out)
{
	__cleanup(data_writer__deletep) struct data_writer *writer = xzalloc(sizeof(*writer));
	struct features *features = &writer->features;

	writer->opts = *opts;
	TRY(output__open(&writer->output, opts->path));
	if (isatty(writer->output.fd))
		return error__hint(error__new(EINVAL, "perf.data is not written to a terminal"),
				   "pipe it into 'perf script -i -', or name a file with -o");
	evsel_list__shown(evsels, &writer->shown);
	writer->nr_samples = xcalloc(writer->shown.nr, sizeof(*writer->nr_samples));
	writer->first_time_ns = UINT64_MAX;
	if (writer->shown.v[0]->attr.use_clockid)
		clock_converter__init(&writer->clock, writer->shown.v[0]->attr.clockid);
	array__for_each(evsel, evsels)
		writer->opts.unordered |= (*evsel)->attr.write_backward;
	if (writer->output.is_file && !opts->no_build_ids)
		writer->build_ids = build_ids__new(opts->all_build_ids);
	if (opts->compression_level) {
		writer->zstd = ZSTD_createCCtx();
		if (!writer->zstd)
			return error__new(ENOMEM, "cannot set up compression");
		features__set_compression(features, opts->compression_level, 0, MAX_INFLATED);
	}
	features__add_machine(features);
	features__add_command_line(features);
	features__add_events(features, &writer->shown);
	if (tracing_data__is_needed(evsels))
		TRY(tracing_data__encode(evsels, features__add(features, FEATURE_TRACING_DATA)));
	TRY(write_descriptions(writer));
	*out = take_ptr(writer);
	return NULL;
}

struct error *data_writer__commit(struct data_writer *writer)
{
	return output__commit(&writer->output);
}

static const struct perf_event_header *pending_at(const struct data_writer *writer, size_t offset)
{
	return (const void *)(writer->pending.data + offset);
}

/* The end of the last pending record, from START on, that does not reach past LIMIT. */
static size_t whole_records(const struct data_writer *writer, size_t start, size_t limit)
{
	while (start < writer->pending.len && start + pending_at(writer, start)->size <= limit)
		start += pending_at(writer, start)->size;
	return start;
}

/* Returns how much of what is pending has reached the output. */
static size_t write_plain(struct data_writer *writer)
{
	u64 start = writer->output.size;
	size_t done;

	writer->failure =
		output__append(&writer->output, writer->pending.data, writer->pending.len);
	if (!writer->failure)
		return writer->pending.len;
	done = whole_records(writer, 0, writer->output.size - start);
	output__truncate(&writer->output, start + done);
	return done;
}

/* Each record is a complete zstd frame of complete records, so the file can end after any. */
static struct error *write_frame(struct data_writer *writer, const void *records, size_t size)
{
	struct {
		struct perf_event_header header;
		char frame[RECORD_MAX_SIZE - sizeof(struct perf_event_header)];
	} record;
	size_t frame_size = ZSTD_compressCCtx(writer->zstd, record.frame, sizeof(record.frame),
					      records, size, writer->opts.compression_level);

	if (ZSTD_isError(frame_size) || frame_size + sizeof(record.header) >= size)
		return output__append(&writer->output, records, size);
	record.header = (struct perf_event_header){ DATA_RECORD_COMPRESSED, 0,
						    sizeof(record.header) + frame_size };
	return output__append(&writer->output, &record, record.header.size);
}

static size_t write_compressed(struct data_writer *writer)
{
	size_t done = 0;

	while (done < writer->pending.len) {
		size_t end = whole_records(writer, done + pending_at(writer, done)->size,
					   done + COMPRESS_SIZE);
		u64 start = writer->output.size;

		writer->failure = write_frame(writer, pending_at(writer, done), end - done);
		if (writer->failure) {
			output__truncate(&writer->output, start);
			break;
		}
		done = end;
	}
	return done;
}

static void write_pending(struct data_writer *writer)
{
	size_t done = writer->zstd ? write_compressed(writer) : write_plain(writer);

	writer->raw_size += done;
	writer->failed = writer->failure != NULL;
	for (; done < writer->pending.len; done += pending_at(writer, done)->size) {
		const struct perf_event_header *record = pending_at(writer, done);

		if (record->type == PERF_RECORD_SAMPLE)
			writer->nr_samples[record__id(record) - data__event_id(0)]--;
	}
	strbuf__truncate(&writer->pending, 0);
}

static void note_sample(struct data_writer *writer, const struct perf_event_header *record,
			const struct evsel *evsel)
{
	struct sample sample;

	writer->nr_samples[evsel->index]++;
	if (!sample__parse(&sample, record, &evsel->attr))
		return;
	writer->first_time_ns = min(writer->first_time_ns, sample.time_ns);
	writer->last_time_ns = max(writer->last_time_ns, sample.time_ns);
	if (writer->build_ids)
		build_ids__note_sample(writer->build_ids, &sample);
}

void data_writer__add(struct data_writer *writer, const struct perf_event_header *record,
		      const struct evsel *evsel)
{
	u64 id = data__event_id(evsel->index), *words;

	if (writer->failed)
		return;
	strbuf__add(&writer->pending, record, record->size);
	words = (u64 *)(writer->pending.data + writer->pending.len - record->size);
	words[record__id_offset(record) / sizeof(u64)] = id;
	record__convert_times((struct perf_event_header *)words, &evsel->attr, &writer->clock);
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		note_sample(writer, (const struct perf_event_header *)words, evsel);
		break;
	case PERF_RECORD_LOST:
		((struct lost_record *)words)->id = id;
		break;
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		((struct throttle_record *)words)->id = id;
		break;
	default:
		if (writer->build_ids)
			build_ids__note_mapping(writer->build_ids, record);
	}
	writer->round_is_open = true;
	if (writer->pending.len >= WRITE_SIZE)
		write_pending(writer);
}

struct error *data_writer__flush(struct data_writer *writer)
{
	const struct perf_event_header round = { DATA_RECORD_FINISHED_ROUND, 0, sizeof(round) };

	if (!writer->failed && writer->round_is_open) {
		if (!writer->opts.unordered || !(writer->raw_size + writer->pending.len))
			strbuf__add(&writer->pending, &round, sizeof(round));
		write_pending(writer);
		writer->round_is_open = false;
	}
	return take_ptr(writer->failure);
}

static void add_final_features(struct data_writer *writer)
{
	struct features *features = &writer->features;
	u64 stored_size = max(writer->output.size - writer->records_offset, (u64)1);

	features__add_topology(features);
	if (writer->build_ids)
		build_ids__encode(writer->build_ids, !writer->opts.no_build_id_cache,
				  features__add(features, FEATURE_BUILD_ID));
	if (writer->last_time_ns) {
		strbuf__add_u64(features__add(features, FEATURE_SAMPLE_TIME),
				writer->first_time_ns);
		strbuf__add_u64(features__add(features, FEATURE_SAMPLE_TIME), writer->last_time_ns);
	}
	if (writer->zstd)
		features__set_compression(features, writer->opts.compression_level,
					  (writer->raw_size + stored_size / 2) / stored_size,
					  MAX_INFLATED);
}

static void add_section(struct strbuf *out, u64 offset, u64 size)
{
	strbuf__add_u64(out, offset);
	strbuf__add_u64(out, size);
}

/* Fills TAIL, which is to follow the records, and the header that points into it. */
static void encode_tables(const struct data_writer *writer, struct strbuf *tail,
			  struct file_header *header)
{
	const struct features *features = &writer->features;
	u64 end = writer->output.size, ids_offset;
	u64 offset = end + __builtin_popcountll(features->present) * sizeof(struct data_section);

	for (unsigned int id = 0; id < NR_FEATURES; id++) {
		if (features__has(features, id))
			add_section(tail, offset, features->sections[id].len);
		offset += features->sections[id].len;
	}
	for (unsigned int id = 0; id < NR_FEATURES; id++)
		strbuf__add(tail, features->sections[id].data, features->sections[id].len);
	ids_offset = end + tail->len;
	for (size_t i = 0; i < writer->shown.nr; i++)
		strbuf__add_u64(tail, data__event_id(i));

	*header = (struct file_header){
		.magic = DATA_MAGIC,
		.size = sizeof(*header),
		.attr_size = DATA_ATTR_SIZE + sizeof(struct data_section),
		.attrs.offset = end + tail->len,
		.records = { writer->records_offset, end - writer->records_offset },
		.features = { features->present },
	};
	header->attrs.size = writer->shown.nr * header->attr_size;
	for (size_t i = 0; i < writer->shown.nr; i++) {
		encode_attr_record(writer->shown.v[i], tail);
		add_section(tail, ids_offset + i * sizeof(u64), sizeof(u64));
	}
}

static struct error *convert_to_file(struct data_writer *writer)
{
	struct file_header header;
	STRBUF(tail);

	add_final_features(writer);
	encode_tables(writer, &tail, &header);
	return output__write_ends(&writer->output, &header, sizeof(header), &tail);
}

struct error *data_writer__finish(struct data_writer *writer, const char *final_path)
{
	TRY(output__commit(&writer->output));
	/* Readers take a file without a record for one that was cut short. */
	writer->round_is_open |= !writer->raw_size;
	TRY(data_writer__flush(writer));
	if (writer->output.is_file && !writer->failed)
		TRY(convert_to_file(writer));
	TRY(output__close(&writer->output));
	return final_path ? output__rename(&writer->output, final_path) : NULL;
}

u64 data_writer__nr_samples(const struct data_writer *writer, const struct evsel *evsel)
{
	return writer->nr_samples[evsel->index];
}

u64 data_writer__size(const struct data_writer *writer)
{
	return writer->output.size;
}

const char *data_writer__path(const struct data_writer *writer)
{
	return writer->output.path;
}

bool data_writer__is_file(const struct data_writer *writer)
{
	return writer->output.is_file;
}

void data_writer__delete(struct data_writer *writer)
{
	if (!writer)
		return;
	output__release(&writer->output);
	array__release(&writer->shown);
	clock_converter__release(&writer->clock);
	features__release(&writer->features);
	build_ids__delete(writer->build_ids);
	ZSTD_freeCCtx(writer->zstd);
	strbuf__release(&writer->pending);
	error__delete(writer->failure);
	free(writer->nr_samples);
	free(writer);
}
