/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SOURCE_FIND_DWARF_H
#define PERF_BPF_PROBE_SOURCE_FIND_DWARF_H

/*
 * What DWARF knows of one file: where a source name or line is in the code, and where a variable
 * is at such a place. All addresses are link-time addresses. Names are indexed in one pass at the
 * first question, so each further one is cheap.
 */

#include <libelf.h>

#include "arch/arch.h"
#include "base/near.h"
#include "base/text.h"
#include "probe/fetch/fetch.h"
#include "probe/fetch/value-style.h"

/* The sections of a relocatable file (a module) have no addresses, so they are given these. */
#define DEBUGINFO_REL_ADDR(section_index, offset) ((u64)(section_index) << 32 | (offset))
#define DEBUGINFO_REL_SECTION(addr) ((size_t)((addr) >> 32))
#define DEBUGINFO_REL_OFFSET(addr) ((u32)(addr))

struct elf_file;

/* All of this is borrowed, and must outlive the debuginfo. */
struct debuginfo_source {
	const char *path; /* of the file that holds the DWARF */
	int fd;
	const char *root; /* under which it names other files, as in base/foreign-file.h */
	const struct elf_file *program; /* the probed file, beside which a .dwp may be */
	Elf *code;      /* the file that holds the code and .eh_frame; may be the same file */
	bool is_kernel; /* vmlinux or a module */

	void *ctx;
	/* The name of the function symbol that starts at ADDR, such as "f.part.0"; or NULL. */
	const char *(*symbol_at)(void *ctx, u64 addr);
	/* Kernel only: where ADDR is in the running kernel. False if that is not known. */
	bool (*runtime_addr)(void *ctx, u64 addr, u64 *runtime_addr);
	/* Kernel only: the address of any symbol; or 0. */
	u64 (*symbol_addr)(void *ctx, const char *name);
	/* The address of the global variable that this file has for NAME; or 0. */
	u64 (*object_addr)(void *ctx, const char *name);
	/* The symbol whose address the dynamic linker puts at SLOT; or NULL. */
	const char *(*slot_name)(void *ctx, u64 slot);
	/* Opens dwz's common file, or returns -1. */
	int (*open_common)(void *ctx, const char *name, const u8 *build_id, size_t build_id_len);
};

struct debuginfo;

/* Cheap. Fails with ENODATA if the file has no DWARF; any other failure is worth a warning. */
struct error *debuginfo__open(const struct debuginfo_source *source, struct debuginfo **out);
void debuginfo__delete(struct debuginfo *info);
DEFINE_CLEANUP(debuginfo__delete, struct debuginfo)

enum source_language {
	LANGUAGE_C,
	LANGUAGE_CXX,
	LANGUAGE_RUST,
	LANGUAGE_GO,
	LANGUAGE_OTHER, /* assembly too */
};

/*
 *	FUNC[@FILE]		function, file
 *	FUNC+OFF		function, has_offset, offset
 *	FUNC:LINE		function, has_line, line (counted from the function's first)
 *	FILE:LINE		file, has_line, line
 *	FUNC;PATTERN		function or file, pattern
 */
struct site_query {
	/* A name or a glob; C++ and Rust as in the source, with or without a signature. */
	const char *function;
	/*
	 * Where the symbol table has that name, which adds aliases and code without DWARF. With no
	 * `function`, these alone are meant, as for a symbol version or the targets of an IFUNC.
	 * Those that are only pieces of a function (.cold, .part) are left out as need be.
	 */
	const u64 *entries;
	size_t nr_entries;

	const char *file; /* the end of a path, in whole components; or a glob */
	const char *pattern;
	bool has_offset, has_line;
	u64 offset;
	u32 line;

	bool is_return; /* the sites are entries of real functions, for a return probe */
	bool no_inlines;
};

struct source_site {
	u64 addr;
	u64 function_addr; /* the entry of the real function that holds it */
	char *function;    /* the source name; NULL for one of `entries` that has no DWARF */
	char *label;       /* "handle (inlined in main+12, server.c:40)"; NULL likewise */
	bool at_entry;     /* the return address is on top of the stack */
	bool is_inlined;
	bool is_doubtful; /* its hits may not be what the source does */
	enum source_language language;
	struct site_scope *scope; /* private */
};

struct source_sites {
	ARRAY(struct source_site) list; /* by address; several calls may start at one */
	size_t nr_functions;            /* distinct functions of the source */
	/* The function of each copy that is left out by is_return, has_offset or no_inlines. */
	struct strlist skipped;
};

/* Of a real function: false if the DWARF shows that no call of it was inlined. */
bool source_site__may_be_inlined_elsewhere(const struct source_site *site);
void source_sites__release(struct source_sites *sites);

/*
 * Succeeds with no sites if no function has that name. Fails, with a hint, if the function or file
 * is there but the line, offset or pattern is not.
 */
struct error *debuginfo__find_sites(struct debuginfo *info, const struct site_query *query,
				    struct source_sites *sites);
