#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: arch
test_description='finding functions by their symbols, with exact counts'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/probe.sh"

test_expect_success 'raw arguments have the right values' '
	build_workload raw -g0 <<-\EOF &&
	struct in { short s; char name[6]; };
	struct out { long pad; struct in *in; };
	int counter = -7;
	char motto[] = "onward";
	__attribute__((noipa)) int f(struct out *o, const char *s, int c, int d, int e, int g, long h, long i,
				     long j, long k)
	{
		return c;
	}
	int main(void)
	{
		struct in in = { -3, "inner" };
		struct out out = { 0, &in };
		f(&out, "text", -2, 0xabcd, 0, 0, 77, -88, 0, 77);
	}
	EOF
	record_probes ./raw "a=f s=+0(+8(%$ARG1_REG)):s16 n=+2(+8(%$ARG1_REG)):string t=\$arg2:string c=%$ARG3_REG:s32" \
		"b=f \$arg7:u8 \$arg8:s h=\$stack1:u32 bits=%$ARG4_REG:b4@8/16 k=\\-5:s32 who=\$comm" \
		"c=f n=@counter:s m=@motto:string tail=@motto+2:string" "d=f%return r=\$retval:s32" -- ./raw &&
	expect_fields a "s=-3 n=\"inner\" t=\"text\" c=-2" &&
	expect_fields b "arg7=77 arg8=-88 h=77 bits=11 k=-5 who=\"raw\"" &&
	expect_fields c "n=-7 m=\"onward\" tail=\"ward\"" &&
	expect_fields d__return "r=-2"
'

for layout in '-no-pie' '-static' '-fuse-ld=lld' '-pie -Wl,-Ttext-segment=0x7000000' '-Wl,-z,noseparate-code'; do
	test_expect_success "addresses become file offsets with $layout" '
		build_workload layout -g0 $layout <<-\EOF &&
		long total = 40;
		__attribute__((noipa)) void f(int n) { total += n; }
		int main(void) { f(1); f(2); }
		EOF
		record_probes ./layout "f total=@total:s64" -- ./layout &&
		expect_fields f total=40 total=41
	'
done

test_setup 'a library with versions' '
	echo "V1 { global: f; }; V2 { global: f; g; g_alias; } V1;" >versions &&
	build_workload libv.so -g0 -shared -fPIC -Wl,--version-script=versions <<-\EOF &&
	__attribute__((symver("f@V1"))) int old_f(int n) { return n + 1; }
	__attribute__((symver("f@@V2"))) int new_f(int n) { return n + 2; }
	int g(int n) { return n + 3; }
	int g_alias(int n) __attribute__((alias("g")));
	EOF
	build_workload versioned -L. -l:libv.so -Wl,-rpath,"$PWD" <<-\EOF
	int f(int), f_v1(int), g(int), g_alias(int);
	__asm__(".symver f_v1, f@V1");
	int main(void) { f(0); f(0); f(0); f_v1(0); g(0); g_alias(0); }
	EOF
'

test_expect_success 'a bare name is the default version, and aliases are one site' '
	cp libv.so unstripped && test_when_finished "mv unstripped libv.so" &&
	for strip in true strip; do
		$strip libv.so &&
		record_probes ./libv.so bare=f old=f@V1 new=f@@V2 "both=g*" -- ./versioned &&
		expect_samples 3 bare && expect_samples 1 old && expect_samples 3 new &&
		expect_samples 2 both || return 1
	done &&
	expect_error "no function" perf-bpf probe -x ./libv.so -D f@V3 &&
	expect_grep "there is .f@V1" stderr
'

test_expect_success 'a function of another library is not probed at its stub' '
	expect_error "no function" perf-bpf probe -x ./versioned -D puts &&
	expect_grep "it is in .*libc.so.6" stderr &&
	expect_error "no function" perf-bpf probe -x libpthread.so.0 -D pthread_create &&
	expect_grep "it is in .*libc.so.6" stderr
'

