// SPDX-License-Identifier: GPL-2.0-only
/*
 * The probe layer can move an entry probe to a later instruction that is cheaper to hit, and then
 * corrects the fetches. But the registers have changed by then. This file finds what else would
 * notice: call chains, and whatever a program reads from its context.
 */
#include "loader/object/ctx-usage.h"

#include "arch/abi.h"
#include "arch/regs.h"
#include "base/btf.h"
#include "base/log.h"
#include "probe/site/skip-to-emulated.h"

/* What a call's second to fifth arguments are in. */
#define LATER_ARGS (1U << R2 | 1U << R3 | 1U << R4 | 1U << R5)
#define SCRATCH (1U << R0 | 1U << R1 | LATER_ARGS)
/* Of unnamed members in a struct pt_regs. */
#define MAX_NESTING 3

static regmask_t all_but_ip(void)
{
	return REGMASK_ALL & ~regmask__of(arch__ip_reg());
}

/* The register at OFFSET of the context, as a mask. Loads there are aligned. */
static regmask_t reg_at(int offset)
{
	for (unsigned int reg = 0; arch__reg_offset(reg) >= 0; reg++) {
		if (arch__reg_offset(reg) == offset - offset % (int)sizeof(u64))
			return regmask__of(reg);
	}
	return all_but_ip();
}

static bool finds_regs_itself(const struct bpf_insn *insns, size_t nr)
{
	for (const struct bpf_insn *insn = insns; insn < insns + nr; insn++) {
		if (insn->code == INSN_CALL && !insn->src_reg &&
		    (insn->imm == BPF_FUNC_task_pt_regs || insn->imm == BPF_FUNC_get_task_stack))
			return true;
	}
	return false;
}

/* A helper without arguments may well be called with the context left in R1. */
static bool call_sees_regs(const struct bpf_insn *call, u32 holders)
{
	if (holders & LATER_ARGS)
		return true;
	return (holders & 1U << R1) &&
	       (call->src_reg || call->imm == BPF_FUNC_tail_call ||
		call->imm == BPF_FUNC_get_stack || call->imm == BPF_FUNC_get_stackid ||
		call->imm == BPF_FUNC_get_func_ip || call->imm == STACK_ID_HELPER);
}

/* Updates HOLDERS, the BPF registers that may point to the context. Gives what INSN reads of it. */
static regmask_t follow(const struct bpf_insn *insn, u32 *holders)
{
	bool in_src = *holders >> insn->src_reg & 1, in_dst = *holders >> insn->dst_reg & 1;
	u32 dst = 1U << insn->dst_reg, before = *holders;

	switch (BPF_CLASS(insn->code)) {
	case BPF_LD:
	case BPF_LDX:
		*holders &= ~dst;
		return in_src && BPF_CLASS(insn->code) == BPF_LDX ? reg_at(insn->off) : 0;
	case BPF_STX:
		return in_src ? REGMASK_ALL : 0;
	case BPF_ALU:
	case BPF_ALU64:
		in_src &= BPF_SRC(insn->code) == BPF_X;
		if (BPF_OP(insn->code) != BPF_MOV)
			return in_src || in_dst ? REGMASK_ALL : 0;
		*holders = in_src ? *holders | dst : *holders & ~dst;
		return 0;
	default:
		if (insn->code != INSN_CALL)
			return 0;
		*holders &= ~SCRATCH;
		return call_sees_regs(insn, before) ? REGMASK_ALL : 0;
	}
}

/* The holders of the context before each instruction. The caller frees the result. */
static u32 *find_holders(const struct bpf_insn *insns, size_t nr)
{
	u32 *holders = xcalloc(nr + 1, sizeof(*holders));
	__autoarray ARRAY(size_t) pending = { 0 };

	holders[0] = 1U << R1;
	array__add(&pending, 0);
	while (pending.nr && nr) {
		size_t at = pending.v[--pending.nr], next[2];
		const struct bpf_insn *insn = &insns[at];
		u32 after = holders[at];

		follow(insn, &after);
		insn__find_successors(insn, at, next);
		for (size_t i = 0; i < ARRAY_SIZE(next); i++) {
			if (next[i] >= nr || !(after & ~holders[next[i]]))
				continue;
			holders[next[i]] |= after;
			array__add(&pending, next[i]);
		}
	}
	return holders;
}

/* The registers that the main function reads; all, if it passes its context on. */
static regmask_t regs_read(const struct bpf_insn *insns, size_t nr)
{
	__autofree u32 *holders = find_holders(insns, nr);
	regmask_t read = 0;

	for (size_t i = 0; i < nr; i++)
		read |= follow(&insns[i], &holders[i]);
	return read;
}

enum ctx_access *ctx_access__list(const struct bpf_insn *insns, size_t nr)
{
	__autofree u32 *holders = find_holders(insns, nr);
	enum ctx_access *accesses = xcalloc(nr + 1, sizeof(*accesses));

