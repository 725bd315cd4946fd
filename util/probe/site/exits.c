// SPDX-License-Identifier: GPL-2.0-only
#include "probe/site/exits.h"

#include "probe/site/uretprobe-risk.h"
#include "symbol/dynamic.h"

/* Past these, a function's tail calls are not followed, and it is taken to call back. */
#define MAX_TAIL_PIECES 64
#define MAX_CALLEES 32

/* clang-format off */
static const char *const fragile_functions[] = {
	"setjmp", "_setjmp", "*sigsetjmp", "getcontext", "swapcontext", "dlopen", "dlmopen", "dlsym",
	"dlvsym", "backtrace", "_Unwind_RaiseException", "_Unwind_Resume*", "_Unwind_ForcedUnwind",
	"_Unwind_Backtrace", "_start", "_dl_runtime_*", "mcount", "_mcount", "__fentry__",
	"__restore_rt", NULL,
};

/* The functions of the C library that are given, or keep, a function to call. */
static const char *const c_callers[] = {
	"*qsort*", "bsearch", "lfind", "lsearch", "*tsearch", "*tfind", "*tdelete", "*twalk*",
	"*tdestroy", "*ftw", "*ftw64", "*scandir*", "*glob", "*glob64", "fts*_read", "*pthread_once*",
	"*call_once", "*dl_iterate_phdr", "*argp_parse", "*obstack_newchunk", "setcontext", NULL,
};

/*
 * The commonest of its other functions, and C++'s operator delete. Those that wait, such as read(),
 * are not here: a thread is cancelled in them, and coroutine libraries replace them.
 */
static const char *const c_leaves[] = {
	"memchr", "memcmp", "memcpy", "memmove", "mempcpy", "memrchr", "memset", "bcmp", "stpcpy",
	"strcasecmp", "strcat", "strchr", "strcmp", "strcpy", "strcspn", "strdup", "strerror",
	"strlen", "strncasecmp", "strncat", "strncmp", "strncpy", "strndup", "strnlen", "strpbrk",
	"strrchr", "strspn", "strstr", "strtod", "strtol", "strtoll", "strtoul", "strtoull", "atoi",
	"__mem*_chk", "__str*_chk", "__isoc23_strto*", "__ctype_*_loc", "tolower", "toupper",
	"malloc", "calloc", "realloc", "free", "posix_memalign", "mmap", "mmap64", "munmap",
	"printf", "fprintf", "sprintf", "snprintf", "vprintf", "vfprintf", "vsnprintf",
	"__*printf_chk", "puts", "putc", "putchar", "fputc", "fputs", "fwrite", "fflush", "perror",
	"abort", "__assert_fail", "__errno_location", "__stack_chk_fail", "__tls_get_addr",
	"pthread_mutex_*", "pthread_self", "pthread_[gs]etspecific", "clock_gettime", "gettimeofday",
	"time", "getenv", "getpid", "pipe", "pipe2", "sqrt", "pow", "exp", "log", "sin", "cos",
	"floor", "ceil", "fmod", "_Zd[al]Pv*", NULL,
};

static const char *const long_jumps[] = { "*longjmp", "__longjmp_chk", NULL };

/* Programs often bring their own of these, so a library's call may not reach the library's. */
static const char *const replaceable[] = {
	"_Zn[aw]*", "_Zd[al]*", "malloc", "calloc", "realloc", "free", NULL,
};
/* clang-format on */

struct piece_visit {
	const struct piece *piece;
	bool is_shared;
};

DEFINE_ARRAY(piece_visits, struct piece_visit);

bool function_name__is_fragile(const char *name)
{
	return name__matches(name, fragile_functions);
}

static bool has_visited(const struct piece_visits *visits, const struct piece *piece)
{
	array__for_each(visit, visits) {
		if (visit->piece == piece)
			return true;
	}
	return false;
}

