// SPDX-License-Identifier: GPL-2.0-only
/*
 * What the static build calls in place of those parts of the C library that load shared objects.
 * They would bring the machine's C library, of any version, into a process that has its own.
 */
#include <pwd.h>
#include <stdio.h>

#include "base/log.h"
#include "base/text.h"

void *static_dlopen(const char *path, int flags) __asm__("__wrap_dlopen");
const char *static_dlerror(void) __asm__("__wrap_dlerror");
struct passwd *static_getpwnam(const char *name) __asm__("__wrap_getpwnam");

void *static_dlopen(const char *path __maybe_unused, int flags __maybe_unused)
{
	return NULL;
}

const char *static_dlerror(void)
{
	return "a static perf-bpf cannot load libraries";
}

struct passwd *static_getpwnam(const char *name)
{
	FILE *file = fopen("/etc/passwd", "re");
	struct passwd *entry = NULL;

	if (file) {
		while ((entry = fgetpwent(file)) && !streq(entry->pw_name, name))
			;
		fclose(file);
	}
	if (!entry)
		pr_warning(
			"a static perf-bpf knows only the names in /etc/passwd: give the user's number");
	return entry;
}
