// SPDX-License-Identifier: GPL-2.0-only
#include "symbol/elf-file.h"

#include <stdio.h>

#include "arch/foreign.h"
#include "base/foreign-file.h"
#include "base/text.h"
#include "symbol/elf-limits.h"
#include "symbol/elf-mapping.h"

/* How many bytes of notes are searched for a build ID. */
#define MAX_NOTE_BYTES (64U << 20)

struct build_id_text build_id__text(const struct build_id *id)
{
	struct build_id_text text = { "" };

	for (size_t i = 0; i < id->size; i++)
		snprintf(text.hex + 2 * i, 3, "%02x", id->bytes[i]);
	return text;
}

bool build_id__equal(const struct build_id *a, const struct build_id *b)
{
	return a->size && a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0;
}

bool build_id__from_notes(const void *notes, size_t size, struct build_id *id)
{
	const u8 *bytes = notes;
	Elf64_Nhdr note;

	for (size_t at = 0; at + sizeof(note) <= size;) {
		size_t name = at + sizeof(note), desc;

		memcpy(&note, bytes + at, sizeof(note));
		desc = name + round_up((size_t)note.n_namesz, 4);
		if (desc + note.n_descsz > size)
			break;
		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof("GNU") &&
		    memcmp(bytes + name, "GNU", sizeof("GNU")) == 0 &&
		    note.n_descsz <= BUILD_ID_MAX) {
			id->size = note.n_descsz;
			memcpy(id->bytes, bytes + desc, id->size);
			return true;
		}
		at = desc + round_up((size_t)note.n_descsz, 4);
	}
	return false;
}

static bool holds(const struct elf_file *file, u64 off, u64 size)
{
	return off <= file->size && size <= file->size - off;
}

static struct error *damaged(const struct elf_file *file, const char *what)
{
	return error__new(ENOEXEC, "'%s' is truncated or damaged: %s", file->path, what);
}

static void look_for_build_id(struct elf_file *file, u64 off, u64 size)
{
	if (file->build_id.size || !holds(file, off, size))
		return;
	size = min(size, MAX_NOTE_BYTES - file->note_bytes_read);
	file->note_bytes_read += size;
	build_id__from_notes(file->image + off, size, &file->build_id);
}

static struct error *check_section_bounds(const struct elf_file *file)
{
	const GElf_Ehdr *ehdr = &file->ehdr;
	GElf_Shdr shdr;

	if (ehdr->e_shoff && !holds(file, ehdr->e_shoff, (u64)ehdr->e_shnum * sizeof(shdr)))
		return damaged(file, "its section headers lie past its end");
	for (Elf_Scn *scn = NULL; (scn = elf_nextscn(file->elf, scn));) {
		if (!gelf_getshdr(scn, &shdr))
			return damaged(file, elf_errmsg(-1));
		if (shdr.sh_type != SHT_NOBITS && !holds(file, shdr.sh_offset, shdr.sh_size))
			return damaged(file, "a section lies past its end");
	}
	return NULL;
}

static void read_note_sections(struct elf_file *file)
{
	GElf_Shdr shdr;

	for (Elf_Scn *scn = NULL; (scn = elf_nextscn(file->elf, scn));) {
		if (gelf_getshdr(scn, &shdr) && shdr.sh_type == SHT_NOTE)
			look_for_build_id(file, shdr.sh_offset, shdr.sh_size);
	}
}

static struct error *read_segments(struct elf_file *file)
{
	bool debug_only = elf_file__is_debug_only(file);
	GElf_Phdr phdr;

	for (int i = 0; i < file->ehdr.e_phnum; i++) {
		if (!gelf_getphdr(file->elf, i, &phdr))
			return damaged(file, "its program headers cannot be read");
		if (phdr.p_type == PT_NOTE && !debug_only)
			look_for_build_id(file, phdr.p_offset, phdr.p_filesz);
		if (phdr.p_type != PT_LOAD)
			continue;
		if (debug_only)
			phdr.p_filesz = 0;
		if (phdr.p_filesz && !holds(file, phdr.p_offset, phdr.p_filesz))
			return damaged(file, "a segment lies past its end");
		array__add(&file->loads, phdr);
	}
	return NULL;
}

static struct error *read_headers(struct elf_file *file)
{
	const GElf_Ehdr *ehdr = &file->ehdr;

	if (!file->elf)
		return damaged(file, elf_errmsg(-1));
	file->image = (const u8 *)elf_rawfile(file->elf, &file->size);
	if (!file->image && elf_kind(file->elf) == ELF_K_ELF)
		return error__new(ENOMEM, "there is no memory to map '%s'", file->path);
	if (elf_kind(file->elf) != ELF_K_ELF) {
		if (file->image && file->size >= 2 && memcmp(file->image, "#!", 2) == 0)
			return error__new(ENOEXEC, "'%s' is a script, not an ELF file", file->path);
		return error__new(ENOEXEC, "'%s' is not an ELF file", file->path);
	}
	if (!gelf_getehdr(file->elf, &file->ehdr))
		return damaged(file, elf_errmsg(-1));
	TRY(foreign__check_elf(ehdr, file->path));
	TRY(check_section_bounds(file));
	/* Before any content is read: on tmpfs, reading a hole fills it, and so raises the limit.
	 */
	TRY(elf_limits__check_sections(&(struct elf_contents){ file->elf, file->image, file->size,
							       file->fd, file->path }));
	read_note_sections(file);
	return read_segments(file);
}

