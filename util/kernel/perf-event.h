/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_KERNEL_PERF_EVENT_H
#define PERF_BPF_KERNEL_PERF_EVENT_H

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The designated initializers of an event that counts nothing, and that anybody may open. */
#define DUMMY_EVENT_ATTR                                                                        \
	.size = PERF_ATTR_SIZE_VER7, .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY, \
	.disabled = 1, .exclude_kernel = 1

/* The system call, always with close-on-exec. */
static inline int sys_perf_event_open(struct perf_event_attr *attr, pid_t pid, int cpu,
				      int group_fd, unsigned long flags)
{
	return (int)syscall(SYS_perf_event_open, attr, pid, cpu, group_fd,
			    flags | PERF_FLAG_FD_CLOEXEC);
}

#endif
