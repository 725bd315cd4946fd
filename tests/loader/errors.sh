#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='bad objects, sections and terms'
. "$(dirname "$0")/../lib/test.sh"

# refused EVENT TEXT...: a short error with each TEXT, and nothing else has happened.
refused() {
	local text
	expect_error "$2" perf-bpf record -e "$1" -- touch ran || return
	for text in "${@:3}"; do
		expect_grep -F "$text" stderr || return
	done
	test "$(wc -l <stderr)" -le 10 && test ! -e ran && test ! -e perf.data.old &&
		expect_eq "$(cat perf.data)" earlier && no_own_probes
}

# section NAME: s.o, with a program that keeps every hit.
section() {
	build_bpf s <<<"SEC(\"$1\") int p(void *ctx) { return 1; }"
}

test_setup '
	echo earlier >perf.data &&
	build_workload w <<-\EOF &&
	struct req { long length; };
	__attribute__((noipa)) long handle(struct req *request) { return request->length; }
	int main(void) { return handle(&(struct req){ 0 }); }
	EOF
	build_bpf good <<-\EOF
	struct { __uint(type, BPF_MAP_TYPE_ARRAY); __uint(max_entries, 4);
		 __type(key, int); __type(value, int); } table SEC(".maps");
	struct { __uint(type, BPF_MAP_TYPE_HASH); __uint(max_entries, 4);
		 __type(key, int); __type(value, int); } hash SEC(".maps");
	struct { __uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY); __uint(key_size, 4);
		 __uint(value_size, 4); } out SEC(".maps");
	const volatile unsigned char small;
	const int built_in = 1;
	SEC("exec=./w;handle") int p(void *ctx) { return small + built_in; }
	EOF
'

test_expect_success 'files that are not BPF objects for this machine' '
	refused missing.o missing.o "No such file" &&
	: >empty.o && refused empty.o "empty.o: the file is empty" &&
	cp good.bpf.c text.o && refused text.o "not an ELF file" &&
	gcc -c -o native.o w.c && refused native.o "$ARCH_NAME code, not BPF" &&
	build_bpf big -target bpfeb <<<"SEC(\"f\") int p(void *c) { return 1; }" &&
	refused big.o big-endian &&
	build_bpf none </dev/null &&
	perf-bpf record -e none.o -o none.data -- true 2>stderr &&
	expect_grep "^warning: none.o has no program" stderr
'

test_expect_success 'an object that is cut anywhere' '
	size=$(stat -c %s good.o) &&
	for keep in 3 40 64 $((size / 2)) $((size - 1)); do
		head -c $keep good.o >cut.o &&
		refused cut.o "cut.o: the object is truncated" || return 1
	done
'

test_expect_success 'an object with any one byte changed never crashes a dry run' '
	size=$(stat -c %s good.o) &&
	RANDOM=${TEST_SEED:-1} &&
	for i in $(seq 150); do
		cp good.o bent.o &&
		printf "\\x$(printf %x $((RANDOM % 256)))" |
			dd of=bent.o bs=1 seek=$((RANDOM % size)) conv=notrunc status=none &&
		{ perf-bpf record --dry-run -e bent.o >out 2>&1 || test $? = 125; } || return 1
	done
'

test_expect_success 'bad section names' '
	section "inlines=maybe;f" && refused s.o "section '\''inlines=maybe;f'\''" "not '\''maybe" &&
	section "exec=./w" && refused s.o "no place follows" &&
	section "exec=;f" && refused s.o "needs a name" &&
	section "kporbe/f" && refused s.o "not supported" kprobe &&
	section "uprobe/./w" && refused s.o "uprobe/PATH:FUNCTION" &&
	section "exec=./w;other:ev=handle" && refused s.o other &&
	section "exce=./w;no_such_function_here" && refused s.o "did you mean '\''exec" "the keys are"
'

test_expect_success 'mistyped names come with near ones' '
	section "exec=./w;hanlde" && refused s.o "section '\''exec=./w;hanlde'\''" handle &&
	section "exec=./w;handle reqest" && refused s.o reqest request &&
	section "exec=./w;handle request->lenght" && refused s.o lenght length
'

test_expect_success 'two events of one name' '
	section "exec=./w;handle" &&
	refused s.o,good.o "already has an event" force=yes
'

test_expect_success 'a compile error' '
	echo "SEC(\"f\") int p(void *ctx) { return oops; }" >bad.c &&
	refused bad.c "bad.c:1" oops
'

test_expect_success 'the verifier quotes the line, behind a prologue and in a subprogram' '
	build_bpf v <<-\EOF &&
	struct { __uint(type, BPF_MAP_TYPE_HASH); __uint(max_entries, 1);
		 __type(key, long); __type(value, int); } m SEC(".maps");
	static __noinline int get(long key)
	{
		int *unchecked = bpf_map_lookup_elem(&m, &key);
		return *unchecked;
	}
	SEC("exec=./w;handle request->length") int p(void *ctx, int err, long n) { return get(n) > 1; }
	EOF
	refused v.o "section '\''exec=./w;handle request->length" "v.bpf.c:9: return *unchecked;" NULL
'

test_expect_success 'the licence is the one in the object' '
	echo "SEC(\"exec=./w;handle\") int p(void *c) { return ((long (*)(void))35)() != 0; }" >l.c &&
	refused l.c GPL &&
	echo "SEC(\"exec=./w;handle request->length\") int p(void *c) { return 1; }" >l.c &&
	refused l.c "GPL licence fetch '\''request->length"
'

test_expect_success 'a variable where a map belongs' '
	build_bpf r <<-\EOF &&
	int not_a_map;
	SEC("exec=./w;handle") int p(void *c) { int k = 0; return !bpf_map_lookup_elem(&not_a_map, &k); }
	EOF
	refused r.o "bad relocation"
'

test_expect_success 'bad terms say what would be valid' '
	refused good.o/map:tabel.value=1/ "no map '\''tabel" "table, hash, out" &&
	refused "good.o/map:table.value[1,2...4]=1/" "slots 0 to 3, not 4" &&
	refused "good.o/map:table.value[3...1]=1/" "must ascend" &&
	refused good.o/map:table.value=x/ "not an unsigned number" &&
	refused good.o/map:table.size=1/ "map:NAME.value" &&
	refused good.o/map:hash.value=1/ "needs type array" &&
	refused good.o/map:out.event=nope/ "named '\''nope" &&
	refused good.o/var:smal=1/ "no variable" small &&
	refused good.o/var:small=256/ "from 0 to 255" &&
	refused good.o/var:built_in=2/ "const volatile" &&
	refused good.o/freq=2/ "no frequency" &&
	refused good.o/scope=some/ "'\''all'\'' or '\''target" &&
	refused good.o/inheritt/ inherit &&
	refused good.o:k "leave out all its hits"
'

test_done
