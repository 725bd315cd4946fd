// SPDX-License-Identifier: GPL-2.0-only
/* No function is suspected of having another calling convention. */
#include "arch/other-abi.h"

const struct other_abi *arch__guess_other_abi(const u8 *code __maybe_unused,
					      size_t size __maybe_unused)
{
	return NULL;
}
