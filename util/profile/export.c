// SPDX-License-Identifier: GPL-2.0-only
#include "profile/export.h"

#include <fcntl.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/decompress.h"
#include "base/file.h"
#include "data/output.h"
#include "profile/perf-data.h"
#include "report/formats.h"

#define MAX_INPUT_SIZE (2U << 30)

enum format {
	FORMAT_FOLDED,
	FORMAT_SVG,
	FORMAT_HTML,
	FORMAT_PPROF,
	FORMAT_DATA,
	FORMAT_NONE
};

static const char *const extensions[] = { ".folded", ".svg", ".html", ".pb.gz", ".data" };

static enum format format_of(const char *path)
{
	enum format format = FORMAT_FOLDED;

	for (; format < FORMAT_NONE && !streq(path, "-"); format++) {
		size_t len = strlen(extensions[format]);

		if (strlen(path) >= len &&
		    !strcasecmp(path + strlen(path) - len, extensions[format]))
			break;
	}
	return format;
}

struct error *outputs__check(const struct strlist *paths, bool is_diff)
{
	array__for_each(path, paths) {
		__cleanup(output__release) struct output trial = { .fd = -1 };
		enum format format = format_of(*path);
		struct stat st;

		if (format == FORMAT_NONE)
			return error__hint(
				error__new(EINVAL, "the name '%s' does not give a format", *path),
				"end it with .folded, .svg, .html, .pb.gz or .data");
		if (is_diff && format >= FORMAT_PPROF)
			return error__hint(
				error__new(EINVAL, "'%s' cannot hold a comparison", *path),
				"--diff writes .svg, .html and .folded");
		/* The reader of a FIFO would take a trial for the whole. */
		if (!streq(*path, "-") && (stat(*path, &st) != 0 || !S_ISFIFO(st.st_mode)))
			TRY(output__open(&trial, *path));
	}
	return NULL;
}

bool outputs__need_addresses(const struct strlist *paths)
{
	array__for_each(path, paths) {
		if (format_of(*path) == FORMAT_DATA)
			return true;
	}
	return false;
}

static struct error *write_stream(enum format format, const struct report *report,
				  const struct report *before, FILE *out, const char *name)
{
	if (format == FORMAT_FOLDED)
		folded__write(report, before, out);
	else if (format == FORMAT_SVG)
		svg__write(report, before, out);
	else if (format == FORMAT_HTML)
		html__write(report, before, out);
	else if (format == FORMAT_PPROF)
		pprof__write(report, out);
	else if (report->unit == UNIT_HITS || report->unit == UNIT_SUM)
		top__write_stacks(report, out);
	else
		top__write(report, before, out);
	return fflush(out) != 0 || ferror(out) ? error__errno("cannot write to '%s'", name) : NULL;
}

static struct error *write_file(const char *path, enum format format, const struct report *report,
				const struct report *before)
{
	__cleanup(output__release) struct output output = { .fd = -1 };
	struct error *err;
	FILE *out;
	int fd;

	if (format == FORMAT_DATA)
		return perf_data__write(report, path);
	TRY(output__open(&output, path));
	fd = fcntl(output.fd, F_DUPFD_CLOEXEC, 0);
	out = fd < 0 ? NULL : fdopen(fd, "w");
	if (!out)
		return error__errno("cannot write to '%s'", path);
	err = write_stream(format, report, before, out, path);
	if (fclose(out) != 0 && !err)
		err = error__errno("cannot write to '%s'", path);
	return err ?: output__commit(&output);
}

struct error *outputs__write(const struct strlist *paths, const char *stamp,
			     const struct report *report, const struct report *before)
{
	struct error *last = NULL;

	if (!paths->nr && stamp)
		printf("\n%s\n", stamp);
	if (!paths->nr)
		return write_stream(FORMAT_NONE, report, before, stdout, "standard output");
	array__for_each(path, paths) {
		enum format format = format_of(*path);
		int stem = (int)strlen(*path) - (int)strlen(extensions[format]);
		__autofree char *stamped = NULL;
		struct error *err;

		if (streq(*path, "-")) {
			err = write_stream(format, report, before, stdout, "standard output");
		} else {
			if (stamp)
				stamped = xasprintf("%.*s.%s%s", stem, *path, stamp, *path + stem);
			err = write_file(stamped ?: *path, format, report, before);
		}
		if (err && last)
			error__report(last);
		last = err ?: last;
	}
	return last;
}

void period__begin(struct period *period)
{
	period->start_ns = clock__now_ns(CLOCK_MONOTONIC);
	period->start_real_ns = clock__now_ns(CLOCK_REALTIME);
}

bool period__has_lasted(const struct period *period, u64 length_ns)
{
	return length_ns && clock__now_ns(CLOCK_MONOTONIC) - period->start_ns >= length_ns;
}

char *period__end(struct period *period, struct report *report)
{
	time_t start_s = (time_t)(period->start_real_ns / NSEC_PER_SEC);
	char stamp[sizeof("20000101T000000Z")] = "";
	struct tm start;

	report->start_ns = period->start_real_ns;
	report->duration_ns = clock__now_ns(CLOCK_MONOTONIC) - period->start_ns;
	period__begin(period);
	if (gmtime_r(&start_s, &start))
		strftime(stamp, sizeof(stamp), "%Y%m%dT%H%M%SZ", &start);
	return xstrdup(stamp);
}

/* Folded stacks are text; a pprof profile has bytes that no text has within its first fields. */
static bool is_binary(const struct strbuf *content)
{
	for (size_t i = 0; i < content->len && i < 16; i++) {
		if ((u8)content->data[i] < '\t')
			return true;
	}
	return false;
}

static struct error *parse(struct strbuf *content, struct report *report)
{
	STRBUF(plain);

	if (text__after(strbuf__str(content), "PERFILE2"))
		return error__hint(error__new(EINVAL, "it is a perf.data file"),
				   "--diff reads .folded and .pb.gz files");
	if (decompress__recognises(strbuf__str(content), content->len)) {
		TRY(decompress(content->data, content->len, MAX_INPUT_SIZE, &plain));
		content = &plain;
	}
	return is_binary(content) ? pprof__read(report, content) : folded__read(report, content);
}

struct error *outputs__read(const char *path, struct report *report)
{
	STRBUF(content);

	TRY(file__read(AT_FDCWD, path, MAX_INPUT_SIZE, &content));
	return error__wrap(parse(&content, report), "cannot read '%s'", path);
}
