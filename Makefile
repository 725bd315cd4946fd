# SPDX-License-Identifier: GPL-2.0-only

VERSION := 0.1

O      ?= build
prefix ?= /usr/local

CFLAGS     ?= -O2 -g
CLANG      ?= clang
BPFTOOL    ?= $(firstword $(shell PATH="$$PATH:/usr/sbin" command -v bpftool) bpftool)
PKG_CONFIG ?= pkg-config

# A cross build: make CROSS_COMPILE=aarch64-linux-gnu- SYSROOT=DIR. DIR has the target's libraries
# and headers; without it they are in the multiarch directories of this machine.
ifneq ($(CROSS_COMPILE),)
CROSS_TARGET := $(notdir $(CROSS_COMPILE:%-=%))
ifeq ($(origin CC),default)
CC := $(CROSS_COMPILE)gcc
else ifneq ($(findstring clang,$(CC)),)
override CC += --target=$(CROSS_TARGET)
endif
ifeq ($(origin AR),default)
AR := $(CROSS_COMPILE)ar
endif
ifeq ($(shell command -v $(firstword $(CC))),)
$(error $(firstword $(CC)) is missing: install gcc-$(CROSS_TARGET))
endif
endif
ifneq ($(SYSROOT),)
ifneq ($(words $(SYSROOT)),1)
$(error make cannot use a SYSROOT with a blank in its path: give it a symbolic link to "$(SYSROOT)")
else ifeq ($(wildcard $(SYSROOT)/usr/include),)
$(error SYSROOT=$(SYSROOT) is not the root of a system: it has no usr/include)
endif
override SYSROOT := $(abspath $(SYSROOT))
override CC += --sysroot=$(SYSROOT)
endif

Q   := $(if $(filter 1,$(V)),,@)
say  = $(if $(Q),@printf '  %-8s %s\n' $(1) $(2))

# The directory of util/arch/ that is built. `make ARCH=NAME` chooses another than the compiler's.
TARGET_CPU := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine 2>/dev/null)))
ARCH       := $(or $(patsubst x86_64,x86,$(patsubst aarch64,arm64,$(TARGET_CPU))),x86)
ARCH_DIR   := util/arch/$(ARCH)
ifeq ($(wildcard $(ARCH_DIR)/Makefile.inc),)
$(error there is no port to $(ARCH): util/arch/arch.h says what one needs)
endif

# Where Debian keeps asm/ and the libraries. clang 19 has no -print-multiarch.
MULTIARCH := $(TARGET_CPU)-linux-gnu
ifneq ($(CROSS_COMPILE)$(SYSROOT),)
PC_PATH := $(foreach lib,lib/$(MULTIARCH) lib64 $(if $(SYSROOT),lib) share,$(SYSROOT)/usr/$(lib)/pkgconfig)
override PKG_CONFIG := PKG_CONFIG_SYSROOT_DIR=$(SYSROOT) PKG_CONFIG_LIBDIR=$(subst $() ,:,$(PC_PATH)) $(PKG_CONFIG)
endif

# pkg-config names, each with the Debian package that provides it.
LIBRARIES := libbpf:libbpf-dev libelf:libelf-dev libdw:libdw-dev json-c:libjson-c-dev
LIBRARIES += zlib:zlib1g-dev liblzma:liblzma-dev libzstd:libzstd-dev
LIBRARIES += libtraceevent:libtraceevent-dev
PC_NAMES  := $(foreach lib,$(LIBRARIES),$(firstword $(subst :, ,$(lib))))

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla \
	-Wno-format-nonliteral $(if $(WERROR),-Werror)
BASE_CFLAGS := -std=gnu11 -pthread -D_GNU_SOURCE -DPERF_BPF_VERSION=\"$(VERSION)\" $(WARNINGS) \
	-iquote . -iquote util -iquote $(ARCH_DIR) -isystem $(O)/gen \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PC_NAMES) 2>/dev/null))
BASE_LDLIBS := -pthread -Wl,--as-needed $(shell $(PKG_CONFIG) --libs $(PC_NAMES) 2>/dev/null)
BASE_LDLIBS += -liberty
BPF_CFLAGS  := -target bpf -mcpu=v3 -O2 -g -Wall -Wextra $(if $(WERROR),-Werror) -iquote util \
	-iquote $(ARCH_DIR) $(SYSROOT:%=--sysroot=%) -idirafter $(SYSROOT)/usr/include/$(MULTIARCH)

