/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_VAR_LOCATION_H
#define PERF_BPF_PROBE_VAR_LOCATION_H

/*
 * Where an object is at one site, from a variable on through members, elements and pointers. Only
 * the bits that are asked for are fetched, so one member can be had where the others are lost.
 */

#include "arch/abi.h"
#include "dwarf/type.h"
#include "probe/code/source-site.h"
#include "probe/var/site-frame.h"

struct location {
	struct site_frame *frame;
	enum {
		LOCATION_MEMORY,    /* the top of the fetch's stack is its address */
		LOCATION_DESCRIBED, /* by `ops` */
		LOCATION_CONSTANT,  /* it is the value of `attr` */
	} kind;
	Dwarf_Attribute attr;
	const Dwarf_Op *ops;
	size_t nr_ops;
	Dwarf_Op own_ops[2 * ABI_MAX_REGS]; /* for `ops` to point to, if they are not libdw's */
	struct type unpadded; /* if set, the pieces leave out the padding of this type */
	s64 offset;           /* bytes from there to the object */
};

/* Failures go to the frame's emitter. */
void location__init(struct location *location, struct site_frame *frame, Dwarf_Die *variable);
/* The object is a pointer, and the location becomes what that points to. */
void location__follow(struct location *location, bool user_memory);
/* Pushes NR_BITS (1 to 64), reading no less than MIN_BYTES if the object is in memory. */
void location__load(struct location *location, u32 first_bit, u32 nr_bits, bool is_signed,
		    u32 min_bytes);
/* Whether the compiler describes it, other than as an argument that was just passed. */
bool location__is_computed(const struct location *location);
/* Whether the expression OPS has the same place for any part of the object. */
bool location__shares_piece(const struct location *location, const Dwarf_Op *ops, size_t nr);
void location__push_address(struct location *location);

/* Whether VARIABLE's list of locations has one for the site. */
bool variable__is_listed_at(struct debuginfo *info, Dwarf_Die *variable,
			    const struct site_scope *scope);

#endif
