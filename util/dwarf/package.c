// SPDX-License-Identifier: GPL-2.0-only
/*
 * libdw links a skeleton unit only to a plain .dwo file, which has each .debug_*.dwo section once
 * and no other DWARF. Three other forms are in use:
 *
 *  - a .dwp package, in which each section is the concatenation of all the .dwo files' sections,
 *    and an index gives each unit's slice of it. libdw reads these only from version 0.191;
 *  - an object file that has the .dwo sections beside the skeleton's (-gsplit-dwarf=single);
 *  - a .dwo file in which gcc gave each type unit a section of its own (-fdebug-types-section).
 *
 * For these we copy the sections into a memfd, and add ELF headers that make it a plain .dwo file.
 * A package is copied once. Each unit then gets its own section headers, which select its slices,
 * so the strings and the type units are shared.
 *
 * A type unit is stored once, and uses the abbreviations and the string offsets of whichever .dwo
 * file it came from. So those two sections cannot be sliced. Instead, each unit's header is pointed
 * at a copy of its abbreviations in which the root DIE has a DW_AT_str_offsets_base. That has the
 * form DW_FORM_implicit_const, which takes no room in the DIE, so no DIE moves.
 */
#include "dwarf/package.h"

#include <dwarf.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/search.h"
#include "symbol/elf-limits.h"

enum kind {
	INFO,
	TYPES,
	ABBREV,
	LOC,
	LOCLISTS,
	RNGLISTS,
	STR_OFFSETS,
	STR,
	NR_KINDS
};

static const struct {
	const char *name;
	u32 gnu_column, column; /* its ID in an index of version 2 and of version 5; or 0 */
} kinds[NR_KINDS] = {
	[INFO] = { "debug_info.dwo", 1, 1 },
	[TYPES] = { "debug_types.dwo", 2, 0 },
	[ABBREV] = { "debug_abbrev.dwo", 3, 3 },
	[LOC] = { "debug_loc.dwo", 5, 0 },
	[LOCLISTS] = { "debug_loclists.dwo", 0, 5 },
	[RNGLISTS] = { "debug_rnglists.dwo", 0, 8 },
	[STR_OFFSETS] = { "debug_str_offsets.dwo", 6, 6 },
	[STR] = { "debug_str.dwo", 0, 0 },
};

struct slice {
	u64 offset, size;
};

struct package_unit {
	u64 id;
	struct slice slices[NR_KINDS];
};

DEFINE_ARRAY(units, struct package_unit);

struct dwarf_package {
	int fd;
	u64 size, max_size;
	int error; /* the errno of the first write that failed */
	Elf64_Half machine;
	struct slice sections[NR_KINDS];
	struct units units; /* sorted by ID; the slices are places in the memfd */
};

/* What is needed only while a package is being copied. */
struct repacking {
	Elf_Data inputs[NR_KINDS];
	struct strbuf abbrevs;
	const struct package_unit *last; /* the last unit whose abbreviations were copied */
	u64 last_abbrevs;                /* and where to */
};

/* Moves *SCN on to the next section called ".NAME", and decompresses it. Else sets it to NULL. */
static struct error *next_section(const struct elf_file *file, const char *name, Elf_Scn **scn,
				  Elf_Data *data)
{
	size_t names = 0;
	GElf_Shdr shdr;

	*data = (Elf_Data){ 0 };
	elf_getshdrstrndx(file->elf, &names);
	while ((*scn = elf_nextscn(file->elf, *scn))) {
		const char *own = gelf_getshdr(*scn, &shdr) ?
					  elf_strptr(file->elf, names, shdr.sh_name) :
					  NULL;
		bool is_gnu = own && text__after(own, ".z");
		Elf_Data *found;

		if (!own || *own != '.' || !streq(own + 1 + is_gnu, name))
			continue;
		if (is_gnu)
			elf_compress_gnu(*scn, 0, 0); /* this fails if it has been done */
		else if ((shdr.sh_flags & SHF_COMPRESSED) && elf_compress(*scn, 0, 0) < 0)
			return error__new(EINVAL, "section %s of '%s' cannot be decompressed: %s",
					  own, file->path, elf_errmsg(-1));
		found = elf_getdata(*scn, NULL);
		if (found && found->d_buf)
			*data = *found;
		break;
	}
	return NULL;
}

static struct error *first_section(const struct elf_file *file, const char *name, Elf_Data *data)
{
	Elf_Scn *scn = NULL;

	return next_section(file, name, &scn, data);
}

static struct slice append(struct dwarf_package *package, const void *data, size_t size)
{
	if (!package->error && size > package->max_size - package->size)
		package->error = EFBIG;
	if (!package->error && size && !file__write_all(package->fd, data, size))
		package->error = errno;
	if (package->error)
		return (struct slice){ 0 };
	package->size += size;
	return (struct slice){ package->size - size, size };
}

