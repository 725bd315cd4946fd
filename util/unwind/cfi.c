// SPDX-License-Identifier: GPL-2.0-only
/*
 * libdw splits a section into entries, and this file runs their programs. libdw can do that too,
 * but only from a function's start to one address, which is quadratic for a whole table.
 */
#include "unwind/cfi.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#define RETURN_COLUMN 16
#define MAX_REMEMBERED 16

/* Past the end, it yields zeros and sets `failed`. */
struct reader {
	const u8 *at, *end;
	bool failed;
};

enum place_kind {
	PLACE_SAME,
	PLACE_UNDEFINED,
	PLACE_STACK,
	PLACE_REG,
	PLACE_AT_BP,
	PLACE_OTHER
};

struct place {
	enum place_kind kind;
	s64 value;
};

struct frame_state {
	enum unwind_kind cfa_kind;
	u64 cfa_reg;
	s64 cfa_offset;
	struct place bp, bx, ret;
};

/* One CIE. */
struct cfi_common {
	u64 offset;
	u64 code_align;
	s64 data_align;
	u8 address_encoding;
	bool has_augmentation_data, is_signal;
	struct frame_state initial;
};

struct machine {
	const struct cfi_common *common;
	struct reader in;
	struct frame_state now, remembered[MAX_REMEMBERED];
	unsigned int nr_remembered;
};

static struct reader read_block(struct reader *in, u64 size)
{
	struct reader block = { in->at, in->at, true };

	if (size > (u64)(in->end - in->at)) {
		in->at = in->end;
		in->failed = true;
		return block;
	}
	in->at += size;
	return (struct reader){ block.at, in->at, false };
}

static u64 read_fixed(struct reader *in, size_t size)
{
	struct reader block = read_block(in, size);
	u64 value = 0;

	if (!block.failed)
		memcpy(&value, block.at, size);
	return value;
}

static u64 read_leb(struct reader *in, bool is_signed)
{
	u64 value = 0;

	for (unsigned int shift = 0; shift < 64 && in->at < in->end; shift += 7) {
		u8 byte = *in->at++;

		value |= (u64)(byte & 0x7f) << shift;
		if (byte & 0x80)
			continue;
		if (is_signed && (byte & 0x40) && shift + 7 < 64)
			value |= ~0ULL << (shift + 7);
		return value;
	}
	in->failed = true;
	return 0;
}

static u64 read_encoded(struct reader *in, u8 encoding)
{
	switch (encoding & 0x0f) {
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return read_fixed(in, 8);
	case DW_EH_PE_udata4:
		return read_fixed(in, 4);
	case DW_EH_PE_sdata4:
		return (s32)read_fixed(in, 4);
	case DW_EH_PE_udata2:
		return read_fixed(in, 2);
	case DW_EH_PE_sdata2:
		return (s16)read_fixed(in, 2);
	case DW_EH_PE_uleb128:
	case DW_EH_PE_sleb128:
		return read_leb(in, encoding & DW_EH_PE_signed);
	default:
		in->failed = true;
		return 0;
	}
}

static bool skip_bytes(struct reader *in, const u8 *bytes, size_t size)
{
	if (size > (size_t)(in->end - in->at) || memcmp(in->at, bytes, size) != 0)
		return false;
	in->at += size;
	return true;
}

#define SKIP(in, ...) \
	skip_bytes(in, (const u8[]){ __VA_ARGS__ }, sizeof((const u8[]){ __VA_ARGS__ }))

/* Knows the expressions of PLTs, of functions that realign the stack, and of OpenSSL. */
static void define_cfa_by_expression(struct frame_state *state, struct reader in)
{
	state->cfa_kind = UNWIND_UNSUPPORTED;
	state->cfa_reg = read_fixed(&in, 1) - DW_OP_breg0;
	state->cfa_offset = (s64)read_leb(&in, true);
	if (SKIP(&in, DW_OP_deref)) {
		state->cfa_kind =
			SKIP(&in, DW_OP_plus_uconst, 8) ? UNWIND_LOAD_PLUS_8 : UNWIND_LOAD;
	} else if (state->cfa_reg == UNWIND_SP && state->cfa_offset == 8 &&
		   SKIP(&in, DW_OP_breg16, 0, DW_OP_lit15, DW_OP_and)) {
		state->cfa_offset = (s64)read_fixed(&in, 1) - DW_OP_lit0;
		if (SKIP(&in, DW_OP_ge, DW_OP_lit3, DW_OP_shl, DW_OP_plus))
			state->cfa_kind = UNWIND_PLT;
	}
	if (in.failed || in.at != in.end)
		state->cfa_kind = UNWIND_UNSUPPORTED;
}

static void set_place(struct machine *m, u64 reg, enum place_kind kind, s64 value)
{
	struct place place = { kind, value };

	if (reg == UNWIND_BP)
		m->now.bp = place;
	else if (reg == UNWIND_BX)
		m->now.bx = place;
	else if (reg == RETURN_COLUMN)
		m->now.ret = place;
}

