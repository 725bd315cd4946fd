#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: arch
test_description='variables, members and elements have the values that the source gives them'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/probe.sh"

cat >values.c <<-\EOF
#include <stdbool.h>
#define KEEP __attribute__((noinline, used, optimize("no-ipa-modref")))
volatile long sink;
struct opaque;
struct opaque *make_opaque(void);

struct conn { short port; char name[8]; int grid[2][3]; };
struct request {
	struct conn *conn;
	const char *path;
	unsigned int low : 3;
	int negative : 5;
	unsigned long wide : 40;
	union { int as_int; struct { short a, b; }; };
	enum { DOWN = -1, UP } way;
	bool flag;
};
struct __attribute__((packed)) odd { unsigned char pad : 7; long spans : 62; };
struct small { int x; short y; long z; };
struct large { long a[4]; };
long counter = 41;
struct conn shared = { 443, "global" };

KEEP void escape(void *p) { __asm__ volatile("" : : "r"(p) : "memory"); }
KEEP void members(struct request *r, struct odd *o, struct opaque *q)
{
	static int calls = 3;

	escape(r), escape(o), escape(q), escape(&calls);
}
KEEP void many(signed char a, short b, int c, long d, unsigned char e, unsigned f, int g, long h)
{
	sink = a + b + c + d + e + f + g + h;
}
KEEP void by_value(double d, struct small s, struct large l, int n)
{
	sink = d + s.x + s.y + s.z + l.a[3] + n;
}
KEEP void taken(int n, long m)
{
	_Alignas(64) char aligned[64];

	escape(&n), escape(&m), escape(aligned);
}
KEEP void changed(long n)
{
	n += 3;
	sink = n;
}
KEEP void locals(int n)
{
	int outer = n * 2;

	escape(&outer);
	{
		int outer = n * 3;

		escape(&outer);
		sink = n; /* inner */
	}
	escape(&outer); /* outer */
}
KEEP struct small result(int n) { return (struct small){ sink = n, -2, 3 }; }

int main(int argc, char **argv)
{
	struct conn conn = { -80, "local", { { 1, 2, 3 }, { 4, 5, 6 } } };
	char path[] = "/index";
	struct request r = { &conn, path, 5, -3, 1UL << 39, .a = 7, .b = -8, DOWN, true };
	struct odd o = { 1, -(1L << 60) - 5 };
	volatile int one = argc;

	escape(&shared), escape(&counter), sink = counter + shared.port;
	members(&r, &o, make_opaque());
	many(-one, -2 * one, -3 * one, -4L * one, 250 * one, 6 * one, -7 * one, 8 * one);
	by_value(one, (struct small){ one, -2 * one, 3 * one }, (struct large){ { 0, 0, 0, 4 * one } }, 5 * one);
	taken(11 * one, 12 * one);
	changed(one);
	locals(5 * one);
	sink = result(one).z;
	return 0;
}
EOF
cat >opaque.c <<-\EOF
struct opaque { long first, second; };
struct opaque *make_opaque(void) { static struct opaque it = { 1, 2 }; it.first++; return &it; }
EOF

line_of() {
	echo "values.c:$(grep -nF -e "$1" values.c | cut -d: -f1)"
}

for compiler in 'gcc -O0' 'gcc -O2' 'gcc -O2 -gdwarf-4 -fno-omit-frame-pointer -no-pie' 'clang -O0' \
	'clang -O0 -fomit-frame-pointer' 'clang -O2' 'clang -O2 -gdwarf-4 -fno-omit-frame-pointer'; do
	# clang's DWARF has no place for this member on arm64.
	z=s.z
	[[ "$TEST_ARCH $compiler" != "arm64 clang -O2"* ]] || z='z=$arg2:s64'
	test_expect_success "with $compiler" '
		$compiler -w -g -o values values.c opaque.c &&
		record_probes ./values \
			"chain=members r->conn->port r->conn->grid[1][2] r->path:string r->conn->name:string" \
			"bits=members r->low r->negative r->wide o->spans r->b r->way r->flag:u8" \
			"others=members q->second counter shared.port shared.name:string calls r->path[1]:u8" \
			"many a b c d e:u f:u g h" "by_value s.x s.y $z l.a[3] n" "taken n m" "changed n" \
			"inner=$(line_of "/* inner */") outer" "outer=$(line_of "/* outer */") outer" \
			"result%return \$retval.x \$retval.y \$retval.z" -- ./values &&
		expect_fields chain "port=-80 grid=6 path=\"/index\" name=\"local\"" &&
		expect_fields bits "low=5 negative=-3 wide=549755813888 spans=-1152921504606846981 b=-8 way=-1 flag=1" &&
		expect_fields others "second=2 counter=41 port=443 name=\"global\" calls=3 path=105" &&
		expect_fields many "a=-1 b=-2 c=-3 d=-4 e=250 f=6 g=-7 h=8" &&
		expect_fields by_value "x=1 y=-2 z=3 a=4 n=5" &&
		expect_fields taken "n=11 m=12" &&
		expect_fields changed n=1 &&
		expect_fields inner outer=15 &&
		expect_fields outer outer=10 &&
		expect_fields result__return "x=1 y=-2 z=3" &&
		expect_error "vector or floating-point register" perf-bpf probe -x ./values -D "by_value d"
	'
