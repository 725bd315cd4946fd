#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016 # These are awk's variables.
# test: arch
test_description='the kernel cookbook: each recipe against the counters of the kernel, or strace'
. "$(dirname "$0")/../../lib/test.sh"
. "$SOURCE_DIR/tests/lib/cookbook.sh"

on_host '
	for id in $(sed -n "s/^\[\[\(.*\)\]\]$/\1/p" "$SOURCE_DIR/Documentation/cookbook-kernel.adoc"); do
		extract_recipe "$id" || return 1
	done &&
	build_workload app -static <"$SOURCE_DIR/tests/guest/docs/cookbook-app.c" &&
	strace -o whole.strace ./app files nonstop &&
	sed "1,/^kill(/d; /^exit_group/,\$d" whole.strace >files.strace
'

# start_recipe ID: leaves it running, with its output in ID.out. The pipe spares a poll, whose own
# processes the earlier recipes would count.
start_recipe() {
	local fd line
	mkfifo "$1.pipe" || return
	(eval "exec $(<"$1.sh")") >"$1.out" 2>"$1.pipe" &
	exec {fd}<"$1.pipe"
	running=("$1 $! $fd" "${running[@]}")
	while read -r -u "$fd" line; do
		[[ $line != *Ctrl-C* ]] || return 0
		echo "$line" | tee -a "$1.err"
	done
	fail "$1 did not start"
}

# stop_recipes: ends them, the last one first, with their standard error in ID.err.
stop_recipes() {
	local recipe id pid fd lines status=0
	for recipe in "${running[@]}"; do
		read -r id pid fd <<<"$recipe"
		kill "$pid"
		mapfile -u "$fd" lines
		exec {fd}<&-
		printf %s "${lines[@]}" >>"$id.err"
		wait "$pid" || fail "$id: ${lines[*]}" || status=1
	done
	running=()
	return $status
}

has_stopped() {
	[[ $(<"/proc/$PID/stat") == *"(app) T "* ]]
}

# start_app JOB: sets PID to an app that has yet to do it. The case ends it, and any recipes.
start_app() {
	./app "$1" >app.out &
	PID=$!
	test_when_finished "stop_recipes; kill -9 $PID; wait $PID || :"
	wait_until has_stopped
}

# do_job: runs the app up to its second stop, and ends the recipes. No other program runs meanwhile.
do_job() {
	local deadline=$((SECONDS + 60))
	kill -CONT "$PID"
	until has_stopped || [ $SECONDS -gt $deadline ]; do
		read -r -t 0.05 <>silent
	done
	has_stopped && stop_recipes
}

# counter FILE NAME: the number after "NAME:" in the app's file of /proc.
counter() {
	awk -v name="$2:" '$1 == name { print $2 }' "/proc/$PID/$1"
}

# tcp_counter NAME: from /proc/net/snmp.
tcp_counter() {
	awk -v name="$1" '/^Tcp:/ { if (at) print $at; for (i = 1; i <= NF; i++) if ($i == name) at = i }' \
		/proc/net/snmp
}

# fields_of ID: what follows the event's name on each line of the app's.
fields_of() {
	sed -nE 's,^ *[0-9.]+ app/[0-9]+ +[^ ]+: ,,p' "$1.out"
}

# bars <HISTOGRAM: the start and the count of each bar that has hits.
bars() {
	sed -nE 's/^ +\[([^],]+).*[])] +([1-9][0-9]*) \|.*/\1:\2/p' | paste -sd ' '
}

# tally <LINES: "COUNT LINE" for each, sorted like rows().
tally() {
	sort | uniq -c | rows
}

rows() {
	awk '$1 ~ /^[0-9]+$/ { $1 = $1; print }' | sort
}

# sum_ms <LINE: the duration after "sum", in whole milliseconds.
sum_ms() {
	awk '{ print int($NF * ($NF ~ /ms/ ? 1 : $NF ~ /[0-9]s/ ? 1000 : 0)) }'
}

# expect_near ACTUAL EXPECTED PERCENT: for times, which two clocks cannot measure alike.
expect_near() {
	[ $((100 * ($1 > $2 ? $1 - $2 : $2 - $1))) -le $(($2 * $3)) ] || fail "$1 is not near $2"
}

