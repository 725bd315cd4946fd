/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SYNTAX_EXPR_H
#define PERF_BPF_PROBE_SYNTAX_EXPR_H

/*
 * An expression, parsed. Arguments, filters, keys and tables all take one. It is C's, with the
 * values of tracefs among its operands. Nothing is looked up here: see probe/expr/compile.h.
 */

#include "base/error.h"
#include "probe/fetch/fetch.h"

/* Of a list of members and indexes, and of reads inside each other. */
#define EXPR_MAX_STEPS 24

enum arg_kind {
	ARG_VARIABLE, /* `symbol`, and perhaps `file` */
	ARG_RETVAL,
	ARG_NUMBERED,    /* $argN: N is `value` */
	ARG_REGISTER,    /* `value` is its DWARF number */
	ARG_IMMEDIATE,   /* `value` */
	ARG_SYMBOL,      /* the address of `symbol`, and perhaps `file` */
	ARG_FILE_OFFSET, /* the address at which file offset `value` is mapped */
	ARG_COMM,
	ARG_TASK, /* `value` is an enum task_value */
	ARG_DURATION,
	ARG_PARAMS,
	ARG_VARS,
	ARG_PROGRAM, /* the struct of a program's computed fields: the type `value` of `btf` */
	/* These two are never written: see struct value_access. */
	ARG_COMPUTED,
	ARG_OBJECT,
};

enum arg_cast {
	CAST_NONE,
	CAST_TYPE, /* `type` */
	CAST_KIND, /* u, s or x: `type.kind`, at the size that the value has */
	CAST_STRING,
	CAST_USTRING,
	CAST_BITS, /* bWIDTH@FIRST/SIZE: `type`, `bit_first` and `bit_width` */
	/* tracefs has none of the rest. */
	CAST_BIG_ENDIAN, /* `type` */
	CAST_ERRNO,
	CAST_IP,
	CAST_SOCKADDR,
	CAST_SYMBOL,
	CAST_PATH,
	CAST_SYSCALL,
	CAST_ARGV,
	CAST_WHOLE,
};

/* The :TYPE after a value. */
struct type_suffix {
	enum arg_cast cast;
	struct value_type type;
	u32 bit_first, bit_width;
	u32 count; /* of :TYPE[N]; else 0 */
};

enum expr_op {
	/* These have no operands. */
	EXPR_LEAF,   /* `kind` */
	EXPR_NUMBER, /* `value`, of the type `suffix.type` */
	EXPR_QUOTED, /* its `text` has the quotes */

	/* Ways from a value to memory. */
	EXPR_MEMBER, /* `symbol`, after "." or "->" */
	EXPR_INDEX,
	EXPR_DEREF,
	EXPR_READ, /* +OFFSET(...): the offset is `value` */
	EXPR_STR,  /* these two may lack the length */
	EXPR_BUF,
	EXPR_LEN,
	EXPR_TYPED, /* `suffix` */

	EXPR_AT_EXIT,
	EXPR_AT_USER,
	EXPR_ADDRESS,
	EXPR_CAST,   /* to the type `symbol` */
	EXPR_SIZEOF, /* of its operand or, without one, of the type `symbol` */
	EXPR_NEGATE,
	EXPR_COMPLEMENT,
	EXPR_NOT,

	EXPR_MUL,
	EXPR_DIV,
	EXPR_MOD,
	EXPR_ADD,
	EXPR_SUB,
	EXPR_SHL,
	EXPR_SHR,
	EXPR_XOR,
	EXPR_BIT_OR,
	/* From here to EXPR_NOT_GLOB, a filter may have a bare word on the right. */
	EXPR_BIT_AND,
	EXPR_LT,
	EXPR_LE,
	EXPR_GT,
	EXPR_GE,
	EXPR_EQ,
	EXPR_NE,
	EXPR_GLOB,
	EXPR_NOT_GLOB,
	EXPR_AND,
	EXPR_OR,
	EXPR_CHOICE,
};

