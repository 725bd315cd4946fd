#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: host
test_description='what the first release installed and cached, used by this version'
. "$(dirname "$0")/../lib/test.sh"

RELEASE=7cff1d8
examples=$PWD/release/examples

# questions PERF-BPF: they fill each of the caches.
questions() {
	"$1" probe -x ./server -D 'handle r->conn->port r->path:string' &&
		"$1" probe -x libc -V malloc &&
		"$1" probe -F 'vfs_*' &&
		"$1" record -e "$examples/new-programs.bpf.c" --dry-run >/dev/null
}

test_setup 'build and install the release' '
	mkdir release && git -C "$SOURCE_DIR" archive $RELEASE | tar -C release -x &&
	make -s -C release -j"$(nproc)" install prefix="$PWD/prefix" &&
	cc -g -o server "$examples/server.c"
'

test_expect_success 'its caches give the same answers as none, to both' '
	XDG_CACHE_HOME=$PWD/empty questions perf-bpf >new &&
	questions prefix/bin/perf-bpf >old &&
	test -n "$(ls "$XDG_CACHE_HOME"/perf-bpf/dwarf)" &&
	questions perf-bpf | test_cmp new - &&
	questions prefix/bin/perf-bpf | test_cmp old -
'

test_expect_success 'an object that it compiled runs, and its perf.data is kept whole' '
	cp "$examples/big-requests.bpf.c" . &&
	PATH=$PWD/prefix/bin:$PATH dump_object big-requests.bpf.c &&
	prefix/bin/perf-bpf record -e big-requests.bpf.o ./server &&
	perf-bpf record -e big-requests.bpf.o ./server &&
	samples big perf.data.old | sed "s/^([0-9a-f]*)//" >old &&
	expect_eq "$(wc -l <old)" 30 &&
	samples big | sed "s/^([0-9a-f]*)//" | test_cmp old -
'

test_expect_success 'an install over it does the main job' '
	make -s -C "$SOURCE_DIR" -o all O="$PERF_BPF_BUILD" install prefix="$PWD/prefix" &&
	prefix=$PWD/prefix &&
	mkdir job &&
	(cd job && PATH=$prefix/bin:$PATH "$SOURCE_DIR/tests/packages/main-job" "$prefix")
'

test_done
