// SPDX-License-Identifier: GPL-2.0-only
/* Writes perf.data from snapshots shaped as the hardware gives them, for machines that have none.
 */
#include "data/writer.h"
#include "loader/fixup/branches.h"

#define BASE 0xffffffff81000000ULL

static void put(struct branches *branches, struct sample sample, s64 size, size_t nr_filled)
{
	struct branch_snapshot snapshot = { .size = size };

	for (size_t i = 0; i < nr_filled; i++)
		snapshot.entries[i] = (struct perf_branch_entry){
			.from = BASE + 0x100 * i,
			.to = BASE + 0x100 * i + 0x10,
			.mispred = i == 1,
			.predicted = i != 1,
			.cycles = i + 1,
		};
	sample.raw = &snapshot;
	sample.raw_size = sizeof(snapshot);
	branches__put(branches, &sample);
}

static void add(struct data_writer *writer, const struct evsel *evsel, struct branches *branches,
		struct sample sample)
{
	STRBUF(record);

	branches__take(branches, &sample);
	if (sample__build(&sample, &evsel->attr, &record))
		data_writer__add(writer, (const void *)record.data, evsel);
}

static struct error *write_file(void)
{
	__cleanup(evsel__deletep) struct evsel *evsel = evsel__new("branches", 0, 0);
	__cleanup(data_writer__deletep) struct data_writer *writer = NULL;
	__cleanup(branches__release) struct branches branches = { 0 };
	struct evsel_list evsels = { &evsel, 1, 1 };
	struct sample sample = { .misc = PERF_RECORD_MISC_KERNEL, .ip = BASE, .pid = 1, .tid = 1 };
	const s64 full = BRANCHES_MAX * sizeof(struct perf_branch_entry);

	evsel->attr.sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_TID;
	branches__keeper_attr(&evsel->attr, 0);
	TRY(data_writer__open(&(struct data_opts){ .path = "perf.data" }, &evsels, &writer));

	put(&branches, sample, full, 2);
	add(writer, evsel, &branches, sample);
	/* Its snapshot was lost; the kernel could take none; it is another thread's. */
	add(writer, evsel, &branches, sample);
	put(&branches, sample, -ENOENT, 2);
	add(writer, evsel, &branches, sample);
	put(&branches, (struct sample){ .tid = 2 }, full, 2);
	add(writer, evsel, &branches, sample);
	put(&branches, sample, full, BRANCHES_MAX);
	add(writer, evsel, &branches, sample);
	return data_writer__finish(writer, NULL);
}

int main(void)
{
	struct error *err = write_file();

	return err ? error__report(err) : 0;
}
