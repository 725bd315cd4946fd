#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='profile: what a sample stands for'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/profile.sh"

write_workload_header

# The kernel's periods are estimates. Counting samples would give a few hundred.
expect_many() {
	expect_between 20000 "$1" 45000
}

test_setup '
	build_workload w -fno-omit-frame-pointer <<-\EOF &&
	#include "work.h"
	/* Not a wait: these faults are to be rare. */
	FRAME void few(void) { for (int i = 0; i < 100; i++) { fault(); usleep(900); } }
	FRAME void many(void) { for (int i = 0; i < 30000; i++) fault(); }
	int main(void) { few(); many(); }
	EOF
	profile -e page-faults:u -o out.svg -o out.html -o out.pb.gz -o out.data ./w 2>stderr &&
	many=$(weight "^w;$MAIN;many;touch$") &&
	events=$(total events) &&
	mkdir first && mv out.* summary.json stderr first
'

test_expect_success 'at a frequency, a sample counts as its period' '
	cp first/* . &&
	expect_many "$many" &&
	expect_between 0 "$(weight ";few;")" $((many / 10)) &&
	expect_between 1 "$(total samples)" $((events / 2)) &&
	expect_grep "counts the $events events" stderr &&
	expect_no_grep warning stderr
'

test_expect_success 'every output has those counts' '
	cp first/* . &&
	expect_grep -F ">$events events of page-faults:u<" out.svg &&
	expect_grep -F "\"unit\":\"events\",\"event\":\"page-faults:u\"" out.html &&
	go tool pprof -top -nodefraction=0 out.pb.gz >top &&
	expect_grep -x "Type: page-faults:u" top &&
	expect_grep "of $events total" top &&
	perf-bpf profile --diff out.folded out.pb.gz -o same.folded -o same.svg &&
	expect_grep ";many;touch $many $many$" same.folded &&
	expect_grep -F ">$events events, against $events before" same.svg &&
	perf report -i out.data --stdio --no-children -s sym -g folded,0,caller,period >report &&
	expect_grep "Event count (approx.): $events$" report &&
	expect_grep "^$many _start;.*;many;touch$" report &&
	perf-bpf profile -e page-faults:u ./w >top &&
	expect_grep -E "total +events +function" top &&
	expect_many "$(awk "\$4 == \"touch\" { print \$3 }" top)"
'

test_expect_success 'perf.data has samples in proportion, as samply ignores periods' '
	cp first/* . &&
	mean=$((events / $(total counted))) &&
	fold_perf_data -i out.data &&
	expect_eq "$(weight ";many;touch$")" $(((many + mean / 2) / mean))
'

test_expect_success 'trace shows the periods, and the example adds them up' '
	perf-bpf trace --json -e page-faults:u ./w >lines &&
	expect_many "$(jq -s "map(.fields.period) | add" lines)" &&
	perf-bpf record -N -e "$STAGE_DIR/share/doc/perf-bpf/examples/count-stacks.bpf.c" \
		-e page-faults:u --map-dump all --summary summary.json ./w &&
	expect_many "$(jq "[.maps.stacks[].value] | add" summary.json)"
'

test_expect_success 'a clock and a fixed period count samples' '
	profile -e page-faults:u -c 100 ./w 2>stderr &&
	expect_between $((300 - $(nproc))) "$(weight ";many;touch$")" $((300 + $(nproc))) &&
	expect_no_grep -E "warning|events" stderr &&
	profile -e task-clock -o out.pb.gz ./w &&
	expect_no_grep events summary.json &&
	expect_grep -x "Period: 1001001" <(go tool pprof -raw out.pb.gz)
'

test_expect_success 'a clock is no faster than the kernel'\''s timer' '
	profile -e cpu-clock -c 2000 -o out.pb.gz true 2>stderr &&
	expect_grep "^warning: .cpu-clock. samples every 10000 ns" stderr &&
	expect_grep -x "Period: 10000" <(go tool pprof -raw out.pb.gz)
'

# Under emulation a thread takes ten times as long.
rate=$([ -z "$GUEST_NAME" ] && echo 200 || echo 20)
test_expect_success 'tasks that end within a period draw a warning' '
	build_workload brief -pthread <<-\EOF &&
	#include "work.h"
	#include <pthread.h>
	static void *work(void *arg) { for (int i = 0; i < 50; i++) fault(); spin(1); return arg; }
	int main(void)
	{
		pthread_t threads[400];

		for (int i = 0; i < 400; i++) pthread_create(&threads[i], 0, work, 0);
		for (int i = 0; i < 400; i++) pthread_join(threads[i], 0);
	}
	EOF
	profile -q -e page-faults:u -c 200 ./brief 2>stderr &&
	expect_grep "^warning: the samples cover only [0-9]*% of the events: tasks that end" stderr &&
	profile -q -e task-clock -F $rate ./brief 2>stderr &&
	expect_grep "^warning: the samples cover only [0-9]*% of the CPU time: tasks that end" stderr &&
	profile -q -e page-faults:u -c 2 ./brief 2>stderr &&
	test_must_be_empty stderr
'

test_done
