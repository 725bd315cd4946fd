#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='terms, BPF output, section names of libbpf, and programs on samples'
. "$(dirname "$0")/../lib/test.sh"

# outputs EVENT: the text of each of its records.
outputs() {
	perf script | awk -v event=" $1: " '
		/\[[0-9]+\]/ { mine = index($0, event) } mine && /BPF string/ { gsub(/"/, ""); print $3 }'
}

test_setup '
	build_workload w <<-\EOF
	#include <pthread.h>
	#include <sys/sdt.h>
	#include <sys/wait.h>
	#include <unistd.h>
	__attribute__((noipa)) int f(int n) { DTRACE_PROBE3(app, call, n, -5, "x"); return n + 1; }
	static void *ten(void *arg) { for (int i = 0; i < 10; i++) f(i); return arg; }
	int main(void)
	{
		pthread_t thread;

		if (!fork())
			_exit(ten(NULL) != NULL);
		wait(NULL);
		pthread_create(&thread, NULL, ten, NULL);
		pthread_join(thread, NULL);
		DTRACE_PROBE3(app, call, 3, (long)getpid() * 0 - 5, "y");
		return ten(NULL) != NULL;
	}
	EOF
'

test_expect_success 'map values, left to right, with index lists' '
	build_bpf keep <<-\EOF &&
	struct { __uint(type, BPF_MAP_TYPE_ARRAY); __uint(max_entries, 10);
		 __type(key, int); __type(value, short); } keep SEC(".maps");
	SEC("exec=./w;f n") int p(void *c, int err, int n)
	{
		short *value = bpf_map_lookup_elem(&keep, &n);
		return value && *value == 0x102;
	}
	EOF
	perf-bpf record -i -e "keep.o/map:keep.value=258,map:keep.value[0,3...5]=1/" -- ./w &&
	expect_eq "$(samples f | sed "s/.*=//" | xargs)" "1 2 6 7 8 9" &&
	perf-bpf record -i -e "keep.o/map:keep.value[2]=1,map:keep.value[all]=0x102/" -- ./w &&
	expect_samples 10 f
'

test_expect_success 'variables of each kind and section' '
	build_bpf vars <<-\EOF &&
	enum mode { NONE, BELOW, ABOVE };
	const volatile enum mode mode;
	const volatile long limit = 100;
	static volatile short offset = 1;
	_Bool on;
	const volatile char word[4];
	SEC("exec=./w;f n") int p(void *c, int err, long n)
	{
		return on && word[1] == 107 && (mode == BELOW ? n + offset < limit : n > limit);
	}
	EOF
	perf-bpf record -i -e vars.o/var:mode=BELOW,var:limit=1,var:offset=-2,var:on=true,var:word=ok/ \
		-- ./w &&
	expect_samples 3 f &&
	perf-bpf record -i -e vars.o/var:mode=2,var:limit=0x7,var:on=1,var:word=ok/ -- ./w &&
	expect_samples 2 f &&
	perf-bpf record -i -e vars.o/var:mode=BELOW,var:limit=010,var:on=1,var:word=ok/ -- ./w 2>stderr &&
	expect_samples 9 f &&
	expect_grep "warning: .010. is taken as decimal; in octal it would be 8$" stderr
'

test_expect_success 'output comes from every thread and child' '
	build_bpf out <<-\EOF &&
	struct { __uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY); __uint(key_size, 4);
		 __uint(value_size, 4); } chan SEC(".maps");
	SEC("exec=./w;f n") int p(void *ctx, int err, long n)
	{
		char text[4] = { 110, 48 + n };

		if (n == 7)
			bpf_perf_event_output(ctx, &chan, BPF_F_CURRENT_CPU, text, sizeof(text));
		return 0;
	}
	EOF
	perf-bpf record -e bpf-output/name=mine/ -e out.o/map:chan.event=mine/ -- ./w &&
	expect_eq "$(outputs mine | xargs)" "n7 n7 n7" &&
	expect_eq "$(perf script -F tid | sort -u | wc -l)" 3 &&
	perf-bpf record -e out.o -- ./w &&
	expect_eq "$(outputs chan | xargs)" "n7 n7 n7"
'

test_expect_success 'records of a ring buffer land as BPF output, whatever the size of a page' '
	build_bpf ring <<-\EOF &&
	#ifdef OLD_STYLE
	struct { int type, key, value, entries; } ring SEC("maps") = { BPF_MAP_TYPE_RINGBUF, 0, 0, 4096 };
	#else
	struct { __uint(type, BPF_MAP_TYPE_RINGBUF); __uint(max_entries, 4096); } ring SEC(".maps");
	#endif
	#include <bpf/bpf_tracing.h>
	SEC("uprobe/./w:f") int BPF_KPROBE(p, long n)
	{
		char text[3] = { 114, 48 + n };

		if (n > 7)
			bpf_ringbuf_output(&ring, text, sizeof(text), 0);
		return 0;
	}
	EOF
	sed "1,3d;\$d" ring.bpf.c | build_bpf old-ring -DOLD_STYLE &&
	for object in ring.o old-ring.o; do
		perf-bpf record -e $object -- ./w &&
		expect_eq "$(outputs ring | xargs)" "r8 r9 r8 r9 r8 r9" || return 1
	done
'

test_expect_success 'uprobe/, uprobe.s/, uretprobe/ and usdt/' '
	build_bpf names <<-\EOF &&
	#include <stdbool.h>
	#include <bpf/bpf_tracing.h>
	#include <bpf/usdt.bpf.h>
	SEC("uprobe/./w:f") int BPF_KPROBE(in, int n) { return n == 1; }
	SEC("uprobe.s/./w:f") int BPF_KPROBE(sleepy, int n) { return n < 2; }
	SEC("uretprobe/./w:f") int BPF_KRETPROBE(out, int r) { return r > 7; }
	SEC("usdt/./w:app:call") int BPF_USDT(marker, int n, long m) { return n == 3 && m == -5; }
	SEC("uprobe.multi/./w:?") int BPF_KPROBE(many, int n) { return n == 1; }
	SEC("?uprobe/./w:absent") int skipped(void *ctx) { return 1; }
	EOF
	perf-bpf record -e names.o --summary summary.json -- ./w &&
	expect_samples 3 f && expect_samples 6 f_1 && expect_samples 9 f__return &&
	expect_eq "$(jq -c ".events[3] | [.sites, .hits, .kept]" summary.json)" "[2,31,4]" &&
	expect_eq "$(jq -c ".events[4] | [.sites, .kept]" summary.json)" "[1,3]"
'

test_expect_success 'each marker of one name has its own number of arguments' '
	build_workload uneven <<-\EOF &&
	#include <sys/sdt.h>
	int main(int argc) { DTRACE_PROBE2(app, at, argc, 7); DTRACE_PROBE1(app, at, argc); DTRACE_PROBE2(app, at, 2, 7); }
	EOF
	build_bpf count <<-\EOF &&
	#include <stdbool.h>
	#include <bpf/usdt.bpf.h>
	SEC("usdt/./uneven:app:at") int two(struct pt_regs *ctx) { return bpf_usdt_arg_cnt(ctx) == 2; }
	EOF
	perf-bpf record -e count.o --summary summary.json -- ./uneven &&
	expect_eq "$(jq -c ".events[0] | [.hits, .kept]" summary.json)" "[3,2]"
'

test_expect_success 'a perf_event program chooses among the samples of its event' '
	build_workload faults <<-\EOF &&
	#include <sys/mman.h>
	int main(void)
	{
		char *p = mmap((void *)0x10000000, 100 << 16, PROT_WRITE,
			       MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);

		madvise(p, 100 << 16, MADV_NOHUGEPAGE);
		for (int i = 0; i < 100; i++)
			p[i << 16] = 1;
	}
	EOF
	build_bpf sample <<-\EOF &&
	#include <linux/bpf_perf_event.h>
	SEC("perf_event/page-faults") int p(struct bpf_perf_event_data *ctx)
	{
		return ctx->addr >> 24 == 0x10 && !(ctx->addr & 0x30000);
	}
	EOF
	perf-bpf record -c 1 -d -e sample.o -e page-faults -e minor-faults --summary summary.json \
		-- ./faults &&
	expect_samples 25 page-faults &&
	test "$(count_samples minor-faults)" -gt 100 &&
	test "$(summary_field page-faults filtered)" -ge 75 &&
	expect_error "-e page-faults" perf-bpf record -e sample.o -- true
'

test_expect_success 'one that names no event gets the default' '
	build_bpf none <<<"SEC(\"perf_event\") int p(void *ctx) { return 0; }" &&
	perf-bpf record -e none.o --summary summary.json -- \
		sh -c "i=0; while [ \$i -lt 50000 ]; do i=\$((i + 1)); done" &&
	jq -e ".events | length == 1 and .[0].kept == 0 and .[0].filtered > 0" summary.json
'

test_done
