// SPDX-License-Identifier: GPL-2.0-only
/*
 * The kernel's helper for namespaces knows only the task's own, which may lie below ours. So we
 * look for ours among all that the task has a number in.
 */
#include "loader/codegen/task-id-code.h"

#include <sys/stat.h>

#include "kernel/btf.h"
#include "kernel/procfs.h"

#define MAX_NAMESPACE_LEVEL 32
#define UPID FETCH_RESULT
#define WORD (-8)

struct pid_layout {
	s64 group_leader, thread_pid, level, numbers, upid_size, nr, ns, common, inum;
	u32 our_inum;
};

static bool find_layout(struct pid_layout *layout)
{
	struct stat namespace;

	if (stat("/proc/self/ns/pid", &namespace) < 0)
		return false;
	*layout = (struct pid_layout){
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
	return (layout->group_leader | layout->thread_pid | layout->level | layout->numbers |
		layout->upid_size | layout->nr | layout->ns | layout->common | layout->inum) >= 0;
}

struct error *task_value__check(enum task_value value)
{
	struct pid_layout layout;

	if (value == TASK_CPU || procfs__in_initial_pid_namespace() || find_layout(&layout))
		return NULL;
	return error__new(ENOTSUP, "in a PID namespace, pid and tid need the kernel's BTF");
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

static void emit_search(struct insns *code, const struct pid_layout *layout, bool is_process,
			int level)
{
	struct label found = { 0 }, outside = { 0 }, done = { 0 };
	size_t loop;

	emit_call(code, BPF_FUNC_get_current_task);
	if (is_process)
		emit_peek(code, R0, 8, R0, layout->group_leader);
	emit_peek(code, UPID, 8, R0, layout->thread_pid);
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

static void emit_task_id(struct insns *code, bool is_process, int spare)
{
	struct pid_layout layout;

	if (!procfs__in_initial_pid_namespace() && find_layout(&layout)) {
		emit_search(code, &layout, is_process, spare);
		return;
	}
	emit_call(code, BPF_FUNC_get_current_pid_tgid);
	emit_alu(code, BPF_MOV, FETCH_RESULT, R0);
	if (!is_process)
		emit_alu_imm(code, BPF_LSH, FETCH_RESULT, 32);
	emit_alu_imm(code, BPF_RSH, FETCH_RESULT, 32);
}

void emit_task_value(struct insns *code, enum task_value value, int spare)
{
	if (value != TASK_CPU) {
		emit_task_id(code, value == TASK_PID, spare);
		return;
	}
	emit_call(code, BPF_FUNC_get_smp_processor_id);
	emit_alu(code, BPF_MOV, FETCH_RESULT, R0);
}
