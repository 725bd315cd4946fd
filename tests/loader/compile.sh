#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='-e FILE.c: the compiler, its headers and its settings'
. "$(dirname "$0")/../lib/test.sh"

# configure <KEYS: the [llvm] section, for the rest of one test.
configure() {
	{ echo '[llvm]' && cat; } >"$HOME/.perfconfig" && test_when_finished 'rm -f "$HOME/.perfconfig"'
}

# expect_kept COUNT RECORD-OPTION...: of f(0) to f(9).
expect_kept() {
	perf-bpf record -N --summary summary.json "${@:2}" -- ./w && expect_summary f hits=10 kept="$1"
}

test_setup '
	build_workload w <<-\EOF &&
	__attribute__((noipa)) void f(long n) { }
	int main(void) { for (int i = 0; i < 10; i++) f(i); }
	EOF
	cat >below.c <<-\EOF
	#include <uapi/linux/ptrace.h>
	#include <bpf/bpf_tracing.h>
	#ifndef LIMIT
	#define LIMIT 3
	#endif
	SEC("exec=./w;f=f") int f(struct pt_regs *ctx) { return (u32)PT_REGS_PARM1(ctx) < LIMIT; }
	EOF
'

test_expect_success 'a source with no include and no licence records' '
	cat >bare.c <<-\EOF &&
	SEC("target=/lib64/libc.so.6\n"
	    "libcwrite=__write")
	int libcwrite(void *ctx) { return 1; }
	EOF
	perf-bpf record -N -e bare.c -- dd if=/dev/zero of=/dev/null bs=1 count=1000 status=none &&
	expect_samples 1000 libcwrite
'

test_expect_success 'the predefined macros describe this machine' '
	IFS=.- read -r major minor sub _ </proc/sys/kernel/osrelease &&
	cat below.c - >macros.c <<-EOF &&
	#include <linux/version.h>
	#include <asm/bitsperlong.h>
	_Static_assert(LINUX_VERSION_CODE == KERNEL_VERSION($major, $minor, ${sub%%[!0-9]*}), "");
	_Static_assert(__NR_CPUS__ == $(sed "s/.*[-,]//" /sys/devices/system/cpu/possible) + 1, "");
	_Static_assert(__KERNEL__ && __BITS_PER_LONG == 64, "");
	EOF
	expect_kept 3 -e macros.c
'

only_on x86 test_expect_success 'each register of pt_regs is where the kernel has it, by both names' '
	cat >regs.c <<-\EOF &&
	#include <linux/ptrace.h>
	#define __FRAME_OFFSETS
	#include <asm/ptrace-abi.h>
	#define AT(name, offset) _Static_assert(offsetof(struct pt_regs, name) == offset, #name);
	#define BOTH(name, offset) AT(name, offset) AT(r##name, offset)
	BOTH(ax, RAX) BOTH(bx, RBX) BOTH(cx, RCX) BOTH(dx, RDX) BOTH(si, RSI) BOTH(di, RDI)
	BOTH(bp, RBP) BOTH(sp, RSP) BOTH(ip, RIP) AT(flags, EFLAGS) AT(eflags, EFLAGS) AT(cs, CS)
	AT(orig_ax, ORIG_RAX) AT(orig_rax, ORIG_RAX) AT(r8, R8) AT(r9, R9) AT(r10, R10) AT(r11, R11)
	AT(r12, R12) AT(r13, R13) AT(r14, R14) AT(r15, R15) AT(ss, SS)
	SEC("exec=./w;f=f") int f(struct pt_regs *ctx) { return ctx->rdi < 4; }
	EOF
	expect_kept 4 -e regs.c
'

test_expect_success 'old and new headers mix in either order, without a warning or a -dev package' '
	old="bpf.h bpf/bpf.h stdio.h unistd.h pid_filter.h linux/socket.h uapi/linux/in.h" &&
	new="perf-bpf.h bpf/bpf_endian.h bpf/usdt.bpf.h" &&
	for headers in "$old $new" "$new $old"
	do
		printf "#include <%s>\n" $headers >mixed.c &&
		cat >>mixed.c <<-\EOF &&
		SEC("exec=./w;f=f") int BPF_KPROBE(f, long n) { return getpid() && n < 2; }
		license(GPL);
		EOF
		unshare -m sh -c "mount -t tmpfs none /usr/include && exec \"\$@\"" - \
			perf-bpf record -N -e mixed.c --clang-opt="-Wall -Werror" --summary summary.json -- ./w &&
		expect_summary f kept=2 || return 1
	done
