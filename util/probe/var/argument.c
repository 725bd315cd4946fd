// SPDX-License-Identifier: GPL-2.0-only
/*
 * LLVM has one location for each address. If a function starts with "n += 3" and that takes no
 * instruction, n is said to be "rdi + 3" from the very entry. gcc has views for this.
 */
#include "probe/var/argument.h"

#include "dwarf/producer.h"
#include "probe/var/dwarf-expr.h"
#include "probe/var/false-location.h"
#include "probe/var/passing.h"
#include "probe/var/result.h"
#include "probe/var/scalar.h"

#define MAY_BE_CHANGED "is optimized out: what the compiler kept may already have been changed"

static bool is_constant_parameter(Dwarf_Die *parameter)
{
	Dwarf_Attribute attr;
	Dwarf_Die type;

	return die__flag(parameter, DW_AT_artificial) ||
	       (dwarf_formref_die(dwarf_attr_integrate(parameter, DW_AT_type, &attr), &type) &&
		(dwarf_tag(&type) == DW_TAG_const_type ||
		 dwarf_tag(&type) == DW_TAG_reference_type));
}

struct expr_summary {
	s64 reg; /* the only register that it uses, other than for the frame; else -1 */
	bool uses_anything, has_arithmetic, has_pieces;
};

static struct expr_summary summarize(const struct location *location)
{
	const Dwarf_Op *end = location->ops + location->nr_ops;
	struct expr_summary summary = { .reg = -1 };

	for (const Dwarf_Op *op = location->ops; op < end; op++) {
		s64 reg = max(dwarf_op__base_register(op), dwarf_op__register(op));
		bool is_frame = op->atom == DW_OP_fbreg ||
				(dwarf_op__base_register(op) >= 0 &&
				 site_frame__is_pointed_to_by(location->frame, reg));

		if (is_frame || reg >= 0) {
			summary.reg = is_frame || summary.uses_anything ? -1 : reg;
			summary.uses_anything = true;
			summary.has_arithmetic |= !is_frame && dwarf_op__base_register(op) >= 0 &&
						  op->number && end[-1].atom == DW_OP_stack_value;
		} else if (op->atom == DW_OP_piece || op->atom == DW_OP_bit_piece) {
			summary.has_pieces = true;
		} else if (op + 1 < end && op[1].atom == DW_OP_and && op->atom == DW_OP_constu &&
			   (op->number == UINT8_MAX || op->number == UINT16_MAX ||
			    op->number == UINT32_MAX)) {
			op++; /* the lower part of a register */
		} else if (op->atom != DW_OP_convert && op->atom != DW_OP_stack_value &&
			   op->atom != DW_OP_deref && op->atom != DW_OP_deref_size) {
			summary.has_arithmetic |= summary.uses_anything;
		}
	}
	return summary;
}

static bool is_shared(const struct location *location, Dwarf_Die *parameter, s64 reg)
{
	struct site_scope *scope = location->frame->site->scope;
	Dwarf_Attribute attr;
	Dwarf_Op *ops;
	size_t nr;

	die__for_each_child(other, &scope->instance.die) {
		if (other.addr == parameter->addr || dwarf_tag(&other) != DW_TAG_formal_parameter ||
		    dwarf_getlocation_addr(die__location(&other, DW_AT_location, &attr), scope->pc,
					   &ops, &nr, 1) != 1)
			continue;
		for (size_t i = 0; i < nr; i++)
			if (dwarf_op__register(&ops[i]) == reg)
				return true;
	}
	return false;
}

static void use_register(struct location *location, u64 reg)
{
	location->own_ops[0] = (Dwarf_Op){ .atom = DW_OP_regx, .number = reg };
	location->ops = location->own_ops;
	location->nr_ops = 1;
}

/* Where C passes PARAMETER. With ONLY_SCALARS, unknown unless it and all before it are simple. */
static struct abi_location locate_parameter(Dwarf_Die *function, Dwarf_Die parameter,
					    bool only_scalars)
{
	__autoarray struct die_list all = { 0 };
	struct type type = type__of(function);
	__cleanup(abi_shape__release) struct abi_shape result = type__abi_shape(&type);
	struct abi_cursor cursor = arch__begin_args(&result);
	struct value_type scalar;

	die__parameters(function, &all);
	array__for_each(other, &all) {
		__cleanup(abi_shape__release) struct abi_shape shape = { 0 };
		struct abi_location passed;

		type = type__of(other);
		if (only_scalars && (type__is_struct(&type) || !type__as_scalar(&type, &scalar)))
			break;
		shape = type__abi_shape(&type);
		passed = arch__assign_arg(&cursor, &shape);
		if (other->addr == parameter.addr)
			return passed;
	}
	return (struct abi_location){ .kind = ABI_UNKNOWN };
}

