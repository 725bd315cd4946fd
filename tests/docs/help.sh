#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='the help, its examples, and the hints for habits from perf and bpftrace'
. "$(dirname "$0")/../lib/test.sh"

commands=$(perf-bpf -h | sed -nE 's/^  ([a-z]+) .*/\1/p' | grep -vx version)

# run_example LINE: briefly, on a process of ours. What needs a guest is only parsed or resolved.
run_example() {
	local line=${1//PID/$pid}

	line=$(sed -E 's/--duration [0-9]+//' <<<"$line")
	case "$line " in
	'perf-bpf test ') line+=' list' ;;
	*' --off-cpu '*) line+=' -h' ;;
	*' -a '*) line+=' --dry-run' ;;
	'perf-bpf '[tr]*' -p '* | 'perf-bpf profile '*'-p '*) line+=' --duration 0.05' ;;
	esac
	bash -c "$line" >out 2>stderr </dev/null || fail "$line: $(cat stderr)" || return
	# Under emulation, interrupts do come late.
	[ -z "$GUEST_NAME" ] || sed -i '/samples cover only/d' stderr
	expect_no_grep ^warning: stderr
}

test_setup '
	cc -g -o server "$STAGE_DIR/share/doc/perf-bpf/examples/server.c" &&
	cp "$STAGE_DIR/share/doc/perf-bpf/examples/big-requests.bpf.c" big.bpf.c &&
	seq 300000 >big.file &&
	{ faulter mark=ready wait=never & } &&
	pid=$! &&
	cleanup "kill $pid" &&
	wait_until test -e ready
'

for command in '' $commands; do
	test_expect_success "help $command: it is -h, and starts with three examples that run" '
		perf-bpf help $command >help &&
		perf-bpf $command -h | test_cmp help - &&
		sed -n "3,/^$/s/^  //p" help >examples &&
		expect_eq "$(grep -c "^perf-bpf $command" examples)" 3 &&
		while read -r example; do
			run_example "$example" || return 1
		done <examples
	'
done

test_expect_success 'the commands that take probes give their syntax' '
	for command in trace record probe; do
		perf-bpf $command -h >help && expect_grep "POINT .*FUNC%return" help || return 1
	done
'

while IFS='|' read -r line hint; do
	test_expect_success "perf-bpf $line" '
		eval "set -- $line" &&
		! perf-bpf "$@" 2>stderr &&
		grep ^hint: stderr >hints &&
		expect_grep -F "$hint" hints
	'
done <<'EOF'
top|perf-bpf profile
stat -e cycles|--count
script|stock perf
help tarce|trace
-e 'kprobe:f { @ = count(); }'|perf-bpf trace --probe
opensnoop.bt|perf-bpf help trace
trace -e 'exec=libc;malloc' true|--probe 'exec=libc;malloc'
trace -e 'exec=./server;handle r->len' true|--probe 'exec=./server;handle r->len'
trace -e 'uprobe:/bin/sh:main' true|--probe 'uprobe:/bin/sh:main'
trace -e 'kprobe:vfs_read' true|--probe 'kprobe:vfs_read'
trace -e 'uprobe:libc:malloc /arg0 > 9/ { @[comm] = count(); }' true|--filter takes the place
trace -e 'BEGIN{printf("hello\n")}' true|give the probe alone
trace --probe 'uprobe:libc:malloc { @[comm] = count(); }' true|--by
trace --probe 'exec=libc;malloc /pid == 3/' true|--filter
help spans|man perf-bpf-spans
trace --probe 'exec=./server;handle' --filter '/pid == 3/' ./server|no slashes
trace --probe 'exec=./server;handle nsecs' ./server|$now
trace --probe 'exec=./server;handle args.r' ./server|without 'args'
trace --probe 'exec=./server;handle' --by 'kb=r->len/1024' ./server|write 'kb' here
trace -e sched:sched_switch --count true|--probe sched:sched_switch
trace --probe big.bpf.c true|given with -e
trace --probe 'exec=./server;handle' -c './server 1'|-- ./server 1
trace --probe 'exec=./server;handle' -f json ./server|--json
trace --probe 'exec=./server;handle' -p server|-p "$(pidof server)"
trace --probe 'exec=./server;handle' --histogram len ./server|--hist
trace --probe 'exec=./server;handle' --count 10 ./server|--max-events
trace --probe 'exec=./server;handle' -- './server 1'|separate words
trace ./server --probe 'exec=./server;handle'|options go before
record --probe 'exec=./server;handle' --hist len ./server|perf-bpf trace
profile -F 99 -g true|always has whole stacks
profile -e profile:hz:99 true|-F HZ
probe -x ./server --add handle|--probe
EOF

test_expect_success 'an option is not taken for the value that was left out before it' '
	expect_error "option --hist: a value must follow, before --by" \
		perf-bpf trace --probe "exec=./server;handle" --hist --by comm ./server &&
	expect_error "option --count: a value must follow, before --" perf-bpf record --count -- true
'

test_done
