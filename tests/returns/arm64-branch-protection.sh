#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: arm64
# test: arch ci
test_description='returns with pointer authentication, BTI and the veneers of linkers'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/probe.sh"
. "$SOURCE_DIR/tests/lib/returns.sh"

# With exceptions in the file, these get probes on their return instructions.
cat >throws.cc <<'EOF'
#include <cstdio>
#define OWN extern "C" __attribute__((noinline))
volatile long sink;
OWN long t_check(long n) { if (n % 2) throw n; sink = n; return 10 * sink; }
OWN long t_small(long n) { long r = t_check(n); sink = r; return r; }
OWN long t_large(long n) { volatile long room[600]; room[n] = t_check(n); return room[n] + 1; }
OWN long t_tail(long n) { sink = t_check(sink * 0); return t_small(n + 2); }
int main()
{
	for (long n = 0; n < 4; n++) {
		try { printf("%ld\n", t_large(n)); } catch (long) {}
		try { printf("%ld\n", t_tail(n)); } catch (long) {}
	}
}
EOF

for build in 'g++ -march=armv8-a' 'g++ -march=armv8.3-a' 'clang++ -march=armv8.3-a'; do
	test_expect_success "each return has its call, its result and its caller: $build" '
		$build -O2 -g -mbranch-protection=standard -o throws throws.cc &&
		objdump -d throws | expect_grep "$([[ $build == *8.3* ]] && echo retaa || echo autiasp)" - &&
		./throws >want &&
		perf-bpf trace --json -o out --probe "exec=./throws;t_[clt]*%return n r=\$retval \$caller" \
			-- ./throws >got 2>stderr &&
		test_cmp want got && expect_no_grep warning stderr &&
		expect_eq "$(jq -r ".fields | \"\(.func):\(.n):\(.r):\(.caller[:4])\"" out | xargs)" \
			"$(echo t_check:0:0:t_la t_large:0:1:main t_check:0:0:t_ta t_check:2:20:t_sm \
				t_tail:0:20:main t_check:0:0:t_ta t_check:2:20:t_la t_large:2:21:main \
				t_check:0:0:t_ta t_check:4:40:t_sm t_tail:2:40:main t_check:0:0:t_ta)"
	'
done

test_setup 'a program that returns by retaa' '
	build_workload plain -march=armv8.3-a -mbranch-protection=standard <<-\EOF
	#include <execinfo.h>
	asm(".type last, @function; last: paciasp; stp x29, x30, [sp, -16]!; mov x29, sp; bl traces;"
	    "ldp x29, x30, [sp], 16; cmp x0, 0; cset x0, ne; retaa; .size last, . - last");
	long last(long);
	volatile long sink;
	__attribute__((noipa)) long traces(long n) { void *frame; return sink = n + backtrace(&frame, 1); }
	int main(void) { return traces(1) + last(2) != 3; }
	EOF
'

test_expect_success 'samples have the return address without its signature, and whole call chains' '
	perf-bpf probe -x ./plain -D traces%return >line && expect_grep "^p" line &&
	for fields in "" "\$duration"; do
		perf-bpf record -g --probe "exec=./plain;traces%return $fields" -- ./plain &&
		perf script -F ip,sym >chains &&
		expect_eq "$(grep -m1 -A1 traces chains | awk "{ print \$2 }" | xargs)" "traces main" || return 1
	done
'

test_expect_success 'a result that the last instruction computes is missing, and not made up' '
	perf-bpf record --probe "exec=./plain;last%return r=\$retval:s64" -- ./plain 2>stderr &&
	expect_grep "warning: .*.r. may change just before a return" stderr &&
	expect_samples 1 last__return && expect_samples 0 last__return "r=3"
'

