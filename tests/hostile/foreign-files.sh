#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='files that a target names are regular files within its root'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/profile.sh"
. "$SOURCE_DIR/tests/lib/hostile.sh"

write_waiter

ask() {
	bounded perf-bpf probe "$@" -D "work amount"
}

test_setup '
	gcc -O2 -g -o whole waiter.c && objcopy --only-keep-debug whole good.debug &&
	cp good.debug app.debug && objcopy -g --add-gnu-debuglink=app.debug whole app &&
	rm app.debug && mkfifo fifo &&
	gcc -O2 -g -gsplit-dwarf -c waiter.c && gcc -o split waiter.o && mv waiter.dwo good.dwo &&
	cp whole first && cp whole second && dwz -m good.common -M "$PWD/common.debug" first second
'

test_expect_success 'a debug file that is a FIFO, a device or a file of /proc is not opened' '
	cp good.debug app.debug && ask -x ./app >answer &&
	for target in fifo /dev/zero /proc/self/status; do
		ln -sf $target app.debug &&
		expect_error "is not a regular file" ask -x ./app || return 1
	done
'

test_expect_success 'nor is such a .dwo file, which libdw would open by itself' '
	cp good.dwo waiter.dwo && ask -x ./split >answer &&
	for target in fifo /dev/zero; do
		ln -sf $target waiter.dwo &&
		expect_error "waiter.dwo'\'' is not a regular file" ask -x ./split &&
		expect_error "is not a regular file" bounded perf-bpf probe -x ./split --types job || return 1
	done
'

test_expect_success "nor dwz's supplementary file, for probes or for inlined frames" '
	cp good.common common.debug && start ./first &&
	profile --inline -p $pid await cpu $pid 50 && expect_grep "work;inner" out.folded &&
	rm common.debug && mkfifo common.debug &&
	expect_error "is not a regular file" ask -x ./first &&
	timeout -s KILL 120 perf-bpf profile --inline -o out.folded -p $pid await cpu $pid 50 2>stderr &&
	expect_grep "is not a regular file" stderr && expect_grep "main;work" out.folded
'

test_expect_success 'nor a source file' '
	cp waiter.c gone.c && gcc -O2 -g -o listed gone.c && rm gone.c && mkfifo gone.c &&
	bounded perf-bpf probe -x ./listed -L work >answer 2>stderr &&
	expect_grep "only line numbers" stderr &&
	expect_error "is not a regular file" bounded perf-bpf probe -x ./listed -D "work;*amount*"
'

# confine PROGRAM: runs a copy that is in ./jail, with that as its root.
confine() {
	mkdir -p jail && cp "$1" jail && start "jail/$1" jail
}

test_expect_success 'links and dots do not lead from a debug link out of the root' '
	confine app && cp good.debug jail/inside.debug &&
	for target in "$PWD/good.debug" ../good.debug; do
		ln -sf "$target" jail/app.debug &&
		expect_error "has no DWARF" ask -p $pid -x app || return 1
	done &&
	for target in /inside.debug ../../inside.debug; do
		ln -sf $target jail/app.debug && ask -p $pid -x app >answer || return 1
	done
'

test_expect_success 'a .dwo file is looked for in the root, and not on the machine' '
	cp good.dwo waiter.dwo && confine split &&
	expect_error "is missing" ask -p $pid -x split &&
	mkdir -p "jail$PWD" && mv waiter.dwo "jail$PWD" &&
	ask -p $pid -x split >answer
'

test_expect_success 'and so is a supplementary file' '
	cp good.common common.debug && confine first &&
	expect_error "is missing" ask -p $pid -x first &&
	mkdir -p "jail$PWD" && mv common.debug "jail$PWD" &&
	ask -p $pid -x first >answer
'

test_expect_success 'the cache of the dynamic linker may be a FIFO' '
	mkdir -p jail/etc && mkfifo jail/etc/ld.so.cache && confine app &&
	expect_error "no program or library" ask -p $pid -x libnowhere
'

test_expect_success 'a file that is cut short while it is read gives a warning, not SIGBUS' '
	{ echo ".text"; seq -f "f%.0f: ret" 20000 | sed "s/^\(.*\):/.type \1, @function; &/"; } >many.s &&
	gcc -shared -nostdlib -Wl,-z,noexecstack -o many many.s &&
	gcc -shared -fPIC -x c -o cutter.so - <<-\EOF &&
	#define _GNU_SOURCE
	#include <dlfcn.h>
	#include <unistd.h>
	void *elf_getdata(void *section, void *last)
	{
		truncate("many", 4096);
		return ((void *(*)(void *, void *))dlsym(RTLD_NEXT, "elf_getdata"))(section, last);
	}
	EOF
	LD_PRELOAD=$PWD/cutter.so expect_error "was cut short" perf-bpf probe -x ./many -D f5 &&
	expect_grep "/many. was cut short" stderr
