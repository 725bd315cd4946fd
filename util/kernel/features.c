// SPDX-License-Identifier: GPL-2.0-only
#include "kernel/features.h"

#include <bpf/bpf.h>
#include <fcntl.h>

#include "base/file.h"
#include "kernel/btf.h"
#include "kernel/multi-link.h"
#include "kernel/perf-event.h"

/* A kernel that accepts the attributes goes on to refuse the group, so nothing is opened. */
static bool try_lost_counts(void)
{
	struct perf_event_attr attr = {
		.size = PERF_ATTR_SIZE_VER0,
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.read_format = PERF_FORMAT_LOST,
		.exclude_kernel = 1,
	};
	__autoclose int fd = sys_perf_event_open(&attr, 0, -1, INT32_MAX, 0);

	return fd >= 0 || errno != EINVAL;
}

static bool try_user_rings(void)
{
	__autoclose int fd =
		bpf_map_create(BPF_MAP_TYPE_USER_RINGBUF, NULL, 0, 0, getpagesize(), NULL);

	return fd >= 0 || errno != EINVAL;
}

static bool try_kprobe_links(void)
{
	return multi_link__is_supported(false);
}

static bool try_uprobe_links(void)
{
	return multi_link__is_supported(true);
}

static bool try_inherited_reads(void)
{
	struct perf_event_attr attr = {
		.size = PERF_ATTR_SIZE_VER0,
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID,
		.disabled = 1,
		.inherit = 1,
		.exclude_kernel = 1,
	};
	__autoclose int fd = sys_perf_event_open(&attr, 0, -1, -1, 0);

	return fd >= 0;
}

static bool try_jit(void)
{
	__autofree char *jit = file__read_setting(AT_FDCWD, "/proc/sys/net/core/bpf_jit_enable");

	return !jit || *jit != '0';
}

/* A feature has either a trial, which leaves errno set if it fails, or a member that shows it. */
static const struct {
	bool (*trial)(void);
	const char *type, *member;
} features[] = {
	[KERNEL_LOST_COUNTS] = { .trial = try_lost_counts },
	[KERNEL_USER_RINGS] = { .trial = try_user_rings },
	[KERNEL_KPROBE_LINKS] = { .trial = try_kprobe_links },
	[KERNEL_UPROBE_LINKS] = { .trial = try_uprobe_links },
	[KERNEL_MISS_COUNTS] = { .type = "bpf_link_info", .member = "kprobe_multi.missed" },
	[KERNEL_INHERITED_READS] = { .trial = try_inherited_reads },
	[KERNEL_UPROBE_CALLERS] = { .type = "uprobe_task", .member = "auprobe" },
	[KERNEL_BPF_JIT] = { .trial = try_jit },
};

bool kernel__has(enum kernel_feature feature)
{
	if (features[feature].trial)
		return features[feature].trial();
	return kernel_btf__offset(features[feature].type, features[feature].member) >= 0;
}

struct error *kernel__check_feature(enum kernel_feature feature, bool *is_there)
{
	errno = 0;
	*is_there = kernel__has(feature);
	if (!*is_there && (errno == EMFILE || errno == ENFILE || errno == ENOMEM))
		return error__errno("cannot find out what the kernel supports");
	return NULL;
}

bool kernel__lacks_kprobes(void)
{
	return access("/sys/bus/event_source/devices/uprobe", F_OK) == 0 &&
	       access("/sys/bus/event_source/devices/kprobe", F_OK) != 0;
}
