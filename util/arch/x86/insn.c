// SPDX-License-Identifier: GPL-2.0-only
#include <Zydis/Zydis.h>
#include <string.h>

#include "arch/insn.h"

#define REG_SP 4
#define REG_BP 5
#define REG_R14 14
#define GO_STACK_GUARD_OFFSET 16
#define GO_STACK_CHECK_MAX_INSNS 6

static bool decode(const u8 *code, size_t size, ZydisDecodedInstruction *raw)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, code, size, raw));
}

static bool in_ranges(u8 opcode, const u8 (*ranges)[2], size_t nr)
{
	for (size_t i = 0; i < nr; i++) {
		if (opcode >= ranges[i][0] && opcode <= ranges[i][1])
			return true;
	}
	return false;
}

/*
 * Why the kernel would refuse or mishandle a uprobe on this instruction; or NULL. Its uprobe code
 * looks only at the opcode byte, even where a VEX or EVEX prefix gives that byte another meaning.
 */
static const char *uprobe_obstacle(const ZydisDecodedInstruction *raw)
{
	static const u8 refused[][2] = {
		{ 0x06, 0x07 }, { 0x0e, 0x0e }, { 0x16, 0x17 }, { 0x1e, 0x1f }, { 0x27, 0x27 },
		{ 0x2f, 0x2f }, { 0x37, 0x37 }, { 0x3f, 0x3f }, { 0x60, 0x62 }, { 0x6c, 0x6f },
		{ 0x82, 0x82 }, { 0x9a, 0x9a }, { 0xcc, 0xcf }, { 0xd4, 0xd6 }, { 0xe4, 0xe7 },
		{ 0xea, 0xea }, { 0xec, 0xef }, { 0xf1, 0xf1 }, { 0xf4, 0xf4 }, { 0xfa, 0xfb },
	};
	/* Taken for jumps, calls, returns or a nop, and so not carried out as written. */
	static const u8 mistaken[][2] = {
		{ 0x70, 0x7f }, { 0x90, 0x90 }, { 0x9d, 0x9d }, { 0xc2, 0xc3 },
		{ 0xca, 0xcb }, { 0xe8, 0xeb }, { 0xff, 0xff },
	};
	bool is_refused = in_ranges(raw->opcode, refused, ARRAY_SIZE(refused));

	for (size_t i = 0; i < raw->raw.prefix_count; i++) {
		u8 prefix = raw->raw.prefixes[i].value;

		if (prefix == 0xf0)
			return "an instruction with a lock prefix";
		if (prefix == 0x26 || prefix == 0x2e || prefix == 0x36 || prefix == 0x3e)
			return "an instruction with a segment prefix";
		if (prefix == 0x66 && raw->raw.imm[0].is_relative)
			return "a branch with an operand-size prefix";
	}
	if (raw->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY) {
		if (is_refused || in_ranges(raw->opcode, mistaken, ARRAY_SIZE(mistaken)))
			return "a vector instruction that it takes for another";
	} else if (raw->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT) {
		if (is_refused || (raw->opcode == 0x8e && raw->raw.modrm.reg == 2))
			return "a trap or a privileged instruction";
	}
	return NULL;
}

static enum insn_flow flow_of(const ZydisDecodedInstruction *raw)
{
	if (raw->mnemonic == ZYDIS_MNEMONIC_UD2 || raw->mnemonic == ZYDIS_MNEMONIC_INT3 ||
	    raw->mnemonic == ZYDIS_MNEMONIC_HLT)
		return INSN_TRAP;
	switch (raw->meta.category) {
	case ZYDIS_CATEGORY_CALL:
		return INSN_CALL;
	case ZYDIS_CATEGORY_UNCOND_BR:
		return INSN_JUMP;
	case ZYDIS_CATEGORY_COND_BR:
		return INSN_BRANCH;
	case ZYDIS_CATEGORY_RET:
		return INSN_RETURN;
	default:
		return INSN_PLAIN;
	}
}

static enum insn_sp sp_from(int source)
{
	return source == REG_BP ? SP_FROM_FRAME : source == REG_SP ? SP_RAISED : SP_LOADED;
}

static enum insn_sp effect_on_sp(const ZydisDecodedInstruction *raw)
{
	bool is_direct = raw->raw.modrm.mod == 3, has_sib = !is_direct && raw->raw.modrm.rm == 4;
	int reg = raw->raw.rex.R << 3 | raw->raw.modrm.reg;
	int base = raw->raw.rex.B << 3 | (has_sib ? raw->raw.sib.base : raw->raw.modrm.rm);
	int direct = is_direct ? base : -1;

