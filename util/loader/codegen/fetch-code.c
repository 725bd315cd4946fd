// SPDX-License-Identifier: GPL-2.0-only
/* The top of the machine's stack is in FETCH_RESULT, and the words below it are in BPF's stack. */
#include "loader/codegen/fetch-code.h"

#include "arch/regs.h"
#include "loader/shared/call.h"

#define TOP FETCH_RESULT
#define READ_SLOT (-8)
#define PAGE_BITS 0xfff

/* Where the word with INDEX others below it waits. */
static int slot(int index)
{
	return -16 - 8 * index;
}

static bool reads_string(const struct fetch *fetch, struct value_type type)
{
	return fetch->ops.nr && value_type__is_string(type) && !fetch__uses(fetch, FETCH_COMM);
}

bool fetch__reads_user(const struct fetch *fetch, struct value_type type)
{
	return fetch__uses(fetch, FETCH_READ_USER) ||
	       (reads_string(fetch, type) && type.kind == VALUE_USER_STRING);
}

bool fetch__reads_memory(const struct fetch *fetch, struct value_type type)
{
	return fetch__uses(fetch, FETCH_READ_USER) || fetch__uses(fetch, FETCH_READ_KERNEL) ||
	       reads_string(fetch, type);
}

static void emit_copy(struct insns *code, enum bpf_func_id helper, s64 offset, u32 size)
{
	emit_sum(code, R1, FP, READ_SLOT);
	emit_const(code, R2, size);
	emit_sum(code, R3, TOP, offset);
	emit_call(code, helper);
}

/*
 * A page fault waits for the userfaultfd server of that memory, and the server itself may be the
 * thread at the probe. A debugger's read brings in any other page, but fails at once on such a one.
 * It does not undo the protection that NUMA balancing puts on a page, so a plain read follows.
 */
void emit_paging_read(struct insns *code, s64 offset, u32 size)
{
	struct label done = { 0 };

	emit_copy(code, BPF_FUNC_probe_read_user, offset, size);
	emit_jump_if(code, BPF_JEQ, R0, 0, &done);
	emit_call(code, BPF_FUNC_get_current_task_btf);
	emit_alu(code, BPF_MOV, R4, R0);
	emit_const(code, R5, 0);
	emit_copy(code, BPF_FUNC_copy_from_user_task, offset, size);
	emit_jump_if(code, BPF_JNE, R0, 0, &done);
	emit_copy(code, BPF_FUNC_copy_from_user, offset, size);
	label__bind(&done, code);
}

static void emit_read(struct insns *code, const struct fetch_env *env, const struct fetch_op *op,
		      struct label *failed)
{
	emit_store_imm(code, 8, FP, READ_SLOT, 0);
	/* The kernel's pointers may lead to user memory, and this helper goes by the address. */
	if (op->code == FETCH_READ_KERNEL)
		emit_copy(code, BPF_FUNC_probe_read, op->value, op->size);
	else if (env->sleepable)
		emit_paging_read(code, op->value, op->size);
	else
		emit_copy(code, BPF_FUNC_probe_read_user, op->value, op->size);
	emit_jump_if(code, BPF_JNE, R0, 0, failed);
	emit_load(code, 8, TOP, FP, READ_SLOT);
}

