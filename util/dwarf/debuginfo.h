/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_DWARF_DEBUGINFO_H
#define PERF_BPF_DWARF_DEBUGINFO_H

/*
 * The DWARF of one program, library, kernel or module, and its code. All addresses are link-time
 * addresses.
 *
 * Two readers share the work. libdw answers questions about single DIEs: attributes, types,
 * location lists and ranges. But a probe starts from a name, and needs every instance of that
 * function, including those that were inlined into other units. No accelerator table that compilers
 * emit by default lists those, so all of .debug_info must be read, which for a kernel is hundreds
 * of megabytes. libdw is a poor tool for that pass: it decodes each DIE on demand, keeps what it
 * has read of every unit, and cannot be shared between threads. It also has no view numbers, which
 * tell apart the statements that start at one address.
 *
 * So the passes over whole sections are our own:
 *
 *  - dwarf/image.c decompresses and relocates the sections, for both readers.
 *  - dwarf/scan.c reads the units in parallel, with the decoder of dwarf/raw.h, and skips the
 *    types.
 *  - dwarf/index.c makes of that a table of names and one of address ranges, and caches them.
 *  - dwarf/lines.c runs the line programs, with views.
 *
 * The index is built at the first question that needs it. It holds only offsets, which
 * debuginfo__die() turns into libdw's DIEs, so libdw opens only the units that a probe touches.
 * dwarf/links.h covers the other files that DWARF can name.
 */

#include <gelf.h>

#include "arch/insn.h"
#include "arch/writes.h"
#include "dwarf/die.h"
#include "dwarf/index.h"
#include "dwarf/lines.h"
#include "symbol/dso.h"

/* What the caller knows of the file. It is all borrowed, and must outlive the debuginfo. */
struct debuginfo_source {
	struct dso *dso;
	bool is_kernel; /* vmlinux or a module */
	enum dwarf_use use;

	void *ctx;
	/* The name of the function symbol that starts at ADDR, such as "f.part.0"; or NULL. */
	const char *(*symbol_at)(void *ctx, u64 addr);
	/* Kernel only: where ADDR is in the running kernel. False if that is not known. */
	bool (*runtime_addr)(void *ctx, u64 addr, u64 *runtime_addr);
	/* Kernel only: the address of any symbol; or 0. */
	u64 (*symbol_addr)(void *ctx, const char *name);
	/* The address of the global variable that this file has for NAME; or 0. */
	u64 (*object_addr)(void *ctx, const char *name);
};

/* A section that is in memory when the program runs. */
struct loaded_section {
	u64 start, size;
	const char *name;
	Elf_Scn *scn;
};

/* A kind of data that another module works out from a debuginfo, and keeps with it. */
struct memo_type {
	size_t size;
	void (*release)(void *data);
};

struct debuginfo_memo {
	const struct memo_type *type;
	void *data;
};

struct debuginfo {
	struct debuginfo_source source;
	const char *path; /* of the file that holds the DWARF */
	Elf *code;        /* the file that holds the code and .eh_frame; may be the same file */
	struct dwarf_image image, alt;
	struct elf_file *alt_file;
	bool is_relocatable;
	ARRAY(struct loaded_section) sections;

	/* The rest is filled when it is first needed. */
	struct dwarf_index index;
	struct strlist gaps; /* what could not be read */
	Dwarf_CFI *eh_frame;
	bool has_eh_frame;
	struct line_table table; /* the one last used */
	struct line_rows rows;
	ARRAY(size_t) run_ends; /* `rows` ascend, except at these */
	u32 rows_unit;          /* 1 + the unit that `rows` are of */
	ARRAY(struct debuginfo_memo) memos;
};

/* Cheap. The dso must have a dso__dwarf_file(). Fails with ENODATA if that has no units. */
struct error *debuginfo__open(const struct debuginfo_source *source, struct debuginfo **out);
/*
 * For the types of an ELF image in memory, which must outlive the result, and which libelf may
 * change. It is not relocated, and has no index. NULL if there is no DWARF.
 */
struct debuginfo *debuginfo__open_types(char *bytes, size_t size);
void debuginfo__delete(struct debuginfo *info);
DEFINE_CLEANUP(debuginfo__delete, struct debuginfo)

/* Adds to ERR a hint on DWARF that could not be read, such as a missing .dwo file, if any. */
struct error *debuginfo__hint_gaps(struct debuginfo *info, struct error *err) __must_check;

/*
 * A concrete instance of a function. `function` is the out-of-line function that holds its code,
 * and `die` is either that again or an inlined instance within it.
 */
struct instance {
	u32 unit;
	Dwarf_Die function, die;
};

