# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2119,SC2120
# For the tests of faults, on the host and in guests. Their target is tests/tools/victim.c.
#
# A "kind" is one way to run perf-bpf: see choose_run. Each run has a directory to itself.

CALLS=40
PATIENCE=${GUEST_KERNEL:+120}
: "${PATIENCE:=30}"
WORK=$PWD

# all_faults: whether to try everything, and not only what CI has time for.
all_faults() {
	[ "${FAULTS:-}" = all ]
}

# build_programs: user.o and, with a kprobe too, kernel.o; and the same to be attached by links.
# kernel-half-linked.o is for a kernel that has links only for uprobes.
# They keep odd calls. Their programs and map have a name that nothing else on the machine has.
build_programs() {
	local name=t$RANDOM$RANDOM user kernel
	local body='(void *c, int err, long n) { int k = 0; return bpf_map_lookup_elem(&NAME, &k) && n & 1; }'
	user="struct { __uint(type, BPF_MAP_TYPE_ARRAY); __uint(max_entries, 1); __type(key, int);
			__type(value, int); } NAME SEC(\".maps\");
		SEC(\"exec=./victim;plain=hit n=%$ARG1_REG:s64\") int NAME_a$body
		SEC(\"exec=./victim;back=hit%return n\") int NAME_b$body
		SEC(\"exec=./victim;mark=%victim:mark n=\$arg1\") int NAME_c$body"
	kernel="SEC(\"seek=null_lseek n=%$ARG2_REG:s64\") int NAME_d$body"
	user=${user//NAME/$name}
	kernel="$user ${kernel//NAME/$name}"
	echo "$name" >bpf-name &&
		build_bpf user <<<"$user" && build_bpf kernel <<<"$kernel" &&
		build_bpf user-linked <<<"${user//SEC(\"e/SEC(\"multi=yes;e}" &&
		kernel=${kernel//SEC(\"e/SEC(\"multi=yes;e} &&
		build_bpf kernel-half-linked <<<"$kernel" &&
		build_bpf kernel-linked <<<"${kernel//SEC(\"s/SEC(\"multi=yes;s}"
}

# prepare: once, before the first run. tracefs is mounted where only the tests look for it.
prepare() {
	[ -e user.o ] || build_programs || return
	OBJECT=$WORK/user.o LINKED_OBJECT=$WORK/user-linked.o NR_EVENTS=3 TRACEFS=$TEST_ROOT/tracefs
	if [ -n "${GUEST_KERNEL:-}" ]; then
		OBJECT=$WORK/kernel.o LINKED_OBJECT=$WORK/kernel-linked.o NR_EVENTS=4 TRACEFS=/sys/kernel/tracing
		guest_has_kprobe_links || LINKED_OBJECT=$WORK/kernel-half-linked.o
		# With no links at all, the "linked" runs are further runs through tracefs.
		has_uprobe_links || LINKED_OBJECT=$OBJECT
		# Reading the kernel's DWARF is slow, and beside the point.
		mount -t tmpfs none /usr/lib/debug && cleanup 'umount /usr/lib/debug' &&
			list_bpf >"$TEST_ROOT/bpf-before"
	else
		mkdir "$TRACEFS" && mount -t tracefs none "$TRACEFS" && cleanup "umount '$TRACEFS'"
	fi
}

# enter NAME: goes to a new directory, with a copy of the victim that nobody else runs.
enter() {
	rm -rf "${WORK:?}/$1" && mkdir "$WORK/$1" && cd "$WORK/$1" &&
		cp "$PERF_BPF_BUILD/tests/tools/victim" .
}

# start_server: a victim for -p, as $server.
start_server() {
	rm -f socket
	./victim serve >/dev/null 2>server.log &
	server=$!
	wait_until ./victim ask 2>/dev/null || ./victim ask
}

stop_server() {
	kill "$server" 2>/dev/null
	wait "$server"
	server=
}

# once KIND FUNCTION [ARG...]: calls FUNCTION KIND ARG... in a new directory, with a server if need be.
once() {
	in_lanes "$1" "$2" <<<"${*:3}"
}

# choose_run KIND [STEP...]: sets the array `run`, whose victim takes the steps, and `success`.
# KIND is record, linked, trace, table or profile; with "-p" after it, the target is the server.
choose_run() {
	local steps=("${@:2}")
	[ $# -gt 1 ] || steps=("calls=$CALLS")
	kind=$1
	case ${kind%-p} in
	record) run=(record -e "$OBJECT" -o result) ;;
	linked) run=(record -e "$LINKED_OBJECT" -o result) ;;
	trace) run=(trace -e "$OBJECT" -o result) ;;
	table) run=(trace --probe 'exec=./victim;hit n' --filter 'n & 1' --by n -o result) ;;
	profile) run=(profile -e page-faults -c 1 -o result.folded) ;;
	esac
	run=(perf-bpf "${run[@]}" --summary summary.json)
	if [[ $kind == *-p ]]; then
		run+=(-p "$server" -- ./victim ask "${steps[@]}") success=0
	else
		run+=(-- ./victim "${steps[@]}" exit=3) success=3
	fi
}

# attempt [SIGNAL DELAY_US process|group] -- COMMAND...: sets `status`, and leaves ./out and ./err.
# Fails if it hangs, or leaves a process, a probe, a mount or a stray file, or harms the server.
attempt() {
	local mounts
	mounts=$(</proc/self/mountinfo)
	rm -rf result* summary.json home && mkdir -m 777 home || return
	HOME=$PWD/home supervise "$PATIENCE" "$@" >out 2>err
	status=$?
	[ $status != 124 ] || fail "it hangs, or leaves a process" || return
	[[ $(<err) =~ what\ was\ recorded\ is\ in\ \'([^\']*)\.([^.\']*)\' ]] &&
		mv "${BASH_REMATCH[1]}.${BASH_REMATCH[2]}" "${BASH_REMATCH[1]}"
	[ "$(</proc/self/mountinfo)" = "$mounts" ] || fail "the mounts have changed" || return
	expect_nothing_left
}

expect_nothing_left() {
	local stray
	stray=$(find . "$TMPDIR" -type f -regextype posix-extended ! -regex \
		'.*/(victim|out|err|elapsed|calls|server\.log|summary\.json|result(\.folded|\.old)?|elf|vdso|kallsyms)')
	[ -z "$stray" ] || fail "left behind: $stray" || return
	if [ -n "${GUEST_KERNEL:-}" ] && [ -z "${LANE:-}" ]; then
		expect_no_grep . "$TRACEFS/dynamic_events" || return
	else
		expect_no_grep -F "$PWD/" "$TRACEFS/uprobe_events" || return
	fi
	[ -z "${server:-}" ] || expect_eq "$(timeout "$PATIENCE" ./victim ask intact)" intact
}

list_bpf() {
	local type
	for type in prog map link; do
		bpftool "$type" show || return
	done
}

no_bpf_left() {
	list_bpf >"$TEST_ROOT/bpf" || return
	if [ -n "${GUEST_KERNEL:-}" ]; then
		cmp -s "$TEST_ROOT/bpf-before" "$TEST_ROOT/bpf"
	else
		! grep -qFf "$WORK/bpf-name" "$TEST_ROOT/bpf"
	fi
}

# expect_clean_machine: no run so far has left a BPF object, or a temporary file in the cache.
expect_clean_machine() {
	wait_until no_bpf_left || fail "$(cat "$TEST_ROOT/bpf")" || return
	expect_eq "$(find "$XDG_CACHE_HOME" -regextype posix-extended -regex '.*\.[0-9a-f]{8}')" "" &&
		{ [ -z "${GUEST_KERNEL:-}" ] || expect_no_grep . "$TRACEFS/dynamic_events"; }
}

# read_result: prints the event and the number of the call for each sample; or each stack's count.
read_result() {
	case ${kind%-p} in
	profile) [ ! -e result.folded ] || cat result.folded ;;
	table) [ ! -e result ] || awk '$1 + 0 { for (i = 0; i < $1; i++) print "hit", $2 }' result ;;
	trace) [ ! -e result ] || sed -E 's/.* ([a-z_]+): .*n=/\1 /' result ;;
	*)
		[ -e result ] || return 0
		# Reading the kernel's symbols would take longer than the run did.
		perf script -f --kallsyms /dev/null -i result -F trace:event,trace 2>"$PWD.perf" |
			sed -E 's/.*:([a-z_]+): .*n=/\1 /'
		[ "${PIPESTATUS[0]}" = 0 ] || fail "perf script: $(cat "$PWD.perf")"
		;;
	esac
}

