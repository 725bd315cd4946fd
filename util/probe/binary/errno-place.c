// SPDX-License-Identifier: GPL-2.0-only
/*
 * C reaches errno through __errno_location(), which adds an offset to the thread pointer. In musl
 * and in a static program that is a constant. Otherwise the dynamic linker has put it in the C
 * library's GOT, and it depends on the program.
 *
 * Any other file finds the C library through a function that it imports from it. Which C library a
 * process has is known only at the hit, so the fetch compares build IDs there, and fails if the
 * process has one that we did not expect.
 */
#include "probe/binary/errno-place.h"

#include "arch/tls.h"
#include "base/foreign-file.h"
#include "probe/binary/linker.h"
#include "symbol/dynamic.h"
#include "symbol/library-name.h"

#define GETTER "__errno_location"
#define SELF_GETTER "pthread_self"
#define MAX_LIBRARIES 8
#define PAGE_BITS 0xfff

/* A C library that the process may have. Its addresses are link-time ones. */
struct libc_build {
	struct tls_place place; /* which stands for the fact that is wanted */
	u64 anchor;             /* the function that the probed file imports */
	u64 id_addr, id_start;
};

DEFINE_ARRAY(libc_builds, struct libc_build);

static u64 function_addr(const struct symtab *symtab, const char *name)
{
	array__for_each(symbol, &symtab->symbols) {
		if (symbol->kind == SYMBOL_FUNCTION && !symbol->is_old_version &&
		    streq(symbol->name, name))
			return symbol->addr;
	}
	return 0;
}

static bool decode_getter(const struct elf_file *file, u64 addr, struct tls_place *place)
{
	struct code_span code = { .addr = addr };

	code.bytes = addr ? elf_file__code(file, addr, &code.size) : NULL;
	return code.bytes && arch__decode_tls_getter(code, place);
}

/* False unless errno can be found in FILE, whichever fact is wanted. */
static bool decode_fact(const struct elf_file *file, const struct symtab *symtab,
			enum libc_fact fact, struct tls_place *place)
{
	struct tls_place self;

	if (!decode_getter(file, function_addr(symtab, GETTER), place))
		return false;
	if (fact == LIBC_ERRNO_OFFSET)
		return true;
	*place = (struct tls_place){ 0 };
	if (decode_getter(file, function_addr(symtab, SELF_GETTER), &self) && !self.slot)
		place->offset = -self.offset;
	return true;
}

static bool has_library_name(const char *path)
{
	return library_name__matches("libc", basename(path)) ||
	       text__after(basename(path), "ld-musl-");
}

static void add_library(struct libc_builds *libraries, const struct elf_file *file,
			const char *anchor, enum libc_fact fact)
{
	__cleanup(symtab__release) struct symtab exports = { 0 };
	struct libc_build library;
	GElf_Shdr note;

	if (libraries->nr == MAX_LIBRARIES || file->build_id.size < sizeof(library.id_start) ||
	    !elf_file__section(file, ".note.gnu.build-id", &note))
		return;
	library.id_addr = note.sh_addr + sizeof(GElf_Nhdr) + sizeof(ELF_NOTE_GNU);
	memcpy(&library.id_start, file->build_id.bytes, sizeof(library.id_start));
	array__for_each(known, libraries) {
		if (known->id_start == library.id_start)
			return;
	}
	symtab__add_exports(&exports, file);
	library.anchor = function_addr(&exports, anchor);
	if (library.anchor && decode_fact(file, &exports, fact, &library.place))
		array__add(libraries, library);
}

/* The one that the file asks for, and those that the target has. */
static void list_libraries(const struct binary *binary, struct binary_set *set, const char *anchor,
			   enum libc_fact fact, struct libc_builds *libraries)
{
	__autoclose int root_fd =
		binary->file.root ? foreign_file__find(binary->file.root, "/") : -1;
	STRLIST(paths);

	linker__list_loaded(&(struct linker_env){ root_fd, binary->file.path, "", "" }, &paths);
	array__for_each(path, &paths) {
		__cleanup(elf_file__deletep) struct elf_file *file = NULL;

		if (has_library_name(*path))
			error__delete(elf_file__open_in(binary->file.root, *path, &file));
		if (file)
			add_library(libraries, file, anchor, fact);
	}
	array__for_each(file, &binary_set__target_files(set)->all) {
		if ((*file)->elf && has_library_name((*file)->elf->path))
			add_library(libraries, (*file)->elf, anchor, fact);
	}
}

