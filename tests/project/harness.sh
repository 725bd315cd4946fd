#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: host
test_description='the test runner and the checks of the lint notice what they should'
. "$(dirname "$0")/../lib/test.sh"

# run_script [VARIABLE=VALUE...] <BODY: runs a suite of that one script, with its output in ./out.
run_script() {
	mkdir -p suite/subject &&
		{ printf 'test_description=x\n. %q\n' "$SOURCE_DIR/tests/lib/test.sh" && cat; } >suite/subject/x.sh &&
		env CI= TEST_SUITE_DIR="$PWD/suite" "$@" "$SOURCE_DIR/tests/run" >out
}

expect_totals() {
	expect_eq "$(tail -n 1 out)" "$1 passed, $2 failed, $3 skipped"
}

test_expect_success 'a failure is counted and shown' '
	! run_script <<-\EOF &&
	test_expect_success good true
	test_expect_success bad "expect_eq 1 2"
	test_done
	EOF
	expect_totals 1 1 0 &&
	expect_grep "got .1., expected .2." out
'

test_expect_success 'a script that ends early has failed' '
	! run_script <<<"test_expect_success good true; exit 0" &&
	expect_totals 1 1 0
'

test_expect_success 'so has one that hangs' '
	! run_script TEST_TIMEOUT=1 <<<"sleep 60" &&
	expect_grep "timed out" out
'

test_expect_success 'so has one with a broken && chain' '
	! run_script <<<"test_expect_success broken \"false; true\"; test_done" &&
	expect_totals 0 1 0
'

test_expect_success 'in CI, only absent hardware may be skipped' '
	cat >skips <<-\EOF &&
	test_expect_success TOOL tool true
	test_expect_success HW_PMU hardware true
	test_done
	EOF
	run_script <skips &&
	expect_totals 0 0 2 &&
	! run_script CI=true <skips &&
	expect_totals 0 1 1
'

test_expect_success 'a case sees what the set-up left, and nothing of an earlier case' '
	cat >cases <<-\EOF &&
	test_setup "touch shared && kept=yes"
	test_expect_success first "mkdir own && touch .own && leaked=yes && cd own"
	test_expect_success second "test \$kept\$leaked = yes && test \"\$(ls -A)\" = shared"
	test_done
	EOF
	run_script <cases &&
	expect_totals 3 0 0 &&
	run_script TEST_CASE=second <cases &&
	expect_totals 2 0 0
'

test_expect_success 'a script cleans up after a failure too' '
	! run_script <<<"cleanup \"touch $PWD/cleaned\"; test_expect_success bad false; test_done" &&
	test -e cleaned
'

test_expect_success 'what a script mounts stays with it' '
	mkdir mounted &&
	run_script <<<"test_expect_success mount \"mount -t tmpfs none $PWD/mounted\"; test_done" &&
	expect_no_grep -F "$PWD/mounted" /proc/self/mounts
'

# layout_fault CHECK TEXT: the script refuses the tree in ./util, and says TEXT.
layout_fault() {
	! "$SOURCE_DIR/tests/scripts/$1" 2>stderr && expect_grep -F "$2" stderr
}

test_expect_success 'an include against the direction is refused' '
	rm -rf util && mkdir -p util/base util/kernel &&
	echo "#include \"base/text.h\"" >util/kernel/down.c &&
	"$SOURCE_DIR/tests/scripts/check-includes" &&
	echo "#include \"kernel/cpus.h\"" >util/base/up.c &&
	layout_fault check-includes "base/ may not depend on kernel/"
'

test_expect_success 'a circle inside a directory is refused, also one that only the linker sees' '
	rm -rf util && mkdir -p util/base &&
	printf "#include \"base/b.h\"\nvoid a(void)\n{\n}\n" >util/base/a.c &&
	printf "void b(void)\n{\n}\n" >util/base/b.c &&
	"$SOURCE_DIR/tests/scripts/check-includes" &&
	printf "void b(void)\n{\n\ta();\n}\n" >util/base/b.c &&
	layout_fault check-includes "base/b.c uses a()"
'

test_expect_success 'a directory may have 20 sources and no more' '
	rm -rf util && mkdir -p util/base && touch util/base/{1..20}.c &&
	"$SOURCE_DIR/tests/scripts/check-includes" &&
	touch util/base/21.c &&
	layout_fault check-includes "util/base/ has 21 .c files"
'

test_expect_success 'a tag or a prefix with two meanings is refused' '
	rm -rf util && mkdir -p util/base &&
	printf "struct a {\n};\nstruct b {\n};\nvoid a__f(struct a *a)\n{\n}\n" >util/base/a.c &&
	"$SOURCE_DIR/tests/scripts/check-names" &&
	printf "struct a {\n};\nvoid a__g(struct b *b)\n{\n}\n" >util/base/b.c &&
	layout_fault check-names "is defined in util/base/a.c and util/base/b.c" &&
	layout_fault check-names "a__*() is of struct b"
'

# arch_fault CODE TEXT: CODE may stand in x86's directory, and elsewhere is refused with TEXT.
arch_fault() {
	rm -rf util && mkdir -p util/base util/arch/x86 &&
	echo "$1" >util/arch/x86/a.c && echo "/* $1 */" >util/base/a.c &&
	"$SOURCE_DIR/tests/scripts/check-arch" &&
	echo "$1" >>util/base/a.c &&
	layout_fault check-arch "util/base/a.c:2: $2"
}

test_expect_success 'what is known about x86 is refused outside its directory' '
	arch_fault "int type = R_X86_64_64;" "names x86" &&
	arch_fault "int reg = UNWIND_BP;" "names a register" &&
	arch_fault "char *text = \"// %rdi\";" "names a register" &&
	arch_fault "long f(struct pt_regs *saved) { return saved->ip; }" "uses a member" &&
	arch_fault "u32 mask = 1U << reg;" "makes a 32-bit mask"
'

test_expect_success 'a fixed sleep is refused, but not a poll or a process that idles' '
	nap=sleep &&
	for line in "$nap 0.1" "cmd -- $nap 5" "$nap 100.5" "u$nap(1000);" "wait_until true && $nap 1"; do
		echo "$line" >script && ! "$SOURCE_DIR/tests/scripts/check-sleeps" script || return 1
	done &&
	for line in "until test -e go; do $nap 0.1; done" "while (!done) u$nap(1000);" "$nap 600 &" \
		"$nap 1 # not a wait: the time to measure"; do
		echo "$line" >script && "$SOURCE_DIR/tests/scripts/check-sleeps" script || return 1
	done
'

test_done
