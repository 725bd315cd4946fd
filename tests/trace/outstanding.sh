#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='trace --outstanding'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/profile.sh"

write_workload_header

# Of the 100 blocks, those from 0, 10, ... 90 are never given back, nor is the one of the child.
test_setup '
	build_workload w -pthread <<-\EOF &&
	#include "work.h"
	#include <pthread.h>
	#include <sys/wait.h>
	FRAME long take(long id, int size, const char *name) { return id; }
	FRAME int give(long id) { return 0; }
	FRAME void tidy(long id) { take(id, 1, "tidy"); give(id); }
	FRAME void leak(long id) { take(id, id - 20, id < 30 ? "few" : "many"); }
	static pthread_barrier_t stuck;
	FRAME long wait_for(int n) { pthread_barrier_wait(&stuck); return n ? pause() : 0; }
	static void *waiter(void *n) { wait_for((long)n); return NULL; }
	int main(int argc, char **argv)
	{
		pthread_t thread;

		for (long id = 0; id < 100; id++)
			(id % 10 ? tidy : leak)(id);
		if (!fork())
			take(0, 7, "child"), _exit(0);
		wait(NULL);
		pthread_barrier_init(&stuck, NULL, 2);
		for (long n = 1; n <= 3; n++) {
			pthread_create(&thread, NULL, waiter, (void *)n);
			wait_for(0);
		}
		while (argc > 1 && system("grep -qs count.:11 lines"))
			await_rounds(1);
		for (long id = 0; argc > 1 && id < 100; id += 10)
			give(id);
	}
	EOF
	SPAN=(-x ./w --from "take id size name:string" --key id --to "give id" --key id --outstanding)
'

test_expect_success 'the spans that never ended, oldest first, also of a process that has gone' '
	perf-bpf trace "${SPAN[@]}" --json -o lines --summary summary.json ./w &&
	jq -r "[.comm, .fields.id, .fields.size, .fields.name, .stack[1].function] | join(\" \")" lines >actual &&
	for id in 0 10 20; do echo "w $id $((id - 20)) few leak" || return 1; done >expected &&
	for id in $(seq 30 10 90); do echo "w $id $((id - 20)) many leak" || return 1; done >>expected &&
	echo "w 0 7 child main" >>expected &&
	test_cmp expected actual &&
	expect_eq "$(jq -s -c "[(map(.pid) | unique | length), (map(.time_ns + .fields.duration) | max - min < 1000)]" lines)" \
		"[2,true]" &&
	expect_summary take_to_give hits=90 filtered=90 lost=0 &&
	expect_eq "$(jq .stacks.whole summary.json)" 101
'

test_expect_success 'as text, and the filter selects among them' '
	perf-bpf trace "${SPAN[@]:0:10}" --filter "name == \"few\" && size > -20 && \$duration > 1 && comm == w" \
		--outstanding ./w >printed &&
	expect_eq "$(head -n 1 printed)" "take_to_give outstanding: 2" &&
	expect_grep -z -P " w/\d+ +take_to_give: id=10 size=-10 name=\"few\" duration=\S+s\n\ttake \(w\)\n\tleak\+\d+ " printed &&
	perf-bpf trace "${SPAN[@]:0:10}" --filter "\$duration > 1000s" --outstanding ./w >printed &&
	expect_eq "$(cat printed)" "take_to_give outstanding: 0"
'

# The kernel counts the same values at the start, if it is told which of them will stay open.
test_expect_success 'a table is the one that the kernel would make of those starts' '
	for table in "--sum size --by name" "--hist size" "--hist size --step 7" "--stats size*1000 --by id/50" \
		"--by \$caller,stack"; do
		perf-bpf trace "${SPAN[@]}" $table --json ./w | jq -c "del(.time_ns, .event, .outstanding)" >actual &&
		perf-bpf trace -x ./w --probe "take id size name:string" --filter "id % 10 == 0" $table --json ./w |
			jq -c "del(.time_ns, .event)" >expected &&
		test -s expected &&
		test_cmp expected actual || return 1
	done
'

test_expect_success 'a profile of what was left open' '
	perf-bpf trace "${SPAN[@]}" --by name,stack --sum size -o - ./w >actual 2>stderr &&
	printf "name=%s;w;$MAIN;%s\n" child "take 7" many "leak;take 280" >expected &&
	test_cmp expected actual &&
	expect_grep "warning: 2 values are not in the sum" stderr
'

