// SPDX-License-Identifier: GPL-2.0-only
#include "data/features.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include "arch/arch.h"
#include "base/clock.h"
#include "base/file.h"
#include "event/pmu.h"
#include "kernel/cpus.h"

#define COMPRESSION_ZSTD 1
#define CLOCK_DATA_VERSION 1
#define MAX_COMMAND_LINE (16U << 20)

struct strbuf *features__add(struct features *features, enum data_feature feature)
{
	features->present |= 1ULL << feature;
	return &features->sections[feature];
}

void features__release(struct features *features)
{
	for (size_t i = 0; i < NR_FEATURES; i++)
		strbuf__release(&features->sections[i]);
	features->present = 0;
}

static void add_string(struct strbuf *out, const char *text)
{
	size_t len = strlen(text), size = round_up(len + 1, DATA_STRING_ALIGN);

	strbuf__add_u32(out, size);
	memcpy(strbuf__extend(out, size), text, len + 1);
}

static void add_strings(struct strbuf *out, const struct strlist *list)
{
	strbuf__add_u32(out, list->nr);
	array__for_each(text, list)
		add_string(out, *text);
}

static bool is_part_of_cpu_id(const char *key)
{
	static const char *const keys[] = { ARCH_CPUINFO_ID_KEYS };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		if (streq(key, keys[i]))
			return true;
	}
	return false;
}

/* Reads no further than the first CPU: the kernel makes up the text as it is asked for. */
static void add_processor(struct features *features)
{
	FILE *file = fopen("/proc/cpuinfo", "re");
	__autofree char *line = NULL;
	size_t size = 0;
	STRBUF(id);

	if (!file)
		return;
	while (getline(&line, &size, file) > 1) {
		char *value = line;
		const char *key = text__trim(strsep(&value, ":"));

		if (!value)
			continue;
		if (streq(key, ARCH_CPUINFO_DESCRIPTION))
			add_string(features__add(features, FEATURE_CPUDESC), text__trim(value));
		else if (is_part_of_cpu_id(key))
			strbuf__add_item(&id, ",", text__trim(value));
	}
	fclose(file);
	if (id.len)
		add_string(features__add(features, FEATURE_CPUID), id.data);
}

static char *read_cpu_file(unsigned int cpu, const char *name)
{
	__autofree char *path = xasprintf("/sys/devices/system/cpu/cpu%u/%s", cpu, name);

	return file__read_setting(AT_FDCWD, path);
}

/* Like perf, this takes the first CPU that is online, even if others are of another kind. */
static void add_cpu_id(struct features *features, const char *name)
{
	for (unsigned int cpu = 0; name && cpu < cpus__nr_possible(); cpu++) {
		__autofree char *id = read_cpu_file(cpu, name);

		if (id) {
			add_string(features__add(features, FEATURE_CPUID), id);
			return;
		}
	}
}

static void add_pmus(struct features *features)
{
	STRBUF(mappings);
	STRLIST(pmus);
	u32 nr = 0, type;

	file__list_dir(AT_FDCWD, PMU_DIR, &pmus);
	array__for_each(pmu, &pmus) {
		if (pmu__type(*pmu, &type)) {
			strbuf__add_u32(&mappings, type);
			add_string(&mappings, *pmu);
			nr++;
		}
	}
	strbuf__add_u32(features__add(features, FEATURE_PMU_MAPPINGS), nr);
	strbuf__add(features__add(features, FEATURE_PMU_MAPPINGS), mappings.data, mappings.len);
}

void features__add_machine(struct features *features)
{
	struct strbuf *nr_cpus = features__add(features, FEATURE_NRCPUS);
	struct utsname names;
	struct sysinfo info;

	if (uname(&names) == 0) {
		add_string(features__add(features, FEATURE_HOSTNAME), names.nodename);
		add_string(features__add(features, FEATURE_OSRELEASE), names.release);
		add_string(features__add(features, FEATURE_ARCH), names.machine);
	}
	add_string(features__add(features, FEATURE_VERSION), "perf-bpf " PERF_BPF_VERSION);
	strbuf__add_u32(nr_cpus, cpus__nr_possible());
	strbuf__add_u32(nr_cpus, get_nprocs());
	if (sysinfo(&info) == 0)
		strbuf__add_u64(features__add(features, FEATURE_TOTAL_MEM),
				(u64)info.totalram * info.mem_unit >> 10);
	add_processor(features);
	add_cpu_id(features, ARCH_CPU_ID_FILE);
	add_pmus(features);
}

static void add_sibling_lists(struct strbuf *out, const char *name)
{
	STRLIST(lists);

	for (unsigned int cpu = 0; cpu < cpus__nr_possible(); cpu++) {
		__autofree char *list = read_cpu_file(cpu, name);

		if (list && !strlist__has(&lists, list))
			strlist__add(&lists, list);
	}
	add_strings(out, &lists);
}

