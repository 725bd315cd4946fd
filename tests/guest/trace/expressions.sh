#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016 # These are perf-bpf's variables.
# test: arch
test_description='expressions on the data of the kernel, and the values of the task'
. "$(dirname "$0")/../../lib/test.sh"
. "$SOURCE_DIR/tests/lib/task.sh"

on_host '
	build_files && build_calls && build_words && build_errors errors &&
	build_workload net -static <<-\EOF
	#include <arpa/inet.h>
	#include <fcntl.h>
	#include <sys/syscall.h>
	#include <unistd.h>
	int main(int argc, char **argv)
	{
		struct sockaddr_in in = { AF_INET, htons(4321), { inet_addr("127.0.0.2") } };
		struct sockaddr_in6 in6 = { AF_INET6, htons(4322), 0, IN6ADDR_LOOPBACK_INIT };
		char name[] = "./net", word[] = "a b", absent[] = "absent";

		if (argc > 1)
			return 0;
		connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&in, sizeof(in));
		connect(socket(AF_INET6, SOCK_STREAM, 0), (void *)&in6, sizeof(in6));
		open(absent, O_RDONLY);
		syscall(SYS_writev, 77, 0, 0);
	#ifdef __x86_64__
		/* This is getpid, and has the number that writev has above. */
		asm volatile("int $0x80" : "=a"(argc) : "a"(SYS_writev) : "r8", "r9", "r10", "r11");
	#endif
		execve(name, (char *[]){ name, word, NULL }, NULL);
	}
	EOF
'

# trace NAME ARGUMENT...: writes each hit's event and values to NAME. jq is slow to start here.
trace() {
	perf-bpf trace --json -o out "${@:2}" &&
		jq -r 'select(.fields) | "\(.event | sub(".*:"; "")) \([.fields[]])"' out | tr -d '"' >"$1"
}

# values EVENT: those of all its hits.
values() {
	sed -n "s/^$1 //p" ./*.hits | paste -sd ' '
}

test_setup 'kprobes and tracepoints of a program that makes connections' '
	avoid_preemption &&
	trace net.hits --probe "tcp_connect to=sk->__sk_common.skc_daddr:ip port=sk->__sk_common.skc_dport:be16 \
			sk->__sk_common.skc_v6_daddr:ip sk->sk_data_ready:symbol \
			((struct inet_sock *)sk)->inet_saddr:be32 \
			((struct task_struct *)&@init_task)->comm sk->__sk_common.skc_state" \
		--filter "sk->__sk_common.skc_state == TCP_SYN_SENT" \
		--probe "before=tcp_v4_connect caller" \
		--probe "tcp_v4_connect%return caller uaddr:ip" \
		--probe "after=tcp_v4_connect caller" \
		--probe "vfs_open%return path:path file:path@exit path->dentry:path *path" \
		--probe "sock:inet_sock_set_state args->daddr:ip daddr_v6:ip dport daddr daddr[3]" \
		--filter "newstate == TCP_SYN_SENT" \
		--probe "syscalls:sys_exit_openat ret:errno" \
		--probe "syscalls:sys_enter_execve filename argv:argv argv:string[1] uid" \
		--filter "argv:argv ~ \"*t a b\"" \
		--probe "raw_syscalls:sys_enter call=id:syscall" \
		--filter "call == writev || id == 20 || (call == connect && args[2] == 16)" -- ./net
'

test_expect_success 'addresses, ports, symbols, casts and enumerators in a kprobe' '
	values tcp_connect >actual &&
	test_cmp - actual <<-\EOF
	[127.0.0.2,4321,::ffff:127.0.0.2,sock_def_readable,2130706433,swapper/0,2] [0.0.0.0,4322,::1,sock_def_readable,0,swapper/0,2]
	EOF
'

test_expect_success '$caller in the kernel, before and after a return probe has hidden it' '
	expect_eq "$(values before | sed "s/+[0-9]*//")" "[__inet_stream_connect]" &&
	expect_eq "$(values after)" "$(values before)" &&
	expect_eq "$(values tcp_v4_connect__return)" "$(values before | tr -d "]"),127.0.0.2:4321]"
