// SPDX-License-Identifier: GPL-2.0-only
#include "loader/codegen/sample-code.h"

#include "arch/regs.h"
#include "loader/codegen/copy-code.h"
#include "loader/codegen/frame.h"
#include "loader/codegen/hit-code.h"
#include "loader/shared/format.h"

#define RAW SAMPLE_SLOT

static int mask_offset(const struct probe_event *probe)
{
	return (int)format__arg_offset(probe, probe_event__nr_fields(probe));
}

void emit_take_slot(const struct wrapping *wrapping, struct insns *code, struct label *none)
{
	struct label taken = { 0 };

	emit_call(code, BPF_FUNC_get_smp_processor_id);
	emit_jump_if(code, BPF_JGE, R0, (s32)wrapping->state->nr_cpus, none);
	emit_alu_imm(code, BPF_MUL, R0, (s32)(PROLOGUE_SLOTS_PER_CPU * wrapping->slot_size));
	emit_map_value(code, RAW, wrapping->maps.slots);
	emit_alu(code, BPF_ADD, RAW, R0);
	for (int i = 0; i < PROLOGUE_SLOTS_PER_CPU; i++) {
		emit_alu_imm(code, BPF_ADD, RAW,
			     i ? (s32)wrapping->slot_size : PROLOGUE_SLOT_HEADER);
		emit_const(code, R1, 1);
		emit(code, BPF_STX | BPF_ATOMIC | BPF_DW, RAW, R1, -PROLOGUE_SLOT_HEADER, BPF_XCHG);
		emit_jump_if(code, BPF_JEQ, R1, 0, &taken);
	}
	emit_jump(code, none);
	label__bind(&taken, code);
}

void emit_free_slot(struct insns *code)
{
	emit_store_imm(code, 8, RAW, -PROLOGUE_SLOT_HEADER, 0);
}

/* The mask stays in the sample, where the verifier does not follow its many values. */
static void emit_mark_failed(const struct probe_event *probe, struct insns *code, size_t arg)
{
	emit_set_bit(code, RAW, mask_offset(probe), arg);
}

/* Leaves the value in FETCH_RESULT, 0 if it cannot be read. */
static void emit_late_fetch(const struct wrapping *wrapping, struct insns *code,
			    const struct fetch *fetch, size_t arg)
{
	const struct probe_event *probe = wrapping->env.probe;
	struct label failed = { 0 }, done = { 0 };

	if (fetch->ops.nr)
		emit_fetch(code, &wrapping->env, fetch, probe->args.v[arg].type, &failed);
	if (failed.last)
		emit_jump(code, &done);
	if (label__bind(&failed, code) || !fetch->ops.nr) {
		emit_mark_failed(probe, code, arg);
		emit_const(code, FETCH_RESULT, 0);
	}
	label__bind(&done, code);
}

static void emit_string_place(const struct wrapping *wrapping, struct insns *code)
{
	emit_load(code, 8, R1, FP, wrapping__slot(wrapping, FRAME_SAMPLE_SIZE));
	emit_alu(code, BPF_ADD, R1, RAW);
}

/* Appends the string; an empty one if it cannot be read. */
static void emit_string(const struct wrapping *wrapping, struct insns *code,
			const struct fetch *fetch, size_t arg)
{
	const struct probe_event *probe = wrapping->env.probe;
	const struct probe_arg *text = &probe->args.v[arg];
	int size_slot = wrapping__slot(wrapping, FRAME_SAMPLE_SIZE);
	struct label failed = { 0 }, done = { 0 };

	if (fetch->ops.nr) {
		if (wrapping__fetches_early(wrapping, arg) && text->type.extent == STRING_TO_NUL)
			emit_load(code, 8, FETCH_RESULT, FP,
				  wrapping__slot(wrapping, FRAME_FIRST_ARG + arg));
		else
			emit_fetch(code, &wrapping->env, fetch, text->type, &failed);
		emit_string_place(wrapping, code);
		emit_copy_value(code, &wrapping->env, text, fetch, format__string_size(probe),
				false);
		/* The verifier takes this way first, and then finds the other one covered by it. */
		emit_jump_if(code, BPF_JSLE, R0, 0, &failed);
		emit_jump(code, &done);
	}
	label__bind(&failed, code);
	emit_mark_failed(probe, code, arg);
	emit_string_place(wrapping, code);
	emit_store_imm(code, 1, R1, 0, 0);
	emit_const(code, R0, 1);
	label__bind(&done, code);
	emit_load(code, 8, R1, FP, size_slot);
	emit_store(code, 2, RAW, (int)format__arg_offset(probe, arg), R1);
	emit_store(code, 2, RAW, (int)format__arg_offset(probe, arg) + 2, R0);
	emit_alu(code, BPF_ADD, R1, R0);
	emit_store(code, 8, FP, size_slot, R1);
}

