#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='objects behind a prologue: spellings, verdicts and what programs may use'
. "$(dirname "$0")/../lib/test.sh"

DD='dd if=/dev/zero of=/dev/null bs=1 count=1000 status=none'

for name in 'target=/lib64/libc.so.6\nlibcwrite=__write' 'exec=/lib64/libc.so.6\nlibcwrite=__write' \
	'exec=/lib64/libc.so.6;libcwrite=__write' ' EXEC = libc \r\n libcwrite=__write\r\n'; do
	test_expect_success "a bare source with the section $name" '
		printf "SEC(\"%s\")\nint libcwrite(void *ctx) { return 1; }\n" "$name" >w.c &&
		perf-bpf record -e w.c --summary summary.json -- $DD &&
		expect_samples 1000 libcwrite &&
		expect_summary libcwrite sites=1 hits=1000 kept=1000 filtered=0 lost=0
	'
done

test_setup '
	build_workload w -O0 -fno-omit-frame-pointer <<-\EOF
	int leaf(int n) { return 2 * n; }
	int middle(int n) { return leaf(n) + 1; }
	int main(void) { for (int i = 0; i < 100; i++) middle(i); return 0; }
	EOF
'

test_expect_success 'subprograms, bpf_loop, global data, maps and CO-RE work behind a prologue' '
	build_bpf rich <<-\EOF &&
	#include <bpf/bpf_core_read.h>
	struct task_struct { int tgid; } __attribute__((preserve_access_index));
	struct { __uint(type, BPF_MAP_TYPE_ARRAY); __uint(max_entries, 1);
		 __type(key, int); __type(value, long); } total SEC(".maps");
	const volatile int step = 3;
	int limit = 30;
	long calls;
	static int add(__u32 i, long *sum) { *sum += i; return 0; }
	static __noinline int is_multiple(unsigned long n) { return n % step == 0; }
	__noinline int is_small(long n) { return n < limit; }
	SEC("exec=./w;rich=leaf n")
	int rich(void *ctx, int err, long n)
	{
		struct task_struct *task = (void *)bpf_get_current_task();
		long sum = 0, *seen;
		int key = 0;

		seen = bpf_map_lookup_elem(&total, &key);
		bpf_loop(n, add, &sum, 0);
		if (err || !seen || (*seen)++ != calls++ || sum != n * (n - 1) >> 1)
			return 0;
		return BPF_CORE_READ(task, tgid) == bpf_get_current_pid_tgid() >> 32 &&
		       is_multiple(n) && is_small(n);
	}
	EOF
	perf-bpf record -e rich.o --summary summary.json -- ./w &&
	expect_eq "$(samples rich | sed "s/.*n=//" | xargs)" "0 3 6 9 12 15 18 21 24 27" &&
	expect_summary rich hits=100 kept=10 filtered=90 lost=0 failed_reads=0
'

test_expect_success 'several objects, entries and returns; any verdict but 0 keeps a hit' '
	build_bpf one <<-\EOF &&
	SEC("exec=./w;leaf") int a(void *ctx) { return 2; }
	SEC("exec=./w;leaf%return $retval:s32") int b(void *ctx, int err, long r) { return r > 189; }
	EOF
	build_bpf two <<-\EOF &&
	SEC("exec=./w;force=yes;leaf") long c(void *ctx) { return 1L << 32; }
	EOF
	perf-bpf record -e one.o,two.o -e cpu-clock --summary summary.json -- ./w &&
	expect_samples 100 leaf &&
	expect_samples 5 leaf__return "=19[02468]$" &&
	expect_summary leaf_1 hits=100 filtered=100 &&
	expect_no_probes
'

test_expect_success 'a chain from the first instruction has the direct caller' '
	build_bpf chain <<-\EOF &&
	SEC("exec=./w;plain=leaf") int a(void *ctx) { return 1; }
	SEC("exec=./w;made=leaf +0(%sp)") int b(void *ctx) { return 1; }
	EOF
	perf-bpf record -g -e chain.o -- ./w &&
	perf script -F ip,sym | awk -v RS= "{ print \$2, \$4, \$6 }" | sort | uniq -c >chains &&
	expect_eq "$(xargs <chains)" "200 leaf middle main" &&
	perf report --stdio >report 2>stderr &&
	test_must_be_empty stderr &&
	expect_grep "100.00%.*leaf" <(perf report --stdio --sort sym)
'

