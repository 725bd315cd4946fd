// SPDX-License-Identifier: GPL-2.0-only
#include "selftest/programs.h"

#define EMBED(name, path)                                      \
	__asm__(".pushsection .rodata\n"                       \
		".balign 8\n"                                  \
		".globl " #name "\n" #name ": .quad 2f - 1f\n" \
		"1: .incbin \"" path "\"\n"                    \
		"2: .byte 0\n"                                 \
		".popsection")

EMBED(flip_source, "util/selftest/programs/flip.bpf.c");
EMBED(flip_object, "selftest/flip.o");
EMBED(flip_libc_object, "selftest/flip-libc.o");
EMBED(seek_source, "util/selftest/programs/seek.bpf.c");
EMBED(seek_object, "selftest/seek.o");
EMBED(seek_libc_object, "selftest/seek-libc.o");
EMBED(no_map_source, "util/selftest/programs/no-map.bpf.c");
EMBED(no_map_object, "selftest/no-map.o");
