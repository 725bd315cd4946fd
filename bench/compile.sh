#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What a .c event costs beyond clang itself. To compare: the first row against the sum of the others.
. "$(dirname "$0")/lib.sh"

cat >small.c <<'EOF'
#include <perf-bpf.h>
SEC("exec=libc;w=write") int w(struct pt_regs *ctx) { return ctx->dx > 4096; }
LICENSE("GPL");
EOF
{ echo '#include "vmlinux.h"' && cat small.c; } >core.c

bench_title 'A run from source'
for name in small core; do
	clang=$(perf-bpf record -v -e $name.c --dry-run 2>&1 | sed -n 's/^debug: running //p')
	$clang >$name.o || bench_die "cannot compile $name.c"
	bench_compare "$(sed -n '1s/#include //p' $name.c)" \
		'-e FILE.c' "perf-bpf record -N -e $name.c -- true" \
		'-e FILE.o' "perf-bpf record -N -e $name.o -- true" \
		'clang alone' "$clang"
done
