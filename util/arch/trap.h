/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_TRAP_H
#define PERF_BPF_ARCH_TRAP_H

/*
 * Times the processor's traps on this thread, which takes a fraction of a millisecond. They differ
 * tenfold between machines, above all in virtual ones. Under ptrace, the tracer would stop at
 * each trap, so do not call these then.
 */

#include "base/compiler.h"

/* A breakpoint and the signal that it raises, in nanoseconds; 0 if that cannot be caught. */
u64 arch__time_breakpoint(void);
/* Likewise a single step and its signal. */
u64 arch__time_single_step(void);

#endif
