#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: arch ci
test_description='profile: stacks through code that has no call frame information, or misleading one'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/profile.sh"

write_workload_header

case $TEST_ARCH in
x86) FLAGS=-fomit-frame-pointer ;;
arm64) FLAGS='-fomit-frame-pointer -mbranch-protection=standard' ;;
esac

# The vDSO faults where it stores the time, and poke() on a page that the handler then unlocks.
test_setup '
	build_workload w $FLAGS <<-\EOF
	#include "work.h"
	#include <signal.h>
	static char *page(int rights) { return mmap(0, 4096, rights, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); }
	static char *locked;
	FRAME void handler(int signal) { fault(); mprotect(locked, 4096, 3); }
	FRAME void poke(char *byte) { *byte = 1; }
	FRAME void interrupted(void) { poke(locked = page(0)); }
	FRAME void timed(void) { clock_gettime(CLOCK_MONOTONIC, (void *)page(3)); }
	FRAME void inner(void) { for (int i = 0; i < 10; i++) { interrupted(); timed(); } }
	FRAME void outer(void) { inner(); }
	int main(void) { signal(SIGSEGV, handler); outer(); }
	EOF
'

expect_all_of_w() {
	expect_eq "$(weight ";$MAIN;outer;inner;interrupted;poke;$SIGRETURN;handler;touch$")" 10 &&
	expect_between 10 "$(weight ";$MAIN;outer;inner;timed;[_a-z]*clock_gettime[^;]*;[^;]+")" 15
}

test_expect_success 'a signal in a leaf, and the vDSO' '
	faults ./w && expect_all_of_w && expect_whole 100
'

test_expect_success 'the same below return probes, in BPF and in user space' '
	build_bpf returns <<-\EOF &&
	SEC("exec=./w;a=outer%return") int a(void *ctx) { return 0; }
	SEC("exec=./w;b=inner%return") int b(void *ctx) { return 0; }
	SEC("exec=./w;c=poke%return") int c(void *ctx) { return 0; }
	EOF
	for launcher in "" env; do
		perf-bpf record -e returns.o -e page-faults:u -c 1 --call-graph bpf $launcher ./w 2>stderr &&
		expect_grep "whole, 0 cut$" stderr &&
		fold_perf_data &&
		expect_eq "$(weight ";$MAIN;outer;inner;interrupted;poke;[^;]*;handler;touch$")" 10 || return 1
	done
'

# Debian 13's C library for arm64 signs its return addresses. Debian 12's perf misreads such CFI.
test_expect_success 'perf finds the callers from a copy of the stack' '
	build_workload plain <w.c &&
	perf-bpf record -N -e page-faults:u -c 1 --call-graph dwarf,1024 ./plain &&
	fold_perf_data &&
	expect_eq "$(weight ";${MAIN#_start;};outer;inner;interrupted;poke$")" 20
'

# On arm64, perf restores the caller of a leaf from the link register.
only_on arm64 test_expect_success 'perf finds the caller of a leaf with -g' '
	build_workload framed -mbranch-protection=standard <w.c &&
	perf-bpf record -N -e page-faults:u -c 1 -g ./framed &&
	fold_perf_data &&
	expect_eq "$(weight ";main;outer;inner;interrupted;poke$")" 20
'

test_setup 'a Go program' '
	cat >main.go <<-\EOF
	package main

	import "syscall"

	//go:noinline
	func touch(page []byte) { page[0] = 1 }

	//go:noinline
	func large(page []byte) byte { var bytes [5000]byte; bytes[len(page)%7] = 1; touch(page); return bytes[1] }

	//go:noinline
	func work(done chan bool) {
		for i := 0; i < 100; i++ {
			page, _ := syscall.Mmap(-1, 0, 4096, 3, syscall.MAP_PRIVATE|syscall.MAP_ANON)
			large(page)
		}
		done <- true
	}

	func main() { done := make(chan bool); go work(done); <-done }
	EOF
'

for flags in '' -w; do
	test_expect_success "Go${flags:+, without DWARF}" '
		go build -ldflags "$flags" -o goes main.go &&
		faults ./goes &&
		expect_eq "$(weight "^goes;runtime.goexit[^;]*;main.main.func1;main.work;main.large;main.touch$")" 100
	'
done

# The leaves store to their first argument. The second then jumps through a register.
only_on arm64 test_expect_success "a frame record that is itself the CFA, as in libffi's calls" '
	build_workload foreign <<-\EOF &&
	#include "work.h"
	asm(".text; .type call_out, @function; call_out: .cfi_startproc; stp x29, x30, [x1]; mov x29, x1;"
	    ".cfi_def_cfa x29, 0; .cfi_offset x29, 0; .cfi_offset x30, 8; blr x0; ldp x29, x30, [x29];"
	    "ret; .cfi_endproc; .size call_out, . - call_out");
	void call_out(void (*fn)(void), void *record);
	FRAME void callee(void) { fault(); }
	FRAME void prepare(int size) { call_out(callee, __builtin_alloca(size)); asm(""); }
	int main(int argc, char **argv) { prepare(64 * argc); }
	EOF
	faults ./foreign &&
	expect_eq "$(weight "^foreign;$MAIN;prepare;call_out;callee;touch$")" 1
'

only_on arm64 test_expect_success 'a JIT leaf has its caller, or its stack does not count as whole' '
	build_workload jit <<-\EOF &&
	#include "work.h"
	#include <string.h>
	static const unsigned body[] = {
		0x3900001f, 0xd65f03c0,			/* strb wzr, [x0]; ret */
		0xaa1e03e1, 0x3900001f, 0xd61f0020,	/* mov x1, x30; strb wzr, [x0]; br x1 */
		0xa9be7bfd, 0x910003fd, 0x3900001f,	/* a frame with its record at the bottom; strb */
		0xa8c27bfd, 0xd65f03c0,
	};
	static void *page(int rights) { return mmap(0, 4096, rights, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); }
	FRAME void run(unsigned *code) { ((void (*)(void *))code)(page(3)); }
	FRAME void plain(unsigned *code) { run(code); }
	FRAME void unclear(unsigned *code) { run(code + 2); }
	FRAME void framed(unsigned *code) { run(code + 5); }
	int main(void)
	{
		unsigned *code = memcpy(page(7), body, sizeof(body));

		__builtin___clear_cache(code, code + sizeof(body));
		plain(code);
		unclear(code);
		framed(code);
	}
	EOF
	faults ./jit 2>stderr &&
	expect_eq "$(weight "^jit;$MAIN;(plain|framed);run;[^;]+$")" 2 &&
	expect_eq "$(weight "^jit;[[]truncated[]];$MAIN;unclear;[^;]+$") $(total truncated)" "1 1" &&
	expect_grep "1 samples cut at .a leaf without a table, whose caller may be missing" stderr
'

test_done
