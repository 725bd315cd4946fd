// SPDX-License-Identifier: GPL-2.0-only
/* DWARF has only the type. The rest is the calling convention, where that is kept to. */
#include "probe/var/result.h"

#include "arch/abi.h"
#include "arch/insn.h"
#include "dwarf/producer.h"
#include "probe/code/call-index.h"
#include "probe/var/passing.h"

#define MAX_INSNS_TO_USE 24
#define MAX_INSNS_TO_ADDRESS 256
#define MAX_FORWARDERS 32

static struct type result_type(Dwarf_Die *function)
{
	struct type type = type__of(function);

	/* clang's declaration says "auto", and its definition says more unless that is void. */
	if (type.tag == DW_TAG_unspecified_type && streq(die__name(&type.die), "auto"))
		return (struct type){ 0 };
	die__for_each_child(child, function)
		if (die__language(function) == LANGUAGE_GO &&
		    die__flag(&child, DW_AT_variable_parameter))
			return type__of(&child);
	return type;
}

static struct abi_location locate(struct type *type)
{
	__cleanup(abi_shape__release) struct abi_shape shape = type__abi_shape(type);

	return arch__locate_result(&shape);
}

/* Rust and Go can return an array, which C cannot. DWARF describes a vector as an array too. */
static bool is_aggregate(struct type *type)
{
	return type__is_struct(type) ||
	       (type->tag == DW_TAG_array_type && !die__flag(&type->die, DW_AT_GNU_vector));
}

bool result__is_struct(const struct source_site *site, bool *is_in_registers)
{
	struct type type = result_type(&site->scope->instance.die);

	*is_in_registers = site->language == LANGUAGE_C && !locate(&type).by_address;
	return is_aggregate(&type);
}

bool result__needs_entry(const struct source_site *site)
{
	struct type type;

	if (abi__result_address_reg() == NO_REG || !site->scope || site->language == LANGUAGE_GO)
		return false;
	type = result_type(&site->scope->instance.die);
	return locate(&type).only_at_entry;
}

enum result_use {
	USE_NO_CALLS,
	USE_IGNORED,
	USE_RETURNED,
	USE_TAKEN,
};

/* The search for what becomes of the register of a result. */
struct use_search {
	struct debuginfo *info;
	int reg;
	/* The function, and then the callers that return its result and may have dropped theirs. */
	struct result_holder {
		u64 entry;
		u32 unit;
		bool in_any_unit; /* its callers are */
	} holders[MAX_FORWARDERS + 1];
	size_t nr_holders;
};

/* What the code at POS, which follows a call, does with REG. */
static enum result_use use_after_call(struct debuginfo *info, u64 pos, int reg)
{
	regmask_t result = regmask__of(reg);
	struct insn_writes writes;
	struct insn insn;

	for (int i = 0; i < MAX_INSNS_TO_USE; i++) {
		if (!debuginfo__decode_writes(info, pos, &insn, &writes))
			break;
		if (writes.read_regs & result)
			return USE_TAKEN;
		if (insn.flow == INSN_RETURN)
			return USE_RETURNED;
		if ((writes.regs & result) || insn.flow == INSN_CALL || insn.flow == INSN_TRAP)
			break;
		pos = insn.flow == INSN_JUMP ? insn.target : pos + insn.size;
	}
	return USE_IGNORED;
}

static bool has_local_symbol(struct debuginfo *info, u64 entry)
{
	const struct symbol *symbol = symtab__function_at(dso__symtab(info->source.dso), entry);

	return symbol && !symbol->is_global;
}

static bool is_changed_clone(struct debuginfo *info, u64 entry)
{
	const char *symbol = debuginfo__symbol_of(info, entry);

	return strstr(symbol, ".isra.") || strstr(symbol, ".part.");
}

/* The last general register that holds a result of that TYPE. */
static int last_result_reg(struct type type)
{
	struct abi_location passed = locate(&type);
	int first = (int)arch__return_reg();

	if (passed.nr_regs == 2 && passed.regs[0] == first && passed.regs[1] != NO_REG &&
	    passed.regs[1] < ARCH_NR_GENERAL_REGS)
		return passed.regs[1];
	return first;
}

/* CALLER returns with the register as its callee left it. The search may go on to its callers. */
static enum result_use use_by_return(struct use_search *search, struct instance *caller)
{
	struct result_holder holder = { die__entry_addr(&caller->die), caller->unit,
					die__flag(&caller->die, DW_AT_external) };
	struct type type = type__of(&caller->die);

