#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='each kind of value, in the lines of trace, in its JSON, and from perf.data'
. "$(dirname "$0")/../lib/test.sh"

test_setup '
	build_workload w <<-\EOF
	#include <arpa/inet.h>
	#include <errno.h>
	#include <stdio.h>
	#include <sys/un.h>
	#include <unistd.h>
	#define PROBED __attribute__((noipa))
	struct job {
		enum { READ, WRITE } mode : 2;
		int nice : 5;
		char name[4];
		struct { short x, y; } at[2];
		union { unsigned char low; unsigned short both; };
		double load;
	};
	PROBED void text(const char *p, long n) { }
	PROBED void data(const unsigned char *p, long n) { }
	PROBED void run(struct job *job) { }
	PROBED void dial(struct sockaddr *to, unsigned int ip, struct in6_addr *ip6) { }
	PROBED int call(void *f) { return f ? 3 : -ENOENT; }
	int main(int argc, char **argv)
	{
		static unsigned char bytes[5000];
		struct sockaddr_in in = { AF_INET, htons(80), { inet_addr("10.0.0.1") } };
		struct sockaddr_in6 in6 = { AF_INET6, htons(443), 0, IN6ADDR_LOOPBACK_INIT };
		struct sockaddr_un un = { AF_UNIX, "/run/a b" };

		for (int i = 0; i < sizeof(bytes); i++)
			bytes[i] = i < 256 ? i : 0xff;
		fclose(fopen("started", "w"));
		while (argc > 1 && access("go", F_OK))
			usleep(1000);
		text("/slow\0\"%s\" and more", 10);
		text("", 0);
		text(NULL, 1);
		data(bytes, 256);
		data(bytes, sizeof(bytes));
		run(&(struct job){ WRITE, -3, "abcd", { { 1, 2 }, { 3, -4 } }, .both = 258, 0.5 });
		run(NULL);
		dial((void *)&in, in.sin_addr.s_addr, &in6.sin6_addr);
		dial((void *)&in6, 0, NULL);
		dial((void *)&un, 0, NULL);
		call((char *)main + 12);
		call(NULL);
	}
	EOF
'

PROBES=(-x ./w --probe 'text s=str(p,n) n c=p:string' --probe 'data b=buf(p,n)' --probe 'run j=*job'
	--probe 'dial to:ip ip:ip ip6:ip' --probe 'call f:symbol' --probe 'call%return r=$retval:errno')

# traced ARGUMENT...: the lines of trace, from the event's name on.
traced() {
	perf-bpf trace -o lines "$@" && sed -E 's/^ *[0-9.]+ [^ ]+ +//' lines
}

# stored PERF: the same, as that perf prints them from perf.data.
stored() {
	"$1" script -G -F trace:event,trace >printed 2>complaints && test_must_be_empty complaints &&
		sed -E 's/^ *perf_bpf_probe:([^ ]+) \([0-9a-f <-]+\)/\1/' printed
}

test_expect_success 'trace shows them as the source wrote them' '
	traced "${PROBES[@]}" -- ./w >all &&
	grep -v ^data all >actual &&
	test_cmp - actual <<-\EOF &&
	text: s="/slow\x00\"%s\"" n=10 c="/slow"
	text: s="" n=0 c=""
	text: s=(fault) n=1 c=(fault)
	run: j={mode=WRITE nice=-3 name="abcd" at=[{x=1 y=2},{x=3 y=-4}] low=2 both=258 load=0.5}
	run: j=(fault)
	dial: to=10.0.0.1:80 ip=10.0.0.1 ip6=::1
	dial: to=[::1]:443 ip=0.0.0.0 ip6=(fault)
	dial: to="/run/a b" ip=0.0.0.0 ip6=(fault)
	call: f=main+12
	call__return: r=3
	call: f=0x0
	call__return: r=-ENOENT
	EOF
	expect_eq "$(grep -c "^data: b=\"\\\\x00\\\\x01.*xff\"$" all)/$(grep -c "xff\"\.\.\.$" all)" 1/1
