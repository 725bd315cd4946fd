# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Sourced by every shell test: sharness, a scratch directory, and helpers. See tests/README.

# shellcheck source=tests/env.sh
. "$(dirname "${BASH_SOURCE[0]}")/../env.sh"
# A script of guest/ has the whole guest to itself. Any other runs there as it would on the host.
OWNS_GUEST=
[[ -z ${GUEST_KERNEL:-} || $(realpath "$0") != */guest/*/*.sh ]] || OWNS_GUEST=yes
[ -n "$OWNS_GUEST" ] || own_mount_namespace "$@"

# shellcheck source=tests/lib/arch.sh
. "$SOURCE_DIR/tests/lib/arch.sh"

TEST_NAME=$(basename "$(dirname "$(realpath "$0")")")-$(basename "$0" .sh)
TEST_ROOT=$(mktemp -d "${TEST_RUN_DIR:-${TMPDIR:-/tmp}}/$TEST_NAME.XXXXXX")
chmod 755 "$TEST_ROOT"

# HARNESS_ACTIVE keeps sharness from writing results into the checkout.
# shellcheck disable=SC2034
HARNESS_ACTIVE=1 SHARNESS_TEST_EXTENSION=sh SHARNESS_BUILD_DIRECTORY=$STAGE_DIR/bin
set -- --chain-lint --root="$TEST_ROOT" "$@"
# shellcheck source=/dev/null
. /usr/share/sharness/sharness.sh

export HOME=$TEST_ROOT/home XDG_CACHE_HOME=$TEST_ROOT/cache TMPDIR=$TEST_ROOT/tmp
mkdir "$HOME" "$XDG_CACHE_HOME" "$TMPDIR" "$TEST_ROOT/work" && cd -P "$TEST_ROOT/work" || exit 1
# Indexing vmlinux is slow under emulation, so the scripts of one boot share their cache.
[ -z "$OWNS_GUEST" ] || XDG_CACHE_HOME=/var/tmp/cache
[ -n "${debug:-}" ] || [ -n "${TEST_RUN_DIR:-}" ] ||
	cleanup "[ \$test_failure != 0 ] || rm -rf '$TEST_ROOT'"

# sharness skips the clean-up after a failure. In a guest, the next scripts would suffer from that.
eval "sharness_$(declare -f test_done)"
test_done() {
	[ "${test_failure:?}" = 0 ] || test_eval_ "${final_cleanup:-}"
	sharness_test_done
}

# A failed test is followed by its output and by the last commands that it ran.
[ -n "${verbose:-}" ] || exec 3>>"$TEST_ROOT/output" 4>&3
exec {BASH_XTRACEFD}>>"$TEST_ROOT/trace"
PS4='+${FUNCNAME[0]:-} '
eval "sharness_$(declare -f test_expect_success)"
run_case() {
	local failures_before=${test_failure:?}

	: >"$TEST_ROOT/output"
	: >"$TEST_ROOT/trace"
	sharness_test_expect_success "${@:1:$#-1}" "set -x && ${!#}"
	set +x
	[ "$test_failure" = "$failures_before" ] && return
	{
		echo "output:"
		tail -n +"$(($(wc -l <<<"${!#}") + 1))" "$TEST_ROOT/output" | tail -n 60
		echo "last commands:"
		sed -n 's/^++*test_eval_ //p' "$TEST_ROOT/trace" | sed '/^case ",$test_prereq/,$d' | tail -n 4
	} | sed 's/^/# /'
}

# test_setup [TITLE] BODY: a case whose files, variables and functions the later cases can use.
test_setup() {
	if [ $# = 1 ]; then
		run_case 'set up' "$1"
	else
		run_case "set up: $1" "$2"
	fi
}

# list_work: sets the array `work_files` to what is in the script's directory.
list_work() {
	local file
	work_files=()
	for file in "$TEST_ROOT"/work/{.[!.],}*; do
		[ ! -e "$file" ] && [ ! -L "$file" ] || work_files+=("$file")
	done
}

# test_expect_success [PREREQUISITES] TITLE BODY: a case that no later one can depend on. It runs in
# a subshell, and the files that it adds are removed. If it fails, or with -d, they go to case-N.
test_expect_success() {
	local counts=$TEST_ROOT/counts failures_before=$test_failure work_files file added=()
	local -A was_there

	[[ ${*: -2:1} == *"${TEST_CASE:-}"* ]] || return 0
	list_work
	for file in "${work_files[@]}"; do
		was_there[$file]=yes
	done
	(run_case "$@"; echo "${test_count:?} ${test_success:?} $test_failure" >"$counts") || {
		EXIT_OK=t
		exit 1
	}
	read -r test_count test_success test_failure <"$counts"
	list_work
	for file in "${work_files[@]}"; do
		[ -n "${was_there[$file]:-}" ] || added+=("$file")
	done
	if [ ${#added[@]} = 0 ]; then
		return
	elif [ "$test_failure" = "$failures_before" ] && [ -z "${debug:-}" ]; then
		rm -rf --one-file-system "${added[@]}"
	else
		mkdir "$TEST_ROOT/case-$test_count" && mv "${added[@]}" "$TEST_ROOT/case-$test_count"
	fi
}

# only_on ARCH COMMAND...: for a case or a step that makes sense on one architecture. Elsewhere it
# succeeds, and is no skip.
only_on() {
	[ "$TEST_ARCH" != "$1" ] || "${@:2}"
}

fail() {
	echo "$*" >&2
	return 1
}

# expect_eq ACTUAL EXPECTED
expect_eq() {
	[ "$1" = "$2" ] || fail "got '$1', expected '$2'"
}

# expect_grep [GREP-OPTION...] PATTERN FILE
expect_grep() {
	grep -q "${@:1:$#-2}" -e "${*: -2:1}" "${!#}" ||
		fail "'${*: -2:1}' is not in ${!#}:"$'\n'"$(head -n 40 "${!#}")"
}

# expect_no_grep [GREP-OPTION...] PATTERN FILE
expect_no_grep() {
	grep "${@:1:$#-2}" -e "${*: -2:1}" "${!#}" >&2
	[ $? = 1 ] || fail "'${*: -2:1}' must not be in ${!#}"
}

# messages [FILE]: prints ./stderr, less the notice that Linux 6.1 draws for any uprobe.
messages() {
	sed "/as this kernel would lose it in the target's children/d" "${1:-stderr}"
}

# expect_quiet [FILE]: those have no warning and no notice.
expect_quiet() {
	messages "$@" | expect_no_grep -E 'warning|notice' -
}

# expect_error TEXT COMMAND...: exit status 125, with TEXT in ./stderr and no usage dump.
expect_error() {
	local text=$1 status
	shift
	"$@" 2>stderr
	status=$?
	[ $status = 125 ] || fail "exit status $status, expected 125:"$'\n'"$(cat stderr)" || return
	expect_grep -F "$text" stderr && expect_no_grep '^usage:' stderr
}

# help_options COMMAND: the left column of its help, such as "-o, --output FILE", sorted.
help_options() {
	perf-bpf "$1" -h | grep -oP '^ +\K(-\w, )?-[-\w]+(\[=[A-Z]+\]| [A-Z]\S*)?' | sort
}

# wait_until [-t SECONDS] COMMAND...: polls until COMMAND succeeds.
wait_until() {
	local seconds=${GUEST_KERNEL:+60} deadline_us
	if [ "$1" = -t ]; then
		seconds=$2
		shift 2
	fi
	deadline_us=$((${EPOCHREALTIME/./} + ${seconds:=20} * 1000000))
	until "$@"; do
		[ "${EPOCHREALTIME/./}" -lt $deadline_us ] || fail "not true in $seconds s: $*" || return
		sleep 0.02 # not a wait: the interval of the poll
	done
}

# build_workload NAME [CC-OPTION...] <SOURCE: writes NAME.c and builds ./NAME with $WORKLOAD_CC.
build_workload() {
	cat >"$1.c" && "${WORKLOAD_CC:-gcc}" -O2 -g -pthread -o "$1" "$1.c" "${@:2}"
}

# write_bpf NAME <PROGRAMS: writes NAME.bpf.c, with the usual headers and a licence.
write_bpf() {
	{
		printf '#include <%s>\n' linux/bpf.h linux/ptrace.h bpf/bpf_helpers.h
		cat
		echo 'char _license[] SEC("license") = "GPL";'
	} >"$1.bpf.c"
}

# build_bpf NAME [CLANG-OPTION...] <PROGRAMS: the same, and compiles it to NAME.o.
build_bpf() {
	write_bpf "$1" &&
		clang -target bpf -O2 -g "-D__TARGET_ARCH_$TEST_ARCH" -idirafter "/usr/include/$MULTIARCH" \
			-c -o "$1.o" "$1.bpf.c" "${@:2}"
}

# dump_object NAME.c: NAME.o, compiled as `-e NAME.c` does, even if its probes are not on this kernel.
dump_object() {
	printf '[llvm]\ndump-obj = true\n' >"$TEST_ROOT/dump.config" && rm -f "${1%.c}.o" || return
	PERF_CONFIG=$TEST_ROOT/dump.config perf-bpf record -e "$1" --dry-run
	[ -s "${1%.c}.o" ]
}

# samples EVENT [FILE]: the fields of each sample of GROUP:NAME or NAME, as stock perf reads them.
# Fails if perf does, or if it warns.
samples() {
	perf script -i "${2:-perf.data}" -G -F trace:event,trace -F sw:event -F hw:event \
		>"$TEST_ROOT/script" 2>"$TEST_ROOT/script.err" &&
		! grep -qv '^Overriding\|^$' "$TEST_ROOT/script.err" ||
		fail "perf script: $(cat "$TEST_ROOT/script.err")" || return
	awk -v event="$1:" '$1 == event || $1 == "perf_bpf_probe:" event {
		sub(/^ *[^ ]+ */, ""); print }' "$TEST_ROOT/script"
}

