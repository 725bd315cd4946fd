// SPDX-License-Identifier: GPL-2.0-only
#include "loader/codegen/span-key-code.h"

#include "arch/abi.h"
#include "arch/regs.h"
#include "bpf_skel/scope.h"
#include "loader/codegen/frame.h"
#include "loader/codegen/hit-code.h"
#include "loader/codegen/task-code.h"

/* The two words above it are for the reads that fill it in. */
#define CALL_KEY_SLOT (-16 - (int)sizeof(struct call_key))
#define CALL_KEY(name) (CALL_KEY_SLOT + (int)offsetof(struct call_key, name))
#define HASH_FACTOR 0x9e3779b97f4a7c15ULL
/* A goroutine's descriptor starts with the bounds of its stack. They are read to here. */
#define STACK_LOW_SLOT (-16)
#define STACK_HIGH_SLOT (-8)

_Static_assert(-CALL_KEY_SLOT <= FETCH_STACK_SIZE, "the key is in the stack of the fetches");

static void emit_function(const struct wrapping *wrapping, struct insns *code)
{
	const struct call_starts *starts;

	emit_site_address(code, &wrapping->env);
	if (!wrapping->calls.has_starts)
		return;
	emit_alu(code, BPF_MOV, R2, FETCH_RESULT);
	emit_alu_imm(code, BPF_AND, R2, ARRAY_SIZE(starts->distances) - 1);
	emit_alu_imm(code, BPF_MUL, R2, sizeof(*starts->distances));
	emit_map_value(code, R1, wrapping->maps.starts);
	emit_alu(code, BPF_ADD, R1, R2);
	emit_load(code, sizeof(*starts->distances), R1, R1, 0);
	emit_alu_imm(code, BPF_LSH, R1, 32);
	emit_alu_imm(code, BPF_ARSH, R1, 32);
	emit_alu(code, BPF_SUB, FETCH_RESULT, R1);
}

static void emit_context(const struct wrapping *wrapping, struct insns *code)
{
	emit_return_address(code, &wrapping->env);
	emit_const(code, R2, (s64)HASH_FACTOR);
	for (unsigned int i = 0; arch__preserved_reg(i) >= 0; i++) {
		emit_alu(code, BPF_MUL, FETCH_RESULT, R2);
		emit_reg_at_return(code, &wrapping->env, arch__preserved_reg(i));
		if (lead_out__update(&wrapping->env.lead_out, arch__preserved_reg(i)))
			emit_const(code, R2, (s64)HASH_FACTOR);
		emit_alu(code, BPF_ADD, FETCH_RESULT, R1);
	}
}

/* Replaces the thread and the stack pointer, unless this is C code that runs on a stack of its own.
 */
static void emit_goroutine(struct insns *code)
{
	struct label done = { 0 };

	emit_load(code, 8, FETCH_RESULT, FRAME_CTX, arch__reg_offset(arch__go_goroutine_reg()));
	emit_sum(code, R1, FP, STACK_LOW_SLOT);
	emit_const(code, R2, 2 * sizeof(u64));
	emit_alu(code, BPF_MOV, R3, FETCH_RESULT);
	emit_call(code, BPF_FUNC_probe_read_user);
	emit_load(code, 8, R1, FP, CALL_KEY(sp));
	emit_load(code, 8, R2, FP, STACK_HIGH_SLOT);
	emit_load(code, 8, R3, FP, STACK_LOW_SLOT);
	emit_alu(code, BPF_SUB, R2, R1);
	emit_alu(code, BPF_SUB, R1, R3);
	emit_jump_if(code, BPF_JSLE, R2, 0, &done);
	emit_jump_if(code, BPF_JSLT, R1, 0, &done);
	emit_store(code, 8, FP, CALL_KEY(sp), R2);
	emit_store(code, 8, FP, CALL_KEY(context), FETCH_RESULT);
	emit_load(code, 8, R1, FP, CALL_KEY(pid_tgid));
	emit_alu_imm(code, BPF_RSH, R1, 32);
	emit_store(code, 8, FP, CALL_KEY(pid_tgid), R1);
	label__bind(&done, code);
}