done

SQ=\'

refused() {
	expect_error "$2" perf-bpf probe -x ./values -D "$1"
}

test_expect_success 'a mistake in an expression is named' '
	gcc -w -O0 -g -o values values.c opaque.c &&
	refused "members r->con->port" "${SQ}struct request$SQ has no member ${SQ}con$SQ" &&
	expect_grep "did you mean conn" stderr &&
	refused "members r->conn->port->x" "has type ${SQ}short int$SQ, which has no members" &&
	refused "members r->conn->grid[2][0]" "has 2 elements" &&
	refused "members r->low[1]" "neither an array nor a pointer" &&
	refused "members r->conn:string" "not a string" &&
	refused "by_value l+1" "name a member" &&
	refused "members countr" "did you mean counter" &&
	refused "members%return \$retval" "returns no value"
'

test_expect_success 'a value that is not there yet says where it is' '
	gcc -w -O0 -g -o values values.c opaque.c &&
	refused "locals outer" "has no value yet" &&
	expect_grep "available at locals:4" stderr &&
	expect_grep "readable here: n$" stderr &&
	refused "taken+$(per_arch 1 4) n" "prologue"
'

test_expect_success 'computed values, and objects that never had an address' '
	build_workload computed <<-\EOF &&
	#include <stdbool.h>
	volatile long sink;
	__thread int own;
	struct point { int x, y; };
	static inline void take(struct point *p, int quotient, bool odd, unsigned char low) { sink = 1; }
	__attribute__((noipa)) void caller(int n)
	{
		struct point p = { n + 1, 9 };

		take(&p, n / 7, n & 1, n >> 2);
		sink = n + own;
	}
	int main(void) { caller(-50); caller(1027); }
	EOF
	record_probes ./computed "take p->x p->y quotient odd:u low:u" -- ./computed &&
	expect_fields take "x=-49 y=9 quotient=(fault) odd=0 low=243" "x=1028 y=9 quotient=146 odd=1 low=0" &&
	expect_error "optimized out" perf-bpf probe -x ./computed -D "take p" &&
	expect_error "$(per_arch thread-local "cannot read")" perf-bpf probe -x ./computed -D "caller own"
'

test_expect_success "a library's global is read where the program has it" '
	echo "int level = 1; void report(void) { level++; }" >lib.c &&
	gcc -O2 -g -fPIC -shared -o liblevel.so lib.c &&
	build_workload user -fno-pie -no-pie ./liblevel.so <<-\EOF &&
	extern int level;
	void report(void);
	int main(void) { level = 30; report(); report(); }
	EOF
	readelf -r user | grep "COPY.*level" &&
	record_probes ./liblevel.so "report level" -- ./user &&
	expect_fields report level=30 level=31
'

test_expect_success "an alias has its function's DWARF, in Debian's libc" '
	record_probes libc "write fd nbytes:u" -- dd if=/dev/zero of=/dev/null bs=77 count=2 status=none &&
	expect_fields write "fd=1 nbytes=77" "fd=1 nbytes=77"
'

test_expect_success "another byte order is refused" '
	build_workload foreign -O0 <<-\EOF &&
	struct __attribute__((scalar_storage_order("big-endian"))) wire { int n; } wire = { 1 };
	int main(void) { }
	EOF
	expect_error big-endian perf-bpf probe -x ./foreign -D "main wire.n"
'

only_on x86 test_expect_success "another calling convention is followed" '
	build_workload foreign -O0 <<-\EOF &&
	__attribute__((ms_abi)) int windows(int a, int b) { return a + b; }
	int main(void) { return windows(3, 4) - 7; }
	EOF
	record_probes ./foreign "windows a b" -- ./foreign &&
	expect_fields windows "a=3 b=4"
'

only_on x86 test_expect_success 'numbered arguments follow another calling convention' '
	cat >ms.c <<-\EOF &&
	volatile int three = 3;
	__attribute__((noinline, ms_abi)) int ms(int a, int b) { return a - b; }
	int main(void) { return ms(three, three + 1) + 1; }
	EOF
	for compiler in "gcc -O0" "gcc -O2" "clang -O0" "clang -O2"; do
		$compiler -g -o ms ms.c &&
		record_probes ./ms "ms \$arg1 \$arg2" "ms%return \$arg2" -- ./ms &&
		expect_fields ms "arg1=0x3 arg2=0x4" &&
		expect_fields ms__return arg2=0x4 &&
		expect_error "another calling convention" perf-bpf probe -x ./ms -D "ms \$arg3" || return 1
	done
