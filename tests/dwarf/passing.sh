#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: arch ci
test_description='values that only the calling convention can find'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/probe.sh"

cat >passed.c <<-\EOF
#define KEEP __attribute__((noinline))
struct large { long a; const char *text; int list[3]; };
struct floats { float x, y; };
struct mixed { float x; int n; };
volatile long one = 1, sink;
KEEP long busy(long n) { for (int i = 0; i < 3; i++) sink += n * one; return n; }
/* Nothing is left of the address when this returns, and the inner calls have others. */
KEEP struct large nested(long n)
{
	struct large inner = n ? nested(n - 1) : (struct large){ 0 };

	return (struct large){ busy(inner.a + 10), "text", { 1, 2, n } };
}
KEEP struct large passes_on(long n) { return nested(n - 7); }
static KEEP struct large own(long n) { return (struct large){ busy(n), "own" }; }
KEEP struct floats floats(void) { return (struct floats){ one, 2 }; }
KEEP struct mixed mixed(void) { return (struct mixed){ one, 3 }; }
KEEP void many(long a, double b, long c, long d, long e, long f, long g, long h, long i, char j, short k)
{
	sink = a + b + c + d + e + f + g + h + i + j + k;
}
int main(void)
{
	long n = one;

	sink = nested(n).a + passes_on(7 * n).a + own(5 * n).a + own(6 * n).a;
	sink = floats().x + mixed().n;
	many(n, n, n, n, n, n, n, n, 9 * n, -56 * n, -11 * n);
}
EOF

SQ=\'

for compiler in 'gcc -O2' 'clang -O0'; do
	test_expect_success "results in memory and arguments on the stack, with $compiler" '
		$compiler -g -o passed passed.c &&
		record_probes ./passed "nested%return \$retval.a \$retval.list[2] raw=+0(\$retval):s64" \
			"passes_on%return \$retval.text:string" "mixed%return \$retval.n" \
			"many i j=(int)j k eighth=\$arg8:s64 last=\$arg10:s16 cast=(int)(char)200 quoted=j==${SQ}\\xc8${SQ}" -- ./passed &&
		expect_fields nested__return "a=10 list=0 raw=10" "a=20 list=1 raw=20" "a=10 list=0 raw=10" &&
		expect_fields passes_on__return "text=\"text\"" &&
		expect_fields mixed__return n=3 &&
		expect_fields many "i=9 j=$(per_arch -56 200) k=-11 eighth=9 last=-11 cast=$(per_arch -56 200) quoted=1" &&
		expect_error "floating-point register" perf-bpf probe -x ./passed -D "floats%return \$retval.y"
	'
done

test_expect_success 'a large struct after one that an attribute aligns' '
	build_workload aligned -O0 -w <<-\EOF &&
	struct by_member { _Alignas(16) long a; long b; };
	struct by_itself { long a, b; } __attribute__((aligned(16)));
	struct by_part { struct by_itself part; };
	struct packed { struct by_itself part; } __attribute__((packed));
	typedef struct by_itself __attribute__((aligned(8))) lowered;
	struct by_typedef { lowered part; };
	struct large { long n, rest[3]; };
	#define TAKES(type) void takes_##type(long a, struct type s, struct large l) { }
	TAKES(by_member) TAKES(by_itself) TAKES(by_part) TAKES(packed) TAKES(by_typedef)
	#define CALL(type, n) takes_##type(1, (struct type){}, (struct large){ n });
	int main(void) { CALL(by_member, 5) CALL(by_itself, 6) CALL(by_part, 7) CALL(packed, 8) CALL(by_typedef, 9) }
	EOF
	record_probes ./aligned "takes=takes_* l.n" -- ./aligned &&
	expect_fields takes n=5 n=6 n=7 n=8 n=9
'

test_expect_success 'a result of which clang returns only the word that is used, or none' '
	cat >words.c <<-\EOF &&
	struct pair { long a, b; };
	volatile long sink;
	#define MAKES(f) SCOPE __attribute__((noinline)) struct pair f(long n) { sink = n; return (struct pair){ n + 1, n * 3 }; }
	MAKES(first) MAKES(second) MAKES(both) MAKES(escapes)
	SCOPE __attribute__((noinline)) long ignored(long n) { sink = n; return n * 5; }
	#define FUNCTION SCOPE __attribute__((noinline))
	FUNCTION long handed_on(long n) { sink = n; return n * 5; }
	FUNCTION long hands_on(long n) { sink = n; return handed_on(n + 1); }
	FUNCTION long taken(long n) { sink = n; return n * 7; }
	FUNCTION long gives(long n) { sink = n; return taken(n + 1); }
	FUNCTION struct pair by_flags(long n, long a, long b) { sink = n + a; return (struct pair){ a + b, b ? -1 : 0 }; }
	struct pair (*volatile pointer)(long) = escapes;
	int main(int n, char **argv)
	{
		struct pair p = both(n + 1);

		sink = escapes(2).a, sink = !pointer;

		sink = p.a, sink = p.b, sink = first(n).a, sink = second(n).b;
		ignored(n), hands_on(n);
		sink = gives(n), sink = by_flags(n, n + 100, n + 200).b;
		return 0;
	}
	EOF
	clang -O2 -g -DSCOPE=static -o static words.c && clang -O2 -g -DSCOPE= -flto -fuse-ld=lld -o linked words.c &&
	clang -O2 -g -DSCOPE= -o plain words.c &&
	for probe in "first%return \$retval.b" "second%return \$retval.a" "ignored%return \$retval" \
		"handed_on%return \$retval" "by_flags%return \$retval.a"; do
		expect_error "no caller is seen to take it" perf-bpf probe -x ./static -D "$probe" &&
		perf-bpf probe -x ./linked -D "$probe" 2>stderr &&
		expect_grep "^warning: .*no caller is seen to take it" stderr &&
		perf-bpf probe -x ./plain -D "$probe" 2>stderr && expect_quiet || return 1
	done &&
	for program in ./static ./linked; do
		record_probes $program "both=[be][os]*%return \$retval.a \$retval.b" -- $program 2>stderr &&
		expect_fields both__return "a=3 b=6" "a=3 b=6" && expect_no_grep "no caller" stderr &&
		record_probes $program "taken%return \$retval" -- $program 2>stderr &&
		expect_fields taken__return retval=14 && expect_no_grep "no caller" stderr || return 1
	done
