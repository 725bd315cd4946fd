// SPDX-License-Identifier: GPL-2.0-only
#include "kernel/cpus.h"

#include <fcntl.h>

#include "base/file.h"

static bool parse_range(char *range, u64 *first, u64 *last)
{
	char *start = strsep(&range, "-");

	return text__to_u64(text__trim(start), first) &&
	       text__to_u64(range ? text__trim(range) : start, last) && *first <= *last &&
	       *last < CPUS_MAX;
}

struct error *cpu_list__parse(const char *text, struct cpu_list *cpus)
{
	bool wanted[CPUS_MAX] = { false };
	STRLIST(ranges);

	strlist__split(&ranges, text, ",");
	array__for_each(range, &ranges) {
		u64 first, last;

		if (!parse_range(*range, &first, &last))
			return error__hint(error__new(EINVAL, "'%s' is not a list of CPUs", text),
					   "write numbers below %d and ranges, as in 0,2-3",
					   CPUS_MAX);
		memset(wanted + first, true, last - first + 1);
	}
	if (!ranges.nr)
		return error__new(EINVAL, "the list of CPUs is empty");
	for (int cpu = 0; cpu < CPUS_MAX; cpu++) {
		if (wanted[cpu])
			array__add(cpus, cpu);
	}
	return NULL;
}

static struct error *read_list(const char *path, struct cpu_list *cpus)
{
	STRBUF(text);

	TRY(file__read(AT_FDCWD, path, 1U << 16, &text));
	return cpu_list__parse(strbuf__str(&text), cpus);
}

struct error *cpu_list__online(struct cpu_list *cpus)
{
	return read_list("/sys/devices/system/cpu/online", cpus);
}

struct error *cpu_list__present(struct cpu_list *cpus)
{
	return read_list("/sys/devices/system/cpu/present", cpus);
}

int cpu_list__find(const struct cpu_list *cpus, int cpu)
{
	for (size_t i = 0; i < cpus->nr; i++) {
		if (cpus->v[i] == cpu)
			return (int)i;
	}
	return -1;
}

unsigned int cpus__nr_possible(void)
{
	static unsigned int nr;

	if (!nr) {
		__autoarray struct cpu_list cpus = { 0 };

		error__delete(read_list("/sys/devices/system/cpu/possible", &cpus));
		nr = cpus.nr ? cpus.v[cpus.nr - 1] + 1 : CPUS_MAX;
	}
	return nr;
}

/* After a line of headings, each line is a name and a column for each possible CPU. */
u64 *cpus__count_softirqs(void)
{
	u64 *counts = xcalloc(cpus__nr_possible(), sizeof(*counts));
	STRBUF(text);

	error__delete(file__read(AT_FDCWD, "/proc/softirqs", 1U << 24, &text));
	for (char *at = text.data; at && (at = strchr(at, ':'));) {
		at++;
		for (unsigned int cpu = 0; cpu < cpus__nr_possible(); cpu++)
			counts[cpu] += strtoull(at, &at, 10);
	}
	return counts;
}
