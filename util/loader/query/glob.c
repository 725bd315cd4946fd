// SPDX-License-Identifier: GPL-2.0-only
#include "loader/query/glob.h"

#include <bpf/bpf.h>

#include "base/text.h"
#include "loader/shared/state.h"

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

struct error *glob_maps__add(struct glob_maps *maps, const char *pattern)
{
	__autoclose int fd = -1;
	struct glob glob;
	u32 key = 0;

	if (glob_maps__fd(maps, pattern) >= 0)
		return NULL;
	TRY(glob__compile(&glob, pattern));
	TRY(state__create_map("perf_bpf_glob", sizeof(glob.accepts), &fd));
	if (bpf_map_update_elem(fd, &key, glob.accepts, 0) < 0)
		return error__errno("cannot store the glob '%s'", pattern);
	array__add(maps, { pattern, take_fd(&fd) });
	return NULL;
}

int glob_maps__fd(const struct glob_maps *maps, const char *pattern)
{
	array__for_each(map, maps) {
		if (streq(map->pattern, pattern))
			return map->fd;
	}
	return -1;
}

void glob_maps__release(struct glob_maps *maps)
{
	array__for_each(map, maps)
		closep(&map->fd);
	array__release(maps);
}
