#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='probes without a program, and their filters'
. "$(dirname "$0")/../lib/test.sh"

# kept FILTER N...: the filter keeps the calls with these numbers.
kept() {
	perf-bpf record -q -B --probe 'exec=./w;f n u s:string r->len' --filter "$1" -- ./w &&
		expect_eq "$(samples f | sed 's/.* n=\([-0-9]*\).*/\1/' | xargs)" "${*:2}"
}

test_setup '
	build_workload w <<-\EOF
	#include <string.h>
	struct req { long len; };
	__attribute__((noipa)) void f(int n, unsigned long u, const char *s, struct req *r, short other) { }
	int main(void)
	{
		static char text[301], huge[2001];

		f(-1, 4096, "alpha", &(struct req){ 1500000 }, 9);
		f(0, -1UL, "alphabet", &(struct req){ 1500001 }, 8);
		f(1, 1, "", &(struct req){ 0 }, 7);
		f(2, 6, strcat(memset(text, 120, 290), "/end.c"), &(struct req){ 0 }, 6);
		f(3, 0, NULL, NULL, 5);
		f(4, 0, memset(huge, 121, 2000), &(struct req){ 0 }, 4);
	}
	EOF
'

test_expect_success 'every hit is kept, with no compiler in reach' '
	env PATH=/nonexistent "$(command -v perf-bpf)" record --probe "exec=./w;f n" \
		--probe "exec=./w;f%return" --summary summary.json -- ./w &&
	expect_summary f hits=6 kept=6 &&
	expect_samples 6 f__return
'

test_expect_success 'numbers compare by their type, with units' '
	kept "n < 0" -1 &&
	kept "n>=-1&&n<=1" -1 0 1 &&
	kept "u > 4k" 0 &&
	kept "\$arg2:s64 < 0" 0 &&
	kept "u == 4K || u & 0x2 && n > 0" -1 2 &&
	kept "len > 1.5ms" 0 &&
	kept "r->len == 1500us" -1 &&
	kept "!(n || u == 1)" 0
'

test_expect_success 'strings compare whole, and by globs' '
	kept "s == alpha" -1 &&
	kept "s == \"\"" 1 &&
	kept "s ~ \"al*\"" -1 0 &&
	kept "s ~ \"*[!a-s]\" && n < 3" 0 &&
	kept "s ~ \"x*/???.c\"" 2 &&
	kept "s == $(printf "x%.0s" $(seq 290))/end.c" 2 &&
	kept "s !~ \"*a*\" && n < 3" 1 2
'

test_expect_success 'a test of what cannot be read is false, and says so' '
	kept "len == 0" 1 2 4 &&
	kept "s != alpha" 0 1 2 4 2>stderr &&
	expect_grep "1 tests of the filter were false" stderr &&
	kept "s ~ \"*y\"" 2>stderr &&
	expect_grep "2 tests of the filter were false" stderr
'

test_expect_success 'the task, and a variable that the probe does not list' '
	kept "comm == w && pid > 0 && cpu < 100000 && other == 7" 1 &&
	kept "comm ~ \"x*\"" &&
	unshare -pf --mount-proc sh -c "exec perf-bpf record --probe \"exec=./w;f\" \
		--filter \"pid < 10 && tid > 1\" -- ./w" &&
	expect_samples 6 f
'

test_expect_success 'a task in a namespace below ours has the numbers that we know it by' '
	unshare -pf --mount-proc perf-bpf trace --probe "exec=./w;f" --by pid,tid --json -o table -- \
		unshare -pf sh -c "read -r pid _ </proc/self/stat && echo \$pid >pid && exec ./w" &&
	expect_eq "$(jq -c "[.by[], .count]" table)" "[$(cat pid),$(cat pid),6]"
'

test_expect_success 'a listed $comm can be tested' '
	perf-bpf record --probe "exec=./w;f \$comm" --filter "\$comm == w" -- ./w &&
	expect_samples 6 f
'

