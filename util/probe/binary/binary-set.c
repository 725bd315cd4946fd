// SPDX-License-Identifier: GPL-2.0-only
#include "probe/binary/binary-set.h"

#include "probe/binary/exec-path.h"
#include "probe/binary/kernel-binary.h"
#include "symbol/dynamic.h"
#include "symbol/go-functions.h"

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
		TRY(kernel_binary__open_module(binary, module, &set->opts, &set->kernel));
	else
		TRY(kernel_binary__open(binary, &set->opts, &set->kernel));
	symtab__sort(binary->symtab);
	*out = take_ptr(binary);
	array__add(&set->entries, { kind, xstrdup(name), *out });
	return NULL;
}

const struct target_files *binary_set__target_files(struct binary_set *set)
{
	target_files__list(&set->target_files, &set->target, set->opts.pid);
	return &set->target_files;
}

void binary_set__release(struct binary_set *set)
{
	target_files__release(&set->target_files);
	array__for_each(entry, &set->entries) {
		delete_versions(entry->binary);
		free(entry->name);
	}
	array__release(&set->entries);
	running_kernel__release(&set->kernel);
}