/* The register in which C passes PARAMETER. -1 unless it and all before it are simple scalars. */
static int conventional_register(Dwarf_Die *function, Dwarf_Die *parameter)
{
	struct type type = type__of(function);
	struct abi_location passed;

	if (type__is_struct(&type) || type__size(&type) > 8)
		return -1;
	passed = locate_parameter(function, die__origin(parameter), true);
	return abi_location__integer_reg(&passed);
}

/* An attribute such as ms_abi leaves no trace but where the parameters are. */
static bool others_agree(const struct location *location, Dwarf_Die *function)
{
	Dwarf_Attribute attr;
	Dwarf_Op *ops;
	size_t nr;

	die__for_each_child(other, function) {
		int reg;

		if (dwarf_tag(&other) != DW_TAG_formal_parameter ||
		    dwarf_getlocation_addr(die__location(&other, DW_AT_location, &attr),
					   location->frame->site->function_addr, &ops, &nr,
					   1) != 1 ||
		    nr != 1 || dwarf_op__register(ops) < 0)
			continue;
		reg = conventional_register(function, &other);
		if (reg >= 0 && reg != dwarf_op__register(ops))
			return false;
	}
	return true;
}

/* gcc renames a function whose parameters it changes, so the others keep to the convention. */
static void recover_from_convention(struct location *location, Dwarf_Die *variable)
{
	struct site_frame *frame = location->frame;
	struct instance *instance = &frame->site->scope->instance;
	const char *symbol;
	int reg;

	if (frame->site->language != LANGUAGE_C || instance__is_inlined(instance) ||
	    !die__flag(&instance->die, DW_AT_external) ||
	    !die__flag(&instance->die, DW_AT_prototyped))
		return;
	symbol = debuginfo__symbol_of(frame->info, frame->site->function_addr);
	reg = conventional_register(&instance->die, variable);
	if (!*symbol || strchr(symbol, '.') || reg < 0 || !others_agree(location, &instance->die))
		return;
	fetch__release(frame->out.fetch);
	use_register(location, reg);
}

static void refuse_if_false(struct location *location, Dwarf_Die *variable)
{
	const char *why = emit__failed(&location->frame->out) ?
				  NULL :
				  false_location__explain(location, variable);

	if (why)
		emit__fail(&location->frame->out, why);
}

static void undo_early_change(struct location *location, Dwarf_Die *variable)
{
	struct site_frame *frame = location->frame;
	struct instance *instance = &frame->site->scope->instance;
	struct expr_summary summary;

	if (emit__failed(&frame->out) || is_constant_parameter(variable))
		return;
	summary = summarize(location);
	if (summary.has_pieces)
		return;
	if (instance__is_inlined(instance)) {
		/* The caller may as well have computed it, but nothing tells which did. */
		if (summary.has_arithmetic && frame->site->language != LANGUAGE_RUST)
			emit__fail(&frame->out, MAY_BE_CHANGED);
	} else if (!summary.uses_anything) {
		/* Only a function whose callers are all known can be given a constant. */
		if (die__flag(&instance->die, DW_AT_external))
			emit__fail(&frame->out, MAY_BE_CHANGED);
	} else if (summary.reg >= 0 && is_shared(location, variable, summary.reg)) {
		emit__fail(&frame->out, MAY_BE_CHANGED);
	} else if (summary.has_arithmetic && summary.reg >= 0 && site_frame__at_entry(frame)) {
		use_register(location, summary.reg);
	} else if (summary.has_arithmetic) {
		emit__fail(&frame->out, MAY_BE_CHANGED);
	}
}

/* If an object is passed by address, and that on the stack, LLVM names the slot as the object. */
static void add_missing_read(struct location *location, Dwarf_Die *parameter)
{
	__cleanup(abi_shape__release) struct abi_shape shape = { 0 };
	struct type type = type__of(parameter);

	if (emit__failed(&location->frame->out) || location->nr_ops != 1 ||
	    (location->ops->atom != DW_OP_fbreg && dwarf_op__base_register(location->ops) < 0) ||
	    !type__is_struct(&type))
		return;
	shape = type__abi_shape(&type);
	if (!arch__assign_arg(&(struct abi_cursor){ 0 }, &shape).by_address ||
	    !site_frame__is_among_arguments(location->frame, location->ops))
		return;
	location->own_ops[0] = *location->ops;
	location->own_ops[1] = (Dwarf_Op){ .atom = DW_OP_deref };
	location->ops = location->own_ops;
	location->nr_ops = 2;
}

