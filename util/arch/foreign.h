/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_FOREIGN_H
#define PERF_BPF_ARCH_FOREIGN_H

/* Recognises what was built for another architecture, so that an error can name it. */

#include <elf.h>

#include "base/error.h"

/* The code of the errors below. */
#define EFOREIGN ELIBBAD

/* For messages; or NULL. MACHINE is the e_machine of an ELF file. */
const char *foreign__machine_name(unsigned int machine);
/* Fails unless the file is a 64-bit one for this machine. HEADER may be that of a 32-bit file. */
struct error *foreign__check_elf(const Elf64_Ehdr *header, const char *path);

/*
 * The architecture whose saved registers a BPF object's types describe, if that is another one and
 * they do not describe ours as well; otherwise NULL. HAS_NAME says whether the object has a type or
 * a member of that name.
 */
const char *foreign__of_registers(bool (*has_name)(const void *object, const char *name),
				  const void *object);

#endif
