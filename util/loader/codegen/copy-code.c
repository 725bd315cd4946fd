// SPDX-License-Identifier: GPL-2.0-only
#include "loader/codegen/copy-code.h"

#include "kernel/procfs.h"
#include "loader/codegen/list-code.h"
#include "loader/codegen/path-code.h"
#include "loader/shared/format.h"

/* Words of the stack. The first is where a read goes. */
#define PLACE_SLOT (-16)
#define LENGTH_SLOT (-16)
#define STRUCT_SLOT (-24)
#define HOLDER_SLOT (-32)
#define SIZE_SLOT (-32)
#define COPY_SLOT (-40)

static bool is_in_user_memory(const struct probe_arg *arg, const struct fetch *fetch)
{
	return arg->type.kind == VALUE_USER_STRING && !fetch__uses(fetch, FETCH_SPILL);
}

/* The kernel's pointers may lead to user memory, and the plain helper goes by the address. */
static enum bpf_func_id reader(bool user_memory)
{
	return user_memory ? BPF_FUNC_probe_read_user : BPF_FUNC_probe_read;
}

static void emit_counted(struct insns *code, bool user_memory, u32 room, bool as_c_string)
{
	struct label too_long = { 0 }, fits = { 0 }, done = { 0 };

	emit_alu(code, BPF_MOV, R4, FETCH_LENGTH);
	emit_alu_imm(code, BPF_ARSH, R4, 63);
	emit_alu(code, BPF_XOR, FETCH_LENGTH, R4);
	/* The verifier takes the wider case first, and then finds the other covered by it. */
	emit_jump_if(code, BPF_JGE, FETCH_LENGTH, (s32)room, &too_long);
	emit_jump(code, &fits);
	label__bind(&too_long, code);
	emit_const(code, FETCH_LENGTH, room - 1);
	emit_const(code, R4, 1);
	label__bind(&fits, code);
	emit_alu_imm(code, BPF_AND, R4, !as_c_string);
	emit_alu(code, BPF_MOV, R3, R1);
	emit_alu(code, BPF_ADD, R3, FETCH_LENGTH);
	emit_store(code, 1, R3, 0, R4);
	emit_alu(code, BPF_MOV, R3, FETCH_RESULT);
	emit_sum(code, FETCH_RESULT, FETCH_LENGTH, 1);
	emit_call(code, reader(user_memory));
	emit(code, BPF_JMP | BPF_JNE | BPF_K, R0, R0, 2, 0);
	emit_alu(code, BPF_MOV, R0, FETCH_RESULT);
	emit_jump(code, &done);
	emit_const(code, R0, -EFAULT);
	label__bind(&done, code);
}

/* The struct has been copied to where PLACE_SLOT points. LAYOUT starts at OFFSET in it. */
static void emit_texts(struct insns *code, const struct value_layout *layout, u64 offset,
		       bool user_memory)
{
	struct label is_sound = { 0 };

	array__for_each(part, &layout->parts)
		emit_texts(code, part, offset + part->first_bit / 8, user_memory);
	if (layout->kind != LAYOUT_TEXT)
		return;
	/* The helper clears what it cannot read, and the rest must not be left from another hit. */
	emit_load(code, 8, R1, FP, PLACE_SLOT);
	emit_alu_imm(code, BPF_ADD, R1, (s32)layout->copy_offset);
	emit_const(code, R2, LAYOUT_TEXT_SIZE);
	emit_const(code, R3, 0);
	emit_call(code, BPF_FUNC_probe_read_kernel);
	emit_load(code, 8, R1, FP, PLACE_SLOT);
	emit_load(code, 8, FETCH_RESULT, R1, (int)(offset + layout->pointer_offset));
	emit_load(code, 8, FETCH_LENGTH, R1, (int)(offset + layout->length_offset));
	emit_alu_imm(code, BPF_ADD, R1, (s32)layout->copy_offset + 1);
	emit_counted(code, user_memory, LAYOUT_TEXT_SIZE - 1, false);
	emit_jump_if(code, BPF_JSGT, R0, 0, &is_sound);
	emit_const(code, R0, 0);
	label__bind(&is_sound, code);
	emit_load(code, 8, R1, FP, PLACE_SLOT);
	emit_store(code, 1, R1, (int)layout->copy_offset, R0);
}

/* Leaves the room for the elements cleared, the count after it, and in R2 how much to copy. */
static void emit_start_series(struct insns *code, s32 room)
{
	struct label fits = { 0 };

	emit_store(code, 8, FP, COPY_SLOT, FETCH_RESULT);
	emit_store(code, 8, FP, LENGTH_SLOT, FETCH_LENGTH);
	emit_alu(code, BPF_MOV, FETCH_RESULT, R1);
	emit_store(code, 8, FETCH_RESULT, room, FETCH_LENGTH);
	emit_const(code, R2, room);
	emit_const(code, R3, 0);
	emit_call(code, BPF_FUNC_probe_read_kernel);
	emit_alu(code, BPF_MOV, R1, FETCH_RESULT);
	emit_load(code, 8, FETCH_RESULT, FP, COPY_SLOT);
	emit_load(code, 8, R2, FP, LENGTH_SLOT);
	emit_jump_if(code, BPF_JLE, R2, room, &fits);
	emit_const(code, R2, room);
	label__bind(&fits, code);
}

