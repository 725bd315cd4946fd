#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='the arguments of C++, Rust and Go functions'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/probe.sh"

cat >conn.cc <<-\EOF
#define KEEP __attribute__((noinline, used))
volatile long sink;
KEEP void escape(const void *p) { __asm__ volatile("" : : "r"(p) : "memory"); }
namespace app {
int counter = 7;
struct Base { long id = 11; virtual ~Base() {} };
struct Text { const char *chars; Text(const char *s) : chars(s) {} Text(const Text &o) : chars(o.chars) {} };
struct Conn : Base {
	int port = 80;
	KEEP void send(int n) { escape(this), sink = n; }
	KEEP void send(const int &n, Text text) const { escape(&n), escape(&text); }
	__attribute__((always_inline)) void mark(int how) { escape(this), sink = how; }
};
template <class T> KEEP void put(T value) { sink = value; }
}
KEEP void send(int n) { sink = n; }
int main(int argc, char **)
{
	char word[] = "word";
	app::Conn conn, *volatile pointer = &conn;

	escape(&app::counter), sink = app::counter;
	conn.send(argc), conn.send(argc + 1, word), pointer->mark(argc), send(argc + 8);
	app::put(argc), app::put<long>(-argc);
}
EOF

for compiler in 'g++ -O0' 'g++ -O2 -fno-ipa-sra' 'clang++ -O0' 'clang++ -O2'; do
	test_expect_success "C++ with $compiler" '
		$compiler -g -o conn conn.cc &&
		record_probes ./conn "one=Conn::send(int) n this->port id counter app::counter" \
			"two=Conn::send(const int &, app::Text) n text.chars:string" "any=app::Conn::send n" \
			"mark=Conn::mark port" "put value" "bare=send n" -- ./conn &&
		expect_fields one "n=1 port=80 id=11 counter=7 app_counter=7" &&
		expect_fields two "n=2 chars=\"word\"" &&
		expect_fields any n=1 n=2 &&
		expect_fields mark port=80 &&
		expect_fields put value=1 value=-1 &&
		expect_fields bare n=9
	'
done

