/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_VAR_SOURCE_TYPE_H
#define PERF_BPF_PROBE_VAR_SOURCE_TYPE_H

/*
 * The type of a part of an expression, whether DWARF or BTF describes it or C itself has it. It
 * borrows from those, and can be copied.
 */

#include "base/btf.h"
#include "dwarf/type.h"
#include "probe/fetch/fetch.h"
#include "probe/fetch/value-style.h"

enum type_class {
	TYPE_UNKNOWN, /* as for a register */
	TYPE_VOID,
	TYPE_INTEGER, /* an enum or a bool too */
	TYPE_FLOAT,
	TYPE_POINTER, /* a reference too */
	TYPE_ARRAY,
	TYPE_STRUCT,
	TYPE_OTHER, /* such as a function, or an integer of 128 bits */
};

/* A zeroed one is TYPE_UNKNOWN. */
struct source_type {
	enum {
		DESCRIBED_NOWHERE,
		DESCRIBED_BY_DWARF,
		DESCRIBED_BY_BTF,
		DESCRIBED_BY_C, /* `integer`, or void if that has no size */
		/* `name` is one of the kernel's types, which are not read until it is needed. */
		DESCRIBED_BY_NAME,
	} description;
	struct debuginfo *info;
	struct type dwarf;
	const struct btf *btf;
	u32 btf_id;
	struct value_type integer;
	bool is_bool, is_char;
	char name[64];

	/* It is so many pointers to the above and, with `is_array`, an array of those. */
	u32 nr_pointers;
	bool is_array;
	u64 count; /* or 0 if that is not known */
};

/* A member of a struct, or a variant of a Rust enum. */
struct type_part {
	const char *name; /* empty if it has none */
	struct source_type type;
	u64 first_bit;
	u32 nr_bits; /* 0 unless it is a bit-field */
	bool has_tag;
	u64 tag;
};

struct type_parts {
	ARRAY(struct type_part) list;
	bool are_variants;
	u64 tag_first_bit, tag_nr_bits;
};

static inline struct source_type source_type__of_dwarf(struct debuginfo *info, struct type type)
{
	return (struct source_type){ .description = DESCRIBED_BY_DWARF,
				     .info = info,
				     .dwarf = type };
}

static inline struct source_type source_type__of_btf(const struct btf *btf, u32 id)
{
	return (struct source_type){ .description = DESCRIBED_BY_BTF, .btf = btf, .btf_id = id };
}

static inline struct source_type source_type__of_integer(struct value_type integer)
{
	return (struct source_type){ .description = DESCRIBED_BY_C, .integer = integer };
}

/* Whether DWARF or BTF has this very type, and not only one that it points to or has elements of.
 */
static inline bool source_type__is_described(const struct source_type *type)
{
	return (type->description == DESCRIBED_BY_DWARF || type->description == DESCRIBED_BY_BTF) &&
	       !type->nr_pointers && !type->is_array;
}

/*
 * Reads a type as C writes it, such as "const struct file *". Fills TYPE if C itself has it.
 * Otherwise it sets only `nr_pointers`, and returns the rest, "struct file", to be freed.
 */
char *source_type__parse(const char *text, struct source_type *type);
/* NAME is as that returns it. Keeps `nr_pointers`. False if BTF has no such type. */
bool source_type__find_in_btf(struct source_type *type, const struct btf *btf, const char *name);

enum type_class source_type__class(const struct source_type *type);
bool source_type__is_reference(const struct source_type *type);
bool source_type__is_bool(const struct source_type *type);
/* A plain char, and neither a signed nor an unsigned one. */
bool source_type__is_char(const struct source_type *type);
/* LANGUAGE_C unless DWARF says otherwise. */
enum source_language source_type__language(const struct source_type *type);
/* 0 if it is not known. */
u64 source_type__size(const struct source_type *type);
/* To be freed. */
char *source_type__name(const struct source_type *type);
/* What a pointer points to, or an array has elements of. *COUNT is 0 unless it is known. */
struct source_type source_type__element(const struct source_type *type, u64 *count);
/* Replaces the declaration of a struct by its definition. */
struct error *source_type__complete(struct source_type *type);
/* For an integer, a floating-point number or a pointer. STYLE must be zeroed. */
struct value_type source_type__scalar(const struct source_type *type, struct value_style *style);
/* For a complete struct. PARTS must be zeroed, and its list is to be released. */
struct error *source_type__list_parts(const struct source_type *type, struct type_parts *parts);
/* The first argument of a template or a generic type; TYPE_UNKNOWN if it has none. */
struct source_type source_type__argument(const struct source_type *type);

#endif
