// SPDX-License-Identifier: GPL-2.0-only
/*
 * A DWARF expression and a fetch are both stack programs, so most operations map one to one. A
 * DWARF word may have a narrower type, and is then kept extended to 64 bits after each operation. A
 * fetch has no branches, so an expression cannot run for ever, and one that branches is not
 * translated.
 */
#include "probe/var/dwarf-expr.h"

#include "dwarf/producer.h"

#define CORRUPT "has a corrupt location"

struct word_type {
	u32 width; /* 0 for DWARF's generic type */
	bool is_signed;
};

struct evaluator {
	struct site_frame *frame;
	struct emitter *out;
	Dwarf_Attribute *attr;
	struct word_type types[FETCH_MAX_DEPTH + 1];
	size_t depth;
	bool in_entry_value;
	bool may_omit_reads;
	const struct expr_object *object; /* or NULL */
};

static struct word_type pop(struct evaluator *eval)
{
	if (eval->depth)
		return eval->types[--eval->depth];
	emit__fail(eval->out, CORRUPT);
	return (struct word_type){ 0 };
}

/* Notes that the fetch has pushed a word, and makes it one of TYPE. */
static void pushed(struct evaluator *eval, struct word_type type)
{
	if (type.width)
		emit__extract(eval->out, 0, type.width, type.is_signed);
	if (eval->depth < ARRAY_SIZE(eval->types))
		eval->types[eval->depth++] = type;
}

static struct word_type operand_type(struct evaluator *eval, const Dwarf_Op *op)
{
	Dwarf_Die type;
	u64 encoding, size;

	if (dwarf_getlocation_die(eval->attr, op, &type)) {
		emit__fail(eval->out, CORRUPT);
		return (struct word_type){ 0 };
	}
	encoding = die__number(&type, DW_AT_encoding, 0);
	size = die__number(&type, DW_AT_byte_size, 0);
	if (size > 8 || encoding == DW_ATE_float || encoding == DW_ATE_complex_float) {
		emit__fail(eval->out, "is computed with floating-point or 128-bit numbers");
		return (struct word_type){ 0 };
	}
	/* LLVM has a type of one bit, which only its name tells. */
	return (struct word_type){ size && !text__ends_with(die__name(&type), "_1") ? 8 * size : 1,
				   encoding == DW_ATE_signed || encoding == DW_ATE_signed_char };
}

static void push_constant(struct evaluator *eval, const Dwarf_Op *op)
{
	struct word_type type = operand_type(eval, op);
	Dwarf_Attribute attr;
	Dwarf_Block block;
	u64 value = 0;

	if (dwarf_getlocation_attr(eval->attr, op, &attr) || dwarf_formblock(&attr, &block) ||
	    block.length > sizeof(value))
		emit__fail(eval->out, CORRUPT);
	else
		memcpy(&value, block.data, block.length);
	emit__op(eval->out, FETCH_CONST, le64toh(value));
	pushed(eval, type);
}

static void push_indexed_address(struct evaluator *eval, const Dwarf_Op *op)
{
	Dwarf_Attribute attr;
	Dwarf_Addr addr;

	if (dwarf_getlocation_attr(eval->attr, op, &attr) || dwarf_formaddr(&attr, &addr))
		emit__fail(eval->out, CORRUPT);
	else
		site_frame__push_address(eval->frame, addr);
}

static void run(struct evaluator *eval, const Dwarf_Op *ops, size_t nr);

static void push_entry_value(struct evaluator *eval, const Dwarf_Op *op)
{
	struct evaluator inner = { eval->frame, eval->out, .in_entry_value = true };
	Dwarf_Attribute attr;
	Dwarf_Op *ops;
	size_t nr;

	inner.attr = &attr;
	if (!site_frame__at_entry(eval->frame))
		emit__fail(eval->out, "is no longer held anywhere; it was at the function's entry");
	else if (eval->in_entry_value || dwarf_getlocation_attr(eval->attr, op, &attr) ||
		 dwarf_getlocation(&attr, &ops, &nr) || !nr)
		emit__fail(eval->out, CORRUPT);
	else if (nr == 1 && dwarf_op__register(ops) >= 0)
		emit__reg(eval->out, dwarf_op__register(ops));
	else
		run(&inner, ops, nr);
}

