// SPDX-License-Identifier: GPL-2.0-only
/* What comes through the rings. The kernel frames it, but the target chooses what is inside. */
#include <fcntl.h>

#include "base/file.h"
#include "data/format.h"
#include "data/writer.h"
#include "fuzz.h"
#include "loader/model/loader.h"
#include "trace/lines.h"
#include "unwind/replay.h"

/* No process has an ID so high. */
#define FIRST_PID (1U << 23)
#define KALLSYMS "ffffffff81000000 T _text\n"

static void print_line(struct lines *lines, const struct sample *sample, const struct evsel *evsel)
{
	STRBUF(line);

	lines__print(lines, sample, evsel, &line);
	fuzz__require_plain(line.data, line.len);
	if (lines->json)
		fuzz__require_json(line.data, line.len);
}

/* Takes a byte for the type, one for the number of words, and those words. */
static void take_record(const char **at, const char *end, const struct evsel *evsel,
			struct strbuf *record)
{
	u8 kind = *(*at)++;
	size_t wanted = (u8) * (*at)++ * sizeof(u64), size = min(wanted, (size_t)(end - *at));
	u32 type = kind % 16, *tasks;

	record__begin(record, type, kind & 16 ? PERF_RECORD_MISC_COMM_EXEC : kind >> 5);
	strbuf__add(record, *at, size);
	*at += size;
	strbuf__extend(record, sizeof(struct mmap2_record));
	tasks = (u32 *)(record->data + sizeof(struct perf_event_header)) +
		(type == PERF_RECORD_SAMPLE ? 4 : 0);
	tasks[0] = FIRST_PID + tasks[0] % 4;
	tasks[1] = FIRST_PID + tasks[1] % 4;
	record__end(record, &evsel->attr, &(struct sample){ .time_ns = (u8)(*at)[-1] });
}

/* Walks the finished file as a reader would. */
static u64 count_stored_samples(const char *path)
{
	struct file_header header;
	u64 at, end, nr = 0;
	STRBUF(file);

	REQUIRE(succeeds(file__read(AT_FDCWD, path, SIZE_MAX, &file)));
	REQUIRE(file.len >= sizeof(header));
	memcpy(&header, file.data, sizeof(header));
	end = header.records.offset + header.records.size;
	REQUIRE(header.size == sizeof(header) && end <= header.attrs.offset &&
		header.attrs.offset + header.attrs.size == file.len);
	for (at = header.records.offset; at < end;) {
		const struct perf_event_header *record = (const void *)(file.data + at);

		REQUIRE(record->size && record->size % sizeof(u64) == 0);
		nr += record->type == PERF_RECORD_SAMPLE;
		at += record->size;
	}
	REQUIRE(at == end);
	return nr;
}

/* A run of records is printed, and is written to perf.data, which is then converted. */
FUZZ_TARGET(records, FUZZ_BYTES)
{
	__cleanup(evsel__deletep) struct evsel *evsel = evsel__new("e", PERF_TYPE_SOFTWARE, 0);
	__autofree char *path = xasprintf("%s/fuzz-%d.data", getenv("TMPDIR") ?: "/tmp", getpid());
	const struct data_opts opts = { .path = path, .no_build_id_cache = true };
	__cleanup(data_writer__deletep) struct data_writer *writer = NULL;
	__cleanup(machine__release) struct machine machine = { .follows_pid_0 = true };
	__cleanup(symbolizer__release) struct symbolizer symbolizer = { .machine = &machine };
	struct lines lines = { .json = size % 2,
			       .times.json = size % 2,
			       .symbolizer = &symbolizer };
	u64 nr_samples = 0;

	evsel->attr.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
				  PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN;
	fuzz__serve("/kallsyms", KALLSYMS, strlen(KALLSYMS));
	REQUIRE(succeeds(lines__add_event(&lines, evsel, &(struct bpf_loader){ 0 })));
	REQUIRE(succeeds(data_writer__open(&opts, &(struct evsel_list){ &evsel, 1, 1 }, &writer)));
	for (const char *at = data, *end = data + size; end - at >= 2;) {
		const struct perf_event_header *header;
		struct sample sample;
		STRBUF(record);

		take_record(&at, end, evsel, &record);
		header = (const void *)record.data;
		data_writer__add(writer, header, evsel);
		nr_samples += header->type == PERF_RECORD_SAMPLE;
		if (!header->type) {
			REQUIRE(succeeds(data_writer__flush(writer)));
			machine__forget(&machine, (u8)at[-1]);
			tasks__sweep(&lines.tasks);
		} else if (header->type != PERF_RECORD_SAMPLE) {
			machine__note(&machine, header, evsel);
			tasks__note(&lines.tasks, header);
		} else if (sample__parse(&sample, header, &evsel->attr)) {
			print_line(&lines, &sample, evsel);
		}
	}
	REQUIRE(succeeds(data_writer__finish(writer, NULL)));
	REQUIRE(count_stored_samples(path) == nr_samples && unlink(path) == 0);
	lines__release(&lines);
}

