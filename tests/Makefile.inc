# SPDX-License-Identifier: GPL-2.0-only
# Dependencies, tests, lint and benchmarks. See tests/README.

.PHONY: deps stage check check-packages guest faults bench accuracy libbpf-tools

# The Makefile asks the compiler and pkg-config questions while it is read. So `deps` runs as the
# remaking of an included file, which make does before any goal, and then it reads everything again.
ifneq ($(filter deps,$(MAKECMDGOALS)),)
ifeq ($(MAKE_RESTARTS)$(findstring n,$(firstword -$(MAKEFLAGS))),)
DEPS_GOALS := $(or $(filter-out deps,$(MAKECMDGOALS)),check lint bench)
include $(O)/.deps.mk
$(O)/.deps.mk: FORCE
	$(Q)tests/scripts/install-deps build $(DEPS_GOALS) $(if $(filter guest faults accuracy libbpf-tools check-packages,$(DEPS_GOALS)),check)
	@mkdir -p $(@D) && touch $@
endif
endif
deps:
	@:

# Each tests/unit/NAME.c is a test, and each tests/tools/NAME.c a program that shell tests run.
UNIT_TESTS := $(patsubst %.c,$(O)/%,$(filter-out %/harness.c,$(wildcard tests/unit/*.c)))
TEST_TOOLS := $(patsubst %.c,$(O)/%,$(wildcard tests/tools/*.c))

$(UNIT_TESTS): $(O)/tests/unit/harness.o
$(UNIT_TESTS) $(TEST_TOOLS): %: %.o $(O)/libutil.a
	$(call say,LINK,$@)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(O)/libutil.a $(BASE_LDLIBS) $(LDLIBS)

export PERF_BPF_BUILD := $(abspath $(O))

stage: all $(TEST_TOOLS)
	$(Q)$(MAKE) -s install prefix="$(PERF_BPF_BUILD)/stage" DESTDIR=

check: stage $(if $(T),$(filter $(T:%=$(O)/tests/%%) $(if $(filter unit,$(T)),%),$(UNIT_TESTS)),$(UNIT_TESTS))
	$(if $(filter $(addsuffix %,$(or $(T),t)),t8100-static),-$(Q)$(MAKE) -s static)
	$(Q)tests/run $(if $(Q),,-v) $(T)

check-packages: stage
	$(Q)SAMPLY="$(or $(SAMPLY),$$(command -v samply))" TEST_SUITE_DIR="$(CURDIR)/tests/packages" \
		TEST_TIMEOUT=$(or $(TEST_TIMEOUT),7200) tests/run $(if $(Q),,-v) $(T)

# All that `make check` takes a sample of. With four CPUs, one that is offline leaves a gap.
faults: stage
	$(Q)FAULTS=all GUEST_CPUS=4 TEST_TIMEOUT=36000 GUEST_TIMEOUT=36000 \
		tests/run $(if $(Q),,-v) $(or $(T),t70 t71 t72 guest/t70 guest/t99)

guest: export GUEST_COMMAND := $(value CMD)
guest: stage
	$(Q)tests/guest/boot $(or $(firstword $(KERNELS)),6.1) bash -c "$$GUEST_COMMAND"

bench: stage
	$(Q)bench/run $(T)

accuracy: stage
	$(Q)tests/accuracy/run $(SEEDS)

libbpf-tools: stage
	$(Q)tests/libbpf-tools/run $(T)

include tests/fuzz/Makefile.inc
include tests/lint.inc

-include $(wildcard $(O)/tests/*/*.d)