static struct dwarf_package *dwarf_package__new(const struct elf_file *file)
{
	struct dwarf_package *package = xzalloc(sizeof(*package));

	package->fd = memfd_create("dwo", MFD_CLOEXEC);
	package->error = package->fd < 0 ? errno : 0;
	package->max_size = elf_limits__max_content(file->fd);
	package->machine = file->ehdr.e_machine;
	append(package, &(Elf64_Ehdr){ 0 }, sizeof(Elf64_Ehdr));
	return package;
}

void dwarf_package__delete(struct dwarf_package *package)
{
	if (!package)
		return;
	closep(&package->fd);
	array__release(&package->units);
	free(package);
}

/* Makes the memfd an ELF file with these sections. Earlier readers have already found theirs. */
static struct error *open_view(struct dwarf_package *package, const struct slice *slices, int *fd)
{
	Elf64_Shdr sections[NR_KINDS + 2] = { 0 };
	Elf64_Ehdr header = {
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
			     EV_CURRENT },
		.e_type = ET_REL,
		.e_machine = package->machine,
		.e_version = EV_CURRENT,
		.e_ehsize = sizeof(header),
		.e_shentsize = sizeof(*sections),
		.e_shnum = ARRAY_SIZE(sections),
		.e_shstrndx = NR_KINDS + 1,
	};
	STRBUF(names);

	/* The NUL that starts the names also ends a last string that lacks its own. */
	strbuf__addch(&names, 0);
	for (int i = 0; i < NR_KINDS; i++) {
		sections[i + 1] = (Elf64_Shdr){ .sh_name = names.len,
						.sh_type = SHT_PROGBITS,
						.sh_offset = slices[i].offset,
						.sh_size = slices[i].size };
		strbuf__addch(&names, '.');
		strbuf__add(&names, kinds[i].name, strlen(kinds[i].name) + 1);
	}
	strbuf__extend(&names, -(package->size + names.len) % sizeof(u64));
	sections[header.e_shstrndx] =
		(Elf64_Shdr){ .sh_type = SHT_STRTAB,
			      .sh_offset = append(package, names.data, names.len).offset,
			      .sh_size = names.len };
	header.e_shoff = append(package, sections, sizeof(sections)).offset;
	errno = package->error;
	if (package->error || pwrite(package->fd, &header, sizeof(header), 0) != sizeof(header) ||
	    (*fd = fcntl(package->fd, F_DUPFD_CLOEXEC, 0)) < 0)
		return error__errno("cannot make a copy in memory");
	return NULL;
}

/* Reads a little-endian number of SIZE bytes, or 0 if it lies outside DATA. */
static u64 number_at(const Elf_Data *data, u64 offset, size_t size)
{
	u64 value = 0;

	if (offset <= data->d_size && size <= data->d_size - offset)
		memcpy(&value, (const u8 *)data->d_buf + offset, size);
	return le64toh(value);
}

/*
 * An index has a header; a hash table, which is an array of IDs and one of row numbers; a row that
 * says which section each column is for; the rows of offsets; and the rows of sizes.
 */
static bool read_index(const Elf_Data *index, const Elf_Data *inputs, struct units *units)
{
	u64 version = number_at(index, 0, 2), nr_columns = number_at(index, 4, 4);
	u64 nr_rows = number_at(index, 8, 4), nr_slots = number_at(index, 12, 4);
	u64 ids = 16, rows = ids + 8 * nr_slots, columns = rows + 4 * nr_slots;
	u64 row_size = 4 * nr_columns;

	if (!nr_rows)
		return true;
	if ((version != 2 && version != 5) || !nr_columns || nr_columns > 16 ||
	    nr_rows > nr_slots || nr_rows > DWARF_MAX_UNITS ||
	    columns + (1 + 2 * nr_rows) * row_size > index->d_size)
		return false;
	for (u64 row = 1; row <= nr_rows; row++) {
		struct package_unit *unit = array__push(units);

		for (u64 at = columns; at < columns + row_size; at += 4) {
			u64 column = number_at(index, at, 4);
			struct slice slice = { number_at(index, at + row * row_size, 4),
					       number_at(index, at + (nr_rows + row) * row_size,
							 4) };

			for (int i = 0; column && slice.size && i < NR_KINDS; i++) {
				if (column !=
				    (version == 2 ? kinds[i].gnu_column : kinds[i].column))
					continue;
				if (slice.offset + slice.size > inputs[i].d_size)
					return false;
				unit->slices[i] = slice;
			}
		}
	}
	for (u64 slot = 0; slot < nr_slots; slot++) {
		u64 row = number_at(index, rows + 4 * slot, 4);

		if (row && row <= nr_rows)
			units->v[row - 1].id = number_at(index, ids + 8 * slot, 8);
	}
	return true;
}

