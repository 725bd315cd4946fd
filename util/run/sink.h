/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_RUN_SINK_H
#define PERF_BPF_RUN_SINK_H

/* Where the recorder's records go. Any function may be NULL; with none, records are dropped. */

#include "loader/bpf-loader.h"
#include "print/symbolizer.h"

struct sink {
	const char *path; /* as the user gave it */
	int latency_ms;   /* how long a record may wait in its ring */
	bool uses_stdout; /* the command's output then goes to stderr */
	bool wants_json;  /* from put_text */
	bool is_for_perf; /* samples are rendered for it: see run/rendering.h */

	/*
	 * The recorder sets these before open. That sets `needs_mappings` if it will name user
	 * addresses, and the machine then keeps all mappings until the sink calls
	 * machine__forget().
	 */
	const struct bpf_loader *loader;
	struct symbolizer *symbolizer;
	bool needs_mappings;
	bool is_ending; /* the next flush is the last */

	/* Before anything starts. EVSELS are numbered, and last as long as the run. */
	struct error *(*open)(struct sink *sink, const struct evsel_list *evsels);
	/* The run has really started. */
	struct error *(*commit)(struct sink *sink);
	/* RECORD is laid out for EVSEL, which is an event that is shown. Its id means nothing. */
	void (*add)(struct sink *sink, const struct perf_event_header *record,
		    const struct evsel *evsel);
	/*
	 * After each pass over the rings. Each ring is in time order, but a record may be older
	 * than others of its pass or of the pass before. An error ends the run.
	 */
	struct error *(*flush)(struct sink *sink);
	/* Puts out whole lines of results. Without it they go to stdout, unless that is in use. */
	struct error *(*put_text)(struct sink *sink, const struct strbuf *text);
	/* Called once if commit was, also after an error. */
	struct error *(*finish)(struct sink *sink);
	/* The samples that have really been put out, as of the last flush. */
	u64 (*nr_samples)(const struct sink *sink, const struct evsel *evsel);
	/* Its owner calls this, after the run. */
	void (*destroy)(struct sink *sink);

	/* For --switch-output and --max-size; a command without those leaves them out. */
	struct error *(*next_file)(struct sink *sink);
	u64 file_size, total_size;
};

static inline void sink__add(struct sink *sink, const struct perf_event_header *record,
			     const struct evsel *evsel)
{
	if (sink->add)
		sink->add(sink, record, evsel);
}

static inline struct error *sink__flush(struct sink *sink)
{
	return sink->flush ? sink->flush(sink) : NULL;
}

static inline void sink__delete(struct sink *sink)
{
	if (sink && sink->destroy)
		sink->destroy(sink);
}

DEFINE_CLEANUP(sink__delete, struct sink)

#endif
