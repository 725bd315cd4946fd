// SPDX-License-Identifier: GPL-2.0-only
#include "unwind/preload.h"

#include <sys/sysmacros.h>

#include "arch/arch.h"
#include "base/search-path.h"
#include "symbol/dynamic.h"
#include "symbol/vdso.h"

#define LIBRARY_DIRS \
	"/lib/" ARCH_MULTIARCH ":/usr/lib/" ARCH_MULTIARCH ":/lib64:/usr/lib64:/usr/lib"

/* NAME itself if it has a slash, or else the first file of that name in DIRS. */
static struct mapped_file *preload(struct table_maps *maps, const char *name, const char *dirs)
{
	STRLIST(tried);

	search_path__expand(dirs, name, EMPTY_IS_IGNORED, &tried);
	array__for_each(candidate, &tried) {
		__autofree char *path = realpath(*candidate, NULL);
		struct task_mapping map = { .path = path };
		struct mapped_file *file;
		struct stat st;

		if (!path || stat(path, &st) != 0 || !S_ISREG(st.st_mode))
			continue;
		map.inode = st.st_ino;
		map.major = major(st.st_dev);
		map.minor = minor(st.st_dev);
		file = mapped_files__get(maps->files, getpid(), &map);
		if (file)
			table_maps__load(maps, file);
		return file;
	}
	return NULL;
}

void preload_command(struct table_maps *maps, const char *name)
{
	struct mapped_file *program = preload(maps, name, getenv("PATH") ?: "/usr/bin:/bin");
	struct mapped_file *vdso =
		mapped_files__get(maps->files, 0, &(struct task_mapping){ .path = VDSO_NAME });
	__autofree char *interpreter = NULL;
	STRLIST(needed);
	const char *text;
	size_t size;

	if (vdso)
		table_maps__load(maps, vdso);
	if (!program || !program->dso)
		return;
	text = elf_file__section_data(program->dso->file, ".interp", &size);
	interpreter = text ? xstrndup(text, size) : NULL;
	dynamic__list_needed(program->dso->file, &needed);
	array__for_each(library, &needed)
		preload(maps, *library, LIBRARY_DIRS);
	if (interpreter)
		preload(maps, interpreter, "");
}
