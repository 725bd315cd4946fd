// SPDX-License-Identifier: GPL-2.0-only
/*
 * Compilers describe a frame as it is in the function's body. A probe may stand where that is not
 * so: before or in the prologue, or among the pushes of a call's arguments. Call-frame data is
 * right at every instruction, so addresses in the frame are brought back to the CFA wherever
 * possible.
 */
#include "probe/var/site-frame.h"

#include "arch/abi.h"
#include "arch/regs.h"
#include "dwarf/producer.h"
#include "dwarf/type.h"
#include "dwarf/variable-slots.h"
#include "symbol/dynamic.h"

#define NO_FRAME_DATA "is in the stack frame, which the file does not describe here"

void site_frame__release(struct site_frame *frame)
{
	prologue__release(&frame->prologue);
}

static const struct prologue *get_prologue(struct site_frame *frame)
{
	const u8 *code;
	size_t size;

	if (!frame->has_prologue) {
		code = debuginfo__code(frame->info, frame->site->function_addr, &size);
		if (code)
			arch__replay_prologue(code, size, &frame->prologue);
		frame->has_prologue = true;
	}
	return &frame->prologue;
}

/* Where LLVM says that the prologue ends; or 0. */
static u64 body_start(const struct line_rows *rows)
{
	array__for_each(row, rows)
		if (row->ends_prologue)
			return row->addr;
	return 0;
}

/*
 * The replay goes on to the first branch, and takes a statement's copy of a parameter for its home.
 */
static bool is_in_unoptimized_body(struct site_frame *frame)
{
	struct site_scope *scope = frame->site->scope;
	__autoarray struct addr_ranges ranges = { 0 };
	__autoarray struct line_rows rows = { 0 };

	if (!scope->line ||
	    (frame->site->language != LANGUAGE_C && frame->site->language != LANGUAGE_CXX) ||
	    producer__optimized(&scope->instance.function))
		return false;
	die__ranges(&scope->instance.function, &ranges);
	debuginfo__rows(frame->info, scope->instance.unit, &ranges, &rows);
	return body_start(&rows) && scope->pc >= body_start(&rows);
}

/* A location that claims to hold everywhere does not until the variable has been stored there. */
static void check_stored(struct site_frame *frame)
{
	struct site_scope *scope = frame->site->scope;

	if (frame->is_list || frame->is_address)
		return;
	if (scope->is_start && !frame->is_parameter)
		emit__fail(&frame->out, "has no value yet");
	else if (scope->is_start && instance__is_inlined(&scope->instance) &&
		 producer__optimized(&scope->instance.function))
		emit__fail(&frame->out,
			   "may not have been stored yet where the inlined instance starts");
	else if (!site_frame__at_entry(frame) && frame->is_parameter &&
		 scope->pc - frame->site->function_addr < get_prologue(frame)->stores_end &&
		 !is_in_unoptimized_body(frame))
		emit__fail(&frame->out, "is not in its place yet in the function's prologue");
}

void site_frame__push_cfa(struct site_frame *frame)
{
	struct cfa_rule rule;

	if (site_frame__at_entry(frame)) {
		emit__future_frame(&frame->out, get_prologue(frame), arch__entry_cfa_offset());
	} else if (debuginfo__cfa_rule(frame->info, frame->site->scope->pc, &rule)) {
		emit__reg(&frame->out, rule.reg);
		emit__add(&frame->out, rule.offset);
		if (rule.is_indirect)
			emit__read(&frame->out, 8);
	} else {
		emit__fail(&frame->out, NO_FRAME_DATA);
	}
}

