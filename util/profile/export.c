// SPDX-License-Identifier: GPL-2.0-only
#include "profile/export.h"

#include <fcntl.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/strbuf.h"
#include "data/output.h"
#include "profile/exporter.h"
#include "profile/perf-data.h"
#include "report/formats.h"
#include "report/read.h"

static void print_pprof(const struct report *report, const struct report *before __maybe_unused,
			FILE *out)
{
	pprof__write(report, out);
}

/* The first is also the format of standard output. */
static const struct exporter exporters[] = {
	{ ".folded", .holds_comparison = true, .print = folded__write },
	{ ".svg", .holds_comparison = true, .print = svg__write },
	{ ".html", .holds_comparison = true, .print = html__write },
	{ ".pb.gz", .print = print_pprof },
	{ ".data", .needs_addresses = true, .write = perf_data__write },
};

static void print_top(const struct report *report, const struct report *before, FILE *out)
{
	if (report->unit == UNIT_HITS || report->unit == UNIT_SUM)
		top__write_stacks(report, out);
	else
		top__write(report, before, out);
}

/* NULL if the name gives no format. */
static const struct exporter *exporter_of(const char *path)
{
	if (streq(path, "-"))
		return exporters;
	for (size_t i = 0; i < ARRAY_SIZE(exporters); i++) {
		size_t len = strlen(exporters[i].extension);

		if (strlen(path) >= len &&
		    !strcasecmp(path + strlen(path) - len, exporters[i].extension))
			return &exporters[i];
	}
	return NULL;
}

static struct error *unknown_format(const char *path)
{
	STRBUF(known);

	for (size_t i = 0; i < ARRAY_SIZE(exporters); i++)
		strbuf__add_item(&known, i + 1 < ARRAY_SIZE(exporters) ? ", " : " or ",
				 exporters[i].extension);
	return error__hint(error__new(EINVAL, "the name '%s' does not give a format", path),
			   "end it with %s", known.data);
}

struct error *export__check(const struct strlist *paths, bool is_diff)
{
	array__for_each(path, paths) {
		__cleanup(output__release) struct output trial = { .fd = -1 };
		const struct exporter *exporter = exporter_of(*path);
		struct stat st;

		if (!exporter)
			return unknown_format(*path);
		if (is_diff && !exporter->holds_comparison)
			return error__hint(
				error__new(EINVAL, "'%s' cannot hold a comparison", *path),
				"--diff writes .svg, .html and .folded");
		/* The reader of a FIFO would take a trial for the whole. */
		if (!streq(*path, "-") && (stat(*path, &st) != 0 || !S_ISFIFO(st.st_mode)))
			TRY(output__open(&trial, *path));
	}
	return NULL;
}

bool export__knows_format(const char *path)
{
	return exporter_of(path);
}

bool export__needs_addresses(const struct strlist *paths)
{
	array__for_each(path, paths) {
		const struct exporter *exporter = exporter_of(*path);

		if (exporter && exporter->needs_addresses)
			return true;
	}
	return false;
}

static struct error *check_stream(FILE *out, const char *name)
{
	return fflush(out) != 0 || ferror(out) ? error__errno("cannot write to '%s'", name) : NULL;
}

static struct error *write_file(const struct exporter *exporter, const char *path,
				const struct report *report, const struct report *before)
{
	__cleanup(output__release) struct output output = { .fd = -1 };
	struct error *err;
	FILE *out;
	int fd;

	if (exporter->write)
		return exporter->write(report, path);
	TRY(output__open(&output, path));
	fd = fcntl(output.fd, F_DUPFD_CLOEXEC, 0);
	out = fd < 0 ? NULL : fdopen(fd, "w");
	if (!out)
		return error__errno("cannot write to '%s'", path);
	exporter->print(report, before, out);
	err = check_stream(out, path);
	if (fclose(out) != 0 && !err)
		err = error__errno("cannot write to '%s'", path);
	return err ?: output__commit(&output);
}

static struct error *write_one(const char *path, const char *stamp, const struct report *report,
			       const struct report *before)
{
	const struct exporter *exporter = exporter_of(path);
	__autofree char *stamped = NULL;
	int stem;

	if (!exporter)
		return unknown_format(path);
	if (streq(path, "-")) {
		exporter->print(report, before, stdout);
		return check_stream(stdout, "standard output");
	}
	stem = (int)(strlen(path) - strlen(exporter->extension));
	if (stamp)
		stamped = xasprintf("%.*s.%s%s", stem, path, stamp, path + stem);
	return write_file(exporter, stamped ?: path, report, before);
}

struct error *export__write(const struct strlist *paths, const char *stamp,
			    const struct report *report, const struct report *before)
{
	struct error *last = NULL;

	if (!paths->nr) {
		if (stamp)
			printf("\n%s\n", stamp);
		print_top(report, before, stdout);
		return check_stream(stdout, "standard output");
	}
	array__for_each(path, paths) {
		struct error *err = write_one(*path, stamp, report, before);

		if (err && last)
			error__report(last);
		last = err ?: last;
	}
	return last;
}

struct error *export__compare(const struct strlist *paths, const char *before_path,
			      const char *after_path)
{
	__cleanup(report__deletep) struct report *before = report__new();
	__cleanup(report__deletep) struct report *after = report__new();

	TRY(export__check(paths, true));
	TRY(report__read(before, before_path));
	TRY(report__read(after, after_path));
	if (!report__total(before) || !report__total(after))
		return error__new(EINVAL, "'%s' has no samples",
				  report__total(before) ? after_path : before_path);
	return export__write(paths, NULL, after, before);
}
