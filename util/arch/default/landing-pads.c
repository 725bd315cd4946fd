// SPDX-License-Identifier: GPL-2.0-only
/* A uprobe never makes an indirect branch miss its landing pad. */
#include "arch/landing-pads.h"

bool arch__checks_landing_pads(void)
{
	return false;
}

bool arch__notes_guard_code(const u8 *notes __maybe_unused, size_t size __maybe_unused)
{
	return false;
}

void arch__mark_taken_addrs(struct code_span code, bool is_fixed, const struct addr_marks *marks)
{
	arch__mark_far_targets(code, is_fixed, marks);
}