static void emit_fields(struct insns *code, const struct probe_site *variant, const void *arg)
{
	const struct wrapping *wrapping = arg;
	const struct probe_event *probe = wrapping->env.probe;

	for (size_t i = 0; i < probe_event__nr_fields(probe); i++) {
		struct value_type type = probe->args.v[i].type;

		if (value_type__is_string(type)) {
			emit_string(wrapping, code, &variant->fetches[i], i);
			continue;
		}
		if (wrapping__fetches_early(wrapping, i))
			emit_load(code, 8, FETCH_RESULT, FP,
				  wrapping__slot(wrapping, FRAME_FIRST_ARG + i));
		else
			emit_late_fetch(wrapping, code, &variant->fetches[i], i);
		emit_store(code, type.size, RAW, (int)format__arg_offset(probe, i), FETCH_RESULT);
	}
}

static void emit_header(const struct wrapping *wrapping, struct insns *code)
{
	u8 flags = (wrapping->bundle && wrapping->bundle->at_entry ? FORMAT_FLAG_AT_ENTRY : 0) |
		   (wrapping->env.is_linked_kprobe ? FORMAT_FLAG_LINKED : 0);
	const struct probe_event *probe = wrapping->env.probe;

	emit_store_imm(code, 8, RAW, 0, 0);
	if (flags)
		emit_store_imm(code, 1, RAW, FORMAT_FLAGS_OFFSET, flags);
	if (wrapping->bundle && wrapping->bundle->rank)
		emit_store_imm(code, 1, RAW, FORMAT_RANK_OFFSET, (u8)wrapping->bundle->rank);
	if (probe->is_tracepoint)
		emit_const(code, FETCH_RESULT, 0);
	else
		emit_site_address(code, &wrapping->env);
	emit_store(code, 8, RAW, FORMAT_ADDRESS_OFFSET, FETCH_RESULT);
	if (probe_event__has_return_field(probe)) {
		emit_return_address(code, &wrapping->env);
		emit_store(code, 8, RAW, FORMAT_ADDRESS_OFFSET + 8, FETCH_RESULT);
	}
	emit_load(code, 8, R1, FP, wrapping__slot(wrapping, FRAME_FAILED));
	emit_alu_imm(code, BPF_AND, R1, FRAME_FIRST_ARGS_MASK);
	emit_store(code, 8, RAW, mask_offset(probe), R1);
	emit_const(code, R1, format__fixed_size(probe));
	emit_store(code, 8, FP, wrapping__slot(wrapping, FRAME_SAMPLE_SIZE), R1);
}

/* Leaves the size in R5. */
static void emit_probe_record(const struct wrapping *wrapping, struct insns *code)
{
	struct label counted = { 0 };

	emit_header(wrapping, code);
	emit_for_site(wrapping, code, emit_fields, wrapping);

	emit_jump_if_counted(wrapping, code, &counted);
	emit_load(code, 8, R1, RAW, mask_offset(wrapping->env.probe));
	emit_const(code, R2, (s64)~wrapping->env.probe->absent_fields);
	emit_alu(code, BPF_AND, R1, R2);
	emit_jump_if(code, BPF_JEQ, R1, 0, &counted);
	emit_increment(code, FRAME_COUNTERS, COUNTER(failed_reads));
	label__bind(&counted, code);
	emit_load(code, 8, R5, FP, wrapping__slot(wrapping, FRAME_SAMPLE_SIZE));
}

