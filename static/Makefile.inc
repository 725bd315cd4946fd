# SPDX-License-Identifier: GPL-2.0-only
# `make static`: the usual objects, linked with the libraries' archives into $(O)/static/perf-bpf.

# The source of the installed version of Zydis. By default it is fetched from Debian's archive.
ZYDIS_SRC ?= $(O)/static/zydis

STATIC_OBJS := $(patsubst %.c,$(O)/%.o,$(wildcard static/*.c))
ZYDIS_OBJS  := $(patsubst %,$(O)/static/zydis-%.o,Decoder DecoderData Mnemonic Register SharedData Utils)
# libdw's pkg-config file leaves out libbz2.
STATIC_LDLIBS   = -pthread $(shell $(PKG_CONFIG) --static --libs $(PC_NAMES)) -liberty -lbz2
STATIC_PACKAGES := $(foreach lib,$(LIBRARIES),$(lastword $(subst :, ,$(lib)))) \
	libbz2-dev libc6-dev libiberty-dev libzycore-dev libzydis-dev uthash-dev

.PHONY: static
static: $(O)/static/perf-bpf $(O)/static/copyright

$(O)/static/zydis/src:
	$(call say,FETCH,$(@D))
	$(Q)rm -rf $(@D) && static/fetch-zydis $(@D)

$(O)/static/zydis-%.o: $(O)/.flags | $(ZYDIS_SRC)/src
	$(call say,CC,$(ZYDIS_SRC)/src/$*.c)
	@mkdir -p $(@D)
	$(Q)$(CC) $(CPPFLAGS) $(CFLAGS) -DNDEBUG -DZYDIS_STATIC_BUILD -I $(ZYDIS_SRC)/include \
		-I $(ZYDIS_SRC)/src -c -o $@ $(ZYDIS_SRC)/src/$*.c

$(O)/static/perf-bpf: $(MAIN_OBJS) $(STATIC_OBJS) $(O)/libutil.a $(ZYDIS_OBJS)
	$(call say,LINK,$@)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -static-pie -Wl,--strip-debug,--gc-sections,--fatal-warnings \
		-Wl,--wrap=dlopen,--wrap=dlerror,--wrap=getpwnam -o $@ $^ $(STATIC_LDLIBS) $(LDLIBS)

# Whoever passes the file on owes these notices, and the sources of these versions.
$(O)/static/copyright: $(O)/static/perf-bpf debian/copyright
	$(Q)set -e; cat debian/copyright >$@; for package in $(STATIC_PACKAGES); do \
		dpkg-query -W -f '\n==== $${source:Package} $${source:Version}\n\n' $$package; \
		cat /usr/share/doc/$$package/copyright; done >>$@

-include $(STATIC_OBJS:.o=.d)
