// SPDX-License-Identifier: GPL-2.0-only
#include "loader/codegen/span-code.h"

#include <string.h>

#include "loader/codegen/copy-code.h"
#include "loader/codegen/frame.h"
#include "loader/codegen/hit-code.h"
#include "loader/codegen/span-key-code.h"

#define RECORD R9
#define MEMBER(name) ((int)offsetof(struct span_record, name))
#define KEY_OFFSET ((int)sizeof(struct span_record))

struct span_saver {
	const struct wrapping *wrapping;
	const struct span_store *store;
};

static void emit_map_call(struct insns *code, const struct span_store *store, int key,
			  enum bpf_func_id helper)
{
	emit_map(code, R1, store->fd);
	emit_sum(code, R2, FP, key);
	emit_call(code, helper);
}

/* R0 has the size of the copy, whose last byte says whether it was cut. */
static void emit_save_length(struct insns *code, const struct span_store *store, size_t value)
{
	emit_sum(code, R1, RECORD, span_store__string_offset(store, value) - 1);
	emit_alu(code, BPF_ADD, R1, R0);
	emit_load(code, 1, R1, R1, 0);
	emit_alu_imm(code, BPF_NEG, R1, 0);
	emit_alu_imm(code, BPF_SUB, R0, 1);
	emit_alu(code, BPF_XOR, R0, R1);
	emit_store(code, 8, RECORD, (int)span_store__word_offset(store, value), R0);
}

static void emit_save_string(struct insns *code, const struct fetch_env *env,
			     const struct span_store *store, size_t value,
			     const struct probe_arg *text, const struct fetch *fetch,
			     struct label *failed)
{
	u32 offset = span_store__string_offset(store, value);
	u32 room = span_store__string_size(store, value);
	struct label whole = { 0 };
	s32 mark;

	emit_sum(code, R1, RECORD, offset);
	emit_copy_value(code, env, text, fetch, room, false);
	emit_jump_if(code, BPF_JSLE, R0, 0, failed);
	if (value_type__is_counted(text->type)) {
		emit_save_length(code, store, value);
		return;
	}
	if (room < SPAN_STRING_SIZE)
		return;
	emit_jump_if(code, BPF_JNE, R0, (s32)room, &whole);
	memcpy(&mark, "...", sizeof(mark));
	emit_sum(code, R1, RECORD, offset + room - sizeof(mark));
	emit_store_imm(code, sizeof(mark), R1, 0, mark);
	label__bind(&whole, code);
}

static void emit_save_values(struct insns *code, const struct probe_site *variant, const void *data)
{
	const struct span_saver *saver = data;
	const struct span_store *store = saver->store;
	const struct fetch_env *env = &saver->wrapping->env;

	for (size_t i = 0; i < store->values->args.nr; i++) {
		int index = store->kind == SPAN_CALL ? (int)i : saver->wrapping->span.args->kept[i];
		bool is_here = index >= 0 && variant->fetches[index].ops.nr;
		struct label failed = { 0 }, done = { 0 };

		if (is_here) {
			const struct probe_arg *arg = &env->probe->args.v[index];
			const struct fetch *fetch = &variant->fetches[index];

			emit_fetch(code, env, fetch, arg->type, &failed);
			if (value_type__is_string(arg->type))
				emit_save_string(code, env, store, i, arg, fetch, &failed);
			else
				emit_store(code, 8, RECORD, (int)span_store__word_offset(store, i),
					   FETCH_RESULT);
			if (failed.last)
				emit_jump(code, &done);
		}
		if (label__bind(&failed, code) || !is_here)
			emit_set_bit(code, RECORD, MEMBER(failed), i);
		label__bind(&done, code);
	}
}

/* Falls through with a closed record in R0. It has its key, by which the end can delete it. */
static void emit_add_record(struct insns *code, const struct span_store *store, int key,
			    struct label *full)
{
	struct label done = { 0 };

	emit_map_value(code, R3, store->blank_fd);
	emit_const(code, R4, BPF_NOEXIST);
	emit_map_call(code, store, key, BPF_FUNC_map_update_elem);
	emit_map_call(code, store, key, BPF_FUNC_map_lookup_elem);
	emit_jump_if(code, BPF_JEQ, R0, 0, full);
	for (int at = 0; at < (int)store->key_size; at += 8) {
		emit_load(code, 8, R1, FP, key + at);
		emit_store(code, 8, R0, KEY_OFFSET + at, R1);
	}
	emit_map_value(code, R2, store->blank_fd);
	emit_alu_imm(code, BPF_ADD, R2, (s32)span_store__record_size(store));
	emit_load(code, 8, R1, R2, 0);
	emit_jump_if(code, BPF_JGE, R1, SPAN_MAX_RESIDENT, &done);
	emit_increment(code, R2, 0);
	emit_store_imm(code, 8, R0, MEMBER(is_resident), 1);
	label__bind(&done, code);
}

/*
 * Sets the record's time to R1, and leaves the old one there if the record is shared. Only one
 * thread at a time is in a call, but any may start or end a keyed span.
 */
static void emit_set_time(struct insns *code, enum span_kind kind, enum insn_reg record)
{
	if (kind == SPAN_CALL)
		emit_store(code, 8, record, MEMBER(time), R1);
	else
		emit(code, BPF_STX | BPF_ATOMIC | BPF_DW, record, R1, MEMBER(time), BPF_XCHG);
}

static void emit_count(const struct wrapping *wrapping, struct insns *code, int counter)
{
	emit_rare_count(code, wrapping->state, wrapping->counters, counter);
}

/* A new start replaces one that is open, and gives way to one that is being started or ended. */
static void emit_count_reuse(const struct wrapping *wrapping, struct insns *code,
			     struct label *dropped)
{
	struct label was_closed = { 0 };

