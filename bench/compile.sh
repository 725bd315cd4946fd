#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A whole run from source, less the time of clang itself.
. "$(dirname "$0")/lib.sh"

cat >small.c <<'EOF'
#include <perf-bpf.h>
SEC("exec=libc;w=write") int w(struct pt_regs *ctx) { return ctx->dx > 4096; }
LICENSE("GPL");
EOF
{ echo '#include "vmlinux.h"' && cat small.c; } >core.c

for name in small core; do
	clang=$(perf-bpf record -v -e $name.c --dry-run 2>&1 | sed -n 's/^debug: running //p')
	BENCH_PREPARE='sleep 0.5' BENCH_LESS=$clang bench_compare "Whole run less clang: $(sed -n '1s/#include //p' $name.c)" \
		perf-bpf "perf-bpf record -N -e $name.c -- true"
done
