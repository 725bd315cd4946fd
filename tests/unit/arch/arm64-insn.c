// SPDX-License-Identifier: GPL-2.0-only
/* The assembler makes the code. a64/objdump.sh checks the decoding of single instructions. */
#include "../lib/harness.h"
#include "arch/arm64/code/a64.h"
#include "arch/emulated.h"
#include "arch/hazards.h"
#include "arch/jumps.h"
#include "arch/lead-out.h"
#include "arch/prologue.h"
#include "arch/switches.h"
#include "arch/writes.h"

#define BASE 0x400000
#define NR_WORDS 64

/* The code of TEXT, as if it were at BASE. */
#define CODE(text)                                                                      \
	({                                                                              \
		const u8 *start, *end;                                                  \
		__asm__(".pushsection .rodata; .p2align 2; 8:" text "; 9: .popsection;" \
			"adrp %0, 8b; add %0, %0, :lo12:8b; add %1, %0, 9b - 8b"        \
			: "=r"(start), "=r"(end));                                      \
		(struct code_span){ start, end - start, BASE };                         \
	})

/* The assembler leaves an adrp to the linker. This one gives REG the page after BASE. */
#define NEXT_PAGE(reg) ".inst 0xb0000000 + " #reg ";"
#define PLT_LOAD NEXT_PAGE(16) "ldr x17, [x16, 24]; add x16, x16, 24;"

static struct insn last_of(struct code_span code)
{
	struct insn_walk walk = { .code = code };
	struct insn insn = { 0 };

	while (insn_walk__next(&walk, &insn))
		;
	return insn;
}

TEST(a_plt_entry_may_have_a_landing_pad_and_authenticate_its_slot)
{
	EXPECT_EQ(code_span__plt_slot(CODE(PLT_LOAD "br x17")), BASE + 0x1018);
	EXPECT_EQ(code_span__plt_slot(CODE("hint 34;" PLT_LOAD "hint 12; br x17")), BASE + 0x1018);
	EXPECT_EQ(code_span__plt_slot(CODE(PLT_LOAD "br x16")), 0);
	EXPECT_EQ(code_span__plt_slot(CODE(PLT_LOAD "eor x17, x17, x0; br x17")), 0);
}

TEST(an_address_holds_until_its_register_may_have_changed)
{
	EXPECT_EQ(last_of(CODE(NEXT_PAGE(1) "cbz x0, 9f; add x0, x1, 8")).takes_addr,
		  BASE + 0x1008);
	EXPECT_EQ(last_of(CODE(NEXT_PAGE(19) "blr x0; add x0, x19, 8")).takes_addr, BASE + 0x1008);
	EXPECT_EQ(last_of(CODE(NEXT_PAGE(1) "blr x0; add x0, x1, 8")).takes_addr, 0);
	EXPECT_EQ(last_of(CODE(NEXT_PAGE(1) "ldp x0, x1, [sp]; add x0, x1, 8")).takes_addr, 0);
	EXPECT_EQ(last_of(CODE(NEXT_PAGE(1) "ret; add x0, x1, 8")).takes_addr, 0);
	EXPECT_EQ(last_of(CODE(NEXT_PAGE(1) "cbz x0, 1f; ret; 1: add x0, x1, 8")).takes_addr,
		  BASE + 0x1008);
	EXPECT_EQ(last_of(CODE("cbz x0, 1f;" NEXT_PAGE(1) "ret; 1: add x0, x1, 8")).takes_addr, 0);
}

TEST(a_branch_that_two_paths_share_has_no_one_target)
{
	EXPECT_EQ(last_of(CODE("cbz x0, 1f; 1:" PLT_LOAD "br x17")).reads_addr, BASE + 0x1018);
	EXPECT_EQ(last_of(CODE("cbz x0, 1f;" PLT_LOAD "1: br x17")).reads_addr, 0);
	EXPECT_EQ(last_of(CODE("nop; adr x1, 9f; blr x1")).target, BASE + 12);
	EXPECT_EQ(last_of(CODE("cbnz x1, 1f; adr x1, 9f; 1: blr x1")).target, 0);
}

