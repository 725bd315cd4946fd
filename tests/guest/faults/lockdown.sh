#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Nothing undoes lockdown, so this is the last script of a boot.
# test: last
test_description='lockdown is named as the obstacle'
. "$(dirname "$0")/../../lib/test.sh"

test_expect_success 'with lockdown=confidentiality' '
	mount -t securityfs none /sys/kernel/security &&
	echo confidentiality >/sys/kernel/security/lockdown &&
	expect_error "hint: the kernel is in lockdown" perf-bpf record --probe "exec=libc;getpid" -- true &&
	expect_error "hint: the kernel is in lockdown" perf-bpf profile -- true
'

test_done
