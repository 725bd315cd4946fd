# SPDX-License-Identifier: GPL-2.0-only
#
# `make lint` checks everything, and `make lint F='PATH...'` only the files at or below those paths.
# A stamp for each file and tool keeps what has passed from being checked again.

.PHONY: lint lint-files lint-layout lint-gcc lint-clang lint-stub lint-arm64 programs

ifneq ($(filter lint%,$(MAKECMDGOALS)),)
LINT_DIR   := $(O)/lint
LINT_FILES := $(shell find $(or $(F),$(wildcard *.[ch] .ci bench completion examples include static tests util)) -type f)
LINT_C     := $(filter %.c %.h,$(LINT_FILES))
LINT_SH    := $(sort $(filter %.sh %.bash,$(LINT_FILES)) \
	$(shell grep -lE '^#!.*/(env )?(ba)?sh$$' /dev/null $(filter-out %.c %.h %README,$(LINT_FILES))))
BUILT_SRCS := $(UTIL_SRCS) $(MAIN_SRCS) $(wildcard static/*.c)
BUILT_SRCS += $(foreach dir,unit/* tools fuzz,$(call for_arch,tests/$(dir)))

# With WERROR=1 the ordinary build serves as gcc's check.
LINT_GCC := $(if $(and $(WERROR),$(findstring Free Software,$(shell $(CC) --version))),programs,lint-gcc)
lint: lint-files $(if $(F),,lint-layout $(LINT_GCC) lint-clang lint-stub lint-arm64)

lint-layout:
	$(Q)tests/scripts/check-includes
	$(Q)tests/scripts/check-names
	$(Q)tests/scripts/check-arch
	$(Q)tests/scripts/check-sleeps

lint-files: $(LINT_C:%=$(LINT_DIR)/%.format) $(LINT_SH:%=$(LINT_DIR)/%.shellcheck) \
	$(patsubst %,$(LINT_DIR)/%.tidy,$(filter %.c,$(LINT_C)))
	$(Q)! grep -L SPDX-License-Identifier: $(LINT_C) $(LINT_SH) </dev/null | \
		sed 's/$$/: no SPDX line/' | grep .

lint-gcc lint-clang: lint-%:
	$(call say,WERROR,$*)
	$(Q)$(MAKE) -s O=$(LINT_DIR)/$* CC=$* CFLAGS=$(if $(filter gcc,$*),-O2,-O0) WERROR=1 Q=@ say= programs

lint-stub:
	$(call say,WERROR,ARCH=stub)
	$(Q)$(MAKE) -s O=$(LINT_DIR)/stub ARCH=stub CFLAGS=-O0 WERROR=1 Q=@ say= all

# gcc checks all of the arm64 build as it makes it for the guests. clang checks what is arm64's own.
ARM64_SRCS  := $(wildcard util/arch/arm64/*.c util/arch/arm64/*/*.c tests/*/*arm64*.c tests/unit/*/*arm64*.c)
ARM64_FLAGS := --target=aarch64-linux-gnu --sysroot=$(ARM64_SYSROOT) -iquote util/arch/arm64 \
	-isystem $(O)/arm64/gen
lint-arm64: programs-arm64
	$(call say,WERROR,arm64)
	$(Q)$(CLANG) $(ARM64_FLAGS) $(BASE_CFLAGS) -Werror -fsyntax-only $(ARM64_SRCS)
$(ARM64_SRCS:%=$(LINT_DIR)/%.tidy): | programs-arm64

$(LINT_DIR)/%.format: % .clang-format
	$(Q)clang-format --dry-run -Werror $<
	@mkdir -p $(@D) && touch $@

$(LINT_DIR)/%.shellcheck: % tests/.shellcheckrc
	$(call say,SHCHECK,$<)
	$(Q)shellcheck $<
	@mkdir -p $(@D) && touch $@

# An object is as new as the newest header that its source includes.
$(BUILT_SRCS:%=$(LINT_DIR)/%.tidy): $(LINT_DIR)/%.c.tidy: $(O)/%.o
# What `record -e FILE.c` gives a program. vmlinux.h is the build machine's.
PROGRAM_FLAGS := -ffreestanding -D__KERNEL__ -DLINUX_VERSION_CODE=0 -Wno-unused-parameter \
	-I $(O)/include -include $(O)/include/perf-bpf-prelude.h -isystem $(O)/include/no-kbuild \
	-idirafter $(O)/include/system -idirafter $(LINT_DIR)
$(patsubst %,$(LINT_DIR)/%.tidy,$(filter examples/% util/selftest/programs/%,$(LINT_C))): \
	| $(OWN_HEADERS) $(O)/include/system/uapi $(LINT_DIR)/vmlinux.h
$(LINT_DIR)/vmlinux.h:
	@mkdir -p $(@D)
	$(Q)$(BPFTOOL) btf dump file /sys/kernel/btf/vmlinux format c >$@

TIDY_FLAGS = $(if $(filter %.bpf.c,$*),$(BPF_CFLAGS) $(if $(filter util/bpf_skel/%,$*),,$(PROGRAM_FLAGS)),$(BASE_CFLAGS))
# The files of another architecture than ARCH are checked with their own headers.
TIDY_FLAGS_FIRST = $(if $(filter util/arch/%/,$(dir $*)),-iquote $(dir $*))
TIDY_FLAGS_FIRST += $(if $(filter $(ARM64_SRCS),$*),$(ARM64_FLAGS))
# The workloads of real projects include those projects' headers.
PROJECT_DIR := $(or $(GUEST_CACHE),/var/cache/perf-bpf-guests)/projects
PROJECT_INCLUDES := $(wildcard $(PROJECT_DIR)/*/usr/include/stb $(PROJECT_DIR)/*/usr/share/duktape \
	$(PROJECT_DIR)/*/usr/share/cargo/registry/tree-sitter-*/include)
TIDY_FLAGS += $(if $(filter tests/accuracy/%,$*),-Wno-unused-parameter $(PROJECT_INCLUDES:%=-isystem %))
# The analyzer gives up on a function after so many states. Its default makes it five times slower.
TIDY_FLAGS += -Xclang -analyzer-config -Xclang max-nodes=40000
# It assumes that no system header's function frees memory, and so would find leaks in skeletons.
TIDY_FLAGS += --no-system-header-prefix=bpf/libbpf.h
$(LINT_DIR)/%.tidy: % .clang-tidy
	$(call say,TIDY,$*)
	@mkdir -p $(@D)
	$(Q)clang-tidy --quiet $* -- $(TIDY_FLAGS_FIRST) $(TIDY_FLAGS) 2>$@ || { cat $@ >&2; exit 1; }
endif

programs: all $(UNIT_TESTS) $(TEST_TOOLS)
