# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Workloads for the task's values, paths and lists, on the host and in guests. Each passes what the
# kernel or the compiler says is true, as "want", to the function that is probed.

# fields JQ-FILTER: that of the fields of each line of ./out, which is JSON.
fields() {
	jq -c "select(.fields) | .fields | $1" out
}

# expect_wanted N FIELD...: N lines of ./out have a "want", and each of those fields equals it.
expect_wanted() {
	local field
	for field in "${@:2}"; do
		expect_eq "$field: $(fields "select(.want and .$field != .want)")" "$field: " || return
	done
	expect_eq "$(fields "select(.want)" | wc -l)" "$1"
}

# ./files calls show() and fcntl(F_GETFD) for NR_FILES descriptors, and odd() for the hard cases.
NR_FILES=17
build_files() {
	build_workload files -D_GNU_SOURCE <<-'EOF'
	#include <assert.h>
	#include <fcntl.h>
	#include <sched.h>
	#include <stdio.h>
	#include <string.h>
	#include <sys/eventfd.h>
	#include <sys/mman.h>
	#include <sys/mount.h>
	#include <sys/socket.h>
	#include <sys/stat.h>
	#include <sys/syscall.h>
	#include <unistd.h>
	static int fds;
	__attribute__((noipa)) void show(int fd, const char *want) { syscall(SYS_fcntl, fd, F_GETFD, want); }
	__attribute__((noipa)) void odd(int fd) { }
	static int judge(int fd)
	{
		char number[16], want[4096] = "";

		sprintf(number, "%d", fd);
		assert(readlinkat(fds, number, want, sizeof(want) - 1) > 0);
		show(fd, want);
		return fd;
	}
	static int descend(int levels, int length)
	{
		char name[256] = "";

		for (int i = 0; i < levels; i++) {
			memset(name, 'a' + i % 26, length);
			assert(!mkdir(name, 0700) && !chdir(name));
		}
		return open(".", O_RDONLY);
	}
	int main(void)
	{
		int pipes[2], fd;

		assert(!unshare(CLONE_NEWNS) && !mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
		fds = open("/proc/self/fd", O_PATH);
		mkdir("m", 0700);
		assert(!mount("", "m", "tmpfs", 0, "") && !chdir("m") && !pipe(pipes));
		assert(!mkdir("in", 0700) && !mkdir("bound", 0700) && !mount("in", "bound", NULL, MS_BIND, NULL));
		judge(open("/", O_RDONLY));
		judge(open("/proc/self/status", O_RDONLY));
		judge(open("bound", O_RDONLY));
		fd = judge(creat("bound/a \"b\"\n", 0600));
		unlink("in/a \"b\"\n");
		judge(fd);
		judge(open(".", O_TMPFILE | O_RDWR, 0600));
		judge(pipes[1]);
		judge(socket(AF_UNIX, SOCK_STREAM, 0));
		judge(eventfd(0, 0));
		judge(memfd_create("shared", 0));
		judge(syscall(SYS_pidfd_open, getpid(), 0));
		judge(open("/proc/self/ns/uts", O_RDONLY));
		fd = judge(dup2(open("/dev/null", O_RDONLY), 900));
		assert(!chroot("."));
		judge(fd);
		judge(open("/", O_RDONLY));
		judge(descend(15, 255));
		odd(descend(2, 255));
		assert(!chdir("/"));
		judge(descend(50, 1));
		odd(descend(20, 1));
		assert(!chdir("/in"));
		odd(AT_FDCWD);
		odd(800);
		odd(1 << 30);
		odd(-1);
	}
	EOF
}

# build_errors NAME [OPT...]: two threads call fail() and, with -lother, other().
build_errors() {
	build_workload "$@" <<-'EOF'
	#include <errno.h>
	#include <pthread.h>
	static __thread char own[100] = { 1 };
	void other(int want) __attribute__((weak));
	__attribute__((noipa)) void fail(int want) { if (other) other(want + own[want] - own[want + 1]); }
	static void *work(void *number) { fail(errno = (long)number); return NULL; }
	int main(void)
	{
		pthread_t thread;

		pthread_create(&thread, NULL, work, (void *)EPIPE);
		pthread_join(thread, NULL);
		work((void *)ENOENT);
	}
	EOF
}

# In ./calls, each of callee()'s two calls ends with truth(), which has its return address.
build_calls() {
	build_workload calls -no-pie <<-'EOF'
	#include <sys/sdt.h>
	#include <unistd.h>
	#define PROBED __attribute__((noipa))
	static volatile int sink;
	PROBED void truth(void *want) { }
	PROBED int callee(int n)
	{
		volatile char room[n];

		room[0] = sink;
		sink = n;
		DTRACE_PROBE(calls, middle);
		truth(__builtin_return_address(0));
		return room[0] + n;
	}
	static inline __attribute__((always_inline)) void inlined(void) { sink++; }
	PROBED __attribute__((noreturn)) void leave(void) { _exit(0); }
	PROBED int first(void) { return callee(10) + 1; }
	PROBED void second(void) { callee(100); inlined(); leave(); }
	int main(void) { first(); second(); }
	EOF
}

# $caller is what the compiler says, also where a return probe of this run or of another hides it.
# shellcheck disable=SC2016 # These are perf-bpf's variables.
expect_user_callers() {
	local want returns=(-x ./calls --probe 'callee%return c=$caller:x64')
	local probes=(-x ./calls --probe 'callee c=$caller:x64' --probe '%calls:middle c=caller:x64'
		--probe "calls.c:$(grep -n 'sink = n' calls.c | cut -d: -f1) c=\$caller:x64")

	perf-bpf trace --json -o out "${probes[@]}" --probe 'truth c=want' -- ./calls &&
		want=$(fields .c | uniq -c | sed -n 's/^ *4 //p') && expect_eq "$(wc -l <<<"$want")" 2 &&
		perf-bpf trace --json -o out "${returns[@]}" "${probes[@]}" -- ./calls &&
		expect_eq "$(fields .c | uniq -c | sed -n 's/^ *4 //p')" "$want" &&
		perf-bpf trace -o other "${returns[@]}" -- \
			perf-bpf trace --json -o out "${probes[@]}" -- ./calls &&
		expect_eq "$(fields .c | uniq -c | sed -n 's/^ *3 //p')" "$want"
}

# ./words calls run() with lists, one of whose strings is on a page that it has not touched.
build_words() {
	build_workload words <<-'EOF'
	#include <string.h>
	static const char far[1 << 20] = { [1 << 19] = 'f', 'a', 'r' };
	__attribute__((noipa)) void run(const char **argv) { }
	int main(void)
	{
		static const char *many[200];
		static char large[5000];

		run((const char *[]){ "cc", "-o", "a b", "", far + (1 << 19), NULL });
		run((const char *[]){ NULL });
		run(NULL);
		run((const char *[]){ "good", (char *)8, "lost", NULL });
		for (int i = 0; i < 129; i++) {
			many[i] = "w";
			if (i >= 127)
				run(many);
		}
		run((const char *[]){ "x", memset(large, 'y', sizeof(large) - 1), NULL });
	}
	EOF
}
