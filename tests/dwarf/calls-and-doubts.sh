#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: arch
test_description='what counts as one call of a function, and how a doubtful count is marked'
. "$(dirname "$0")/../lib/test.sh"

# rows PROBE COMMAND...: the table by function, on one line. The messages go to ./stderr.
rows() {
	perf-bpf trace --probe "$1" --by func -o table --summary summary.json -- "${@:2}" 2>stderr ||
		fail "$(cat stderr)" || return
	awk '$1 ~ /^[0-9]/ { print $2 "=" $1 }' table | sort | xargs
}

test_expect_success 'functions that start at one instruction each count, with their own values' '
	build_workload nested <<-\EOF &&
	volatile int z;
	static inline int op_inner(int x) { return z + x; }
	static inline int op_check(int x) { return op_inner(x + 1) + z; }
	__attribute__((noipa)) int op_get(int x) { return op_check(x + 1) * 2; }
	int main(void) { for (int i = 0; i < 10; i++) op_get(40); }
	EOF
	expect_eq "$(rows "exec=./nested;e=op_*" ./nested)" "op_check=10 op_get=10 op_inner=10" &&
	perf-bpf trace --probe "exec=./nested;e=op_* x" --by x -o table -- ./nested &&
	expect_eq "$(grep -cE "^ *10 +4[012]$" table)" 3
'

test_expect_success "a comparison that is hoisted above the caller's branch starts no call" '
	WORKLOAD_CC=clang build_workload hoisted <<-\EOF &&
	#include <stdlib.h>
	struct stack { long *bottom, *top; };
	volatile long sink;
	__attribute__((noinline)) int get(struct stack *s, int i) { return sink = i % 4; }
	__attribute__((noinline)) void store(struct stack *s, int at) { sink = at; }
	__attribute__((noinline)) void erase(struct stack *s, int at) { sink = -at; }
	static inline int slot(struct stack *s) { unsigned n = s->top - s->bottom; if (n <= 3) abort(); return n - 4; }
	static inline void op_put(struct stack *s) { int at = slot(s); *s->top = 1; store(s, at); sink = 1; }
	static inline void op_delete(struct stack *s) { int at = slot(s); *s->top = 2; erase(s, at); sink++; }
	__attribute__((noinline)) void step(struct stack *s, int i) { if (get(s, i)) op_put(s); else op_delete(s); }
	long room[9];
	struct stack stack = { room, room + 8 };
	int main(void) { for (int i = 0; i < 8; i++) step(&stack, i); }
	EOF
	expect_eq "$(rows "exec=./hoisted;e=op_*" ./hoisted | tr -d ?)" "op_delete=2 op_put=6"
'

test_expect_success 'the names that an assembler gives one function are one call' '
	cat >alias.s <<-\EOF &&
	.globl op_one, op_two
	.type op_one, @function; .type op_two, @function
	op_one: op_two: nop
	ret
	.size op_one, . - op_one; .size op_two, . - op_two
	.section .note.GNU-stack
	EOF
	build_workload alias alias.s <<<"void op_one(void), op_two(void); int main(void) { op_one(), op_two(); }" &&
	rows "exec=./alias;e=op_*" ./alias && expect_summary e sites=1 hits=2 &&
	perf-bpf probe -x libc -D getppid >sites && expect_eq "$(wc -l <sites)" 1
'

cat >split.c <<-\EOF
volatile long sink;
__attribute__((noinline)) void leaf(long n) { sink += n; }
__attribute__((noinline)) int work(int k)
{
	if (k > 100) { leaf(2); leaf(k); leaf(3); } else leaf(1);
	sink++;
	return k;
}
int main(int argc, char **argv) { for (int i = 0; i < 1000; i++) work(argc > 1 && i & 1 ? 200 : 1); }
EOF

for debug in -g -g0; do
	# clang splits functions only on x86.
	only_on x86 test_expect_success "the pieces into which clang splits a function are no calls, with $debug" '
		clang -O2 $debug -fbasic-block-sections=all -o blocks split.c &&
		nm blocks | expect_grep "work\.__part" - &&
		expect_eq "$(rows "exec=./blocks;e=work" ./blocks x)" work=1000 &&
		clang -O2 -fprofile-generate=raw -o training split.c && ./training &&
		llvm-profdata merge -o profile raw &&
		clang -O2 $debug -fprofile-use=profile -fsplit-machine-functions -o cold split.c &&
		nm cold | expect_grep "work\.cold" - &&
		expect_eq "$(rows "exec=./cold;e=work" ./cold x)" work=1000
	'
