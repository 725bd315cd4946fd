// SPDX-License-Identifier: GPL-2.0-only
#include "symbol/elf-mapping.h"

#include <sys/mman.h>

#include "symbol/sigbus.h"

/*
 * The kernel writes breakpoints into every private mapping of a probed file, so its code would not
 * read as it is. This replaces libelf's mapping by a shared one.
 */
static void avoid_breakpoints(void *image, size_t size, int fd)
{
	void *shared = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);

	if (shared != MAP_FAILED &&
	    mremap(shared, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, image) == MAP_FAILED)
		munmap(shared, size);
}

Elf *elf_mapping__begin(int fd, const char *name, struct sigbus_guard **guard)
{
	size_t size = 0;
	void *image;
	Elf *elf;

	elf_version(EV_CURRENT);
	*guard = sigbus_guard__new(name);
	elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	image = elf ? elf_rawfile(elf, &size) : NULL;
	sigbus_guard__cover(*guard, image, size);
	if (image)
		avoid_breakpoints(image, size, fd);
	return elf;
}

void elf_mapping__end(Elf *elf, struct sigbus_guard *guard)
{
	sigbus_guard__delete(guard);
	elf_end(elf);
}
