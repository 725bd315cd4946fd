// SPDX-License-Identifier: GPL-2.0-only
/*
 * What is read from machine code alone, judged at every instruction of real files by the call frame
 * information that gcc wrote for it.
 */
#include "arch/arm64/code/unwind-flow.h"

#include <stdio.h>

#include "../lib/harness.h"
#include "arch/arch.h"
#include "bpf_skel/unwind-step.h"
#include "symbol/elf-file.h"
#include "unwind/table.h"

#define LIBRARY_DIR "/lib/" ARCH_MULTIARCH
#define NR_RANDOM_RUNS 300
#define MAX_RANDOM_INSNS 400

static const char *const files[] = { LIBRARY_DIR "/libc.so.6", LIBRARY_DIR "/libz.so.1",
				     LIBRARY_DIR "/libelf.so.1" };

struct judged_code {
	const u8 *bytes;
	size_t nr;
	struct unwind_rule *given; /* of the kind UNWIND_NO_RULE where the CFI is no judge */
};

struct tally {
	size_t right, wrong, unknown;
};

/* Addresses count from the start of the code. */
UNWIND_INLINE int unwind_read(void *memory, __u64 addr, __u64 *word)
{
	const struct judged_code *code = memory;

	if (addr > 4 * code->nr - sizeof(*word))
		return 0;
	memcpy(word, code->bytes + addr, sizeof(*word));
	return 1;
}

static u32 word_at(const struct judged_code *code, size_t index)
{
	u32 word;

	memcpy(&word, code->bytes + 4 * index, sizeof(word));
	return word;
}

/* An instruction is judged if it has a plain rule. Nops are not, as most are never run. */
static void for_each_file(void (*check)(struct judged_code *code))
{
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		__cleanup(unwind_table__release) struct unwind_table table = { 0 };
		__cleanup(elf_file__deletep) struct elf_file *file = NULL;
		__autofree struct unwind_rule *given = NULL;
		struct judged_code code;
		GElf_Shdr text;

		test__context("%s", files[i]);
		REQUIRE(EXPECT_OK(elf_file__open(files[i], &file)));
		REQUIRE(EXPECT(elf_file__section(file, ".text", &text)));
		unwind_table__build(&table, file->elf, NULL);
		given = xcalloc(text.sh_size / 4, sizeof(*given));
		code = (struct judged_code){ (const u8 *)file->image + text.sh_offset,
					     text.sh_size / 4, given };
		for (size_t at = 0; at < code.nr; at++) {
			struct unwind_rule rule =
				unwind_table__find(&table, text.sh_offset + 4 * at);

			if ((rule.kind == UNWIND_OFFSET || rule.kind == UNWIND_OFFSET_LOW) &&
			    word_at(&code, at) != A64_NOP)
				given[at] = rule;
		}
		check(&code);
	}
}

static void expect_tally(struct tally tally, size_t least_percent)
{
	size_t total = tally.right + tally.wrong + tally.unknown;

	printf("# %zu right, %zu wrong, %zu unknown\n", tally.right, tally.wrong, tally.unknown);
	EXPECT(total > 10000);
	EXPECT(100 * tally.right >= least_percent * total);
	/* Some hand-written code switches stacks, or keeps no frame record. */
	EXPECT(tally.wrong <= total / 500);
}

/* The CFI may note a store or a load a few instructions late, while both places are right. */
static bool agrees(struct unwind_rule derived, struct unwind_rule given)
{
	if (derived.reg == given.reg && derived.offset != given.offset)
		return false;
	return derived.reg != given.reg || derived.extra_slot == UNWIND_SLOT_SAME ||
	       given.extra_slot == UNWIND_SLOT_SAME || derived.extra_slot == given.extra_slot;
}

static void check_derived_rules(struct judged_code *code)
{
	__autofree struct unwind_rule *rules = arm64__derive_rules(code->bytes, code->nr, false);
	struct tally tally = { 0 };

	for (size_t i = 0; i < code->nr; i++) {
		bool is_call = frame_insn__at(code->bytes, i).op == FRAME_OP_CALL;

		if (code->given[i].kind == UNWIND_NO_RULE)
			continue;
		if (rules[i].kind == UNWIND_NO_RULE)
			tally.unknown++;
		else if (agrees(rules[i], code->given[i]) &&
			 (!is_call || !rules[i].extra_slot == !code->given[i].extra_slot))
			tally.right++;
		else
			tally.wrong++;
	}
	expect_tally(tally, 90);
	EXPECT(arm64__keeps_frame_records(code->bytes, code->nr));
}

TEST(derived_rules_are_those_of_the_cfi)
{
	for_each_file(check_derived_rules);
}

/* Whether x29 is the caller's although the CFI has x30 saved: in a prologue or an epilogue. */
static bool is_outside_body(const struct judged_code *code, size_t index)
{
	while (index--) {
		struct frame_insn insn = frame_insn__at(code->bytes, index);

		if (insn.regs == (FRAME_REG_FP | FRAME_REG_LR))
			return true;
		if (insn.op == FRAME_OP_SET_FP || insn.op >= FRAME_OP_CALL)
			break;
	}
	return false;
}

static void check_guesses(struct judged_code *code)
{
	struct tally tally = { 0 };

	for (size_t i = 0; i < code->nr; i++) {
		struct unwind_cursor cursor = { .ip = 4 * i, .interrupted = 1 };
		bool has_record = code->given[i].extra_slot && !is_outside_body(code, i);
		struct unwind_rule guess;

		if (code->given[i].kind == UNWIND_NO_RULE)
			continue;
		guess = unwind_guess(&cursor, code);
		if (cursor.may_have_skipped)
			tally.unknown++;
		else if ((guess.reg == UNWIND_FP) == has_record)
			tally.right++;
		else
			tally.wrong++;
	}
	expect_tally(tally, 80);
}

TEST(a_look_ahead_tells_whether_there_is_a_frame_record)
{
	for_each_file(check_guesses);
}

static void check_mixed_code(struct judged_code *code)
{
	for (int run = 0; run < NR_RANDOM_RUNS; run++) {
		size_t nr = 1 + random__below(MAX_RANDOM_INSNS);
		__autofree u32 *words = xcalloc(nr, sizeof(*words));
		__autofree struct unwind_rule *rules = NULL;

		for (size_t i = 0; i < nr; i++)
			words[i] = i % 8 ? word_at(code, random__below(code->nr)) : random__u64();
		rules = arm64__derive_rules((const u8 *)words, nr, run % 2);
		for (size_t i = 0; i < nr; i++)
			EXPECT(rules[i].kind == UNWIND_NO_RULE ||
			       (rules[i].offset >= 0 && rules[i].extra_slot < UNWIND_SLOT_AT_FP));
	}
}

TEST(any_instructions_give_usable_rules_or_none)
{
	for_each_file(check_mixed_code);
}
