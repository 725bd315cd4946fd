// SPDX-License-Identifier: GPL-2.0-only
/*
 * libiberty's demanglers have no limit on their work, and back-references let a short symbol stand
 * for a tree of any size. Where they print as they go, we stop them when the text is too long. The
 * C++ one can also search such a tree in silence, so a name that could make it do that is demangled
 * in a child process, which a CPU timer kills, so that we need no signal handler.
 */
#include "symbol/demangle.h"

#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/thread.h"

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#define MAX_MANGLED 4096
#define MAX_DEMANGLED 65536
/* With fewer back-references, no name takes long. */
#define FEW_REFERENCES 12
/* With no more than these, a name is demangled here if no child can be started. */
#define BEARABLE_REFERENCES 24
#define MAX_CPU_US 20000
/* A file can have any number of slow names. After a burst of timeouts, one a second is allowed. */
#define TIMEOUT_BURST 16
#define TIMEOUT_PERIOD_MS 1000
#define BASE_36 "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define BASE_62 "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* This file cannot use base/alloc.h, whose names libiberty's header also declares. */
struct demangled {
	char text[MAX_DEMANGLED];
	size_t len;
	jmp_buf too_long;
};

/* Each timeout moves this on by a period, from no earlier than the present. */
static _Atomic u64 timeouts_paid_ms;

static void add_piece(const char *piece, size_t len, void *arg)
{
	struct demangled *out = arg;

	if (len > sizeof(out->text) - out->len)
		longjmp(out->too_long, 1);
	if (len)
		memcpy(out->text + out->len, piece, len);
	out->len += len;
}

typedef int demangler_fn(const char *name, int options, demangle_callbackref add, void *arg);

/* These demanglers keep their state on the stack, so they can be abandoned. */
static bool run(demangler_fn *demangler, const char *name, int options, struct demangled *out)
{
	if (setjmp(out->too_long))
		return false;
	out->len = 0;
	return demangler(name, options, add_piece, out);
}

/*
 * "FG" or "DG" and a number declare so many lifetimes, and libiberty counts them off even where it
 * prints nothing. The same letters can be part of a name or a hash. There, and only there, the
 * symbol is still valid with another letter for the G.
 */
static bool has_huge_binder(const char *name, int options, struct demangled *out)
{
	char changed[MAX_MANGLED + 1];
	bool is_changed = false;

	memcpy(changed, name, strlen(name) + 1);
	for (char *at = changed; (at = strchr(at + 1, 'G'));) {
		if ((at[-1] == 'F' || at[-1] == 'D') && at[1] && at[2] && strchr(BASE_62, at[1]) &&
		    strchr(BASE_62, at[2])) {
			*at = 'H';
			is_changed = true;
		}
	}
	return is_changed && !run(rust_demangle_callback, changed, options, out);
}

/* The search for a parameter pack follows every back-reference, and prints nothing meanwhile. */
static size_t count_risky_references(const char *name)
{
	size_t nr_references = 0;

	if (!strstr(name, "Dp") && !strstr(name, "sp") && !strstr(name, "sZ") &&
	    !strstr(name, "sP"))
		return 0;
	/* A substitution is S[SEQ-ID]_, and a template parameter is T[NUMBER]_. */
	for (; *name; name++) {
		if (*name == 'S' || *name == 'T')
			nr_references += name[1 + strspn(name + 1, BASE_36)] == '_';
	}
	return nr_references;
}

struct demangle_job {
	/* A copy: the original may be in a mapped file, and the child cannot handle SIGBUS. */
	char name[MAX_MANGLED + 1];
	int options;
	struct demangled *out;
	bool is_done;
};

/* In the child, which has its own timers and dispositions, and starts with all signals blocked. */
static int run_job(void *arg)
{
	const struct itimerval limit = { .it_value.tv_usec = MAX_CPU_US };
	struct demangle_job *job = arg;
	sigset_t timer;

	sigemptyset(&timer);
	sigaddset(&timer, SIGPROF);
	if (signal(SIGPROF, SIG_DFL) != SIG_ERR && !sigprocmask(SIG_UNBLOCK, &timer, NULL) &&
	    !setitimer(ITIMER_PROF, &limit, NULL))
		job->is_done = run(cplus_demangle_v3_callback, job->name, job->options, job->out);
	return 0;
}

static bool leave_mangled(const char *reason)
{
	pr_warning_once("some C++ names stay mangled, and match only as they are spelled: %s",
			reason);
	return false;
}

static bool run_cplus(const char *name, int options, struct demangled *out)
{
	size_t nr_references = count_risky_references(name);
	struct demangle_job job;
	u64 now_ms, paid_ms;

	if (nr_references <= FEW_REFERENCES)
		return run(cplus_demangle_v3_callback, name, options, out);
	now_ms = clock__now_ms();
	paid_ms = max(atomic_load(&timeouts_paid_ms), now_ms);
	if (paid_ms - now_ms > (u64)(TIMEOUT_BURST - 1) * TIMEOUT_PERIOD_MS)
		return leave_mangled("too many others have taken too long");
	job = (struct demangle_job){ .options = options, .out = out };
	memcpy(job.name, name, strlen(name) + 1);
	switch (thread__run_apart(run_job, &job)) {
	case HELPER_KILLED:
		atomic_store(&timeouts_paid_ms, paid_ms + TIMEOUT_PERIOD_MS);
		return false;
	case HELPER_NOT_STARTED:
		if (nr_references > BEARABLE_REFERENCES)
			return leave_mangled(
				"no process can be started to limit the time they take");
		return run(cplus_demangle_v3_callback, name, options, out);
	default:
		return job.is_done;
	}
}

static bool run_demanglers(const char *name, int options, struct demangled *out)
{
	if (name[1] == 'R' && has_huge_binder(name, options, out))
		return false;
	/* Rust's older symbols are valid C++ ones too, so Rust goes first. */
	return run(rust_demangle_callback, name, options, out) || run_cplus(name, options, out);
}

char *demangle(const char *name, bool with_params)
{
	struct demangled out;

	if (name[0] != '_' || (name[1] != 'Z' && name[1] != 'R') || strlen(name) > MAX_MANGLED)
		return NULL;
	if (!run_demanglers(name, with_params ? DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP : 0, &out))
		return NULL;
	return strndup(out.text, out.len);
}
