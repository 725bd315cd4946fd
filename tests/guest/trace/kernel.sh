#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: arch
test_description='trace: kernel probes, tracepoints and bpf_printk()'
. "$(dirname "$0")/../../lib/test.sh"
. "$SOURCE_DIR/tests/lib/record.sh"

on_host '
	echo SYS_write | gcc -E -P -include sys/syscall.h - | tail -n 1 >write.nr &&
	build_bpf ours <<-\EOF &&
	static __noinline int deeper(long n) { return bpf_printk("deep %d %d %d %s\n", n, 2, 3, "x"); }
	SEC("syscalls:sys_enter_write") int tracepoint(long *ctx)
	{
		if (ctx[4] == 77)
			bpf_printk("ours %ld", ctx[4]);
		return 0;
	}
	SEC("w=vfs_write $arg3") int kprobe(void *ctx, int err, long n)
	{
		return n == 77 && deeper(n) < 0;
	}
	EOF
	build_bpf theirs <<-\EOF
	SEC("r=ksys_write $arg3") int kprobe(void *ctx, int err, long n)
	{
		if (n == 77)
			bpf_printk("theirs");
		return 0;
	}
	EOF
'

DD=(dd if=/dev/zero of=/dev/null status=none bs=77 count=3)

# fields: each line of ./out from its event's name on, and how often it comes.
fields() {
	sed -E 's/^ *[0-9]+\.[0-9]{6} [^ ]+ +//' out | sort | uniq -c | sed 's/^ *//' | paste -sd '|'
}

test_expect_success 'bpf_printk() shows our text, and not that of a program beside us' '
	avoid_preemption &&
	perf-bpf trace -e theirs.o -o other -- perf-bpf trace -e ours.o -o out -- "${DD[@]}" &&
	expect_eq "$(fields)" "3 bpf_printk: \"deep 77 2 3 x\"|3 bpf_printk: \"ours 77\"" &&
	expect_eq "$(grep -c " dd/[0-9]* *bpf_printk: \"theirs\"$" other)" 3 &&
	expect_no_grep -v theirs other
'

test_expect_success 'tracepoints are in the words of the kernel, and system calls have signs' '
	perf-bpf trace -e syscalls:sys_enter_openat,syscalls:sys_exit_openat,sched:sched_process_exec \
		-e timer:hrtimer_start -- sh -c "cat </dev/null absent; exec sleep 0.01" >out && # not a wait: it starts a timer
	expect_grep -E " cat/.* syscalls:sys_enter_openat: dfd=-100 filename=(0x[0-9a-f]+|.absent.) flags=0 " out &&
	expect_grep " syscalls:sys_exit_openat: ret=-2$" out &&
	expect_grep -E " sleep/([0-9]+) +sched:sched_process_exec: filename=/usr/bin/sleep pid=\1 " out &&
	expect_grep " timer:hrtimer_start: .*function=hrtimer_wakeup" out
'

test_expect_success '--json has their fields' '
	perf-bpf trace --json -e sched:sched_process_exec,raw_syscalls:sys_enter -- "${DD[@]}" >out &&
	expect_eq "$(jq -r "select(.fields.filename) | .fields.filename" out)" /usr/bin/dd &&
	expect_eq "$(jq -c "select(.fields.id == $(<write.nr)) | .fields.args[2]" out | xargs)" "77 77 77"
'

test_expect_success 'kprobes on several functions, with a stack' '
	perf-bpf trace -g --probe "io=ksys_[wr][re][ia][td]* n=%$ARG3_REG:u64" --filter "n == 77" -- \
		"${DD[@]}" >out &&
	expect_eq "$(grep -c "io: func=ksys_read n=77$" out)" 3 &&
	expect_eq "$(grep -c "io: func=ksys_write n=77$" out)" 3 &&
	expect_eq "$(grep -cE "^	(do_syscall_64|do_el0_svc)\+[0-9]+ \(\[kernel\]\)$" out)" 6
'

test_expect_success 'tables of kprobes and tracepoints' '
	avoid_preemption &&
	perf-bpf trace --json --probe "io=ksys_[wr][re][ia][td]* count=%$ARG3_REG:u64" \
		--filter "count == 77" --probe syscalls:sys_enter_write --sum count --by func,comm -- \
		"${DD[@]}" >out &&
	expect_eq "$(jq -r "[.by[], .sum] | join(\" \")" out | paste -sd ,)" \
		"ksys_read dd 231,ksys_write dd 231,sys_enter_write dd 231"
'

test_expect_success 'a text table shows a field as the lines do, and JSON keeps the number' '
	avoid_preemption &&
	perf-bpf trace -e kmem:kmalloc -o lines -- \
		perf-bpf trace -o out --probe kmem:kmalloc --by call_site,gfp_flags -- "${DD[@]}" &&
	sed -nE "s/.* dd\/.*call_site=([^ ]+) .*gfp_flags=([^ ]+) .*/\1 \2/p" lines | sort -u >expected &&
	awk "NR > 2 { print \$2, \$3 }" out | sort >actual &&
	expect_grep -E "^[a-z_.]+\+0x[0-9a-f]+ GFP_KERNEL" actual &&
	expect_eq "$(comm -13 expected actual)" "" &&
	perf-bpf trace -o out --probe "kmem:kmalloc gfp_flags=16" --by gfp_flags -- "${DD[@]}" &&
	expect_grep " 16$" out &&
	perf-bpf trace --json -o out --probe kmem:kmalloc --by gfp_flags -- "${DD[@]}" &&
	expect_eq "$(jq -r ".by.gfp_flags | type" out | sort -u)" number
'

test_expect_success 'the strings of a system call are text, and JSON has their addresses too' '
	avoid_preemption && touch "a b" &&
	set -- --probe syscalls:sys_enter_renameat2,syscalls:sys_enter_utimensat -o out &&
	perf-bpf trace "$@" -- sh -c "mv a\ b c && touch c" &&
	expect_grep -F "olddfd=-100 oldname=\"a b\" newdfd=-100 newname=\"c\" flags=" out &&
	expect_grep "utimensat: dfd=0 filename=0x0 utimes=0x0 flags=0$" out &&
	perf-bpf trace --json "$@" -- mv c d &&
	expect_eq "$(jq -c ".fields | [.newname - .oldname, .__oldname_val, .__newname_val]" out)" \
		"[2,\"c\",\"d\"]"
'

test_expect_success 'perf prints the arguments of a tracepoint as trace does' '
	avoid_preemption &&
	perf-bpf record -B --probe "syscalls:sys_exit_openat ret:errno" --filter "ret == -ENOTDIR" \
		--probe "timer:hrtimer_start function:symbol" -- \
		sh -c "cat /dev/null/x; sleep 0.01" && # not a wait: it starts a timer
	expect_eq "$(samples syscalls:sys_exit_openat)" ret=-ENOTDIR &&
	samples timer:hrtimer_start >out && expect_grep -x function=hrtimer_wakeup out
'

test_done
