/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_SYMBOL_DEBUG_FILE_H
#define PERF_BPF_SYMBOL_DEBUG_FILE_H

/* Finding the separate file that holds a binary's debug information. */

#include "symbol/elf-file.h"

/*
 * Looks by build ID and by .gnu_debuglink, first under ROOT ("/proc/PID/root", or NULL) and then
 * on this machine, and last asks the servers in $DEBUGINFOD_URLS. A file of another build is
 * passed over with a warning. Returns NULL if there is none.
 */
struct elf_file *debug_file__find(const struct elf_file *file, const char *root);
/* The same, without asking a server. */
struct elf_file *debug_file__find_local(const struct elf_file *file, const char *root);
/* As debug_file__find(), by the build ID alone. */
struct elf_file *debug_file__find_by_id(const struct build_id *id);
/*
 * The supplementary file (.gnu_debugaltlink) in which dwz put the DWARF that FILE shares with
 * others; or NULL. FILE gives its NAME and ID.
 */
struct elf_file *debug_file__find_alt(const struct elf_file *file, const char *name,
				      const struct build_id *id, const char *root);
/* The symbol table that is packed in .gnu_debugdata, or NULL. */
struct elf_file *debug_file__open_mini(const struct elf_file *file);

#endif
