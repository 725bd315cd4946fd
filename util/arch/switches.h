/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_SWITCHES_H
#define PERF_BPF_ARCH_SWITCHES_H

/* Scans code for the instructions with which a coroutine switches to another stack. */

#include "arch/insn.h"

enum stack_switch {
	SWITCH_NONE,
	SWITCH_POSSIBLE, /* sp is loaded, but a variable-length array does that too */
	SWITCH_SEEN,
};

enum stack_switch arch__find_stack_switch(struct code_span code);

#endif
