#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description="-x, the search of the target, lists, aliases and bpftrace's names"
. "$(dirname "$0")/../lib/test.sh"

# counts ARG...: "FUNCTION=HITS ...", sorted. The messages go to ./stderr.
counts() {
	perf-bpf trace --json -o out --by func "$@" 2>stderr || fail "$(cat stderr)" || return
	jq -r '"\(.by.func)=\(.count)"' out | LC_ALL=C sort | paste -sd ' '
}

# start COMMAND...: as $pid, waiting for ./go before it makes its calls.
start() {
	"$@" wait &
	pid=$!
	test_when_finished "kill $pid 2>/dev/null; wait $pid; true"
	wait_until test -e ready
}

# The command of a run on $pid: lets it go on, and waits until it is done.
finish=(faulter mark=go wait=finished)

test_setup '
	build_workload libfirst.so -shared -fPIC <<-\EOF &&
	#include <sys/sdt.h>
	__attribute__((noipa)) int both(int n) { __asm__("nop"); return n; }
	static __attribute__((noipa)) int hidden(int n) { return n + 1; }
	__attribute__((noipa)) int __new_take(int n) { STAP_PROBE1(lib, took, n); return hidden(n) + 1; }
	int take(int n) __attribute__((alias("__new_take")));
	int take64(int n) __attribute__((alias("__new_take")));
	EOF
	build_workload libsecond.so -shared -fPIC <<-\EOF &&
	__attribute__((noipa)) int both(int n) { return -n; }
	__attribute__((noipa)) int only_second(long wide) { __asm__("nop"); return wide; }
	EOF
	build_workload w -D_FORTIFY_SOURCE=2 -Wl,--no-as-needed -L. -lfirst -lsecond -Wl,-rpath,"$PWD" <<-\EOF &&
	#include <fcntl.h>
	#include <stdio.h>
	#include <sys/sdt.h>
	#include <unistd.h>
	int both(int), take(int), only_second(long);
	struct job { int pad, id; };
	volatile int sink;
	static inline __attribute__((always_inline)) void step(int n) { sink = n; }
	__attribute__((noipa)) void get_a(int n, const char *s) { sink = n; }
	__attribute__((noipa)) void get_b(int n) { sink = -n; }
	__attribute__((noipa)) void get_hook(struct job *job) { sink = job->id; }
	int main(int argc, char **argv)
	{
		char byte;

		if (argc > 1)
			creat("ready", 0600);
		while (argc > 1 && access("go", F_OK))
			usleep(1000);
		get_a(1, ";");
		for (int i = 0; i < 2; i++) get_b(i);
		for (int i = 0; i < 3; i++) get_hook(&(struct job){ 0, i });
		for (int i = 0; i < 4; i++) take(i);
		for (int i = 0; i < 5; i++) both(i);
		only_second(6);
		step(argc);
		STAP_PROBE(app, one);
		STAP_PROBE(app, two);
		fclose(fopen("/dev/null", "r"));
		sink = pread(-1, &byte, 1, 0);
		return argc > 1 && creat("finished", 0600) < 0;
	}
	EOF
	test -x w
'

test_expect_success '-x holds for the later probes that name no file' '
	expect_eq "$(counts -x ./libsecond.so --probe only_second --probe "exec=./w;get_b" \
		-x ./libfirst.so --probe both ./w)" "both=5 get_b=2 only_second=1" &&
	expect_no_grep ^notice: stderr &&
	expect_error "no probe follows -x" perf-bpf trace --probe both -x ./libfirst.so ./w &&
	expect_error "the kernel has no function" perf-bpf trace -x ./w --probe kprobe:get_a ./w
'

