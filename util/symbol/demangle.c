// SPDX-License-Identifier: GPL-2.0-only
#include "symbol/demangle.h"

#include <setjmp.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

/* Back-references let a short symbol stand for a name of any length. */
#define MAX_MANGLED 4096
#define MAX_DEMANGLED 65536

/* This file cannot use base/alloc.h, whose names libiberty's header also declares. */
struct output {
	char text[MAX_DEMANGLED];
	size_t len;
	jmp_buf too_long;
};

static void add_piece(const char *piece, size_t len, void *arg)
{
	struct output *out = arg;

	if (len > sizeof(out->text) - out->len)
		longjmp(out->too_long, 1);
	if (len)
		memcpy(out->text + out->len, piece, len);
	out->len += len;
}

/* These demanglers keep their state on the stack, so they can be abandoned. */
static bool run_demanglers(const char *name, int options, struct output *out)
{
	if (setjmp(out->too_long))
		return false;
	/* Rust's older symbols are valid C++ ones too, so Rust goes first. */
	out->len = 0;
	if (rust_demangle_callback(name, options, add_piece, out))
		return true;
	out->len = 0;
	return cplus_demangle_v3_callback(name, options, add_piece, out);
}

char *demangle(const char *name, bool with_params)
{
	struct output out;

	if (name[0] != '_' || (name[1] != 'Z' && name[1] != 'R') || strlen(name) > MAX_MANGLED)
		return NULL;
	if (!run_demanglers(name, with_params ? DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP : 0, &out))
		return NULL;
	return strndup(out.text, out.len);
}
