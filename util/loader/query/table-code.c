// SPDX-License-Identifier: GPL-2.0-only
#include "loader/query/table-code.h"

#include "loader/asm/splice.h"
#include "loader/codegen/frame.h"
#include "loader/codegen/hit-code.h"
#include "loader/codegen/sample-code.h"
#include "loader/codegen/stack-code.h"
#include "loader/codegen/task-code.h"

#define VALUE FETCH_RESULT
#define KEY SAMPLE_SLOT
/* The map of rows, and then the row. */
#define ROWS R7
#define CELL R7

/* Words of the fetches' stack, which is free once the value has been read. */
#define PART_SLOT (-8)
#define TASK_SLOT (-16)

#define HEAD(name) ((int)offsetof(struct key_head, name))

/* A try fails only if another CPU has just set a new extreme, which the next try may not beat. */
#define EXTREME_TRIES 16

static u32 stack_size(const struct aggregate_map *table, const struct wrapping *wrapping)
{
	return probe_event__fetch_stack(wrapping->env.probe) + table->store->key_size;
}

static bool is_on_stack(const struct aggregate_map *table, const struct wrapping *wrapping)
{
	return wrapping->scratch >= stack_size(table, wrapping);
}

void aggregate_map__reserve_stack(const struct aggregate_map *table, struct wrapping *wrapping)
{
	struct wrapping trial = *wrapping;

	trial.scratch = max(trial.scratch, stack_size(table, wrapping));
	if (code__frame_size(-wrapping__struct_offset(&trial)) + trial.stack.subprograms <=
	    CODE_STACK_SIZE - (table->by_stack ? STACK_CODE_PAUSE_SIZE : 0))
		wrapping->scratch = trial.scratch;
}

/* Ends the code for one field: if it jumped to FAILED, this sets its bit. */
static void emit_failure(struct insns *code, size_t bit, struct label *failed)
{
	struct label done = { 0 };

	if (!failed->last)
		return;
	emit_jump(code, &done);
	label__bind(failed, code);
	emit_const(code, VALUE, 0);
	emit_load(code, 2, R1, KEY, HEAD(failed));
	emit_alu_imm(code, BPF_OR, R1, 1 << bit);
	emit_store(code, 2, KEY, HEAD(failed), R1);
	label__bind(&done, code);
}

static void emit_function(const struct wrapping *wrapping, struct insns *code)
{
	emit_site_address(code, &wrapping->env);
	if (!wrapping->env.probe->is_user) {
		emit_const(code, R1,
			   (s64)((u64)wrapping->bundle_index << TABLE_KERNEL_BUNDLE_SHIFT));
		emit_alu(code, BPF_XOR, VALUE, R1);
		return;
	}
	emit_alu_imm(code, BPF_AND, VALUE, TABLE_PAGE_BITS);
	emit_alu_imm(code, BPF_OR, VALUE, (s32)wrapping->bundle_index * (TABLE_PAGE_BITS + 1));
}

static void mark_bits(u8 *mask, u64 nr_mask_bits, u64 first_bit, u64 nr_bits)
{
	for (u64 bit = first_bit; bit < min(first_bit + nr_bits, nr_mask_bits); bit++)
		mask[bit / 8] |= 1 << bit % 8;
}

/* Sets in MASK the bits that are printed of PART, which starts at BIT. */
static void mark_shown(u8 *mask, u64 nr_mask_bits, const struct value_layout *part, u64 bit)
{
	const struct value_layout *element = part->parts.v;

	switch (part->kind) {
	case LAYOUT_ARRAY:
		for (u64 at = 0; element && element->nr_bits && at < part->nr_bits;
		     at += element->nr_bits)
			mark_shown(mask, nr_mask_bits, element, bit + at);
		break;
	case LAYOUT_SERIES:
	case LAYOUT_VARIANT:
	case LAYOUT_STRUCT:
		mark_bits(mask, nr_mask_bits, bit + part->tag_first_bit, part->tag_nr_bits);
		array__for_each(member, &part->parts)
			mark_shown(mask, nr_mask_bits, member, bit + member->first_bit);
		break;
	case LAYOUT_TEXT:
		break;
	default:
		mark_bits(mask, nr_mask_bits, bit, part->nr_bits);
	}
}

/* Clears a struct's padding, and the pointers to its texts, or equal values would fill the table.
 */
