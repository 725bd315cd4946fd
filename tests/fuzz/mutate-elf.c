// SPDX-License-Identifier: GPL-2.0-only
/* Inserting a byte in an ELF file moves every section, and nothing past the headers is reached. */
#include <elf.h>
#include <string.h>

#include "fuzz.h"

#define WINDOW 48

static void mutate_window(u8 *data, size_t size, unsigned int *seed)
{
	size_t start = rand_r(seed) % size, len = min(size - start, (size_t)WINDOW);
	u8 window[WINDOW];

	/* Small steps turn a reference into one to a neighbour, and a form into another form. */
	if (rand_r(seed) % 3 == 0) {
		data[start] += rand_r(seed) % 33 - 16;
		return;
	}
	memcpy(window, data + start, len);
	memcpy(data + start, window, LLVMFuzzerMutate(window, len, len));
}

bool fuzz__mutate_elf(u8 *data, size_t size, unsigned int seed)
{
	Elf64_Ehdr header;
	Elf64_Shdr section;

	if (size < sizeof(header))
		return false;
	memcpy(&header, data, sizeof(header));
	if (!header.e_shnum || header.e_shoff > size ||
	    header.e_shnum * sizeof(section) > size - header.e_shoff)
		return false;
	memcpy(&section, data + header.e_shoff + rand_r(&seed) % header.e_shnum * sizeof(section),
	       sizeof(section));
	if (rand_r(&seed) % 2 && section.sh_size && section.sh_offset < size &&
	    section.sh_size <= size - section.sh_offset)
		mutate_window(data + section.sh_offset, section.sh_size, &seed);
	else
		mutate_window(data, size, &seed);
	return true;
}
