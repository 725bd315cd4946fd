/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_INCLUDE_NO_KBUILD_LINUX_SOCKET_H
#define PERF_BPF_INCLUDE_NO_KBUILD_LINUX_SOCKET_H

#ifndef __VMLINUX_H__
#include_next <linux/socket.h>

#ifndef _SYS_SOCKET_H
struct sockaddr_storage {
	__kernel_sa_family_t ss_family;
	char __data[128 - sizeof(__kernel_sa_family_t)];
} __attribute__((aligned(sizeof(void *))));
#endif
#endif

#endif
