/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_VAR_DECLARED_H
#define PERF_BPF_PROBE_VAR_DECLARED_H

/* Globals that the DWARF only declares: it has their type, and the symbol table their address. */

#include "dwarf/debuginfo.h"
#include "probe/code/source-site.h"

/* The declaration of NAME in the unit of the site's source. False if it has none. */
bool declared__find_in_unit(const struct site_scope *scope, const char *name, Dwarf_Die *variable);
/* The same in any unit, which is slow. */
bool declared__find_anywhere(struct debuginfo *info, const char *name, Dwarf_Die *variable);
/* The address of the global symbol that a declaration of NAME stands for; or 0. */
u64 declared__addr(const struct debuginfo *info, const char *name);

#endif
