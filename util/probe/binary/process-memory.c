// SPDX-License-Identifier: GPL-2.0-only
#include "probe/binary/process-memory.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>

#include "base/file.h"
#include "symbol/dynamic.h"

#define MAX_AUXV_SIZE 4096
/* The process can change its list, and even make it a circle. */
#define MAX_LOADED 4096

/* 0 if the auxiliary vector has no such entry. */
static u64 read_aux(pid_t pid, u64 type)
{
	__autofree char *path = xasprintf("/proc/%d/auxv", pid);
	Elf64_auxv_t entry;
	STRBUF(vector);

	error__delete(file__read(AT_FDCWD, path, MAX_AUXV_SIZE, &vector));
	for (size_t at = 0; at + sizeof(entry) <= vector.len; at += sizeof(entry)) {
		memcpy(&entry, vector.data + at, sizeof(entry));
		if (entry.a_type == type)
			return entry.a_un.a_val;
	}
	return 0;
}

static int open_memory(pid_t pid)
{
	__autofree char *path = xasprintf("/proc/%d/mem", pid);

	return open(path, O_RDONLY | O_CLOEXEC);
}

/* 0 if it cannot be read. */
static u64 read_word(int fd, u64 addr)
{
	u64 word;

	return pread(fd, &word, sizeof(word), (off_t)addr) == sizeof(word) ? word : 0;
}

char *process_memory__exec_path(pid_t pid)
{
	__autoclose int fd = open_memory(pid);
	char path[PATH_MAX] = "";

	/* The text is at the very end of the stack, so the read is mostly a short one. */
	if (pread(fd, path, sizeof(path) - 1, (off_t)read_aux(pid, AT_EXECFN)) <= 0)
		return NULL;
	return xstrdup(path);
}

void process_memory__list_loaded(pid_t pid, const struct elf_file *program,
				 struct runtime_addrs *addrs)
{
	__autoclose int fd = open_memory(pid);
	u64 bias = read_aux(pid, AT_ENTRY) - program->ehdr.e_entry;
	u64 slot = dynamic__debug_slot(program);
	u64 debug = slot ? read_word(fd, bias + slot) : 0;
	u64 map = debug ? read_word(fd, debug + offsetof(struct r_debug, r_map)) : 0;

	for (size_t i = 0; map && i < MAX_LOADED; i++) {
		array__add(addrs, read_word(fd, map + offsetof(struct link_map, l_ld)));
		map = read_word(fd, map + offsetof(struct link_map, l_next));
	}
}
