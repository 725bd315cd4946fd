// SPDX-License-Identifier: GPL-2.0-only
/*
 * A compiler drops the stores that nothing reads, yet still says that the whole variable is on the
 * stack. A fetch then reads whatever was left there. This looks for the store in the function that
 * owns the slot. Once an address has been taken, anything may have been stored, so a doubt is
 * raised only where the code shows that nothing was.
 */
#include "probe/doubt/dead-stores.h"

#include "arch/abi.h"
#include "arch/jumps.h"
#include "arch/regs.h"
#include "arch/stack.h"
#include "dwarf/producer.h"
#include "probe/code/body.h"
#include "probe/var/site-frame.h"

#define MAX_INSNS_TO_CALL 32
#define MAX_CALLERS 64

/* Bytes of the stack, counted from the CFA: the function's own are below it. */
struct stack_slot {
	s64 start, size;
};

struct access {
	u32 insn;
	struct stack_use use; /* with its offset from the CFA */
};

DEFINE_ARRAY(accesses, struct access);

/* False if some are at offsets that are not known. */
static bool find_accesses(struct body *body, struct accesses *accesses)
{
	const struct flow *flow = body__flow(body);
	struct cfa_rule rule = { 0 };

	for (u32 i = 0; i < flow->insns.nr; i++) {
		u64 addr = flow->insns.v[i].addr;
		struct stack_use use;
		size_t size;
		const u8 *code = debuginfo__code(body->info, addr, &size);
		bool by_sp;

		if (addr >= rule.end &&
		    (!debuginfo__cfa_rule(body->info, addr, &rule) || rule.is_indirect))
			return false;
		by_sp = rule.reg == arch__sp_reg();
		if (!arch__stack_use(code, size, !by_sp, &use) || (use.is_push && !by_sp))
			continue;
		if (use.by_sp != by_sp)
			return false;
		use.offset -= rule.offset;
		array__add(accesses, { i, use });
	}
	return flow->insns.nr;
}

static bool may_touch(const struct stack_use *use, struct stack_slot slot)
{
	if (use->offset >= slot.start + slot.size)
		return false;
	return use->size ? use->offset + use->size > slot.start :
			   (use->offset < 0) == (slot.start < 0);
}

/*
 * The first instruction that may store by way of ACCESS: an address does nothing until it is used.
 */
static u32 first_effect(struct body *body, const struct access *access)
{
	const struct flow_insn *insns = body__flow(body)->insns.v;
	u32 at = access->insn;

	for (int i = 0; i < MAX_INSNS_TO_CALL && access->use.to_reg >= 0; i++) {
		struct insn_writes writes;

		if (insns[at].kind != INSN_PLAIN || insns[at].next == FLOW_NOWHERE)
			break;
		at = insns[at].next;
		writes = body__writes(body, at);
		if (regmask__has(writes.read_regs, access->use.to_reg))
			break;
	}
	return at;
}

/*
 * Whether AT is reached, and no store to SLOT leads there. With ANY_PATH, it is enough that one
 * path has none. The access at IGNORED does not count.
 */
static bool precedes_stores(struct body *body, u32 at, struct stack_slot slot,
			    const struct accesses *accesses, u32 ignored, bool any_path)
{
	const struct flow *flow = body__flow(body);
	__autofree bool *stores = flow__new_set(flow), *reached = flow__new_set(flow);

	array__for_each(access, accesses) {
		const struct stack_use *use = &access->use;

		if (access->insn != ignored && (use->is_write || !use->size) &&
		    may_touch(use, slot))
			stores[first_effect(body, access)] = true;
	}
	for (u32 i = 0; i < flow->insns.nr && !any_path; i++) {
		if (!stores[i])
			continue;
		flow__walk(flow, i, NULL, true, reached);
		if (reached[at])
			return false;
	}
	for (u32 i = 0; i < flow->insns.nr && any_path; i++)
		stores[i] |= flow__may_stop_at(flow, i) || flow->insns.v[i].is_indirect;
	flow__walk(flow, FLOW_NOWHERE, stores, true, reached);
	return reached[at];
}

static const char *doubt_of_slot(struct body *body, const struct source_site *site, u64 reg,
				 struct stack_slot slot)
{
	u64 addr = site->addr;
	__autoarray struct accesses accesses = { 0 };
	struct cfa_rule rule;
	u32 at;

