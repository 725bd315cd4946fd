// SPDX-License-Identifier: GPL-2.0-only
/* With no knowledge of machine code, everything without CFI is unwound by the frame pointer. */
#include "arch/unwind-gaps.h"

void arch__cover_stubs(const struct gap_cover *cover __maybe_unused,
		       enum stub_kind kind __maybe_unused, u64 start __maybe_unused,
		       u64 end __maybe_unused)
{
}

u64 arch__cover_entry(const struct gap_cover *cover __maybe_unused, u64 start,
		      u64 end __maybe_unused)
{
	return start;
}

void arch__cover_gap(const struct gap_cover *cover __maybe_unused, u64 start __maybe_unused,
		     u64 end __maybe_unused)
{
}

bool arch__is_plt_cfa(const u8 *expression __maybe_unused, size_t size __maybe_unused,
		      s64 *offset __maybe_unused)
{
	return false;
}

bool arch__cover_function(const struct gap_cover *cover __maybe_unused,
			  const struct function_rows *function __maybe_unused)
{
	return false;
}

bool arch__skip_cfi_op(u8 op __maybe_unused, struct cursor *operands __maybe_unused)
{
	return false;
}
