/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_ARG_VALUE_H
#define PERF_BPF_PROBE_ARG_VALUE_H

/*
 * One operand at one site: what tracefs would call an argument. DWARF, BTF, a USDT note or its own
 * text says where it is.
 */

#include "probe/site/binary-site.h"
#include "probe/syntax/expr.h"
#include "probe/var/value.h"
#include "probe/var/variables.h"

struct arg_read {
	s64 offset;
	bool user_memory, is_stack_slot; /* as in struct expr */
};

/* A leaf, then members and constant indexes, then reads, and last a type. It owns nothing. */
struct value_access {
	enum arg_kind kind;
	s64 value;
	const char *symbol, *file;
	/* The word of ARG_COMPUTED and its type, or the address of ARG_OBJECT and what is there. */
	const struct fetch *base;
	struct value_type base_type;
	const struct source_type *object;

	struct {
		struct access_step v[2 * EXPR_MAX_STEPS];
		size_t nr;
	} steps;
	struct {
		struct arg_read v[EXPR_MAX_STEPS]; /* innermost first */
		size_t nr;
	} reads;
	struct type_suffix suffix; /* one that tracefs has, and no array */
	bool user_memory;          /* @user */
	struct value_goal goal;
	bool keeps_reference;
};

/*
 * Fails for a mistake that holds at every site. Otherwise VALUE says whether the value can be read
 * at this one. ARG_COMPUTED and ARG_OBJECT need no BINARY and no SITE.
 */
struct error *arg_value__find(struct binary *binary, const struct binary_site *site, bool at_return,
			      const struct value_access *arg, struct source_value *value,
			      struct value_style *style);
/* Whether the text of a parameter, by name or number, is reached through const pointers alone. */
bool arg_value__has_constant_text(struct binary *binary, const struct binary_site *site,
				  const struct value_access *arg);
/* Whether $retval is in memory, at an address that has to be kept from the function's entry. */
bool arg_value__result_needs_entry(struct binary *binary, const struct binary_site *site);
/* A marker's arguments are listed as parameters named $arg1 and so on. */
void arg_value__list_variables(struct binary *binary, const struct binary_site *site,
			       struct source_variables *variables);
/* For an argument that no site has: adds what is there instead. */
struct error *arg_value__hint(struct binary *binary, const struct binary_site *site,
			      const struct value_access *arg, struct error *err) __must_check;

#endif