static inline bool instance__is_inlined(const struct instance *instance)
{
	return instance->die.addr != instance->function.addr;
}

/* The function or inlined instance whose source holds the call that INSTANCE stands for. */
Dwarf_Die instance__caller(struct instance *instance);

/* The data of that TYPE, whose address is the key. It starts zeroed, and lasts as long as INFO. */
void *debuginfo__memo(struct debuginfo *info, const struct memo_type *type);

const struct dwarf_index *debuginfo__index(struct debuginfo *info);
bool debuginfo__unit_root(struct debuginfo *info, u32 unit, Dwarf_Die *root);
/* The same, but for a skeleton it gives the root of the split unit. */
bool debuginfo__full_unit(struct debuginfo *info, u32 unit, Dwarf_Die *root);
/* Appends the roots of all the units that are in other files, type units included. */
void debuginfo__list_split_units(struct debuginfo *info, struct die_list *roots);
/* OFFSET is as the index has it. */
bool debuginfo__die(struct debuginfo *info, u32 unit, u32 offset, Dwarf_Die *die);
bool debuginfo__instance(struct debuginfo *info, const struct index_entry *entry,
			 struct instance *instance);
bool debuginfo__function_at(struct debuginfo *info, u64 addr, struct instance *instance);

/* The path that DIE's DW_AT_decl_file or DW_AT_call_file stands for, to be freed; or NULL. */
char *debuginfo__path(struct debuginfo *info, Dwarf_Die *die, unsigned int attribute);
/*
 * A table lasts until the next call of these two or of debuginfo__path(). It is NULL if the unit
 * has none.
 */
const struct line_table *debuginfo__line_table(struct debuginfo *info, u32 unit);
char *debuginfo__unit_path(struct debuginfo *info, u32 unit, u64 file);
/* All the rows of UNIT in the table's order. They last until another unit's are asked for. */
const struct line_rows *debuginfo__unit_rows(struct debuginfo *info, u32 unit);
/* Appends the rows that lie in RANGES, by address and view. */
void debuginfo__rows(struct debuginfo *info, u32 unit, const struct addr_ranges *ranges,
		     struct line_rows *rows);

const struct loaded_section *debuginfo__section(const struct debuginfo *info, u64 addr);
/* The code from ADDR to the end of its section; NULL if it is not in either file. */
const u8 *debuginfo__code(const struct debuginfo *info, u64 addr, size_t *size);
/* A walk over SIZE bytes from ADDR, or those of them that can be read. */
struct insn_walk debuginfo__walk(const struct debuginfo *info, u64 addr, u64 size);
bool debuginfo__decode(const struct debuginfo *info, u64 addr, struct insn *insn);
/* The same, and finds what the instruction reads and changes. */
bool debuginfo__decode_writes(const struct debuginfo *info, u64 addr, struct insn *insn,
			      struct insn_writes *writes);
/* Never NULL. */
const char *debuginfo__symbol_at(const struct debuginfo *info, u64 addr);
/* Like die__entry_addr(), but also right for a function whose entry is not in its first range. */
u64 debuginfo__entry_addr(const struct debuginfo *info, Dwarf_Die *function);
/*
 * Where the calls of the function with that ENTRY go, and the name of the symbol there. It is
 * ENTRY, but for one case: up to 12.2, gcc for arm64 leaves the nops of -fpatchable-function-entry
 * out of the function's DWARF. Debian 12's kernel is built that way.
 */
u64 debuginfo__called_addr(const struct debuginfo *info, u64 entry);
const char *debuginfo__symbol_of(const struct debuginfo *info, u64 entry);
/*
 * Whether the symbol at ADDR names a part of a function that is only jumped to, such as "f.cold".
 */
bool debuginfo__is_piece(const struct debuginfo *info, u64 addr);
/* The name of the function that a call or jump leads to, through the PLT too. Never NULL. */
const char *debuginfo__callee(const struct debuginfo *info, u64 addr);
/* The same for an instruction of an insn_walk, which also knows a target that is in a register. */
const char *debuginfo__callee_of(const struct debuginfo *info, struct insn insn);

struct cfa_rule {
	u64 reg;
	s64 offset;
	bool is_indirect; /* the CFA is in memory at that address, as in a realigned frame */
	u64 end;          /* the first address for which this may not hold */
};

/* The call frame information for PC, to be freed; or NULL. */
Dwarf_Frame *debuginfo__frame_at(struct debuginfo *info, u64 pc);
/* These two are false if the rule has a form that the struct cannot hold. */
bool cfa_rule__of_frame(Dwarf_Frame *found, struct cfa_rule *rule);
bool debuginfo__cfa_rule(struct debuginfo *info, u64 pc, struct cfa_rule *rule);

#endif
