#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: arch
test_description='return probes know their call'
. "$(dirname "$0")/../lib/test.sh"

test_setup '
	WORKLOAD_CC=g++ build_workload w -x c++ <<-\EOF
	#include <pthread.h>
	#include <setjmp.h>
	#include <string.h>
	#include <sys/wait.h>
	#include <unistd.h>
	#define FUNCTION extern "C" __attribute__((noipa, optimize("no-optimize-sibling-calls")))
	struct req { long len; char name[8]; };
	static jmp_buf out;
	FUNCTION long deep(long n) { volatile long below = n ? deep(n - 1) : -10; return below + 10; }
	FUNCTION long slow(struct req *r)
	{
		usleep(r->len); /* not a wait: the duration to measure */
		r->len = -1;
		strcpy(r->name, "gone");
		return 0;
	}
	FUNCTION long jump(long n) { if (n & 1) longjmp(out, 1); return n * 10; }
	FUNCTION long split(long n) { return fork(); }
	static void *recurse(void *) { return (void *)deep(20); }
	int main(int argc, char **)
	{
		struct req quick = { 0, "quick" }, late = { 400000, "late" };
		pthread_t threads[4];

		if (argc > 1)
			return !deep(99);
		for (auto &thread : threads) pthread_create(&thread, NULL, recurse, NULL);
		for (auto &thread : threads) pthread_join(thread, NULL);
		slow(&quick);
		slow(&late);
		for (volatile long i = 0; i < 6; i = i + 1)
			if (!setjmp(out))
				jump(i);
		if (!split(7))
			_exit(0);
		return wait(NULL) < 0;
	}
	EOF
'

test_expect_success 'each return has its own argument, in recursion and threads' '
	build_bpf p <<-\EOF &&
	SEC("exec=./w;deep%return n ret=$retval $duration")
	int p(void *ctx, int err, long n, long ret, long ns) { return !err && ret == 10 * n && ns > 0; }
	EOF
	perf-bpf record -e p.o --summary summary.json -- ./w 2>stderr &&
	expect_no_grep warning stderr &&
	expect_summary deep__return hits=84 kept=84 unmatched=0 &&
	expect_samples 4 deep__return " n=13 ret=130 duration=[1-9][0-9]*$"
'

test_expect_success 'recursion past what the kernel follows draws a warning' '
	perf-bpf record -q --probe "exec=./w;deep%return" -- ./w deeper 2>stderr &&
	expect_samples 64 deep__return &&
	expect_grep "more than 64 deep" stderr
'

test_expect_success 'arguments are as they were at the entry' '
	perf-bpf record --probe "exec=./w;slow%return r->len r->name:string \$duration" \
		--filter "\$duration >= 400ms && name == late" -- ./w &&
	expect_samples 1 slow__return " len=400000 name=\"late\" duration=[0-9]{9,}$" &&
	build_bpf p <<-\EOF &&
	struct args { char name[8]; unsigned long duration; };
	SEC("exec=./w;slow%return r->name:string") int p(void *ctx, struct args *a)
	{
		return a->name[0] == 113 && a->duration;
	}
	EOF
	perf-bpf record -e p.o -- ./w &&
	expect_samples 1 slow__return "name=\"quick\""
'

test_expect_success 'calls that are left by longjmp are counted, and spoil no other' '
	perf-bpf record --probe "exec=./w;jump%return n ret=\$retval" --summary summary.json -- ./w &&
	expect_eq "$(samples jump__return | sed "s/.*) //" | xargs)" "n=0 ret=0 n=2 ret=20 n=4 ret=40" &&
	expect_summary jump__return hits=3 unmatched=3
'

test_expect_success 'a return in a forked child has no entry, and says so' '
	perf-bpf record --probe "exec=./w;split%return n" --summary summary.json -- ./w 2>stderr &&
	expect_eq "$(samples split__return | sed "s/.*) //" | sort | xargs)" "n=(fault) n=7" &&
	expect_summary split__return hits=2 unmatched=1 failed_reads=1 &&
	expect_grep "1 return came without its entry, .* before a fork" stderr &&
	expect_no_probes
'

