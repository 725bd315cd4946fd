// SPDX-License-Identifier: GPL-2.0-only
/*
 * libdw splits a section into entries, and this file runs their programs. libdw can do that too,
 * but only from a function's start to one address, which is quadratic for a whole table.
 */
#include "unwind/cfi.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "arch/unwind-gaps.h"
#include "base/cursor.h"

#define MAX_REMEMBERED 16
/* Letters without data of their own: for the size, the key that signs, and a tagged stack. */
#define IDLE_AUGMENTATIONS "zBG"

enum reg_rule_kind {
	REG_RULE_SAME,
	REG_RULE_UNDEFINED,
	REG_RULE_STACK,
	REG_RULE_REG,
	REG_RULE_AT_FP,
	REG_RULE_OTHER
};

struct reg_rule {
	enum reg_rule_kind kind;
	s64 value;
};

struct cfi_row {
	enum unwind_kind cfa_kind;
	u64 cfa_reg;
	s64 cfa_offset;
	struct reg_rule fp, extra, ret;
};

/* One CIE. */
struct cfi_cie {
	u64 offset;
	u64 code_align;
	s64 data_align;
	u8 address_encoding;
	bool has_augmentation_data, is_signal;
	struct cfi_row initial;
};

struct cfi_interpreter {
	const struct cfi_cie *cie;
	struct cursor in;
	struct cfi_row now, remembered[MAX_REMEMBERED];
	unsigned int nr_remembered;
};

static u64 read_encoded(struct cursor *in, u8 encoding)
{
	switch (encoding & 0x0f) {
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cursor__uint(in, 8);
	case DW_EH_PE_udata4:
		return cursor__uint(in, 4);
	case DW_EH_PE_sdata4:
		return (s32)cursor__uint(in, 4);
	case DW_EH_PE_udata2:
		return cursor__uint(in, 2);
	case DW_EH_PE_sdata2:
		return (s16)cursor__uint(in, 2);
	case DW_EH_PE_uleb128:
	case DW_EH_PE_sleb128:
		return cursor__leb(in, encoding & DW_EH_PE_signed);
	default:
		in->failed = true;
		return 0;
	}
}

static bool skip_bytes(struct cursor *in, const u8 *bytes, size_t size)
{
	if (size > (size_t)(in->end - in->pos) || memcmp(in->pos, bytes, size) != 0)
		return false;
	in->pos += size;
	return true;
}

#define SKIP(in, ...) \
	skip_bytes(in, (const u8[]){ __VA_ARGS__ }, sizeof((const u8[]){ __VA_ARGS__ }))

/* Knows the expressions of PLTs, of functions that realign the stack, and of OpenSSL. */
static void define_cfa_by_expression(struct cfi_row *row, struct cursor in)
{
	row->cfa_reg = UNWIND_SP;
	row->cfa_kind = UNWIND_PLT;
	if (arch__is_plt_cfa(in.pos, in.end - in.pos, &row->cfa_offset))
		return;
	row->cfa_kind = UNWIND_UNSUPPORTED;
	row->cfa_reg = cursor__uint(&in, 1) - DW_OP_breg0;
	row->cfa_offset = (s64)cursor__leb(&in, true);
	if (SKIP(&in, DW_OP_deref))
		row->cfa_kind = SKIP(&in, DW_OP_plus_uconst, 8) ? UNWIND_LOAD_PLUS_8 : UNWIND_LOAD;
	if (in.failed || in.pos != in.end)
		row->cfa_kind = UNWIND_UNSUPPORTED;
}

static void set_reg_rule(struct cfi_interpreter *m, u64 reg, enum reg_rule_kind kind, s64 value)
{
	struct reg_rule rule = { kind, value };

	if (reg == UNWIND_FP)
		m->now.fp = rule;
	if (reg == UNWIND_EXTRA_REG)
		m->now.extra = rule;
	if (reg == UNWIND_RETURN_COLUMN)
		m->now.ret = rule;
}

static void restore_reg_rule(struct cfi_interpreter *m, u64 reg)
{
	const struct cfi_row *initial = &m->cie->initial;
	struct reg_rule rule = reg == UNWIND_FP        ? initial->fp :
			       reg == UNWIND_EXTRA_REG ? initial->extra :
							 initial->ret;

	set_reg_rule(m, reg, rule.kind, rule.value);
}

static s64 read_factored(struct cfi_interpreter *m, bool is_signed)
{
	return (s64)(cursor__leb(&m->in, is_signed) * m->cie->data_align);
}

