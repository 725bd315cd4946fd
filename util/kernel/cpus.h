/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_KERNEL_CPUS_H
#define PERF_BPF_KERNEL_CPUS_H

/* Lists of CPU numbers. */

#include "base/array.h"
#include "base/error.h"

#define CPUS_MAX 8192

/* Ascending, without repeats. */
DEFINE_ARRAY(cpu_list, int);

/* Takes the kernel's form, "0,2-3", in any order. */
struct error *cpu_list__parse(const char *text, struct cpu_list *cpus);
struct error *cpu_list__online(struct cpu_list *cpus);
/* Those that are plugged in, online or not. */
struct error *cpu_list__present(struct cpu_list *cpus);
/* The index of CPU in the list, or -1. */
int cpu_list__find(const struct cpu_list *cpus, int cpu);
/* One more than the highest number that a CPU of this machine could ever have. */
unsigned int cpus__nr_possible(void);
/* A new array with a number for each possible CPU, which grows while that CPU is online. */
u64 *cpus__count_softirqs(void);

#endif
