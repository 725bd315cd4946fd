# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Reading Debian's archives without a change to the machine's own sources and lists.

# archive_labelled LABEL: the first such archive in apt's lists, or nothing.
archive_labelled() {
	# shellcheck disable=SC2016
	apt-get indextargets --format '$(REPO_URI)' "Label: $1" 'Identifier: Packages' | sed -n 1p
}

debian_mirror() {
	archive_labelled Debian | grep . && return
	echo "apt knows of no Debian archive: run 'apt-get update'" >&2
	return 1
}

# own_apt SOURCE-LINE...: sets own_apt to the options with which apt reads only those, from ./apt.
own_apt() {
	mkdir -p apt/lists/partial
	printf '%s\n' "$@" |
		sed 's| | [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] |' >apt/sources.list
	cat >apt/config <<-EOF
		Dir::Etc::SourceList "$PWD/apt/sources.list";
		Dir::Etc::SourceParts "-";
		Dir::State::Lists "$PWD/apt/lists";
		Dir::State::status "/dev/null";
		Dir::Cache "$PWD/apt";
		APT::Sandbox::User "$(id -un)";
		Acquire::Languages "none";
		Acquire::Retries "3";
		#clear APT::Update;
	EOF
	own_apt=(-c "$PWD/apt/config")
	apt-get "${own_apt[@]}" -qq update
}
