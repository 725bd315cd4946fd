// SPDX-License-Identifier: GPL-2.0-only
#include "symbol/dwarf-links.h"

#include <fcntl.h>
#include <pthread.h>

#include "base/foreign-file.h"
#include "symbol/elf-file.h"

/* Set while libdw looks for a split unit. */
static __thread struct {
	bool is_on;
	const char *root;
} search;

static int open_split_file(const char *path)
{
	__cleanup(elf_file__deletep) struct elf_file *file = NULL;
	struct error *err;

	search.is_on = false;
	err = elf_file__open_in(search.root, path, &file);
	search.is_on = true;
	if (!err)
		return take_fd(&file->fd);
	if (err->code == ENOENT || err->code == ENOTDIR)
		error__delete(err);
	else
		error__warn(error__wrap(err, "ignoring split DWARF"));
	errno = ENOENT;
	return -1;
}

/* libdw has no hook for this, so the program's open() is ours. At other times it is the usual one.
 */
int checked_open(const char *path, int flags, ...) __asm__("open");

int checked_open(const char *path, int flags, ...)
{
	mode_t mode = 0;
	va_list args;

	if (search.is_on)
		return open_split_file(path);
	va_start(args, flags);
	if ((flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE)
		mode = va_arg(args, mode_t);
	va_end(args);
	return openat(AT_FDCWD, path, flags, mode);
}

#define EMPTY_NAMES "\0.debug_line"

static Dwarf *empty_dwarf;

static void make_empty_dwarf(void)
{
	static struct image {
		Elf64_Ehdr header;
		Elf64_Shdr sections[3];
		char names[sizeof(EMPTY_NAMES)];
	} image = {
		.header = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
					 ELFDATA2LSB, EV_CURRENT },
			    .e_version = EV_CURRENT,
			    .e_shoff = offsetof(struct image, sections),
			    .e_shentsize = sizeof(Elf64_Shdr),
			    .e_shnum = 3,
			    .e_shstrndx = 1 },
		.sections[1] = { .sh_type = SHT_STRTAB,
				 .sh_offset = offsetof(struct image, names),
				 .sh_size = sizeof(EMPTY_NAMES) },
		.sections[2] = { .sh_name = 1,
				 .sh_type = SHT_PROGBITS,
				 .sh_offset = offsetof(struct image, names),
				 .sh_size = 1 },
		.names = EMPTY_NAMES,
	};

	empty_dwarf =
		dwarf_begin_elf(elf_memory((char *)&image, sizeof(image)), DWARF_C_READ, NULL);
}

/* libdw looks for a common file only if it has none, so it is given one that holds nothing. */
void dwarf_links__set_common(Dwarf *dwarf, Dwarf *common)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, make_empty_dwarf);
	dwarf_setalt(dwarf, common ?: empty_dwarf);
}

bool dwarf_links__find_split(Dwarf_CU *skeleton, const char *root, Dwarf_Die *split)
{
	bool found;

	search.root = root;
	search.is_on = true;
	found = dwarf_cu_info(skeleton, NULL, NULL, NULL, split, NULL, NULL, NULL) == 0 &&
		split->cu;
	search.is_on = false;
	if (found && dwarf_cu_getdwarf(split->cu) != dwarf_cu_getdwarf(skeleton))
		dwarf_links__set_common(dwarf_cu_getdwarf(split->cu), NULL);
	return found;
}
