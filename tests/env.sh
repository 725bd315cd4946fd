# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Where things are, for the tests, the guests and the benchmarks.

SOURCE_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
PERF_BPF_BUILD=${PERF_BPF_BUILD:-$SOURCE_DIR/build}
STAGE_DIR=$PERF_BPF_BUILD/stage
# shellcheck source=tests/scripts/guests.sh
. "$SOURCE_DIR/tests/scripts/guests.sh"
PERF_6_12=$GUEST_CACHE/perf-6.12/perf
PERF_NEWEST=$GUEST_CACHE/perf-newest/perf
# The installed perf-bpf, then Debian's tools and no others.
PATH=$STAGE_DIR/bin:$PERF_BPF_BUILD/tests/tools:/usr/sbin:/usr/bin:/sbin:/bin
# A guest with a user space of its own has only that release's perf, and borrows the compilers.
[[ ${GUEST_NAME:-} != arm64-* ]] || PERF_6_12=/usr/bin/perf PERF_NEWEST=/usr/bin/perf PATH=/run/io/bin:$PATH
# shellcheck disable=SC2034
READERS=(perf "$PERF_6_12" "$PERF_NEWEST")
[ "$PERF_6_12" != "$PERF_NEWEST" ] || READERS=(perf)
export SOURCE_DIR PERF_BPF_BUILD STAGE_DIR GUEST_CACHE PERF_6_12 PERF_NEWEST PATH LC_ALL=C
export TEST_ARCH MULTIARCH ARM64_SYSROOT PYTHONDONTWRITEBYTECODE=1
unset DEBUGINFOD_URLS MAKEFLAGS MAKELEVEL MFLAGS

# own_mount_namespace "$@": starts the script again in one. perf and bpftrace mount tracefs unasked,
# even for `perf probe -D`, and leave it mounted.
own_mount_namespace() {
	[ "$EUID" != 0 ] || [ "${MOUNT_NAMESPACE_OF:-}" = $$ ] ||
		MOUNT_NAMESPACE_OF=$$ exec unshare -m bash "$0" "$@"
}

if [ ! -x "$STAGE_DIR/bin/perf-bpf" ]; then
	echo "perf-bpf is not installed in $STAGE_DIR: run 'make stage'" >&2
	exit 1
fi
