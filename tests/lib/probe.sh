# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# For tests of definitions. Source it after test.sh.

# per_arch X86 ARM64: prints the one for this architecture.
per_arch() {
	if [ "$TEST_ARCH" = x86 ]; then echo "$1"; else echo "$2"; fi
}

# What a warning says that $retval is as a number, for a struct that is returned in memory.
# shellcheck disable=SC2034
LARGE_RESULT=$(per_arch %ax "its address")

# build_probes NAME KEY=VALUE DEFINITION...: NAME.o, whose programs keep every hit. KEY=VALUE may be "".
build_probes() {
	local name=$1 key=${2:+$2\\n} definition n=0
	for definition in "${@:3}"; do
		definition=${definition//\\/\\\\}
		echo "SEC(\"$key${definition//\"/\\\"}\") int keep$((n++))(void *ctx) { return 1; }"
	done | build_bpf "$name"
}

# record_probes FILE DEFINITION... -- COMMAND...: the messages go to ./stderr. With $EXPLAIN set,
# warnings are not grouped.
record_probes() {
	local file=$1 definitions=()
	while shift && [ "$1" != -- ]; do
		definitions+=("$1")
	done
	build_probes probes "exec=$file" "${definitions[@]}" || return
	perf-bpf record ${EXPLAIN:+-v} -e probes.o "$@" 2>stderr || fail "$(cat stderr)"
}

# expect_fields EVENT FIELDS...: its samples, in order and less the address, are exactly these.
expect_fields() {
	samples "$1" >"$TEST_ROOT/fields" || return
	# Some versions of libtraceevent leave a backslash before each quote.
	sed 's/^([^)]*) *//; s/\\"/"/g' "$TEST_ROOT/fields" | diff -u <(printf '%s\n' "${@:2}") - >&2
}

# count_sites OPTION...: how many lines `perf-bpf probe` prints. The messages go to ./stderr.
count_sites() {
	perf-bpf probe "$@" >"$TEST_ROOT/sites" 2>stderr || fail "$(cat stderr)" || return
	wc -l <"$TEST_ROOT/sites"
}