BPF_SRCS  := $(wildcard util/bpf_skel/*.bpf.c)
# An architecture's own file replaces the one of that name in default/.
ARCH_SRCS := $(wildcard $(ARCH_DIR)/*.c $(ARCH_DIR)/*/*.c)
ARCH_SRCS += $(filter-out $(addprefix %/,$(notdir $(ARCH_SRCS))),$(wildcard util/arch/default/*.c))
UTIL_SRCS := $(filter-out $(BPF_SRCS) util/selftest/programs/% $(wildcard util/arch/*/*.c), \
	$(wildcard util/*/*.c util/*/*/*.c)) $(ARCH_SRCS)
MAIN_SRCS := perf-bpf.c $(wildcard builtin-*.c)
GENERATED := $(BPF_SRCS:util/bpf_skel/%.bpf.c=$(O)/gen/%.skel.h) $(O)/gen/helper-arities.h
UTIL_OBJS := $(UTIL_SRCS:%.c=$(O)/%.o)
MAIN_OBJS := $(MAIN_SRCS:%.c=$(O)/%.o)

.PHONY: all install demo clean FORCE
.DELETE_ON_ERROR:
.SECONDARY:

all: $(O)/perf-bpf

# It may add to BASE_LDLIBS and GENERATED, and to STATIC_LIB_OBJS and STATIC_PACKAGES for `make static`.
include $(ARCH_DIR)/Makefile.inc

WHERE_TO_INSTALL := , or run 'make deps'
ifneq ($(CROSS_COMPILE),)
WHERE_TO_INSTALL := $() for $(ARCH)$(if $(SYSROOT), in $(SYSROOT))
endif

# Everything is rebuilt when the compilers or their flags change.
FLAGS := $(CC) $(BASE_CFLAGS) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) $(BASE_LDLIBS) $(CLANG) $(BPF_CFLAGS)
$(O)/.flags: FORCE
	@for lib in $(LIBRARIES); do $(PKG_CONFIG) --exists $${lib%:*} || \
		{ echo "$${lib%:*} is missing: install $${lib#*:}$(WHERE_TO_INSTALL)" >&2; exit 1; }; done
	@mkdir -p $(@D)
	@echo '$(FLAGS)' | cmp -s - $@ || echo '$(FLAGS)' >$@

$(O)/%.o: %.c $(O)/.flags | $(GENERATED)
	$(call say,CC,$<)
	@mkdir -p $(@D)
	$(Q)$(CC) $(BASE_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MD -MP -c -o $@ $<

$(O)/gen/%.skel.h: util/bpf_skel/%.bpf.c $(O)/.flags
	$(call say,SKEL,$<)
	@mkdir -p $(@D)
	$(Q)$(CLANG) $(BPF_CFLAGS) -MMD -MP -MT $@ -c -o $(@D)/$*.full.o $<
	$(Q)$(BPFTOOL) gen object $(@D)/$*.bpf.o $(@D)/$*.full.o
	$(Q)$(BPFTOOL) gen skeleton $(@D)/$*.bpf.o name $(subst -,_,$*)_bpf >$@

# The declarations of the helpers end in their numbers. A "..." does not count as an argument.
$(O)/gen/helper-arities.h: $(O)/.flags
	$(call say,GEN,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(BASE_CFLAGS) $(CPPFLAGS) -E -P -include bpf/bpf_helper_defs.h -x c -o $@.i /dev/null
	$(Q)awk -F, '/= \(void \*\) [0-9]+;$$/ { id = $$NF; gsub(/.* |;/, "", id); \
		print "[" id "] = " (NF - /\(void\)|\.\.\./) "," }' $@.i >$@

$(O)/util/report/html.o: util/report/flame-graph.html

$(O)/libutil.a: $(UTIL_OBJS)
	$(call say,AR,$@)
	$(Q)rm -f $@ && $(AR) rcs $@ $^

$(O)/perf-bpf: $(MAIN_OBJS) $(O)/libutil.a
	$(call say,LINK,$@)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(BASE_LDLIBS) $(LDLIBS)

install: all
	$(call say,INSTALL,"$(DESTDIR)$(prefix)")
	$(Q)install -D -m 755 $(O)/perf-bpf "$(DESTDIR)$(prefix)/bin/perf-bpf"
	$(Q)install -d "$(DESTDIR)$(prefix)/libexec/perf-bpf"
	$(Q)ln -sfn ../../bin/perf-bpf "$(DESTDIR)$(prefix)/libexec/perf-bpf/perf"
	$(Q)install -D -m 644 completion/perf-bpf.bash \
		"$(DESTDIR)$(prefix)/share/bash-completion/completions/perf-bpf"

# dd writes 4,096 bytes three times and then 1,000; the example keeps the large writes.
demo: all
	$(O)/perf-bpf record -e examples/large-writes.bpf.c -N -o $(O)/demo.data -- \
		dd if=/dev/zero of=/dev/null ibs=13288 count=1 obs=4096 status=none
	PERF_PAGER=cat perf script -i $(O)/demo.data

clean:
	$(Q)test ! -e $(O)/.flags || rm -rf $(O)

include Documentation/Makefile.inc
include include/Makefile.inc
include util/selftest/Makefile.inc
include static/Makefile.inc
include debian/Makefile.inc
include tests/Makefile.inc

-include $(UTIL_OBJS:.o=.d) $(MAIN_OBJS:.o=.d) $(wildcard $(O)/gen/*.d)
