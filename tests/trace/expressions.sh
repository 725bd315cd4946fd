#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='counted strings, whole values, casts and @exit in C'
. "$(dirname "$0")/../lib/test.sh"

test_setup '
	build_workload w <<-\EOF
	#include <arpa/inet.h>
	#include <stdbool.h>
	#include <string.h>
	#include <sys/mman.h>
	#define PROBED __attribute__((noipa))
	enum colour { RED, GREEN, BLUE };
	struct inner { short a; unsigned b:3; int c:5; char name[8]; };
	struct request { int id; enum colour colour; struct inner in; int list[3]; struct request *next; };
	struct small { short x, y; };
	struct pair { long x; int y; };
	struct huge { char room[5000]; } huge;
	typedef struct { unsigned long len; unsigned char *data; } text;
	typedef struct header { unsigned len; char data[]; } header;
	char long_text[6000];

	PROBED int handle(struct request *r, const char *p, int n, void *v, text t) { return n - 3; }
	PROBED long fill(char *to, long room, int *out)
	{
		memcpy(to, "new\0\1tail", 9);
		*out += 76;
		return room ? 6 : -1;
	}
	PROBED struct pair values(struct pair p, struct small s, struct small *ps) { p.x++; return p; }
	PROBED void shown(struct sockaddr *to, unsigned ip, void *code, int error, unsigned char *key) { }
	PROBED void either(union { struct sockaddr *any; struct sockaddr_in *in; } to) { }
	PROBED void same(const char *a, const char *b, double ratio[]) { }
	PROBED void untouched(const char *p, int n) { }

	int main(void)
	{
		struct request r = { 1, GREEN, { -2, 5, -3, "fullname" }, { 7, 8, 9 } };
		struct sockaddr_in to = { AF_INET, htons(8080), { inet_addr("10.1.2.3") } };
		struct { header h; char room[8]; } sized = { { 77 } };
		char *pages = mmap(0, 4 * 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		char buffer[16] = "old", copy[] = "twin";
		int out = 1;

		handle(&r, "/slowXX", 5, sized.h.data, (text){ 3, (unsigned char *)"abcdef" });
		r.next = &r;
		handle(&r, "/fastXX", 1, 0, (text){ 0 });
		handle(&r, "/noneXX", -1, 0, (text){ 0 });
		fill(buffer, 16, &out);
		fill(buffer, 0, &out);
		values((struct pair){ 4, -5 }, (struct small){ 1, 2 }, &(struct small){ 3, -4 });
		shown((void *)&to, to.sin_addr.s_addr, main, -2, (unsigned char *)"key");
		((void (*)(void *))either)(&to);
		memset(long_text, 65, sizeof(long_text) - 1);
		same("twin", copy, 0);
		same("twin", "twine", 0);
		same(long_text, "b", 0);
		untouched(pages + 4094, 4);
		untouched(pages + 3 * 4096, 1);
	}
	EOF
'

# show DEFINITION [OPTION...]: prints the fields of each hit.
show() {
	perf-bpf trace --summary summary.json -o lines -x ./w --probe "$@" -- ./w 2>stderr &&
		sed 's/^[^:]*: *//' lines
}

test_expect_success 'a length ends text and bytes, and a negative one is a failed read' '
	show "handle s=str(p,n) b=buf(p + 1, n) t len(p)" >actual &&
	test_cmp - actual <<-\EOF &&
	s="/slow" b="slowX" t="abc" len=7
	s="/" b="f" t="" len=7
	s=(fault) b=(fault) t="" len=7
	EOF
	expect_summary handle hits=3 failed_reads=1
'

test_expect_success 'a filter compares counted text, and reads nothing else of what it drops' '
	expect_eq "$(show "handle n first=*(int*)v" --filter "n > 0 && str(p, n) == /slow")" "n=5 first=0" &&
	expect_summary handle kept=1 filtered=2 failed_reads=0 &&
	show handle --filter "r->next && r->next->id == 1" >actual &&
	expect_summary handle kept=2 filtered=1 failed_reads=0 &&
	expect_eq "$(show "handle n" --filter "buf(p, 3) ~ \"/?a\" || t == abc")" "$(printf "n=5 t=\"abc\"\nn=1 t=\"\"")"
