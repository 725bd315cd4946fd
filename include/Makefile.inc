# SPDX-License-Identifier: GPL-2.0-only
# The headers for BPF programs: ours, and under system/ a copy of libbpf's and of the kernel's
# exported ones, so that a machine that runs perf-bpf needs no development packages.
# The files below arch/$(ARCH)/ are laid over the others, so programs include them by the same names
# on every architecture.

UAPI_DIR     ?= $(SYSROOT)/usr/include
UAPI_ASM_DIR ?= $(firstword $(wildcard $(UAPI_DIR)/$(MULTIARCH)/asm) $(UAPI_DIR)/asm)
LIBBPF_DIR   ?= $(shell $(PKG_CONFIG) --variable=includedir libbpf 2>/dev/null)/bpf

headers_below   = $(patsubst $(1)/%,%,$(wildcard $(1)/*.h $(1)/*/*.h $(1)/*/*/*.h))
COMMON_HEADERS := $(addprefix $(O)/include/,$(filter-out arch/%,$(call headers_below,include)))
ARCH_HEADERS   := $(addprefix $(O)/include/,$(call headers_below,include/arch/$(ARCH)))
OWN_HEADERS    := $(COMMON_HEADERS) $(ARCH_HEADERS)
LIBBPF_HEADERS := $(wildcard $(LIBBPF_DIR)/bpf_*.h $(LIBBPF_DIR)/usdt.bpf.h)

all: $(OWN_HEADERS) $(O)/include/system/uapi

$(COMMON_HEADERS): $(O)/include/%: include/%
	$(Q)install -D -m 644 $< $@

$(ARCH_HEADERS): $(O)/include/%: include/arch/$(ARCH)/% $(O)/.flags
	$(Q)install -D -m 644 $< $@

# A link makes <uapi/linux/bpf.h> another name for <linux/bpf.h>.
$(O)/include/system/uapi: $(LIBBPF_HEADERS) $(wildcard $(UAPI_DIR)/linux/version.h) include/Makefile.inc
	$(call say,COPY,$(@D))
	$(Q)rm -rf $(@D) && mkdir -p $(@D)/bpf
	$(Q)cp $(LIBBPF_HEADERS) $(@D)/bpf
	$(Q)cp -RL $(UAPI_DIR)/linux $(UAPI_DIR)/asm-generic $(UAPI_ASM_DIR) $(@D)
	$(Q)mkdir $@ && ln -s ../linux ../asm ../asm-generic $@

.PHONY: install-headers
install: install-headers
install-headers: all
	$(Q)install -d "$(DESTDIR)$(prefix)/lib/perf-bpf"
	$(Q)umask 022 && tar -C $(O) --mode=u=rwX,go=rX -c include | \
		tar -C "$(DESTDIR)$(prefix)/lib/perf-bpf" --no-same-owner -x
