// SPDX-License-Identifier: GPL-2.0-only
#include "loader/asm/untag.h"

#include "../lib/bpf-vm.h"
#include "../lib/harness.h"

#define TAG_BITS 8
#define NR_STEPS 12

/* Adds to R6 the byte at ADDR, or 1000 if that cannot be read. */
static void emit_add_byte(struct insns *code, u64 addr)
{
	struct label was_read = { 0 };

	emit_sum(code, R1, FP, -8);
	emit_const(code, R2, 1);
	emit_const(code, R3, (s64)addr);
	/* This jump lands on the call itself. */
	emit(code, BPF_JMP | BPF_JEQ | BPF_K, R2, R0, 1, 1);
	emit_const(code, R3, 0);
	emit_call(code, BPF_FUNC_probe_read_user);
	emit_jump_if(code, BPF_JEQ, R0, 0, &was_read);
	emit_alu_imm(code, BPF_ADD, R6, 1000);
	label__bind(&was_read, code);
	emit_load(code, 1, R1, FP, -8);
	emit_alu(code, BPF_ADD, R6, R1);
}

/* Reads, jumps over reads, and loops around them. The same SEED gives the same program. */
static void make_program(struct insns *code, u64 seed, u64 tag)
{
	struct label later = { 0 };
	size_t loop;

	emit_const(code, R6, 0);
	loop = emit_loop(code, -16, 3);
	for (int i = 0; i < NR_STEPS; i++, seed /= 4) {
		if (seed % 4 == 0)
			emit_jump_if(code, BPF_JSET, R6, 1, &later);
		else if (seed % 4 == 1)
			label__bind(&later, code);
		else
			emit_add_byte(code, tag << (64 - TAG_BITS) | (VM_MEMORY_ADDR + i));
	}
	label__bind(&later, code);
	emit_add_byte(code, tag << (64 - TAG_BITS) | VM_MEMORY_ADDR);
	emit_loop_end(code, -16, loop);
	emit_alu(code, BPF_MOV, R0, R6);
	emit(code, INSN_EXIT, R0, R0, 0, 0);
}

TEST(the_copy_does_with_tags_what_the_program_does_without)
{
	BPF_VM(vm);

	for (int i = 0; i < NR_STEPS; i++)
		vm.memory[i] = (char)random__below(100);
	for (int i = 0; i < 500; i++) {
		u64 seed = random__u64(), expected;
		CODE(plain);
		CODE(tagged);
		CODE(copy);

		make_program(&plain.insns, seed, 0);
		make_program(&tagged.insns, seed, 1 + random__below(255));
		expected = bpf_vm__run(&vm, &plain.insns);
		REQUIRE(EXPECT(bpf_vm__run(&vm, &tagged.insns) != expected));
		REQUIRE(EXPECT_OK(code__untag(&tagged, TAG_BITS, &copy)));
		REQUIRE(EXPECT_EQ(bpf_vm__run(&vm, &copy.insns), expected));
	}
}

TEST(subprograms_and_their_records_move_along)
{
	CODE(code);
	CODE(copy);

	emit(&code.insns, INSN_CALL, R0, BPF_PSEUDO_CALL, 0, 2);
	emit_call(&code.insns, BPF_FUNC_probe_read_str);
	emit(&code.insns, INSN_EXIT, R0, R0, 0, 0);
	emit_call(&code.insns, BPF_FUNC_probe_read_kernel);
	emit(&code.insns, INSN_EXIT, R0, R0, 0, 0);
	array__add(&code.funcs, { .insn_off = 3 });
	array__add(&code.lines, { .insn_off = 3 });
	REQUIRE(EXPECT_OK(code__untag(&code, TAG_BITS, &copy)));
	REQUIRE(EXPECT_EQ(copy.insns.nr, 8));
	EXPECT(insn__calls(&copy.insns.v[6], BPF_FUNC_probe_read_kernel));
	EXPECT_EQ(1 + copy.insns.v[0].imm, 6);
	EXPECT_EQ(copy.funcs.v[0].insn_off, 6);
	EXPECT_EQ(copy.lines.v[0].insn_off, 6);
}

TEST(a_jump_that_becomes_too_long_is_an_error)
{
	CODE(code);
	CODE(copy);

	emit(&code.insns, BPF_JMP | BPF_JA, R0, R0, INSN_MAX_JUMP / 2, 0);
	for (int i = 0; i < INSN_MAX_JUMP; i++)
		emit_call(&code.insns, BPF_FUNC_probe_read);
	EXPECT_ERROR(code__untag(&code, TAG_BITS, &copy), "a jump of more than");
}
