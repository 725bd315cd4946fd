// SPDX-License-Identifier: GPL-2.0-only
#include "loader/codegen/task-code.h"

#include <sys/stat.h>

#include "arch/regs.h"
#include "arch/tags.h"
#include "kernel/btf.h"
#include "kernel/procfs.h"
#include "loader/asm/untag.h"

#define MAX_NAMESPACE_LEVEL 32
/* The call that is looked for is the innermost, but for any that a longjmp has left. */
#define MAX_PENDING_RETURNS 16
#define UPID FETCH_RESULT
#define WORD (-8)

struct pid_layout {
	s64 real_parent, group_leader, thread_pid, level, numbers, upid_size, nr, ns, common, inum;
	u32 our_inum;
};

static bool find_layout(struct pid_layout *layout)
{
	struct stat namespace;

	if (stat("/proc/self/ns/pid", &namespace) < 0)
		return false;
	*layout = (struct pid_layout){
		.real_parent = kernel_btf__offset("task_struct", "real_parent"),
		.group_leader = kernel_btf__offset("task_struct", "group_leader"),
		.thread_pid = kernel_btf__offset("task_struct", "thread_pid"),
		.level = kernel_btf__offset("pid", "level"),
		.numbers = kernel_btf__offset("pid", "numbers"),
		.upid_size = kernel_btf__size("upid"),
		.nr = kernel_btf__offset("upid", "nr"),
		.ns = kernel_btf__offset("upid", "ns"),
		.common = kernel_btf__offset("pid_namespace", "ns"),
		.inum = kernel_btf__offset("ns_common", "inum"),
		.our_inum = namespace.st_ino,
	};
	return (layout->real_parent | layout->group_leader | layout->thread_pid | layout->level |
		layout->numbers | layout->upid_size | layout->nr | layout->ns | layout->common |
		layout->inum) >= 0;
}

static bool needs_search(enum task_value value)
{
	return value == TASK_PPID ||
	       ((value == TASK_PID || value == TASK_TID) && !procfs__in_initial_pid_namespace());
}

struct error *task_value__check(enum task_value value)
{
	struct pid_layout layout;

	if (!needs_search(value) || find_layout(&layout))
		return NULL;
	return error__new(ENOTSUP, "%s needs the kernel's BTF here", task_value__name(value));
}

/* TO = the SIZE bytes at FROM + OFFSET; 0 if they cannot be read. */
static void emit_peek(struct insns *code, enum insn_reg to, u32 size, enum insn_reg from,
		      s64 offset)
{
	emit_sum(code, R3, from, offset);
	emit_sum(code, R1, FP, WORD);
	emit_const(code, R2, size);
	emit_call(code, BPF_FUNC_probe_read_kernel);
	emit_load(code, size, to, FP, WORD);
}

/*
 * The kernel's helper for namespaces knows only the task's own, which may lie below ours. So we
 * look for ours among all that the task has a number in.
 */
