#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: arch
test_description='arguments reach the program and the sample alike'
. "$(dirname "$0")/../lib/test.sh"

test_setup '
	build_workload w <<-\EOF &&
	#include <stdio.h>
	#include <string.h>
	#include <sys/mman.h>
	#include <fcntl.h>
	struct conn { short port; signed char tiny; int bits : 5; };
	struct req { struct conn *conn; long len; const char *name; };
	__attribute__((noipa)) const char *handle(struct req *r, int n, unsigned char c, long d)
	{
		return r ? r->name : NULL;
	}
	__attribute__((noipa)) void cold(long *p, const char *s) { }
	int main(void)
	{
		struct conn conn = { -2, -3, -4 };
		struct req good = { &conn, 5000000000, "good" }, bad = { NULL, 0, (char *)8 };
		char *file = mmap(NULL, 3 * 4096, PROT_READ, MAP_PRIVATE, open("pages", O_RDONLY), 0);

		handle(&good, -1, 200, 7);
		handle(&bad, 0, 0, 0);
		handle(NULL, 1, 1, 1);
		cold((long *)file, file + 2 * 4096 - 2);
		return 0;
	}
	EOF
	{ printf "\052" && head -c 8189 /dev/zero && printf "edge" && head -c 4094 /dev/zero; } >pages
'

fields() {
	samples "$1" | sed 's/^([^)]*) //' | paste -s -d '|'
}

test_expect_success 'values are cut and extended, and a failed read is marked in both' '
	build_bpf p <<-\EOF &&
	SEC("exec=./w;a=handle r->conn->port r->len n")
	int a(void *ctx, int err, long port, long len, long n)
	{
		if (n == -1)
			return !err && port == -2 && len == 5000000000;
		return err == 1 && port == 0 && len == 0;
	}
	SEC("exec=./w;b=handle r->conn->tiny r->conn->bits c")
	int b(void *ctx, int err, long tiny, long bits, long c)
	{
		return !err && tiny == -3 && bits == -4 && c == 200;
	}
	EOF
	perf-bpf record -e p.o --summary summary.json -- ./w &&
	expect_eq "$(fields a)" \
		"port=-2 len=5000000000 n=-1|port=(fault) len=0 n=0|port=(fault) len=(fault) n=1" &&
	expect_summary a hits=3 kept=3 failed_reads=2 &&
	expect_samples 1 b "tiny=-3 bits=-4 c=(200|0xc8)$"
'

test_expect_success 'strings, and more arguments than the program can take' '
	build_bpf p <<-\EOF &&
	SEC("exec=./w;s=handle name=r->name:string n c:u8 d who=$comm port=r->conn->port:x16")
	int s(void *ctx, int err, const char *name) { return 1; }
	SEC("exec=./w;good=handle r->name:string")
	int good(void *ctx, int err, const char *name)
	{
		char text[4] = {};

		return !err && !bpf_probe_read_user(text, 4, name) && text[0] == 103;
	}
	EOF
	perf-bpf record -e p.o --summary summary.json -- ./w 2>stderr &&
	expect_grep "first 3 arguments" stderr &&
	expect_eq "$(fields s)" "$(printf "%s|%s|%s" \
		"name=\"good\" n=-1 c=200 d=7 who=\"w\" port=0xfffe" \
		"name=(fault) n=0 c=0 d=0 who=\"w\" port=(fault)" \
		"name=(fault) n=1 c=1 d=1 who=\"w\" port=(fault)")" &&
	expect_summary s failed_reads=2 &&
	expect_samples 1 good &&
	"$PERF_6_12" script -F trace >newer &&
	perf script -F trace | test_cmp - newer
'

test_expect_success 'arguments by name: listed or not, with strings and a bit for each failure' '
	build_bpf p <<-\EOF &&
	struct args { char name[4]; long d; short port; int err; int n; };
	SEC("exec=./w;handle r->conn->port r->name:string") int h(void *ctx, struct args *a)
	{
		if (a->n == -1)
			return !a->err && a->port == -2 && a->d == 7 && a->name[2] == 111 && !a->name[3];
		return a->err == 3 && !a->port && !a->name[0] && a->d == a->n;
	}
	SEC("exec=./w;handle%return") int r(void *ctx, struct { long retval; } *a) { return a->retval == 8; }
	EOF
	perf-bpf record -e p.o --summary summary.json -- ./w &&
	expect_summary handle kept=3 failed_reads=2 &&
	expect_samples 1 handle "port=-2 name=\"good\" d=7 n=-1$" &&
	expect_samples 1 handle__return