/* The C library's string functions jump into one another, and a static program has them too. */
static bool may_be_shared(const struct binary *binary, const struct piece *piece, u64 entry)
{
	STRLIST(needed);

	if (piece->start != entry || (piece->is_guessed && piece->calls))
		return true;
	if (piece->calls || binary->is_go)
		return false;
	dynamic__list_needed(binary->dso->file, &needed);
	return c_library__is(binary) || (!needed.nr && dynamic__is_program(binary->dso->file));
}

static void follow_jump(struct exits *exits, struct pieces *pieces, struct piece_visit from,
			const struct transfer *jump, bool own_only, struct piece_visits *visits)
{
	bool may_leave = jump->is_by_slot && name__matches(jump->name, replaceable);
	const struct piece *to =
		jump->target && !may_leave ? pieces__at(pieces, jump->target) : NULL;
	bool is_own = to && to->is_cold;

	exits->reenters |=
		to && to == visits->v->piece && to->start == jump->target && from.is_shared;
	if (to && has_visited(visits, to))
		return;
	exits->jumps_away |= !is_own;
	exits->jumps_to_fragile |= function_name__is_fragile(jump->name);
	if (to && visits->nr < MAX_TAIL_PIECES && (is_own || !own_only))
		array__add(visits, { to, from.is_shared || !is_own });
	else if (!pieces->binary->is_go && !jump->is_conditional && !jump->is_in_frame &&
		 name__matches(jump->name, c_leaves))
		array__add(&exits->list, { jump->addr, from.is_shared, .is_jump = true });
	else
		exits->is_partial = true;
}

void exits__find(struct exits *exits, struct pieces *pieces, u64 entry, bool own_only)
{
	const struct piece *first = pieces__at(pieces, entry);
	__autoarray struct piece_visits visits = { 0 };
	bool is_shared;

	exits->is_known = first;
	if (!first)
		return;
	array__add(&visits, { first, false });
	for (size_t i = 0; i < visits.nr; i++) {
		struct piece_visit visit = visits.v[i];

		exits->calls |= visit.piece->calls;
		exits->calls_frameless |= visit.piece->calls_frameless;
		exits->has_hidden_return |= visit.piece->has_hidden_return;
		exits->is_partial |= visit.piece->has_hidden_return;
		array__for_each(ret, &visit.piece->returns)
			array__add(&exits->list,
				   { ret->addr, visit.is_shared, false, ret->lead_out });
		array__for_each(transfer, &visit.piece->transfers) {
			if (!transfer->is_call)
				follow_jump(exits, pieces, visit, transfer, own_only, &visits);
		}
	}
	is_shared = !own_only && may_be_shared(pieces->binary, first, entry);
	array__for_each(exit, &exits->list)
		exit->is_shared |= is_shared;
}

void exits__release(struct exits *exits)
{
	array__release(&exits->list);
}

struct reach reach__of(struct pieces *pieces, u64 entry)
{
	const struct symbol *symbol = symtab__function_at(pieces->binary->symtab, entry);
	const struct piece *first = pieces__at(pieces, entry);
	__autoarray struct piece_visits visits = { 0 };
	struct reach reach = { .calls_back = !first };

	/* Its code is full of calls through pointers that lead back into itself. */
	if (c_library__is(pieces->binary) && (!symbol || symbol->is_global))
		return (struct reach){ .calls_back =
					       symbol && name__matches(symbol->name, c_callers) };
	if (first)
		array__add(&visits, { first, false });
	for (size_t i = 0; i < visits.nr; i++) {
		const struct piece *piece = visits.v[i].piece;

		reach.loads_sp |= piece->loads_sp;
		array__for_each(transfer, &piece->transfers) {
			const struct piece *to;

			if (name__matches(transfer->name, c_leaves))
				continue;
			reach.breaks_pairs |= name__matches(transfer->name, long_jumps);
			reach.is_recursive |= transfer->target == entry;
			to = transfer->target && visits.nr < MAX_CALLEES ?
				     pieces__at(pieces, transfer->target) :
				     NULL;
			if (!to)
				reach.calls_back = true;
			else if (!has_visited(&visits, to))
				array__add(&visits, { to, false });
		}
	}
	return reach;
}
