/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_DWARF_DIE_H
#define PERF_BPF_DWARF_DIE_H

/* Questions about one DIE. None of them loops on a corrupt file. */

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/strbuf.h"
#include "dwarf/raw.h"

enum source_language {
	LANGUAGE_C,
	LANGUAGE_CXX,
	LANGUAGE_RUST,
	LANGUAGE_GO,
	LANGUAGE_OTHER, /* assembly too */
};

/* How deep DIEs may nest, and how long a chain of references may be. */
#define DIE_MAX_DEPTH 128

#define die__for_each_child(child, parent)                                                      \
	for (Dwarf_Die child, *_more_##child = die__first_child(parent, &child); _more_##child; \
	     _more_##child = dwarf_siblingof(&child, &child) ? NULL : &child)

static inline Dwarf_Die *die__first_child(Dwarf_Die *parent, Dwarf_Die *child)
{
	return dwarf_child(parent, child) ? NULL : child;
}

/* Visits each descendant once, parents first, however the links between siblings are tangled. */
struct die_walk {
	Dwarf_Die path[DIE_MAX_DEPTH];
	int depth; /* 1 at a child of the top */
	bool skip_children;
};

Dwarf_Die *die_walk__next(struct die_walk *walk);

#define DIE_WALK(name, top) struct die_walk name = { .path = { *(top) } }
#define die_walk__for_each(die, walk) for (Dwarf_Die * die; (die = die_walk__next(walk));)

/* These look in the DIE's abstract origin and declaration too. */
u64 die__number(Dwarf_Die *die, unsigned int name, u64 fallback);
bool die__flag(Dwarf_Die *die, unsigned int name);
const char *die__string(Dwarf_Die *die, unsigned int name);
const char *die__linkage_name(Dwarf_Die *die);
/* Never NULL. */
const char *die__name(Dwarf_Die *die);

/* Like dwarf_attr(), for an attribute that is to be given to dwarf_getlocation(). */
Dwarf_Attribute *die__location(Dwarf_Die *die, unsigned int name, Dwarf_Attribute *attr);
/*
 * The range of the entry in VARIABLE's location list that holds ADDR; zeroed if there is none. A
 * single location for the whole scope does not count, as it does not say when the variable was set.
 */
struct addr_range die__listed_range(Dwarf_Die *variable, u64 addr);
/* The register that OP names as a variable's location; or -1. */
s64 dwarf_op__register(const Dwarf_Op *op);
/* The register that OP adds an offset to; or -1. */
s64 dwarf_op__base_register(const Dwarf_Op *op);
/* Follows a reference attribute of DIE itself, and not of its origin. TARGET may be DIE. */
bool die__follow(Dwarf_Die *die, unsigned int name, Dwarf_Die *target);
/* The end of the chain of abstract origins, which may be DIE itself. */
Dwarf_Die die__origin(Dwarf_Die *die);
enum source_language die__language(Dwarf_Die *die);
bool die__is_fortran(Dwarf_Die *die);
/* Where array indexes start in DIE's language or, if its unit names none, in USER's. */
s64 die__default_lower_bound(Dwarf_Die *die, Dwarf_Die *user);

/* Appends those that are not empty. */
void die__ranges(Dwarf_Die *die, struct addr_ranges *ranges);
bool die__covers(Dwarf_Die *die, u64 addr);
/* Where a function or an inlined instance says that it starts; 0 if it does not. */
u64 die__entry_addr(Dwarf_Die *die);

DEFINE_ARRAY(die_list, Dwarf_Die);

/* Appends the DIEs between TOP and its descendant DIE, outermost first, without either. */
void die__ancestors(Dwarf_Die *top, Dwarf_Die *die, struct die_list *path);
/* Appends the parameters that the source declares for FUNCTION, in their order. */
void die__parameters(Dwarf_Die *function, struct die_list *parameters);

DEFINE_ARRAY(line_numbers, u32);

/* Appends the lines of the labels in FUNCTION's source. */
void die__label_lines(Dwarf_Die *function, struct line_numbers *lines);
/* Appends the namespaces and classes around DIE, each followed by "::". */
void die__add_qualifiers(Dwarf_Die *die, struct strbuf *out);

#endif
