/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_UNIT_CALLS_H
#define PERF_BPF_UNIT_CALLS_H

/* For tests of a calling convention: the shapes of types, and where a call puts each. */

#include "arch/abi.h"
#include "harness.h"

/* FIELD(ABI_FLOAT, 8, 4) is a float at byte 8. */
#define FIELD(what, offset, size)                                              \
	{                                                                      \
		.kind = what, .first_bit = 8 * (offset), .nr_bits = 8 * (size) \
	}
#define SHAPE(aggregate, bytes, ...)                                  \
	((struct abi_shape){                                          \
		.size = bytes,                                        \
		.is_aggregate = aggregate,                            \
		.fields = { .v = (struct abi_field[]){ __VA_ARGS__ }, \
			    .nr = ARRAY_SIZE(((struct abi_field[]){ __VA_ARGS__ })) } })
#define SCALAR(what, size) SHAPE(false, size, FIELD(what, 0, size))
#define STRUCT(...) SHAPE(true, __VA_ARGS__)

#define VOID ((struct abi_shape){ 0 })
#define LONG SCALAR(ABI_INTEGER, 8)
#define INT128 SCALAR(ABI_INTEGER, 16)
#define DOUBLE SCALAR(ABI_FLOAT, 8)
#define TWO_LONGS STRUCT(16, FIELD(ABI_INTEGER, 0, 8), FIELD(ABI_INTEGER, 8, 8))
#define LARGE \
	STRUCT(24, FIELD(ABI_INTEGER, 0, 8), FIELD(ABI_INTEGER, 8, 8), FIELD(ABI_INTEGER, 16, 8))
#define PINNED ((struct abi_shape){ .size = 8, .is_aggregate = true, .is_pinned = true })

/*
 * SHAPES holds the result's and then those of the arguments. EXPECTED is RESULT(ARGUMENT...), where
 * each is like "di", "si:v0", "sp+8", "*ax" or "?". The vector registers count from v0.
 */
void expect_call(const char *expected, const struct abi_shape *shapes, size_t nr);

#define EXPECT_CALL(expected, ...)                                 \
	expect_call(expected, (struct abi_shape[]){ __VA_ARGS__ }, \
		    ARRAY_SIZE(((struct abi_shape[]){ __VA_ARGS__ })))

#endif
