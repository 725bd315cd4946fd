# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# For tests of which files and pages a target runs.

# build_library PATH NUMBER [CC-OPTION...]: a libf.so.1 whose f(x) is x + NUMBER. Each NUMBER puts f
# at another offset, so a probe that was resolved in another version does not hit it by chance.
build_library() {
	mkdir -p "$(dirname "$1")" &&
		"${WORKLOAD_CC:-gcc}" -O2 -g -shared -fPIC -fno-toplevel-reorder -Wl,-soname,libf.so.1 \
			-o "$1" -xc - "${@:3}" <<-EOF
				__asm__(".text; .fill $2, 8, 0x90");
				long f(long x) { return x + $2; }
			EOF
}

# write_caller: caller.c, which calls f(0) to f(9) and prints the last result. Given an argument, it
# first makes that file and waits for the file "go". It exits once that file has gone.
write_caller() {
	cat >caller.c <<-\EOF
		#include <fcntl.h>
		#include <stdio.h>
		#include <unistd.h>
		long f(long);
		int main(int argc, char **argv)
		{
			long last = 0;

			alarm(200);
			if (argc > 1)
				creat(argv[1], 0644);
			while (argc > 1 && access("go", F_OK))
				usleep(5000);
			for (int i = 0; i < 10; i++)
				last = f(i);
			printf("%ld\n", last);
			fflush(stdout);
			while (argc > 1 && !access("go", F_OK))
				usleep(5000);
		}
	EOF
}

# build_remap: ./remap, a caller that first replaces the page of its own f() by a copy.
build_remap() {
	cat >remap.c <<-\EOF &&
		#include <string.h>
		#include <sys/mman.h>
		__attribute__((section("hot"), aligned(PAGE))) long f(long x) { asm("nop"); return x; }
		__attribute__((section("lpstub"), aligned(PAGE), constructor)) static void remap(void)
		{
			char copy[PAGE];

			memcpy(copy, f, PAGE);
			mmap(f, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
			memcpy(f, copy, PAGE);
			mprotect(f, PAGE, PROT_READ | PROT_EXEC);
		}
	EOF
	gcc -O2 -w -fno-toplevel-reorder "-DPAGE=$PAGE_SIZE" -o remap caller.c remap.c
}

# start_waiting COMMAND...: starts a caller that waits, as $waiting, and adds its ID to $pids.
start_waiting() {
	rm -f go ready
	[ -n "${pids:-}" ] || : >results
	"$@" ready >>results &
	waiting=$! pids=${pids:+$pids,}$!
	wait_until test -e ready
}

# count OPTION...: a run that counts, with its messages in ./stderr and its summary in summary.json.
count() {
	perf-bpf trace --count --summary summary.json "$@" >stdout 2>stderr
}

# count_waiting OPTION...: counts while each of $pids makes its calls, and then lets them exit.
count_waiting() {
	local list status
	IFS=, read -ra list <<<"$pids"
	count "$@" -- sh -c "touch go && until [ \$(wc -l <results) = ${#list[@]} ]; do sleep 0.02; done"
	status=$? pids=
	rm -f go
	[ $status = 0 ] || kill "${list[@]}"
	wait "${list[@]}"
	[ $status = 0 ] || fail "$(cat stderr)"
}

# expect_results "NUMBER...": what the callers printed, which trace sends to its standard error.
expect_results() {
	expect_eq "$(grep -x '[0-9]*' stderr | xargs)" "$1"
}

# expect_hits COUNT: of f, with no warning and no notice.
expect_hits() {
	expect_summary f hits="$1" && expect_quiet
}

# expect_gap REASON REGEX [PID]: the run's only gap, in the summary and as a warning.
expect_gap() {
	expect_eq "$(jq -r '[.gaps[].reason] | join(",")' summary.json)" "$1" &&
		expect_grep -E "^warning: .*process ${3:-$(jq '.gaps[0].pids[0]' summary.json)} .*$2" stderr
}

# expect_copy_mended: ./remap survives, if it calls f() only once its copy has been noticed.
expect_copy_mended() {
	rm -f go results &&
		count --probe "exec=./remap;f" -- sh -c "
			./remap ready >results &
			until grep -q ^warning stderr; do sleep 0.02; done
			touch go
			while kill -0 \$! && ! test -s results; do sleep 0.02; done
			rm go
			wait \$!" &&
		expect_eq "$(cat results)" 9 &&
		expect_gap remapped "were taken out"
}
