// SPDX-License-Identifier: GPL-2.0-only
/* No instruction stands in for a return. */
#include "arch/lead-out.h"

#include "arch/insn.h"

bool arch__find_lead_out(struct code_span code __maybe_unused, size_t at __maybe_unused,
			 struct lead_out *lead_out __maybe_unused)
{
	return false;
}
