// SPDX-License-Identifier: GPL-2.0-only
#include "loader/asm/untag.h"

void emit_untag(struct insns *code, enum insn_reg reg, unsigned int nr_bits)
{
	/* The verifier refuses to shift a pointer. This changes no bit, but makes it a number. */
	emit(code, BPF_ALU | BPF_END | BPF_TO_LE, reg, R0, 0, 64);
	emit_alu_imm(code, BPF_LSH, reg, (s32)nr_bits);
	emit_alu_imm(code, BPF_ARSH, reg, (s32)nr_bits);
}

static void untag_for(const struct bpf_insn *insn, unsigned int nr_bits, struct insns *out)
{
	/* The first two take an address of either kind. */
	static const enum bpf_func_id readers[] = {
		BPF_FUNC_probe_read,          BPF_FUNC_probe_read_str, BPF_FUNC_probe_read_user,
		BPF_FUNC_probe_read_user_str, BPF_FUNC_copy_from_user, BPF_FUNC_copy_from_user_task,
	};

	for (size_t i = 0; i < ARRAY_SIZE(readers); i++) {
		if (insn__calls(insn, readers[i]))
			emit_untag(out, R3, nr_bits);
	}
	if (insn__calls(insn, BPF_FUNC_probe_write_user))
		emit_untag(out, R1, nr_bits);
}

/* Instruction I of CODE, with what now precedes it, starts at STARTS[I] of the copy. */
static bool retarget(const struct code *code, size_t i, const size_t *starts, struct bpf_insn *copy)
{
	bool is_long = insn__names_subprogram(copy) || copy->code == (BPF_JMP32 | BPF_JA);
	size_t next[2], target;
	s32 distance;

	insn__find_successors(copy, i, next);
	target = is_long ? i + 1 + copy->imm : next[copy->code != (BPF_JMP | BPF_JA)];
	if (target >= code->insns.nr)
		return true;
	distance = (s32)(starts[target] - starts[i + 1]);
	if (is_long)
		copy->imm = distance;
	else
		copy->off = (s16)distance;
	return is_long || copy->off == distance;
}

struct error *code__untag(const struct code *code, unsigned int nr_bits, struct code *untagged)
{
	size_t nr = code->insns.nr;
	__autofree size_t *starts = xcalloc(nr + 1, sizeof(*starts));

	for (size_t i = 0; i < nr; i++) {
		untag_for(&code->insns.v[i], nr_bits, &untagged->insns);
		array__add(&untagged->insns, code->insns.v[i]);
		starts[i + 1] = untagged->insns.nr;
	}
	for (size_t i = 0; i < nr; i++) {
		if (!retarget(code, i, starts, &untagged->insns.v[starts[i + 1] - 1]))
			return error__new(E2BIG, "its code has a jump of more than %d instructions",
					  INSN_MAX_JUMP);
	}
	array__for_each(func, &code->funcs) {
		array__add(&untagged->funcs, *func);
		untagged->funcs.v[untagged->funcs.nr - 1].insn_off =
			starts[min((size_t)func->insn_off, nr)];
	}
	array__for_each(line, &code->lines) {
		array__add(&untagged->lines, *line);
		untagged->lines.v[untagged->lines.nr - 1].insn_off =
			starts[min((size_t)line->insn_off, nr)];
	}
	return NULL;
}