/* Returns false if OP is not one that pushes a word of the generic type and pops none. */
static bool run_generic_leaf(struct evaluator *eval, const Dwarf_Op *op)
{
	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		emit__op(eval->out, FETCH_CONST, op->atom - DW_OP_lit0);
		return true;
	case DW_OP_const1u ... DW_OP_consts:
		emit__op(eval->out, FETCH_CONST, op->number);
		return true;
	case DW_OP_addr:
		site_frame__push_address(eval->frame, op->number);
		return true;
	case DW_OP_addrx:
	case DW_OP_GNU_addr_index:
		push_indexed_address(eval, op);
		return true;
	case DW_OP_breg0 ... DW_OP_breg31:
		site_frame__push_pointer(eval->frame, op->atom - DW_OP_breg0);
		emit__add(eval->out, op->number);
		return true;
	case DW_OP_bregx:
		site_frame__push_pointer(eval->frame, op->number);
		emit__add(eval->out, op->number2);
		return true;
	case DW_OP_fbreg:
		site_frame__push_base(eval->frame);
		emit__add(eval->out, op->number);
		return true;
	case DW_OP_call_frame_cfa:
		site_frame__push_cfa(eval->frame);
		return true;
	case DW_OP_entry_value:
	case DW_OP_GNU_entry_value:
		push_entry_value(eval, op);
		return true;
	default:
		return false;
	}
}

static void emit_sign_change(struct emitter *out)
{
	/* x s -> (x ^ s) - s, where s is 0 or -1 */
	emit__op(out, FETCH_SWAP, 0);
	emit__op(out, FETCH_PICK, 1);
	emit__op(out, FETCH_XOR, 0);
	emit__op(out, FETCH_SWAP, 0);
	emit__op(out, FETCH_SUB, 0);
}

static void emit_abs(struct emitter *out)
{
	emit__op(out, FETCH_PICK, 0);
	emit__with(out, FETCH_SAR, 63);
	emit_sign_change(out);
}

static void emit_signed_division(struct emitter *out)
{
	emit__op(out, FETCH_PICK, 1);
	emit_abs(out);
	emit__op(out, FETCH_PICK, 1);
	emit_abs(out);
	emit__op(out, FETCH_UDIV, 0);
	/* a b q -> a b q s -> a b result -> result */
	emit__op(out, FETCH_PICK, 2);
	emit__op(out, FETCH_PICK, 2);
	emit__op(out, FETCH_XOR, 0);
	emit__with(out, FETCH_SAR, 63);
	emit_sign_change(out);
	for (int i = 0; i < 2; i++) {
		emit__op(out, FETCH_SWAP, 0);
		emit__op(out, FETCH_DROP, 0);
	}
}

/*
 * gcc divides an int without extending its sign, so an operand may mean its low half or all of it.
 * Unless those are the same, this makes the divisor 0, and so the fetch fail.
 */
static void check_operands(struct emitter *out)
{
	for (int operand = 1; operand >= 0; operand--) {
		emit__op(out, FETCH_PICK, operand);
		emit__extract(out, 0, 32, true);
		emit__op(out, FETCH_PICK, operand + 1);
		emit__op(out, FETCH_EQ, 0);
		emit__op(out, FETCH_MUL, 0);
	}
}