static struct table_layout table_of(struct code_span code)
{
	struct table_layout table;

	return arch__is_table_jump(code, 0, code.size - A64_SIZE, &table) ?
		       table :
		       (struct table_layout){ 0 };
}

TEST(a_switch_has_its_table_its_label_and_its_bound)
{
	struct table_layout table = table_of(CODE("cmp w0, 6; b.ls 1f; ret; 1:" NEXT_PAGE(
		1) "add x1, x1, 32;"
		   "ldrh w1, [x1, w0, uxtw 1]; adr x2, 9f; add x1, x2, w1, sxth 2; br x1"));

	EXPECT_EQ(table.addr, BASE + 0x1020);
	EXPECT_EQ(table.base, BASE + 36);
	EXPECT_EQ(table.nr_entries, 7);
	EXPECT(table.entry_size == 2 && table.shift == 2 && table.is_signed);

	table = table_of(CODE(
		NEXT_PAGE(9) "add x9, x9, 4; cmp w0, 3; b.hi 9f; mov w8, w0;"
			     "adr x10, 9f; ldrb w11, [x9, x8]; add x10, x10, x11, lsl 2; br x10"));
	EXPECT_EQ(table.addr, BASE + 0x1004);
	EXPECT(table.nr_entries == 4 && table.entry_size == 1 && !table.is_signed);

	EXPECT_EQ(table_of(CODE("ldr x1, [x0, x1, lsl 3]; mov x16, x1; br x16")).entry_size, 0);
}

static size_t go_check_size(struct code_span code)
{
	return arch__go_stack_check_size(code.bytes, code.size);
}

TEST(the_stack_check_of_go_has_three_lengths)
{
	EXPECT_EQ(go_check_size(CODE("ldr x16, [x28, 16]; cmp sp, x16; b.ls 9f; nop")), 12);
	EXPECT_EQ(go_check_size(CODE("ldr x16, [x28, 16]; sub x17, sp, 99; cmp x17, x16; b.ls 9f")),
		  16);
	EXPECT_EQ(
		go_check_size(CODE("ldr x16, [x28, 16]; mov x27, 9999; subs x17, sp, x27; b.lo 9f;"
				   "cmp x17, x16; b.ls 9f")),
		24);
	EXPECT_EQ(go_check_size(CODE("ldr x16, [x27, 16]; cmp sp, x16; b.ls 9f")), 0);
}

TEST(go_may_restart_all_but_the_last_instruction_of_an_operation)
{
	EXPECT_EQ(arch__go_restart_size(CODE("mov x27, 4144; sub x20, sp, x27")), 4);
	EXPECT_EQ(arch__go_restart_size(CODE(NEXT_PAGE(27) "add x27, x27, 8; ldr x0, [x27]")), 8);
	EXPECT_EQ(arch__go_restart_size(CODE("sub x20, sp, x27; nop")), 0);
}

static bool came_from(const struct prologue *prologue, s64 offset, u32 reg, s64 byte)
{
	struct byte_origin origin = prologue__stack_origin(prologue, offset);

	return origin.kind == ORIGIN_REG && origin.reg == reg && origin.offset == byte;
}