/* Copies one LEB128 number and returns it, if it is a short one. */
static u8 copy_number(const u8 **at, const u8 *end, struct strbuf *out)
{
	const u8 *start = *at;

	if (start == end)
		return 0;
	while (*(*at)++ & 0x80 && *at < end)
		;
	strbuf__add(out, start, *at - start);
	return *start;
}

/* Copies a table of abbreviations, giving those of root DIEs a DW_AT_str_offsets_base. */
static void copy_abbrevs(const u8 *at, const u8 *end, u64 str_offsets_base, struct strbuf *out)
{
	while (copy_number(&at, end, out)) {
		u8 tag = copy_number(&at, end, out), name, form;

		copy_number(&at, end, out); /* whether it has children */
		if (tag == DW_TAG_compile_unit || tag == DW_TAG_type_unit) {
			strbuf__addch(out, DW_AT_str_offsets_base);
			strbuf__addch(out, DW_FORM_implicit_const);
			for (int shift = 0; shift < 35; shift += 7)
				strbuf__addch(out, (char)(str_offsets_base >> shift | 0x80));
			strbuf__addch(out, 0);
		}
		do {
			name = copy_number(&at, end, out);
			form = copy_number(&at, end, out);
			if (form == DW_FORM_implicit_const)
				copy_number(&at, end, out);
		} while (name || form);
	}
	strbuf__addch(out, 0);
}

/*
 * A view has one .debug_types for all units, in which libdw reads only version 4. That header is a
 * byte shorter, so the root DIE's code is padded, and no other DIE moves. FROM is past the length.
 */
static bool append_as_version_4(struct dwarf_package *package, const u8 *from, u64 size,
				u64 offset_size, u64 abbrevs)
{
	const u8 *signature = from + 4 + offset_size, *root = signature + 8 + offset_size;
	const u8 *rest = root, *end = from + size;
	STRBUF(code);

	if (size <= (u64)(root - from))
		return false;
	copy_number(&rest, end, &code);
	code.data[code.len - 1] |= (char)0x80;
	strbuf__addch(&code, 0);
	append(package, &(u16){ htole16(4) }, sizeof(u16));
	append(package, &abbrevs, offset_size);
	append(package, from + 3, 1); /* the size of an address */
	append(package, signature, root - signature);
	append(package, code.data, code.len);
	append(package, rest, end - rest);
	return true;
}

/* Appends the DIEs of UNIT, with a header that leads to its new abbreviations. */
static bool copy_unit(struct dwarf_package *package, struct repacking *work,
		      const struct package_unit *unit, struct slice *copied)
{
	enum kind kind = unit->slices[TYPES].size ? TYPES : INFO;
	const Elf_Data *input = &work->inputs[kind];
	struct slice dies = unit->slices[kind], abbrevs = unit->slices[ABBREV];
	bool is_64_bit = number_at(input, dies.offset, 4) == UINT32_MAX;
	u64 offset_size = is_64_bit ? 8 : 4, length_size = is_64_bit ? 12 : 4;
	bool is_dwarf5 = number_at(input, dies.offset + length_size, 2) >= 5;
	/* The offset follows the version and, in DWARF 5, the unit's type and the address size. */
	u64 before = length_size + (is_dwarf5 ? 4 : 2), after = before + offset_size, stored;
	u64 strings = unit->slices[STR_OFFSETS].offset;
	const u8 *from;

	if (dies.size < after || !abbrevs.size || package->error ||
	    work->abbrevs.len > min(package->max_size, (u64)UINT32_MAX))
		return false;
	if (!work->last || work->last->slices[ABBREV].offset != abbrevs.offset ||
	    work->last->slices[STR_OFFSETS].offset != strings) {
		from = (const u8 *)work->inputs[ABBREV].d_buf + abbrevs.offset;
		work->last = unit;
		work->last_abbrevs = work->abbrevs.len;
		/* In DWARF 5 the string offsets follow a header. */
		copy_abbrevs(from, from + abbrevs.size, strings + (is_dwarf5 ? length_size + 4 : 0),
			     &work->abbrevs);
	}
	from = (const u8 *)input->d_buf + dies.offset;
	stored = htole64(work->last_abbrevs);
	*copied = (struct slice){ append(package, from, length_size).offset, dies.size };
	if (is_dwarf5 && from[length_size + 2] == DW_UT_split_type)
		return append_as_version_4(package, from + length_size, dies.size - length_size,
					   offset_size, stored);
	append(package, from + length_size, before - length_size);
	append(package, &stored, offset_size);
	append(package, from + after, dies.size - after);
	return true;
}