static bool run_binary(struct evaluator *eval, const Dwarf_Op *op)
{
	static const u8 codes[256] = {
		[DW_OP_plus] = FETCH_ADD, [DW_OP_minus] = FETCH_SUB, [DW_OP_mul] = FETCH_MUL,
		[DW_OP_div] = FETCH_UDIV, [DW_OP_mod] = FETCH_UMOD,  [DW_OP_and] = FETCH_AND,
		[DW_OP_or] = FETCH_OR,    [DW_OP_xor] = FETCH_XOR,   [DW_OP_shl] = FETCH_SHL,
		[DW_OP_shr] = FETCH_SHR,  [DW_OP_shra] = FETCH_SAR,  [DW_OP_eq] = FETCH_EQ,
		[DW_OP_ne] = FETCH_NE,    [DW_OP_lt] = FETCH_LT,     [DW_OP_le] = FETCH_LE,
		[DW_OP_gt] = FETCH_GT,    [DW_OP_ge] = FETCH_GE,
	};
	enum fetch_code code = codes[op->atom];
	struct emitter *out = eval->out;
	struct word_type type;

	if (!code)
		return false;
	pop(eval);
	type = pop(eval);
	if ((code == FETCH_UMOD && type.is_signed) ||
	    (code >= FETCH_LT && type.width == 64 && !type.is_signed))
		emit__fail(out, "is computed in a way that a probe cannot repeat");
	if (type.width && (code == FETCH_SHR || code == FETCH_SAR)) {
		emit__op(out, FETCH_SWAP, 0);
		emit__extract(out, 0, type.width, code == FETCH_SAR);
		emit__op(out, FETCH_SWAP, 0);
	}
	if (code == FETCH_UDIV && !type.width)
		check_operands(out);
	if (code == FETCH_UDIV && (!type.width || type.is_signed))
		emit_signed_division(out);
	else
		emit__op(out, code, 0);
	pushed(eval, code >= FETCH_EQ ? (struct word_type){ 0 } : type);
	return true;
}

static void pick(struct evaluator *eval, u64 index)
{
	if (index >= eval->depth) {
		emit__fail(eval->out, CORRUPT);
		return;
	}
	emit__op(eval->out, FETCH_PICK, index);
	pushed(eval, eval->types[eval->depth - 1 - index]);
}

static void swap(struct evaluator *eval)
{
	struct word_type top = pop(eval), below = pop(eval);

	emit__op(eval->out, FETCH_SWAP, 0);
	eval->types[eval->depth++] = top;
	eval->types[eval->depth++] = below;
}

static void run_other(struct evaluator *eval, const Dwarf_Op *op)
{
	const struct word_type generic = { 0 };
	struct emitter *out = eval->out;

	switch (op->atom) {
	case DW_OP_nop:
		break;
	case DW_OP_dup:
	case DW_OP_over:
	case DW_OP_pick:
		pick(eval, op->atom == DW_OP_pick ? op->number : op->atom == DW_OP_over);
		break;
	case DW_OP_drop:
		pop(eval);
		emit__op(out, FETCH_DROP, 0);
		break;
	case DW_OP_swap:
		swap(eval);
		break;
	case DW_OP_plus_uconst:
		emit__add(out, op->number);
		pushed(eval, pop(eval));
		break;
	case DW_OP_neg:
	case DW_OP_not:
		emit__op(out, op->atom == DW_OP_neg ? FETCH_NEG : FETCH_NOT, 0);
		pushed(eval, pop(eval));
		break;
	case DW_OP_abs:
		emit_abs(out);
		pushed(eval, pop(eval));
		break;
	case DW_OP_deref:
	case DW_OP_deref_size:
		pop(eval);
		emit__read(out, op->atom == DW_OP_deref ? 8 : op->number);
		pushed(eval, generic);
		break;
	case DW_OP_deref_type:
	case DW_OP_GNU_deref_type:
		pop(eval);
		emit__read(out, op->number);
		pushed(eval, operand_type(eval, op));
		break;
	case DW_OP_regval_type:
	case DW_OP_GNU_regval_type:
		emit__reg(out, op->number);
		pushed(eval, operand_type(eval, op));
		break;
	case DW_OP_const_type:
	case DW_OP_GNU_const_type:
		push_constant(eval, op);
		break;
	case DW_OP_convert:
	case DW_OP_GNU_convert:
	case DW_OP_reinterpret:
	case DW_OP_GNU_reinterpret:
		pop(eval);
		pushed(eval, op->number ? operand_type(eval, op) : generic);
		break;
	case DW_OP_GNU_parameter_ref:
		emit__fail(out, "is not passed to this clone of the function");
		break;
	case DW_OP_constx:
	case DW_OP_GNU_const_index:
	case DW_OP_form_tls_address:
	case DW_OP_GNU_push_tls_address:
		emit__fail(out, "is thread-local, and a probe cannot find its address");
		break;
	case DW_OP_GNU_uninit:
		emit__fail(out, "has no value yet");
		break;
	default:
		emit__fail(out, "is computed in a way that a probe cannot repeat");
	}
}

