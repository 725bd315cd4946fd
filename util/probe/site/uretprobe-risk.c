// SPDX-License-Identifier: GPL-2.0-only
#include "probe/site/uretprobe-risk.h"

#include <fnmatch.h>

#include "base/log.h"
#include "probe/binary/exec-path.h"
#include "symbol/dynamic.h"

/* clang-format off */
static const char *const unwinders[] = {
	"__cxa_throw", "__gxx_personality_v0", "_Unwind_Resume", "swapcontext", "setcontext", NULL,
};

static const char *const switchers[] = {
	"swapcontext", "setcontext", "jump_fcontext", "ontop_fcontext", "co_switch", "co_resume", NULL,
};

/* Coroutines can be made of these, and code that switches stacks can be made at run time. */
static const char *const possible_switchers[] = {
	"longjmp", "_longjmp", "siglongjmp", "__longjmp_chk", "makecontext", "mprotect", NULL,
};

static const char *const loaders[] = { "dlopen", "dlmopen", NULL };

static const char *const launchers[] = {
	"execl", "execle", "execlp", "execv", "execve", "execveat", "execvp", "execvpe", "fexecve",
	"posix_spawn", "posix_spawnp", "system", "popen", "syscall", NULL,
};

static const char *const c_libraries[] = {
	"libc.so*", "libm.so*", "libpthread.so*", "libdl.so*", "librt.so*", "ld-linux*", NULL,
};

/* These can switch stacks, but most programs that have them never ask for it. */
static const char *const common_libraries[] = {
	"libcrypto.so*", "libgcc_s.so*", "libunwind*", NULL,
};

/* What signal handlers call, of the C library. */
static const char *const c_handler_calls[] = {
	"write", "__write", "writev", "read", "__read", "send*", "__send", "*kill", "raise", "gsignal",
	"*sigaction", "*sigprocmask", "pthread_sigmask", "wait*", "close", "__close", "sem_post", NULL,
};

/* Where a thread waits when a signal comes. */
static const char *const c_waits[] = {
	"*poll", "*select", "epoll_*wait*", "*sleep", "pause", "*sigsuspend", "sig*wait*", "recv*",
	"__recv", "accept*", "sem_*wait", "pthread_cond_*wait", "pthread_join", "syscall", NULL,
};
/* clang-format on */

bool name__matches(const char *name, const char *const *patterns)
{
	for (; name && *patterns; patterns++) {
		if ((**patterns == *name || **patterns == '*') && fnmatch(*patterns, name, 0) == 0)
			return true;
	}
	return false;
}

static bool imports_any(const struct elf_file *file, const char *const *names)
{
	for (; *names; names++) {
		if (dynamic__imports(file, *names))
			return true;
	}
	return false;
}

/* A static program has its own copy of what it uses. */
static bool has_own(const struct binary *binary, const char *name)
{
	if (!binary->file.is_program)
		return false;
	array__for_each(symbol, &binary->symtab->symbols) {
		if (streq(symbol->name, name))
			return true;
	}
	return false;
}

static bool has_preload(void)
{
	return *(getenv("LD_PRELOAD") ?: "");
}

void target_program__read(struct target_program *program, struct binary_set *set)
{
	const struct probe_resolver_opts *opts = &set->opts;
	__cleanup(elf_file__deletep) struct elf_file *file = NULL;
	__autofree char *path = xasprintf("/proc/%d/exe", opts->pid);

	if (program->set)
		return;
	program->set = set;
	/* Nothing is going to run. */
	program->is_alone = opts->offline;
	/* A script, say, is simply not known to. */
	if (opts->pid || opts->command)
		error__delete(opts->pid ? elf_file__open(path, &file) :
					  exec_path__open(opts->command, 0, &file));
	if (!file)
		return;
	program->unwinds = imports_any(file, unwinders);
	if (opts->pid || imports_any(file, launchers) || imports_any(file, loaders) ||
	    has_preload())
		return;
	program->is_alone = true;
	dynamic__list_needed(file, &program->needed);
}

void target_program__release(struct target_program *program)
{
	array__release(&program->files);
	strlist__release(&program->needed);
}

/* Of a path, or of a name in /proc/PID/maps. */
static bool tells_of_target(const char *path)
{
	return !name__matches(basename(path), c_libraries) &&
	       !name__matches(basename(path), common_libraries);
}