test_expect_success 'a variable that the program has copied is read from the copy' '
	build_workload libcopy.so -g0 -shared -fPIC <<-\EOF &&
	int level = 1;
	int get(void) { return level; }
	EOF
	build_workload copier -L. -l:libcopy.so -Wl,-rpath,"$PWD" <<-\EOF &&
	extern int level;
	int get(void);
	int main(void) { level = 9; get(); }
	EOF
	record_probes ./libcopy.so "get level=@level:s" -- ./copier &&
	expect_fields get level=9
'

test_expect_success 'an IFUNC means its implementations' '
	build_workload lengths -fno-builtin <<-\EOF &&
	#include <string.h>
	const char *volatile needle = "needle";
	int main(void) { for (int i = 0; i < 25; i++) if (!strlen(needle)) return 1; }
	EOF
	record_probes libc "strlen s=%$ARG1_REG:string" -- ./lengths &&
	expect_samples 25 strlen needle &&
	record_probes libc "glob=strle* s=%$ARG1_REG:string" -- ./lengths &&
	expect_samples 25 glob needle &&
	count_sites -x libc -D memcpy &&
	only_on x86 expect_grep "shares its code with memmove" stderr &&
	expect_error vDSO perf-bpf probe -x libc -D gettimeofday
'

for flags in '-O0' '-O2 -no-pie -fno-pie' '-O2 -g0 -s -rdynamic'; do
	test_expect_success "and so does one of our own, with $flags" '
		build_workload picked $flags <<-\EOF &&
		static int one(int n) { return n + 1; }
		static int two(int n) { return n + 2; }
		volatile int which;
		static void *pick(void) { return which ? one : two; }
		int f(int) __attribute__((ifunc("pick")));
		int main(void) { f(5); f(6); }
		EOF
		record_probes ./picked "f n=\$arg1:s32" -- ./picked &&
		expect_fields f n=5 n=6
	'
done

test_setup 'two files with a static function of one name' '
	cat >other.c <<-\EOF &&
	static __attribute__((noipa)) int helper(int n) { return n * 3; }
	int other(int n) { return helper(n); }
	EOF
	build_workload clones -g0 -O3 -flto other.c <<-\EOF
	#include <stdlib.h>
	int other(int);
	static __attribute__((noipa)) int helper(int n) { return n * 5; }
	static __attribute__((noinline)) int scaled(int unused, int n, int by)
	{
		if (n < 0)
			abort();
		return rand() * by + n;
	}
	int main(int argc, char **argv) { return !(helper(argc) + other(argc) + scaled(0, argc, 4) + scaled(1, argc + 1, 4)); }
	EOF
'

test_expect_success 'without DWARF, clones and LTO copies go by the source name' '
	nm clones >symbols &&
	expect_grep helper.lto_priv symbols &&
	expect_grep scaled.constprop symbols &&
	record_probes ./clones helper scaled scaled%return -- ./clones &&
	expect_samples 2 helper && expect_samples 2 scaled && expect_samples 2 scaled__return &&
	expect_error "optimised clone" perf-bpf probe -x ./clones -D "scaled \$arg2"
'

test_expect_success 'static functions of one name are all probed, and @FILE picks one' '
	gcc -O2 -o statics clones.c other.c &&
	record_probes ./statics all=helper one=helper@other.c -- ./statics &&
	expect_grep "helper. names 2 functions" stderr &&
	expect_samples 2 all && expect_samples 1 one
'

test_setup 'functions in assembly' '
	build_workload code <<-\EOF
	#ifdef __aarch64__
	#define CODE(x86, arm64) arm64
	#else
	#define CODE(x86, arm64) x86
	#endif
	__asm__(".globl f, locked, spin\n.type f, @function\n.type locked, @function\n.type spin, @function\n"
		"f:" CODE("mov $7, %eax; inc %eax", "mov w0, 7; add w0, w0, 1") "; ret\n.size f, .-f\n"
		"locked:" CODE("lock incl (%rdi)", "ldxr w1, [x0]") "; ret\n.size locked, .-locked\n"
		"spin:" CODE("dec %edi; jnz", "subs w0, w0, 1; b.ne") " spin; ret\n.size spin, .-spin\n");
	int f(void);
	int main(void) { f(); }
	EOF
