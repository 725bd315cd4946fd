# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# One uprobe on hit() of bench/calls.c, as each tool has it.

# shellcheck source=bench/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
# shellcheck source=tests/lib/arch.sh
. "$SOURCE_DIR/tests/lib/arch.sh"
export ARG1_REG

# bench_program NAME FILE VERDICT: NAME.c and NAME.o, which both perf-bpf and perf 6.1 can load.
bench_program() {
	cat >"$1.c" <<-EOF
		__attribute__((section("exec=$PWD/$2;bench_$1=hit"))) int $1(void *ctx) { return $3; }
		__attribute__((section("license"))) char _license[] = "GPL";
	EOF
	clang -target bpf -O2 -c "$1.c" || exit
}

# ./with-probe FILE FILTER CALLS: perf 6.12 has no loader, so it adds a probe, records and deletes it.
cat >with-probe <<'EOF'
#!/bin/sh
trap '$NEW_PERF probe -q -d "bench_$$:hit"' EXIT
trap 'exit 1' INT TERM
$NEW_PERF probe -q -x "./$1" "bench_$$:hit=hit n=%$ARG1_REG:s64" &&
	$NEW_PERF record -o perf.data -e "bench_$$:hit" --filter "$2" -- "./$1" "$3"
EOF
chmod +x with-probe

# by_bpftrace FILE PROGRAM CALLS: the command, as text.
by_bpftrace() {
	echo "$BPFTRACE -o out -e 'uprobe:$PWD/$1:hit $2' -c './$1 $3'"
}

# bench_filtered CASE FILE [CC-OPTION...]: $CALLS hits, all of which a filter drops.
bench_filtered() {
	local with_loader=()
	bench_calls "${@:2}"
	bench_program "drop_$2" "$2" 0
	[[ $(perf version) != 'perf version 6.1.'* ]] ||
		with_loader=('perf 6.1' "perf record -e ./drop_$2.o -o perf.data -- ./$2 $CALLS")
	bench_compare "$1" \
		perf-bpf "perf-bpf record -e ./drop_$2.o -o perf.data -- ./$2 $CALLS" \
		"${with_loader[@]}" \
		'perf 6.12' "./with-probe $2 'n < 0' $CALLS" \
		'bpftrace 0.23' "$(by_bpftrace "$2" '/(int64)arg0 < 0/ { @ = count(); }' "$CALLS")"
}
