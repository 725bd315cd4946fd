/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_DWARF_MEMBER_H
#define PERF_BPF_DWARF_MEMBER_H

/* Which member of a struct a name means, by the rules of its language. */

#include "dwarf/type.h"

/* A name that stands for a value. An enumerator has the type of its enum. */
struct declaration {
	Dwarf_Die die; /* zeroed for none */
	struct type type;
};

struct member {
	struct declaration declared;
	bool is_shared; /* a static member or an enumerator, which is not in the object */
	u64 first_bit;
	u32 nr_bits; /* 0 unless it is a bit-field */
};

/* Whether DIE is a plain enum that brings NAME into the scope around it. */
bool die__find_enumerator(Dwarf_Die *die, const char *name, struct declaration *found);
/*
 * Looks in anonymous members and base classes too. NAME may be "BASE::NAME". Fails with ENOENT only
 * if no such member is known.
 */
struct error *type__member(struct debuginfo *info, struct type *type, const char *name,
			   struct member *member);

#endif
