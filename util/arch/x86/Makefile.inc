# SPDX-License-Identifier: GPL-2.0-only
# x86-64 decodes instructions with Zydis.

BASE_LDLIBS += -lZydis

GENERATED += $(O)/gen/syscalls-64.h $(O)/gen/syscalls-32.h

$(O)/gen/syscalls-%.h: $(O)/.flags
	$(call say,GEN,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(CPPFLAGS) -E -dM -include asm/unistd_$*.h -x c -o $@.macros /dev/null
	$(Q)sed -nE 's/^#define __NR_(\w+) ([0-9]+)$$/[\2] = "\1",/p' $@.macros | sort >$@

# Debian has no static Zydis, so `make static` compiles the source of the installed version. By
# default that is fetched from Debian's archive.
ZYDIS_SRC   ?= $(O)/static/zydis
ZYDIS_PARTS := Decoder DecoderData Mnemonic Register SharedData Utils

STATIC_LIB_OBJS += $(ZYDIS_PARTS:%=$(O)/static/zydis-%.o)
STATIC_PACKAGES += libzycore-dev libzydis-dev

$(O)/static/zydis/src:
	$(call say,FETCH,$(@D))
	$(Q)rm -rf $(@D) && static/fetch-zydis $(@D)

$(O)/static/zydis-%.o: $(O)/.flags | $(ZYDIS_SRC)/src
	$(call say,CC,$(ZYDIS_SRC)/src/$*.c)
	@mkdir -p $(@D)
	$(Q)$(CC) $(CPPFLAGS) $(CFLAGS) -DNDEBUG -DZYDIS_STATIC_BUILD -I $(ZYDIS_SRC)/include \
		-I $(ZYDIS_SRC)/src -c -o $@ $(ZYDIS_SRC)/src/$*.c
