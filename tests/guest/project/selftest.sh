#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: arch ci
test_description='perf-bpf test, with kprobes'
. "$(dirname "$0")/../../lib/test.sh"

on_host 'ln -s "$STAGE_DIR/libexec/perf-bpf/perf" perf'

test_expect_success '"perf test bpf" passes with nothing skipped, and leaves nothing' '
	./perf test bpf 2>out &&
	cat out &&
	expect_eq "$(grep -c ": Ok$" out)" 7 &&
	expect_eq "$(wc -l <out)" 9 &&
	expect_no_probes &&
	expect_eq "$(ls /sys/fs/bpf)" ""
'

test_done
