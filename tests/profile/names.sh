#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='profile: names, targets, periods and mistakes'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/profile.sh"

write_workload_header

test_setup '
	cat >names.cc <<-\EOF
	#include "work.h"
	namespace shop {
	template <typename T> static inline __attribute__((always_inline)) void pack(T) { fault(); }
	struct Cart { FRAME void pay(int n); };
	void Cart::pay(int n) { pack(n); }
	}
	int main() { shop::Cart().pay(1); }
	EOF
'

test_expect_success 'C++ names are demangled, and --inline shows inlined calls' '
	g++ -O2 -g -o names names.cc &&
	faults ./names &&
	expect_grep -x "names;$MAIN;shop::Cart::pay;touch 1" out.folded &&
	faults --inline ./names &&
	expect_grep -E ";main;shop::Cart::pay;(shop::)?pack<int>;fault;touch 1$" out.folded
'

# damage SECTION FILE: overwrites some bytes in the middle of that section.
damage() {
	local offset size
	read -r offset size < <(readelf -SW "$2" | sed -n "s/.* $1 *PROGBITS *[0-9a-f]* //p" | cut -d' ' -f1,2)
	printf %010d 0 | dd of="$2" bs=1 seek=$((0x$offset + 0x$size / 2)) conv=notrunc status=none
}

test_expect_success '--inline needs only the DIEs, says when those are damaged, and caches nothing' '
	g++ -O2 -g -gz -o damaged names.cc &&
	damage .debug_line damaged &&
	XDG_CACHE_HOME=$PWD/unused faults -q --inline ./damaged 2>stderr &&
	test_must_be_empty stderr &&
	expect_eq "$(find unused -type f -path "*/dwarf/*")" "" &&
	expect_grep -E ";shop::Cart::pay;(shop::)?pack<int>;fault;touch 1$" out.folded &&
	damage .debug_info damaged &&
	faults -q --inline ./damaged 2>stderr &&
	expect_grep "^warning: inlined frames are left out: .*damaged.*debug_info" stderr
'

test_expect_success '--inline reads .dwo files, and says when one is missing' '
	for compiler in "g++ -gdwarf-4" "g++ -gdwarf-5" "clang++ -w -gdwarf-5"; do
		$compiler -O2 -gsplit-dwarf -c names.cc && g++ -o split names.o &&
		faults -q --inline ./split 2>stderr &&
		test_must_be_empty stderr &&
		expect_grep -E ";shop::Cart::pay;(shop::)?pack<int>;fault;touch 1$" out.folded ||
		return 1
	done &&
	rm names.dwo &&
	faults -q --inline ./split 2>stderr &&
	expect_eq "$(grep -c "inlined frames of .*/split. may be left out" stderr)" 1
'

test_setup 'three programs that stay until perf-bpf has seen them' '
	for name in first second third; do
		build_workload $name -DNAME=$name <<-\EOF || return 1
		#include "work.h"
		FRAME void NAME(void) { fault(); }
		int main(void) { NAME(); await_rounds(3); }
		EOF
	done
'

test_expect_success 'a program that is replaced, or overwritten, keeps its own names' '
	faults sh -c "cp first app; ./app; rm app; cp second app; ./app; cat third >app; ./app; rm app" &&
	for name in first second third; do
		expect_grep -x "app;$MAIN;$name;touch 1" out.folded || return 1
	done
'

test_expect_success 'record, which leaves names to the reader, warns of such a program' '
	record() { perf-bpf record -q -N -e page-faults:u -c 1 sh -c "rm -f app; cp first app; $1" 2>stderr; } &&
	record "./app; cp second new; mv new app" &&
	expect_grep "^warning: perf may show wrong names for .$PWD/app" stderr &&
	record "./app; cp second new; mv new app; ./app" &&
	expect_grep "^warning: perf may show wrong names for .$PWD/app" stderr &&
	record "./app; rm app" &&
	test_must_be_empty stderr
'

test_expect_success 'a program in a mount namespace of its own, on overlayfs' '
	mkdir box &&
	faults -o boxed.data unshare -m sh -c "mount -t tmpfs none box && cd box && mkdir a b c top &&
		cp ../first a/app && mount -t overlay -o lowerdir=a,upperdir=b,workdir=c none top &&
		top/app" &&
	expect_grep -x "app;$MAIN;first;touch 1" out.folded &&
	perf report -i boxed.data --stdio --no-children -g folded,0,caller,period >report &&
	expect_grep ";main;first;touch$" report
'

