// SPDX-License-Identifier: GPL-2.0-only
/* The thread pointer is tpidr_el0. The C library's own data is below it, and variables above. */
#include "arch/tls.h"

#include <string.h>

#include "arch/arm64/dwarf-regs.h"

#define MAX_INSNS 12U
#define RET 0xd65f03c0

const char *arch__thread_pointer_member(void)
{
	return "thread.uw.tp_value";
}

bool arch__thread_pointer_may_be_stale(void)
{
	return true;
}

static s64 page_distance(u32 adrp)
{
	u64 pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);

	return (s64)(pages << 43) >> 31;
}

/* WORD is at ADDR. False if it is not one of the instructions that compute such an address. */
static bool step(struct tls_sum *regs, u32 word, u64 addr)
{
	struct tls_sum *target = &regs[word & 31], first = regs[word >> 5 & 31];
	s64 number = word >> 10 & 0xfff;

	/* A hint, such as bti; an stp or ldp of the frame record. */
	if ((word & 0xfffff01f) == 0xd503201f || (word & 0xfe007fff) == 0xa8007bfd)
		return true;
	if ((word & ~31U) == 0xd53bd040) { /* mrs tpidr_el0 */
		*target = (struct tls_sum){ .is_known = true, .has_thread_pointer = true };
	} else if ((word & 0x9f000000) == 0x90000000) { /* adrp */
		*target = tls_sum__constant((s64)((addr & ~0xfffULL) + page_distance(word)));
	} else if ((word & 0xffc00000) == 0xf9400000) { /* ldr */
		*target = (struct tls_sum){ .is_known = first.is_known && !first.place.slot &&
							!first.has_thread_pointer,
					    .place.slot = (u64)first.place.offset + 8 * number };
	} else if ((word & 0xbf800000) == 0x91000000) { /* add or sub, of a constant */
		number <<= word & 1 << 22 ? 12 : 0;
		*target = tls_sum__add(first, tls_sum__constant(word & 1 << 30 ? -number : number));
	} else if ((word & 0xffe0fc00) == 0x8b000000) { /* add, of a register */
		*target = tls_sum__add(first, regs[word >> 16 & 31]);
	} else if ((word & 0xffc00000) == 0xd2800000) { /* movz, as a static link leaves it */
		*target = tls_sum__constant((s64)(word >> 5 & 0xffff) << (word & 1 << 21 ? 16 : 0));
	} else if ((word & 0xffe00000) == 0xf2800000) { /* and the movk after it */
		target->is_known &= !target->has_thread_pointer && !target->place.slot;
		target->place.offset = (target->place.offset & ~0xffffLL) | (word >> 5 & 0xffff);
	} else {
		return false;
	}
	/* This number is the stack pointer's or the zero register's. */
	regs[ARM64_SP].is_known = false;
	return true;
}

bool arch__decode_tls_getter(struct code_span code, struct tls_place *place)
{
	struct tls_sum regs[ARCH_NR_GENERAL_REGS] = { 0 };
	u32 word;

	for (size_t i = 0; i < min(code.size / sizeof(word), (size_t)MAX_INSNS); i++) {
		memcpy(&word, code.bytes + i * sizeof(word), sizeof(word));
		if (word == RET) {
			*place = regs[ARM64_X0].place;
			return regs[ARM64_X0].is_known && regs[ARM64_X0].has_thread_pointer;
		}
		if (!step(regs, word, code.addr + i * sizeof(word)))
			break;
	}
	return false;
}
