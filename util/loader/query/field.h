/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_QUERY_FIELD_H
#define PERF_BPF_LOADER_QUERY_FIELD_H

/* A value that a one-line probe can test or count by, and the code that gets it. */

#include "loader/codegen/fetch-code.h"
#include "loader/image/by-name.h"

enum field_source {
	FIELD_ARGUMENT, /* number `index` of the probe */
	/* At offset `index` of the tracepoint's record: */
	FIELD_RECORD,       /* a number, or a pointer to text */
	FIELD_RECORD_ARRAY, /* text */
	FIELD_RECORD_LINK,  /* the offset of text */
	FIELD_COMM,
	FIELD_PID,
	FIELD_TID,
	FIELD_CPU,
	FIELD_FUNCTION, /* only to count by */
};

struct field {
	enum field_source source;
	u32 index;
	struct value_type type;
	bool is_duration;
	u64 max_length; /* of text in an array; or 0 */
};

/* False if NAME is none of the probe's arguments. */
bool field__of_probe(const struct probe_event *probe, const char *name, struct field *field);
bool field__of_task(const char *name, struct field *field);
/* TEXT is that of the tracepoint's format file. */
struct error *field__of_tracepoint(const char *text, const char *name, struct field *field);

/* The registers of the code that we generate in place of a program. */
#define FIELD_CTX R6
#define FIELD_ARGS R7
#define FIELD_VALUE FETCH_RESULT
/* The top of its stack, which emit_field() uses. */
#define FIELD_STACK_SIZE 16

/* Leaves the number, or the address of the text, in FIELD_VALUE; or jumps to FAILED. Uses R9. */
void emit_field(struct insns *code, const struct field *field, const struct by_name *by_name,
		struct label *failed);
/*
 * Copies the text at FIELD_VALUE, which is SKIPPED bytes into the field, to the stack. Leaves its
 * size or an error in R0.
 */
void emit_field_text(struct insns *code, const struct field *field, u64 skipped, int offset,
		     u32 size);

#endif
