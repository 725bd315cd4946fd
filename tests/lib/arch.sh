# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034
# The names that differ between architectures, so that one test serves both. lib/test.sh sources this.
#
#   $ARCH_NAME, $OTHER_ARCH_NAME   as perf-bpf's messages have them
#   $ARG1_REG to $ARG4_REG         registers by their names in tracefs, without the '%'
#   $RESULT_REG, $IP_REG
#   $ARG2_MEMBER, $ARG3_MEMBER     the same as members of the kernel's struct pt_regs
#   $SYS                           what the kernel's function for a system call starts with
#   $COMPAT                        what the name of a 32-bit system call starts with

case $HOSTTYPE in
x86_64)
	ARCH_NAME=x86-64 OTHER_ARCH_NAME=arm64 OTHER_CPU=aarch64 SYS=__x64_sys_ COMPAT=ia32_
	ARG1_REG=di ARG2_REG=si ARG3_REG=dx ARG4_REG=cx RESULT_REG=ax IP_REG=ip
	ARG2_MEMBER=si ARG3_MEMBER=dx
	TARGET_32_BIT=i386-linux-gnu
	;;
aarch64)
	ARCH_NAME=arm64 OTHER_ARCH_NAME=x86-64 OTHER_CPU=x86_64 SYS=__arm64_sys_ COMPAT=arm32_
	ARG1_REG=x0 ARG2_REG=x1 ARG3_REG=x2 ARG4_REG=x3 RESULT_REG=x0 IP_REG=pc
	ARG2_MEMBER='regs[1]' ARG3_MEMBER='regs[2]'
	TARGET_32_BIT=armv7-linux-gnueabihf
	;;
esac
PAGE_SIZE=$(getconf PAGESIZE)

# per_arch X86 ARM64: prints the one for this architecture.
per_arch() {
	if [ "$HOSTTYPE" = x86_64 ]; then echo "$1"; else echo "$2"; fi
}

# build_32_bit NAME <C: a static program without a C library. It starts at main(), and has call(NR, A)
# for system calls; those that tests use have the same numbers on both architectures.
build_32_bit() {
	cat - >"$1.body" && cat - "$1.body" >"$1.c" <<-\EOF &&
	enum { NR_exit = 1, NR_close = 6, NR_getpid = 20, NR_pause = 29 };
	int main(void);
	static long call(long nr, long a)
	{
	#ifdef __arm__
		register long r7 __asm__("r7") = nr, r0 __asm__("r0") = a;

		__asm__ volatile("svc 0" : "+r"(r0) : "r"(r7) : "memory");
		return r0;
	#else
		__asm__ volatile("int $0x80" : "+a"(nr) : "b"(a) : "memory");
		return nr;
	#endif
	}
	void _start(void) { call(NR_exit, main()); }
	EOF
		rm "$1.body" &&
		clang "--target=$TARGET_32_BIT" -O2 -g -fno-pic -nostdlib -static -fuse-ld=lld -o "$1" "$1.c"
}

# In a guest: whether its kernel can attach fentry programs, and kprobes on a multi-attach link.
guest_has_fentry() {
	[ "$TEST_ARCH-$GUEST_KERNEL" != arm64-6.1 ]
}

# On the host too.
has_uprobe_links() {
	[ "${GUEST_KERNEL:-}" != 6.1 ]
}

guest_has_kprobe_links() {
	[[ $GUEST_KERNEL == newest || $TEST_ARCH-$GUEST_KERNEL == x86-6.12 ]]
}
