// SPDX-License-Identifier: GPL-2.0-only
/* Coroutines are recognised only by the functions that a program imports. */
#include "arch/switches.h"

enum stack_switch arch__find_stack_switch(struct code_span code __maybe_unused)
{
	return SWITCH_NONE;
}
