// SPDX-License-Identifier: GPL-2.0-only
#include "probe/binary/kernel-binary.h"

#include <bpf/btf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>

#include "base/decompress.h"
#include "base/file.h"
#include "base/log.h"
#include "base/near.h"
#include "kernel/kallsyms-cache.h"
#include "kernel/modules.h"
#include "symbol/debug-file.h"

#define MODULE_MAX_SIZE (1U << 30)
#define BTF_DIR "/sys/kernel/btf/"
/* The distance between made-up addresses: more than any function's size. */
#define MADE_UP_STEP (1U << 20)

/* Each is given the kernel's release. */
static const char *const vmlinux_paths[] = {
	"/usr/lib/debug/boot/vmlinux-%s",
	"/usr/lib/debug/boot/vmlinux-%s.debug",
	"/usr/lib/debug/lib/modules/%s/vmlinux",
	"/usr/lib/debug/usr/lib/modules/%s/vmlinux.debug",
	"/lib/modules/%s/build/vmlinux",
	"/lib/modules/%s/vmlinux",
	"/boot/vmlinux-%s",
	"/boot/vmlinux",
	"vmlinux",
};

/* Each is given the release, and the module's path up to ".ko". */
static const char *const module_paths[] = {
	"/usr/lib/debug/lib/modules/%s/%s.ko",
	"/usr/lib/debug/lib/modules/%s/%s.ko.debug",
	"/usr/lib/debug/usr/lib/modules/%s/%s.ko.debug",
	"/lib/modules/%s/%s.ko",
};

static const char *const compressed_endings[] = { "", ".xz", ".zst", ".gz" };

static void set_running(struct running_kernel *kernel, struct binary *binary)
{
	binary->kernel = kernel;
	if (!kernel->text.name)
		kernel->text = kallsyms__anchor();
}

/* The symbol at `text_start`. */
static const char *anchor_of(const struct binary *binary)
{
	return binary->kernel ? binary->kernel->text.name : "_text";
}

static struct build_id running_build_id(const char *module)
{
	struct build_id id = { 0 };
	STRBUF(notes);

	error__delete(modules__read_notes(module, &notes));
	build_id__from_notes(notes.data, notes.len, &id);
	return id;
}

/* A compressed file is unpacked into memory. */
static struct error *open_packed(const char *name, struct elf_file **out)
{
	__autoclose int fd = -1;
	STRBUF(packed);
	STRBUF(image);

	if (!text__ends_with(name, ".xz") && !text__ends_with(name, ".zst") &&
	    !text__ends_with(name, ".gz"))
		return elf_file__open(name, out);
	TRY(file__read(AT_FDCWD, name, MODULE_MAX_SIZE, &packed));
	TRY(error__wrap(decompress(packed.data, packed.len, MODULE_MAX_SIZE, &image),
			"cannot read '%s'", name));
	fd = memfd_create("module", MFD_CLOEXEC);
	if (fd < 0 || !file__write_all(fd, image.data, image.len))
		return error__errno("cannot unpack '%s'", name);
	return elf_file__open_found(fd, name, out);
}

/* The file at PATH, if it has symbols and is of build ID; any build will do if ID is NULL. */
static struct elf_file *try_file(const char *path, const struct build_id *id)
{
	__cleanup(elf_file__deletep) struct elf_file *file = NULL;

	if (access(path, R_OK) != 0)
		return NULL;
	error__delete(open_packed(path, &file));
	if (!file || !elf_file__section(file, ".symtab", NULL))
		return NULL;
	if (id && !build_id__equal(id, &file->build_id)) {
		pr_notice("ignoring '%s': it is not the build that is running", path);
		return NULL;
	}
	pr_debug("using '%s'", path);
	return take_ptr(file);
}

static struct elf_file *find_vmlinux(const struct build_id *id)
{
	for (size_t i = 0; id->size && i < ARRAY_SIZE(vmlinux_paths); i++) {
		__autofree char *path = xasprintf(vmlinux_paths[i], modules__kernel_release());
		struct elf_file *file = try_file(path, id);

		if (file)
			return file;
	}
	return debug_file__find_by_id(id);
}

static struct elf_file *find_module_file(const char *name, const struct build_id *id)
{
	__autofree char *stem = modules__find_path(name);
	char *ending = stem ? strstr(basename(stem), ".ko") : NULL;