/* The instructions whose first operand is a register that they give a place to. */
static void run_register_op(struct cfi_interpreter *m, u8 op)
{
	u64 reg = cursor__leb(&m->in, false);
	struct cursor block;

	switch (op) {
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
		set_reg_rule(m, reg, REG_RULE_STACK,
			     read_factored(m, op == DW_CFA_offset_extended_sf));
		break;
	case DW_CFA_restore_extended:
		restore_reg_rule(m, reg);
		break;
	case DW_CFA_undefined:
		set_reg_rule(m, reg, REG_RULE_UNDEFINED, 0);
		break;
	case DW_CFA_same_value:
		set_reg_rule(m, reg, REG_RULE_SAME, 0);
		break;
	case DW_CFA_register:
		set_reg_rule(m, reg, REG_RULE_REG, (s64)cursor__leb(&m->in, false));
		break;
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		set_reg_rule(m, reg, REG_RULE_OTHER, (s64)cursor__leb(&m->in, false));
		break;
	case DW_CFA_expression:
	case DW_CFA_val_expression:
		block = cursor__take(&m->in, cursor__leb(&m->in, false));
		if (op == DW_CFA_expression && SKIP(&block, DW_OP_breg0 + UNWIND_FP, 0) &&
		    block.pos == block.end)
			set_reg_rule(m, reg, REG_RULE_AT_FP, 0);
		else
			set_reg_rule(m, reg, REG_RULE_OTHER, 0);
		break;
	default:
		m->in.failed = true;
	}
}

/* Runs one instruction, and returns by how much it moves the address. */
static u64 run_op(struct cfi_interpreter *m)
{
	struct cfi_row *now = &m->now;
	u8 op = *m->in.pos++;

	switch (op & 0xc0 ?: op) {
	case DW_CFA_advance_loc:
		return op & 0x3f;
	case DW_CFA_advance_loc1:
		return cursor__uint(&m->in, 1);
	case DW_CFA_advance_loc2:
		return cursor__uint(&m->in, 2);
	case DW_CFA_advance_loc4:
		return cursor__uint(&m->in, 4);
	case DW_CFA_offset:
		set_reg_rule(m, op & 0x3f, REG_RULE_STACK, read_factored(m, false));
		break;
	case DW_CFA_restore:
		restore_reg_rule(m, op & 0x3f);
		break;
	case DW_CFA_def_cfa:
	case DW_CFA_def_cfa_sf:
	case DW_CFA_def_cfa_register:
		now->cfa_kind = UNWIND_OFFSET;
		now->cfa_reg = cursor__leb(&m->in, false);
		if (op == DW_CFA_def_cfa)
			now->cfa_offset = (s64)cursor__leb(&m->in, false);
		else if (op == DW_CFA_def_cfa_sf)
			now->cfa_offset = read_factored(m, true);
		break;
	case DW_CFA_def_cfa_offset:
		now->cfa_offset = (s64)cursor__leb(&m->in, false);
		break;
	case DW_CFA_def_cfa_offset_sf:
		now->cfa_offset = read_factored(m, true);
		break;
	case DW_CFA_def_cfa_expression:
		define_cfa_by_expression(now, cursor__take(&m->in, cursor__leb(&m->in, false)));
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
		cursor__leb(&m->in, false);
		break;
	case DW_CFA_nop:
		break;
	default:
		if (!arch__skip_cfi_op(op, &m->in))
			run_register_op(m, op);
	}
	return 0;
}

static s64 place_of(struct reg_rule rule)
{
	if (rule.kind == REG_RULE_SAME)
		return UNWIND_IN_REG;
	return rule.kind == REG_RULE_STACK && rule.value < 0 && rule.value > INT32_MIN ?
		       -rule.value :
		       UNWIND_IS_LOST;
}

/* libffi makes its frame record the CFA, which is then not the caller's stack pointer. */
static bool has_record_at_cfa(const struct cfi_row *row)
{
	return row->cfa_kind == UNWIND_OFFSET && row->cfa_reg == UNWIND_FP && !row->cfa_offset &&
	       row->fp.kind == REG_RULE_STACK && !row->fp.value &&
	       row->ret.kind == REG_RULE_STACK && row->ret.value == 8;
}

static struct unwind_rule current_rule(const struct cfi_interpreter *m)
{
	const struct unwind_rule unsupported = { .kind = UNWIND_UNSUPPORTED };
	const struct cfi_row *now = &m->now;
	struct unwind_rule rule = { .offset = (s32)now->cfa_offset,
				    .kind = now->cfa_kind,
				    .reg = now->cfa_reg };

