#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='the output of perf-bpf probe'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/probe.sh"

test_setup '
	build_workload w -O0 <<-\EOF
	struct request { int id; struct { short port; } *conn; };
	int handle(struct request *r, long len)
	{
		int doubled = len * 2;

		return doubled + r->id;
	}
	int main(void) { return handle(&(struct request){ 0 }, 0); }
	EOF
'

test_expect_success '-D prints what perf probe prints' '
	second=$(objdump -d --disassemble=handle --prefix-addresses w | grep -om1 "<handle+0x[0-9a-f]*") &&
	second=$((${second#*+})) &&
	for definition in "main%return r=\$retval:s32" "e=handle+$second a=%$ARG1_REG:u16 b=+8(%$ARG2_REG):s8" "handle:5 r->conn->port len"; do
		unshare -m perf probe -x ./w -D "$definition" >expected &&
		perf-bpf probe -x ./w -D "$definition" | test_cmp expected - || return 1
	done
'

test_expect_success 'a definition may come as several words, and fields get distinct names' '
	perf-bpf probe -x ./w --json -D handle len len r-\>id id=len %$RESULT_REG >out &&
	expect_eq "$(jq -r "[.[0].args[].name] | join(\" \")" out)" "len len_2 id_2 id arg5" &&
	expect_error "used twice" perf-bpf probe -x ./w -D "handle a=len a=r" &&
	expect_error "own" perf-bpf probe -x ./w -D "handle common_pid=len"
'

test_expect_success '-F lists, filters and negates' '
	perf-bpf probe -x ./w -F "[hm]a*" >actual &&
	printf "handle\nmain\n" | test_cmp - actual &&
	perf-bpf probe -x ./w --funcs="!h*" >actual &&
	expect_grep -x main actual && expect_no_grep handle actual &&
	expect_eq "$(perf-bpf probe -x libc -F strlen --json | jq -c .)" "[{\"name\":\"strlen\",\"kind\":\"ifunc\"}]"
'

test_expect_success '-L numbers the lines that can be probed' '
	perf-bpf probe -x ./w -L handle:2-4 >actual &&
	printf "%s\n" "<handle@$PWD/w.c:2>" "      2  int doubled = len * 2;" "" \
		"      4  return doubled + r->id;" | test_cmp - actual &&
	perf-bpf probe -x ./w -L w.c:4+2 --json >out &&
	expect_eq "$(jq -c "[.[0].lines[] | [.line, .probe]]" out)" "[[4,true],[5,false]]"
'

test_expect_success '-L does without the source, or finds it elsewhere' '
	perf-bpf probe -x ./w -L handle:2-4 >actual &&
	mkdir moved && mv w.c moved && test_when_finished "mv moved/w.c ." &&
	perf-bpf probe -x ./w -L handle:2-4 -s moved | test_cmp actual - &&
	perf-bpf probe -x ./w -L handle:2-4 >bare 2>stderr &&
	expect_grep "cannot read .*w.c" stderr &&
	expect_grep -E "^ +4 *$" bare
'

test_expect_success '-V shows variables with their types' '
	perf-bpf probe -x ./w -V handle:4 >actual &&
	expect_grep -E "struct request \* +r$" actual &&
	expect_grep -E " int +doubled$" actual &&
	perf-bpf probe -x ./w -V handle:4 --json >out &&
	expect_eq "$(jq -c "[.[0].variables[] | select(.parameter).name]" out)" "[\"r\",\"len\"]"
'

test_expect_success 'without DWARF, the error says what is needed' '
	objcopy --strip-debug w bare &&
	for query in "-D handle:2" "-D handle len" "-D handle \$params" "-V handle" "-L handle"; do
		expect_error "has no DWARF" perf-bpf probe -x ./bare $query || return 1
	done
'

test_expect_success 'values that are gone or not yet there are refused' '
	expect_error "only a return probe" perf-bpf probe -x ./w -D "handle \$retval" &&
	expect_error "only a return probe" perf-bpf probe -x ./w -D "handle \$duration" &&
	expect_error "gone" perf-bpf probe -x ./w -D "handle%return \$vars" &&
	expect_error "did you mean handle" perf-bpf probe -x ./w -D hadnle
'

test_expect_success 'a return probe has its parameters read at the entry' '
	perf-bpf probe -x ./w --json -D "handle%return \$retval:x64 r->conn \$duration \$arg2" >out &&
	expect_eq "$(jq -c "[.[] | .event, .retprobe, [.sites[0].args[] | .name + \"=\" + .fetch]] | flatten | join(\" \")" -r out)" \
		"handle__return true retval=(%$RESULT_REG << 32) s>> 32 conn=entry[0] duration=\$duration arg2=entry[1] handle__entry false conn=+8(%$ARG1_REG) arg2=%$ARG2_REG" &&
	expect_eq "$(jq "[.[].sites[].offset] | unique | length" out)" 1
'

test_expect_success 'names from a binary stay text' '
	objcopy --strip-debug w bare &&
	objcopy --redefine-sym "handle=$(printf "ha\033[2J\np:x/y")" bare odd &&
	perf-bpf probe -x ./odd -F "ha*" >out &&
	perf-bpf probe -x ./odd -v -D "ha*" >>out 2>stderr &&
	perf-bpf probe -x ./odd --json -D "ha*" | jq -r ".[0].sites[0].label" >>out &&
	expect_eq "$(wc -l <out)" 3 &&
	cat out stderr >both &&
	expect_no_grep "$(printf "\033")" both
'

test_expect_success 'it needs no privilege for a file' '
	cp "$(command -v perf-bpf)" . &&
	setpriv --reuid 65534 --regid 65534 --clear-groups ./perf-bpf probe -x ./w -D "handle len" >actual &&
	perf-bpf probe -x ./w -D "handle len" | test_cmp - actual
'

test_expect_success "the kernel's symbols are the same from the cache, whole or damaged" '
	cache=$XDG_CACHE_HOME/perf-bpf/kernel/kallsyms &&
	addr() { awk -v name="$1" "\$3 == name { print \"0x\" \$1 }" /proc/kallsyms; } &&
	if [ -n "$(addr _text)" ]; then anchor=_text; else anchor=_stext; fi &&
	echo "p:probe/vfs_write $anchor+$(($(addr vfs_write) - $(addr $anchor)))" >expected &&
	for damage in true true "sed -i s/vfs_write/vfs_wrote/ $cache" "truncate -s 5000 $cache"; do
		$damage &&
		unshare -m sh -c "mount -t tmpfs none /usr/lib/debug && perf-bpf probe -D vfs_write" >actual &&
		test_cmp expected actual && test -s "$cache" || return 1
	done
'

test_expect_success 'it takes one question at a time' '
	expect_error "give one of" perf-bpf probe -x ./w &&
	expect_error "give one of" perf-bpf probe -x ./w -F -V handle &&
	expect_error "adds no probes" perf-bpf probe -x ./w handle
'

test_done
