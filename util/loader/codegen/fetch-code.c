// SPDX-License-Identifier: GPL-2.0-only
/* The top of the machine's stack is in FETCH_RESULT, and the words below it are in BPF's stack. */
#include "loader/codegen/fetch-code.h"

#include "arch/regs.h"
#include "arch/signature.h"
#include "loader/codegen/task-code.h"
#include "loader/shared/span-store.h"

#define TOP FETCH_RESULT
#define READ_SLOT (-8)
#define PAGE_BITS 0xfff
/* A string is measured in pieces, which are read below the machine's stack. */
#define MEASURED_PIECE 128

/* Where the word with INDEX others below it waits. */
static int slot(int index)
{
	return -16 - 8 * index;
}

static u32 stack_size(const struct fetch *fetch)
{
	/* The word that is read, and those that wait; a few ops borrow one more. */
	u32 size = 8 * (fetch__depth(fetch) + 1);

	if (fetch__uses(fetch, FETCH_TEXT_LENGTH))
		return size + 8 + MEASURED_PIECE + 8;
	if (fetch__uses(fetch, FETCH_HIDDEN_RETURN))
		return size + 16;
	return size + (fetch__uses(fetch, FETCH_TASK) || fetch__uses(fetch, FETCH_SAVED) ? 8 : 0);
}

u32 probe_event__fetch_stack(const struct probe_event *probe)
{
	u32 size = FETCH_STACK_SIZE;

	for (size_t i = 0; probe && i < probe->args.nr; i++) {
		array__for_each(site, &probe->sites)
			size = max(size, stack_size(&site->fetches[i]));
	}
	return size;
}

static bool reads_string(const struct fetch *fetch, struct value_type type)
{
	return fetch->ops.nr && value_type__is_string(type) && !fetch__uses(fetch, FETCH_COMM);
}

bool fetch__reads_user(const struct fetch *fetch, struct value_type type)
{
	array__for_each(op, &fetch->ops) {
		if (op->code == FETCH_READ_USER || (op->code == FETCH_TEXT_LENGTH && op->value))
			return true;
	}
	return reads_string(fetch, type) && type.kind == VALUE_USER_STRING &&
	       !fetch__uses(fetch, FETCH_SPILL);
}