test_expect_success 'a number is compared at the width of its field, or as text with text' '
	kept "n == 0xffffffff" -1 &&
	kept "n != 4294967295 && n < 3g" 0 1 2 3 4 &&
	kept "other == 65543 || n == -3g || n >= 0x80000000" 2>stderr &&
	expect_grep "has 16 bits, and so is never 65543" stderr &&
	expect_grep "has 32 bits, and so is never -3g" stderr &&
	expect_grep "always less than 0x80000000" stderr &&
	build_workload status <<-\EOF &&
	__attribute__((noipa)) void reply(const char *code) { }
	int main(void) { reply("200"), reply("404"), reply(0), reply("404"); }
	EOF
	perf-bpf record --probe "exec=./status;reply" --filter "code == 404" -- ./status &&
	expect_samples 2 reply &&
	perf-bpf record --probe "exec=./status;reply" --filter "code == 0" -- ./status &&
	expect_samples 1 reply
'

test_expect_success 'enumerators, floats, and variables that are named as values of the task are' '
	build_workload kinds <<-\EOF &&
	#include <string.h>
	enum mode { BACK = -1, READ, WRITE };
	struct job { enum mode mode; double load; long len; };
	__attribute__((noipa)) void run(struct job *job, int pid, const char *s) { }
	int main(void)
	{
		static char text[2000];

		run(&(struct job){ BACK }, 1, strcat(memset(text, 97, 600), "b"));
		run(&(struct job){ WRITE }, 2, strcat(memset(text, 97, 1500), "b"));
	}
	EOF
	only() {
		perf-bpf record -B --probe "exec=./kinds;run$2" --filter "$1" --summary summary.json \
			-- ./kinds 2>stderr &&
		expect_eq "$(jq ".events[0].kept" summary.json)" 1
	} &&
	only "job->mode == BACK" &&
	only "job->mode > READ" &&
	only "pid == 2 && \$pid > 2" &&
	only "s ~ \"*b\"" %return &&
	expect_grep "or was too long" stderr &&
	expect_error floating-point perf-bpf record --probe "exec=./kinds;run" --filter "job->load > 2" -- true &&
	expect_error "is not one" perf-bpf record --probe "exec=./kinds;run" --filter "job->len == 08" -- true
'

test_expect_success 'the text of a full array ends with the array' '
	build_workload full <<-\EOF &&
	struct rec { char name[4], more[4]; };
	__attribute__((noipa)) void put(struct rec *r, const char *s) { }
	int main(void) { put(&(struct rec){ "abcd", "xyz" }, "key"); return 0; }
	EOF
	for point in put put%return; do
		perf-bpf record --probe "exec=./full;ev=$point" --filter "r->name == abcd && r->name ~ *d" -- ./full &&
		perf script -F trace >fields &&
		expect_grep "name=\"abcd\"$" fields || return 1
	done &&
	build_bpf all <<<"SEC(\"exec=./full;put r->name:string s\") int all(void *ctx) { return 1; }" &&
	perf-bpf record -e all.o --filter "s != 0" -- ./full &&
	expect_samples 1 put "name=\"abcd\" s=" &&
	perf-bpf trace --probe "exec=./full;put" --count --by "r->name,s" -- ./full >table &&
	expect_grep -E " abcd +key$" table
'

test_expect_success 'a bad filter is shown with a caret' '
	bad() { expect_error "$2" perf-bpf record --probe "exec=./w;f n u s:string" --filter "$1" -- true; } &&
	bad "n > 1 && (u = 2)" "must come here" &&
	expect_eq "$(tail -n 2 stderr)" "$(printf "  %s\n  %13s" "n > 1 && (u = 2)" ^)" &&
	bad "u > -1" unsigned &&
	bad "u < 0" ":s32" &&
	bad "n > 1.5" "is not a whole number" &&
	bad "n > 1xs" "is not a whole number" &&
	bad "s > 1" "is a string" &&
	bad "s ~ \"[a\"" "not closed" &&
	bad "othr > 1" other &&
	bad "$(printf "(%.0s" $(seq 33))" "at most 32 deep" &&
	bad "$(printf "n||%.0s" $(seq 64))n" "at most 64 tests" &&
	bad "$(printf " %.0s" $(seq 4096))n" "at most 4096 characters"
'

test_done