	for (size_t i = 0; i < nr; i++) {
		const struct bpf_insn *insn = &insns[i];
		bool is_helper = insn->code == INSN_CALL && !insn->src_reg;
		bool adds_variable = insn->code == (BPF_ALU64 | BPF_ADD | BPF_X);

		/* What these read is at offset 0, or at one that is not known yet. */
		if (is_helper && holders[i] & 1U << R3 &&
		    (insn->imm == BPF_FUNC_probe_read || insn->imm == BPF_FUNC_probe_read_kernel))
			accesses[i] = CTX_PASSED_ON;
		else if (is_helper || !follow(insn, &holders[i]))
			accesses[i] = CTX_UNTOUCHED;
		else if (insn->code == INSN_CALL || BPF_CLASS(insn->code) == BPF_STX ||
			 adds_variable)
			accesses[i] = CTX_PASSED_ON;
		else
			accesses[i] = CTX_READ;
	}
	return accesses;
}

/*
 * Adds the registers that TYPE has as members, and returns false if one is not at its true offset.
 * TYPE starts at BASE. An array has consecutive registers, from the first.
 */
static bool add_named_regs(const struct btf *btf, const struct btf_type *type, u32 base, int depth,
			   regmask_t *regs)
{
	for (u16 i = 0; depth < MAX_NESTING && i < btf_vlen(type); i++) {
		const struct btf_member *member = &btf_members(type)[i];
		const char *name = btf__name_by_offset(btf, member->name_off) ?: "";
		const struct btf_type *inner = btf__type_by_id(btf, member->type);
		u32 offset = base + btf_member_bit_offset(type, i) / 8, nr = 1;
		int first = arch__reg_by_name(name);

		if (inner && !*name && btf_is_composite(inner) &&
		    !add_named_regs(btf, inner, offset, depth + 1, regs))
			return false;
		if (inner && btf_is_array(inner) && (int)offset == arch__reg_offset(0)) {
			first = 0;
			nr = min(btf_array(inner)->nelems, (u32)ARCH_NR_REGS);
		}
		for (u32 at = 0; first != NO_REG && at < nr; at++) {
			if ((int)(offset + at * sizeof(u64)) != arch__reg_offset(first + at))
				return false;
			*regs |= regmask__of(first + at);
		}
	}
	return true;
}

static bool is_whole_pt_regs(const struct btf *btf, const struct btf_type *type)
{
	regmask_t regs = 0;

	return add_named_regs(btf, type, 0, 0, &regs) && regs == REGMASK_FLAGS - 1;
}

/* CO-RE has yet to correct the offsets of a struct that lists only some of the registers. */
static bool has_true_offsets(const struct btf *btf)
{
	for (u32 id = 1; btf && id < btf__type_cnt(btf); id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);
		const char *name = btf__name_by_offset(btf, type->name_off) ?: "";

		if (btf_is_struct(type) &&
		    text__after(text__after(name, "user_") ?: name, "pt_regs") &&
		    !is_whole_pt_regs(btf, type))
			return false;
	}
	return true;
}

static bool subprograms_find_regs(const struct image *image)
{
	size_t index = image__find(image, ".text");
	const Elf64_Shdr *text = image__section(image, index);

	return index && text->sh_type == SHT_PROGBITS &&
	       finds_regs_itself(image__data(image, text), text->sh_size / sizeof(struct bpf_insn));
}

static regmask_t regs_of_program(const struct program *program)
{
	const struct object *object = program->object;
	const struct bpf_insn *insns;
	regmask_t read;
	size_t nr;

	/* A query gets all that it uses from the fetches. */
	if (!object)
		return 0;
	insns = bpf_program__insns(program->bpf);
	nr = bpf_program__insn_cnt(program->bpf);
	if (finds_regs_itself(insns, nr) || subprograms_find_regs(&object->image))
		return REGMASK_ALL;
	read = regs_read(insns, nr);
	return !read || has_true_offsets(bpf_object__btf(object->bpf)) ? read : REGMASK_ALL;
}

bool program__may_read_ip(const struct program *program)
{
	return regs_of_program(program) & ~all_but_ip();
}

static regmask_t regs_to_keep(const struct bpf_loader *loader, const struct hook *hook)
{
	const struct program *program = hook->program;
	regmask_t kept = program->section.no_move ? REGMASK_ALL : regs_of_program(program);

	/* Another perf may ask for anything. */
	if (program__sampling(program, loader->defaults).call_graph != CALL_GRAPH_NONE ||
	    loader->opts.aggregate.by_stack || loader->opts.kernel_samples_only)
		kept |= all_but_ip();
	return kept;
}

/* A fetch is rewritten for a probe before the return instruction, but a program's own read is not.
 */
static void warn_of_early_returns(const struct hook *hook)
{
	regmask_t result = regmask__of(arch__return_reg());

	array__for_each(site, &hook->probe.event->sites) {
		const struct lead_out *lead_out = &site->ret.lead_out;

		if (((lead_out->lost_regs & result) ||
		     lead_out__update(lead_out, arch__return_reg())) &&
		    (regs_of_program(hook->program) & result))
			pr_warning_about(
				"a program's context does not hold the result yet", site->function,
				"the kernel cannot probe %s, and one instruction earlier the program's context does not hold the result yet",
				site->label);
	}
}

struct error *bpf_loader__move_probes(struct bpf_loader *loader)
{
	__autoarray ARRAY(struct probe_move) moves = { 0 };

	array__for_each(hook, &loader->hooks) {
		if (!hook__is_uprobe(*hook))
			continue;
		array__add(&moves, { .event = (*hook)->probe.event,
				     .kept_regs = regs_to_keep(loader, *hook) });
		warn_of_early_returns(*hook);
	}
	return probe_events__move(probe_resolver__binaries(loader->resolver), moves.v, moves.nr);
}
