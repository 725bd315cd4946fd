#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: arch
test_description='C++, Rust and Go names, with and without DWARF'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/probe.sh"

cat >shapes.cc <<-\EOF
#define KEEP __attribute__((noipa))
namespace geo {
struct Box {
	int n;
	KEEP int put(int v) { return n += v; }
	KEEP int put(const char *s) { return n += *s; }
	KEEP int operator+(int v) const { return n + v; }
};
template <typename T> KEEP T twice(T v) { return v + v; }
KEEP void a_function_whose_name_is_far_too_long_to_be_the_name_of_an_event_in_tracefs(int) {}
}
struct Left { virtual void left() {} long pad; };
struct Right { virtual void run() = 0; };
struct Both : Left, Right { KEEP void run() override { pad++; } };
KEEP void call(Right *r) { r->run(); }
int main()
{
	geo::Box box{};
	Both both{};
	box.put(1), box.put(2), box.put("a"), box + 1;
	geo::twice(1), geo::twice(2L), geo::twice(3L);
	geo::a_function_whose_name_is_far_too_long_to_be_the_name_of_an_event_in_tracefs(1);
	call(&both);
}
EOF

for debug in -g0 -g; do
	test_expect_success "C++ with $debug" '
		g++ -O1 $debug -o shapes shapes.cc &&
		record_probes ./shapes all=geo::Box::put "one=Box::put(const char *)" "op=geo::Box::operator+" \
			any=twice "long=geo::twice<long>" mangled=_ZN3geo3Box3putEi run=Both::run \
			geo::a_function_whose_name_is_far_too_long_to_be_the_name_of_an_event_in_tracefs -- ./shapes &&
		expect_samples 3 all && expect_samples 1 one && expect_samples 1 op && expect_samples 3 any &&
		expect_samples 2 long && expect_samples 2 mangled && expect_samples 1 run &&
		expect_samples 1 geo_a_function_whose_name_is_far_too_long_to_be_the_name_of_an_ &&
		expect_error "geo::Box::put(int)" perf-bpf probe -x ./shapes -D "geo::Box::put(float)"
	'
done

test_expect_success 'each name that -F lists can be probed' '
	g++ -O1 -g -o shapes shapes.cc &&
	perf-bpf probe -x ./shapes -F "*::*" >names &&
	expect_grep -xF "geo::Box::operator+(int) const" names &&
	while read -r name; do
		expect_eq "$(count_sites -x ./shapes -D "$name")" 1 || return 1
	done <names
'

cat >life.cc <<-\EOF
struct Base { int x; Base(); virtual ~Base(); };
struct Leaf : virtual Base { Leaf(); ~Leaf(); };
volatile int n;
Base::Base() { n++; }
Base::~Base() { n++; }
Leaf::Leaf() { n++; }
Leaf::~Leaf() { n++; }
EOF
{ head -n 2 life.cc && cat; } >life-main.cc <<-\EOF
int main()
{
	Base *volatile base = new Base;
	Leaf *volatile leaf = new Leaf;
	Leaf local;
	delete base;
	delete leaf;
}
EOF

for compiler in 'g++ -O0' 'g++ -O2 -g' 'clang++ -O0 -g' 'clang++ -O2 -g'; do
	test_expect_success "an object is made and destroyed once, with $compiler" '
		$compiler -shared -fPIC -o liblife.so life.cc &&
		$compiler -o life life-main.cc -L. -llife -Wl,-rpath,"$PWD" &&
		record_probes ./liblife.so made=Leaf::Leaf "leaf=Leaf::~Leaf" "base=Base::~Base" -- ./life &&
		expect_samples 2 made && expect_samples 2 leaf && expect_samples 3 base
	'
done

cat >thrower.cc <<-\EOF
#include <stdexcept>
__attribute__((noipa)) int check(int n)
{
	if (n % 2)
		throw std::runtime_error("odd");
	return -n;
}
__attribute__((noipa)) int dispatch(int (*fn)(int), int n) { return fn(n); }
int main()
{
	for (int i = 1; i <= 4; i++)
		try { check(i); } catch (std::exception &) {}
}
EOF

for flags in '-O0 -g' -O2; do
	test_expect_success "an exception passes a return probe unharmed, with $flags" '
		g++ $flags -o thrower thrower.cc &&
		record_probes ./thrower "check%return r=\$retval:s32" -- ./thrower &&
		expect_fields check__return r=-2 r=-4
	'
done

test_expect_success 'and its calls are still paired with their returns' '
	g++ -O2 -g -o thrower thrower.cc &&
	perf-bpf record --probe "exec=./thrower;check%return n r=\$retval" --filter "\$duration > 0" \
		--summary summary.json -- ./thrower &&
	expect_samples 2 check__return " n=([24]) r=-\1 duration=" &&
	expect_summary check__return hits=2 unmatched=2
'

test_expect_success 'where a tail call through a pointer prevents that, the risk must be asked for' '
	g++ -O2 -g -o thrower thrower.cc &&
	expect_error "uretprobe/FILE:SYMBOL" perf-bpf probe -x ./thrower -D dispatch%return &&
	perf-bpf record --probe uretprobe/./thrower:_Z8dispatchPFiiEi -- ./thrower 2>stderr &&
	expect_grep "warning: if an exception" stderr
'

cat >ledger.rs <<-\EOF
mod books {
    pub struct Ledger(pub i64);
    impl Ledger {
        #[inline(never)]
        pub fn add(&mut self, amount: i64) { self.0 += amount; }
    }
}
fn main() {
    let mut ledger = books::Ledger(0);
    for i in 1..3 { ledger.add(-i); }
}
EOF

for flags in '' '-g' '-C symbol-mangling-version=v0'; do
	test_expect_success "Rust ${flags:+with $flags}" '
		rustc $flags -C prefer-dynamic ledger.rs &&
		record_probes ./ledger "add=ledger::books::Ledger::add n=\$arg2:s64" short=Ledger::add -- ./ledger &&
		expect_fields add n=-1 n=-2 &&
		expect_samples 2 short
	'
done

cat >deep.go <<-\EOF
package main

type Walker struct{ steps int }

//go:noinline
func (w *Walker) Down(depth int) int {
	var pad [512]int
	pad[depth%512] = depth
	if depth == 0 {
		return 0
	}
	return w.Down(depth-1) + pad[depth%512] - depth + 1
}

func main() { new(Walker).Down(199) }
EOF

for flags in '' '-s -w'; do
	test_expect_success "Go${flags:+, stripped}: a stack that grows neither repeats a call nor crashes" '
		go build -ldflags="$flags" -o deep deep.go &&
		record_probes ./deep "in=main.(*Walker).Down depth=\$arg2:s64" \
			"out=main.(*Walker).Down%return r=\$retval:s64" -- ./deep &&
		expect_fields in $(seq -f depth=%g 199 -1 0) &&
		expect_fields out__return $(seq -f r=%g 0 199)
	'
done

test_done
