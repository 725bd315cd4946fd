#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: uprobes
# test: arch
test_description='programs on kprobes and tracepoints, beside uprobes'
. "$(dirname "$0")/../../lib/test.sh"
. "$SOURCE_DIR/tests/lib/record.sh"

on_host '
	build_workload cases -static <<-\EOF &&
	__attribute__((noipa)) long step_inner(long n) { return n * 10; }
	__attribute__((noipa)) long step_outer(long n) { return step_inner(n + 1); }
	__attribute__((optimize("O0", "no-omit-frame-pointer"))) void down(int n) { if (n) down(n - 1); }
	__attribute__((noipa)) void peek(const char *p) { }
	static const char untouched[1 << 20] = { 1 };
	int main(void) { return down(2), peek(untouched + 500000), step_outer(1) != 20; }
	EOF
	build_bpf sleepable <<-\EOF &&
	SEC("uprobe.s/./cases:peek") int sleeps(void *ctx) { return 1; }
	SEC("exec=./cases;paged=peek p[0]") int pages(void *ctx) { return 1; }
	EOF
	build_workload w <<-\EOF &&
	#define _GNU_SOURCE
	#include <fcntl.h>
	#include <pthread.h>
	#include <sched.h>
	#include <sys/wait.h>
	#include <unistd.h>
	static int fd;
	__attribute__((noipa)) const char *name(void) { return "one"; }
	/* Ten writes of 1 to 10 bytes. */
	static void *ten(void *arg) { for (int i = 1; i <= 10; i++) write(fd, "0123456789", i); return arg; }
	int main(int argc, char **argv)
	{
		pthread_t thread;

		fd = open("/dev/null", O_WRONLY);
		while (argc > 1 && !ten(NULL))
			usleep(20000);
		if (!fork()) {
			if (!fork())
				_exit(ten(NULL) != NULL);
			wait(NULL);
			_exit(ten(NULL) != NULL);
		}
		wait(NULL);
		pthread_create(&thread, NULL, ten, NULL);
		pthread_join(thread, NULL);
		return ten(NULL) != NULL || !name();
	}
	EOF
	user="SEC(\"exec=libc;uw=__write n=%$ARG3_REG:u64\") int u(void *c, int e, long n) { return n == 7; }" &&
	for form in named:count raw:count=%$ARG3_REG:u64; do
		kernel="SEC(\"kw=vfs_write ${form#*:}\") int k(void *c, int e, long n) { return n == 7; }" &&
		build_bpf uk-${form%%:*} <<<"$user $kernel" &&
		build_bpf ku-${form%%:*} <<<"$kernel $user" || return 1
	done &&
	build_bpf kinds <<-\EOF &&
	#include <asm/unistd.h>
	#include <bpf/bpf_tracing.h>
	long entered, exited, btf, raw;
	const volatile long nr_fentry = 40;
	struct def { unsigned type, key, value, entries; };
	struct def SEC("maps") __bpf_stdout__ = { BPF_MAP_TYPE_PERF_EVENT_ARRAY, 4, 4, 0 };
	SEC("made=vfs_write mode=file->f_mode:x32 count") int m(void *c, int e, long mode, long n)
	{
		char text[4] = "hi";

		if (n == 1)
			bpf_perf_event_output(c, &__bpf_stdout__, BPF_F_CURRENT_CPU, text, 4);
		return !e && (mode & 2) && n == 2;
	}
	SEC("kretprobe/vfs_write") int BPF_KRETPROBE(r, long n) { return n > 8; }
	SEC("ksyscall/write") int BPF_KPROBE(s, struct pt_regs *call)
	{
		long n = 99;

		bpf_probe_read_kernel(&n, sizeof(n), &PT_REGS_PARM3(call));
		return n < 4;
	}
	SEC("syscalls:sys_enter_writ[e]") int t(long *args) { return args[4] == 5; }
	SEC("!syscalls:anything") int idle(void *args) { return 0; }
	SEC("fentry/vfs_write") int BPF_PROG(a) { entered++; return 0; }
	SEC("fexit/vfs_write") int BPF_PROG(b) { exited++; return 0; }
	SEC("tp_btf/sys_enter") int BPF_PROG(c, void *regs, long nr) { btf += nr == __NR_write; return 0; }
	SEC("raw_tp/sys_enter") int d(__u64 *args) { raw += args[1] == __NR_write; return 0; }
	SEC("exec=./w;name%return s=$retval:string") int last(void *c)
	{
		return entered == nr_fentry && exited == nr_fentry && btf == 40 && raw == 40;
	}
	SEC("exec=./w;name") int first(void *c) { return 1; }
	EOF
	build_bpf none <<<"SEC(\"tp/syscalls/sys_enter_write\") int p(void *c) { return 0; }" &&
	build_bpf seen <<-EOF &&
	long others;
	SEC("kw=vfs_write n=%$ARG3_REG") int p(void *c, int e, long n)
	{
		others += n == 12345;
		return n == 7 && others > 0;
	}
	EOF
	build_bpf module <<-\EOF &&
	SEC("module=dummy;carrier=dummy_change_carrier new_carrier dev->name:string")
	int p(void *c, int err, long on) { return !err && !on; }
	EOF
	build_bpf sleepers <<<"SEC(\"do_nanosleep%return\") int p(void *c) { return 1; }" &&
	build_bpf nested <<<"SEC(\"array_map_update_elem\") int p(void *c) { return 1; }" &&
	build_workload sleepers <<-\EOF &&
	#include <pthread.h>
	#include <sched.h>
	#include <signal.h>
	#include <stdlib.h>
	#include <sys/syscall.h>
	#include <unistd.h>
	#define TEXT(number) #number
	#define ASLEEP(call) "test $(grep -l ^" TEXT(call) " /proc/$PPID/task/*/syscall | wc -l) = 50"
	static void wake(int sig) { }
	static void *nap(void *arg) { sleep(600); return arg; }
	int main(void)
	{
		pthread_t threads[50];
		sigset_t blocked;

		signal(SIGUSR1, wake);
		/* SIGCHLD would make a thread restart its call. */
		sigemptyset(&blocked), sigaddset(&blocked, SIGCHLD), sigprocmask(SIG_BLOCK, &blocked, NULL);
		for (int i = 0; i < 50; i++) pthread_create(&threads[i], NULL, nap, NULL);
		while (system(ASLEEP(SYS_clock_nanosleep)))
			sched_yield();
		for (int i = 0; i < 50; i++) pthread_kill(threads[i], SIGUSR1);
		for (int i = 0; i < 50; i++) pthread_join(threads[i], NULL);
	}
	EOF
	build_workload updater -lbpf <<-\EOF
	#include <bpf/bpf.h>
	int main(void)
	{
		int fd = bpf_map_create(BPF_MAP_TYPE_ARRAY, "", 4, 4, 1, NULL), key = 0;

		for (int i = 0; i < 10; i++)
			bpf_map_update_elem(fd, &key, &i, 0);
	}
	EOF
