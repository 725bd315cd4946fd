/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_FETCH_VALUE_STYLE_H
#define PERF_BPF_PROBE_FETCH_VALUE_STYLE_H

/* What the source says about a value beyond its size and sign: how people would write it. */

#include "base/array.h"
#include "base/error.h"

struct enumerator {
	char *name;
	u64 value;
};

struct value_layout;

enum value_display {
	SHOW_PLAIN,    /* a number by its name, if it has one; a string in quotes */
	SHOW_DURATION, /* nanoseconds */
	SHOW_SYMBOL,   /* an address in the kernel, or in the task that had the hit */
	/* An address in network order: a 32-bit number as memory had it, or 4 or 16 counted bytes.
	 */
	SHOW_IP,
	/* These are counted strings. */
	SHOW_SOCKET_ADDRESS, /* the start of a struct sockaddr */
	SHOW_BYTES,          /* they need not be text */
	SHOW_LIST,           /* strings, each with its NUL */
	SHOW_LAYOUT,         /* a struct or an array */
};

/* A zeroed one says nothing. */
struct value_style {
	enum value_display display;
	struct value_layout *layout; /* owned; for SHOW_LAYOUT */
	bool is_untyped;             /* a register or a word of memory, of which half may be junk */
	bool is_named;    /* `names` were asked for, as with :errno, and are not the source's */
	bool is_of_task;  /* such as $pid, which every sample has anyway */
	bool is_return;   /* with SHOW_SYMBOL: it follows a call, which may end its function */
	bool is_literal;  /* a constant, such as an enumerator */
	bool may_be_text; /* it points to bytes that are not plain chars */
	bool is_number;   /* not an address, and not raw bits */
	bool is_float;    /* its bits are fetched as they are */
	u8 float_size;    /* 4 or 8 if it is a float or a double, the same at every site; else 0 */
	bool is_text;     /* asked for as a string, it is characters or a pointer to them */
	bool is_constant; /* and every pointer on the way to them is one to const */
	u64 max_length;   /* of the text in an array, which has no NUL when it is full; or 0 */
	u64 max_count;    /* of the bytes of a counted string; 0 if that is not known */
	ARRAY(struct enumerator) names;
	/* Owned. For a tracepoint's field as it is, what field_format__extract() gives; or NULL. */
	char *field_format;
};

enum layout_kind {
	LAYOUT_NUMBER,  /* or a pointer, or a floating-point number: `style` says which */
	LAYOUT_CHARS,   /* an array that holds text, up to a NUL if it has one */
	LAYOUT_BYTES,   /* what is of no kind that can be shown, such as a 128-bit number */
	LAYOUT_STRUCT,  /* or a union: `parts` are its members */
	LAYOUT_ARRAY,   /* its one part is the element */
	LAYOUT_SERIES,  /* an array with texts in it: each element is a part, to have its own copies
			 */
	LAYOUT_VARIANT, /* a Rust enum: `parts` are its variants, which are structs */
	LAYOUT_TEXT,    /* a language's string type, whose characters are elsewhere */
};

/* The room for the copy of each LAYOUT_TEXT, and how many one value can have. */
#define LAYOUT_TEXT_SIZE 128
#define LAYOUT_MAX_TEXTS 16

/* Where the parts of a struct or an array are, among the bytes that were copied. */
struct value_layout {
	enum layout_kind kind;
	char *name;    /* of a member or a variant; NULL if it has none, as with a base class */
	u64 first_bit; /* from the start of what it is a part of */
	u64 nr_bits;   /* 0 for an outermost array, which has as many elements as were copied */
	ARRAY(struct value_layout) parts;

	/* For a number, and for the tag of a LAYOUT_VARIANT. */
	bool is_signed;
	struct value_style style;
	u64 tag_first_bit, tag_nr_bits; /* 0 bits if there is only one variant */
	/* For a variant. One without a tag is meant if no other is. */
	bool has_tag;
	u64 tag;

	/*
	 * For LAYOUT_TEXT: the offsets in it of the pointer and of the length. The characters are
	 * appended to the outermost struct, in LAYOUT_TEXT_SIZE bytes at `copy_offset` from its
	 * start. The first of those holds the size of the counted copy that follows, or 0 if none
	 * could be made.
	 */
	u32 pointer_offset, length_offset, copy_offset;
	/*
	 * For an outermost LAYOUT_SERIES whose length is known only at run time. Its parts are
	 * followed by a word with the size of the whole array, which may have fewer elements or
	 * more.
	 */
	bool is_counted;
};

void value_layout__release(struct value_layout *layout);
/* Where the copies of the texts in LAYOUT end; 0 if it has none. */
u32 value_layout__texts_end(const struct value_layout *layout);
/* That of a whole copy; 0 for an array that has as many elements as there is room for. */
u32 value_layout__copy_size(const struct value_layout *layout);

void value_style__add(struct value_style *style, const char *name, u64 value);
/* Compares the low SIZE bytes. NULL if VALUE has no name. */
const char *value_style__name(const struct value_style *style, u64 value, u32 size);
/* For binary floating point of SIZE bytes. */
void value_style__set_float(struct value_style *style, u64 size);
/* Fails for a floating-point number. TEXT is for the message. */
struct error *value_style__check_not_float(const struct value_style *style, const char *text);
/* Keeps in STYLE only what OTHER says too. */
void value_style__merge(struct value_style *style, const struct value_style *other);
/* Whether one field can show values of both. */
bool value_style__is_like(const struct value_style *style, const struct value_style *other);
struct value_style value_style__copy(const struct value_style *style);
void value_style__release(struct value_style *style);

#endif
