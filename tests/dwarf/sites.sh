#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: arch
test_description='a name or a line of the source counts once for each time that it runs'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/probe.sh"

EXPLAIN=yes

cat >calls.c <<-\EOF
volatile long sink;
long total;
__attribute__((noinline)) void use(long n) { sink = n; }

static inline __attribute__((always_inline)) void inlined(int n)
{
	use(n);
	sink = 1;
}

void both(int n)
{
	sink = n;
}

static inline __attribute__((always_inline)) void countdown(int n)
{
	do
		sink = n;
	while (n -= sink > 0);
}

static inline __attribute__((always_inline)) void atomic_add(long n)
{
	__atomic_fetch_add(&total, n, __ATOMIC_SEQ_CST);
}

#define TWO_STEPS(n) do { use(n); if (n & 1) use(-1); use(0); } while (0)

__attribute__((noinline)) void lines(int n)
{
	for (int i = 0; i < n; i++) {
		use(i); /* each turn */
		if (i & 1)
			use(100 + i); /* odd turns */
	}
	TWO_STEPS(n); /* a macro */
}

int main(int argc, char **argv)
{
	void (*volatile pointer)(int) = both;

	inlined(sink + 7);
	for (int i = 0; i < 3; i++)
		inlined(10 + i);
	both(1);
	pointer(2);
	countdown(argc + 4);
	atomic_add(argc);
	lines(argc + 2);
	lines(argc);
	return 0;
}
EOF

line_of() {
	grep -nF -e "$1" "${2:-calls.c}" | cut -d: -f1
}

for compiler in 'gcc -O0' 'gcc -O2' 'gcc -O3 -gdwarf-4' 'gcc -O2 -flto' 'clang -O0 -gdwarf-4' \
	'clang -O2' 'clang -O2 -flto -fuse-ld=lld'; do
	test_expect_success "inlined instances and lines, with $compiler" '
		$compiler -g -o calls calls.c &&
		record_probes ./calls inlined both countdown atomic_add "turn=calls.c:$(line_of "each turn")" \
			"odd=lines:5" "macro=lines@calls.c:7" "lazy=lines;*odd*turns*" "first=lines:0" -- ./calls &&
		expect_samples 4 inlined && expect_samples 2 both && expect_samples 1 countdown &&
		expect_samples 1 atomic_add && expect_samples 4 turn && expect_samples 1 odd &&
		expect_samples 2 macro && expect_samples 1 lazy && expect_samples 2 first
	'
done

test_expect_success 'each inlined instance has its own values, constants included' '
	gcc -O3 -g -o calls calls.c &&
	record_probes ./calls "inlined n" "both n" "odd=lines:5 i" -- ./calls &&
	expect_fields inlined n=7 n=10 n=11 n=12 &&
	expect_fields both n=1 n=2 &&
	expect_fields odd i=1 &&
	expect_no_grep warning stderr
'

test_expect_success 'a count that rests on a guess is said to' '
	clang -O2 -g -o guessed calls.c &&
	perf-bpf probe -x ./guessed -D inlined 2>stderr &&
	expect_grep "warning: the count may be wrong .*unrolled" stderr
'

# expect_doubt EVENT HITS REASON: the last run gave that count, and warned of it.
expect_doubt() {
	expect_samples "$2" "$1" && expect_grep "warning: the count may be wrong .*$3" stderr
}

cat >looped.c <<\EOF
volatile long sink = 3;
__attribute__((noinline)) void use(long n) { sink = n; }
LINKAGE void down(long n)
{
	use(n);
	if (n)
		down(n - 1);
}
LINKAGE long factorial(long n)
{
	return n < 2 ? 1 : n * factorial(n - 1);
}
LINKAGE void guarded(long n)
{
	if (!n)
		return;
	use(n);
	if (n - 1)
		guarded(n - 1);
}
LINKAGE void plain_while(long n)
{
	while (n--)
		use(n);
}
LINKAGE void plain_do(long n)
{
	sink = 0;
	do {
		use(n);
	} while (n--);
}
int main(void)
{
	long n = sink;

	down(n);
	use(factorial(n));
	guarded(n);
	plain_while(n);
	plain_do(n);
}
EOF