'

# with_noise COMMAND...: runs it while another process makes writes of the same sizes.
with_noise() {
	local noise status
	./w forever &
	noise=$!
	"$@"
	status=$?
	kill $noise
	wait $noise
	return $status
}

test_expect_success 'a uprobe and a kprobe, in either order, keep the writes of one size' '
	if guest_has_dwarf; then form=named; else form=raw; fi &&
	for order in uk ku; do
		with_noise perf-bpf record -e $order-$form.o --summary summary.json -- ./w &&
		expect_summary uw hits=40 kept=4 filtered=36 lost=0 &&
		expect_summary kw hits=40 kept=4 filtered=36 lost=0 &&
		expect_samples 4 uw "n=7$" &&
		expect_samples 4 kw "count=(0x)?7$" || return 1
	done &&
	expect_no_probes
'

test_expect_success 'a child keeps its uprobe when a grandchild on its CPU exits' '
	perf-bpf record -e uk-raw.o --summary summary.json -- taskset -c 0 sh -c "./w; ./w; ./w" &&
	expect_summary uw hits=120 kept=12 lost=0
'

test_expect_success 'every kind of section in one object' '
	avoid_preemption &&
	if guest_has_fentry; then terms=; else terms=/prog:[ab]=off,var:nr_fentry=0/; fi &&
	with_noise perf-bpf record -g -e "kinds.o$terms" --summary summary.json -- ./w &&
	expect_summary made hits=40 kept=4 lost=0 failed_reads=0 &&
	expect_summary vfs_write__return hits=40 kept=8 &&
	expect_summary sys_write hits=40 kept=12 &&
	expect_summary syscalls:sys_enter_write hits=40 kept=4 &&
	expect_summary __bpf_stdout__ kept=4 &&
	quietly perf script >script &&
	entry=$(sed -n "s/.*perf_bpf_probe:name: (\(.*\))/\1/p" script) &&
	expect_grep "name__return: ($entry <- [0-9a-f]*) s=\"one\"" script &&
	expect_eq "$(grep -A2 perf_bpf_probe:made: script | grep -cE " (vfs|ksys)_write\+")" 8
