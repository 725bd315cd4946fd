/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_FETCH_FETCH_H
#define PERF_BPF_PROBE_FETCH_FETCH_H

/*
 * A fetch says where one argument's value is at one site. It is a straight-line program for a
 * stack machine of 64-bit words, which ends with exactly one word on the stack. DWARF, BTF, USDT
 * notes and raw arguments produce fetches; the BPF prologue and the tracefs line consume them.
 */

#include "base/array.h"
#include "base/strbuf.h"

/* Producers refuse what needs more. */
#define FETCH_MAX_OPS 128
#define FETCH_MAX_DEPTH 8

enum fetch_code {
	/* These push a word. */
	FETCH_REG,       /* the register whose DWARF number is `value` */
	FETCH_CONST,     /* `value`; the running kernel's addresses are constants too */
	FETCH_SITE_ADDR, /* user sites: the run-time address of the site, plus `value` */
	FETCH_PICK,      /* a copy of the word `value` places below the top */
	/* The only op of a string argument: the task's name. The program is handed 0. */
	FETCH_COMM,
	/* The only op, at a return: the value that the event's `entry` had for argument `value`. */
	FETCH_SAVED,
	/* The only op, at a return: the nanoseconds since the call's entry. */
	FETCH_DURATION,

	/*
	 * Replace the top, an address, by the `size` (1 to 8) bytes at it + `value`, zero-extended.
	 */
	FETCH_READ_KERNEL,
	FETCH_READ_USER,

	FETCH_NEG,
	FETCH_NOT,
	FETCH_SWAP,
	FETCH_DROP,

	/* Pop b, pop a, push a OP b. Shifts by 64 or more and division by 0 fail the fetch. */
	FETCH_ADD,
	FETCH_SUB,
	FETCH_MUL,
	FETCH_UDIV,
	FETCH_UMOD,
	FETCH_AND,
	FETCH_OR,
	FETCH_XOR,
	FETCH_SHL,
	FETCH_SHR,
	FETCH_SAR,
	/* Signed comparisons, which give 0 or 1. */
	FETCH_EQ,
	FETCH_NE,
	FETCH_LT,
	FETCH_LE,
	FETCH_GT,
	FETCH_GE,
};

struct fetch_op {
	enum fetch_code code;
	u32 size;
	s64 value;
};

struct fetch {
	ARRAY(struct fetch_op) ops; /* empty: the value does not exist at this site */
	char *missing_reason;       /* why, when it does not */
};

enum value_kind {
	VALUE_UNSIGNED,
	VALUE_SIGNED,
	VALUE_HEX,
	VALUE_KERNEL_STRING, /* the fetch gives the address of the first character */
	VALUE_USER_STRING,
};

/*
 * What an argument is, at every site. The consumer cuts the fetched word to `size` bytes and
 * extends it by `kind`; all else, such as extracting a bit-field, is in the fetch.
 */
struct value_type {
	enum value_kind kind;
	u32 size; /* 1, 2, 4 or 8; 8 for strings */
};

static inline bool value_type__is_string(struct value_type type)
{
	return type.kind == VALUE_KERNEL_STRING || type.kind == VALUE_USER_STRING;
}

/* "s32", "x64", "string": the type as tracefs spells it. */
const char *value_type__name(struct value_type type);
/* The reverse, for the integer types. */
bool value_type__parse(const char *name, struct value_type *type);

void fetch__add(struct fetch *fetch, enum fetch_code code, s64 value);
void fetch__add_read(struct fetch *fetch, bool user_memory, s64 offset, u32 size);
/* Applies a two-word operation to the top and VALUE. */
void fetch__add_with(struct fetch *fetch, enum fetch_code code, s64 value);
/* Replaces the top by WIDTH of its bits, from bit FIRST up. */
void fetch__add_extract(struct fetch *fetch, u32 first, u32 width, bool is_signed);
/* Empties the fetch, and says why. */
void fetch__set_missing(struct fetch *fetch, const char *fmt, ...) __printf(2, 3);

void fetch__release(struct fetch *fetch);
bool fetch__equal(const struct fetch *a, const struct fetch *b);
/* Appends a form for people, such as "+8(%di)" or "%si + 1"; any fetch has one. */
void fetch__describe(const struct fetch *fetch, struct strbuf *out);

#endif
