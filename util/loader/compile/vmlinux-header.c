// SPDX-License-Identifier: GPL-2.0-only
#include "loader/compile/vmlinux-header.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <zlib.h>

#include "base/btf.h"
#include "base/cache.h"
#include "base/file.h"
#include "base/log.h"
#include "base/safe-file.h"
#include "base/safe-path.h"

#define NOTES_MAX_SIZE (1U << 20)
/* Part of the cache's key. Change it whenever the same BTF is written differently. */
#define HEADER_FORMAT 2

static const char opening[] =
	"#ifndef __VMLINUX_H__\n"
	"#define __VMLINUX_H__\n"
	"#ifndef BPF_NO_PRESERVE_ACCESS_INDEX\n"
	"#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)\n"
	"#endif\n\n";

static const char closing[] = "#ifndef BPF_NO_PRESERVE_ACCESS_INDEX\n"
			      "#pragma clang attribute pop\n"
			      "#endif\n"
			      "#endif\n";

DEFINE_CLEANUP(btf_dump__free, struct btf_dump)

static __printf(2, 0) void print_to_stream(void *stream, const char *fmt, va_list args)
{
	vfprintf(stream, fmt, args);
}

/* The struct or union that an unnamed member has by a tag or a typedef; or 0. */
static u32 tagged_type(const struct btf *btf, const struct btf_member *member)
{
	int id = member->name_off ? 0 : btf__resolve_type(btf, member->type);
	const struct btf_type *type = btf__type_by_id(btf, max(id, 0));

	return btf_is_composite(type) && (type->name_off || (u32)id != member->type) ? id : 0;
}

/*
 * Recent kernels are built with -fms-extensions, where "struct a { struct b; }" gives a the members
 * of b. In standard C that declares nothing, and the option would also change the program's own
 * structs. So each such member gets a copy of its type without the tag, which is written in place.
 * CO-RE ignores the type's name when it looks into an unnamed member.
 */
static struct error *untag_members(struct btf *btf)
{
	__cleanup(btf__freep) struct btf *original = NULL;

	/* The copies are appended, so their own members get a turn. Adding one moves the types. */
	for (u32 id = 1; id < btf__type_cnt(btf); id++) {
		u32 nr = btf_is_composite(btf__type_by_id(btf, id)) ?
				 btf_vlen(btf__type_by_id(btf, id)) :
				 0;

		for (u32 i = 0; i < nr; i++) {
			u32 tagged = tagged_type(btf, btf_members(btf__type_by_id(btf, id)) + i);
			int copy;

			if (!tagged)
				continue;
			original = original ?: btf__load_vmlinux_btf();
			copy = original ? btf__add_type(btf, original,
							btf__type_by_id(original, tagged)) :
					  -1;
			if (copy < 0)
				return error__errno("cannot copy the kernel's type %u", tagged);
			((struct btf_type *)btf__type_by_id(btf, copy))->name_off = 0;
			btf_members(btf__type_by_id(btf, id))[i].type = copy;
		}
	}
	return NULL;
}

static struct error *dump_types(const struct btf *btf, FILE *stream)
{
	__cleanup(btf_dump__freep) struct btf_dump *dump =
		btf_dump__new(btf, print_to_stream, stream, NULL);

	if (!dump)
		return error__errno("cannot write the kernel's types as C");
	fputs(opening, stream);
	for (u32 id = 1; id < btf__type_cnt(btf); id++) {
		if (btf_dump__dump_type(dump, id) < 0)
			return error__errno("cannot write the kernel's type %u as C", id);
	}
	fputs(closing, stream);
	return NULL;
}

static struct error *generate(const char *path)
{
	__cleanup(btf__freep) struct btf *btf = btf__load_vmlinux_btf();
	__autofree char *text = NULL;
	struct error *err;
	FILE *stream;
	size_t len;

	if (!btf)
		return error__hint(error__new(ENOENT, "cannot read the running kernel's BTF"),
				   "it is in /sys/kernel/btf/vmlinux with CONFIG_DEBUG_INFO_BTF=y");
	TRY(untag_members(btf));
	stream = open_memstream(&text, &len);
	if (!stream)
		return error__errno("cannot write the kernel's types as C");
	err = dump_types(btf, stream);
	if (fclose(stream) != 0 && !err)
		err = error__errno("cannot write the kernel's types as C");
	pr_debug("writing %s", path);
	return err ?: safe_file__replace(path, text, len);
}

/* Two builds may share a release. The build ID among the kernel's notes tells them apart. */
static char *cache_name(void)
{
	struct utsname uts = { 0 };
	STRBUF(identity);

	uname(&uts);
	strbuf__addf(&identity, "%s %s %d", uts.version, PERF_BPF_VERSION, HEADER_FORMAT);
	error__delete(file__read(AT_FDCWD, "/sys/kernel/notes", NOTES_MAX_SIZE, &identity));
	return xasprintf("vmlinux-%s-%08lx", uts.release,
			 crc32(0, (const u8 *)identity.data, identity.len));
}

/* The compiler is given a path, which no other user must be able to redirect. */
static struct error *make_temporary(struct vmlinux_header *header, const char *parent)
{
	__autofree char *temp = xasprintf("%s/perf-bpf.XXXXXX", parent);
	SAFE_PATH(place);

	TRY(error__wrap(safe_path__resolve(&place, temp, SAFE_PATH_LASTING),
			"cannot make the directory '%s'", temp));
	if (!mkdtemp(temp))
		return error__errno("cannot make the directory '%s'", temp);
	header->dir = take_ptr(temp);
	header->temporary = true;
	return NULL;
}

static struct error *choose_dir(struct vmlinux_header *header)
{
	__autofree char *name = cache_name();
	struct error *err = cache__dir(name, &header->dir);

	if (!err)
		return NULL;
	error__warn(error__wrap(err, "vmlinux.h is made again for each run"));
	err = make_temporary(header, getenv("TMPDIR") ?: "/tmp");
	if (!err || err->code != EPERM)
		return err;
	error__delete(err);
	return make_temporary(header, "/tmp");
}

struct error *vmlinux_header__provide(struct vmlinux_header *header)
{
	__autofree char *path = NULL;

	TRY(choose_dir(header));
	path = xasprintf("%s/vmlinux.h", header->dir);
	return access(path, R_OK) == 0 ? NULL : generate(path);
}

void vmlinux_header__release(struct vmlinux_header *header)
{
	if (header->temporary) {
		__autofree char *path = xasprintf("%s/vmlinux.h", header->dir);

		unlink(path);
		rmdir(header->dir);
	}
	free(header->dir);
	*header = (struct vmlinux_header){ 0 };
}
