#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='programs and command lines as each era of perf had them'
. "$(dirname "$0")/../lib/test.sh"

front=$STAGE_DIR/libexec/perf-bpf

# script_text FILE: what `perf script` shows, less its IDs, CPUs, times and addresses.
script_text() {
	perf script -i "$1" >raw && sed -E 's/^ *([^ ]+) +[0-9]+ +(\[[0-9]+\] +)?[0-9.]+: +/\1 /
		s/\([0-9a-f]+( <- [0-9a-f]+)?\)/(ADDRESS)/; s/^\t *[0-9a-f]+ /\tADDRESS /
		s/ +[0-9a-f]{12} / ADDRESS /' raw
}

perf_has_loader() {
	[[ $(perf version) == 'perf version 6.1.'* ]]
}

perf_has_loader || echo "# note: this perf has no loader to compare with, so only lines are counted"

# expect_same_as_perf LINES RECORD-ARGUMENT...: perf 6.1's own loader is the judge.
expect_same_as_perf() {
	perf-bpf record -N --no-bpf-event -o ours.data "${@:2}" &&
		script_text ours.data >ours && expect_eq "$(wc -l <ours)" "$1" || return
	perf_has_loader || return 0
	perf record -N --no-bpf-event -o theirs.data "${@:2}" &&
		script_text theirs.data >theirs && test_cmp theirs ours
}

test_setup '
	build_workload w -fno-omit-frame-pointer <<-\EOF
	#include <sys/wait.h>
	#include <unistd.h>
	struct job { int id; unsigned char urgent; };
	__attribute__((noipa)) long work(struct job *job, long size, const char *why) { return 2 * size; }
	int main(int argc, char **argv)
	{
		for (int i = 0; i < 12; i++) {
			if (i == 6 && argc > 1 && fork())
				return wait(NULL) < 0;
			work(&(struct job){ i, i % 3 == 0 }, 100 + i, argv[0]);
		}
	}
	EOF
'

test_expect_success 'the first patches: target=, newlines, a 16-byte map, no headers, no BTF' '
	cat >first.c <<-\EOF &&
	#define SEC(NAME) __attribute__((section(NAME), used))
	struct bpf_map_def { unsigned int type, key_size, value_size, max_entries; };
	static void *(*map_lookup_elem)(struct bpf_map_def *, void *) = (void *)1;
	struct bpf_map_def SEC("maps") calls = { 2, sizeof(int), sizeof(long), 1 };
	SEC("target=./w\n"
	    "every_fourth=work")
	static int every_fourth(void *ctx)
	{
		int key = 0;
		long *count = map_lookup_elem(&calls, &key);

		return count && ++*count % 4 == 0;
	}
	char _license[] SEC("license") = "GPL";
	int _version SEC("version") = 0x40100;
	EOF
	clang -target bpf -O2 -c first.c &&
	for event in first.c first.o
	do
		"$front/perf" record -N --event $event ./w &&
		expect_samples 3 every_fourth || return 1
	done
'

test_expect_success 'Linux 4.5: exec=, ";", arguments, a register, force=, a 20-byte map set by a term' '
	cat >released.c <<-EOF &&
	#include <uapi/linux/bpf.h>
	#include <uapi/linux/ptrace.h>
	#define SEC(NAME) __attribute__((section(NAME), used))
	struct bpf_map_def { u32 type, key_size, value_size, max_entries, map_flags; };
	static void *(*bpf_map_lookup_elem)(void *, void *) = (void *)BPF_FUNC_map_lookup_elem;
	struct bpf_map_def SEC("maps") chosen = {
		.type = BPF_MAP_TYPE_ARRAY, .key_size = sizeof(int), .value_size = 1, .max_entries = 12,
	};
	SEC("exec=./w;inlines=no;func=work job->id job->urgent@user size")
	int by_id(struct pt_regs *ctx, int err, unsigned long id, unsigned long urgent, long size)
	{
		int key = (int)id;
		bool *on = bpf_map_lookup_elem(&chosen, &key);

		return !err && on && *on && !(urgent & 0xff) && size == ctx->$ARG2_MEMBER;
	}
	SEC("exec=./w;force=yes;func=work%return %$RESULT_REG")
	int by_result(struct pt_regs *ctx, int err, long result) { return result > 218; }
	char _license[] SEC("license") = "GPL";
	u32 _version SEC("version") = LINUX_VERSION_CODE;
	EOF
	"$front/perf" record -N -e "./released.c/map:chosen.value[0,2...7]=1/" ./w &&
	expect_eq "$(samples func | grep -o " id=[0-9]*" | tr -d "\n")" " id=2 id=4 id=5 id=7" &&
	expect_samples 2 func__return
'

