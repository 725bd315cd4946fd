#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='spans in user code'
. "$(dirname "$0")/../lib/test.sh"

# trace SCENE OPTION...: leaves JSON lines in ./out, and the counts in summary.json.
trace()
{
	perf-bpf trace -x ./w --json -o out --summary summary.json "${@:2}" -- ./w "$1" 2>stderr
}

# expect_rows JQ-EXPRESSION ROWS: each line of ./out gives a word of ROWS.
expect_rows()
{
	expect_eq "$(jq -r "(.fields // .) | [$1] | map(tostring) | join(\":\")" out | xargs)" "$2"
}

# expect_spans NAME=N...: those that are not named are 0.
expect_spans()
{
	expect_eq "$(jq -r '.events[0].spans | to_entries[] | select(.value > 0) |
		"\(.key)=\(.value)"' summary.json | xargs)" "$*"
}

test_setup '
	build_workload w -pthread <<-\EOF
	#include <fcntl.h>
	#include <linux/sched.h>
	#include <pthread.h>
	#include <stdio.h>
	#include <string.h>
	#include <sys/sdt.h>
	#include <sys/syscall.h>
	#include <sys/wait.h>
	#include <time.h>
	#include <unistd.h>
	#define FUNCTION __attribute__((noipa))
	#define SCENE(name) if (!strcmp(argv[1], name))
	struct job { int size, state; };
	FUNCTION void begin(int id, const char *q) { }
	FUNCTION void finish(long id, int status) { }
	FUNCTION void cancel(long id, unsigned char status, const char *why) { }
	FUNCTION void step(int id, int state) { }
	FUNCTION void take(const char *name) { }
	FUNCTION void give(const char *data, int len) { }
	FUNCTION void submit(struct job *job) { }
	FUNCTION void reap(int extra) { }
	FUNCTION int acquire(const char *path, int fd) { return fd; }
	FUNCTION int release(int fd) { return -fd; }
	static pthread_barrier_t barrier;
	static long now(void)
	{
		struct timespec time;
		clock_gettime(CLOCK_MONOTONIC, &time);
		return time.tv_sec * 1000000000 + time.tv_nsec;
	}
	static void *in_step(void *id)
	{
		begin((long)id, "thread");
		pthread_barrier_wait(&barrier);
		finish((long)id, (long)id);
		return NULL;
	}
	static void *finish_all(void *nr)
	{
		pthread_barrier_wait(&barrier);
		for (long id = 0; id < (long)nr; id++)
			finish(id, 0);
		return NULL;
	}
	static void in_threads(void *(*fn)(void *), int nr, long arg)
	{
		pthread_t threads[nr];
		pthread_barrier_init(&barrier, NULL, nr);
		for (long i = 0; i < nr; i++) pthread_create(&threads[i], NULL, fn, (void *)(arg ?: i));
		for (long i = 0; i < nr; i++) pthread_join(threads[i], NULL);
	}
	static void command(const char *text)
	{
		char ack[8];
		dprintf(open("ctl", O_WRONLY), "%s\n", text);
		read(open("ack", O_RDONLY), ack, sizeof(ack));
	}
	int main(int argc, char **argv)
	{
		char text[300] = "first";
		SCENE("overlap") {
			begin(1, text), strcpy(text, "second"), begin(-2, text), begin(3, "third");
			finish(-2, 500), cancel(3, 200, "late"), finish(1, 200);
			begin(1, "again"), finish(1, 503);
		}
		SCENE("marked") {
			begin(1, "a"), begin(2, "b"), begin(3, "c"), begin(4, "d");
			DTRACE_PROBE1(w, done, 2);
			finish(1, 0), finish(4, 0);
			DTRACE_PROBE1(w, done, 3);
		}
		SCENE("timed") {
			long before = now(), after, until;
			begin(1, ""), after = now();
			while ((until = now()) < after + 5000000) { }
			finish(1, 0);
			printf("%ld %ld\n", until - after, now() - before);
		}
		SCENE("stray") {
			finish(9, 0), begin(1, "old"), begin(1, "new"), finish(1, 0), finish(1, 0);
			begin(2, "open"), begin(3, "open"), begin(4, "open"), begin(100, "big"), finish(100, 0);
		}
		SCENE("threads") in_threads(in_step, 4, 0);
		SCENE("race") {
			for (int id = 0; id < 5000; id++) begin(id, "");
			in_threads(finish_all, 2, 5000);
		}
		SCENE("fork") {
			begin(1, "parent");
			if (!fork()) finish(1, 1), _exit(0);
			wait(NULL), finish(1, 2);
		}
		SCENE("heir") {
			pid_t pid = fork();
			struct clone_args heir = { .exit_signal = SIGCHLD, .set_tid = (long)&pid, .set_tid_size = 1 };
			if (!pid) begin(1, "left"), _exit(0);
			wait(NULL);
			if (!syscall(SYS_clone3, &heir, sizeof(heir)))
				finish(1, 1), begin(1, "heir"), finish(1, 2), _exit(0);
			return wait(NULL) != pid;
		}
		SCENE("flood") {
			for (int id = 0; id < 20000; id++) begin(id, id ? "" : "oldest");
			finish(0, 0), finish(19999, 0);
		}
		SCENE("states") step(1, 0), step(1, 1), step(2, 0), step(1, 2), step(1, 3), step(2, 3);
		SCENE("names") {
			take("ab"), take("abc"), give("abcd", 3), give("abcd", 2), give("abcd", 1);
			memset(text, 120, 254), take(text), give(text, 254);
			memset(text, 120, 255), take(text), give(text, 255), take(NULL);
		}
		SCENE("job") {
			struct job jobs[] = { { 10, 1 }, { 20, 2 } };
			submit(jobs), jobs[0].state = 7, reap(1);
		}
		SCENE("fds") acquire("a", 3), acquire("b", -1), acquire("c", 4), release(4), release(3);
		SCENE("pause") {
			begin(1, "before"), command("disable"), finish(1, 0), begin(1, "unseen");
			command("enable"), finish(1, 0), begin(1, "after"), finish(1, 0);
		}
		SCENE("busy") for (long end = now() + 20000000000; now() < end && access("stop", F_OK);)
			begin(1, ""), finish(1, 0);
		return 0;
	}
	EOF
'

test_expect_success 'spans that overlap are paired by their keys, of any width' '
	trace overlap --from "begin id q:string" --key id --to "finish id status" &&
	expect_eq "$(jq -c "[.event, (.fields | keys_unsorted)]" out | uniq)" \
		"[\"perf_bpf_probe:begin_to_finish\",[\"q\",\"id\",\"status\",\"duration\"]]" &&
	expect_rows ".q, .id, .status" "second:-2:500 first:1:200 again:1:503" &&
	expect_summary begin_to_finish sites=2 hits=3 kept=3 unmatched=1 &&
	expect_spans starts=4 starts_without_end=1 &&
	expect_no_grep warning stderr &&
	expect_no_probes
'

test_expect_success "the duration is within the program's own measurements" '
	trace timed --from begin --to finish >bounds &&
	read -r least most <bounds &&
	jq -e ".fields.duration | . >= $least and . <= $most" out
'

test_expect_success 'without a key, each thread has its own span' '
	trace threads --from "begin id" --to "finish status" --filter "id == status" &&
	expect_summary begin_to_finish hits=4 kept=4 unmatched=0
'

test_expect_success 'a key holds within its process' '
	trace fork --from begin --key id --to "finish status" &&
	expect_rows .status 2 &&
	expect_spans starts=1 ends_without_start=1
'

test_expect_success 'a task does not get the spans of an earlier one that had its ID' '
	for key in "" "--key id"; do
		trace heir --from "begin q:string" $key --to "finish status" &&
		expect_rows .q,.status heir:2 &&
		expect_spans starts=2 starts_without_end=1 ends_without_start=1 || return
	done
'

test_expect_success 'an end closes its span even if its filter drops it' '
	trace overlap --from "begin q:string" --to finish --key id --filter "status >= 500 && q != x" &&
	expect_rows .q "second again" &&
	expect_summary begin_to_finish hits=3 kept=2 filtered=1 &&
	expect_spans starts=4 starts_without_end=1
'

test_expect_success 'several ends are one event, with the fields of all' '
	ends=(--from "begin q:string" --key id --to "done=finish status" --to "cancel status why:string") &&
	trace overlap "${ends[@]}" &&
	expect_rows ".q, .status, .why, .end" \
		"second:500:null:done third:200:late:cancel first:200:null:done again:503:null:done" &&
	expect_eq "$(jq -c "[.events[] | [.name, .sites, .hits, .kept, .failed_reads]]" summary.json)" \
		"[[\"perf_bpf_probe:done\",3,4,4,0]]" &&
	perf-bpf record -x ./w "${ends[@]}" -- ./w overlap &&
	expect_samples 4 done &&
	expect_samples 1 done "q=\"third\" status=200 why=\"late\" end=cancel duration=[1-9][0-9]*$"
'

test_expect_success 'a list of markers and functions shares its key, its filter and its arguments' '
	trace marked --from "begin q:string" --key id --to "%done,finish,cancel,!cancel n=\$arg1" \
		--key "\$arg1" --filter "n < 3" &&
	expect_rows ".q, .n, .end" "b:2:done a:1:finish_cancel" &&
	expect_spans starts=4 &&
	expect_no_grep "^notice: the filter" stderr
'

test_expect_success 'several ends are one table, which can tell them apart' '
	trace overlap --from begin --key id --to finish --to cancel --sum status &&
	expect_rows ".count, .sum" 4:1403 &&
	trace overlap --from begin --key id --to finish --to cancel --by end --filter "status > 0" &&
	expect_rows ".by.end, .count" "finish:3 cancel:1" &&
	expect_grep "the filter of --to .cancel. does not apply to --to .finish." stderr
'

test_expect_success "a name is a listed field, or else the end's, or else the start's" '
	trace states --from "step state" --key id --to "step now=state" --by state,now,from_id &&
	expect_rows ".by[]" "0:1:1 0:3:2 1:2:1 2:3:1" &&
	trace overlap --from begin --key id --to finish --filter "q == first" --by q,status &&
	expect_rows ".by[]" first:200 &&
	trace overlap --from "begin status=id" --key id --to "finish status" &&
	expect_rows ".from_status, .status" "-2:500 1:200 1:503"
'

test_expect_success "a key never means the start's value" '
	expect_error "cannot read" perf-bpf trace -x ./w --from "begin q" --key q --to finish -- ./w none &&
	expect_grep "takes another" stderr &&
	trace overlap --from "begin id=7" --key "\$arg1:s32" --to finish --key id &&
	expect_rows .id "7 7 7"
'

test_expect_success "the start's pointers keep their types, and @exit reads through them at the end" '
	trace job --from "submit job->state" --to "reap now=job->state@exit next=(job+extra)->size@exit" &&
	expect_rows ".state, .now, .next" 1:7:20
'

test_expect_success 'every start and end that does not pair is counted' '
	trace stray --from "begin q:string" --key id --filter "id < 100" --to finish &&
	expect_rows .q new &&
	expect_spans starts=5 filtered_starts=1 starts_without_end=3 ends_without_start=3 reused_keys=1 &&
	expect_summary begin_to_finish hits=1 unmatched=6 &&
	expect_grep "^warning: .* 1 span started again before it ended" stderr &&
	expect_grep "finish: 2 sites, 1 hit, .*, 3 starts without an end, 3 ends without a start$" stderr
'

test_expect_success 'a full map keeps the oldest spans, and says so' '
	trace flood --from "begin q:string" --key id --to finish &&
	expect_rows .q oldest &&
	jq -e ".events[0].spans | .map_full > 0 and .starts_without_end >= 16384 and
		.map_full + .starts_without_end == 19999" summary.json &&
	expect_grep "^warning: .* found no room" stderr
'

test_expect_success 'of two ends that race, one counts' '
	trace race --from begin --key id --to finish --count &&
	expect_rows .count 5000 &&
	expect_spans starts=5000 ends_without_start=5000
'

test_expect_success 'strings are keys, unless they are too long or cannot be read' '
	trace names --from "take n=len(name)" --key name:string --to give --key "str(data, len)" &&
	expect_rows .n "3 2 254" &&
	expect_spans starts=5 ends_without_start=1 unread_start_keys=2 unread_end_keys=1 &&
	expect_grep "^warning: .* the key could not be read" stderr
'

test_expect_success 'at one place, the filter chooses the ends, which come before the starts' '
	trace states --from "step id state" --key id --to "step state" &&
	expect_rows ".id, .from_state, .state" "1:0:1 1:1:2 1:2:3 2:0:3" &&
	trace states --from "step id" --key id --filter "state == 0" --to step --filter "\$arg2:s32 == 3" &&
	expect_rows .id "1 2" &&
	expect_spans starts=2 filtered_starts=4 &&
	trace states --from "step%return state" --key id --to "step%return state" --filter "id == 1" &&
	expect_rows ".from_state, .state" "0:1 1:2 2:3"
'

test_expect_success 'a start and an end can be returns, with calls of their own' '
	trace fds --from "acquire%return path:string" --filter "\$retval >= 0" --key "\$retval" \
		--to "release%return fd \$retval" --key fd &&
	expect_rows ".path, .fd, .retval" "c:4:-4 a:3:-3" &&
	expect_spans starts=2 filtered_starts=1
'

test_expect_success 'no end is paired with a start from before a pause' '
	mkfifo ctl ack &&
	trace pause --control fifo:ctl,ack --from "begin q:string" --key id --to finish &&
	expect_rows .q after &&
	expect_spans starts=2 starts_without_end=1 ends_without_start=1
'

test_expect_success 'a C program gets the fields of both sides, by position and by name' '
	build_bpf p <<-\EOF &&
	SEC("exec=./w;key=id;from=begin id;by_position=finish status")
	int by_position(void *ctx, int err, int id, int status, long ns)
	{
		return !err && id == 1 && status == 503 && ns > 0;
	}
	struct args { char q[8]; int status; long duration; };
	SEC("exec=./w;key=id;from=begin;key=id*1;by_name=finish")
	int by_name(void *ctx, struct args *args)
	{
		return args->q[0] == 115 && args->status == 500 && args->duration > 0;
	}
	EOF
	perf-bpf record -e p.o --summary summary.json -- ./w overlap 2>stderr &&
	expect_no_grep warning stderr &&
	expect_summary by_position hits=3 kept=1 &&
	expect_samples 1 by_position "id=1 status=503 duration=" &&
	expect_samples 1 by_name "q=\"second\" status=500 duration="
'

test_expect_success "a program's span can have computed fields, and a table" '
	build_bpf p <<-\EOF &&
	SEC("exec=./w;key=id;from=begin q:string;finish status")
	int p(void *ctx, struct { unsigned int status; } *args, struct { int class; } *out)
	{
		return out->class = args->status / 100;
	}
	EOF
	trace overlap -e p.o &&
	expect_eq "$(jq -c ".fields | keys_unsorted" out | uniq)" "[\"q\",\"status\",\"duration\",\"class\"]" &&
	trace overlap -e p.o --by class,q &&
	expect_rows ".by[]" "2:first 5:again 5:second"
'

test_expect_success 'each end has its own stack' '
	for how in -g --call-graph=bpf; do
		trace overlap $how --from begin --key id --to finish --to cancel &&
		expect_eq "$(jq -r "[.stack[:2][].function] | join(\":\")" out | xargs)" \
			"finish:main cancel:main finish:main finish:main" || return 1
	done &&
	perf-bpf trace -x ./w --from begin --key id --to finish --to cancel --by stack -o out.folded -- ./w overlap &&
	expect_grep "main;finish 3$" out.folded &&
	expect_grep "main;cancel 1$" out.folded
'

test_expect_success '--max-rate detaches every side' '
	{ perf-bpf trace -x ./w --from begin --to finish --count --max-rate 100 --summary summary.json \
		-- ./w busy 2>stderr & } &&
	wait_until grep -q "begin_to_finish was detached" stderr &&
	touch stop &&
	wait $! &&
	jq -e ".events[0] | .detached_at_rate > 100 and .unmatched <= 1 and .spans.reused_keys == 0" summary.json
'

test_expect_success 'a dry run shows the sides, and a table keeps only what it uses' '
	perf-bpf trace --dry-run -x ./w --from "begin q:string" --key id --to finish --hist duration >out &&
	expect_grep "begin_to_finish: from begin: .* 1 site" out &&
	expect_eq "$(grep -c "key: the process, id (8 bytes)" out)" 2 &&
	expect_eq "$(grep -c "(string)" out)" 1
'

test_expect_success 'perf record knows the options' '
	"$STAGE_DIR/libexec/perf-bpf/perf" record --from "exec=./w;begin" --key id --to "exec=./w;finish" -- ./w overlap &&
	expect_samples 3 begin_to_finish
'

test_expect_success 'mistakes are explained' '
	fails() { expect_error "$1" perf-bpf trace -x ./w "${@:2}" -- ./w none; } &&
	fails "no --to follows --from" --from begin --probe finish &&
	fails "must follow the --from" --to finish &&
	fails "has 2 values, and the first" --from begin --key id --to finish --key id,status &&
	fails "it is a number, and the first" --from begin --key q:string --to finish --key id &&
	fails "has the same place as" --from begin --to finish --filter "id > 1" --to finish &&
	fails "it is a struct" --from submit --key "*job:struct" --to submit &&
	fails "needs the span that it is to find" --from begin --key id --to finish --key "id+\$duration" &&
	fails "another kind of value" --from begin --to "finish x=id" --to "cancel x=why:string" &&
	fails "error: --from " --from nowhere --to finish
'

test_done