for compiler in gcc clang; do
	test_expect_success "so is a call of itself that $compiler has made a loop, but no ordinary loop" '
		$compiler -O2 -g -DLINKAGE="__attribute__((noinline))" -o looped looped.c &&
		record_probes ./looped down factorial guarded plain_while plain_do -- ./looped &&
		expect_doubt down 1 "down .*call itself" &&
		expect_doubt factorial 1 "factorial .*call itself" &&
		expect_doubt guarded 1 "guarded .*call itself" &&
		expect_samples 1 plain_while && expect_samples 1 plain_do && expect_no_grep "at plain" stderr &&
		for point in "dow?" down%return; do
			count_sites -x ./looped -D "$point" && expect_grep "call itself" stderr || return 1
		done &&
		$compiler -O2 -g -DLINKAGE=static -o looped looped.c &&
		record_probes ./looped down -- ./looped &&
		expect_doubt down 1 "down (inlined .*call itself"
	'
done

cat >merged.c <<\EOF
volatile long sink;
__attribute__((noinline)) void use(long n) { sink = n; }
__attribute__((noinline)) int check(int n)
{
	use(n);
	if (sink == 3) {
		use(9); /* kept */
		return -22;
	}
	if (sink > 3) {
		use(9);
		return -22;
	}
	return 0;
}
__attribute__((noinline)) void joins(int n)
{
	if (n == 1 || sink == 3)
		use(1); /* either */
	if (n == 2)
		goto out;
	use(2); /* after */
out:
	use(3); /* labelled */
}
__attribute__((noinline)) void settled(int n)
{
	if (n > 3)
		use(1);
	if (n > 1) /* known */
		use(2);
	use(3);
}
__attribute__((noinline)) void clamped(double x)
{
	if (x < 2)
		x = 2;
	if (x > 4) /* again */
		x = 4;
	use(x);
}
__attribute__((noinline, noipa)) int width(void)
{
	int bits = 0;

	for (unsigned long word = 1; word; word <<= 1)
		bits++; /* folded */
	return bits;
}
int main(void)
{
	for (int n = 0; n < 6; n++) {
		use(check(n));
		joins(n);
		settled(n);
		clamped(n);
		use(width());
	}
}
EOF

# record_lines FILE NAME...: an event for each line of FILE.c that has NAME as its comment.
record_lines() {
	local name definitions=()
	for name in "${@:2}"; do
		definitions+=("$name=$1.c:$(line_of "/* $name */" "$1.c")")
	done
	record_probes "./$1" "${definitions[@]}" -- "./$1"
}

test_expect_success 'lines that gcc has merged, bypassed or taken out of their loop are doubted' '
	gcc -O2 -g -o merged merged.c &&
	record_lines merged kept known again folded &&
	expect_doubt kept 3 "check.*merged it with another line" &&
	expect_doubt known 4 "settled.*has started already" &&
	expect_doubt again 4 "clamped.*left it out of some paths" &&
	expect_doubt folded 6 "width.*out of its loop"
'

for compiler in gcc clang; do
	test_expect_success "lines where the source joins paths are not, with $compiler" '
		$compiler -O2 -g -o merged merged.c &&
		record_lines merged either after labelled &&
		expect_samples 1 either && expect_samples 5 after && expect_samples 6 labelled &&
		expect_no_grep warning stderr
	'
done

test_expect_success 'nor are they where the DWARF has no columns' '
	build_workload flat -gno-column-info <<-\EOF &&
	volatile long sink;
	__attribute__((noinline)) void use(long n) { sink = n; }
	__attribute__((noipa)) void sum(int n)
	{
		long total = 0;

		for (int i = 0; i < n; i++)
			total += sink;
		if (n > 2)
			use(total);
		use(1); /* joined */
	}
	int main(void) { sum(1); sum(3); }
	EOF
	record_probes ./flat sum "joined=flat.c:$(line_of joined flat.c)" -- ./flat &&
	expect_samples 2 sum && expect_samples 2 joined && expect_no_grep warning stderr
'

test_expect_success 'clang gives merged code no line, so it is refused' '
	clang -O2 -g -o merged merged.c &&
	expect_error "no statement starts" \
		perf-bpf probe -x ./merged -D "merged.c:$(line_of "/* kept */" merged.c)"
'

