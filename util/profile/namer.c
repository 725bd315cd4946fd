// SPDX-License-Identifier: GPL-2.0-only
#include "profile/namer.h"

#include <inttypes.h>
#include <signal.h>

#include "base/log.h"
#include "base/thread.h"
#include "data/synthesize.h"
#include "dwarf/inlines.h"
#include "kernel/privilege.h"
#include "symbol/demangle.h"

#define MAX_NAME 65536

struct open_inlines {
	u32 number;
	struct inlines *inlines; /* NULL if the file has no DWARF */
};

static void *read_kernel(void *arg)
{
	struct namer *namer = arg;

	error__warn(kallsyms__read(&namer->kallsyms));
	symtab__add_kallsyms(&namer->kernel, &namer->kallsyms, "*");
	symtab__sort(&namer->kernel);
	return NULL;
}

void namer__start(struct namer *namer)
{
	namer->is_reading_kernel = thread__start(&namer->kernel_reader, read_kernel, namer);
}

static void wait_for_kernel(struct namer *namer)
{
	if (namer->is_reading_kernel)
		pthread_join(namer->kernel_reader, NULL);
	namer->is_reading_kernel = false;
}

static void forget_kernel(struct namer *namer)
{
	wait_for_kernel(namer);
	symtab__release(&namer->kernel);
	kallsyms__release(&namer->kallsyms);
	namer->has_kernel = namer->is_kernel_old = false;
}

static void take_kernel(struct namer *namer)
{
	if (!namer->is_reading_kernel)
		read_kernel(namer);
	wait_for_kernel(namer);
	namer->text_start = namer->text_end = 0;
	array__for_each(symbol, &namer->kallsyms.symbols) {
		if (streq(symbol->name, "_stext"))
			namer->text_start = symbol->addr;
		else if (streq(symbol->name, "_etext"))
			namer->text_end = symbol->addr;
	}
	namer->has_kernel = true;
	if (!namer->text_start) {
		pr_warning("kernel frames have no names: %s", privilege__why_no_addresses());
		symtab__release(&namer->kernel);
		namer->text_end = UINT64_MAX;
	}
}

static const char *kernel_name(struct namer *namer, u64 addr)
{
	const struct symbol *symbol;

	/* Modules and BPF programs come and go; the kernel's own text stays. */
	if (namer->is_kernel_old && (addr < namer->text_start || addr >= namer->text_end))
		forget_kernel(namer);
	if (!namer->has_kernel)
		take_kernel(namer);
	symbol = symtab__function_at(&namer->kernel, addr);
	return symbol ? symbol->name : "[kernel]";
}

static struct jit_map *find_jit_map(struct namer *namer, pid_t pid)
{
	array__for_each(map, &namer->jit_maps) {
		if (map->pid == pid)
			return map;
	}
	return NULL;
}

void namer__note_jit(struct namer *namer, pid_t pid, pid_t inner_pid)
{
	if (pid && !find_jit_map(namer, pid))
		jit_map__init(array__push(&namer->jit_maps), pid, inner_pid);
}

static struct inlines *inlines_of(struct namer *namer, const struct mapped_file *binary)
{
	struct open_inlines open = { .number = binary->number };

	array__for_each(known, &namer->inlines) {
		if (known->number == binary->number)
			return known->inlines;
	}
	open.inlines = inlines__open(binary->dso);
	array__add(&namer->inlines, open);
	return open.inlines;
}

static void add_named(struct report *report, struct report_frame frame, const char *symbol,
		      struct frame_list *frames)
{
	bool is_long = strnlen(symbol, MAX_NAME + 1) > MAX_NAME;
	__autofree char *plain = is_long ? xstrndup(symbol, MAX_NAME) : demangle(symbol, false);

	frame.name = plain ?: (char *)symbol;
	array__add(frames, report__frame(report, &frame));
}

