/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_FETCH_FETCH_H
#define PERF_BPF_PROBE_FETCH_FETCH_H

/*
 * A fetch says how to get one argument's value at one site. It is a program without loops for a
 * stack machine of 64-bit words, which ends with exactly one word on the stack, or with two for a
 * value that has a length. DWARF, BTF, USDT notes and expressions produce fetches; the BPF code and
 * the tracefs line consume them.
 */

#include "base/array.h"
#include "base/strbuf.h"

/* The limits on where one variable is, and on a whole expression. */
#define FETCH_MAX_OPS 128
#define FETCH_MAX_DEPTH 8
#define FETCH_MAX_EXPR_OPS 1024
#define FETCH_MAX_EXPR_DEPTH 16

/* FETCH_TEXT_LENGTH fails on a longer string. */
#define FETCH_MAX_TEXT_LENGTH 32767

/* $pid and its like. */
enum task_value {
	TASK_PID,
	TASK_TID,
	TASK_CPU,
	TASK_UID,
	TASK_GID,
	TASK_PPID,
	TASK_NOW,
	/* These are never FETCH_TASK's: other ops compute them. */
	TASK_CGROUP,
	TASK_CMDLINE,
	TASK_ERRNO,
	TASK_CALLER,
	NR_TASK_VALUES,
};

/* A hit can end two spans: the call that it returns from, and the one that --from started. */
enum span_kind {
	SPAN_CALL,
	SPAN_KEYED,
	NR_SPAN_KINDS,
};

enum fetch_code {
	/* These push a word. */
	FETCH_REG,       /* the register whose DWARF number is `value` */
	FETCH_CONST,     /* `value`; the running kernel's addresses are constants too */
	FETCH_SITE_ADDR, /* user sites: the run-time address of the site, plus `value` */
	FETCH_PICK,      /* a copy of the word `value` places below the top */
	/* The only op of a string argument: the task's name. The program is handed 0. */
	FETCH_COMM,
	FETCH_TASK,           /* `value` is an enum task_value */
	FETCH_CURRENT,        /* the address of the task's struct task_struct */
	FETCH_RECORD,         /* the `size` bytes at offset `value` of a tracepoint's record */
	FETCH_RECORD_ADDRESS, /* the address of that offset */
	FETCH_COMPUTED,       /* that of the struct in which the program has put its own fields */
	/*
	 * What the start of a span had for its argument `value`; `size` is the enum span_kind. For
	 * a string that is the address of a copy, and its length if it is counted.
	 */
	FETCH_SAVED,
	FETCH_DURATION, /* the nanoseconds since that start */

	/*
	 * Replace the top, an address, by the `size` (1 to 8) bytes at it + `value`, zero-extended.
	 */
	FETCH_READ_KERNEL,
	FETCH_READ_USER,

	FETCH_NEG,
	FETCH_NOT,
	FETCH_SWAP,
	FETCH_DROP,
	/*
	 * Replaces the address of a string by its length, which is at most `size` unless that is 0.
	 * The string is in user memory if `value` is 1.
	 */
	FETCH_TEXT_LENGTH,
	/*
	 * The last op for a value that is in registers, and not in memory. The stack holds its
	 * `size` bytes and nothing else, with the first word on top. Gives their length and their
	 * address.
	 */
	FETCH_SPILL,

	/*
	 * Pops a word that, with `value` added, is the stack pointer at a function's entry.
	 * Replaces the top, the trampoline of a return probe, by the return address that it stands
	 * for.
	 */
	FETCH_HIDDEN_RETURN,

	FETCH_CHECK, /* pops a word, and fails the fetch if it is 0 */
	/* CONDITION THEN A ELSE B END runs either A or B, each of which pushes one word. */
	FETCH_THEN,
	FETCH_ELSE,
	FETCH_END,

	/* Pop b, pop a, push a OP b. Shifts by 64 or more and division by 0 fail the fetch. */
	FETCH_ADD,
	FETCH_SUB,
	FETCH_MUL,
	FETCH_UDIV,
	FETCH_UMOD,
	FETCH_SDIV,
	FETCH_SMOD,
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
	/* Text, or any other bytes, that is copied from memory. The fetch gives its address. */
	VALUE_KERNEL_STRING,
	VALUE_USER_STRING,
};

