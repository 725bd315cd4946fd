// SPDX-License-Identifier: GPL-2.0-only
#include "arch/signature.h"

u64 arch__signature_bits(void)
{
	return 0;
}