'

test_expect_success 'small uses of memcmp are compiled in place' '
	cat >compare.c <<-\EOF &&
	#include <perf-bpf.h>
	SEC("exec=./w;f=f") int f(struct pt_regs *ctx)
	{
		char name[16] __attribute__((aligned(8)));

		bpf_get_current_comm(name, sizeof(name));
		return __builtin_memcmp(name, "w", 2) == 0 && PT_REGS_PARM1(ctx) < 7;
	}
	EOF
	expect_kept 7 -e compare.c
'

test_expect_success 'an install that was moved finds its headers, and one without them says so' '
	mkdir -p "new place/bin" && cp "$STAGE_DIR/bin/perf-bpf" "new place/bin" &&
	expect_error "headers are not in" "new place/bin/perf-bpf" record -e below.c --dry-run &&
	cp -a "$STAGE_DIR/lib" "new place" &&
	"new place/bin/perf-bpf" record -N -e below.c --summary summary.json -- ./w &&
	expect_summary f kept=3
'

test_expect_success '--clang-opt counts before or after -e, and -I is relative to here' '
	mkdir "my dir" && echo "#define LIMIT 7" >"my dir/limit.h" &&
	expect_kept 5 --clang-opt=-DLIMIT=5 -e below.c &&
	expect_kept 7 -e below.c --clang-opt="-I \"my dir\" -include limit.h"
'

test_expect_success 'names of files and options never reach a shell, or pass for options' '
	cp below.c "a \$(touch ran); b.c" && cp below.c ./-x.c && cp below.c @y.c &&
	expect_kept 3 -e "a \$(touch ran); b.c" --clang-opt="-DX=\`touch\${IFS}ran\`" &&
	expect_kept 3 -e -x.c &&
	expect_kept 3 -e @y.c &&
	test ! -e ran
'

test_expect_success 'a compile error is short, in the words of clang, and nothing is run or lost' '
	echo earlier >perf.data &&
	{ cat below.c && seq -f "int g%g(void) { return missing; }" 50; } >bad.c &&
	expect_error "cannot compile" perf-bpf record -e bad.c -- touch ran &&
	expect_grep "bad.c:7:.*undeclared identifier .missing." stderr &&
	test "$(wc -l <stderr)" -le 20 &&
	test ! -e ran && expect_eq "$(cat perf.data)" earlier
'

test_expect_success 'a mistyped helper is a compile error' '
	echo "SEC(\"exec=./w;f=f\") int f(void *ctx) { return bpf_get_pid(); }" >helper.c &&
	expect_error "bpf_get_pid" perf-bpf record -e helper.c --dry-run &&
	expect_grep "helper.c:1:" stderr
'

test_expect_success 'what BPF cannot do is reported without the stack of clang, or its files' '
	echo "SEC(\"exec=./w;f=f\") int f(long *ctx) { return ctx[0] / ctx[1]; }" >divide.c &&
	expect_error "signed division" perf-bpf record -e divide.c --clang-opt=-mcpu=v1 --dry-run &&
	expect_no_grep "Stack dump" stderr &&
	expect_eq "$(ls "$TMPDIR")" ""
'

test_expect_success 'a warning is shown, and the run goes on' '
	{ cat below.c && echo "#warning mind this"; } >warn.c &&
	expect_kept 3 -e warn.c 2>stderr &&
	expect_grep "warn.c:7:.*mind this" stderr
'

test_expect_success 'a missing source or compiler is named' '
	expect_error "No such file" perf-bpf record -e absent.c -- true &&
	expect_error "there is no program" perf-bpf record -e below.c --clang-path=clang-0 -- true &&
	expect_error "wrote no ELF object" perf-bpf record -e below.c --clang-path=true -- true &&
	expect_kept 3 -e below.c --clang-path=/gone/clang 2>stderr &&
	expect_grep "warning: .*/gone/clang" stderr
