#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: long
test_description='the binary as "perf", over perf 6.1 and 6.12'
. "$(dirname "$0")/../lib/test.sh"

front=$STAGE_DIR/libexec/perf-bpf

# over DIRECTORY COMMAND...: with the front, then DIRECTORY, ahead in PATH.
over() {
	PATH=$front:$1:$PATH "${@:2}"
}

# counted NAME: the counts in ./counts, which `perf stat -x,` wrote.
counted() {
	awk -F, -v name="$1" '$3 == name { print $1 }' counts
}

has_ended() {
	! grep -qs '^State:.[^Z]' "/proc/$1/status"
}

# passes_through ARG...: the next perf gets exactly these.
passes_through() {
	printf '%s\n' "$@" >expected &&
		PATH=$front:$PWD/echo:$PATH perf "$@" >actual &&
		test_cmp expected actual
}

test_setup '
	build_workload w <<-\EOF &&
	#include <stdlib.h>
	#include <sys/wait.h>
	#include <unistd.h>
	__attribute__((noipa)) void f(long n) { }
	int main(int argc, char **argv)
	{
		for (int i = 0; i < 10; i++) {
			f(i);
			if (i == 4 && (fork() ? wait(NULL) < 0 : (_exit(0), 0)))
				return 99;
		}
		return argc > 1 ? atoi(argv[1]) : 0;
	}
	EOF
	build_bpf odd <<-\EOF &&
	SEC("exec=./w;odd=f n=$arg1:s64") int odd(void *ctx, int err, long n) { return !err && n & 1; }
	EOF
	build_bpf first <<-\EOF &&
	int seen;
	SEC("exec=libc;first=write") int first(void *ctx) { return seen++ < 3; }
	EOF
	cat >hello.c <<-\EOF &&
	#include <stdio.h>
	SEC("exec=./w;hello=f") int hello(void *args) { puts("Hello\tthere"); return 0; }
	license(GPL);
	EOF
	build_workload spin <<-\EOF &&
	#include <unistd.h>
	__attribute__((noipa)) void wanted(long keep) { }
	__attribute__((noipa)) void unwanted(long keep) { }
	int main(void) { for (alarm(60);; usleep(2000)) wanted(1), unwanted(0); }
	EOF
	build_bpf spin <<-\EOF &&
	#include <bpf/bpf_tracing.h>
	SEC("exec=./spin;spin=*wanted") int BPF_KPROBE(spin, long keep) { return keep; }
	EOF
	mkdir echo &&
	printf "#!/bin/sh\nprintf \"%%s\\\\n\" \"\$@\"\n" >echo/perf && chmod +x echo/perf
'

test_expect_success 'a line without a BPF event goes through untouched' '
	passes_through report -i "a b" "" --stdio &&
	passes_through --version &&
	passes_through record -e cycles,sched:sched_switch -o x.o -- true &&
	passes_through record -e "cpu/event=0x3c,name=\"a\"/R" true &&
	passes_through test 42 &&
	passes_through test bpf-counters &&
	passes_through script -e x.c
'

test_expect_success 'the options of the observed command are its own' '
	passes_through record -g grep -e main.c list &&
	passes_through record -z --switch-output grep -e main.c &&
	passes_through stat -r 3 -- grep -e main.c &&
	passes_through stat -o -e main.c &&
	passes_through stat -x -e --output -e x.o &&
	passes_through trace -s grep -e main.c
'

test_expect_success 'what goes through keeps its process, and so its signals and status' '
	mkdir pid && printf "#!/bin/sh\necho \$\$; exit 7\n" >pid/perf && chmod +x pid/perf &&
	{ PATH=$front:$PWD/pid:$PATH "$front/perf" list >actual & } &&
	test_expect_code 7 wait $! &&
	expect_eq "$(cat actual)" $!
'

test_expect_success 'with no other perf, ours work and the rest say what is missing' '
	mkdir twin && ln -s "$front/perf" twin/perf &&
	expect_error "no other perf in PATH" env PATH="$front:$PWD/twin" perf report &&
	expect_error "linux-perf" env PATH="$front" perf stat -e odd.o ./w &&
	env PATH="$front" perf record -N --event odd.o ./w &&
	expect_samples 5 odd
'

