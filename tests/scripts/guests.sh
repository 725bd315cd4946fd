# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034
# Which guests there are, and what each is made of. tests/README has the table.

GUEST_CACHE=${GUEST_CACHE:-/var/cache/perf-bpf-guests}
# The directory of util/arch/ for the machine that this runs on, which may itself be a guest.
TEST_ARCH=${HOSTTYPE/x86_64/x86}
TEST_ARCH=${TEST_ARCH/aarch64/arm64}
MULTIARCH=$HOSTTYPE-linux-gnu
DEBIAN_RELEASE=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
# Cross compilers need the libraries of their own release.
ARM64_SYSROOT=$GUEST_CACHE/arm64-root-$DEBIAN_RELEASE

# describe_guest NAME: sets guest_arch, guest_kernel, and guest_root, which is the directory of the
# guest's user space, or empty if it runs the host's.
describe_guest() {
	guest_arch=$TEST_ARCH guest_kernel=${1#arm64-} guest_root=
	case $1 in
	6.1 | 6.12 | newest) ;;
	arm64-6.1 | arm64-6.12) guest_arch=arm64 guest_root=$ARM64_SYSROOT ;;
	arm64-newest | arm64-16k)
		guest_arch=arm64 guest_kernel=${guest_kernel/16k/6.12}
		guest_root=$GUEST_CACHE/arm64-root-trixie
		;;
	*)
		echo "there is no guest '$1', but 6.1, 6.12, newest, arm64-6.1, arm64-6.12, arm64-newest and arm64-16k" >&2
		return 1
		;;
	esac
}

# is_built_for FILE ARCH: false for a C file of the tests whose name has another architecture's.
is_built_for() {
	[[ $1 == *"$2"* || ! $1 =~ x86|arm64 ]]
}
