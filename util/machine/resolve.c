// SPDX-License-Identifier: GPL-2.0-only
#include "machine/resolve.h"

#include "base/clock.h"

/* How often a live naming checks whether a file has been written to. */
#define FILE_CHECK_MS 100

static const struct space_mapping *find_mapping(const struct machine *machine,
						const struct code_point *at)
{
	return spaces__find(&machine->spaces, at->pid, at->time_ns,
			    frame__value(at->frame) - at->is_return);
}

static struct mapped_file *file_in(const struct space_mapping *map, const struct code_point *at,
				   u64 *file_off)
{
	/* We read our own vDSO, which is not that of a 32-bit process. */
	if (!map || !map->file || (!map->file->id.inode && map->start <= UINT32_MAX))
		return NULL;
	*file_off = frame__value(at->frame) - map->start + map->file_off;
	return map->file;
}

struct mapped_file *machine__locate(const struct machine *machine, const struct code_point *at,
				    u64 *file_off)
{
	return file_in(find_mapping(machine, at), at, file_off);
}

static void set_function(struct resolved_frame *resolved, const struct symbol *symbol, u64 addr)
{
	if (!symbol)
		return;
	resolved->function = symbol->name;
	resolved->offset = addr - symbol->addr;
}

static void resolve_in_kernel(struct machine *machine, const struct code_point *at,
			      const struct naming *naming)
{
	u64 addr = frame__value(at->frame), inside = addr - at->is_return;

	set_function(machine->resolved.v,
		     naming->is_live ? kernel_symbols__find_live(&machine->kernel, inside) :
				       kernel_symbols__find(&machine->kernel, inside),
		     addr);
}

static void add_inlined(struct machine *machine, struct mapped_file *file, u64 elf_vaddr)
{
	struct resolved_frame inlined = machine->resolved.v[0];

	if (!file->has_sought_inlines)
		file->inlines = inlines__open(file->dso);
	file->has_sought_inlines = true;
	if (!file->inlines)
		return;
	strlist__release(&machine->inlined_names);
	inlines__find(file->inlines, elf_vaddr, &machine->inlined_names);
	inlined.is_inlined = true;
	inlined.offset = 0;
	array__for_each(name, &machine->inlined_names) {
		inlined.function = *name;
		array__add(&machine->resolved, inlined);
	}
}

static void resolve_in_file(struct machine *machine, struct mapped_file *file, u64 file_off,
			    bool is_return, const struct naming *naming)
{
	struct resolved_frame *resolved = machine->resolved.v;
	u64 inside = file_off - is_return, addr;
	const struct symbol *symbol;

	*resolved =
		(struct resolved_frame){ .kind = FRAME_FILE, .file = file, .file_off = file_off };
	if (!file || !file->dso || !elf_file__off_to_addr(file->dso->file, inside, &addr))
		return;
	symbol = symtab__function_at(dso__symtab(file->dso), addr);
	/* It would otherwise lend its name to all the stripped functions after it. */
	if (symbol && !symbol->size && naming->bounds_symbols && file->bounds &&
	    function_bounds__start(file->bounds, inside) + (addr - inside) > symbol->addr)
		symbol = NULL;
	set_function(resolved, symbol, addr + is_return);
	if (naming->with_inlines)
		add_inlined(machine, file, addr);
}

static void resolve_in_runtime(struct machine *machine, const struct code_point *at,
			       const struct naming *naming)
{
	struct frame frame = at->frame;

	if (frame__kind(frame) == FRAME_ADDRESS)
		frame = frame__at(frame__value(frame) - at->is_return);
	if (naming->is_live)
		runtimes__attach(&machine->runtimes, frame, at->pid, 0);
	runtimes__name(&machine->runtimes, frame, at->pid, naming->is_live, machine->resolved.v);
}

static void resolve_live_address(struct machine *machine, const struct code_point *at,
				 const struct naming *naming)
{
	const struct space_mapping *map = find_mapping(machine, at);
	u64 file_off, now_ms;
	struct mapped_file *file = file_in(map, at, &file_off);

	if (!file) {
		if (map)
			resolve_in_runtime(machine, at, naming);
		return;
	}
	now_ms = clock__now_ms();
	if (!file->is_loaded || now_ms >= file->checked_ms + FILE_CHECK_MS) {
		file->checked_ms = now_ms;
		mapped_files__load(&machine->files, file);
	}
	resolve_in_file(machine, file, file_off, at->is_return, naming);
}

size_t machine__resolve(struct machine *machine, const struct code_point *at,
			const struct naming *naming, const struct resolved_frame **frames)
{
	enum frame_kind kind = frame__kind(at->frame);

	machine->resolved.nr = 0;
	array__push(&machine->resolved)->kind = kind;
	if (kind == FRAME_KERNEL)
		resolve_in_kernel(machine, at, naming);
	else if (kind == FRAME_FILE)
		resolve_in_file(machine,
				mapped_files__find(&machine->files, frame__file(at->frame)),
				frame__value(at->frame), at->is_return, naming);
	else if (kind == FRAME_ADDRESS && naming->is_live)
		resolve_live_address(machine, at, naming);
	else
		resolve_in_runtime(machine, at, naming);
	*frames = machine->resolved.v;
	return machine->resolved.nr;
}