'

test_expect_success 'the paths of a struct path, a struct file and a dentry, and a whole struct' '
	in_mount=${PWD#"$(stat -c %m . | sed "s,^/$,,")"} &&
	values vfs_open__return >actual &&
	expect_grep -E "^\[$PWD/net,$PWD/net,$in_mount/net,\{mnt:[0-9]+,dentry:[0-9]+\}\]" actual
'

test_expect_success 'the fields of tracepoints, as addresses, arrays, errors and lists' '
	expect_eq "$(values inet_sock_set_state)" \
		"[127.0.0.2,::ffff:127.0.0.2,4321,[127,0,0,2],2] [0.0.0.0,::1,4322,[0,0,0,0],0]" &&
	expect_eq "$(values sys_exit_openat)" "[-ENOENT]" &&
	expect_eq "$(values sys_enter_execve)" "[./net,[./net,a b],[./net],0]"
'

test_expect_success 'system calls have names, and a 32-bit one has its own' '
	expect_eq "$(values sys_enter)" "[connect] [writev]$(only_on x86 echo " [ia32_getpid]")"
'

test_setup 'programs in a cgroup of their own' '
	avoid_preemption &&
	mkdir -p "/sys/fs/cgroup/a b/c" && cleanup "rmdir /sys/fs/cgroup/a\ b/{c,}" &&
	trace user.hits --from "syscalls:sys_enter_fcntl got=fd:path want=(char *)arg:string" \
		--filter "cgroup == \"/a b/c\" && comm == files && len((char *)arg) < 1000" \
		--to syscalls:sys_exit_fcntl \
		--probe "security_file_fcntl got=file:path want=(char *)arg:ustring" \
		--filter "\$cgroup ~ \"/a*\" && comm == files" \
		--probe "exec=./errors;fail want:errno got=errno" \
		--probe "exec=./words;run%return argv:argv argv[3]:string len(argv[3])" \
		--filter "argv:argv ~ \"cc*\" && argv[3] == \"\"" \
		--probe "exec=./calls;%calls:middle caller" --probe "exec=./calls;callee%return caller" \
		-- sh -c "echo \$\$ >/sys/fs/cgroup/a\ b/c/cgroup.procs; ./files; ./errors; ./words; ./calls"
'

# The span leaves out the longest path, which is more than its start can keep.
test_expect_success 'paths are what /proc shows, and $errno is what the thread has set' '
	expect_wanted $((2 * NR_FILES - 1 + 2)) got
'

test_expect_success '$caller, lists and empty strings in user code' '
	expect_eq "$(values run__return)" "[[cc,-o,a b,,far],,0]" &&
	expect_eq "$(values middle | sed "s/+[0-9]*//g")" "[first] [second]" &&
	expect_eq "$(values middle)" "$(values callee__return)"
'

test_expect_success 'the verifier takes many lengths, and many globs on counted text' '
	avoid_preemption &&
	lengths=$(printf "len(argv[0]) == %s || " $(seq 10 21)) &&
	globs=$(printf "str(argv[0], argv[0][0] & 2) ~ \"*%s\" || " w x y) &&
	for filter in "$lengths len(argv[0]) == 2" "$globs str(argv[0], 2) ~ \"*c\""; do
		perf-bpf trace -o lines -x ./words --probe run --filter "$filter" -- ./words &&
		expect_eq "$(grep -c run: lines)" 1 || return 1
	done
'

test_expect_success 'tables by the cgroup, a path and the name of a system call' '
	avoid_preemption &&
	perf-bpf trace --probe raw_syscalls:sys_enter --by "cgroup,id:syscall,args[0]:path" \
		--filter "id:syscall == fcntl && ppid > 1" -- ./files >table &&
	expect_grep -E "^ +2 +/ +fcntl +/dev/null$" table
'

test_done
