/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BASE_EXIT_STATUS_H
#define PERF_BPF_BASE_EXIT_STATUS_H

/* perf-bpf usually exits with the status of the command that it runs. */

/* The exit status when perf-bpf itself fails, as opposed to the command that it runs. */
#define EXIT_TOOL_FAILED 125

#endif
