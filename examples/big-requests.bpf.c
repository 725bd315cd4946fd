// SPDX-License-Identifier: GPL-2.0-only
/*
 * Filters on a program's own variables, which are found through its debug information. Each
 * argument is also a field of the sample.
 *
 *	cc -g -o server server.c
 *	perf-bpf record -e big-requests.bpf.c -- ./server
 */
#include <perf-bpf.h>

SEC("exec=./server;big=handle r->conn->port r->len r->path:string")
int big(void *ctx, int err, long port, long len, const char *path)
{
	return !err && port == 443 && len > 4096;
}

LICENSE("GPL");