cat >server.rs <<-\EOF
pub struct Request { id: i32, length: i64, pair: (u8, i16) }
static mut SINK: i64 = 3;
fn keep<T>(value: T) -> T { unsafe { let copy = std::ptr::read_volatile(&value); std::mem::forget(value); copy } }
mod net {
    #[inline(never)]
    pub fn handle(r: &super::Request, n: i32, text: &str) { super::keep((r, n, text)); }
}
trait Job { fn run(&self, step: i32); }
impl Job for Request { #[inline(never)] fn run(&self, step: i32) { keep((self, step)); } }
#[inline(never)]
fn pass<T>(value: T) { keep(value); }
#[inline(never)]
fn nine() -> i64 { keep(9) }
#[inline(always)]
fn store(n: i64) { unsafe { std::ptr::write_volatile(std::ptr::addr_of_mut!(SINK), n) } }
fn main() {
    static R: Request = Request { id: 4, length: -9, pair: (1, -2) };
    net::handle(keep(&R), keep(5), keep("abc"));
    keep(&R).run(keep(6));
    pass(keep(-7i8));
    pass(keep(8i32));
    store(nine());
}
EOF

for flags in -Copt-level=0 -O; do
	test_expect_success "Rust with $flags" '
		rustc -A warnings -g $flags -o server server.rs &&
		record_probes ./server "handle=server::net::handle r.id r.length r.pair.__1 n size=text.length:u" \
			"run=Request::run self.id step" "pass value" "store=server::store n" -- ./server &&
		expect_fields handle "id=4 length=-9 __1=-2 n=5 size=3" &&
		expect_fields run "id=4 step=6" &&
		expect_fields pass value=-7 value=8 &&
		expect_fields store n=9 &&
		expect_error "ends with a NUL" perf-bpf probe -x ./server -D "handle r.pair:string"
	'
done

test_expect_success 'an array that Rust returns in memory is not read from registers' '
	cat >array.rs <<-\EOF &&
	#[inline(never)]
	fn four(n: u64) -> [u64; 4] { [n; 4] }
	fn main() { println!("{:?}", four(std::env::args().count() as u64)); }
	EOF
	rustc -g -o array array.rs &&
	expect_error "is an array" perf-bpf probe -x ./array -D "array::four%return \$retval[0]" &&
	count_sites -x ./array -D "array::four%return first=+0(\$retval):u64"
'

test_expect_success 'the address of such a result is the first argument on x86, also where it is inlined' '
	cat >inlined.rs <<-\EOF &&
	#[inline(always)]
	fn three(x: u64, y: u64) -> [u64; 3] { println!("{}", x + y); [x, y, x] }
	fn main() { println!("{:?}", three(7, 9)); }
	EOF
	rustc -g -o inlined inlined.rs &&
	perf-bpf trace -q --probe "exec=./inlined;inlined::three a=\$arg$(per_arch 2 1):u64 b=\$arg$(per_arch 3 2):u64" ./inlined >out &&
	expect_grep " a=7 b=9$" out
'

cat >main.go <<-\EOF
package main

type Request struct {
	id     int32
	length int64
	name   string
}

type Deep struct{ Request }
type Near struct{ id int32 }

var total int64 = 5
var embedded struct {
	Deep
	Near
}

//go:noinline
func (r *Request) Handle(n int, name string) { total += r.length + int64(n+len(name)) }

//go:noinline
func byValue(r Request, list []int16) { total += int64(r.id) + r.length + int64(len(r.name)) + int64(list[1]) }

//go:noinline
func Pass[T any](value T, n int) T { total += int64(n); return value }

func main() {
	r := &Request{4, -9, "ab"}
	embedded.id = 3
	r.Handle(6, "abc")
	byValue(*r, []int16{1, -2})
	Pass(1, 7)
	Pass("a", 8)
}
EOF

test_expect_success 'Go' '
	go build -o goserver main.go &&
	record_probes ./goserver "handle=main.(*Request).Handle r.id n name.len total near=embedded.id" \
		"value=main.byValue r.id r.length r.name.len list.array[1]" "pass=main.Pass n" -- ./goserver &&
	expect_fields handle "id=4 n=6 len=3 total=5 near=3" &&
	expect_fields value "id=4 length=-9 len=2 array=-2" &&
	expect_fields pass n=7 n=8
'

test_expect_success 'every element of a pack, and a parameter without a name' '
	cat >pack.cc <<-\EOF &&
	volatile int sink, one = 1;
	template <class... T> __attribute__((noinline)) void pack(int n, T... t) { sink = n; ((sink = t), ...); }
	__attribute__((always_inline)) inline void skip(int, int b) { sink = b; }
	int main() { pack(one, 2 * one, 3 * one, 4 * one); skip(one, 6); }
	EOF
	for level in -O0 -O2; do
		clang++ -std=c++17 $level -g -o pack pack.cc &&
		record_probes ./pack "pack \$params" -- ./pack &&
		expect_fields pack "n=1 t__1=2 t__2=3 t__3=4" &&
		g++ -std=c++17 $level -g -o pack pack.cc &&
		record_probes ./pack "pack \$params" -- ./pack &&
		expect_fields pack "n=1 arg__2=2 arg__3=3 arg__4=4" || return 1
	done &&
	record_probes ./pack "skip \$arg2" -- ./pack &&
	expect_fields skip arg2=0x6
'

test_expect_success 'an exact signature wins over its const overload' '
	cat >twin.cc <<-\EOF &&
	volatile int sink;
	struct C {
		__attribute__((noipa)) void k(int x) { sink = x; }
		__attribute__((noipa)) void k(int x) const { sink = -x; }
		__attribute__((always_inline)) void m(int x) { sink = x; }
		__attribute__((noipa)) void m(int x) const { sink = -x; }
	};
	int main() { C c; const C &r = c; c.k(1); r.k(2); c.m(3); r.m(4); }
	EOF
	for flag in -g0 -g; do
		g++ -O2 $flag -o twin twin.cc &&
		record_probes ./twin "plain=C::k(int) x=\$arg2:s32" "fixed=C::k(int) const x=\$arg2:s32" \
			"both=C::k x=\$arg2:s32" -- ./twin &&
		expect_fields plain x=1 && expect_fields fixed x=2 && expect_fields both x=1 x=2 || return 1
	done &&
	record_probes ./twin "inlined=C::m(int) x" -- ./twin &&
	expect_fields inlined x=3
'

cat >passed.cc <<-\EOF
#define BOTH __attribute__((always_inline, used)) inline
#define KEEP __attribute__((noinline))
volatile long sink;
volatile int one = 1;
typedef double real;
struct Plain { int n; };
struct Owner { long n; KEEP ~Owner() { sink = n; } };
struct Three { long a, b, c; };
BOTH void refer(int &r) { sink = r; }
BOTH void mixed(real d, Plain p, int n) { sink = d + p.n + n; }
BOTH void owned(Owner o) { sink = o.n; }
BOTH Three hidden(int n) { return { sink = n, 2, 3 }; }
KEEP int &same(int &r) { return sink = r, r; }
KEEP Owner make() { return { one + 6 }; }
template <class F> F *real_one(F *f) { F *volatile kept = f; return kept; }
int answer = 42, *volatile where = &answer;
int main()
{
	refer(*where), real_one(refer)(answer);
	mixed(one, { 3 }, 4), real_one(mixed)(one, { 3 }, 4);
	owned({ one }), real_one(owned)({ one });
	hidden(5), real_one(hidden)(5);
	sink = same(answer), make();
}
EOF

for compiler in g++ clang++; do
	test_expect_success "\$argN and \$retval follow the calling convention, with $compiler" '
		$compiler -std=c++17 -O2 -g -o passed passed.cc &&
		record_probes ./passed "refer n=+0(\$arg1):s32" "mixed \$arg1:s32 \$arg2:s32" \
			"owned n=+0(\$arg1):s64" "hidden n=\$arg$(per_arch 2 1):s32" "same%return \$retval:s64 n=+0(\$retval):s32" \
			"make%return n=+0(\$retval):s64" -- ./passed &&
		expect_fields refer n=42 n=42 &&
		expect_fields mixed "arg1=3 arg2=4" "arg1=3 arg2=4" &&
		expect_grep "arg1.* reads as failed at 1 of the 2 sites of .owned" stderr &&
		expect_fields hidden n=5 n=5 &&
		expect_fields same__return "retval=42 n=42" &&
		expect_fields make__return n=7 &&
		count_sites -x ./passed -D "same%return \$retval:x64" &&
		expect_grep -E "retval=(%$RESULT_REG|.retval):x64" "$TEST_ROOT/sites" &&
		count_sites -x ./passed -D "make%return \$retval:x64" &&
		expect_grep "warning: .*returns a struct or an array, so this is $LARGE_RESULT" stderr
	'
done

test_expect_success 'only a float or a double at every site is shown as one' '
	cat >real.cc <<-\EOF &&
	template <class T> void show(const T &v) { }
	_Complex float both = 1;
	int main() { show(1.5f); show(2.5); }
	EOF
	for compiler in g++ clang++; do
		$compiler -g -o real real.cc &&
		perf-bpf trace --probe "exec=./real;any=show v" --probe "exec=./real;one=show<float> v both" \
			-- ./real >out 2>stderr &&
		expect_grep "any: .* v=0x3fc00000$" out &&
		expect_grep "one: v=1.5 both=0x3f800000$" out &&
		expect_eq "$(grep -c "warning: .v. at .*given as bits" stderr)" 1 || return 1
	done
'

test_expect_success 'a warning says when one type cannot hold those of all sites' '
	cat >sizes.cc <<-\EOF &&
	template <class T, class U, int N> void take(T fits, U big, char (&text)[N]) { }
	int main() { char a[2] = {}, b[8] = {}; take(-1, -1, a); take(~0U, ~0UL, b); }
	EOF
	g++ -g -o sizes sizes.cc &&
	record_probes ./sizes "take fits" -- ./sizes &&
	expect_fields take fits=-1 fits=4294967295 &&
	expect_no_grep differs stderr &&
	count_sites -x ./sizes -D "take big text:string" &&
	expect_grep "warning: .big. .* are negative" stderr &&
	expect_grep "warning: .text:string. .* past the end" stderr
'

cat >hiding.cc <<-\EOF
#define KEEP __attribute__((noinline))
volatile long sink;
int count = 1, level = 1, depth = 1, mode = 1;
struct Own { static constexpr int depth = 3; enum { level = 9 } kind = level; KEEP void own() { sink = depth + kind; } };
struct Counted { static int count; };
int Counted::count = 2;
struct Heir : Counted { KEEP void heir() { sink = count; } KEEP static void alone() { sink = count + 1; } };
struct Left { int count = 4; };
struct Right { int count = 5; };
struct Both : Left, Right { KEEP void both() { sink = Left::count + Right::count; } };
struct Chosen : Left, Right { using Right::count; KEEP void chosen() { sink = count; } };
struct Hides : Left { static const int count = 6; KEEP void hides() { sink = count; } };
struct Shared : virtual Left { KEEP void shared() { sink = count; } };
struct Outer { int count = 7; void run() { [this]() KEEP { sink = count; }(); } };
namespace lib { int mode = 8; }
namespace app {
using lib::mode;
inline namespace v1 { int depth = 10; }
enum Level { level = 11 };
KEEP void spaced(Level l) { sink = mode + depth + l; }
}
KEEP void local() { using namespace lib; volatile enum { level = 12 } l = level; using lib::mode; sink = mode + l; }
int main()
{
	Own().own(), Heir().heir(), Heir::alone(), Both().both(), Chosen().chosen(), Hides().hides();
	Shared().shared(), Outer().run(), app::spaced(app::level), local();
	sink = count + level + depth + mode;
}
EOF

for compiler in 'g++ -O2 -fno-ipa-sra' 'g++ -gdwarf-4' 'clang++ -O2'; do
	test_expect_success "a name means what it does in the source, with $compiler" '
		$compiler -std=c++17 -g -o hiding hiding.cc &&
		record_probes ./hiding "own depth level:s32 global=::level" "heir count" "alone count" \
			"both l=Left::count r=this->Right::count" "hides count other=this->count" \
			"spaced mode depth level:s32" "local level:s32 mode" -- ./hiding &&
		expect_fields own "depth=3 level=9 global=1" &&
		expect_fields heir count=2 &&
		expect_fields alone count=2 &&
		expect_fields both "l=4 r=5" &&
		expect_fields hides "count=6 other=6" &&
		expect_fields spaced "mode=8 depth=10 level=11" &&
		expect_fields local "level=12 mode=8" &&
		expect_error "from both" perf-bpf probe -x ./hiding -D "both count" &&
		expect_error "virtual base" perf-bpf probe -x ./hiding -D "shared count"
	'
done

test_expect_success 'a lambda sees the members, and "using" chooses a base where the DWARF has it' '
	clang++ -O2 -std=c++17 -g -o hiding hiding.cc &&
	record_probes ./hiding "lambda=operator() count" -- ./hiding &&
	expect_fields lambda count=7 &&
	expect_error "from both" perf-bpf probe -x ./hiding -D "chosen count" &&
	g++ -g -o hiding hiding.cc &&
	record_probes ./hiding "chosen count" -- ./hiding &&
	expect_fields chosen count=5
'

test_done
