// SPDX-License-Identifier: GPL-2.0-only
#include "kernel/privilege.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "base/file.h"

static struct rlimit original_fd_limit;

static bool has_capability(unsigned int cap)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[_LINUX_CAPABILITY_U32S_3] = { 0 };

	if (syscall(SYS_capget, &header, data) < 0)
		return false;
	return (data[CAP_TO_INDEX(cap)].effective & CAP_TO_MASK(cap)) ||
	       (data[CAP_TO_INDEX(CAP_SYS_ADMIN)].effective & CAP_TO_MASK(CAP_SYS_ADMIN));
}

static bool locked_down(void)
{
	__autofree char *mode = file__read_setting(AT_FDCWD, "/sys/kernel/security/lockdown");

	return mode && strstr(mode, "[confidentiality]");
}

struct error *privilege__explain(struct error *err, enum privilege_use use)
{
	__autofree char *paranoid = NULL;

	if (!err || (err->code != EPERM && err->code != EACCES))
		return err;
	if (locked_down())
		return error__hint(
			err,
			"the kernel is in lockdown=confidentiality, which forbids tracing; boot with lockdown=integrity");
	if (use == PRIVILEGE_TRACEFS && geteuid() != 0)
		return error__hint(
			err,
			"run as root, or have tracefs mounted at /sys/kernel/tracing with access for this user");
	if (use == PRIVILEGE_BPF && !(has_capability(CAP_BPF) && has_capability(CAP_PERFMON)))
		return error__hint(err, "run as root, or with CAP_BPF and CAP_PERFMON");
	if (use == PRIVILEGE_PERF_EVENTS && !has_capability(CAP_PERFMON)) {
		paranoid = file__read_setting(AT_FDCWD, "/proc/sys/kernel/perf_event_paranoid");
		return error__hint(
			err,
			"kernel.perf_event_paranoid is %s: lower it, or run as root or with CAP_PERFMON",
			paranoid ?: "unreadable");
	}
	return error__hint(
		err,
		"a user namespace, a seccomp filter, a security module or the target's owner (CAP_SYS_PTRACE) may be in the way");
}

void privilege__raise_fd_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) < 0 || limit.rlim_cur == limit.rlim_max)
		return;
	original_fd_limit = limit;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

void privilege__restore_fd_limit(void)
{
	if (original_fd_limit.rlim_max)
		setrlimit(RLIMIT_NOFILE, &original_fd_limit);
}
