/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_DATA_WRITER_H
#define PERF_BPF_DATA_WRITER_H

/*
 * Writes perf.data. To store samples of your own: make events with evsel__new(), open a writer,
 * commit it, add what data/synthesize.h and sample__build() make, and finish.
 */

#include "event/evsel.h"

struct data_opts {
	const char *path;      /* "-" is stdout */
	int compression_level; /* zstd's; 0 for none */
	bool unordered;        /* a record may be older than any before it: mark no rounds */
	bool no_build_ids;
	bool all_build_ids;     /* of every mapped file, sampled or not */
	bool no_build_id_cache; /* leave ~/.debug alone */
};

struct data_writer;

/*
 * Leaves any earlier file alone. EVSELS is borrowed, and numbered with evsel_list__shown(); all
 * have PERF_SAMPLE_IDENTIFIER, sample_id_all and the same read_format.
 */
struct error *data_writer__open(const struct data_opts *opts, const struct evsel_list *evsels,
				struct data_writer **writer);
/* Puts the file in its place; an earlier one becomes PATH.old. */
struct error *data_writer__commit(struct data_writer *writer);

/*
 * Copies a record of the kernel's kind, laid out for EVSEL, and gives it the event's id. A write
 * error is kept for the next flush; from then on, records are dropped.
 */
void data_writer__add(struct data_writer *writer, const struct perf_event_header *record,
		      const struct evsel *evsel);
/* Ends a round: no record of the round after next may be older than any of this one. */
struct error *data_writer__flush(struct data_writer *writer);
/* Commits, completes and closes the file, then renames it to FINAL_PATH unless that is NULL. */
struct error *data_writer__finish(struct data_writer *writer, const char *final_path);

/* After a flush, exactly what is in the file. */
u64 data_writer__nr_samples(const struct data_writer *writer, const struct evsel *evsel);
u64 data_writer__size(const struct data_writer *writer);
const char *data_writer__path(const struct data_writer *writer);
/* False for stdout, a device or a FIFO. */
bool data_writer__is_file(const struct data_writer *writer);

/* Removes the file if it was never committed. */
void data_writer__delete(struct data_writer *writer);
DEFINE_CLEANUP(data_writer__delete, struct data_writer)

#endif
