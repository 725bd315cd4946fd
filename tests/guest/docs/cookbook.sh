#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='the cookbook: recipes that probe the kernel'
. "$(dirname "$0")/../../lib/test.sh"
. "$SOURCE_DIR/tests/lib/cookbook.sh"

on_host '
	extract_recipe disks &&
	dump_object disks.bpf.c &&
	sed -i s/disks.bpf.c/disks.bpf.o/ disks.sh
'

test_expect_success 'failed opens have their names and errors' '
	recipe opens 1 &&
	expect_eq "$(event_fields)" "filename=\"/etc/absent\" retval=-2|filename=\"/etc/passwd/x\" retval=-20"
'

test_expect_success 'the sender of SIGKILL and its victim are named' '
	recipe signals 137 &&
	expect_eq "$(wc -l <out)" 1 &&
	expect_grep " kill/.* sig=9 .*comm=sh " out
'

test_expect_success 'each write is in the histogram of its disk, and took 20 ms or more' '
	modprobe null_blk irqmode=2 completion_nsec=20000000 &&
	test_when_finished "modprobe -r null_blk" &&
	run_recipe disks &&
	expect_grep "nullb0.*<histogram of 20>" out &&
	expect_eq "$(awk -F "[)|]" "{ n += \$2 } END { print n }" out)" 20 &&
	expect_no_grep -E "^ +\[([0-9]+K?|[1248]M)[],]" out
'

test_done
