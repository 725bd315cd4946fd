#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description="a filter with state, on Debian's python3 as it forks and starts threads"
. "$(dirname "$0")/../lib/test.sh"

test_expect_success 'only the slow statements are kept, from every thread and child' '
	cat >job.py <<-\EOF &&
	import os, sqlite3, threading, time

	def work():
	    db = sqlite3.connect(":memory:")
	    db.create_function("nap", 0, lambda: time.sleep(0.6)) # not a wait: the slow statement
	    for i in range(20):
	        db.execute("update t set a = 1" if i > 1 else
	                   "insert into t values (nap())" if i else "create table t(a)")

	def family(depth):
	    children = []
	    for _ in range(2 if depth else 0):
	        children.append(os.fork())
	        if not children[-1]:
	            family(depth - 1)
	            os._exit(0)
	    thread = threading.Thread(target=work)
	    thread.start()
	    work()
	    thread.join()
	    for child in children:
	        os.waitpid(child, 0)

	family(2)
	EOF
	build_bpf slow <<-\EOF &&
	struct { __uint(type, BPF_MAP_TYPE_HASH); __uint(max_entries, 64);
		 __type(key, __u64); __type(value, __u64); } started SEC(".maps");
	SEC("exec=libsqlite3;step=sqlite3_step") int enter(void *ctx)
	{
		__u64 thread = bpf_get_current_pid_tgid(), now = bpf_ktime_get_ns();

		bpf_map_update_elem(&started, &thread, &now, BPF_ANY);
		return 0;
	}
	SEC("exec=libsqlite3;slow=sqlite3_step%return") int leave(void *ctx)
	{
		__u64 thread = bpf_get_current_pid_tgid(), *start = bpf_map_lookup_elem(&started, &thread);

		return start && bpf_ktime_get_ns() - *start >= 600000000;
	}
	EOF
	perf-bpf record -e slow.o --summary summary.json -- /usr/bin/python3 job.py &&
	expect_summary slow__return hits="$(summary_field step hits)" kept=14 lost=0 &&
	expect_eq "$(perf script -F tid | sort -u | wc -l)" 14 &&
	expect_eq "$(perf script -F pid | sort -u | wc -l)" 7
'

test_done
