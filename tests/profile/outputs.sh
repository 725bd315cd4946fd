#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='profile: each output, judged by its real reader'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/profile.sh"

write_workload_header

# The name of one function, as a folded file has it and as other outputs do.
ODD_FOLDED='</script><script>alert(1)</script>\x3b\x1b[2J&amp\x3b\n"'
# shellcheck disable=SC2034
ODD=${ODD_FOLDED//\\x3b/;}

test_setup '
	build_workload w <<-\EOF &&
	#include "work.h"
	#include <sys/prctl.h>
	FRAME void heavy(void) { fault(); }
	FRAME void light(void) { fault(); }
	FRAME void odd(void) { fault(); }
	int main(int argc, char **argv)
	{
		for (int i = 0; i < 3000; i++) heavy();
		for (int i = atoi(argv[1]); i--;) light();
		prctl(PR_SET_NAME, "a;b\n<i>\xff");
		for (int i = 0; i < 500; i++) odd();
	}
	EOF
	objcopy --redefine-sym "odd=$(printf "%b" "$ODD_FOLDED")" w &&
	profile -e page-faults:u -c 1 -o out.svg -o out.html -o out.pb.gz -o out.data ./w 1000
'

test_expect_success 'all formats from one run' '
	expect_grep -x "w;$MAIN;heavy;touch 3000" out.folded &&
	expect_grep -xF "a\\x3bb\\n<i>\\xff;$MAIN;$ODD_FOLDED;touch 500" out.folded
'

test_expect_success 'pprof reads the same stacks and counts' '
	go tool pprof -top -cum -nodefraction=0 out.pb.gz >top 2>stderr &&
	test_must_be_empty stderr &&
	expect_grep "of $(total counted) total" top &&
	expect_grep -E " 3000 .* heavy$" top &&
	expect_grep -E " 1000 .* light$" top &&
	go tool pprof -traces -focus=light -ignore="mmap|munmap" out.pb.gz >traces &&
	tr -s " \n" " " <traces |
		grep -oP "comm: w \K\d+(?= touch light main __libc_start_call_main __libc_start_main _start)" >counts &&
	expect_eq $(($(paste -sd + counts))) 1000 &&
	go tool pprof -raw out.pb.gz >raw &&
	expect_grep -F "$ODD" raw
'

test_expect_success 'perf report reads the same stacks and counts' '
	for perf in "${READERS[@]}"; do
		$perf report -i out.data --stdio --no-children -s comm,sym -g folded,0,caller,period \
			>report 2>stderr &&
		test_must_be_empty stderr &&
		expect_grep "Event count (approx.): $(total counted)$" report &&
		expect_grep -E "^3000 _start;__libc_start_main[^;]*;__libc_start_call_main;main;heavy;touch$" report ||
		return 1
	done
'

test_expect_success 'the picture is valid XML, with widths in proportion' '
	box() { xmllint --xpath "string(//*[starts-with(*[1], \"$1\")]/*[2]/@width)" out.svg; } &&
	expect_between 299 "$(echo "$(box "heavy (") $(box "light (")" | awk "{ print int(100 * \$1 / \$2) }")" 301 &&
	expect_eq "$(xmllint --xpath "count(//*[local-name() = \"script\"])" out.svg)" 0 &&
	test -n "$(box "</script><script>")"
'

test_expect_success 'the terminal gets the top functions, and "-o -" folded stacks alone' '
	perf-bpf profile -e page-faults:u -c 1 ./w 1000 >top &&
	expect_grep -E "^ +9[0-9.]+% +9[0-9.]+% +4500  touch$" <(sed -n 2p top) &&
	perf-bpf profile -e page-faults:u -c 1 -o - sh -c "echo noise; ./w 1" >piped &&
	expect_no_grep -E "noise|$(printf "\033")" piped &&
	expect_grep ";heavy;touch 3000$" piped
'

test_expect_success '--diff compares folded and pprof files' '
	perf-bpf profile -e page-faults:u -c 1 -o after.pb.gz ./w 6000 &&
	perf-bpf profile --diff out.folded after.pb.gz -o diff.folded -o diff.svg -o diff.html &&
	expect_grep -x "w;$MAIN;light;touch 1000 6000" diff.folded &&
	expect_grep -F "$ODD_FOLDED;touch 500 500" diff.folded &&
	expect_grep "<title>light .*fill=\"rgb(240," diff.svg &&
	expect_grep "<title>heavy .*,240)\"" diff.svg &&
	perf-bpf profile -o same.folded --diff out.pb.gz out.folded &&
	expect_no_grep -vE " ([0-9]+) \1$" same.folded
'

test_setup 'two profiles as text' '
	printf "\357\273\277p;old one 3\r\n\r\np;both 1 \r\n" >a.txt &&
	printf "p;both 1\np;new 2\np;new 1" >b.txt
'

test_expect_success '--diff takes ordinary text, and refuses the rest' '
	perf-bpf profile --diff a.txt b.txt -o - >actual &&
	printf "%s\n" "p;both 1 1" "p;new 0 3" "p;old one 3 0" >expected &&
	test_cmp expected actual &&
	perf-bpf profile --diff a.txt b.txt >top &&
	expect_grep -E "75.00% +0.00% +-75.00  old one" top &&
	expect_error "line 1 is not a stack" perf-bpf profile --diff a.txt w.c &&
	expect_error "perf.data file" perf-bpf profile --diff a.txt out.data &&
	expect_error "has no samples" perf-bpf profile --diff /dev/null a.txt &&
	expect_error "two profiles" perf-bpf profile --diff a.txt &&
	expect_error "cannot hold a comparison" perf-bpf profile --diff a.txt b.txt -o d.pb.gz
'

# browse PAGE <SCRIPT: runs SCRIPT in the loaded page, and prints what it gave to say().
browse() {
	{
		cat "$1"
		cat <<-\EOF
			<script>
			const say = text => document.body.appendChild(document.createElement("pre")).textContent = text;
			const $ = id => document.getElementById(id);
			const boxes = name => [...$("graph").children].filter(box => box.textContent === name);
			const widest = name => boxes(name).sort((a, b) => b.offsetWidth - a.offsetWidth)[0];
			const hover = box => (box.dispatchEvent(new Event("mouseover", { bubbles: true })), $("details").textContent);
			alert = () => say("a name ran as a script");
			onerror = say;
			onload = () => {
		EOF
		cat
		echo '};</script>'
	} >driven.html &&
		chromium --headless --no-sandbox --disable-gpu --disable-quic --no-first-run \
			--disable-background-networking --disable-component-update --disable-sync \
			--user-data-dir="$TMPDIR/chromium" --window-size=1200,800 \
			--dump-dom "file://$PWD/driven.html" 2>chromium.log |
		grep -o '<pre>[^<]*' | cut -c6-
}

test_expect_success 'in a browser: zoom, search and the inverted view' '
	browse out.html >actual <<-\EOF &&
	say(Math.round(widest("heavy").offsetWidth / widest("light").offsetWidth));
	say(hover(widest("light")));
	say([...$("graph").children].some(box => box.textContent.startsWith("<" + "/script>")));
	widest("light").click();
	say(`${widest("light").offsetWidth === $("graph").offsetWidth} ${boxes("heavy").length}`);
	$("reset").click();
	$("search").value = "^(heavy|light)$";
	$("search").dispatchEvent(new Event("input"));
	say([...document.querySelectorAll(".match")].map(box => box.textContent).sort().join());
	say(parseFloat($("matched").textContent) > 85 && parseFloat($("matched").textContent) < 89);
	$("invert").click();
	say(hover(widest("touch")).replace(/,.*/, ""));
	say(widest("touch").offsetTop < widest("heavy").offsetTop);
	EOF
	printf "%s\n" 3 "light (1000 samples" true "true 0" heavy,light true "touch (4500 samples" true >expected &&
	sed -i "2s/(100[0-9] .*/(1000 samples/" actual &&
	test_cmp expected actual
'

test_expect_success 'in a browser: a comparison shows what went and what came' '
	perf-bpf profile --diff a.txt b.txt -o small.html &&
	browse small.html >actual <<-\EOF &&
	for (const name of ["old one", "new", "both"])
		say(`${hover(widest(name))} ${widest(name).style.backgroundColor}`);
	EOF
	cat >expected <<-\EOF &&
	old one (0 samples, 0.00%; before: 3, 75.00%) rgb(70, 70, 240)
	new (3 samples, 75.00%; before: 0, 0.00%) rgb(240, 70, 70)
	both (1 samples, 25.00%; before: 1, 25.00%) rgb(240, 240, 240)
	EOF
	test_cmp expected actual
'

test_done
