#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='a closed standard output ends every command quietly, and other write errors do not'
. "$(dirname "$0")/../lib/test.sh"

# unread COMMAND...: runs it with a standard output whose reader has already left.
# shellcheck disable=SC2094
unread() {
	rm -f fifo && mkfifo fifo && (exec 3<>fifo >fifo 3<&- && exec "$@")
}

test_setup '
	build_workload w <<-\EOF &&
	__attribute__((noipa)) void f(int n) { }
	int main(void) { for (int i = 0; i < 10; i++) f(i); }
	EOF
	build_bpf count <<-\EOF &&
	long total;
	SEC("exec=./w;f=f") int count(void *ctx) { total++; return 0; }
	EOF
	echo "w;main;f 10" >one.folded
'

while read -r line; do
	test_expect_success "perf-bpf $line" '
		eval "set -- $line" &&
		test_expect_code 125 unread perf-bpf "$@" 2>stderr &&
		test_must_be_empty stderr &&
		test_expect_code 125 unread env --ignore-signal=PIPE perf-bpf "$@" 2>stderr &&
		test_must_be_empty stderr &&
		test_expect_code 125 perf-bpf "$@" >/dev/full 2>stderr &&
		expect_grep "^error: .*No space left" stderr &&
		expect_no_probes
	'
done <<'EOF'
version
trace -h
probe -x libc -F
trace --probe 'exec=./w;f n' ./w
trace --probe 'exec=./w;f' --by n ./w
trace -q --probe 'exec=./w;f' --by stack ./w
trace --probe 'exec=./w;f' --dry-run
record --probe 'exec=./w;f' -o - ./w
record -e count.o --map-dump total ./w
record -q -e count.o --summary - ./w
profile -e page-faults -c 1 -o - ./w
profile --diff one.folded one.folded
EOF

test_expect_success 'the summary still has the counts, and -v the cause' '
	test_expect_code 125 unread perf-bpf trace -v --probe "exec=./w;f" --summary summary.json ./w 2>stderr &&
	expect_grep "Broken pipe" stderr &&
	expect_summary f hits=10 kept=0 lost=10
'

test_expect_success 'a FIFO that -o names is not standard output' '
	mkfifo named &&
	{ head -c 1 named >/dev/null & } &&
	expect_error "Broken pipe" perf-bpf trace --probe "exec=./w;f" -o named -- sh -c "while ./w; do :; done"
'

test_expect_success 'the command gets SIGPIPE as perf-bpf got it' '
	for status in default:141 ignore:0; do
		test_expect_code ${status#*:} env --${status%:*}-signal=PIPE \
			perf-bpf record -e page-faults sh -c "kill -PIPE \$\$" || return 1
	done
'

test_done
