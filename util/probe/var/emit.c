// SPDX-License-Identifier: GPL-2.0-only
#include "probe/var/emit.h"

#include "arch/abi.h"
#include "arch/regs.h"

#define UNSURE \
	"is optimized out: the probe has to stand beside the instruction at which it is known"
#define NOT_STORED "is not in its place yet at the function's entry"

void emit__fail(struct emitter *out, const char *reason)
{
	if (!emit__failed(out))
		fetch__set_missing(out->fetch, "it %s", reason);
}

static bool fold(enum fetch_code code, u64 a, u64 b, s64 *result)
{
	if (code == FETCH_ADD || code == FETCH_SUB)
		*result = code == FETCH_ADD ? a + b : a - b;
	else if (code == FETCH_AND || code == FETCH_OR)
		*result = code == FETCH_AND ? a & b : a | b;
	else if ((code == FETCH_SHL || code == FETCH_SHR) && b < 64)
		*result = code == FETCH_SHL ? a << b : a >> b;
	else if (code == FETCH_SAR && b < 64)
		*result = (s64)a >> b;
	else
		return false;
	return true;
}

/* The operation BACK places before the last, if it has this code. */
static struct fetch_op *recent(const struct emitter *out, size_t back, enum fetch_code code)
{
	size_t nr = out->fetch->ops.nr;

	return back < nr && out->fetch->ops.v[nr - 1 - back].code == code ?
		       &out->fetch->ops.v[nr - 1 - back] :
		       NULL;
}

static void put(struct emitter *out, enum fetch_code code, u32 size, s64 value)
{
	bool is_binary = code >= FETCH_ADD, pushes = code <= FETCH_PICK;
	struct fetch_op *a = recent(out, 1, FETCH_CONST), *b = recent(out, 0, FETCH_CONST);
	s64 needed = code == FETCH_PICK ? value + 1 : is_binary || code == FETCH_SWAP ? 2 : !pushes;

	if (out->depth < needed)
		emit__fail(out, "has a corrupt location");
	out->depth += pushes - (is_binary || code == FETCH_DROP);
	if (out->depth > FETCH_MAX_DEPTH || out->fetch->ops.nr >= FETCH_MAX_OPS)
		emit__fail(out, "takes too many steps to compute");
	if (emit__failed(out))
		return;
	if (is_binary && a && b && fold(code, a->value, b->value, &a->value))
		out->fetch->ops.nr--;
	else
		array__add(&out->fetch->ops, { code, size, value });
}

static void flush(struct emitter *out)
{
	s64 addend = out->addend;

	out->addend = 0;
	if (take_ptr(out->top_is_frame)) {
		if (addend < arch__entry_cfa_offset())
			emit__fail(out, NOT_STORED);
		put(out, FETCH_REG, 0, arch__sp_reg());
	}
	if (addend) {
		put(out, FETCH_CONST, 0, addend);
		put(out, FETCH_ADD, 0, 0);
	}
}

void emit__op(struct emitter *out, enum fetch_code code, s64 value)
{
	flush(out);
	put(out, code, 0, value);
}

void emit__with(struct emitter *out, enum fetch_code code, s64 value)
{
	emit__op(out, FETCH_CONST, value);
	emit__op(out, code, 0);
}

void emit__add(struct emitter *out, s64 value)
{
	out->addend = (u64)out->addend + value;
}

int emit__mark(struct emitter *out)
{
	flush(out);
	return out->depth;
}

void emit__pick_marked(struct emitter *out, int mark)
{
	emit__op(out, FETCH_PICK, emit__mark(out) - mark);
}

void emit__reg(struct emitter *out, u64 reg)
{
	if (reg > UINT16_MAX || arch__reg_offset(reg) < 0)
		emit__fail(out, arch__is_vector_reg(reg) ?
					EMIT_IN_VECTOR_REG :
					"is in a register that a probe cannot read");
	else if (regmask__has(out->unsure.regs, reg))
		emit__fail(out, UNSURE);
	emit__op(out, FETCH_REG, reg);
}

