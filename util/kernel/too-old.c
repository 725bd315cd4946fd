// SPDX-License-Identifier: GPL-2.0-only
#include "kernel/too-old.h"

#include <sys/utsname.h>

#include "kernel/features.h"

bool kernel__is_too_old(void)
{
	return !kernel__has(KERNEL_LOST_COUNTS) || !kernel__has(KERNEL_USER_RINGS);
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
