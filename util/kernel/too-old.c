// SPDX-License-Identifier: GPL-2.0-only
#include "kernel/too-old.h"

#include <bpf/bpf.h>
#include <sys/utsname.h>

#include "kernel/perf-event.h"

/* Linux 6.0. A kernel that takes the attributes goes on to refuse the group, so nothing opens. */
static bool lacks_lost_counts(void)
{
	struct perf_event_attr attr = {
		.size = PERF_ATTR_SIZE_VER0,
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.read_format = PERF_FORMAT_LOST,
		.exclude_kernel = 1,
	};
	__autoclose int fd = sys_perf_event_open(&attr, 0, -1, INT32_MAX, 0);

	return fd < 0 && errno == EINVAL;
}

/* Linux 6.1. We do not use these rings; they came with what the unwinder reads. */
static bool lacks_user_rings(void)
{
	__autoclose int fd =
		bpf_map_create(BPF_MAP_TYPE_USER_RINGBUF, NULL, 0, 0, getpagesize(), NULL);

	return fd < 0 && errno == EINVAL;
}

bool kernel__is_too_old(void)
{
	return lacks_lost_counts() || lacks_user_rings();
}

struct error *kernel__blame_age(struct error *err)
{
	__cleanup(error__deletep) struct error *symptom = err;
	struct utsname names = { .release = "unknown" };

	uname(&names);
	return error__detail(
		error__new(
			ENOSYS,
			"perf-bpf needs Linux 6.1 or later, and this kernel (%s) lacks its features",
			names.release),
		"%s", symptom->message);
}
