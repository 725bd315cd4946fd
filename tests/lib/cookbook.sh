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
