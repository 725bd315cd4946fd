// SPDX-License-Identifier: GPL-2.0-only
#include "loader/codegen/call-code.h"

#include "arch/abi.h"
#include "arch/regs.h"
#include "loader/codegen/copy-code.h"
#include "loader/codegen/frame.h"
#include "loader/shared/call.h"

/* The two words above it are for the reads that fill it in. */
#define KEY_SLOT (-16 - (int)sizeof(struct call_key))
#define KEY_FIELD(name) (KEY_SLOT + (int)offsetof(struct call_key, name))
#define CALL R9
#define HASH_FACTOR 0x9e3779b97f4a7c15ULL

_Static_assert(-KEY_SLOT <= FETCH_STACK_SIZE, "the key is in the stack of the fetches");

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
		emit_load(code, 8, R1, FRAME_CTX, arch__reg_offset(arch__preserved_reg(i)));
		emit_alu(code, BPF_ADD, FETCH_RESULT, R1);
	}
}

/* Uses FETCH_RESULT. */
static void emit_key(const struct wrapping *wrapping, struct insns *code)
{
	if (wrapping->calls.by_function)
		emit_function(wrapping, code);
	else
		emit_const(code, FETCH_RESULT, 0);
	emit_store(code, 8, FP, KEY_FIELD(function), FETCH_RESULT);
	if (wrapping->calls.by_context)
		emit_context(wrapping, code);
	else
		emit_const(code, FETCH_RESULT, 0);
	emit_store(code, 8, FP, KEY_FIELD(context), FETCH_RESULT);
	emit_call(code, BPF_FUNC_get_current_pid_tgid);
	if (wrapping->calls.by_context)
		emit_alu_imm(code, BPF_RSH, R0, 32);
	emit_store(code, 8, FP, KEY_FIELD(pid_tgid), R0);
	emit_load(code, 8, R1, FRAME_CTX, arch__reg_offset(arch__sp_reg()));
	if (wrapping->env.is_retprobe)
		emit_alu_imm(code, BPF_SUB, R1, (s32)arch__return_pop_size());
	emit_store(code, 8, FP, KEY_FIELD(sp), R1);
}

static void emit_map_call(const struct wrapping *wrapping, struct insns *code,
			  enum bpf_func_id helper)
{
	emit_map(code, R1, wrapping->maps.calls);
	emit_sum(code, R2, FP, KEY_SLOT);
	emit_call(code, helper);
}

/* R0 has the size of the copy, whose last byte says whether it was cut. */
static void emit_save_length(struct insns *code, const struct probe_event *entry, size_t arg)
{
	emit_sum(code, R1, CALL, probe_event__saved_string_offset(entry, arg) - 1);
	emit_alu(code, BPF_ADD, R1, R0);
	emit_load(code, 1, R1, R1, 0);
	emit_alu_imm(code, BPF_NEG, R1, 0);
	emit_alu_imm(code, BPF_SUB, R0, 1);
	emit_alu(code, BPF_XOR, R0, R1);
	emit_store(code, 8, CALL, (int)(sizeof(struct saved_call) + arg * sizeof(u64)), R0);
}

static void emit_save_string(struct insns *code, const struct fetch_env *env,
			     const struct fetch *fetch, size_t arg, struct label *failed)
{
	const struct probe_event *entry = env->probe;
	const struct probe_arg *text = &entry->args.v[arg];
	struct label whole = { 0 };
	s32 mark;

	emit_sum(code, R1, CALL, probe_event__saved_string_offset(entry, arg));
	emit_copy_value(code, env, text, fetch, CALL_STRING_SIZE, false);
	emit_jump_if(code, BPF_JSLE, R0, 0, failed);
	if (value_type__is_counted(text->type)) {
		emit_save_length(code, entry, arg);
		return;
	}
	emit_jump_if(code, BPF_JNE, R0, CALL_STRING_SIZE, &whole);
	memcpy(&mark, "...", sizeof(mark));
	emit_sum(code, R1, CALL,
		 probe_event__saved_string_offset(entry, arg) + CALL_STRING_SIZE - sizeof(mark));
	emit_store_imm(code, sizeof(mark), R1, 0, mark);
	label__bind(&whole, code);
}

