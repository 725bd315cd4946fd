// SPDX-License-Identifier: GPL-2.0-only
#include "loader/query/glob.h"

#include <string.h>

/* AT is after the bracket. Returns the closing one, or NULL. */
static const u8 *add_class(struct glob *glob, const u8 *at, u64 bit)
{
	bool negated = *at == '!' || *at == '^';
	const u8 *first = at + negated;

	for (at = first; *at && (at == first || *at != ']'); at++) {
		u8 low = *at;

		if (at[1] == '-' && at[2] && at[2] != ']')
			at += 2;
		for (unsigned int ch = low; ch <= *at; ch++)
			glob->accepts[ch] |= bit;
	}
	for (size_t ch = 0; negated && ch < ARRAY_SIZE(glob->accepts); ch++)
		glob->accepts[ch] ^= bit;
	return *at ? at : NULL;
}

struct error *glob__compile(struct glob *glob, const char *pattern)
{
	*glob = (struct glob){ .final = 1 };
	for (const u8 *at = (const u8 *)pattern; *at; at++) {
		if (*at == '*') {
			glob->stars |= glob->final;
			continue;
		}
		glob->final <<= 1;
		if (!glob->final)
			return error__new(E2BIG,
					  "a glob has at most %d characters besides its stars",
					  GLOB_MAX_ELEMENTS);
		if (*at == '[') {
			at = add_class(glob, at + 1, glob->final);
			if (!at)
				return error__new(EINVAL, "a '[' is not closed");
		} else if (*at == '?') {
			for (size_t ch = 0; ch < ARRAY_SIZE(glob->accepts); ch++)
				glob->accepts[ch] |= glob->final;
		} else {
			at += *at == '\\' && at[1];
			glob->accepts[*at] |= glob->final;
		}
	}
	return NULL;
}
