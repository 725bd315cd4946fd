// SPDX-License-Identifier: GPL-2.0-only
#include "loader/codegen/hit-code.h"

#include "loader/codegen/copy-code.h"
#include "loader/codegen/frame.h"

struct hit_request {
	const struct wrapping *wrapping;
	size_t arg;
	struct label *failed;
	enum {
		HIT_FETCH,
		HIT_COPY,
		HIT_TOUCH
	} action;
	enum insn_reg base;
	int offset;
	u32 room;
};

void emit_for_site(const struct wrapping *wrapping, struct insns *code, bundle_variant_fn *fn,
		   const void *arg)
{
	if (wrapping->bundle)
		bundle__emit_dispatch(wrapping->bundle, code, FRAME_CTX, fn, arg);
	else
		fn(code, wrapping->env.probe->sites.v, arg);
}

static void emit_variant(struct insns *code, const struct probe_site *variant, const void *data)
{
	const struct hit_request *request = data;
	const struct probe_arg *arg = &request->wrapping->env.probe->args.v[request->arg];
	const struct fetch *fetch = &variant->fetches[request->arg];

	if (!fetch->ops.nr) {
		/* The verifier refuses code that no jump leads to, but not one that is never taken.
		 */
		emit_const(code, FETCH_RESULT, 0);
		emit_jump_if(code, BPF_JEQ, FETCH_RESULT, 0, request->failed);
		return;
	}
	emit_fetch(code, &request->wrapping->env, fetch, arg->type, request->failed);
	if (request->action == HIT_TOUCH && value_type__is_string(arg->type))
		emit_touch_value(code, arg, fetch);
	if (request->action != HIT_COPY)
		return;
	emit_sum(code, R1, request->base, request->offset);
	emit_copy_value(code, &request->wrapping->env, arg, fetch, request->room, false);
	emit_jump_if(code, BPF_JSLE, R0, 0, request->failed);
}

void emit_hit_fetch(const struct wrapping *wrapping, struct insns *code, size_t arg,
		    struct label *failed)
{
	emit_for_site(wrapping, code, emit_variant,
		      &(struct hit_request){ .wrapping = wrapping, .arg = arg, .failed = failed });
}

void emit_hit_value(const struct wrapping *wrapping, struct insns *code, size_t arg,
		    struct label *failed)
{
	if (wrapping->is_prefault || !wrapping__fetches_early(wrapping, arg) ||
	    value_type__is_string(wrapping->env.probe->args.v[arg].type)) {
		emit_hit_fetch(wrapping, code, arg, failed);
		return;
	}
	emit_load(code, 8, R1, FP, wrapping__slot(wrapping, FRAME_FAILED));
	emit_jump_if(code, BPF_JSET, R1, 1 << arg, failed);
	emit_load(code, 8, FETCH_RESULT, FP, wrapping__slot(wrapping, FRAME_FIRST_ARG + arg));
}

void emit_hit_copy(const struct wrapping *wrapping, struct insns *code, size_t arg,
		   enum insn_reg base, int offset, u32 room, struct label *failed)
{
	emit_for_site(wrapping, code, emit_variant,
		      &(struct hit_request){ wrapping, arg, failed, HIT_COPY, base, offset, room });
}

void emit_hit_touch(const struct wrapping *wrapping, struct insns *code, size_t arg)
{
	struct label done = { 0 };

	if (!probe_event__reads_user(wrapping->env.probe, arg))
		return;
	emit_for_site(
		wrapping, code, emit_variant,
		&(struct hit_request){
			.wrapping = wrapping, .arg = arg, .failed = &done, .action = HIT_TOUCH });
	label__bind(&done, code);
}

void emit_failed_read(const struct wrapping *wrapping, struct insns *code)
{
	int failed_slot = wrapping__slot(wrapping, FRAME_FAILED);
	struct label counted = { 0 };

	emit_jump_if_counted(wrapping, code, &counted);
	emit_rare_count(code, wrapping->state, wrapping->counters, COUNTER(failed_reads));
	label__bind(&counted, code);
	emit_set_bit(code, FP, failed_slot, FRAME_FAILED_LATE);
}

bool probe_event__needs_start(const struct probe_event *probe, size_t arg)
{
	array__for_each(site, &probe->sites) {
		if (fetch__uses(&site->fetches[arg], FETCH_SAVED) ||
		    fetch__uses(&site->fetches[arg], FETCH_DURATION) ||
		    fetch__uses(&site->fetches[arg], FETCH_COMPUTED))
			return true;
	}
	return false;
}

bool probe_event__reads_user(const struct probe_event *probe, size_t arg)
{
	array__for_each(site, &probe->sites) {
		if (fetch__reads_user(&site->fetches[arg], probe->args.v[arg].type))
			return !probe_event__needs_start(probe, arg);
	}
	return false;
}
