#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='trace: lines, order, stacks and BPF output'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/record.sh"

# fields [FILE]: each line from its event's name on.
fields() {
	sed -E 's/^ *[0-9]+\.[0-9]{6} [^ ]+ +//' "${1:-out}"
}

test_setup '
	build_workload w -fno-omit-frame-pointer -fno-optimize-sibling-calls <<-\EOF &&
	#define _GNU_SOURCE
	#include <pthread.h>
	#include <stdio.h>
	#include <stdlib.h>
	#include <string.h>
	#include <sys/prctl.h>
	#include <sys/wait.h>
	#include <unistd.h>
	#define KEEP __attribute__((noipa))
	enum mode { DOWN = -1, READ = 1, WRITE = 200 };
	KEEP enum mode call(enum mode mode, size_t len, int delta, void *where, const char *path)
	{
		return mode;
	}
	KEEP void step(long n) { }
	KEEP void op_add(void) { }
	KEEP void op_del(void) { }
	KEEP void middle(void) { step(0); }
	static long next, last;
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static void *count(void *unused)
	{
		for (int more = 1; more;) {
			pthread_mutex_lock(&lock);
			if ((more = next < last))
				step(next++);
			pthread_mutex_unlock(&lock);
			sched_yield();
		}
		return NULL;
	}
	int main(int argc, char **argv)
	{
		pthread_t thread;

		if (!strcmp(argv[1], "values")) {
			call(READ, 4096, -3, (void *)0xbeef, "plain");
			call(DOWN, -1UL, 0, NULL, "a\"b\\c\n\033[0m\xc3\xa9\xff");
			call(7, 0, 1, NULL, (char *)8);
			call(WRITE, 0, 1, NULL, "");
			puts("done");
		} else if (!strcmp(argv[1], "names")) {
			step(1);
			prctl(PR_SET_NAME, "new\033name");
			step(2);
			if (!fork())
				step(3), _exit(0);
			wait(NULL);
		} else if (!strcmp(argv[1], "ops")) {
			op_add(), op_del(), op_add(), middle();
		} else {
			last = atol(argv[1]);
			pthread_create(&thread, NULL, count, NULL);
			count(NULL);
			pthread_join(thread, NULL);
		}
		return 0;
	}
	EOF
	build_bpf call <<-\EOF &&
	SEC("exec=./w;call=call mode len delta where path:string") int call(void *ctx) { return 1; }
	EOF
	build_bpf step <<-\EOF
	SEC("exec=./w;step=step n") int step(void *ctx) { return 1; }
	EOF
'

test_expect_success 'fields: enums by name, sizes in decimal, addresses in hex, strings escaped' '
	perf-bpf trace -e call.o --summary summary.json -- ./w values >out 2>stderr &&
	fields >actual &&
	cat >expected <<-\EOF &&
	call: mode=READ len=4096 delta=-3 where=0xbeef path="plain"
	call: mode=DOWN len=18446744073709551615 delta=0 where=0x0 path="a\"b\\c\n\x1b[0mé\xff"
	call: mode=7 len=0 delta=1 where=0x0 path=(fault)
	call: mode=WRITE len=0 delta=1 where=0x0 path=""
	EOF
	test_cmp expected actual &&
	expect_grep -x done stderr &&
	expect_summary call hits=4 kept=4 lost=0 failed_reads=1
'

test_expect_success '--json has the same values' '
	perf-bpf trace --json -e call.o -- ./w values >out &&
	jq -ac "[.event, .comm, .pid == .tid, .cpu >= 0, (.fields | .mode, .delta, .where, .path)]" \
		out >actual &&
	cat >expected <<-\EOF &&
	["perf_bpf_probe:call","w",true,true,"READ",-3,48879,"plain"]
	["perf_bpf_probe:call","w",true,true,"DOWN",0,0,"a\"b\\c\n\u001b[0m\u00e9\\xff"]
	["perf_bpf_probe:call","w",true,true,7,1,0,null]
	["perf_bpf_probe:call","w",true,true,"WRITE",1,0,""]
	EOF
	test_cmp expected actual &&
	expect_grep -F "\"len\":18446744073709551615," out
'