	if (!debuginfo__cfa_rule(body->info, addr, &rule) || rule.reg != reg || rule.is_indirect)
		return NULL;
	slot.start -= rule.offset;
	/* gcc's callers always copy an argument. */
	if ((slot.start >= 0 && !producer__is_llvm(&body->instance.function)) ||
	    !find_accesses(body, &accesses))
		return NULL;
	if (slot.start >= 0) {
		array__for_each(access, &accesses)
			if (access->use.offset >= 0)
				return NULL;
		return "the function reads none of its arguments on the stack, so callers need not store them";
	}
	at = flow__find(body__flow(body), addr);
	/* A local may be set on some paths only, but a parameter has a value on all. */
	return at != FLOW_NOWHERE && precedes_stores(body, at, slot, &accesses, FLOW_NOWHERE,
						     site->scope->is_start) ?
		       "the probe is reached before anything is stored in its stack slot" :
		       NULL;
}

/* The instruction that sets REG for the call at AT, if nothing else uses it; or FLOW_NOWHERE. */
static u32 find_setter(struct body *body, u32 at, u64 reg)
{
	const struct flow_insn *insns = body__flow(body)->insns.v;

	for (int i = 0; i < MAX_INSNS_TO_CALL && at && insns[at].nr_ways_in == 1; i++) {
		struct insn_writes writes = body__writes(body, --at);

		if (insns[at].kind != INSN_PLAIN || insns[at].next != at + 1)
			break;
		if (regmask__has(writes.read_regs, reg))
			break;
		if (regmask__has(writes.regs, reg))
			return at;
	}
	return FLOW_NOWHERE;
}

/* Whether a call of ENTRY in BODY has REG point to a local whose MEMBER was not stored. */
static bool passes_unstored(struct body *body, u64 entry, u64 reg, struct stack_slot member)
{
	const struct flow *flow = body__flow(body);
	__autoarray struct accesses accesses = { 0 };

	if (!find_accesses(body, &accesses))
		return false;
	for (u32 at = 0; at < flow->insns.nr; at++) {
		struct insn insn;
		u32 setter;

		if (flow->insns.v[at].kind != INSN_CALL ||
		    !debuginfo__decode(body->info, flow->insns.v[at].addr, &insn) ||
		    insn.target != entry)
			continue;
		setter = find_setter(body, at, reg);
		array__for_each(access, &accesses) {
			struct stack_slot slot = { access->use.offset + member.start, member.size };

			if (access->insn == setter && access->use.to_reg == (int)reg &&
			    slot.start < 0 &&
			    precedes_stores(body, at, slot, &accesses, setter, false))
				return true;
		}
	}
	return false;
}

/*
 * Only a caller that was compiled together with the function can know which members it reads, and
 * so leave out the other stores.
 */
static const char *doubt_of_pointee(struct debuginfo *info, const struct source_site *site, u64 reg,
				    struct stack_slot member)
{
	__cleanup(body__release) struct body body = { .info = info };
	const struct dwarf_index *index = debuginfo__index(info);
	u64 called = debuginfo__called_addr(info, site->addr);

	for (size_t i = 0, nr_callers = 0; i < index->nr_ranges && nr_callers < MAX_CALLERS; i++) {
		const struct function_range *range = &index->ranges[i];
		struct instance caller;
		const u8 *code;
		size_t size;

		if (range->unit != site->scope->instance.unit)
			continue;
		code = debuginfo__code(info, range->start, &size);
		if (!code || !arch__may_call(code, min(size, range->size), range->start, called) ||
		    !debuginfo__function_at(info, range->start, &caller))
			continue;
		nr_callers++;
		body__select(&body, &caller);
		if (passes_unstored(&body, called, reg, member))
			return "a caller passes a local variable without having stored that part of it";
	}
	return NULL;
}

const char *dead_stores__doubt(struct debuginfo *info, const struct source_site *site,
			       const struct fetch *fetch)
{
	__cleanup(body__release) struct body body = { .info = info };
	const struct fetch_op *ops = fetch->ops.v;
	struct stack_slot slot;

	if (!arch__knows_stack_use() || !site->scope || info->is_relocatable || fetch->ops.nr < 2 ||
	    ops[0].code != FETCH_REG ||
	    ops[1].code != (info->source.is_kernel ? FETCH_READ_KERNEL : FETCH_READ_USER) ||
	    (site->language != LANGUAGE_C && site->language != LANGUAGE_CXX) ||
	    !producer__optimized(&site->scope->instance.function))
		return NULL;
	slot = (struct stack_slot){ ops[1].value, ops[1].size };
	if (slot.start != (s32)slot.start)
		return NULL;
	if (site->addr == site->function_addr && arch__is_argument_reg(ops[0].value))
		return doubt_of_pointee(info, site, ops[0].value, slot);
	body__select(&body, &site->scope->instance);
	return doubt_of_slot(&body, site, ops[0].value, slot);
}