	if (raw->mnemonic == ZYDIS_MNEMONIC_LEAVE)
		return SP_FROM_FRAME;
	if (raw->mnemonic == ZYDIS_MNEMONIC_POP)
		return raw->opcode == 0x58 + REG_SP && !raw->raw.rex.B ? SP_LOADED : SP_RAISED;
	if (raw->opcode_map != ZYDIS_OPCODE_MAP_DEFAULT || !raw->raw.rex.W)
		return SP_OTHER;
	switch (raw->opcode) {
	case 0x01: /* add */
		return direct == REG_SP ? SP_LOADED : SP_OTHER;
	case 0x03:
		return reg == REG_SP ? SP_LOADED : SP_OTHER;
	case 0x81: /* with a constant */
	case 0x83:
		return direct == REG_SP && raw->mnemonic == (raw->raw.imm[0].value.s > 0 ?
								     ZYDIS_MNEMONIC_ADD :
								     ZYDIS_MNEMONIC_SUB) ?
			       SP_RAISED :
			       SP_OTHER;
	case 0x87: /* xchg */
		return direct == REG_SP || reg == REG_SP ? SP_LOADED : SP_OTHER;
	case 0x89: /* mov */
		return direct == REG_SP ? sp_from(reg) : SP_OTHER;
	case 0x8b:
		return reg == REG_SP ? sp_from(direct) : SP_OTHER;
	case 0x8d: /* lea */
		return reg == REG_SP ? sp_from(base) : SP_OTHER;
	default:
		return SP_OTHER;
	}
}

static bool is_packed(const ZydisDecodedInstruction *raw)
{
	const char *name = ZydisMnemonicGetString(raw->mnemonic);
	ZydisInstructionCategory category = raw->meta.category;
	size_t len;

	if (raw->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT || !name)
		return false;
	name += *name == 'v';
	len = strlen(name);
	/* These ask whether any lane is set, as before a branch around masked stores. */
	if (strstr(name, "testp") || (strchr("pk", *name) && strstr(name, "test")))
		return true;
	if (*name == 'p')
		return category == ZYDIS_CATEGORY_SSE || category == ZYDIS_CATEGORY_AVX ||
		       category == ZYDIS_CATEGORY_AVX2 || category == ZYDIS_CATEGORY_AVX512;
	return strstr(name, "movdq") ||
	       (len > 4 && name[len - 2] == 'p' && strchr("sd", name[len - 1]) &&
		category != ZYDIS_CATEGORY_LOGICAL_FP &&
		!(strstr(name, "mova") && raw->raw.modrm.mod == 3));
}

bool arch__decode_insn(const u8 *code, size_t size, u64 addr, struct insn *insn)
{
	ZydisDecodedInstruction raw;
	u64 next;

	if (!decode(code, size, &raw))
		return false;
	next = addr + raw.length;
	*insn = (struct insn){
		.size = raw.length,
		.flow = flow_of(&raw),
		.sp = effect_on_sp(&raw),
		.is_vector = is_packed(&raw),
		.is_nop = raw.mnemonic == ZYDIS_MNEMONIC_NOP,
		.no_uprobe = uprobe_obstacle(&raw),
	};
	insn->is_kernel_warning = insn->flow == INSN_TRAP && raw.length > 1; /* ud2 */
	if (raw.raw.imm[0].is_relative)
		insn->target = next + raw.raw.imm[0].value.s;
	else if (raw.mnemonic == ZYDIS_MNEMONIC_MOV && raw.raw.imm[0].size >= 32)
		insn->takes_addr = raw.raw.imm[0].value.u;
	if ((raw.attributes & ZYDIS_ATTRIB_HAS_MODRM) && raw.raw.modrm.mod == 0 &&
	    raw.raw.modrm.rm == 5) {
		insn->is_relative = raw.mnemonic == ZYDIS_MNEMONIC_LEA;
		*(insn->is_relative ? &insn->takes_addr : &insn->reads_addr) =
			next + raw.raw.disp.value;
	}
	return true;
}

/* One instruction makes a whole address here, so arch__decode_insn() has found all of them. */
void arch__track_addrs(struct insn_walk *walk __maybe_unused, struct insn *insn __maybe_unused)
{
}

/* The check ends with "cmp 16(%r14), REG; jbe grow": r14 points to the goroutine. */
size_t arch__go_stack_check_size(const u8 *code, size_t size)
{
	ZydisDecodedInstruction raw;
	bool compared = false;
	size_t at = 0;

	for (int i = 0; i < GO_STACK_CHECK_MAX_INSNS && decode(code + at, size - at, &raw); i++) {
		at += raw.length;
		if (compared && raw.mnemonic == ZYDIS_MNEMONIC_JBE)
			return at;
		compared = raw.mnemonic == ZYDIS_MNEMONIC_CMP &&
			   raw.raw.disp.value == GO_STACK_GUARD_OFFSET &&
			   (raw.raw.rex.B << 3 | raw.raw.modrm.rm) == REG_R14;
	}
	return 0;
}
