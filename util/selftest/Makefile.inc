# SPDX-License-Identifier: GPL-2.0-only
# The self-tests' BPF programs, which programs.c builds into the binary.

SELFTEST_OBJECTS := $(addprefix $(O)/gen/selftest/,flip.o flip-libc.o seek.o seek-libc.o no-map.o)
SELFTEST_CFLAGS  := -target bpf -O2 -ffreestanding -Wall $(if $(WERROR),-Werror) -DLINUX_VERSION_CODE=0 \
	-iquote $(ARCH_DIR) -I $(O)/include -isystem $(O)/include/no-kbuild -idirafter $(O)/include/system
SELFTEST_DEPS    := $(OWN_HEADERS) $(ARCH_DIR)/constants.h $(O)/include/system/uapi $(O)/.flags

$(O)/gen/selftest/%-libc.o: util/selftest/programs/%.bpf.c $(SELFTEST_DEPS)
	$(call say,BPF,$@)
	@mkdir -p $(@D)
	$(Q)$(CLANG) $(SELFTEST_CFLAGS) -DIN_LIBC -c -o $@ $<

$(O)/gen/selftest/%.o: util/selftest/programs/%.bpf.c $(SELFTEST_DEPS)
	$(call say,BPF,$@)
	@mkdir -p $(@D)
	$(Q)$(CLANG) $(SELFTEST_CFLAGS) -c -o $@ $<

$(O)/util/selftest/programs.o: $(SELFTEST_OBJECTS)
$(O)/util/selftest/programs.o: private BASE_CFLAGS += -Wa,-I$(O)/gen
