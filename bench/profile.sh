#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# perf-bpf profile beside perf and samply. samply is not in Debian: name it in $SAMPLY. It runs
# only if kernel.perf_event_paranoid is at most 1, even for root.
# $BENCH_PARTS picks from: time cost memory hits.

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

# ./by-perf PERF MODE HZ COMMAND...: perf would put its own directory first in the command's PATH.
cat >by-perf <<'EOF'
#!/bin/bash
set -o pipefail
$1 record -q -N --call-graph "$2" -F "$3" -o "$2.data" -- /usr/bin/env PATH="$PATH" "${@:4}" &&
	$1 script -i "$2.data" --no-inline --max-stack 1024 -F comm,ip,sym | awk -f fold.awk >"$2.folded"
EOF
chmod +x by-perf

# Stripped programs have no name for _start, so a root is also known by the frame after it.
# Deep in exec and exit, a task has only a kernel stack.
whole() {
	awk '{ all += $NF } /^[^;]*;(_start|_dl_start_user|[^;]*;__libc_start_main|[_A-Za-z]*clone3?|entry_SYSCALL|ret_from_fork)/ &&
		!/truncated/ { n += $NF } END { printf "%.1f", all ? 100 * n / all : 0 }' "$1"
}

# compare NAME HZ COMMAND: the time added, up to folded stacks; samply stops at its file.
compare() {
	local samply=()

	[ -z "${SAMPLY:-}" ] || samply=(samply "$SAMPLY record -r $2 --save-only -o samply.json.gz -- $3")
	BENCH_LESS=$3 bench_compare "Profile at $2 Hz, added: $1" \
		perf-bpf "perf-bpf profile -F $2 -o ours.folded -o ours.pb.gz --summary ours.json -- $3" \
		'perf 6.12' "./by-perf '$NEW_PERF' dwarf $2 $3" \
		'perf 6.1' "./by-perf perf dwarf $2 $3" "${samply[@]}"
	bench_run "./by-perf perf fp $2 $3" >/dev/null
	printf '%s at %s Hz: whole stacks and kB of file\n' "$1" "$2"
	printf '  %-12s %7s%% %9d\n' \
		perf-bpf "$(jq '(1000 * .whole / .counted | floor) / 10' ours.json)" "$(size_kb ours.pb.gz)" \
		'perf dwarf' "$(whole dwarf.folded)" "$(size_kb dwarf.data)" \
		'perf -g' "$(whole fp.folded)" "$(size_kb fp.data)"
}

size_kb() {
	echo $(($(stat -c %s "$1") / 1000))
}

# What any sampler adds: the timer's interrupt, with a program that drops the sample.
timer_alone() {
	BENCH_LESS=$2 bench_compare "Timer alone at 9999 Hz, added: $1" \
		perf-bpf "perf-bpf record -N -B -F 9999 -e cpu-clock -e drop.o -- $2"
}

part_time() {
	for hz in 999 9999; do
		compare '100 gzips' $hz 'python3 children.py'
		compare 'deep recursion' $hz './deep 200 work 400000000'
		compare 'C++ compile' $hz 'g++ -O1 -c compile.cc'
	done
	echo '__attribute__((section("perf_event"))) int drop(void *ctx) { return 0; }' >drop.c
	clang -target bpf -O2 -c drop.c || exit
	timer_alone '100 gzips' 'python3 children.py'
	timer_alone 'deep recursion' './deep 200 work 400000000'
	timer_alone 'C++ compile' 'g++ -O1 -c compile.cc'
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
