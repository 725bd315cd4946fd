// SPDX-License-Identifier: GPL-2.0-only
/* Stands for the object of a one-line probe. The loader replaces its section name and its code. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

char _license[] SEC("license") = "GPL";

SEC("kprobe")
int one_liner(void *ctx __attribute__((unused)))
{
	return 1;
}
