// SPDX-License-Identifier: GPL-2.0-only
/*
 * A split unit takes its addresses and ranges from its skeleton, so libdw must link the two, and it
 * does that only for a file that it has opened itself, by the name in the skeleton. It has no hook
 * for the search.
 *
 * So libdw is never asked about the real skeleton. We find and open the file, and make a stand-in:
 * a tiny DWARF file in memory, whose one unit is a copy of the skeleton with "/proc/self/fd/N" as
 * the name, and whose other sections are the real file's. libdw links the split unit to that. The
 * stand-in has no path, so libdw has no directory in which to try anything else.
 */
#include "dwarf/links.h"

#include <dwarf.h>
#include <uthash.h>

#include "base/file.h"
#include "dwarf/die.h"
#include "symbol/sigbus.h"

/* No compiler comes near this. */
#define MAX_SKELETON_ATTRIBUTES 64

struct split_link {
	Dwarf_CU *skeleton;
	Dwarf_Die root; /* of the split unit; zeroed if that was not found */
	struct strbuf info, abbrev;
	struct memory_dwarf stand_in; /* it owns the split unit's Dwarf */
	struct sigbus_guard *guard;
	UT_hash_handle hh;
};

bool dwarf_links__set_no_alt(struct dwarf_links *links, Dwarf *dwarf)
{
	if (!links->empty.headers.len)
		memory_dwarf__init(&links->empty, &(struct memory_section){ ".debug_line", "", 1 },
				   1);
	dwarf_setalt(dwarf, links->empty.dwarf);
	return links->empty.dwarf;
}

static void add_uleb(struct strbuf *out, u64 value)
{
	for (; value >= 0x80; value >>= 7)
		strbuf__addch(out, (char)(value | 0x80));
	strbuf__addch(out, (char)value);
}

static void add_attribute(struct strbuf *abbrev, unsigned int name, unsigned int form)
{
	add_uleb(abbrev, name);
	add_uleb(abbrev, form);
}

/*
 * Abbreviation 1: the file's name, as DWARF 5 and as GNU call it, and then ROOT's attributes. It
 * has no children, since before DWARF 5 libdw takes no unit that has any for a skeleton.
 */
static bool write_abbrev(struct strbuf *out, Dwarf_Die *root)
{
	unsigned int name, form;

	if (dwarf_tag(root) == DW_TAG_invalid)
		return false;
	add_uleb(out, 1);
	add_uleb(out, dwarf_tag(root));
	strbuf__addch(out, DW_CHILDREN_no);
	add_attribute(out, DW_AT_dwo_name, DW_FORM_string);
	add_attribute(out, DW_AT_GNU_dwo_name, DW_FORM_string);
	for (size_t i = 0; !dwarf_getabbrevattr(root->abbrev, i, &name, &form, NULL); i++) {
		if (i == MAX_SKELETON_ATTRIBUTES)
			return false;
		/* Such a value takes no room in the DIE, and a split unit inherits none. */
		if (form != DW_FORM_implicit_const)
			add_attribute(out, name, form);
	}
	add_attribute(out, 0, 0);
	add_uleb(out, 0);
	return true;
}

/* A copy of ROOT's unit that uses that abbreviation, with PATH as the file's name. */
static bool write_unit(struct strbuf *out, const struct raw_file *raw, Dwarf_Die *root,
		       const char *path)
{
	struct cursor unit =
		raw_file__at(raw, RAW_INFO, dwarf_dieoffset(root) - dwarf_cuoffset(root));
	const u8 *start = unit.pos;
	size_t length_end, abbrev_at;
	u8 offset_size;
	u64 length;

	raw__enter(&unit, &offset_size);
	length_end = unit.pos - start;
	/* In DWARF 5, the unit's type and the size of an address follow the version. */
	abbrev_at = length_end + (cursor__uint(&unit, 2) >= 5 ? 4 : 2);
	if (unit.failed || dwarf_cuoffset(root) < abbrev_at + offset_size)
		return false;
	unit.pos = start;
	if (!cursor__skip(&unit, dwarf_cuoffset(root)))
		return false;
	strbuf__add(out, start, unit.pos - start);
	add_uleb(out, 1);
	strbuf__add(out, path, strlen(path) + 1);
	strbuf__add(out, path, strlen(path) + 1);
	cursor__uleb(&unit);
	strbuf__add(out, unit.pos, unit.end - unit.pos);

	length = htole64(out->len - length_end);
	memcpy(out->data + length_end - offset_size, &length, offset_size);
	memset(out->data + abbrev_at, 0, offset_size);
	return !unit.failed;
}