void emit_return_address(struct insns *code, const struct fetch_env *env)
{
	struct label done = { 0 }, kept = { 0 };

	if (env->is_retprobe) {
		emit_load(code, 8, TOP, FETCH_CTX, arch__reg_offset(arch__ip_reg()));
		return;
	}
	if (arch__link_reg() != NO_REG) {
		emit_load(code, 8, TOP, FETCH_CTX, arch__reg_offset(arch__link_reg()));
	} else {
		emit_load(code, 8, TOP, FETCH_CTX, arch__reg_offset(arch__sp_reg()));
		emit_copy(code, BPF_FUNC_probe_read_user, 0, sizeof(u64));
		emit_load(code, 8, TOP, FP, READ_SLOT);
	}
	if (!env->hidden_return[0].size)
		return;
	/* The trampoline of the kernel's return probes starts a page. */
	emit_jump_if(code, BPF_JSET, TOP, PAGE_BITS, &done);
	emit_store(code, 8, FP, slot(0), TOP);
	emit_call(code, BPF_FUNC_get_current_task);
	emit_alu(code, BPF_MOV, TOP, R0);
	for (size_t i = 0; i < ARRAY_SIZE(env->hidden_return); i++)
		emit_read(code, env, &env->hidden_return[i], &kept);
	emit_jump(code, &done);
	label__bind(&kept, code);
	emit_load(code, 8, TOP, FP, slot(0));
	label__bind(&done, code);
}

void emit_site_address(struct insns *code, const struct fetch_env *env)
{
	struct label done = { 0 };

	if (!env->is_retprobe && !env->is_linked_kprobe) {
		emit_load(code, 8, TOP, FETCH_CTX, arch__reg_offset(arch__ip_reg()));
		if (!env->probe->is_user)
			emit_alu_imm(code, BPF_SUB, TOP, (s32)arch__kprobe_ip_skew());
		return;
	}
	emit_alu(code, BPF_MOV, R1, FETCH_CTX);
	emit_call(code, BPF_FUNC_get_func_ip);
	emit_alu(code, BPF_MOV, TOP, R0);
	if (!env->function_from_task)
		return;
	emit_jump_if(code, BPF_JNE, TOP, 0, &done);
	emit_call(code, BPF_FUNC_get_current_task);
	emit_alu(code, BPF_MOV, TOP, R0);
	array__for_each(op, &env->function_from_task->ops)
		emit_read(code, env, op, &done);
	label__bind(&done, code);
}

static u8 opcode_of(enum fetch_code op)
{
	static const u8 opcodes[] = {
		[FETCH_ADD] = BPF_ADD,  [FETCH_SUB] = BPF_SUB,  [FETCH_MUL] = BPF_MUL,
		[FETCH_UDIV] = BPF_DIV, [FETCH_UMOD] = BPF_MOD, [FETCH_AND] = BPF_AND,
		[FETCH_OR] = BPF_OR,    [FETCH_XOR] = BPF_XOR,  [FETCH_SHL] = BPF_LSH,
		[FETCH_SHR] = BPF_RSH,  [FETCH_SAR] = BPF_ARSH, [FETCH_EQ] = BPF_JEQ,
		[FETCH_NE] = BPF_JNE,   [FETCH_LT] = BPF_JSLT,  [FETCH_LE] = BPF_JSLE,
		[FETCH_GT] = BPF_JSGT,  [FETCH_GE] = BPF_JSGE,
	};

	return opcodes[op];
}

static void emit_binary(struct insns *code, enum fetch_code op, int left_slot, struct label *failed)
{
	if (op == FETCH_UDIV || op == FETCH_UMOD)
		emit_jump_if(code, BPF_JEQ, TOP, 0, failed);
	if (op == FETCH_SHL || op == FETCH_SHR || op == FETCH_SAR)
		emit_jump_if(code, BPF_JGE, TOP, 64, failed);
	emit_alu(code, BPF_MOV, R2, TOP);
	if (op < FETCH_EQ) {
		emit_load(code, 8, TOP, FP, left_slot);
		emit_alu(code, opcode_of(op), TOP, R2);
		return;
	}
	emit_load(code, 8, R1, FP, left_slot);
	emit_const(code, TOP, 1);
	emit(code, BPF_JMP | opcode_of(op) | BPF_X, R1, R2, 1, 0);
	emit_const(code, TOP, 0);
}

