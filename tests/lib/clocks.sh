# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# For tests of the times of samples. The workload itself says when each call was.

# Builds ./ticks CLOCK-ID FILE [JUMP]. It calls tick() and getppid() ten times, and writes to FILE that
# clock's time before and after each pair. After the fifth it moves the time of day by JUMP seconds.
build_ticks() {
	build_workload ticks <<-\EOF
		#include <stdio.h>
		#include <stdlib.h>
		#include <time.h>
		#include <unistd.h>
		__attribute__((noipa)) void tick(void) { }
		static void jump(int seconds)
		{
			struct timespec now;

			if (system("await rounds && await rounds"))
				exit(1);
			clock_gettime(CLOCK_REALTIME, &now);
			now.tv_sec += seconds;
			clock_settime(CLOCK_REALTIME, &now);
		}
		int main(int argc, char **argv)
		{
			FILE *out = fopen(argv[2], "w");
			struct timespec from, to;

			for (int i = 0; i < 10; i++) {
				if (i == 5 && argc > 3)
					jump(atoi(argv[3]));
				clock_gettime(atoi(argv[1]), &from);
				tick();
				getppid();
				clock_gettime(atoi(argv[1]), &to);
				fprintf(out, "%ld%09ld %ld%09ld\n", from.tv_sec, from.tv_nsec, to.tv_sec, to.tv_nsec);
			}
		}
	EOF
}

# expect_between SPANS TIMES: each line of TIMES, in nanoseconds, is within that line of SPANS.
expect_between() {
	local from to time
	expect_eq "$(wc -l <"$2")" "$(wc -l <"$1")" || return
	while read -r from to time; do
		((from <= time && time <= to)) || fail "$time is not from $from to $to" || return
	done < <(paste "$1" "$2")
}

# json_times FILE: jq would round them.
json_times() {
	grep -oP '"time_ns":\K\d+' "$1"
}
