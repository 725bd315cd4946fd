// SPDX-License-Identifier: GPL-2.0-only
#include <elf.h>
#include <string.h>

#include "arch/shadow-stack.h"

bool arch__notes_allow_shadow_stack(const u8 *notes, size_t size)
{
	const u32 header[] = { GNU_PROPERTY_X86_FEATURE_1_AND, sizeof(u32) };
	const u8 *found = size ? memmem(notes, size - 1, header, sizeof(header)) : NULL;

	return found && (found[sizeof(header)] & GNU_PROPERTY_X86_FEATURE_1_SHSTK);
}

bool arch__status_shows_shadow_stack(const char *status)
{
	return strstr(status, "\nx86_Thread_features:\tshstk");
}

/* In the list of glibc.cpu.hwcaps, "-SHSTK" turns it off. */
bool arch__tunables_ask_for_shadow_stack(const char *tunables)
{
	return strstr(tunables, "=SHSTK") || strstr(tunables, ",SHSTK") ||
	       strstr(tunables, "glibc.cpu.x86_shstk=on");
}