test_expect_success 'a tail call is followed through a veneer, and an erratum veneer is none' '
	cat >far.cc <<-\EOF &&
	#define OWN extern "C" __attribute__((noipa))
	OWN void raise_odd(long n) { if (n % 2) throw n; }
	asm(".section .far, \"ax\"; .globl away; .type away, @function; away: str x30, [sp, -16]!; bl nothing;"
	    "ldr x30, [sp], 16; ret; .size away, . - away; nothing: ret; .text");
	extern "C" long away(long), f_patched(long *);
	OWN long f_near(long n) { raise_odd(n); return away(n + 2); }
	asm(".text; .type f_patched, @function; f_patched: b 1f; 2: ret; .size f_patched, . - f_patched;"
	    "1: ldr x0, [x0]; b 2b");
	int main() { for (long n = 0; n < 4; n++) try { f_near(f_patched(&n)); } catch (long) {} }
	EOF
	for linker in bfd gold lld; do
		g++ -O2 -no-pie -fuse-ld=$linker -Wl,--section-start=.far=0x20000000 -o far far.cc &&
		expect_rows "./far;f_*%return" "2 f_near" "4 f_patched" -- ./far &&
		expect_no_grep warning stderr || return 1
	done
'

test_expect_success 'and through each form of PLT entry' '
	cat >lib.cc <<-\EOF &&
	extern "C" long inner(long n) { if (n % 2) throw n; return n; }
	extern "C" long outer(long n) { return inner(n + 2); }
	EOF
	for flags in -fuse-ld=bfd -fuse-ld=gold -fno-plt "-Wl,-z,force-bti,-z,pac-plt" \
		"-fuse-ld=lld -Wl,-z,force-bti,-z,pac-plt"; do
		g++ -O2 -shared -fPIC $flags -o lib.so lib.cc 2>linker &&
		perf-bpf probe -x ./lib.so --json -D outer%return >sites 2>stderr &&
		expect_no_grep warning stderr && expect_grep "inner+.*(for outer)" sites || return 1
	done
'

# Debian 12's C library has no BTI, so the guarded caller is a library of our own.
test_setup 'a program without BTI, and a library with it' '
	build_workload libguarded.so -shared -fPIC -nostdlib -mbranch-protection=standard <<-\EOF &&
	long each(long (*fn)(long), long n) { return fn(n) + 1; }
	long empty(long n) { return n; }
	EOF
	build_workload bare -L. -lguarded -Wl,-rpath,"$PWD" <<-\EOF
	#define FUNCTION(name, code) long name(long); \
		asm(".text; .globl " #name "; .type " #name ", @function;" #name ":" code "; .size " #name ", . - " #name);
	FUNCTION(b_direct, "ret")
	FUNCTION(b_empty, "ret")
	FUNCTION(b_test, "cbz x0, 1f; add x0, x0, 1; 1: ret")
	FUNCTION(b_switch, "cmp x0, 1; b.hi 1f; adr x1, 2f; ldrb w1, [x1, x0]; adr x2, 1f;"
			   "add x1, x2, w1, sxtb 2; br x1; 1: nop; ret; 2: .byte 0, 1, 0, 0")
	long each(long (*fn)(long), long n), empty(long);
	int main(void) { return b_direct(each(b_empty, 0) + each(b_test, 0) + each(b_switch, 1) + each(empty, 0)) != 5; }
	EOF
'

test_expect_success 'a return is not emulated straight after an indirect branch' '
	for point in b_empty b_empty%return b_switch+32; do
		expect_error "kills a caller that uses BTI" perf-bpf record -x ./bare --probe $point -- ./bare ||
			return 1
	done &&
	expect_error "b_test+8 cannot be probed together with b_test+0" \
		perf-bpf record -x ./bare --probe b_test --probe b_test+8 -- ./bare
'

test_expect_success 'all else is safe beside BTI, including the guarded branches themselves' '
	expect_rows "./bare;b_*" "1 b_direct" "1 b_test" "1 b_switch" -- ./bare &&
	expect_grep "warning: b_empty+0 cannot be probed" stderr &&
	call=$(objdump -d libguarded.so | awk "\$3 == \"blr\" { print \"0x\" \$1 }" | tr -d :) &&
	perf-bpf record --probe "exec=./bare;one=b_test+8" -x ./libguarded.so --probe empty \
		--probe empty%return --probe two=empty+4 --probe "call=$call" -- ./bare &&
	expect_samples 1 one && expect_samples 1 empty__return && expect_samples 1 two && expect_samples 4 call
'

test_done
