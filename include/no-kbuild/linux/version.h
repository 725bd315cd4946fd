/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_INCLUDE_NO_KBUILD_LINUX_VERSION_H
#define PERF_BPF_INCLUDE_NO_KBUILD_LINUX_VERSION_H

/* LINUX_VERSION_CODE is predefined as the running kernel's. The exported header has another's. */

#ifndef KERNEL_VERSION
#define KERNEL_VERSION(major, minor, sub) \
	(((major) << 16) + ((minor) << 8) + ((sub) > 255 ? 255 : (sub)))
#endif
#define LINUX_VERSION_MAJOR (LINUX_VERSION_CODE >> 16)
#define LINUX_VERSION_PATCHLEVEL ((LINUX_VERSION_CODE >> 8) & 255)
#define LINUX_VERSION_SUBLEVEL (LINUX_VERSION_CODE & 255)

#endif