'

test_expect_success 'a global that is only declared is read at its symbol' '
	echo "short bare[2] = { 5, -6 };" >bare.c &&
	echo "static volatile int optind = 99; int other(void) { return optind; }" >other.c &&
	gcc -fPIC -c bare.c &&
	build_workload declared bare.o other.c <<-\EOF &&
	#include <stdio.h>
	#include <unistd.h>
	extern short bare[];
	__attribute__((noipa)) void show(void) { fprintf(stdout, "%d %d\n", optind, bare[0]); }
	int main(void) { optind = 7; show(); }
	EOF
	record_probes ./declared "show stdout->_fileno optind bare[1]" -- ./declared &&
	expect_fields show "_fileno=1 optind=7 bare=-6" &&
	echo "extern short bare[]; extern int optind; int peek(void) { return bare[1] + optind; }" >peek.c &&
	gcc -O2 -g -fPIC -shared -o libpeek.so peek.c bare.o &&
	build_workload peeker -fno-pie -no-pie ./libpeek.so <<-\EOF &&
	extern short bare[2];
	int peek(void);
	int main(void) { bare[1] = 30; peek(); }
	EOF
	readelf -r peeker | grep "COPY.*bare" &&
	record_probes ./libpeek.so "peek bare[1] optind" -- ./peeker &&
	expect_fields peek "bare=30 optind=1"
'

test_expect_success 'DWARF without types is like none' '
	cat >lean.c <<-\EOF &&
	volatile long sink = 20;
	static inline long twice(long n) { return 2 * n + sink; }
	__attribute__((noinline)) long helper(long n) { return twice(n); }
	int main(void) { return helper(sink) - 60; }
	EOF
	for compiler in gcc clang; do
		$compiler -O2 -g1 -o lean lean.c &&
		record_probes ./lean "helper%return \$retval \$arg1" -- ./lean &&
		expect_fields helper__return "retval=0x3c arg1=0x14" &&
		expect_error "nothing describes" perf-bpf probe -x ./lean -D "helper \$params" || return 1
	done
'

test_expect_success "parameters are read in clang's realigned frame" '
	cat >aligned.c <<-\EOF &&
	int aligned(int n, long a, long b, long c, long d, long e, long s)
	{
		_Alignas(64) int z[16];
		char *p = __builtin_alloca(n);
		z[1] = n;
		z[2] = z[1];
		return z[2] + s;
	}
	int main(void) { return aligned(33, 1, 2, 3, 4, 5, 99) - 132; }
	EOF
	clang -O0 -g -o aligned aligned.c &&
	record_probes ./aligned "first=aligned.c:4 n e s" "later=aligned.c:6 n e s" -- ./aligned &&
	expect_fields first "n=33 e=5 s=99" &&
	expect_fields later "n=33 e=5 s=99"
'

cat >results.c <<-\EOF
#define KEEP __attribute__((noinline))
struct three { long a, b, c; };
struct row { char name[8]; const char *words[2]; } row = { "abc", { "x", "y" } };
int numbers[4] = { 10, 20, 30, 40 };
volatile long wide = 0x1234ffffffff, sink;
KEEP int minus(void) { return wide; }
KEEP _Bool truth(void) { return wide > 3; }
KEEP const char *text(void) { return sink = 0, row.name + (wide & 1); }
KEEP struct three three(void) { return (struct three){ 5, wide & 7, 9 }; }
KEEP double real(void) { return wide; }
KEEP void nothing(struct row *r) { sink = r->name[0]; }
int main(void) { sink = minus(), sink = truth(), sink = *text(), sink = three().b, sink = real(), nothing(&row); }
EOF

for compiler in gcc clang; do
	test_expect_success "a type converts a result, and an array is its address, with $compiler" '
		$compiler -O2 -g -o results results.c &&
		record_probes ./results "minus%return a=\$retval:s64 b=\$retval:u32 c=\$retval:u8" \
			"truth%return \$retval:u32" "text%return \$retval:string c=+1(\$retval):u8" \
			"three%return a=\$retval.a b=+8(\$retval):s64" \
			"nothing n=+4(numbers):s32 s=+1(r->name):string w=+0(+8(r->words)):string" -- ./results &&
		expect_fields minus__return "a=-1 b=4294967295 c=255" &&
		expect_fields truth__return retval=1 &&
		expect_fields text__return "retval=\"bc\" c=99" &&
		expect_fields three__return "a=5 b=7" &&
		expect_fields nothing "n=20 s=\"bc\" w=\"y\"" &&
		expect_error "floating-point register" perf-bpf probe -x ./results -D "real%return \$retval:x64" &&
		expect_grep "%$RESULT_REG is the register" stderr &&
		expect_error "returns no value" perf-bpf probe -x ./results -D "nothing%return \$retval:s32" &&
		count_sites -x ./results -D "nothing +8(row)" -D "three%return \$retval:x64" \
			-D "minus%return \$retval:string" &&
		expect_grep "warning: .* so this is $LARGE_RESULT" stderr &&
		expect_grep "warning: .* not declared as text" stderr &&
		expect_grep "warning: .* first bytes are taken as the address" stderr
	'
