/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_SHADOW_STACK_H
#define PERF_BPF_ARCH_SHADOW_STACK_H

/* Detects a shadow stack, in which the processor keeps a second copy of return addresses. */

#include "base/compiler.h"

/* Whether NOTES, a file's .note.gnu.property section, say that its code can run with one. */
bool arch__notes_allow_shadow_stack(const u8 *notes, size_t size);
/* Whether STATUS, the text of /proc/PID/status, shows one. */
bool arch__status_shows_shadow_stack(const char *status);
/* Whether TUNABLES, the value of $GLIBC_TUNABLES, asks for one. */
bool arch__tunables_ask_for_shadow_stack(const char *tunables);

#endif