test_expect_success 'a probe in the C library spares a program that unwinds through it' '
	WORKLOAD_CC=g++ build_workload cancel -x c++ <<-\EOF &&
	#include <pthread.h>
	#include <stdio.h>
	#include <unistd.h>
	struct guard { ~guard() { puts("released"); } };
	static int ends[2];
	static void *reader(void *) { guard held; char byte; return (void *)read(ends[0], &byte, 1); }
	int main(void)
	{
		pthread_t thread;

		if (pipe(ends) || pthread_create(&thread, NULL, reader, NULL))
			return 1;
		pthread_cancel(thread);
		return pthread_join(thread, NULL);
	}
	EOF
	perf-bpf record --probe "exec=libc;read%return \$duration" -- ./cancel >out &&
	expect_eq "$(cat out)" released &&
	expect_error "has no return instruction" \
		perf-bpf record --probe "exec=libstdc++;__cxa_throw%return" -- ./cancel
'

test_setup 'a library that calls back' '
	build_workload libeach.so -shared -fPIC <<-\EOF
	#include <string.h>
	int each(int (*fn)(int), int n) { return fn(n) + 1; }
	int by_way_of(int (*fn)(int), int n) { return each(fn, n) * 2; }
	int last(int (*fn)(int), int n) { return fn(n); }
	int length(const char *text) { return strlen(text) + 1; }
	int pure(const char *text) { return length(text) * 2; }
	EOF
'

test_expect_success 'so does one in any library that calls back, behind a shell' '
	WORKLOAD_CC=g++ build_workload user -x c++ -Wl,--no-as-needed -L. -leach -Wl,-rpath,"$PWD" <<-\EOF &&
	#include <cstdlib>
	extern "C" int by_way_of(int (*fn)(int), int n), pure(const char *text);
	static int even(int n) { if (n % 2) throw n; return n; }
	static int refuse(const void *, const void *) { throw 0; }
	int main()
	{
		int pair[2] = { 1, 2 };

		for (int i = 1; i <= 4; i++)
			try { by_way_of(even, i); } catch (int) {}
		try { qsort_r(pair, 2, sizeof(int), (__compar_d_fn_t)refuse, 0); } catch (int) {}
		return pure("abc") != 8;
	}
	EOF
	perf-bpf record --probe "exec=./libeach.so;each%return r=\$retval" \
		--probe "exec=./libeach.so;by_way_of%return n" --probe "exec=./libeach.so;pure%return" \
		--probe "exec=./libeach.so;last%return" --probe "exec=libc;qsort_r%return" \
		-- sh -c ./user 2>stderr &&
	expect_samples 2 each__return " r=[35]$" &&
	expect_samples 2 by_way_of__return " n=[24]$" &&
	expect_samples 1 pure__return " <- " &&
	expect_grep "notice: .last. may call its user.s code" stderr &&
	expect_eq "$(grep -c "may call" stderr)" 1 &&
	perf-bpf record --dry-run --probe "exec=./libeach.so;last%return" -- ./user 2>stderr &&
	expect_grep "warning: if an exception.* passes through .last." stderr
'

test_expect_success 'a command that is alone with the library keeps the cheaper probe' '
	build_workload alone -Wl,--no-as-needed -L. -leach -Wl,-rpath,"$PWD" <<-\EOF &&
	int each(int (*fn)(int), int n);
	static int same(int n) { return n; }
	int main(void) { return each(same, -1); }
	EOF
	perf-bpf record --probe "exec=./libeach.so;each%return" -- ./alone &&
	expect_samples 1 each__return " <- "
'

test_expect_success 'a C function in a static program with exceptions is spared' '
	WORKLOAD_CC=g++ build_workload whole -x c++ -static <<-\EOF &&
	extern "C" __attribute__((noipa)) int each(int (*fn)(int), int n) { return fn(n) + 1; }
	static int even(int n) { if (n % 2) throw n; return n; }
	int main() { for (int i = 1; i <= 4; i++) try { each(even, i); } catch (int) {} }
	EOF
	perf-bpf record --probe "exec=./whole;each%return" -- ./whole &&
	expect_samples 2 each__return
'