# expect_result whole|lossy|gap|cut|killed [CALLS [ROUNDS]]: the victim made ROUNDS times CALLS calls.
#   whole   every one is counted, and every odd one is in the result
#   lossy   every one is counted, and some are lost by a buffer or an output that says so
#   gap     likewise, but they are lost because no event was there to take them
#   cut     those up to some point are counted, or there is no result
#   killed  what is in the result is right; there need be no summary
expect_result() {
	local summary=summary.json nr_events=$NR_EVENTS
	[ -s $summary ] || summary=/dev/null
	[[ $kind != table* ]] || nr_events=1
	read_result >"$PWD.samples" &&
		awk -v want="$1" -v calls="${2:-$CALLS}" -v rounds="${3:-1}" -v kind="${kind%-p}" \
			-v nr_events="$nr_events" -f "$SOURCE_DIR/tests/scripts/check-counts.awk" \
			"$summary" "$PWD.samples" >&2
}

# expect_whole [CALLS [ROUNDS]]: the last attempt went as if there had been no fault.
expect_whole() {
	expect_eq "$status" "$success" && expect_grep -x 'done' out &&
		expect_no_grep 'do not add up' err && expect_result whole "$@"
}

# expect_refusal [TEXT]: the last attempt ended with an error, and what it left is right.
expect_refusal() {
	expect_eq "$status" 125 && expect_grep "^error: .*${1:-}" err || return
	# A table's summary is of what the kernel counted, even if it could not be printed.
	[[ $kind == table* && ! -s result ]] || expect_result killed
}