#define EXPR_MAX_OPERANDS 3

struct btf;

/* Which leaves of an expression are read at the start of a span, although its end has them too. */
enum start_leaves {
	START_LEAVES_USUAL,
	START_LEAVES_OF_TASK, /* such as $pid and $comm */
	START_LEAVES_ALL,     /* but $duration */
};

struct expr {
	enum expr_op op;
	char *text; /* as it was written, less any parentheses around it */
	size_t at;  /* the offset of that, for errors */
	bool in_parentheses;
	struct expr *operands[EXPR_MAX_OPERANDS]; /* owned; or NULL */

	enum arg_kind kind;
	s64 value;
	char *symbol, *file;
	const struct btf *btf; /* borrowed */
	struct type_suffix suffix;
	bool user_memory;   /* +uOFFSET(...) */
	bool is_stack_slot; /* $stackN, which as a string is a pointer and not the text itself */

	/*
	 * In a filter's test, the right side if that is one bare word, which is text beside a
	 * string. If the word is no expression, as with /etc/passwd, there is no second operand.
	 */
	char *word;
	size_t word_at;

	/* For a leaf whose name has been bound: it is read at the start of this span. */
	bool is_from[NR_SPAN_KINDS];
	bool is_own; /* for a whole expression: none of its names means a value from --from */
	enum start_leaves start_leaves; /* likewise for a whole expression */
};

#define EXPR(name) __cleanup(expr__deletep) struct expr *name = NULL

#define expr__for_each_operand(operand, node)                \
	for (struct expr *const *operand = (node)->operands; \
	     operand < (node)->operands + EXPR_MAX_OPERANDS && *operand; operand++)

/* Takes over OPERAND, which may be NULL. Its text is the format's. */
struct expr *expr__new(enum expr_op op, struct expr *operand, const char *fmt, ...) __printf(3, 4);
/* A variable. NAME need not be one that could be typed. */
struct expr *expr__of_name(const char *name);
/* A copy of EXPR with :string or :x64 after it. */
struct expr *expr__as_string(const struct expr *expr);
struct expr *expr__as_word(const struct expr *expr);
/* These accept NULL. */
struct expr *expr__copy(const struct expr *expr);
bool expr__equal(const struct expr *a, const struct expr *b);
void expr__delete(struct expr *expr);
DEFINE_CLEANUP(expr__delete, struct expr)

static inline bool expr__is_leaf(const struct expr *expr, enum arg_kind kind)
{
	return expr->op == EXPR_LEAF && expr->kind == kind;
}

static inline bool expr__is_test(const struct expr *expr)
{
	return expr->op >= EXPR_BIT_AND && expr->op <= EXPR_NOT_GLOB;
}

static inline bool expr__is_equality(const struct expr *expr)
{
	return expr->op == EXPR_EQ || expr->op == EXPR_NE;
}

static inline bool expr__is_glob(const struct expr *expr)
{
	return expr->op == EXPR_GLOB || expr->op == EXPR_NOT_GLOB;
}

/* The first leaf of that kind; or NULL. */
const struct expr *expr__find_leaf(const struct expr *expr, enum arg_kind kind);
bool expr__has(const struct expr *expr, enum expr_op op);
/* Whether it is a whole number as written, perhaps with a minus sign. */
bool expr__is_number(const struct expr *expr, s64 *value);
/*
 * If it is a leaf with nothing but members, constant indexes, reads and types, returns the leaf.
 * Otherwise returns NULL.
 */
const struct expr *expr__path_root(const struct expr *expr);

/*
 * In "!a == 1", the "!" applies to the whole test, unlike C's. For a test of that shape, returns
 * "a"; else NULL.
 */
struct expr *expr__negated_operand(const struct expr *test);
/* Makes it "!(a == 1)". */
struct expr *expr__negate_whole(struct expr *test);

/* Quotes TEXT under ERR, with a caret below the offset AT. */
struct error *error__point_at(struct error *err, const char *text, size_t at) __must_check;

#endif
