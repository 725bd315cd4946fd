// SPDX-License-Identifier: GPL-2.0-only
/*
 * Replays stacks that tests/tools/save-stacks.c has saved, with no kernel and no privilege. They
 * are those in saved/ARCH/, or those of the program $SAVED_PROGRAM, in $SAVED_PROGRAM.stacks.
 */
#include "unwind/replay.h"

#include <fcntl.h>
#include <sys/sysmacros.h>

#include "../lib/harness.h"
#include "arch/arch.h"
#include "arch/signature.h"
#include "base/file.h"
#include "machine/resolve.h"
#include "symbol/vdso.h"

/* Past the kernel's limit, so no such process exists. */
#define PID (1 << 23)
#define MIN_STACKS 50

struct saved {
	char *program;
	struct machine machine;
	struct table_maps maps;
	struct unwind_cursor cursor;
	u64 stack_addr;
	struct strbuf bytes;
	ARRAY(u64) frames;
};

typedef void check_fn(struct saved *saved);

static u64 next_number(char **line)
{
	return strtoull(strsep(line, " ") ?: "", NULL, 16);
}

static void read_mapping(struct saved *saved, char *line)
{
	struct task_mapping map = { .start = next_number(&line) };
	struct stat st = { 0 };

	map.end = next_number(&line);
	map.file_off = next_number(&line);
	map.path = streq(line ?: ".", ".") ? saved->program : line;
	REQUIRE(EXPECT(streq(map.path, VDSO_NAME) || stat(map.path, &st) == 0));
	map.inode = st.st_ino;
	map.major = major(st.st_dev);
	map.minor = minor(st.st_dev);
	spaces__map(&saved->machine.spaces, PID, 0,
		    &(struct space_mapping){ map.start, map.end, map.file_off,
					     mapped_files__get(&saved->machine.files, PID, &map) });
}

static void read_registers(struct saved *saved, char *line)
{
	saved->cursor = (struct unwind_cursor){ .ip = next_number(&line),
						.known = UNWIND_ALL_REGS,
						.signature_bits = arch__signature_bits(),
						.interrupted = 1 };
	for (size_t reg = 0; reg < UNWIND_NR_REGS; reg++)
		saved->cursor.reg[reg] = next_number(&line);
}

static void read_bytes(struct saved *saved, char *line)
{
	saved->stack_addr = next_number(&line);
	strbuf__truncate(&saved->bytes, 0);
	for (; line && line[0] && line[1]; line += 2)
		strbuf__addch(&saved->bytes,
			      (char)strtoul((char[]){ line[0], line[1], 0 }, NULL, 16));
}

static void for_each_stack(check_fn *check)
{
	__autofree char *usual =
		xasprintf("%s/tests/unit/unwind/saved/" ARCH_KERNEL_NAME "/program",
			  getenv("SOURCE_DIR") ?: ".");
	struct saved saved = { .program = realpath(getenv("SAVED_PROGRAM") ?: usual, NULL) };
	__autofree char *path = xasprintf("%s.stacks", saved.program ?: usual);
	size_t nr_stacks = 0;
	STRBUF(text);

	EXPECT_OK(file__read(AT_FDCWD, path, 1U << 30, &text));
	table_maps__init(&saved.maps, &saved.machine.files, NULL);
	for (char *rest = text.data; rest;) {
		char *line = strsep(&rest, "\n");
		const char *word = strsep(&line, " ");

		if (streq(word, "map"))
			read_mapping(&saved, line);
		else if (streq(word, "regs"))
			read_registers(&saved, line);
		else if (streq(word, "bytes"))
			read_bytes(&saved, line);
		if (!streq(word, "frames"))
			continue;
		for (saved.frames.nr = 0; line;)
			array__add(&saved.frames, next_number(&line));
		test__context("stack %zu, at %#llx", ++nr_stacks, saved.cursor.ip);
		check(&saved);
	}
	EXPECT(nr_stacks >= MIN_STACKS);
	table_maps__release(&saved.maps);
	machine__release(&saved.machine);
	strbuf__release(&saved.bytes);
	array__release(&saved.frames);
	free(saved.program);
}

/* Replays the stack as if only its first SIZE bytes had been copied. */
static const struct whole_stack *replay(struct saved *saved, size_t size, bool want_addresses)
{
	__autofree struct stack_copy *copy = xzalloc(sizeof(*copy) + size);
	static struct whole_stack stack;

	*copy = (struct stack_copy){ .record = { .flags = STACK_UNFINISHED, .pid = PID },
				     .cursor = saved->cursor,
				     .stack_addr = saved->stack_addr,
				     .stack_size = size };
	memcpy(copy + 1, strbuf__str(&saved->bytes), size);
	stack_copy__replay(copy, &saved->machine, &saved->maps, want_addresses, &stack);
	return &stack;
}

static void check_addresses(struct saved *saved)
{
	const struct whole_stack *stack = replay(saved, saved->bytes.len, true);

	EXPECT(stack_record__is_whole(&stack->record));
	REQUIRE(EXPECT_EQ(stack->record.nr_user, saved->frames.nr));
	for (size_t i = 0; i < saved->frames.nr; i++)
		EXPECT_EQ(stack->frames[i], saved->frames.v[i]);
}

TEST(saved_stacks_have_the_frames_that_their_judge_found)
{
	for_each_stack(check_addresses);
}

static void check_offsets(struct saved *saved)
{
	const struct whole_stack *stack = replay(saved, saved->bytes.len, false);

	REQUIRE(EXPECT_EQ(stack->record.nr_user, saved->frames.nr));
	for (size_t i = 0; i < saved->frames.nr; i++) {
		const struct code_point at = { frame__at(saved->frames.v[i]), PID, 0, false };
		struct frame frame = frame__unpack(&stack->frames[i], 1);
		u64 file_off = 0;
		const struct mapped_file *file = machine__locate(&saved->machine, &at, &file_off);

		REQUIRE(EXPECT_EQ(frame__kind(frame), FRAME_FILE));
		EXPECT(file &&
		       file == mapped_files__find(&saved->machine.files, frame__file(frame)));
		/* A return address becomes an offset inside its call. */
		EXPECT(file_off - frame__value(frame) <= (i > 0));
	}
}

TEST(frames_in_files_are_offsets_there)
{
	for_each_stack(check_offsets);
}

static void check_short_copy(struct saved *saved)
{
	const struct whole_stack *stack = replay(saved, random__below(saved->bytes.len + 1), true);

	REQUIRE(EXPECT(stack->record.nr_user && stack->record.nr_user <= saved->frames.nr));
	EXPECT_EQ(stack_record__is_whole(&stack->record),
		  stack->record.nr_user == saved->frames.nr);
	for (size_t i = 0; i < stack->record.nr_user; i++)
		EXPECT_EQ(stack->frames[i], saved->frames.v[i]);
}

TEST(a_short_copy_gives_true_frames_and_is_marked_as_cut)
{
	for_each_stack(check_short_copy);
}