'

test_expect_success 'others who use a tracepoint see all of their hits' '
	avoid_preemption &&
	{ sleep 60 & } && target=$! &&
	perf-bpf record -p $target -e none.o --summary summary.json -- \
		perf stat -x, -o counts -e syscalls:sys_enter_write -- ./w &&
	kill $target &&
	expect_grep "^40," counts &&
	expect_summary syscalls:sys_enter_write hits=0
'

test_expect_success 'scope=all shows the program other tasks, and records only the target' '
	mkfifo go done &&
	for event in "seen.o 0" "seen.o/scope=all/ 4"; do
		{ { read -r <go && dd if=/dev/zero of=/dev/null bs=12345 count=1 && ./w && : >done; } & } &&
		perf-bpf record -e ${event% *} --summary summary.json -- \
			sh -c "echo >go; read x <done; exec ./w" &&
		expect_summary kw hits=41 kept=${event#* } || return 1
	done
'

test_expect_success 'a cgroup, and one CPU' '
	echo +pids >/sys/fs/cgroup/cgroup.subtree_control &&
	mkdir /sys/fs/cgroup/loader &&
	test_when_finished "rmdir /sys/fs/cgroup/loader" &&
	perf-bpf record -e uk-raw.o -G loader --summary summary.json -- \
		sh -c "./w; echo 0 >/sys/fs/cgroup/loader/cgroup.procs; exec ./w" &&
	expect_summary uw hits=40 kept=4 lost=0 &&
	expect_summary kw hits=40 kept=4 lost=0 &&
	perf-bpf record -e sleepable.o -G loader --summary summary.json -- \
		sh -c "./cases; echo 0 >/sys/fs/cgroup/loader/cgroup.procs; exec ./cases" &&
	expect_eq "$(jq -c "[.events[] | [.hits, .failed_reads]]" summary.json)" "[[1,0],[1,0]]" &&
	taskset -c 0 perf-bpf record -e uk-raw.o -C 1 --summary summary.json -- \
		sh -c "./w; exec taskset -c 1 ./w" &&
	expect_summary kw hits=40 kept=4 lost=0
'

test_expect_success 'a tail call keeps its entry, and a recursion its callers' '
	perf-bpf record -N --probe "exec=./cases;s=step_*%return n" -- ./cases &&
	expect_eq "$(samples s__return | sed "s/.*) //" | xargs)" "n=2 n=1" &&
	perf-bpf record -N -g --probe "exec=./cases;down" -- ./cases &&
	expect_eq "$(perf script -F ip,sym | awk -v RS= "{ print gsub(/down/, \"\") }" | xargs)" "1 2 3"
'

test_expect_success 'a probe in a module, with arguments by name' '
	modprobe dummy numdummies=1 &&
	echo 1 >/sys/class/net/dummy0/flags &&
	perf-bpf record -e module.o --summary summary.json -- \
		sh -c "for on in 0 1 0 1 1; do echo \$on >/sys/class/net/dummy0/carrier; done" &&
	expect_summary carrier hits=5 kept=2 &&
	expect_samples 2 carrier "new_carrier=(0x)?0 name=\"dummy0\"" &&
	expect_no_probes &&
	rmmod dummy
'

test_expect_success 'a kretprobe follows many calls at once' '
	perf-bpf record -e sleepers.o --summary summary.json -- ./sleepers &&
	expect_summary do_nanosleep__return hits=50 missed=0
'

test_expect_success 'hits that the kernel keeps from the program are reported' '
	perf-bpf record -e nested.o --summary summary.json -- ./updater 2>stderr &&
	expect_summary array_map_update_elem hits=0 missed=10 &&
	expect_grep "did not show the program 10 hits" stderr
'

test_done