#define BORROW(name, section)                                                  \
	{                                                                      \
		name, raw->sections[section].data, raw->sections[section].size \
	}

static Dwarf *begin_stand_in(struct split_link *link, const struct raw_file *raw)
{
	const struct memory_section sections[] = {
		{ ".debug_info", link->info.data, link->info.len },
		{ ".debug_abbrev", link->abbrev.data, link->abbrev.len },
		BORROW(".debug_addr", RAW_ADDR),
		BORROW(".debug_line", RAW_LINE),
		BORROW(".debug_line_str", RAW_LINE_STR),
		BORROW(".debug_ranges", RAW_RANGES),
		BORROW(".debug_rnglists", RAW_RNGLISTS),
		BORROW(".debug_str", RAW_STR),
		BORROW(".debug_str_offsets", RAW_STR_OFFSETS),
	};

	return memory_dwarf__init(&link->stand_in, sections, ARRAY_SIZE(sections));
}

/* Leaves the link's `root` zeroed on failure. */
static void link_to_file(struct dwarf_links *links, const struct raw_file *raw,
			 struct split_link *link, Dwarf_Die *skeleton, int fd)
{
	__autofree char *path = file__fd_path(fd);
	__autofree char *name = file__read_link(path);
	Dwarf_Die copy, split = { 0 };
	const void *image = NULL;
	size_t size = 0;
	Dwarf_CU *unit;

	if (!write_abbrev(&link->abbrev, skeleton) ||
	    !write_unit(&link->info, raw, skeleton, path) || !begin_stand_in(link, raw))
		return;
	dwarf_setalt(link->stand_in.dwarf, dwarf_getalt(dwarf_cu_getdwarf(skeleton->cu)));
	/* Whatever the skeleton holds, libdw must find our name in it and no other. */
	if (dwarf_get_units(link->stand_in.dwarf, NULL, &unit, NULL, NULL, &copy, NULL) ||
	    !copy.addr || !streq(die__string(&copy, DW_AT_dwo_name) ?: "", path))
		return;

	link->guard = sigbus_guard__new(name ?: path);
	if (!dwarf_cu_info(unit, NULL, NULL, NULL, &split, NULL, NULL, NULL) && split.cu)
		image = elf_rawfile(dwarf_getelf(dwarf_cu_getdwarf(split.cu)), &size);
	sigbus_guard__cover(link->guard, image, size);
	if (image && dwarf_links__set_no_alt(links, dwarf_cu_getdwarf(split.cu)))
		link->root = split;
}

static struct split_link *add_link(struct dwarf_links *links, const struct raw_file *raw,
				   Dwarf_CU *skeleton)
{
	struct split_link *link = xzalloc(sizeof(*link));
	__autoclose int fd = -1;
	Dwarf_Die root;

	link->skeleton = skeleton;
	HASH_ADD_PTR(links->by_skeleton, skeleton, link);
	if (!dwarf_cu_info(skeleton, NULL, NULL, &root, NULL, NULL, NULL, NULL))
		fd = split_files__open(&links->files, skeleton);
	if (fd >= 0)
		link_to_file(links, raw, link, &root, fd);
	return link;
}

bool dwarf_links__find_split(struct dwarf_links *links, const struct raw_file *raw,
			     Dwarf_CU *skeleton, Dwarf_Die *split)
{
	struct split_link *link;

	HASH_FIND_PTR(links->by_skeleton, &skeleton, link);
	*split = (link ?: add_link(links, raw, skeleton))->root;
	return split->cu;
}

void dwarf_links__release(struct dwarf_links *links)
{
	struct split_link *next = links->by_skeleton;

	HASH_CLEAR(hh, links->by_skeleton);
	while (next) {
		struct split_link *link = next;

		next = link->hh.next;
		sigbus_guard__delete(link->guard);
		memory_dwarf__release(&link->stand_in);
		strbuf__release(&link->info);
		strbuf__release(&link->abbrev);
		free(link);
	}
	memory_dwarf__release(&links->empty);
	split_files__release(&links->files);
}
