/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BASE_COMPILER_H
#define PERF_BPF_BASE_COMPILER_H

/* Fixed-width types and the few macros that every file uses. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int8_t s8;
typedef int16_t s16;
typedef int32_t s32;
typedef int64_t s64;

#define __cleanup(fn) __attribute__((cleanup(fn)))
#define __maybe_unused __attribute__((unused))
#define __must_check __attribute__((warn_unused_result))
#define __noreturn __attribute__((noreturn))
#define __packed __attribute__((packed))
#define __printf(fmt, args) __attribute__((format(printf, fmt, args)))

#define ARRAY_SIZE(a) (sizeof(a) / sizeof((a)[0]))
#define DIV_ROUND_UP(n, d) (((n) + (d)-1) / (d))
#define round_up(n, step) (DIV_ROUND_UP(n, step) * (step))

#define min(a, b)                                  \
	({                                         \
		__auto_type _min_a = (a);          \
		__auto_type _min_b = (b);          \
		_min_a < _min_b ? _min_a : _min_b; \
	})

#define max(a, b)                                  \
	({                                         \
		__auto_type _max_a = (a);          \
		__auto_type _max_b = (b);          \
		_max_a > _max_b ? _max_a : _max_b; \
	})

/* -1, 0 or 1, for qsort() comparators. */
#define compare(a, b) (((a) > (b)) - ((a) < (b)))

#endif
