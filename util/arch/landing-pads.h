/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_LANDING_PADS_H
#define PERF_BPF_ARCH_LANDING_PADS_H

/*
 * After an indirect branch, arm64's BTI demands that the next instruction be a landing pad, if that
 * is in a guarded file. The kernel leaves the demand pending when it emulates an instruction for a
 * uprobe. probe/site/landing-pads.c finds the probes that would carry it into a guarded caller.
 */

#include "arch/jumps.h"

/* Whether this machine makes such demands, and emulation leaves them pending. */
bool arch__checks_landing_pads(void);
/* Whether NOTES, a file's .note.gnu.property section, say that its code is guarded. */
bool arch__notes_guard_code(const u8 *notes, size_t size);
/* Like arch__mark_far_targets(), but without the targets of direct calls and jumps. */
void arch__mark_taken_addrs(struct code_span code, bool is_fixed, const struct addr_marks *marks);

#endif
