// SPDX-License-Identifier: GPL-2.0-only
/*
 * libdw would decompress every section, one after another and on each run, and it does not
 * relocate. So for such files we put together an ELF file in memory that holds only the sections
 * that are needed, in their final form, and keep it in the cache.
 */
#include "dwarf/image.h"

#include <dwarf.h>
#include <gelf.h>
#include <sys/mman.h>
#include <zlib.h>
#include <zstd.h>

#include "arch/reloc.h"
#include "base/parallel.h"
#include "symbol/elf-file.h"
#include "symbol/elf-mapping.h"

#define IMAGE_KIND "sections1"
#define MIN_CACHED_BYTES (256 << 10)
#define MAX_IMAGE_BYTES (8ULL << 30)
/* Deflate cannot do better than this; DWARF compresses about fourfold. */
#define MAX_COMPRESSION_RATIO 1032
#define COMPRESS_ZSTD 2

struct image_section {
	size_t index;
	const char *name; /* what follows ".debug_" */
	const u8 *stored;
	size_t stored_size;
	u32 compression; /* ELFCOMPRESS_*, or 0 */
	size_t size, image_offset;
	bool failed;
};

struct image_builder {
	Elf *elf;
	ARRAY(struct image_section) sections;
	u8 *image;
};

static const char *section_name(Elf *elf, Elf_Scn *scn, GElf_Shdr *header)
{
	size_t names;

	*header = (GElf_Shdr){ 0 };
	if (elf_getshdrstrndx(elf, &names) < 0 || !gelf_getshdr(scn, header) ||
	    header->sh_type == SHT_NOBITS)
		return "";
	return elf_strptr(elf, names, header->sh_name) ?: "";
}

void raw_file__init(struct raw_file *raw, Elf *elf)
{
	for (Elf_Scn *scn = NULL; (scn = elf_nextscn(elf, scn));) {
		GElf_Shdr header;
		const char *name = section_name(elf, scn, &header);
		Elf_Data *data = strstr(name, "debug_") && header.sh_type != SHT_RELA ?
					 elf_getdata(scn, NULL) :
					 NULL;

		if (data && data->d_buf)
			raw_file__add_section(raw, name, data->d_buf, data->d_size);
	}
}

static bool is_needed(const char *name, enum dwarf_use use)
{
	static const struct {
		const char *name;
		bool is_for_probes_only;
	} needed[] = {
		{ "info", false },   { "types", false },    { "abbrev", false },
		{ "str", false },    { "line_str", false }, { "addr", false },
		{ "ranges", false }, { "rnglists", false }, { "str_offsets", false },
		{ "line", true },    { "loc", true },       { "loclists", true },
		{ "frame", true },
	};

	for (size_t i = 0; i < ARRAY_SIZE(needed); i++)
		if (streq(name, needed[i].name))
			return use == DWARF_FOR_PROBES || !needed[i].is_for_probes_only;
	return false;
}

static bool read_compression_header(struct image_section *section, bool is_gnu, bool is_64_bit)
{
	struct cursor cur = { section->stored, section->stored + section->stored_size, false };

	if (is_gnu) {
		cursor__skip(&cur, strlen("ZLIB"));
		section->compression = ELFCOMPRESS_ZLIB;
		section->size = __builtin_bswap64(cursor__uint(&cur, 8));
	} else {
		unsigned int word = is_64_bit ? 8 : 4;

		section->compression = cursor__uint(&cur, word);
		section->size = cursor__uint(&cur, word);
		cursor__skip(&cur, word);
	}
	section->stored = cur.pos;
	section->stored_size = cur.end - cur.pos;
	return !cur.failed && section->compression &&
	       section->size / MAX_COMPRESSION_RATIO <= section->stored_size;
}

static struct error *list_sections(struct image_builder *builder, enum dwarf_use use,
				   bool *is_compressed)
{
	bool has_info = false;

	for (Elf_Scn *scn = NULL; (scn = elf_nextscn(builder->elf, scn));) {
		GElf_Shdr header;
		const char *full = section_name(builder->elf, scn, &header);
		const char *gnu = text__after(full, ".zdebug_");
		const char *name = gnu ?: text__after(full, ".debug_");
		struct image_section *section;
		Elf_Data *data;

		if (!name || !is_needed(name, use) || !header.sh_size)
			continue;
		data = elf_rawdata(scn, NULL);
		if (!data || !data->d_buf)
			return error__new(EINVAL, "section %s lies outside the file", full);
		section = array__push(&builder->sections);
		*section = (struct image_section){ .index = elf_ndxscn(scn),
						   .name = name,
						   .stored = data->d_buf,
						   .stored_size = data->d_size,
						   .size = data->d_size };
		/* dwz's supplementary file may hold strings alone. */
		has_info |= streq(name, "info") || streq(name, "str");
		if (!gnu && !(header.sh_flags & SHF_COMPRESSED))
			continue;
		*is_compressed = true;
		if (!read_compression_header(section, gnu,
					     gelf_getclass(builder->elf) == ELFCLASS64))
			return error__new(EINVAL, "compressed section %s is corrupt", full);
	}
	return has_info ? NULL : error__new(ENODATA, "there is none");
}

