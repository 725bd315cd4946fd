#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='profile: whole stacks without frame pointers'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/profile.sh"

write_workload_header

test_setup '
	build_workload five <<-\EOF
	#include "work.h"
	FRAME void e(void) { fault(); }
	FRAME void d(void) { volatile char pad[70000]; pad[0] = 1; e(); }
	FRAME void c(int n) { volatile char vla[n]; vla[0] = 1; d(); }
	FRAME void b(int n) { volatile char x[n] __attribute__((aligned(64))); volatile _Alignas(64) int y = 1; x[0] = y; c(n); }
	FRAME void a(void) { b(100); }
	int main(void) { for (int i = 0; i < 1000; i++) { a(); if (!i) await_rounds(3); } }
	EOF
'

test_expect_success 'five levels at -O2, each sample counted once' '
	faults ./five &&
	expect_grep -x "five;$MAIN;a;b;c;d;e;touch 1000" out.folded &&
	expect_whole 100 &&
	expect_eq "$(total finished_in_user_space)" 0 &&
	expect_between 1 "$(total stacks_sent)" 300
'

NO_TABLES='-fno-asynchronous-unwind-tables -fno-unwind-tables'
case $TEST_ARCH in
x86) HARDENED='-fcf-protection -Wl,-z,ibtplt' ;;
arm64) HARDENED='-mbranch-protection=standard -fomit-frame-pointer' ;;
esac

for flags in '-O0' '-static' '-no-pie' '-fuse-ld=lld' "$HARDENED" "$NO_TABLES" "$NO_TABLES -gz" \
	"-g0 $NO_TABLES -fno-omit-frame-pointer -O0"; do
	test_expect_success "built with $flags" '
		build_workload other $flags <five.c &&
		faults ./other &&
		expect_eq "$(weight "^other;_start;[^;]*;[^;]*;main;a;b;c;d;e;touch$")" 1000 &&
		expect_whole 98
	'
done

test_expect_success '.debug_frame and symbols in a separate file' '
	build_workload split $NO_TABLES <five.c &&
	objcopy --only-keep-debug split split.debug &&
	objcopy --strip-all --add-gnu-debuglink=split.debug split &&
	faults ./split &&
	expect_grep -x "split;$MAIN;a;b;c;d;e;touch 1000" out.folded
'

