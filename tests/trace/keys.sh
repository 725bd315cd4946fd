#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='trace: each kind of value as the key of a table'
. "$(dirname "$0")/../lib/test.sh"

test_setup '
	build_workload w -no-pie <<-\EOF &&
	#include <arpa/inet.h>
	#include <string.h>
	#include <unistd.h>
	#define KEEP __attribute__((noipa))
	struct padded { char c; long n; };
	struct large { int v[200]; };
	KEEP void net(struct sockaddr *to, struct in6_addr *six, unsigned int four, int code) { }
	KEEP void bytes(const char *p, int n) { }
	KEEP void whole(struct padded *p, struct large *big) { }
	KEEP void call(void (*fn)(void)) { }
	#ifndef NAME
	#define NAME first
	#endif
	KEEP void NAME(void) { }
	int main(int argc, char **argv)
	{
		struct sockaddr_in to = { AF_INET, htons(80), { htonl(0x0a000001) } };
		struct in6_addr six = IN6ADDR_LOOPBACK_INIT;
		struct large big = { .v[199] = 7 };
		char text[600] = { 0 };
		struct padded p;

		for (int i = 0; i < 2; i++) {
			memset(to.sin_zero, i, sizeof(to.sin_zero));
			net((void *)&to, &six, to.sin_addr.s_addr, -2);
		}
		bytes("a\0b", 3), bytes("a\0bc", 3), bytes("a\0c", 3), bytes("\377", 1);
		bytes(memset(text, 120, 599), 599);
		for (int i = 0; i < (argc > 1 ? 2 : 70000); i++) {
			memset(&p, 0, sizeof(p));
			memcpy((char *)&p + 1, &i, sizeof(i));
			p.n = 5;
			whole(&p, &big);
		}
		call(NAME), call((void *)getpid);
		return argc > 2 ? execv(argv[2], (char *[]){ argv[2], "few", NULL }) : 0;
	}
	EOF
	gcc -O2 -g -no-pie -DNAME=other -o other w.c
'

# table FUNCTION KEYS [OPTION...] prints the rows, with single blanks.
table() {
	perf-bpf trace --probe "exec=./w;$1" --by "$2" "${@:3}" -- ./w few >actual &&
		sed -E '1,2d; s/^ +//; s/  +/ /g' actual
}

# rows FUNCTION KEYS FILTER
rows() {
	table "$1" "$2" --json >/dev/null && jq -acs "map($3)" actual
}

test_expect_success 'addresses and errors' '
	keys=to:sockaddr,six:ip,four:ip,code:errno &&
	expect_eq "$(table net $keys)" "2 10.0.0.1:80 ::1 10.0.0.1 -ENOENT" &&
	expect_eq "$(rows net $keys ".by[]")" "[\"10.0.0.1:80\",\"::1\",\"10.0.0.1\",\"-ENOENT\"]"
'

test_expect_success 'counted text and bytes keep their NULs, and a cut is marked' '
	table bytes "str(p, n)" | sed -E "s/x{253}/LONG/" >shown &&
	cat >expected <<-\EOF &&
	2 a\x00b
	1 \xff
	1 a\x00c
	1 LONG...
	EOF
	test_cmp expected shown &&
	expect_eq "$(rows bytes "buf(p, n)" "[(.by[] | .[:3], length), .cut[0]]")" \
		"[[\"a\\u0000b\",3,null],[\"\\u00ff\",1,null],[\"a\\u0000c\",3,null],[\"xxx\",253,\"buf(p, n)\"]]" &&
	expect_eq "$(rows bytes p "select(.cut) | .by.p | length, .[-4:]")" "[194,\"x...\"]"
'

test_expect_success 'structs and arrays are whole, even if they do not fit on the stack' '
	expect_eq "$(table whole "*p")" "2 {c=0 n=5}" &&
	expect_eq "$(rows whole "*p,*big,big->v" "[.count, .by[\"*p\"].n, .by[\"*big\"].v[199],
		(.by[\"big->v\"] | length), .cut]")" "[[2,5,7,200,null]]" &&
	expect_eq "$(rows whole "buf(big, 800)" "[(.by[] | length), .cut]")" "[[800,null]]"
'

test_expect_success 'padding makes no rows' '
	perf-bpf trace --probe "exec=./w;whole" --by "*p" --summary summary.json -- ./w >actual &&
	expect_summary whole kept=70000 lost=0
'

test_expect_success 'a symbol is named by the program that its process ran then' '
	perf-bpf trace --json --probe "exec=./w;call" --probe "exec=./other;call" --by fn:symbol -- \
		sh -c "./w few ./other; ./w few" >actual &&
	expect_eq "$(jq -r "\"\(.count) \(.by[])\"" actual | xargs)" "2 first 2 getpid 1 getpid 1 other"
'

test_expect_success 'code without a symbol is named by the address that addr2line takes' '
	cc -O1 -no-pie -o fixed -xc - <<-\EOF &&
	#include <unistd.h>
	static void hidden(void) { }
	int main(void) { return lseek(-1, (long)hidden, SEEK_SET) != -1; }
	EOF
	address=$(nm fixed | sed -n "s/^0*\(.*\) t hidden$/\1/p") &&
	strip fixed &&
	perf-bpf trace -o out --probe "exec=libc;lseek" --by "\$arg2:symbol" -- ./fixed &&
	expect_grep -E " 1 +fixed\+0x$address$" out
'

test_done
