// SPDX-License-Identifier: GPL-2.0-only
#include "probe/unwinding.h"

#include <fnmatch.h>

#include "base/log.h"
#include "probe/exec-path.h"
#include "probe/ifunc.h"
#include "probe/place.h"
#include "symbol/dynamic.h"

/* Past this many functions, one is taken to call back. */
#define MAX_CALLEES 32

/* clang-format off */
static const char *const unwinders[] = {
	"__cxa_throw", "__gxx_personality_v0", "_Unwind_Resume", "swapcontext", "setcontext", NULL,
};

static const char *const launchers[] = {
	"execl", "execle", "execlp", "execv", "execve", "execveat", "execvp", "execvpe", "fexecve",
	"posix_spawn", "posix_spawnp", "system", "popen", "syscall", "dlopen", "dlmopen", NULL,
};

static const char *const c_libraries[] = {
	"libc.so*", "libm.so*", "libpthread.so*", "libdl.so*", "librt.so*", "ld-linux*", NULL,
};

/* The functions of the C library that are given, or keep, a function to call. */
static const char *const c_callers[] = {
	"*qsort*", "bsearch", "lfind", "lsearch", "*tsearch", "*tfind", "*tdelete", "*twalk*",
	"*tdestroy", "*ftw", "*ftw64", "*scandir*", "*glob", "*glob64", "fts*_read", "*pthread_once*",
	"*call_once", "*dl_iterate_phdr", "*argp_parse", "*obstack_newchunk", NULL,
};

/* Those that libraries use most, of the others. */
static const char *const c_leaves[] = {
	"memchr", "memcmp", "memcpy", "memmove", "memset", "strchr", "strcmp", "strcpy", "strdup",
	"strlen", "strncmp", "strncpy", "strrchr", "strstr", "malloc", "calloc", "realloc", "free",
	"abort", "__assert_fail", "__errno_location", "__stack_chk_fail", "__tls_get_addr",
	"__mem*_chk", "__str*_chk", "pthread_mutex_*", "clock_gettime", NULL,
};

/* What signal handlers call, of the C library. */
static const char *const c_handler_calls[] = {
	"write", "__write", "writev", "read", "__read", "send*", "__send", "*kill", "raise", "gsignal",
	"*sigaction", "*sigprocmask", "pthread_sigmask", "wait*", "close", "__close", "sem_post", NULL,
};
/* clang-format on */

static bool matches(const char *const *patterns, const char *name)
{
	for (; name && *patterns; patterns++) {
		if (fnmatch(*patterns, name, 0) == 0)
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

void target_program__read(struct target_program *program, const struct probe_resolver_opts *opts)
{
	__cleanup(elf_file__deletep) struct elf_file *file = NULL;
	__autofree char *path = xasprintf("/proc/%d/exe", opts->pid);

	if (program->is_read)
		return;
	program->is_read = true;
	/* Nothing is going to run. */
	program->is_alone = opts->offline;
	/* A script, say, is simply not known to. */
	if (opts->pid || opts->command)
		error__delete(opts->pid ? elf_file__open(path, &file) :
					  exec_path__open(opts->command, 0, &file));
	if (!file)
		return;
	program->unwinds = imports_any(file, unwinders);
	program->has_signal_stacks = dynamic__imports(file, "sigaltstack");
	if (opts->pid || imports_any(file, launchers))
		return;
	program->is_alone = true;
	dynamic__list_needed(file, &program->needed);
}

void target_program__release(struct target_program *program)
{
	strlist__release(&program->needed);
}

static const char *file_name(const struct binary *binary)
{
	return basename(binary->dso->file->path);
}

static bool is_c_library(const struct binary *binary)
{
	return matches(c_libraries, file_name(binary));
}

bool target_program__leaves_open(const struct target_program *program, const struct binary *binary)
{
	if (dynamic__is_program(binary->dso->file))
		return false;
	array__for_each(name, &program->needed) {
		if (!matches(c_libraries, *name) && !text__after(file_name(binary), *name))
			return true;
	}
	return !program->is_alone;
}

bool binary__unwinds(const struct binary *binary)
{
	if (imports_any(binary->dso->file, unwinders))
		return true;
	/* A static program has its own copy. */
	array__for_each(symbol, &binary->symtab->symbols) {
		if (streq(symbol->name, "__cxa_throw"))
			return dynamic__is_program(binary->dso->file);
	}
	return false;
}

void target_program__note_return_probe(struct target_program *program, const struct binary *binary,
				       u64 addr)
{
	const struct symbol *symbol = symtab__function_at(binary->symtab, addr);

	if (!symbol || !program->has_signal_stacks || program->has_told)
		return;
	program->first_probed = program->first_probed ?: symbol;
	program->has_several |= program->first_probed != symbol;
	program->handler_may_hit |= is_c_library(binary) ? matches(c_handler_calls, symbol->name) :
							   dynamic__is_program(binary->dso->file);
	/* A handler seldom calls the very function that it has interrupted. */
	if (!program->has_several || !program->handler_may_hit)
		return;
	program->has_told = true;
	pr_notice(
		"the target may handle signals on an alternate stack; if a handler calls a function with a return probe while another is under way, that can kill it");
}

/* Adds to CALLEES where INSN, a call or jump out of its function, goes. False if that is unknown.
 */
static bool follow(const struct binary *binary, struct insn insn, struct addr_list *callees)
{
	const struct symbol *symbol = symtab__function_at(binary->symtab, insn.target);
	u64 slot = 0, target;

	if (!symbol || !symbol->size)
		slot = insn.target || insn.reads_addr ? place__slot_of_jump(binary, insn) : 0;
	if (slot) {
		const char *name = dynamic__slot_name(binary->dso->file, slot);

		if (matches(c_leaves, name))
			return true;
		/* A slot without a name is a variable. */
		target = name && *name ? dynamic__slot_target(binary->dso->file, slot) : 0;
	} else {
		target = symbol && insn.target ? symbol->addr : 0;
	}
	if (target && !addr_list__has(callees, target))
		array__add(callees, target);
	return target;
}

static bool list_callees(const struct binary *binary, u64 addr, struct addr_list *callees)
{
	const struct symbol *symbol = symtab__function_at(binary->symtab, addr);
	size_t size = 0;
	const u8 *code = binary__code(binary, addr, &size);
	struct insn insn;

	if (!code || !symbol || symbol->addr != addr || !symbol->size || symbol->size > size)
		return false;
	for (size_t at = 0; at < symbol->size; at += insn.size) {
		if (!arch__decode_insn(code + at, size - at, addr + at, &insn))
			return false;
		if ((insn.flow == INSN_CALL || insn.flow == INSN_JUMP ||
		     insn.flow == INSN_BRANCH) &&
		    insn.target - addr >= symbol->size && !follow(binary, insn, callees))
			return false;
	}
	return true;
}

bool binary__may_call_back(const struct binary *binary, u64 addr)
{
	const struct symbol *symbol = symtab__function_at(binary->symtab, addr);
	__autoarray struct addr_list callees = { 0 };

	if (is_c_library(binary))
		return symbol && matches(c_callers, symbol->name);
	array__add(&callees, addr);
	for (size_t i = 0; i < callees.nr; i++) {
		if (i == MAX_CALLEES || !list_callees(binary, callees.v[i], &callees))
			return true;
	}
	return false;
}
