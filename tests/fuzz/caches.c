// SPDX-License-Identifier: GPL-2.0-only
/* Our own caches. An input is given its checksum, so that what lies behind that is reached. */
#include <fcntl.h>
#include <zlib.h>

#include "base/cache.h"
#include "base/file.h"
#include "base/safe-file.h"
#include "dwarf/cache.h"
#include "fuzz.h"
#include "kernel/kallsyms-cache.h"
#include "kernel/kallsyms.h"

FUZZ_TARGET(cache, FUZZ_BYTES)
{
	struct kallsyms kallsyms = { 0 };
	STRBUF(image);

	strbuf__add_u32(&image, crc32_z(0, (const u8 *)data, size));
	strbuf__add(&image, data, size);
	fuzz__serve("kallsyms", image.data, image.len);
	succeeds(kallsyms_cache__read(&kallsyms, "ab", 0xffffffff81000000));
	fuzz__use_kallsyms(&kallsyms);
}

FUZZ_TARGET(index, FUZZ_BYTES)
{
	fuzz__serve("index", data, size);
	fuzz__ask_about("large");
}

/* Debug sections that have been decompressed. */
FUZZ_TARGET(sections, FUZZ_ELF)
{
	fuzz__serve("sections", data, size);
	fuzz__ask_about("gcc-packed");
}

/* The file around either. Only the stamp and the checksum that end it let it be used. */
FUZZ_TARGET(entry, FUZZ_BYTES)
{
	__cleanup(blob__release) struct blob blob = { 0 };
	__autofree char *dir = NULL, *path = NULL;
	struct cache_key key = { "ab", 0 };
	u64 trailer[2] = { 0 };
	size_t content = size - min(size, sizeof(trailer));
	bool is_sound;

	if (content)
		memcpy(trailer, data + content, sizeof(trailer));
	key.stamp = trailer[0] + size % 2;
	is_sound = content && size % 2 == 0 && trailer[1] == dwarf_cache__hash(data, content);
	if (!succeeds(cache__dir("dwarf", &dir)))
		return;
	path = xasprintf("%s/ab.input", dir);
	REQUIRE(succeeds(safe_file__remove(path)) &&
		succeeds(safe_file__replace(path, data, size)));
	REQUIRE(dwarf_cache__load(&key, "input", &blob) == is_sound);
	REQUIRE(!is_sound || (blob.size == content && memcmp(blob.data, data, content) == 0));
}
