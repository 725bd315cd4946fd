#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: host
test_description='the program and its manual agree'
. "$(dirname "$0")/../lib/test.sh"

manual=$SOURCE_DIR/Documentation
commands=$(perf-bpf -h | sed -nE 's/^  ([a-z]+) .*/\1/p' | grep -vx version | sort)

# entries HEADING-REGEX PAGE: the terms of the lists under those headings, sorted.
entries() {
	awk -v heading="$1" '/^== / { on = $0 ~ heading } on && sub(/::$/, "")' "$manual/$2.adoc" |
		tr -d '*`' | sort
}

# The manual's command lines that need no more than examples/server.c, each on one line.
example_commands() {
	sed -s -e :join -e '/\\$/ { N; s/\\\n//; b join }' "$manual"/{perf-bpf*,programs,spans}.adoc |
		sed -nE '/ -p PID/d; s/^ ?([$#] )?(perf-bpf .*(\.\/server|-x libc).*)/\2/p'
}

test_expect_success 'the help, perf-bpf(1) and the pages have the same commands' '
	perf-bpf -h | sed -nE "s/^  ([a-z]+) .*/\1/p" | sort >all &&
	entries COMMANDS perf-bpf | test_cmp all - &&
	echo "$commands" >commands &&
	expect_grep -x record commands &&
	ls "$manual" | sed -n "s/^perf-bpf-\(.*\)\.adoc$/\1/p" | test_cmp commands -
'

for command in $commands; do
	test_expect_success "$command: the page has the options and values of -h, and no others" '
		help_options "$command" >help &&
		entries OPTIONS "perf-bpf-$command" | grep ^- >page &&
		test_cmp help page
	'

	test_expect_success "$command: the page is installed" '
		expect_grep -i "^\.TH \"perf.*bpf.*$command\"" \
			"$STAGE_DIR/share/man/man1/perf-bpf-$command.1"
	'
done

test_expect_success 'each of our pages that a page names is installed' '
	grep -ohP "perf-bpf[a-z-]*\*?\(\d\)" "$manual"/*.adoc | tr -d "*)" | sort -u >named &&
	expect_grep -x "perf-bpf-programs(7" named &&
	while IFS="(" read -r name section; do
		test -s "$STAGE_DIR/share/man/man$section/$name.$section" || fail "no $name($section)" || return 1
	done <named
'

test_expect_success 'no markup is left in the installed pages' '
	expect_no_grep -E "\`|\\\\\(ga|\+\+\+|\{cpp\}" <(grep -hv "^\." "$STAGE_DIR"/share/man/man?/*)
'

test_expect_success 'the examples run, and draw no warning' '
	cc -g -o server "$STAGE_DIR/share/doc/perf-bpf/examples/server.c" &&
	program() { sed -n "/^#include <perf-bpf.h>/,/^----/p" "$manual/$1.adoc" | sed /^----/d; } &&
	program perf-bpf >big.bpf.c &&
	program perf-bpf-trace >sizes.c &&
	example_commands >examples &&
	test "$(wc -l <examples)" -ge 10 &&
	while read -r example; do
		bash -c "$example" >out 2>stderr </dev/null && expect_no_grep ^warning: stderr ||
			fail "$example: $(cat stderr)" || return 1
	done <examples
'

test_expect_success 'asciidoctor has nothing to say about any document' '
	asciidoctor --failure-level WARN -D html "$manual"/*.adoc
'

test_done
