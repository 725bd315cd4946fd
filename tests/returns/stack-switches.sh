#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: arch
test_description='return probes in programs that switch stacks'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/returns.sh"

expect_coroutines() {
	expect_rows "$1;co_*%return" "5 co_enter" "4 co_leave" -- "${@:2}"
}

test_setup '
	write_coroutines
'

for way in OWN UCONTEXT LONGJMP; do
	for flags in -O0 -O2 '-O2 -static'; do
		test_expect_success "coroutines by $way, with $flags" '
			gcc $flags -g -U_FORTIFY_SOURCE -D$way coroutines.c -o co &&
			expect_coroutines ./co ./co &&
			expect_quiet
		'
	done
done

test_expect_success 'coroutines by boost.context' '
	cp /usr/lib/$MULTIARCH/libboost_context.so.1.* boost.so &&
	gcc -O2 -DBOOST coroutines.c -o co boost.so -Wl,--allow-shlib-undefined &&
	expect_coroutines ./co ./co
'

test_setup 'the switch in a library' '
	gcc -shared -fPIC switch.c -o libswitch.so
'

test_expect_success 'the switch may be in a library, and the program behind a shell' '
	gcc -O2 -DELSEWHERE coroutines.c -o co -L. -lswitch -Wl,-rpath,"$PWD" &&
	expect_coroutines ./co sh -c ./co
'

test_expect_success 'the switch itself can have a return probe' '
	gcc -O2 -DELSEWHERE coroutines.c -o co -L. -lswitch -Wl,-rpath,"$PWD" &&
	expect_rows "./libswitch.so;sw%return" "10 sw" -- ./co
'

test_expect_success 'each return has the argument of its own call' '
	gcc -O2 -g -DOWN coroutines.c -o co &&
	perf-bpf trace --probe "exec=./co;co_*%return n r=\$retval" -o lines --summary summary.json -- ./co &&
	expect_eq "$(grep -o "n=.*" lines | xargs)" "$(echo n=0 r=200 n=0 r=100 n=1 r=201 n=1 r=101 \
		n=2 r=202 n=2 r=102 n=3 r=203 n=3 r=103 n=4 r=204)" &&
	expect_summary co___return hits=9 unmatched=1
'

test_expect_success 'also when a coroutine resumes on another thread' '
	build_workload migrate -pthread <<-\EOF &&
	#include <pthread.h>
	#include <ucontext.h>
	static ucontext_t outer, inner;
	static char stack[65536];
	__attribute__((noipa)) long suspend(long n) { swapcontext(&inner, &outer); return n + 100; }
	static void body(void) { for (long n = 0;; n++) suspend(n); }
	static void *resume(void *arg) { swapcontext(&outer, &inner); return arg; }
	int main(void)
	{
		pthread_t thread;

		getcontext(&inner);
		inner.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
		makecontext(&inner, body, 0);
		for (int i = 0; i < 3; i++)
			if (pthread_create(&thread, NULL, resume, NULL) || pthread_join(thread, NULL))
				return 1;
	}
	EOF
	perf-bpf trace --probe "exec=./migrate;suspend%return n r=\$retval" -o lines -- ./migrate &&
	expect_eq "$(grep -o "n=.*" lines | xargs)" "n=0 r=100 n=1 r=101"
'

test_setup 'functions that end in tail calls' '
	cat coroutines.c - >tails.c <<-\EOF &&
	FUNCTION long by_name(long n) { return co_enter(n + 1); }
	FUNCTION long by_pointer(long (*fn)(long), long n) { return n ? fn(n) : 0; }
	FUNCTION int by_library(long n) { co_enter(n); return puts("library"); }
	FUNCTION long plain(long n) { return n + 1; }
	__attribute__((destructor)) static void more(void)
	{
		printf("%ld\n", by_name(1) + by_name(2) + by_pointer(co_enter, 0) + by_pointer(co_enter, 1));
		by_library(plain(plain(0)));
	}
	EOF
	gcc -O2 -g -DOWN tails.c -o tails
