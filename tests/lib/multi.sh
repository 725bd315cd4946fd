# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# For the tests of multi-attach links. ./many has 2,100 functions site_N(n, text). It calls each
# with n = N, then forks a child that does the same. Given a file, it first waits for a byte of it.

build_many() {
	{
		cat <<-\EOF
			#include <stdio.h>
			#include <sys/wait.h>
			#include <unistd.h>
			#define SITE __attribute__((noipa))
			static const char untouched[3 << 16] = { [1 << 16] = 'o', 'k' };
		EOF
		seq -f 'SITE long site_%g(long n, const char *text) { return n + 1; }' 0 2099
		echo 'static long (*const all[])(long, const char *) = {'
		seq -f 'site_%g,' 0 2099
		cat <<-\EOF
			};
			SITE void call_all(void) { for (long i = 0; i < 2100; i++) all[i](i, untouched + (1 << 16)); }
			int main(int argc, char **argv)
			{
				if (argc > 1)
					fgetc(fopen(argv[1], "r"));
				call_all();
				if (!fork())
					call_all();
				wait(NULL);
				return 0;
			}
		EOF
	} | build_workload many -O1 -fno-omit-frame-pointer -no-pie
}

# both_ways DEFINITION [ARG...]: records it in tracefs and on links, and compares what perf prints.
both_ways() {
	local way
	for way in no yes; do
		perf-bpf record -v -N -o $way.data --summary $way.json \
			--probe "multi=$way;$1" "${@:2}" 2>$way.log &&
			perf script -i $way.data -F trace:comm,event,trace,ip,sym,symoff,period >$way.raw &&
			sed -E 's/^\s+[7f][0-9a-f]{11} /LIBRARY /' $way.raw >$way.txt &&
			jq '.events[] | { name, sites, hits, kept, filtered, lost, failed_reads }' \
				$way.json >>$way.txt || return
	done
	expect_no_grep 'a link to' no.log && expect_grep 'a link to' yes.log &&
		test_cmp no.txt yes.txt && cp yes.json summary.json && cp yes.data perf.data
}
