# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2119,SC2120
# For the tests of faults, on the host and in guests. Their target is tests/tools/victim.c.
#
# A "kind" is one way to run perf-bpf: see choose_run. Each run has a folder to itself.

CALLS=40
PATIENCE=${GUEST_KERNEL:+120}
: "${PATIENCE:=30}"
WORK=$PWD

# all_faults: whether to try everything, and not only what CI has time for.
all_faults() {
	[ "${FAULTS:-}" = all ]
}

# build_programs: user.o and, with a kprobe too, kernel.o; and the same to be attached by links.
# They keep odd calls. Their programs and map have a name that nothing else on the machine has.
build_programs() {
	local name=t$RANDOM$RANDOM user kernel
	local body='(void *c, int err, long n) { int k = 0; return bpf_map_lookup_elem(&NAME, &k) && n & 1; }'
	user="struct { __uint(type, BPF_MAP_TYPE_ARRAY); __uint(max_entries, 1); __type(key, int);
			__type(value, int); } NAME SEC(\".maps\");
		SEC(\"exec=./victim;plain=hit n=%di:s64\") int NAME_a$body
		SEC(\"exec=./victim;back=hit%return n\") int NAME_b$body
		SEC(\"exec=./victim;mark=%victim:mark n=\$arg1\") int NAME_c$body"
	kernel="SEC(\"seek=null_lseek n=%si:s64\") int NAME_d$body"
	user=${user//NAME/$name}
	kernel="$user ${kernel//NAME/$name}"
	echo "$name" >bpf-name &&
		build_bpf user <<<"$user" && build_bpf kernel <<<"$kernel" &&
		build_bpf user-linked <<<"${user//SEC(\"e/SEC(\"multi=yes;e}" &&
		kernel=${kernel//SEC(\"s/SEC(\"multi=yes;s} &&
		build_bpf kernel-linked <<<"${kernel//SEC(\"e/SEC(\"multi=yes;e}"
}

# prepare: once, before the first run. tracefs is mounted where only the tests look for it.
prepare() {
	[ -e user.o ] || build_programs || return
	OBJECT=$WORK/user.o NR_EVENTS=3 TRACEFS=$TEST_ROOT/tracefs
	if [ -n "${GUEST_KERNEL:-}" ]; then
		OBJECT=$WORK/kernel.o NR_EVENTS=4 TRACEFS=/sys/kernel/tracing
		list_bpf >"$TEST_ROOT/bpf-before"
	else
		mkdir "$TRACEFS" && mount -t tracefs none "$TRACEFS" && cleanup "umount '$TRACEFS'"
	fi
}

# enter NAME: goes to a new folder, with a copy of the victim that nobody else runs.
enter() {
	rm -rf "${WORK:?}/$1" && mkdir "$WORK/$1" && cd "$WORK/$1" &&
		cp "$PERF_BPF_BUILD/tests/tools/victim" .
}

# start_server: a victim for -p, as $server.
start_server() {
	rm -f socket
	./victim serve >/dev/null 2>server.log &
	server=$!
	wait_until test -S socket && ./victim ask
}

stop_server() {
	kill "$server"
	wait "$server"
	server=
}

# choose_run KIND [STEP...]: sets the array `run`, whose victim takes the steps, and `success`.
# KIND is record, linked, trace, table or profile; with "-p" after it, the target is the server.
choose_run() {
	local steps=("${@:2}")
	[ $# -gt 1 ] || steps=("calls=$CALLS")
	kind=$1
	case ${kind%-p} in
	record) run=(record -e "$OBJECT" -o result) ;;
	linked) run=(record -e "${OBJECT%.o}-linked.o" -o result) ;;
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
	[ "$(</proc/self/mountinfo)" = "$mounts" ] || fail "the mounts have changed" || return
	expect_nothing_left
}

expect_nothing_left() {
	local stray
	stray=$(find . "$TMPDIR" -type f -regextype posix-extended ! -regex \
		'.*/(victim|out|err|elapsed|calls|server\.log|summary\.json|result(\.folded)?|elf|vdso|kallsyms)')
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
	expect_eq "$(find "$XDG_CACHE_HOME" -regextype posix-extended -regex '.*\.[[:alnum:]]{6}')" "" &&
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
		perf script -f -i result -F trace:event,trace 2>"$PWD.perf" |
			sed -E 's/.*:([a-z_]+): .*n=/\1 /'
		[ "${PIPESTATUS[0]}" = 0 ] || fail "perf script: $(cat "$PWD.perf")"
		;;
	esac
}

# expect_result whole|lossy|cut|killed [CALLS [ROUNDS]]: the victim made ROUNDS times CALLS calls.
#   whole   every one is counted, and every odd one is in the result
#   lossy   every one is counted, and some are lost
#   cut     those up to some point are counted, or there is no result
#   killed  what is in the result is right; there need be no books
expect_result() {
	local books=summary.json nr_events=$NR_EVENTS
	[ -s $books ] || books=/dev/null
	[[ $kind != table* ]] || nr_events=1
	read_result >"$PWD.samples" &&
		awk -v want="$1" -v calls="${2:-$CALLS}" -v rounds="${3:-1}" -v kind="${kind%-p}" \
			-v nr_events="$nr_events" -f "$SOURCE_DIR/tests/scripts/check-books.awk" \
			"$books" "$PWD.samples" >&2
}

# expect_whole [CALLS [ROUNDS]]: the last attempt went as if there had been no fault.
expect_whole() {
	expect_eq "$status" "$success" && expect_grep -x 'done' out && expect_result whole "$@"
}

# expect_refusal [TEXT]: the last attempt ended with an error, and what it left is right.
expect_refusal() {
	expect_eq "$status" 125 && expect_grep "^error: .*${1:-}" err && expect_result killed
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
	in_lanes "$1" undisturbed_run <<<once && length_us=$(<"$WORK/lane0/elapsed") || return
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
	in_lanes "$1" undisturbed_run <<<once && in_lanes "$1" traced_run <<<"${*:2}" &&
		awk '{ pid = $1 + 0; sub(/^[0-9]+ +/, "") }
			NR == 1 { first = pid }
			match($0, /^[a-z0-9_]+\(/) {
				name = substr($0, 1, RLENGTH - 1)
				call = name " " ++seen[pid, name]
				if (pid == first)
					of_first[call] = 1
				if (linked)
					calls[call] = 1
			}
			/RLIMIT_STACK/ { linked = 1 }
			END {
				for (call in calls)
					if (!first || !(call in of_first))
						print call
			}' "$WORK/lane0/calls" | sort
}

traced_run() {
	choose_run "$1" && attempt -- strace -o calls "${@:2}" "${run[@]}" && expect_whole
}

# The kernel never fails these, and the C library relies on that.
INFALLIBLE='exit|exit_group|execve|get(p|pp|t|u|eu|g|eg)id|umask|futex|arch_prctl|set_tid_address|rt_sigprocmask|rt_sigreturn|restart_syscall'

# failing_run KIND NAME N [STRACE-OPTION...]
failing_run() {
	local fault=error=ENOMEM
	case $2 in
	brk) fault=retval=0 ;;
	read | pread64 | write | pwrite64 | close | getdents64 | ftruncate) fault=error=EIO ;;
	openat | socketpair | pipe2 | perf_event_open) fault=error=ENFILE ;;
	esac
	choose_run "$1" &&
		attempt -- strace -o calls "${@:4}" -e trace="$2" -e inject="$2:$fault:when=$3" "${run[@]}" ||
		return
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
