// SPDX-License-Identifier: GPL-2.0-only
#include "symbol/demangle.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

/* Back-references let a short symbol stand for a name of any length. */
#define MAX_MANGLED 4096
#define MAX_DEMANGLED 65536
/* With fewer back-references, no name takes long. */
#define FEW_REFERENCES 12
#define MAX_CPU_NS 20000000
#define MAX_TIMEOUTS 16
#define BASE_62 "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* This file cannot use base/alloc.h, whose names libiberty's header also declares. */
struct output {
	char text[MAX_DEMANGLED];
	size_t len;
	jmp_buf too_long;
};

static __thread struct output *volatile timed;
static _Atomic unsigned int nr_timeouts;

static void add_piece(const char *piece, size_t len, void *arg)
{
	struct output *out = arg;

	if (len > sizeof(out->text) - out->len)
		longjmp(out->too_long, 1);
	if (len)
		memcpy(out->text + out->len, piece, len);
	out->len += len;
}

typedef int demangler_fn(const char *name, int options, demangle_callbackref add, void *arg);

/* These demanglers keep their state on the stack, so they can be abandoned. */
static bool run(demangler_fn *demangler, const char *name, int options, struct output *out,
		const timer_t *timer)
{
	const struct itimerspec limit = { .it_value.tv_nsec = MAX_CPU_NS };
	bool is_done;

	if (setjmp(out->too_long)) {
		timed = NULL;
		return false;
	}
	out->len = 0;
	if (timer) {
		timed = out;
		timer_settime(*timer, 0, &limit, NULL);
	}
	is_done = demangler(name, options, add_piece, out);
	timed = NULL;
	return is_done;
}

/*
 * "FG" or "DG" and a number declare so many lifetimes, and libiberty counts them off even where it
 * prints nothing. The same letters can be part of a name or a hash. There, and only there, the
 * symbol is still valid with another letter for the G.
 */
static bool has_huge_binder(const char *name, int options, struct output *out)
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
	return is_changed && !run(rust_demangle_callback, changed, options, out, NULL);
}

/* The search for a parameter pack follows every back-reference, and prints nothing meanwhile. */
static bool may_take_long(const char *name)
{
	size_t nr_references = 0;

	if (!strstr(name, "Dp") && !strstr(name, "sp") && !strstr(name, "sZ") &&
	    !strstr(name, "sP"))
		return false;
	for (; *name; name++)
		nr_references += *name == 'S' || *name == 'T';
	return nr_references > FEW_REFERENCES;
}

static void on_timeout(int sig __maybe_unused, siginfo_t *info, void *context __maybe_unused)
{
	if (timed && info->si_code == SI_TIMER) {
		nr_timeouts++;
		longjmp(timed->too_long, 1);
	}
}

/* Nothing else here uses SIGURG, and it is ignored by default. */
static void catch_timeouts(void)
{
	const struct sigaction action = { .sa_sigaction = on_timeout,
					  .sa_flags = SA_SIGINFO | SA_NODEFER | SA_RESTART };

	sigaction(SIGURG, &action, NULL);
}

static bool run_cplus(const char *name, int options, struct output *out)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGURG };
	timer_t timer;
	bool is_done;

	if (!may_take_long(name))
		return run(cplus_demangle_v3_callback, name, options, out, NULL);
	pthread_once(&once, catch_timeouts);
	event._sigev_un._tid = gettid();
	if (nr_timeouts >= MAX_TIMEOUTS ||
	    timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) < 0)
		return false;
	is_done = run(cplus_demangle_v3_callback, name, options, out, &timer);
	timer_delete(timer);
	return is_done;
}

static bool run_demanglers(const char *name, int options, struct output *out)
{
	if (name[1] == 'R' && has_huge_binder(name, options, out))
		return false;
	/* Rust's older symbols are valid C++ ones too, so Rust goes first. */
	return run(rust_demangle_callback, name, options, out, NULL) ||
	       run_cplus(name, options, out);
}

char *demangle(const char *name, bool with_params)
{
	struct output out;

	if (name[0] != '_' || (name[1] != 'Z' && name[1] != 'R') || strlen(name) > MAX_MANGLED)
		return NULL;
	if (!run_demanglers(name, with_params ? DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP : 0, &out))
		return NULL;
	return strndup(out.text, out.len);
}