static void emit_save_variant(struct insns *code, const struct probe_site *variant, const void *arg)
{
	const struct fetch_env *env = arg;

	for (size_t i = 0; i < env->probe->args.nr; i++) {
		struct value_type type = env->probe->args.v[i].type;
		const struct fetch *fetch = &variant->fetches[i];
		struct label failed = { 0 }, done = { 0 };

		if (fetch->ops.nr) {
			emit_fetch(code, env, fetch, type, &failed);
			if (value_type__is_string(type))
				emit_save_string(code, env, fetch, i, &failed);
			else
				emit_store(code, 8, CALL,
					   (int)(sizeof(struct saved_call) + i * sizeof(u64)),
					   FETCH_RESULT);
			if (failed.last)
				emit_jump(code, &done);
		}
		if (label__bind(&failed, code) || !fetch->ops.nr)
			emit_set_bit(code, CALL, offsetof(struct saved_call, failed), i);
		label__bind(&done, code);
	}
}

void emit_call_entry(const struct wrapping *wrapping, struct insns *code)
{
	struct label done = { 0 };

	emit_key(wrapping, code);
	emit_map_value(code, R3, wrapping->maps.blank_call);
	emit_const(code, R4, BPF_ANY);
	emit_map_call(wrapping, code, BPF_FUNC_map_update_elem);
	emit_map_call(wrapping, code, BPF_FUNC_map_lookup_elem);
	emit_jump_if(code, BPF_JEQ, R0, 0, &done);
	emit_alu(code, BPF_MOV, CALL, R0);
	bundle__emit_dispatch(wrapping->bundle, code, FRAME_CTX, emit_save_variant, &wrapping->env);
	emit_call(code, BPF_FUNC_ktime_get_ns);
	emit_store(code, 8, CALL, offsetof(struct saved_call, time), R0);
	label__bind(&done, code);
}

void emit_call_test(const struct wrapping *wrapping, struct insns *code)
{
	struct label found = { 0 };

	emit_key(wrapping, code);
	emit_map_call(wrapping, code, BPF_FUNC_map_lookup_elem);
	emit_jump_if(code, BPF_JNE, R0, 0, &found);
	emit_return(code, 0);
	label__bind(&found, code);
}

void emit_call_lookup(const struct wrapping *wrapping, struct insns *code)
{
	struct label unmatched = { 0 }, done = { 0 };

	emit_key(wrapping, code);
	emit_call(code, BPF_FUNC_ktime_get_ns);
	emit_alu(code, BPF_MOV, FETCH_RESULT, R0);
	emit_map_call(wrapping, code, BPF_FUNC_map_lookup_elem);
	emit_store(code, 8, FP, wrapping__slot(wrapping, FRAME_CALL), R0);
	emit_jump_if(code, BPF_JEQ, R0, 0, &unmatched);
	emit_load(code, 8, R1, R0, offsetof(struct saved_call, time));
	emit_alu(code, BPF_SUB, FETCH_RESULT, R1);
	emit_store(code, 8, R0, offsetof(struct saved_call, time), FETCH_RESULT);
	emit_jump(code, &done);
	label__bind(&unmatched, code);
	emit_count_for_target(wrapping, code, COUNTER(unmatched));
	label__bind(&done, code);
}

void emit_call_end(const struct wrapping *wrapping, struct insns *code)
{
	emit_load(code, 8, FRAME_CTX, FP, wrapping__slot(wrapping, FRAME_SAVED_CTX));
	emit_key(wrapping, code);
	emit_map_call(wrapping, code, BPF_FUNC_map_delete_elem);
}
