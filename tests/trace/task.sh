#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016 # These are perf-bpf's variables.
test_description='the values of the task, :path, :argv and :syscall'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/task.sh"

test_setup 'build_files && build_calls && build_words'

trace() {
	perf-bpf trace --json -o out --summary summary.json "$@"
}

test_expect_success 'the user, the group, the parent and the cgroup are those that the process is told' '
	build_workload ids <<-\EOF &&
	#include <unistd.h>
	__attribute__((noipa)) void f(int u, int g, int p) { }
	int main(void) { if (!setgid(12) && !setuid(4000000000)) f(getuid(), getgid(), getppid()); }
	EOF
	for prefix in env "unshare -pf --mount-proc"; do
		$prefix perf-bpf trace --json -o out -x ./ids --probe "f uid \$gid ppid p cgroup" \
			--filter "uid == 4000000000 && \$ppid == p && \$cgroup ~ \"/*\"" -- sh -c "./ids; :" &&
		expect_eq "$(fields "[.uid, .gid, .ppid == .p, .cgroup]")" \
			"[4000000000,12,true,\"$(sed -n "s/^0:://p" /proc/self/cgroup | grep . || echo /)\"]" ||
			return 1
	done
'

test_expect_success '$now is on the clock of the samples' '
	for clock in monotonic realtime; do
		trace -k $clock -x ./calls --probe "first now" -- ./calls &&
		expect_eq "$(jq "select(.fields) | .time_ns - .fields.now | . > -1000 and . < 1e8" out)" true ||
			return 1
	done &&
	perf-bpf record -x ./calls --probe "first now" -- ./calls &&
	perf evlist -v | expect_grep "clockid: 1" - &&
	expect_error "cannot tell the time on that clock" \
		trace -k monotonic_raw -x ./calls --probe "first now" -- ./calls
'

test_expect_success '$errno is that of the thread, however the program is linked' '
	for cc in gcc musl-gcc; do
		WORKLOAD_CC=$cc build_workload libother.so -shared -fPIC <<<"void other(int want) { asm(\"nop\"); }" &&
		WORKLOAD_CC=$cc build_errors shared -Wl,--no-as-needed,-rpath,"$PWD" -L. -lother &&
		WORKLOAD_CC=$cc build_errors fixed -no-pie &&
		WORKLOAD_CC=$cc build_errors static -static &&
		trace --probe "exec=./shared;a=fail want:errno errno" --probe "exec=./fixed;b=fail want:errno errno" \
			--probe "exec=./static;c=fail want:errno errno" \
			--probe "exec=./libother.so;other%return want:errno \$errno" -- \
			sh -c "./shared; ./fixed; ./static" &&
		expect_wanted 8 errno || return 1
	done
'

test_expect_success '$errno at the return of a function of the C library' '
	trace -x libc --probe "open%return \$arg1:string" --filter "\$retval:s32 < 0 && \$errno != ENOENT" \
		-- sh -c "cat absent calls.c calls/x >/dev/null 2>&1; :" &&
	expect_eq "$(fields "[.arg1, .errno]")" "[\"calls/x\",\"ENOTDIR\"]"
'

test_expect_success '$errno is refused or fails where it cannot be found' '
	build_errors static -static -s && build_errors shared &&
	entry=$(readelf -h static | awk "/Entry/ { print \$4 }") &&
	expect_error "has no symbol __errno_location" \
		trace -x ./static --probe "$(printf %#x $(($entry - 0x400000))) \$errno" -- ./static &&
	mkdir lib && python3 - /usr/lib/$MULTIARCH/libc.so.6 <<-\EOF &&
	import sys
	image = bytearray(open(sys.argv[1], "rb").read())
	image[image.index(b"\x14\0\0\0\x03\0\0\0GNU\0") + 12] ^= 1
	open("lib/libc.so.6", "wb").write(image)
	EOF
	echo "LD_LIBRARY_PATH=\$PWD/\$1 ./shared" >run &&
	trace -x ./shared --probe "fail \$errno" -- sh run lib &&
	expect_summary fail hits=2 failed_reads=2
'

test_expect_success '$caller is the return address at an entry, a line, a marker and a return' '
	expect_user_callers
'

test_expect_success '$caller is right at an entry whose probe has moved past a change of the stack' '
	perf-bpf trace --dry-run -x ./calls --probe "first caller" -- ./calls >sites 2>&1 &&
	expect_grep " moved " sites &&
	trace -x ./calls --probe "first%return caller" -- ./calls && want=$(fields .caller) &&
	trace -x ./calls --probe "first caller" -- ./calls &&
	expect_eq "$(fields .caller | grep main)" "$want"
'

test_expect_success '$caller names the function that calls, or that an instance is inlined in' '
	trace -x ./calls --probe "callee,inlined,leave caller" -- ./calls &&
	expect_eq "$(fields ".caller | sub(\"[+].*\"; \"\")" | xargs)" "first second second second" &&
	expect_error "nothing calls that function" trace -x ./calls --probe "_start \$caller" -- ./calls
