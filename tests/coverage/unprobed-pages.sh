#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: arch
test_description='a process that does not run the probed pages is named, with the reason'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/pages.sh"

test_setup '
	write_caller &&
	gcc -O2 -c caller.c &&
	build_library v1/libf.so.1 1 &&
	build_library v2/libf.so.1 2 &&
	gcc -o plain caller.o v1/libf.so.1 -Wl,-rpath,"$PWD/v1" &&
	echo "long f(long x) { return x; }" >f.c &&

	# Like a loader of huge pages, it puts an anonymous copy over f before main() runs.
	build_remap
'

test_expect_success 'another copy of the library' '
	count --probe "exec=v2/libf.so.1;f" -- ./plain &&
	expect_summary f hits=0 &&
	expect_gap other_copy "\(.plain.\) runs .$PWD/v1/libf.so.1., another copy"
'

test_expect_success 'half of the processes, however short their lives' '
	count --probe "exec=v1/libf.so.1;f" -- \
		sh -c "for i in 1 2 3; do ./plain; LD_LIBRARY_PATH=v2 ./plain; done" &&
	expect_summary f hits=30 &&
	expect_gap other_copy "like 2 others, runs .$PWD/v2/libf.so.1"
'

test_expect_success 'a child that a running process starts later' '
	start_waiting bash -c "touch \$0 && until test -e go; do sleep 0.02; done; LD_LIBRARY_PATH=v2 ./plain child; true" &&
	count_waiting -p $pids --probe "exec=v1/libf.so.1;f" &&
	expect_gap other_copy "\(.plain.\) runs .$PWD/v2/libf.so.1"
'

test_expect_success 'an upgrade during the run' '
	cp -r v1 live &&
	LD_LIBRARY_PATH=live count --probe "exec=libf;f" -- \
		sh -c "./plain && cp v2/libf.so.1 new && mv new live/libf.so.1 && ./plain" &&
	expect_summary f hits=10 &&
	expect_gap replaced "another version of .$PWD/live/libf.so.1"
'

test_expect_success 'a static program, even a stripped one' '
	gcc -static -s -o static caller.o f.c &&
	count --probe "exec=libc;f=alarm" -- sh -c "./plain && ./static" &&
	expect_summary f hits=1 &&
	expect_gap static "\(.static.\) is statically linked" &&
	count --probe "exec=libc;f=write" -- busybox echo &&
	expect_gap static busybox
'

test_expect_success 'a library that is linked in, or whose function another library takes over' '
	gcc -o built-in caller.o f.c &&
	count --probe "exec=v1/libf.so.1;f" -- ./built-in &&
	expect_gap own_function "another .f. in .$PWD/built-in" &&
	count --probe "exec=libc;f=malloc" -- env LD_PRELOAD=libjemalloc.so.2 ./plain &&
	expect_gap own_function "another .malloc. in .*libjemalloc" &&
	count --probe "exec=libc;f=*" -- env LD_PRELOAD=libjemalloc.so.2 ./plain &&
	expect_grep "another .free. in .*libjemalloc.*, with [0-9]* more like it" stderr
'

# No 32-bit C library is at hand for arm64; guest/coverage/unprobed-pages.sh does without one.
only_on x86 test_expect_success 'a 32-bit program' '
	gcc -m32 -o narrow caller.c f.c &&
	count --probe "exec=libc;f=alarm" -- ./narrow &&
	expect_summary f hits=0 &&
	expect_gap 32_bit "\(.narrow.\) is a 32-bit program" &&
	start_waiting ./narrow &&
	start_waiting ./plain &&
	count_waiting -p $pids --probe "exec=libc;f=fflush" &&
	expect_summary f hits=1 &&
	expect_gap 32_bit "\(.narrow.\) is a 32-bit program" &&
	expect_error "not a 64-bit" perf-bpf trace --probe "exec=./narrow;f" -- ./narrow
'

