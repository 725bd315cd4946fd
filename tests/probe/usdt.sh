#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: arch
test_description='USDT markers'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/probe.sh"

cat >marked.c <<-\EOF
#define _SDT_HAS_SEMAPHORES 1
#include <sys/sdt.h>
#define SEMAPHORE __attribute__((section(".probes"), used)) volatile unsigned short
SEMAPHORE app_forms_semaphore, app_twice_semaphore, app_guarded_semaphore, app_real_semaphore;
signed char small = -9;
__attribute__((noinline)) void forms(long *p, int *table, long i, const char *s)
{
	STAP_PROBE6(app, forms, *p, table[i], small, -5, s, (unsigned char)i);
}
__attribute__((noinline)) void first(int n) { STAP_PROBE1(app, twice, n); }
__attribute__((noinline)) void second(unsigned long n) { STAP_PROBE2(app, twice, n, 1); }
int main(int argc, char **argv)
{
	long value = -1234567890123;
	int table[] = { 10, 20, -30 };
	small -= argc;
	forms(&value, table, argc + 1, "text");
	first(-argc);
	second(5000000000 + argc);
	if (app_guarded_semaphore)
		STAP_PROBE1(app, guarded, argc);
#ifdef __aarch64__
	__asm__(STAP_PROBE_ASM(app, real, 8f@d0 -4@3));
#else
	__asm__(STAP_PROBE_ASM(app, real, 8f@%xmm0 -4@$3));
#endif
}
EOF

# Otherwise gcc gives "small" by a label of its own on arm64; a later case is about those.
named=$(per_arch "" " -fno-section-anchors")
for compiler in 'gcc -O0' "gcc -O2$named" "gcc -O2 -no-pie -fno-pie$named" \
	'clang -O2 -fuse-ld=lld -Wl,-z,separate-loadable-segments'; do
	test_expect_success "each site has its own operands, with $compiler" '
		$compiler -o marked marked.c &&
		record_probes ./marked "%app:forms \$arg1 \$arg2 \$arg3 \$arg4 \$arg5:string \$arg6" \
			"%twice \$arg1" "g=%sdt_app:guarded \$params" -- sh -c ./marked &&
		expect_fields forms "arg1=-1234567890123 arg2=-30 arg3=-10 arg4=-5 arg5=\"text\" arg6=2" &&
		expect_fields twice arg1=-1 arg1=5000000001 &&
		expect_fields g arg1=1 &&
		expect_no_grep semaphore stderr
	'
done

test_expect_success 'a semaphore that the kernel would raise in the wrong place draws a warning' '
	clang -O2 -fuse-ld=lld -o packed marked.c &&
	count_sites -x ./packed -D %app:guarded &&
	expect_grep "warning: .*mapped twice" stderr
'

test_setup 'clang -O2 -fuse-ld=lld -Wl,-z,separate-loadable-segments -o marked marked.c'

test_expect_success 'an operand that cannot be read matters only if it is asked for' '
	record_probes ./marked "%app:real \$arg2" -- ./marked &&
	expect_fields real arg2=3 &&
	expect_error "is in $(per_arch %xmm0 d0)" perf-bpf probe -x ./marked -D "%app:real \$arg1" &&
	expect_error "has 2 arguments" perf-bpf probe -x ./marked -D "%app:real \$arg3" &&
	count_sites -x ./marked -D "%app:twice \$arg2" &&
	expect_grep "failed at 1 of the 2 sites" stderr
'

test_expect_success 'markers are listed, and a mistyped one gets its near name' '
	perf-bpf probe -x ./marked -F "%*" >actual &&
	printf "%%app:%s\n" forms guarded real twice | test_cmp - actual &&
	expect_error "did you mean %app:forms" perf-bpf probe -x ./marked -D %app:froms &&
	expect_error "kernel does not have" perf-bpf probe -D %app:forms
'

test_expect_success "Debian's python counts its own collections" '
	record_probes /usr/bin/python3 "%python:gc__start \$arg1" -- /usr/bin/python3 -c \
		"import gc, os; gc.disable(); [gc.collect(2) for i in range(7)]; os._exit(0)" &&
	expect_samples 7 gc__start arg1=2
'

for compiler in gcc clang; do
	test_expect_success "a floating-point argument is no integer, with $compiler" '
		WORKLOAD_CC=$compiler build_workload real <<-\EOF &&
		#include <sys/sdt.h>
		volatile double wide = 2.5;
		volatile float narrow = -1.5;
		int main(void) { STAP_PROBE2(app, real, wide, narrow); }
		EOF
		perf-bpf trace --probe "exec=./real;%real \$arg1 \$arg2 bits=\$arg2:x32" -- ./real >out &&
		expect_grep "real: arg1=2.5 arg2=-1.5 bits=0xbfc00000$" out &&
		expect_error floating-point perf-bpf trace --probe "exec=./real;%real" --sum "\$arg1" -- ./real
	'
done

test_expect_success 'a warning says when a position has the name of $argN, and a leading 0 is octal' '
	record_probes ./marked "%app:real \\010:u8 \\0x10:u8 \$arg2" "%app:guarded \\7:u8 \$params" -- ./marked &&
	expect_fields real "arg1=8 arg2=16 arg2_2=3" &&
	expect_fields guarded "arg1=7 arg1_2=1" &&
	expect_eq "$(grep -c "warning: the field .arg[12]. is .* is called .arg[12]_2" stderr)" 2 &&
	count_sites -x ./marked -D "forms +010(%$ARG1_REG)" &&
	expect_grep -F "=+8(%$ARG1_REG)" "$TEST_ROOT/sites"
'

cat >pages.c <<-\EOF
#include <sys/sdt.h>
static long hits = 5;
__attribute__((noipa)) void count(void) { STAP_PROBE1(app, count, hits); hits = 6; }
__attribute__((noipa)) void peek(void) { STAP_PROBE1(app, peek, hits); }
int main(void) { count(); peek(); }
EOF

only_on arm64 test_expect_success 'an address that is a page and a symbol is found by either' '
	gcc -O2 -fno-section-anchors -o named pages.c &&
	readelf -n named | grep ":lo12:hits" &&
	record_probes ./named "%count \$arg1" "%peek \$arg1" -- ./named &&
	expect_fields count arg1=5 && expect_fields peek arg1=6 &&
	gcc -O2 -o anchored pages.c &&
	expect_eq "$(readelf -n anchored | grep -c ":lo12:.LANCHOR")" 2 &&
	record_probes ./anchored "%count \$arg1" -- ./anchored &&
	expect_fields count arg1=5 &&
	expect_error STAP_SDT_ARG_CONSTRAINT=nr perf-bpf probe -x ./anchored -D "%peek \$arg1" &&
	gcc -O2 -DSTAP_SDT_ARG_CONSTRAINT=nr -o anchored pages.c &&
	record_probes ./anchored "%peek \$arg1" -- ./anchored &&
	expect_fields peek arg1=6
'

only_on arm64 test_expect_success 'an index is extended and scaled' '
	build_workload indexed -DSTAP_SDT_ARG_CONSTRAINT=m <<-\EOF &&
	#include <sys/sdt.h>
	__attribute__((noipa)) void at(int *p, long junk, long i) { STAP_PROBE2(app, at, p[(int)junk], p[i]); }
	int main(void) { int table[] = { 10, 20, 30 }; at(table + 1, 0x7ffffffff, 1); }
	EOF
	readelf -n indexed | grep "sxtw 2.*lsl 2" &&
	record_probes ./indexed "%at \$params" -- ./indexed &&
	expect_fields at "arg1=10 arg2=30"
'

test_done