'

test_expect_success 'JSON nests them, gives every byte back, and says what was cut' '
	perf-bpf trace --json -o out "${PROBES[@]}" -- ./w &&
	expect_eq "$(jq -c ".fields | select(.b) | [(.b | explode[:256]) == [range(256)], .b__cut]" out |
		xargs)" "[true,null] [true,true]" &&
	expect_eq "$(jq -c ".fields.j // empty | [.mode, .at[1].y, .load]" out)" "[\"WRITE\",-4,0.5]"
'

test_expect_success 'each perf prints from perf.data what trace prints' '
	traced "${PROBES[@]}" -- ./w >expected &&
	perf-bpf record -B "${PROBES[@]}" -- ./w &&
	for reader in "${READERS[@]}"; do
		stored "$reader" >actual && test_cmp expected actual || return 1
	done
'

test_expect_success 'symbols are named in a process that was running' '
	for option in "" --tail-synthesize; do
		rm -f started go && { ./w wait & } && wait_until test -e started &&
		perf-bpf record -B $option -p $! -x ./w --probe "call f:symbol" -- \
			sh -c "touch go; tail -s 0.01 --pid=$! -f /dev/null" &&
		expect_samples 1 call "f=main\+12$" || return 1
	done
'

test_expect_success 'text that does not fit in a sample is cut, and no sample is lost' '
	perf-bpf record -B --call-graph dwarf,60000 --summary summary.json -x ./w \
		--probe "data a=buf(p,n) b=buf(p,n) c=buf(p,n) d=buf(p,4000) e=n:errno" -- ./w &&
	expect_summary data hits=2 kept=2 lost=0 &&
	expect_samples 1 data "\\\\xff\"\.\.\. d=.*\\\\xff\"\.\.\. e=5000$"
'

test_expect_success 'a member of a C++ base class, and a Rust enum, have their own names' '
	cat >c.cc <<-\EOF &&
	#include <string>
	struct Base { int id = 1; };
	struct Request : Base { int id = 2; std::string path = "/slow"; };
	extern "C" __attribute__((noipa)) void serve(const Request *r) { }
	int main() { Request r; serve(&r); }
	EOF
	cat >rust.rs <<-\EOF &&
	pub enum Step { Quit, Move { x: i32 }, Say(Option<String>, (u8, ())) }
	#[no_mangle] pub fn serve(r: &Step) { }
	fn main() { for s in [Step::Quit, Step::Move { x: -1 }, Step::Say(Some("hi".into()), (7, ()))] { serve(&s) } }
	EOF
	rustc -A warnings -g rust.rs && g++ -g -o cxx c.cc &&
	traced --probe "exec=./cxx;cxx=serve *r" --probe "exec=./rust;rust=serve *r" -- \
		sh -c "./cxx; ./rust" >actual &&
	test_cmp - actual <<-\EOF
	cxx: r={id#2=1 id=2 path="/slow"}
	rust: r=Quit
	rust: r=Move{x=-1}
	rust: r=Say(Some("hi"),(7,{}))
	EOF
'

test_expect_success 'where stock perf records, there is no text, and that is said' '
	build_bpf named <<-\EOF &&
	SEC("exec=./w;call f:symbol") int named(void *ctx) { return 1; }
	EOF
	build_bpf counted <<-\EOF &&
	SEC("exec=./w;text s=str(p,n)") int counted(void *ctx) { return 1; }
	EOF
	PATH=$STAGE_DIR/libexec/perf-bpf:$PATH &&
	perf stat -e named.o -- ./w 2>stderr &&
	expect_grep "perf has only the number of .f:symbol." stderr &&
	expect_error "cannot be put in the samples while another perf" perf stat -e counted.o -- ./w
'

test_done