static void emit_clear_unshown(struct insns *code, const struct table_key *key)
{
	const struct value_layout *layout = key->value.arg.style.layout;
	__autofree u8 *mask = xzalloc(key->size);
	u64 nr_bits = min(layout->nr_bits, (u64)8 * key->size);

	mark_shown(mask, nr_bits, layout, 0);
	mark_bits(mask, 8 * key->size, nr_bits, 8 * key->size);
	for (u32 at = 0; at < key->size; at += sizeof(u64)) {
		s64 word;

		memcpy(&word, mask + at, sizeof(word));
		if (word == -1)
			continue;
		emit_load(code, 8, R1, KEY, (int)(key->offset + at));
		emit_const(code, R2, word);
		emit_alu(code, BPF_AND, R1, R2);
		emit_store(code, 8, KEY, (int)(key->offset + at), R1);
	}
}

static void emit_key(const struct wrapping *wrapping, struct insns *code,
		     const struct table_key *key, struct label *failed)
{
	const struct probe_event *probe = wrapping->env.probe;
	const struct probe_arg *arg = &key->value.arg;

	if (key->is_function) {
		if (probe->is_tracepoint)
			return;
		emit_function(wrapping, code);
		emit_store(code, 8, KEY, (int)key->offset, VALUE);
	} else if (value_type__is_string(arg->type)) {
		emit_hit_copy(wrapping, code, query_value__index(&key->value, probe), KEY,
			      (int)key->offset, key->room, failed);
		if (value_type__is_counted(arg->type))
			emit_store(code, 2, KEY, (int)(key->offset + key->room), R0);
		if (arg->style.layout)
			emit_clear_unshown(code, key);
	} else {
		emit_hit_value(wrapping, code, query_value__index(&key->value, probe), failed);
		emit_store(code, arg->type.size, KEY, (int)key->offset, VALUE);
	}
}

/* The kernel's addresses are the same for all, so they are not counted apart for each process. */
static void emit_process(struct insns *code, const struct fetch_env *env,
			 const struct aggregate_map *table)
{
	struct label is_user = { 0 }, done = { 0 };

	array__for_each(key, &table->keys) {
		if (key->value.arg.style.display != SHOW_SYMBOL)
			continue;
		emit_load(code, 8, R1, KEY, (int)key->offset);
		emit_jump_if(code, BPF_JSGT, R1, 0, &is_user);
	}
	emit_jump(code, &done);
	label__bind(&is_user, code);
	emit_task_value(code, env, TASK_PID, TASK_SLOT);
	emit_store(code, 8, KEY, (int)table->process_offset, VALUE);
	emit_sum(code, R1, KEY, table->process_offset + (s64)offsetof(struct key_process, comm));
	emit_const(code, R2, TASK_COMM_LEN);
	emit_call(code, BPF_FUNC_get_current_comm);
	label__bind(&done, code);
}

/* Leaves the value's magnitude in R4, and in R5 all ones if it is negative, or else 0. */
static void emit_magnitude(struct insns *code, const struct aggregate_map *table)
{
	emit_alu(code, BPF_MOV, R4, VALUE);
	emit_const(code, R5, 0);
	if (!aggregate_map__is_signed(table))
		return;
	emit_alu(code, BPF_MOV, R5, VALUE);
	emit_alu_imm(code, BPF_ARSH, R5, 63);
	emit_alu(code, BPF_XOR, R4, R5);
	emit_alu(code, BPF_SUB, R4, R5);
}

/* Leaves the number of bits of R4 in R0, and has no branch. */
static void emit_bit_count(struct insns *code)
{
	emit_const(code, R0, 0);
	emit_alu(code, BPF_MOV, R1, R4);
	for (s32 shift = 32; shift; shift /= 2) {
		emit_alu(code, BPF_MOV, R2, R1);
		emit_alu_imm(code, BPF_RSH, R2, shift);
		emit_alu_imm(code, BPF_NEG, R2, 0);
		emit_alu_imm(code, BPF_RSH, R2, 63);
		emit_alu_imm(code, BPF_MUL, R2, shift);
		emit_alu(code, BPF_RSH, R1, R2);
		emit_alu(code, BPF_ADD, R0, R2);
	}
	emit_alu(code, BPF_ADD, R0, R1);
}

/* Follows emit_bit_count(). A small value is not shifted, and so has a part of its own. */
static void emit_part(struct insns *code)
{
	emit_sum(code, R1, R0, -(AGGREGATE_PART_BITS + 1));
	emit_alu(code, BPF_MOV, R2, R1);
	emit_alu_imm(code, BPF_ARSH, R2, 63);
	emit_alu_imm(code, BPF_XOR, R2, -1);
	emit_alu(code, BPF_AND, R1, R2);
	emit_alu(code, BPF_RSH, R4, R1);
	emit_store(code, 8, FP, PART_SLOT, R4);
}

