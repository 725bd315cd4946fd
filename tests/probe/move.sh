#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: arch
test_description='entry probes move to emulated instructions, and nothing else changes'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/probe.sh"

# moves OPTION...: for each site of a dry run, its function and how far it moves.
moves() {
	perf-bpf record --dry-run "$@" >dry-run 2>stderr || fail "$(cat stderr)" || return
	awk '/^  [^ ]/ { sub(/\+.*/, "", $2); name[++n] = $2 } /^    moved / { by[n] = $2 }
	     END { for (i = 1; i <= n; i++) printf "%s%s=%d", (i > 1 ? " " : ""), name[i], by[i] }' dry-run
}

# counts: the function of each sample in perf.data, with how often it occurs.
counts() {
	perf script -F ip,sym | awk '{ n[$2]++ } END { for (f in n) print f "=" n[f] }' | sort | xargs
}

cat >code.S <<'EOF'
#define FN(name) .globl name; .type name, @function; .p2align 4; name:
#define END(name) .size name, . - name
	.text
#ifdef __aarch64__
#define PAD hint 34
#define TAIL adrp x10, pointer; ret
#define ADDRESS(reg, label) adrp reg, label; add reg, reg, :lo12:label
#define SWITCH(table, base) ADDRESS(x3, table); ldrb w3, [x3]; adr x4, base; add x3, x4, w3, sxtb 2; br x3
FN(go_cet)	PAD; TAIL; END(go_cet)
FN(go_test)	cmp x0, 0; b.eq 1f; nop; 1: ret; END(go_test)
FN(go_global)	hint 25; stp x29, x30, [sp, -16]!; mov x29, sp; adrp x0, pointer
		ldp x29, x30, [sp], 16; hint 29; ret; END(go_global)
FN(go_tail)	mov w1, 0; b helper; END(go_tail)
FN(go_call)	str x30, [sp, -32]!; bl helper; ldr x30, [sp], 32; ret; END(go_call)
FN(go_copy)	mov x9, x0; mov x0, x1; add x2, x2, 8; TAIL; END(go_copy)
FN(go_nops)	PAD; nop; nop; TAIL; END(go_nops)
FN(helper)	ret; END(helper)

/* Each of these is entered in a second way, or runs its emulated instruction more than once. */
FN(no_loop)	PAD; 1: subs x0, x0, 1; b.gt 1b; ret; END(no_loop)
FN(no_far_loop)	PAD; 1: subs x0, x0, 1; b.le 2f; .rept 200; nop; .endr; b 1b; 2: ret; END(no_far_loop)
FN(no_counter)	mov w3, 3; 1: sub w3, w3, 1; tbz w3, 31, 1b; ret; END(no_counter)
FN(no_cold)	PAD; .Lhot: subs x0, x0, 1; b.gt no_cold.cold; ret; END(no_cold)
FN(no_table)	PAD; .Lagain: subs x0, x0, 1; b.le 1f; SWITCH(.Ltable, 1f); 1: ret; END(no_table)
FN(no_cold_table) PAD; .Lwarm: subs x0, x0, 1; b.gt no_cold_table.cold; .Lend: ret; END(no_cold_table)
FN(hop)		b .Lhopped; END(hop)
FN(no_hopped)	PAD; .Lhopped: TAIL; END(no_hopped)
FN(no_called)	PAD; .Lcalled: TAIL; END(no_called)
FN(no_pointer)	PAD; .Lpointed: TAIL; END(no_pointer)
FN(no_taken)	PAD; .Ltaken: TAIL; END(no_taken)
FN(no_symbol)	PAD; .globl second_entry; second_entry: TAIL; END(no_symbol)
FN(no_pad)	PAD; mov w0, 0; PAD; TAIL; END(no_pad)
/* These may never get there, or change what the caller can see. */
FN(no_load)	ldr x0, [x1]; TAIL; END(no_load)
FN(no_store)	str x0, [sp]; TAIL; END(no_store)
FN(no_divide)	fdiv d0, d0, d1; TAIL; END(no_divide)
FN(no_syscall)	mov x8, 172; svc 0; TAIL; END(no_syscall)
FN(no_return)	hint 25; hint 29; ret; END(no_return)
FN(side_ways)	str x30, [sp, -16]!; bl .Lcalled; ADDRESS(x3, pointer); ldr x3, [x3]; blr x3; bl hop
#ifdef __PIE__
		ADDRESS(x3, .Ltaken)
