// SPDX-License-Identifier: GPL-2.0-only
#include "symbol/sdt.h"

#define NOTE_TYPE_SDT 3
#define NOTE_OWNER "stapsdt"

/* Three strings follow. */
struct sdt_addresses {
	u64 site, base, semaphore;
};

static bool parse_note(const char *at, const char *end, const GElf_Shdr *base,
		       struct sdt_note *note)
{
	const char **strings[] = { &note->provider, &note->name, &note->args };
	struct sdt_addresses addrs;
	u64 moved_by;

	if ((size_t)(end - at) < sizeof(addrs))
		return false;
	memcpy(&addrs, at, sizeof(addrs));
	at += sizeof(addrs);
	for (size_t i = 0; i < ARRAY_SIZE(strings); i++) {
		if (!memchr(at, 0, end - at))
			return false;
		*strings[i] = at;
		at += strlen(at) + 1;
	}
	/* Prelinking moves the sections and leaves the notes as they were. */
	moved_by = base && addrs.base ? base->sh_addr - addrs.base : 0;
	note->addr = addrs.site + moved_by;
	note->semaphore_addr = addrs.semaphore ? addrs.semaphore + moved_by : 0;
	return true;
}

struct error *sdt_notes__read(const struct elf_file *file, struct sdt_notes *notes)
{
	Elf_Scn *scn = elf_file__section(file, ".note.stapsdt", NULL);
	Elf_Data *data = scn ? elf_getdata(scn, NULL) : NULL;
	size_t name_off, desc_off;
	GElf_Shdr base;
	GElf_Nhdr header;
	bool has_base = elf_file__section(file, ".stapsdt.base", &base);

	for (size_t at = 0; data && data->d_buf && at < data->d_size;) {
		const char *bytes = data->d_buf;
		struct sdt_note note;

		at = gelf_getnote(data, at, &header, &name_off, &desc_off);
		if (at &&
		    (header.n_type != NOTE_TYPE_SDT || header.n_namesz != sizeof(NOTE_OWNER) ||
		     memcmp(bytes + name_off, NOTE_OWNER, sizeof(NOTE_OWNER)) != 0))
			continue;
		if (!at || !parse_note(bytes + desc_off, bytes + desc_off + header.n_descsz,
				       has_base ? &base : NULL, &note))
			return error__new(ENOEXEC, "the USDT notes of '%s' are damaged",
					  file->path);
		array__add(notes, note);
	}
	return NULL;
}
