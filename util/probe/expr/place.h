/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_EXPR_PLACE_H
#define PERF_BPF_PROBE_EXPR_PLACE_H

/*
 * What an expression names, before it is known what is wanted of it: its value, its type, its
 * address or one of its members. A variable with its members and constant indexes is left whole for
 * the DWARF walk, which can then find a member that is in a register. Anything else is an object at
 * an address that is computed, or only a value.
 */

#include "probe/arg/value.h"
#include "probe/expr/compiler.h"

struct place {
	const char *text;           /* for messages */
	const struct expr *leaf;    /* that it starts from; or NULL */
	struct value_access access; /* without its pointers to the two below */
	struct operand base;        /* the value of ARG_COMPUTED; the address of ARG_OBJECT */
	struct source_type object;

	struct fetch guard;   /* must not fail: Rust enums on the way have the right variants */
	struct fetch count;   /* of the elements of an array, if it is known only at run time */
	bool prefers_text;    /* a tracepoint's pointer that is shown as a string */
	bool is_dereferenced; /* it ends with a "*" */
	bool is_referent;     /* under @exit, a reference has led to this struct without a "*" */
	/* Under @exit, a struct that was passed by value: how to name it at the call's entry. */
	struct expr *at_entry;
};

#define PLACE(name) __cleanup(place__release) struct place name = { 0 }

void place__release(struct place *place);
struct place place__copy(const struct place *place);

/* These start a place anew. The first two take over the operand. */
void place__set_value(struct place *place, struct operand *value);
void place__set_object(struct place *place, struct operand *address,
		       const struct source_type *type);
void place__set_leaf(struct place *place, const struct expr *leaf);
/* For a parameter under @exit. What it holds is kept at the entry; what it points to is not. */
struct error *place__set_parameter(struct compiler *compiler, struct place *place,
				   const struct expr *leaf);
/* Has VALUE kept at the start of that span. */
struct error *compiler__keep(struct compiler *compiler, enum span_kind kind,
			     const struct expr *value, struct operand *kept);

/* These move it on. NAME must outlive it. */
struct error *place__take_member(struct compiler *compiler, struct place *place, const char *name);
struct error *place__take_element(struct compiler *compiler, struct place *place,
				  struct operand *index);
struct error *place__dereference(struct compiler *compiler, struct place *place);
struct error *place__read(struct compiler *compiler, struct place *place, struct arg_read read);

/* These leave it as it is. */
struct error *place__type(struct compiler *compiler, const struct place *place,
			  struct source_type *type);
/* As tracefs would read it, with a SUFFIX that tracefs has. That may be NULL. */
struct error *place__load(struct compiler *compiler, const struct place *place,
			  const struct type_suffix *suffix, struct operand *value);
/* For arithmetic, in which an array is the address of its first element. */
struct error *place__load_number(struct compiler *compiler, const struct place *place,
				 struct operand *value);
struct error *place__load_bits(struct compiler *compiler, const struct place *place, u32 first_bit,
			       u32 nr_bits, struct operand *value);
struct error *place__address(struct compiler *compiler, const struct place *place,
			     struct operand *address);
/*
 * The memory that it stands for beside a length: what a pointer points to, or else the array, the
 * struct or the +OFFSET() itself. *SIZE is how many bytes are there, or empty if that is not known.
 */
struct error *place__memory(struct compiler *compiler, const struct place *place,
			    struct operand *address, struct fetch *size);

/* "'x' has type 'T', which PROBLEM". */
struct error *place__mismatch(const struct place *place, const struct source_type *type,
			      const char *problem) __must_check;

#endif