test_expect_success 'code that is linked writable' '
	clang -O2 -static -fuse-ld=lld -Wl,--omagic -o writable caller.o f.c &&
	count --probe "exec=./writable;f" -- ./writable &&
	expect_summary f hits=0 &&
	expect_gap writable "maps the code of .$PWD/writable. writable"
'

test_expect_success 'code that becomes writable loses its hits only if it was so before the run' '
	build_workload patcher -DPAGE=$(getconf PAGESIZE) caller.o <<-\EOF &&
	#include <sys/mman.h>
	__attribute__((aligned(PAGE))) long f(long x) { asm("nop"); return x; }
	__attribute__((constructor)) static void unprotect(void)
	{
		mprotect(f, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC);
	}
	EOF
	count --probe "exec=./patcher;f" -- ./patcher &&
	expect_hits 10 &&
	start_waiting ./patcher &&
	count_waiting -p $pids --probe "exec=./patcher;f" &&
	expect_summary f hits=0 &&
	expect_gap writable writable $waiting
'

test_expect_success 'code that was remapped before the run' '
	start_waiting ./remap &&
	count_waiting -p $pids --probe "exec=./remap;f" &&
	expect_summary f hits=0 &&
	expect_gap remapped "huge pages" $waiting
'

test_expect_success 'a death at a copied breakpoint is explained' '
	test_expect_code 133 count --probe "exec=./remap;f" -- ./remap &&
	expect_gap remapped "dies of SIGTRAP" &&
	expect_grep "the command died of SIGTRAP" stderr &&
	count --probe "exec=./remap;f" -- sh -c "./remap; true" &&
	expect_gap remapped "dies of SIGTRAP"
'

test_expect_success 'a copied breakpoint that has not been reached yet is taken out' '
	expect_copy_mended
'

test_expect_success "node's option for that copy is refused before the command runs" '
	expect_error "can then die of SIGTRAP" perf-bpf trace --probe "exec=./remap;f" -- ./remap --use-largepages=on &&
	NODE_OPTIONS=--use-largepages=silent expect_error "can then die of SIGTRAP" \
		perf-bpf trace --probe "exec=./remap;f" -- ./remap &&
	echo "./remap --use-largepages=on" >start.sh &&
	expect_error "can then die of SIGTRAP" perf-bpf trace --probe "exec=./remap;f" -- sh start.sh &&
	NODE_OPTIONS=--use-largepages=on count --probe "exec=libf;f" -- ./plain &&
	expect_hits 10
'

test_expect_success 'a file that nothing ran draws a notice' '
	count --probe "exec=v2/libf.so.1;f" -- true &&
	expect_grep "^notice: .*no process of the target was seen to run" stderr
'

test_expect_success 'programs that run the probed pages draw nothing' '
	count --probe "exec=libc;f=getppid" -- sh -c "
		python3 -c \"import ctypes, ssl, sqlite3\" && ls / | sort && perl -MPOSIX -e \"fork and wait\"" &&
	expect_quiet &&
	expect_eq "$(jq -c .gaps summary.json)" null
'

test_expect_success 'nor does a library that is unloaded, and whose place is used again' '
	build_workload reload <<-\EOF &&
	#include <dlfcn.h>
	int main(void)
	{
		for (int i = 0; i < 10; i++) {
			void *library = dlopen("v1/libf.so.1", RTLD_NOW);

			((long (*)(long))dlsym(library, "f"))(i);
			dlclose(library);
			dlclose(dlopen("libz.so.1", RTLD_NOW));
		}
	}
	EOF
	count --probe "exec=v1/libf.so.1;f" -- ./reload &&
	expect_hits 10
'

test_expect_success 'a command that leaves a daemon behind draws a notice' '
	rm -f go ready &&
	count --probe "exec=libf;f" -- \
		sh -c "setsid -f ./plain ready >results && until test -e ready; do sleep 0.02; done" &&
	daemon=$(sed -n "s/^notice: .*left process \([0-9]*\) (.plain.) running.*/\1/p" stderr) &&
	expect_eq "$(readlink /proc/$daemon/exe)" "$PWD/plain" &&
	kill $daemon &&
	expect_no_probes
'

test_done
