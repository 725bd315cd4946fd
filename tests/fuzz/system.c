// SPDX-License-Identifier: GPL-2.0-only
/* The text of /proc, /sys and tracefs, our cache of it, and the commands of --control. */
#include <fcntl.h>
#include <zlib.h>

#include "data/synthesize.h"
#include "event/pmu.h"
#include "fuzz.h"
#include "kernel/kallsyms.h"
#include "kernel/modules.h"
#include "kernel/procfs.h"
#include "loader/field.h"
#include "record/control.h"
#include "symbol/symtab.h"

static void touch_mapping(const struct task_mapping *map, void *arg __maybe_unused)
{
	fuzz__touch_text(map->path);
}

static void touch_record(const struct perf_event_header *record,
			 const struct evsel *evsel __maybe_unused, void *arg __maybe_unused)
{
	fuzz__touch(record, record->size);
}

static void look_up(struct kallsyms *kallsyms)
{
	__cleanup(symtab__release) struct symtab symtab = { 0 };

	symtab__add_kallsyms(&symtab, kallsyms, "*");
	symtab__function_at(&symtab, UINT64_MAX);
	array__for_each(symbol, &symtab.symbols)
		fuzz__touch_text(symbol->name);
	kallsyms__release(kallsyms);
}

FUZZ_TARGET(proc, FUZZ_BYTES)
{
	struct kallsyms kallsyms = { 0 };
	struct task_status status;
	struct build_id id;
	STRLIST(modules);

	fuzz__serve("", data, size);
	procfs__read_status(getpid(), &status);
	procfs__for_each_mapping(getpid(), touch_mapping, NULL);
	modules__list_loaded(&modules);
	free(modules__find_path("nf_nat"));
	build_id__from_notes(data, size, &id);
	synthesize__kernel(
		&(struct synthesizer){ .evsel = &(struct evsel){ 0 }, .add = touch_record });
	kallsyms__text_addr();
	succeeds(kallsyms__read(&kallsyms));
	look_up(&kallsyms);
}

FUZZ_TARGET(tracefs, FUZZ_TEXT)
{
	static const char *const names[] = { "fd", "comm", "name", "missing" };
	struct field field;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (succeeds(field__of_tracepoint(data, names[i], &field)))
			REQUIRE(field.type.size && field.type.size <= sizeof(u64));
	}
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

/* The input is given its checksum, so that what lies behind that is reached. */
FUZZ_TARGET(cache, FUZZ_BYTES)
{
	struct kallsyms kallsyms = { 0 };
	STRBUF(image);

	strbuf__add_u32(&image, crc32_z(0, (const u8 *)data, size));
	strbuf__add(&image, data, size);
	fuzz__serve("kallsyms", image.data, image.len);
	succeeds(kallsyms__read_core(&kallsyms, "ab", 0xffffffff81000000));
	look_up(&kallsyms);
}