TEST(a_prologue_is_followed_through_a_large_frame_masks_and_fields)
{
	struct code_span code = CODE("hint 25; mov x12, 5000; sub sp, sp, x12; stp x29, x30, [sp];"
				     "mov w8, 1; and w8, w0, w8; strb w8, [sp, 16];"
				     "lsr x9, x1, 32; str w9, [sp, 20]; str d0, [sp, 24];"
				     "str x19, [sp, 32]; mov x19, x2; bl 9f; str x3, [sp, 40]");
	__cleanup(prologue__release) struct prologue prologue;

	arch__replay_prologue(code.bytes, code.size, &prologue);
	EXPECT(came_from(&prologue, 16 - 5000, 0, 0));
	EXPECT(came_from(&prologue, 20 - 5000, 1, 4));
	EXPECT_EQ(prologue__stack_origin(&prologue, 24 - 5000).kind, ORIGIN_VECTOR);
	EXPECT_EQ(prologue__stack_origin(&prologue, 40 - 5000).kind, ORIGIN_UNKNOWN);
	EXPECT_EQ(prologue.first_in_reg[19]->reg, 2);
	EXPECT_EQ(prologue.stores_end, 40);
}

TEST(a_variable_length_array_is_not_taken_for_a_switch_of_stacks)
{
	EXPECT_EQ(arch__find_stack_switch(CODE("mov x2, sp; str x2, [x0]; mov sp, x1; ret")),
		  SWITCH_SEEN);
	EXPECT_EQ(arch__find_stack_switch(CODE("add sp, sp, x0; add x29, x29, x0")), SWITCH_SEEN);
	EXPECT_EQ(arch__find_stack_switch(CODE("mov x19, sp; mov sp, x19; mov sp, x29; ret")),
		  SWITCH_POSSIBLE);
	EXPECT_EQ(arch__find_stack_switch(CODE("mov x12, 5000; add sp, sp, x12; ret")),
		  SWITCH_NONE);
}

TEST(an_unknown_instruction_changes_everything)
{
	struct code_span code = CODE(".inst 0xd9200800"); /* stg */
	struct insn_writes writes;

	arch__insn_writes(code.bytes, code.size, &writes);
	EXPECT(writes.regs == REGMASK_ALL && writes.has_unknown_store && !writes.is_push);
}

TEST(no_probe_lands_on_a_signature_that_depends_on_the_pc)
{
	EXPECT(last_of(CODE(".inst 0xdac1a3fe")).no_uprobe);       /* paciasppc */
	EXPECT(last_of(CODE(".inst 0xf380005f")).no_uprobe);       /* autiasppc */
	EXPECT_EQ(arch__detour_size(CODE("hint 39; hint 25")), 0); /* pacm, paciasp */
	EXPECT_EQ(arch__detour_size(CODE("yield; hint 25")), A64_SIZE);
}

TEST(a_lead_out_pops_the_frame_record)
{
	struct lead_out out;

	REQUIRE(EXPECT(arch__find_lead_out(CODE("ldp x29, x30, [sp], 48; ret"), 4, &out)));
	REQUIRE(EXPECT_EQ(out.nr_updates, 3));
	EXPECT(lead_out__update(&out, ARM64_LR)->is_load);
	EXPECT_EQ(lead_out__update(&out, ARM64_LR)->offset, 8);
	EXPECT_EQ(lead_out__update(&out, ARM64_SP)->offset, 48);
	EXPECT(arch__find_lead_out(CODE("sub w0, w1, w2, lsl 3; ret"), 4, &out) &&
	       out.updates->scale == -8 && out.updates->size == 4 && !out.changes_frame);
	EXPECT(arch__find_lead_out(CODE("str x0, [x8]; ret"), 4, &out) && out.stores);
	EXPECT(!arch__find_lead_out(CODE("eor x19, x19, x0; ret"), 4, &out));
}

TEST(each_direct_branch_of_random_code_is_marked)
{
	size_t nr_branches = 0;

	for (int round = 0; round < 2000; round++) {
		u32 words[NR_WORDS];
		struct code_span code = { (const u8 *)words, sizeof(words), 1ULL << 32 };
		struct jump jump;
		u8 bits = 0;

		for (size_t i = 0; i < NR_WORDS; i++)
			words[i] = (u32)random__u64();
		REQUIRE(EXPECT(arch__decode_jump(code, A64_SIZE * random__below(NR_WORDS), &jump)));
		if (!jump.target)
			continue;
		arch__mark_far_targets(code, false, &(struct addr_marks){ &bits, jump.target, 1 });
		EXPECT(bits && arch__may_jump_to(code.bytes, code.size, code.addr, jump.target));
		nr_branches++;
	}
	EXPECT(nr_branches > 30);
}