/* A struct or an array with strings in it. SIZE is that of both together. */
static void emit_with_texts(struct insns *code, const struct probe_arg *arg,
			    const struct fetch *fetch, u32 size)
{
	struct label done = { 0 }, copied = { 0 };

	if (arg->style.layout->is_counted)
		emit_start_series(code, (s32)(arg->style.layout->nr_bits / 8));
	else
		emit_const(code, R2, (s64)arg->style.layout->nr_bits / 8);
	emit_alu(code, BPF_MOV, R3, FETCH_RESULT);
	emit_alu(code, BPF_MOV, FETCH_RESULT, R1);
	emit_call(code, reader(is_in_user_memory(arg, fetch)));
	emit_jump_if(code, BPF_JEQ, R0, 0, &copied);
	emit_const(code, R0, -EFAULT);
	emit_jump(code, &done);
	label__bind(&copied, code);
	emit_store(code, 8, FP, PLACE_SLOT, FETCH_RESULT);
	emit_store_imm(code, 1, FETCH_RESULT, (int)size, 0);
	emit_texts(code, arg->style.layout, 0, arg->type.kind == VALUE_USER_STRING);
	emit_const(code, R0, size + 1);
	label__bind(&done, code);
}

void emit_assemble(struct insns *code, const struct fetch_env *env, struct value_type type,
		   int holder, struct label *failed)
{
	emit_take_workspace(code, env, holder, failed);
	if (type.extent == STRING_LIST)
		emit_list(code, type.kind == VALUE_USER_STRING, failed);
	else
		emit_path(code, type.extent, failed);
}

static void emit_assembled(struct insns *code, const struct fetch_env *env, struct value_type type,
			   u32 room, bool as_c_string)
{
	struct label failed = { 0 }, done = { 0 };

	emit_store(code, 8, FP, COPY_SLOT, R1);
	emit_const(code, R1, 0);
	emit_store(code, 8, FP, HOLDER_SLOT, R1);
	emit_assemble(code, env, type, HOLDER_SLOT, &failed);
	emit_load(code, 8, R1, FP, COPY_SLOT);
	emit_counted(code, false, room, as_c_string);
	emit_jump(code, &done);
	label__bind(&failed, code);
	emit_const(code, R0, -EFAULT);
	label__bind(&done, code);
	emit_free_workspace(code, HOLDER_SLOT);
}

void emit_copy_value(struct insns *code, const struct fetch_env *env, const struct probe_arg *arg,
		     const struct fetch *fetch, u32 room, bool as_c_string)
{
	/* What a span has kept has its texts with it. */
	bool is_copy = fetch->ops.nr == 1 && fetch__uses(fetch, FETCH_SAVED);
	u32 whole_size =
		arg->style.layout && !is_copy ? value_layout__texts_end(arg->style.layout) : 0;

	if (fetch__uses(fetch, FETCH_COMM)) {
		emit_const(code, R2, min(room, (u32)TASK_COMM_LEN));
		emit_call(code, BPF_FUNC_get_current_comm);
		emit_const(code, R0, min(room, (u32)TASK_COMM_LEN));
	} else if (value_type__is_assembled(arg->type)) {
		emit_assembled(code, env, arg->type, room, as_c_string);
	} else if (whole_size && whole_size < room) {
		emit_with_texts(code, arg, fetch, whole_size);
	} else if (value_type__is_counted(arg->type)) {
		/* There is no room for the texts, and nothing else may be taken for them. */
		if (whole_size) {
			emit_alu_imm(code, BPF_XOR, FETCH_LENGTH, -1);
			room = min(room, (u32)(arg->style.layout->nr_bits / 8 + 1));
		}
		emit_counted(code, is_in_user_memory(arg, fetch), room, as_c_string);
	} else {
		emit_const(code, R2, probe_arg__string_size(arg, room));
		emit_alu(code, BPF_MOV, R3, FETCH_RESULT);
		emit_read_string(code, arg->type.kind == VALUE_USER_STRING);
	}
}

void emit_copy_bytes(struct insns *code, const struct probe_arg *arg, const struct fetch *fetch,
		     u32 room)
{
	struct label fits = { 0 }, failed = { 0 }, done = { 0 };

	emit_alu(code, BPF_MOV, R4, FETCH_LENGTH);
	emit_alu_imm(code, BPF_ARSH, R4, 63);
	emit_alu(code, BPF_XOR, FETCH_LENGTH, R4);
	emit_jump_if(code, BPF_JLE, FETCH_LENGTH, (s32)room, &fits);
	emit_const(code, FETCH_LENGTH, room);
	label__bind(&fits, code);
	emit_alu(code, BPF_MOV, R3, FETCH_RESULT);
	emit_alu(code, BPF_MOV, FETCH_RESULT, FETCH_LENGTH);
	emit_call(code, reader(is_in_user_memory(arg, fetch)));
	emit_jump_if(code, BPF_JNE, R0, 0, &failed);
	emit_alu(code, BPF_MOV, R0, FETCH_RESULT);
	emit_jump(code, &done);
	label__bind(&failed, code);
	emit_const(code, R0, -EFAULT);
	label__bind(&done, code);
}

