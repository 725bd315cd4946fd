// SPDX-License-Identifier: GPL-2.0-only
#include "kernel/privilege.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "base/file.h"
#include "kernel/too-old.h"

#define FEW_FDS 64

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
	bool is_refusal = err && (err->code == EPERM || err->code == EACCES);

	/* Lockdown hides helpers, so the verifier finds a program that calls them invalid. */
	if ((is_refusal || (err && err->code == EINVAL && use == PRIVILEGE_BPF)) && locked_down())
		return error__hint(
			err,
			"the kernel is in lockdown=confidentiality, which forbids tracing; boot with lockdown=integrity");
	if (!is_refusal)
		return err;
	if (use == PRIVILEGE_TRACEFS && geteuid() != 0)
		return error__hint(
			err,
			"run as root, or have tracefs mounted at /sys/kernel/tracing with access for this user: see PRIVILEGES in perf-bpf(1)");
	if (use == PRIVILEGE_TRACEFS && !has_capability(CAP_SYS_ADMIN))
		return error__hint(
			err,
			"without CAP_SYS_ADMIN, tracefs must be mounted at /sys/kernel/tracing already");
	if (use == PRIVILEGE_BPF && !(has_capability(CAP_BPF) && has_capability(CAP_PERFMON)))
		return error__hint(err, "run as root, or with CAP_BPF and CAP_PERFMON");
	paranoid = file__read_setting(AT_FDCWD, "/proc/sys/kernel/perf_event_paranoid");
	/*
	 * Debian's and Ubuntu's kernels have levels above 2, at which CAP_PERFMON does not count.
	 */
	if (use == PRIVILEGE_PERF_EVENTS && paranoid && strtol(paranoid, NULL, 10) > 2 &&
	    !has_capability(CAP_SYS_ADMIN))
		return error__hint(
			err,
			"kernel.perf_event_paranoid is %s: run as root, or lower it to 2 and have CAP_PERFMON",
			paranoid);
	if (use == PRIVILEGE_PERF_EVENTS && !has_capability(CAP_PERFMON))
		return error__hint(
			err,
			"kernel.perf_event_paranoid is %s: lower it, or run as root or with CAP_PERFMON",
			paranoid ?: "unreadable");
	return error__hint(
		err,
		"a user namespace, a seccomp filter, a security module or the target's owner (CAP_SYS_PTRACE) may be in the way");
}

struct error *privilege__explain_skeleton(struct error *err)
{
	char *cause = strrchr(err->message, ':');
	struct rlimit limit;

	/* Without a descriptor for its trials of the kernel, libbpf leaves features out. */
	if (err->code == EINVAL && getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
	    limit.rlim_cur < FEW_FDS)
		return error__hint(err, "descriptors may have run out: raise 'ulimit -n'");
	if (err->code != ESRCH || !cause)
		return privilege__explain(err, PRIVILEGE_BPF);
	*cause = '\0';
	err = error__wrap(err, "the kernel's BTF could not be read");
	if (access("/sys/kernel/btf/vmlinux", F_OK) < 0)
		return error__hint(err, "that needs a kernel with CONFIG_DEBUG_INFO_BTF");
	return error__hint(err, "memory or descriptors may have run out: see 'ulimit -n -v -d'");
}

struct error *privilege__explain_limit(struct error *err)
{
	struct rlimit limit;

	if (err && kernel__is_too_old())
		return kernel__blame_age(err);
	if (!err || err->code != EMFILE || err->hint || getrlimit(RLIMIT_NOFILE, &limit) < 0)
		return err;
	return error__hint(
		err,
		"a run needs about 30 descriptors, and some for each event on each CPU and thread: raise 'ulimit -n' above %llu",
		(unsigned long long)limit.rlim_cur);
}

bool privilege__trial_passed(int fd)
{
	int code = errno;

	if (fd < 0 && (code == EMFILE || code == ENFILE || code == ENOMEM))
		error__defer(error__errno("cannot find out what the kernel supports"));
	errno = code;
	return fd >= 0;
}

const char *privilege__why_no_addresses(void)
{
	return has_capability(CAP_SYSLOG) ? "kernel.kptr_restrict hides them" :
					    "they need CAP_SYSLOG";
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
