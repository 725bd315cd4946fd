// SPDX-License-Identifier: GPL-2.0-only
#include "profile/preload.h"

#include <sys/sysmacros.h>

#include "data/synthesize.h"

#define LIBRARY_DIRS "/lib/x86_64-linux-gnu:/usr/lib/x86_64-linux-gnu:/lib64:/usr/lib64:/usr/lib"

/* NAME itself if it has a slash, or else the first file of that name in DIRS. */
static struct binary *preload(struct binaries *binaries, const char *name, const char *dirs)
{
	STRLIST(places);

	strlist__split(&places, strchr(name, '/') ? (*name == '/' ? "/" : ".") : dirs, ":");
	array__for_each(dir, &places) {
		__autofree char *joined = xasprintf("%s/%s", *dir, name);
		__autofree char *path = realpath(joined, NULL);
		struct task_mapping map = { .path = path };
		struct binary *binary;
		struct stat st;

		if (!path || stat(path, &st) != 0 || !S_ISREG(st.st_mode))
			continue;
		map.inode = st.st_ino;
		map.major = major(st.st_dev);
		map.minor = minor(st.st_dev);
		binary = binaries__get(binaries, getpid(), &map);
		if (binary)
			binaries__load(binaries, binary);
		return binary;
	}
	return NULL;
}

static void preload_needed(struct binaries *binaries, const struct elf_file *file)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_file__section(file, ".dynamic", &header);
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	STRLIST(names);
	GElf_Dyn entry;

	for (int i = 0; data && gelf_getdyn(data, i, &entry); i++) {
		if (entry.d_tag == DT_NEEDED)
			strlist__add(&names,
				     elf_strptr(file->elf, header.sh_link, entry.d_un.d_val) ?: "");
	}
	array__for_each(name, &names)
		preload(binaries, *name, LIBRARY_DIRS);
}

void preload_command(struct binaries *binaries, const char *name)
{
	struct binary *program = preload(binaries, name, getenv("PATH") ?: "/usr/bin:/bin");
	struct binary *vdso =
		binaries__get(binaries, 0, &(struct task_mapping){ .path = VDSO_NAME });
	__autofree char *interpreter = NULL;
	const char *text;
	size_t size;

	if (vdso)
		binaries__load(binaries, vdso);
	if (!program || !program->dso)
		return;
	text = elf_file__section_data(program->dso->file, ".interp", &size);
	interpreter = text ? xstrndup(text, size) : NULL;
	preload_needed(binaries, program->dso->file);
	if (interpreter)
		preload(binaries, interpreter, "");
}
