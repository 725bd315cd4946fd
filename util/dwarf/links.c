// SPDX-License-Identifier: GPL-2.0-only
#include "dwarf/links.h"

#include <fcntl.h>
#include <pthread.h>

/* Set while libdw looks for a split unit. */
static __thread struct {
	struct split_files *files;
	Dwarf_CU *skeleton; /* NULL once our own search has been made */
} search;

/* libdw tries a few paths. The first that is not a package's gets whatever our search finds. */
static int open_split_file(const char *path)
{
	struct split_files *files = take_ptr(search.files);
	int fd = -1;

	if (search.skeleton && !text__ends_with(path, ".dwp"))
		fd = split_files__open(files, take_ptr(search.skeleton));
	search.files = files;
	errno = ENOENT;
	return fd;
}

/* libdw has no hook for this, so the program's open() is ours. At other times it is the usual one.
 */
int checked_open(const char *path, int flags, ...) __asm__("open");

int checked_open(const char *path, int flags, ...)
{
	mode_t mode = 0;
	va_list args;

	if (search.files)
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

/*
 * Before it opens a relative path, libdw makes it absolute with the directory of the Elf's
 * descriptor, and gives up if that has none: as for a copy in memory, a deleted file, or one in a
 * container. So once the file is mapped, the descriptor is made one that always has a path.
 */
Dwarf *dwarf_links__begin(int fd, Elf **elf)
{
	__autoclose int own = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	__autoclose int root = open("/", O_PATH | O_CLOEXEC);
	Dwarf *dwarf = NULL;

	*elf = elf_begin(own, ELF_C_READ_MMAP, NULL);
	elf__avoid_breakpoints(*elf, fd);
	if (*elf && elf_rawfile(*elf, NULL) && dup3(root, own, O_CLOEXEC) >= 0)
		dwarf = dwarf_begin_elf(*elf, DWARF_C_READ, NULL);
	elf_cntl(*elf, ELF_C_FDDONE);
	return dwarf;
}

bool dwarf_links__find_split(Dwarf_CU *skeleton, struct split_files *files, Dwarf_Die *split)
{
	bool found;

	search.files = files;
	search.skeleton = skeleton;
	found = dwarf_cu_info(skeleton, NULL, NULL, NULL, split, NULL, NULL, NULL) == 0 &&
		split->cu;
	search.files = NULL;
	if (found && dwarf_cu_getdwarf(split->cu) != dwarf_cu_getdwarf(skeleton))
		dwarf_links__set_common(dwarf_cu_getdwarf(split->cu), NULL);
	return found;
}
