// SPDX-License-Identifier: GPL-2.0-only
/*
 * A signature takes the bits above the width of an address, which depends on the kernel's
 * configuration and on the processor. So the processor is asked to strip a word of ones.
 */
#include "arch/signature.h"

/* It tells the kernel's addresses from the user's, and stripping copies it to the other bits. */
#define KERNEL_HALF (1ULL << 55)

u64 arch__signature_bits(void)
{
	register u64 word __asm__("x30") = ~KERNEL_HALF;
	u64 stripped;

	/* This is xpaclri, which does nothing on a processor without pointer authentication. */
	__asm__("hint #7" : "+r"(word));
	stripped = ~KERNEL_HALF & ~word;
	return stripped ? ~0ULL << __builtin_ctzll(stripped) : 0;
}
