#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description="CO-RE against a user program's types, and probe --types"
. "$(dirname "$0")/../lib/test.sh"

# program NAME <C: NAME.c, after the usual header and with a licence.
program() {
	{ echo '#include <perf-bpf.h>' && echo '#define CORE __attribute__((preserve_access_index))' &&
		cat && echo 'LICENSE("GPL");'; } >"$1.c"
}

# expect_kept COUNT FILE: of the 20 calls of handle().
expect_kept() {
	perf-bpf record -N --summary summary.json -e "$2" -- ./w 2>stderr ||
		fail "$(cat stderr)" || return
	expect_summary handle hits=20 kept="$1"
}

# build [CC-OPTION...]: -DOTHER gives every struct another layout.
build() {
	"${CC:-gcc}" -O2 -g -o w w.c conn.c "$@"
}

test_setup '
	cat >conn.c <<-\EOF &&
	#ifdef OTHER
	struct conn { char host[40]; unsigned short port; };
	#else
	struct conn { unsigned short port; };
	#endif
	struct twin { long before, n; } twin_of_conn;
	struct conn *connect_to(int port) { static struct conn conn; conn.port = port; return &conn; }
	EOF
	cat >w.c <<-\EOF &&
	struct conn *connect_to(int port);
	struct twin { long n; };
	#ifdef OTHER
	enum verb { NONE = -1, PUT = 7, GET };
	typedef struct { int pad; short y, x; } point_t;
	struct list_head { long pad[3]; struct list_head *prev, *next; };
	struct req {
		char pad[24]; point_t at[3]; enum verb verb; struct list_head link; struct twin twin;
		struct { char pad2; union { struct conn *conn; long raw; }; };
		long len; int extra; short count; long : 37; long level : 9; unsigned flag : 1;
		struct __attribute__((packed)) { unsigned char skew : 7; unsigned long wide : 40; } bits;
	};
	#else
	enum verb { GET, PUT };
	typedef struct { short x, y; } point_t;
	struct list_head { long pad; struct list_head *next, *prev; };
	struct req {
		long len; struct conn *conn; enum verb verb; long count; int level : 5; _Bool flag;
		point_t at[3]; struct list_head link; struct twin twin; struct { unsigned long wide; } bits;
	};
	#endif
	__attribute__((noinline)) void handle(struct req *r) { __asm__ volatile("" :: "r"(r) : "memory"); }
	int main(void)
	{
		for (long i = 0; i < 20; i++) {
			struct req r;

			__builtin_memset(&r, 0x55, sizeof(r));
			r.len = i, r.conn = connect_to(i % 2 ? 443 : 80), r.verb = i < 3 ? PUT : GET;
			r.count = -i, r.level = i - 10, r.flag = i < 7, r.at[2].y = i, r.twin.n = i;
			r.link.next = (void *)i, r.bits.wide = i << 35;
			handle(&r);
		}
	}
	EOF
	program members <<-\EOF &&
	struct conn { unsigned short port; } CORE;
	typedef struct { short y; } CORE point_t;
	struct req { point_t at[3]; struct conn *conn; long len; } CORE;
	SEC("exec=./w;handle") int BPF_KPROBE(f, struct req *r)
	{
		point_t *last = __builtin_preserve_access_index(&r->at[2]);
		long len = BPF_CORE_READ_USER(r, len);

		return BPF_CORE_READ_USER(r, conn, port) == 443 && len > 10 &&
		       BPF_CORE_READ_USER(r, at[2].y) == len && BPF_CORE_READ_USER(last, y) == len;
	}
	EOF
	build && dump_object members.c && rm w
'

