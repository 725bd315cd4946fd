# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# For tests of files that are damaged, huge, or another user's. Source it after test.sh.

OTHER_UID=54321

as_other() {
	setpriv --reuid=$OTHER_UID --regid=$OTHER_UID --clear-groups "$@"
}

# bounded COMMAND...: in 500 MB of address space and 10 s of CPU time, or 100 s under emulation.
# A wait ends in status 137.
bounded() {
	(ulimit -v 500000 -t "10${GUEST_NAME:+0}" && MALLOC_ARENA_MAX=1 exec timeout -s KILL 120 "$@")
}

# waiter.c runs work() every few milliseconds, once it has said so.
write_waiter() {
	cat >waiter.c <<-\EOF
		#include <stdio.h>
		#include <unistd.h>
		struct job { long id, size, spare[4]; struct job *next; } job;
		static inline __attribute__((always_inline)) void inner(void)
		{
			for (volatile int i = 0; i < 300000; i++) ;
		}
		__attribute__((noipa)) void work(struct job *j, int amount) { inner(); j->id += amount; }
		int main(int argc, char **argv)
		{
			if (argc > 1 && chroot(argv[1]))
				return 1;
			puts("up");
			fflush(stdout);
			for (;; usleep(1000))
				work(&job, 1);
		}
	EOF
}

# start COMMAND...: it runs as $pid until the test ends. It must print something once it is ready.
start() {
	rm -f up
	"$@" >up &
	pid=$!
	test_when_finished "kill $pid"
	wait_until -t 30 test -s up
}
