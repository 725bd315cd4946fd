/* SPDX-License-Identifier: GPL-2.0-only */
/* The part of tracing.h that names registers. */
#if !defined(PERF_BPF_INCLUDE_NEWER_REGS_H) && !defined(PERF_BPF_NO_NEWER_MACROS)
#define PERF_BPF_INCLUDE_NEWER_REGS_H

/* The sixth argument is in r9, for a function and for a system call. */
#ifndef PT_REGS_PARM6
#define PT_REGS_PARM6(regs) (((const struct pt_regs *)(regs))->r9)
#endif
#ifndef PT_REGS_PARM6_CORE
#define PT_REGS_PARM6_CORE(regs) BPF_CORE_READ((const struct pt_regs *)(regs), r9)
#endif
#ifndef PT_REGS_PARM6_SYSCALL
#define PT_REGS_PARM6_SYSCALL(regs) PT_REGS_PARM6(regs)
#endif
#ifndef PT_REGS_PARM6_CORE_SYSCALL
#define PT_REGS_PARM6_CORE_SYSCALL(regs) PT_REGS_PARM6_CORE(regs)
#endif

#endif