for how in 'gcc' 'gcc -DOTHER' 'gcc -DOTHER -gdwarf-4 -flto' 'gcc -DOTHER -gsplit-dwarf' \
	'gcc -DOTHER -fdebug-types-section' 'clang -DOTHER'; do
	test_expect_success "one object reads the build by $how" '
		CC=${how%% *} build ${how#"${how%% *}"} && expect_kept 5 members.o &&
		expect_no_grep warning stderr
	'
done

test_expect_success 'integers of any width and sign, and bit-fields' '
	build &&
	program ints <<-\EOF &&
	struct req { long len; int count; int level; int flag; struct { long wide; } CORE bits; } CORE;
	SEC("exec=./w;handle") int BPF_KPROBE(f, struct req *r)
	{
		long i = BPF_CORE_READ_USER_INT(r, len);

		return BPF_CORE_READ_USER_INT(r, count) == -i && BPF_CORE_READ_USER_INT(r, level) == i - 10 &&
		       BPF_CORE_READ_USER_INT(r, flag) == (i < 7) && BPF_CORE_READ_USER_INT(r, bits.wide) == i << 35;
	}
	EOF
	dump_object ints.c &&
	build && expect_kept 20 ints.o &&
	build -DOTHER && expect_kept 20 ints.o &&
	build -DOTHER -gdwarf-2 && expect_kept 20 ints.o
'

test_expect_success 'enumerators, sizes, and members that only some builds have' '
	build &&
	program ask <<-\EOF &&
	enum verb { PUT, NONE };
	struct conn { int unused; } CORE;
	struct gone { int unused; } CORE;
	struct req { enum verb verb; int extra; } CORE;
	SEC("exec=./w;handle") int BPF_KPROBE(f, struct req *r)
	{
		bool other = bpf_core_field_exists(r->extra);

		if (other && BPF_CORE_READ_USER(r, extra) != 0x55555555)
			return 0;
		return BPF_CORE_READ_USER(r, verb) == bpf_core_enum_value(enum verb, PUT) &&
		       bpf_core_enum_value_exists(enum verb, NONE) == other && !bpf_core_type_exists(struct gone) &&
		       bpf_core_type_size(struct conn) == (other ? 42 : 2);
	}
	EOF
	dump_object ask.c &&
	build && expect_kept 3 ask.o &&
	build -DOTHER && expect_kept 3 ask.o
'

test_setup 'a program that uses both kinds of list_head' '
	program both <<-\EOF
	struct list_head___kernel { void *prev; } CORE;
	struct list_head___user { long next; } CORE;
	struct task_struct { int tgid; } CORE;
	struct req { struct list_head___user link; } CORE;
	static __noinline long next_of(struct list_head___user *link) { return BPF_CORE_READ_USER(link, next); }
	SEC("exec=./w;handle") int BPF_KPROBE(f, struct req *r)
	{
		struct task_struct *task = (void *)bpf_get_current_task();

		return BPF_CORE_READ(task, tgid) == bpf_get_current_pid_tgid() >> 32 &&
		       bpf_core_field_offset(struct list_head___kernel, prev) == 8 && next_of(&r->link) < 4;
	}
	EOF
'

test_expect_success 'a name that the kernel has too can mean both in one program' '
	build -DOTHER &&
	expect_kept 4 both.c &&
	expect_no_grep warning stderr
'

test_expect_success 'without a suffix it is the one of the target, with a warning, or is refused' '
	build -DOTHER &&
	sed "s/___user//g" both.c >plain.c &&
	expect_kept 4 plain.c &&
	expect_grep "warning: .list_head. is taken from .\./w" stderr &&
	sed "s/long next;/long next, prev;/" plain.c >copy.c &&
	expect_error "call it list_head___user or list_head___kernel" perf-bpf record -e copy.c ./w
'

test_expect_success 'if the target cannot tell, it is the one of the kernel, with a warning' '
	program guess <<-\EOF &&
	struct request { unsigned int timeout; } CORE;
	SEC("exec=./request;handle") int BPF_KPROBE(f, struct request *r)
	{
		return BPF_CORE_READ_USER(r, timeout) == 443;
	}
	EOF
	build_workload request <<-\EOF &&
	struct request { long id; unsigned int time_limit; };
	__attribute__((noipa)) void handle(struct request *r) { }
	int main(void) { handle(&(struct request){ 1, 443 }); }
	EOF
	perf-bpf record -e guess.c ./request 2>stderr &&
	expect_grep "warning: .*timeout. is taken from the kernel, as ../request. has no such member" stderr &&
	strip -g request &&
	perf-bpf record -e guess.c ./request 2>stderr &&
	expect_grep "warning: .*timeout. is taken from the kernel, as ../request. has no DWARF" stderr
'

test_expect_success 'each program gets the layout of its own file' '
	build && mv w first && build -DOTHER &&
	program two <<-\EOF &&
	struct req { long len; } CORE;
	SEC("exec=./first;a=handle") int BPF_KPROBE(a, struct req *r) { return BPF_CORE_READ_USER(r, len) < 2; }
	SEC("exec=./w;b=handle") int BPF_KPROBE(b, struct req *r) { return BPF_CORE_READ_USER(r, len) < 6; }
	EOF
	perf-bpf record -N --summary summary.json -e two.c -- sh -c "./first; ./w" &&
	expect_summary a kept=2 && expect_summary b kept=6 &&
	program shared <<-\EOF &&
	struct req { long len; } CORE;
	static __noinline long len_of(struct req *r) { return BPF_CORE_READ_USER(r, len); }
	SEC("exec=./first;a=handle") int BPF_KPROBE(a, struct req *r) { return len_of(r) < 2; }
	SEC("exec=./w;b=handle") int BPF_KPROBE(b, struct req *r) { return len_of(r) < 6; }
	EOF
	expect_error "disagree on" perf-bpf record -e shared.c ./w
'

test_expect_success 'of two types of one name, that of the probed function is meant' '
	build -DOTHER &&
	program twin <<-\EOF &&
	struct twin { long n; } CORE;
	SEC("exec=./w;handle") int f(void *ctx) { return bpf_core_field_offset(struct twin, n) == 0; }
	SEC("exec=./w;connect_to") int g(void *ctx) { return bpf_core_field_offset(struct twin, n) == 8; }
	EOF
	expect_kept 20 twin.c && expect_summary connect_to kept=20 &&
	sed -i "s/w;connect_to/w;_start/" twin.c &&
	expect_error "several types of that name" perf-bpf record -e twin.c ./w
'

q="'"

# refused TEXT DECLARATION MEMBER
refused() {
	program bad <<-EOF &&
		$2 CORE;
		SEC("exec=./w;handle") int BPF_KPROBE(f, ${2%%\{*} *r) { return BPF_CORE_READ_USER(r, $3) > 0; }
	EOF
		expect_error "$1" perf-bpf record -e bad.c -- touch ran && test ! -e ran
}

test_expect_success 'what would be read wrongly is refused before anything runs' '
	build -DOTHER &&
	refused "there is no ${q}req.lne$q in" "struct req { long lne; }" lne &&
	expect_grep "hint: .*len" stderr &&
	refused "defines no such type" "struct reqq { long len; }" len &&
	refused "has 2 bytes in $q./w$q, but 8 in the program" "struct req { long count; }" count &&
	refused "is a bit-field" "struct req { long level; }" level &&
	refused "another kind of thing" "struct req { long twin; }" twin &&
	sed "s/exec=.\/w;handle/vfs_read/; s/struct req/&___user/g" bad.c >no-exec.c &&
	expect_error "no section has exec=" perf-bpf record -e no-exec.c --dry-run &&
	build -g0 && refused "has no DWARF" "struct req { long len; }" len
'

test_expect_success 'the types of the kernel need no DWARF in the target' '
	build -g0 &&
	program kernel <<-\EOF &&
	struct task_struct { int tgid; } CORE;
	SEC("exec=./w;handle") int f(void *ctx)
	{
		return BPF_CORE_READ((struct task_struct *)bpf_get_current_task(), tgid) > 0;
	}
	EOF
	expect_kept 20 kernel.c
'

test_expect_success '--types prints a header that goes beside vmlinux.h and outlives its build' '
	build -DOTHER && perf-bpf probe -x ./w --types "struct req, conn" --types verb >w.h &&
	expect_grep "^struct list_head___user {" w.h &&
	program header <<-\EOF &&
	#include "w.h"
	_Static_assert(PUT == 7 && sizeof(struct conn) == 42, "");
	SEC("exec=./w;handle") int BPF_KPROBE(f, struct req *r)
	{
		return BPF_CORE_READ_USER(r, conn, port) == 80 && (long)BPF_CORE_READ_USER(r, link.next) < 10;
	}
	EOF
	dump_object header.c && expect_kept 5 header.o &&
	build && expect_kept 5 header.o &&
	program beside <<-\EOF &&
	#include "w.h"
	SEC("exec=./w;handle") int f(void *ctx)
	{
		return bpf_core_field_offset(struct list_head___user, prev) == 16 &&
		       bpf_core_field_offset(struct list_head, prev) == 8;
	}
	EOF
	sed -i "1i #include \"vmlinux.h\"" beside.c &&
	expect_kept 20 beside.c
'

test_expect_success 'its structs have the layout that the compiler gave them' '
	build -DOTHER && perf-bpf probe -x ./w --types "struct req, conn" --types verb >w.h &&
	cat >offsets.c <<-\EOF &&
	#define SHOW(member) __builtin_printf("%zu ", __builtin_offsetof(struct req, member));
	int (main)(void) { SHOW(at[1].x) SHOW(verb) SHOW(link.next) SHOW(conn) SHOW(len) SHOW(count) SHOW(bits) }
	EOF
	clang -w -include w.h -o ours offsets.c &&
	gcc -c conn.c && gcc -w -DOTHER "-Dmain(x)=unused(x)" -include w.c -o theirs offsets.c conn.o &&
	expect_eq "$(./ours)" "$(./theirs)"
'

test_expect_success '--types names what it cannot find, and prints nothing then' '
	build &&
	expect_error "defines no type" perf-bpf probe -x ./w --types req,point >out &&
	expect_grep "hint: .*point_t" stderr && test_must_be_empty out &&
	expect_error "needs -x" perf-bpf probe --types req
'

test_expect_success 'C++: bases, namespaces and templates' '
	cat >w.cc <<-\EOF &&
	namespace app {
	struct Empty { };
	template <class T> struct Box { T value; };
	struct Base { virtual ~Base() { } long id, hidden; static int count; };
	class Job : Empty, public Base { public: Box<int> *box; long hidden; };
	}
	extern "C" __attribute__((noipa)) void handle(app::Job *) { }
	int main()
	{
		for (int i = 0; i < 20; i++) {
			app::Box<int> box{ 2 * i };
			app::Job job;

			job.id = i, job.box = &box, job.hidden = 1, job.Base::hidden = 0;
			handle(&job);
		}
	}
	EOF
	g++ -O2 -g -o w w.cc && perf-bpf probe -x ./w --types "app::Job,Box<int>" >job.h &&
	program class <<-\EOF &&
	#include "job.h"
	SEC("exec=./w;handle") int BPF_KPROBE(f, struct Job *job)
	{
		long id = BPF_CORE_READ_USER(job, id);

		return id < 9 && BPF_CORE_READ_USER(job, box, value) == 2 * id && BPF_CORE_READ_USER(job, hidden);
	}
	EOF
	expect_kept 9 class.c
'

test_expect_success "the C library's FILE, from its debug package" '
	build_workload files <<-\EOF &&
	#include <stdio.h>
	int main(void) { for (int i = 0; i < 9; i++) fflush(i % 3 ? stdout : stderr); }
	EOF
	perf-bpf probe -x libc --types FILE >file.h &&
	program file <<-\EOF &&
	#include "file.h"
	SEC("exec=libc;fflush") int BPF_KPROBE(f, FILE *file) { return BPF_CORE_READ_USER(file, _fileno) == 2; }
	EOF
	perf-bpf record -N --summary summary.json -e file.c ./files &&
	expect_summary fflush hits=9 kept=3
'

test_done
