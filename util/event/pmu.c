// SPDX-License-Identifier: GPL-2.0-only
#include "event/pmu.h"

#include <fcntl.h>

#include "base/file.h"

static char *read_pmu_file(const char *pmu, const char *dir, const char *name)
{
	__autofree char *path = xasprintf(PMU_DIR "/%s/%s/%s", pmu, dir, name);

	return file__read_setting(AT_FDCWD, path);
}

bool pmu__type(const char *pmu, u32 *type)
{
	__autofree char *text = read_pmu_file(pmu, ".", "type");
	u64 value;

	if (!text || !text__to_u64(text, &value))
		return false;
	*type = value;
	return true;
}

bool pmu__read_cpus(const char *pmu, struct cpu_list *cpus)
{
	__autofree char *path = xasprintf(PMU_DIR "/%s/cpus", pmu);
	STRBUF(text);

	if (access(path, F_OK) < 0)
		return false;
	cpus->nr = 0;
	error__defer(file__read(AT_FDCWD, path, 1U << 16, &text));
	/* The list is empty while all those CPUs are offline. */
	if (text.len && *text__trim(text.data))
		error__defer(error__wrap(cpu_list__parse(text__trim(text.data), cpus), "%s", path));
	return true;
}

bool pmu__has_event(const char *pmu, const char *event)
{
	__autofree char *terms = read_pmu_file(pmu, "events", event);

	return terms != NULL;
}

void pmu__find_by_event(const char *event, struct strlist *found)
{
	STRLIST(pmus);

	file__list_dir(AT_FDCWD, PMU_DIR, &pmus);
	array__for_each(pmu, &pmus) {
		if (pmu__has_event(*pmu, event))
			strlist__add(found, *pmu);
	}
}

void pmu__list_events(struct strlist *names)
{
	STRLIST(pmus);

	file__list_dir(AT_FDCWD, PMU_DIR, &pmus);
	array__for_each(pmu, &pmus) {
		__autofree char *path = xasprintf(PMU_DIR "/%s/events", *pmu);
		STRLIST(files);

		file__list_dir(AT_FDCWD, path, &files);
		/* NAME.unit, NAME.scale and the like describe an event. */
		array__for_each(file, &files) {
			if (!strchr(*file, '.'))
				array__add(names, xasprintf("%s/%s/", *pmu, *file));
		}
	}
}

char *pmu__find_by_type(u32 type)
{
	STRLIST(pmus);

	file__list_dir(AT_FDCWD, PMU_DIR, &pmus);
	array__for_each(pmu, &pmus) {
		u32 other;

		if (pmu__type(*pmu, &other) && other == type)
			return xstrdup(*pmu);
	}
	return NULL;
}

static __u64 *config_word(struct perf_event_attr *attr, const char *name)
{
	if (streq(name, "config"))
		return &attr->config;
	if (streq(name, "config1"))
		return &attr->config1;
	return streq(name, "config2") ? &attr->config2 : NULL;
}

static struct error *unknown_term(const char *pmu, const char *key)
{
	__autofree char *formats = xasprintf(PMU_DIR "/%s/format", pmu);
	__autofree char *joined = NULL;
	STRLIST(names);

	strlist__add(&names, "config");
	file__list_dir(AT_FDCWD, formats, &names);
	joined = strlist__join(&names, ", ");
	return error__hint(error__new(EINVAL, "the PMU '%s' has no term or event '%s'", pmu, key),
			   "its terms are %s", joined);
}

/* A format such as "config:0-7,32-35" names the bits that take the value, lowest first. */
static struct error *set_field(const char *pmu, const char *key, const char *text,
			       struct perf_event_attr *attr)
{
	__autofree char *format = config_word(attr, key) ? xasprintf("%s:0-63", key) :
							   read_pmu_file(pmu, "format", key);
	__autoarray struct cpu_list bits = { 0 };
	char *ranges = format;
	u64 value = 1;
	__u64 *word;

	if (!format)
		return unknown_term(pmu, key);
	if (text && !text__to_u64(text, &value))
		return error__new(EINVAL, "term '%s' takes a number, not '%s'", key, text);
	word = config_word(attr, strsep(&ranges, ":"));
	if (!word || !ranges)
		return error__new(EOPNOTSUPP, "term '%s' is in '%s', which is not supported", key,
				  format);
	TRY(cpu_list__parse(ranges, &bits));
	array__for_each(bit, &bits) {
		*word = (*word & ~(1ULL << *bit % 64)) | (value & 1) << *bit % 64;
		value >>= 1;
	}
	if (value)
		return error__new(ERANGE, "term '%s' holds %zu bits, too few for %s", key, bits.nr,
				  text);
	return NULL;
}

struct error *pmu__set_term(const char *pmu, const char *key, const char *value,
			    struct perf_event_attr *attr)
{
	__autofree char *alias = value ? NULL : read_pmu_file(pmu, "events", key);
	STRLIST(terms);

	if (!alias)
		return set_field(pmu, key, value, attr);
	strlist__split(&terms, alias, ",");
	array__for_each(term, &terms) {
		char *term_value = *term;
		const char *term_key = strsep(&term_value, "=");

		TRY(set_field(pmu, term_key, term_value, attr));
	}
	return NULL;
}
