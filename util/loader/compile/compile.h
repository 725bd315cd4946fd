/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_COMPILE_COMPILE_H
#define PERF_BPF_LOADER_COMPILE_COMPILE_H

/* From C source to a BPF object, by running clang. */

#include "base/error.h"
#include "base/strbuf.h"

/* Each may be NULL, and otherwise replaces the key of the same name in .perfconfig. */
struct compile_opts {
	const char *clang_path;
	const char *clang_opt;
};

/*
 * Appends the ELF object to OBJECT, and prints clang's warnings. The error's code is ENOPKG if
 * there is no clang.
 */
struct error *compile__file(const char *path, const struct compile_opts *opts,
			    struct strbuf *object);
/* The same for source that is in no file. NAME is for messages. */
struct error *compile__text(const char *name, const char *source, const struct compile_opts *opts,
			    struct strbuf *object);

#endif