/* No copy is longer than a page, so its first and last bytes are on all the pages that it has. */
static void emit_touch_counted(struct insns *code, struct label *done)
{
	struct label fits = { 0 };

	emit_jump_if(code, BPF_JSLE, FETCH_LENGTH, 0, done);
	emit_jump_if(code, BPF_JLT, FETCH_LENGTH, FORMAT_MAX_STRING_SIZE, &fits);
	emit_const(code, FETCH_LENGTH, FORMAT_MAX_STRING_SIZE - 1);
	label__bind(&fits, code);
	emit_store(code, 8, FP, LENGTH_SLOT, FETCH_LENGTH);
	emit_paging_read(code, 0, 1);
	emit_load(code, 8, R1, FP, LENGTH_SLOT);
	emit_alu(code, BPF_ADD, FETCH_RESULT, R1);
	emit_paging_read(code, -1, 1);
}

/* The start of a string is read to find out whether it goes on into the next page. */
static void emit_touch_string(struct insns *code, struct label *done)
{
	emit_paging_read(code, 0, 1);
	emit_jump_if(code, BPF_JNE, R0, 0, done);
	emit_sum(code, R1, FP, -TOUCH_STACK_SIZE);
	emit_const(code, R2, TOUCH_STACK_SIZE);
	emit_alu(code, BPF_MOV, R3, FETCH_RESULT);
	emit_read_string(code, true);
	/* It ended within what was read. */
	emit_alu_imm(code, BPF_SUB, R0, 1);
	emit_jump_if(code, BPF_JLT, R0, TOUCH_STACK_SIZE - 1, done);
	emit_paging_read(code, FORMAT_MAX_STRING_SIZE - 1, 1);
}

static void emit_touch_list(struct insns *code, struct label *done)
{
	int pointers = -TOUCH_STACK_SIZE - 8, nr_left = pointers - 8, counter = nr_left - 8;
	struct label next = { 0 };
	size_t loop;

	emit_store(code, 8, FP, pointers, FETCH_RESULT);
	emit_store(code, 8, FP, nr_left, FETCH_LENGTH);
	loop = emit_loop(code, counter, LIST_MAX_WORDS);
	emit_load(code, 8, R1, FP, nr_left);
	emit_jump_if(code, BPF_JEQ, R1, 0, done);
	emit_alu_imm(code, BPF_SUB, R1, 1);
	emit_store(code, 8, FP, nr_left, R1);
	emit_load(code, 8, FETCH_RESULT, FP, pointers);
	emit_sum(code, R1, FETCH_RESULT, sizeof(u64));
	emit_store(code, 8, FP, pointers, R1);
	emit_paging_read(code, 0, sizeof(u64));
	emit_load(code, 8, FETCH_RESULT, FP, -8);
	emit_jump_if(code, BPF_JEQ, FETCH_RESULT, 0, done);
	emit_touch_string(code, &next);
	label__bind(&next, code);
	emit_loop_end(code, counter, loop);
}

/* The value is where STRUCT_SLOT points, and SIZE_SLOT has its size. */
static void emit_touch_texts(struct insns *code, const struct value_layout *layout, u64 offset)
{
	struct label done = { 0 };

	array__for_each(part, &layout->parts)
		emit_touch_texts(code, part, offset + part->first_bit / 8);
	if (layout->kind != LAYOUT_TEXT)
		return;
	emit_load(code, 8, R1, FP, SIZE_SLOT);
	emit_jump_if(code, BPF_JLE, R1, (s32)offset, &done);
	emit_load(code, 8, FETCH_RESULT, FP, STRUCT_SLOT);
	emit_sum(code, R1, FP, -8);
	emit_const(code, R2, sizeof(u64));
	emit_sum(code, R3, FETCH_RESULT, (s64)(offset + layout->pointer_offset));
	emit_call(code, BPF_FUNC_probe_read_user);
	emit_load(code, 8, FETCH_RESULT, FP, -8);
	emit_paging_read(code, 0, 1);
	label__bind(&done, code);
}

void emit_touch_value(struct insns *code, const struct probe_arg *arg, const struct fetch *fetch)
{
	struct label done = { 0 };

	if (!is_in_user_memory(arg, fetch))
		return;
	emit_store(code, 8, FP, STRUCT_SLOT, FETCH_RESULT);
	if (arg->style.layout)
		emit_store(code, 8, FP, SIZE_SLOT, FETCH_LENGTH);
	if (arg->type.extent == STRING_LIST)
		emit_touch_list(code, &done);
	else if (value_type__is_counted(arg->type))
		emit_touch_counted(code, &done);
	else
		emit_touch_string(code, &done);
	label__bind(&done, code);
	if (arg->style.layout)
		emit_touch_texts(code, arg->style.layout, 0);
}
