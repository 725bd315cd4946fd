# SPDX-License-Identifier: GPL-2.0-only
# `make static`: the usual objects, linked with the libraries' archives into $(O)/static/perf-bpf.

STATIC_OBJS := $(patsubst %.c,$(O)/%.o,$(wildcard static/*.c))
# libdw's pkg-config file leaves out libbz2.
STATIC_LDLIBS   = -pthread $(shell $(PKG_CONFIG) --static --libs $(PC_NAMES)) -liberty -lbz2
STATIC_PACKAGES += $(foreach lib,$(LIBRARIES),$(lastword $(subst :, ,$(lib)))) \
	libbz2-dev libc6-dev libiberty-dev uthash-dev

.PHONY: static
static: $(O)/static/perf-bpf $(O)/static/copyright

$(O)/static/perf-bpf: $(MAIN_OBJS) $(STATIC_OBJS) $(O)/libutil.a $(STATIC_LIB_OBJS)
	$(call say,LINK,$@)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -static-pie -Wl,--strip-debug,--gc-sections,--fatal-warnings \
		-Wl,--wrap=dlopen,--wrap=dlerror,--wrap=getpwnam -o $@ $^ $(STATIC_LDLIBS) $(LDLIBS)

# Whoever passes the file on owes these notices, and the sources of these versions.
$(O)/static/copyright: $(O)/static/perf-bpf debian/copyright
	$(Q)set -e; cat debian/copyright >$@; for package in $(STATIC_PACKAGES); do \
		dpkg-query --admindir=$(SYSROOT)/var/lib/dpkg -W -f '\n==== $${source:Package} $${source:Version}\n\n' $$package; \
		cat $(SYSROOT)/usr/share/doc/$$package/copyright; done >>$@

-include $(STATIC_OBJS:.o=.d)
