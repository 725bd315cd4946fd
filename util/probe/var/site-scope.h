/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_VAR_SITE_SCOPE_H
#define PERF_BPF_PROBE_VAR_SITE_SCOPE_H

/* Which variable a name means at a site. */

#include "dwarf/debuginfo.h"
#include "probe/code/source-site.h"

/* Its own, but "name__N" in a C++ pack, and "arg__N" for an unnamed parameter. To be freed. */
char *site_scope__variable_name(const struct site_scope *scope, Dwarf_Die *variable);
/*
 * Appends the parameters and then the locals that are in scope, leaving out those that are hidden
 * by another of their name.
 */
void site_scope__variables(struct debuginfo *info, const struct site_scope *scope,
			   struct die_list *variables);
bool site_scope__find_local(struct debuginfo *info, const struct site_scope *scope,
			    const char *name, Dwarf_Die *variable);
/* Appends every variable of the instance that has this name, in scope or not. */
void site_scope__find_anywhere(const struct site_scope *scope, const char *name,
			       struct die_list *variables);
/*
 * *VARIABLE is zeroed if there is none. Fails if the name could mean several. Another file's static
 * is found only by its FILE, which may be NULL.
 */
struct error *site_scope__find_global(struct debuginfo *info, const struct site_scope *scope,
				      const char *name, const char *file, Dwarf_Die *variable);
/* The same, for the variable that DECLARATION declares. */
struct error *site_scope__find_definition(struct debuginfo *info, const struct site_scope *scope,
					  Dwarf_Die *declaration, Dwarf_Die *variable);
/* Adds to ERR how to name the statics called NAME that are not in scope, if there are any. */
struct error *site_scope__hint_statics(struct debuginfo *info, const struct site_scope *scope,
				       const char *name, struct error *err) __must_check;

#endif
