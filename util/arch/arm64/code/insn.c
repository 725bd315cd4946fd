// SPDX-License-Identifier: GPL-2.0-only
#include "arch/insn.h"

#include "arch/arm64/code/a64.h"
#include "arch/arm64/code/back-walk.h"

#define BRK_OF_BUG 0xd4210000        /* brk #0x800, which is in the kernel's BUG() and WARN() */
#define CALLER_SAVED_REGS 0x4007ffff /* x0 to x18, and x30 */
/* As `since`: the page was made before a jump or a return, and so perhaps on another path. */
#define OTHER_PATH SIZE_MAX
/* Each branch through a register costs a pass over its function. */
#define MAX_SEARCHED_SIZE (64U << 10)
#define GO_GOROUTINE_REG 28
#define GO_STACK_GUARD_OFFSET 16
#define GO_STACK_CHECK_MAX_INSNS 8

/* The kernel simulates the branches of Armv8.0. It refuses later ones, or steps them wrongly. */
static const char *branch_obstacle(const struct a64 *insn)
{
	u32 word = insn->word;

	if (insn->op == A64_BRANCH &&
	    ((word & 0xff000010) == 0x54000010 || (word & 0x7e000000) == 0x74000000))
		return "a branch of a kind that it does not know";
	if (insn->target || (word & 0xff9ffc1f) == 0xd61f0000)
		return NULL;
	return insn->op == A64_RETURN ? "a return that authenticates its address, such as retaa" :
					"a branch that authenticates its address, such as blraa";
}

/* Why the kernel can neither step this instruction out of line nor simulate it; or NULL. */
static const char *probe_obstacle(const struct a64 *insn)
{
	bool is_hint = (insn->word & 0xfffff01f) == 0xd503201f;

	switch (insn->op) {
	case A64_JUMP:
	case A64_CALL:
	case A64_BRANCH:
	case A64_RETURN:
		return branch_obstacle(insn);
	case A64_LOAD_EXCLUSIVE:
	case A64_STORE_EXCLUSIVE:
		return "an exclusive load or store";
	case A64_ATOMIC:
		return (insn->word & 0x3f800000) == 0x08000000 ? "a casp instruction" : NULL;
	case A64_BULK:
		return "a memory copy or set instruction";
	case A64_SVE:
		return (insn->word & 0xfffffc00) == 0x0420bc00 ||
				       (insn->word & 0xff3ee000) == 0x04102000 ?
			       "a movprfx, which is a part of the next instruction" :
			       NULL;
	case A64_AUTH:
		return is_hint ? "an instruction that authenticates an address, such as autiasp" :
				 NULL;
	case A64_HINT:
		return "a hint such as yield or wfe";
	case A64_MRS:
		return (insn->word & ~0x1fU) == 0xd53b4220 ? "a read of the interrupt mask" : NULL;
	case A64_MSR:
		return "a write to a system register";
	case A64_SVC:
		return "a system call instruction";
	case A64_BREAK:
	case A64_UNDEFINED:
		return "a trap or an undefined instruction";
	case A64_UNKNOWN:
		/* Out of line, Armv9.5's paciasppc and autiasppc would use the wrong pc. */
		if ((insn->word & 0xffff8000) == 0xdac18000 ||
		    (insn->word & 0xffc0001f) == 0xf380001f)
			return "an instruction that signs or authenticates with its own address";
		/* It could be a branch, which would go astray out of line. */
		return (insn->word & 0x1c000000) == 0x14000000 ? "an unknown system instruction" :
								 NULL;
	default:
		return NULL;
	}
}

static enum insn_flow flow_of(const struct a64 *insn)
{
	switch (insn->op) {
	case A64_CALL:
		return INSN_CALL;
	case A64_JUMP:
		return INSN_JUMP;
	case A64_BRANCH:
		return INSN_BRANCH;
	case A64_RETURN:
		return INSN_RETURN;
	case A64_BREAK:
	case A64_UNDEFINED:
		return INSN_TRAP;
	default:
		return INSN_PLAIN;
	}
}