static void restore_place(struct machine *m, u64 reg)
{
	const struct frame_state *initial = &m->common->initial;
	struct place place = reg == UNWIND_BP ? initial->bp :
			     reg == UNWIND_BX ? initial->bx :
						initial->ret;

	set_place(m, reg, place.kind, place.value);
}

static s64 read_factored(struct machine *m, bool is_signed)
{
	return (s64)(read_leb(&m->in, is_signed) * m->common->data_align);
}

/* The instructions whose first operand is a register that they give a place to. */
static void run_register_op(struct machine *m, u8 op)
{
	u64 reg = read_leb(&m->in, false);
	struct reader block;

	switch (op) {
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
		set_place(m, reg, PLACE_STACK, read_factored(m, op == DW_CFA_offset_extended_sf));
		break;
	case DW_CFA_restore_extended:
		restore_place(m, reg);
		break;
	case DW_CFA_undefined:
		set_place(m, reg, PLACE_UNDEFINED, 0);
		break;
	case DW_CFA_same_value:
		set_place(m, reg, PLACE_SAME, 0);
		break;
	case DW_CFA_register:
		set_place(m, reg, PLACE_REG, (s64)read_leb(&m->in, false));
		break;
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		set_place(m, reg, PLACE_OTHER, (s64)read_leb(&m->in, false));
		break;
	case DW_CFA_expression:
	case DW_CFA_val_expression:
		block = read_block(&m->in, read_leb(&m->in, false));
		if (op == DW_CFA_expression && SKIP(&block, DW_OP_breg6, 0) &&
		    block.at == block.end)
			set_place(m, reg, PLACE_AT_BP, 0);
		else
			set_place(m, reg, PLACE_OTHER, 0);
		break;
	default:
		m->in.failed = true;
	}
}

/* Runs one instruction, and returns by how much it moves the address. */
static u64 run_op(struct machine *m)
{
	struct frame_state *now = &m->now;
	u8 op = *m->in.at++;

	switch (op & 0xc0 ?: op) {
	case DW_CFA_advance_loc:
		return op & 0x3f;
	case DW_CFA_advance_loc1:
		return read_fixed(&m->in, 1);
	case DW_CFA_advance_loc2:
		return read_fixed(&m->in, 2);
	case DW_CFA_advance_loc4:
		return read_fixed(&m->in, 4);
	case DW_CFA_offset:
		set_place(m, op & 0x3f, PLACE_STACK, read_factored(m, false));
		break;
	case DW_CFA_restore:
		restore_place(m, op & 0x3f);
		break;
	case DW_CFA_def_cfa:
	case DW_CFA_def_cfa_sf:
	case DW_CFA_def_cfa_register:
		now->cfa_kind = UNWIND_OFFSET;
		now->cfa_reg = read_leb(&m->in, false);
		if (op == DW_CFA_def_cfa)
			now->cfa_offset = (s64)read_leb(&m->in, false);
		else if (op == DW_CFA_def_cfa_sf)
			now->cfa_offset = read_factored(m, true);
		break;
	case DW_CFA_def_cfa_offset:
		now->cfa_offset = (s64)read_leb(&m->in, false);
		break;
	case DW_CFA_def_cfa_offset_sf:
		now->cfa_offset = read_factored(m, true);
		break;
	case DW_CFA_def_cfa_expression:
		define_cfa_by_expression(now, read_block(&m->in, read_leb(&m->in, false)));
		break;
	case DW_CFA_remember_state:
		if (m->nr_remembered < MAX_REMEMBERED)
			m->remembered[m->nr_remembered++] = *now;
		else
			m->in.failed = true;
		break;
	case DW_CFA_restore_state:
		if (m->nr_remembered)
			*now = m->remembered[--m->nr_remembered];
		else
			m->in.failed = true;
		break;
	case DW_CFA_GNU_args_size:
		read_leb(&m->in, false);
		break;
	case DW_CFA_nop:
		break;
	default:
		run_register_op(m, op);
	}
	return 0;
}

static u8 slot_of(struct place place)
{
	if (place.kind == PLACE_SAME)
		return UNWIND_SLOT_SAME;
	if (place.kind == PLACE_AT_BP)
		return UNWIND_SLOT_AT_BP;
	if (place.kind == PLACE_STACK && place.value < 0 && place.value % 8 == 0 &&
	    place.value > -8L * UNWIND_SLOT_AT_BP)
		return -place.value / 8;
	return UNWIND_SLOT_LOST;
}

static struct unwind_rule current_rule(const struct machine *m)
{
	const struct unwind_rule unsupported = { .kind = UNWIND_UNSUPPORTED };
	const struct frame_state *now = &m->now;
	struct unwind_rule rule = { (s32)now->cfa_offset, now->cfa_kind, now->cfa_reg,
				    slot_of(now->bp), slot_of(now->bx) };

