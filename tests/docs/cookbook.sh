#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: host
test_description='the cookbook: recipes with user probes'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/cookbook.sh"

test_expect_success 'every recipe has a test' '
	sed -n "s/^\[\[\(.*\)\]\]$/\1/p" "$SOURCE_DIR"/Documentation/cookbook*.adoc | sort >page &&
	grep -ohP "^\t(run_|start_|live_)?recipe \K\w+" "$SOURCE_DIR"/tests/{{,guest/}docs/cookbook,servers/*}.sh |
		sort >tested &&
	test -s page &&
	expect_eq "$(uniq -d page)" "" &&
	test_cmp page tested
'

# A slow handler that is still on its first thread gives that to another goroutine, and so must move.
test_expect_success 'the slow handlers of net/http are those in its log, although they change thread' '
	cat >web.go <<-\EOF &&
	package main

	import ("fmt"; "net"; "net/http"; "runtime"; "syscall"; "time")

	func handle(w http.ResponseWriter, r *http.Request) {
		start, thread := time.Now(), syscall.Gettid()
		pause, _ := time.ParseDuration(r.FormValue("pause"))
		time.Sleep(pause) // not a wait: the time that is measured
		last := syscall.Gettid()
		for ; pause > 0 && last == thread; last = syscall.Gettid() {
			locked := make(chan bool)
			go func() { runtime.LockOSThread(); locked <- true; select {} }()
			<-locked
		}
		fmt.Println(r.URL.Path, time.Since(start).Microseconds(), thread, last)
	}

	func main() {
		listener, _ := net.Listen("unix", "socket")
		http.Serve(listener, http.HandlerFunc(handle))
	}
	EOF
	CGO_ENABLED=0 go build web.go &&
	{ setpriv --pdeathsig KILL ./web >log & } && test_when_finished "kill $!" &&
	wait_until test -S socket &&
	live_recipe handlers curl -q --no-progress-meter --unix-socket socket -Z --parallel-immediate \
		"http://localhost/{search?pause=400ms,cart?pause=250ms,cart?pause=0s,?pause=0s}&n=[1-5]" &&
	awk "\$2 > 200000" log | sort -k2n >slow &&
	expect_eq "$(awk "\$3 != \$4" slow | wc -l)" 10 &&
	in_microseconds <out | tail -n +3 >rows &&
	expect_eq "$(awk "{ print \$7, \$8 }" rows | sort -k2 | xargs)" "$(cut -d" " -f1 slow | sort | uniq -c | xargs)" &&
	while read -r min _ _ _ _ max _ path; do
		logged=($(grep "^$path " slow | cut -d" " -f2)) &&
		expect_between $((logged[0] - 1000)) $min $((logged[0] + 100000)) &&
		expect_between $((logged[-1] - 1000)) $max $((logged[-1] + 100000)) || return 1
	done <rows &&
	expect_grep " 20 hits, $(wc -l <slow) kept, .* 0 failed reads$" stderr
'

test_expect_success "Rust's test harness has the values of its command line" '
	recipe rust &&
	expect_eq "$(event_fields)" "nm=\"color\" free=[\"add\",\"sub\"] len=2|test_threads=Some(2) logfile=None"
'

test_expect_success 'each string that goes into a vector is a line of the file' '
	recipe cxx &&
	expect_eq "$(event_fields)" "$(awk "{ print \"line=\\\"\" \$0 \"\\\" len=\" NR - 1 }" /etc/shells | paste -sd "|")"
'

mount_small() {
	mkdir small && mount -t tmpfs -o size=2500k none small && test_when_finished "umount small"
}

test_expect_success 'a whole struct has what stat prints' '
	mount_small && echo text >small/file &&
	recipe struct &&
	expect_eq "$(wc -l <out)" 1 &&
	expect_grep "buf={f_type=$((0x$(stat -f -c %t small))) $(stat -f small \
		-c "f_bsize=%s f_blocks=%b f_bfree=%f f_bavail=%a f_files=%c f_ffree=%d f_fsid={.*} f_namelen=%l f_frsize=%S") " out
'

test_expect_success 'the short write is the one that strace sees' '
	mount_small &&
	recipe writes 1 &&
	test_expect_code 1 strace -o calls -y -s 0 -e write $(sed -n "s/^ *-- //p" writes.sh) &&
	expect_grep ENOSPC calls &&
	sed -nE "s/^write\([0-9]+<(.*)>, .*, ([0-9]+)\) += ([0-9]+)$/\1 \3 \2/p" calls |
		awk "\$2 < \$3 { printf \"fd=\\\"%s\\\" retval=%d nbytes=%d\\n\", \$1, \$2, \$3 }" >expected &&
	expect_eq "$(wc -l <expected)" 1 &&
	expect_eq "$(event_fields)" "$(cat expected)" &&
	expect_grep " $(grep -c ^write calls) hits, " stderr
'

test_expect_success 'the large allocations of xz have a whole stack' '
	echo text >notes.txt &&
	recipe allocations &&
	expect_eq "$(grep "in total" out)" "80228779 in total, 100.00%, in xz" &&
	expect_eq "$(grep -v + out | tail -n +2 | xargs)" \
		"malloc lzma_stream_encoder __libc_start_call_main __libc_start_main" &&
	expect_grep " 2 kept, " stderr
'

test_expect_success 'the histogram has each fdatasync() that strace sees' '
	recipe commits &&
	expect_grep "^  count 12, " out &&
	expect_eq "$(awk -F "[)|]" "{ n += \$2 } END { print n }" out)" 12 &&
	rm new.db &&
	sed -n "s/^ *-- /strace -o calls -e fdatasync /p" commits.sh | bash &&
	expect_eq "$(grep -c ^fdatasync calls)" 12
'

test_expect_success 'the one long wait for a lock is in the main thread' '
	recipe locks &&
	expect_eq "$(grep -c "lock=0x[0-9a-f]* duration=" out)" 1 &&
	expect_grep "^	Py_BytesMain+" out &&
	expect_grep " 1 whole, 0 cut" stderr
'

# How often the shell asks for the number of columns depends on its version.
test_expect_success 'functions are ranked' '
	build_workload spy.so -shared -fPIC -D_GNU_SOURCE <<-\EOF &&
	#include <dlfcn.h>
	#include <unistd.h>
	int sqlite3_column_count(void *statement)
	{
		write(2, "\n", 1);
		return ((int (*)(void *))dlsym(RTLD_NEXT, __func__))(statement);
	}
	EOF
	LD_PRELOAD=$PWD/spy.so sqlite3 :memory: ".once rows" "select value, -value from generate_series(1, 1000)" 2>asked &&
	rest=$(printf "%s\n" "$(wc -l <asked) count" "2 name" | sort -snr | paste -sd "|") &&
	recipe calls &&
	expect_eq "$(table_rows | sed s/sqlite3_column_//g)" "2000 text|2000 type|$rest"
'

test_done
