// SPDX-License-Identifier: GPL-2.0-only
#include "symbol/demangle.h"

#include <setjmp.h>
#include <string.h>

#include "base/strbuf.h"

/* The header also declares libiberty's allocators, of which one differs from ours. */
#define HAVE_DECL_BASENAME 1
#define xmemdup libiberty_xmemdup
#include <libiberty/demangle.h>

/* Back-references let a short symbol stand for a name of any length. */
#define MAX_MANGLED 4096
#define MAX_DEMANGLED 65536

struct output {
	struct strbuf *text;
	jmp_buf too_long;
};

static void add_piece(const char *piece, size_t len, void *arg)
{
	struct output *out = arg;

	if (out->text->len + len > MAX_DEMANGLED)
		longjmp(out->too_long, 1);
	strbuf__add(out->text, piece, len);
}

/* These demanglers keep their state on the stack, so they can be abandoned. */
static bool run_demanglers(const char *name, int options, struct strbuf *text)
{
	struct output out = { .text = text };

	if (setjmp(out.too_long))
		return false;
	/* Rust's older symbols are valid C++ ones too, so Rust goes first. */
	if (rust_demangle_callback(name, options, add_piece, &out))
		return true;
	strbuf__truncate(text, 0);
	return cplus_demangle_v3_callback(name, options, add_piece, &out);
}

char *demangle(const char *name, bool with_params)
{
	STRBUF(text);

	if (name[0] != '_' || (name[1] != 'Z' && name[1] != 'R') || strlen(name) > MAX_MANGLED)
		return NULL;
	if (!run_demanglers(name, with_params ? DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP : 0, &text))
		return NULL;
	return strbuf__detach(&text);
}
