/* SPDX-License-Identifier: GPL-2.0-only */
/* The part of tracing.h that names registers. */
#ifndef PERF_BPF_INCLUDE_NEWER_REGS_H
#define PERF_BPF_INCLUDE_NEWER_REGS_H

/*
 * At an entry, x30 holds the return address itself; libbpf 1.1 reads the memory there. At a return
 * probe, x30 is the kernel's trampoline, and the kernel has put the return address in pc.
 */
#undef BPF_KPROBE_READ_RET_IP
#undef BPF_KRETPROBE_READ_RET_IP
#define BPF_KPROBE_READ_RET_IP(ip, ctx) ({ (ip) = (typeof(ip))PT_REGS_RET(ctx); })
#define BPF_KRETPROBE_READ_RET_IP(ip, ctx) ({ (ip) = (typeof(ip))PT_REGS_IP(ctx); })

#ifndef PERF_BPF_NO_NEWER_MACROS

/* PT_REGS_PARM1_SYSCALL() needs this here, unlike on x86-64. */
#include <bpf/bpf_core_read.h>

/* A function has its first eight arguments in x0 to x7, and a system call has six. */
#ifndef PT_REGS_PARM6
#define PT_REGS_PARM6(x) (((const struct user_pt_regs *)(x))->regs[5])
#endif
#ifndef PT_REGS_PARM7
#define PT_REGS_PARM7(x) (((const struct user_pt_regs *)(x))->regs[6])
#endif
#ifndef PT_REGS_PARM8
#define PT_REGS_PARM8(x) (((const struct user_pt_regs *)(x))->regs[7])
#endif
#ifndef PT_REGS_PARM6_CORE
#define PT_REGS_PARM6_CORE(x) BPF_CORE_READ((const struct user_pt_regs *)(x), regs[5])
#endif
#ifndef PT_REGS_PARM7_CORE
#define PT_REGS_PARM7_CORE(x) BPF_CORE_READ((const struct user_pt_regs *)(x), regs[6])
#endif
#ifndef PT_REGS_PARM8_CORE
#define PT_REGS_PARM8_CORE(x) BPF_CORE_READ((const struct user_pt_regs *)(x), regs[7])
#endif
#ifndef PT_REGS_PARM6_SYSCALL
#define PT_REGS_PARM6_SYSCALL(x) PT_REGS_PARM6(x)
#endif
#ifndef PT_REGS_PARM6_CORE_SYSCALL
#define PT_REGS_PARM6_CORE_SYSCALL(x) PT_REGS_PARM6_CORE(x)
#endif

/* BPF_KPROBE looks for these names when it is given seven or eight parameters. */
#ifndef ___bpf_kprobe_args7
#define ___bpf_kprobe_args7(one, ...) ___bpf_kprobe_args6(__VA_ARGS__), (void *)PT_REGS_PARM7(ctx)
#endif
#ifndef ___bpf_kprobe_args8
#define ___bpf_kprobe_args8(one, ...) ___bpf_kprobe_args7(__VA_ARGS__), (void *)PT_REGS_PARM8(ctx)
#endif

#endif /* PERF_BPF_NO_NEWER_MACROS */

#endif