test_expect_success 'without symbols, a function is called by its address' '
	strip -o bare five &&
	address=$(nm five | sed -n "s/^0*\(.*\) t touch$/\1/p") &&
	faults ./bare &&
	expect_eq "$(weight "^bare;[^[]*;bare[+]0x$address$")" 1000
'

test_expect_success 'a cut stack says so, and the summary names the file' '
	build_workload blind -g0 $NO_TABLES -fomit-frame-pointer <<-\EOF &&
	#include "work.h"
	#ifdef __x86_64__
	#define HIDE_FRAME() asm volatile("mov $1, %%ebp" ::: "rbp")
	#define SHOW_FRAME()
	#else
	#define HIDE_FRAME() asm volatile("mov x9, sp; mov sp, x9" ::: "x9")
	#define SHOW_FRAME() HIDE_FRAME()
	#endif
	int main(void) { for (int i = 0; i < 100; i++) { HIDE_FRAME(); fault(); SHOW_FRAME(); } }
	EOF
	faults ./blind 2>stderr &&
	expect_eq "$(weight "^blind;[[]truncated[]];(touch;)?main(;touch)?$")" 100 &&
	expect_grep "samples cut at $PWD/blind$" stderr &&
	expect_eq "$(total "cuts[0].at")" "$PWD/blind"
'

test_setup 'stacks of several kinds' '
	build_workload mixed <<-\EOF
	#include "work.h"
	#include <pthread.h>
	#include <signal.h>
	#include <sys/wait.h>
	FRAME int compare(const void *a, const void *b) { fault(); return 0; }
	FRAME void handler(int sig) { fault(); }
	FRAME void raiser(int sig) { raise(sig); }
	FRAME void *thread(void *arg) { fault(); return arg; }
	FRAME void child(void) { fault(); }
	int main(void)
	{
		stack_t stack = { malloc(65536), 0, 65536 };
		struct sigaction action = { .sa_handler = handler, .sa_flags = SA_ONSTACK };
		int pair[2] = { 0 };
		pthread_t id;

		qsort(pair, 2, sizeof(int), compare);
		signal(SIGUSR1, handler);
		raiser(SIGUSR1);
		await_rounds(3);
		sigaltstack(&stack, 0);
		sigaction(SIGUSR2, &action, 0);
		raiser(SIGUSR2);
		pthread_create(&id, 0, thread, 0);
		pthread_join(id, 0);
		if (!fork())
			child();
		wait(0);
	}
	EOF
'

test_expect_success 'a qsort callback, signal handlers on both stacks, a thread and a fork' '
	faults ./mixed &&
	expect_eq "$(weight "^mixed;$MAIN;.*qsort.*;compare;touch$")" 1 &&
	expect_eq "$(weight "^mixed;$MAIN;raiser;raise;.*;$SIGRETURN;handler;touch$")" 2 &&
	expect_eq "$(weight "^mixed;$THREAD;thread;touch$")" 1 &&
	expect_stacks ";child;touch" "^mixed;$MAIN;child;touch$" &&
	expect_whole 100
'

test_expect_success 'samples in prologues, the PLT, the vDSO and the kernel' '
	for linker in bfd lld; do
		build_workload calls -fuse-ld=$linker -DSLOWDOWN=$SLOWDOWN <<-\EOF &&
		#include "work.h"
		FRAME long small(long a, long b, long c) { struct timespec t; clock_gettime(CLOCK_MONOTONIC, &t); return a * b + c + t.tv_nsec; }
		FRAME void enter(void) { getppid(); }
		int main(void) { for (int n = 0; n < 30 || clock() < 200000 * SLOWDOWN; n++) for (int i = 0; i < 1000; i++) { small(i, i, i); if (i % 8 == 0) enter(); } }
		EOF
		profile -e cpu-clock -F $((9999 / SLOWDOWN)) ./calls &&
		expect_stacks ";small" "^calls;$MAIN;small(;|$)" &&
		expect_stacks ";small;clock_gettime;" "^calls;$MAIN;small;" &&
		expect_stacks "$DO_SYSCALL.*getppid" "^calls;$MAIN;enter;getppid;$SYSCALL_ENTRY" &&
		expect_whole 99 || return 1
	done
'

test_setup 'a recursion' '
	build_workload deep <<-\EOF
	#include "work.h"
	FRAME void down(int n) { if (n > 1) down(n - 1); else fault(); }
	int main(int argc, char **argv) { down(atoi(argv[1])); }
	EOF
'

test_expect_success 'a stack of 1,024 frames is whole, and one more is cut' '
	faults ./deep 1019 &&
	expect_eq "$(grep -E "^deep;$MAIN;(down;)+touch 1$" out.folded | tr ";" "\n" | wc -l)" 1025 &&
	faults ./deep 1020 &&
	expect_eq "$(grep "^deep;.truncated.;__libc.*;touch 1$" out.folded | tr ";" "\n" | wc -l)" 1026 &&
	expect_eq "$(total "cuts[0].at")" "[more than 1024 frames]"
'

test_expect_success 'user space finishes a stack just as BPF does' '
	for command in ./five ./mixed "./deep 1019" "./deep 1020"; do
		faults $command && grep ";touch " out.folded >by-bpf &&
		faults env $command && grep ";touch " out.folded >by-both &&
		test "$(total finished_in_user_space)" -gt 0 &&
		test_cmp by-bpf by-both || return 1
	done
'

test_expect_success '65,536 distinct stacks and a small map' '
	build_workload many <<-\EOF &&
	#include "work.h"
	void step(int bits, int left);
	FRAME void o(int bits, int left) { step(bits, left); }
	FRAME void l(int bits, int left) { step(bits, left); }
	inline __attribute__((always_inline)) void step(int bits, int left)
	{
		if (!left) { fault(); fault(); } else (bits & 1 ? l : o)(bits >> 1, left - 1);
	}
	int main(void) { for (int i = 0; i < 65536; i++) { step(i, 16); if (i % 2048 == 0) await_rounds(1); } }
	EOF
	faults --map-entries 1000 ./many &&
	grep -E ";main(;[ol]){16};touch " out.folded >found &&
	expect_no_grep -v " [12]$" found &&
	expect_between $((131072 - $(total lost))) "$(weight . found)" 131072 &&
	test "$(total lost)" -lt 65536
'

test_expect_success 'a hundred short processes, and a library that comes and goes' '
	build_workload libplugin.so -shared -fPIC <<-\EOF &&
	#include "work.h"
	FRAME void plugin(void) { fault(); }
	EOF
	build_workload host <<-\EOF &&
	#include <dlfcn.h>
	int main(void)
	{
		void *library = dlopen("./libplugin.so", RTLD_LAZY);
		((void (*)(void))dlsym(library, "plugin"))();
		return dlclose(library);
	}
	EOF
	faults sh -c "for i in \$(seq 100); do ./host; done" &&
	expect_eq "$(weight "^host;$MAIN;plugin;touch$")" 100 &&
	expect_whole 100
'

test_expect_success 'python3 and its children' '
	profile -F $((4999 / SLOWDOWN)) python3 -c "
import subprocess
for _ in range(20): subprocess.run([\"gzip\"], input=bytes(100000), stdout=subprocess.DEVNULL)" &&
	expect_whole 99 &&
	expect_stacks "^python3;.*Py_BytesMain" "^python3;(.truncated.;)?_start;__libc_start_main;" &&
	expect_grep "^gzip;" out.folded
'

test_expect_success 'time spent 3:1 is measured so' '
	build_workload ratio <<-\EOF &&
	#include "work.h"
	FRAME void three(void) { spin(150); }
	FRAME void one(void) { spin(50); }
	int main(void) { for (int i = 0; i < 3; i++) { three(); one(); } }
	EOF
	profile -F $((4999 / SLOWDOWN)) ./ratio &&
	expect_between 260 $((100 * $(weight ";three;") / $(weight ";one;"))) 345
'

# Both give the file and the offset of each frame's instruction, from the leaf.
libdw_frames() {
	eu-stack -b -m -n 0 -p "$1" | sed -n 's/^ *\[[0-9a-f]*\]@0x[0-9a-f]*+0x//p'
}

# perf 6.1 prints offsets in files. 6.12 prints our addresses, whose high half tells the file.
our_frames() {
	perf script -i out.data -F ip --no-inline --max-stack 1024 |
		awk 'length($1) == 16 && /ffff/ { next } NF { print $1; seen = 1 } !NF && seen { exit }' |
		sed -E 's/^.+(.{8})$/\1/; s/^0+//'
}

test_expect_success 'libdw finds the same frames in python3' '
	build_workload libstop.so -shared -fPIC <<-\EOF &&
	#include <unistd.h>
	void stop(void) { write(1, "ready\n", 6); for (;;) ; }
	EOF
	cat >nest.py <<-\EOF &&
	import ctypes
	def nest(n):
	    return sorted([n], key=lambda n: nest(n - 1) if n else ctypes.CDLL("./libstop.so").stop())
	nest(40)
	EOF
	{ python3 nest.py >ready & } &&
	pid=$! &&
	test_when_finished "kill $pid" &&
	wait_until test -s ready &&
	profile -o out.data -p $pid await cpu $pid 50 &&
	libdw_frames $pid >expected &&
	our_frames >actual &&
	test "$(wc -l <expected)" -gt 200 &&
	test_cmp expected actual
'

test_done
