// SPDX-License-Identifier: GPL-2.0-only
#include "loader/codegen/prefault-code.h"

#include "loader/codegen/frame.h"
#include "loader/codegen/hit-code.h"

/* An end needs its key at every hit, before the filter has decided. */
static bool is_key(const struct wrapping *wrapping, size_t arg)
{
	for (size_t i = 0; (wrapping->plan.joins & JOIN_SPAN) && i < wrapping->span.key->nr_parts;
	     i++) {
		if (wrapping->span.args->key[i] == arg)
			return true;
	}
	return false;
}

static bool is_tested(const struct wrapping *wrapping, size_t arg)
{
	return wrapping->query.is_tested && wrapping->query.is_tested[arg];
}

static bool is_string(const struct wrapping *wrapping, size_t arg)
{
	return value_type__is_string(wrapping->env.probe->args.v[arg].type);
}

/* A query that makes no samples leaves the fields alone. */
static bool needs_touch(const struct wrapping *wrapping, size_t arg)
{
	const struct probe_event *probe = wrapping->env.probe;
	bool makes_samples = !wrapping->query.is_body ||
			     (!wrapping->query.emit_row && wrapping->plan.emit != EMIT_SPAN_START);

	return (makes_samples || probe->args.v[arg].is_hidden) &&
	       probe_event__reads_user(probe, arg);
}

bool wrapping__needs_prefault(const struct wrapping *wrapping)
{
	for (size_t i = 0; wrapping->env.probe->is_user && i < wrapping->env.probe->args.nr; i++) {
		if (needs_touch(wrapping, i))
			return true;
	}
	return false;
}

bool wrapping__can_page_itself(const struct wrapping *wrapping)
{
	for (size_t i = 0; i < wrapping->env.probe->args.nr; i++) {
		if (wrapping->env.probe->args.v[i].is_hidden && is_string(wrapping, i) &&
		    !wrapping->env.probe->args.v[i].style.is_of_task)
			return false;
	}
	return wrapping->query.is_body &&
	       (wrapping->plan.emit == EMIT_TABLE_ROW ||
		wrapping->plan.emit == EMIT_KERNEL_SAMPLE) &&
	       !(wrapping->plan.joins & (JOIN_STACK | JOIN_STACK_ID | JOIN_BRANCHES));
}

bool wrapping__filters_in_prefault(const struct wrapping *wrapping)
{
	for (size_t i = 0; wrapping->query.emit_guess && i < wrapping->env.probe->args.nr; i++) {
		if (is_tested(wrapping, i) && probe_event__reads_user(wrapping->env.probe, i))
			return true;
	}
	return false;
}

void emit_take_verdict(struct insns *code, struct label *dropped)
{
	emit_call(code, BPF_FUNC_get_current_pid_tgid);
	emit_load(code, 8, R1, FRAME_COUNTERS, COUNTER(dropped_for));
	emit_alu(code, BPF_XOR, R0, R1);
	emit_jump_if(code, BPF_JEQ, R0, 0, dropped);
}

/* The filter brings in the pages of its numbers as it reads them, but may not get to them all. */
static void emit_touch_numbers(const struct wrapping *wrapping, struct insns *code)
{
	for (size_t i = 0; i < wrapping->env.probe->args.nr; i++) {
		if (is_tested(wrapping, i) && !is_string(wrapping, i))
			emit_hit_touch(wrapping, code, i);
	}
}

/* Goes on to DONE if the filter drops the hit. */
static void emit_verdict(const struct wrapping *wrapping, struct insns *code, struct label *done)
{
	struct label dropped = { 0 }, unsure = { 0 }, kept = { 0 };
	bool is_sure = true;

	for (size_t i = 0; i < wrapping->env.probe->args.nr; i++)
		is_sure &= !is_tested(wrapping, i) ||
			   !probe_event__needs_start(wrapping->env.probe, i);
	wrapping->query.emit_guess(wrapping, code, &dropped, &unsure);
	emit_jump(code, is_sure ? &kept : &unsure);
	label__bind(&dropped, code);
	if (wrapping->takes_verdicts) {
		emit_call(code, BPF_FUNC_get_current_pid_tgid);
		emit_store(code, 8, FRAME_COUNTERS, COUNTER(dropped_for), R0);
	}
	emit_jump(code, done);
	if (label__bind(&unsure, code))
		emit_touch_numbers(wrapping, code);
	label__bind(&kept, code);
}

void emit_prefault(const struct wrapping *wrapping, struct insns *code, struct label *done)
{
	size_t nr_args = wrapping->env.probe->args.nr;
	bool only_keys = true;

	for (size_t i = 0; i < nr_args; i++) {
		if (is_key(wrapping, i) || (is_tested(wrapping, i) && is_string(wrapping, i)))
			emit_hit_touch(wrapping, code, i);
		only_keys &=
			is_key(wrapping, i) ? !is_tested(wrapping, i) : !needs_touch(wrapping, i);
	}
	/* What only a kept hit needs is left alone at the others. */
	if (wrapping->query.emit_guess && !only_keys)
		emit_verdict(wrapping, code, done);
	for (size_t i = 0; i < nr_args; i++) {
		if (!is_key(wrapping, i) && !is_tested(wrapping, i) && needs_touch(wrapping, i))
			emit_hit_touch(wrapping, code, i);
	}
}
