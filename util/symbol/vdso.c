// SPDX-License-Identifier: GPL-2.0-only
#include "symbol/vdso.h"

#include <sys/auxv.h>

struct error *vdso__open(struct elf_file **file)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr)
	const Elf64_Ehdr *vdso = (const void *)getauxval(AT_SYSINFO_EHDR);
	size_t size;

	if (!vdso)
		return error__new(ENOENT, "there is no vDSO");
	/* Its section headers come last. */
	size = vdso->e_shoff + (size_t)vdso->e_shnum * vdso->e_shentsize;
	return elf_file__from_memory(xmemdup(vdso, size), size, VDSO_NAME, file);
}