'

test_expect_success 'two strings are compared, and a bare word is text' '
	expect_eq "$(show same --filter "a == (b)")" "a=\"twin\" b=\"twin\"" &&
	expect_eq "$(show same --filter "a == b")" "" &&
	expect_grep "write (b) for the value" stderr &&
	expect_eq "$(show "same len(a)" --filter "(void *)a != b && b != twine")" "$(printf "len=4 b=\"twin\"\nlen=5999 b=\"b\"")"
'

test_expect_success 'a struct is read whole, from memory or from registers' '
	expect_eq "$(show "handle *r" --filter "n == 5")" \
		"r={id=1 colour=GREEN in={a=-2 b=5 c=-3 name=\"fullname\"} list=[7,8,9] next=0x0} n=5" &&
	expect_eq "$(show "values%return p s t=s:struct *ps \$retval")" \
		"p={x=4 y=-5} s=0x20001 t={x=1 y=2} ps={x=3 y=-4} retval={x=5 y=-5}" &&
	show "handle r->in p:u8[2]" --json >/dev/null &&
	expect_eq "$(jq -c .fields lines | head -n 1)" \
		"{\"in\":{\"a\":-2,\"b\":5,\"c\":-3,\"name\":\"fullname\"},\"p\":[47,115]}"
'

test_expect_success 'casts and indexes give values, or failed reads' '
	show "handle h=((header*)(v-sizeof(header)))->len r->list[n] next=(r->next ? r->next->id : -1) q=10/(n-1)" >actual &&
	test_cmp - actual <<-\EOF
	h=77 list=(fault) next=-1 q=2
	h=(fault) list=8 next=1 q=(fault)
	h=(fault) list=(fault) next=1 q=-5
	EOF
'

test_expect_success '@exit has the parameters of the entry and the memory of the return' '
	show "fill%return a=to:string b=to:string@exit c=buf(to,\$retval) d=*out e=*out@exit f=room-\$retval" >actual &&
	test_cmp - actual <<-\EOF &&
	a="old" b="new" c="new\x00\x01t" d=1 e=77 f=10
	a="new" b="new" c=(fault) d=77 e=153 f=1
	EOF
	expect_grep "put @exit after it" stderr &&
	expect_eq "$(show "fill%return" --filter "\$retval < room && room")" "retval=6 room=16" &&
	expect_eq "$(show "fill%return" --filter "\$retval < sizeof(long)")" "retval=6" &&
	expect_grep "a negative result counts as a large one" stderr &&
	expect_eq "$(show "handle%return" | xargs)" "retval=2 retval=-2 retval=-4"
'

test_expect_success 'addresses, ports and errors are shown and tested by name' '
	expect_eq "$(show "shown to:ip ip:ip port=((struct sockaddr_in *)to)->sin_port:be16 code:symbol error:errno" \
		--filter "ip == 10.1.2.3 && port == 8080 && error == -ENOENT")" \
		"to=10.1.2.3:8080 ip=10.1.2.3 port=8080 code=main error=-ENOENT" &&
	expect_eq "$(show "either to:sockaddr")" to=10.1.2.3:8080 &&
	show shown --by key >/dev/null &&
	expect_grep "key:string. is the text there" stderr
'

test_expect_success 'bytes on pages that the target has not touched are brought in' '
	expect_eq "$(show "untouched buf(p,n)" --filter "n == 4")" "p=\"\\x00\\x00\\x00\\x00\" n=4"
'