/* The site at any address, for variables there. ENOENT if no function with DWARF holds it. */
struct error *debuginfo__site_at(struct debuginfo *info, u64 addr, struct source_sites *sites);
/*
 * SYMBOL is another name for the real function of SITE. Whether it is that of another function of
 * the source, whose identical code the compiler or linker has merged with this one's.
 */
bool debuginfo__is_merged(struct debuginfo *info, const struct source_site *site,
			  const char *symbol, bool is_global);
/* For a name that was not found: offers every function's name, inlined ones included. */
void debuginfo__offer_functions(struct debuginfo *info, struct near_names *near);
/* Adds to ERR a hint on DWARF that could not be read, such as a missing .dwo file, if any. */
struct error *debuginfo__hint_gaps(struct debuginfo *info, struct error *err) __must_check;

/* ".member" or "->member" (either is taken for either), or "[index]" if `member` is NULL. */
struct access_step {
	const char *member;
	s64 index;
};

struct value_query {
	/* A parameter, local, static or global; or "$retval", at the return of the function. */
	const char *variable;
	const char *file; /* VAR@FILE picks one static; or NULL */
	const struct access_step *steps;
	size_t nr_steps;
	bool user_memory;              /* @user: in the kernel, the pointers lead to user space */
	const struct value_type *cast; /* or NULL for the type that it has in the source */
	struct value_style *style;     /* if not NULL, it is filled in */
	bool at_return;                /* only $retval and globals can be read */
	bool is_address;               /* for +OFFSET(): an array stands for where it is */
	bool keeps_reference;          /* a reference is its address, as in a register */
};

enum value_status {
	VALUE_FOUND,
	VALUE_UNAVAILABLE, /* optimised out, or in a register that probes cannot see */
	VALUE_UNKNOWN,     /* nothing of that name is in scope here */
};

#define DOUBT_STRUCT_RESULT                                                \
	"the function returns a struct, so this is %" ARCH_RESULT_REG_NAME \
	", which may be a part of it, its address or neither"
#define DOUBT_STRUCT_ADDRESS "it is a struct, whose first bytes are taken as the address"

#define RESULT_MAY_BE_DROPPED "may be optimized out, since no caller is seen to take it"

struct source_value {
	enum value_status status;
	struct value_type type; /* unless VALUE_UNKNOWN */
	/*
	 * Its missing_reason is set unless VALUE_FOUND. The word is already cut and extended as the
	 * source type says, so sites whose types differ can share a wider one.
	 */
	struct fetch fetch;
	const char *doubt; /* static: why it may not be what was meant; or NULL */
};

/* Fails for what is wrong wherever the value may be: no such member, not a scalar, not a string. */
struct error *debuginfo__find_value(struct debuginfo *info, const struct source_site *site,
				    const struct value_query *query, struct source_value *value);
/* Why FETCH, of a variable at SITE, may read what was never stored; or NULL. */
const char *debuginfo__doubt_value(struct debuginfo *info, const struct source_site *site,
				   const struct fetch *fetch);
/* False if the DWARF of SITE has functions and lines alone, as with -g1. */
bool source_site__has_types(const struct source_site *site);
/* *IS_IN_REGISTERS: it is known to be, which it is only in C. */
bool source_site__returns_struct(const struct source_site *site, bool *is_in_registers);
/*
 * The parameter that the calling convention makes integer argument NUMBER, from 1. The caller
 * frees the name. NULL if there is none, or if that takes more than counting.
 */
char *debuginfo__numbered_parameter(struct debuginfo *info, const struct source_site *site,
				    unsigned int number);
/* Whether the function that starts at SITE is seen to take its arguments in other registers. */
bool debuginfo__breaks_convention(struct debuginfo *info, const struct source_site *site);
/* For a value that no site has: adds near names, where it is available, and what is readable. */
struct error *debuginfo__hint_value(struct debuginfo *info, const struct source_site *site,
				    const char *variable, struct error *err) __must_check;

struct source_variable {
	char *name;
	char *type_name; /* "struct file *" */
	bool is_parameter;
	bool is_scalar;   /* it can be fetched without naming a member */
	bool is_readable; /* at this site */
};

struct source_variables {
	ARRAY(struct source_variable) list; /* parameters in their order, then locals */
};

void source_variables__release(struct source_variables *variables);
/* What is in scope at SITE, globals aside: for $params, $vars and -V. */
void debuginfo__list_variables(struct debuginfo *info, const struct source_site *site,
			       struct source_variables *variables);

/* The source of one function, or of a whole file: for -L. */
struct source_listing {
	char *function; /* NULL for a file */
	char *path;     /* as recorded, joined to the compiler's folder */
	u32 first_line, last_line;
	ARRAY(u32) lines; /* those that can be probed, ascending */
};

struct source_listings {
	ARRAY(struct source_listing) list;
};

void source_listings__release(struct source_listings *listings);
/* Uses the query's `function`, `entries` and `file`. Succeeds with none if nothing matches. */
struct error *debuginfo__list_lines(struct debuginfo *info, const struct site_query *query,
				    struct source_listings *listings);

#endif
