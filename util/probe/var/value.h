/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_VAR_VALUE_H
#define PERF_BPF_PROBE_VAR_VALUE_H

/* From a variable with its members and elements, as written in a definition, to a fetch. */

#include "arch/arch.h"
#include "probe/code/source-site.h"
#include "probe/var/source-type.h"

/*
 * ".member" or "->member" (either is taken for either). If `member` is NULL it is "[index]" or,
 * with `is_deref`, a "*".
 */
struct access_step {
	const char *member;
	s64 index;
	bool is_deref;
};

/* What is wanted of the object that the steps lead to. */
struct value_goal {
	enum {
		GOAL_VALUE,
		GOAL_TYPE, /* only `source` and `nr_bits` */
		GOAL_ADDRESS,
		GOAL_BITS, /* of an object of any type */
	} kind;
	u32 first_bit, nr_bits;
};

struct value_query {
	/* A parameter, local, static or global; or "$retval", at the return of the function. */
	const char *variable;
	const char *file; /* VAR@FILE picks one static; or NULL */
	/*
	 * If not NULL, the start is an object of this type in memory, and `variable` is only for
	 * messages. The fetch that results takes its address from the stack.
	 */
	const struct source_type *object;
	struct value_goal goal;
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

#define DOUBT_STRUCT_RESULT                                                            \
	"the function returns a struct or an array, so this is %" ARCH_RESULT_REG_NAME \
	", which may be a part of it, its address or neither"
#define DOUBT_STRUCT_ADDRESS "it is a struct, whose first bytes are taken as the address"

struct source_value {
	enum value_status status;
	struct value_type type; /* unless VALUE_UNKNOWN */
	/*
	 * Its missing_reason is set unless VALUE_FOUND. The word is already cut and extended as the
	 * source type says, so sites whose types differ can share a wider one.
	 */
	struct fetch fetch;
	const char *doubt;         /* static: why it may not be what was meant; or NULL */
	struct source_type source; /* before any cast */
	u32 nr_bits;               /* of a bit-field; else 0 */
	bool leads_to_user;        /* as the pointers of a system call do */
	/* The fetch of a result means abi__result_address_reg() as it was at the function's entry.
	 */
	bool needs_result_address;
};

/* Fails for what is wrong wherever the value may be: no such member, not a scalar, not a string. */
struct error *source_value__find(struct debuginfo *info, const struct source_site *site,
				 const struct value_query *query, struct source_value *value);

#endif
