// SPDX-License-Identifier: GPL-2.0-only
/*
 * A report has no processes and no addresses, only task names and offsets in files. So this makes
 * up a process, with each file at an address of its own and a thread for each name. Stacks with
 * JIT code go in a process with the real PID, since perf finds their names by it.
 *
 * samply counts records and ignores their periods. So a stack is repeated for each of its samples,
 * at made-up times; if their periods differed, for each mean period in its weight. Where that
 * cannot be, the records have no times, and samply refuses them.
 */
#include "profile/perf-data.h"

#include <sys/mman.h>

#include "base/log.h"
#include "data/synthesize.h"
#include "data/writer.h"
#include "report/id-map.h"

/* Above any real PID, and any real address. */
#define FIRST_MADE_UP_PID (1 << 22)
#define FIRST_MADE_UP_ADDRESS (1ULL << 56)
#define MODULE_SIZE (1ULL << 32)
#define PERF_BUILD_ID_SIZE 20
#define MAX_REPEATED_MB 64
#define DEFAULT_SAMPLE_NS 1000000

struct data_export {
	const struct report *report;
	struct data_writer *writer;
	struct synthesizer synth;
	struct id_map threads, mappings;
	ARRAY(u64) chain;
	struct strbuf record;
	u64 period; /* the weight for which a stack is repeated; or 0 */
	u64 time_ns;
};

/* What stands in place of the device and inode. */
struct mapping_build_id {
	u8 size, padding[3];
	u8 bytes[PERF_BUILD_ID_SIZE];
};

static void add_record(const struct perf_event_header *record, const struct evsel *evsel, void *arg)
{
	data_writer__add(arg, record, evsel);
}

static u64 module_start(u32 module)
{
	return FIRST_MADE_UP_ADDRESS + module * MODULE_SIZE;
}

/* With a build ID in the mapping, perf takes no names from a file that has been replaced. */
static void add_mapping(struct data_export *c, u32 pid, u32 index)
{
	const struct report_module *module = &c->report->modules.v[index];
	u32 *is_mapped = id_map__slot(&c->mappings, (u64)pid << 32 | index);
	struct mapping_build_id id = { .size = min(module->build_id.size, sizeof(id.bytes)) };
	struct mmap2_record map = {
		.header = { PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER, 0 },
		.pid = pid,
		.tid = pid,
		.start = module->kind == MODULE_JIT ? 0 : module_start(index),
		.len = module->kind == MODULE_JIT ? FIRST_MADE_UP_ADDRESS : MODULE_SIZE,
		.prot = PROT_READ | PROT_EXEC,
		.flags = MAP_PRIVATE,
	};
	const char *path = module->kind == MODULE_FILE ? module->path :
			   module->kind == MODULE_JIT  ? "//anon" :
							 TRUNCATED_NAME;
	STRBUF(record);

	if (*is_mapped)
		return;
	*is_mapped = true;
	memcpy(id.bytes, module->build_id.bytes, id.size);
	map.header.misc |= id.size ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0;
	strbuf__add(&record, &map, sizeof(map));
	memcpy(record.data + offsetof(struct mmap2_record, major), &id, sizeof(id));
	strbuf__add(&record, path, strlen(path) + 1);
	record__end(&record, &c->synth.evsel->attr, &(struct sample){ .pid = pid, .tid = pid });
	data_writer__add(c->writer, (const void *)record.data, c->synth.evsel);
}

static u32 thread_of(struct data_export *c, u32 pid, const struct tree_node *top)
{
	u32 *tid = id_map__slot(&c->threads, (u64)pid << 32 | top->item);

	if (!*tid) {
		*tid = FIRST_MADE_UP_PID + c->threads.nr;
		synthesize__comm(&c->synth, (pid_t)pid, (pid_t)*tid,
				 report__node_name(c->report, top));
	}
	return *tid;
}

static void set_task(struct data_export *c, const struct tree_node *node, struct sample *sample)
{
	const struct report *report = c->report;

	sample->pid = FIRST_MADE_UP_PID;
	for (; node->parent != TREE_ROOT; node = &report->tree.nodes.v[node->parent])
		sample->pid =
			report->modules.v[report->frames.v[node->item].module].pid ?: sample->pid;
	sample->tid = thread_of(c, sample->pid, node);
}

