// SPDX-License-Identifier: GPL-2.0-only
/* Keeps the seeks to an even, absolute offset in a file that cannot be written. */
#include <bpf.h>

#define SEEK_CUR 1

#ifdef IN_LIBC
/* Only the build compiles this variant, so the architecture's directory is on the include path. */
#include "constants.h"

/* The first member of a FILE holds its flags; 8 is _IO_NO_WRITES. */
#define SECTION                                                                                  \
	"exec=libc;func=fseek flags=+0(%" ARCH_ARG1_REG_NAME "):u32 offset=%" ARCH_ARG2_REG_NAME \
	":s64 whence=%" ARCH_ARG3_REG_NAME ":s32"
#define IS_WRITABLE(mode) (!((mode)&8))
#else
/* 2 is FMODE_WRITE. */
#define SECTION "func=null_lseek file->f_mode offset orig"
#define IS_WRITABLE(mode) ((mode)&2)
#endif

SEC(SECTION)
int seek(void *ctx, int err, unsigned long mode, long offset, long whence)
{
	return !err && !IS_WRITABLE(mode) && !(offset & 1) && whence != SEEK_CUR;
}

license(GPL);
