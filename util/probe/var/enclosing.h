/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_VAR_ENCLOSING_H
#define PERF_BPF_PROBE_VAR_ENCLOSING_H

/*
 * What comes between a function's own variables and the globals, and hides a global of its name:
 * enumerators and, in C++, the classes, functions and namespaces around it, and what they import.
 */

#include "dwarf/member.h"
#include "probe/code/source-site.h"

struct enclosed {
	struct declaration declared; /* zeroed if nothing hides the globals */
	bool is_in_object;           /* a member of "this" */
};

struct error *enclosing__find(struct debuginfo *info, const struct site_scope *scope,
			      const char *name, struct enclosed *found);

#endif
