#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='perf-bpf list, and names with commas'
. "$(dirname "$0")/../lib/test.sh"

# names ARG...: the listed names, sorted.
names() {
	perf-bpf list --json "$@" >listed && jq -r ".[].name" listed | sort -u
}

# fields ARG...: "TYPE NAME" for each field of the one thing that is listed, on one line.
fields() {
	perf-bpf list --json -v "$@" >listed &&
		jq -r '.[] | [.fields[] | "\(.type) \(.name)"] | join(", ")' listed
}

test_setup '
	mount -t tracefs nodev /sys/kernel/tracing &&
	build_workload w <<-\EOF
	#include <sys/sdt.h>
	__attribute__((noipa)) int handle(const char *path, long len) { STAP_PROBE1(app, begin, len); return 0; }
	int handle_all(void) { return handle("", 1); }
	int main(void) { return handle_all(); }
	EOF
'

test_expect_success 'tracepoints are those of tracefs, in either spelling' '
	grep -v ^perf_bpf_ /sys/kernel/tracing/available_events | sort -u >all &&
	names tracepoint | grep -v ^perf_bpf_ | test_cmp all - &&
	grep ^sched:sched_wak all >expected &&
	for glob in "sched:sched_wak*" "tracepoint:sched:sched_wak*"; do
		names "$glob" | test_cmp expected - || return 1
	done &&
	expect_eq "$(fields sys_enter_close)" "int __syscall_nr, unsigned int fd"
'

test_expect_success 'every event that is listed can be opened, and kernel functions have parameters' '
	names sw | grep -vx bpf-output >events && expect_grep -x page-faults events &&
	perf-bpf record -e "$(paste -sd , events)" true &&
	expect_eq "$(fields kprobe:vfs_write)" "struct file * file, const char * buf, size_t count, loff_t * pos"
'

test_expect_success "a file's functions are those that nm shows, and markers follow them" '
	{ nm --defined-only w | awk "\$2 ~ /[tT]/ && \$3 ~ /handle|main/ { print \$3 }" && echo %app:begin; } |
		sort >expected &&
	names -x ./w "[hm%]*" | test_cmp expected - &&
	expect_eq "$(names -x ./w handle)" handle &&
	expect_eq "$(names -x ./w andle | paste -sd " ")" "handle handle_all" &&
	expect_eq "$(fields "uprobe:./w:handle")" "const char * path, long int len" &&
	expect_eq "$(fields "usdt:./w:*")" "s64 \$arg1" &&
	expect_error "give -x FILE" perf-bpf list "%*"
'

test_expect_success "a process's names say which file has them" '
	{ LD_PRELOAD=libjemalloc.so.2 faulter mark=ready wait=never & } &&
	test_when_finished "kill $!" && wait_until test -e ready &&
	perf-bpf list -p $! malloc >out &&
	expect_grep -x "malloc  *\[function in libc\]" out &&
	expect_grep -x "malloc  *\[function in libjemalloc\]" out
'

test_expect_success "the comma of a template's arguments separates neither types nor points" '
	cat >t.cc <<-\EOF &&
	namespace ns { template <class A, class B> struct Pair { A a; B b; struct Inner { int deep; } in; }; }
	struct Plain { int p; } plain;
	ns::Pair<int, char> pair;
	template <class A, class B> __attribute__((noipa)) void put(A, B) { }
	int main() { put(1, 2); put(1, 2L); put(1L, 2L); }
	EOF
	g++ -g -o t t.cc &&
	perf-bpf probe -x ./t --types "ns::Pair<int, char>, Plain,ns::Pair<int, char>::Inner" >t.h &&
	expect_grep "^struct Pair_int_char {" t.h && expect_grep "^struct Plain {" t.h &&
	! perf-bpf probe -x ./t --types "ns::Pair<int, long>" 2>stderr &&
	expect_grep "^hint: .*spelled as in the DWARF" stderr &&
	perf-bpf record --probe "p=put<int, int>,put<long, long>(long, long)" ./t &&
	expect_samples 2 p
'

test_done
