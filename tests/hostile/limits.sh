#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='what is past the limits is refused soon, and in little memory'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/hostile.sh"

write_waiter

# inflated HOW [ARG...]: ./huge
inflated() {
	rm -f huge && cp sound huge && python3 "$SOURCE_DIR/tests/scripts/inflate-elf.py" huge "$@"
}

ask() {
	bounded perf-bpf probe -x ./huge "$@"
}

# expect_end OPTION...: an answer or an error, but not for want of memory or time.
expect_end() {
	ask "$@" >answer 2>stderr
	local status=$?
	[[ $status = 0 || $status = 125 ]] || fail "exit status $status" || return
	expect_no_grep "out of memory" stderr
}

test_setup '
	gcc -O2 -g -o sound waiter.c
'

test_expect_success 'sections that are holes' '
	for section in .symtab .debug_info .eh_frame .note.gnu.build-id; do
		inflated hole $section 400 && expect_error "the limit for a file" ask -D work || return 1
	done &&
	inflated hole .debug_info 100000 && expect_error "no memory to map" ask -D work &&
	expect_error "the limit for a file" perf-bpf probe -x ./huge -D work
'

test_expect_success 'a note that is a hole, on a file system that fills the holes that are read' '
	mkdir memory && mount -t tmpfs none memory &&
	test_when_finished "umount -l \"$PWD/memory\"" &&
	cp sound memory/ && (
		cd memory && inflated hole .note.gnu.build-id 400 &&
		expect_error "the limit for a file" ask -D work
	)
'

test_expect_success 'but a hole in the data, or after the end, is no matter' '
	inflated hole .data 300 && perf-bpf probe -x ./huge -D "work amount" &&
	cp sound huge && truncate -s 100G huge && perf-bpf probe -x ./huge -D "work amount"
'

test_expect_success 'holes just within the limit' '
	for section in .symtab .debug_info .debug_abbrev .debug_line .debug_loclists .eh_frame; do
		inflated hole $section 60 && expect_end -D "work:0 amount" || return 1
	done
'

test_expect_success 'sections that unpack a thousandfold' '
	for section in .debug_info .debug_str .strtab .symtab; do
		inflated packed $section 4000 && expect_error "the limit for a file" ask -D work || return 1
	done &&
	inflated packed .shstrtab 4000 && expect_error "are compressed" ask -D work
'

test_expect_success 'packed symbols that do' '
	head -c 300M /dev/zero | zstd -1q >zeros.zst &&
	objcopy -S --add-section .gnu_debugdata=zeros.zst sound huge &&
	expect_error "unpacks to more than" ask -D work
'

test_expect_success 'a debug file whose checksum would take long' '
	gcc -O2 -g -Wl,--build-id=none -o nameless waiter.c && objcopy --only-keep-debug nameless huge.debug &&
	objcopy -g --add-gnu-debuglink=huge.debug nameless huge && truncate -s 500G huge.debug &&
	(ulimit -t 10 && expect_error "stale debug file" perf-bpf probe -x ./huge -D "work amount") &&
	rm huge.debug
'

test_expect_success 'strings that run off the end of the file' '
	for section in .debug_str .debug_line_str .debug_info; do
		inflated endless $section &&
		expect_error "in the middle of a string" ask -D "work amount" || return 1
	done
'

test_expect_success 'too many sections' '
	inflated sections 5000000 && expect_error "limit of 262144 sections" ask -D work
'

test_expect_success 'symbols that share one long name' '
	inflated names 100000 1000000 && expect_end -D work && expect_grep "limit of 1 GB" stderr
'