#else
		movz x3, :abs_g1:.Ltaken; movk x3, :abs_g0_nc:.Ltaken
#endif
		blr x3; ldr x30, [sp], 16; ret; END(side_ways)

	.section .text.unlikely, "ax"
FN(no_cold.cold) b .Lhot; END(no_cold.cold)
FN(no_cold_table.cold) SWITCH(.Lcold_table, .Lend); END(no_cold_table.cold)
	.section .rodata
.Ltable: .byte -8
.Lcold_table: .byte -2
#else
#define TAIL push %rbx; pop %rbx; ret
FN(go_cet)	endbr64; TAIL; END(go_cet)
FN(go_test)	test %rdi, %rdi; je 1f; nop; 1: ret; END(go_test)
FN(go_global)	cmpl $0, global(%rip); jne 1f; nop; 1: ret; END(go_global)
FN(go_tail)	xor %esi, %esi; jmp helper; END(go_tail)
FN(go_call)	sub $24, %rsp; call helper; add $24, %rsp; ret; END(go_call)
FN(go_copy)	mov %rdi, %rax; mov %rsi, %rdi; add $8, %rdx; TAIL; END(go_copy)
FN(go_nops)	endbr64; nop; nopl (%rax); TAIL; END(go_nops)
FN(helper)	ret; END(helper)

/* Each of these is entered in a second way, or runs its emulated instruction more than once. */
FN(no_loop)	endbr64; 1: dec %rdi; jg 1b; ret; END(no_loop)
FN(no_far_loop)	endbr64; 1: dec %rdi; jle 2f; .fill 200, 1, 0x90; jmp 1b; 2: ret; END(no_far_loop)
FN(no_counter)	mov $3, %ecx; 1: push %rbx; pop %rbx; loop 1b; ret; END(no_counter)
FN(no_cold)	endbr64; .Lhot: dec %rdi; jg no_cold.cold; ret; END(no_cold)
FN(no_table)	endbr64; .Lagain: dec %rdi; jle .Ldone; lea .Ltable(%rip), %rdx
		movslq (%rdx), %rax; add %rdx, %rax; jmp *%rax; .Ldone: ret; END(no_table)
FN(no_cold_table) endbr64; .Lwarm: dec %rdi; jg no_cold_table.cold; ret; END(no_cold_table)
FN(hop)		jmp .Lhopped; END(hop)
FN(no_hopped)	endbr64; .Lhopped: TAIL; END(no_hopped)
FN(no_called)	endbr64; .Lcalled: TAIL; END(no_called)
FN(no_pointer)	endbr64; .Lpointed: TAIL; END(no_pointer)
FN(no_taken)	endbr64; .Ltaken: TAIL; END(no_taken)
FN(no_symbol)	endbr64; .globl second_entry; second_entry: TAIL; END(no_symbol)
FN(no_pad)	endbr64; xor %eax, %eax; endbr64; TAIL; END(no_pad)
/* These may never get there. */
FN(no_load)	mov (%rsi), %rax; TAIL; END(no_load)
FN(no_store)	mov %rdi, -8(%rsp); TAIL; END(no_store)
FN(no_divide)	xor %edx, %edx; div %rdi; TAIL; END(no_divide)
FN(no_syscall)	mov $39, %eax; syscall; TAIL; END(no_syscall)
FN(no_return)	xor %eax, %eax; ret; TAIL; END(no_return)
		.fill 300, 1, 0xcc
FN(side_ways)	call .Lcalled; call *pointer(%rip); call hop
#ifdef __PIE__
		lea .Ltaken(%rip), %rax
