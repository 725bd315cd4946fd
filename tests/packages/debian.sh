#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: host
test_description="the README's commands, make install and the package, in new Debian roots"
. "$(dirname "$0")/../lib/test.sh"

# The README's "make deps check" runs these here; with CHECK=all, every test.
[ "${CHECK:=project/basic record/samples docs/examples unit/base guest/project/selftest}" != all ] || CHECK=
export CHECK

# in_root NAME SCRIPT
in_root() {
	"$SOURCE_DIR/tests/scripts/debian-root" -b "$TEST_ROOT/work" "$1" env -i HOME=/root \
		PATH=/usr/local/bin:/usr/sbin:/usr/bin CHECK="$CHECK" bash -exc "$2" </dev/null
}

new_root() {
	"$SOURCE_DIR/tests/scripts/debian-root" -r "$1" &&
		"$SOURCE_DIR/tests/scripts/debian-root" "${@:2}" "$1"
}

# Each step works in the root that the one before it has left, so these are not independent cases.
test_setup 'a repository with the last commit' '
	git clone -q --bare "$SOURCE_DIR" perf-bpf.git &&
	cp "$SOURCE_DIR/tests/packages/main-job" . &&
	mkdir debs
'

for suite in ${SUITES:-bookworm trixie}; do
	test_expect_success "$suite: \"make deps demo\" in a clone, in a root with only git and make" '
		new_root $suite.build -i "git make" &&
		in_root $suite.build "
			git clone -q file://$PWD/perf-bpf.git /src
			cd /src
			make -j$(nproc) WERROR=1 deps demo" >out &&
		expect_eq "$(grep -c "perf_bpf_probe:large_write: .* size=4096" out)" 3
	'

	test_expect_success "$suite: the install does the main job without the checkout" '
		in_root $suite.build "
			make -C /src WERROR=1 install
			mv /src /away
			trap \"mv /away /src\" EXIT
			mkdir /job && cd /job
			$PWD/main-job /usr/local"
	'

	test_expect_success "$suite: its clang builds a program that works" '
		in_root $suite.build "
			make -C /src -j$(nproc) WERROR=1 CC=clang O=/by-clang /by-clang/perf-bpf
			/by-clang/perf-bpf trace --probe \"exec=libc;write\" --count -- dd if=/dev/zero of=/dev/null count=7 status=none |
				grep -E \"\\b7\\b\""
	'

	test_expect_success "$suite: \"make deb\" needs no root, writes only under build/, and is lintian-clean" '
		in_root $suite.build "
			cd /src
			tests/scripts/install-deps deb
			apt-get -qq -y install --no-install-recommends lintian
			install -d -o nobody /built
			export HOME=/nonexistent
			setpriv --reuid nobody --regid nogroup --clear-groups make O=/built deb
			test -z \"\$(git status --porcelain)\"
			lintian --allow-root --display-info --pedantic --fail-on error,warning,info,pedantic /built/deb/*.changes
			cp /built/deb/perf-bpf_*.deb $PWD/debs/$suite.deb"
	'

	test_expect_success "$suite: \"make deps check\"" '
		in_root $suite.build "cd /src && CI=true make -j$(nproc) WERROR=1 deps check T=\"\$CHECK\""
	'

	test_expect_success "$suite: the package does the main job in another root, and goes without a trace" '
		new_root $suite.use &&
		in_root $suite.use "
			export DEBIAN_FRONTEND=noninteractive
			apt-get -qq -y install --no-install-recommends ./debs/$suite.deb
			perf-bpf trace --probe \"exec=libc;write\" --count -- dd if=/dev/zero of=/dev/null count=7 status=none |
				grep -E \"\\b7\\b\"
			apt-get -qq -y install --no-install-recommends clang gcc libc6-dev linux-perf
			mkdir /job && cd /job
			$PWD/main-job /usr
			dpkg --purge perf-bpf
			test -z \"\$(find /usr /etc -name \"perf-bpf*\")\""
	'

	for name in build use; do
		[ "${test_failure:?}" != 0 ] || "$SOURCE_DIR/tests/scripts/debian-root" -r "$suite.$name"
	done
done

test_done
