// SPDX-License-Identifier: GPL-2.0-only
#include "unwind/replay.h"

#include "bpf_skel/unwind-walk.h"

struct copy_walk {
	const struct stack_copy *copy;
	struct machine *machine;
	struct table_maps *maps;
	bool want_addresses;

	struct whole_stack *stack;
	struct unwind_cursor cursor;
	struct code_range code;
	const struct mapped_file *file; /* of `code`; or NULL */
};

static bool holds_word(const struct stack_copy *copy, u64 offset)
{
	return offset < copy->stack_size && copy->stack_size - offset >= 8 &&
	       !copy->page_errors[offset / STACK_COPY_PAGE] &&
	       !copy->page_errors[(offset + 7) / STACK_COPY_PAGE];
}

/* It can read the copied stack, and the code of the frame at hand. */
UNWIND_INLINE int unwind_read(void *arg, __u64 addr, __u64 *word)
{
	const struct copy_walk *replay = arg;
	const struct elf_file *elf =
		replay->file && replay->file->dso ? replay->file->dso->file : NULL;
	u64 in_stack = addr - replay->copy->stack_addr;
	u64 in_file = addr - replay->code.start + replay->code.file_off;

	if (holds_word(replay->copy, in_stack))
		memcpy(word, (const char *)(replay->copy + 1) + in_stack, 8);
	else if (elf && in_file < elf->size && elf->size - in_file >= 8)
		memcpy(word, elf->image + in_file, 8);
	else
		return 0;
	return 1;
}

static const struct space_mapping *find_mapping(const struct copy_walk *replay, u64 addr)
{
	const struct stack_record *record = &replay->copy->record;

	/* Outside our PID namespace, all tasks have the number 0. */
	if (!record->pid)
		return NULL;
	return spaces__find(&replay->machine->spaces, (pid_t)record->pid, record->time_ns, addr);
}

/* FILE is loaded, or NULL. */
static void enter(struct copy_walk *replay, const struct space_mapping *map,
		  const struct mapped_file *file)
{
	replay->code = (struct code_range){ map->start, map->end, map->file_off,
					    .file.number = file ? file->number : 0 };
	replay->file = file;
}

UNWIND_INLINE int walk_find_code(void *arg, __u64 addr)
{
	struct copy_walk *replay = arg;
	const struct space_mapping *map = find_mapping(replay, addr);

	if (!map)
		return STACK_CUT;
	if (map->file)
		table_maps__load(replay->maps, map->file);
	enter(replay, map, map->file);
	return 0;
}

UNWIND_INLINE struct unwind_rule walk_find_rule(void *arg, struct frame frame)
{
	const struct copy_walk *replay = arg;

	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): only a file has a number */
	return file_unwinding__rule(replay->file->unwinding, frame__value(frame));
}

UNWIND_INLINE void walk_add_frame(void *arg, struct frame frame)
{
	struct copy_walk *replay = arg;
	struct stack_record *record = &replay->stack->record;

	replay->stack->frames[record->nr_kernel + record->nr_user++] =
		replay->want_addresses ? replay->cursor.ip : frame.word;
}

/* The return address that a uretprobe took from the function that the cursor has left; or 0. */
static u64 find_replaced_return(const struct copy_walk *replay)
{
	const struct replaced_return *returns = replay->copy->returns;

	for (size_t i = 0; i < STACK_MAX_URETPROBES && returns[i].addr; i++) {
		if (uretprobe_returns_to(&replay->cursor, returns[i].entry_sp))
			return returns[i].addr;
	}
	return 0;
}

UNWIND_INLINE enum unwind_result walk_step(void *arg, struct unwind_rule rule)
{
	struct copy_walk *replay = arg;
	enum unwind_result result = unwind_step(&replay->cursor, rule, replay);

	if (result == UNWIND_MORE && replay->cursor.ip &&
	    replay->cursor.ip == replay->copy->trampoline)
		replay->cursor.ip = find_replaced_return(replay);
	return result;
}

/* Enters the file that the program could not find, and makes sure that it does from now on. */
static void supply_missing_file(struct copy_walk *replay)
{
	const struct stack_record *record = &replay->copy->record;
	u64 site = unwind_cursor__site(&replay->cursor);
	const struct space_mapping unknown = { .start = site, .end = site + 1 };
	const struct space_mapping *map = find_mapping(replay, site);

	/* Its record may have been lost, or made before the process joined the target. */
	if (!map && record->pid) {
		machine__scan(replay->machine, (pid_t)record->pid, record->time_ns, NULL, NULL);
		map = find_mapping(replay, site);
	}
	map = map ?: &unknown;
	enter(replay, map, table_maps__supply(replay->maps, map->file, &replay->copy->missing));
}

void stack_copy__replay(const struct stack_copy *copy, struct machine *machine,
			struct table_maps *maps, bool want_addresses, struct whole_stack *stack)
{
	struct copy_walk replay = { copy,           machine, maps,
				    want_addresses, stack,   .cursor = copy->cursor };
	struct stack_record *record = &stack->record;

	*record = copy->record;
	record->flags &= ~STACK_UNFINISHED;
	memcpy(stack->frames, (const char *)(copy + 1) + copy->stack_size,
	       (record->nr_kernel + record->nr_user) * sizeof(u64));
	if (copy->has_missing)
		supply_missing_file(&replay);
	while (!walk_one_frame(&replay, record, &replay.cursor, &replay.code))
		;
}