'

test_expect_success 'an offset must be the start of an instruction in the function' '
	read -r second last size < <(per_arch "5 7 8" "4 8 12") &&
	offset=$(perf-bpf probe -x ./code --json -D f+$last | jq -r ".[0].sites[0].offset") &&
	record_probes ./code "a=f+$second %$RESULT_REG:u32" "b=$offset %$RESULT_REG:u32" -- ./code &&
	expect_fields a arg1=7 && expect_fields b arg1=8 &&
	expect_error "inside an instruction" perf-bpf probe -x ./code -D f+2 &&
	expect_grep "offsets 0 and $second" stderr &&
	expect_error "inside an instruction" perf-bpf probe -x ./code -D "$(printf 0x%x $((offset - 1)))" &&
	expect_error "past the end" perf-bpf probe -x ./code -D f+$size &&
	expect_error "not in the code" perf-bpf probe -x ./code -D 0x10 &&
	expect_error "entry" perf-bpf probe -x ./code -D "$offset%return"
'

test_expect_success 'what the kernel would pass over, or count too often, is told' '
	expect_error "$(per_arch "lock prefix" "exclusive load")" perf-bpf probe -x ./code -D locked &&
	expect_eq "$(count_sites -x ./code -D "[ls][op][ci]*")" 1 &&
	expect_grep "warning: locked+0 cannot be probed" stderr &&
	expect_grep "warning: .spin. jumps back" stderr
'

test_expect_success 'a function that needs its return address keeps it' '
	build_workload next <<-\EOF &&
	#define _GNU_SOURCE
	#include <dlfcn.h>
	int main(void) { return !dlsym(RTLD_NEXT, "puts"); }
	EOF
	record_probes libc dlsym%return -- ./next &&
	expect_samples 1 dlsym__return &&
	build_workload twice -DJUMP="\"$(per_arch jmp b)\"" <<-\EOF &&
	#include <setjmp.h>
	static jmp_buf back;
	int main(void) { if (!_setjmp(back)) _longjmp(back, 1); }
	__attribute__((noipa)) int save(void) { asm(JUMP " _setjmp"); __builtin_unreachable(); }
	EOF
	record_probes libc _setjmp%return -- ./twice &&
	: "the C library calls it once before main" &&
	expect_samples 2 _setjmp__return &&
	expect_error "would break the program" perf-bpf probe -x ./twice -D save%return
'

test_expect_success 'a glob is never cut short' '
	{ seq -f "__attribute__((noipa)) void fn%g(void) {}" 300 && echo "int main(void) {" &&
		seq -f "fn%g();" 300 && echo "}"; } | build_workload many -g0 -O0 &&
	record_probes ./many "all=fn*" -- ./many &&
	expect_samples 300 all
'

only_on x86 test_expect_success 'without DWARF, $argN draws a warning where the code looks like ms_abi' '
	cat >windows.c <<-\EOF &&
	#include <stdio.h>
	volatile long sink;
	__attribute__((noipa, ms_abi)) void fn_leaf(long a, long b) { sink = a + b; }
	__attribute__((noipa, ms_abi)) void fn_calls(long a) { printf("%ld\n", a); sink = 1; }
	__attribute__((noipa)) void fn_usual(long a, long b, long c, long d) { sink = a + d; }
	__attribute__((noipa)) void fn_passes(long a, long b, long c, long d) { fn_usual(a, b, c, 2 * d); }
	int main(void) { }
	EOF
	for level in 0 2; do
		gcc -O$level -o windows windows.c &&
		perf-bpf probe -v -x ./windows -D "fn_* \$arg1" 2>stderr &&
		expect_eq "$(grep -o "fn_.* looks like an ms_abi" stderr | cut -c4-7 | xargs)" "leaf call" ||
			return 1
	done
'

test_done