static u64 nr_records(u64 weight, u64 period)
{
	return weight && period ? (weight + period / 2) / period ?: 1 : !!weight;
}

static void add_stack(struct data_export *c, const struct tree_node *node)
{
	struct sample sample = { .misc = PERF_RECORD_MISC_USER };
	u64 weight = node->self;
	const struct report *report = c->report;
	u64 context = 0;

	set_task(c, node, &sample);
	c->chain.nr = 0;
	for (; node->parent != TREE_ROOT; node = &report->tree.nodes.v[node->parent]) {
		const struct report_frame *frame = &report->frames.v[node->item];
		enum module_kind kind = report->modules.v[frame->module].kind;
		u64 wanted = kind == MODULE_KERNEL ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
		bool is_address = kind == MODULE_KERNEL || kind == MODULE_JIT;

		if (frame->is_inlined)
			continue;
		if (context != wanted)
			array__add(&c->chain, context = wanted);
		if (kind != MODULE_KERNEL)
			add_mapping(c, sample.pid, frame->module);
		array__add(&c->chain, frame->addr + (is_address ? 0 : module_start(frame->module)));
	}
	if (c->chain.nr) {
		sample.ip = c->chain.v[1];
		if (c->chain.v[0] == (u64)PERF_CONTEXT_KERNEL)
			sample.misc = PERF_RECORD_MISC_KERNEL;
	}
	sample.nr_chain = c->chain.nr;
	sample.chain = c->chain.v;
	for (u64 left = nr_records(weight, c->period); left; left--) {
		sample.period = weight / left;
		weight -= sample.period;
		sample.time_ns = c->time_ns += report->sample_ns ?: DEFAULT_SAMPLE_NS;
		strbuf__truncate(&c->record, 0);
		if (sample__build(&sample, &c->synth.evsel->attr, &c->record))
			data_writer__add(c->writer, (const void *)c->record.data, c->synth.evsel);
	}
}

static u64 choose_period(const struct report *report, const char *path)
{
	const struct tree_node *nodes = report->tree.nodes.v;
	/* The header, the fields before the chain, and its marks. */
	const u64 fixed_words = 8;
	u64 words = 0, period = 1;

	if (report->unit == UNIT_EVENTS)
		period = report__total(report) / (report->nr_samples ?: 1) ?: 1;
	else if (report->unit != UNIT_SAMPLES)
		return 0;
	for (size_t i = 1; i < report->tree.nodes.nr; i++) {
		u64 nr = nr_records(nodes[i].self, period);

		words += nr * fixed_words;
		for (size_t at = i; nr && at != TREE_ROOT; at = nodes[at].parent)
			words += nr;
	}
	if (words * sizeof(u64) <= MAX_REPEATED_MB << 20)
		return period;
	pr_notice(
		"to stay small, '%s' has one record for each stack: perf reads that, samply does not",
		path);
	return 0;
}

struct error *perf_data__write(const struct report *report, const char *path)
{
	__cleanup(evsel__deletep) struct evsel *evsel =
		evsel__new(report->event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
	const struct data_opts opts = { .path = path, .no_build_ids = true };
	__cleanup(data_writer__deletep) struct data_writer *writer = NULL;
	const struct evsel_list evsels = { &evsel, 1, 1 };
	struct data_export c = { .report = report, .period = choose_period(report, path) };

	evsel->attr.sample_type |=
		PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN;
	if (c.period)
		evsel->attr.sample_type |= PERF_SAMPLE_TIME;
	evsel->attr.sample_period = 1;
	TRY(data_writer__open(&opts, &evsels, &writer));
	c.writer = writer;
	c.synth = (struct synthesizer){ .evsel = evsel, .add = add_record, .arg = writer };
	synthesize__kernel(&c.synth);
	for (size_t i = 1; i < report->tree.nodes.nr; i++) {
		if (report->tree.nodes.v[i].self)
			add_stack(&c, &report->tree.nodes.v[i]);
	}
	id_map__release(&c.threads);
	id_map__release(&c.mappings);
	array__release(&c.chain);
	strbuf__release(&c.record);
	return data_writer__finish(writer, NULL);
}