/* Returns false if the package is corrupt. */
static bool repack(struct dwarf_package *package, struct repacking *work, struct units *types)
{
	struct slice *sections = package->sections, copied;

	sections[TYPES].offset = package->size;
	array__for_each(unit, types) {
		if (!copy_unit(package, work, unit, &copied))
			return false;
		sections[TYPES].size += copied.size;
	}
	array__for_each(unit, &package->units)
		if (!copy_unit(package, work, unit, &unit->slices[INFO]))
			return false;
	sections[ABBREV] = append(package, work->abbrevs.data, work->abbrevs.len);
	for (int i = LOC; i < NR_KINDS; i++)
		sections[i] = append(package, work->inputs[i].d_buf, work->inputs[i].d_size);
	array__for_each(unit, &package->units) {
		for (int i = TYPES; i < NR_KINDS; i++) {
			if (i == LOC || i == LOCLISTS || i == RNGLISTS)
				unit->slices[i].offset += sections[i].offset;
			else
				unit->slices[i] = sections[i];
		}
	}
	return true;
}

static void repacking__release(struct repacking *work)
{
	strbuf__release(&work->abbrevs);
}

static int compare_ids(const void *a, const void *b)
{
	return compare(((const struct package_unit *)a)->id, ((const struct package_unit *)b)->id);
}

struct error *dwarf_package__open(const struct elf_file *file, struct dwarf_package **out)
{
	__cleanup(dwarf_package__deletep) struct dwarf_package *package = dwarf_package__new(file);
	__cleanup(repacking__release) struct repacking work = { 0 };
	__autoarray struct units types = { 0 };
	Elf_Data unit_index, type_index;
	bool is_sound;

	TRY(first_section(file, "debug_cu_index", &unit_index));
	TRY(first_section(file, "debug_tu_index", &type_index));
	for (int i = 0; i < NR_KINDS; i++)
		TRY(first_section(file, kinds[i].name, &work.inputs[i]));
	is_sound = read_index(&unit_index, work.inputs, &package->units) &&
		   read_index(&type_index, work.inputs, &types) && repack(package, &work, &types);
	errno = package->error;
	if (package->error)
		return error__errno("cannot make a copy of '%s' in memory", file->path);
	if (!is_sound)
		return error__new(EINVAL, "the index of '%s' is corrupt", file->path);
	if (!package->units.nr)
		return error__hint(error__new(ENODATA, "'%s' lists no units", file->path),
				   "binutils' dwp cannot pack DWARF 5; use llvm-dwp, or -gdwarf-4");
	array__sort(&package->units, compare_ids);
	*out = take_ptr(package);
	return NULL;
}

struct error *dwarf_package__open_unit(struct dwarf_package *package, u64 id, int *fd)
{
	const struct package_unit *unit =
		array__search(&package->units, &(struct package_unit){ .id = id }, compare_ids);

	*fd = -1;
	return unit ? open_view(package, unit->slices, fd) : NULL;
}

/* Joins the sections of each name, and leaves out all others. */
static struct error *open_copy(const struct elf_file *file, int *fd)
{
	__cleanup(dwarf_package__deletep) struct dwarf_package *package = dwarf_package__new(file);
	Elf_Data data;

	for (int i = 0; i < NR_KINDS; i++) {
		Elf_Scn *scn = NULL;

		package->sections[i].offset = package->size;
		do {
			TRY(next_section(file, kinds[i].name, &scn, &data));
			package->sections[i].size += append(package, data.d_buf, data.d_size).size;
		} while (scn);
	}
	return open_view(package, package->sections, fd);
}

struct error *dwarf_object__open_unit(const struct elf_file *file, u64 id, int *fd)
{
	u64 stored_id = htole64(id);
	size_t nr_sections = 0;
	bool has_id = false;
	Elf_Data data;

	*fd = -1;
	for (int i = INFO; i <= TYPES; i++) {
		Elf_Scn *scn = NULL;

		do {
			TRY(next_section(file, kinds[i].name, &scn, &data));
			nr_sections += !!scn;
			/* This only passes over another build's file; libdw checks the ID. */
			has_id |= !has_id && data.d_size &&
				  memmem(data.d_buf, data.d_size, &stored_id, sizeof(stored_id));
		} while (scn);
	}
	if (!has_id)
		return NULL;
	if (nr_sections > 1 || elf_file__has_dwarf(file))
		return open_copy(file, fd);
	*fd = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
	return *fd < 0 ? error__errno("cannot open '%s'", file->path) : NULL;
}
