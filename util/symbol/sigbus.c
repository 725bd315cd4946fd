// SPDX-License-Identifier: GPL-2.0-only
#include "symbol/sigbus.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <utlist.h>

#include "base/file.h"

struct sigbus_guard {
	uintptr_t start;
	size_t size;
	pid_t opener;  /* the thread that is mapping the file; 0 once the range is known */
	char *warning; /* ready to write, since the handler cannot allocate */
	bool has_warned;
	struct sigbus_guard *prev, *next;
};

/*
 * A signal's disposition belongs to the process, so this does too. The handler may take the lock:
 * it does so only for a fault, and nobody reads a mapped file while holding it.
 */
static struct {
	pthread_mutex_t lock;
	struct sigbus_guard *guards;
	struct sigaction previous;
	size_t page_size; /* 0 until the handler is installed */
} registry = { .lock = PTHREAD_MUTEX_INITIALIZER };

static struct sigbus_guard *find_guard(uintptr_t addr)
{
	struct sigbus_guard *opening = NULL;
	pid_t self = gettid();

	for (struct sigbus_guard *guard = registry.guards; guard; guard = guard->next) {
		if (addr - guard->start < guard->size)
			return guard;
		if (guard->opener == self)
			opening = guard;
	}
	return opening;
}

/* A file can have several mappings, and so several guards. */
static void warn_once(const struct sigbus_guard *guard)
{
	if (guard->has_warned ||
	    !file__write_all(STDERR_FILENO, guard->warning, strlen(guard->warning)))
		return;
	for (struct sigbus_guard *other = registry.guards; other; other = other->next)
		other->has_warned |= streq(other->warning, guard->warning);
}

static bool map_zeros(char *addr)
{
	const struct sigbus_guard *guard;
	bool is_mapped;

	pthread_mutex_lock(&registry.lock);
	guard = find_guard((uintptr_t)addr);
	is_mapped = guard && mmap(addr - (uintptr_t)addr % registry.page_size, registry.page_size,
				  PROT_READ | PROT_WRITE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS,
				  -1, 0) != MAP_FAILED;
	if (is_mapped)
		warn_once(guard);
	pthread_mutex_unlock(&registry.lock);
	return is_mapped;
}

static void pass_on(int sig, siginfo_t *info, void *context)
{
	const struct sigaction *previous = &registry.previous;
	bool is_fault = info->si_code > 0;

	if (previous->sa_handler == SIG_DFL || (previous->sa_handler == SIG_IGN && is_fault)) {
		signal(sig, SIG_DFL);
		raise(sig);
	} else if (previous->sa_handler == SIG_IGN) {
		return;
	} else if (previous->sa_flags & SA_SIGINFO) {
		previous->sa_sigaction(sig, info, context);
	} else {
		previous->sa_handler(sig);
	}
}

static void on_bus_error(int sig, siginfo_t *info, void *context)
{
	int saved_errno = errno;

	if (info->si_code != BUS_ADRERR || !map_zeros(info->si_addr))
		pass_on(sig, info, context);
	errno = saved_errno;
}

struct sigbus_guard *sigbus_guard__new(const char *name)
{
	const struct sigaction action = { .sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO };
	struct sigbus_guard *guard = xzalloc(sizeof(*guard));
	__autofree char *escaped = text__escape(name);

	guard->opener = gettid();
	guard->warning = xasprintf(
		"warning: '%s' was cut short while it was being read, so what is said of it may be wrong\n",
		escaped);
	pthread_mutex_lock(&registry.lock);
	if (!registry.page_size) {
		registry.page_size = getpagesize();
		sigaction(SIGBUS, &action, &registry.previous);
	}
	DL_PREPEND(registry.guards, guard);
	pthread_mutex_unlock(&registry.lock);
	return guard;
}

void sigbus_guard__cover(struct sigbus_guard *guard, const void *start, size_t size)
{
	pthread_mutex_lock(&registry.lock);
	guard->start = (uintptr_t)start;
	guard->size = start ? size : 0;
	guard->opener = 0;
	pthread_mutex_unlock(&registry.lock);
}

void sigbus_guard__delete(struct sigbus_guard *guard)
{
	if (!guard)
		return;
	pthread_mutex_lock(&registry.lock);
	DL_DELETE(registry.guards, guard);
	pthread_mutex_unlock(&registry.lock);
	free(guard->warning);
	free(guard);
}