test_expect_success 'each interval has those that are open then' '
	perf-bpf trace "${SPAN[@]}" --count --interval 0.1 --json -o lines ./w wait &&
	expect_eq "$(jq -s -c "[(map(.count) | max), .[-1].count, .[-1].final]" lines)" "[11,1,true]"
'

test_expect_success 'the calls that are under way at a return probe' '
	perf-bpf trace -x ./w --probe "wait_for%return n \$retval" --filter "n > 1" --outstanding --json -o lines ./w &&
	expect_eq "$(jq -c "[(.fields | del(.duration)), .tid > .pid, .stack[0:2][].function]" lines | xargs)" \
		"[{n:2},true,wait_for,waiter] [{n:3},true,wait_for,waiter]" &&
	perf-bpf trace -x ./w --probe "wait_for%return" --outstanding --sum n --by tid ./w >printed &&
	expect_eq "$(awk "NR > 2 { print \$1 }" printed | xargs)" "3 2 1"
'

test_expect_success 'a call that returns after the run was paused was under way then, but not in a child' '
	build_workload paused <<-\EOF &&
	#include "work.h"
	#include <sys/wait.h>
	FRAME int spawn(void) { return fork() ?: execlp("true", "true", NULL); }
	FRAME int stop(void) { return system("echo disable >control && head -c 1 ack >/dev/null"); }
	int main(void) { spawn(); wait(NULL); stop(); stop(); }
	EOF
	mkfifo control ack &&
	perf-bpf trace -x ./paused --probe spawn,stop%return --outstanding --control fifo:control,ack --json \
		-o lines ./paused &&
	expect_eq "$(jq -r ".stack[0].function" lines)" stop
'

test_expect_success 'after --max-rate has detached it, a span grows no older' '
	build_workload busy <<-\EOF &&
	#include "work.h"
	#include <stdio.h>
	#include <time.h>
	FRAME void take(long id) { }
	FRAME void give(long id) { }
	FRAME void run(int n)
	{
		struct timespec now;

		while (n && system("grep -qs detached stderr"))
			for (int i = 0; i < 200; i++)
				take(1), give(1), run(0);
		if (n && !clock_gettime(CLOCK_MONOTONIC, &now))
			printf("%ld%09ld\n", now.tv_sec, now.tv_nsec);
	}
	int main(void) { take(7); run(1); give(7); }
	EOF
	for event in "--from take --key id --to give" "--probe run%return"; do
		perf-bpf trace -x ./busy $event --outstanding --max-rate 100 --json -o lines ./busy >told 2>stderr &&
		expect_eq "$(jq -s --slurpfile told told "map(.time_ns + .fields.duration < \$told[0]) | unique" -c lines)" \
			"[true]" || return 1
	done
'

test_expect_success 'the descriptors that perl has left open are those in /proc' '
	cat >leak.pl <<-\EOF &&
	for (1 .. 20) { open(my $file, "<", "/etc/passwd") or die; push @kept, $file if $_ % 4 == 0; }
	system("find /proc/$$/fd -lname /etc/passwd -printf \"%f\\n\" | sort -n >expected");
	kill "KILL", $$;
	EOF
	{ perf-bpf trace -x libc --from "open%return fd=\$retval:s32 path=\$arg1:string" --filter "fd >= 0" --key fd \
		--to "close fd=\$arg1:s32" --key fd --outstanding --json -o lines perl leak.pl || test $? = 137; } &&
	jq "select(.comm == \"perl\" and .fields.path == \"/etc/passwd\" and
		   any(.stack[]; .function == \"PerlIO_openn\")) | .fields.fd" lines >actual &&
	expect_eq "$(wc -l <expected)" 5 &&
	test_cmp expected actual
'

test_expect_success 'what needs an end is refused' '
	expect_error "needs the end of the span" perf-bpf trace "${SPAN[@]:0:10}" --filter "\$arg1 > 0" --outstanding ./w &&
	expect_error "needs the return of the call" perf-bpf trace -x ./w --probe take%return --sum "\$retval" --outstanding ./w &&
	expect_error "needs a span or a return probe" perf-bpf trace -x ./w --probe take --outstanding ./w &&
	expect_error "cannot count by" perf-bpf trace "${SPAN[@]}" --by func ./w &&
	expect_error "takes no --clear" perf-bpf trace "${SPAN[@]}" --interval 1 --clear ./w &&
	expect_error "perf-bpf trace" perf-bpf record "${SPAN[@]}" ./w
'

test_done