static const char tracepoint_format[] =
	"name: e\nID: 1\nformat:\n"
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
	"\tfield:int fd;\toffset:8;\tsize:8;\tsigned:0;\n"
	"\tfield:char comm[4];\toffset:16;\tsize:4;\tsigned:0;\n"
	"\tfield:__rel_loc u16[] ports;\toffset:20;\tsize:4;\tsigned:0;\n"
	"\tfield:__data_loc char[] name;\toffset:24;\tsize:4;\tsigned:0;\n"
	"\tfield:void * at;\toffset:28;\tsize:8;\tsigned:0;\n"
	"\tfield:struct pair both;\toffset:36;\tsize:12;\tsigned:0;\n\n"
	"print fmt: \"\"\n";

/* The raw data of a sample: of a probe, of a tracepoint, and of a program's own output. */
FUZZ_TARGET(fields, FUZZ_BYTES)
{
	struct probe_arg args[] = {
		{ .name = "n",
		  .text = "n",
		  .type = { .kind = VALUE_SIGNED, .size = 4 },
		  .style = { .is_number = true } },
		{ .name = "weight",
		  .text = "weight",
		  .type = { .kind = VALUE_HEX, .size = 4 },
		  .style = { .is_float = true } },
		{ .name = "name",
		  .text = "name",
		  .type = { .kind = VALUE_USER_STRING, .size = 8 },
		  .style = { .is_text = true } },
		{ .name = "r",
		  .text = "r",
		  .type = { .kind = VALUE_HEX, .size = 8 },
		  .style = { 0 } },
	};
	struct fetch fetches[ARRAY_SIZE(args)] = { 0 };
	struct probe_event probe = { .args = { args, ARRAY_SIZE(args), ARRAY_SIZE(args) },
				     .sites = { &(struct probe_site){ .fetches = fetches }, 1,
						1 } };
	struct evsel evsels[] = {
		{ .name = "probe" },
		{ .name = "tracepoint",
		  .attr.type = PERF_TYPE_TRACEPOINT,
		  .tracepoint_system = "syscalls",
		  .tracepoint_name = "e" },
		{ .name = "output",
		  .attr = { .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_BPF_OUTPUT } },
	};
	struct hook hook = {
		.kind = HOOK_PROBE,
		.probe.event = &probe,
		.facts.probe.arg_in_memory = "any",
		.plan.owns_record = size / 2 % 2,
		.out.stored = evsels,
	};
	const struct bpf_loader loader = { .hooks = { &(struct hook *){ &hook }, 1, 1 } };
	const struct sample sample = { .raw = data, .raw_size = size };
	__cleanup(lines__release) struct lines lines = { .json = size % 2, .times.json = size % 2 };

	fuzz__serve("/format", tracepoint_format, strlen(tracepoint_format));
	for (size_t i = 0; i < ARRAY_SIZE(evsels); i++) {
		evsels[i].index = i;
		REQUIRE(succeeds(lines__add_event(&lines, &evsels[i], &loader)));
		print_line(&lines, &sample, &evsels[i]);
	}
}

/* Three words for the instruction pointer, the frame pointer and its kind, and then a stack. */
FUZZ_TARGET(stack, FUZZ_BYTES)
{
	static struct whole_stack stack;
	__cleanup(machine__release) struct machine machine = { 0 };
	struct table_maps no_tables = { 0 };
	__autofree struct stack_copy *copy = NULL;
	u64 words[3];

	if (size < sizeof(words) ||
	    size - sizeof(words) > (size_t)STACK_COPY_MAX_PAGES * STACK_COPY_PAGE)
		return;
	memcpy(words, data, sizeof(words));
	size -= sizeof(words);
	copy = xzalloc(sizeof(*copy) + size);
	memcpy(copy + 1, data + sizeof(words), size);
	copy->record.pid = FIRST_PID;
	copy->stack_size = size;
	copy->cursor =
		(struct unwind_cursor){ .ip = words[0],
					.reg[UNWIND_FP] = words[1],
					.known = UNWIND_BIT(UNWIND_SP) | UNWIND_BIT(UNWIND_FP),
					.interrupted = words[2] % 2 };
	spaces__map(&machine.spaces, FIRST_PID, 0, &(struct space_mapping){ .end = INT64_MAX });
	stack_copy__replay(copy, &machine, &no_tables, false, &stack);
	REQUIRE(stack.record.nr_user <= UNWIND_MAX_FRAMES);
}
