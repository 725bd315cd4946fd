// SPDX-License-Identifier: GPL-2.0-only
/* The text of /proc and /sys, and our cache of it. */
#include <zlib.h>

#include "fuzz.h"
#include "kernel/kallsyms.h"
#include "kernel/modules.h"
#include "kernel/procfs.h"
#include "symbol/symtab.h"

static void touch_mapping(const struct task_mapping *map, void *arg __maybe_unused)
{
	fuzz__touch_text(map->path);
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
	kallsyms__text_addr();
	succeeds(kallsyms__read(&kallsyms));
	look_up(&kallsyms);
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
