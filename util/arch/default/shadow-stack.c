// SPDX-License-Identifier: GPL-2.0-only
/* No program has a shadow stack. */
#include "arch/shadow-stack.h"

bool arch__notes_allow_shadow_stack(const u8 *notes __maybe_unused, size_t size __maybe_unused)
{
	return false;
}

bool arch__status_shows_shadow_stack(const char *status __maybe_unused)
{
	return false;
}

bool arch__tunables_ask_for_shadow_stack(const char *tunables __maybe_unused)
{
	return false;
}
