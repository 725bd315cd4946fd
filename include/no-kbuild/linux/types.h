/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_INCLUDE_NO_KBUILD_LINUX_TYPES_H
#define PERF_BPF_INCLUDE_NO_KBUILD_LINUX_TYPES_H

/* The exported types, and the names that the kernel itself uses. */

#ifndef __VMLINUX_H__
#include_next <linux/types.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s8 s8;
typedef __s16 s16;
typedef __s32 s32;
typedef __s64 s64;

/* Each is the type that the C library gives it, so that both may be included. */
typedef int pid_t;
typedef unsigned int uid_t;
typedef unsigned int gid_t;
typedef unsigned int mode_t;
typedef int clockid_t;
typedef long ssize_t;
typedef long off_t;
typedef long loff_t;
typedef unsigned int uint;
typedef unsigned long ulong;

typedef unsigned short umode_t;
typedef unsigned int fmode_t;
typedef unsigned int gfp_t;
typedef u64 sector_t;

#define __user
#define __force
#ifndef __packed
#define __packed __attribute__((packed))
#endif
#ifndef __maybe_unused
#define __maybe_unused __attribute__((unused))
#endif
#endif

#endif
