// SPDX-License-Identifier: GPL-2.0-only
#include "run/file-sink.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/safe-file.h"
#include "base/text.h"
#include "data/output.h"

#define LATENCY_MS 100
#define STAMP_STEP_MS 10

struct file_sink {
	struct sink sink;
	struct file_sink_opts opts;
	const struct evsel_list *evsels;
	struct evsel_list shown;
	struct data_writer *writer; /* NULL between files */

	/* Of the files that are finished. */
	u64 *nr_samples;
	u64 size;
	struct strlist paths;
};

static struct error *open_file(struct file_sink *files)
{
	TRY(data_writer__open(&files->opts.data, files->evsels, &files->writer));
	if (files->opts.timestamp && !data_writer__is_file(files->writer))
		return error__new(EINVAL,
				  "--switch-output and --timestamp-filename need a regular file");
	return NULL;
}

static struct error *sink_open(struct sink *sink, const struct evsel_list *evsels)
{
	struct file_sink *files = (struct file_sink *)sink;

	files->evsels = evsels;
	evsel_list__shown(evsels, &files->shown);
	files->nr_samples = xcalloc(files->shown.nr, sizeof(*files->nr_samples));
	return open_file(files);
}

static struct error *sink_commit(struct sink *sink)
{
	return data_writer__commit(((struct file_sink *)sink)->writer);
}

static void sink_add(struct sink *sink, const struct perf_event_header *record,
		     const struct evsel *evsel)
{
	struct file_sink *files = (struct file_sink *)sink;

	if (files->writer)
		data_writer__add(files->writer, record, evsel);
}

static struct error *sink_flush(struct sink *sink)
{
	struct file_sink *files = (struct file_sink *)sink;
	struct error *err;

	if (!files->writer)
		return NULL;
	err = data_writer__flush(files->writer);
	sink->file_size = data_writer__size(files->writer);
	sink->total_size = files->size + sink->file_size;
	return err;
}

/* To a hundredth of a second, and never the name of a file that exists. */
static char *stamped_path(const char *path)
{
	for (;; usleep(STAMP_STEP_MS * 1000)) {
		u64 now_ms = clock__now_ns(CLOCK_REALTIME) / NSEC_PER_MSEC;
		time_t seconds = (time_t)(now_ms / 1000);
		__autofree char *stamped = NULL;
		char stamp[32] = "";
		struct tm local;

		if (localtime_r(&seconds, &local))
			strftime(stamp, sizeof(stamp), "%Y%m%d%H%M%S", &local);
		stamped = xasprintf("%s.%s%02" PRIu64, path, stamp, now_ms % 1000 / STAMP_STEP_MS);
		if (access(stamped, F_OK) < 0)
			return take_ptr(stamped);
	}
}

static void keep_newest(struct file_sink *files, const char *path)
{
	struct strlist *paths = &files->paths;

	strlist__add(paths, path);
	if (paths->nr <= files->opts.max_files)
		return;
	error__warn(safe_file__remove(paths->v[0]));
	free(paths->v[0]);
	memmove(paths->v, paths->v + 1, --paths->nr * sizeof(*paths->v));
}

static struct error *sink_finish(struct sink *sink)
{
	struct file_sink *files = (struct file_sink *)sink;
	__cleanup(data_writer__deletep) struct data_writer *writer = take_ptr(files->writer);
	__autofree char *stamped = NULL;
	u64 nr_samples = 0;
	struct error *err;
	const char *path;

	if (!writer)
		return NULL;
	if (files->opts.timestamp)
		stamped = stamped_path(files->opts.data.path);
	err = data_writer__finish(writer, stamped);
	array__for_each(evsel, &files->shown) {
		files->nr_samples[(*evsel)->index] += data_writer__nr_samples(writer, *evsel);
		nr_samples += data_writer__nr_samples(writer, *evsel);
	}
	files->size += data_writer__size(writer);
	sink->file_size = 0;
	path = data_writer__path(writer);
	pr_info("wrote %" PRIu64 " sample%s to %s (%.3f MB)", nr_samples,
		nr_samples == 1 ? "" : "s", streq(path, "-") ? "standard output" : path,
		(double)data_writer__size(writer) / (1 << 20));
	if (!err && files->opts.max_files)
		keep_newest(files, path);
	return err;
}

static struct error *sink_next_file(struct sink *sink)
{
	TRY(sink_finish(sink));
	TRY(open_file((struct file_sink *)sink));
	return sink_commit(sink);
}

static u64 sink_nr_samples(const struct sink *sink, const struct evsel *evsel)
{
	const struct file_sink *files = (const struct file_sink *)sink;

	return files->nr_samples[evsel->index] +
	       (files->writer ? data_writer__nr_samples(files->writer, evsel) : 0);
}

static void sink_destroy(struct sink *sink)
{
	struct file_sink *files = (struct file_sink *)sink;

	data_writer__delete(files->writer);
	array__release(&files->shown);
	strlist__release(&files->paths);
	free(files->nr_samples);
	free(files);
}

struct sink *file_sink__new(const struct file_sink_opts *opts)
{
	struct file_sink *files = xzalloc(sizeof(*files));

	files->opts = *opts;
	files->sink = (struct sink){
		.path = opts->data.path,
		.latency_ms = LATENCY_MS,
		.uses_stdout = output__is_stdout(opts->data.path),
		.is_for_perf = true,
		.open = sink_open,
		.commit = sink_commit,
		.add = sink_add,
		.flush = sink_flush,
		.finish = sink_finish,
		.nr_samples = sink_nr_samples,
		.destroy = sink_destroy,
		.next_file = sink_next_file,
	};
	return &files->sink;
}
