#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='the strings, vectors and enums of C++, Rust and Go, judged by what the programs print'
. "$(dirname "$0")/../lib/test.sh"

# show FILE DEFINITION [OPTION...]: prints the fields of each hit, and leaves the program's own in ./printed.
show() {
	perf-bpf trace -o lines -x "$1" --probe "${@:2}" -- "$1" >printed 2>stderr &&
		sed 's/^[^:]*: *//' lines
}

test_setup '
	cat >users.cc <<-\EOF &&
	#include <cstdio>
	#include <string>
	#include <string_view>
	#include <vector>
	struct User { int id; std::string name; };
	__attribute__((noinline)) void greet(const std::string &s, std::string_view view,
					     std::vector<long> &v, User *u, std::string &out)
	{
		printf("s=\"%s\" view=\"%.*s\" len=%zu v=%ld u={id=%d name=\"%s\"}\n", s.c_str(),
		       (int)view.size(), view.data(), v.size(), v[s.size() % 3], u->id, u->name.c_str());
		out = s + " and more";
	}
	int main()
	{
		std::vector<long> v{ 10, -20, 30 };
		User u{ 4, "a name that is too long for the object" };
		std::string out;

		greet("short", std::string_view("viewed", 4), v, &u, out);
		v.push_back(40);
		greet(u.name, "", v, &u, out);
	}
	EOF
	cat >shop.rs <<-\EOF &&
	pub struct Item { pub id: u32, pub name: String, pub limit: Option<u64> }
	#[inline(never)]
	pub fn sell(s: &str, v: &Vec<u32>, item: &Item) {
	    println!("s={:?} v={} len={} name={:?} limit={:?}", s, format!("{:?}", v).replace(" ", ""),
	             v.len(), item.name, item.limit);
	}
	fn main() {
	    let n = std::env::args().count();
	    sell(&"abcdef"[..2 + n], &vec![1, 2, 3], &Item { id: 3, name: "pen".to_string(), limit: Some(4) });
	    sell(&"ghi"[..n - 1], &vec![], &Item { id: 4, name: String::new(), limit: None });
	}
	EOF
	cat >serve.go <<-\EOF
	package main

	import "os"

	type Request struct {
	ID   int
	Path string
	}

	//go:noinline
	func serve(path string, body []byte, r *Request, own Request) {
	os.Stdout.WriteString("path=\"" + path + "\" body=\"" + string(body) + "\" Path=\"" + r.Path + own.Path[own.ID:] + "\"\n")
	}

	//go:noinline
	func late(a, b, c, d string, onStack []string) int { return len(onStack) }

	//go:noinline
	func pick(p *[3]int8, i int) int8 { return p[i] }

	func main() {
	pick(&[3]int8{4, 5, 6}, 2)
	os.Stderr.Write(make([]byte, late("a", "b", "c", "d", make([]string, 0, 7))))
	serve("/slowly"[:5], []byte("hello")[:4], &Request{1, "/a"}, Request{2, "/b"})
	serve("", nil, &Request{3, "/c"}, Request{2, "/d"})
	}
	EOF
'

# On arm64, clang 14's optimised code has no location for a string_view that is passed by value.
for build in "g++ -O2" "clang++ -O0" "clang++ $(per_arch -O2 -O0) -stdlib=libc++"; do
	test_expect_success "$build" '
		$build -g -std=c++17 -o users users.cc &&
		show ./users "greet s:string view len(v) v[len(s)%3] u->id u->name" >actual &&
		sed "s/u={\(.*\)}/\1/" printed | test_cmp - actual &&
		expect_eq "$(show ./users "greet%return out:string@exit *v" --filter "s == short")" \
			"out=\"short and more\" v=[10,-20,30] s=\"short\"" &&
		expect_eq "$(show ./users "greet%return *v@exit" | head -n 1)" "v=[10,-20,30]" &&
		if [[ $build != *libc++ ]]; then
			show ./users "greet s:string view len(v) v[len(s)%3] *u" >actual &&
			test_cmp printed actual
		fi
	'
done

