/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BPF_SKEL_KERNEL_TYPES_H
#define PERF_BPF_BPF_SKEL_KERNEL_TYPES_H

/* The few members of kernel types that our programs read. libbpf finds their offsets at load. */

#include <linux/types.h>

#define VM_EXEC 0x4
#define TASK_DEAD 0x80
#define PF_KTHREAD 0x00200000

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct super_block {
	__u32 s_dev;
};

struct timespec64 {
	__s64 tv_sec;
	long tv_nsec;
};

struct inode {
	struct super_block *i_sb;
	unsigned long i_ino;
	long long i_size;
	__u32 i_generation;
	__s64 i_mtime_sec;
	__u32 i_mtime_nsec;
};

struct inode___6_7 {
	struct timespec64 __i_mtime;
};

struct inode___6_1 {
	struct timespec64 i_mtime;
};

struct file {
	struct inode *f_inode;
};

struct vm_area_struct {
	unsigned long vm_start, vm_end, vm_flags, vm_pgoff;
	struct mm_struct *vm_mm;
	struct file *vm_file;
};

struct maple_tree {
	void *ma_root;
};

struct maple_range_64 {
	unsigned long pivot[15];
	void *slot[16];
};

struct maple_arange_64 {
	unsigned long pivot[9];
	void *slot[10];
};

struct xol_area {
	unsigned long vaddr;
};

struct uprobes_state {
	struct xol_area *xol_area;
};

typedef struct {
	void *vdso;
} mm_context_t;

struct mm_struct {
	struct maple_tree mm_mt;
	unsigned long start_code;
	mm_context_t context;
	struct uprobes_state uprobes_state;
};

struct return_instance {
	unsigned long stack, orig_ret_vaddr;
	struct return_instance *next;
};

struct uprobe_task {
	unsigned long vaddr, xol_vaddr;
	unsigned int depth;
	struct uprobe *active_uprobe;
	struct return_instance *return_instances;
};

struct llist_node {
	struct llist_node *next;
};

struct llist_head {
	struct llist_node *first;
};

struct kretprobe_instance {
	struct llist_node llist;
	void *ret_addr, *fp;
};

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned int level;
	struct upid numbers[1];
};

struct perf_sample_data {
	__u64 sample_flags;
};

struct bpf_perf_event_data_kern {
	struct perf_sample_data *data;
};

struct task_struct {
	unsigned int __state, flags;
	unsigned int in_execve : 1;
	int pid;
	struct mm_struct *mm;
	struct task_struct *group_leader;
	struct pid *thread_pid;
	struct uprobe_task *utask;
	struct llist_head kretprobe_instances;
	struct perf_event_context *perf_event_ctxp;
};

struct task_struct___6_1 {
	struct perf_event_context *perf_event_ctxp[2]; /* hardware, software */
};

struct bpf_iter_meta {
	struct seq_file *seq;
};

struct bpf_iter__task {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
};

#pragma clang attribute pop

#endif
