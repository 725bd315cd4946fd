#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: arch
test_description='kernel parameters from BTF'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/probe.sh"

test_setup 'two small images, one with DWARF and one with BTF' '
	cat >image.c <<-\EOF &&
	#define KEEP __attribute__((noipa))
	struct pair { int low; short high; long far; };
	struct big { long words[3]; };
	struct node {
		struct node *next;
		union { unsigned long raw; struct { unsigned a : 3, b : 7; int c : 5; }; };
		char name[8];
		const char *note;
		struct pair pairs[2];
	};
	KEEP long walk(struct node *n, const char *text) { return n->raw + *text; }
	KEEP long by_value(struct pair p, struct big b, int after) { return p.low + p.high + p.far + b.words[1] + after; }
	KEEP long many(int a, int b, int c, int d, int e, struct pair p, int f, signed char g) { return a + e + p.far + f + g; }
	KEEP long wide(int a, __int128 b, int after, __int128 c, __int128 d, int tail) { return b + after + c + d + tail; }
	KEEP struct big hidden(int first) { return (struct big){ { first } }; }
	KEEP struct node *last(struct node *n) { return n->next; }
	KEEP int count(struct node *n) { return n->c; }
	KEEP void clear(struct node *n) { n->raw = 0; }
	static __attribute__((noinline)) long cloned(int unused, struct pair *p) { return p->far * 3; }
	long caller(struct pair *p) { return cloned(1, p) + 1; }
	EOF
	link="-O2 -nostdlib -static -Wl,-e,walk,--defsym=_text=ADDR(.text),-u,_etext" &&
	gcc $link -g -o dwarf image.c &&
	cp dwarf btf && pahole --btf_encode_detached=types btf && objcopy --add-section .BTF=types btf &&
	strip --strip-debug btf
'

# expect_args DEFINITION TEXT: BTF gives these arguments, and so does DWARF.
expect_args() {
	local image
	for image in btf dwarf; do
		expect_eq "$image $(perf-bpf probe -k $image -D "$1" | cut -d ' ' -f 3-)" "$image $2" || return
	done
}

test_expect_success 'members, unnamed ones, arrays, strings and bit-fields' '
	expect_args "walk n->next->raw n->pairs[1].high" "raw=+8(+0(%$ARG1_REG)):x64 high=+52(%$ARG1_REG):s16" &&
	expect_args "walk n->name:string n->note:string text:ustring" \
		"name=+16(%$ARG1_REG):string note=+0(+24(%$ARG1_REG)):string text=+0(%$ARG2_REG):ustring" &&
	expect_args "walk n->a text[2]@user" "a=+8(%$ARG1_REG):b3@0/32 text=+u2(%$ARG2_REG):$(per_arch s8 x8)" &&
	expect_args "last%return \$retval->raw" "raw=+8(\$retval):x64"
'

only_on x86 test_expect_success 'parameters are where the calling convention puts them' '
	expect_args "by_value p.low p.far b.words[1] after" "low=%di:s32 far=%si:s64 words=+16(%sp):s64 after=%dx:s32" &&
	expect_args "many e p.far f g" "e=%r8:s32 far=+16(%sp):s64 f=%r9:s32 g=+24(%sp):s8" &&
	expect_args "hidden first" "first=%si:s32" &&
	expect_args "wide after tail" "after=%cx:s32 tail=+24(%sp):s32" &&
	expect_args "hidden%return \$retval.words[1] b=+16(\$retval)" "words=+8(\$retval):s64 b=+16(\$retval):x64"
'

only_on arm64 test_expect_success 'parameters are where the calling convention puts them' '
	expect_args "by_value p.low p.far b.words[1] after" "low=%x0:s32 far=%x1:s64 words=+8(%x2):s64 after=%x3:s32" &&
	expect_args "many e p.far f g" "e=%x4:s32 far=%x6:s64 f=%x7:s32 g=+0(%sp):s8" &&
	expect_args "hidden first" "first=%x0:s32" &&
	expect_args "wide after tail" "after=%x4:s32 tail=+16(%sp):s32" &&
	expect_args "hidden%return \$retval.words[1] b=+16(\$retval)" "# words:s64 = +8(entry[0]); b:x64 = +16(entry[0])
kept0=%x8:x64"
'

test_expect_success 'a result has its type, and an array is its address' '
	expect_args "count%return \$retval:s32 wide=\$retval:u64" "retval=\$retval:s32 # wide:u64 = (%$RESULT_REG << 32) s>> 32" &&
	expect_args "walk c=+1(n->name):u8" "c=+17(%$ARG1_REG):u8" &&
	expect_error "returns no value" perf-bpf probe -k btf -D "clear%return \$retval:s32" &&
	count_sites -k btf -D "by_value +0(p)" -D "hidden%return \$retval:x64" &&
	expect_grep "warning: .* first bytes are taken as the address" stderr &&
	expect_grep "warning: .* so this is $LARGE_RESULT" stderr
'

test_expect_success 'an image that is not the running kernel cannot be recorded with' '
	build_probes kernel "" walk &&
	expect_error "not the kernel that is running" perf-bpf record --vmlinux btf -e kernel.o --dry-run -- true
'

test_expect_success 'what BTF cannot vouch for is refused' '
	expect_error "optimised clone" perf-bpf probe -k btf -D "cloned p" &&
	expect_error "BTF describes only" perf-bpf probe -k btf -D "walk+4 n" &&
	expect_error "did you mean next" perf-bpf probe -k btf -D "walk n->nxet" &&
	expect_error "not a string" perf-bpf probe -k btf -D "walk n->raw:string" &&
	expect_error "outside an array" perf-bpf probe -k btf -D "walk n->pairs[2].far" &&
	expect_error "name one of its members" perf-bpf probe -k btf -D "by_value p+1"
'

test_done
