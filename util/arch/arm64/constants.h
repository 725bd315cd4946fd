/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_ARM64_CONSTANTS_H
#define PERF_BPF_ARCH_ARM64_CONSTANTS_H

/* The constants of arm64. x86/constants.h explains each. */

#define ARCH_NAME "arm64"
#define ARCH_FAMILY "Arm"
#define ARCH_KERNEL_NAME "arm64"
#define ARCH_SYSCALL_PREFIX "__arm64_sys_"

#define ARCH_ELF_MACHINE EM_AARCH64
#define ARCH_ELF_MACHINE_32 EM_ARM

#define ARCH_MULTIARCH "aarch64-linux-gnu"
#define ARCH_MUSL_NAME "aarch64"
#define ARCH_LINKER_PLATFORMS "aarch64"

/* x0 to x30 and sp; then pc. */
#define ARCH_NR_GENERAL_REGS 32
#define ARCH_NR_REGS 33
#define ARCH_RESULT_REG_NAME "x0"
#define ARCH_ARG1_REG_NAME "x0"
#define ARCH_ARG2_REG_NAME "x1"
#define ARCH_ARG3_REG_NAME "x2"
#define ARCH_ARG3_MEMBER "regs[2]"

/* brk #5 */
#define ARCH_BREAKPOINT 0xa0, 0x00, 0x20, 0xd4
/* bti, adrp, ldr, add, autia1716 and br. */
#define ARCH_MAX_PLT_INSNS 6
/* With -mharden-sls=blr, gcc calls through a register by way of these. */
#define ARCH_THUNK_PREFIX "__call_indirect_x"

#define ARCH_OPERAND_OPEN '['
#define ARCH_OPERAND_CLOSE ']'

#define ARCH_CPUINFO_DESCRIPTION "model name"
#define ARCH_CPUINFO_ID_KEYS ""
#define ARCH_CPU_ID_FILE "regs/identification/midr_el1"

#endif