done

cat >job.cc <<-\EOF
#include <coroutine>
volatile long sink;
struct task {
	struct promise_type {
		task get_return_object() { return { std::coroutine_handle<promise_type>::from_promise(*this) }; }
		std::suspend_always initial_suspend() { return {}; }
		std::suspend_always final_suspend() noexcept { return {}; }
		void return_void() {}
		void unhandled_exception() {}
	};
	std::coroutine_handle<> handle;
};
__attribute__((noinline)) task job(int id)
{
	for (int i = 0; i < 3; i++) {
		sink = id;
		co_await std::suspend_always{};
	}
}
int main()
{
	for (int id = 0; id < 2; id++) {
		task own = job(id);
		while (!own.handle.done())
			own.handle.resume();
		own.handle.destroy();
	}
}
EOF

for compiler in 'g++ -O0 -g' 'g++ -O2 -g' 'g++ -O2' 'clang++ -O0 -g' 'clang++ -O2 -g' 'clang++ -O2'; do
	test_expect_success "nor are the resumptions of a coroutine, with $compiler" '
		$compiler -w -std=c++20 -o job job.cc &&
		expect_eq "$(rows "exec=./job;e=job" ./job)" job=2
	'
done

cat >folded.c <<-\EOF
volatile int sink;
static inline int op_twice(int x) { return 2 * x; }
void op_nothing(void) { }
#ifndef __clang__
void op_never(void) { sink = 0; }
#endif
__attribute__((noinline)) void op_real(int x) { sink = op_twice(x); }
int main(int argc, char **argv)
{
	op_real(argc);
	op_real(op_twice(21));
	op_nothing();
}
EOF

for compiler in gcc clang; do
	test_expect_success "calls that $compiler has folded away mark their function, and no other" '
		$compiler -O2 -g -o folded folded.c &&
		expect_eq "$(rows "exec=./folded;e=op_*" ./folded)" "op_real=2 op_twice=2?" &&
		expect_eq "$(jq -c ".events[0].doubtful" summary.json)" "[\"op_nothing\",\"op_twice\"]" &&
		expect_eq "$(grep -c ^warning stderr)" 1 &&
		expect_grep "(2 functions): op_twice, op_nothing; -v explains each" stderr
	'
done

test_expect_success 'JSON has the mark on those rows, and a count of several functions has it too' '
	clang -O2 -g -o folded folded.c &&
	perf-bpf trace --json --probe "exec=./folded;e=op_*" --by func -o rows.json -- ./folded &&
	expect_eq "$(jq -c "[.by.func, .doubtful]" rows.json | sort | xargs)" "[op_real,null] [op_twice,true]" &&
	perf-bpf trace --json --probe "exec=./folded;e=op_*" --count -o rows.json -- ./folded &&
	expect_eq "$(jq -c "[.count, .doubtful]" rows.json)" "[4,true]"
'

test_expect_success 'a return probe marks a function whose inlined instances it cannot see' '
	build_workload both <<-\EOF &&
	volatile int z;
	int op_both(int x) { return z = x; }
	__attribute__((noipa)) int op_real(int x) { return z = op_both(x) + 1; }
	int (*volatile pointer)(int) = op_both;
	int main(void) { op_real(1), pointer(2); }
	EOF
	expect_eq "$(rows "exec=./both;e=op_*%return" ./both)" "op_both=1? op_real=1"
'

test_expect_success 'the warnings of a large glob come once for each kind' '
	perf-bpf probe -x libc -D "e=pthread_* \$params" >sites 2>stderr &&
	expect_grep -E "reads as failed at some sites \([0-9]{2,} arguments\): " stderr &&
	test "$(grep -c ^warning stderr)" -le 8
'

test_expect_success '-v gives each reason' '
	clang -O2 -g -o folded folded.c &&
	perf-bpf probe -v -x ./folded -D "e=op_*" 2>stderr &&
	expect_grep "at op_nothing .*: nothing uses its code" stderr &&
	expect_grep "at op_twice .*: so little is left of it" stderr
'

test_expect_success 'a small function that a library exports is not doubted' '
	gcc -O2 -g -shared -fPIC -o libfolded.so folded.c &&
	perf-bpf probe -x ./libfolded.so -D op_nothing 2>stderr && expect_no_grep warning stderr
'

test_done
