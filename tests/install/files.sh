#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description="the install, its completion, and the package's description"
. "$(dirname "$0")/../lib/test.sh"

# offers WORD...: the completions of the last word, on one line. Give words as bash splits them.
offers() {
	bash --norc -c '
		. /usr/share/bash-completion/bash_completion
		. "$STAGE_DIR/share/bash-completion/completions/perf-bpf"
		COMP_WORDS=(perf-bpf "$@") COMP_CWORD=$#
		COMP_LINE=${COMP_WORDS[*]} && COMP_LINE=${COMP_LINE// = /=} COMP_POINT=${#COMP_LINE}
		compopt() { :; }
		_perf_bpf perf-bpf
		printf "%s\n" "${COMPREPLY[@]}" | sort -u | paste -sd " "' - "$@"
}

test_expect_success 'a copy of the install does the main job' '
	cp -a "$STAGE_DIR" moved && prefix=$PWD/moved && mkdir job &&
	(cd job && PATH=$prefix/bin:$PATH "$SOURCE_DIR/tests/packages/main-job" "$prefix")
'

test_expect_success 'the package has our version, and asks for the libraries that "make deps" installs' '
	expect_grep "^perf-bpf ($(perf-bpf version | cut -d " " -f 3)) " "$SOURCE_DIR/debian/changelog" &&
	sed -n "/^\[build/,/^$/p" "$SOURCE_DIR/tests/packages.txt" | grep -e -dev | grep -v ^libc6 >listed &&
	sed -n "/^Build-Depends/,/^[A-Z]/p" "$SOURCE_DIR/debian/control" | grep -oE "[a-z0-9-]+-dev" >depends &&
	test_cmp listed depends
'

test_expect_success 'completion: commands, and every option of each' '
	expect_eq "$(offers "")" "probe profile record test trace version" &&
	expect_eq "$(offers help tr)" trace &&
	expect_eq "$(offers pro)" "probe profile" &&
	for command in probe profile record test trace; do
		perf-bpf $command -h | cut -c -32 | grep -oP "^ +\K-.*" | grep -oP "(^| )\K-[-\w]+" >options &&
		expect_eq "$(offers $command -)" "$(echo --help | sort - options | paste -sd " ")" || return 1
	done
'

test_expect_success 'completion: event files, values, and then the command' '
	touch ev.bpf.c ev.o ev.txt &&
	expect_eq "$(offers record -e ev)" "ev.bpf.c ev.o" &&
	expect_eq "$(offers trace -g --event = ev)" "ev.bpf.c ev.o" &&
	expect_eq "$(offers record -o ev.t)" ev.txt &&
	expect_eq "$(offers record --call-graph d)" dwarf &&
	expect_eq "$(offers record -F ev)" "" &&
	expect_eq "$(offers record -e ev.o -g sha256su)" sha256sum &&
	expect_eq "$(offers record --event = ev.o -- sha256su)" sha256sum &&
	expect_eq "$(offers profile --diff ev.o ev.t)" ev.txt
'

test_expect_success 'completion: functions, whose names are never run' '
	build_workload w <<-\EOF &&
	void fun_a(void) { } void fun_b(void) { } void odd(void) { }
	int main(void) { }
	EOF
	objcopy --redefine-sym "odd=fun_\$(touch ran)" w &&
	expect_eq "$(offers probe -x ./w -V fun)" "fun_a fun_b" &&
	expect_eq "$(offers probe --exec = ./w -D fun_a)" fun_a &&
	expect_eq "$(offers trace --probe "\"exec=./w;e=fun")" "exec=./w;e=fun_a exec=./w;e=fun_b" &&
	test ! -e ran
'

test_done