test_setup 'mkfifo silent && running=()'

test_expect_success 'the list has the tracepoints of tracefs' '
	run_recipe list &&
	expect_eq "$(sed "s/^syscalls://; s/ .*//" out)" \
		"$(cd /sys/kernel/tracing/events/syscalls && printf "%s\n" sys_enter_open*)"
'

test_expect_success 'opens and reads are those of strace and of /proc/PID/io' '
	avoid_preemption && start_app files &&
	reads=$(counter io syscr) && bytes=$(counter io rchar) &&
	start_recipe reads &&
	start_recipe steps &&
	start_recipe latency &&
	start_recipe structs &&
	start_recipe opensnoop &&
	start_recipe files &&
	start_recipe callers &&
	do_job &&
	reads=$(($(counter io syscr) - reads)) && bytes=$(($(counter io rchar) - bytes)) &&
	sed -nE "s/^openat[^\"]*(\"[^\"]*\").* = (-1 )?(\w+).*/filename=\1 retval=\2\3/p" files.strace |
		sed "s/=-1 /=-/; s/=[0-9]*$/=FD/" >opens &&
	expect_eq "$(wc -l <opens)" 4 &&
	expect_eq "$(fields_of files)" "$(cut -d " " -f 1 opens)" &&
	expect_eq "$(fields_of opensnoop | sed "s/=[0-9]*$/=FD/")" "$(<opens)" &&
	expect_eq "$(fields_of structs)" "$(sed -n "s,.*/\(.*\) retval=FD,name=\"\1,p" opens)" &&
	expect_grep -E "^ +$(wc -l <files.strace)  app$" callers.out &&
	expect_grep "^  count $reads, .* sum $bytes\b" reads.out &&
	expect_eq "$(bars <reads.out)" "64:2 128:5 256:10 512:19" &&
	expect_grep "^  count $reads, .* sum $bytes\b" steps.out &&
	expect_eq "$(bars <steps.out)" "0:4 200:8 400:8 600:8 800:8" &&
	expect_grep "^  comm=app: count $reads, " latency.out &&
	cat ./*.err >stderr && expect_no_grep -P "^notice(?!.* not seen to return)" stderr
'

# The first line of strace is the exec that starts the command, of which only the return is traced.
test_expect_success 'system calls and their errors are those of strace' '
	avoid_preemption &&
	test_expect_code 1 strace -qq -o calls $(sed -n "s/.* -- //p" syscount.sh) &&
	run_recipe syscount 1 &&
	sed "1d; s/(.*//" calls | tally >expected &&
	expect_eq "$(rows <out | comm -12 - expected | wc -l)" 3 &&
	expect_eq "$(rows <out | sort -nr | cut -d " " -f 1)" \
		"$(sort -nr expected | head -n 3 | cut -d " " -f 1)" &&
	expect_grep "(and $(($(wc -l <expected) - 3)) more rows" out &&
	expect_grep " $(($(wc -l <calls) - 1)) hits" stderr &&
	run_recipe errors 1 &&
	expect_grep "openat  *-ENOENT$" out &&
	expect_eq "$(rows <out)" "$(sed -nE "s/\(.* = -1 (\w+).*/ -\1/p" calls | tally)"
'

test_expect_success 'programs and signals are those of the app' '
	start_app programs &&
	start_recipe signals &&
	start_recipe execsnoop &&
	start_recipe events &&
	do_job &&
	mapfile -t children <app.out &&
	grep -F "ppid=$PID " execsnoop.out | sed -E "s/^ *[0-9.]+ //; s/ +sched:\w+://" >actual &&
	test_cmp - actual <<-EOF &&
	true/${children[0]} ppid=$PID cmdline=["/bin/true","a b",""]
	true/${children[2]} ppid=$PID cmdline=["/bin/true"]
	EOF
	expect_eq "$(fields_of signals)" "comm=\"app\" pid=${children[3]}" &&
	expect_grep -E "^ +2  sched:sched_process_exec$" events.out &&
	expect_no_grep "^ *0 " events.out &&
	expect_grep "^sched:sched\*: .* $(rows <events.out | awk "{ n += \$1 } END { print n }") kept" events.err
'

# Every voluntary switch is on the pipe, but for the stop. The profile counts samples, or in an arm64
# guest cycles, which are nanoseconds there.
test_expect_success 'switches and waits are those of /proc/PID/status and schedstat' '
	start_app cpu &&
	blocks=$(counter status voluntary_ctxt_switches) &&
	preemptions=$(counter status nonvoluntary_ctxt_switches) &&
	read -r ran_before waited_before _ </proc/$PID/schedstat &&
	start_recipe stacks &&
	start_recipe switches &&
	start_recipe runqlat &&
	do_job &&
	blocks=$(($(counter status voluntary_ctxt_switches) - blocks)) &&
	preemptions=$(($(counter status nonvoluntary_ctxt_switches) - preemptions)) &&
	read -r ran waited _ </proc/$PID/schedstat &&
	test $preemptions -gt 0 &&
	expect_grep "^  next_comm=app: count $((blocks + preemptions)), " runqlat.out &&
	expect_near "$(grep next_comm=app: runqlat.out | sum_ms)" $(((waited - waited_before) / 1000000)) 50 &&
	expect_eq "$(awk "/^ / { n = \$2 == \"S\" ? \$1 : 0 } /share_a_cpu/ { sum += n } END { print sum }" \
		switches.out)" $((blocks - 1)) &&
	expect_near "$(awk "/^app;.*;read_zeros;.*;vfs_read;/ { n += \$NF } END { print n }" cpu.folded)" \
		$(((ran - ran_before) * $(per_arch "99 / 1000000000" 1))) 80
'

test_expect_success 'requests are those of /proc/diskstats' '
	modprobe null_blk irqmode=2 completion_nsec=20000000 &&
	test_when_finished "stop_recipes; modprobe -r null_blk" &&
	start_recipe requests &&
	start_recipe biolatency &&
	dd if=/dev/zero of=/dev/nullb0 oflag=direct bs=4k count=15 &&
	dd if=/dev/zero of=/dev/nullb0 oflag=direct bs=64k count=5 &&
	stop_recipes &&
	read -r major minor _ _ _ _ _ writes _ sectors ms _ < <(grep -w nullb0 /proc/diskstats) &&
	expect_grep "^  count $writes, .* sum $((512 * sectors))\b" requests.out &&
	expect_eq "$(bars <requests.out)" "4K:15 64K:5" &&
	expect_grep "^  dev=$major,$minor: count $writes, " biolatency.out &&
	expect_near "$(grep dev= biolatency.out | sum_ms)" "$ms" 25
'

test_expect_success 'connections are those of the app and of /proc/net/snmp' '
	start_app tcp &&
	active=$(tcp_counter ActiveOpens) && passive=$(tcp_counter PassiveOpens) &&
	start_recipe tcpconnect &&
	start_recipe tcplife &&
	do_job &&
	active=$(($(tcp_counter ActiveOpens) - active)) && passive=$(($(tcp_counter PassiveOpens) - passive)) &&
	expect_eq "$(wc -l <tcpconnect.out) $(wc -l <tcplife.out)" "$active $((active + passive))" &&
	{ read -r server client && read -r server6 client6; } <app.out &&
	{ fields_of tcpconnect && fields_of tcplife | sed -E "s/ duration=[0-9.]+[mu]?s$//"; } >actual &&
	test_cmp - actual <<-EOF
	daddr_v6=::ffff:127.0.0.1 dport=$server
	daddr_v6=::1 dport=$server6
	sport=$client daddr_v6=::ffff:127.0.0.1 dport=$server bytes_sent=300 bytes_received=10
	sport=$server daddr_v6=::ffff:127.0.0.1 dport=$client bytes_sent=10 bytes_received=301
	sport=$client6 daddr_v6=::1 dport=$server6 bytes_sent=600 bytes_received=10
	sport=$server6 daddr_v6=::1 dport=$client6 bytes_sent=10 bytes_received=601
	EOF
'

test_done
