#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: arch
test_description='each function of a glob is judged by itself'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/returns.sh"

# rows_of EVENT: its rows in ./table that are not doubtful, as "NAME COUNT".
rows_of() {
	awk -v event="$1:" '/^[^ ]/ { inside = $1 == event } inside && $1 ~ /^[0-9]+$/ { print $2, $1 }' table |
		LC_ALL=C sort
}

test_expect_success 'a function that takes no return probe leaves the others theirs' '
	build_workload w <<-\EOF &&
	__attribute__((noipa)) int f(int x) { return x + 1; }
	int main(void) { for (int i = 0; i < 10; i++) f(i); }
	EOF
	perf-bpf trace --probe "exec=./w;e=*%return" --by func -o table -- ./w &&
	expect_eq "$(rows_of e__return | grep -wE "f|main|_start" | xargs)" "f 10 main 1"
'

test_expect_success 'a function has the same probes alone and in a glob' '
	build_workload mixed -DJUMP="\"$(per_arch jmp b)\"" <<-\EOF &&
	#include <setjmp.h>
	#include <stdio.h>
	static jmp_buf back;
	__attribute__((noipa)) int m_save(jmp_buf to) { asm(JUMP " _setjmp"); __builtin_unreachable(); }
	__attribute__((noipa)) int m_leaf(int n) { return n + 1; }
	__attribute__((noipa)) int m_tail(int n) { return m_leaf(n * 2); }
	__attribute__((noipa)) int m_out(int n) { return printf("%d\n", n); }
	int main(void) { m_save(back); for (int i = 0; i < 3; i++) m_out(m_tail(i) + m_leaf(i)); }
	EOF
	sites() { perf-bpf probe -x ./mixed -D "e=$1%return"; } &&
	{ sites m_leaf && sites m_tail && sites m_out; } | sort >alone &&
	sites "m_*" 2>stderr | sort >together &&
	test_cmp alone together &&
	expect_grep "warning: a return probe on .m_save. would break the program.*left out" stderr &&
	expect_rows "./mixed;m_*%return" "6 m_leaf" "3 m_tail" "3 m_out" -- ./mixed
'

test_expect_success 'the returns of the others do not hide the calls that an exception ends' '
	WORKLOAD_CC=g++ build_workload throws -x c++ <<-\EOF &&
	#define FUNCTION extern "C" __attribute__((noipa))
	FUNCTION int check(int n) { if (n % 2) throw n; return n; }
	FUNCTION int t_forward(int n) { return check(n + 2); }
	FUNCTION int t_leaf(int n) { return n; }
	int main() { for (int i = 0; i < 6; i++) try { t_forward(t_leaf(i)); check(0); } catch (int) {} }
	EOF
	expect_rows "./throws;t_*%return" "3 t_forward" "6 t_leaf" -- ./throws &&
	expect_grep "notice: .* 3 calls were not seen to return" stderr
'

test_expect_success 'a deep recursion hides no returns of the others' '
	build_workload deep -fno-optimize-sibling-calls <<-\EOF &&
	__attribute__((noipa)) int d_leaf(int n) { return n; }
	__attribute__((noipa)) int d_down(int n) { return n ? d_leaf(d_down(n - 1)) : 0; }
	int main(void) { return d_down(200); }
	EOF
	expect_rows "./deep;d_*%return" "201 d_down" "200 d_leaf" -- ./deep
'

test_expect_success 'a wider glob in the C library counts no less' '
	for glob in "f*open" "[fd]*open"; do
		perf-bpf trace --probe "exec=libc;e=$glob%return" --by func -o table -- getent passwd root &&
		rows_of e__return | grep fopen >"fopen.${glob:0:1}" || return 1
	done &&
	test_cmp fopen.f "fopen.["
'

test_expect_success 'every function of SQLite returns as often as it is entered' '
	perf-bpf trace --by func -o table --probe "exec=libsqlite3;in=sqlite3[BPV_]*" \
		--probe "exec=libsqlite3;out=sqlite3[BPV_]*%return" \
		-- sh -c "sqlite3 :memory: \"create table t(a); insert into t values (7); select * from t\"" >got &&
	expect_eq "$(cat got)" 7 &&
	rows_of in >entries && rows_of out__return >returns &&
	test "$(LC_ALL=C join entries returns | wc -l)" -gt 100 &&
	LC_ALL=C join -a1 -a2 entries returns | awk "\$2 != \$3 { print \$1 }" >different &&
	awk "\$1 ~ /[?]/ { print \$2 }" table >marked &&
	expect_eq "$(grep -vxFf marked different)" ""
'