bool fetch__reads_memory(const struct fetch *fetch, struct value_type type)
{
	return fetch__uses(fetch, FETCH_READ_USER) || fetch__uses(fetch, FETCH_READ_KERNEL) ||
	       fetch__uses(fetch, FETCH_TEXT_LENGTH) || reads_string(fetch, type);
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
	if (env->mimics_tracefs)
		emit_jump_if_tag_refused(code, env->probe->is_user, failed);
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

void emit_reg_at_return(struct insns *code, const struct fetch_env *env, unsigned int reg)
{
	const struct reg_update *update = lead_out__update(&env->lead_out, reg);

	emit_load(code, 8, R1, FETCH_CTX, arch__reg_offset(update ? (u32)update->from : reg));
	if (!update)
		return;
	if (update->index != NO_REG) {
		emit_load(code, 8, R2, FETCH_CTX, arch__reg_offset(update->index));
		emit_alu_imm(code, BPF_MUL, R2, (s32)update->scale);
		emit_alu(code, BPF_ADD, R1, R2);
	}
	emit_alu_imm(code, BPF_ADD, R1, (s32)update->offset);
	if (!update->is_load)
		return;
	emit_alu(code, BPF_MOV, R3, R1);
	emit_sum(code, R1, FP, READ_SLOT);
	emit_const(code, R2, sizeof(u64));
	emit_call(code, BPF_FUNC_probe_read_user);
	emit_load(code, 8, R1, FP, READ_SLOT);
}

void emit_return_address(struct insns *code, const struct fetch_env *env)
{
	struct label done = { 0 }, kept = { 0 };

	if (env->is_retprobe) {
		emit_load(code, 8, TOP, FETCH_CTX, arch__reg_offset(arch__ip_reg()));
		return;
	}
	if (arch__link_reg() != NO_REG) {
		emit_reg_at_return(code, env, arch__link_reg());
		emit_alu(code, BPF_MOV, TOP, R1);
		if (env->probe->is_user) {
			emit_const(code, R1, (s64)~arch__signature_bits());
			emit_alu(code, BPF_AND, TOP, R1);
		}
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

/* BPF has had signed division only since Linux 6.6. The dividend is in TOP, and the divisor in R2.
 */
static void emit_signed_division(struct insns *code, bool is_remainder)
{
	static const enum insn_reg values[] = { TOP, R2 }, signs[] = { R3, R4 };

	for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
		emit_alu(code, BPF_MOV, signs[i], values[i]);
		emit_alu_imm(code, BPF_ARSH, signs[i], 63);
		emit_alu(code, BPF_XOR, values[i], signs[i]);
		emit_alu(code, BPF_SUB, values[i], signs[i]);
	}
	emit_alu(code, is_remainder ? BPF_MOD : BPF_DIV, TOP, R2);
	if (!is_remainder)
		emit_alu(code, BPF_XOR, R3, R4);
	emit_alu(code, BPF_XOR, TOP, R3);
	emit_alu(code, BPF_SUB, TOP, R3);
}

static bool is_division(enum fetch_code op)
{
	return op >= FETCH_UDIV && op <= FETCH_SMOD;
}

static bool is_shift(enum fetch_code op)
{
	return op >= FETCH_SHL && op <= FETCH_SAR;
}

/* The left operand is in TOP, and the right one in R2. */
static void emit_binary(struct insns *code, enum fetch_code op)
{
	if (op == FETCH_SDIV || op == FETCH_SMOD) {
		emit_signed_division(code, op == FETCH_SMOD);
	} else if (op < FETCH_EQ) {
		emit_alu(code, opcode_of(op), TOP, R2);
	} else {
		emit_alu(code, BPF_MOV, R1, TOP);
		emit_const(code, TOP, 1);
		emit(code, BPF_JMP | opcode_of(op) | BPF_X, R1, R2, 1, 0);
		emit_const(code, TOP, 0);
	}
}

/* The state of the machine while its code is written. */
struct fetch_machine {
	struct insns *code;
	const struct fetch_env *env;
	struct label *failed;
	int depth;
	ARRAY(struct label) branches; /* where each open THEN or ELSE goes on */
};

/* The top word goes to its slot, to make room. */
static void push(struct fetch_machine *machine)
{
	if (machine->depth++)
		emit_store(machine->code, 8, FP, slot(machine->depth - 2), TOP);
}

static void pop(struct fetch_machine *machine)
{
	if (--machine->depth)
		emit_load(machine->code, 8, TOP, FP, slot(machine->depth - 1));
}

/* The verifier allows little arithmetic on a pointer, and any on a number that was read. */
static void emit_own_address(struct insns *code, enum insn_reg base, s64 offset, int spare)
{
	emit_store(code, 8, FP, spare, base);
	emit_sum(code, TOP, FP, spare);
	emit_copy(code, BPF_FUNC_probe_read_kernel, 0, sizeof(u64));
	emit_load(code, 8, TOP, FP, READ_SLOT);
	emit_alu_imm(code, BPF_ADD, TOP, (s32)offset);
}

static void emit_saved(struct fetch_machine *machine, const struct fetch_op *op)
{
	const struct saved_values *saved = &machine->env->saved[op->size];
	struct insns *code = machine->code;
	struct value_type type;

	emit_load(code, 8, R3, FP, saved->slot);
	emit_jump_if(code, BPF_JEQ, R3, 0, machine->failed);
	if (op->code == FETCH_DURATION) {
		emit_load(code, 8, TOP, R3, offsetof(struct span_record, duration));
		return;
	}
	type = saved->store->values->args.v[op->value].type;
	emit_load(code, 8, R1, R3, offsetof(struct span_record, failed));
	emit_alu_imm(code, BPF_RSH, R1, (s32)op->value);
	emit_jump_if(code, BPF_JSET, R1, 1, machine->failed);
	emit_load(code, 8, TOP, R3, (int)span_store__word_offset(saved->store, op->value));
	if (value_type__is_counted(type))
		push(machine);
	if (value_type__is_string(type))
		emit_sum(code, TOP, R3, span_store__string_offset(saved->store, op->value));
}

static void emit_leaf(struct fetch_machine *machine, const struct fetch_op *op)
{
	struct insns *code = machine->code;

	push(machine);
	switch (op->code) {
	case FETCH_REG:
		emit_load(code, 8, TOP, FETCH_CTX, arch__reg_offset(op->value));
		break;
	case FETCH_SITE_ADDR:
		emit_site_address(code, machine->env);
		emit_sum(code, R1, TOP, op->value);
		emit_alu(code, BPF_MOV, TOP, R1);
		break;
	case FETCH_PICK:
		emit_load(code, 8, TOP, FP, slot(machine->depth - 2 - (int)op->value));
		break;
	case FETCH_TASK:
		emit_task_value(code, machine->env, op->value, slot(machine->depth - 1));
		break;
	case FETCH_CURRENT:
		emit_call(code, BPF_FUNC_get_current_task);
		emit_alu(code, BPF_MOV, TOP, R0);
		break;
	case FETCH_RECORD:
		emit_load(code, op->size, TOP, FETCH_CTX, (int)op->value);
		break;
	case FETCH_RECORD_ADDRESS:
		emit_own_address(code, FETCH_CTX, op->value, slot(machine->depth - 1));
		break;
	case FETCH_COMPUTED:
		emit_sum(code, TOP, FP, machine->env->computed_offset);
		emit_own_address(code, TOP, 0, slot(machine->depth - 1));
		break;
	case FETCH_SAVED:
	case FETCH_DURATION:
		emit_saved(machine, op);
		break;
	default:
		emit_const(code, TOP, op->code == FETCH_CONST ? op->value : 0);
	}
}

static void emit_text_length(struct fetch_machine *machine, const struct fetch_op *op)
{
	int total = slot(machine->depth - 1), piece = total - MEASURED_PIECE - 8;
	s32 limit = op->size ? (s32)op->size : FETCH_MAX_TEXT_LENGTH + 1;
	struct label ended = { 0 }, within = { 0 };
	struct insns *code = machine->code;
	size_t loop;

	if (op->value && machine->env->sleepable)
		emit_paging_read(code, 0, 1);
	emit_const(code, R3, 0);
	loop = code->nr;
	emit_store(code, 8, FP, total, R3);
	emit_alu(code, BPF_ADD, R3, TOP);
	emit_sum(code, R1, FP, piece);
	emit_const(code, R2, min(limit, MEASURED_PIECE) + 1);
	emit_read_string(code, op->value);
	/*
	 * The verifier follows the way that does not jump, and can put off only 8,192 others. So
	 * the ways out of the loop are those that do not jump.
	 */
	emit(code, BPF_JMP | BPF_JSGT | BPF_K, R0, R0, 1, 0);
	emit_jump(code, machine->failed);
	emit_load(code, 8, R3, FP, total);
	emit(code, BPF_JMP | BPF_JGT | BPF_K, R0, R0, 1, MEASURED_PIECE);
	emit_jump(code, &ended);
	emit_alu_imm(code, BPF_ADD, R3, MEASURED_PIECE);
	emit(code, BPF_JMP | BPF_JLT | BPF_K, R3, R0, (s16)(loop - code->nr - 1), limit);
	emit_const(code, R0, 1);
	label__bind(&ended, code);
	emit_sum(code, TOP, R0, -1);
	emit_alu(code, BPF_ADD, TOP, R3);
	emit_jump_if(code, BPF_JLT, TOP, limit, &within);
	if (op->size)
		emit_const(code, TOP, limit);
	else
		emit_jump(code, machine->failed);
	label__bind(&within, code);
	/* The verifier would otherwise go through the rest once for each number of pieces. */
	emit_store(code, 8, FP, total, TOP);
	emit_sum(code, TOP, FP, total);
	emit_copy(code, BPF_FUNC_probe_read_kernel, 0, sizeof(u64));
	emit_load(code, 8, TOP, FP, READ_SLOT);
}

static void emit_branch(struct fetch_machine *machine, enum fetch_code op)
{
	struct insns *code = machine->code;
	struct label next = { 0 };

	if (op == FETCH_THEN) {
		emit_alu(code, BPF_MOV, R1, TOP);
		pop(machine);
		emit_jump_if(code, BPF_JEQ, R1, 0, &next);
	} else if (op == FETCH_ELSE) {
		emit_jump(code, &next);
		machine->depth--;
	}
	if (op != FETCH_THEN)
		label__bind(&machine->branches.v[--machine->branches.nr], code);
	if (op != FETCH_END)
		/* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): a THEN comes first */
		array__add(&machine->branches, next);
}

static void emit_op(struct fetch_machine *machine, const struct fetch_op *op)
{
	struct insns *code = machine->code;

	switch (op->code) {
	case FETCH_READ_KERNEL:
	case FETCH_READ_USER:
		emit_read(code, machine->env, op, machine->failed);
		break;
	case FETCH_NEG:
		emit_alu_imm(code, BPF_NEG, TOP, 0);
		break;
	case FETCH_NOT:
		emit_alu_imm(code, BPF_XOR, TOP, -1);
		break;
	case FETCH_SWAP:
		emit_load(code, 8, R1, FP, slot(machine->depth - 2));
		emit_store(code, 8, FP, slot(machine->depth - 2), TOP);
		emit_alu(code, BPF_MOV, TOP, R1);
		break;
	case FETCH_CHECK:
		emit_jump_if(code, BPF_JEQ, TOP, 0, machine->failed);
		pop(machine);
		break;
	case FETCH_DROP:
		pop(machine);
		break;
	case FETCH_TEXT_LENGTH:
		emit_text_length(machine, op);
		break;
	case FETCH_HIDDEN_RETURN:
		emit_alu_imm(code, BPF_ADD, TOP, (s32)op->value);
		emit_hidden_return(code, machine->env->probe->is_user, slot(--machine->depth - 1),
				   machine->failed);
		break;
	case FETCH_SPILL:
		emit_store(code, 8, FP, slot(machine->depth - 1), TOP);
		emit_sum(code, TOP, FP, slot(machine->depth - 1));
		emit_const(code, FETCH_LENGTH, op->size);
		machine->depth = 1;
		break;
	case FETCH_THEN:
	case FETCH_ELSE:
	case FETCH_END:
		emit_branch(machine, op->code);
		break;
	default:
		if (op->code < FETCH_ADD) {
			emit_leaf(machine, op);
			break;
		}
		if (is_division(op->code))
			emit_jump_if(code, BPF_JEQ, TOP, 0, machine->failed);
		if (is_shift(op->code))
			emit_jump_if(code, BPF_JGE, TOP, 64, machine->failed);
		emit_alu(code, BPF_MOV, R2, TOP);
		pop(machine);
		emit_binary(code, op->code);
	}
}

/* Most operators have a constant on their right, which need not go through the stack. */
static bool is_constant_operand(const struct fetch_op *op, const struct fetch_op *end)
{
	return op->code == FETCH_CONST && op + 1 < end && op[1].code >= FETCH_ADD &&
	       !(is_division(op[1].code) && !op->value) &&
	       !(is_shift(op[1].code) && (u64)op->value >= 64);
}

void emit_fetch(struct insns *code, const struct fetch_env *env, const struct fetch *fetch,
		struct value_type type, struct label *failed)
{
	struct fetch_machine machine = { .code = code, .env = env, .failed = failed };
	const struct fetch_op *end = fetch->ops.v + fetch->ops.nr;
	s32 unused_bits = 64 - 8 * (s32)type.size;

	for (const struct fetch_op *op = fetch->ops.v; op < end; op++) {
		if (is_constant_operand(op, end)) {
			emit_const(code, R2, op->value);
			emit_binary(code, (++op)->code);
		} else {
			emit_op(&machine, op);
		}
	}
	array__release(&machine.branches);
	if (machine.depth == 2)
		emit_load(code, 8, FETCH_LENGTH, FP, slot(0));
	if (unused_bits) {
		emit_alu_imm(code, BPF_LSH, TOP, unused_bits);
		emit_alu_imm(code, type.kind == VALUE_SIGNED ? BPF_ARSH : BPF_RSH, TOP,
			     unused_bits);
	}
}