/*
 * When LLVM spills a register that a value is computed from, it names the stack slot and forgets to
 * read it. Nobody converts the address of a slot, so there the read can be put back; and the
 * address is only believed if a variable lives there.
 */
static void mend_spill(struct evaluator *eval, const Dwarf_Op *op, const Dwarf_Op *next)
{
	bool is_slot = op->atom == DW_OP_fbreg ||
		       (dwarf_op__base_register(op) >= 0 &&
			site_frame__is_pointed_to_by(eval->frame, dwarf_op__base_register(op)));

	if (!is_slot || (next && (next->atom == DW_OP_deref || next->atom == DW_OP_deref_size)))
		return;
	if (next && next->atom == DW_OP_convert)
		emit__read(eval->out, 8);
	else if (!site_frame__has_variable_at(eval->frame, op))
		emit__fail(eval->out, "is optimized out: the compiler's description is not sound");
}

/* If the operations from *OP on read a field of the object, pushes it and moves to their last. */
static bool run_object_read(struct evaluator *eval, const Dwarf_Op **op, const Dwarf_Op *end)
{
	const Dwarf_Op *read = *op + 1;
	u64 offset = 0;

	if (!eval->object || (*op)->atom != DW_OP_push_object_address)
		return false;
	if (read < end && read->atom == DW_OP_plus_uconst)
		offset = read++->number;
	if (read == end || !(read->atom == DW_OP_deref ||
			     (read->atom == DW_OP_deref_size && read->number - 1 < sizeof(u64))))
		return false;
	eval->object->load(eval->object->ctx, offset,
			   read->atom == DW_OP_deref ? sizeof(u64) : read->number);
	*op = read;
	return true;
}

static void run(struct evaluator *eval, const Dwarf_Op *ops, size_t nr)
{
	for (const Dwarf_Op *op = ops; op < ops + nr && !emit__failed(eval->out); op++) {
		if (run_object_read(eval, &op, ops + nr) || run_generic_leaf(eval, op))
			pushed(eval, (struct word_type){ 0 });
		else if (!run_binary(eval, op))
			run_other(eval, op);
		if (eval->may_omit_reads)
			mend_spill(eval, op, op + 1 < ops + nr ? op + 1 : NULL);
	}
	if (!eval->depth)
		emit__fail(eval->out, CORRUPT);
	for (; eval->depth > 1; eval->depth--) {
		emit__op(eval->out, FETCH_SWAP, 0);
		emit__op(eval->out, FETCH_DROP, 0);
	}
}

void dwarf_expr__push(struct site_frame *frame, Dwarf_Attribute *attr, const Dwarf_Op *ops,
		      size_t nr)
{
	run(&(struct evaluator){ .frame = frame, .out = &frame->out, .attr = attr }, ops, nr);
}

void dwarf_expr__push_value(struct site_frame *frame, Dwarf_Attribute *attr, const Dwarf_Op *ops,
			    size_t nr)
{
	struct evaluator eval = {
		.frame = frame,
		.out = &frame->out,
		.attr = attr,
		.may_omit_reads = producer__is_llvm(&frame->site->scope->instance.function),
	};

	run(&eval, ops, nr);
}

void dwarf_expr__push_for_object(struct site_frame *frame, Dwarf_Attribute *attr,
				 const Dwarf_Op *ops, size_t nr, const struct expr_object *object)
{
	run(&(struct evaluator){ frame, &frame->out, attr, .object = object }, ops, nr);
}

bool dwarf_expr__is_address(const Dwarf_Op *ops, size_t nr)
{
	return nr == 1 && (ops->atom == DW_OP_addr || ops->atom == DW_OP_addrx ||
			   ops->atom == DW_OP_GNU_addr_index);
}