	if (ending)
		*ending = '\0';
	for (size_t i = 0; ending && i < ARRAY_SIZE(module_paths); i++) {
		__autofree char *plain =
			xasprintf(module_paths[i], modules__kernel_release(), stem);

		for (size_t j = 0; j < ARRAY_SIZE(compressed_endings); j++) {
			__autofree char *path = xasprintf("%s%s", plain, compressed_endings[j]);
			struct elf_file *file = try_file(path, id);

			if (file)
				return file;
		}
	}
	return id ? debug_file__find_by_id(id) : NULL;
}

static struct error *use_kallsyms(struct binary *binary, const struct build_id *id)
{
	struct running_kernel *kernel = binary->kernel;
	const struct kallsyms *kallsyms = &kernel->core_kallsyms;
	u64 made_up = 0;

	if (binary->module)
		TRY(running_kernel__symbols(kernel, &kallsyms));
	else if (!kallsyms->text)
		TRY(kallsyms_cache__read(&kernel->core_kallsyms, build_id__text(id).hex,
					 kernel->text.addr));
	symtab__add_kallsyms(binary->symtab, kallsyms, binary->module);
	if (!binary->kernel->text.addr) {
		array__for_each(symbol, &binary->symtab->symbols)
			symbol->addr = made_up += MADE_UP_STEP;
	}
	return NULL;
}

static struct error *wrong_build(const struct elf_file *file, const char *what,
				 const struct build_id *id)
{
	struct error *err =
		error__new(ESTALE, "'%s' is not the %s that is running", file->path, what);

	err = error__detail(err, "its build ID:    %s", build_id__text(&file->build_id).hex);
	return error__detail(err, "the running one: %s", build_id__text(id).hex);
}

struct error *kernel_binary__open(struct binary *binary, const struct probe_resolver_opts *opts,
				  struct running_kernel *kernel)
{
	struct build_id id = running_build_id(NULL);
	struct elf_file *file = NULL;

	if (opts->vmlinux)
		TRY(open_packed(opts->vmlinux, &file));
	else
		file = find_vmlinux(&id);
	binary->dso = file ? dso__new(file, NULL) : NULL;
	if (!file || build_id__equal(&id, &file->build_id))
		set_running(kernel, binary);
	else if (!opts->offline)
		return wrong_build(file, "kernel", &id);
	binary->title = binary->kernel ? xstrdup("the kernel") : xasprintf("'%s'", file->path);

	if (file)
		binary->symtab = dso__symtab(binary->dso);
	else
		TRY(use_kallsyms(binary, &id));
	array__for_each(symbol, &binary->symtab->symbols) {
		if (streq(symbol->name, anchor_of(binary)))
			binary->text_start = symbol->addr;
		else if (streq(symbol->name, "_etext"))
			binary->text_end = symbol->addr;
	}
	if (file && (!binary->text_start || !binary->text_end))
		return error__new(ENOEXEC, "'%s' is not a vmlinux with symbols: it has no _text",
				  file->path);
	return NULL;
}

static struct error *not_loaded(const char *name, const struct strlist *loaded)
{
	__autofree char *path = modules__find_path(name);
	NEAR_NAMES(near, name);

	if (path)
		return error__hint(error__new(ENOENT, "module '%s' is not loaded", name),
				   "load it with 'modprobe %s'", name);
	array__for_each(other, loaded)
		near_names__offer(&near, *other);
	return near_names__hint(
		&near, error__new(ENOENT, "there is no module '%s' in the running kernel", name));
}

static void read_module_file(struct binary *binary)
{
	Elf *elf = binary->dso->file->elf;
	size_t names = 0;
	GElf_Shdr shdr;

	binary->symtab = dso__symtab(binary->dso);
	array__for_each(symbol, &binary->symtab->symbols)
		symbol->addr = DEBUGINFO_REL_ADDR(symbol->section, (u32)symbol->addr);
	elf_getshdrstrndx(elf, &names);
	for (size_t i = 0; binary->kernel && gelf_getshdr(elf_getscn(elf, i), &shdr); i++) {
		const char *name = elf_strptr(elf, names, shdr.sh_name);
		u64 *addr = array__push(&binary->section_addrs);

		/* The kernel still lists the .init sections after it has freed them. */
		if (name && (shdr.sh_flags & SHF_ALLOC) && !text__after(name, ".init") &&
		    !modules__section_addr(binary->module, name, addr))
			*addr = 0;
	}
}

/* The name that it was built with, which its file's name need not be. */
static char *name_of_module_file(const struct elf_file *file)
{
	size_t size = 0;
	const char *info = elf_file__section_data(file, ".modinfo", &size);

	for (size_t at = 0, len; info && at < size; at += len + 1) {
		__autofree char *field = NULL;

		len = strnlen(info + at, size - at);
		field = xstrndup(info + at, len);
		if (text__after(field, "name="))
			return modules__name(field + strlen("name="));
	}
	return modules__name(file->path);
}