/* Replaces the top, the run-time address of BASE in the file that has PLACE, by the offset. */
static void add_place(struct fetch *fetch, struct tls_place place, u64 base)
{
	if (!place.slot) {
		fetch__add(fetch, FETCH_DROP, 0);
		fetch__add(fetch, FETCH_CONST, place.offset);
		return;
	}
	fetch__add_read(fetch, true, (s64)(place.slot - base), sizeof(u64));
	/* The library may not have been relocated yet. */
	fetch__add_check(fetch, FETCH_NE, 0);
	fetch__add_with(fetch, FETCH_ADD, place.offset);
}

/* Pushes whether the top is that library's anchor. Another's may have no memory around it. */
static void add_library_test(struct fetch *fetch, const struct libc_build *library)
{
	fetch__add(fetch, FETCH_PICK, 0);
	fetch__add_with(fetch, FETCH_AND, PAGE_BITS);
	fetch__add_with(fetch, FETCH_EQ, (s64)(library->anchor & PAGE_BITS));
	fetch__add(fetch, FETCH_THEN, 0);
	fetch__add(fetch, FETCH_PICK, 0);
	fetch__add_read(fetch, true, (s64)(library->id_addr - library->anchor), sizeof(u64));
	fetch__add_with(fetch, FETCH_EQ, (s64)library->id_start);
	fetch__add(fetch, FETCH_ELSE, 0);
	fetch__add(fetch, FETCH_CONST, 0);
	fetch__add(fetch, FETCH_END, 0);
}

static void add_choice(struct fetch *fetch, const struct libc_build *library, size_t nr)
{
	add_library_test(fetch, library);
	fetch__add(fetch, nr > 1 ? FETCH_THEN : FETCH_CHECK, 0);
	fetch__add(fetch, FETCH_PICK, 0);
	add_place(fetch, library->place, library->anchor);
	if (nr == 1)
		return;
	fetch__add(fetch, FETCH_ELSE, 0);
	add_choice(fetch, library + 1, nr - 1);
	fetch__add(fetch, FETCH_END, 0);
}

static void find_through_import(const struct binary *binary, struct binary_set *set,
				enum libc_fact fact, struct fetch *fetch)
{
	/* The start-up code imports the first two, and they are bound before any of it runs. */
	static const char *const anchors[] = { "__cxa_finalize", "__libc_start_main", GETTER };
	__autoarray struct libc_builds libraries = { 0 };
	u64 slot = 0;

	for (size_t i = 0; !slot && i < ARRAY_SIZE(anchors); i++) {
		slot = dynamic__import_slot(binary->dso->file, anchors[i]);
		if (slot)
			list_libraries(binary, set, anchors[i], fact, &libraries);
	}
	if (!slot) {
		fetch__set_missing(fetch, "%s uses no shared C library, and has no symbol " GETTER,
				   binary->title);
	} else if (!libraries.nr) {
		fetch__set_missing(fetch, "no C library with a build ID was found for %s",
				   binary->title);
	} else {
		fetch__add(fetch, FETCH_SITE_ADDR, (s64)slot);
		fetch__add_read(fetch, true, 0, sizeof(u64));
		add_choice(fetch, libraries.v, libraries.nr);
		fetch__drop_second(fetch);
	}
}

static void find_fact(const struct binary *binary, struct binary_set *set, enum libc_fact fact,
		      struct fetch *fetch)
{
	struct tls_place place;

	if (!function_addr(binary->symtab, GETTER)) {
		find_through_import(binary, set, fact, fetch);
	} else if (!decode_fact(binary->dso->file, binary->symtab, fact, &place)) {
		fetch__set_missing(fetch, "the code of " GETTER " in %s is not understood",
				   binary->title);
	} else if (place.slot) {
		fetch__add(fetch, FETCH_SITE_ADDR, (s64)place.slot);
		add_place(fetch, place, place.slot);
	} else {
		fetch__add(fetch, FETCH_CONST, place.offset);
	}
}

void binary__fetch_libc_fact(struct binary *binary, struct binary_set *set, u64 site_addr,
			     enum libc_fact fact, struct fetch *fetch)
{
	size_t first = fetch->ops.nr;

	if (!fetch__exists(&binary->libc_facts[fact]))
		find_fact(binary, set, fact, &binary->libc_facts[fact]);
	fetch__append(fetch, &binary->libc_facts[fact]);
	for (size_t i = first; i < fetch->ops.nr; i++) {
		if (fetch->ops.v[i].code == FETCH_SITE_ADDR)
			fetch->ops.v[i].value -= (s64)site_addr;
	}
}
