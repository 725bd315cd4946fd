#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description="output is private, and is not written through another user's links"
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/hostile.sh"

unset SUDO_UID
umask 022

record() {
	perf-bpf record -q -e page-faults:u -c 1 "$@" -- ./w
}

profile() {
	perf-bpf profile -q -e page-faults:u -c 1 "$@" -- ./w
}

# What the other user is after.
expect_untouched() {
	expect_eq "$(ls -A precious)" file && expect_eq "$(cat precious/file)" kept
}

test_setup '
	build_workload w <<-\EOF
	volatile char untouched[1 << 20];
	int main(void) { return untouched[1 << 19]; }
	EOF
'

test_expect_success 'every output is private, whatever the umask' '
	write_bpf keep <<-\EOF &&
	SEC("exec=./w;main") int keep(void *ctx) { return 1; }
	EOF
	printf "[llvm]\ndump-obj = true\n" >config && mkdir out && echo old >out/record.json &&
	(
		umask 0 && record -o out/perf.data && record -o out/perf.data --summary out/record.json &&
		profile -o out/p.folded -o out/p.svg -o out/p.html -o out/p.pb.gz -o out/p.data --summary out/p.json &&
		PERF_CONFIG=config perf-bpf trace -q -e keep.bpf.c -o out/trace.txt ./w &&
		perf-bpf probe -x libc -D "malloc bytes"
	) &&
	expect_eq "$(ls out | wc -l)" 10 &&
	expect_eq "$(stat -c %a out/* keep.bpf.o | sort -u)" 600 &&
	expect_eq "$(find "$HOME/.debug" "$XDG_CACHE_HOME/perf-bpf" -type d -printf "%m\n" | sort -u)" 700 &&
	expect_eq "$(find "$XDG_CACHE_HOME" -type f -printf "%m\n" | sort -u)" 600
'

# The other user owns ./theirs, can write to ./public, and is after ./precious.
make_directories() {
	mkdir precious theirs && echo kept >precious/file && chown "$OTHER_UID" theirs &&
		as_other ln -s ../precious theirs/dir && ln -s theirs/dir mine && mkdir -m 1777 public
}

test_expect_success "another user's link to a directory is not followed" '
	make_directories &&
	for dir in theirs/dir mine; do
		expect_error "link of another user" record -o $dir/file &&
		expect_error "link of another user" record --summary $dir/file &&
		expect_error "link of another user" profile -o $dir/p.svg &&
		expect_error "link of another user" profile --summary $dir/file || return 1
	done &&
	expect_untouched
'

test_expect_success 'their link in the place of the file is replaced, or refused' '
	make_directories &&
	mkfifo fifo && exec 7<>fifo &&
	for target in ../precious/file ../precious/new ../fifo; do
		as_other ln -sf $target theirs/link && as_other ln -sf $target theirs/link.old &&
		expect_error "link of another user" record --summary theirs/link &&
		record -o theirs/link 2>stderr && expect_grep "replaced, and not followed" stderr &&
		[ ! -L theirs/link ] && perf script -i theirs/link >script || return 1
	done &&
	expect_untouched && ! read -r -t 0 -u 7
'

test_expect_success 'a hard link in their directory is not written through' '
	make_directories &&
	mkfifo fifo && exec 7<>fifo &&
	ln precious/file theirs/hard && ln fifo theirs/fifo && ln -P mine theirs/symbolic &&
	expect_error "is a hard link" record --summary theirs/hard &&
	expect_error "is a hard link" record -o theirs/fifo &&
	expect_error "is a hard link" record --control fifo:theirs/fifo &&
	expect_error "is a hard link" record -o theirs/symbolic/file &&
	record -o theirs/hard && expect_untouched
'

test_expect_success 'nor is what they have left in a directory for everyone' '
	make_directories &&
	as_other mkfifo public/fifo && as_other touch public/file &&
	expect_error "put there by another user" record -o public/fifo &&
	expect_error "put there by another user" record --summary public/file &&
	record -o public/file && expect_eq "$(stat -c %u:%a public/file)" 0:600
'

test_expect_success 'own links, the links of the caller of sudo, devices and pipes work' '
	make_directories &&
	mkdir real && ln -s real own && ln -s own/s.json summary && ln -s /dev/null null &&
	record -o own/perf.data --summary summary && [ -s real/perf.data ] && jq -e .events real/s.json &&
	ln real/s.json second && record -o null --summary second && [ -L null ] && [ second -ef real/s.json ] &&
	as_other ln -s ../real theirs/real && SUDO_UID=$OTHER_UID record -o theirs/real/sudo.data &&
	[ -s real/sudo.data ] &&
	record -o /dev/null --summary /dev/stdout >through && jq -e .events through &&
	expect_eq "$(stat -c %a through)" 644 &&
	record -o /dev/stdout | perf script -i - | grep -q page-faults &&
	record -o /dev/null --summary /dev/fd/8 8>&1 | jq -e .events &&
	as_other mkfifo theirs/reader && { as_other cat theirs/reader >piped & } &&
	record -o theirs/reader && wait $! && perf script -i - <piped | grep -q page-faults
'

# expect_no_cache XDG_CACHE_HOME
expect_no_cache() {
	XDG_CACHE_HOME=$PWD/$1 perf-bpf probe -v -x libc -D "malloc bytes" >answer 2>stderr &&
		expect_grep "is not cached" stderr && expect_no_grep "using the cache" stderr
}

test_expect_success 'a cache that another user could swap is neither read nor made' '
	make_directories &&
	perf-bpf probe -x libc -D "malloc bytes" &&
	cp -a "$XDG_CACHE_HOME" theirs/cache && expect_no_cache theirs/cache &&
	mkdir -m 777 open && mv theirs/cache open && expect_no_cache open/cache &&
	as_other ln -s ../precious public/cache && expect_no_cache public/cache && expect_untouched &&
	chmod +t open && XDG_CACHE_HOME=$PWD/open/cache perf-bpf probe -v -x libc -D "malloc bytes" 2>stderr &&
	expect_grep "using the cache" stderr
'

test_expect_success 'vmlinux.h is not left where they could swap it' '
	make_directories &&
	printf "#include \"vmlinux.h\"\nint size = sizeof(struct task_struct);\n" >kernel.c &&
	XDG_CACHE_HOME=$PWD/theirs TMPDIR=$PWD/theirs perf-bpf record -v --dry-run -e kernel.c true 2>stderr &&
	expect_grep "writing /tmp/perf-bpf.*/vmlinux.h" stderr
'

test_expect_success 'the build ID cache is not made in their home, and shares no file with them' '
	make_directories &&
	as_other ln -s ../precious theirs/.debug && HOME=$PWD/theirs record && expect_untouched &&
	mkdir home && chown $OTHER_UID w && HOME=$PWD/home record &&
	cmp w "home/.debug$PWD"/w/*/elf && [ ! w -ef "home/.debug$PWD"/w/*/elf ]
'

test_done