test_expect_success 'warnings come once for each kind, and mark their rows' '
	loop=$(per_arch "dec %edi; jnz" "subs w0, w0, 1; b.ne") &&
	refused=$(per_arch "lock incl (%rdi)" "svc 0") &&
	for i in $(seq 8); do
		echo "void spin$i(int); asm(\".globl spin$i; .type spin$i, @function; spin$i: $loop spin$i; ret; .size spin$i, . - spin$i\");"
		echo "asm(\".type spin_locked$i, @function; spin_locked$i: $refused; ret; .size spin_locked$i, 4\");"
	done >spins.h &&
	build_workload spins <<-\EOF &&
	#include "spins.h"
	__attribute__((noipa)) void spin_not(void) { }
	int main(void) { spin1(3); spin_not(); }
	EOF
	expect_rows "./spins;spin*" "3? spin1" "1 spin_not" -- ./spins &&
	expect_grep "warning: a jump back .* (8 functions): spin1, spin2, spin3 and 5 more" stderr &&
	expect_grep "warning: some sites cannot be probed (8 functions)" stderr &&
	expect_eq "$(grep -c warning stderr)" 3 &&
	perf-bpf probe -v -x ./spins -D "spin*" >/dev/null 2>stderr &&
	expect_eq "$(grep -c "jumps back" stderr) $(grep -c "cannot be probed" stderr)" "8 8"
'

only_on x86 test_expect_success 'so do IFUNCs that share their code, alone or in a glob' '
	for point in memmove "mem[cm][po]*"; do
		perf-bpf trace --probe "exec=libc;e=$point" --count --summary summary.json -- true 2>stderr &&
		expect_grep "warning: .*shares its code" stderr &&
		test "$(summary_field e doubtful | grep -c mem)" -gt 0 || return 1
	done
'

cat >pairs.c <<-\EOF
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>
#define OWN __attribute__((noipa))
static void nothing(void) { }
void (*volatile hook)(void) = nothing;
OWN int finish(int pid) { return pid > 0; }
OWN int spawn(void) { hook(); return finish(fork()); }
OWN int deep(int n) { hook(); return finish(n ? deep(n - 1) : 0); }
int main(int argc, char **argv)
{
	if (argc > 2)
		dlopen(argv[2], RTLD_NOW);
	if (argc > 1)
		return deep(19999);
	for (int i = 0; i < 10; i++, wait(0))
		if (!spawn())
			_exit(0);
}
EOF

test_expect_success 'a function that forks and ends in a tail call returns in both processes' '
	gcc -O2 -g -w -o pairs pairs.c && expect_rows "./pairs;spawn%return" "20 spawn" -- ./pairs &&
	perf-bpf trace --probe "exec=./pairs;spawn%return \$duration" --summary summary.json -- ./pairs >lines &&
	expect_summary spawn__return hits=20 failed_reads=0 unmatched=0
'

test_expect_success 'an entry that a longjmp has left behind is not taken for a later call' '
	build_workload jumps <<-\EOF &&
	#include <dlfcn.h>
	#include <setjmp.h>
	#define OWN __attribute__((noipa))
	static jmp_buf back;
	static void nothing(void) { }
	void (*volatile hook)(void) = nothing;
	OWN int second(int n) { hook(); return n + 2; }
	OWN int first(int n) { hook(); if (n < 0) longjmp(back, 1); return second(n); }
	int (*volatile chosen)(int);
	volatile int argument;
	OWN int call(void) { return setjmp(back) ? -1 : chosen(argument) + 1; }
	int main(int argc, char **argv)
	{
		if (argc > 1)
			dlopen(argv[1], RTLD_NOW);
		chosen = first, argument = -1, call();
		chosen = second, argument = 5, call();
	}
	EOF
	perf-bpf trace --count --probe "exec=./jumps;first%return" --summary summary.json -- ./jumps &&
	expect_summary first__return hits=0
'

test_expect_success "a tail call to operator delete is counted when the program has its own" '
	g++ -O2 -g -shared -fPIC -o libdrop.so -xc++ - <<-\EOF &&
	#include <cstdlib>
	void operator delete(void *p) noexcept { free(p); }
	void (*volatile hook)();
	void drop(void *p) { if (hook) hook(); operator delete(p); }
	EOF
	g++ -O2 -o dropper -xc++ - -L. -ldrop -Wl,-rpath,"$PWD" <<-\EOF &&
	void drop(void *);
	void operator delete(void *) noexcept { }
	int main() { for (int i = 0; i < 5; i++) drop(0); }
	EOF
	expect_rows "./libdrop.so;drop%return" "5 drop" -- ./dropper
'

test_expect_success 'more calls under way than can be paired draw a warning' '
	gcc -O2 -g -w -o pairs pairs.c &&
	perf-bpf trace --count --probe "exec=./pairs;deep%return" -- ./pairs deep 2>stderr &&
	expect_grep "^warning: .*not seen to return; if over 8192" stderr
'

test_expect_success "another run's return probe does not hide a paired return" '
	build_workload shallow -Wno-implicit-function-declaration <<<"$(sed s/19999/0/ pairs.c)" &&
	perf-bpf trace --count --probe "exec=./shallow;deep%return" --summary summary.json -- \
		perf-bpf trace --count --probe "uretprobe/./shallow:deep" --probe "uretprobe/./shallow:finish" -- ./shallow deep &&
	expect_summary deep__return hits=1
'

test_done
