// SPDX-License-Identifier: GPL-2.0-only
#include "probe/binary/binary.h"

#include <bpf/btf.h>
#include <fcntl.h>

#include "base/log.h"
#include "probe/binary/exec-path.h"
#include "symbol/debug-file.h"
#include "symbol/dynamic.h"
#include "symbol/go-functions.h"

static void binary__delete(struct binary *binary)
{
	if (binary->debuginfo)
		debuginfo__delete(binary->debuginfo);
	btf__free(binary->btf);
	symtab__release(&binary->own_symtab);
	dso__delete(binary->dso);
	array__release(&binary->section_addrs);
	free(binary->module);
	free(binary->title);
	free(binary);
}
DEFINE_CLEANUP(binary__delete, struct binary)

static void delete_versions(struct binary *binary)
{
	while (binary) {
		struct binary *next = binary->next_version;

		binary__delete(binary);
		binary = next;
	}
}

static struct error *open_version(struct exec_version *version, struct binary *binary)
{
	__autofree char *root = version->pid ? xasprintf("/proc/%d/root", version->pid) : NULL;
	struct elf_file *file = take_ptr(version->file);

	binary->dso = dso__new(file, root);
	binary->title = xasprintf("'%s'", file->path);
	binary->pid = version->pid;
	binary->is_used = version->is_used;
	binary->file = (struct probe_file){ .path = file->path,
					    .root = binary->dso->root,
					    .fd = file->fd,
					    .elf = file,
					    .is_program = dynamic__is_program(file),
					    .binary = binary };
	if (fstat(file->fd, &binary->file.st) < 0)
		return error__errno("cannot examine %s", binary->title);
	if (file->ehdr.e_type != ET_EXEC && file->ehdr.e_type != ET_DYN)
		return error__new(ENOEXEC, "%s is neither a program nor a shared library",
				  binary->title);
	if (elf_file__is_debug_only(file))
		return error__hint(
			error__new(ENOEXEC, "%s holds only debug information, and no code",
				   binary->title),
			"name the program or library itself; its debug file is found by build ID or .gnu_debuglink");
	binary->is_go = go_functions__present(file);
	binary->symtab = dso__symtab(binary->dso);
	return NULL;
}

/* BINARY becomes the first version. */
static struct error *open_user(const struct binary_set *set, const char *name,
			       struct binary *binary)
{
	__cleanup(exec_versions__release) struct exec_versions versions = { 0 };

	TRY(exec_path__open_versions(name, set->opts.pid, &set->target, &versions));
	TRY(open_version(versions.v, binary));
	for (size_t i = 1; i < versions.nr; i++) {
		__cleanup(binary__deletep) struct binary *other = xzalloc(sizeof(*other));
		__cleanup(error__deletep) struct error *err = open_version(&versions.v[i], other);

		if (err)
			continue;
		symtab__sort(other->symtab);
		binary->next_version = take_ptr(other);
		binary = binary->next_version;
	}
	return NULL;
}

struct error *binary_set__get(struct binary_set *set, const char *exec, const char *module,
			      struct binary **out)
{
	enum binary_kind kind = exec ? BINARY_USER : module ? BINARY_MODULE : BINARY_KERNEL;
	__cleanup(binary__deletep) struct binary *binary = NULL;
	const char *name = exec ?: module ?: "";

	array__for_each(entry, &set->entries) {
		if (entry->kind == kind && streq(entry->name, name)) {
			*out = entry->binary;
			return NULL;
		}
	}
	binary = xzalloc(sizeof(*binary));
	binary->kind = kind;
	binary->symtab = &binary->own_symtab;
	if (exec)
		TRY(open_user(set, exec, binary));
	else if (module)
		TRY(binary__open_module(set, module, binary));
	else
		TRY(binary__open_kernel(set, binary));
	symtab__sort(binary->symtab);
	*out = take_ptr(binary);
	array__add(&set->entries, { kind, xstrdup(name), *out });
	return NULL;
}

void binary_set__release(struct binary_set *set)
{
	array__for_each(entry, &set->entries) {
		delete_versions(entry->binary);
		free(entry->name);
	}
	array__release(&set->entries);
	running_kernel__release(&set->kernel);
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

static const char *slot_name(void *ctx, u64 slot)
{
	return dynamic__slot_name(((struct binary *)ctx)->dso->file, slot);
}

static int open_common(void *ctx, const char *name, const u8 *id_bytes, size_t id_size)
{
	__cleanup(elf_file__deletep) struct elf_file *common = NULL;
	struct build_id id = { .size = min(id_size, sizeof(id.bytes)) };
	struct dso *dso = ((struct binary *)ctx)->dso;

	memcpy(id.bytes, id_bytes, id.size);
	common = debug_file__find_common(dso__dwarf_file(dso), name, &id, dso->root);
	return common ? take_fd(&common->fd) : -1;
}

struct debuginfo *binary__debuginfo(struct binary *binary)
{
	const struct elf_file *file;
	struct debuginfo_source source;

	if (binary->tried_debuginfo)
		return binary->debuginfo;
	binary->tried_debuginfo = true;
	file = binary->dso ? dso__dwarf_file(binary->dso) : NULL;
	if (!file)
		return NULL;
	source = (struct debuginfo_source){
		.path = file->path,
		.fd = file->fd,
		.root = binary->dso->root,
		.program = binary->dso->file,
		.code = binary->dso->file->elf,
		.is_kernel = binary->kind != BINARY_USER,
		.ctx = binary,
		.symbol_at = symbol_at,
		.runtime_addr = runtime_addr,
		.symbol_addr = symbol_addr,
		.object_addr = object_addr,
		.slot_name = slot_name,
		.open_common = open_common,
	};
	error__warn(error__wrap(debuginfo__open(&source, &binary->debuginfo),
				"going by the symbols of %s alone", binary->title));
	return binary->debuginfo;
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
