/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SYNTAX_SPEC_H
#define PERF_BPF_PROBE_SYNTAX_SPEC_H

/* A probe definition, parsed. This is text only: nothing is looked up. */

#include "base/error.h"
#include "probe/fetch/fetch.h"
#include "probe/source/find-dwarf.h"

/* The kernel's limits on names. */
#define PROBE_EVENT_NAME_MAX 63
#define PROBE_ARG_NAME_MAX 32

struct point_spec {
	char *text;
	char *function; /* a name or a glob; NULL for FILE:LINE, an address or a marker */
	char *version;  /* FUNC@VERSION, or NULL */
	char *file;
	char *pattern;
	char *provider, *marker; /* %PROVIDER:NAME; either may be a glob */
	u64 offset, address;
	u32 line;
	bool has_offset, has_address, has_line, is_return;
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

struct probe_spec {
	char *group, *event; /* or NULL */
	struct point_spec point;
	ARRAY(struct arg_spec) args;
};

#define PROBE_SPEC(name) __cleanup(probe_spec__release) struct probe_spec name = { 0 }

/* SPEC starts zeroed, and is to be released even after a failure. So too for the others. */
struct error *probe_spec__parse(const char *definition, struct probe_spec *spec);
void probe_spec__release(struct probe_spec *spec);

struct error *point_spec__parse(const char *text, struct point_spec *point);
/* Whether it is a function's entry or return, and no place within. */
bool point_spec__is_function(const struct point_spec *point);
void point_spec__release(struct point_spec *point);

struct error *arg_spec__parse(const char *text, struct arg_spec *arg);
void arg_spec__release(struct arg_spec *arg);

/* Whether TEXT ends as the name of a source file does. */
bool probe_spec__is_source_file(const char *text);
/* TEXT made legal as the name of an event or a field, and at most MAX_LEN long. */
char *probe_spec__legal_name(const char *text, size_t max_len);

#endif
