#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='split DWARF in .dwp packages, in object files, and with type units'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/probe.sh"

# Both files use `request`, so a package keeps one type unit for it. Only one defines `secret`.
cat >common.h <<-\EOF
struct secret;
struct request { long id, length; struct request *next; struct secret *secret; };
extern volatile long sink;
static inline __attribute__((always_inline)) void note(struct request *r, int code)
{
	sink = r->id;
	if (sink == 99)
		__builtin_trap();
	sink = code;
}
void handle(struct request *r, long n);
EOF
cat >handle.cc <<-\EOF
#include "common.h"
volatile long sink;
__attribute__((noinline)) void pause_here() { sink = 0; }
void handle(struct request *r, long n)
{
	note(r, n);
	pause_here();
	sink = r->length + n;
	pause_here();
	sink = r->id + n;
}
EOF
cat >main.cc <<-\EOF
#include "common.h"
struct secret { short pad; int pin; } secret = { 1, 1234 };
struct request request = { 7, 8, &request, &secret };
__attribute__((noinline)) static void finish(long total) { sink = total; sink = total + 1; }
int main(int argc, char **argv)
{
	handle(&request, argc);
	note(request.next, 5);
	finish(sink + argc);
	return 0;
}
EOF

build() {
	rm -f ./*.dwo ./*.dwp && "$@" -O2 -g -c handle.cc main.cc && gcc -o app handle.o main.o
}

# Prints what is found in each unit: inlined instances, location lists, types and globals.
answers() {
	perf-bpf probe -x "${1:-./app}" -D "note r->id code" -D "finish total" -D "main:2 argc" \
		-D "handle.cc:8 n r->next->length r->secret->pin request.id" 2>stderr ||
		fail "$(cat stderr)" || return
	expect_no_grep warning stderr
}

# The compiler makes the same code with and without -gsplit-dwarf, so the answers must be the same.
while IFS='|' read -r compiler split packer; do
	test_expect_success "$compiler $split${packer:+, packed by $packer}" '
		build $compiler && answers >whole &&
		build $compiler $split &&
		if [ -n "$packer" ]; then
			$packer -e app -o app.dwp && rm -f ./*.dwo ./*.o
		fi &&
		answers >split && diff -u whole split &&
		perf-bpf probe -x ./app --types secret >header && expect_grep "int pin" header
	'
done <<-\EOF
gcc -gdwarf-4|-gsplit-dwarf|dwp
gcc -gdwarf-4|-gsplit-dwarf -fdebug-types-section|
gcc -gdwarf-4|-gsplit-dwarf -fdebug-types-section|dwp
gcc -gdwarf-5|-gsplit-dwarf -gz|
gcc -gdwarf-5|-gsplit-dwarf -fno-merge-debug-strings|
gcc -gdwarf-5|-gsplit-dwarf -fdebug-types-section|
clang -gdwarf-4|-gsplit-dwarf|dwp
clang -gdwarf-4|-gsplit-dwarf=single|
clang -gdwarf-4|-gsplit-dwarf -fsplit-dwarf-inlining|
clang -gdwarf-4|-gsplit-dwarf -fdebug-types-section|llvm-dwp
clang -gdwarf-5|-gsplit-dwarf=single|
clang -gdwarf-5|-gsplit-dwarf=single -gz|
clang -gdwarf-5|-gsplit-dwarf|llvm-dwp
clang -gdwarf-5|-gsplit-dwarf -fdebug-types-section|llvm-dwp
EOF

test_expect_success 'values are read through a package' '
	build clang -gdwarf-5 -gsplit-dwarf -fdebug-types-section &&
	llvm-dwp -e app -o app.dwp && rm ./*.dwo ./*.o &&
	record_probes ./app "note r->id code" "line=handle.cc:8 n r->secret->pin" -- ./app &&
	expect_fields note "id=7 code=1" "id=7 code=5" &&
	expect_fields line "n=1 pin=1234"
'

test_expect_success 'a package is found beside a program that was moved, stripped or compressed' '
	mkdir -p moved/.debug &&
	build clang -gdwarf-5 -gsplit-dwarf &&
	llvm-dwp -e app -o moved/app.dwp && rm ./*.dwo && mv app moved &&
	answers moved/app >first && ln -s moved/app link && answers ./link | cmp - first &&
	objcopy --only-keep-debug --compress-debug-sections moved/app moved/.debug/app.debug &&
	objcopy -g --add-gnu-debuglink=moved/.debug/app.debug moved/app &&
	mv moved/app.dwp moved/.debug && answers moved/app | cmp - first
'

test_expect_success 'so are .dwo files' '
	build gcc -gsplit-dwarf && answers >first &&
	mkdir away && mv app ./*.dwo away && answers away/app | sed "s|/away/|/|" | cmp - first
'

# build_beside_stale_package: ./app and its .dwo files, with the app.dwp of another build.
build_beside_stale_package() {
	build clang -gdwarf-5 -gsplit-dwarf && llvm-dwp -e app -o stale &&
		build gcc -gdwarf-4 -gsplit-dwarf && mv stale app.dwp
}

test_expect_success "another build's package is named, and does not hide the .dwo files" '
	build_beside_stale_package && answers &&
	rm handle.dwo &&
	expect_error "lacks it or is from another build" perf-bpf probe -x ./app -D "handle n"
'

test_expect_success 'a package that is damaged, or is not a file, is named' '
	build_beside_stale_package && rm handle.dwo &&
	printf "\5\0\0\0\3\0\0\0\1\0\0\0\2\0\0\0" >index &&
	objcopy --update-section .debug_cu_index=index app.dwp &&
	expect_error "app.dwp'\'' is corrupt" perf-bpf probe -x ./app -D "handle n" &&
	rm app.dwp && mkfifo app.dwp &&
	expect_error "app.dwp'\'' is not a regular file" perf-bpf probe -x ./app -D "handle n"
'

test_done
