/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SYNTAX_SPEC_ARG_H
#define PERF_BPF_PROBE_SYNTAX_SPEC_ARG_H

/* One argument of a probe definition, parsed. */

#include "base/error.h"
#include "probe/fetch/fetch.h"

/* The kernel's limit. */
#define PROBE_ARG_NAME_MAX 32

/* ".member" or "->member" (either is taken for either), or "[index]" if `member` is NULL. */
struct access_step {
	const char *member;
	s64 index;
};

enum arg_kind {
	ARG_VARIABLE,    /* `symbol` and `steps` */
	ARG_RETVAL,      /* `steps` */
	ARG_NUMBERED,    /* $argN: N is `value` */
	ARG_REGISTER,    /* `value` is its DWARF number */
	ARG_IMMEDIATE,   /* `value` */
	ARG_SYMBOL,      /* the address of `symbol` */
	ARG_FILE_OFFSET, /* the address at which file offset `value` is mapped */
	ARG_COMM,
	ARG_DURATION,
	ARG_PARAMS,
	ARG_VARS,
};

struct arg_read {
	s64 offset;
	bool user_memory;
	bool is_stack_slot; /* $stackN: as a string it is a pointer, not the text itself */
};

enum arg_cast {
	CAST_NONE,
	CAST_TYPE, /* `type` */
	CAST_KIND, /* u, s or x: `type.kind`, at the size that the value has */
	CAST_STRING,
	CAST_USTRING,
	CAST_BITS, /* bWIDTH@FIRST/SIZE: `type`, `bit_first` and `bit_width` */
};

struct arg_spec {
	char *text;
	char *name; /* NAME=, or NULL */
	enum arg_kind kind;
	s64 value;
	char *symbol;
	char *file; /* VAR@FILE */
	ARRAY(struct access_step) steps;
	ARRAY(struct arg_read) reads; /* +OFF(...), innermost first */
	enum arg_cast cast;
	struct value_type type;
	u32 bit_first, bit_width;
	bool user_memory; /* @user */
};

/* ARG starts zeroed, and is to be released even after a failure. */
struct error *arg_spec__parse(const char *text, struct arg_spec *arg);
void arg_spec__release(struct arg_spec *arg);

#endif