test_expect_success 'a loop that clang has unrolled whole is doubted, but not a macro that repeats' '
	WORKLOAD_CC=clang build_workload whole <<-\EOF &&
	volatile long sink;
	int a[32];
	__attribute__((noinline)) void use(long n) { sink = n; }
	#define TWICE(n) do { use(n); use(n); } while (0)
	int main(int argc, char **argv)
	{
		int i;

		for (i = 0; i < 3; i++)
			use(1); /* called */
		for (int j = 0; j < 32; j++)
			argc += a[j]; /* summed */
		TWICE(argc); /* macro */
	}
	EOF
	record_lines whole called summed macro &&
	expect_doubt called 1 "whole.c:10.*unrolled" &&
	expect_doubt summed 1 "whole.c:12.*unrolled" &&
	expect_samples 1 macro && expect_no_grep whole.c:13 stderr
'

test_expect_success 'so is a vectorised loop that has a branch, or whose start cannot take a probe' '
	build_workload wide -O3 $(per_arch -mavx2 -march=armv8.2-a+sve) <<-\EOF &&
	int a[999], b[999], c[999];
	void sum(int n) { for (int i = 0; i < n; i++)
		a[i] = b[i] + c[i]; }
	void pick(int n) { for (int i = 0; i < n; i++)
		if (b[i] >= 0)
			a[i] = c[i]; }
	int main(void) { }
	EOF
	for line in 3 5 6; do
		perf-bpf probe -x ./wide -D wide.c:$line 2>stderr &&
		expect_grep "the count may be wrong .* vectorised" stderr || return 1
	done
'

test_expect_success 'the rest of an inlined call, in a part that gcc split off, is no second call' '
	perf-bpf probe -x libc --json -D futex_wake >sites &&
	expect_eq "$(grep -o "inlined in clear_once_control" sites | wc -l)" 1
'

test_expect_success 'inlined instances can be left out' '
	gcc -O3 -g -o calls calls.c &&
	expect_eq "$(count_sites -x ./calls -D both)" 2 &&
	expect_eq "$(count_sites -x ./calls --no-inlines -D both)" 1
'

test_expect_success 'a glob has inlined functions too, and a mistyped name their names' '
	gcc -O3 -g -o calls calls.c &&
	expect_eq "$(count_sites -x ./calls -D "count*n")" 1 &&
	expect_error "did you mean countdown" perf-bpf probe -x ./calls -D contdown
'

test_expect_success 'a line without a statement names those around it' '
	gcc -O3 -g -o calls calls.c &&
	expect_error "no statement starts at calls.c:4" perf-bpf probe -x ./calls -D calls.c:4 &&
	expect_grep "nearest lines that can be probed: .*3, 5, 7" stderr &&
	expect_error "did you mean calls.c" perf-bpf probe -x ./calls -D cals.c:7 &&
	expect_error "no line of lines" perf-bpf probe -x ./calls -D "lines;*nothing*"
'

cat >clones.c <<-\EOF
#include <stdio.h>
#include <stdlib.h>
volatile long sink;
struct pair { long a, b; };

static __attribute__((noinline)) long scaled(long n, long by) { return sink = n * by; }
static __attribute__((noinline)) long first(struct pair *p, long n) { return sink = p->a + n; }
static __attribute__((noinline)) long ignored(struct pair *p) { sink = p->a; return p->b * 77; }

long split(long n)
{
	if (__builtin_expect(n < 3, 1))
		return 0;
	for (int i = 0; i < 3; i++) {
		printf("%ld %ld\n", n, sink);
		printf("%ld %ld\n", sink, n * i);
		fflush(stdout);
	}
	return n;
}

__attribute__((noinline)) void checked(long n)
{
	if (n > 1000)
		abort();
	sink = n;
}

int main(int argc, char **argv)
{
	long (*volatile pointer)(long) = split;
	struct pair p = { sink + 5, sink + 6 };

	sink = scaled(argc, 9) + scaled(argc + 1, 9) + first(&p, argc);
	ignored(&p);
	sink = split(argc);
	sink = split(argc + 5);
	pointer(2);
	pointer(7);
	checked(argc);
	return 0;
}
EOF