/* The rule for the CFA in the body of one of LLVM's functions. */
static bool find_body_rule(struct site_frame *frame, struct cfa_rule *rule)
{
	struct instance *instance = &frame->site->scope->instance;
	__autoarray struct addr_ranges ranges = { 0 };
	__autoarray struct line_rows rows = { 0 };
	u64 body;

	die__ranges(&instance->function, &ranges);
	debuginfo__rows(frame->info, instance->unit, &ranges, &rows);
	body = body_start(&rows);
	if (!body || !debuginfo__cfa_rule(frame->info, body, rule))
		return false;
	if (rule->reg != arch__sp_reg() || rule->offset != arch__entry_cfa_offset() ||
	    !addr_ranges__contain(&ranges, rule->end))
		return true;
	/*
	 * The prologue has been put off. It ends with the first rule that outlasts one instruction.
	 */
	for (int i = 0; i < 16 && addr_ranges__contain(&ranges, rule->end); i++) {
		u64 start = rule->end;

		if (!debuginfo__cfa_rule(frame->info, start, rule))
			return false;
		array__for_each(row, &rows)
			if (row->addr >= start && row->addr < rule->end && row->line)
				return true;
	}
	return false;
}

static void push_frame_register(struct site_frame *frame, u64 reg, bool is_llvm)
{
	struct cfa_rule body;

	check_stored(frame);
	if (is_llvm && !find_body_rule(frame, &body)) {
		emit__fail(&frame->out, NO_FRAME_DATA);
	} else if (is_llvm && body.reg == reg && !body.is_indirect) {
		site_frame__push_cfa(frame);
		emit__add(&frame->out, -body.offset);
	} else if (!site_frame__at_entry(frame)) {
		emit__reg(&frame->out, reg);
	} else if (reg < ARCH_NR_GENERAL_REGS && get_prologue(frame)->points_to_stack[reg]) {
		emit__future_frame(&frame->out, &frame->prologue,
				   frame->prologue.stack_offset[reg]);
	} else {
		emit__fail(&frame->out, "is not in its place yet at the function's entry");
	}
}

void site_frame__push_base(struct site_frame *frame)
{
	struct site_scope *scope = frame->site->scope;
	size_t nr = 0;
	const Dwarf_Op *base = producer__frame_base(&scope->instance.function, scope->pc, &nr);

	if (producer__is_cfa_plus_constant(base, nr)) {
		check_stored(frame);
		site_frame__push_cfa(frame);
		emit__add(&frame->out, base[1].number);
	} else if (!base || nr != 1) {
		emit__fail(&frame->out, NO_FRAME_DATA);
	} else if (base->atom == DW_OP_call_frame_cfa) {
		check_stored(frame);
		site_frame__push_cfa(frame);
	} else if (dwarf_op__register(base) >= 0) {
		push_frame_register(frame, dwarf_op__register(base), true);
	} else if (dwarf_op__base_register(base) >= 0) {
		check_stored(frame);
		if (dwarf_op__base_register(base) == arch__sp_reg() && site_frame__at_entry(frame))
			emit__future_frame(&frame->out, get_prologue(frame), 0);
		else
			emit__reg(&frame->out, dwarf_op__base_register(base));
		emit__add(&frame->out, base->number);
	} else {
		emit__fail(&frame->out, NO_FRAME_DATA);
	}
}

bool site_frame__is_pointed_to_by(struct site_frame *frame, u64 reg)
{
	bool is_llvm = producer__is_llvm(&frame->site->scope->instance.function);
	size_t nr;
	const Dwarf_Op *base;

	if (!is_llvm && frame->is_list)
		return false;
	if (reg == arch__sp_reg())
		return true;
	base = producer__frame_base(&frame->site->scope->instance.function, frame->site->scope->pc,
				    &nr);
	if (is_llvm && base && base->atom == DW_OP_reg0 + reg)
		return true;
	return !frame->is_list && reg < ARCH_NR_GENERAL_REGS && !arch__is_argument_reg(reg) &&
	       get_prologue(frame)->points_to_stack[reg];
}