# count_samples EVENT [REGEX [FILE]]: how many of those match. Prints nothing if perf fails.
count_samples() {
	samples "$1" "${3:-}" >"$TEST_ROOT/samples" || return
	grep -cE -e "${2:-}" "$TEST_ROOT/samples" || [ $? = 1 ]
}

# expect_samples COUNT EVENT [REGEX [FILE]]
expect_samples() {
	local count
	count=$(count_samples "${@:2}") || return
	[ "$count" = "$1" ] ||
		fail "$count samples of $2 ${3:-}, expected $1:"$'\n'"$(head "$TEST_ROOT/script")"
}

# summary_field EVENT FIELD [FILE]: one number of a --summary file, by default summary.json.
summary_field() {
	jq -er --arg event "$1" --arg field "$2" \
		'.events[] | select(.name == $event or .name == "perf_bpf_probe:" + $event)[$field]' \
		"${3:-summary.json}"
}

# expect_summary EVENT FIELD=VALUE...: checks summary.json.
expect_summary() {
	local pair
	for pair in "${@:2}"; do
		[ "$(summary_field "$1" "${pair%=*}")" = "${pair#*=}" ] ||
			fail "$1 does not have $pair: $(jq -c . summary.json)" || return
	done
}

# list_probes: every kprobe and uprobe in tracefs. The mount is private to this call.
list_probes() {
	unshare -m sh -c 'mount -t tracefs none "$1" && cat "$1/dynamic_events"' - "$TEST_ROOT/tmp"
}