static void emit_search(struct insns *code, const struct pid_layout *layout, enum task_value value,
			int level)
{
	struct label found = { 0 }, outside = { 0 }, done = { 0 };
	size_t loop;

	emit_call(code, BPF_FUNC_get_current_task);
	if (value == TASK_PPID)
		emit_peek(code, R0, 8, R0, layout->real_parent);
	if (value != TASK_TID)
		emit_peek(code, R0, 8, R0, layout->group_leader);
	emit_peek(code, UPID, 8, R0, layout->thread_pid);
	if (procfs__in_initial_pid_namespace()) {
		emit_peek(code, FETCH_RESULT, 4, UPID, layout->numbers + layout->nr);
		return;
	}
	emit_peek(code, R4, 4, UPID, layout->level);
	emit_jump_if(code, BPF_JGT, R4, MAX_NAMESPACE_LEVEL, &outside);
	emit_alu_imm(code, BPF_ADD, UPID, (s32)layout->numbers);

	/* The first level is the initial namespace, which is not ours. */
	loop = code->nr;
	emit_jump_if(code, BPF_JSLE, R4, 0, &outside);
	emit_alu_imm(code, BPF_SUB, R4, 1);
	emit_store(code, 8, FP, level, R4);
	emit_alu_imm(code, BPF_ADD, UPID, (s32)layout->upid_size);
	emit_peek(code, R0, 8, UPID, layout->ns);
	emit_peek(code, R0, 4, R0, layout->common + layout->inum);
	emit_load(code, 8, R4, FP, level);
	emit_const(code, R1, layout->our_inum);
	emit_alu(code, BPF_XOR, R0, R1);
	emit_jump_if(code, BPF_JEQ, R0, 0, &found);
	emit(code, BPF_JMP | BPF_JA, R0, R0, (s16)(loop - code->nr - 1), 0);

	label__bind(&found, code);
	emit_peek(code, FETCH_RESULT, 4, UPID, layout->nr);
	emit_jump(code, &done);
	label__bind(&outside, code);
	emit_const(code, FETCH_RESULT, 0);
	label__bind(&done, code);
}

static void emit_half(struct insns *code, enum bpf_func_id helper, bool is_upper)
{
	emit_call(code, helper);
	emit_alu(code, BPF_MOV, FETCH_RESULT, R0);
	if (!is_upper)
		emit_alu_imm(code, BPF_LSH, FETCH_RESULT, 32);
	emit_alu_imm(code, BPF_RSH, FETCH_RESULT, 32);
}

void emit_task_value(struct insns *code, const struct fetch_env *env, enum task_value value,
		     int spare)
{
	struct pid_layout layout;

	if (needs_search(value) && find_layout(&layout)) {
		emit_search(code, &layout, value, spare);
	} else if (value == TASK_PID || value == TASK_TID) {
		emit_half(code, BPF_FUNC_get_current_pid_tgid, value == TASK_PID);
	} else if (value == TASK_UID || value == TASK_GID) {
		/* These are of the initial user namespace, and no other can load our programs. */
		emit_half(code, BPF_FUNC_get_current_uid_gid, value == TASK_GID);
	} else if (value == TASK_NOW) {
		emit_call(code, BPF_FUNC_ktime_get_ns);
		emit_sum(code, FETCH_RESULT, R0, (s64)env->support->clock_offset_ns);
	} else {
		emit_call(code, BPF_FUNC_get_smp_processor_id);
		emit_alu(code, BPF_MOV, FETCH_RESULT, R0);
	}
}

void emit_task_birth(struct insns *code, bool of_process)
{
	s64 leader = kernel_btf__offset("task_struct", "group_leader");
	s64 start_time = kernel_btf__offset("task_struct", "start_time");

	if ((leader | start_time) < 0) {
		emit_const(code, FETCH_RESULT, 0);
		return;
	}
	emit_call(code, BPF_FUNC_get_current_task);
	if (of_process)
		emit_peek(code, R0, 8, R0, leader);
	emit_peek(code, FETCH_RESULT, 8, R0, start_time);
}

void emit_jump_if_tag_refused(struct insns *code, bool is_uprobe, struct label *refused)
{
	s64 flags = kernel_btf__offset("task_struct", "thread_info.flags");
	struct label accepted = { 0 };

	emit_alu(code, BPF_MOV, R1, FETCH_RESULT);
	emit_untag(code, R1, arch__pointer_tag_bits());
	emit_alu(code, BPF_XOR, R1, FETCH_RESULT);
	if (is_uprobe && flags >= 0) {
		emit_jump_if(code, BPF_JEQ, R1, 0, &accepted);
		emit_call(code, BPF_FUNC_get_current_task);
		emit_peek(code, R1, 8, R0, flags);
		emit_jump_if(code, BPF_JSET, R1, (s32)arch__tagged_task_flag(), &accepted);
		emit_jump(code, refused);
	} else {
		emit_jump_if(code, BPF_JNE, R1, 0, refused);
	}
	label__bind(&accepted, code);
}