/* Without optimisation, a list starts with the slot in which the prologue keeps the address. */
static void use_first_entry(struct location *location)
{
	struct site_frame *frame = location->frame;
	Dwarf_Addr base, start, end;
	Dwarf_Op *ops;
	size_t nr;

	if (!emit__failed(&frame->out) || !frame->is_list || !site_frame__at_entry(frame) ||
	    producer__optimized(&frame->site->scope->instance.function) ||
	    dwarf_getlocations(&location->attr, 0, &base, &start, &end, &ops, &nr) <= 0)
		return;
	fetch__release(frame->out.fetch);
	frame->is_list = false;
	location->ops = ops;
	location->nr_ops = nr;
}

/* Without optimisation, gcc may name its own copy of a struct that is passed by address. */
static void use_passed_original(struct location *location, Dwarf_Die *parameter)
{
	struct site_frame *frame = location->frame;
	Dwarf_Die *function = &frame->site->scope->instance.function;
	struct type type = type__of(parameter);
	struct abi_location passed;

	if (frame->site->language != LANGUAGE_C || !site_frame__at_entry(frame) ||
	    !type__is_struct(&type) || producer__optimized(function))
		return;
	passed = locate_parameter(function, *parameter, false);
	if (passed.kind != ABI_IN_REGS || !passed.by_address)
		return;
	location->own_ops[0] = (Dwarf_Op){ .atom = DW_OP_breg0 + passed.regs[0] };
	location->ops = location->own_ops;
	location->nr_ops = 1;
}

void location__init_argument(struct location *location, struct site_frame *frame,
			     Dwarf_Die *variable)
{
	bool is_llvm;

	location__init(location, frame, variable);
	if (!frame->is_parameter)
		return;
	is_llvm = producer__is_llvm(&frame->site->scope->instance.function);
	if (is_llvm)
		add_missing_read(location, variable);
	if (!frame->site->scope->is_start)
		return;
	if (is_llvm) {
		use_first_entry(location);
		refuse_if_false(location, variable);
		undo_early_change(location, variable);
	} else if (emit__failed(&frame->out)) {
		recover_from_convention(location, variable);
	} else {
		use_passed_original(location, variable);
	}
}

/* The register that holds the first byte of PARAMETER at SITE; else -1. */
static s64 described_register(struct debuginfo *info, const struct source_site *site,
			      Dwarf_Die *parameter)
{
	__cleanup(fetch__release) struct fetch fetch = { 0 };
	__cleanup(site_frame__release) struct site_frame frame = { info, site,
								   .out.fetch = &fetch };
	struct location location;

	location__init(&location, &frame, parameter);
	location__load(&location, 0, 8, false, 0);
	emit__finish(&frame.out);
	if (emit__failed(&frame.out) || !fetch.ops.nr || fetch.ops.v->code != FETCH_REG ||
	    !arch__is_argument_reg(fetch.ops.v->value))
		return -1;
	return fetch.ops.v->value;
}

bool argument__breaks_convention(struct debuginfo *info, const struct source_site *site)
{
	__autoarray struct die_list parameters = { 0 };
	Dwarf_Die *function;

	if (!site->scope || (site->language != LANGUAGE_C && site->language != LANGUAGE_CXX))
		return false;
	function = &site->scope->instance.function;
	if (producer__is_llvm(function))
		return die__number(function, DW_AT_calling_convention, DW_CC_normal) !=
			       DW_CC_normal ||
		       result__may_have_moved(info, site);
	/* gcc lists hidden parameters for a constructor that not all of its variants take. */
	die__parameters(function, &parameters);
	for (size_t i = 1; i < parameters.nr; i++)
		if (die__flag(&parameters.v[i], DW_AT_artificial))
			return false;
	die__for_each_child(child, function) {
		s64 expected, described;

		if (dwarf_tag(&child) != DW_TAG_formal_parameter)
			continue;
		expected = conventional_register(function, &child);
		described = expected < 0 ? -1 : described_register(info, site, &child);
		if (described >= 0 && described != expected)
			return true;
	}
	return false;
}
