/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_SYMBOL_SIGBUS_H
#define PERF_BPF_SYMBOL_SIGBUS_H

/*
 * Reading a mapped file past its end raises SIGBUS, and its owner can truncate it at any time. In a
 * guarded mapping such a page reads as zeros instead, and a warning names the file, once. Any other
 * SIGBUS goes to whatever disposition the process had before the first guard was made.
 */

#include <stddef.h>

struct sigbus_guard;

/*
 * Call it just before the file NAME is mapped. libelf and libdw read from a mapping before they say
 * where it is, so until sigbus_guard__cover() the guard takes every fault of the calling thread,
 * which must read no other mapping meanwhile.
 */
struct sigbus_guard *sigbus_guard__new(const char *name);
/* START may be NULL, if nothing was mapped. */
void sigbus_guard__cover(struct sigbus_guard *guard, const void *start, size_t size);
/* Call it before the file is unmapped. Accepts NULL. */
void sigbus_guard__delete(struct sigbus_guard *guard);

#endif