'

test_expect_success 'a tail call is followed, and one through a pointer is marked' '
	expect_rows "./tails;[bcp][yol][_a]*%return" "2 by_name" "1? by_pointer" "1 by_library" \
		"9 co_enter" "8 co_leave" "2 plain" -- ./tails &&
	expect_grep "warning: .by_pointer. may end by jumping" stderr
'

test_expect_success 'a function that cannot reach the switch keeps the cheaper probe' '
	perf-bpf probe -x ./tails -D plain%return >lines &&
	expect_eq "$(cut -c1 lines)" r
'

test_setup 'a Ruby script' '
	cat >fiber.rb <<-\EOF &&
	fiber = Fiber.new { (1..5).each { |i| Fiber.yield i }; :done }
	(1..6).each { p fiber.resume }
	EOF
	library=$(ldd /usr/bin/ruby | awk "/libruby/ { print \$3 }")
'

test_expect_success 'Ruby with a Fiber' '
	expect_rows "$library;rb_fiber_[ry]*_kw%return" "6 rb_fiber_resume_kw" "5 rb_fiber_yield_kw" \
		-- ruby --disable-gems fiber.rb
'

# Only some builds export the interpreter's own loop.
test_expect_success 'its blocks and its interpreter return as often as they are entered' '
	ruby --disable-gems fiber.rb >want &&
	for name in rb_yield $(nm -D "$library" | grep -ow rb_vm_exec); do
		perf-bpf trace --count -o table --summary summary.json --probe "exec=$library;$name" \
			--probe "exec=$library;$name%return" -- ruby --disable-gems fiber.rb >got &&
		test_cmp want got &&
		test "$(summary_field $name hits)" -ge 11 &&
		expect_summary ${name}__return hits="$(summary_field $name hits)" || return 1
	done
'

test_expect_success 'Python with greenlets, which share one stack by copying it' '
	cat >green.py <<-\EOF &&
	from greenlet import getcurrent, greenlet
	main = getcurrent()
	def work(name):
	    for i in range(5):
	        print(name, sorted([i], key=lambda n: main.switch() or n))
	workers = [greenlet(lambda name=name: work(name)) for name in "abc"]
	while any(not worker.dead for worker in workers):
	    for worker in workers:
	        worker.switch()
	EOF
	/usr/bin/python3 green.py >want &&
	perf-bpf trace --count -o table --summary summary.json \
		--probe "exec=/usr/bin/python3;in=_PyEval_EvalFrameDefault" \
		--probe "exec=/usr/bin/python3;out=_PyEval_EvalFrameDefault%return \$duration" \
		-- /usr/bin/python3 green.py >got &&
	test_cmp want got &&
	test "$(summary_field in hits)" -gt 15 &&
	expect_summary out__return hits="$(summary_field in hits)" unmatched=0
'

test_expect_success 'where the switch is loaded later, only a tail call by pointer is at risk' '
	gcc -O2 -DLOADED coroutines.c -o late &&
	expect_coroutines ./late ./late &&
	perf-bpf record --dry-run --probe "exec=./late;via_*%return" -- ./late 2>stderr &&
	expect_grep "notice: a return probe will abort the program if .* (2 functions)" stderr
'

test_expect_success 'a death that a return probe can cause is explained' '
	WORKLOAD_CC=g++ build_workload thrower -x c++ <<-\EOF &&
	extern "C" __attribute__((noipa)) void via(void (*fn)()) { fn(); }
	int main() { try { via([] { throw 1; }); } catch (int) {} }
	EOF
	test_expect_code 134 perf-bpf record --probe uretprobe/./thrower:via -- ./thrower 2>stderr &&
	expect_grep "warning: the command died of SIGABRT, which the return probe" stderr
'

test_done