'

test_expect_success 'the path of a descriptor is what /proc shows' '
	trace -x ./files --probe "show want:string got=fd:path raw=\$arg1:path same=want:path" -- ./files &&
	expect_wanted $NR_FILES got raw same &&
	expect_summary show failed_reads=0
'

test_expect_success 'a path that is too long or too deep is marked, and a closed descriptor has none' '
	trace -x ./files --probe "odd fd:path" -- ./files &&
	fields "[(.fd | length), .fd[:5], .fd[-3:], .fd__cut]" >actual &&
	test_cmp - actual <<-\EOF &&
	[4095,"/aaaa","aaa",true]
	[123,".../k","s/t",true]
	[3,"/in","/in",null]
	[0,null,null,null]
	[0,null,null,null]
	[0,null,null,null]
	EOF
	expect_summary odd hits=6 failed_reads=3
'

test_expect_success 'paths in filters and in tables, and kept from the entry' '
	trace -x ./files --probe "show%return got=fd:path want:string" \
		--filter "got ~ \"*(deleted)\" || got == /dev/null" -- ./files &&
	expect_wanted 5 got &&
	trace -x ./files --probe "show" --filter "fd:path == (want)" --probe "odd" \
		--filter "fd:path !~ \"/a*\"" --count -- ./files 2>stderr &&
	expect_summary show hits=$NR_FILES kept=$((NR_FILES - 1)) &&
	expect_summary odd kept=1 &&
	expect_grep "could not" stderr &&
	perf-bpf trace -x ./files --probe show --by fd:path --filter "fd:path ~ \"/*\"" -- ./files >table &&
	expect_eq "$(awk "\$1 == 2 { print \$2 }" table | sort | xargs)" "/ /dev/null"
'

test_expect_success 'a list ends at a null pointer or at its count, and is marked if it is cut' '
	trace -x ./words --probe "run argv:argv two=argv:string[2]" -- ./words &&
	fields "[.argv[:5][]?[:3]] + [(.argv | length), .argv__cut, (.two | length)]" >actual &&
	test_cmp - actual <<-\EOF &&
	["cc","-o","a b","","far",5,null,2]
	[0,null,0]
	[0,null,0]
	["goo",1,true,1]
	["w","w","w","w","w",128,null,2]
	["w","w","w","w","w",128,true,2]
	["x","yyy",2,true,2]
	EOF
	expect_summary run hits=7 failed_reads=1
'

test_expect_success 'a filter sees a list as words with blanks between them' '
	trace -x ./words --probe "a=run" --filter "argv:argv == \"cc -o a b  far\"" \
		--probe "b=run%return" --filter "argv:argv ~ \"*o a*r\"" \
		--probe "c=run" --filter "argv:argv ~ \"x yy*\" || argv:argv == \"\"" -- ./words &&
	expect_eq "$(jq -r "select(.fields) | .event" out | sed "s/.*://" | xargs)" "a b__return c c"
'

test_expect_success '$cmdline has the arguments, in a field, a filter and a key' '
	trace -x ./calls --probe "main cmdline" --filter "cmdline ~ \"*s a b  c\" && cmdline != ./calls" -- \
		sh -c "./calls; ./calls \"a b\" \"\" c; ./calls c" &&
	expect_eq "$(jq -c .fields.cmdline out)" "[\"./calls\",\"a b\",\"\",\"c\"]" &&
	trace -x ./calls --probe main --by cmdline -- \
		sh -c "./calls 1; ./calls 1; ./calls $(printf %05000d 0)" &&
	expect_eq "$(jq -c "[.count, .by.cmdline[1][:2], .cut]" out | xargs)" "[2,1,null] [1,00,[cmdline]]"
'

test_expect_success 'a C program gets them by name, and perf prints them' '
	build_bpf prog <<-\EOF &&
	struct args { char path[16]; long uid; };
	SEC("exec=./files;show path=fd:path uid=$uid $caller $errno n=fd:syscall")
	int show(void *ctx, struct args *args) { return !args->uid && args->path[1] == 100; }
	EOF
	perf-bpf record -e prog.o -- ./files &&
	expect_samples 2 show "path=\"/dev/null\" uid=0 caller=judge\+[0-9]+ errno=[0-9A-Z]+ n=900$" &&
	perf-bpf record -x libc --probe "execve \$arg2:argv" --probe "syscall \$arg1:syscall" -- \
		sh -c "./files \"a b\"; :" &&
	expect_samples 1 execve "arg2=\[\"./files\",\"a b\"\]$" &&
	expect_samples 1 syscall "arg1=pidfd_open$"
'

test_expect_success 'a value of the wrong type is refused' '
	expect_error "which has no path" trace -x ./words --probe "run argv:path" -- ./words &&
	expect_error "is not a list of pointers" trace -x ./files --probe "show want:argv" -- ./files
'

test_done