static void add_topology_id(struct strbuf *out, unsigned int cpu, const char *name)
{
	__autofree char *text = read_cpu_file(cpu, name);
	s64 id;

	strbuf__add_u32(out, text && text__to_s64(text, &id) ? id : -1);
}

void features__add_topology(struct features *features)
{
	struct strbuf *out = features__add(features, FEATURE_CPU_TOPOLOGY);

	add_sibling_lists(out, "topology/core_siblings_list");
	add_sibling_lists(out, "topology/thread_siblings_list");
	for (unsigned int cpu = 0; cpu < cpus__nr_possible(); cpu++) {
		add_topology_id(out, cpu, "topology/core_id");
		add_topology_id(out, cpu, "topology/physical_package_id");
	}
}

void features__add_command_line(struct features *features)
{
	STRLIST(words);
	STRBUF(text);

	error__delete(file__read(AT_FDCWD, "/proc/self/cmdline", MAX_COMMAND_LINE, &text));
	for (size_t at = 0; at < text.len; at += strlen(text.data + at) + 1)
		strlist__add(&words, text.data + at);
	add_strings(features__add(features, FEATURE_CMDLINE), &words);
}

/*
 * perf 6 needs a section with exactly that feature number, and ignores its content. perf 7 uses the
 * number for the scheduler's domains, so the section lists none for each CPU.
 */
void encode_features_end(struct strbuf *out)
{
	const u32 schedstat_version = 0, nr_domains = 0;

	strbuf__add_u32(out, schedstat_version);
	strbuf__add_u32(out, nr_domains);
	for (u32 cpu = 0; cpu < cpus__nr_possible(); cpu++) {
		strbuf__add_u32(out, cpu);
		strbuf__add_u32(out, nr_domains);
	}
}

void encode_attr_record(const struct evsel *evsel, struct strbuf *out)
{
	struct perf_event_attr attr = evsel->attr;

	attr.size = DATA_ATTR_SIZE;
	attr.read_format |= PERF_FORMAT_ID;
	attr.sample_period = evsel->program_period ?: attr.sample_period;
	/* The records of mappings and tasks are filed under the first event. */
	if (evsel->index == 0)
		attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = 1;
	strbuf__add(out, &attr, DATA_ATTR_SIZE);
}

static void add_groups(struct features *features, const struct evsel_list *shown)
{
	STRBUF(groups);
	u32 nr_groups = 0;

	for (size_t first = 0, nr; first < shown->nr; first += nr) {
		const struct evsel *leader = shown->v[first];

		for (nr = 1; first + nr < shown->nr && shown->v[first + nr]->leader == leader;)
			nr++;
		if (nr == 1)
			continue;
		add_string(&groups, leader->group_name ?: "{anon_group}");
		strbuf__add_u32(&groups, first);
		strbuf__add_u32(&groups, nr);
		nr_groups++;
	}
	if (nr_groups) {
		strbuf__add_u32(features__add(features, FEATURE_GROUP_DESC), nr_groups);
		strbuf__add(features__add(features, FEATURE_GROUP_DESC), groups.data, groups.len);
	}
}

/* One moment on both clocks, from which readers work out each sample's time of day. */
static void add_clock(struct features *features, clockid_t clock)
{
	struct strbuf *out = features__add(features, FEATURE_CLOCK_DATA);
	struct timespec resolution = { 0 };

	clock_getres(clock, &resolution);
	strbuf__add_u64(features__add(features, FEATURE_CLOCKID),
			resolution.tv_sec * NSEC_PER_SEC + resolution.tv_nsec);
	strbuf__add_u32(out, CLOCK_DATA_VERSION);
	strbuf__add_u32(out, clock);
	strbuf__add_u64(out, clock__now_ns(CLOCK_REALTIME));
	strbuf__add_u64(out, clock__now_ns(clock));
}

void features__add_events(struct features *features, const struct evsel_list *shown)
{
	struct strbuf *out = features__add(features, FEATURE_EVENT_DESC);

	strbuf__add_u32(out, shown->nr);
	strbuf__add_u32(out, DATA_ATTR_SIZE);
	array__for_each(item, shown) {
		const struct evsel *evsel = *item;

		encode_attr_record(evsel, out);
		strbuf__add_u32(out, 1);
		add_string(out, evsel->name);
		strbuf__add_u64(out, data__event_id(evsel->index));
		if (evsel->attr.branch_sample_type &&
		    !(evsel->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK))
			features__add(features, FEATURE_BRANCH_STACK);
		if (evsel->index == 0 && evsel->attr.use_clockid)
			add_clock(features, evsel->attr.clockid);
	}
	add_groups(features, shown);
}

void features__set_compression(struct features *features, int level, u32 ratio, u32 max_inflated)
{
	struct strbuf *out = features__add(features, FEATURE_COMPRESSED);
	const u32 fields[] = { 0, COMPRESSION_ZSTD, level, ratio, max_inflated };

	strbuf__release(out);
	strbuf__add(out, fields, sizeof(fields));
}