#else
		mov $.Ltaken, %eax
#endif
		call *%rax; ret; END(side_ways)

	.section .text.unlikely, "ax"
FN(no_cold.cold) jmp .Lhot; END(no_cold.cold)
FN(no_cold_table.cold) lea .Lcold_table(%rip), %rdx; movslq (%rdx), %rax; add %rdx, %rax; jmp *%rax
END(no_cold_table.cold)
	.section .rodata
.Ltable: .long .Lagain - .Ltable
.Lcold_table: .long .Lwarm - .Lcold_table
#endif
	.data
	.p2align 3
pointer: .quad .Lpointed
	.globl global
	.type global, @object
global:	.long 77
	.size global, 4
	.section .note.GNU-stack, "", @progbits
EOF
read -r test global tail copy nops < <(per_arch '3 7 2 10 8' '4 12 4 12 12')
scratch=$(per_arch %ax %x9)
movers='go_call go_cet go_copy go_global go_nops go_tail go_test'
stayers='no_called no_cold no_cold_table no_divide no_far_loop no_hopped no_counter no_load no_loop
	no_pad no_pointer no_return no_store no_symbol no_syscall no_table no_taken'
# shellcheck disable=SC2086
{
	printf 'void %s(long, long *, long *, long, long, long, long, long, long, long);\n' \
		$movers $stayers side_ways second_entry
	echo 'long cells[] = { 11, 22 }; int main(void) { for (long i = 3; i < 5; i++) {'
	printf '%s(i, cells, cells, 4, 5, 6, 70 + i, 0, 0, 70 + i);\n' $movers $stayers side_ways second_entry
	echo '} }'
} >main.c

while read -r flags; do
	test_expect_success "hand-written code moves only where it is safe: $flags" '
		gcc -O1 -fno-omit-frame-pointer -rdynamic $flags -o w main.c code.S &&
		expect_eq "$(moves --probe "exec=./w;f=go_*")" \
			"go_cet=4 go_test=$test go_global=$global go_tail=$tail go_call=4 go_copy=$copy go_nops=$nops" &&
		moves --probe "exec=./w;f=no_*" >moved &&
		expect_eq "$(tr " " "\n" <moved | sort | xargs)" "$(printf "%s=0\n" $stayers | sort | xargs)" &&
		perf-bpf record --probe "exec=./w;f=[gn]o_*" -- ./w &&
		expect_eq "$(counts)" "$(printf "%s=2\n" $movers $stayers | sort | xargs)"
	' </dev/null
done <<EOF
-fno-pie -no-pie
-fpie -pie -s
-fpie -pie -Wl,-z,pack-relative-relocs
EOF

test_setup '
	gcc -O1 -fno-omit-frame-pointer -rdynamic -fpie -pie -Wl,-z,pack-relative-relocs -o w main.c code.S &&
	entry=$(nm w | sed -n "s/^0*\(.*\) T go_cet$/0x\1/p")
'

test_expect_success 'the sample has the new address, and move=no keeps the old' '
	perf-bpf record --probe "exec=./w;f=go_cet" -- ./w &&
	expect_eq "$(perf script -F ip,sym,symoff | awk "{ print \$2 }" | xargs)" "go_cet+0x4 go_cet+0x4" &&
	perf-bpf record --probe "exec=./w;move=no;f=go_cet" -- ./w &&
	expect_eq "$(perf script -F ip,sym,symoff | awk "{ print \$2 }" | xargs)" "go_cet+0x0 go_cet+0x0" &&
	expect_error "move is" perf-bpf record --probe "exec=./w;move=maybe;go_cet" -- ./w
'

test_expect_success 'a dry run says from where to where, and probe -D gives the entry' '
	moves --probe "exec=./w;go_cet" &&
	expect_grep ":$entry  go_cet" dry-run &&
	expect_grep "moved 4 bytes on, to $(printf %#x $((entry + 4)))," dry-run &&
	perf-bpf probe -x ./w -D go_cet >line &&
	expect_grep ":$entry$" line
