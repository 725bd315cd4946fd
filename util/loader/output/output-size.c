// SPDX-License-Identifier: GPL-2.0-only
#include "loader/output/output-size.h"

#include "loader/model/loader.h"

static bool is_jump(const struct bpf_insn *insn)
{
	return BPF_CLASS(insn->code) == BPF_JMP || BPF_CLASS(insn->code) == BPF_JMP32;
}

/* Whether a jump leads past instruction FIRST, to one up to LAST. */
static bool is_entered(const struct insns *code, s64 first, s64 last)
{
	array__for_each(insn, code) {
		s64 distance = insn->code == (BPF_JMP32 | BPF_JA) ? insn->imm : insn->off;
		s64 target = insn - code->v + 1 + distance;

		if (is_jump(insn) && target > first && target <= last)
			return true;
	}
	return false;
}

/* The fifth argument of the call at instruction CALL, if every way there sets the same constant. */
static bool find_size(const struct insns *code, s64 call, u32 *size)
{
	for (s64 at = call - 1; at >= 0 && !is_jump(&code->v[at]); at--) {
		const struct bpf_insn *insn = &code->v[at];
		bool is_atomic =
			BPF_CLASS(insn->code) == BPF_STX && BPF_MODE(insn->code) == BPF_ATOMIC;

		if (insn->dst_reg != R5 && !is_atomic)
			continue;
		*size = insn->imm;
		return (insn->code == (BPF_ALU64 | BPF_MOV | BPF_K) ||
			insn->code == (BPF_ALU | BPF_MOV | BPF_K)) &&
		       !is_entered(code, at, call);
	}
	return false;
}

static bool add_sizes(struct output_sizes *sizes, const struct code *code)
{
	if (code__calls(code, BPF_FUNC_skb_output) || code__calls(code, BPF_FUNC_xdp_output))
		return false;
	array__for_each(insn, &code->insns) {
		if (insn->code == INSN_CALL && !insn->src_reg &&
		    insn->imm == BPF_FUNC_perf_event_output &&
		    !find_size(&code->insns, insn - code->insns.v, array__push(sizes)))
			return false;
	}
	return true;
}

void output_sizes__init(struct output_sizes *sizes, const struct bpf_loader *loader)
{
	array__for_each(program, &loader->programs) {
		if (!add_sizes(sizes, &(*program)->code)) {
			array__release(sizes);
			return;
		}
	}
}

u32 output_sizes__written(const struct output_sizes *sizes, u32 raw_size)
{
	u32 most = 0;

	/* With its 32-bit size before it, the data fills whole 64-bit words. */
	array__for_each(size, sizes) {
		if (round_up(*size + sizeof(u32), 8) == raw_size + sizeof(u32))
			most = max(most, *size);
	}
	return most ?: raw_size;
}
