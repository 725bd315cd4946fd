// SPDX-License-Identifier: GPL-2.0-only
#include "loader/codegen/arg-code.h"

#include "arch/tags.h"
#include "kernel/procfs.h"
#include "loader/codegen/branch-code.h"
#include "loader/codegen/copy-code.h"
#include "loader/codegen/frame.h"
#include "loader/codegen/hit-code.h"

/* For a member that is an array or a struct. */
static void emit_block(const struct wrapping *wrapping, struct insns *code,
		       const struct fetch *fetch, size_t index, struct label *failed)
{
	const struct probe_event *probe = wrapping->env.probe;
	const struct named_member *member = by_name__member_of(wrapping->by_name, probe, index);
	const struct probe_arg *arg = &probe->args.v[index];
	int base = wrapping__struct_offset(wrapping);

	emit_sum(code, R1, FP, base + (int)member->offset);
	if (probe_arg__is_bytes(arg))
		emit_copy_bytes(code, arg, fetch, member->size);
	else
		emit_copy_value(code, &wrapping->env, arg, fetch, member->size, true);
	emit_jump_if(code, BPF_JSLT, R0, 0, failed);
	if (!member->length_size)
		return;
	/* The helper for the task's name gives no length. That of any text counts its NUL. */
	if (fetch__uses(fetch, FETCH_COMM)) {
		emit_sum(code, R1, FP, -TASK_COMM_LEN);
		emit_const(code, R2, TASK_COMM_LEN);
		emit_sum(code, R3, FP, base + (int)member->offset);
		emit_call(code, BPF_FUNC_probe_read_str);
	}
	if (!probe_arg__is_bytes(arg))
		emit_alu_imm(code, BPF_SUB, R0, 1);
	emit_store(code, member->length_size, FP, base + (int)member->length_offset, R0);
}

static void emit_argument(const struct wrapping *wrapping, struct insns *code,
			  const struct fetch *fetch, size_t arg)
{
	const struct named_member *member =
		by_name__member_of(wrapping->by_name, wrapping->env.probe, arg);
	struct label failed = { 0 }, done = { 0 };

	if (fetch->ops.nr)
		emit_fetch(code, &wrapping->env, fetch, wrapping->env.probe->args.v[arg].type,
			   &failed);
	if (fetch->ops.nr && member && member->kind != MEMBER_WORD)
		emit_block(wrapping, code, fetch, arg, &failed);
	if (failed.last)
		emit_jump(code, &done);
	if (label__bind(&failed, code) || !fetch->ops.nr) {
		emit_set_bit(code, FP, wrapping__slot(wrapping, FRAME_FAILED), arg);
		emit_const(code, FETCH_RESULT, 0);
	}
	label__bind(&done, code);
	if (arg < PROLOGUE_MAX_ARGS)
		emit_store(code, 8, FP, wrapping__slot(wrapping, FRAME_FIRST_ARG + arg),
			   FETCH_RESULT);
	if (member && member->kind == MEMBER_WORD)
		emit_store(code, member->size, FP,
			   wrapping__struct_offset(wrapping) + (int)member->offset, FETCH_RESULT);
}

static void emit_variant(struct insns *code, const struct probe_site *variant, const void *arg)
{
	const struct wrapping *wrapping = arg;

	for (size_t i = 0; i < probe_event__nr_inputs(wrapping->env.probe); i++) {
		const struct fetch *fetch = &variant->fetches[i];
		/*
		 * The kernel's sample hides a failed read, so the prologue reads too, to count it.
		 */
		bool to_check = wrapping->plan.emit == EMIT_KERNEL_SAMPLE && fetch->ops.nr != 1;

		if (wrapping__fetches_early(wrapping, i) || to_check ||
		    by_name__member_of(wrapping->by_name, wrapping->env.probe, i))
			emit_argument(wrapping, code, fetch, i);
	}
}

struct kernel_reads {
	struct fetch_env env;
	struct label *failed;
};

static void emit_kernel_reads(struct insns *code, const struct probe_site *variant, const void *arg)
{
	const struct kernel_reads *reads = arg;
	const struct probe_event *probe = reads->env.probe;

	for (size_t i = 0; i < probe_event__nr_fields(probe); i++) {
		const struct fetch *fetch = &variant->fetches[i];

		if (fetch__uses(fetch, FETCH_READ_USER) || fetch__uses(fetch, FETCH_READ_KERNEL))
			emit_fetch(code, &reads->env, fetch, probe->args.v[i].type, reads->failed);
	}
}