'

test_expect_success 'arguments follow the stack and copied registers' '
	set -- "a=go_call \$arg1:s64 \$arg7:s64 s=\$stack1:s64 g=@global:s32" \
		"b=go_copy \$arg1:s64 c=+0(%$ARG2_REG):s64 d=+8(%$ARG3_REG):s64" &&
	expect_eq "$(moves --probe "exec=./w;$1" --probe "exec=./w;$2")" "go_call=4 go_copy=$copy" &&
	record_probes ./w "$@" -- ./w &&
	expect_fields a "arg1=3 arg7=73 s=73 g=77" "arg1=4 arg7=74 s=74 g=77" &&
	expect_fields b "arg1=3 c=11 d=22" "arg1=4 c=11 d=22" &&
	perf-bpf record -e probes.o --filter "arg1 == 4" -- ./w &&
	expect_fields a "arg1=4 arg7=74 s=74 g=77" &&
	expect_fields b "arg1=4 c=11 d=22"
'

test_expect_success 'a value that would be lost keeps the probe at the entry, as does an offset' '
	for probe in "go_tail \$arg2" "go_copy $scratch" "go_copy %$ARG3_REG" "go_call \$stack" "go_cet %$IP_REG" \
		go_cet+0 go_cet%return "go_cet%return \$duration" "$entry"; do
		moves --probe "exec=./w;f=$probe" >moved && expect_no_grep "=[1-9]" moved || return 1
	done
'

test_expect_success 'probes keep their order, and share a breakpoint' '
	expect_eq "$(moves --probe "exec=./w;go_cet" --probe "exec=$PWD/w;go_cet%return")" "go_cet=0 go_cet=0" &&
	expect_eq "$(moves --probe "exec=./w;go_copy" --probe "exec=./w;go_copy+$(per_arch 3 4)")" "go_copy=0 go_copy=0" &&
	expect_eq "$(moves --probe "exec=./w;go_tail" --probe "exec=./w;go_tail %$ARG2_REG")" "go_tail=0 go_tail=0" &&
	expect_eq "$(moves --probe "exec=./w;go_tail" --probe "exec=./w;go_tail %$ARG1_REG")" "go_tail=$tail go_tail=$tail"
'

test_expect_success 'a program that reads its context gets the registers of the entry' '
	build_bpf regs -DENTRY_SP=$(per_arch 8 0) <<-\EOF &&
	#include <asm/ptrace.h>
	#include <bpf/bpf_tracing.h>
	static __noinline long first(struct pt_regs *ctx) { return PT_REGS_PARM1(ctx); }
	SEC("exec=./w;a=go_test") int BPF_KPROBE(a, long n) { return bpf_ktime_get_ns() && n == 4; }
	SEC("exec=./w;b=go_tail") int BPF_KPROBE(b, long n, long p) { return n == 4 && p; }
	SEC("exec=./w;c=go_cet") int c(struct pt_regs *ctx) { return PT_REGS_IP(ctx) % 16 == 0; }
	SEC("exec=./w;d=go_call") int d(struct pt_regs *ctx) { return PT_REGS_SP(ctx) % 16 == ENTRY_SP; }
	SEC("exec=./w;e=go_copy") int e(struct pt_regs *ctx) { return first(ctx) == 4; }
	SEC("exec=./w;f=go_nops") int f(struct pt_regs *ctx)
	{
		long ip = 1;
		bpf_probe_read_kernel(&ip, sizeof(ip), &PT_REGS_IP(ctx));
		return ip % 16 == 0;
	}
	EOF
	expect_eq "$(moves -e regs.o)" "go_test=$test go_tail=0 go_cet=0 go_call=0 go_copy=0 go_nops=0" &&
	perf-bpf record -e regs.o -- ./w &&
	expect_eq "$(counts)" "go_call=2 go_cet=2 go_copy=1 go_nops=2 go_tail=1 go_test=1"
'

