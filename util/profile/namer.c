// SPDX-License-Identifier: GPL-2.0-only
#include "profile/namer.h"

#include <inttypes.h>

#include "data/build-id-cache.h"
#include "data/synthesize.h"
#include "machine/jit-map.h"
#include "symbol/demangle.h"

#define MAX_NAME 65536

/* A function without a symbol is called by its file and its address there. */
static char *make_up_name(const struct resolved_frame *resolved)
{
	const struct mapped_file *file = resolved->file;
	const char *name;
	u64 addr;

	if (!file)
		return xstrdup(resolved->kind == FRAME_KERNEL ? "[kernel]" : UNKNOWN_NAME);
	name = basename(file->path);
	if (!file->bounds)
		return xasprintf(*name == '[' ? "%s" : "[%s]", name);
	addr = function_bounds__start(file->bounds, resolved->file_off);
	elf_file__off_to_addr(file->dso->file, addr, &addr);
	return xasprintf("%s+0x%" PRIx64, name, addr);
}

static char *make_name(const struct resolved_frame *resolved)
{
	__autofree char *made_up = resolved->function ? NULL : make_up_name(resolved);
	const char *name = resolved->function ?: made_up;
	char *plain = strnlen(name, MAX_NAME + 1) > MAX_NAME ? NULL : demangle(name, false);

	return plain ?: xstrndup(name, MAX_NAME);
}

static u32 add_file_module(struct report *report, const struct resolved_frame *resolved)
{
	const struct mapped_file *file = resolved->file;
	struct report_module module = { .kind = MODULE_FILE,
					.path = file->path,
					.major = file->id.major,
					.minor = file->id.minor,
					.inode = file->id.inode };
	u64 addr;

	if (file->dso && elf_file__off_to_addr(file->dso->file, resolved->file_off, &addr))
		module.build_id = file->dso->file->build_id;
	return report__module(report, &module);
}

static u32 add_module(struct report *report, const struct resolved_frame *resolved, pid_t pid)
{
	struct report_module module = { .kind = MODULE_KERNEL, .path = KERNEL_NAME };
	__autofree char *path = NULL;

	if (resolved->kind == FRAME_FILE)
		return resolved->file ? add_file_module(report, resolved) : 0;
	if (resolved->kind != FRAME_KERNEL) {
		path = resolved->runtime_module ? xstrdup(resolved->runtime_module) :
						  xasprintf(JIT_MAP_PATH, pid);
		module = (struct report_module){ .kind = MODULE_JIT, .path = path, .pid = pid };
	}
	return report__module(report, &module);
}

void namer__name(const struct namer *namer, struct frame frame, pid_t pid, struct report *report,
		 struct frame_list *frames)
{
	const struct naming naming = { .bounds_symbols = true,
				       .with_inlines = namer->with_inlines };
	const struct code_point at = { .frame = frame, .pid = pid };
	const struct resolved_frame *resolved;
	size_t nr = machine__resolve(namer->machine, &at, &naming, &resolved);
	struct report_frame named = { .module = add_module(report, resolved, pid) };

	if (namer->with_addresses && named.module) {
		named.addr = frame__value(frame);
		named.offset = resolved->offset;
	}
	for (size_t i = 0; i < nr; i++) {
		__autofree char *name = make_name(&resolved[i]);

		named.name = name;
		named.file = resolved[i].source;
		named.line = resolved[i].line;
		named.is_inlined = resolved[i].is_inlined;
		array__add(frames, report__frame(report, &named));
	}
}

void namer__keep_files(const struct namer *namer, const struct report *report)
{
	const struct mapped_file *file = namer->machine->files.by_number;

	for (; file; file = file->by_number.next) {
		struct stat st;

		/* perf can read a file that is still in its place. */
		if (file->fd < 0 || !file->dso || mapped_file__has_changed(file) ||
		    (stat(file->path, &st) == 0 && st.st_ino == file->stat.st_ino &&
		     st.st_dev == file->stat.st_dev))
			continue;
		array__for_each(module, &report->modules) {
			if (build_id__equal(&module->build_id, &file->dso->file->build_id))
				build_id_cache__add_file(&module->build_id, module->path, "elf",
							 file->fd);
		}
	}
}