/* Raises R2 to the end of the data that LINK leads to. */
static void emit_link_end(struct insns *code, const struct tracepoint_link *link)
{
	emit_load(code, 2, R1, FRAME_CTX, (int)link->offset);
	emit_load(code, 2, R3, FRAME_CTX, (int)link->offset + 2);
	emit_alu(code, BPF_ADD, R1, R3);
	if (link->is_relative)
		emit_alu_imm(code, BPF_ADD, R1, (s32)(link->offset + sizeof(u32)));
	emit(code, BPF_JMP | BPF_JLE | BPF_X, R1, R2, 1, 0);
	emit_alu(code, BPF_MOV, R2, R1);
}

/* Appends a system call's strings, and leaves the size in FETCH_RESULT. One that fails is empty. */
static void emit_texts(const struct tracepoint_layout *layout, struct insns *code)
{
	emit_const(code, FETCH_RESULT, tracepoint_layout__text_field(layout, layout->texts.nr));
	for (size_t i = 0; i < layout->texts.nr; i++) {
		int field = (int)tracepoint_layout__text_field(layout, i);
		struct label was_read = { 0 };

		emit_alu(code, BPF_MOV, R1, RAW);
		emit_alu(code, BPF_ADD, R1, FETCH_RESULT);
		emit_const(code, R2, TRACEPOINT_TEXT_SIZE);
		emit_load(code, 8, R3, FRAME_CTX, (int)layout->texts.v[i]);
		emit_read_string(code, true);
		emit_jump_if(code, BPF_JSGT, R0, 0, &was_read);
		emit_const(code, R0, 0);
		label__bind(&was_read, code);
		emit_store(code, 2, RAW, field, FETCH_RESULT);
		emit_store(code, 2, RAW, field + 2, R0);
		emit_alu(code, BPF_ADD, FETCH_RESULT, R0);
	}
}

/*
 * Leaves the size in R5. The common fields are written anew, because in the context the kernel has
 * replaced them with a pointer.
 */
static void emit_tracepoint_record(const struct tracepoint_layout *layout, struct insns *code)
{
	struct label fits = { 0 };

	emit_const(code, R2, layout->fixed_size);
	array__for_each(link, &layout->links)
		emit_link_end(code, link);
	if (layout->links.nr) {
		emit_jump_if(code, BPF_JLE, R2, TRACEPOINT_MAX_SIZE, &fits);
		emit_const(code, R2, TRACEPOINT_MAX_SIZE);
		label__bind(&fits, code);
	}
	emit_alu(code, BPF_MOV, FETCH_RESULT, R2);
	emit_alu(code, BPF_MOV, R1, RAW);
	emit_alu(code, BPF_MOV, R3, FRAME_CTX);
	emit_call(code, BPF_FUNC_probe_read_kernel);
	if (layout->texts.nr)
		emit_texts(layout, code);
	emit_call(code, BPF_FUNC_get_current_pid_tgid);
	emit_store_imm(code, 4, RAW, 0, 0);
	emit_store(code, 4, RAW, FORMAT_PID_OFFSET, R0);
	emit_alu(code, BPF_MOV, R5, FETCH_RESULT);
}

void emit_sample(const struct wrapping *wrapping, struct insns *code)
{
	struct label lost = { 0 };

	emit_load(code, 8, FRAME_CTX, FP, wrapping__slot(wrapping, FRAME_SAVED_CTX));
	emit_take_slot(wrapping, code, &lost);
	if (wrapping->plan.emit == EMIT_RECORD_COPY)
		emit_tracepoint_record(wrapping->layout, code);
	else
		emit_probe_record(wrapping, code);
	emit_alu(code, BPF_MOV, R1, FRAME_CTX);
	emit_map(code, R2, wrapping->maps.output);
	emit_const(code, R3, BPF_F_CURRENT_CPU);
	emit_alu(code, BPF_MOV, R4, RAW);
	emit_call(code, BPF_FUNC_perf_event_output);
	emit_free_slot(code);
	label__bind(&lost, code);
}