test_expect_success 'in a recursion it has each caller once, whatever that instruction is' '
	build_workload down -O0 <<-\EOF &&
	void down(int n) { if (n) down(n - 1); }
	/* Its first instruction is none that a kernel knows for an entry. */
	__attribute__((patchable_function_entry(1))) void padded(int n) { if (n) padded(n - 1); }
	int main(void) { down(3), padded(3); }
	EOF
	perf-bpf record -g --probe "exec=./down;down" --probe "exec=./down;padded" -- ./down &&
	perf script -F ip,sym | awk -v RS= "{ print gsub(/down|padded/, \"\"), /main/ }" >depths &&
	expect_eq "$(xargs <depths)" "1 1 2 1 3 1 4 1 1 1 2 1 3 1 4 1"
'

test_expect_success 'legacy maps of each size, a static program, any version and no BTF' '
	for extra in "" ", flags" ", flags, inner, numa"; do
		for debug in -g -g0; do
			build_bpf old $debug <<-EOF &&
			struct def { unsigned type, key, value, entries$extra; };
			struct def SEC("maps") first = { BPF_MAP_TYPE_ARRAY, 4, 4, 1 };
			static struct def SEC("maps") second = { BPF_MAP_TYPE_ARRAY, 4, 8, 2 };
			char _version[2] SEC("version") = { 1, 2 };
			static __noinline long *slot(int key) { return bpf_map_lookup_elem(&second, &key); }
			SEC("exec=./w;leaf") static int flip(void *ctx)
			{
				int key = 0, *n = bpf_map_lookup_elem(&first, &key);
				long *every = slot(1);

				return n && every && *every && (unsigned long)(*n)++ % *every == 0;
			}
			EOF
			perf-bpf record -e "old.o/map:second.value[1]=7/" -- ./w &&
			expect_samples 15 leaf || return 1
		done
	done
'

test_expect_success 'a tail call decides, and the counts still add up' '
	build_bpf tail <<-\EOF &&
	#include <bpf/bpf_tracing.h>
	SEC("uprobe") int even(struct pt_regs *ctx) { return PT_REGS_PARM1(ctx) & 1 ? 0 : 2; }
	struct { __uint(type, BPF_MAP_TYPE_PROG_ARRAY); __uint(max_entries, 1); __uint(key_size, 4);
		 __array(values, int (void *)); } next SEC(".maps") = { .values = { (void *)even } };
	SEC("exec=./w;leaf") int first(void *ctx) { bpf_tail_call(ctx, &next, 0); return 1; }
	EOF
	perf-bpf record -e tail.o --summary summary.json -- ./w &&
	expect_summary leaf hits=100 kept=50 filtered=50 lost=0
'

test_setup 'a program that keeps odd calls' '
	build_bpf odd <<-EOF
	SEC("exec=./w;leaf n=%$ARG1_REG:s32") int odd(void *ctx, int err, long n) { return n & 1; }
	EOF
'

test_expect_success 'the kernel filters after the program' '
	perf-bpf record -e odd.o --filter "n < 10" --summary summary.json -- ./w &&
	expect_samples 5 leaf &&
	expect_summary leaf hits=100 kept=5 filtered=95 lost=0
'

test_expect_success 'a dry run shows sites and fetches, and needs no privilege' '
	rm -f perf.data* &&
	chmod a+rx . &&
	setpriv --bounding-set=-all --inh-caps=-all perf-bpf record --dry-run -e odd.o -- touch ran >out &&
	expect_grep "^perf_bpf_probe:leaf: program odd, uprobe, 1 site$" out &&
	expect_grep -F "n (s32) = %$ARG1_REG" out &&
	test ! -e ran && test ! -e perf.data
'

test_expect_success 'a path with blanks and tracefs syntax in it' '
	mkdir "a b#c" && cp w "a b#c/" &&
	build_bpf blank <<-\EOF &&
	SEC("exec=./a b#c/w;leaf") int all(void *ctx) { return 1; }
	EOF
	perf-bpf record -e blank.o -- "./a b#c/w" &&
	expect_samples 100 leaf
'

test_expect_success 'what would make the counts mislead draws a warning' '
	warned() { perf-bpf record -q "${@:2}" 2>stderr && expect_grep "$1" stderr; } &&
	build_bpf no-err <<<"SEC(\"exec=./w;leaf n\") int p(void *ctx, long n) { return n > 9; }" &&
	warned "put .int err. before it" -e no-err.o -- ./w &&
	cp w copy &&
	warned "was replaced" --probe "exec=./copy;leaf" -- sh -c "cp w new && mv new copy && ./copy" &&
	chown nobody copy && chmod u+s copy &&
	warned "is set-ID" --probe "exec=./copy;leaf" -- true
'

test_expect_success 'stock perf runs it as "perf bpf"' '
	perf bpf record -e odd.o -- ./w &&
	expect_samples 50 leaf
'

test_done