test_expect_success 'so does one that declares a few registers for CO-RE' '
	build_bpf core -DFIRST="$(per_arch di "regs[0]")" -DMEMBER="$(per_arch di "regs[1]")" <<-\EOF &&
	struct pt_regs___mine { long MEMBER; } __attribute__((preserve_access_index));
	SEC("exec=./w;go_copy") int f(struct pt_regs___mine *ctx) { return ctx->FIRST == 4; }
	EOF
	perf-bpf record -e core.o -- ./w &&
	expect_eq "$(counts)" go_copy=1
'

test_expect_success 'call chains keep the direct caller' '
	expect_eq "$(moves -g --probe "exec=./w;f=go_c*")" "go_cet=4 go_call=0 go_copy=0" &&
	perf-bpf record -g --probe "exec=./w;f=go_c*" -- ./w &&
	expect_eq "$(perf script -F ip,sym | grep -A2 go_c | grep -c " main$")" 6
'

only_on x86 test_expect_success 'a call is not emulated where there may be a shadow stack' '
	gcc -Wl,-z,shstk -o shadow main.c code.S &&
	expect_eq "$(moves --probe "exec=./shadow;f=go_c*")" "go_cet=4 go_call=0 go_copy=10"
'

cat >compiled.c <<'EOF'
#define API __attribute__((noinline))
volatile long sink;
API void fn_leaf(long n) { sink = n; }
API void fn_guard(long n) { if (n & 1) fn_leaf(n); }
API void fn_saves(long n) { fn_leaf(n); fn_leaf(n); sink = n; }
API void fn_loop(long n) { do sink = n; while (--n > 0); }
API void fn_switch(long n)
{
	for (;;) {
		switch (n--) {
		case 1: sink = 5; break;
		case 2: sink += 9; break;
		case 3: continue;
		case 4: sink *= 3; break;
		case 5: sink ^= 1; break;
		default: return;
		}
	}
}
int main(int argc, char **argv)
{
	for (long n = argc + 2; n < argc + 4; n++)
		fn_guard(n), fn_saves(n), fn_loop(n), fn_switch(n);
}
EOF

protect=$(per_arch -fcf-protection -mbranch-protection) full=$(per_arch branch standard)

for build in {gcc,clang}' '-O{0,2,s}" $protect="{none,"$full"}; do
	test_expect_success "compiled code: $build" '
		$build -g -o compiled compiled.c &&
		set -- --probe "exec=./compiled;f=fn_[gs]* n" --probe "exec=./compiled;g=fn_loop n" &&
		moves "$@" >moved &&
		case $TEST_ARCH:$build in
		arm64:*-O0*) expect_grep "fn_saves=0" moved ;;
		arm64:*none) expect_grep "fn_saves=[1-9]" moved ;;
		arm64:*) expect_grep "fn_guard=[1-9].* fn_saves=[1-9]" moved ;;
		*-O0*none) expect_no_grep "=[1-9]" moved ;;
		*none) expect_grep "fn_guard=[1-9]" moved ;;
		*) expect_grep "fn_guard=[1-9].* fn_saves=4" moved ;;
		esac &&
		perf-bpf record "$@" -- ./compiled 2>stderr &&
		{ grep -q "fn_switch. jumps back" stderr || expect_fields f n=3 n=3 n=3 n=4 n=4 n=4; } &&
		{ grep -q "fn_loop. jumps back" stderr || expect_fields g n=3 n=4; }
	'
done

test_expect_success 'unwinding starts right from a moved probe' '
	clang -Os $protect=$(per_arch branch bti) -g -o compiled compiled.c &&
	function=$(per_arch fn_saves fn_guard) &&
	for mode in dwarf bpf; do
		set -- --call-graph $mode --probe "exec=./compiled;$function" &&
		expect_eq "$(moves "$@")" $function=4 &&
		perf-bpf record "$@" -- ./compiled &&
		expect_eq "$(perf script -F ip,sym --no-inline | grep -A1 $function | grep -c " main$")" 2 ||
			return 1
	done
'

test_done