'

test_setup 'a program that uses vmlinux.h' '
	cat >core.h <<-\EOF &&
	#include "vmlinux.h"
	#include <perf-bpf.h>
	EOF
	cat >core.c <<-\EOF
	#include "core.h"
	SEC("exec=./w;f=f") int BPF_KPROBE(f, long n)
	{
		struct task_struct *task = (void *)bpf_get_current_task();

		return BPF_CORE_READ(task, tgid) == bpf_get_current_pid_tgid() >> 32 && n < 6;
	}
	LICENSE("GPL");
	EOF
'

test_expect_success 'vmlinux.h is made once, and CO-RE reads the running kernel' '
	rm -rf "$XDG_CACHE_HOME/perf-bpf" &&
	expect_kept 6 -e core.c -v 2>first &&
	expect_grep "writing .*/vmlinux.h" first &&
	expect_kept 6 -e core.c -v 2>second &&
	expect_no_grep "writing .*/vmlinux.h" second
'

test_expect_success 'a vmlinux.h beside the source is preferred' '
	mkdir own && echo "#define LIMIT 8" >own/vmlinux.h &&
	{ echo "#include \"vmlinux.h\"" && cat below.c; } >own/p.c &&
	expect_kept 8 -e own/p.c
'

test_expect_success 'vmlinux.h has the members of unnamed tagged structs, and the program keeps its layout' '
	cat >tagged.c <<-\EOF &&
	#include "core.h"
	#pragma clang diagnostic ignored "-Wmissing-declarations"
	struct mine { struct inner { long a; }; int b; };
	_Static_assert(sizeof(struct mine) == 4, "");
	typedef long __int64;
	#define SAME(type) (sizeof(struct type) == bpf_core_type_size(struct type))
	#define PLACED(type, member) \
		(__builtin_offsetof(struct type, member) == bpf_core_field_offset(struct type, member))
	SEC("exec=./w;f=f") int BPF_KPROBE(f, struct filename *n)
	{
		return (long)n < 5 && !BPF_CORE_READ(n, name) && SAME(filename) && SAME(ns_common) &&
		       SAME(pipe_inode_info) && PLACED(filename, name) && PLACED(pipe_inode_info, tail);
	}
	LICENSE("GPL");
	EOF
	expect_kept 5 -e tagged.c --clang-opt=-Werror
'

test_expect_success 'so has one that bpftool made, unless that would change a program that compiles' '
	mkdir made && cat >made/vmlinux.h <<-\EOF &&
	struct head { long first; };
	struct whole { struct head; long second; };
	EOF
	cat - below.c >made/p.c <<-\EOF &&
	#include "vmlinux.h"
	#define PLACE(member) offsetof(struct whole, member)
	#define MINE sizeof(struct mine)
	EOF
	expect_kept 8 -e made/p.c --clang-opt="-DLIMIT=PLACE(second)" 2>stderr &&
	expect_no_grep warning stderr &&
	expect_kept 1 -e made/p.c --clang-opt="-DLIMIT=PLACE(first)+1" &&
	sed -i "1a struct mine { struct head; int b; };" made/p.c &&
	expect_kept 4 -e made/p.c --clang-opt=-DLIMIT=MINE 2>stderr &&
	expect_grep "vmlinux.h:2:.*does not declare anything" stderr
'

test_expect_success 'and so has a build tree whose Makefile asks for that, with a warning for the program' '
	mkdir -p tree/include/{generated,linux} && touch tree/include/{generated/autoconf,linux/kconfig}.h &&
	cat >tree/include/linux/whole.h <<-\EOF &&
	struct head { long first; };
	struct whole { struct head; long second; };
	EOF
	echo "kbuild-dir = $PWD/tree" | configure &&
	cat >whole.c <<-\EOF &&
	#include <linux/whole.h>
	SEC("exec=./w;f=f n") int f(void *ctx, int err, long n) { return n < sizeof(struct whole) / 4; }
	EOF
	expect_kept 2 -e whole.c &&
	echo "CC_FLAGS_DIALECT += \$(CONFIG_CC_MS_EXTENSIONS)" >tree/Makefile &&
	expect_kept 4 -e whole.c 2>stderr &&
	expect_no_grep warning stderr &&
	echo "struct mine { struct head; int b; };" >>whole.c &&
	expect_kept 4 -e whole.c 2>stderr &&
	expect_grep "^warning: .*-fms-extensions" stderr