static void emit_bucket(struct insns *code, const struct aggregate_map *table)
{
	emit_magnitude(code, table);
	emit_bit_count(code);
	if (table->kind == AGGREGATE_STATS) {
		emit_part(code);
	} else if (aggregate_map__is_signed(table)) {
		/* A histogram has one bar for all that is negative, as if it were -1. */
		emit_alu(code, BPF_OR, R0, R5);
		emit_alu(code, BPF_XOR, R0, R5);
		emit_alu(code, BPF_SUB, R0, R5);
	}
	emit_alu_imm(code, BPF_AND, R5, AGGREGATE_LAST_POSITIVE);
	emit_alu(code, BPF_ADD, R0, R5);
	emit_store(code, 2, KEY, HEAD(bucket), R0);
}

/* BPF divides without a sign. For a negative value, ~(~value / step) is rounded down. */
static void emit_steps(struct insns *code, const struct aggregate_map *table)
{
	emit_magnitude(code, table);
	emit_alu(code, BPF_ADD, R4, R5);
	emit_const(code, R1, (s64)table->store->opts->step);
	emit_alu(code, BPF_DIV, R4, R1);
	emit_alu(code, BPF_XOR, R4, R5);
	emit_store(code, 8, KEY, (int)table->steps_offset, R4);
}

/* Leaves the value in VALUE. */
static void emit_row_key(const struct wrapping *wrapping, struct insns *code,
			 const struct aggregate_map *table)
{
	struct label failed = { 0 };

	for (u32 at = 0; at < table->store->key_size; at += sizeof(u64))
		emit_store_imm(code, 8, KEY, (int)at, 0);
	emit_store_imm(code, 4, KEY, HEAD(table), (s32)table->id);
	if (table->by_stack) {
		emit_load(code, 8, R1, FP, wrapping__slot(wrapping, FRAME_STACK_ID));
		emit_store(code, 8, KEY, (int)table->stack_offset, R1);
	}
	for (size_t i = 0; i < table->keys.nr; i++) {
		emit_key(wrapping, code, &table->keys.v[i], &failed);
		emit_failure(code, i, &failed);
	}
	if (table->process_offset)
		emit_process(code, &wrapping->env, table);
	if (table->kind == AGGREGATE_COUNT)
		return;
	emit_hit_value(wrapping, code, query_value__index(&table->value, wrapping->env.probe),
		       &failed);
	emit_failure(code, table->keys.nr, &failed);
	if (table->steps_offset)
		emit_steps(code, table);
	if (table->kind == AGGREGATE_STATS ||
	    (table->kind == AGGREGATE_HISTOGRAM && !table->steps_offset))
		emit_bucket(code, table);
	if (table->store->opts->is_profile) {
		emit_alu(code, BPF_MOV, R1, VALUE);
		emit_alu_imm(code, BPF_RSH, R1, 63);
		emit_store(code, 2, KEY, HEAD(bucket), R1);
	}
}

static void emit_map_call(struct insns *code, enum bpf_func_id helper)
{
	emit_alu(code, BPF_MOV, R1, ROWS);
	emit_alu(code, BPF_MOV, R2, KEY);
	emit_call(code, helper);
}

/* Replaces the start of the key by the index of its row. A value that was not read has bucket 0. */
static void emit_array_index(struct insns *code, const struct aggregate_map *table)
{
	u32 nr_rows = table->store->rows_per_table;

	emit_load(code, 2, R1, KEY, HEAD(failed));
	emit_alu_imm(code, BPF_MUL, R1, (s32)nr_rows - 1);
	emit_load(code, 2, R2, KEY, HEAD(bucket));
	emit_alu(code, BPF_ADD, R1, R2);
	emit_alu_imm(code, BPF_ADD, R1, (s32)(table->id * nr_rows));
	emit_store(code, 4, KEY, 0, R1);
}

/* Leaves the row in CELL, and adds it if need be. */
static void emit_find_row(struct insns *code, const struct aggregate_map *table,
			  struct label *no_room)
{
	const struct table_store *store = table->store;
	struct label found = { 0 }, done = { 0 };

