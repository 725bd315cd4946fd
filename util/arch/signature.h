/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_SIGNATURE_H
#define PERF_BPF_ARCH_SIGNATURE_H

/* Pointer authentication, with which a function signs its return address before it saves it. */

#include "base/compiler.h"

/*
 * The high bits in which a return address may have a signature on this machine; 0 if it has no
 * such feature. Clear them in a user address, and set them in a kernel address. That does no harm
 * to an address that is not signed.
 */
u64 arch__signature_bits(void);

#endif