static struct elf_file *elf_file__new(const char *name)
{
	struct elf_file *file = xzalloc(sizeof(*file));

	elf_version(EV_CURRENT);
	file->path = xstrdup(name);
	file->fd = -1;
	return file;
}

struct error *elf_file__open_found(int path_fd, const char *name, struct elf_file **out)
{
	__cleanup(elf_file__deletep) struct elf_file *file = NULL;
	int fd = foreign_file__open(path_fd);

	if (fd < 0)
		return foreign_file__error(name);
	file = elf_file__new(name);
	file->fd = fd;
	TRY(elf_limits__check_header(fd, name));
	file->elf = elf_mapping__begin(fd, name, &file->guard);
	TRY(read_headers(file));
	*out = take_ptr(file);
	return NULL;
}

struct error *elf_file__open_in(const char *root, const char *path, struct elf_file **out)
{
	__autoclose int path_fd = foreign_file__find(root, path);

	return elf_file__open_found(path_fd, path, out);
}

struct error *elf_file__open(const char *path, struct elf_file **out)
{
	return elf_file__open_in(NULL, path, out);
}

struct error *elf_file__from_memory(void *image, size_t size, const char *name,
				    struct elf_file **out)
{
	__cleanup(elf_file__deletep) struct elf_file *file = elf_file__new(name);

	file->owned_image = image;
	file->elf = elf_memory(image, size);
	TRY(read_headers(file));
	*out = take_ptr(file);
	return NULL;
}

void elf_file__delete(struct elf_file *file)
{
	if (!file)
		return;
	elf_mapping__end(file->elf, file->guard);
	closep(&file->fd);
	array__release(&file->loads);
	free(file->owned_image);
	free(file->path);
	free(file);
}

Elf_Scn *elf_file__section(const struct elf_file *file, const char *name, GElf_Shdr *shdr)
{
	GElf_Shdr unused;
	size_t names;

	shdr = shdr ?: &unused;
	if (elf_getshdrstrndx(file->elf, &names) != 0)
		return NULL;
	for (Elf_Scn *scn = NULL; (scn = elf_nextscn(file->elf, scn));) {
		if (gelf_getshdr(scn, shdr) &&
		    streq(elf_strptr(file->elf, names, shdr->sh_name) ?: "", name))
			return scn;
	}
	return NULL;
}

const void *elf_file__section_data(const struct elf_file *file, const char *name, size_t *size)
{
	GElf_Shdr shdr;

	if (!elf_file__section(file, name, &shdr) || shdr.sh_type == SHT_NOBITS || !shdr.sh_size ||
	    !holds(file, shdr.sh_offset, shdr.sh_size))
		return NULL;
	*size = shdr.sh_size;
	return file->image + shdr.sh_offset;
}

bool elf_file__has_dwarf(const struct elf_file *file)
{
	GElf_Shdr shdr;

	return (elf_file__section(file, ".debug_info", &shdr) ||
		elf_file__section(file, ".zdebug_info", &shdr)) &&
	       shdr.sh_type != SHT_NOBITS && shdr.sh_size;
}

bool elf_file__is_debug_only(const struct elf_file *file)
{
	GElf_Shdr shdr;

	return elf_file__section(file, ".text", &shdr) && shdr.sh_type == SHT_NOBITS;
}

static const GElf_Phdr *segment_at(const struct elf_file *file, u64 addr)
{
	array__for_each(load, &file->loads) {
		if (addr - load->p_vaddr < load->p_filesz)
			return load;
	}
	return NULL;
}

bool elf_file__addr_to_off(const struct elf_file *file, u64 addr, u64 *off)
{
	const GElf_Phdr *load = segment_at(file, addr);

	if (load)
		*off = addr - load->p_vaddr + load->p_offset;
	return load;
}

bool elf_file__off_to_addr(const struct elf_file *file, u64 off, u64 *addr)
{
	array__for_each(load, &file->loads) {
		if (off - load->p_offset < load->p_filesz) {
			*addr = off - load->p_offset + load->p_vaddr;
			return true;
		}
	}
	return false;
}

const u8 *elf_file__code(const struct elf_file *file, u64 addr, size_t *size)
{
	const GElf_Phdr *load = segment_at(file, addr);

	if (!load || !(load->p_flags & PF_X))
		return NULL;
	*size = load->p_filesz - (addr - load->p_vaddr);
	return file->image + load->p_offset + (addr - load->p_vaddr);
}