	if (m->common->is_signal)
		return (struct unwind_rule){ .kind = UNWIND_SIGNAL };
	if (m->in.failed)
		return unsupported;
	if (now->ret.kind == PLACE_UNDEFINED)
		return (struct unwind_rule){ .kind = UNWIND_ROOT };
	if (now->cfa_reg >= UNWIND_NR_REGS || rule.offset != now->cfa_offset)
		return unsupported;
	if (now->ret.kind == PLACE_REG && (u64)now->ret.value < UNWIND_NR_REGS &&
	    rule.kind == UNWIND_OFFSET && rule.reg == UNWIND_SP) {
		rule.kind = UNWIND_POPPED;
		rule.reg = now->ret.value;
		return rule;
	}
	return now->ret.kind == PLACE_STACK && now->ret.value == -8 ? rule : unsupported;
}

void cfi_function__for_each_row(const struct cfi_function *function, cfi_row_fn *fn, void *arg)
{
	u64 addr = function->start;
	struct machine m;

	m.common = &function->section->commons.v[function->common];
	m.in = (struct reader){ function->program, function->program_end, false };
	m.now = m.common->initial;
	m.nr_remembered = 0;
	while (m.in.at < m.in.end && !m.in.failed) {
		u64 advance = run_op(&m) * m.common->code_align;

		if (advance >= function->end - addr)
			break;
		if (advance)
			fn(addr, current_rule(&m), arg);
		addr += advance;
	}
	fn(addr, current_rule(&m), arg);
}

static void add_common(struct cfi_section *section, u64 offset, const Dwarf_CIE *cie)
{
	struct reader data = { cie->augmentation_data, cie->augmentation_data, false };
	struct cfi_common common = {
		.offset = offset,
		.code_align = cie->code_alignment_factor,
		.data_align = cie->data_alignment_factor,
		.has_augmentation_data = cie->augmentation[0] == 'z',
	};
	struct machine m = {
		.common = &common,
		.in = { cie->initial_instructions, cie->initial_instructions_end, false },
		.now.cfa_kind = UNWIND_UNSUPPORTED,
	};

	if (data.at)
		data.end += cie->augmentation_data_size;
	for (const char *letter = cie->augmentation; *letter; letter++) {
		if (*letter == 'R')
			common.address_encoding = read_fixed(&data, 1);
		else if (*letter == 'P')
			read_encoded(&data, read_fixed(&data, 1));
		else if (*letter == 'L')
			read_fixed(&data, 1);
		else if (*letter == 'S')
			common.is_signal = true;
		else if (*letter != 'z')
			return;
	}
	while (m.in.at < m.in.end && !m.in.failed)
		run_op(&m);
	common.initial = m.now;
	if (!data.failed && !m.in.failed && cie->return_address_register == RETURN_COLUMN)
		array__add(&section->commons, common);
}

static int compare_common(const void *offset, const void *common)
{
	return compare(*(const u64 *)offset, ((const struct cfi_common *)common)->offset);
}

static void add_function(const struct cfi_section *section, const Dwarf_FDE *fde,
			 struct cfi_functions *functions)
{
	struct reader in = { fde->start, fde->end, false };
	const struct cfi_common *common;
	u64 start, size;

	if (!section->commons.nr || fde->start > fde->end)
		return;
	common = bsearch(&fde->CIE_pointer, section->commons.v, section->commons.nr,
			 sizeof(*common), compare_common);
	if (!common)
		return;
	start = read_encoded(&in, common->address_encoding);
	size = read_encoded(&in, common->address_encoding);
	if ((common->address_encoding & 0xf0) == DW_EH_PE_pcrel)
		start += section->elf_vaddr + (fde->start - (const u8 *)section->data->d_buf);
	else if (common->address_encoding & 0xf0)
		return;
	if (common->has_augmentation_data)
		read_block(&in, read_leb(&in, false));
	/* A linker moves the entries of functions that it drops to address 0. */
	if (!in.failed && start && start + size > start)
		array__add(functions,
			   (struct cfi_function){ start, start + size, in.at, in.end, section,
						  common - section->commons.v });
}

void cfi_section__list(struct cfi_section *section, struct cfi_functions *functions)
{
	static const unsigned char ident[EI_NIDENT] = {
		[EI_CLASS] = ELFCLASS64,
		[EI_DATA] = ELFDATA2LSB,
	};
	Dwarf_Off offset = 0;

	while (section->data && section->data->d_buf && offset < section->data->d_size) {
		Dwarf_Off next = offset;
		Dwarf_CFI_Entry entry;
		int status = dwarf_next_cfi(ident, section->data, section->is_eh_frame, offset,
					    &next, &entry);

		if (status > 0 || next <= offset)
			break;
		if (status == 0 && dwarf_cfi_cie_p(&entry))
			add_common(section, offset, &entry.cie);
		else if (status == 0)
			add_function(section, &entry.fde, functions);
		offset = next;
	}
}

void cfi_section__release(struct cfi_section *section)
{
	array__release(&section->commons);
}
