// SPDX-License-Identifier: GPL-2.0-only
#include "probe/binary/binary.h"

#include <bpf/btf.h>
#include <fcntl.h>

#include "base/log.h"
#include "base/near.h"

void binary__delete(struct binary *binary)
{
	if (binary->debuginfo)
		debuginfo__delete(binary->debuginfo);
	if (binary->eh_frame)
		dwarf_cfi_end(binary->eh_frame);
	for (size_t i = 0; i < ARRAY_SIZE(binary->libc_facts); i++)
		fetch__release(&binary->libc_facts[i]);
	btf__free(binary->btf);
	symtab__release(&binary->own_symtab);
	dso__delete(binary->dso);
	array__release(&binary->section_addrs);
	free(binary->module);
	free(binary->title);
	free(binary);
}

bool binary__runtime_addr(const struct binary *binary, u64 addr, u64 *runtime_addr)
{
	size_t section = DEBUGINFO_REL_SECTION(addr);

	if (binary->kind == BINARY_KERNEL && !binary->kernel) {
		/* Another kernel is described as it was linked. */
		*runtime_addr = addr;
		return addr >= binary->text_start;
	}
	if (!binary->kernel || !binary->kernel->text.addr)
		return false;
	if (binary->kind == BINARY_KERNEL) {
		/* What lies below the text is an offset into each CPU's own data. */
		*runtime_addr = addr - binary->text_start + binary->kernel->text.addr;
		return addr >= binary->text_start;
	}
	if (!binary->dso) {
		*runtime_addr = addr;
		return addr >= binary->kernel->text.addr;
	}
	if (section >= binary->section_addrs.nr || !binary->section_addrs.v[section])
		return false;
	*runtime_addr = binary->section_addrs.v[section] + DEBUGINFO_REL_OFFSET(addr);
	return true;
}

static const char *symbol_at(void *ctx, u64 addr)
{
	const struct binary *binary = ctx;
	const struct symbol *symbol = symtab__function_at(binary->symtab, addr);

	return symbol && symbol->addr == addr ? symbol->name : NULL;
}

static bool runtime_addr(void *ctx, u64 addr, u64 *result)
{
	return binary__runtime_addr(ctx, addr, result);
}

static u64 symbol_addr(void *ctx, const char *name)
{
	const struct binary *binary = ctx;

	array__for_each(symbol, &binary->symtab->symbols)
		if (symbol->is_global && !symbol->size && streq(symbol->name, name))
			return symbol->addr;
	return 0;
}

static u64 object_addr(void *ctx, const char *name)
{
	const struct binary *binary = ctx;

	array__for_each(symbol, &binary->symtab->symbols)
		if (symbol->is_global && symbol->kind >= SYMBOL_OBJECT && !symbol->is_old_version &&
		    streq(symbol->name, name))
			return symbol->addr;
	return 0;
}

struct debuginfo *binary__debuginfo(struct binary *binary)
{
	const struct debuginfo_source source = {
		.dso = binary->dso,
		.is_kernel = binary->kind != BINARY_USER,
		.ctx = binary,
		.symbol_at = symbol_at,
		.runtime_addr = runtime_addr,
		.symbol_addr = symbol_addr,
		.object_addr = object_addr,
	};

	if (binary->tried_debuginfo)
		return binary->debuginfo;
	binary->tried_debuginfo = true;
	if (!binary->dso || !dso__dwarf_file(binary->dso))
		return NULL;
	error__warn(error__wrap(debuginfo__open(&source, &binary->debuginfo),
				"going by the symbols of %s alone", binary->title));
	return binary->debuginfo;
}

Dwarf_Frame *binary__eh_frame_at(struct binary *binary, u64 addr)
{
	Dwarf_Frame *frame;

	if (!binary->tried_eh_frame && binary->kind == BINARY_USER)
		binary->eh_frame = dwarf_getcfi_elf(binary->dso->file->elf);
	binary->tried_eh_frame = true;
	return dwarf_cfi_addrframe(binary->eh_frame, addr, &frame) ? NULL : frame;
}