done

cat >returned.c <<-\EOF
#define RETURNS(name, ...) __attribute__((noinline)) name##_t name(void) { return (name##_t){ __VA_ARGS__ }; }
#define PACKED __attribute__((packed))
volatile int one = 1, sink;
typedef struct PACKED { signed char c; short a[2]; } array_t;
typedef struct { char c; struct PACKED { int i; } in; } nested_t;
typedef union { long l; double d; } either_t;
typedef struct { double d; long l; } second_t;
typedef struct { float f; int i; long l; } shared_t;
typedef struct { struct PACKED { short s; char c; } e[2]; } disputed_t;
RETURNS(array, one, { 5, 6 }) RETURNS(nested, one, { 7 }) RETURNS(either, 8 * one)
RETURNS(second, 1.5, 9 * one) RETURNS(shared, 1.5, one, 10) RETURNS(disputed, { { one } })
int main(void) { sink = array().c, sink = nested().c, sink = either().l, sink = second().l, sink = shared().i; }
EOF

for compiler in gcc clang; do
	test_expect_success "a small struct is where the convention returns it, with $compiler" '
		$compiler -O2 -g -o returned returned.c &&
		record_probes ./returned "array%return \$retval.c \$retval.a[1]" "nested%return \$retval.in.i" \
			"either%return \$retval.l" "second%return \$retval.l" \
			"shared%return \$retval.i \$retval.l" -- ./returned &&
		expect_fields array__return "c=1 a=6" &&
		expect_fields nested__return i=7 &&
		expect_fields either__return l=8 &&
		expect_fields second__return l=9 &&
		expect_fields shared__return "i=1 l=10" &&
		only_on x86 expect_error "floating-point register" \
			perf-bpf probe -x ./returned -D "second%return \$retval.d" &&
		only_on x86 expect_error "in doubt" perf-bpf probe -x ./returned -D "disputed%return \$retval.e[0].s"
	'
done

cat >unstored.c <<-\EOF
volatile long sink;
struct big { long a, b, c, d; };
__attribute__((noinline)) void by_pointer(struct big *p) { sink = p->b; }
__attribute__((noinline)) void reads_it(struct big s) { sink = s.b; }
__attribute__((noinline)) void ignores_it(struct big s, int n) { sink = n; }
int main(int argc, char **argv)
{
	struct big s = { argc, argc + 1, argc + 2, argc + 3 };
	struct big local = { argc + 10, argc + 11, argc + 12, argc + 13 };

	by_pointer(&local);
	reads_it(s);
	ignores_it(s, argc);
	return 0;
}
EOF

test_expect_success 'a member that gcc never stores is doubted, and the others are not' '
	gcc -O2 -g -o unstored unstored.c &&
	record_probes ./unstored "by_pointer p->b" "line=unstored.c:11 local.b" "ignores_it s.a" \
		-- ./unstored &&
	expect_fields by_pointer b=12 && expect_fields line b=12 && expect_fields ignores_it a=1 &&
	expect_no_grep warning stderr &&
	count_sites -x ./unstored -D "by_pointer p->a" &&
	expect_grep "warning: .p->a. may have the wrong value .*a caller passes" stderr &&
	count_sites -x ./unstored -D "unstored.c:11 local.a" &&
	expect_grep "warning: .local.a. may have the wrong value .*before anything is stored" stderr
'

test_expect_success "so is a struct that clang's callers need not copy" '
	clang -O2 -g -o unstored unstored.c &&
	record_probes ./unstored "by_pointer p->a" "reads_it s.a" -- ./unstored &&
	expect_fields by_pointer a=11 && expect_fields reads_it a=1 && expect_no_grep warning stderr &&
	only_on x86 count_sites -x ./unstored -D "ignores_it s.a" &&
	only_on x86 expect_grep "warning: .s.a. may have the wrong value .*callers need not store" stderr &&
	only_on arm64 expect_error "optimized out" perf-bpf probe -x ./unstored -D "ignores_it s.a"
'

test_done
