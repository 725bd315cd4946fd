# SPDX-License-Identifier: GPL-2.0-only
# `make deb`: $(O)/deb/perf-bpf_VERSION_ARCH.deb, built from a copy of the sources beside it.

DEB_SOURCES := COPYING Makefile README $(wildcard *.[ch]) Documentation completion debian examples \
	include static tests util

# dpkg looks for build dependencies only on this machine. Those in a SYSROOT are checked by the build.
DEB_CROSS := $(if $(CROSS_COMPILE),--host-type=$(MULTIARCH)) $(if $(SYSROOT),--no-check-builddeps)

.PHONY: deb
deb: $(O)/.flags
	$(call say,DEB,$(O)/deb)
	@test "$$(dpkg-parsechangelog -S Version)" = $(VERSION) || \
		{ echo "debian/changelog is not at version $(VERSION), or 'make deps deb' is due" >&2; exit 1; }
	$(Q)rm -rf $(O)/deb && mkdir -p $(O)/deb/source && cp -a $(DEB_SOURCES) $(O)/deb/source
	$(Q)cd $(O)/deb/source && env -u MAKEFLAGS -u MAKELEVEL -u O -u DESTDIR SYSROOT=$(SYSROOT) \
		dpkg-buildpackage --build=binary --no-sign $(DEB_CROSS) \
		$(if $(Q),>../log 2>&1 || { tail -n 20 ../log >&2; exit 1; })
	@ls $(O)/deb/*.deb