	if (m->cie->is_signal)
		return (struct unwind_rule){ .kind = UNWIND_SIGNAL };
	if (m->in.failed)
		return unsupported;
	if (now->ret.kind == REG_RULE_UNDEFINED)
		return (struct unwind_rule){ .kind = UNWIND_ROOT };
	if (has_record_at_cfa(now))
		return (struct unwind_rule){ .kind = UNWIND_NO_RULE };
	if (now->cfa_reg >= UNWIND_NR_REGS || rule.offset != now->cfa_offset)
		return unsupported;
	unwind_rule__set_slots(&rule, place_of(now->fp), place_of(now->extra));
	if (now->fp.kind == REG_RULE_AT_FP)
		rule.fp_slot = UNWIND_SLOT_AT_FP;
	if (now->ret.kind == REG_RULE_REG && (u64)now->ret.value < UNWIND_NR_REGS &&
	    rule.kind == UNWIND_OFFSET && rule.reg == UNWIND_SP) {
		rule.kind = UNWIND_POPPED;
		rule.reg = now->ret.value;
		return rule;
	}
	if (UNWIND_HAS_LINK_REG)
		return rule.extra_slot < UNWIND_SLOT_AT_FP ? rule : unsupported;
	return now->ret.kind == REG_RULE_STACK && now->ret.value == -8 ? rule : unsupported;
}

void cfi_function__for_each_row(const struct cfi_function *function, cfi_row_fn *fn, void *arg)
{
	u64 addr = function->start;
	struct cfi_interpreter m;

	m.cie = &function->section->cies.v[function->cie];
	m.in = (struct cursor){ function->program, function->program_end, false };
	m.now = m.cie->initial;
	m.nr_remembered = 0;
	while (m.in.pos < m.in.end && !m.in.failed) {
		u64 advance = run_op(&m) * m.cie->code_align;

		if (advance >= function->end - addr)
			break;
		if (advance)
			fn(addr, current_rule(&m), arg);
		addr += advance;
	}
	fn(addr, current_rule(&m), arg);
}

static void add_cie(struct cfi_section *section, u64 offset, const Dwarf_CIE *raw)
{
	struct cursor data = { raw->augmentation_data, raw->augmentation_data, false };
	struct cfi_cie cie = {
		.offset = offset,
		.code_align = raw->code_alignment_factor,
		.data_align = raw->data_alignment_factor,
		.has_augmentation_data = raw->augmentation[0] == 'z',
	};
	struct cfi_interpreter m = {
		.cie = &cie,
		.in = { raw->initial_instructions, raw->initial_instructions_end, false },
		.now.cfa_kind = UNWIND_UNSUPPORTED,
	};

	if (data.pos)
		data.end += raw->augmentation_data_size;
	for (const char *letter = raw->augmentation; *letter; letter++) {
		if (*letter == 'R')
			cie.address_encoding = cursor__uint(&data, 1);
		else if (*letter == 'P')
			read_encoded(&data, cursor__uint(&data, 1));
		else if (*letter == 'L')
			cursor__uint(&data, 1);
		else if (*letter == 'S')
			cie.is_signal = true;
		else if (!strchr(IDLE_AUGMENTATIONS, *letter))
			return;
	}
	while (m.in.pos < m.in.end && !m.in.failed)
		run_op(&m);
	cie.initial = m.now;
	if (!data.failed && !m.in.failed && raw->return_address_register == UNWIND_RETURN_COLUMN)
		array__add(&section->cies, cie);
}

static int compare_cie(const void *offset, const void *cie)
{
	return compare(*(const u64 *)offset, ((const struct cfi_cie *)cie)->offset);
}

static void add_function(const struct cfi_section *section, const Dwarf_FDE *fde,
			 struct cfi_functions *functions)
{
	struct cursor in = { fde->start, fde->end, false };
	const struct cfi_cie *cie;
	u64 start, size;

	if (!section->cies.nr || fde->start > fde->end)
		return;
	cie = bsearch(&fde->CIE_pointer, section->cies.v, section->cies.nr, sizeof(*cie),
		      compare_cie);
	if (!cie)
		return;
	start = read_encoded(&in, cie->address_encoding);
	size = read_encoded(&in, cie->address_encoding);
	if ((cie->address_encoding & 0xf0) == DW_EH_PE_pcrel)
		start += section->elf_vaddr + (fde->start - (const u8 *)section->data->d_buf);
	else if (cie->address_encoding & 0xf0)
		return;
	if (cie->has_augmentation_data)
		cursor__take(&in, cursor__leb(&in, false));
	/* A linker moves the entries of functions that it drops to address 0. */
	if (!in.failed && start && start + size > start)
		array__add(functions, (struct cfi_function){ start, start + size, in.pos, in.end,
							     section, cie - section->cies.v });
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
			add_cie(section, offset, &entry.cie);
		else if (status == 0)
			add_function(section, &entry.fde, functions);
		offset = next;
	}
}

void cfi_section__release(struct cfi_section *section)
{
	array__release(&section->cies);
}
