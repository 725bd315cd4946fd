// SPDX-License-Identifier: GPL-2.0-only
#include "probe/site/shadow-stack.h"

#include <fcntl.h>

#include "arch/shadow-stack.h"
#include "base/file.h"

#define TUNABLES "GLIBC_TUNABLES"

/* The mark is in a segment too, so a file without sections may have it. */
static bool is_marked(const struct binary *binary)
{
	const struct elf_file *file = binary->dso->file;
	size_t size = 0;
	const u8 *notes = elf_file__section_data(file, ".note.gnu.property", &size);

	return !file->ehdr.e_shnum || (notes && arch__notes_allow_shadow_stack(notes, size));
}

static bool process_has_one(pid_t pid)
{
	__autofree char *path = xasprintf("/proc/%d/status", pid);
	__autofree char *status = file__read_setting(AT_FDCWD, path);

	return status && arch__status_shows_shadow_stack(status);
}

/* The variable may be set among its words, as with `env`. */
static bool command_asks_for_one(char *const *argv)
{
	for (; *argv; argv++) {
		if (arch__tunables_ask_for_shadow_stack(strstr(*argv, TUNABLES "=") ?: ""))
			return true;
	}
	return arch__tunables_ask_for_shadow_stack(getenv(TUNABLES) ?: "");
}

enum shadow_stack binary__shadow_stack(const struct binary *binary,
				       const struct probe_target *target)
{
	__autoarray struct pid_list pids = { 0 };
	bool has_mark = is_marked(binary);

	/* A process can be made to have one whatever its files say. */
	if (target->list_processes && (has_mark || !target->is_machine))
		target->list_processes(target->arg, &pids);
	array__for_each(pid, &pids) {
		if (process_has_one(*pid))
			return SHADOW_STACK_SEEN;
	}
	if (!has_mark || (pids.nr && !target->is_machine))
		return SHADOW_STACK_NONE;
	return target->argv && command_asks_for_one(target->argv) ? SHADOW_STACK_SEEN :
								    SHADOW_STACK_POSSIBLE;
}

bool binary__may_have_shadow_stack(const struct binary *binary)
{
	return is_marked(binary) || (binary->pid && process_has_one(binary->pid));
}
