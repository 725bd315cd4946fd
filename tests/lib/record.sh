# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# For tests of the recorder, which count the page faults of tests/tools/faulter.c.

# Where a test needs all records in one buffer.
# shellcheck disable=SC2034
ONE_CPU=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)

# record_faults OPTION... [-- COMMAND...]: one sample for each page fault.
record_faults() {
	perf-bpf record -e page-faults -c 1 "$@"
}

# quietly COMMAND...: fails if it does, or if it writes to stderr. Debian 13's perf for arm64 has one
# complaint about its own libunwind, which it makes of the files of perf record too.
quietly() {
	if ! "$@" 2>"$TEST_ROOT/quietly" || 
		grep -qvx 'unwind: get_proc_name unsupported' "$TEST_ROOT/quietly"; then
		fail "$*: $(cat "$TEST_ROOT/quietly")"
	fi
}

# touches [FILE [PERF]]: how many samples perf puts in the workload's touch().
touches() {
	quietly "${2:-perf}" script -i "${1:-perf.data}" -G -F comm,ip,sym >"$TEST_ROOT/script" &&
		awk '$1 == "faulter" && $3 == "touch" { n++ } END { print n + 0 }' "$TEST_ROOT/script"
}

# expect_touches COUNT [FILE]: by each of the readers.
expect_touches() {
	local perf
	for perf in "${READERS[@]}"; do
		expect_eq "$(touches "${2:-}" "$perf")" "$1" || return
	done
}

# all_samples [FILE]: how many samples perf finds.
all_samples() {
	perf script -i "${1:-perf.data}" -G -F tid 2>/dev/null | wc -l
}

# start_recording OPTION...: in the background, as $recorder. Returns once it is recording.
start_recording() {
	rm -f recorder.log
	perf-bpf record "$@" 2>recorder.log &
	recorder=$!
	wait_until grep -qs '^recording' recorder.log
}

# stop_recording [SIGNAL]: and expects exit status 0.
stop_recording() {
	kill -"${1:-INT}" "$recorder" && wait "$recorder"
}
