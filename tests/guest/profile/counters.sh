#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: arm64
# test: arch ci
test_description='sampling on a hardware counter, which QEMU emulates for cycles on arm64'
. "$(dirname "$0")/../../lib/test.sh"
. "$SOURCE_DIR/tests/lib/profile.sh"

# An emulated cycle is a nanosecond. A busy host delays samples, so the cases compare shares.
on_host '
	write_workload_header &&
	build_bpf periods <<-\EOF &&
	struct { __uint(type, BPF_MAP_TYPE_ARRAY); __uint(max_entries, 2); __type(key, int);
		 __type(value, __u64); } seen SEC(".maps");
	SEC("perf_event") int keep(void *ctx)
	{
		int keeps = bpf_get_prandom_u32() & 1;
		__u64 *count = bpf_map_lookup_elem(&seen, &keeps);

		if (count)
			__sync_fetch_and_add(count, 1);
		return keeps;
	}
	EOF
	build_workload w -fomit-frame-pointer -mbranch-protection=standard <<-\EOF
	#include "work.h"
	#include <fcntl.h>
	FRAME void leaf(long n) { for (volatile long i = 0; i < n; i++) ; }
	FRAME void three(void) { leaf(3000000); }
	FRAME void one(void) { leaf(1000000); }
	FRAME void in_kernel(void) { static char bytes[1 << 20]; read(open("/dev/urandom", O_RDONLY), bytes, sizeof(bytes)); }
	int main(void) { while (clock() < 1000000) { three(); one(); in_kernel(); } }
	EOF
'

expect_three_to_one() {
	expect_between 200 $((100 * $(weight ";$MAIN;three;leaf") / $(weight ";$MAIN;one;leaf"))) 450
}

test_expect_success 'profile samples cycles by default, and weighs each sample by its period' '
	profile -o out.pb.gz ./w 2>stderr &&
	expect_grep -a cycles <(gzip -dc out.pb.gz) &&
	expect_three_to_one &&
	expect_between 200000 $(($(total events) / $(total counted))) 3000000 &&
	expect_stacks "urandom_read" "^w;$MAIN;in_kernel;(read|.*_syscall_cancel);$SYSCALL_ENTRY;.*;vfs_read;" &&
	expect_whole 99 &&
	expect_no_grep "had a counter" stderr
'

test_expect_success 'record samples cycles by default, with whole stacks' '
	perf-bpf record -F 999 --call-graph bpf ./w 2>stderr &&
	expect_eq "$(perf evlist)" cycles &&
	expect_no_grep warning stderr &&
	expect_chains_start_at_samples &&
	fold_perf_data &&
	expect_three_to_one &&
	expect_stacks ";leaf" "^;$MAIN;(three|one);leaf"
'

# The interrupt comes after the overflow, and waits while the kernel masks it. So some samples land
# on the other side.
test_expect_success ':u and :k divide the samples, and a group keeps its members' '
	perf-bpf record -c 1000003 -e "{cycles:u,cycles:k}" ./w &&
	expect_grep -xF "# group: {cycles:u,cycles:k}" <(perf report --header-only) &&
	perf script -F event,ip,dso | awk "{ print \$1 (\$3 ~ /kernel/ ? \"kernel\" : \"user\"), 1 }" >out.folded &&
	expect_between 0 "$(weight u:kernel)" $(($(weight u:user) / 10)) &&
	expect_between 0 "$(weight k:user)" "$(weight k:kernel)" &&
	test "$(weight u:user)" -ge 20 && test "$(weight k:kernel)" -ge 20
'

test_expect_success 'a program sees each sample, and only those that it keeps are stored' '
	perf-bpf record -e periods.o -e cycles -c 1000003 --call-graph bpf --map-dump seen \
		--summary summary.json ./w &&
	read -r dropped kept < <(jq -r "[.maps.seen[].value] | @tsv" summary.json) &&
	test "$dropped" -ge 20 &&
	expect_summary cycles hits=$((dropped + kept)) kept=$kept &&
	fold_perf_data &&
	expect_eq "$(weight .)" "$kept" &&
	expect_stacks ";leaf" "^;$MAIN;(three|one);leaf"
'

# events N [MODIFIERS]: so many events that count cycles. The PMU has seven counters.
events() {
	seq -s, -f "cycles/name=c%g/${2:-}" "$1"
}

test_expect_success 'events that take turns on the counters say for how long each had one' '
	perf-bpf record -c 10000019 -e "$(events 14)" ./w 2>stderr &&
	sed -n "s/^warning: .c[0-9]*. had a counter only \([0-9]*\)% of the time.*/\1/p" stderr >shares &&
	expect_eq "$(wc -l <shares)" 14 &&
	expect_between 630 $(($(paste -sd+ shares))) 770 &&
	perf-bpf record -c 10000019 -e "$(events 7)" ./w 2>stderr &&
	expect_no_grep warning stderr
'

test_expect_success 'a pinned event or a group that cannot have counters is not passed over' '
	perf-bpf record -c 10000019 -e "$(events 8 D)" true 2>stderr &&
	expect_eq "$(grep -c "^warning: .c[0-9]*. " stderr)" 1 &&
	expect_error "a group must fit" perf-bpf record -e "{$(events 8)}" true
'

test_expect_success 'the PMU'\''s own names and codes work, and an event that it lacks is named' '
	pmu=$(cd /sys/bus/event_source/devices && echo armv8*) &&
	perf-bpf record -c 1000003 -e "cpu_cycles,r11,$pmu/cycles/,$pmu/event=0x11/,cycles:p" ./w &&
	expect_eq "$(perf script -F event | sort | uniq -c | awk "\$1 >= 20" | wc -l)" 5 &&
	expect_error "no such hardware counter" perf-bpf record -e cache-misses true
'

test_done