/* The kernel's list of the returns that a task's return probes are waiting for. */
enum pending_member {
	PENDING_OWNER,
	PENDING_FIRST,
	PENDING_NEXT,
	PENDING_STACK,
	PENDING_ADDRESS,
	NR_PENDING_MEMBERS,
};

static const struct kernel_member user_returns[NR_PENDING_MEMBERS] = {
	{ "task_struct", "utask" },
	{ "uprobe_task", "return_instances" },
	{ "return_instance", "next" },
	{ "return_instance", "stack" },
	{ "return_instance", "orig_ret_vaddr" },
};

/* The task holds this list itself, and its pointers lead to the `next` of each node. */
static const struct kernel_member kernel_returns[NR_PENDING_MEMBERS] = {
	{ "task_struct", "rethooks" },    { "llist_head", "first" },
	{ "rethook_node", "llist.next" }, { "rethook_node", "frame" },
	{ "rethook_node", "ret_addr" },
};

/* The same on an architecture whose return probes do not use rethooks. */
static const struct kernel_member kretprobe_returns[NR_PENDING_MEMBERS] = {
	{ "task_struct", "kretprobe_instances" }, { "llist_head", "first" },
	{ "kretprobe_instance", "llist.next" },   { "kretprobe_instance", "fp" },
	{ "kretprobe_instance", "ret_addr" },
};

static const struct kernel_member *pending_members(bool is_user)
{
	if (is_user)
		return user_returns;
	return kernel_btf__offset("task_struct", "rethooks") < 0 ? kretprobe_returns :
								   kernel_returns;
}

void emit_hidden_return(struct insns *code, bool is_user, int trampoline, struct label *failed)
{
	int stack_pointer = trampoline - 8, counter = trampoline - 16;
	struct label next = { 0 }, found = { 0 };
	s64 at[NR_PENDING_MEMBERS], link;
	__cleanup(error__deletep) struct error *err =
		kernel_btf__offsets(pending_members(is_user), ARRAY_SIZE(at), at);
	size_t loop;

	if (err) {
		emit_const(code, FETCH_RESULT, 0);
		emit_jump_if(code, BPF_JEQ, FETCH_RESULT, 0, failed);
		return;
	}
	link = is_user ? 0 : at[PENDING_NEXT];
	emit_store(code, 8, FP, stack_pointer, FETCH_RESULT);
	emit_call(code, BPF_FUNC_get_current_task);
	if (is_user)
		emit_peek(code, R0, 8, R0, at[PENDING_OWNER]);
	emit_peek(code, FETCH_RESULT, 8, R0, (is_user ? 0 : at[PENDING_OWNER]) + at[PENDING_FIRST]);
	loop = emit_loop(code, counter, MAX_PENDING_RETURNS);
	/*
	 * With a link register, the kernel's nodes do not have the stack pointer. But the kernel
	 * has no longjmp, so the first node is the one.
	 */
	if (is_user || arch__link_reg() == NO_REG) {
		emit_peek(code, R0, 8, FETCH_RESULT, at[PENDING_STACK] - link);
		emit_load(code, 8, R1, FP, stack_pointer);
		emit_alu(code, BPF_XOR, R1, R0);
		emit_jump_if(code, BPF_JNE, R1, 0, &next);
	}
	/* After a tail call, or with two probes on one function, an older node has the address. */
	emit_peek(code, R0, 8, FETCH_RESULT, at[PENDING_ADDRESS] - link);
	emit_load(code, 8, R1, FP, trampoline);
	emit_alu(code, BPF_XOR, R1, R0);
	emit_jump_if(code, BPF_JNE, R1, 0, &found);
	label__bind(&next, code);
	emit_peek(code, FETCH_RESULT, 8, FETCH_RESULT, at[PENDING_NEXT] - link);
	emit_loop_end(code, counter, loop);
	emit_jump(code, failed);
	label__bind(&found, code);
	emit_alu(code, BPF_MOV, FETCH_RESULT, R0);
}
