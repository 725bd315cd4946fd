# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Runs what Documentation/cookbook*.adoc show.

# extract_recipe ID: writes the titled listings of section [[ID]] as files, and its command as ID.sh.
extract_recipe() {
	awk -v id="$1" '
		/^\[\[/ { on = $0 == "[[" id "]]" }
		!on { next }
		/^----$/ { if (listing) file = ""; listing = !listing; next }
		!listing { if (/^\.[a-z]/) file = substr($0, 2); next }
		file { print >file; next }
		sub(/^\$ /, "") || continued { print >(id ".sh"); continued = /\\$/ }
	' "$SOURCE_DIR"/Documentation/cookbook*.adoc && test -s "$1.sh"
}

# run_recipe ID [STATUS]: runs ID.sh, with its output in ./out and ./stderr.
run_recipe() {
	bash "$1.sh" >out 2>stderr
	expect_eq "$?" "${2:-0}" || fail "$(cat stderr)"
}

# recipe ID [STATUS]: both.
recipe() {
	extract_recipe "$1" && run_recipe "$@"
}

# event_fields: what follows the event's name on each line of ./out, joined by "|".
event_fields() {
	sed -nE 's/^ *[0-9]+\.[0-9]{6} [^ ]+ +[^ ]+: //p' out | paste -sd '|'
}

# table_rows: the rows of the table in ./out, joined by "|".
table_rows() {
	awk '$1 ~ /^[0-9]+$/ { $1 = $1; print }' out | paste -sd '|'
}

# The recipes find their servers by name. Here that finds only those in the script's mount namespace.
pidof() {
	local pid
	for pid in $(command pidof "$@"); do
		[ ! "/proc/$pid/ns/mnt" -ef /proc/self/ns/mnt ] || echo "$pid"
	done | xargs
}
export -f pidof

# watch_recipe ID COMMAND...: starts ID.sh, runs COMMAND once it is ready, and ends it with Ctrl-C.
watch_recipe() {
	local status
	: >stderr
	env --default-signal=INT bash -c "exec $(<"$1.sh")" >out 2>stderr &
	set -- $! "${@:2}"
	wait_until grep -q '^recording\|^error' stderr && "${@:2}"
	status=$?
	kill -INT "$1"
	wait "$1" && expect_no_grep '^warning' stderr || fail "$(cat stderr)" || return
	return $status
}

# live_recipe ID COMMAND...: for a recipe that observes a server, of which COMMAND is the client.
live_recipe() {
	extract_recipe "$1" && watch_recipe "$@"
}

# in_microseconds <TEXT: with each duration, such as 1.5ms, replaced by a whole number.
in_microseconds() {
	perl -pe 'my %unit = (n => 0.001, u => 1, m => 1000, "" => 1e6);
		s/\b([\d.]+)([num]?)s\b/int($1 * $unit{$2} + 0.5)/ge'
}

# expect_between LEAST ACTUAL MOST
expect_between() {
	{ [ "$2" -ge "$1" ] && [ "$2" -le "$3" ]; } || fail "got '$2', expected $1 to $3"
}
