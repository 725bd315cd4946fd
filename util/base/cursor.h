/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BASE_CURSOR_H
#define PERF_BPF_BASE_CURSOR_H

/* A bounded reader of little-endian binary data, for input that may be corrupt. */

#include <endian.h>
#include <string.h>

#include "base/compiler.h"

/* Reading past the end gives zeros and sets `failed`, so that one check can follow many reads. */
struct cursor {
	const u8 *pos, *end;
	bool failed;
};

static inline void cursor__fail(struct cursor *cur)
{
	cur->pos = cur->end;
	cur->failed = true;
}

static inline bool cursor__skip(struct cursor *cur, u64 size)
{
	if (size > (u64)(cur->end - cur->pos)) {
		cursor__fail(cur);
		return false;
	}
	cur->pos += size;
	return true;
}

/* SIZE is at most 8. */
static inline u64 cursor__uint(struct cursor *cur, unsigned int size)
{
	const u8 *start = cur->pos;
	u64 value = 0;

	if (cur->end - start >= 8) {
		memcpy(&value, start, 8);
		cur->pos += size;
		return size < 8 ? le64toh(value) & ((1ULL << 8 * size) - 1) : le64toh(value);
	}
	if (size && cursor__skip(cur, size))
		memcpy(&value, start, size);
	return le64toh(value);
}

static inline u64 cursor__leb(struct cursor *cur, bool is_signed)
{
	u64 value = 0;

	for (unsigned int shift = 0; shift < 70 && cur->pos < cur->end; shift += 7) {
		u8 byte = *cur->pos++;

		value |= (u64)(byte & 0x7f) << shift;
		if (byte & 0x80)
			continue;
		if (is_signed && (byte & 0x40) && shift < 57)
			value |= ~0ULL << (shift + 7);
		return value;
	}
	cursor__fail(cur);
	return 0;
}

static inline u64 cursor__uleb(struct cursor *cur)
{
	return cur->pos < cur->end && *cur->pos < 0x80 ? *cur->pos++ : cursor__leb(cur, false);
}

/* Never NULL. */
static inline const char *cursor__string(struct cursor *cur)
{
	const u8 *start = cur->pos;
	const u8 *nul = start < cur->end ? memchr(start, 0, cur->end - start) : NULL;

	if (!nul) {
		cursor__fail(cur);
		return "";
	}
	cur->pos = nul + 1;
	return (const char *)start;
}

/* Passes over SIZE bytes, and gives a cursor for them alone. That has failed if CUR has too few. */
static inline struct cursor cursor__take(struct cursor *cur, u64 size)
{
	const u8 *start = cur->pos;

	if (!cursor__skip(cur, size))
		return (struct cursor){ start, start, true };
	return (struct cursor){ start, cur->pos, false };
}

#endif