static void fill_section(void *ctx, unsigned int thread __maybe_unused, size_t job)
{
	struct image_builder *builder = ctx;
	struct image_section *section = &builder->sections.v[job];
	u8 *out = builder->image + section->image_offset;
	uLongf size = section->size;

	if (!section->compression)
		memcpy(out, section->stored, size);
	else if (section->compression == ELFCOMPRESS_ZLIB)
		section->failed = uncompress(out, &size, section->stored, section->stored_size);
	else if (section->compression == COMPRESS_ZSTD)
		size = ZSTD_decompress(out, size, section->stored, section->stored_size);
	else
		section->failed = true;
	section->failed |= size != section->size;
}

static bool relocate_section(struct image_builder *builder, const struct image_section *section,
			     Elf_Data *relocations, Elf_Data *symbols)
{
	GElf_Rela rela;
	GElf_Sym symbol;

	for (int i = 0; gelf_getrela(relocations, i, &rela); i++) {
		enum reloc_kind kind = arch__reloc_kind(GELF_R_TYPE(rela.r_info));
		unsigned int size = kind == RELOC_ABS64 ? 8 : kind == RELOC_ABS32 ? 4 : 0;
		u64 value;

		if (!size)
			continue;
		if (!gelf_getsym(symbols, GELF_R_SYM(rela.r_info), &symbol) ||
		    section->size < size || rela.r_offset > section->size - size)
			return false;
		value = symbol.st_value + rela.r_addend;
		if (symbol.st_shndx != SHN_UNDEF && symbol.st_shndx < SHN_LORESERVE) {
			GElf_Shdr home;

			if (!gelf_getshdr(elf_getscn(builder->elf, symbol.st_shndx), &home))
				return false;
			if (home.sh_flags & SHF_ALLOC)
				value += DEBUGINFO_REL_ADDR(symbol.st_shndx, 0);
		}
		value = htole64(value);
		memcpy(builder->image + section->image_offset + rela.r_offset, &value, size);
	}
	return true;
}

static struct error *relocate(struct image_builder *builder)
{
	for (Elf_Scn *scn = NULL; (scn = elf_nextscn(builder->elf, scn));) {
		GElf_Shdr header;

		if (!gelf_getshdr(scn, &header) || header.sh_type != SHT_RELA)
			continue;
		array__for_each(section, &builder->sections) {
			Elf_Data *relocations, *symbols;

			if (section->index != header.sh_info)
				continue;
			if (header.sh_flags & SHF_COMPRESSED)
				elf_compress(scn, 0, 0);
			relocations = elf_getdata(scn, NULL);
			symbols = elf_getdata(elf_getscn(builder->elf, header.sh_link), NULL);
			if (!relocations || !symbols || relocations->d_type != ELF_T_RELA ||
			    !relocate_section(builder, section, relocations, symbols))
				return error__new(EINVAL,
						  "the relocations of .debug_%s are corrupt",
						  section->name);
		}
	}
	return NULL;
}

/* The layout: the file's header, the sections' headers, their names, their data. */
static struct error *build_image(struct image_builder *builder, const GElf_Ehdr *original,
				 struct blob *blob)
{
	size_t nr = builder->sections.nr + 2;
	__autofree Elf64_Shdr *headers = xcalloc(nr, sizeof(*headers));
	size_t names_offset = sizeof(Elf64_Ehdr) + nr * sizeof(*headers), size;
	Elf64_Ehdr header = { .e_type = ET_EXEC,
			      .e_machine = original->e_machine,
			      .e_version = EV_CURRENT,
			      .e_shoff = sizeof(header),
			      .e_ehsize = sizeof(header),
			      .e_shentsize = sizeof(*headers),
			      .e_shnum = nr,
			      .e_shstrndx = nr - 1 };
	STRBUF(names);

