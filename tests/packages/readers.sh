#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: host
test_description='perf.data in three versions of perf, and in samply'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/profile.sh"

# import: perf.data's stacks as samply has them, in out.folded, with addr2line's names for ./w.
import() {
	"$SAMPLY" import --save-only -o samply.json perf.data &&
		jq -r '.libs as $libs | .threads[] as $t | $t.samples.stack[] |
			[recurse($t.stackTable.prefix[.]; . != null) | $t.stackTable.frame[.] |
			select($libs[$t.resourceTable.lib[$t.funcTable.resource[$t.frameTable.func[.]]] // 0].name == "w") |
			$t.stringArray[$t.funcTable.name[$t.frameTable.func[.]]]] | reverse | join(" ")' samply.json |
		sort | uniq -c | while read -r count addresses; do
			# shellcheck disable=SC2086
			echo "$(addr2line -f -e w $addresses </dev/null | sed -n '1~2p' | paste -sd ';') $count"
		done >out.folded
}

# expect_perfs COUNT: all read that many samples in touch(), and say nothing else.
expect_perfs() {
	local perf
	for perf in "${READERS[@]}"; do
		"$perf" script -G -F ip,sym >sampled 2>stderr && test_must_be_empty stderr &&
			expect_eq "$(grep -c ' touch$' sampled)" "$1" || return
	done
}

[ -x "${SAMPLY:-}" ] || error "give SAMPLY=PATH, or put samply in PATH"

test_setup '
	build_workload w -O0 <<-\EOF &&
	#include <sys/mman.h>
	void touch(char *page, int n) { *page = n; }
	void outer(int n) { touch(mmap(0, 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), n); }
	int main(void) { for (int i = 0; i < 500; i++) outer(i); }
	EOF
	build_bpf odd <<-\EOF
	SEC("exec=./w;touch n") int odd(void *ctx, int err, long n) { return !err && n & 1; }
	EOF
'

test_expect_success 'record: a program, a probe, many probes, and an ordinary event' '
	perf-bpf record -e odd.o ./w && expect_perfs 250 && import && expect_eq "$(weight ^touch$)" 250 &&
	perf-bpf record --probe "exec=./w;touch n" ./w && expect_perfs 500 &&
	import && expect_eq "$(weight ^touch$)" 500 &&
	perf-bpf record --probe "exec=./w;*" ./w && expect_perfs 500 &&
	import && expect_eq "$(weight ^touch$) $(weight ^outer$)" "500 500" &&
	perf-bpf record -e page-faults:u -c 1 ./w && expect_perfs 500 &&
	import && expect_eq "$(weight ^touch$)" 500
'

for mode in fp dwarf bpf; do
	test_expect_success "record: call chains by $mode" '
		perf-bpf record --call-graph $mode -e odd.o ./w && expect_perfs 250 &&
		import && expect_eq "$(weight "main;outer;touch$")" 250
	'
done

test_expect_success 'profile' '
	perf-bpf profile -e page-faults:u -c 1 -o perf.data ./w && expect_perfs 500 &&
	import && expect_eq "$(weight "^_start;main;outer;touch$")" 500
'

test_expect_success 'samply refuses a profile whose counts are in its periods' '
	perf-bpf profile --off-cpu -o perf.data sleep 0.1 && # not a wait: the time to measure
	! import 2>stderr && expect_grep "without timestamps" stderr
'

test_expect_success 'record -z: samply reads it as well as it reads that of perf record -z' '
	perf record -z -e page-faults:u -c 1 ./w && import && of_perf=$(weight ^touch$) &&
	perf-bpf record -z --probe "exec=./w;touch n" ./w && expect_perfs 500 &&
	import && expect_eq "$(weight ^touch$)" "$of_perf"
'

test_done
