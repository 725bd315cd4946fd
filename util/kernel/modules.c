// SPDX-License-Identifier: GPL-2.0-only
#include "kernel/modules.h"

#include <fcntl.h>
#include <sys/utsname.h>

#include "base/file.h"

#define MAX_FILE_SIZE (64U << 20)

const char *modules__kernel_release(void)
{
	static struct utsname names;

	if (!*names.release)
		uname(&names);
	return names.release;
}

char *modules__name(const char *name_or_path)
{
	const char *base = basename(name_or_path);
	char *name = xstrndup(base, strcspn(base, "."));

	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

/* The first word of each line; none if the file cannot be read. */
static void read_first_words(const char *path, struct strlist *words)
{
	char *rest, *line;
	STRBUF(text);

	error__delete(file__read(AT_FDCWD, path, MAX_FILE_SIZE, &text));
	for (rest = text.data; (line = strsep(&rest, "\n"));) {
		if (*line)
			strlist__add(words, strsep(&line, " :"));
	}
}

void modules__list_loaded(struct strlist *names)
{
	read_first_words("/proc/modules", names);
}

static char *find_in_index(const char *index, const char *name)
{
	__autofree char *path = xasprintf("/lib/modules/%s/%s", modules__kernel_release(), index);
	STRLIST(files);

	read_first_words(path, &files);
	array__for_each(file, &files) {
		__autofree char *its_name = modules__name(*file);

		if (streq(its_name, name))
			return take_ptr(*file);
	}
	return NULL;
}

char *modules__find_path(const char *name)
{
	return find_in_index("modules.dep", name);
}

bool modules__is_built_in(const char *name)
{
	__autofree char *path = find_in_index("modules.builtin", name);

	return path;
}

bool modules__section_addr(const char *name, const char *section, u64 *addr)
{
	__autofree char *path = xasprintf("/sys/module/%s/sections/%s", name, section);
	__autofree char *text = strchr(section, '/') ? NULL : file__read_setting(AT_FDCWD, path);

	return text && text__to_u64(text, addr) && *addr;
}

struct error *modules__read_notes(const char *name, struct strbuf *notes)
{
	__autofree char *path = name ? xasprintf("/sys/module/%s/notes/.note.gnu.build-id", name) :
				       xstrdup("/sys/kernel/notes");

	return file__read(AT_FDCWD, path, MAX_FILE_SIZE, notes);
}
