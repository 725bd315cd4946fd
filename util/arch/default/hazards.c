// SPDX-License-Identifier: GPL-2.0-only
/* Whether a probe is safe depends on its instruction alone. */
#include "arch/hazards.h"

enum mapping_symbol arch__mapping_symbol(const char *name __maybe_unused)
{
	return MAPPING_NONE;
}

bool arch__is_in_exclusive(struct code_span code __maybe_unused, size_t at __maybe_unused)
{
	return false;
}

bool arch__retries_exclusive(struct code_span code __maybe_unused, size_t at __maybe_unused)
{
	return false;
}

const char *arch__return_probe_obstacle(struct code_span code __maybe_unused,
					size_t at __maybe_unused)
{
	return NULL;
}

bool arch__is_frameless_call(struct code_span code __maybe_unused, size_t at __maybe_unused)
{
	return false;
}

bool arch__is_erratum_veneer(struct code_span code __maybe_unused, u64 back __maybe_unused)
{
	return false;
}

u32 arch__go_restart_size(struct code_span code __maybe_unused)
{
	return 0;
}
