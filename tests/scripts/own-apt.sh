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
# It sees the packages of $deb_arch, by default the machine's own.
own_apt() {
	local arch=${deb_arch:-$(dpkg --print-architecture)}
	mkdir -p apt/lists/partial
	printf '%s\n' "$@" |
		sed 's| | [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] |' >apt/sources.list
	cat >apt/config <<-EOF
		Dir::Etc::SourceList "$PWD/apt/sources.list";
		Dir::Etc::SourceParts "-";
		Dir::State::Lists "$PWD/apt/lists";
		Dir::State::status "/dev/null";
		Dir::Cache "$PWD/apt";
		APT::Architecture "$arch";
		#clear APT::Architectures;
		APT::Architectures { "$arch"; };
		APT::Sandbox::User "$(id -un)";
		Acquire::Languages "none";
		Acquire::Retries "3";
		#clear APT::Update;
	EOF
	own_apt=(-c "$PWD/apt/config")
	apt-get "${own_apt[@]}" -qq update
}

# own_apt_for SUITE: the same for a release of Debian with its security updates, or for SUITE-backports.
own_apt_for() {
	local mirror security
	mirror=$(debian_mirror) || return
	security=$(archive_labelled Debian-Security)
	if [[ $1 == *-backports ]]; then
		own_apt "deb $mirror ${1%-*} main" "deb $mirror $1 main" &&
			echo "APT::Default-Release \"$1\";" >>apt/config
	else
		own_apt "deb $mirror $1 main" "deb ${security:-${mirror%/}-security} $1-security main"
	fi
}

# listed_packages RELEASE ARCH GROUP...: what those groups of tests/packages.txt have for that system.
listed_packages() {
	awk -v release="$1" -v arch="$2" -v wanted=" ${*:3} " '
		/^\[/ { on = index(wanted, " " substr($1, 2, length($1) - 2) " "); next }
		on && /^[a-z0-9]/ {
			for (i = 2; i <= NF; i++)
				if ($i != release && $i != arch)
					next
			print $1
		}' "${BASH_SOURCE[0]%/*}/../packages.txt" | sort -u
}