	memcpy(header.e_ident, original->e_ident, EI_NIDENT);
	header.e_ident[EI_CLASS] = ELFCLASS64;
	strbuf__addch(&names, 0);
	for (size_t i = 0; i < builder->sections.nr; i++) {
		headers[i + 1].sh_name = names.len;
		strbuf__addf(&names, ".debug_%s", builder->sections.v[i].name);
		strbuf__addch(&names, 0);
	}
	headers[nr - 1] = (Elf64_Shdr){ .sh_type = SHT_STRTAB,
					.sh_offset = names_offset,
					.sh_size = names.len };
	size = names_offset + names.len;
	for (size_t i = 0; i < builder->sections.nr && size <= MAX_IMAGE_BYTES; i++) {
		struct image_section *section = &builder->sections.v[i];

		section->image_offset = round_up(size, 8);
		size = section->image_offset + section->size;
		headers[i + 1].sh_type = SHT_PROGBITS;
		headers[i + 1].sh_offset = section->image_offset;
		headers[i + 1].sh_size = section->size;
	}
	/*
	 * libdw hands out a string without looking for its end, so a NUL follows the last section.
	 */
	size++;
	builder->image = size <= MAX_IMAGE_BYTES ? calloc(1, size) : NULL;
	if (!builder->image)
		return error__new(EFBIG, "its sections need more memory than there is, or %llu GB",
				  MAX_IMAGE_BYTES >> 30);
	*blob = (struct blob){ builder->image, size, NULL };
	memcpy(builder->image, &header, sizeof(header));
	memcpy(builder->image + sizeof(header), headers, nr * sizeof(*headers));
	memcpy(builder->image + names_offset, names.data, names.len);

	parallel__run(parallel__nr_threads(size), builder->sections.nr, fill_section, builder);
	array__for_each(section, &builder->sections)
		if (section->failed)
			return error__new(EINVAL, "section .debug_%s cannot be decompressed",
					  section->name);
	return original->e_type == ET_REL ? relocate(builder) : NULL;
}

static void image_builder__release(struct image_builder *builder)
{
	array__release(&builder->sections);
}

static bool begin_libdw(struct dwarf_image *image)
{
	image->dwarf = dwarf_begin_elf(image->prepared ?: image->original, DWARF_C_READ, NULL);
	return image->dwarf && dwarf_links__set_no_alt(&image->links, image->dwarf);
}

struct error *dwarf_image__open(struct dwarf_image *image, const struct elf_file *file,
				enum dwarf_use use)
{
	__cleanup(image_builder__release) struct image_builder builder = { 0 };
	bool is_compressed = false;
	GElf_Ehdr header;

	/*
	 * A handle of its own, since libelf and libdw change the headers of what they decompress.
	 */
	image->original = builder.elf = elf_mapping__begin(file->fd, file->path, &image->guard);
	if (!builder.elf || !gelf_getehdr(builder.elf, &header))
		return error__new(EINVAL, "%s", elf_errmsg(-1));
	if (header.e_ident[EI_DATA] != ELFDATA2LSB)
		return error__new(ENOTSUP, "the file is big-endian");
	TRY(list_sections(&builder, use, &is_compressed));
	cache_key__init(&image->key, image->original, file->fd);

	if (is_compressed || header.e_type == ET_REL) {
		if (!is_compressed || !dwarf_cache__load(&image->key, IMAGE_KIND, &image->copy)) {
			TRY(build_image(&builder, &header, &image->copy));
			if (use == DWARF_FOR_PROBES && is_compressed &&
			    image->copy.size >= MIN_CACHED_BYTES)
				dwarf_cache__store(&image->key, IMAGE_KIND, &image->copy);
		}
		image->prepared = elf_memory(image->copy.data, image->copy.size);
		if (!image->prepared)
			return error__new(EINVAL, "%s", elf_errmsg(-1));
	}
	raw_file__init(&image->raw, image->prepared ?: image->original);
	return begin_libdw(image) ? NULL : error__new(EINVAL, "%s", dwarf_errmsg(-1));
}

bool dwarf_image__open_memory(struct dwarf_image *image, char *bytes, size_t size)
{
	elf_version(EV_CURRENT);
	image->prepared = elf_memory(bytes, size);
	return image->prepared && begin_libdw(image);
}

void dwarf_image__release(struct dwarf_image *image)
{
	dwarf_end(image->dwarf);
	dwarf_links__release(&image->links);
	elf_end(image->prepared);
	elf_mapping__end(image->original, image->guard);
	blob__release(&image->copy);
	array__release(&image->raw.unit_offsets);
	*image = (struct dwarf_image){ 0 };
}
