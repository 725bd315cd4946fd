#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: host
test_description='what earlier releases offered and wrote, which is in tests/released'
. "$(dirname "$0")/../lib/test.sh"

released=$SOURCE_DIR/tests/released

long_names() {
	grep -oP -- '--\K[-\w]+'
	echo help
}

# abbreviations LIST COMMAND: "PREFIX NAME" for the prefixes that only NAME had in LIST. Of each name,
# these are the shortest one, and all that another option has today.
abbreviations() {
	awk 'FNR == NR { old[$1]; next } { new[$1] } END {
		for (name in old) {
			shortest = 1
			for (len = 1; len < length(name); len++) {
				prefix = substr(name, 1, len)
				nr_old = nr_new = 0
				for (other in old) nr_old += index(other, prefix) == 1
				for (other in new) nr_new += index(other, prefix) == 1
				if (nr_old == 1 && (shortest || nr_new > 1))
					print prefix, name
				shortest = shortest && nr_old > 1
			}
		}
	}' <(grep "^$2 " "$1" | long_names) <(help_options "$2" | long_names)
}

# expect_option LIST COMMAND PREFIX NAME: a wrong use of --PREFIX is blamed on --NAME.
expect_option() {
	local word="--$3=@" answer="option --$4: " more=()

	! grep -qE -- "^$2 .*--$4 VALUE" "$1" || word=--$3
	case $4 in
	help) word=--$3 answer=usage: ;;
	funcs) word=--$3 answer="give one of" more=(-L main) ;;
	esac
	[[ $(perf-bpf "$2" "$word" "${more[@]}" 2>&1) == *"$answer"* ]] || fail "$2 --$3 is no longer --$4"
}

for list in "$released"/options*; do
	test_expect_success "${list##*/}: each is still there, and takes a value if it did" '
		for command in $(cut -d " " -f 1 "$list" | uniq); do
			help_options $command | sed -E "s/^/$command /; s/ [A-Z][^ ]*$/ VALUE/" || return 1
		done | sort >options &&
		sort "$list" | comm -23 - options >gone &&
		test_must_be_empty gone
	'

	test_expect_success "${list##*/}: an abbreviation that was unique keeps its option" '
		for command in $(cut -d " " -f 1 "$list" | uniq); do
			abbreviations "$list" $command | sed "s/^/$command /" || return 1
		done >prefixes &&
		expect_grep -x "trace o output" prefixes &&
		while read -r command prefix name; do
			expect_option "$list" $command $prefix $name || return 1
		done <prefixes
	'
done

test_expect_success 'the two forms of one profile open, and have the same stacks' '
	perf-bpf profile --diff "$released/profile.pb.gz" "$released/profile.folded" -o - | sort >both &&
	sed -E "s/ [0-9]+$/&&/" "$released/profile.folded" | sort | test_cmp - both &&
	expect_grep ";main;touch 500 500$" both
'

test_done