/* DEPTH words are on the stack already. */
static void emit_push(struct insns *code, const struct fetch_env *env, const struct fetch_op *op,
		      int depth)
{
	if (depth)
		emit_store(code, 8, FP, slot(depth - 1), TOP);
	if (op->code == FETCH_REG) {
		emit_load(code, 8, TOP, FETCH_CTX, arch__reg_offset(op->value));
	} else if (op->code == FETCH_SITE_ADDR) {
		emit_site_address(code, env);
		emit_sum(code, R1, TOP, op->value);
		emit_alu(code, BPF_MOV, TOP, R1);
	} else if (op->code == FETCH_PICK) {
		emit_load(code, 8, TOP, FP, slot(depth - 1 - (int)op->value));
	} else {
		emit_const(code, TOP, op->code == FETCH_CONST ? op->value : 0);
	}
}

static void emit_from_call(struct insns *code, const struct fetch_env *env,
			   const struct fetch_op *op, struct label *failed)
{
	const struct probe_event *entry = env->probe->entry;

	emit_load(code, 8, TOP, FP, env->call_slot);
	emit_jump_if(code, BPF_JEQ, TOP, 0, failed);
	if (op->code == FETCH_DURATION) {
		emit_load(code, 8, TOP, TOP, offsetof(struct saved_call, time));
		return;
	}
	emit_load(code, 8, R1, TOP, offsetof(struct saved_call, failed));
	emit_alu_imm(code, BPF_RSH, R1, (s32)op->value);
	emit_jump_if(code, BPF_JSET, R1, 1, failed);
	if (value_type__is_string(entry->args.v[op->value].type))
		emit_alu_imm(code, BPF_ADD, TOP,
			     (s32)probe_event__saved_string_offset(entry, op->value));
	else
		emit_load(code, 8, TOP, TOP,
			  (int)(sizeof(struct saved_call) + op->value * sizeof(u64)));
}

void emit_fetch(struct insns *code, const struct fetch_env *env, const struct fetch *fetch,
		struct value_type type, struct label *failed)
{
	s32 unused_bits = 64 - 8 * (s32)type.size;
	int depth = 0;

	array__for_each(op, &fetch->ops) {
		switch (op->code) {
		case FETCH_REG:
		case FETCH_CONST:
		case FETCH_SITE_ADDR:
		case FETCH_PICK:
		case FETCH_COMM:
			emit_push(code, env, op, depth++);
			break;
		case FETCH_SAVED:
		case FETCH_DURATION:
			emit_from_call(code, env, op, failed);
			depth++;
			break;
		case FETCH_READ_KERNEL:
		case FETCH_READ_USER:
			emit_read(code, env, op, failed);
			break;
		case FETCH_NEG:
			emit_alu_imm(code, BPF_NEG, TOP, 0);
			break;
		case FETCH_NOT:
			emit_alu_imm(code, BPF_XOR, TOP, -1);
			break;
		case FETCH_SWAP:
			emit_load(code, 8, R1, FP, slot(depth - 2));
			emit_store(code, 8, FP, slot(depth - 2), TOP);
			emit_alu(code, BPF_MOV, TOP, R1);
			break;
		case FETCH_DROP:
			if (--depth)
				emit_load(code, 8, TOP, FP, slot(depth - 1));
			break;
		default:
			depth--;
			emit_binary(code, op->code, slot(depth - 1), failed);
		}
	}
	if (unused_bits) {
		emit_alu_imm(code, BPF_LSH, TOP, unused_bits);
		emit_alu_imm(code, type.kind == VALUE_SIGNED ? BPF_ARSH : BPF_RSH, TOP,
			     unused_bits);
	}
}

void emit_copy_string(struct insns *code, struct value_type type, bool is_comm, u32 size)
{
	emit_const(code, R2, size);
	if (is_comm) {
		emit_call(code, BPF_FUNC_get_current_comm);
		return;
	}
	emit_alu(code, BPF_MOV, R3, FETCH_RESULT);
	emit_call(code, type.kind == VALUE_USER_STRING ? BPF_FUNC_probe_read_user_str :
							 BPF_FUNC_probe_read_str);
}
