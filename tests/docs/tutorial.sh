#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='the commands of the tutorial print what it shows'
. "$(dirname "$0")/../lib/test.sh"

page=$STAGE_DIR/share/doc/perf-bpf/tutorial.adoc

# extract_steps: writes the titled listings as files. Of the other listings, the Nth command goes to
# N.sh and the lines after it to N.shown. Prints the number of commands.
extract_steps() {
	sed "s|/usr/local/|$STAGE_DIR/|" "$page" | awk '
		/^----$/ { if (listing) file = ""; listing = !listing; next }
		!listing { if (/^\.[a-z]/) file = substr($0, 2); next }
		file { print >file; next }
		!continued && sub(/^# /, "") { printf "" >(++n ".shown"); continued = 1 }
		continued { print >(n ".sh"); continued = /\\$/; next }
		{ print >(n ".shown") }
		END { print n }'
}

# expect_shown SHOWN ACTUAL: the files have the same lines, where "..." stands for any text.
expect_shown() {
	local shown actual i pattern
	mapfile -t shown <"$1" && mapfile -t actual <"$2" || return
	[ ${#shown[@]} = ${#actual[@]} ] || fail "$(diff "$1" "$2")" || return
	for i in "${!shown[@]}"; do
		pattern=$(sed 's/[^ .]/\\&/g; s/\.\.\./*/g' <<<"${shown[i]}")
		# shellcheck disable=SC2053
		[[ ${actual[i]} == $pattern ]] || fail "got '${actual[i]}', shown '${shown[i]}'" || return
	done
}

test_expect_success 'a line that differs, or one more, is noticed' '
	echo "3 kept in ... ms *" >shown &&
	echo "3 kept in 1.5 ms *" >actual && expect_shown shown actual &&
	echo "warning" >>actual && ! expect_shown shown actual &&
	echo "4 kept in 1.5 ms *" >actual && ! expect_shown shown actual &&
	echo "3 kept in 1.5 ms x" >actual && ! expect_shown shown actual
'

test_expect_success 'each command, in turn' '
	nr_steps=$(extract_steps) &&
	expect_eq "$nr_steps" "$(grep -c "^# " "$page")" &&
	test "$nr_steps" -gt 0 &&
	for step in $(seq "$nr_steps"); do
		bash $step.sh >actual 2>&1 && expect_shown $step.shown actual ||
			fail "$(cat $step.sh actual)" || return 1
	done
'

# tests/packages/debian.sh runs "make deps" and "make install" in a new root.
test_expect_success 'make knows the goals that it installs with' '
	goals=$(sed -n "s/^ \$ sudo make //p" "$page") &&
	make -C "$SOURCE_DIR" -n O="$PWD/build" $goals >commands &&
	expect_grep -F /usr/local/bin/perf-bpf commands
'

test_done