static void emit_call_key(const struct wrapping *wrapping, struct insns *code)
{
	if (wrapping->calls.by_function)
		emit_function(wrapping, code);
	else
		emit_const(code, FETCH_RESULT, 0);
	emit_store(code, 8, FP, CALL_KEY(function), FETCH_RESULT);
	if (wrapping->calls.by_context)
		emit_context(wrapping, code);
	else
		emit_const(code, FETCH_RESULT, 0);
	emit_store(code, 8, FP, CALL_KEY(context), FETCH_RESULT);
	emit_call(code, BPF_FUNC_get_current_pid_tgid);
	if (wrapping->calls.by_context)
		emit_alu_imm(code, BPF_RSH, R0, 32);
	emit_store(code, 8, FP, CALL_KEY(pid_tgid), R0);
	emit_reg_at_return(code, &wrapping->env, arch__sp_reg());
	if (wrapping->env.is_retprobe)
		emit_alu_imm(code, BPF_SUB, R1, (s32)arch__return_pop_size());
	emit_store(code, 8, FP, CALL_KEY(sp), R1);
	if (wrapping->calls.by_goroutine)
		emit_goroutine(code);
}

u32 wrapping__key_stack(const struct wrapping *wrapping)
{
	return probe_event__fetch_stack(wrapping->env.probe) + span_key__size(wrapping->span.key);
}

/*
 * Leaves it in R0. Each CPU has an idle task, and all of those have the number 0. A span outlives
 * its task, so the time of birth keeps it from a later task that gets the same number.
 */
static void emit_domain(struct insns *code, enum span_domain domain)
{
	struct label numbered = { 0 };

	emit_task_birth(code, domain == SPAN_IN_PROCESS);
	emit_alu_imm(code, BPF_MUL, FETCH_RESULT, SCOPE_NR_TIDS);
	emit_call(code, BPF_FUNC_get_current_pid_tgid);
	if (domain == SPAN_IN_PROCESS) {
		emit_alu_imm(code, BPF_RSH, R0, 32);
	} else {
		emit_jump_if(code, BPF_JNE, R0, 0, &numbered);
		emit_call(code, BPF_FUNC_get_smp_processor_id);
		emit_alu_imm(code, BPF_XOR, R0, -1);
		label__bind(&numbered, code);
	}
	emit_alu(code, BPF_XOR, R0, FETCH_RESULT);
}

/* A text that fills its room may have been cut, and could then be taken for another. */
static void emit_text(const struct wrapping *wrapping, struct insns *code,
		      const struct span_key_part *part, size_t arg, int at, struct label *unread)
{
	for (u32 done = 0; done < part->size; done += 8)
		emit_store_imm(code, 8, FP, at + (int)done, 0);
	emit_hit_copy(wrapping, code, arg, FP, at, part->size, unread);
	emit_jump_if(code, BPF_JGE, R0, (s32)part->size, unread);
	if (part->has_length)
		emit_store(code, 8, FP, at + (int)part->size, R0);
}

static void emit_number(const struct wrapping *wrapping, struct insns *code,
			const struct span_key_part *part, size_t arg, int at, struct label *unread)
{
	emit_hit_value(wrapping, code, arg, unread);
	if (part->size < sizeof(u64)) {
		emit_alu_imm(code, BPF_LSH, FETCH_RESULT, 64 - 8 * (s32)part->size);
		emit_alu_imm(code, BPF_RSH, FETCH_RESULT, 64 - 8 * (s32)part->size);
	}
	emit_store(code, 8, FP, at, FETCH_RESULT);
}

int emit_span_key(const struct wrapping *wrapping, struct insns *code, enum span_kind kind,
		  struct label *unread)
{
	const struct span_key *key = wrapping->span.key;
	int start, at;

	if (kind == SPAN_CALL) {
		emit_call_key(wrapping, code);
		return CALL_KEY_SLOT;
	}
	start = at = -(int)wrapping__key_stack(wrapping);
	if (key->domain != SPAN_IN_MACHINE) {
		emit_domain(code, key->domain);
		emit_store(code, 8, FP, at, R0);
		at += sizeof(u64);
	}
	for (size_t i = 0; i < key->nr_parts; i++) {
		const struct span_key_part *part = &key->parts[i];

		(part->is_text ? emit_text : emit_number)(wrapping, code, part,
							  wrapping->span.args->key[i], at, unread);
		at += (int)span_key_part__size(part);
	}
	return start;
}
