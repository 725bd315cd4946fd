/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_KERNEL_MODULES_H
#define PERF_BPF_KERNEL_MODULES_H

/* The running kernel's modules. In a module's name, '-' and '_' are the same. */

#include "base/error.h"
#include "base/strbuf.h"
#include "base/text.h"

/* The name as the kernel spells it, from a name or from a path such as "a/nf-nat.ko.xz". */
char *modules__name(const char *name_or_path);
void modules__list_loaded(struct strlist *names);
/* The module's path below /lib/modules/RELEASE, from modules.dep; or NULL. */
char *modules__find_path(const char *name);
bool modules__is_built_in(const char *name);
/* False if the section is not loaded, or if the kernel hides addresses from this user. */
bool modules__section_addr(const char *name, const char *section, u64 *addr);
/*
 * Appends the raw ELF notes that hold the build ID of a module, or of the kernel if NAME is NULL.
 */
struct error *modules__read_notes(const char *name, struct strbuf *notes);
/* As `uname -r` prints it. */
const char *modules__kernel_release(void);

#endif