'

test_expect_success 'the macros of a newer libbpf work, with any order of its headers' '
	build_workload six <<-\EOF &&
	__attribute__((noipa)) long f(long a, long b, long c, long d, long e, long n) { return n + 1; }
	int main(void) { for (int i = 0; i < 10; i++) f(1, 2, 3, 4, 5, i); }
	EOF
	cat >newer.h <<-\EOF &&
	extern void bpf_rcu_read_lock(void) __ksym __weak;
	extern void no_such_function(void) __ksym __weak;
	extern const int no_such_variable __ksym __weak;
	struct { __uint(type, BPF_MAP_TYPE_ARRAY); __uint(max_entries, 3); __type(key, int);
		 __type(value, int); } three SEC(".maps");
	struct { __uint(type, BPF_MAP_TYPE_BLOOM_FILTER); __uint(max_entries, 1); __ulong(map_extra, 7);
		 __type(value, int); } bloom SEC(".maps");
	__noinline int sixth(struct pt_regs *ctx __arg_ctx) { return PT_REGS_PARM6(ctx); }
	SEC("uprobe/./six:f") int BPF_UPROBE(in, long a, long b, long c, long d, long e, int n)
	{
		struct task_struct *task = bpf_core_cast((void *)bpf_get_current_task(), struct task_struct);

		return likely(a == 1 && e == 5) && bpf_map_lookup_elem(&three, &n) && sixth(ctx) == n &&
		       ((struct bpf_map *)&bloom)->map_extra == 7 &&
		       bpf_ksym_exists(bpf_rcu_read_lock) && !bpf_ksym_exists(no_such_function) &&
		       !bpf_ksym_exists(&no_such_variable) && task->pid == (int)bpf_get_current_pid_tgid();
	}
	SEC("uretprobe/./six:f") int BPF_URETPROBE(out, int result)
	{
		struct sk_buff___kernel { __u8 cloned : 1, fclone : 2; }
			__attribute__((preserve_access_index)) *skb;
		static __u64 room[64];
		int i, sum = 0;

		bpf_for(i, 0, result)
			sum += i;
		bpf_repeat(100000)
			room[63]++;
		skb = (void *)room;
		BPF_CORE_WRITE_BITFIELD(skb, cloned, 1);
		BPF_CORE_WRITE_BITFIELD(skb, fclone, result);
		return sum >= 10 && room[63] == 100000 * result && BPF_CORE_READ_BITFIELD(skb, cloned) &&
		       BPF_CORE_READ_BITFIELD(skb, fclone) == (result & 3);
	}
	char _license[] SEC("license") = "GPL";
	EOF
	for order in "helpers tracing core_read" "core_read tracing"
	do
		{ echo "#include \"vmlinux.h\"" && printf "#include <bpf/bpf_%s.h>\n" $order && cat newer.h; } >newer.c &&
		perf-bpf record -N -e newer.c --clang-opt="-Wall -Werror" --summary summary.json -- ./six &&
		expect_summary f hits=10 kept=3 && expect_summary f__return hits=10 kept=6 || return 1
	done
'

test_expect_success 'a program may give those names meanings of its own' '
	cat >defines.c <<-\EOF &&
	#define unlikely(x) 2
	#include <perf-bpf.h>
	#define BPF_UPROBE(name, args...) BPF_KPROBE(name, ##args)
	#define bpf_ksym_exists(x) 3
	SEC("exec=./w;f=f") int BPF_UPROBE(f, long n) { return n < unlikely(0) + bpf_ksym_exists(0); }
	EOF
	expect_kept 5 -e defines.c --clang-opt=-Werror &&
	cat >declares.c <<-\EOF &&
	#include <perf-bpf.h>
	static int likely(int a, int b) { return a + b; }
	SEC("exec=./w;f=f") int BPF_KPROBE(f, long n) { return n < likely(3, 4); }
	EOF
	expect_kept 7 -e declares.c
'

