/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_SWITCHES_H
#define PERF_BPF_ARCH_SWITCHES_H

/* Looks through raw code for the switch of stacks that coroutines make. */

#include "arch/insn.h"

enum stack_switch {
	SWITCH_NONE,
	SWITCH_POSSIBLE, /* the stack pointer is loaded, as a variable-length array also has it */
	SWITCH_SEEN,
};

enum stack_switch arch__find_stack_switch(struct code_span code);

#endif
