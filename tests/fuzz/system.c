// SPDX-License-Identifier: GPL-2.0-only
/* The text of /proc, /sys and tracefs, and the commands of --control. */
#include <fcntl.h>

#include "data/features.h"
#include "data/synthesize.h"
#include "event/pmu.h"
#include "fuzz.h"
#include "kernel/cpus.h"
#include "kernel/event-format.h"
#include "kernel/field-format.h"
#include "kernel/ftrace.h"
#include "kernel/kallsyms.h"
#include "kernel/kprobe-blacklist.h"
#include "kernel/modules.h"
#include "kernel/probe-group.h"
#include "kernel/procfs.h"
#include "kernel/tracefs.h"
#include "loader/compile/headers.h"
#include "loader/fixup/tracepoint-copy.h"
#include "machine/jit-map.h"
#include "probe/binary/exec-path.h"
#include "probe/expr/record-field.h"
#include "run/control.h"
#include "symbol/symtab.h"

void fuzz__use_kallsyms(struct kallsyms *kallsyms)
{
	__cleanup(symtab__release) struct symtab symtab = { 0 };

	symtab__add_kallsyms(&symtab, kallsyms, "*");
	symtab__function_at(&symtab, UINT64_MAX);
	array__for_each(symbol, &symtab.symbols)
		fuzz__touch_text(symbol->name);
	kallsyms__release(kallsyms);
}

static void touch_mapping(const struct task_mapping *map, void *arg __maybe_unused)
{
	fuzz__touch_text(map->path);
}

static void touch_record(const struct perf_event_header *record,
			 const struct evsel *evsel __maybe_unused, void *arg __maybe_unused)
{
	fuzz__touch(record, record->size);
}

/* The files of /proc/PID. A process chooses its name, its mappings' paths and its environment. */
FUZZ_TARGET(task, FUZZ_BYTES)
{
	__cleanup(elf_file__deletep) struct elf_file *file = NULL;
	struct task_status status;
	struct jit_map map;

	fuzz__serve("", data, size);
	if (procfs__read_status(getpid(), &status))
		fuzz__touch_text(status.comm);
	procfs__read_parent(getpid());
	procfs__is_running(getpid());
	procfs__is_traced();
	procfs__for_each_mapping(getpid(), touch_mapping, NULL);
	jit_map__init(&map, getpid(), 0);
	jit_map__release(&map);
	succeeds(exec_path__open("libc", getpid(), &file));
}

/* The lists of the kernel's symbols and modules. */
FUZZ_TARGET(proc, FUZZ_BYTES)
{
	struct kallsyms kallsyms = { 0 };
	struct build_id id;
	STRLIST(modules);
	u64 addr;

	fuzz__serve("", data, size);
	modules__list_loaded(&modules);
	free(modules__find_path("nf_nat"));
	modules__section_addr("nf_nat", ".text", &addr);
	build_id__from_notes(data, size, &id);
	synthesize__kernel(
		&(struct synthesizer){ .evsel = &(struct evsel){ 0 }, .add = touch_record });
	kallsyms__anchor();
	succeeds(kallsyms__read(&kallsyms));
	fuzz__use_kallsyms(&kallsyms);
}

/* The processors, our own command line, and the Makefile of a kernel's build tree. */
FUZZ_TARGET(machine, FUZZ_BYTES)
{
	__cleanup(features__release) struct features features = { 0 };
	const struct llvm_config config = { .kbuild_dir = (char *)fuzz__fixture("kbuild"),
					    .kbuild_opts = "" };
	__autoarray struct cpu_list cpus = { 0 };
	STRLIST(options);

	/* It keeps its first answer, which is to be the machine's. */
	cpus__nr_possible();
	fuzz__serve("", data, size);
	succeeds(cpu_list__online(&cpus));
	features__add_machine(&features);
	features__add_topology(&features);
	features__add_command_line(&features);
	succeeds(compile_headers__add_kbuild(&config, "/none", &options));
}

/* What tracefs and debugfs list: events, probes, their hits, and where probes may be. */
FUZZ_TARGET(listings, FUZZ_TEXT)
{
	__cleanup(kprobe_blacklist__release) struct kprobe_blacklist blacklist = { 0 };
	__cleanup(tracepoint_list__release) struct tracepoint_list found = { 0 };
	__autoarray struct ftrace_calls calls = { 0 };

	fuzz__serve("", data, size);
	REQUIRE(succeeds(ftrace_calls__read(&calls)));
	array__for_each(call, &calls)
		REQUIRE(ftrace_calls__find(&calls, *call - 1, 1));
	kprobe_blacklist__read(&blacklist);
	kprobe_blacklist__has(&blacklist, UINT64_MAX - size);
	/* Without a lock, no group is seen to be dead, so none is deleted. */
	probe_group__sweep(&(struct probe_group){ .lock_fd = -1 });
	probe_group__kprobe_stats(data, "open");
	succeeds(tracefs__find_tracepoints("sched", "*", &found));
}

/* The format of a tracepoint. */
FUZZ_TARGET(tracefs, FUZZ_TEXT)
{
	static const char *const names[] = { "fd", "comm", "name", "missing" };
	struct tracepoint_layout layout = { 0 };
	__cleanup(event_format__release) struct event_format format = { 0 };
	STRBUF(printable);

	event_format__make_printable(data, &printable);
	REQUIRE(strstr(data, "__print_dynamic_array(") || streq(strbuf__str(&printable), data));
	event_format__parse(&format, data);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const struct event_field *field = record__find_field(&format, names[i]);
		PLACE(place);

		if (field && succeeds(place__set_field(&place, &format, field)))
			REQUIRE(place.base.type.size && place.base.type.size <= sizeof(u64));
	}
	field_format__extract(data, "fd", &printable);
	tracepoint_layout__parse(&layout, data);
	tracepoint_layout__add_texts(&layout, data);
	tracepoint_layout__release(&layout);
}

FUZZ_TARGET(pmu, FUZZ_TEXT)
{
	struct perf_event_attr attr = { 0 };

	fuzz__serve("", data, size);
	succeeds(pmu__set_term("cpu", "event", "0x3c", &attr));
	succeeds(pmu__set_term("cpu", "cycles", NULL, &attr));
}

FUZZ_TARGET(control, FUZZ_BYTES)
{
	__cleanup(control__release) struct control control = CONTROL_INIT;

	control.fd = open(fuzz__file(data, size), O_RDONLY | O_CLOEXEC);
	while (control.fd >= 0) {
		control__read(&control);
		while (control__next(&control) != CONTROL_NONE)
			;
	}
	REQUIRE(!control.input.len);
}