	if (!type.tag || is_changed_clone(search->info, holder.entry) ||
	    (search->reg != (int)arch__return_reg() && search->reg != last_result_reg(type)))
		return USE_IGNORED;
	if (!producer__is_optimizing_llvm(&caller->function) ||
	    (holder.in_any_unit &&
	     (search->info->source.is_kernel || !has_local_symbol(search->info, holder.entry))))
		return USE_TAKEN;
	for (size_t i = 0; i < search->nr_holders; i++)
		if (search->holders[i].entry == holder.entry)
			return USE_IGNORED;
	if (search->nr_holders < ARRAY_SIZE(search->holders))
		search->holders[search->nr_holders++] = holder;
	return USE_IGNORED;
}

static enum result_use use_in(struct use_search *search, const struct function_range *range,
			      u64 called)
{
	struct insn_walk walk = debuginfo__walk(search->info, range->start, range->size);
	enum result_use use = USE_NO_CALLS;
	struct instance caller;
	struct insn insn;

	while (use != USE_TAKEN && insn_walk__next(&walk, &insn)) {
		if (insn.target != called ||
		    !debuginfo__function_at(search->info, range->start, &caller))
			continue;
		use = insn.flow == INSN_CALL ?
			      use_after_call(search->info, range->start + walk.next, search->reg) :
			      USE_RETURNED;
		if (use == USE_RETURNED)
			use = use_by_return(search, &caller);
	}
	return use;
}

static enum result_use use_by_callers(struct use_search *search, struct result_holder holder)
{
	const struct dwarf_index *index = debuginfo__index(search->info);
	u64 called = debuginfo__called_addr(search->info, holder.entry);
	__autoarray struct range_numbers callers = { 0 };
	enum result_use use = USE_NO_CALLS;

	for (size_t i = 0; i < index->nr_ranges && use != USE_TAKEN; i++)
		if (index->ranges[i].unit == holder.unit)
			use = max(use, use_in(search, &index->ranges[i], called));
	if (holder.in_any_unit && use != USE_TAKEN)
		debuginfo__find_callers(search->info, called, &callers);
	for (size_t i = 0; i < callers.nr && use != USE_TAKEN; i++) {
		const struct function_range *range = &index->ranges[callers.v[i]];

		if (range->unit != holder.unit)
			use = max(use, use_in(search, range, called));
	}
	return use;
}

/* Whether the function at POS uses what REG has at its entry, or passes that on. */
static bool takes_register(struct debuginfo *info, u64 pos, int reg)
{
	bool is_in_callee = false;
	struct insn_writes writes;
	struct insn insn;

	for (int i = 0; i < MAX_INSNS_TO_ADDRESS; i++) {
		if (!debuginfo__decode_writes(info, pos, &insn, &writes))
			return false;
		if (regmask__has(writes.read_regs, reg))
			return true;
		if (insn.flow == INSN_JUMP && !insn.target)
			return !is_in_callee;
		if (insn.flow == INSN_RETURN || insn.flow == INSN_TRAP ||
		    (insn.flow != INSN_CALL && regmask__has(writes.regs, reg)))
			return false;
		is_in_callee |= insn.flow == INSN_CALL;
		pos = insn.flow == INSN_JUMP || insn.flow == INSN_CALL ? insn.target :
									 pos + insn.size;
	}
	return false;
}

/* With link-time optimisation, LLVM sees every caller even of a function that is not static. */
bool result__may_have_moved(struct debuginfo *info, const struct source_site *site)
{
	Dwarf_Die *function = &site->scope->instance.function;

	return result__needs_entry(site) && !instance__is_inlined(&site->scope->instance) &&
	       (is_changed_clone(info, site->function_addr) ||
		producer__is_optimizing_llvm(function)) &&
	       !takes_register(info, site->function_addr, abi__result_address_reg());
}

/* Whether FUNCTION sets REG, reads it no more, and returns. Only a result is set like that. */
static bool leaves_in_register(struct debuginfo *info, Dwarf_Die *function, int reg)
{
	regmask_t first = regmask__of(arch__return_reg()), wanted = regmask__of(reg);
	__autoarray struct addr_ranges ranges = { 0 };
	struct insn_writes writes;
	struct insn insn;

	die__ranges(function, &ranges);
	array__for_each(range, &ranges) {
		struct insn_walk walk =
			debuginfo__walk(info, range->start, range->end - range->start);
		bool is_set = false;

		while (insn_walk__next(&walk, &insn)) {
			if (insn.flow == INSN_RETURN && is_set)
				return true;
			arch__insn_writes(walk.code.bytes + walk.at, insn.size, &writes);
			/*
			 * Not as the by-product of a multiplication, a division, a pop or rdtsc.
			 * Nor by changing it in place, which may be only for the flags.
			 */
			if (insn.flow == INSN_PLAIN && !(writes.read_regs & wanted) &&
			    (writes.regs == wanted ||
			     (writes.regs == (first | wanted) && writes.read_regs &&
			      !(writes.read_regs & first))))
				is_set = true;
			else if (insn.flow != INSN_PLAIN ||
				 ((writes.regs | writes.read_regs) & wanted))
				is_set = false;
		}
	}
	return false;
}