test_expect_success 'without a file: the program, exports in order, private functions, markers' '
	for case in get_a:w:1 step:w:1 w.c:11:w:3 both:libfirst.so:5 only_second:libsecond.so:1 \
		hidden:libfirst.so:4 %took:libfirst.so:4 %app:one:w:1 pread:libc.so.6:1; do
		point=${case%:*:*} rest=${case#"$point":} &&
		perf-bpf trace --summary summary.json --probe "e=$point" -- timeout 60 ./w 2>stderr >out &&
		expect_grep "^notice: probing .$point. in .*/${rest%:*}.;" stderr &&
		expect_no_grep "takes .* from" stderr &&
		expect_eq "$(grep -c " w/[0-9]* " out)" "${rest#*:}" || return 1
	done &&
	perf-bpf trace --dry-run --from get_a --to get_b --probe both -- ./w 2>stderr &&
	expect_eq "$(grep -c "^notice: probing" stderr)" 2 &&
	expect_grep "^notice: probing in .*/w. (2 points): get_a, get_b;" stderr &&
	expect_error "readable here: fd, buf, nbytes" \
		perf-bpf trace -x libc --probe write%return --filter "retval < count" ./w &&
	expect_error "did you mean only_second" perf-bpf trace --probe only_secnod ./w &&
	expect_error "did you mean %took" perf-bpf trace --probe %tok ./w
'

test_expect_success 'a running process is searched in the order that its linker chose' '
	start env LD_PRELOAD=./libsecond.so ./w &&
	perf-bpf trace --dry-run -p $pid --probe "exec=libfirst;both" 2>stderr &&
	expect_grep "takes .both. from .*libsecond.so.*write .exec=libsecond;both." stderr &&
	expect_eq "$(counts -p $pid --probe both --probe get_b "${finish[@]}")" "both=5 get_b=2" &&
	expect_grep "probing .both. in .*/libsecond.so" stderr
'

test_expect_success 'a function that the command takes from another library draws a notice' '
	expect_eq "$(counts --probe "exec=libsecond;both" ./w)" "" &&
	expect_grep "^notice: .w. takes .both. from .*write .exec=libfirst;both." stderr &&
	counts --probe malloc env LD_PRELOAD=libjemalloc.so.2 ./w &&
	expect_grep "probing .malloc. in .*libjemalloc" stderr &&
	expect_no_grep -E "^warning:|takes" stderr
'

test_expect_success 'a program answers to the name of the link that started it' '
	mkdir links && ln -s ../w links/daemon && start links/daemon &&
	expect_eq "$(counts -p $pid --probe "exec=daemon;get_b" "${finish[@]}")" get_b=2
'

test_expect_success 'a list is one event, and a site that items share counts once' '
	expect_eq "$(counts --probe "get_a, get_*,!*_hook,step" --summary summary.json ./w)" \
		"get_a=1 get_b=2 step=1" &&
	expect_summary get_a_get_step sites=3 hits=4 &&
	expect_eq "$(counts --probe "step,st[e]p,take,take64" -- ./w)" "step=1 take=4" &&
	expect_eq "$(counts -x libfirst --probe "*take*,both,!__new_take" ./w)" both=5 &&
	expect_eq "$(counts -x libfirst --probe "*take*,!_*" ./w)" take=4 &&
	perf-bpf record --probe "m=%app:*,%one,%took,!two" ./w &&
	expect_samples 5 m
'

test_expect_success '%return holds for a whole list, in whatever files' '
	perf-bpf trace --json --probe "both,take,only_second%return \$retval" ./w >out &&
	expect_eq "$(jq -r "\"\(.fields.func)=\(.fields.retval)\"" out | paste -sd " ")" \
		"take=2 take=3 take=4 take=5 both=0 both=1 both=2 both=3 both=4 only_second=6" &&
	perf-bpf record --probe "l=get_b,both,only_second n" ./w 2>stderr &&
	expect_grep "^warning: l: .n. cannot be read in .*libsecond" stderr &&
	expect_samples 8 l && expect_samples 2 l " n=1\b"
'

test_expect_success 'a list that cannot be one event, or has a slip, is refused' '
	expect_error "has no function" perf-bpf trace -x ./w --probe get_a,get_c ./w &&
	expect_error "is excluded" perf-bpf trace --probe "get_a,!get_*" ./w &&
	expect_error "is in the kernel" perf-bpf trace --probe get_a,vfs_read ./w &&
	expect_error "another kind or file" perf-bpf trace --probe u:./w:get_a,u:libfirst:take ./w
'

test_expect_success 'a function is shown by the name that was asked for, or its public one' '
	for end in "" %return; do
		expect_eq "$(counts -x libfirst --probe take64$end --probe "*take*$end" \
			--probe "__n*$end" ./w)" "__new_take=4 take64=4 take=4" &&
		expect_eq "$(counts --probe fopen$end --probe "exec=libc;fopen6*$end" ./w)" \
			"fopen64=1 fopen=1" || return 1
	done &&
	expect_eq "$(counts --probe libfirst.so.c:4 ./w)" take=4 &&
	perf-bpf trace -g --probe __new_take ./w >out &&
	expect_eq "$(grep -cP "^\ttake[+ ]" out)" 4
'

test_expect_success "bpftrace's names mean the same as ours" '
	expect_eq "$(counts --probe "uprobe:./w:get_a,uprobe:./w:get_b" --probe ur:libfirst:take \
		--probe "uprobe:*:both" --probe usdt:./w:app:one ./w)" \
		"both=5 get_a=1 get_b=2 main=1 take=4" &&
	perf-bpf record --probe "r=uretprobe:libfirst:take \$retval" ./w &&
	expect_samples 1 r__return "retval=5$"
'

test_expect_success 'sections are placed in the same ways, and get the types of that file' '
	build_bpf p <<-\EOF &&
	struct job { int id; } __attribute__((preserve_access_index));
	SEC("j=get_hook job") int j(void *ctx, int err, struct job *job)
	{
		int id = 0;
		return !bpf_probe_read_user(&id, sizeof(id), &job->id) && id == 2;
	}
	SEC("l=uprobe:./w:get_*,!get_hook") int l(void *ctx) { return 1; }
	EOF
	for file in "" "-x ./w"; do
		perf-bpf record $file -e p.o ./w && expect_samples 1 j && expect_samples 3 l || return 1
	done
'

test_expect_success 'the places of perf probe and others get our spelling in a hint' '
	while IFS="|" read -r option place ours; do
		expect_error "hint:" perf-bpf trace $option "$place" ./w &&
		grep ^hint: stderr >hints && expect_grep -F "$ours" hints || return 1
	done <<-\EOF
	-e|probe_libc:malloc__return|exec=libc;malloc%return
	-e|sdt_app:one|%app:one
	-e|exec=libc;malloc,calloc|exec=libc;malloc,calloc
	-e|kprobe:f { ... }|kprobe:f
	-e|./w:get_a|exec=./w;get_a
	-e|get_a|get_a
	--probe|libc:malloc|exec=libc;malloc
	--probe|./w:get_a|exec=./w;get_a
	--probe|kretfunc:vfs_read|vfs_read%return
	--probe|uprobe:./w:0x1000|exec=FILE;0xOFFSET
	EOF
'

test_done
