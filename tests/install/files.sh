#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: host
test_description="the install, its completion, and the package's description"
. "$(dirname "$0")/../lib/test.sh"

# offers WORD...: the completions of the last word, on one line. Give words as bash splits them.
offers() {
	bash --norc -c '
		. /usr/share/bash-completion/bash_completion
		. "$STAGE_DIR/share/bash-completion/completions/perf-bpf"
		COMP_WORDS=(perf-bpf "$@") COMP_CWORD=$#
		COMP_LINE=${COMP_WORDS[*]} && COMP_LINE=${COMP_LINE// = /=} COMP_LINE=${COMP_LINE// : /:} COMP_POINT=${#COMP_LINE}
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
	sed -n "/^\[libraries/,/^$/p" "$SOURCE_DIR/tests/packages.txt" | grep -e -dev | grep -v ^libc6 | cut -d " " -f1 >listed &&
	sed -n "/^Build-Depends/,/^[A-Z]/p" "$SOURCE_DIR/debian/control" | grep -oE "[a-z0-9-]+-dev" >depends &&
	test_cmp listed depends
'

test_expect_success 'completion: commands, and every option of each' '
	expect_eq "$(offers "")" "list probe profile record test trace version" &&
	expect_eq "$(offers help tr)" trace &&
	expect_eq "$(offers pro)" "probe profile" &&
	for command in list probe profile record test trace; do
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

test_expect_success 'completion: files, markers, tracepoints and variables' '
	build_workload prog <<-\EOF &&
	#include <sys/sdt.h>
	__attribute__((noipa)) int handle(int length, int level) { STAP_PROBE1(app, begin, level); return length; }
	int main(void) { return handle(0, 1); }
	EOF
	expect_eq "$(offers trace --probe "\"exec=./pro")" "exec=./prog exec=./prog.c" &&
	expect_eq "$(offers trace -x libjem)" libjemalloc &&
	expect_eq "$(offers trace -x ./prog --probe main,han)" main,handle &&
	expect_eq "$(offers trace -x ./prog --probe handle%r)" handle%return &&
	expect_eq "$(offers record -x ./prog --probe %)" "%app:begin %begin" &&
	expect_eq "$(offers trace --probe "\"usdt:./prog:b")" usdt:./prog:begin &&
	expect_eq "$(offers trace --probe sched : sched_swi)" sched_switch &&
	expect_eq "$(offers trace -e "sched" : sched_swi)" sched_switch &&
	expect_eq "$(offers list -x ./prog han)" handle &&
	expect_eq "$(offers trace -x ./prog --probe "\"handle n=le")" "handle n=length handle n=level" &&
	expect_eq "$(offers trace -x ./prog --probe "\"handle level:pa")" "handle level:path" &&
	expect_eq "$(offers trace -x ./prog --probe handle --by \\\$cg)" \\\$cgroup &&
	expect_eq "$(offers trace -x ./prog --probe handle --by comm,len)" comm,length &&
	expect_eq "$(offers trace -x ./prog --probe handle%return --hist \\\$d)" \\\$duration &&
	expect_eq "$(offers trace -x ./prog --probe handle --probe main --filter le)" "" &&
	expect_eq "$(offers trace --probe sched : sched_switch --filter "\"1 && next_c")" "1 && next_comm"
'

test_done
