#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='each command and its manual page agree'
. "$(dirname "$0")/lib.sh"

# The option names in lines such as "-o, --output FILE", sorted.
option_names() {
	grep -oE '(^|[ ,*`])--?[A-Za-z0-9][A-Za-z0-9-]*' | tr -d ' ,*`' | grep -vxE -- '-h|--help' | sort -u
}

# help_options COMMAND: from the left column of its help.
help_options() {
	perf-bpf "$1" -h | sed -nE 's/^ +((-[A-Za-z0-9], )?--?[A-Za-z0-9][A-Za-z0-9-]*).*/\1/p' |
		option_names
}

# page_options COMMAND: from the entries under its page's headings that have OPTIONS in them.
page_options() {
	awk '/^== / { on = /OPTIONS/ } on && /^[*`]?-.*::/ { sub(/::.*/, ""); print }' \
		"$SOURCE_DIR/Documentation/perf-bpf-$1.adoc" | option_names
}

test_expect_success 'the help lists commands' '
	perf-bpf -h | sed -nE "s/^  ([a-z]+) .*/\1/p" | grep -vx -e version -e help >commands
'

for command in $(<commands); do
	test_expect_success "$command: the page has the options of -h, and no others" '
		help_options "$command" >help &&
		page_options "$command" >page &&
		test -s help &&
		test_cmp help page
	'

	test_expect_success "$command: the page is installed" '
		expect_grep -i "^\.TH \"perf.*bpf.*$command\"" \
			"$STAGE_DIR/share/man/man1/perf-bpf-$command.1"
	'
done

test_expect_success 'asciidoctor has nothing to say about any document' '
	asciidoctor --failure-level WARN -D html "$SOURCE_DIR"/Documentation/*.adoc
'

test_done
