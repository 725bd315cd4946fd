// SPDX-License-Identifier: GPL-2.0-only
/* Our tables, judged by libdw's reading of the same call frame information. */
#include <dwarf.h>
#include <elfutils/libdw.h>

#include "../lib/harness.h"
#include "arch/arch.h"
#include "symbol/elf-file.h"
#include "unwind/table.h"

#define NR_ADDRESSES 20000
#define NR_DAMAGED 300

static const char *const files[] = {
	"/lib/" ARCH_MULTIARCH "/libc.so.6",
	"/lib/" ARCH_MULTIARCH "/libz.so.1",
	"/usr/bin/python3",
	"/proc/self/exe",
};

/* The words below the CFA at which libdw finds a register; -1 for anywhere else. */
static int slot_by_libdw(Dwarf_Frame *frame, int reg)
{
	Dwarf_Op room[3], *ops;
	size_t nr;

	if (dwarf_frame_register(frame, reg, room, &ops, &nr) != 0)
		return -1;
	if (!nr)
		return UNWIND_SLOT_SAME;
	if (nr == 2 && ops[0].atom == DW_OP_call_frame_cfa && ops[1].atom == DW_OP_plus_uconst &&
	    (s64)ops[1].number < 0)
		return (int)(-(s64)ops[1].number / 8);
	return -1;
}

static int words_below_cfa(struct unwind_rule rule, u8 slot)
{
	if (rule.kind != UNWIND_OFFSET_LOW || slot == UNWIND_SLOT_SAME)
		return slot;
	return rule.offset / 8 - slot + UNWIND_SLOT_AT_REG;
}

/* Returns whether the frame was of the plain kind, which can be compared. */
static bool compare_rule(Dwarf_Frame *frame, struct unwind_rule rule)
{
	int fp = slot_by_libdw(frame, UNWIND_FP), extra = slot_by_libdw(frame, UNWIND_EXTRA_REG);
	Dwarf_Op *ops;
	size_t nr;

	if (dwarf_frame_cfa(frame, &ops, &nr) != 0 || nr != 1 || ops[0].atom != DW_OP_bregx ||
	    (!UNWIND_HAS_LINK_REG && slot_by_libdw(frame, UNWIND_RETURN_COLUMN) != 1) || fp < 0 ||
	    extra < 0 || rule.kind == UNWIND_ROOT || rule.kind == UNWIND_CLONE)
		return false;
	/* longjmp() describes its buffer as a frame, and a port may read such code instead. */
	if (UNWIND_HAS_LINK_REG && ops[0].number != UNWIND_SP && ops[0].number != UNWIND_FP)
		return false;
	return EXPECT(rule.kind == UNWIND_OFFSET || rule.kind == UNWIND_OFFSET_LOW) &&
	       EXPECT_EQ(rule.reg, ops[0].number) && EXPECT_EQ(rule.offset, ops[0].number2) &&
	       EXPECT_EQ(words_below_cfa(rule, rule.fp_slot), fp) &&
	       EXPECT_EQ(words_below_cfa(rule, rule.extra_slot), extra);
}

static void compare_file(const struct elf_file *file)
{
	Dwarf_CFI *cfi = dwarf_getcfi_elf(file->elf);
	struct unwind_table table;
	size_t nr_compared = 0;
	GElf_Shdr text;

	REQUIRE(EXPECT(cfi && elf_file__section(file, ".text", &text)));
	unwind_table__build(&table, file->elf, NULL);
	for (int i = 0; i < NR_ADDRESSES; i++) {
		u64 addr = text.sh_addr + random__below(text.sh_size);
		__autofree Dwarf_Frame *frame = NULL;

		test__context("%s at %#llx", file->path, (unsigned long long)addr);
		if (dwarf_cfi_addrframe(cfi, addr, &frame) == 0)
			nr_compared += compare_rule(
				frame,
				unwind_table__find(&table, addr - text.sh_addr + text.sh_offset));
	}
	EXPECT(nr_compared > NR_ADDRESSES * 9 / 10);
	unwind_table__release(&table);
	dwarf_cfi_end(cfi);
}

TEST(rules_are_those_of_libdw)
{
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		__cleanup(elf_file__deletep) struct elf_file *file = NULL;

		REQUIRE(EXPECT_OK(elf_file__open(files[i], &file)));
		compare_file(file);
	}
}

static bool is_sorted(const struct unwind_table *table)
{
	s64 last = -1;

	for (size_t i = 0; i < table->nr_leaves * UNWIND_NODE_ROWS; i++) {
		u32 start = table->nodes.v[i / UNWIND_NODE_ROWS].start[i % UNWIND_NODE_ROWS];

		if (start <= last && start != UNWIND_NO_ROW)
			return false;
		last = start;
	}
	return table->nr_leaves > 0;
}

TEST(damaged_information_still_gives_a_sorted_table)
{
	__cleanup(elf_file__deletep) struct elf_file *file = NULL;
	GElf_Shdr eh_frame;

	REQUIRE(EXPECT_OK(elf_file__open(files[1], &file)));
	REQUIRE(EXPECT(elf_file__section(file, ".eh_frame", &eh_frame)));
	for (int i = 0; i < NR_DAMAGED; i++) {
		__autofree char *image = xmemdup(file->image, file->size);
		struct unwind_table table;
		Elf *elf;

		for (u64 left = 1 + random__below(200); left--;)
			image[eh_frame.sh_offset + random__below(eh_frame.sh_size)] =
				(char)random__u64();
		elf = elf_memory(image, file->size);
		unwind_table__build(&table, elf, NULL);
		EXPECT(is_sorted(&table));
		unwind_table__release(&table);
		elf_end(elf);
	}
}