test_expect_success 'clones go by the source name, and a part is not another call' '
	gcc -O2 -g -fno-inline-functions-called-once -o clones clones.c &&
	nm clones >symbols &&
	for symbol in scaled.constprop first.isra ignored.isra split.part $(per_arch checked.cold ""); do
		expect_grep -F $symbol symbols || return 1
	done &&
	record_probes ./clones "scaled n by" "first n" "split n" "checked n" "first%return \$retval" \
		-- ./clones >/dev/null &&
	expect_fields scaled "n=1 by=9" "n=2 by=9" &&
	expect_fields first n=1 &&
	only_on x86 expect_fields split n=1 n=6 n=2 n=7 &&
	: "for arm64, gcc also marks a start of the call where it goes on to the part" &&
	only_on arm64 expect_samples 4 split "n=[1267]$" &&
	only_on arm64 expect_grep "count may be wrong at split (inlined.*paths join" stderr &&
	expect_fields checked n=1 &&
	expect_samples 1 first__return "=6$"
'

test_expect_success 'a line of optimised code draws a notice, and nothing else does' '
	cat >plain.c <<-\EOF &&
	volatile int sink;
	int main(void)
	{
		sink = 1;
		sink = 2;
	}
	EOF
	gcc -g -O2 -o fast plain.c && gcc -g -O0 -o slow plain.c &&
	perf-bpf probe -x ./fast -D plain.c:5 2>stderr &&
	expect_grep "^notice: in optimised code" stderr &&
	perf-bpf probe -x ./fast -D main 2>stderr && test_must_be_empty stderr &&
	perf-bpf probe -x ./slow -D plain.c:5 2>stderr && test_must_be_empty stderr
'

test_expect_success 'a result that the compiler has dropped is not made up' '
	gcc -O2 -g -fno-inline-functions-called-once -o clones clones.c &&
	expect_error "no caller is seen to take it" perf-bpf probe -x ./clones -D "ignored%return \$retval" &&
	clang -O2 -g -o clones clones.c &&
	expect_error "no caller is seen to take it" perf-bpf probe -x ./clones -D "ignored%return \$retval" &&
	perf-bpf probe -x ./clones -D "ignored%return \$retval:s32" >line 2>stderr &&
	expect_grep "retval=.*:s32" line &&
	expect_grep "warning: .*no caller is seen to take it" stderr
'

for compiler in gcc clang 'gcc -flto' 'gcc -ffunction-sections -Wl,--gc-sections'; do
	test_expect_success "one name in two files, with $compiler" '
		mkdir -p one two &&
		cat >one/part.c <<-\EOF &&
		static volatile int own = 1;
		static __attribute__((noinline)) void helper(int n) { own += n; }
		void one(int n) { helper(n); }
		void never_called(int n) { helper(n); helper(n); }
		EOF
		cat >two/part.c <<-\EOF &&
		static volatile int own = 20;
		static inline void helper(long n) { own *= n; }
		void one(int n);
		int main(int argc, char **argv) { one(argc); helper(argc + 1); one(argc + 2); }
		EOF
		$compiler -O2 -g -o parts one/part.c two/part.c &&
		record_probes ./parts "all=helper own" "one=helper@one/part.c n other=own@two/part.c" \
			-- ./parts &&
		expect_grep "2 functions" stderr &&
		expect_fields all own=1 own=20 own=2 &&
		expect_fields one "n=1 other=20" "n=3 other=40"
	'
done

test_expect_success 'functions that were merged for being identical are told of' '
	cat >twins.c <<-\EOF &&
	volatile int sink;
	static __attribute__((noinline)) int one(int a) { return (sink = a) * 3; }
	static __attribute__((noinline)) int two(int b) { return (sink = b) * 3; }
	int alone(int n) { return one(n) + two(n + 1) + two(n + 2); }
	int alias(int n) __attribute__((alias("alone"), used, externally_visible));
	int main(int argc, char **argv) { return alias(argc) - 1; }
	EOF
	for compiler in gcc "gcc -flto" "clang -ffunction-sections -fuse-ld=lld -Wl,--icf=all"; do
		$compiler -w -O2 -g -o twins twins.c &&
		count_sites -x ./twins -D one && expect_grep "warning: .* shares its code" stderr &&
		count_sites -x ./twins -D two && expect_grep "warning: .* shares its code" stderr &&
		count_sites -x ./twins -D alias && expect_no_grep warning stderr || return 1
	done
'