test_expect_success 'Linux 4.6: output through a bpf-output event that a term names' '
	cat >output.c <<-\EOF &&
	#include <uapi/linux/bpf.h>
	struct bpf_map_def { unsigned int type, key_size, value_size, max_entries; };
	static int (*get_smp_processor_id)(void) = (void *)BPF_FUNC_get_smp_processor_id;
	static int (*perf_event_output)(void *, struct bpf_map_def *, int, void *, unsigned long) =
		(void *)BPF_FUNC_perf_event_output;
	struct bpf_map_def SEC("maps") channel = {
		BPF_MAP_TYPE_PERF_EVENT_ARRAY, sizeof(int), sizeof(u32), __NR_CPUS__,
	};
	SEC("exec=./w;func=work size")
	int func(void *ctx, int err, long size)
	{
		char text[] = "size 10?";

		text[7] = 0x30 + size - 100;
		if (size < 102)
			perf_event_output(ctx, &channel, get_smp_processor_id(), text, sizeof(text));
		return 0;
	}
	char _license[] SEC("license") = "GPL";
	EOF
	"$front/perf" record -N -e bpf-output/no-inherit,name=evt/ -e ./output.c/map:channel.event=evt/ ./w &&
	perf script >out &&
	expect_eq "$(grep -o "BPF string.*" out | cut -d\" -f2 | paste -sd,)" "size 100,size 101"
'

test_expect_success 'Linux 4.18: the headers of perf, with output from a child too' '
	cat >headers.c <<-\EOF &&
	#include <stdio.h>
	#include <unistd.h>
	#include <pid_filter.h>
	pid_filter(seen);
	bpf_map(unused, ARRAY, int, u64, 4);
	SEC("exec=./w;once=work")
	int once(void *args)
	{
		if (pid_filter__has(&seen, getpid()))
			return 0;
		puts("new one");
		return pid_filter__add(&seen, getpid()) == 0;
	}
	license(GPL);
	EOF
	"$front/perf" record -N -e headers.c ./w fork &&
	expect_samples 2 once &&
	perf script >out &&
	expect_eq "$(grep -c "__bpf_stdout__" out) $(grep -c "BPF string: \"new one\"" out)" "2 2"
'

test_expect_success 'libbpf: vmlinux.h, its section names and its macros' '
	cat >modern.bpf.c <<-EOF &&
	#include "vmlinux.h"
	#include <bpf/bpf_helpers.h>
	#include <bpf/bpf_tracing.h>
	SEC("uprobe/$PWD/w:work") int BPF_KPROBE(enter, void *job, long size) { return size < 105; }
	SEC("uretprobe/$PWD/w:work") int BPF_KRETPROBE(leave, long result) { return result == 200; }
	char LICENSE[] SEC("license") = "Dual BSD/GPL";
	EOF
	"$front/perf" record -N -e modern.bpf.c --summary summary.json ./w &&
	expect_eq "$(jq -c "[.events[] | [.hits, .kept]]" summary.json)" "[[12,5],[12,1]]"
'

# The names are this script's own, since perf's probes are global.
test_expect_success 'as perf 6.1: entries and returns, with state in a map' '
	build_bpf state <<-EOF &&
	#include <bpf/bpf_tracing.h>
	struct { __uint(type, BPF_MAP_TYPE_ARRAY); __uint(max_entries, 1); __type(key, int); __type(value, int); } flip SEC(".maps");
	SEC("exec=$PWD/w;t4100_$$_in=work") int in(void *ctx)
	{
		int key = 0, *state = bpf_map_lookup_elem(&flip, &key);

		return state && (*state ^= 1);
	}
	SEC("exec=$PWD/w;t4100_$$_out=work%return") int out(struct pt_regs *ctx) { return PT_REGS_RC(ctx) < 206; }
	EOF
	expect_same_as_perf 9 -e ./state.o ./w
'

test_expect_success 'as perf 6.1: arguments as fields' '
	build_bpf fields <<-EOF &&
	SEC("exec=$PWD/w;t4100_$$=work size twice=size:x64 %$ARG2_REG why=why:string")
	int f(void *ctx, int err, long size) { return !err && (size & 3) == 1; }
	EOF
	expect_same_as_perf 3 -e ./fields.o ./w
'

test_expect_success 'as perf 6.1: call chains' '
	build_bpf chain <<-EOF &&
	#include <bpf/bpf_tracing.h>
	SEC("exec=$PWD/w;t4100_$$=work%return") int f(struct pt_regs *ctx) { return PT_REGS_RC(ctx) == 200; }
	EOF
	expect_same_as_perf 4 -e ./chain.o/call-graph=fp,max-stack=2/ ./w
'

test_expect_success 'as perf 6.1: BPF output' '
	build_bpf bytes <<-EOF &&
	#include <bpf/bpf_tracing.h>
	struct { __uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY); __uint(max_entries, $(nproc --all)); __type(key, int); __type(value, int); } channel SEC(".maps");
	SEC("exec=$PWD/w;t4100_$$=work") int f(struct pt_regs *ctx)
	{
		char text[12] = "hello there";

		if (PT_REGS_PARM2(ctx) == 100)
			bpf_perf_event_output(ctx, &channel, BPF_F_CURRENT_CPU, text, sizeof(text));
		return 0;
	}
	EOF
	expect_same_as_perf 5 -e bpf-output/no-inherit,name=evt/ -e ./bytes.o/map:channel.event=evt/ ./w
'

test_done
