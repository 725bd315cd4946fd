/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_SYSCALLS_H
#define PERF_BPF_ARCH_SYSCALLS_H

/* The names of system calls. */

#include "base/compiler.h"

/* Indexed by number. A number that is not known has NULL. */
struct syscall_table {
	const char *const *names;
	size_t nr;
};

/* The calls of 32-bit programs, which have numbers of their own. */
struct compat_syscalls {
	struct syscall_table table;
	const char *prefix; /* for their names */
	/* While a task is in one, this 32-bit member of its struct task_struct has that flag. */
	const char *member;
	u32 flag;
	/* The kernel maps this into each such program, below 4 GB. */
	const char *mapping;
};

struct syscall_table arch__syscalls(void);
/* NULL if there are none. */
const struct compat_syscalls *arch__compat_syscalls(void);

/*
 * For the end of each table. From Linux 5.1, a new call has the same number on every architecture.
 * These are the ones that the headers of Linux 6.1 lack.
 */
#define RECENT_SYSCALLS                                                                           \
	[451] = "cachestat", [452] = "fchmodat2", [453] = "map_shadow_stack",                     \
	[454] = "futex_wake", [455] = "futex_wait", [456] = "futex_requeue", [457] = "statmount", \
	[458] = "listmount", [459] = "lsm_get_self_attr", [460] = "lsm_set_self_attr",            \
	[461] = "lsm_list_modules", [462] = "mseal", [463] = "setxattrat", [464] = "getxattrat",  \
	[465] = "listxattrat", [466] = "removexattrat", [467] = "open_tree_attr",                 \
	[468] = "file_getattr", [469] = "file_setattr", [470] = "listns",                         \
	[471] = "rseq_slice_yield", [472] = "fchroot",

#endif