test_expect_success 'symbols that would demangle to gigabytes, or nest deeply' '
	python3 - >names.s <<-\EOF &&
	doubled = "".join("S_IS%s_S%s_E" % (n, n) for n in "0123456789ABCDEFGHIJKLMNOPQRSTUVWXY")
	for name in ("_Z1f1pIiiE" + doubled, "_Z1fDp1pIS_IiE" + doubled + "E", "_RNvCsFGabc_1a4good",
	             "_Z1f" + "P" * 4000 + "i",
	             "_Z1f" + "1aI" * 1000 + "i" + "E" * 1000, "_RINvC1a1f" + "R" * 4000 + "lE",
	             "_RNvB_1a", "_RINvC1a1fFGzzzzzzzzzz_EuE", "_RNvC1a1fINvC1a1fFGzzzzzzzzzz_EuE",
	             "_RINvC1a1flEINvC1a1fFGzzzzzzzzzz_EuE", "_Z" + "1a" * 500000):
	    print(".globl {0}; .type {0}, @function; {0}: ret".format(name))
	EOF
	gcc -shared -nostdlib -Wl,-z,noexecstack -o huge names.s &&
	ask -F >answer && expect_eq "$(grep -c . answer)" 11 && expect_grep a::good answer &&
	 expect_end -D "nothing(int)"
'

test_expect_success 'types and blocks that nest deeply' '
	python3 - >deep.c <<-\EOF &&
	print("struct s0 { int x; }; typedef int t0; struct w0 { int x; };")
	for n in range(1, 2000):
	    print(f"struct s{n} {{ struct s{n - 1} in; }}; typedef t{n - 1} *t{n};")
	for n in range(1, 28):
	    print(f"struct w{n} {{ struct w{n - 1} a, b; }};")
	print("void work(struct s1999 *s, t1999 t, struct w27 *w) { }")
	print("int deep(int n)" + "{ volatile int v = n;" * 1500 + "return v;" + "}" * 1500)
	EOF
	gcc -g -shared -o huge deep.c &&
	expect_end -D "work s t w->a.b.a" && expect_end -V work && expect_end -V deep &&
	expect_end --types s1999 && expect_end --types t1999 && expect_end --types w27 &&
	expect_end -D "work w->nothing" && expect_end -D "deep v"
'

# expect_profile_past_limits: ./huge is profiled all the same.
expect_profile_past_limits() {
	start ./huge && bounded perf-bpf profile --inline -o out.folded -p "$pid" await cpu "$pid" 50 2>stderr &&
		expect_eq "$(grep -c "past the limits" stderr)" 1 && expect_grep "main;work" out.folded
}

test_setup 'DWARF 4, for the cases that add to it' 'gcc -O2 -gdwarf-4 -o sound waiter.c'

test_expect_success 'DIEs that nest a million deep' '
	inflated nested 1000000 &&
	expect_error "is corrupt" ask -D "work amount" && expect_end --types job &&
	expect_profile_past_limits
'

test_expect_success 'functions that share one long list of ranges' '
	inflated ranges 60000 && expect_error "is corrupt" ask -D "work amount" &&
	expect_profile_past_limits
'

test_expect_success 'a function whose name takes megabytes' '
	{ printf "work " && head -c 3000000 /dev/zero | tr "\0" x && echo; } >renaming &&
	objcopy --redefine-syms renaming sound huge && start ./huge &&
	bounded perf-bpf profile -o out.folded -p $pid await cpu $pid 50 &&
	expect_eq "$(grep -o "main;xx*" out.folded | sort -u | wc -c)" $((5 + 65536 + 1))
'

test_expect_success 'a table of lines that is too long' '
	inflated lines 65 && expect_error "limit of 64 MB" ask -D work:1
'

test_expect_success 'objects, sources and profiles that are too large' '
	truncate -s 100G big.o big.c big.folded &&
	expect_error "larger than the limit" bounded perf-bpf record -e big.o true &&
	expect_error "larger than the limit" bounded perf-bpf record -e big.c true &&
	expect_error "larger than the limit" bounded perf-bpf profile --diff big.folded big.folded
'

test_expect_success 'a small pprof profile that stands for a huge one' '
	python3 - >wide.pb.gz <<-\EOF &&
	import sys
	def field(number, body):
	    size = len(body)
	    return bytes([number << 3 | 2, size & 127 | 128, size >> 7 & 127 | 128, size >> 14]) + body
	sys.stdout.buffer.write(b"\x0a\0\x32\0\x2a\2\x08\1" + field(4, b"\x08\1" + b"\x22\2\x08\1" * 30000) +
	                        field(2, b"\x10\1" + field(1, b"\1" * 30000)))
	EOF
	expect_error "far more frames" bounded perf-bpf profile --diff wide.pb.gz wide.pb.gz
'

test_done
