// SPDX-License-Identifier: GPL-2.0-only
#include "run/coverage/text-copies.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/ptrace.h>

#include "arch/arch.h"
#include "base/file.h"
#include "base/thread.h"
#include "probe/binary/command-words.h"
#include "symbol/elf-file.h"

#define NR_COMPARED 16
#define HUGE_PAGE_SIZE (2ULL << 20)

struct copier {
	const char *option;   /* for messages */
	const char *on, *off; /* patterns for fnmatch(), for the command line */
	const char *variable; /* that can hold the option too; or NULL */
	bool (*copies)(const struct probe_file *file, u64 addr);
};

/* Node copies the whole huge pages between the start of its code and the section that does it. */
static bool node_copies(const struct probe_file *file, u64 addr)
{
	GElf_Shdr text, stub;

	if (!elf_file__section(file->elf, "lpstub", &stub) ||
	    !elf_file__section(file->elf, ".text", &text))
		return false;
	return addr < stub.sh_addr && (file->elf->ehdr.e_type != ET_EXEC ||
				       addr >= round_up(text.sh_addr, HUGE_PAGE_SIZE));
}

static bool php_copies(const struct probe_file *file, u64 addr __maybe_unused)
{
	return file->is_program && text__after(basename(file->path), "php");
}

static const struct copier copiers[] = {
	{ "--use-largepages", "*--use[-_]largepages[= ]@(on|silent)*",
	  "*--use[-_]largepages[= ]off*", "NODE_OPTIONS", node_copies },
	{ "opcache.huge_code_pages", "*opcache.huge_code_pages=@(1|[oO]n|true|yes)*",
	  "*opcache.huge_code_pages=@(0|[oO]ff)*", NULL, php_copies },
};

static bool has_huge_pages(void)
{
	__autofree char *setting =
		file__read_setting(AT_FDCWD, "/sys/kernel/mm/transparent_hugepage/enabled");

	return setting && !strstr(setting, "[never]");
}

static bool is_asked_for(const struct copier *copier, char *const *argv)
{
	const char *value = copier->variable ? getenv(copier->variable) : NULL;
	STRLIST(words);
	STRBUF(line);

	command_words__list(argv, &words);
	array__for_each(word, &words)
		strbuf__addf(&line, "%s ", *word);
	return fnmatch(copier->on, strbuf__str(&line), FNM_EXTMATCH) == 0 ||
	       (value && fnmatch(copier->on, value, FNM_EXTMATCH) == 0 &&
		fnmatch(copier->off, strbuf__str(&line), FNM_EXTMATCH) != 0);
}

static const struct probe_site *find_copied(const struct copier *copier,
					    const struct probed_files *files)
{
	array__for_each(probed, files) {
		array__for_each(item, &probed->sites) {
			if (copier->copies(probed->file, item->site->addr))
				return item->site;
		}
	}
	return NULL;
}

struct error *text_copies__check_command(const struct target *target,
					 const struct probed_files *files)
{
	if (!files->nr || !target->workload.argv || target->kind == TARGET_TASKS)
		return NULL;
	for (const struct copier *copier = copiers; copier < copiers + ARRAY_SIZE(copiers);
	     copier++) {
		const struct probe_site *site = find_copied(copier, files);

		if (site && is_asked_for(copier, target->workload.argv) && has_huge_pages())
			return error__hint(
				error__new(
					ENOTSUP,
					"with %s, '%s' copies its code to huge pages, and can then die of SIGTRAP at the copy of the breakpoint in %s",
					copier->option, site->file->path, site->label),
				"run it without that option; no probe can work in the copy");
	}
	return NULL;
}

static int open_memory(pid_t pid, int flags)
{
	__autofree char *path = xasprintf("/proc/%d/mem", pid);

	return open(path, flags | O_CLOEXEC);
}

static const u8 breakpoint[] = { ARCH_BREAKPOINT };

static bool is_breakpoint(const u8 *code)
{
	return memcmp(code, breakpoint, sizeof(breakpoint)) == 0;
}

/* The bytes that follow show that this is the file's code. Other probes may lie among them. */
static enum site_state read_state(const struct probe_site *site, int fd, u64 addr, u8 *original)
{
	u8 in_file[NR_COMPARED], in_memory[NR_COMPARED];

	if (fd < 0 || pread(fd, in_memory, NR_COMPARED, (off_t)addr) != NR_COMPARED ||
	    pread(site->file->fd, in_file, NR_COMPARED, (off_t)site->file_off) != NR_COMPARED)
		return SITE_UNKNOWN;
	for (size_t i = 0; i < NR_COMPARED; i += sizeof(breakpoint)) {
		if (memcmp(in_memory + i, in_file + i, sizeof(breakpoint)) != 0 &&
		    !is_breakpoint(in_memory + i))
			return SITE_UNKNOWN;
	}
	memcpy(original, in_file, sizeof(breakpoint));
	if (is_breakpoint(in_file))
		return SITE_UNKNOWN;
	return is_breakpoint(in_memory) ? SITE_TRAPS : SITE_PLAIN;
}

enum site_state site__read_state(const struct probe_site *site, pid_t pid, u64 addr)
{
	__autoclose int fd = open_memory(pid, O_RDONLY);
	u8 original[sizeof(breakpoint)];

	return read_state(site, fd, addr, original);
}

struct patch {
	u64 addr;
	u8 original[sizeof(breakpoint)];
};

struct restoration {
	pid_t pid;
	int fd;
	ARRAY(struct patch) patches;
	size_t nr_written;
};

/* False, with errno set, at the first patch that cannot be written. */
static bool write_patches(struct restoration *job)
{
	for (; job->nr_written < job->patches.nr; job->nr_written++) {
		const struct patch *patch = &job->patches.v[job->nr_written];

		errno = ESRCH;
		if (pwrite(job->fd, patch->original, sizeof(breakpoint), (off_t)patch->addr) !=
		    sizeof(breakpoint))
			return false;
	}
	return true;
}

/*
 * Some kernels let only a task's tracer write to its code. Seizing a task does not stop it, but
 * detaching needs a stop, unless the tracer exits. So a helper does this.
 */
static int write_as_tracer(void *arg)
{
	struct restoration *job = arg;

	return ptrace(PTRACE_SEIZE, job->pid, 0, 0) || !write_patches(job);
}

/* The descriptor stays with the address space that was read, even if the process calls exec. */
bool trapping_sites__restore(const struct trapping_sites *sites, pid_t pid)
{
	__autoclose int fd = open_memory(pid, O_RDWR);
	struct restoration job = { .pid = pid, .fd = fd };
	bool is_done;

	array__for_each(placed, sites) {
		struct patch patch = { .addr = placed->addr };

		if (read_state(placed->site, fd, patch.addr, patch.original) == SITE_TRAPS)
			array__add(&job.patches, patch);
	}
	if (!write_patches(&job) && errno == EIO)
		thread__run_apart(write_as_tracer, &job);
	is_done = job.nr_written == sites->nr;
	array__release(&job.patches);
	return is_done;
}
