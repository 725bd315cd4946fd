#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: arm64
# test: arch ci
test_description='memory is read through a tagged pointer, and the pointer itself keeps its tag'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/probe.sh"

test_setup '
	build_workload w <<-\EOF &&
	#include <fcntl.h>
	#include <stdlib.h>
	#include <sys/mman.h>
	#include <sys/prctl.h>
	#include <sys/sdt.h>
	#define TAG(tag, p) ((__typeof__(&*(p)))((unsigned long)(p) | tag##UL << 56))
	struct node { struct node *next; long n; const char *name; };
	__attribute__((noipa)) const char *visit(struct node *node, char **words, long *cold)
	{
		STAP_PROBE1(app, visit, node->n);
		return node->next->name;
	}
	int main(int argc, char **argv)
	{
		char name[] = "second", first[] = "a", *words[] = { TAG(0x01, first), TAG(0xff, name), NULL };
		struct node last = { NULL, -2, TAG(0x80, name) }, head = { TAG(0xff, &last), 1 };
		long *cold = mmap(NULL, 8, PROT_READ, MAP_PRIVATE, open("cold", O_RDONLY), 0);

		if (argc > 1 && prctl(PR_SET_TAGGED_ADDR_CTRL, PR_TAGGED_ADDR_ENABLE, 0, 0, 0))
			abort();
		visit(TAG(0x2a, &head), TAG(0x07, words), TAG(0x7f, cold));
	}
	EOF
	printf "\052" >cold
'

# expect_traced JSON OPTION...: the fields of the one hit.
expect_traced() {
	perf-bpf trace -q --json -x ./w "${@:2}" -- ./w >out &&
		expect_eq "$(jq -c "[.fields[]]" out)" "$1"
}

test_expect_success 'numbers, strings, bytes, lists, and a page that is not yet in memory' '
	expect_traced "[-2,\"second\",\"sec\",6,[\"a\",\"second\"],42]" --probe "visit node->next->n \
		node->next->name:string str(node->next->name,3) len(node->next->name) words:argv *cold"
'

test_expect_success 'a pointer keeps its tag as a value and in a filter' '
	expect_traced "[42,255,\"second\"]" --probe "visit a=(u64)node>>56 b=(u64)node->next>>56" \
		--filter "node->next->name ~ \"sec*\" && (u64)node >> 56 == 42" &&
	perf-bpf trace -q -x ./w --probe "visit node *node" -- ./w >out &&
	expect_grep -E "node=0x2a00[0-9a-f]{12} .*next ?= ?0xff00[0-9a-f]{12}" out
'

test_expect_success 'at a return, and at a marker' '
	expect_traced "[\"second\",1,-2]" \
		--probe "visit%return \$retval:string node->n later=node->next->n@exit" &&
	expect_traced "[1]" --probe "%app:visit \$arg1"
'

test_expect_success "a program's own reads, and those of libbpf's headers" '
	write_bpf own <<-\EOF &&
	#include <asm/ptrace.h>
	#include <bpf/usdt.bpf.h>
	static __noinline long word_at(long *p)
	{
		long word;

		return bpf_probe_read_user(&word, sizeof(word), p) ? 0 : word;
	}
	SEC("exec=./w;visit node node->next->name:string")
	int visit(void *ctx, int err, long *node, const char *name)
	{
		char text[8];

		return word_at((long *)word_at(node) + 1) == -2 && (unsigned long)node >> 56 == 0x2a &&
		       bpf_probe_read_user_str(text, sizeof(text), name) == 7 &&
		       bpf_probe_read_str(text, sizeof(text), name) == 7;
	}
	SEC("usdt/./w:app:visit") int BPF_USDT(marker, long n) { return n == 1; }
	EOF
	perf-bpf record -e own.bpf.c --summary summary.json -- ./w &&
	expect_eq "$(jq -c "[.events[].kept]" summary.json)" "[1,1]"
'

test_expect_success "the kernel's own sample has the value, or the read is counted as failed" '
	build_bpf kernel <<-\EOF &&
	SEC("exec=./w;visit node->next->n") int visit(void *ctx, int err, long n) { return !err && n == -2; }
	EOF
	record() {
		perf-bpf record -e kernel.o --filter "common_pid > 0" --summary summary.json -- ./w "$@"
	} &&
	record with-tagged-address-abi &&
	expect_summary visit kept=1 failed_reads=0 &&
	expect_fields visit n=-2 &&
	record &&
	expect_summary visit kept=1 failed_reads=1
'

test_done