	if (store->switch_fd >= 0) {
		emit_map(code, R1, store->switch_fd);
		emit_map_value(code, R2, store->blank_fd);
		emit_call(code, BPF_FUNC_map_lookup_elem);
		emit_jump_if(code, BPF_JEQ, R0, 0, no_room);
		emit_alu(code, BPF_MOV, ROWS, R0);
	} else {
		emit_map(code, ROWS, store->fd);
	}
	if (store->rows_per_table) {
		emit_array_index(code, table);
	} else {
		emit_map_call(code, BPF_FUNC_map_lookup_elem);
		emit_jump_if(code, BPF_JNE, R0, 0, &found);
		emit_map_value(code, R3, store->blank_fd);
		emit_const(code, R4, BPF_NOEXIST);
		emit_map_call(code, BPF_FUNC_map_update_elem);
	}
	emit_map_call(code, BPF_FUNC_map_lookup_elem);
	emit_jump_if(code, BPF_JEQ, R0, 0, no_room);
	if (table->process_offset) {
		emit_alu(code, BPF_MOV, CELL, R0);
		emit_call(code, BPF_FUNC_ktime_get_ns);
		emit_store(code, 8, CELL, offsetof(struct cell, first_ns), R0);
		emit_jump(code, &done);
	}
	label__bind(&found, code);
	emit_alu(code, BPF_MOV, CELL, R0);
	label__bind(&done, code);
}

/* Raises the word at OFFSET of the row to R4, atomically. Usually that takes only a load. */
static void emit_raise(struct insns *code, s16 offset, struct label *outrun)
{
	emit_load(code, 8, R0, CELL, offset);
	emit_const(code, R3, EXTREME_TRIES);
	emit(code, BPF_JMP | BPF_JGE | BPF_X, R0, R4, 6, 0);
	emit_alu(code, BPF_MOV, R1, R0);
	emit(code, BPF_STX | BPF_ATOMIC | BPF_DW, CELL, R4, offset, BPF_CMPXCHG);
	emit(code, BPF_JMP | BPF_JEQ | BPF_X, R0, R1, 3, 0);
	emit_alu_imm(code, BPF_SUB, R3, 1);
	emit(code, BPF_JMP | BPF_JNE | BPF_K, R3, R0, -6, 0);
	emit_jump(code, outrun);
}

/* The count comes last, so that the extremes that a reader finds are those of its hits at least. */
static void emit_stats(struct insns *code, const struct aggregate_map *table, struct label *outrun)
{
	emit_magnitude(code, table);
	emit_raise(code, offsetof(struct stats_cell, most), outrun);
	emit_alu_imm(code, BPF_XOR, R4, -1);
	emit_raise(code, offsetof(struct stats_cell, not_least), outrun);
	emit_load(code, 8, R2, FP, PART_SLOT);
	emit_alu_imm(code, BPF_AND, R2, AGGREGATE_NR_PARTS - 1);
	emit_alu_imm(code, BPF_MUL, R2, sizeof(u64));
	emit_alu(code, BPF_ADD, R2, CELL);
	emit_increment(code, R2, offsetof(struct stats_cell, parts));
}

static void emit_add_value(struct insns *code, const struct aggregate_map *table)
{
	struct label added = { 0 };

	emit(code, BPF_STX | BPF_ATOMIC | BPF_DW, CELL, VALUE, offsetof(struct cell, sum), BPF_ADD);
	emit_alu(code, BPF_MOV, R1, VALUE);
	emit_alu_imm(code, aggregate_map__is_signed(table) ? BPF_ARSH : BPF_RSH, R1, 32);
	emit_jump_if(code, BPF_JEQ, R1, 0, &added);
	emit(code, BPF_STX | BPF_ATOMIC | BPF_DW, CELL, R1, offsetof(struct cell, upper_sum),
	     BPF_ADD);
	label__bind(&added, code);
}

static void emit_count_lost(const struct wrapping *wrapping, struct insns *code, struct label *lost)
{
	struct label done = { 0 };

	emit_jump(code, &done);
	label__bind(lost, code);
	emit_rare_count(code, wrapping->state, wrapping->counters, COUNTER(no_room));
	label__bind(&done, code);
}

void emit_table_update(const struct wrapping *wrapping, struct insns *code,
		       const struct aggregate_map *table)
{
	struct label no_slot = { 0 }, no_room = { 0 };

	if (table->by_stack)
		emit_stack_id(wrapping, code);
	if (is_on_stack(table, wrapping))
		emit_sum(code, KEY, FP, -(s64)stack_size(table, wrapping));
	else
		emit_take_slot(wrapping, code, &no_slot);
	emit_row_key(wrapping, code, table);
	emit_find_row(code, table, &no_room);
	if (table->kind == AGGREGATE_STATS)
		emit_stats(code, table, &no_room);
	else
		emit_increment(code, CELL, offsetof(struct cell, count));
	if (table->kind != AGGREGATE_COUNT)
		emit_add_value(code, table);
	emit_count_lost(wrapping, code, &no_room);
	if (is_on_stack(table, wrapping))
		return;
	emit_free_slot(code);
	emit_count_lost(wrapping, code, &no_slot);
}
