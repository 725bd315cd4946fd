/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_TRAP_H
#define PERF_BPF_ARCH_TRAP_H

/*
 * Times the processor's traps on this thread, which takes a fraction of a millisecond. They differ
 * tenfold between machines, above all in virtual ones. Under ptrace, the tracer would stop at
 * each trap, so do not call these then.
 */

#include <signal.h>

#include "base/compiler.h"

/* A breakpoint and the signal that it raises, in nanoseconds; 0 if that cannot be caught. */
u64 arch__time_breakpoint(void);
/* Likewise a single step and its signal. */
u64 arch__time_single_step(void);

/* For the above: times TRAP, whose SIGTRAP goes to ON_TRAP. That must let the thread go on. */
u64 trap__time(void (*trap)(void), void (*on_trap)(int sig, siginfo_t *info, void *context));

#endif
