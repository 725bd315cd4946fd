# SPDX-License-Identifier: GPL-2.0-only
# arm64 needs no library: every instruction is one word, and tables of masks decode it.

# A plain char is then what it is on x86-64 and in BPF, so that common code means one thing.
BASE_CFLAGS += -fsigned-char

GENERATED += $(O)/gen/syscalls-64.h

# Some of the numbers are defined by way of other macros, which syscalls.c gets from the same header.
# Two of the names are not calls.
$(O)/gen/syscalls-64.h: $(O)/.flags
	$(call say,GEN,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(BASE_CFLAGS) $(CPPFLAGS) -E -dM -include asm/unistd.h -x c -o $@.macros /dev/null
	$(Q)sed -nE '/__NR_(syscalls|arch_specific_syscall) /!s/^#define (__NR_(\w+)) .*/[\1] = "\2",/p' \
		$@.macros | sort >$@