/* What is copied for a string. */
enum string_extent {
	STRING_TO_NUL,
	/*
	 * As many bytes as the word under the address says. That word is ~N for a copy of N bytes
	 * that was cut when it was made.
	 */
	STRING_COUNTED,
	/*
	 * The rest are put together from pieces, and their copies are counted.
	 *
	 * The address is that of a dentry, and the word under it that of its vfsmount. If that is
	 * 0, the path starts at the root of the file system.
	 */
	STRING_PATH,
	/* The address is that of a cgroup's kernfs_node. The word under it is not used. */
	STRING_CGROUP,
	/*
	 * The address is that of pointers to strings, which end at a null one or after as many as
	 * the word under it says. The copy has each string with its NUL.
	 */
	STRING_LIST,
};

/*
 * What an argument is, at every site. The consumer cuts the fetched word to `size` bytes and
 * extends it by `kind`; all else, such as extracting a bit-field, is in the fetch.
 */
struct value_type {
	enum value_kind kind;
	u32 size; /* 1, 2, 4 or 8; 8 for strings */
	enum string_extent extent;
};

/* A register or an address, and C's int and size_t. */
static const struct value_type WORD_TYPE = { .kind = VALUE_HEX, .size = 8 };
static const struct value_type INT_TYPE = { .kind = VALUE_SIGNED, .size = 4 };
static const struct value_type SIZE_TYPE = { .kind = VALUE_UNSIGNED, .size = 8 };

static inline bool value_type__is_string(struct value_type type)
{
	return type.kind == VALUE_KERNEL_STRING || type.kind == VALUE_USER_STRING;
}

/*
 * A copy of such a value is its bytes and then one more, which is 1 if they were cut and else 0.
 * The fetch gives two words.
 */
static inline bool value_type__is_counted(struct value_type type)
{
	return type.extent != STRING_TO_NUL;
}

static inline bool value_type__is_assembled(struct value_type type)
{
	return type.extent > STRING_COUNTED;
}

/* For two integers: a type that holds the values of both. */
struct value_type value_type__merge(struct value_type a, struct value_type b);

/* "s32", "x64", "string": the type as tracefs spells it. */
const char *value_type__name(struct value_type type);
/* The reverse, for the integer types. */
bool value_type__parse(const char *name, struct value_type *type);

/* As it is written: "$pid". */
const char *task_value__name(enum task_value value);

void fetch__add(struct fetch *fetch, enum fetch_code code, s64 value);
void fetch__add_read(struct fetch *fetch, bool user_memory, s64 offset, u32 size);
/* Applies a two-word operation to the top and VALUE. */
void fetch__add_with(struct fetch *fetch, enum fetch_code code, s64 value);
/* Fails the fetch unless the top, which stays, passes that comparison with VALUE. */
void fetch__add_check(struct fetch *fetch, enum fetch_code test, s64 value);
/* Drops the word under the top. */
void fetch__drop_second(struct fetch *fetch);
/* Replaces the top by WIDTH of its bits, from bit FIRST up. */
void fetch__add_extract(struct fetch *fetch, u32 first, u32 width, bool is_signed);
/* Adds the ops of OTHER. If that is missing, so is FETCH, once it has been settled. */
void fetch__append(struct fetch *fetch, const struct fetch *other);
/* Drops the ops that were added to a fetch that is missing. */
void fetch__settle(struct fetch *fetch);
/* Empties the fetch, and says why. */
void fetch__set_missing(struct fetch *fetch, const char *fmt, ...) __printf(2, 3);

/* Whether it has been given ops, or a reason for having none. */
static inline bool fetch__exists(const struct fetch *fetch)
{
	return fetch->ops.nr || fetch->missing_reason;
}

void fetch__release(struct fetch *fetch);
bool fetch__uses(const struct fetch *fetch, enum fetch_code code);
/* Whether it needs the start of that span, for a value or for the duration. */
bool fetch__uses_span(const struct fetch *fetch, enum span_kind kind);
/* How many words OP adds to the stack, or takes. FETCH_SAVED counts as one. */
int fetch_op__effect(const struct fetch_op *op);
/* The most words that its stack holds. */
u32 fetch__depth(const struct fetch *fetch);
bool fetch__equal(const struct fetch *a, const struct fetch *b);
/* Appends a form for people, such as "+8(%di)" or "%si + 1"; any fetch has one. */
void fetch__describe(const struct fetch *fetch, enum string_extent extent, struct strbuf *out);

#endif