test_expect_success 'perf record takes a BPF event in each spelling' '
	for options in "-eodd.o" "-qe odd.o" "--event=odd.o" "-c 1 -o perf.data -e cpu-migrations,./odd.o"
	do
		rm -f perf.data &&
		"$front/perf" --no-pager record -N $options ./w &&
		expect_samples 5 odd || return 1
	done
'

test_expect_success '--probe is a BPF event too' '
	"$front/perf" record -N --probe "exec=./w;all=f" ./w &&
	expect_samples 10 all
'

test_expect_success 'perf test runs our suites by their old names' '
	"$front/perf" test -s 1.5 LLVM 2>out &&
	expect_eq "$(grep -c ": Ok$" out)" 4 &&
	"$front/perf" test list bpf 2>out &&
	expect_grep "BPF filter on uprobes" out
'

for stock in /usr/bin "${PERF_6_12%/*}" "${PERF_NEWEST%/*}"; do
	version=$("$stock/perf" version | cut -d' ' -f3 | cut -d. -f1-2)

	test_expect_success "perf $version: stat counts what the filter keeps, beside other events" '
		test_expect_code 3 over "$stock" perf stat -x, -o counts -e task-clock,odd.o,page-faults ./w 3 &&
		expect_eq "$(counted perf_bpf_probe:odd)" 5 &&
		test "$(counted page-faults)" -gt 0 &&
		over "$stock" perf stat -r 2 -x, -o counts -e "{odd.o,page-faults}" ./w &&
		expect_eq "$(counted perf_bpf_probe:odd)" 5 &&
		expect_no_probes
	'

	test_expect_success "perf $version: the program does not run for perf itself" '
		over "$stock" perf stat -vv -x, -o counts -e first.o \
			dd if=/dev/zero of=/dev/null bs=1 count=10 status=none 2>log &&
		expect_eq "$(counted perf_bpf_probe:first)" 3
	'

	test_expect_success "perf $version: trace shows the kept hits, and BPF output" '
		over "$stock" perf trace -o out -e odd.o ./w &&
		expect_eq "$(grep -o "perf_bpf_probe:odd(.*" out | grep -oE "n[:=] ?[0-9]" | tr -dc 0-9)" 13579 &&
		over "$stock" perf trace -e hello.c ./w 2>out &&
		expect_eq "$(grep -c "__bpf_stdout__(Hello.there)" out)" 10
	'

	test_expect_success "perf $version: top shows the kept hits of a running process" '
		{ ./spin & } && pid=$! && test_when_finished "kill $pid" &&
		wait_until grep -q spin /proc/$pid/comm && : >screen &&
		{ wait_until grep -q "\] wanted" screen; echo q; } |
			over "$stock" perf top --stdio -s sym -d 1 -p $pid -e spin.o >screen &&
		expect_grep "100.00%.*\] wanted" screen &&
		expect_no_grep unwanted screen
	'
done

for signal in TERM KILL; do
	test_expect_success "SIG$signal ends perf too, shows in the status, and leaves no probe" '
		rm -f perf.pid stop && test_when_finished "touch stop" &&
		{ PATH=$front:$PATH perf stat -e odd.o \
			sh -c "echo \$PPID >perf.pid; while test -e perf.pid -a ! -e stop; do sleep 0.05; done" & } &&
		pid=$! &&
		wait_until test -s perf.pid &&
		kill -$signal $pid &&
		{ wait $pid; expect_eq "$(kill -l $?)" $signal; } &&
		wait_until has_ended "$(cat perf.pid)" &&
		expect_no_probes
	'
done

test_expect_success 'terms, modifiers and --filter reach perf' '
	over /usr/bin perf stat -x, -o counts -ie odd.o:u --filter "n > 4" ./w &&
	expect_eq "$(awk -F, "/odd/ { print \$1 }" counts)" 3 &&
	over /usr/bin perf trace -o out -e odd.o/nr=2/ ./w &&
	expect_eq "$(grep -c perf_bpf_probe:odd out)" 2
'

test_expect_success 'output to a bpf-output event that the line names is printed' '
	over /usr/bin perf trace -e bpf-output/no-inherit,name=evt/ \
		-e hello.c/map:__bpf_stdout__.event=evt/ ./w 2>out &&
	expect_eq "$(grep -c "evt(Hello.there)" out)" 10
'

test_expect_success 'a bad object stops the run before perf starts' '
	expect_error absent.o "$front/perf" stat -e absent.o touch ran &&
	test ! -e ran
'

test_done