static enum insn_sp effect_on_sp(const struct a64 *insn)
{
	if (insn->has_writeback)
		return insn->rn == ARM64_SP && insn->step > 0 ? SP_RAISED : SP_OTHER;
	if (insn->rd != ARM64_SP ||
	    (insn->op != A64_ADD_IMM && insn->op != A64_ADD_REG && insn->op != A64_SUB_REG))
		return SP_OTHER;
	if (insn->rn != ARM64_SP)
		return insn->rn == ARM64_FP ? SP_FROM_FRAME : SP_LOADED;
	/* The size of a large frame is in a register. */
	return insn->imm > 0 || insn->op == A64_ADD_REG ? SP_RAISED : SP_OTHER;
}

static bool is_packed(const struct a64 *insn)
{
	/* Scalar code uses these too. */
	static const u32 shared[][2] = {
		{ 0x9ff80400, 0x0f000400 }, /* movi, for constants */
		{ 0xbf20fc00, 0x2e201c00 }, /* eor and bit, for signs */
		{ 0xffeffc00, 0x0e205800 }, /* cnt of 8 bytes, for popcount */
		{ 0xdfeefc00, 0x0e20b800 }, /* addv, likewise */
		{ 0xfffffc00, 0x2e303800 }, /* uaddlv, likewise */
	};

	if (insn->op == A64_LOAD || insn->op == A64_STORE)
		return insn->rd >= ARM64_V0 && (insn->size == 16 || !insn->size);
	if (insn->op != A64_FLOAT || a64__bits(insn->word, 28, 1))
		return insn->op == A64_SVE;
	for (size_t i = 0; i < ARRAY_SIZE(shared); i++) {
		if ((insn->word & shared[i][0]) == shared[i][1])
			return false;
	}
	return true;
}

bool arch__decode_insn(const u8 *code, size_t size, u64 addr, struct insn *insn)
{
	struct a64 raw;

	if (!a64__decode_at((struct code_span){ code, size, addr }, 0, &raw))
		return false;
	*insn = (struct insn){
		.size = A64_SIZE,
		.flow = flow_of(&raw),
		.sp = effect_on_sp(&raw),
		.target = a64__branch_target(raw.word, addr),
		.takes_addr = raw.op == A64_ADR ? raw.target : 0,
		.is_relative = raw.op == A64_ADR || raw.op == A64_ADRP,
		.is_nop = raw.op == A64_NOP,
		.is_kernel_warning = raw.word == BRK_OF_BUG,
		.is_vector = is_packed(&raw),
		.no_kprobe = probe_obstacle(&raw),
	};
	insn->no_uprobe = insn->no_kprobe;
	if (raw.op == A64_LOAD && raw.rn == NO_REG) {
		insn->reads_addr = raw.target;
		insn->literal_size = raw.size;
		insn->no_uprobe = "a load of a literal";
		if (raw.rd >= ARM64_V0 || !raw.size)
			insn->no_kprobe = insn->no_uprobe;
	}
	return true;
}

/* A literal within the code is a constant. */
static struct tracked_addr load_from(struct code_span code, u64 addr, size_t since)
{
	u64 at = addr - code.addr, value;

	if (at >= code.size || code.size - at < sizeof(value))
		return (struct tracked_addr){ .addr = addr, .since = since, .is_loaded = true };
	memcpy(&value, code.bytes + at, sizeof(value));
	return (struct tracked_addr){ .addr = value, .since = since };
}

/* What RAW leaves in its first register. FROM is what its rn holds. */
static struct tracked_addr track(const struct insn_walk *walk, const struct a64 *raw,
				 struct tracked_addr from, struct insn *insn)
{
	const struct tracked_addr unknown = { 0 };