test_expect_success 'the hits that a filter drops bring in no page' '
	build_workload resident <<-\EOF &&
	#include <stdio.h>
	#include <sys/mman.h>
	__attribute__((noipa)) void f(const char *p, int n) { }
	int main(void)
	{
		for (int n = 0; n < 2; n++) {
			char *page = mmap(0, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
			unsigned char is_there;

			f(page, n);
			mincore(page, 4096, &is_there);
			printf("%d\n", is_there);
		}
	}
	EOF
	perf-bpf trace -o lines --probe "exec=./resident;f p:string" --filter n -- ./resident >actual &&
	expect_eq "$(xargs <actual)" "0 1"
'

test_expect_success 'threads that preempt each other get their own verdicts, and pages for a table' '
	build_workload many -pthread <<-\EOF &&
	#include <pthread.h>
	#include <sys/mman.h>
	__attribute__((noipa)) void f(long *p) { }
	static void *work(void *id)
	{
		long *pages = mmap(0, 500 * 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		for (long i = 0, value; i < 20000; i++) {
			value = (long)id % 2 ? i % 100 + 1 : 0;
			f(i < 500 ? pages + 512 * i : i < 600 ? 0 : &value);
		}
		return 0;
	}
	int main(void)
	{
		pthread_t threads[16];

		for (long i = 0; i < 16; i++)
			pthread_create(&threads[i], 0, work, (void *)i);
		for (long i = 0; i < 16; i++)
			pthread_join(threads[i], 0);
	}
	EOF
	for probe in f "f *p"; do
		perf-bpf trace -o lines --summary summary.json -x ./many --probe "$probe" --filter "*p + 1 == 8" -- ./many &&
		expect_summary f hits=320000 kept=1552 filtered=318448 failed_reads=1600 || return 1
	done &&
	perf-bpf trace -o lines --json -x ./many --probe f --sum "*p" -- ./many &&
	expect_eq "$(jq -r "[.sum, .unread] | @text" lines)" "[$((8 * 194 * 5050)),1600]"
'

test_expect_success 'a glob may end in parentheses, and a type after "!" is that of its operand' '
	expect_eq "$(show "handle n" --filter "\$comm ~ w* && (p ~ /f*)")" "n=1 p=\"/fastXX\"" &&
	expect_eq "$(show "handle n" --filter "!\$arg3:s32 == 5 && !p:string ~ /f*" | cut -d" " -f1)" n=-1 &&
	expect_error "need too much code" perf-bpf trace -x ./w --probe handle \
		--filter "$(printf "p ~ *%s || " $(seq 63)) p ~ *0" -- ./w
'

test_expect_success 'a type without a size takes that of each site' '
	build_workload sizes <<-\EOF &&
	int one = 1;
	__attribute__((noipa)) void take_char(signed char v) { }
	__attribute__((noipa)) void take_int(int v) { }
	__attribute__((noipa)) void take_long(long v) { }
	int main(void) { take_char(-1); take_int(-2); take_long(3); }
	EOF
	perf-bpf trace -o lines -x ./sizes --probe "take_*%return v:u sum=v:u+one" -- ./sizes &&
	grep -o "v=.*" lines >actual &&
	test_cmp - actual <<-\EOF
	v=255 sum=256
	v=4294967294 sum=4294967295
	v=3 sum=4
	EOF
'

test_expect_success 'a C program gets expressions from its section name' '
	build_bpf p -g <<-\EOF &&
	SEC("exec=./w;handle s=str(p, n) twice=(n * 2)")
	int f(void *ctx, struct { char s[4]; long twice; } *a) { return a->twice == 10 && a->s[2] == 108 && !a->s[3]; }
	EOF
	perf-bpf record -e p.o -- ./w &&
	expect_samples 1 handle "s=\"/slow\" twice=10$" &&
	expect_samples 1 handle
'

test_expect_success 'a mistake is named' '
	bad() { expect_error "$2" perf-bpf trace -x ./w --dry-run --probe "$1" "${@:3}" -- true; } &&
	bad "handle ((struct reqest *)v)->id" "did you mean request" &&
	bad "handle *v" "has type" &&
	bad "handle \$arg1->id" "has no known type" &&
	bad "handle r->list[3]" "has 3 elements" &&
	bad "handle n@exit" "only a return probe" &&
	bad "handle p+r" "only a number can be added" &&
	bad "handle p:string+1" "is a string, and not a number" &&
	bad "handle huge" "at most 4095" &&
	bad "handle n + 1" "blanks only inside parentheses" &&
	bad "same ratio[0]*2" floating-point &&
	bad "fill%return to[\$retval]" "@exit" &&
	bad "handle x=$(printf "n+(%.0s" $(seq 17))n$(printf ")%.0s" $(seq 17))" "16 values at once" &&
	bad handle "arg0 is \$arg1" --by arg0
'

test_done