/* The blocks of one loop are shuffled: each jumps to the next, and the last has the store. */
TEST(an_exclusive_sequence_is_found_however_it_is_laid_out)
{
	const u32 load = 0x885f7c01, store = 0x88027c01, add = 0x11000421, ret = 0xd65f03c0;

	for (int round = 0; round < 500; round++) {
		size_t order[NR_WORDS / 2], nr = 2 + random__below(14);
		u32 words[NR_WORDS];
		struct code_span code = { (const u8 *)words, sizeof(words), BASE };

		for (size_t i = 0; i < ARRAY_SIZE(order); i++) {
			size_t other = random__below(i + 1);

			order[i] = other == i ? 0 : order[other];
			order[other] = 2 * i;
		}
		for (size_t i = 0; i < ARRAY_SIZE(order); i++) {
			words[order[i]] = i == 1 ? load : i == nr ? store : add;
			words[order[i] + 1] =
				i < nr ? 0x14000000 | ((order[i + 1] - order[i] - 1) & 0x3ffffff) :
					 ret;
		}
		for (size_t i = 0; i < ARRAY_SIZE(order); i++)
			EXPECT_EQ(arch__is_in_exclusive(code, order[i] * A64_SIZE),
				  i > 1 && i <= nr);
	}
}

/* Runs the moves, additions and pushes of a lead-in on numbers, from their descriptions here. */
TEST(a_lead_in_knows_where_each_register_came_from)
{
	static const int regs[] = { 0, 1, 2, 9, ARM64_FP };

	for (int round = 0; round < 2000; round++) {
		u64 before[ARCH_NR_GENERAL_REGS], now[ARCH_NR_GENERAL_REGS];
		size_t nr = 1 + random__below(10);
		struct lead_in lead_in;
		u32 words[NR_WORDS];

		for (size_t reg = 0; reg < ARRAY_SIZE(now); reg++)
			before[reg] = now[reg] = random__u64();
		for (size_t i = 0; i < nr; i++) {
			u32 to = random__pick(regs), from = random__pick(regs),
			    n = random__below(4096);
			const struct {
				u32 word, reg;
				u64 value;
			} choices[] = {
				{ 0xaa0003e0 | from << 16 | to, to, now[from] },
				{ 0x2a0003e0 | from << 16 | to, to, (u32)now[from] },
				{ 0xd1000000 | n << 10 | from << 5 | to, to, now[from] - n },
				{ 0x910003e0 | n << 10 | to, to, now[ARM64_SP] + n },
				{ 0xd2800000 | n << 5 | to, to, n },
				{ 0xf81f0fe0 | from, ARM64_SP, now[ARM64_SP] - 16 },
			}, *choice = &random__pick(choices);

			words[i] = choice->word;
			now[choice->reg] = choice->value;
		}
		words[nr] = 0x14000001;
		REQUIRE(EXPECT(arch__find_lead_in(
			(struct code_span){ (const u8 *)words, sizeof(words), BASE }, &lead_in)));
		EXPECT_EQ(lead_in.size, nr * A64_SIZE);
		EXPECT_EQ(lead_in.regs[ARM64_SP].origin, ARM64_SP);
		for (size_t reg = 0; reg < ARRAY_SIZE(now); reg++) {
			struct lead_in_value value = lead_in.regs[reg];

			EXPECT(value.origin == NO_REG ||
			       now[reg] == before[value.origin] + value.offset);
			EXPECT(regmask__has(lead_in.changed_regs, reg) || now[reg] == before[reg]);
		}
	}
}
