/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_STUB_CONSTANTS_H
#define PERF_BPF_ARCH_STUB_CONSTANTS_H

/* The constants of the made-up architecture. x86/constants.h explains each. */

#define ARCH_NAME "stub"
#define ARCH_FAMILY "stub"
#define ARCH_KERNEL_NAME "stub"
#define ARCH_SYSCALL_PREFIX "__stub_sys_"

/* No file is made for it, so every probe on user code is refused. */
#define ARCH_ELF_MACHINE 0xfffe
#define ARCH_ELF_MACHINE_32 0xfffd

#define ARCH_MULTIARCH "stub-linux-gnu"
#define ARCH_MUSL_NAME "stub"
#define ARCH_LINKER_PLATFORMS "stub"

#define ARCH_NR_GENERAL_REGS 32
#define ARCH_NR_REGS 33
#define ARCH_RESULT_REG_NAME "g0"
#define ARCH_ARG1_REG_NAME "g0"
#define ARCH_ARG2_REG_NAME "g1"
#define ARCH_ARG3_REG_NAME "g2"
#define ARCH_ARG3_MEMBER "regs[2]"

#define ARCH_BREAKPOINT 0xff, 0xff, 0xff, 0xff
#define ARCH_MAX_PLT_INSNS 4
#define ARCH_THUNK_PREFIX "__stub_thunk"

#define ARCH_OPERAND_OPEN '['
#define ARCH_OPERAND_CLOSE ']'

#define ARCH_CPUINFO_DESCRIPTION "model name"
#define ARCH_CPUINFO_ID_KEYS "model"
#define ARCH_CPU_ID_FILE NULL

#endif
