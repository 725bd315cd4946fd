# SPDX-License-Identifier: GPL-2.0-only
#
# One more build of util/, by clang with the sanitizers, for the fuzzer and the unit tests.

.PHONY: fuzz sanitized sanitized-programs

SANITIZED       := $(O)/sanitized
SANITIZE_CFLAGS := -O1 -gline-tables-only -fno-omit-frame-pointer -fno-sanitize-recover=all \
	-fsanitize=address,undefined,fuzzer-no-link
# That check refuses NULL + 0, which is where an empty array ends.
SANITIZE_CFLAGS += -fno-sanitize=pointer-overflow
FUZZ_OBJS       := $(patsubst %.c,$(O)/%.o,$(call for_arch,tests/fuzz))
FUZZ_WRAPPED    := file__read file__read_setting dwarf_cache__load btf__parse_raw
FUZZ_WRAPPED    += fopen open fsopen fsconfig fsmount
FUZZ_SECONDS    ?= 600

# $(call make_sanitized,GOAL...)
make_sanitized = $(MAKE) --no-print-directory O=$(SANITIZED) CC=$(CLANG) CFLAGS='$(SANITIZE_CFLAGS)' LDFLAGS= $(1)

# arm64's decoders are fuzzed on any machine. They are linked with their targets into one object,
# whose symbols are made local so that they do not meet those of the machine's own architecture.
ifneq ($(ARCH),arm64)
ARM64_ONLY_SRCS := $(addprefix util/arch/arm64/,signature.c syscalls.c trap.c)
ARM64_FUZZ_OBJS := $(patsubst %.c,$(O)/as-arm64/%.o,$(wildcard tests/fuzz/arm64*.c))
ARM64_CODE_OBJS := $(patsubst %.c,$(O)/as-arm64/%.o,$(filter-out $(ARM64_ONLY_SRCS), \
	$(wildcard util/arch/*.c util/arch/arm64/*.c util/arch/arm64/*/*.c)))
FUZZ_ARM64      := $(O)/as-arm64/targets.o

$(O)/as-arm64/%.o: %.c $(O)/.flags
	$(call say,CC,"$< as arm64")
	@mkdir -p $(@D)
	$(Q)$(CC) -iquote util/arch/arm64 $(BASE_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MD -MP -c -o $@ $<

$(FUZZ_ARM64): $(ARM64_FUZZ_OBJS) $(ARM64_CODE_OBJS)
	$(Q)rm -f $@.a && $(AR) rcs $@.a $(ARM64_CODE_OBJS)
	$(Q)$(LD) -r -o $@ $(ARM64_FUZZ_OBJS) $@.a
	$(Q)objcopy --wildcard --localize-symbol='[a-z]*__*' $@

-include $(ARM64_FUZZ_OBJS:.o=.d) $(ARM64_CODE_OBJS:.o=.d)
endif

$(O)/tests/fuzz/fuzz: $(FUZZ_OBJS) $(FUZZ_ARM64) $(O)/libutil.a
	$(call say,LINK,$@)
	$(Q)$(CC) $(CFLAGS) -fsanitize=fuzzer $(FUZZ_WRAPPED:%=-Wl,--wrap=%) \
		-o $@ $^ $(BASE_LDLIBS) $(LDLIBS)

$(O)/tests/fuzz/seeds/.made: tests/fuzz/make-seeds $(wildcard tests/fuzz/sources/*) $(O)/tests/fuzz/fuzz
	$(call say,SEEDS,$(@D))
	$(Q)$< $(@D) $(O)/tests/fuzz/fuzz && touch $@

sanitized-programs: $(O)/tests/fuzz/fuzz $(O)/tests/fuzz/seeds/.made $(if $(FUZZ_ONLY),,$(UNIT_TESTS))
	@:

sanitized:
	+$(Q)$(call make_sanitized,sanitized-programs)

check: $(if $(call selected,fuzz/sanitizers),sanitized)

programs: $(FUZZ_OBJS)

fuzz:
	+$(Q)$(call make_sanitized,sanitized-programs FUZZ_ONLY=1)
	$(Q)tests/fuzz/run $(SANITIZED)/tests/fuzz $(FUZZ_SECONDS) $(T)
