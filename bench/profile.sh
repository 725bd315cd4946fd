#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# perf-bpf profile beside perf and samply. samply is not in Debian: name it in $SAMPLY. It runs
# only if kernel.perf_event_paranoid is at most 1, even for root.
# perf with dwarf takes minutes, and is run once for each case.
# $BENCH_PARTS picks from: time cost memory hits.

# perf mounts tracefs if it finds none.
[ -n "${BENCH_UNSHARED:-}" ] || BENCH_UNSHARED=1 exec unshare -m bash "$0" "$@"
. "$(dirname "$0")/lib.sh"

cat >children.py <<'EOF'
import subprocess
data = bytes(range(256)) * 400
for _ in range(100):
    subprocess.run(["gzip", "-9"], input=data, stdout=subprocess.DEVNULL, check=True)
EOF

cat >compile.cc <<'EOF'
#include <map>
#include <regex>
#include <string>
int count(const std::map<std::string, std::string> &lines)
{
	int n = 0;
	for (auto &line : lines)
		n += std::regex_search(line.second, std::regex(line.first));
	return n;
}
EOF

# deep DEPTH work|fault|call COUNT
cat >deep.c <<'EOF'
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
__attribute__((noipa)) void hit(long n) { }
__attribute__((noipa)) void down(int depth, char what, long count)
{
	volatile char frame[64];

	frame[0] = 0;
	if (depth) {
		down(depth - 1, what, count);
		return;
	}
	char *page = mmap(0, 4096, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	for (long i = 0; i < count; i++) {
		if (what == 'f')
			*page = 1, madvise(page, 4096, MADV_DONTNEED);
		else if (what == 'c')
			hit(i);
		else
			frame[0]++;
	}
}
int main(int argc, char **argv)
{
	clock_t start = clock();

	down(atoi(argv[1]), argv[2][0], atol(argv[3]));
	printf("%.3f\n", (double)(clock() - start) / atol(argv[3]));
}
EOF
gcc -O2 -g -fno-optimize-sibling-calls -o deep deep.c || exit

cat >fold.awk <<'EOF'
/^\t/ { stack = ";" $2 stack; next }
stack != "" { count[comm stack]++; stack = "" }
NF { comm = $1 }
END { for (line in count) print line, count[line] }
EOF

# by_perf MODE HZ COMMAND...
by_perf() {
	perf record -q -N --call-graph "$1" -F "$2" -o "$1.data" -- "${@:3}" &&
		perf script -i "$1.data" --no-inline --max-stack 1024 -F comm,ip,sym |
		awk -f fold.awk >"$1.folded"
}

# Stripped programs have no name for _start, so a root is also known by the frame after it.
# Deep in exec and exit, a task has only a kernel stack.
whole() {
	awk '{ all += $NF } /^[^;]*;(_start|_dl_start_user|[^;]*;__libc_start_main|[_a-z]*clone3?|entry_SYSCALL|ret_from_fork)/ &&
		!/truncated/ { n += $NF } END { printf "%.1f", all ? 100 * n / all : 0 }' "$1"
}

# compare NAME HZ COMMAND
compare() {
	local tools=(alone perf-bpf 'perf dwarf' 'perf -g') i round alone ms
	local commands=("$3" "perf-bpf profile -F $2 -o ours.folded -o ours.pb.gz --summary ours.json -- $3"
		"by_perf dwarf $2 $3" "by_perf fp $2 $3")
	local files=('' ours.pb.gz dwarf.data fp.data samply.json.gz)

	[ -z "${SAMPLY:-}" ] ||
		tools+=(samply) commands+=("$SAMPLY record -r $2 --save-only -o samply.json.gz -- $3")
	rm -f us?
	for ((round = 0; round < ${BENCH_RUNS:-5}; round++)); do
		for i in "${!tools[@]}"; do
			[[ $round -gt 0 && ${tools[i]} == 'perf dwarf' ]] ||
				bench_run "${commands[i]}" >>"us$i"
		done
	done
	local shares=('' "$(jq '(1000 * .whole / .counted | floor) / 10' ours.json)"
		"$(whole dwarf.folded)" "$(whole fp.folded)" -)
	alone=$(bench_median <us0 | awk '{ printf "%d", $1 / 1000 }')
	printf '%s at %s Hz: %s ms alone\n' "$1" "$2" "$alone"
	for ((i = 1; i < ${#tools[@]}; i++)); do
		ms=$(bench_median <"us$i" | awk '{ printf "%d", $1 / 1000 }')
		printf '  %-12s %7d ms added %9d kB %7s%% whole\n' "${tools[i]}" $((ms - alone)) \
			$(($(stat -c %s "${files[i]}") / 1000)) "${shares[i]}"
	done
}

part_time() {
	printf '\nFrom start to folded stacks; samply stops at its file, without names (Linux %s, %s CPUs, median of %s)\n' \
		"$(uname -r)" "$(nproc)" "${BENCH_RUNS:-5}"
	for hz in 999 9999; do
		compare 'python3 and 100 gzips' $hz 'python3 children.py'
		compare '200-deep recursion' $hz './deep 200 work 400000000'
		compare 'C++ compile' $hz 'g++ -O1 -c compile.cc'
	done
}

cpu_us() {
	for _ in 1 2 3 4 5; do "$@" 2>/dev/null; done | bench_median
}

part_cost() {
	local command=(./deep 25 fault 200000)

	printf '\nCPU microseconds for a page fault under 30 frames\n  alone %s, sampled every time %s\n' \
		"$(cpu_us "${command[@]}")" \
		"$(cpu_us perf-bpf profile -e page-faults:u -c 1 -o ours.folded "${command[@]}")"
}

part_memory() {
	local pid

	printf '\nPeak resident memory of perf-bpf alone, at 9,999 Hz\n'
	for command in 'python3 children.py' 'g++ -O1 -c compile.cc'; do
		for times in 1 10; do
			perf-bpf profile -q -F 9999 -o ours.pb.gz -- sh -c "for i in \$(seq $times); do $command; done" &
			pid=$!
			while grep VmHWM /proc/$pid/status 2>/dev/null; do sleep 0.01; done | tail -n 1 |
				awk -v name="$times x $command" '{ printf "  %-32s %6.1f MB\n", name, $2 / 1000 }'
			wait $pid
		done
	done
}

part_hits() {
	printf '\nTwo million hits of a uprobe, under 30 frames\n'
	echo 'SEC("exec=./deep;hit=hit") int keep(void *ctx) { return 1; }' |
		cat <(printf '#include <%s>\n' linux/bpf.h bpf/bpf_helpers.h) - >keep.c
	perf-bpf record -q -e keep.c --call-graph bpf --summary hits.json -o hits.data \
		./deep 24 call 2000000 2>&1 >/dev/null | grep 'no user stack'
	printf '  %s lost, %d MB\n' "$(jq '.events[0].lost' hits.json)" \
		$(($(stat -c %s hits.data) / 1000000))
}

for part in ${BENCH_PARTS:-time cost memory hits}; do
	"part_$part"
done
