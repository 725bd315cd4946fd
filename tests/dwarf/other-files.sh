#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: arch
test_description="other files' statics, and text that a return probe reads at the entry"
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/probe.sh"

mkdir net disk
cat >shared.h <<-\EOF
static volatile int each __attribute__((used)) = EACH;
EOF
cat >net/core.c <<-\EOF
#define EACH 1
#include "../shared.h"
static volatile int uid = 11, pid = 12, twin = 13;
static volatile struct { int port, list[2]; } config = { 80, { 5, 6 } };
volatile int global = 14, hidden = 15;
void net(void) { global += uid + pid + twin + config.port - 116; }
EOF
cat >disk/core.c <<-\EOF
#define EACH 2
#include "../shared.h"
static volatile int twin = 23;
int disk(void) { return twin - 23; }
EOF
cat >main.c <<-\EOF
static volatile int own = 31;
static int hidden;
void net(void);
int disk(void);
__attribute__((noinline)) void f(int n) { own = own + n, hidden = n; }
int main(int argc, char **argv) { f(argc); net(); return disk(); }
EOF

for compiler in gcc clang 'gcc -flto' 'clang -flto -fuse-ld=lld' 'clang -flto=thin -fuse-ld=lld'; do
	test_expect_success "a static is in scope only in its own file, with $compiler" '
		$compiler -O2 -g -o app main.c net/core.c disk/core.c &&
		expect_error "uid@core.c" perf-bpf probe -x ./app -D "f uid" &&
		expect_error "not in scope" perf-bpf probe -x ./app -D "f twin" &&
		expect_grep "twin@net/core.c" stderr && expect_grep "twin@disk/core.c" stderr &&
		expect_error "not in scope" perf-bpf probe -x ./app -D "net own" &&
		record_probes ./app "f own global uid@core.c a=twin@net/core.c b=twin@disk/core.c" \
			"net uid twin" -- ./app &&
		expect_fields f "own=31 global=14 uid=11 a=13 b=23" &&
		expect_fields net "uid=11 twin=13"
	'
done

test_expect_success 'members may come before the file or after it, and a header is told by its user' '
	gcc -O2 -g -o app main.c net/core.c disk/core.c &&
	record_probes ./app "f config.port@core.c config@core.c->list[1] p=config@core.c.port each@disk/core.c" \
		-- ./app &&
	expect_fields f "port=80 list=6 p=80 each=2" &&
	expect_error "each@net/core.c" perf-bpf probe -x ./app -D "f each" &&
	expect_error "defines no such variable" perf-bpf probe -x ./app -D "f uid@main.c"
'

test_expect_success "a static that was optimised away still hides another file's global" '
	gcc -O2 -g -o app main.c net/core.c disk/core.c &&
	expect_error "optimized out" perf-bpf probe -x ./app -D "f hidden"
'

test_expect_success 'tables and filters follow the same rules' '
	gcc -O2 -g -o app main.c net/core.c disk/core.c &&
	expect_error "uid@core.c" perf-bpf trace --probe "exec=./app;f" --by uid -- ./app &&
	perf-bpf trace --probe "exec=./app;f" --filter "twin@disk/core.c == 23 && pid != 12" \
		--by uid@core.c -- ./app >out 2>stderr &&
	expect_grep -E "^ *1 +11$" out && expect_no_grep "means the variable" stderr
'

test_expect_success 'without DWARF, the symbols tell the files apart' '
	mkdir copy && cp disk/core.c copy/other.c && gcc -O2 -o bare main.c net/core.c copy/other.c &&
	expect_error "@uid@core.c" perf-bpf probe -x ./bare -D "f uid" &&
	expect_error "@twin@other.c" perf-bpf probe -x ./bare -D "f @twin" &&
	record_probes ./bare "f a=@twin@core.c:s32 b=@twin@other.c:s32 c=@config+8@core.c:s32" -- ./bare &&
	expect_fields f "a=13 b=23 c=6"
'

test_expect_success "so it is for C++'s unnamed namespaces and constants, and Rust's modules" '
	echo "namespace { volatile int uid = 5; } const int limit = 9; int other() { return uid + *(volatile int *)&limit; }" >other.cc &&
	echo "int other(); int main() { return other() - 14; }" >main.cc &&
	g++ -g -o cxx main.cc other.cc &&
	expect_error "uid@other.cc" perf-bpf probe -x ./cxx -D "main uid" &&
	expect_error "limit@other.cc" perf-bpf probe -x ./cxx -D "main limit" &&
	record_probes ./cxx "main uid@other.cc" "other uid limit" -- ./cxx &&
	expect_fields main uid=5 && expect_fields other "uid=5 limit=9" &&
	echo "static mut TOTAL: i32 = 4; pub fn add() { unsafe { TOTAL += 1 } }" >stats.rs &&
	echo "mod stats; fn work() { stats::add() } fn main() { work() }" >rust.rs &&
	rustc -g rust.rs &&
	expect_error "TOTAL@stats.rs" perf-bpf probe -x ./rust -D "rust::work TOTAL" &&
	record_probes ./rust "work=rust::work a=stats::TOTAL b=TOTAL@stats.rs" "add=stats::add TOTAL" -- ./rust &&
	expect_fields work "a=4 b=4" && expect_fields add TOTAL=4
'

test_expect_success 'text that the function may change draws a notice, and constant text none' '
	build_workload text <<-\EOF &&
	struct reply { char text[8]; const char *name; struct reply *next; };
	typedef const char *label;
	__attribute__((noipa)) void fill(char *to, label from, struct reply *r, const struct reply *c, const char **out)
	{
		*to = *from;
	}
	int main(void)
	{
		struct reply r = { "old", "name" };

		fill(r.text, "new", &r, &r, &r.name);
	}
	EOF
	for value in to "r->text" "out[0]" "\$arg1" "+0(\$arg2)"; do
		perf-bpf probe -x ./text -D "fill%return $value:string" >out 2>stderr &&
		expect_grep "^notice: .* is read at the entry of .fill." stderr || return 1
	done &&
	for definition in "fill%return from:string c->text:string c->name:string \$arg2:string to" \
		"fill to:string" "fill%return r->next->text:string"; do
		perf-bpf probe -x ./text -D "$definition" >out 2>stderr &&
		test_must_be_empty stderr || return 1
	done &&
	perf-bpf trace --probe "exec=./text;fill%return to:string" -- ./text >out 2>stderr &&
	expect_grep "to=\"old\"" out && expect_grep "^notice: .to:string. is read at the entry" stderr &&
	perf-bpf trace -x ./text --probe fill%return --filter "to == \"old\"" -- ./text >out 2>stderr &&
	expect_grep "is read at the entry" stderr &&
	perf-bpf trace -x ./text --probe fill%return --filter "\$arg3 == \$arg4" -- ./text >out 2>stderr &&
	expect_grep "1 kept" stderr && expect_no_grep "is read at the entry" stderr
'

test_done