test_expect_success 'without a cache, vmlinux.h still works and leaves nothing' '
	env -u HOME -u XDG_CACHE_HOME perf-bpf record -e core.c --dry-run 2>stderr &&
	expect_grep "warning: vmlinux.h is made again" stderr &&
	expect_eq "$(ls "$TMPDIR")" ""
'

test_expect_success 'the inner headers of the kernel need a build tree, which is used only then' '
	cat >inner.c <<-\EOF &&
	#include <linux/fs.h>
	#include <net/sock.h>
	#include <bpf.h>
	#include <bpf/bpf_tracing.h>
	_Static_assert((char)-1 < 0, "as in any other BPF program");
	SEC("exec=./w;f=f") int f(struct pt_regs *ctx)
	{
		return PT_REGS_PARM1(ctx) < sizeof_field(struct sock, sk_mark);
	}
	EOF
	echo "kbuild-dir = \"\"" | configure &&
	expect_error "net/sock.h" perf-bpf record -e inner.c --dry-run &&
	expect_grep "hint: .*vmlinux.h" stderr &&
	trees=(/usr/src/linux-headers-*-cloud-"${TEST_ARCH/x86/amd64}") &&
	printf "kbuild-dir = %s\nkbuild-opts = EXTRA_CFLAGS=-DLIMIT=9\n" "${trees[0]}" | configure &&
	expect_kept 4 -e inner.c &&
	expect_kept 3 -e below.c &&
	{ printf "#ifndef CONFIG_64BIT\n#define LIMIT 1\n#endif\n" && cat below.c; } >config.c &&
	expect_kept 9 -e config.c
'

test_expect_success 'clang-path and clang-opt come from .perfconfig, unless an option replaces them' '
	configure <<<"clang-opt = -DLIMIT=6" &&
	expect_kept 6 -e below.c &&
	expect_kept 3 -e below.c --clang-opt=-Wall &&
	PERF_CONFIG=/dev/null expect_kept 3 -e below.c &&
	configure <<<"clang-path = clang-0" &&
	expect_error clang-0 perf-bpf record -e below.c --dry-run &&
	expect_kept 3 -e below.c --clang-path=clang
'

test_expect_success 'dump-obj leaves an object that needs no compiler' '
	configure <<<"dump-obj = true" &&
	perf-bpf record -e below.c --clang-opt=-DLIMIT=2 --dry-run &&
	expect_kept 2 -e below.o --clang-path=false
'

test_expect_success 'opts sends the program through llc' '
	configure <<<"opts = -mcpu=v3" &&
	expect_kept 3 -e below.c &&
	configure <<<"opts = -no-such-option" &&
	expect_error no-such-option perf-bpf record -e below.c --dry-run
'

test_expect_success 'a template gets its variables, and the command does not' '
	configure <<-\EOF &&
	clang-bpf-cmd-template = "$CLANG_EXEC -DLIMIT=$NR_CPUS/$NR_CPUS $CLANG_OPTIONS \
		$PERF_BPF_INC_OPTIONS $KERNEL_INC_OPTIONS -ffreestanding \
		-working-directory $WORKING_DIR -c \"$CLANG_SOURCE\" -target bpf -O2 -o -"
	EOF
	expect_kept 1 -e below.c &&
	perf-bpf record -N -e below.c -- env >variables &&
	expect_no_grep CLANG_ variables
'

test_expect_success 'a mistyped key is an error, and a file of another user is not obeyed' '
	configure <<<"clang-opts = -g" &&
	expect_error ".perfconfig:2" perf-bpf record -e below.c --dry-run &&
	expect_grep "hint: .*clang-opt" stderr &&
	chown nobody "$HOME/.perfconfig" &&
	expect_kept 3 -e below.c 2>stderr &&
	expect_grep "warning: .*is ignored" stderr
'

test_expect_success 'a byte-order mark, CRLF and stray blanks change nothing' '
	printf "\xef\xbb\xbf [llvm] \r\n\r\n  clang-opt = -DLIMIT=5  \r\n" >crlf.config &&
	{ printf "\xef\xbb\xbf" && sed "s/^/ /; s/\$/ \t\r/" below.c; } >crlf.c &&
	PERF_CONFIG=crlf.config expect_kept 5 -e crlf.c
'

test_done
