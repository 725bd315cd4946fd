/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_DWARF_TYPE_H
#define PERF_BPF_DWARF_TYPE_H

/* Types: their names and sizes, their members and elements. */

#include "dwarf/debuginfo.h"

/* With typedefs and qualifiers taken off. */
struct type {
	Dwarf_Die die;
	int tag;                /* 0 for void, and for a type that cannot be read */
	unsigned int dimension; /* of an array: how many indexes have been applied */
};

/* The type of a variable or member; of a function's result; that a pointer points to. */
struct type type__of(Dwarf_Die *die);
bool type__is_pointer(const struct type *type);
bool type__is_reference(const struct type *type);
bool type__points_to_const(struct type *type);
bool type__is_struct(const struct type *type);
bool type__is_signed(struct type *type);
bool type__is_bool(struct type *type);
/* Complex and decimal numbers too, which the next leaves out. */
bool type__is_float(struct type *type);
bool type__is_binary_float(struct type *type);
/* Whether a struct's child is a base, or a member that each object has. */
bool die__is_part(Dwarf_Die *die);
/* A struct that holds no data. */
bool type__is_empty(struct type *type);
/* 0 if it is not known. */
u64 type__size(struct type *type);
/* The same where indexes start at DEFAULT_LOWER_BOUND unless the DWARF gives another. */
u64 type__size_from(struct type *type, s64 default_lower_bound);
/* Of an array or a pointer. *COUNT is 0 if it is not known. */
struct type type__element(struct type *type, u64 *count);

/* How many of the bytes before OFFSET are not padding. */
u64 type__bytes_before(struct type *type, u64 offset);

/* Replaces the declaration of a struct by its definition, from whichever unit has that. */
struct error *type__complete(struct debuginfo *info, struct type *type);

/* False if the place is only known at run time, as that of a virtual base is. */
bool die__member_position(Dwarf_Die *die, u64 *first_bit);

/* These two return what the caller frees. */
char *type__name(struct type *type);
/* The type of DIE as it was declared, typedefs and all. */
char *die__type_name(Dwarf_Die *die);

#endif
