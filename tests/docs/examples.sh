#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='the examples that need only uprobes, the demo and the install'
. "$(dirname "$0")/../lib/test.sh"

examples=$STAGE_DIR/share/doc/perf-bpf/examples

test_expect_success 'each example is run by a test' '
	for example in "$examples"/*
	do
		grep -qF "examples/${example##*/}" "$SOURCE_DIR"/tests/{,guest/}docs/examples.sh ||
			fail "no test runs $example" || return 1
	done
'

test_expect_success 'large-writes keeps the writes from a size up' '
	copy="dd if=/dev/zero of=/dev/null ibs=9000 count=1 obs=4096 status=none" &&
	perf-bpf record -N -e "$examples/large-writes.bpf.c" -- $copy &&
	expect_samples 2 large_write &&
	expect_samples 2 large_write "fd=1 size=4096" &&
	perf-bpf record -N -e "$examples/large-writes.bpf.c/var:min_size=808/" -- $copy &&
	expect_samples 3 large_write
'

test_expect_success 'count-stacks counts every sample in its own map' '
	build_workload toucher -O0 <<-\EOF &&
	#include <sys/mman.h>
	void touch(char *page) { *page = 1; }
	int main(void)
	{
		for (int i = 0; i < 500; i++)
			touch(mmap(0, 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
	}
	EOF
	perf-bpf record -N -e "$examples/count-stacks.bpf.c" -e page-faults:u -c 1 --map-dump all \
		--summary summary.json -- ./toucher &&
	expect_summary page-faults:u kept=0 "hits=$(jq "[.maps.stacks[].value] | add" summary.json)" &&
	expect_eq "$(jq ".maps.stacks[0].value" summary.json)" 500 &&
	expect_grep "touch.*main" <(jq -c ".maps.stacks[0].key" summary.json)
'

test_expect_success 'slow-reads keeps the read that waits' '
	build_workload waiter <<-\EOF &&
	#include <fcntl.h>
	#include <sys/timerfd.h>
	#include <unistd.h>
	int main(void)
	{
		int zero = open("/dev/zero", O_RDONLY), timer = timerfd_create(CLOCK_MONOTONIC, 0);
		char bytes[8];

		for (int i = 0; i < 5; i++)
			read(zero, bytes, 1);
		timerfd_settime(timer, 0, &(struct itimerspec){ .it_value.tv_sec = 1 }, NULL);
		return read(timer, bytes, 8) != 8;
	}
	EOF
	perf-bpf record -N -e "$examples/slow-reads.bpf.c/var:min_ms=500/" --summary summary.json -- ./waiter &&
	expect_summary slow_read__return hits=6 kept=1 &&
	expect_samples 1 slow_read__return size=8
'

test_expect_success 'big-requests keeps the big requests on one port' '
	cc -g -o server "$examples/server.c" &&
	perf-bpf record -N -e "$examples/big-requests.bpf.c" -- ./server &&
	expect_samples 30 big &&
	expect_samples 30 big "port=0x1bb len=6[56][0-9]{3} path=\"/upload\""
'

# -o all: the build is taken as it is, whatever flags made it.
test_expect_success '"make demo" shows three samples' '
	mkdir build && cp -a "$PERF_BPF_BUILD"/{perf-bpf,include} build &&
	make -C "$SOURCE_DIR" -o all O="$PWD/build" demo >out &&
	expect_eq "$(grep -c "perf_bpf_probe:large_write: .* size=4096" out)" 3
'

test_expect_success 'each command has its manual page installed' '
	for command in $(perf-bpf -h | awk "/^  [a-z]+  / && \$1 != \"version\" { print \"-\" \$1 }") ""
	do
		expect_grep "^\.TH \"PERF" "$STAGE_DIR/share/man/man1/perf-bpf$command.1" || return 1
	done
'

test_done