struct error *binary__hint_dwarf(struct binary *binary, struct error *err)
{
	if (binary__debuginfo(binary))
		return debuginfo__hint_gaps(binary->debuginfo, err);
	if (binary->kind != BINARY_USER)
		return error__hint(
			err,
			"%s has no DWARF: install the kernel's debug package, or give --vmlinux",
			binary->title);
	return error__hint(
		err,
		"%s has no DWARF: build it with -g, install its debug package, or set DEBUGINFOD_URLS",
		binary->title);
}

static bool code_section(const struct elf_file *file, u64 addr, GElf_Shdr *shdr)
{
	if (file->ehdr.e_type == ET_REL)
		return gelf_getshdr(elf_getscn(file->elf, DEBUGINFO_REL_SECTION(addr)), shdr) &&
		       (shdr->sh_flags & SHF_EXECINSTR) &&
		       DEBUGINFO_REL_OFFSET(addr) < shdr->sh_size;
	for (Elf_Scn *scn = NULL; (scn = elf_nextscn(file->elf, scn));) {
		if (gelf_getshdr(scn, shdr) && (shdr->sh_flags & SHF_EXECINSTR) &&
		    addr - shdr->sh_addr < shdr->sh_size)
			return true;
	}
	return false;
}

const u8 *binary__code(const struct binary *binary, u64 addr, size_t *size)
{
	const struct elf_file *file = binary->dso ? binary->dso->file : NULL;
	GElf_Shdr shdr;

	if (!file)
		return NULL;
	if (file->ehdr.e_type != ET_REL)
		return elf_file__code(file, addr, size);
	if (!code_section(file, addr, &shdr) || shdr.sh_type == SHT_NOBITS)
		return NULL;
	*size = shdr.sh_size - DEBUGINFO_REL_OFFSET(addr);
	return file->image + shdr.sh_offset + DEBUGINFO_REL_OFFSET(addr);
}

bool binary__is_code(const struct binary *binary, u64 addr)
{
	GElf_Shdr shdr;
	size_t size;

	if (!binary->dso)
		return symtab__function_at(binary->symtab, addr);
	if (!binary->dso->file->ehdr.e_shnum)
		return binary__code(binary, addr, &size);
	return code_section(binary->dso->file, addr, &shdr);
}

struct error *binary__find_object(const struct binary *binary, const char *name,
				  const struct symbol **out)
{
	NEAR_NAMES(near, name);

	*out = NULL;
	array__for_each(symbol, &binary->symtab->symbols) {
		if (!streq(symbol->name, name))
			continue;
		if (*out && (*out)->addr != symbol->addr && !(*out)->is_old_version &&
		    !symbol->is_old_version)
			return error__new(EINVAL, "%s has several symbols '%s'", binary->title,
					  name);
		if (!*out || !symbol->is_old_version)
			*out = symbol;
	}
	if (*out)
		return NULL;
	array__for_each(symbol, &binary->symtab->symbols)
		near_names__offer(&near, symbol->name);
	return near_names__hint(&near,
				error__new(ENOENT, "%s has no symbol '%s'", binary->title, name));
}

struct error *binary__fetch_addr(const struct binary *binary, u64 site_addr, u64 addr,
				 struct fetch *fetch)
{
	u64 result;

	if (binary->kind == BINARY_USER)
		fetch__add(fetch, FETCH_SITE_ADDR, (s64)(addr - site_addr));
	else if (binary__runtime_addr(binary, addr, &result))
		fetch__add(fetch, FETCH_CONST, (s64)result);
	else if (binary->kind == BINARY_KERNEL && addr < binary->text_start)
		return error__new(ENOTSUP, "it is a per-CPU variable, which probes cannot read");
	else
		return error__new(ENOENT, "it has no known address in the running kernel");
	return NULL;
}