test_expect_success "a header's wrapper of the same name is not another call" '
	echo "volatile int sink; void put(int n) { sink = n; }" >put.c &&
	build_workload wrapped put.c <<-\EOF &&
	extern volatile int sink;

	void real_put(int n) __asm__("put");
	extern inline __attribute__((always_inline, gnu_inline)) void put(int n) { if (n < 99) real_put(n); }
	int main(void) { put(sink + 1); put(sink + 1); }
	EOF
	record_probes ./wrapped "put n" -- ./wrapped &&
	expect_fields put n=1 n=2
'

test_expect_success 'nor is one that goes by way of a checking function, as for _FORTIFY_SOURCE' '
	cat >put.c <<-\EOF &&
	volatile int sink;
	__attribute__((noipa)) int put(int n) { return sink = n; }
	int put_chk(int n) { return n < 99 ? put(n) : 0; }
	EOF
	build_workload wrapped put.c <<-\EOF &&
	extern volatile int sink; int put_chk(int n); /* The two functions have the same line number. */
	extern inline __attribute__((always_inline, gnu_inline, artificial)) int put(int n) { return put_chk(n); }
	int main(void) { put(sink + 1); put(sink + 1); }
	EOF
	perf-bpf record -x ./wrapped --probe put --probe put%return -- ./wrapped 2>stderr &&
	expect_samples 2 put && expect_samples 2 put__return && expect_quiet
'

test_expect_success 'in C++ and through the PLT too, but a wrapper that does the work itself is a call' '
	cat >put.c <<-\EOF &&
	volatile int sink;
	__attribute__((noipa)) int put(int n) { return sink = n; }
	int put_chk(int n) { return n < 99 ? put(n) : 0; }
	__attribute__((noipa)) int print(int n) { return sink = n; }
	int print_chk(int n) { return sink = n; }
	EOF
	cat >use.cc <<-\EOF &&
	#define WRAP(f) int f##_chk(int n); \
		extern inline __attribute__((always_inline, gnu_inline, artificial)) int f(int n) { return f##_chk(n); }
	extern "C" {
	extern volatile int sink;
	WRAP(put) WRAP(print)
	void use(void) { put(sink + 1); print(sink + 1); print(sink + 1); sink = 0; }
	}
	EOF
	gcc -O2 -g -shared -fPIC -o libput.so put.c use.cc &&
	build_workload user "$PWD/libput.so" <<<"void use(void); int put(int), print(int);
		int main(void) { use(); put(1); print(1); }" &&
	perf-bpf record -x ./libput.so --probe put --probe print -- ./user &&
	expect_samples 2 put && expect_samples 3 print
'

test_expect_success 'a vectorised loop, and unrolled inlined instances without an effect, are doubted' '
	cat >loops.c <<-\EOF &&
	int a[64], b[64];
	__attribute__((noinline)) void add(void) { for (int i = 0; i < 64; i++)
		a[i] += b[i]; }
	static inline void mark(int n) { __asm__ volatile("nop" : : "r"(n)); }
	int main(void) { for (int i = 0; i < 3; i++) add(), mark(i); }
	EOF
	gcc -O3 -g -o loops loops.c &&
	count_sites -v -x ./loops -D loops.c:3 && expect_grep "warning: .*vectorised" stderr &&
	clang -O2 -g -o loops loops.c &&
	count_sites -x ./loops -D mark && expect_grep "warning: .*unrolled" stderr
'

test_expect_success 'a loop that clang has done away with is doubted' '
	cat >gone.c <<-\EOF &&
	int a[64], b[64], puts(const char *);
	char c[4096];
	static inline void zero(int i) { c[i] = 0; }
	void add(void) { for (int i = 0; i < 64; i++)
		a[i] += b[i]; }
	void clear(int n) { for (int i = 0; i < n; i++) zero(i); }
	int main(void) {
		puts(c); }
	EOF
	for flags in "" -fno-plt "$(per_arch "-fcf-protection -Wl,-z,ibtplt" "-mbranch-protection=standard -Wl,-z,force-bti,-z,pac-plt")"; do
		clang -O2 -g $flags -o gone gone.c &&
		count_sites -x ./gone -D gone.c:5 && expect_grep "warning: .*unrolled" stderr &&
		count_sites -x ./gone -D zero && expect_grep "warning: .*memset" stderr &&
		count_sites -x ./gone -D gone.c:8 && expect_no_grep warning stderr || return 1
	done
'

test_done
