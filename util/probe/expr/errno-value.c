// SPDX-License-Identifier: GPL-2.0-only
/*
 * errno is at an offset from the thread pointer, which BPF can take only from the task. On some
 * machines that copy is out of date from an exec until the next context switch, and a short program
 * may never have one.
 *
 * glibc gives the kernel two addresses in the thread's descriptor, which ends at the thread
 * pointer, and those are always current. With any other library the copy is used, and the read
 * fails unless it leads to a thread's table of TLS blocks (the DTV).
 */
#include "probe/expr/errno-value.h"

#include "arch/tls.h"
#include "kernel/btf.h"
#include "probe/binary/errno-place.h"
#include "probe/expr/kernel-member.h"

/* In glibc's struct pthread. */
#define GLIBC_TID_OFFSET 208
#define GLIBC_ROBUST_LIST_OFFSET 224

/* Pushes whether the top, a descriptor's size, is known and glibc has registered this thread. */
static struct error *add_glibc_test(struct fetch *fetch)
{
	const char *list = kernel_btf__offset("task_struct", "robust_list") >= 0 ?
				   "robust_list" :
				   "futex.robust_list";

	TRY(fetch__add_task_member(fetch, list, sizeof(u64)));
	TRY(fetch__add_task_member(fetch, "clear_child_tid", sizeof(u64)));
	fetch__add(fetch, FETCH_SUB, 0);
	fetch__add_with(fetch, FETCH_EQ, GLIBC_ROBUST_LIST_OFFSET - GLIBC_TID_OFFSET);
	fetch__add(fetch, FETCH_PICK, 1);
	fetch__add(fetch, FETCH_MUL, 0);
	return NULL;
}

/*
 * The top is a thread pointer, and errno's offset is two below. glibc has errno above the pointer
 * and the DTV's address at it. musl has both below it. A DTV starts with a small count.
 */
static void add_dtv_check(struct fetch *fetch)
{
	fetch__add(fetch, FETCH_PICK, 0);
	fetch__add(fetch, FETCH_PICK, 3);
	fetch__add_with(fetch, FETCH_LT, 0);
	fetch__add_with(fetch, FETCH_MUL, sizeof(u64));
	fetch__add(fetch, FETCH_SUB, 0);
	fetch__add_read(fetch, true, 0, sizeof(u64));
	fetch__add_read(fetch, true, 0, sizeof(u64));
	fetch__add_with(fetch, FETCH_SHR, 32);
	fetch__add_with(fetch, FETCH_EQ, 0);
	fetch__add(fetch, FETCH_CHECK, 0);
}

/* Pushes the thread pointer onto errno's offset. */
static struct error *add_current_pointer(const struct expr_site *at, struct fetch *fetch)
{
	binary__fetch_libc_fact(at->binary, at->binaries, at->site->addr, LIBC_DESCRIPTOR_SIZE,
				fetch);
	TRY(add_glibc_test(fetch));
	fetch__add(fetch, FETCH_THEN, 0);
	TRY(fetch__add_task_member(fetch, "clear_child_tid", sizeof(u64)));
	fetch__add_with(fetch, FETCH_SUB, GLIBC_TID_OFFSET);
	fetch__add(fetch, FETCH_PICK, 1);
	fetch__add(fetch, FETCH_ADD, 0);
	fetch__add(fetch, FETCH_ELSE, 0);
	TRY(fetch__add_task_member(fetch, arch__thread_pointer_member(), sizeof(u64)));
	add_dtv_check(fetch);
	fetch__add(fetch, FETCH_END, 0);
	fetch__drop_second(fetch);
	return NULL;
}

struct error *expr_site__fetch_errno(const struct expr_site *at, struct fetch *fetch)
{
	if (!arch__thread_pointer_member())
		return error__new(ENOTSUP, "errno cannot be found on " ARCH_NAME);
	if (!arch__thread_pointer_may_be_stale())
		TRY(fetch__add_task_member(fetch, arch__thread_pointer_member(), sizeof(u64)));
	binary__fetch_libc_fact(at->binary, at->binaries, at->site->addr, LIBC_ERRNO_OFFSET, fetch);
	if (arch__thread_pointer_may_be_stale())
		TRY(add_current_pointer(at, fetch));
	fetch__add(fetch, FETCH_ADD, 0);
	fetch__add_read(fetch, true, 0, sizeof(int));
	return NULL;
}
