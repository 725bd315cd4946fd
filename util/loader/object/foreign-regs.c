// SPDX-License-Identifier: GPL-2.0-only
/*
 * BPF code is the same on every architecture, but the saved registers are not: PT_REGS_PARM1() is
 * a load at offset 112 if it was compiled for x86-64, and on arm64 that is x14. The verifier
 * accepts either. Only the object's debug information tells which headers it was compiled with. An
 * object that takes all its values from its section names is right anywhere, so it is not refused.
 */
#include "loader/object/foreign-regs.h"

#include "arch/arch.h"
#include "arch/foreign.h"
#include "base/log.h"
#include "loader/image/core-records.h"
#include "loader/image/section.h"
#include "loader/object/ctx-usage.h"

/* BTF lacks a type that only a cast names, but DWARF has it. */
static bool has_name(const void *arg, const char *name)
{
	static const char *const tables[] = { ".BTF", ".debug_str" };
	const struct image *image = arg;
	STRBUF(whole);

	strbuf__addch(&whole, '\0');
	strbuf__add(&whole, name, strlen(name) + 1);
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		size_t index = image__find(image, tables[i]);
		const Elf64_Shdr *table = image__section(image, index);

		if (index &&
		    memmem(image__data(image, table), table->sh_size, whole.data, whole.len))
			return true;
	}
	return false;
}

/*
 * A subprogram may belong to any of the programs. Code that is meant for several architectures
 * tests whether a member exists before it reads it.
 */
static bool relocates_regs(const struct image *image, const struct core_records *records,
			   const struct image_program *program)
{
	bool reads = false;

	array__for_each(record, &records->list) {
		if (!core_access__is_of_regs(&record->access) ||
		    (!core_record__is_in(record, program) &&
		     !streq(image->sections.v[record->section], ".text")))
			continue;
		if (record->relo.kind == BPF_CORE_FIELD_EXISTS ||
		    record->relo.kind == BPF_CORE_TYPE_EXISTS)
			return false;
		reads = true;
	}
	return reads;
}

static bool is_relocated(const struct core_records *records, const struct image_program *program,
			 size_t index)
{
	array__for_each(record, &records->list) {
		if (record->section == program->section &&
		    record->relo.insn_off == program->offset + index * sizeof(struct bpf_insn))
			return true;
	}
	return false;
}

/* The context of a perf_event program starts with the registers, so its other members move too. */
static enum ctx_access access_of(const struct image *image, const struct core_records *records,
				 const struct image_program *program)
{
	const Elf64_Shdr *code = image__section(image, program->section);
	__cleanup(section__release) struct section section = { 0 };
	__cleanup(error__deletep) struct error *bad_name __maybe_unused =
		section__parse(&section, program->section_name, NULL);
	size_t nr = program->size / sizeof(struct bpf_insn);
	__autofree enum ctx_access *accesses = NULL;
	enum ctx_access most = CTX_UNTOUCHED;

	if (relocates_regs(image, records, program))
		return CTX_READ;
	if (section.prog_type == BPF_PROG_TYPE_TRACEPOINT || section.kind == SECTION_LINK ||
	    program->offset % sizeof(struct bpf_insn) || program->offset > code->sh_size ||
	    program->size > code->sh_size - program->offset)
		return CTX_UNTOUCHED;
	accesses = ctx_access__list(
		(const void *)((const char *)image__data(image, code) + program->offset), nr);
	for (size_t i = 0; i < nr; i++) {
		/* bpf_usdt_arg() takes its offsets from a table that we fill. */
		if (accesses[i] == CTX_PASSED_ON && (section.is_usdt || records->list.nr))
			continue;
		if (accesses[i] > most && !is_relocated(records, program, i))
			most = accesses[i];
	}
	return most;
}

struct error *foreign_regs__check(const struct image *image, const char *name)
{
	__cleanup(core_records__release) struct core_records records = { 0 };
	const char *other = foreign__of_registers(has_name, image);

	if (!other)
		return NULL;
	core_records__read(&records, image);
	array__for_each(program, &image->programs) {
		enum ctx_access access =
			program->is_off ? CTX_UNTOUCHED : access_of(image, &records, program);

		if (access == CTX_READ)
			return error__hint(
				error__new(
					ENOEXEC,
					"'%s' reads the registers of %s, but this machine is " ARCH_NAME,
					program->function, other),
				"compile its source here, or with this architecture's headers and -D__TARGET_ARCH_" ARCH_KERNEL_NAME);
		if (access == CTX_PASSED_ON)
			pr_warning(
				"%s was compiled for %s: any register that '%s' reads is wrong on " ARCH_NAME,
				name, other, program->function);
	}
	return NULL;
}
