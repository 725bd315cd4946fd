/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_ARCH_H
#define PERF_BPF_ARCH_ARCH_H

/* The constants of the architecture, from the directory that the Makefile's ARCH selects. */

#include "constants.h"

#endif
