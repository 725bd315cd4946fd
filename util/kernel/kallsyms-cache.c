// SPDX-License-Identifier: GPL-2.0-only
/*
 * Printing its symbols takes the kernel tens of milliseconds, but outside modules they are the same
 * at every boot of one build, save for where it was loaded. So they are kept, as distances from
 * _text: a header, the entries, and then the names one after another.
 */
#include "kernel/kallsyms-cache.h"

#include <fcntl.h>
#include <zlib.h>

#include "base/cache.h"
#include "base/file.h"
#include "base/safe-file.h"
#include "kernel/kallsyms.h"

#define FORMAT_VERSION 1
#define KEY_SIZE 72
#define MAX_SIZE (64U << 20)

struct kallsyms_header {
	u32 checksum; /* of all that follows it */
	u32 version;
	char build_id[KEY_SIZE];
	u64 nr_symbols;
};

struct cached_symbol {
	u64 addr;
	u8 is_absolute; /* an offset into each CPU's data, which does not move */
	char type;
} __packed;

static u32 checksum(const struct strbuf *image)
{
	return crc32_z(0, (const u8 *)image->data + sizeof(u32), image->len - sizeof(u32));
}

static bool load(const char *path, const struct kallsyms_header *expected, u64 text_addr,
		 struct kallsyms *kallsyms)
{
	__cleanup(error__deletep) struct error *err = NULL;
	const struct kallsyms_header *header;
	const struct cached_symbol *entries;
	size_t at;
	STRBUF(image);

	err = file__read(AT_FDCWD, path, MAX_SIZE, &image);
	header = (const void *)image.data;
	if (err || image.len < sizeof(*header) || header->version != expected->version ||
	    memcmp(header->build_id, expected->build_id, KEY_SIZE) != 0 ||
	    header->checksum != checksum(&image) ||
	    header->nr_symbols > (image.len - sizeof(*header)) / sizeof(*entries))
		return false;
	entries = (const void *)(header + 1);
	at = sizeof(*header) + header->nr_symbols * sizeof(*entries);
	for (size_t i = 0; i < header->nr_symbols && at < image.len; i++) {
		*array__push(&kallsyms->symbols) = (struct kallsym){
			.addr = entries[i].addr + (entries[i].is_absolute ? 0 : text_addr),
			.name = image.data + at,
			.type = entries[i].type,
		};
		at += strlen(image.data + at) + 1;
	}
	kallsyms->text = strbuf__detach(&image);
	return true;
}

static void store(const char *path, struct kallsyms_header *header, u64 text_addr,
		  const struct kallsyms *kallsyms)
{
	STRBUF(image);
	STRBUF(names);

	strbuf__extend(&image, sizeof(*header));
	array__for_each(symbol, &kallsyms->symbols) {
		bool is_absolute = symbol->addr < text_addr;
		struct cached_symbol entry = { symbol->addr - (is_absolute ? 0 : text_addr),
					       is_absolute, symbol->type };

		if (symbol->module)
			continue;
		strbuf__add(&image, &entry, sizeof(entry));
		strbuf__add(&names, symbol->name, strlen(symbol->name) + 1);
		header->nr_symbols++;
	}
	strbuf__add(&image, strbuf__str(&names), names.len);
	memcpy(image.data, header, sizeof(*header));
	header->checksum = checksum(&image);
	memcpy(image.data, header, sizeof(*header));
	error__delete(safe_file__replace(path, image.data, image.len));
}

struct error *kallsyms_cache__read(struct kallsyms *kallsyms, const char *build_id, u64 text_addr)
{
	struct kallsyms_header header = { .version = FORMAT_VERSION };
	__autofree char *dir = NULL, *path = NULL;

	if (text_addr && *build_id && strlen(build_id) < KEY_SIZE)
		error__delete(cache__dir("kernel", &dir));
	if (!dir)
		return kallsyms__read(kallsyms);
	memcpy(header.build_id, build_id, strlen(build_id));
	path = xasprintf("%s/kallsyms", dir);
	if (load(path, &header, text_addr, kallsyms))
		return NULL;
	TRY(kallsyms__read(kallsyms));
	store(path, &header, text_addr, kallsyms);
	return NULL;
}