test_expect_success 'a cast wins over the source type; a return probe keeps its enums' '
	build_bpf cast <<-\EOF &&
	SEC("exec=./w;cast=call mode:s32 len:x") int cast(void *ctx) { return 1; }
	SEC("exec=./w;back=call%return mode r=$retval") int back(void *ctx) { return 1; }
	EOF
	perf-bpf trace -e cast.o -- ./w values >out &&
	expect_eq "$(fields | head -n 2 | paste -sd ,)" \
		"cast: mode=1 len=0x1000,back__return: mode=READ r=READ"
'

test_expect_success 'tasks have the name that they had at the time' '
	perf-bpf trace -e step.o -- ./w names >out &&
	expect_eq "$(awk "{ sub(/\/.*/, \"\", \$2); print \$2, \$4 }" out | paste -sd ,)" \
		"w n=1,new\\x1bname n=2,new\\x1bname n=3" &&
	expect_eq "$(awk "{ sub(/.*\//, \"\", \$2); print \$2 }" out | uniq | wc -l)" 2
'

test_expect_success 'the hits of two threads come out in the order that they happened' '
	perf-bpf trace -e step.o -m 16M -o out -- ./w 30000 &&
	sed "s/.*n=//" out >actual &&
	seq 0 29999 | test_cmp - actual &&
	sort -c -s -n -k 1,1 out
'

test_expect_success 'a line appears while the target is still running' '
	rm -f out &&
	{ perf-bpf trace -e step.o -- sh -c "./w 1; faulter wait=go" >out & } &&
	wait_until grep -qs "step: n=0" out &&
	touch go && wait $!
'

test_expect_success 'the time is that since the start' '
	perf-bpf trace -e step.o -- ./w 1 >out &&
	test "$(cut -d . -f 1 out)" -lt 60
'

test_expect_success 'an event on several functions says which one it was' '
	build_bpf ops <<-\EOF &&
	SEC("exec=./w;op=op_*") int op(void *ctx) { return 1; }
	EOF
	perf-bpf trace -e ops.o -- ./w ops >out &&
	expect_eq "$(fields | paste -sd ,)" "op: func=op_add,op: func=op_del,op: func=op_add"
'

for mode in fp bpf; do
	test_expect_success "--call-graph $mode prints the stack of a process that has gone" '
		perf-bpf trace --call-graph $mode -e step.o -- ./w ops >out &&
		expect_eq "$(sed -n "2,4s/^\t\([a-z]*\)[+0-9]* (w)$/\1/p" out | paste -sd ,)" \
			step,middle,main &&
		perf-bpf trace --json --call-graph $mode -e step.o -- ./w ops >out &&
		expect_eq "$(jq -r "[.stack[:3][].function, .stack[0].module] | join(\",\")" out)" \
			"step,middle,main,$PWD/w"
	'
done

test_expect_success 'sampling events say where they were, in the kernel too' '
	perf-bpf trace -e faults/period=1/ -- faulter touch=7 child=2 >out &&
	expect_eq "$(grep -cE "faulter/.* at=touch(\+[0-9]+)? \(faulter\)$" out)" 9 &&
	perf-bpf trace -e cs/period=1/ -g -- sleep 0.01 >out && # not a wait: a context switch
	expect_grep -E "^	do_nanosleep\+[0-9]+ \(\[kernel\]\)$" out
'

test_expect_success 'a running process has its name and symbols' '
	rm -f go ready &&
	{ faulter mark=ready wait=go touch=3 mark=done & } &&
	wait_until test -e ready &&
	perf-bpf trace -e faults/period=1/ -p $! -- faulter mark=go wait=done >out &&
	expect_eq "$(grep -c " faulter/$! .* at=touch" out)" 3
'

# output_program MAP CALL: writes one struct with each kind of member.
output_program() {
	build_bpf output <<-EOF
		enum colour { RED, GREEN = 5 };
		struct event {
			int n;
			enum colour colour;
			unsigned int low : 3;
			int negative : 5;
			_Bool flag;
			char name[8];
			unsigned char mac[3];
			struct { short x, y; } at;
			union { long wide; };
			void *pointer;
		};
		$1
		SEC("exec=./w;step=step n") int step(void *ctx, int err, long n)
		{
			struct event e;

			__builtin_memset(&e, 0, sizeof(e));
			e.n = n - 1, e.colour = GREEN, e.low = 6, e.negative = -2, e.flag = 1;
			e.name[0] = 'a', e.name[1] = 9, e.mac[1] = 200, e.at.y = -4, e.wide = 1L << 40;
			e.pointer = (void *)16;
			$2;
			return 0;
		}
	EOF
}
DECODED='events: n=-1 colour=GREEN low=6 negative=-2 flag=true name="a\t" mac=[0,200,0] at={x=0 y=-4} wide=1099511627776 pointer=0x10'
RING='__uint(type, BPF_MAP_TYPE_RINGBUF); __uint(max_entries, 4096);'

test_expect_success 'BPF output is decoded by the value type of its array of events' '
	output_program "struct { __uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY); __uint(key_size, 4);
		__type(value, struct event); } events SEC(\".maps\");" \
		"bpf_perf_event_output(ctx, &events, BPF_F_CURRENT_CPU, &e, sizeof(e))" &&
	perf-bpf trace -e output.o -- ./w 1 >out &&
	expect_eq "$(fields)" "$DECODED" &&
	expect_grep " w/[0-9]" out &&
	perf-bpf trace --json -e output.o -- ./w 1 >out &&
	expect_eq "$(jq -c ".fields | [.colour, .flag, .name, .mac, .at, .wide]" out)" \
		"[\"GREEN\",true,\"a\\t\",[0,200,0],{\"x\":0,\"y\":-4},1099511627776]"
'

test_expect_success '...or of its ring buffer, which names no task' '
	output_program "struct { $RING __type(value, struct event); } events SEC(\".maps\");" \
		"bpf_ringbuf_output(&events, &e, sizeof(e), 0)" &&
	quietly perf-bpf trace -q -e output.o -- ./w 1 >out &&
	expect_eq "$(fields)" "$DECODED" &&
	perf-bpf trace --json -e output.o -- ./w 1 >out &&
	expect_eq "$(jq -c "[.pid, .fields.n]" out)" "[null,-1]"
'

test_expect_success '...or by the one global pointer to a struct' '
	output_program "struct { $RING } events SEC(\".maps\"); struct event *unused;" \
		"bpf_ringbuf_output(&events, &e, sizeof(e), 0)" &&
	perf-bpf trace -e output.o -- ./w 1 >out &&
	expect_eq "$(fields)" "$DECODED"
'

test_expect_success 'output of another size is bytes or text' '
	output_program "struct { $RING } events SEC(\".maps\"); struct event *unused;" \
		"bpf_ringbuf_output(&events, &e, 4, 0); bpf_ringbuf_output(&events, \"hi there\\n\", 10, 0)" &&
	perf-bpf trace -e output.o -- ./w 1 >out &&
	expect_eq "$(fields | paste -sd ,)" "events: bytes=ffffffff,events: \"hi there\""
'

test_expect_success 'a record that is too big is counted as lost, with the limit' '
	output_program "struct { ${RING/4096/1 << 18} } events SEC(\".maps\");" \
		"void *big = bpf_ringbuf_reserve(&events, 70000, 0); if (big) bpf_ringbuf_submit(big, 0)" &&
	perf-bpf trace -e output.o --summary summary.json -- ./w 1 2>stderr &&
	expect_summary events kept=0 lost=1 &&
	expect_grep "over 65528 bytes" stderr
'

test_expect_success 'a closed pipe ends the run, without a message or a probe left' '
	{ perf-bpf trace -e step.o -- ./w 1000000000 2>stderr; echo $? >status; } | head -n 1 >out &&
	expect_eq "$(cat status) $(fields)" "125 step: n=0" &&
	test_must_be_empty stderr &&
	expect_no_probes
'

test_expect_success 'a full disk ends the run after a whole line, and the counts add up' '
	mkdir disk &&
	unshare -m sh -c "mount -t tmpfs -o size=16k none disk || exit
		perf-bpf trace -e step.o -o disk/out --summary summary.json -- ./w 1000000000 2>stderr
		echo \$? >status; cp disk/out ." &&
	expect_eq "$(cat status)" 125 &&
	expect_grep "No space left" stderr &&
	expect_eq "$(tail -c 1 out)" "" &&
	expect_summary step kept=$(wc -l <out) lost=$(($(summary_field step hits) - $(wc -l <out)))
'

test_expect_success 'what trace cannot do is refused' '
	expect_error "nothing to trace" perf-bpf trace -- touch ran &&
	expect_error "--call-graph bpf" perf-bpf trace -e cs --call-graph dwarf -- touch ran &&
	expect_error "cannot overwrite" perf-bpf trace -e cs/overwrite/ -- touch ran &&
	test ! -e ran
'

test_done
