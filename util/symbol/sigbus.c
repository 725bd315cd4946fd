// SPDX-License-Identifier: GPL-2.0-only
#include "symbol/sigbus.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>

#include "base/file.h"

#define PAGE_BYTES 4096
#define WARNING \
	"warning: a file was cut short while it was being read, so what is said of it may be wrong\n"

static struct sigaction earlier;

static void on_bus_error(int sig, siginfo_t *info, void *context __maybe_unused)
{
	static bool has_warned;
	char *page = (char *)info->si_addr - (uintptr_t)info->si_addr % PAGE_BYTES;
	int saved_errno = errno;

	if (info->si_code != BUS_ADRERR ||
	    mmap(page, PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS,
		 -1, 0) == MAP_FAILED) {
		sigaction(sig, &earlier, NULL);
		raise(sig);
	} else if (!__atomic_exchange_n(&has_warned, true, __ATOMIC_RELAXED)) {
		has_warned = file__write_all(STDERR_FILENO, WARNING, sizeof(WARNING) - 1);
	}
	errno = saved_errno;
}

static void install(void)
{
	const struct sigaction action = { .sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO };

	sigaction(SIGBUS, &action, &earlier);
}

void cut_files__survive(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, install);
}