'

test_expect_success 'a member that names nothing, or is too narrow, is refused' '
	build_bpf p <<<"SEC(\"exec=./w;handle\") int h(void *c, struct { long nn; } *a) { return 1; }" &&
	expect_error nn perf-bpf record -e p.o -- ./w &&
	build_bpf p <<<"SEC(\"exec=./w;handle\") int h(void *c, struct { int d; } *a) { return 1; }" &&
	expect_error "has 4 bytes" perf-bpf record -e p.o -- ./w
'

test_expect_success 'an argument that is called err is not the member err, and a warning says so' '
	build_bpf p <<<"SEC(\"exec=./w;handle err=\$arg2\") int h(void *c, struct { int err; } *a) { return 1; }" &&
	perf-bpf record -e p.o -- ./w 2>stderr &&
	expect_grep "warning: .*is not the argument .err." stderr
'

test_expect_success 'a return probe names its function and reads its result' '
	build_bpf p <<-\EOF &&
	SEC("exec=./w;handle") int in(void *ctx) { return 1; }
	SEC("exec=./w;handle%return s=$retval:string") int out(void *ctx, int err, long s) { return s > 8; }
	EOF
	perf-bpf record -e p.o -- ./w &&
	entry=$(samples handle | sed -n "1s/[()]//gp") &&
	expect_samples 1 handle__return "^\($entry <- [0-9a-f]+\) s=\"good\"$"
'

test_expect_success 'pages that the target has not touched are read' '
	build_bpf p <<-\EOF &&
	SEC("exec=./w;cold v=p[0] s:string") int c(void *ctx, int err, long v) { return !err && v == 42; }
	EOF
	perf-bpf record -e p.o -- ./w &&
	expect_eq "$(fields cold)" "v=42 s=\"edge\""
'

test_expect_success 'with a filter the kernel makes the samples, and a failed read draws a warning' '
	build_bpf p <<-\EOF &&
	SEC("exec=./w;handle n c d r->len") int all(void *ctx, int err) { return !err; }
	EOF
	perf-bpf record -e p.o --filter "n != 0" --summary summary.json -- ./w 2>stderr &&
	expect_summary handle hits=3 kept=2 filtered=1 failed_reads=1 &&
	expect_grep "could not be read at 1 hit" stderr
'

test_expect_success 'a program that fills its stack keeps it' '
	for size in 400 504; do
		build_bpf p <<-EOF &&
		SEC("exec=./w;handle r->len") int big(void *ctx, int err, long len)
		{
			volatile long words[$size / 8];

			for (int i = 0; i < $size / 8; i++)
				words[i] = -1;
			return len > 0 && words[0] == -1;
		}
		EOF
		perf-bpf record -e p.o -- ./w &&
		expect_eq "$(fields handle)" "len=5000000000" || return 1
	done
'

test_expect_success 'many inlined instances, each with its own registers, are one event' '
	{
		echo "volatile long sink; static inline void f(long n) { sink = n; }" &&
		for i in $(seq 120); do
			echo "__attribute__((noipa)) void g$i(long a, long b, long c) { f($i); }"
		done &&
		echo "int main(void) { $(printf "g%d(0, 0, 0); " $(seq 120))}"
	} | build_workload many &&
	build_bpf p <<-\EOF &&
	SEC("exec=./many;f n") int f(void *ctx, int err, long n) { return !err && n % 2ul; }
	EOF
	perf-bpf record -e p.o --summary summary.json -- ./many &&
	expect_eq "$(samples f | sed "s/.*=//" | xargs)" "$(seq 1 2 120 | xargs)" &&
	expect_summary f sites=120 hits=120 kept=60 &&
	expect_no_probes
'

test_done