/*
 * A compiler that sees every caller may stop computing a result that none of them takes. LLVM does
 * that for each word of a struct, and returns the other in the first register. So the struct is
 * whole only if the second is seen to be set or taken.
 */
static enum result_use find_use(struct debuginfo *info, const struct source_site *site,
				bool in_any_unit)
{
	struct instance *instance = &site->scope->instance;
	struct use_search search = {
		.info = info,
		.reg = producer__is_llvm(&instance->function) ?
			       last_result_reg(result_type(&instance->die)) :
			       (int)arch__return_reg(),
		.holders = { { site->function_addr, instance->unit, in_any_unit } },
		.nr_holders = 1,
	};
	enum result_use use;

	if (search.reg != (int)arch__return_reg() &&
	    leaves_in_register(info, &instance->function, search.reg))
		return USE_TAKEN;
	use = use_by_callers(&search, search.holders[0]);
	/* A function that nothing calls directly has its address taken, and so keeps its result. */
	for (size_t i = 1; i < search.nr_holders && use == USE_IGNORED; i++)
		if (use_by_callers(&search, search.holders[i]) != USE_IGNORED)
			return USE_TAKEN;
	return use;
}

static bool is_optimized_by_clang(const struct source_site *site)
{
	return site->language != LANGUAGE_RUST &&
	       producer__is_optimizing_llvm(&site->scope->instance.function);
}

static bool may_have_dropped_result(struct debuginfo *info, const struct source_site *site)
{
	if (is_changed_clone(info, site->function_addr))
		return find_use(info, site, false) != USE_TAKEN;
	return is_optimized_by_clang(site) &&
	       !die__flag(&site->scope->instance.die, DW_AT_external) &&
	       find_use(info, site, false) == USE_IGNORED;
}

bool result__is_doubtful(struct debuginfo *info, const struct source_site *site)
{
	Dwarf_Die *function = &site->scope->instance.die;

	if (info->source.is_kernel || !is_optimized_by_clang(site) ||
	    !die__flag(function, DW_AT_external) || !result_type(function).tag ||
	    result__needs_entry(site))
		return false;
	return has_local_symbol(info, site->function_addr) &&
	       find_use(info, site, true) == USE_IGNORED;
}

struct type location__init_result(struct location *location, struct site_frame *frame)
{
	struct type type = result_type(&frame->site->scope->instance.die);
	struct abi_location passed = locate(&type);
	Dwarf_Op *ops = location->own_ops;

	*location = (struct location){ frame, LOCATION_DESCRIBED, .ops = ops };
	frame->is_list = true;
	for (u32 i = 0; i < passed.nr_regs; i++) {
		if (passed.regs[i] != NO_REG)
			ops[location->nr_ops++] =
				(Dwarf_Op){ .atom = DW_OP_regx, .number = passed.regs[i] };
		ops[location->nr_ops++] =
			(Dwarf_Op){ .atom = DW_OP_piece, .number = passed.piece_size };
	}
	if (is_aggregate(&type) && frame->site->language != LANGUAGE_C) {
		emit__fail(
			&frame->out,
			type__is_struct(&type) ?
				"is a struct, and where this language returns those is not known" :
				"is an array, and where this language returns those is not known");
	} else if (passed.only_at_entry && result__may_have_moved(frame->info, frame->site)) {
		emit__fail(&frame->out, RESULT_MAY_HAVE_MOVED);
	} else if (passed.by_address) {
		ops[0] = (Dwarf_Op){ .atom = DW_OP_bregx, .number = passed.regs[0] };
		location->nr_ops = 1;
	} else if (passed.kind == ABI_UNKNOWN) {
		emit__fail(
			&frame->out,
			type__is_struct(&type) ?
				"is a struct whose location the calling convention leaves in doubt" :
				EMIT_IN_VECTOR_REG);
	}
	if (type.tag && !passed.only_at_entry && may_have_dropped_result(frame->info, frame->site))
		emit__fail(&frame->out, RESULT_MAY_BE_DROPPED);
	return type;
}