struct error *kernel_binary__open_module(struct binary *binary, const char *name,
					 const struct probe_resolver_opts *opts,
					 struct running_kernel *kernel)
{
	bool is_path = strchr(name, '/') || (strstr(name, ".ko") && access(name, F_OK) == 0);
	struct elf_file *file = NULL;
	struct build_id id;
	STRLIST(loaded);
	bool is_loaded;

	if (is_path)
		TRY(open_packed(name, &file));
	binary->module = file ? name_of_module_file(file) : modules__name(name);
	modules__list_loaded(&loaded);
	is_loaded = strlist__has(&loaded, binary->module);
	if (!file && !is_loaded && modules__is_built_in(binary->module)) {
		pr_notice("module '%s' is built into the kernel", binary->module);
		free(take_ptr(binary->module));
		binary->kind = BINARY_KERNEL;
		return kernel_binary__open(binary, opts, kernel);
	}
	binary->title = xasprintf("module '%s'", binary->module);
	id = running_build_id(binary->module);
	if (!file && (is_loaded ? id.size > 0 : opts->offline))
		file = find_module_file(binary->module, is_loaded ? &id : NULL);
	binary->dso = file ? dso__new(file, NULL) : NULL;
	if (file && (file->ehdr.e_type != ET_REL ||
		     !text__is_identifier(binary->module + strspn(binary->module, "0123456789"))))
		return error__new(ENOEXEC, "'%s' is not a kernel module", file->path);

	if (is_loaded && (!file || !id.size || build_id__equal(&id, &file->build_id)))
		set_running(kernel, binary);
	else if (!file || !opts->offline)
		return is_loaded ? wrong_build(file, "module", &id) :
				   not_loaded(binary->module, &loaded);
	if (!file)
		return use_kallsyms(binary, &id);
	read_module_file(binary);
	return NULL;
}

static bool can_name(const struct binary *binary, const struct symbol *symbol)
{
	static const char legal[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.";

	if (symbol->name[strspn(symbol->name, legal)])
		return false;
	array__for_each(other, &binary->symtab->symbols) {
		if (other->addr != symbol->addr && streq(other->name, symbol->name))
			return false;
	}
	return true;
}

/*
 * An offset from the anchor is unambiguous where functions share a name, and the kernel resolves it
 * fastest.
 */
struct error *kernel_binary__point(const struct binary *binary, u64 addr, char **point)
{
	const struct symbol *symbol = symtab__function_at(binary->symtab, addr);
	bool has_offsets =
		binary->kind == BINARY_KERNEL && (binary->dso || binary->kernel->text.addr);
	u64 runtime_addr;

	if (has_offsets && binary->text_start)
		*point = xasprintf("%s+%" PRIu64, anchor_of(binary), addr - binary->text_start);
	else if (symbol && can_name(binary, symbol))
		*point = xasprintf("%s%s%s+%" PRIu64, binary->module ?: "",
				   binary->module ? ":" : "", symbol->name, addr - symbol->addr);
	else if (binary->kernel && binary__runtime_addr(binary, addr, &runtime_addr))
		*point = xasprintf("%s+%" PRIu64, anchor_of(binary),
				   runtime_addr - binary->kernel->text.addr);
	else
		return error__hint(
			error__new(
				EINVAL,
				"%s has several functions '%s', and their addresses are not known",
				binary->title, symbol ? symbol->name : "?"),
			"the kernel shows addresses to root, unless kernel.kptr_restrict is 2");
	return NULL;
}

const struct btf *kernel_binary__btf(struct binary *binary)
{
	__autofree char *path = xasprintf(BTF_DIR "%s", binary->module ?: "vmlinux");
	struct running_kernel *kernel = binary->kernel;
	const void *data;
	size_t size;

	if (binary->btf || binary->kind == BINARY_USER)
		return binary->btf;
	if (!kernel) {
		data = binary->module ? NULL :
					elf_file__section_data(binary->dso->file, ".BTF", &size);
		binary->btf = data ? btf__new(data, size) : NULL;
		return binary->btf;
	}
	if (access(path, R_OK) != 0)
		return NULL;
	if (!kernel->btf)
		kernel->btf = btf__parse_raw(BTF_DIR "vmlinux");
	if (!binary->module || !kernel->btf)
		return kernel->btf;
	binary->btf = btf__parse_raw_split(path, kernel->btf);
	return binary->btf;
}
