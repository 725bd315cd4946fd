#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='patterns, packages and paths that hold the separators of a section name or of -e'
. "$(dirname "$0")/../lib/test.sh"

# expect_hits N SECTION COMMAND...: with --probe, and with no warning.
expect_hits() {
	perf-bpf trace --probe "$2" -- "${@:3}" >out 2>stderr || fail "$(cat stderr)" || return
	expect_eq "$(wc -l <out)" "$1" && expect_no_grep warning stderr
}

test_setup '
	build_workload w -O0 <<-\EOF
	void on_return(void) { }
	int f(int x)
	{
		int sum = 0;

		for (int i = 0; i < 3; i++)
			sum += x;
		return sum;
	}
	int main(void) { f(1); f(2); on_return(); }
	EOF
'

test_expect_success 'FUNC;PATTERN follows the keys' '
	expect_hits 2 "exec=./w;f;*return*" ./w &&
	expect_hits 2 "exec=./w;f;\"* return *\"" ./w &&
	expect_hits 2 "exec=./w; inlines=no; done=f;return* sum" ./w && expect_grep "done: sum=6" out &&
	expect_hits 6 "exec=./w;f;sum+=x;" ./w &&
	expect_hits 6 "exec=./w;w.c;sum+=*; x" ./w &&
	expect_hits 2 "exec=./w;f@w.c;intsum=0;" ./w &&
	build_bpf line <<-\EOF &&
	SEC("exec=./w;line=f;*return* sum") int keep(void *ctx, int err, int sum) { return sum == 6; }
	EOF
	perf-bpf record -e line.o -- ./w &&
	expect_samples 1 line sum=6
'

test_expect_success 'a stray piece or an unknown key before a place is still only ignored' '
	for stray in stray colour=red inline=no; do
		perf-bpf trace --probe "exec=./w;$stray;f" -- ./w >out 2>stderr &&
		expect_eq "$(wc -l <out)" 2 && expect_grep "warning: .*ignored" stderr || return 1
	done &&
	perf-bpf trace --probe "exec=./w;inline=no;on_*" -- ./w >out 2>stderr &&
	expect_eq "$(wc -l <out)" 1 && expect_grep "warning: .*ignored" stderr
'

test_expect_success "a Go function has its package's path" '
	mkdir -p lib.v2 && echo "module example.com/my-app" >go.mod &&
	printf "package lib\n//go:noinline\nfunc Twice(n int) int { return 2 * n }\n" >lib.v2/lib.go &&
	mkdir cmd && cat >cmd/main.go <<-\EOF &&
	package main

	import ("encoding/hex"; "net/url"; lib "example.com/my-app/lib.v2")

	var encode, text = hex.EncodeToString, (*url.URL).String

	func main() { encode(nil); encode(nil); text(&url.URL{}); lib.Twice(4) }
	EOF
	go build -o goapp ./cmd &&
	expect_hits 2 "exec=./goapp;encoding/hex.EncodeToString" ./goapp &&
	expect_hits 2 "exec=./goapp;encoding/hex.EncodeTo*" ./goapp &&
	expect_hits 1 "exec=./goapp;net/url.(*URL).String%return" ./goapp &&
	expect_hits 1 "uprobe/./goapp:net/url.(*URL).String" ./goapp &&
	expect_hits 1 "exec=./goapp;example.com/my-app/lib%2ev2.Twice n" ./goapp && expect_grep n=4 out &&
	expect_hits 1 "exec=./goapp;example.com/my-app/lib.v2.Twice n" ./goapp && expect_grep n=4 out &&
	expect_error "programs are not supported" perf-bpf trace --probe "exec=./goapp;lsm/file_open" -- ./goapp
'

for directory in a,b 'a b' a=b a@b a:b 'a;b' 'a{b}' v1.o,new; do
	test_expect_success "files in the directory '$directory'" '
		mkdir "$directory" && cp w.c "$directory" && gcc -g -o "$directory/w" "$directory/w.c" &&
		expect_hits 2 "exec=./$directory/w;f x" "./$directory/w" &&
		expect_hits 2 "exec=\"$PWD/$directory/w\";f@\"$directory/w.c\";*return*" "./$directory/w" &&
		expect_hits 2 "uprobe/$PWD/$directory/w:f" "./$directory/w" &&
		perf-bpf probe -x "$directory/w" -D "\"$directory/w.c\":8 sum" >out && expect_grep sum= out &&
		write_bpf "$directory/p" <<-EOF &&
		SEC("exec=$directory/w;f") int keep(void *ctx) { return 1; }
		EOF
		perf-bpf record -e "dummy,$directory/p.bpf.c/scope=target/,page-faults" -- "./$directory/w" &&
		expect_samples 2 f
	'
done

test_done