test_expect_success 'JIT code is named by the map in its own /tmp, under its inner PID' '
	build_workload jit <<-\EOF &&
	#include "work.h"
	#include <string.h>
	/* It makes a frame record, and calls its argument. */
	#ifdef __x86_64__
	static const char body[8] = "\x55\x48\x89\xe5\xff\xd7\x5d\xc3";
	#else
	static const unsigned body[] = { 0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0 };
	#endif
	FRAME void callback(void) { fault(); }
	int main(void)
	{
		void *code = mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		char path[64];
		FILE *map;

		memcpy(code, body, sizeof(body));
		__builtin___clear_cache(code, code + sizeof(body));
		((void (*)(void *))code)(callback);
		await_rounds(3);
		sprintf(path, "/tmp/perf-%d.map", getpid());
		map = fopen(path, "w");
		fprintf(map, "%lx 40 stale\nnonsense\n%p %zx JS:hot a;b.js:1\r\n", (long)code, code, sizeof(body));
	}
	EOF
	faults unshare -mpf sh -c "exec 3<jit && mount -t tmpfs none /tmp && exec /proc/self/fd/3" &&
	expect_grep -F ";$MAIN;JS:hot a\\x3bb.js:1;callback;touch 1" out.folded
'

test_setup 'a busy thread' '
	build_workload busy <<-\EOF
	#include "work.h"
	#include <pthread.h>
	FRAME void *worker(void *arg) { spin(20000); return arg; }
	int main(void) { pthread_t id; pthread_create(&id, 0, worker, 0); puts("up"); fflush(stdout); pthread_join(id, 0); }
	EOF
'

test_expect_success 'running processes, also one whose file is gone' '
	cp busy gone &&
	{ ./gone >up & } &&
	pid=$! &&
	test_when_finished "kill $pid" &&
	wait_until test -s up &&
	rm gone &&
	profile -p $pid await cpu $pid 100 &&
	expect_stacks . "^gone;$THREAD;worker;spin" &&
	expect_eq "$(total finished_in_user_space)" 0
'

test_expect_success 'from inside a PID namespace' '
	unshare -pf --mount-proc perf-bpf profile -e page-faults:u -c 1 -o out.folded env ./first &&
	expect_grep -x "first;$MAIN;first;touch 1" out.folded
'

test_expect_success 'in a time namespace, our times are those of the samples' '
	unshare -fT --monotonic 100000 perf-bpf trace --probe "exec=./first;touch" ./first >out &&
	expect_grep -E "^ +[0-9]{1,2}\.[0-9]{6} first/" out &&
	expect_no_grep " 0\.000000 " out &&
	unshare -fT --boottime 100000 perf-bpf record -k boottime -e page-faults:u -c 1 ./first &&
	sampled=$(TZ=UTC perf script -F tod | sed -n 1p) &&
	expect_between 0 $(($(date +%s) - $(date -ud "$sampled" +%s))) 1000
'

test_expect_success '--interval writes each period, and each sample is in one of them' '
	build_workload steady <<-\EOF &&
	#include "work.h"
	FRAME void tick(void) { fault(); }
	/* Not a wait: the work is to span three periods. */
	int main(void) { for (int i = 0; i < 2200; i++) { tick(); usleep(1000); } }
	EOF
	mkdir periods &&
	perf-bpf profile -e page-faults:u -c 1 --interval 1 -o periods/p.folded \
		--summary summary.json ./steady &&
	test "$(ls periods | grep -cE "^p\.[0-9]{8}T[0-9]{6}Z\.folded$")" -ge 3 &&
	cat periods/* >out.folded &&
	expect_balance &&
	expect_eq "$(weight "^steady;$MAIN;tick;touch$")" 2200
'

test_expect_success 'a signal ends the run with its files written' '
	{ perf-bpf profile -o ended.folded sh -c "echo \$\$ >started; exec ./busy" & } &&
	pid=$! &&
	wait_until test -s started &&
	await cpu "$(cat started)" 100 &&
	kill -TERM $pid &&
	test_expect_code 143 wait $pid &&
	expect_grep ";worker;spin" ended.folded
'

test_expect_success 'the exit status is the command'\''s, and a failed start keeps earlier files' '
	test_expect_code 7 perf-bpf profile -o kept.folded sh -c "exit 7" &&
	echo "a 1" >kept.folded &&
	test_expect_code 127 perf-bpf profile -o kept.folded ./absent &&
	expect_eq "$(cat kept.folded*)" "a 1"
'

test_expect_success 'mistakes are refused before the command runs' '
	expect_error "does not give a format" perf-bpf profile -o out.png touch ran &&
	expect_error "cannot create" perf-bpf profile -o nowhere/out.svg touch ran &&
	expect_error "one event, not 2" perf-bpf profile -e cpu-clock,task-clock touch ran &&
	expect_error "not an event to sample" perf-bpf profile -e prog.o touch ran &&
	expect_error "takes no -e" perf-bpf profile --off-cpu -F 99 touch ran &&
	expect_error "map-entries" perf-bpf profile --map-entries 0 touch ran &&
	expect_error "hint:" setpriv --bounding-set=-all --inh-caps=-all perf-bpf profile touch ran &&
	test ! -e ran
'

test_done