/* A function without a symbol is called by its file and its address there. */
static char *make_up_name(const struct mapped_file *binary, u32 file_off)
{
	const char *file = basename(binary->path);
	u64 addr;

	if (!binary->dso || !binary->shared)
		return xasprintf(*file == '[' ? "%s" : "[%s]", file);
	addr = unwind_table__function_start(&binary->shared->table, file_off);
	elf_file__off_to_addr(binary->dso->file, addr, &addr);
	return xasprintf("%s+0x%" PRIx64, file, addr);
}

static void name_in_file(struct namer *namer, const struct mapped_file *binary, u32 file_off,
			 struct report *report, struct frame_list *frames)
{
	struct report_module module = { .kind = MODULE_FILE,
					.path = binary->path,
					.major = binary->id.major,
					.minor = binary->id.minor,
					.inode = binary->id.inode };
	struct report_frame frame = { .addr = namer->with_addresses ? file_off : 0 };
	const struct symbol *symbol = NULL;
	__autofree char *made_up = NULL;
	struct inlines *inlines = NULL;
	STRLIST(inlined);
	u64 addr = 0;

	if (binary->dso && elf_file__off_to_addr(binary->dso->file, file_off, &addr)) {
		module.build_id = binary->dso->file->build_id;
		symbol = symtab__function_at(dso__symtab(binary->dso), addr);
		inlines = namer->with_inlines ? inlines_of(namer, binary) : NULL;
	}
	/* A symbol without a size would otherwise lend its name to all the stripped ones after it.
	 */
	if (symbol && !symbol->size && binary->shared &&
	    unwind_table__function_start(&binary->shared->table, file_off) + (addr - file_off) >
		    symbol->addr)
		symbol = NULL;
	if (!symbol)
		made_up = make_up_name(binary, file_off);
	frame.module = report__module(report, &module);
	add_named(report, frame, symbol ? symbol->name : made_up, frames);

	frame.is_inlined = true;
	if (inlines)
		inlines__find(inlines, addr, &inlined);
	array__for_each(name, &inlined)
		add_named(report, frame, *name, frames);
}

void namer__name(struct namer *namer, u64 frame, pid_t pid, struct report *report,
		 struct frame_list *frames)
{
	struct report_frame named = { .addr = namer->with_addresses ? frame : 0 };
	struct report_module module = { .kind = MODULE_KERNEL, .path = KERNEL_NAME };
	__autofree char *jit_path = NULL;
	const char *name = NULL;

	if (frame__is_in_file(frame)) {
		struct mapped_file *binary = binaries__find(namer->binaries, frame__file(frame));

		if (binary)
			name_in_file(namer, binary, (u32)frame, report, frames);
		else
			add_named(report, (struct report_frame){ 0 }, UNKNOWN_NAME, frames);
		return;
	}
	if (frame__is_kernel(frame)) {
		name = kernel_name(namer, frame);
	} else {
		struct jit_map *map = find_jit_map(namer, pid);

		name = map ? jit_map__find(map, frame) : NULL;
		jit_path = xasprintf("/tmp/perf-%d.map", map ? map->inner_pid : pid);
		module = (struct report_module){ .kind = MODULE_JIT, .path = jit_path, .pid = pid };
	}
	named.module = report__module(report, &module);
	add_named(report, named, name ?: UNKNOWN_NAME, frames);
}

void namer__end_round(struct namer *namer)
{
	size_t nr_alive = 0;

	namer->is_kernel_old = namer->has_kernel || namer->is_reading_kernel;
	array__for_each(open, &namer->inlines)
		inlines__delete(open->inlines);
	array__release(&namer->inlines);
	array__for_each(map, &namer->jit_maps) {
		jit_map__forget_symbols(map);
		if (kill(map->pid, 0) == 0 || errno != ESRCH)
			namer->jit_maps.v[nr_alive++] = *map;
		else
			jit_map__release(map);
	}
	namer->jit_maps.nr = nr_alive;
}

void namer__release(struct namer *namer)
{
	namer__end_round(namer);
	forget_kernel(namer);
	array__for_each(map, &namer->jit_maps)
		jit_map__release(map);
	array__release(&namer->jit_maps);
}
