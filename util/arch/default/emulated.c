// SPDX-License-Identifier: GPL-2.0-only
/* Every uprobe counts as single-stepped, and no probe is moved. */
#include "arch/emulated.h"

bool arch__is_emulated(const u8 *code __maybe_unused, size_t size __maybe_unused)
{
	return false;
}

bool arch__kernel_sees_entry(const u8 *code __maybe_unused, size_t size __maybe_unused)
{
	return false;
}

bool arch__find_lead_in(struct code_span code __maybe_unused,
			struct lead_in *lead_in __maybe_unused)
{
	return false;
}

u32 arch__detour_size(struct code_span code __maybe_unused)
{
	return 0;
}
