/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BPF_SKEL_MAPPINGS_BPF_H
#define PERF_BPF_BPF_SKEL_MAPPINGS_BPF_H

/*
 * What is mapped at an address of the current task, read from the kernel's own tree of mappings.
 * So there is no copy for each process that could be late or stale: a file that has a table is
 * unwound from a new process's first instruction.
 *
 * bpf_find_vma() works only once in an interrupt, so this walks the tree itself, without a lock.
 * The reads cannot fault, and a mapping counts only if it is this task's and holds the address.
 */

#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "bpf_skel/kernel-types.h"
#include "bpf_skel/stacks.h"

#define MAPLE_MAX_HEIGHT 8
#define MAPLE_MAX_PIVOTS 15
#define MAPLE_ARANGE_PIVOTS 9

/* Of the running kernel; user space sets it. */
const volatile __u32 page_shift;

enum {
	MAPLE_LEAF = 1,
	MAPLE_RANGE,
	MAPLE_ARANGE
};

enum mapping_kind {
	MAPPING_UNSURE, /* the tree was changing */
	MAPPING_NONE,
	MAPPING_DATA,
	MAPPING_ANONYMOUS_CODE,
	MAPPING_FILE_CODE,
};

struct mapping {
	__u64 start, end, file_off;
	struct file_key key;
};

/* The slot of a node that covers ADDR. ENTRY is the node's address, with its type in low bits. */
__noinline long maple_child(__u64 entry, __u64 addr)
{
	__u64 pivots[MAPLE_MAX_PIVOTS], child = 0, index = 0, nr = MAPLE_MAX_PIVOTS;
	struct maple_range_64 *range = (void *)(entry & ~0xffULL);
	struct maple_arange_64 *arange = (void *)range;
	void *first_pivot = &range->pivot, **slots = (void **)&range->slot;

	if ((entry >> 3 & 15) == MAPLE_ARANGE) {
		first_pivot = &arange->pivot;
		slots = (void **)&arange->slot;
		nr = MAPLE_ARANGE_PIVOTS;
	}
	if (bpf_probe_read_kernel(pivots, sizeof(pivots), first_pivot))
		return 0;
	/* A zero after the first pivot ends a node that is not full. */
	while (index < nr && pivots[index] < addr && (pivots[index] || !index))
		index++;
	bpf_probe_read_kernel(&child, sizeof(child), slots + index);
	return (long)child;
}

static __always_inline __u64 inode_mtime_ns(struct inode *inode)
{
	struct inode___6_7 *middle = (void *)inode;
	struct inode___6_1 *old = (void *)inode;

	if (bpf_core_field_exists(inode->i_mtime_sec))
		return BPF_CORE_READ(inode, i_mtime_sec) * 1000000000ULL +
		       BPF_CORE_READ(inode, i_mtime_nsec);
	if (bpf_core_field_exists(middle->__i_mtime))
		return BPF_CORE_READ(middle, __i_mtime.tv_sec) * 1000000000ULL +
		       BPF_CORE_READ(middle, __i_mtime.tv_nsec);
	return BPF_CORE_READ(old, i_mtime.tv_sec) * 1000000000ULL +
	       BPF_CORE_READ(old, i_mtime.tv_nsec);
}

/* Returns an enum mapping_kind. */
__noinline int find_mapping(__u64 addr, struct mapping *map)
{
	struct mm_struct *mm = bpf_get_current_task_btf()->mm;
	__u64 entry = 0, type = 0;
	struct vm_area_struct *vma;
	struct inode *inode;
	struct file *file;
	__u64 is_code;

	if (!map || bpf_core_read(&entry, sizeof(entry), &mm->mm_mt.ma_root))
		return MAPPING_UNSURE;
	for (int level = 0; level < MAPLE_MAX_HEIGHT && type != MAPLE_LEAF; level++) {
		type = entry >> 3 & 15;
		if (type < MAPLE_LEAF || type > MAPLE_ARANGE)
			return MAPPING_UNSURE;
		entry = maple_child(entry, addr);
	}
	if (!entry)
		return MAPPING_NONE;
	vma = (void *)entry;
	map->start = BPF_CORE_READ(vma, vm_start);
	map->end = BPF_CORE_READ(vma, vm_end);
	if (BPF_CORE_READ(vma, vm_mm) != mm || addr < map->start || addr >= map->end)
		return MAPPING_UNSURE;
	is_code = BPF_CORE_READ(vma, vm_flags) & VM_EXEC;

	file = BPF_CORE_READ(vma, vm_file);
	if (!file) {
		if (!is_code)
			return MAPPING_DATA;
		map->file_off = 0;
		map->key = (struct file_key){ 0 };
		if (map->start == (__u64)mm->context.vdso)
			return MAPPING_FILE_CODE;
		return MAPPING_ANONYMOUS_CODE;
	}
	inode = BPF_CORE_READ(file, f_inode);
	map->file_off = BPF_CORE_READ(vma, vm_pgoff) << page_shift;
	map->key.inode = BPF_CORE_READ(inode, i_ino);
	map->key.size = BPF_CORE_READ(inode, i_size);
	map->key.mtime_ns = inode_mtime_ns(inode);
	map->key.device = BPF_CORE_READ(inode, i_sb, s_dev);
	map->key.generation = BPF_CORE_READ(inode, i_generation);
	return is_code ? MAPPING_FILE_CODE : MAPPING_DATA;
}

#endif