	emit_jump_if(code, BPF_JEQ, R1, SPAN_CLOSED, &was_closed);
	emit_alu(code, BPF_MOV, R3, R1);
	emit_count(wrapping, code, COUNTER(reused_keys));
	emit_jump_if(code, BPF_JEQ, R3, SPAN_BUSY, dropped);
	label__bind(&was_closed, code);
}

void emit_span_start(const struct wrapping *wrapping, struct insns *code, enum span_kind kind,
		     struct label *dropped)
{
	const struct span_store *store = wrapping->stores[kind];
	struct label unread = { 0 }, full = { 0 }, found = { 0 };
	int key = emit_span_key(wrapping, code, kind, &unread);

	emit_map_call(code, store, key, BPF_FUNC_map_lookup_elem);
	emit_jump_if(code, BPF_JNE, R0, 0, &found);
	emit_add_record(code, store, key, &full);
	emit_jump(code, &found);
	label__bind(&full, code);
	emit_count(wrapping, code, COUNTER(unstored));
	emit_jump(code, dropped);
	if (label__bind(&unread, code)) {
		emit_count(wrapping, code, COUNTER(unread_keys));
		emit_jump(code, dropped);
	}

	label__bind(&found, code);
	emit_alu(code, BPF_MOV, RECORD, R0);
	emit_const(code, R1, SPAN_BUSY);
	emit_set_time(code, kind, RECORD);
	if (kind == SPAN_KEYED)
		emit_count_reuse(wrapping, code, dropped);
	emit_store_imm(code, 8, RECORD, MEMBER(failed), 0);
	if (wrapping->reports_calls)
		emit_store_imm(code, 8, RECORD, MEMBER(is_inherited), 0);
	if (wrapping->plan.joins & JOIN_STACK_ID) {
		emit_load(code, 8, R1, FP, wrapping__slot(wrapping, FRAME_STACK_ID));
		emit_store(code, 8, RECORD, MEMBER(stack_id), R1);
	}
	emit_for_site(wrapping, code, emit_save_values, &(struct span_saver){ wrapping, store });
	emit_call(code, BPF_FUNC_ktime_get_ns);
	emit_alu(code, BPF_MOV, R1, R0);
	emit_set_time(code, kind, RECORD);
}

/*
 * The time is taken before the lookup. If another end closes the span meanwhile, the record may be
 * opened anew, even for another key. It then has a later time, and is not for this end.
 */
void emit_span_claim(const struct wrapping *wrapping, struct insns *code, enum span_kind kind,
		     struct label *unread, struct label *unmatched)
{
	int key = emit_span_key(wrapping, code, kind, unread);

	emit_call(code, BPF_FUNC_ktime_get_ns);
	emit_alu(code, BPF_MOV, FETCH_RESULT, R0);
	emit_map_call(code, wrapping->stores[kind], key, BPF_FUNC_map_lookup_elem);
	emit_jump_if(code, BPF_JEQ, R0, 0, unmatched);
	emit_alu(code, BPF_MOV, R2, R0);
	emit_load(code, 8, R3, R2, MEMBER(time));
	emit_jump_if(code, BPF_JLE, R3, SPAN_BUSY, unmatched);
	emit_alu(code, BPF_SUB, FETCH_RESULT, R3);
	emit_jump_if(code, BPF_JSLT, FETCH_RESULT, 0, unmatched);
	emit_const(code, R1, SPAN_BUSY);
	if (kind == SPAN_CALL) {
		emit_set_time(code, kind, R2);
	} else {
		emit_alu(code, BPF_MOV, R0, R3);
		emit(code, BPF_STX | BPF_ATOMIC | BPF_DW, R2, R1, MEMBER(time), BPF_CMPXCHG);
		emit_alu(code, BPF_XOR, R0, R3);
		emit_jump_if(code, BPF_JNE, R0, 0, unmatched);
	}
	emit_store(code, 8, R2, MEMBER(duration), FETCH_RESULT);
	emit_store(code, 8, FP, wrapping__span_slot(wrapping, kind), R2);
}

void emit_span_release(const struct wrapping *wrapping, struct insns *code, enum span_kind kind)
{
	struct label is_resident = { 0 }, done = { 0 };

	emit_load(code, 8, R2, FP, wrapping__span_slot(wrapping, kind));
	emit_jump_if(code, BPF_JEQ, R2, 0, &done);
	emit_load(code, 8, R1, R2, MEMBER(is_resident));
	emit_jump_if(code, BPF_JNE, R1, 0, &is_resident);
	emit_map(code, R1, wrapping->stores[kind]->fd);
	emit_alu_imm(code, BPF_ADD, R2, KEY_OFFSET);
	emit_call(code, BPF_FUNC_map_delete_elem);
	emit_jump(code, &done);
	label__bind(&is_resident, code);
	emit_const(code, R1, SPAN_CLOSED);
	emit_set_time(code, kind, R2);
	label__bind(&done, code);
}

void emit_call_test(const struct wrapping *wrapping, struct insns *code)
{
	struct label unseen = { 0 }, seen = { 0 };

	emit_map_call(code, wrapping->stores[SPAN_CALL],
		      emit_span_key(wrapping, code, SPAN_CALL, NULL), BPF_FUNC_map_lookup_elem);
	emit_jump_if(code, BPF_JEQ, R0, 0, &unseen);
	emit_load(code, 8, R1, R0, MEMBER(time));
	emit_jump_if(code, BPF_JGT, R1, SPAN_BUSY, &seen);
	label__bind(&unseen, code);
	emit_return(code, 0);
	label__bind(&seen, code);
}