	if (raw->op == A64_LOAD && from.is_page && a64__has_plain_address(raw))
		insn->reads_addr = from.addr + raw->imm;
	if (raw->size != sizeof(u64))
		return unknown;
	switch (raw->op) {
	case A64_ADR:
	case A64_ADRP:
		return (struct tracked_addr){ .addr = raw->target,
					      .since = walk->at,
					      .is_page = raw->op == A64_ADRP };
	case A64_ADD_IMM:
		if (!from.is_page || raw->imm < 0 || raw->imm >= A64_PAGE_SIZE)
			return unknown;
		insn->takes_addr = from.addr + raw->imm;
		insn->is_relative = true;
		return (struct tracked_addr){ .addr = insn->takes_addr, .since = from.since };
	case A64_LOAD:
		return insn->reads_addr ? load_from(walk->code, insn->reads_addr,
						    from.is_page ? from.since : walk->at) :
					  unknown;
	case A64_MOVE:
		return from;
	case A64_AUTH:
		return raw->rd == NO_REG ? unknown : walk->regs[raw->rd];
	default:
		return unknown;
	}
}

/* Whether a branch of CODE may lead past offset FROM, and no further than TO. */
static bool has_way_in(struct code_span code, size_t from, size_t to)
{
	if (code.size > MAX_SEARCHED_SIZE)
		return true;
	for (size_t at = 0; at + A64_SIZE <= code.size; at += A64_SIZE) {
		u64 target = a64__branch_target(a64__word(code.bytes + at), code.addr + at);

		if (target - (code.addr + from + 1) < to - from)
			return true;
	}
	return false;
}

/*
 * A PLT entry and a call with -fno-plt load their target from the GOT, and a linker's veneer makes
 * its address. Two such branches may share their last instructions, which then have no one target.
 * Nor has the call in "if (!fn) fn = fallback; fn();".
 */
static void complete_branch(const struct insn_walk *walk, struct tracked_addr to, struct insn *insn)
{
	if (!to.addr || to.is_page || has_way_in(walk->code, to.since, walk->at))
		return;
	*(to.is_loaded ? &insn->reads_addr : &insn->target) = to.addr;
}

void arch__track_addrs(struct insn_walk *walk, struct insn *insn)
{
	struct a64 raw =
		a64__decode(a64__word(walk->code.bytes + walk->at), walk->code.addr + walk->at);
	struct tracked_addr from = { 0 }, result;
	regmask_t lost = raw.writes;

	if (regmask__of(raw.rn))
		from = walk->regs[raw.rn];
	if (from.since == OTHER_PATH) {
		from.since = walk->at;
		if (raw.op != A64_ADD_IMM ||
		    code_span__address_in(walk->code, walk->at, raw.rn) != from.addr)
			from = (struct tracked_addr){ 0 };
	}
	result = track(walk, &raw, from, insn);
	if (raw.op == A64_JUMP || raw.op == A64_CALL)
		complete_branch(walk, from, insn);
	if (raw.op == A64_CALL)
		lost |= CALLER_SAVED_REGS;
	for (int reg = 0; a64__ends_flow(&raw) && reg < ARCH_NR_GENERAL_REGS; reg++) {
		if (walk->regs[reg].is_page)
			walk->regs[reg].since = OTHER_PATH;
		else
			lost |= regmask__of(reg);
	}
	for (lost &= regmask__of(ARM64_PC) - 1; lost; lost &= lost - 1)
		walk->regs[__builtin_ctzll(lost)] = (struct tracked_addr){ 0 };
	if ((result.addr || result.is_page) && regmask__has(raw.writes, raw.rd))
		walk->regs[raw.rd] = result;
}

/* The check is "ldr x16, [x28, #16]; ...; cmp REG, x16; b.ls grow": x28 is the goroutine. */
size_t arch__go_stack_check_size(const u8 *code, size_t size)
{
	const struct code_span span = { code, size, 0 };
	bool compared = false;
	struct a64 insn;
	int guard;

	if (!a64__decode_at(span, 0, &insn) || insn.op != A64_LOAD || insn.rn != GO_GOROUTINE_REG ||
	    insn.imm != GO_STACK_GUARD_OFFSET)
		return 0;
	guard = insn.rd;
	for (size_t i = 1; i < GO_STACK_CHECK_MAX_INSNS; i++) {
		if (!a64__decode_at(span, i * A64_SIZE, &insn))
			break;
		if (compared && (insn.word & 0xff00001f) == 0x54000009)
			return (i + 1) * A64_SIZE;
		compared = insn.op == A64_SUB_REG && insn.rd == NO_REG && insn.rm == guard;
	}
	return 0;
}
