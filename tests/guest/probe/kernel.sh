#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: arch
test_description='kernel and module sites, by DWARF (6.1) and by BTF (6.12)'
. "$(dirname "$0")/../../lib/test.sh"
. "$SOURCE_DIR/tests/lib/probe.sh"

on_host '
	build_workload writer -static <<-\EOF &&
	#include <fcntl.h>
	#include <unistd.h>
	int main(void)
	{
		int fd = open("/dev/null", O_WRONLY | O_APPEND);
		for (int i = 0; i < 5; i++)
			if (write(fd, "marker", 7) != 7)
				return 1;
		return read(fd, &fd, 1) != -1;
	}
	EOF
	build_workload caller -static <<-\EOF &&
	#include <sys/syscall.h>
	#include <time.h>
	#include <unistd.h>
	int main(void)
	{
		syscall(SYS_openat, -7, "nowhere", 2, 0644);
		syscall(SYS_nanosleep, &(struct timespec){ 0, 1234 }, 0); /* not a wait */
		return syscall(SYS_splice, -1, 0, -3, 0, 55, 6) != -1;
	}
	EOF
	build_probes kernel "" \
		"w=vfs_write count:u32 name=file->f_path.dentry->d_name.name:string flags=file->f_flags buf:ustring" \
		"r=vfs_read%return ret=\$retval" \
		"raw=ksys_write n=\$arg3:u32 text=+u0(%$ARG2_REG):string first=+u0(%$ARG2_REG):u8 max=@sysctl_nr_open:u32" &&
	build_probes module module=dummy "m=dummy_change_carrier dev->name:string on=new_carrier:u8" &&
	build_probes some inlines=no "s=strn[cd][au][tp]*" &&
	build_probes found "" "f=dummy_change_carrier%return ret=\$retval"
'

# O_LARGEFILE is another bit on arm64.
test_expect_success 'parameters, members, results and raw arguments are right' '
	perf-bpf record -e kernel.o -- ./writer &&
	expect_samples 5 w "count=7 name=.*null.* flags=0x(8|20)401 buf=.*marker" &&
	expect_samples 1 r__return "ret=-9$" &&
	expect_samples 5 raw "n=7 text=.*marker.* first=109 max=$(cat /proc/sys/fs/nr_open)$"
'

test_expect_success "ksyscall/ has the system call's own arguments, by number and by name" '
	perf-bpf record --probe "ksyscall/openat dfd filename:string s=\$arg2:string mode:u16" \
		--probe "ksyscall/nanosleep rqtp->tv_nsec" --probe "ksyscall/nanosleep%return" \
		--probe "kretsyscall/splice \$arg3:s32 len:u64 \$arg6 \$retval" --filter "flags == 6" \
		./caller &&
	expect_fields sys_openat "dfd=-7 filename=\"nowhere\" s=\"nowhere\" mode=420" &&
	expect_fields sys_nanosleep tv_nsec=1234 &&
	expect_samples 1 sys_nanosleep__return &&
	expect_samples 1 sys_splice__return "arg3=-3 len=55 arg6=0x6 retval=-9" &&
	expect_error "fewer arguments" perf-bpf trace --dry-run --probe "ksyscall/close \$arg2" true &&
	if guest_has_dwarf; then
		mount -t tmpfs none /sys/kernel/tracing/events/syscalls &&
		test_when_finished "umount /sys/kernel/tracing/events/syscalls"
	fi &&
	perf-bpf record --probe "ksyscall/openat \$params" ./caller &&
	expect_samples 1 sys_openat "dfd=-7 filename=0x[0-9a-f]* flags=2 mode=0x1a4$"
'

test_expect_success 'a module that is not loaded can be asked about, but not probed' '
	expect_eq "$(perf-bpf probe -m dummy -D dummy_change_carrier+0)" \
		"p:probe/dummy_change_carrier dummy:dummy_change_carrier+0" &&
	expect_error "modprobe dummy" perf-bpf record -e module.o -- true
'

test_expect_success 'a function of a loaded one is found with or without its name' '
	modprobe dummy numdummies=1 &&
	test_when_finished "rmmod dummy" &&
	perf-bpf record -e module.o -e found.o -- sh -c "busybox ip link set dummy0 up &&
		echo 0 >/sys/class/net/dummy0/carrier && echo 1 >/sys/class/net/dummy0/carrier" &&
	expect_samples 2 m "name=.*dummy0" && expect_samples 1 m on=1 &&
	expect_samples 2 f__return "ret=0$"
'

test_expect_success 'a name is in the kernel, a module or else the target, also in a list' '
	modprobe dummy numdummies=1 &&
	test_when_finished "rmmod dummy" &&
	perf-bpf trace --json -o out --by func --probe "ksys_write,dummy_change_carrier" \
		--probe "kr:ksys_read" --probe "main,write" \
		--probe "t:syscalls:sys_enter_write*,!syscalls:sys_enter_writev" -- ./writer &&
	perf-bpf trace --dry-run --probe strlen ./writer 2>stderr &&
	expect_grep "probing the kernel.s .strlen.; .*exec=./writer;strlen" stderr &&
	expect_eq "$(jq -r "\"\(.by.func)=\(.count)\"" out |
		sort | paste -sd " ")" "ksys_read=1 ksys_write=5 main=1 sys_enter_write=5 write=5" &&
	perf-bpf list -v "kprobe:dummy_change_c*" >out &&
	expect_grep "^dummy_change_carrier .*\[function in dummy\]" out && expect_grep " new_carrier$" out
'

test_expect_success 'every function of one name is a site that the kernel accepts' '
	grep " t type_show$" /proc/kallsyms >symbols &&
	perf-bpf probe --no-inlines -D type_show >lines &&
	test "$(wc -l <lines)" -gt 1 &&
	expect_eq "$(wc -l <lines)" "$(wc -l <symbols)" &&
	head -n 2 lines >>/sys/kernel/tracing/kprobe_events &&
	echo "-:probe/type_show" >>/sys/kernel/tracing/kprobe_events &&
	if ! guest_has_dwarf; then
		expect_error "BTF does not say which" perf-bpf probe -D "type_show buf"
	fi
'

test_expect_success 'forbidden and freed code is refused, with the reason' '
	expect_error "blacklist" perf-bpf probe -D get_kprobe+0 &&
	expect_error "start-up code" perf-bpf probe -D start_kernel+0
'

test_expect_success 'a glob goes on without the functions that the kernel refuses' '
	perf-bpf record -e some.o --summary summary.json -- true 2>stderr &&
	expect_grep "strncat.* is not probed: .*notrace" stderr &&
	expect_summary s sites=1
'

test_expect_success 'with addresses hidden, functions still go by name' '
	echo 2 >/proc/sys/kernel/kptr_restrict &&
	test_when_finished "echo 0 >/proc/sys/kernel/kptr_restrict" &&
	perf-bpf probe -D "vfs_write count" >lines &&
	expect_grep -E " (vfs_write\+0|_s?text\+[0-9]+) count=%$ARG3_REG" lines
'

test_done
