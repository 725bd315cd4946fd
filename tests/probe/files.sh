#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='finding programs, libraries and their debug files'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/probe.sh"

# path_of OPTION...: the file that `perf-bpf probe` chooses.
path_of() {
	perf-bpf probe --json "$@" 2>stderr | jq -er '.[0].path'
}

libc=$(realpath "/lib/$MULTIARCH/libc.so.6")

test_expect_success 'a library has several names' '
	for name in c libc libc.so libc.so.6 /lib64/libc.so.6; do
		expect_eq "$(path_of -x $name -D write)" "$libc" || return 1
	done &&
	expect_grep "notice: there is no ./lib64/libc.so.6" stderr &&
	expect_error "No such file" perf-bpf probe -x /opt/nowhere/libc.so.6 -D write &&
	expect_error "no program or library" perf-bpf probe -x libnowhere -D write
'

test_setup '
	build_workload prog <<-\EOF &&
	static __attribute__((noipa)) int work(int amount) { return amount; }
	int main(void) { return work(0) + work(0); }
	EOF
	gcc -O0 -g -o rebuilt prog.c
'

test_expect_success 'a program is found in PATH, but two of one name are not guessed between' '
	mkdir bin && cp prog bin/tool &&
	expect_eq "$(PATH=$PWD/bin:$PATH path_of -x tool -D work)" "$PWD/bin/tool" &&
	cp prog tool &&
	PATH=$PWD/bin:$PATH expect_error "any of 2 files" perf-bpf probe -x tool -D work &&
	expect_grep -F "$PWD/bin/tool" stderr
'

test_expect_success 'nor are two versions of a library' '
	mkdir lib && cp prog lib/libtwo.so.1 && cp prog lib/libtwo.so.2 && cp prog lib/libtwo-extra.so &&
	LD_LIBRARY_PATH=$PWD/lib expect_error "any of 2 files" perf-bpf probe -x libtwo -D work &&
	expect_eq "$(LD_LIBRARY_PATH=$PWD/lib path_of -x libtwo.so.2 -D work)" "$PWD/lib/libtwo.so.2"
'

test_expect_success 'a path may hold blanks and a hash' '
	cp prog "my #1 prog" &&
	record_probes "./my #1 prog" work -- "./my #1 prog" &&
	expect_samples 2 work
'

# build_linked STYLE: ./linked, stripped, with that style of build ID and a link to ./linked.debug.
build_linked() {
	gcc -O2 -g -Wl,--build-id="$1" -o linked prog.c && objcopy --only-keep-debug linked linked.debug &&
		objcopy --strip-all --add-gnu-debuglink=linked.debug linked
}

build_id() {
	readelf -n "$1" | sed -n 's/.*Build ID: //p'
}

test_expect_success 'a debug file is found by its link, with or without a build ID' '
	for id in none sha1; do
		build_linked $id &&
		record_probes ./linked "work amount" -- ./linked &&
		expect_fields work amount=0 amount=0 || return 1
	done &&
	expect_error "only debug information" perf-bpf probe -x ./linked.debug -D work
'

test_expect_success 'or by build ID' '
	build_linked sha1 && id=$(build_id linked) &&
	mkdir -p debug/.build-id/${id:0:2} &&
	mv linked.debug debug/.build-id/${id:0:2}/${id:2}.debug &&
	expect_error "no function" perf-bpf probe -x ./linked -D work &&
	unshare -m sh -c "mount --bind debug /usr/lib/debug && perf-bpf probe -x ./linked -D work amount" >out &&
	expect_grep "amount=%$ARG1_REG:s32" out
'

test_expect_success 'or from a debuginfod server' '
	build_linked sha1 && id=$(build_id linked) &&
	perf-bpf probe -x ./linked -D "work amount" >out &&
	mkdir -p server/buildid/$id &&
	mv linked.debug server/buildid/$id/debuginfo &&
	DEBUGINFOD_URLS=file://$PWD/server perf-bpf probe -x ./linked -D "work amount" | test_cmp out -
'

test_expect_success 'a stale one is ignored, and named' '
	build_linked sha1 &&
	objcopy --only-keep-debug rebuilt linked.debug &&
	expect_error "no function" perf-bpf probe -x ./linked -D work &&
	expect_grep "stale debug file .*linked.debug" stderr
'

test_expect_success 'symbols come from .gnu_debugdata' '
	objcopy --only-keep-debug prog mini && strip --strip-debug mini && xz mini &&
	objcopy --strip-all --add-section .gnu_debugdata=mini.xz prog packed &&
	record_probes ./packed work -- ./packed &&
	expect_samples 2 work
'

