#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Resolving definitions in Debian's 6.1 vmlinux and in libc, beside perf probe.
. "$(dirname "$0")/lib.sh"

ln -s "$GUEST_CACHE"/6.1/usr/lib/debug/boot/vmlinux-* vmlinux
[ -e vmlinux ] || bench_die "there is no vmlinux in $GUEST_CACHE: run tests/guest/fetch 6.1"
LIBC=/lib/x86_64-linux-gnu/libc.so.6
PROBE="probe --max-probes=10000"

CASES=(
	'members' "-k vmlinux -D 'vfs_write file->f_mode count'"
	'inlined only' "-k vmlinux -D 'file_start_write file'"
	'inlined 600 times' "-k vmlinux -D 'copy_from_user'"
	'line' "-k vmlinux -D 'fs/read_write.c:580'"
	'glob' "-k vmlinux -D 'vfs_*'"
	'mistyped' "-k vmlinux -D 'vfs_writ'"
	'libc' "-x $LIBC -D '__libc_malloc bytes'"
)

# compare_all WHEN
compare_all() {
	local i
	for ((i = 0; i < ${#CASES[@]}; i += 2)); do
		BENCH_MAY_FAIL=$([ "${CASES[i]}" != mistyped ] || echo 1) \
			bench_compare "Resolve, $1: ${CASES[i]}" \
			perf-bpf "perf-bpf probe ${CASES[i + 1]}" \
			'perf 6.1' "perf $PROBE ${CASES[i + 1]}" 'perf 6.12' "$NEW_PERF $PROBE ${CASES[i + 1]}"
	done
}

# sites_and_memory COMMAND: the lines that it prints, and the most memory that is not a file's pages.
sites_and_memory() {
	local pid key kb peak=0
	eval "exec $1" >lines 2>/dev/null &
	pid=$!
	while [ -e "/proc/$pid/exe" ]; do
		while read -r key kb _; do
			[ "$key" != RssAnon: ] || peak=$((kb > peak ? kb : peak))
		done < <(cat "/proc/$pid/status" 2>/dev/null)
	done
	wait $pid
	printf ' %6d %7.1f' "$(grep -c '^p:' lines)" "$((peak * 10 / 1024))e-1"
}

BENCH_PREPARE="rm -rf '$XDG_CACHE_HOME/perf-bpf'" compare_all first
perf-bpf probe -k vmlinux -D vfs_write >/dev/null || exit
compare_all again

for nr in 400 4000; do
	{
		echo 'volatile int sink; static inline void note(int n) { sink = n; } int main(void) {'
		seq -f 'note(%g);' $nr
		echo '}'
	} | gcc -O2 -g -x c -o "copies-$nr" - || exit
done
bench_compare 'Resolve 4,000 inlined copies in one function' \
	perf-bpf 'perf-bpf probe -x ./copies-4000 -D note' \
	'400 copies' 'perf-bpf probe -x ./copies-400 -D note'

printf '\nSites found, and MB of memory without the pages of mapped files (sampled)\n'
printf '%-20s %14s %14s %14s\n' case 'first time' again perf
for ((i = 0; i < ${#CASES[@]}; i += 2)); do
	rm -rf "$XDG_CACHE_HOME/perf-bpf"
	printf '%-20s' "${CASES[i]}"
	for tool in "perf-bpf probe" "perf-bpf probe" "perf $PROBE"; do
		sites_and_memory "$tool ${CASES[i + 1]}"
	done
	echo
done