/*
 * The program gets the values behind tagged pointers, but the kernel may fail to read them for its
 * own sample. That is a failed read too. Goes on to SOUND if there is none of either kind.
 */
static void emit_jump_if_sound(const struct wrapping *wrapping, struct insns *code,
			       struct label *sound)
{
	struct label failed = { 0 };
	struct kernel_reads reads = { wrapping->env, &failed };

	emit_load(code, 8, R2, FP, wrapping__slot(wrapping, FRAME_FAILED));
	if (!arch__pointer_tag_bits() || wrapping->plan.emit != EMIT_KERNEL_SAMPLE ||
	    !wrapping->env.probe || !wrapping->env.probe->args.nr) {
		emit_jump_if(code, BPF_JEQ, R2, 0, sound);
		return;
	}
	emit_jump_if(code, BPF_JNE, R2, 0, &failed);
	reads.env.mimics_tracefs = true;
	emit_for_site(wrapping, code, emit_kernel_reads, &reads);
	emit_load(code, 8, R2, FP, wrapping__slot(wrapping, FRAME_FAILED));
	emit_jump(code, sound);
	label__bind(&failed, code);
	emit_load(code, 8, R2, FP, wrapping__slot(wrapping, FRAME_FAILED));
}

/*
 * A zero that the verifier does not know. What starts from it covers every later value, so the
 * verifier does not go through the program once for each combination of failures.
 */
static void emit_unknown_zero(struct insns *code, enum insn_reg dst)
{
	emit_load(code, 8, dst, FRAME_BLOCK, offsetof(struct state_block, zero));
}

/* Leaves the mask of failures in R2. */
static void emit_fetches(const struct wrapping *wrapping, struct insns *code)
{
	int failed_slot = wrapping__slot(wrapping, FRAME_FAILED);
	struct label sound = { 0 };

	emit_unknown_zero(code, R2);
	emit_store(code, 8, FP, failed_slot, R2);
	for (u32 at = 0; at < wrapping->by_name->size; at += 8) {
		emit_unknown_zero(code, R2);
		emit_store(code, 8, FP, wrapping__struct_offset(wrapping) + (int)at, R2);
	}
	if ((wrapping->plan.joins & JOIN_BRANCHES) && wrapping->by_name->size)
		emit_branch_members(wrapping, code);
	if (wrapping->env.probe)
		emit_for_site(wrapping, code, emit_variant, wrapping);
	if (!wrapping__counts_early_failures(wrapping))
		return;
	emit_jump_if_sound(wrapping, code, &sound);
	emit_count_for_target(wrapping, code, COUNTER(failed_reads));
	label__bind(&sound, code);
}

void emit_arguments(const struct wrapping *wrapping, struct insns *code)
{
	const struct probe_event *probe = wrapping->env.probe;
	size_t nr_args = probe ? min(probe_event__nr_fields(probe), (size_t)PROLOGUE_MAX_ARGS) : 0;
	const struct by_name *by_name = wrapping->by_name;
	struct label sound = { 0 };

	if ((!probe || !probe->args.nr) && !by_name->size) {
		emit_const(code, R2, 0);
		return;
	}
	emit_fetches(wrapping, code);
	if (wrapping->query.is_body)
		return;
	if (by_name->size) {
		if (by_name->err.size)
			emit_store(code, by_name->err.size, FP,
				   wrapping__struct_offset(wrapping) + (int)by_name->err.offset,
				   R2);
		emit_sum(code, R2, FP, wrapping__struct_offset(wrapping));
		if (by_name->computed_offset)
			emit_sum(code, R3, FP, wrapping->env.computed_offset);
		return;
	}
	emit_alu_imm(code, BPF_AND, R2, FRAME_FIRST_ARGS_MASK);
	emit_jump_if(code, BPF_JEQ, R2, 0, &sound);
	emit_const(code, R2, 1);
	label__bind(&sound, code);
	for (size_t i = 0; i < nr_args; i++)
		emit_load(code, 8, R3 + i, FP, wrapping__slot(wrapping, FRAME_FIRST_ARG + i));
}
