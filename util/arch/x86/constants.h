/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_X86_CONSTANTS_H
#define PERF_BPF_ARCH_X86_CONSTANTS_H

/* The constants of x86-64. Only macros are here, so that BPF programs can include this too. */

/* Names for messages: of the architecture, and of the family that includes its 32-bit form. */
#define ARCH_NAME "x86-64"
#define ARCH_FAMILY "x86"
/* The directory below arch/ in the kernel's tree. */
#define ARCH_KERNEL_NAME "x86"
/* The kernel's function for a system call has this before the call's name. */
#define ARCH_SYSCALL_PREFIX "__x64_sys_"

/* e_machine in the ELF header, of a 64-bit and of a 32-bit file. */
#define ARCH_ELF_MACHINE EM_X86_64
#define ARCH_ELF_MACHINE_32 EM_386

/* The directory of libraries below /lib and /usr/lib in Debian's layout. */
#define ARCH_MULTIARCH "x86_64-linux-gnu"
/* musl's dynamic linker is ld-musl-NAME.so.1. */
#define ARCH_MUSL_NAME "x86_64"
/* The strings that $PLATFORM in a run path may expand to, the most specific first. */
#define ARCH_LINKER_PLATFORMS "haswell", "x86_64"

/*
 * The general registers have the DWARF numbers from 0 up. With the instruction pointer, which
 * follows them, they are all the registers that a probe can read.
 */
#define ARCH_NR_GENERAL_REGS 16
#define ARCH_NR_REGS 17
/* The names in tracefs of the registers for an integer result and the first integer arguments. */
#define ARCH_RESULT_REG_NAME "ax"
#define ARCH_ARG1_REG_NAME "di"
#define ARCH_ARG2_REG_NAME "si"
#define ARCH_ARG3_REG_NAME "dx"
/* The last of those as a member of struct pt_regs, by the name that the kernel itself uses. */
#define ARCH_ARG3_MEMBER "dx"

/* The bytes of the instruction that the kernel writes at a uprobe: int3. */
#define ARCH_BREAKPOINT 0xcc
/* The most instructions that a PLT entry runs: endbr64, and a jump through the GOT. */
#define ARCH_MAX_PLT_INSNS 2
/* gcc replaces indirect jumps and calls by calls of functions with this prefix: retpolines. */
#define ARCH_THUNK_PREFIX "__x86_indirect_thunk"

/* The brackets around an address in the assembler's syntax, between which there may be spaces. */
#define ARCH_OPERAND_OPEN '('
#define ARCH_OPERAND_CLOSE ')'

/* The keys of /proc/cpuinfo whose values make perf.data's description and ID of the CPU. */
#define ARCH_CPUINFO_DESCRIPTION "model name"
#define ARCH_CPUINFO_ID_KEYS "vendor_id", "cpu family", "model", "stepping"
/* Or, if this is not NULL, the file below a CPU's directory in sysfs that has its ID. */
#define ARCH_CPU_ID_FILE NULL

#endif