static void add_file(struct target_program *program, const struct elf_file *file)
{
	array__for_each(other, &program->files) {
		if (*other == file)
			return;
	}
	if (tells_of_target(file->path))
		array__add(&program->files, file);
}

static void list_files(struct target_program *program)
{
	const struct probe_target *target = &program->set->target;

	if (program->has_listed_files || (!target->argv && !target->list_processes))
		return;
	program->has_listed_files = true;
	array__for_each(linked, &binary_set__target_files(program->set)->programs) {
		for (size_t i = 0; i < min(linked->files.nr, linked->nr_direct); i++)
			add_file(program, linked->files.v[i]->elf);
	}
	array__for_each(file, &program->files)
		program->has_signal_stacks |= dynamic__imports(*file, "sigaltstack");
}

static enum stack_switch find_switch(const struct elf_file *file)
{
	enum stack_switch found = imports_any(file, switchers)          ? SWITCH_SEEN :
				  imports_any(file, possible_switchers) ? SWITCH_POSSIBLE :
									  SWITCH_NONE;

	array__for_each(load, &file->loads) {
		struct code_span code = { file->image + load->p_offset, load->p_filesz,
					  load->p_vaddr };

		if ((load->p_flags & PF_X) && found != SWITCH_SEEN)
			found = max(found, arch__find_stack_switch(code));
	}
	return found;
}

bool target_program__switches_stacks(struct target_program *program)
{
	list_files(program);
	while (!program->switches_stacks && program->nr_scanned < program->files.nr)
		program->switches_stacks =
			find_switch(program->files.v[program->nr_scanned++]) == SWITCH_SEEN;
	return program->switches_stacks;
}

bool target_program__has_signal_stacks(struct target_program *program)
{
	list_files(program);
	return program->has_signal_stacks;
}

static const char *file_name(const struct binary *binary)
{
	return basename(binary->dso->file->path);
}

bool c_library__has_path(const char *path)
{
	return name__matches(basename(path), c_libraries);
}

bool c_library__is(const struct binary *binary)
{
	return c_library__has_path(binary->dso->file->path);
}

static bool needs_others(const struct strlist *needed, const struct binary *binary)
{
	array__for_each(name, needed) {
		if (!name__matches(*name, c_libraries) && !text__after(file_name(binary), *name))
			return true;
	}
	return false;
}

bool target_program__leaves_open(const struct target_program *program, const struct binary *binary)
{
	STRLIST(needed);

	/* Whoever starts a program, it runs with the libraries that it asks for. */
	dynamic__list_needed(binary->dso->file, &needed);
	if (needs_others(&needed, binary) ||
	    (!c_library__is(binary) && imports_any(binary->dso->file, loaders)))
		return true;
	if (binary->file.is_program)
		return has_preload();
	return !program->is_alone || needs_others(&program->needed, binary);
}

bool uretprobe_risk__unwinds(const struct binary *binary)
{
	return imports_any(binary->dso->file, unwinders) || has_own(binary, "__cxa_throw");
}

enum stack_switch uretprobe_risk__switches_stacks(const struct binary *binary)
{
	if (c_library__is(binary))
		return SWITCH_NONE;
	return has_own(binary, "swapcontext") ? SWITCH_SEEN : find_switch(binary->dso->file);
}

bool uretprobe_risk__has_signal_stacks(const struct binary *binary)
{
	return dynamic__imports(binary->dso->file, "sigaltstack") || has_own(binary, "sigaltstack");
}

bool c_library__meets_signals(const struct binary *binary, u64 addr)
{
	const struct symbol *symbol = symtab__function_at(binary->symtab, addr);

	return symbol && (name__matches(symbol->name, c_handler_calls) ||
			  name__matches(symbol->name, c_waits));
}

void target_program__note_return_probe(struct target_program *program, const struct binary *binary,
				       u64 addr)
{
	const struct symbol *symbol = symtab__function_at(binary->symtab, addr);

	if (!symbol || program->has_told)
		return;
	program->first_probed = program->first_probed ?: symbol;
	program->has_several |= program->first_probed != symbol;
	program->handler_may_hit |= c_library__is(binary) ?
					    name__matches(symbol->name, c_handler_calls) :
					    binary->file.is_program;
	/* A handler seldom calls the very function that it has interrupted. */
	if (!program->has_several || !program->handler_may_hit)
		return;
	program->has_told = true;
	pr_notice(
		"the target may handle signals on an alternate stack; if a handler calls a function with a return probe while another is under way, that can kill it");
}