# own_probes [LOG]: the probes of the runs whose -v output is in LOG. Without one, the probes on
# files in this test's directory; or in a guest, where tests run one at a time, all of perf-bpf's.
own_probes() {
	local patterns=$TEST_ROOT/ all
	if [ $# -gt 0 ]; then
		patterns=$(sed -n 's/^debug: tracefs group \(perf_bpf_[0-9a-f]*\).*/:\1\//p' "$1")
		[ -n "$patterns" ] || fail "$1 names no tracefs group: record with -v" || return
	elif [ -n "${GUEST_KERNEL:-}" ]; then
		patterns=:perf_bpf_
	fi
	all=$(list_probes) || return
	grep -F -e "$patterns" <<<"$all" || [ $? = 1 ]
}

# shellcheck disable=SC2120
no_own_probes() {
	own_probes "$@" >"$TEST_ROOT/probes" && [ ! -s "$TEST_ROOT/probes" ]
}

# expect_no_probes [LOG]: none of those is left within two seconds.
expect_no_probes() {
	wait_until -t 2 no_own_probes "$@" || fail "$(cat "$TEST_ROOT/probes")"
}

# on_host BODY: in a guest test, builds files on the host, where compilers are quick. The tests
# after it find them in their directory. Whatever follows it in the script runs only in the guests.
on_host() {
	local prepared=${TEST_PREPARED_DIR:?run guest tests with tests/run}/$TEST_NAME
	if [[ ${GUEST_NAME:-} == arm64-* ]]; then
		test_setup 'with the compilers of the host' "$1"
		return
	elif [ -n "${GUEST_KERNEL:-}" ]; then
		cp -a "$prepared/." . || error "nothing was prepared on the host"
		return
	fi
	mkdir -p "$prepared" && cd "$prepared" || exit 1
	test_setup 'on the host' "$1"
	test_done
}

# guest_has_dwarf: whether the running kernel's DWARF is installed.
guest_has_dwarf() {
	[ -f "/usr/lib/debug/boot/vmlinux-$(uname -r)" ]
}

# avoid_preemption: for a case in a guest whose exact counts preemption would spoil. The newest
# kernel can preempt a task in a system call's tracepoint, and skips the program for the tasks that
# run meanwhile. Real-time tasks of one priority do not preempt each other. It ends with the case.
avoid_preemption() {
	[ "$GUEST_KERNEL" != newest ] || chrt --fifo --pid 1 "$BASHPID"
}

# preempt_fully: in a guest, the kernel preempts its own code too, until the script ends. On arm64
# that is fixed when it is built: the newest one does, though lazily, and the others do not.
preempt_fully() {
	local control=/sys/kernel/debug/sched/preempt
	[ "$TEST_ARCH" = x86 ] || [ -e $control ] || return 0
	cleanup "echo $(sed 's/.*(\(.*\)).*/\1/' $control) >$control"
	echo full >$control || error "the kernel has no preempt=full"
}

[ "${TEST_PREEMPT:-}" != full ] || preempt_fully