expect_refusal_or_whole() {
	if [ "$status" = 125 ]; then
		expect_refusal "$@"
	else
		expect_whole
	fi
}

# explain TEXT: fails, with what the last attempt printed.
explain() {
	fail "$*: status $status"$'\n'"$(tail -n 12 err)"
}

# in_lanes KIND FUNCTION <LINES: calls FUNCTION with the words of each line, and reports all that
# fail. A run mostly waits for the kernel, so several go at once.
in_lanes() {
	local lanes=${GUEST_KERNEL:+1} lines pids=() pid LANE failed=0
	mapfile -t lines
	[ ${#lines[@]} -gt 0 ] || fail "there is nothing to try" || return
	for ((LANE = 0; LANE < ${lanes:=4} && LANE < ${#lines[@]}; LANE++)); do
		(
			set +x
			enter "lane$LANE" && { [[ $1 != *-p ]] || start_server; } || exit
			for ((i = LANE; i < ${#lines[@]}; i += lanes)); do
				read -ra words <<<"${lines[i]}"
				"$2" "$1" "${words[@]}" || explain "FAILED: $1 ${lines[i]}" || failed=1
			done
			[[ $1 != *-p ]] || stop_server
			exit $failed
		) 2>"$WORK/lane$LANE.log" &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do
		wait "$pid" || failed=1
	done
	cat "$WORK"/lane*.log >&2
	rm "$WORK"/lane*.log
	return $failed
}

# sample_lines N SALT <LINES: N of them, chosen by $TEST_SEED; or all, with FAULTS=all.
sample_lines() {
	if all_faults; then
		cat
	else
		awk -v seed="${TEST_SEED:-1}$(cksum <<<"$2" | cut -c 1-4)" \
			'BEGIN { srand(seed) } { print rand(), $0 }' | sort -n | head -n "$1" | cut -d ' ' -f 2-
	fi
}

# Signals

# expect_signal_outcome SIGNAL process|group: what each signal may do to the last attempt.
expect_signal_outcome() {
	local killed=$((128 + $1))
	case $(kill -l "$1") in
	CHLD | CONT | URG | WINCH | STOP | TSTP | TTIN | TTOU)
		expect_whole
		return
		;;
	KILL | ILL | TRAP | ABRT | BUS | FPE | SEGV | SYS | '')
		if [ "$status" = $killed ]; then
			# A command that has started goes on to its end.
			[ "$2" = group ] || [ ! -s out ] || expect_grep -x 'done' out || return
			expect_result killed
			return
		fi
		;;
	*)
		if [ "$status" = $killed ] || [ "$status" = 143 ]; then
			expect_no_grep '^error' err && expect_result cut
			return
		fi
		;;
	esac
	# The command finished, but perhaps after the recording had.
	expect_eq "$status" "$success" && expect_grep -x 'done' out && expect_result cut
}

# signal_run KIND SIGNAL DELAY_US process|group
signal_run() {
	choose_run "$1" intact pause=1000 "calls=$CALLS" &&
		attempt "${@:2}" -- "${run[@]}" && expect_signal_outcome "$2" "$4"
}

# try_signals KIND N: N runs, each with a signal at a random moment. Every other one is SIGKILL,
# SIGTERM or SIGINT; the rest go through all 64.
try_signals() {
	local length_us
	once "$1" undisturbed_run && length_us=$(<"$WORK/lane0/elapsed") || return
	awk -v seed="${TEST_SEED:-1}$(cksum <<<"$1" | cut -c 1-4)" -v runs="$2" -v length_us="$length_us" '
		BEGIN {
			srand(seed)
			split("9 15 9 2", usual)
			other = int(rand() * 64)
			for (i = 0; i < runs; i++)
				print i % 2 ? (other += 27) % 64 + 1 : usual[i / 2 % 4 + 1],
					int(rand() * length_us * 1.2), rand() < 0.5 ? "process" : "group"
		}' | in_lanes "$1" signal_run
}

undisturbed_run() {
	choose_run "$1" intact pause=1000 "calls=$CALLS" && attempt -- "${run[@]}" && expect_whole
}

# Failed system calls

# list_calls KIND [-f ...]: prints "NAME N" for the Nth call of each name in a run, once the dynamic
# linker is done. With -f, only those that perf-bpf's first thread does not make, but another does.
list_calls() {
	# The first run fills the caches.
	once "$1" undisturbed_run && once "$1" traced_run "${@:2}" &&
		awk '{ pid = $1 + 0; sub(/^[0-9]+ +/, "") }
			NR == 1 { first = pid }
			match($0, /^[a-z0-9_]+\(/) {
				name = substr($0, 1, RLENGTH - 1)
				call = name " " ++seen[pid, name]
				if (pid == first)
					of_first[call] = 1
				# Of the thousands of reads of one file, the first two and the last.
				streak = $1 == before ? streak + 1 : 0
				if (streak > 2 && name == "read")
					delete calls[last]
				before = $1
				# The search for children reads this of every process on the machine.
				if (/\/proc\/[0-9]+\/stat[">]/ && ++scanned % 50)
					next
				# Linux closes these whatever it returns, but strace would leave them open.
				if (linked && !/^close\([0-9]+<(pipe|socket):/)
					calls[last = call] = 1
			}
			/RLIMIT_STACK/ { linked = 1 }
			END {
				for (call in calls)
					if (!first || !(call in of_first))
						print call
			}' "$WORK/lane0/calls" | sort
}

traced_run() {
	choose_run "$1" && attempt -- strace -y -o calls "${@:2}" "${run[@]}" && expect_whole
}

# The kernel never fails these, and the C library relies on that.
INFALLIBLE='exit|exit_group|execve|get(p|pp|t|u|eu|g|eg)id|umask|futex|arch_prctl|set_tid_address|rt_sigprocmask|rt_sigreturn|restart_syscall'

# failing_run KIND NAME N [STRACE-OPTION...]
failing_run() {
	local fault=error=ENOMEM
	case $2 in
	brk) fault=retval=0 ;;
	getrandom) fault=error=ENOSYS ;;
	read | pread64 | write | pwrite64 | close | getdents64 | ftruncate) fault=error=EIO ;;
	openat | socketpair | pipe2 | perf_event_open) fault=error=ENFILE ;;
	esac
	choose_run "$1" &&
		attempt -- strace -o calls "${@:4}" -e trace="$2" -e inject="$2:$fault:when=$3" "${run[@]}" ||
		return
	# Runs differ a little, and one may make fewer such calls.
	grep -c -m 1 INJECTED calls >>"$TEST_ROOT/injected"
	# A profile that says it could not read the victim has its samples, but not their names.
	if [[ $kind == profile* ]] && grep -q "^warning: cannot open .*/victim'" err; then
		expect_eq "$status" "$success" && expect_grep ' counted, 0 lost' err &&
			expect_grep . result.folded && expect_no_grep touch result.folded
		return
	fi
	expect_refusal_or_whole
}

# try_failing_calls KIND N [STRACE-OPTION...]: fails N of perf-bpf's calls, one in each run. With
# -f, those of its helper processes.
try_failing_calls() {
	list_calls "$1" "${@:3}" >"$WORK/all-calls" &&
		grep -vE "^($INFALLIBLE) " "$WORK/all-calls" | sample_lines "$2" "$*" |
		sed "s/\$/ ${*:3}/" | in_lanes "$1" failing_run
}

# killed_run KIND NAME N
killed_run() {
	choose_run "$1" intact "calls=$CALLS" &&
		attempt -- strace -o calls -e trace="$2" -e inject="$2:signal=KILL:when=$3" "${run[@]}" &&
		expect_signal_outcome 9 process
}

# try_kills KIND N: SIGKILL at N of the calls that change something.
try_kills() {
	list_calls "$1" >"$WORK/all-calls" &&
		grep -vE '^(execve|read|pread64|newfstatat|mmap|munmap|mprotect|brk|close|access) ' \
			"$WORK/all-calls" | sample_lines "$2" "$*" | in_lanes "$1" killed_run
}

# The output

# full_disk_run KIND KB: the result and the caches are on a disk with that much room.
full_disk_run() {
	mkdir -p disk && mount -t tmpfs -o size=$(($2 + 4))k none disk || return
	echo earlier >disk/result && choose_run "$1" calls=3000 &&
		attempt_on_disk "$2"
	local failed=$?
	umount disk
	return $failed
}

attempt_on_disk() {
	local name=result
	[[ $kind != profile* ]] || { name=result.folded && mv disk/result disk/$name; }
	attempt -- env HOME="$PWD/disk" XDG_CACHE_HOME="$PWD/disk" "${run[@]/#result/disk/result}" ||
		return
	expect_eq "$status" 125 && expect_grep '^error: .*No space left' err &&
		grep -qx earlier disk/$name* || return
	grep -qx earlier disk/$name || cp disk/$name .
	[ "$1" = 0 ] || test -s $name || fail "nothing was stored" || return
	expect_result cut 3000
}

# stopped_reader_run KIND: the reader of a pipe takes nothing until the target has made its calls.
stopped_reader_run() {
	local reader
	rm -rf "$PWD".{pipe,called} && mkfifo "$PWD.pipe" || return
	{ wait_until -t "$PATIENCE" test -e "$PWD.called" && cat; } <"$PWD.pipe" >"$PWD.read" &
	reader=$!
	choose_run "$1" calls=20000 "run=touch $PWD.called" &&
		attempt -- "${run[@]:0:2}" -m 8 "${run[@]:2:3}" "$PWD.pipe" "${run[@]:6}" &&
		wait $reader && mv "$PWD.read" result && expect_eq "$status" $success &&
		expect_grep '^warning: .* lost' err && expect_result lossy 20000
}

# full_buffer_run record CALLS: buffers of one page, and perf-bpf is stopped during the calls.
full_buffer_run() {
	local PATIENCE=$((PATIENCE + $2 / 5000)) lost
	choose_run "$1" parent=19 "calls=$2" parent=18 &&
		attempt -- "${run[@]:0:2}" -m 1 "${run[@]:2}" && expect_eq "$status" $success &&
		expect_result lossy "$2" &&
		lost=$(perf report -i result -D 2>/dev/null | sed -n 's/.*LOST_SAMPLES.* lost samples *://p') &&
		expect_eq "$(xargs <<<"$lost")" "$(jq '.events[].lost' summary.json | xargs)"
}

# Company

# beside_others KIND NAME [SIGNAL]: one of several runs on the server. Its command reports that it
# is recording, and then sends the signal or waits for the calls to be over.
beside_others() {
	local steps=("run=touch ../ready.$2" "${3:+parent=$3}" "run=flock -s ../gate true")
	mkdir "$2" && cd "$2" && ln ../victim . && choose_run "$1" || return
	run=("${run[@]:0:${#run[@]}-2}" "${steps[0]}" "${steps[1]:-pause=0}" "${steps[2]}")
	server='' attempt -- "${run[@]}" || return
	if [ -n "${3:-}" ]; then
		expect_eq "$status" $((128 + $3)) && expect_result killed
	else
		expect_eq "$status" 0 && expect_result whole
	fi
}

all_are_ready() {
	[ "$(echo ready.* | wc -w)" = "$1" ]
}

# eight_runs record-p: all observe the server, and two of them are killed before its calls.
eight_runs() {
	local each pids=() pid gate failed=0
	exec {gate}>gate && flock $gate || return
	for each in 'record-p a' 'record-p b' 'record-p c 9' 'trace-p d' 'trace-p e 9' 'table-p f' \
		'table-p g' 'profile-p h'; do
		read -ra words <<<"$each"
		{ beside_others "${words[@]}" || explain "$each"; } {gate}>&- &
		pids+=($!)
	done
	wait_until -t "$PATIENCE" all_are_ready 8 && ./victim ask "calls=$CALLS" >out || failed=1
	exec {gate}>&-
	for pid in "${pids[@]}"; do
		wait "$pid" || failed=1
	done
	[ $failed = 0 ] && expect_eq "$(./victim ask intact)" intact
}

# storm_run KIND N: 8 * N tasks come and go. With -p, others do so while perf-bpf attaches.
storm_run() {
	local PATIENCE=$((PATIENCE + $2))
	{ [[ $1 != *-p ]] || ./victim ask churn; } &&
		choose_run "$1" "storm=$2" && attempt -- "${run[@]}" && expect_whole 10 $((8 * $2))
}

# family_run KIND-p: calls in a thread and a child that were there before perf-bpf, in later ones,
# and in a copy of the program that is not the target.
family_run() {
	choose_run "$1" calls=10 storm=1 &&
		attempt -- "${run[@]:0:${#run[@]}-3}" "calls=$CALLS" "${run[@]: -3}" && expect_whole 10 9
}

# janitor_run KIND: the janitor is killed before the calls.
janitor_run() {
	choose_run "$1" 'run=pkill -KILL -P $(ps -o ppid= $PPID) probe-janitor' "calls=$CALLS" &&
		attempt -- "${run[@]}" && expect_whole
}

# The target changes

# interrupted_run KIND NAME N STEP: the server takes the step just after that call of perf-bpf's.
interrupted_run() {
	stop_server && start_server && choose_run "$1" && rm -f calls || return
	# Not a wait: the run ends that sleep when the server exits.
	[ "$4" = exec ] || run=("${run[@]:0:${#run[@]}-3}" sleep "$PATIENCE") server_was=$server server=
	attempt -- bash -c '
		strace -D -o calls -e trace=$1 -e inject=$1:signal=STOP:when=$2 "${@:4}" &
		until grep -qs -e "stopped by" -e "^+++" calls; do sleep 0.01; done
		./victim ask $3
		kill -CONT $!
		wait $!' - "${@:2}" "${run[@]}"
	local failed=$?
	server=${server:-$server_was}
	[ $failed = 0 ] && expect_grep 'stopped by' calls || return
	if [ "$4" = exec ]; then
		expect_whole
	elif [ "$status" = 125 ]; then
		expect_refusal '\(no running\|has exited\)'
	else
		[[ $status =~ ^(0|143)$ ]] && expect_result whole 0
	fi
}

# try_interruptions KIND STEP N: at N calls, and at two while the events of the thread that an
# exec replaces are opened: the last but one of the server's.
try_interruptions() {
	list_calls "$1" >"$WORK/all-calls" || return
	{
		grep -E '^(perf_event_open|getdents64|sendmsg|readlink) ' "$WORK/all-calls" |
			sample_lines "$3" "$*"
		awk '/^perf_event_open/ && ++n && sub(/.*}, /, "") && $1 > 0 && $1 != tid { tid = $1; first = last; last = n }
			END { print "perf_event_open", int((first + last) / 2) "\nperf_event_open", last - 1 }' "$WORK/lane0/calls"
	} | sed "s/\$/ $2/" | in_lanes "$1" interrupted_run
}

# Limits

# limited_run KIND PRLIMIT-OPTION [TEXT]: a right result, or an error with TEXT in what is printed.
limited_run() {
	choose_run "$1" &&
		attempt -- prlimit "$2" setpriv --bounding-set=-ipc_lock,-sys_resource "${run[@]}" || return
	[ "$status" != 127 ] || ! grep -qE 'loading shared libraries|allocate TLS' err || return 0
	expect_refusal_or_whole && { [ "$status" != 125 ] || expect_grep -iE "${3:-.}" err; }
}

# try_descriptor_limits KIND N
try_descriptor_limits() {
	seq -f '--nofile=%g ulimit.-n' 4 90 | sample_lines "$2" "$*" | in_lanes "$1" limited_run
}

# try_memory_limits KIND N
try_memory_limits() {
	{
		seq -f '--as=%.0f memory' 10000000 1000000 70000000
		seq -f '--as=%.0f memory' 80000000 20000000 300000000
		seq -f '--data=%.0f memory' 1000000 1000000 20000000
		echo --memlock=0 ulimit.-l
	} | sample_lines "$2" "$*" | in_lanes "$1" limited_run
}

# many_probes WAY...: a glob of 2,100 functions, with each WAY as multi=. Needs ./many.
many_probes() {
	local way
	for way; do
		prlimit --nofile=16: perf-bpf record --probe "multi=$way;exec=./many;all=site_*" \
			--summary summary.json -- ./many &&
			expect_summary all sites=2100 hits=4200 kept=4200 || return
	done
	expect_error "Too many open files" prlimit --nofile=20 perf-bpf record \
		--probe "multi=no;exec=./many;all=site_* n" -- ./many &&
		expect_grep "^hint: .*ulimit -n" stderr && wait_until no_own_probes
}

# both_perfs_agree: on the call chains of perf.data, which are left in ./actual.
both_perfs_agree() {
	perf script -F event,ip,sym | awk '{ print $NF }' >expected &&
		"$PERF_6_12" script -F event,ip,sym | awk '{ print $NF }' >actual &&
		test_cmp expected actual && perf report -D >dump &&
		expect_no_grep -E "unhandled|PERF_RECORD_(COMPRESSED|UNKNOWN)" dump
}

# Namespaces

# unmounted_run KIND: tracefs and debugfs are not mounted, before the run or after it.
unmounted_run() {
	choose_run "$1" && attempt -- unshare -m bash -c '
		umount -a -l -t tracefs,debugfs
		"$@"
		status=$?
		! grep tracefs /proc/mounts >&2 && exit $status' - "${run[@]}" && expect_whole
}

# contained_run KIND: in a PID namespace whose first process exits as soon as perf-bpf has.
contained_run() {
	server=SERVER choose_run "$1" && server='' attempt -- unshare -pf --mount-proc bash -c '
		if [[ $* == *SERVER* ]]; then
			rm socket
			./victim serve &
			until ./victim ask 2>/dev/null; do sleep 0.01; done
		fi
		"${@/SERVER/$!}"
		exit $?' - "${run[@]}" && expect_whole
}

# container_run KIND-p: the server is in a PID namespace, and perf-bpf outside it.
container_run() {
	stop_server && rm socket || return
	unshare -pf --kill-child ./victim serve &
	server=$!
	wait_until ./victim ask 2>/dev/null && undisturbed_run "$1"
	local failed=$?
	kill -KILL $server
	return $failed
}