'

test_expect_success 'a large result is shown whole, filtered and summed' '
	gcc -O2 -g -o passed passed.c &&
	perf-bpf trace -q --json -x ./passed --probe "nested%return \$retval" --filter "\$retval.a > 10" \
		-- ./passed >out &&
	expect_eq "$(jq -c ".fields.retval | [.a, .list]" out)" "[20,[1,2,1]]" &&
	perf-bpf trace -q --json -x ./passed --probe "nested%return" --sum "\$retval.a" -- ./passed >out &&
	expect_eq "$(jq .sum out)" 40
'

only_on arm64 test_expect_success "clang passes a static function's result where it likes" '
	clang -O3 -g -o passed passed.c &&
	objdump -d --disassemble=own passed >code &&
	expect_no_grep "mov.*x[0-9]*, x8$" code &&
	expect_error "a way of its own" perf-bpf probe -x ./passed -D "own%return \$retval.a" &&
	expect_error "a way of its own" perf-bpf probe -x ./passed -D "own%return +0(\$retval)" &&
	record_probes ./passed "own \$arg1:s64" -- ./passed &&
	expect_fields own arg1=5 arg1=6
'

test_expect_success 'Go has more registers for arguments, and one for the goroutine' '
	cat >many.go <<-\EOF &&
	package main

	import "runtime"

	var sink int

	//go:noinline
	func many(a, b, c, d, e, f, g, h, i, j, k, l int) int {
		runtime.Gosched()
		sink += a + b + c + d + e + f + g + h + i + j + k
		return 100 * l
	}

	func main() {
		done := make(chan int)
		for n := 1; n <= 3; n++ {
			go func(n int) { done <- many(n, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, n) }(n)
		}
		sink = <-done + <-done + <-done
	}
	EOF
	go build -o many many.go &&
	perf-bpf trace -q --json -x ./many --probe "main.many%return a l n=\$arg$(per_arch 9 11):s64 \$retval" \
		-- ./many >out &&
	n=$(per_arch 9 11) &&
	expect_eq "$(jq -c "[.fields[]]" out | sort | xargs)" "[1,1,$n,100] [2,2,$n,200] [3,3,$n,300]"
'

cat >early.c <<-\EOF
#include <errno.h>
#include <unistd.h>
__attribute__((noipa)) void failed(int want) { }
int main(int argc, char **argv)
{
	failed(errno = argc);
	if (argc > 1)
		execv(argv[1], argv + 1);
}
EOF

# A real-time task is not switched out, so on arm64 the kernel has the last program's thread pointer.
test_expect_success '$errno is right just after an exec' '
	gcc -O2 -g -o shared early.c && gcc -O2 -g -static -o static early.c &&
	programs=$(for i in {1..10}; do echo ./shared ./static; done) &&
	perf-bpf trace -q --json --probe "exec=./shared;a=failed n=\$errno:s32" \
		--probe "exec=./static;b=failed n=\$errno:s32" -- chrt -f 1 $programs >out &&
	expect_eq "$(jq .fields.n out | xargs)" "$(seq 20 -1 1 | xargs)"
'

only_on arm64 test_expect_success '$caller has no signature, wherever the return address is' '
	build_workload signed -no-pie -mbranch-protection=standard <<-\EOF &&
	#include <stdio.h>
	__attribute__((noipa)) void callee(void)
	{
		printf("%p\n", __builtin_return_address(0));
		fflush(stdout);
		__asm__ volatile("");
	}
	int main(void) { for (volatile int i = 0; i < 4; i++) callee(); }
	EOF
	objdump -d --disassemble=callee signed | grep -A1 "callee>:" | grep paciasp &&
	want=$(./signed | uniq) &&
	for returns in "" --probe=callee%return; do
		perf-bpf trace -q --json -o out -x ./signed --probe "a=callee at=\$caller:x64" \
			--probe "b=callee+4 at=\$caller:x64" --probe "c=signed.c:5 at=\$caller:x64" $returns \
			-- ./signed &&
		expect_eq "$(jq ".fields.at // empty" out | uniq -c | xargs)" "12 $((want))" || return 1
	done
'

test_done