bool site_frame__is_among_arguments(struct site_frame *frame, const Dwarf_Op *op)
{
	struct site_scope *scope = frame->site->scope;
	size_t nr = 0;
	const Dwarf_Op *base = producer__frame_base(&scope->instance.function, scope->pc, &nr);
	struct cfa_rule body;

	if (!find_body_rule(frame, &body) || body.is_indirect || (s64)op->number < body.offset)
		return false;
	if (op->atom == DW_OP_fbreg)
		return base && nr == 1 && base->atom == DW_OP_reg0 + body.reg;
	return op->atom == DW_OP_breg0 + body.reg;
}

bool site_frame__has_variable_at(struct site_frame *frame, const Dwarf_Op *op)
{
	struct site_scope *scope = frame->site->scope;
	Dwarf_Die *function = &scope->instance.function;
	__autoarray struct variable_slots slots = { 0 };

	variable_slots__list(&slots, function, scope->pc);
	return variable_slots__hold(&slots, variable_slot__base(function, scope->pc, op),
				    (s64)op->number);
}

void site_frame__push_pointer(struct site_frame *frame, u64 reg)
{
	bool is_llvm = producer__is_llvm(&frame->site->scope->instance.function);

	if (site_frame__is_pointed_to_by(frame, reg))
		push_frame_register(frame, reg, is_llvm);
	else
		site_frame__push_value(frame, reg, 8);
}

void site_frame__push_value(struct site_frame *frame, u64 reg, u32 size)
{
	if (frame->is_list || !site_frame__at_entry(frame) || reg >= ARCH_NR_GENERAL_REGS ||
	    (frame->is_parameter && arch__is_argument_reg(reg)) ||
	    die__language(&frame->site->scope->instance.function) == LANGUAGE_GO) {
		emit__reg(&frame->out, reg);
	} else if (!frame->is_parameter) {
		emit__fail(&frame->out, "has no value yet");
	} else {
		/* It is where the prologue moves it to. */
		const struct byte_origin *origins = get_prologue(frame)->first_in_reg[reg];

		if (origins->kind == ORIGIN_REG && origins->reg == reg)
			emit__fail(&frame->out, "is not in its place yet at the function's entry");
		emit__origins(&frame->out, origins, size);
	}
}

static void push_got_entry(struct site_frame *frame, u64 slot)
{
	emit__op(&frame->out, FETCH_SITE_ADDR, slot - frame->site->addr);
	emit__read(&frame->out, 8);
}

void site_frame__push_address(struct site_frame *frame, u64 link_addr)
{
	const struct debuginfo_source *source = &frame->info->source;
	/* A pointer may be to the end of the last object of a section. */
	const struct loaded_section *section =
		debuginfo__section(frame->info, link_addr) ?:
			debuginfo__section(frame->info, link_addr - 1);
	u64 addr, offset;

	if (!section) {
		emit__fail(&frame->out, "was dropped by the linker");
	} else if (!source->is_kernel &&
		   dynamic__variable_slot(source->dso->file, link_addr, &addr, &offset)) {
		push_got_entry(frame, addr);
		emit__add(&frame->out, offset);
	} else if (!source->is_kernel) {
		emit__op(&frame->out, FETCH_SITE_ADDR, link_addr - frame->site->addr);
	} else if (strstr(section->name, "percpu")) {
		emit__fail(&frame->out, "is a per-CPU variable, which has no one address");
	} else if (text__after(section->name, ".init.") &&
		   strcmp(section->name, ".init.text") != 0) {
		emit__fail(&frame->out, "is start-up data, whose memory the kernel has freed");
	} else if (source->runtime_addr && source->runtime_addr(source->ctx, link_addr, &addr)) {
		emit__op(&frame->out, FETCH_CONST, addr);
	} else {
		emit__fail(&frame->out, "is at an address of the running kernel that is not known");
	}
}

bool site_frame__push_import(struct site_frame *frame, const char *name)
{
	const struct debuginfo_source *source = &frame->info->source;
	u64 slot = source->is_kernel ? 0 : dynamic__import_slot(source->dso->file, name);

	if (slot)
		push_got_entry(frame, slot);
	return slot;
}