'

# start_jit: it has ./jail as its root, and runs as the other user. Its perf map belongs at $map.
start_jit() {
	install -d -m 1777 jail/tmp && start ./jit && map=jail/tmp/perf-$pid.map
}

test_setup 'a program with generated code' '
	build_workload jit <<-\EOF &&
	#include <stdio.h>
	#include <string.h>
	#include <sys/mman.h>
	#include <unistd.h>
	int main(void)
	{
		void *code = mmap((void *)0x10000000, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);

		/* It counts down from a million. */
	#ifdef __x86_64__
		memcpy(code, "\xb9\x40\x42\x0f\x00\xe2\xfe\xc3", 8);
	#else
		memcpy(code, (unsigned[]){ 0x52a00200, 0x71000400, 0x54ffffe1, 0xd65f03c0 }, 16);
	#endif
		__builtin___clear_cache(code, code + 16);
		if (chroot("jail") || setuid(54321))
			return 1;
		puts("up");
		fflush(stdout);
		for (;; usleep(1000))
			((void (*)(void))code)();
	}
	EOF
	echo "10000000 10 compiled" >good.map
'

test_expect_success 'a perf map is read if it is the own file of the process' '
	start_jit && install -o $OTHER_UID good.map $map &&
	profile -p $pid await cpu $pid 50 && expect_grep compiled out.folded
'

# expect_map_ignored TEXT
expect_map_ignored() {
	bounded perf-bpf profile -o out.folded -p "$pid" await cpu "$pid" 50 2>stderr &&
		expect_eq "$(grep -c "warning: .*perf-$pid.map.*$1" stderr)" 1 &&
		expect_grep unknown out.folded && expect_no_grep compiled out.folded && rm "jail/tmp/perf-$pid.map"
}

test_expect_success 'but not if it is a third user'\''s, a link, a FIFO, or too large' '
	start_jit &&
	install -o 54322 good.map $map && expect_map_ignored "uid 54322" &&
	ln -s "$PWD/good.map" $map && expect_map_ignored "not a regular file" &&
	mkfifo $map && expect_map_ignored "not a regular file" &&
	cp good.map $map && truncate -s 100G $map && expect_map_ignored "limit of 1 GB" &&
	cp good.map $map && truncate -s 900M $map && expect_map_ignored "memory that is left" &&
	{ cat good.map; yes "" | head -n 9000000; } >$map && expect_map_ignored "8388608 lines"
'

test_expect_success 'its names stay text in every output' '
	start_jit &&
	printf "10000000 10 \033[2J</script><evil a=\"&\">;\377\355\240\200\357\277\277\302\233\r]]>x\n" \
		>jail/tmp/perf-$pid.map &&
	profile -o out.svg -o out.html -p $pid await cpu $pid 50 &&
	perf-bpf profile -p $pid await cpu $pid 50 >out.txt &&
	xmllint --noout out.svg && expect_no_grep "<evil" out.svg && expect_no_grep "<evil" out.html &&
	sed -n "/id=\"profile\"/,/<\/script>/p" out.html | sed "1d;\$d" | jq -e ".names | any(test(\"<evil\"))" &&
	for file in out.folded out.txt out.svg out.html; do
		expect_grep -F "x1b[2J" $file && iconv -f utf-8 -t utf-16 $file >converted &&
		expect_no_grep -P "[\\x00-\\x08\\x0b-\\x1f]|\\xc2[\\x80-\\x9f]" $file || return 1
	done
'

test_expect_success 'so do those of symbols and files' '
	name=$(printf "a\033[2J\n\377\355\240\200\"b") &&
	objcopy --redefine-sym "work=$name" -g whole "$name" &&
	perf-bpf probe -x "./$name" -F >out.txt && perf-bpf probe -x "./$name" -F --json >out.json &&
	perf-bpf probe -x "./$name" -D "a*" --json >definition.json &&
	perf-bpf probe -x "./$name" -D main >definition.txt &&
	perf-bpf record --dry-run --probe "exec=./$(ln -s "$name" link && echo link);a*" true >dry.txt 2>&1 &&
	expect_error "no function" perf-bpf probe -x "./$name" -D missing &&
	jq -e . out.json definition.json &&
	for file in out.txt out.json definition.json definition.txt dry.txt stderr; do
		expect_grep -F "[2J" $file && iconv -f utf-8 -t utf-16 $file >converted &&
		expect_no_grep -P "[\\x00-\\x08\\x0b-\\x1f]" $file || return 1
	done
'

test_done
