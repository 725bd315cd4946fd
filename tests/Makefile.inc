# SPDX-License-Identifier: GPL-2.0-only
# Dependencies, tests, lint and benchmarks. See tests/README.

.PHONY: deps stage programs-arm64 stage-arm64 unit-tests check check-arm64 check-packages guest faults bench accuracy accuracy-arm64 libbpf-tools

# The Makefile asks the compiler and pkg-config questions while it is read. So `deps` runs as the
# remaking of an included file, which make does before any goal, and then it reads everything again.
ifneq ($(filter deps,$(MAKECMDGOALS)),)
ifeq ($(MAKE_RESTARTS)$(findstring n,$(firstword -$(MAKEFLAGS))),)
DEPS_GOALS := $(or $(filter-out deps,$(MAKECMDGOALS)),check lint bench)
include $(O)/.deps.mk
$(O)/.deps.mk: FORCE
	$(Q)tests/scripts/install-deps build $(DEPS_GOALS) $(if $(filter guest check-arm64 faults accuracy accuracy-arm64 libbpf-tools check-packages,$(DEPS_GOALS)),check)
	@mkdir -p $(@D) && touch $@
endif
endif
deps:
	@:

# Each tests/unit/SUBJECT/NAME.c is a test, and tests/unit/lib/ holds the code that they share.
# Each tests/tools/NAME.c is a program that shell tests run.
# A file with an architecture's name in its own is built only for that one.
for_arch    = $(filter-out $(foreach other,$(filter-out $(ARCH),x86 arm64),$(wildcard $(1)/*$(other)*.c)), \
	$(wildcard $(1)/*.c))
UNIT_TESTS := $(patsubst %.c,$(O)/%,$(filter-out tests/unit/lib/%,$(call for_arch,tests/unit/*)))
UNIT_LIB   := $(O)/tests/unit/libunit.a
TEST_TOOLS := $(patsubst %.c,$(O)/%,$(call for_arch,tests/tools))

# $(call selected,NAME...): those of the tests that T asks for.
selected = $(filter $(or $(addsuffix %,$(T)),%),$(1))

$(UNIT_LIB): $(patsubst %.c,$(O)/%.o,$(call for_arch,tests/unit/lib))
	$(call say,AR,$@)
	$(Q)rm -f $@ && $(AR) rcs $@ $^

# Tests probe the variables of the tools, whatever CFLAGS has.
$(TEST_TOOLS:%=%.o): private BASE_CFLAGS += -g

$(UNIT_TESTS): $(UNIT_LIB)
$(UNIT_TESTS) $(TEST_TOOLS): %: %.o $(O)/libutil.a
	$(call say,LINK,$@)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o $(UNIT_LIB),$^) $(O)/libutil.a \
		$(BASE_LDLIBS) $(LDLIBS)

export PERF_BPF_BUILD := $(abspath $(O))

# profile/replay.sh gives that unit test stacks of its own.
stage: all $(TEST_TOOLS) $(O)/tests/unit/unwind/replay
	$(Q)$(MAKE) -s install prefix="$(PERF_BPF_BUILD)/stage" DESTDIR=

unit-tests: $(addprefix $(O)/tests/,$(call selected,$(UNIT_TESTS:$(O)/tests/%=%)))
	@:

# The build that the arm64 guests run.
GUEST_CACHE   ?= /var/cache/perf-bpf-guests
ARM64_SYSROOT := $(GUEST_CACHE)/arm64-root-$(shell sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
ARM64_GUESTS  := arm64-6.1 arm64-6.12 arm64-newest arm64-16k
MAKE_ARM64     = $(MAKE) --no-print-directory O=$(O)/arm64 CROSS_COMPILE=aarch64-linux-gnu- \
	CC=aarch64-linux-gnu-gcc SYSROOT=$(ARM64_SYSROOT) WERROR=1

programs-arm64:
	+$(Q)$(MAKE_ARM64) programs

stage-arm64:
	+$(Q)$(MAKE_ARM64) stage unit-tests

check-arm64: stage stage-arm64
	+$(if $(filter all,$(T))$(if $(T),$(call selected,install/static)),-$(Q)$(MAKE_ARM64) -s static)
	$(Q)HOST=no KERNELS='$(or $(filter arm64-%,$(KERNELS)),$(ARM64_GUESTS))' ARM64_TAG='$(if $(T),,arch)' \
		TEST_TIMEOUT=$(or $(TEST_TIMEOUT),1800) GUEST_TIMEOUT=36000 tests/run $(if $(Q),,-v) $(filter-out all,$(T))

# All of `make check` must fit in CI, so there one arm64 guest stands for Linux 6.12 too.
CHECK_KERNELS := $(or $(KERNELS),$(if $(T),6.1 6.12 newest,arm64-16k 6.1 newest))
check: stage unit-tests $(if $(filter arm64-%,$(CHECK_KERNELS)),stage-arm64)
	$(if $(call selected,install/static),-$(Q)$(MAKE) -s static)
	$(Q)KERNELS='$(CHECK_KERNELS)' ARM64_TAG='arch ci' tests/run $(if $(Q),,-v) $(T)

check-packages: stage
	$(Q)SAMPLY="$(or $(SAMPLY),$$(command -v samply))" \
		TEST_TIMEOUT=$(or $(TEST_TIMEOUT),7200) tests/run $(if $(Q),,-v) $(or $(T),packages)

# All that `make check` takes a sample of. With four CPUs, one that is offline leaves a gap.
faults: stage
	$(Q)FAULTS=all GUEST_CPUS=4 TEST_TIMEOUT=36000 GUEST_TIMEOUT=36000 \
		tests/run $(if $(Q),,-v) $(or $(T),faults guest/faults)

guest: export GUEST_COMMAND := $(value CMD)
guest: stage $(if $(filter arm64-%,$(firstword $(KERNELS))),stage-arm64)
	$(Q)tests/guest/boot $(or $(firstword $(KERNELS)),6.1) bash -c "$$GUEST_COMMAND"

bench: stage $(if $(call selected,arm64),stage-arm64)
	$(Q)bench/run $(T)

accuracy: stage
	$(Q)tests/accuracy/run $(SEEDS)

accuracy-arm64: stage stage-arm64
	$(Q)ACCURACY_GUEST=arm64-6.12 tests/accuracy/run $(SEEDS)

libbpf-tools: stage
	$(Q)tests/libbpf-tools/run $(T)

include tests/fuzz/Makefile.inc
include tests/lint.inc

-include $(wildcard $(O)/tests/*/*.d $(O)/tests/unit/*/*.d)
