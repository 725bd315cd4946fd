// SPDX-License-Identifier: GPL-2.0-only
#include "probe/var/false-location.h"

#include "dwarf/variable-slots.h"
#include "probe/var/dwarf-expr.h"

#define MAX_STRAIGHT_INSNS 32
#define MAX_JOINED_ENTRIES 8

/* The address of the first instruction from PC on that may go elsewhere. */
static u64 end_of_straight_code(struct debuginfo *info, u64 pc)
{
	struct insn insn;

	for (int i = 0; i < MAX_STRAIGHT_INSNS && debuginfo__decode(info, pc, &insn) &&
			insn.flow == INSN_PLAIN;
	     i++)
		pc += insn.size;
	return pc;
}

/* Steps *PC over one instruction of straight code. False if there is none. */
static bool step_straight(struct debuginfo *info, u64 *pc, struct insn_writes *writes)
{
	struct insn insn;

	if (!debuginfo__decode_writes(info, *pc, &insn, writes) || insn.flow != INSN_PLAIN)
		return false;
	*pc += insn.size;
	return true;
}

/*
 * If the straight code from PC on sets REG before it reads it, returns the address after that
 * instruction. Otherwise 0.
 */
static u64 find_unread_set(struct debuginfo *info, u64 pc, s64 reg)
{
	struct insn_writes writes = { 0 };

	for (int i = 0; !regmask__has(writes.regs, reg); i++) {
		if (i == MAX_STRAIGHT_INSNS || !step_straight(info, &pc, &writes) ||
		    regmask__has(writes.read_regs, reg))
			return 0;
	}
	return pc;
}

/*
 * Whether REG is about to be set anew, unused, although the list names it. LLVM has named it too
 * early, or joined the entries of two calls, if the entry goes on after that. It may have if
 * nothing in the whole entry reads the register, unless that is an argument of the function.
 */
static bool is_set_later(struct location *location, Dwarf_Die *parameter, s64 reg)
{
	const struct source_site *site = location->frame->site;
	struct debuginfo *info = location->frame->info;
	struct addr_range entry = die__listed_range(parameter, site->scope->pc);
	u64 set = find_unread_set(info, site->scope->pc, reg);

	return set && (set < entry.end || (entry.start != site->function_addr &&
					   find_unread_set(info, entry.start, reg) == set));
}

static s64 register_of(const Dwarf_Op *op)
{
	return max(dwarf_op__base_register(op), dwarf_op__register(op));
}

static bool names_any_at(struct location *location, u64 pc, regmask_t regs)
{
	Dwarf_Op *ops;
	size_t nr;

	if (dwarf_getlocation_addr(&location->attr, pc, &ops, &nr, 1) != 1)
		return false;
	for (size_t i = 0; i < nr; i++) {
		if (regmask__of(register_of(&ops[i])) & regs)
			return true;
	}
	return false;
}

/*
 * Only an inlined function's own code can change its parameter. So if the caller's code sets REG,
 * and the list then names REG or a copy of it, the argument is still being computed.
 */
static bool is_set_by_caller(struct location *location, s64 reg)
{
	struct site_scope *scope = location->frame->site->scope;
	struct insn_writes writes;
	regmask_t holders = 0;
	u64 pc = scope->pc;

	for (int i = 0; instance__is_inlined(&scope->instance) && i < MAX_STRAIGHT_INSNS; i++) {
		u64 at = pc;

		if (!step_straight(location->frame->info, &pc, &writes))
			break;
		if (!holders && regmask__has(writes.regs, reg)) {
			if (die__covers(&scope->instance.die, at))
				break;
			holders = regmask__of(reg);
		} else if (writes.read_regs && !(writes.read_regs & ~holders)) {
			holders |= writes.regs;
		} else {
			holders &= ~writes.regs | regmask__of(reg);
		}
		if (holders && names_any_at(location, pc, holders))
			return true;
	}
	return false;
}

/* The scheduler can move a spill below the point from which the list names its slot. */
static bool is_stored_later(struct location *location, Dwarf_Die *parameter, const Dwarf_Op *op)
{
	struct site_scope *scope = location->frame->site->scope;
	u64 pc = scope->pc, end = die__listed_range(parameter, pc).end;
	struct insn_writes writes = { 0 };
	s64 base = variable_slot__base(&scope->instance.function, pc, op);

	if (!instance__is_inlined(&scope->instance) || !regmask__of(base) ||
	    !site_frame__is_pointed_to_by(location->frame, base))
		return false;
	for (int i = 0; i < MAX_STRAIGHT_INSNS && !regmask__has(writes.regs, base) &&
			step_straight(location->frame->info, &pc, &writes) && pc < end;
	     i++) {
		for (u32 n = 0; n < writes.nr_stores; n++) {
			if (writes.stores[n].base == base &&
			    op->number - writes.stores[n].offset < writes.stores[n].size)
				return true;
		}
	}
	return false;
}

/* Where the entry at PC starts, or the first of those before it that it has taken a piece from. */
static u64 in_force_since(struct location *location, Dwarf_Die *parameter, u64 pc)
{
	u64 since = die__listed_range(parameter, pc).start;
	Dwarf_Op *ops;
	size_t nr;

	for (int i = 0; i < MAX_JOINED_ENTRIES &&
			dwarf_getlocation_addr(&location->attr, since - 1, &ops, &nr, 1) == 1 &&
			location__shares_piece(location, ops, nr);
	     i++)
		since = die__listed_range(parameter, since - 1).start;
	return since;
}

/*
 * The calls of an unrolled loop share one list. If one starts before its parameter is bound, the
 * list still has the last call's: an entry that is older than the straight code, and ends within
 * it.
 */
static bool is_of_last_call(struct location *location, Dwarf_Die *parameter)
{
	struct site_scope *scope = location->frame->site->scope;
	struct debuginfo *info = location->frame->info;
	u64 end = die__listed_range(parameter, scope->pc).end;

	return instance__is_inlined(&scope->instance) && end &&
	       end <= end_of_straight_code(info, scope->pc) &&
	       die__listed_range(parameter, end).end &&
	       end_of_straight_code(info, in_force_since(location, parameter, scope->pc)) <
		       scope->pc;
}

/* No optimised code ORs with 0. LLVM writes that for an operand that it no longer has. */
static bool has_lost_operand(const struct location *location)
{
	for (size_t i = 1; i < location->nr_ops; i++) {
		if (location->ops[i - 1].atom == DW_OP_lit0 && location->ops[i].atom == DW_OP_or)
			return true;
	}
	return false;
}

const char *false_location__explain(struct location *location, Dwarf_Die *parameter)
{
	if (!location->frame->is_list)
		return NULL;
	for (size_t i = 0; i < location->nr_ops; i++) {
		s64 reg = register_of(&location->ops[i]);

		if (regmask__of(reg) &&
		    (is_set_later(location, parameter, reg) || is_set_by_caller(location, reg)))
			return "is optimized out: its register is only set later";
		if (is_stored_later(location, parameter, &location->ops[i]))
			return "is optimized out: its stack slot is only filled later";
	}
	if (is_of_last_call(location, parameter))
		return "is optimized out: its place may still be that of the call before";
	return has_lost_operand(location) ? "is optimized out: its expression has lost an operand" :
					    NULL;
}