test_setup 'a program that waits, and then works' '
	build_workload waiter <<-\EOF &&
	#include <stdio.h>
	__attribute__((noipa)) int work(int amount) { return amount; }
	int main(int argc, char **argv)
	{
		fclose(fopen("ready", "w"));
		fclose(fopen("go", "r"));
		return work(1) + work(2) - 3;
	}
	EOF
	mkfifo go
'

# record_waiter PID FILE: lets it go once the probe is there.
record_waiter() {
	build_probes probes "exec=$2" 'work amount' &&
		perf-bpf record -e probes.o -p "$1" -- \
			sh -c ": >go; while [ -e /proc/$1/exe ]; do sleep 0.02; done" && return
	kill "$1"
	return 1
}

test_expect_success 'a process keeps the file that it mapped when another takes its place' '
	cp waiter replaced &&
	{ ./replaced & } && pid=$! &&
	wait_until test -e ready && rm ready &&
	cp rebuilt new && mv new replaced &&
	record_waiter $pid ./replaced &&
	expect_fields work amount=1 amount=2
'

test_expect_success 'a path means what it does in the mount namespace of the process' '
	mkdir private && cp rebuilt private/app &&
	{ unshare -m sh -c "mount -t tmpfs none private && cp waiter private/real &&
		ln -s $PWD/private/real private/app && exec private/app" & } && pid=$! &&
	wait_until test -e ready &&
	path=$(path_of -p $pid -x real -D work || echo none) &&
	record_waiter $pid "$PWD/private/app" &&
	expect_eq "$path" "$PWD/private/real" &&
	expect_fields work amount=1 amount=2
'

test_expect_success 'what is not a program is named for what it is' '
	printf "#!/bin/sh\n" >script && : >empty && gcc -c prog.c && head -c 3000 prog >short &&
	expect_error "a script" perf-bpf probe -x ./script -F &&
	expect_error "not an ELF file" perf-bpf probe -x ./empty -F &&
	expect_error "neither a program" perf-bpf probe -x ./prog.o -F &&
	expect_error "truncated" perf-bpf probe -x ./short -F &&
	expect_error "not a regular file" perf-bpf probe -x ./go -F &&
	mkdir bin && expect_error "not a regular file" perf-bpf probe -x ./bin -F &&
	expect_error "not a vmlinux" perf-bpf probe -k ./prog -F &&
	expect_error "not a kernel module" perf-bpf probe -m ./prog -F
'

test_expect_success 'a module file may be compressed, and is known by the name inside it' '
	gcc -O2 -g -c -x c -o renamed.ko - <<-\EOF &&
	static const char name[] __attribute__((section(".modinfo"), used)) = "name=my_mod";
	int first(void) { return 0; }
	__attribute__((section(".text.other"))) int second(int a, int b) { return b; }
	EOF
	gzip -k renamed.ko && xz -k renamed.ko && zstd -q renamed.ko &&
	for file in renamed.ko{,.gz,.xz,.zst}; do
		expect_eq "$(perf-bpf probe -m $file -D "second b")" "p:probe/second my_mod:second+0 b=%$ARG2_REG:s32" || return 1
	done &&
	for file in renamed.ko{.gz,.xz,.zst}; do
		truncate -s 200 $file &&
		expect_error "data is damaged" perf-bpf probe -m $file -F || return 1
	done
'

test_expect_success 'a damaged file gives an answer or an error' '
	build_workload whole -g0 -shared -fPIC <<-\EOF &&
	#include <sys/sdt.h>
	int level;
	static int one(void) { STAP_PROBE1(p, m, level); return 1; }
	static void *pick(void) { return one; }
	int f(void) __attribute__((ifunc("pick")));
	EOF
	python3 - <<-\EOF
	import os, random, subprocess
	random.seed(int(os.environ.get("TEST_SEED", 1)))
	whole = open("whole", "rb").read()
	used = [i for i in range(len(whole)) if any(whole[i & ~7:(i & ~7) + 8])]
	statuses = set()
	for i in range(300):
	    data = bytearray(whole)
	    for at in random.sample(used, 12):
	        data[at] = random.choice([0, 1, 0x7f, 0xff, random.randrange(256)])
	    open("damaged", "wb").write(data)
	    query = random.choice([["-F"], ["-D", "f @level"], ["-D", "%p:m $params"], ["-D", "*"], ["-D", "g"]])
	    status = subprocess.run(["perf-bpf", "probe", "-x", "./damaged"] + query, capture_output=True, timeout=20).returncode
	    assert status in (0, 125), (i, query, status)
	    statuses.add(status)
	assert statuses == {0, 125}
	EOF
'

test_done
