/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_SYMBOL_SIGBUS_H
#define PERF_BPF_SYMBOL_SIGBUS_H

/*
 * Reading a mapped file past its end raises SIGBUS, and its owner can cut it short at any time.
 * After this call, such a page reads as zeros, and a warning is printed once.
 */
void cut_files__survive(void);

#endif
