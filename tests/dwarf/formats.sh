#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='the forms that DWARF comes in, whole and damaged, and its cache'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/probe.sh"

cat >common.h <<-\EOF
struct request { long id, length, spare[3]; struct request *next; };
extern volatile long sink;
static inline __attribute__((always_inline)) void note(struct request *r, int code)
{
	sink = r->id;
	sink = code;
}
void handle(struct request *r, int n);
EOF
cat >handle.c <<-\EOF
#include "common.h"
volatile long sink;
void handle(struct request *r, int n)
{
	note(r, n);
	sink = r->length;
	sink = (long)r;
}
EOF
cat >main.c <<-\EOF
#include "common.h"
struct request request = { 7, 8, .next = &request };
int main(int argc, char **argv)
{
	handle(&request, argc);
	note(request.next, 5);
	return 0;
}
EOF

probe_program() {
	record_probes "$1" "note r->id code" "line=handle.c:6 r->length request.id" "handle@handle.c n" -- "$1" &&
		expect_fields note "id=7 code=1" "id=7 code=5" &&
		expect_fields line "length=8 id=7" &&
		expect_fields handle n=1 &&
		expect_no_grep warning stderr
}

for compiler in 'gcc -gdwarf-3' 'gcc -gdwarf64' 'gcc -gz' 'gcc -gz=zlib-gnu' 'gcc -gsplit-dwarf' \
	'gcc -gdwarf-4 -gsplit-dwarf' 'gcc -gdwarf-4 -fdebug-types-section' 'gcc -fdebug-types-section' \
	'clang -gdwarf-5' 'clang -gsplit-dwarf' 'clang -gdwarf-4 -gsplit-dwarf'; do
	test_expect_success "$compiler" '
		$compiler -O2 -g -c handle.c main.c && $compiler -o program handle.o main.o &&
		probe_program ./program
	'
done

test_expect_success 'sections compressed with zstd' '
	gcc -O2 -g -o program handle.c main.c &&
	objcopy --compress-debug-sections=zstd program &&
	probe_program ./program
'

test_expect_success 'a missing .dwo file is named, and symbols still work' '
	gcc -O2 -g -gsplit-dwarf -c handle.c main.c && gcc -o program handle.o main.o &&
	rm handle.dwo &&
	record_probes ./program handle -- ./program &&
	expect_samples 1 handle &&
	expect_grep "warning: .*handle.dwo. is missing" stderr &&
	expect_error "handle.dwo" perf-bpf probe -x ./program -D "handle n"
'

test_expect_success "dwz's supplementary file is read, and named if it is missing" '
	gcc -O2 -g -o program handle.c main.c && cp program other &&
	dwz -m shared.debug -M "$PWD/shared.debug" program other &&
	readelf -wi program | grep -q "DW_AT_abstract_origin.*alt" &&
	probe_program ./program &&
	rm shared.debug &&
	record_probes ./program handle -- ./program &&
	expect_samples 1 handle &&
	expect_grep "warning: .*shared.debug. is missing" stderr
'

# Sets a four-byte word of FILE's SECTION: poke FILE SECTION OFFSET VALUE
poke() {
	python3 - "$1" "$(objdump -h "$1" | awk -v name="$2" '$2 == name { print $6 }')" "$3" "$4" <<-\EOF
	import sys
	with open(sys.argv[1], "r+b") as file:
	    file.seek(int(sys.argv[2], 16) + int(sys.argv[3], 0))
	    file.write(int(sys.argv[4], 0).to_bytes(4, "little"))
	EOF
}

# Makes every reference by ATTRIBUTE in an entry with TAG lead to that entry: tie FILE TAG ATTRIBUTE
tie() {
	readelf -wi "$1" | awk -F '[<>]' -v tag="($2)" -v attribute="$3" '
		/Abbrev Number/ { entry = index($0, tag) ? $4 : "" }
		entry && index($0, attribute) { print "0x" $2, "0x" entry }' >knots &&
		[ -s knots ] || return
	while read -r offset entry; do
		poke "$1" .debug_info "$offset" "$entry" || return
	done <knots
}

test_setup 'an undamaged program in one file' '
	cat handle.c main.c | sed "/^struct request request/s/^/typedef struct request alias; alias other;\n/" |
		awk "!/#include/ || !seen++" >whole.c &&
	gcc -O2 -g -o sound whole.c
'

test_expect_success 'types and origins that lead to themselves end in an error' '
	cp sound knotted && tie knotted DW_TAG_typedef DW_AT_type &&
	expect_error "has no members" perf-bpf probe -x ./knotted -D "handle other.id" &&
	cp sound knotted && tie knotted DW_TAG_pointer_type DW_AT_type &&
	expect_error "has no members" perf-bpf probe -x ./knotted -D "handle r->id" &&
	perf-bpf probe -x ./knotted -V handle &&
	cp sound knotted && tie knotted DW_TAG_array_type DW_AT_type &&
	expect_error "no known size" perf-bpf probe -x ./knotted -D "handle r->spare[1]" &&
	cp sound knotted && tie knotted DW_TAG_inlined_subroutine DW_AT_abstract_origin &&
	expect_error "no function" perf-bpf probe -x ./knotted -D note
'

test_expect_success 'a unit that is cut short is told of' '
	cp sound cut && poke cut .debug_info 0 0x7fffffff &&
	expect_eq "$(count_sites -x ./cut -D handle)" 1 &&
	expect_grep "warning: part of the DWARF .* corrupt" stderr
'

test_expect_success 'random damage gives an answer or an error' '
	clang -O2 -g -o sound-clang whole.c &&
	python3 "$SOURCE_DIR/tests/scripts/damage-dwarf.py" --seeds 60 sound sound-clang -- \
		"-D note r->id code" "-D handle:3 \$vars r->next->spare[1]" "-V handle" "-L note"
'

ask_libc() {
	perf-bpf probe -v -x libc -D "malloc bytes" >answer 2>stderr && cmp answer first
}

fill_cache() {
	rm -rf "$XDG_CACHE_HOME/perf-bpf/dwarf" && perf-bpf probe -x libc -D "malloc bytes" >first
}

test_expect_success 'the index and the sections are cached, and used' '
	fill_cache &&
	ask_libc &&
	expect_eq "$(grep -c "using the cache.s" stderr)" 2 &&
	expect_eq "$(stat -c %a "$XDG_CACHE_HOME"/perf-bpf/dwarf/* | xargs)" "600 600"
'

test_expect_success 'a cache file that is damaged, cut or not ours is made again' '
	fill_cache &&
	for harm in "truncate -s 5000" "truncate -s 0" "chown nobody" "chmod 666" \
		"sed -i s/malloc/mallok/"; do
		$harm "$XDG_CACHE_HOME"/perf-bpf/dwarf/* &&
		ask_libc && expect_no_grep "using the cache" stderr &&
		ask_libc && expect_grep "using the cache" stderr || return 1
	done
'

test_expect_success 'the cache keeps to its size, and can be done without' '
	fill_cache &&
	directory=$XDG_CACHE_HOME/perf-bpf/dwarf &&
	rm "$directory"/* &&
	truncate -s 300M "$directory/old" "$directory/new" && touch -d yesterday "$directory/old" &&
	ask_libc &&
	[ ! -e "$directory/old" ] && [ -e "$directory/new" ] &&
	XDG_CACHE_HOME=/proc/none ask_libc
'

test_done