/* If the last operations cut the top to its low bits: how many those are. Else 0. */
static u32 last_cut(const struct emitter *out, bool *is_signed)
{
	const struct fetch_op *up = recent(out, 3, FETCH_CONST),
			      *down = recent(out, 1, FETCH_CONST);

	*is_signed = recent(out, 0, FETCH_SAR);
	if (!up || !down || up->value != down->value || (u64)up->value >= 64 ||
	    !recent(out, 2, FETCH_SHL) || !(*is_signed || recent(out, 0, FETCH_SHR)))
		return 0;
	return 64 - up->value;
}

void emit__extract(struct emitter *out, u32 first, u32 width, bool is_signed)
{
	bool is_plain = !out->addend && !out->top_is_frame, was_signed = false;
	u32 kept = is_plain ? last_cut(out, &was_signed) : 0;
	const struct fetch_op *read;

	if (kept >= first + width)
		out->fetch->ops.nr -= 4;
	else if (kept && !first && (is_signed || !was_signed))
		return;
	read = recent(out, 0, FETCH_READ_USER) ?: recent(out, 0, FETCH_READ_KERNEL);
	if (read && is_plain && !first && width >= 8 * read->size + is_signed)
		return;
	if (first + width < 64)
		emit__with(out, FETCH_SHL, 64 - first - width);
	if (width < 64)
		emit__with(out, is_signed ? FETCH_SAR : FETCH_SHR, 64 - width);
}

static void put_read(struct emitter *out, s64 offset, u32 size)
{
	struct fetch_op *base = recent(out, 0, FETCH_REG);
	bool is_unsure = out->unsure.has_unknown_store;

	for (u32 i = 0; i < out->unsure.nr_stores; i++) {
		const struct insn_store *store = &out->unsure.stores[i];
		bool has_same_base = base && base->value == store->base;

		if (has_same_base && offset == store->offset && size <= store->size &&
		    store->from_reg != NO_REG && !out->unsure.has_unknown_store) {
			base->value = store->from_reg;
			emit__extract(out, 0, 8 * size, false);
			return;
		}
		is_unsure |= !has_same_base || (offset + size > store->offset &&
						offset < store->offset + store->size);
	}
	if (is_unsure)
		emit__fail(out, UNSURE);
	put(out, out->user_memory ? FETCH_READ_USER : FETCH_READ_KERNEL, size, offset);
}

void emit__origins(struct emitter *out, const struct byte_origin *origins, u32 size)
{
	for (u32 at = 0, len; at < size; at += len) {
		const struct byte_origin *run = &origins[at];

		for (len = 1; at + len < size; len++)
			if (run[len].kind != run->kind || run[len].reg != run->reg ||
			    run[len].offset != run->offset + len)
				break;
		if (run->kind == ORIGIN_REG) {
			emit__reg(out, run->reg);
			emit__extract(out, 8 * run->offset, 8 * len, false);
		} else if (run->kind == ORIGIN_STACK) {
			emit__reg(out, arch__sp_reg());
			put_read(out, run->offset, len);
		} else {
			emit__fail(out,
				   run->kind == ORIGIN_VECTOR ? EMIT_IN_VECTOR_REG : NOT_STORED);
		}
		if (at) {
			emit__with(out, FETCH_SHL, 8 * at);
			emit__op(out, FETCH_OR, 0);
		}
	}
}

void emit__read(struct emitter *out, u32 size)
{
	const struct prologue *prologue = take_ptr(out->top_is_frame);
	struct byte_origin origins[8];
	s64 offset = out->addend;

	out->addend = 0;
	if (!size || size > ARRAY_SIZE(origins)) {
		emit__fail(out, "has a corrupt location");
	} else if (prologue) {
		for (u32 i = 0; i < size; i++)
			origins[i] = prologue__stack_origin(prologue, (u64)offset + i);
		emit__origins(out, origins, size);
	} else if (offset == (s32)offset) {
		put_read(out, offset, size);
	} else {
		emit__with(out, FETCH_ADD, offset);
		put_read(out, 0, size);
	}
}

void emit__future_frame(struct emitter *out, const struct prologue *prologue, s64 offset)
{
	flush(out);
	out->top_is_frame = prologue;
	out->addend = offset;
}

void emit__finish(struct emitter *out)
{
	flush(out);
	/* An expression may leave words under its result. */
	while (out->depth > 1 && !emit__failed(out)) {
		put(out, FETCH_SWAP, 0, 0);
		put(out, FETCH_DROP, 0, 0);
	}
	if (out->depth < 1)
		emit__fail(out, "has a corrupt location");
}