for flags in -Copt-level=0 -O; do
	test_expect_success "rustc $flags" '
		rustc -A warnings -g $flags -o shop shop.rs &&
		show ./shop "shop::sell s *v len(v) item.name item.limit" >actual &&
		test_cmp printed actual &&
		expect_eq "$(show ./shop "shop::sell v[0].len" | xargs)" "len=3 len=0" &&
		show ./shop "shop::sell n=item.limit.Some.0 second=v[1] *item" >actual &&
		test_cmp - actual <<-\EOF
		n=4 second=2 item={id=3 name="pen" limit=Some(4)}
		n=(fault) second=(fault) item={id=4 name="" limit=None}
		EOF
	'
done

test_expect_success 'a Rust enum that fits a word is a number, unless its type is asked for' '
	cat >small.rs <<-\EOF &&
	#[inline(never)] pub fn f(o: Option<u32>) { println!("{:?}", o); }
	fn main() { f(Some(5)); f(None); }
	EOF
	rustc -g small.rs &&
	show ./small "small::f o:struct" | cut -d= -f2 >actual &&
	test_cmp printed actual &&
	expect_eq "$(show ./small "small::f o" | head -n 1)" o=0x500000001 &&
	expect_grep "o:struct. shows it as Rust does" stderr
'

test_expect_success 'Go' '
	go build -o serve serve.go &&
	expect_error "did you mean main.serve?" perf-bpf trace -x ./serve --probe serve ./serve &&
	show ./serve "main.serve path body r.Path" >actual &&
	test_cmp printed actual &&
	expect_eq "$(show ./serve "main.serve own *r len(body) body[1]" --filter "path == /slow")" \
		"own={ID=2 Path=\"/b\"} r={ID=1 Path=\"/a\"} len=4 body=101 path=\"/slow\"" &&
	expect_eq "$(show ./serve "main.pick a=(*p)[i] b=p[0][1]")" "a=6 b=5" &&
	expect_error "for an element, write" perf-bpf trace -x ./serve --probe "main.pick p[i]" ./serve &&
	if show ./serve "main.late len(onStack)" >actual; then
		expect_eq "$(cat actual)" len=0
	else
		expect_grep "but for one word" stderr
	fi
'

test_expect_success 'strings in vectors, arrays and large structs have their text wherever they go' '
	cat >lists.cc <<-\EOF &&
	#include <cstdio>
	#include <string>
	#include <vector>
	struct Wide { char pad[2000]; std::string pair[2]; int last; char rest[]; };
	__attribute__((noipa)) void use(std::vector<std::string> &v, Wide *w)
	{
		printf("v=[");
		for (size_t i = 0; i < v.size() && i < 16; i++)
			printf("%s\"%s\"", i ? "," : "", v[i].c_str());
		printf("]%s w={pad=\"\" pair=[\"%s\",\"%s\"] last=%d}\n", v.size() > 16 ? "..." : "",
		       w->pair[0].c_str(), w->pair[1].c_str(), w->last++);
	}
	Wide wide;
	int main()
	{
		std::vector<std::string> v;

		wide.pair[0] = "one", wide.pair[1] = "another, which is on the heap";
		for (int n : { 0, 1, 16, 17, 2, 2 }) {
			v.resize(n, std::string(n, 96 + n));
			use(v, &wide);
		}
	}
	EOF
	g++ -O2 -g -o lists lists.cc &&
	for probe in "use *v *w" "use%return *v *w"; do
		show ./lists "$probe" >actual && test_cmp printed actual || return 1
	done &&
	perf-bpf record -x ./lists --probe "use *v *w" -- ./lists &&
	samples use | sed "s/^[^ ]* //" | test_cmp printed - &&
	perf-bpf trace --json -o out -x ./lists --probe use --by "*v" -- ./lists &&
	expect_eq "$(jq -c "[.count, (.by[] | length), .cut]" out | sort | xargs)" \
		"[1,0,null] [1,1,null] [1,16,[*v]] [1,16,null] [2,2,null]" &&
	show ./lists "use *v a=*v b=*v c=*v d=*v e=*v f=*v g=*v" >actual &&
	expect_grep -F "g=[\"\"...,\"\"...]..." actual
'

test_done
