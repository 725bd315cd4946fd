// SPDX-License-Identifier: GPL-2.0-only
/* Debian 12's headers and libbpf are older than these parts of the system call. */
#include "kernel/multi-link.h"

#include <bpf/bpf.h>
#include <sys/syscall.h>

#include "base/alloc.h"
#include "base/file.h"

#define ATTACH_UPROBE_MULTI 48
#define FLAG_RETURN 1

struct link_request {
	u32 prog_fd, target_fd, attach_type, flags;
	union {
		struct {
			u64 path, offsets, semaphores, cookies;
			u32 nr, flags, pid, zero;
		} user;
		struct {
			u32 flags, nr;
			u64 names, addresses;
		} kernel;
	};
};

struct kprobe_link_info {
	u32 type, id, prog_id;
	u64 addresses;
	u32 nr, flags;
	u64 missed;
};

enum bpf_attach_type multi_link__attach_type(bool is_user)
{
	return is_user ? (enum bpf_attach_type)ATTACH_UPROBE_MULTI : BPF_TRACE_KPROBE_MULTI;
}

static int create(int prog_fd, bool is_user, const char *path, const struct multi_link_sites *sites)
{
	struct link_request request = { prog_fd, .attach_type = multi_link__attach_type(is_user) };

	if (is_user) {
		request.user.path = (uintptr_t)path;
		request.user.offsets = (uintptr_t)sites->places;
		request.user.semaphores = (uintptr_t)sites->semaphores;
		request.user.nr = sites->nr;
		request.user.flags = sites->is_return ? FLAG_RETURN : 0;
	} else {
		request.kernel.addresses = (uintptr_t)sites->places;
		request.kernel.nr = sites->nr;
	}
	return (int)syscall(SYS_bpf, BPF_LINK_CREATE, &request, sizeof(request));
}

/*
 * The request is invalid on purpose: it names a directory, or has no list. Only a kernel that has
 * such links gets far enough to say so.
 */
bool multi_link__is_supported(bool is_user)
{
	static const struct bpf_insn nothing[] = { { .code = BPF_ALU64 | BPF_MOV },
						   { .code = BPF_JMP | BPF_EXIT } };
	static const u64 place;
	LIBBPF_OPTS(bpf_prog_load_opts, opts,
		    .expected_attach_type = multi_link__attach_type(is_user));
	struct multi_link_sites sites = { .nr = 1, .places = is_user ? &place : (const u64 *)1 };
	__autoclose int prog_fd =
		bpf_prog_load(BPF_PROG_TYPE_KPROBE, "", "GPL", nothing, ARRAY_SIZE(nothing), &opts);
	__autoclose int fd = prog_fd < 0 ? -1 : create(prog_fd, is_user, "/", &sites);

	return fd < 0 && prog_fd >= 0 && errno == (is_user ? EBADF : EFAULT);
}

struct error *multi_link__open(int prog_fd, bool is_user, const struct multi_link_sites *sites,
			       int *fd)
{
	__autofree char *path = file__fd_path(sites->file_fd);

	*fd = create(prog_fd, is_user, path, sites);
	if (*fd >= 0)
		return NULL;
	return error__errno("the kernel refuses a link to %zu %s", sites->nr,
			    is_user ? "uprobes" : "kprobes");
}

/* The kernel leaves unchanged the fields that it does not know. */
bool multi_link__add_missed(int fd, u64 *missed)
{
	struct kprobe_link_info info = { .missed = UINT64_MAX };
	u32 size = sizeof(info);

	if (bpf_obj_get_info_by_fd(fd, &info, &size) < 0 || info.missed == UINT64_MAX)
		return false;
	*missed += info.missed;
	return true;
}
