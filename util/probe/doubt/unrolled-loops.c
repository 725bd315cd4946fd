// SPDX-License-Identifier: GPL-2.0-only
/*
 * Without is_stmt rows to go by, the iterations of an unrolled loop look like the statements of a
 * macro: code of one source position, again and again. But the loop's counter still has a location,
 * which is the constant 0 for some instructions and 1 for the next. Where the iterations were
 * fused, it has one constant for all its life.
 */
#include "probe/doubt/unrolled-loops.h"

#define MAX_VECTOR_LOOP_BYTES 1024
#define MAX_MEMBERS 256
#define MIN_UNROLLED_STORES 4 /* fewer are more often the copy of a struct */

struct member_insn {
	u64 addr;
	const struct line_row *row;
	u64 effect;
};

DEFINE_ARRAY(member_insns, struct member_insn);

static bool as_constant(const Dwarf_Op *ops, size_t nr, u64 *value)
{
	bool is_literal;

	if (nr != 2 || ops[1].atom != DW_OP_stack_value)
		return false;
	is_literal = ops->atom >= DW_OP_lit0 && ops->atom <= DW_OP_lit31;
	*value = is_literal ? (u64)ops->atom - DW_OP_lit0 : ops->number;
	return is_literal || (ops->atom >= DW_OP_const1u && ops->atom <= DW_OP_consts);
}

static bool constant_at(Dwarf_Attribute *location, u64 addr, u64 *value)
{
	Dwarf_Op *ops;
	size_t nr;

	return dwarf_getlocation_addr(location, addr, &ops, &nr, 1) == 1 &&
	       as_constant(ops, nr, value);
}

static bool is_always_constant(Dwarf_Die *variable)
{
	Dwarf_Addr base, start, end;
	Dwarf_Attribute attr;
	ptrdiff_t pos = 0;
	Dwarf_Op *ops;
	size_t nr;
	u64 value;

	if (!die__location(variable, DW_AT_location, &attr))
		return dwarf_hasattr(variable, DW_AT_const_value);
	while ((pos = dwarf_getlocations(&attr, pos, &base, &start, &end, &ops, &nr)) > 0)
		if (!as_constant(ops, nr, &value))
			return false;
	return !pos;
}

/*
 * Whether VARIABLE is one constant at an instruction, and another at one of the same source
 * position.
 */
static bool counts_iterations(Dwarf_Die *variable, const struct member_insns *insns)
{
	const struct member_insn *first = NULL;
	u64 first_value = 0, value;
	Dwarf_Attribute attr;

	if (!die__location(variable, DW_AT_location, &attr))
		return false;
	array__for_each(insn, insns) {
		if (!constant_at(&attr, insn->addr, &value))
			continue;
		if (!first) {
			first = insn;
			first_value = value;
		} else if (value != first_value && line_row__same_place(insn->row, first->row)) {
			return true;
		}
	}
	return false;
}

static bool looks_fused(struct body *body, const struct member_insns *insns)
{
	array__for_each(insn, insns) {
		struct insn decoded;

		if (debuginfo__decode(body->info, insn->addr, &decoded) && decoded.is_vector)
			return true;
		for (const struct member_insn *other = insns->v; other < insn; other++)
			if (insn->effect && insn->effect != INSN_BRANCH &&
			    insn->effect == other->effect &&
			    line_row__same_place(insn->row, other->row))
				return true;
	}
	return false;
}

bool unrolled_loops__has_iterations(struct body *body, const struct site_scope *scope,
				    const bool *members)
{
	const struct flow *flow = body__flow(body);
	__autoarray struct member_insns insns = { 0 };
	DIE_WALK(walk, &body->instance.function);

	for (u32 i = 0; i < flow->insns.nr && insns.nr < MAX_MEMBERS; i++) {
		u64 addr = flow->insns.v[i].addr;

		if (members[i])
			array__add(&insns,
				   { addr, body__row_of(body, addr), body__effect(body, i) });
	}
	if (!insns.nr)
		return false;
	die_walk__for_each(die, &walk) {
		Dwarf_Die *holder = &walk.path[walk.depth - 1];

		/* The loops of the call or the line itself are no matter. */
		walk.skip_children = !die__covers(die, insns.v->addr) ||
				     (scope->is_start && die->addr == scope->instance.die.addr);
		if (dwarf_tag(die) != DW_TAG_variable ||
		    (scope->line && die__number(die, DW_AT_decl_line, 0) == scope->line))
			continue;
		if (counts_iterations(die, &insns) ||
		    (dwarf_tag(holder) == DW_TAG_lexical_block && is_always_constant(die) &&
		     looks_fused(body, &insns)))
			return true;
	}
	return false;
}

const char *unrolled_loops__doubt_lost(struct body *body, const bool *members, u32 at)
{
	const struct line_row *stored = NULL;
	u32 nr_stores = 0;

	for (int i = 0; i < MAX_MEMBERS && at != FLOW_NOWHERE; i++) {
		const struct flow_insn *insn = &body__flow(body)->insns.v[at];
		const struct line_row *row = body__row_of(body, insn->addr);
		struct insn decoded;

		if (insn->kind != INSN_PLAIN) {
			const char *callee = members[at] && !stored ?
						     debuginfo__callee(body->info, insn->addr) :
						     "";

			if (streq(callee, "memset") || streq(callee, "memcpy") ||
			    streq(callee, "memmove"))
				return "it starts with memset, memcpy or memmove, which may stand for a whole loop";
			break;
		}
		if (members[at] && row && row->line && body__effect(body, at)) {
			stored = stored ?: row;
			nr_stores += line_row__same_place(stored, row) &&
				     debuginfo__decode(body->info, insn->addr, &decoded) &&
				     decoded.is_vector;
		}
		at = insn->next;
	}
	return nr_stores >= MIN_UNROLLED_STORES ?
		       "a loop around it may have been vectorised and unrolled" :
		       NULL;
}

/* Decodes from *ADDR to the first instruction that is not plain, and leaves that in INSN. */
static bool run_has_vectors(struct debuginfo *info, u64 *addr, struct insn *insn)
{
	bool has_vectors = false;
	size_t size;
	const u8 *code = debuginfo__code(info, *addr, &size);

	for (size_t at = 0; code && at < MAX_VECTOR_LOOP_BYTES &&
			    arch__decode_insn(code + at, size - at, *addr, insn);
	     at += insn->size) {
		if (insn->flow != INSN_PLAIN)
			return has_vectors;
		has_vectors |= insn->is_vector;
		*addr += insn->size;
	}
	insn->flow = INSN_TRAP;
	return false;
}

/*
 * A vectorised loop is one run of instructions that repeats. Otherwise it shows by having several
 * copies, unrolled or for the iterations that are left over; TWIN is the start of the one before,
 * or 0.
 */
bool unrolled_loops__is_vectorized(struct debuginfo *info, u64 addr, u64 twin)
{
	u64 end = addr, pos = twin;
	struct insn insn;

	if (info->source.is_kernel)
		return false;
	if (twin && run_has_vectors(info, &pos, &insn))
		return true;
	if (run_has_vectors(info, &end, &insn) && twin)
		return true;
	if (insn.flow != INSN_BRANCH || insn.target > addr)
		return false;
	pos = insn.target;
	return run_has_vectors(info, &pos, &insn) && pos == end;
}
