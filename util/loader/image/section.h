/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_IMAGE_SECTION_H
#define PERF_BPF_LOADER_IMAGE_SECTION_H

/*
 * What a program's section name asks for. The only looks at files are to see whether a separator
 * is part of a path, and whether a prefix of bpftrace's is the name of a group of tracepoints.
 */

#include <linux/bpf.h>

#include "base/error.h"
#include "base/text.h"
#include "probe/model/request.h"

enum section_kind {
	SECTION_PROBE,      /* `target` is a definition for the probe layer */
	SECTION_TRACEPOINT, /* SYSTEM:NAME or a list of them, perhaps with globs */
	SECTION_LINK,       /* fentry and the like, on that kernel name: attached, not recorded */
	SECTION_PERF_EVENT, /* on the samples of that event, or of all if it is empty */
	SECTION_UNATTACHED, /* only loaded, for tail calls */
	SECTION_SKIPPED,    /* "?...": not even loaded */
};

enum section_multi {
	SECTION_MULTI_AUTO,
	SECTION_MULTI_YES,
	SECTION_MULTI_NO,
};

struct section {
	enum section_kind kind;
	enum bpf_prog_type prog_type;
	enum bpf_attach_type attach_type;
	char *target;
	char *event;         /* the NAME= before a tracepoint; or NULL */
	char *exec, *module; /* at most one is set */
	bool names_file;     /* `exec` is not just the default */
	enum probe_space space;
	bool no_inlines, no_move, force, scope_all, lbr;
	enum section_multi multi;
	bool is_libbpf;  /* one of libbpf's names, where a function is exactly one symbol */
	bool is_pattern; /* but not in these */
	bool is_usdt;    /* "usdt/": the program finds its arguments through libbpf's table */
	bool is_syscall;
	bool sleepable;

	ARRAY(struct section) starts; /* from= makes it the end of a span */
	char *key;                    /* of a span; or NULL */
	char *text;                   /* of a start: the value of its from= */
	struct strlist warnings;
	char *slip; /* a hint, should exec or module have been meant; or NULL */
};

/*
 * SECTION must be zeroed, and released whatever the result. EXEC, which may be NULL, is the file of
 * a probe whose name gives none.
 */
struct error *section__parse(struct section *section, const char *name, const char *exec);
void section__release(struct section *section);
/* "all" or "target", as a section key or an event term has it. */
struct error *section__parse_scope(const char *value, bool *scope_all);

#endif