test_expect_success 'so is one in a coroutine' '
	build_workload co <<-\EOF &&
	#include <ucontext.h>
	static ucontext_t top, task[2];
	static char stacks[2][65536];
	__attribute__((noipa)) int yield(int n) { return swapcontext(&task[n], &top) + n + 1; }
	static void body(int n) { for (;;) yield(n); }
	int main(void)
	{
		for (int i = 0; i < 2; i++) {
			getcontext(&task[i]);
			task[i].uc_stack = (stack_t){ stacks[i], 0, sizeof(stacks[i]) };
			makecontext(&task[i], (void (*)(void))body, 1, i);
		}
		for (int i = 0; i < 6; i++)
			swapcontext(&top, &task[i & 1]);
	}
	EOF
	perf-bpf record --probe "exec=./co;yield%return n ret=\$retval" -- ./co &&
	expect_eq "$(samples yield__return | sed "s/.*) //" | xargs)" \
		"n=0 ret=1 n=1 ret=2 n=0 ret=1 n=1 ret=2"
'

test_expect_success 'a signal handler on an alternate stack may call a function with a return probe' '
	build_workload alt <<-\EOF &&
	#include <pthread.h>
	#include <signal.h>
	#include <unistd.h>
	static volatile int calls;
	__attribute__((noipa)) int note(void) { return (int)write(1, "", 0) + ++calls; }
	__attribute__((noipa)) int interrupted(void) { return raise(SIGUSR1) + calls; }
	static void handle(int sig) { note(); }
	static void *run(void *stack)
	{
		sigaltstack(&(stack_t){ stack, 0, 65536 }, NULL);
		return (void *)(long)(interrupted() + interrupted());
	}
	int main(void)
	{
		char stack[65536];
		pthread_t thread;

		sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handle, .sa_flags = SA_ONSTACK }, NULL);
		return pthread_create(&thread, NULL, run, stack) || pthread_join(thread, NULL);
	}
	EOF
	perf-bpf record --probe "exec=./alt;note%return" --probe "exec=./alt;interrupted%return" \
		--probe "exec=libc;write%return" --probe "exec=libc;raise%return" -- ./alt 2>stderr &&
	expect_no_grep "alternate stack" stderr &&
	expect_samples 2 note__return && expect_samples 2 interrupted__return &&
	expect_samples 2 write__return && expect_samples 2 raise__return
'

test_expect_success 'a call that ends in a tail call keeps its own entry' '
	build_workload tail <<-\EOF &&
	__attribute__((noipa)) long step_inner(long n) { return n * 10; }
	__attribute__((noipa)) long step_outer(long n) { return step_inner(n + 1); }
	int main(void) { return step_outer(1) + step_outer(5) != 80; }
	EOF
	for multi in no $(has_uprobe_links && echo yes); do
		perf-bpf record --probe "multi=$multi;exec=./tail;s=step_*%return n ret=\$retval" \
			--summary summary.json -- ./tail &&
		expect_eq "$(samples s__return | sed "s/.*) //" | xargs)" \
			"n=2 ret=20 n=1 ret=20 n=6 ret=60 n=5 ret=60" &&
		expect_summary s__return unmatched=0 || return 1
	done
'

test_expect_success 'nor is a return address hidden from dlsym or backtrace' '
	build_workload look <<-\EOF &&
	#define _GNU_SOURCE
	#include <dlfcn.h>
	#include <execinfo.h>
	#include <stdio.h>
	__attribute__((noipa)) void *next(const char *name) { return dlsym(RTLD_NEXT, name); }
	__attribute__((noipa)) int depth(void) { void *frames[30]; return backtrace(frames, 30); }
	int main(void) { printf("%d %d\n", depth(), next("puts") != NULL); }
	EOF
	expect_error "hiding its return address" perf-bpf record --probe "exec=./look;next%return" -- ./look &&
	perf-bpf record --probe "exec=./look;depth%return" -- ./look >out &&
	expect_eq "$(cat out)" "$(./look)" &&
	expect_samples 1 depth__return &&
	plt=$(readelf -SW look | sed -n "s/.* \.plt  *PROGBITS  *[0-9a-f]* \([0-9a-f]*\) .*/\1/p") &&
	expect_error "PLT stub" perf-bpf record --probe "exec=./look;$(printf 0x%x $((0x$plt + 36)))" -- ./look
'

test_done
