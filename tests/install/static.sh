#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='the static build, in a root that holds only it, a workload and an object'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/profile.sh"

alone() {
	unshare -m sh -c 'mount --bind /proc root/proc && mount --rbind /sys root/sys &&
		exec env -i ${DEBUGINFOD_URLS:+"DEBUGINFOD_URLS=$DEBUGINFOD_URLS"} \
			/usr/sbin/chroot root /perf-bpf "$@"' - "$@"
}

test_setup '
	mkdir -p root/proc root/sys &&
	cp "$PERF_BPF_BUILD/static/perf-bpf" root &&
	build_workload w -static -gz <<-\EOF &&
	#include <sys/mman.h>
	struct job { long n; char *page; };
	__attribute__((noipa)) long touch(struct job *job) { *job->page = 1; return job->n * 2; }
	int main(void)
	{
		for (int i = 0; i < 500; i++)
			touch(&(struct job){ i, mmap(0, 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) });
	}
	EOF
	build_bpf low <<-\EOF &&
	SEC("exec=/w;low=touch job->n") int low(void *ctx, int err, long n) { return !err && n < 30; }
	EOF
	cp w low.o root
'

test_expect_success 'record runs an object' '
	alone record -e low.o --call-graph bpf -z --summary - /w >summary.json && mv root/perf.data . &&
	expect_summary low hits=500 kept=30 failed_reads=0 &&
	expect_samples 30 low " n=[12]?[0-9]$"
'

test_expect_success 'trace runs a one-liner' '
	alone trace --probe "exec=/w;touch%return job->n \$retval" --filter "n == 21" /w >out &&
	expect_eq "$(wc -l <out)" 1 &&
	expect_grep "touch__return: n=21 retval=42$" out
'

test_expect_success 'profile has whole stacks' '
	alone profile -e page-faults:u -c 1 -o - -o flame.html /w >out.folded &&
	expect_eq "$(weight "^w;_start;.*;main;touch$")" 500 &&
	expect_grep touch root/flame.html
'

test_expect_success 'what it cannot do, it says' '
	cp low.bpf.c root &&
	expect_error "an object" alone record -e low.bpf.c /w &&
	expect_error "only the names in /etc/passwd" alone record -u root -e low.o &&
	strip -g -o root/bare w &&
	DEBUGINFOD_URLS=file:///absent alone probe -x /bare -D touch 2>stderr &&
	expect_grep "DEBUGINFOD_URLS is ignored: a static perf-bpf" stderr
'

test_expect_success 'it finds a user in /etc/passwd' '
	mkdir root/etc && printf "%s\n" "a:x:1:1::/:" "b:x:54321:1::/:" >root/etc/passwd &&
	expect_error "no running thread" alone record -u b -e low.o /w &&
	{ setpriv --reuid 54321 sleep 600 & } &&
	test_when_finished "kill $!" &&
	wait_until grep -qx sleep /proc/$!/comm &&
	alone record -u b -e low.o /w
'

test_done
