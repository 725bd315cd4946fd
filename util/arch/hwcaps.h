/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_HWCAPS_H
#define PERF_BPF_ARCH_HWCAPS_H

/* glibc prefers the builds of a library that are under glibc-hwcaps/, if the CPU can run them. */

/* The level of the ordinary build, which has no such directory. */
#define HWCAPS_BASE_LEVEL 1

struct hwcaps {
	const char
		*prefix; /* a directory of libraries, this and a level make the path of a build */
	int level;       /* the highest that this CPU supports */
};

struct hwcaps arch__hwcaps(void);

#endif
