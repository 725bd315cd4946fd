// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "arch/insn.h"
#include "arch/jumps.h"
#include "arch/switches.h"

#define REG_SP 4
#define MODRM_SP_TO_BP 0xe5
#define SIB_SP 0x24
#define OPCODE_ADD 0x01
#define OPCODE_STORE 0x89
#define OPCODE_LEA 0x8d
/* How far the saving of the old stack pointer, and the return, may be from the switch. */
#define SAVE_REACH 192
#define MAX_INSNS_AFTER 32

static bool is_rex_w(u8 byte)
{
	return (byte & 0xf8) == 0x48;
}

/* Whether BYTES may be a 64-bit add, xchg, mov or lea that names the stack pointer. */
static bool may_load_sp(const u8 *bytes)
{
	u8 opcode = bytes[1], modrm = bytes[2];
	bool in_reg = (modrm >> 3 & 7) == REG_SP, in_rm = (modrm & 0xc7) == (0xc0 | REG_SP);

	switch (opcode) {
	case OPCODE_ADD:
	case OPCODE_STORE:
		return in_rm && !(bytes[0] & 1);
	case 0x03:
	case 0x8b:
	case OPCODE_LEA:
		return in_reg && !(bytes[0] & 4);
	default:
		return opcode == 0x87 && (in_reg || in_rm);
	}
}

static bool saves_sp_before(struct code_span code, size_t end)
{
	for (size_t at = end > SAVE_REACH ? end - SAVE_REACH : 0; at + 4 <= code.size && at < end;
	     at++) {
		const u8 *bytes = code.bytes + at;

		if (is_rex_w(bytes[0]) && !(bytes[0] & 4) && bytes[1] == OPCODE_STORE &&
		    (bytes[2] >> 3 & 7) == REG_SP && bytes[2] != MODRM_SP_TO_BP)
			return true;
		if (is_rex_w(bytes[0]) && bytes[1] == OPCODE_LEA && (bytes[2] & 7) == REG_SP &&
		    bytes[3] == SIB_SP)
			return true;
	}
	return false;
}

/* A compiler gets the stack pointer back from the frame pointer before it returns. */
static bool leaves_on_new_stack(struct code_span code, size_t at)
{
	struct insn insn;

	for (int i = 0; i < MAX_INSNS_AFTER; i++, at += insn.size) {
		if (!arch__decode_insn(code.bytes + at, code.size - at, code.addr + at, &insn) ||
		    insn.sp == SP_FROM_FRAME)
			return false;
		if (insn.flow != INSN_PLAIN)
			return insn.flow == INSN_RETURN || (insn.flow == INSN_JUMP && !insn.target);
	}
	return false;
}

/* Libraries that copy stacks, such as greenlet, add one offset to the stack and frame pointers. */
static bool shifts_frame(struct code_span code, size_t at)
{
	const u8 *bytes = code.bytes + at;

	return at + 6 <= code.size && bytes[1] == OPCODE_ADD && memcmp(bytes, bytes + 3, 2) == 0 &&
	       bytes[5] == bytes[2] + 1;
}

enum stack_switch arch__find_stack_switch(struct code_span code)
{
	enum stack_switch found = SWITCH_NONE;

	for (size_t at = 0; at + 3 <= code.size; at++) {
		const u8 *bytes = code.bytes + at;
		struct insn insn;

		if (!is_rex_w(*bytes) || !may_load_sp(bytes) ||
		    !arch__decode_insn(bytes, code.size - at, code.addr + at, &insn) ||
		    insn.sp != SP_LOADED || !arch__may_start_insn(code, at))
			continue;
		if (shifts_frame(code, at) || (bytes[1] != OPCODE_LEA && bytes[1] != OPCODE_ADD &&
					       (bytes[1] == 0x87 || saves_sp_before(code, at)) &&
					       leaves_on_new_stack(code, at + insn.size)))
			return SWITCH_SEEN;
		found = SWITCH_POSSIBLE;
	}
	return found;
}
