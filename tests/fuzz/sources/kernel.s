# SPDX-License-Identifier: GPL-2.0-only
# What makes a seed a vmlinux, when it is linked first: the bounds of its code, and patched places.
	.text
	.globl _text, _etext, __start___jump_table, __stop___jump_table
_text:
1:	nop
2:	ret
	.section .fini, "ax"
_etext:
	ret
	.section .rodata
__start___jump_table:
	.long 1b - ., 2b - .
	.quad 0
__stop___jump_table:
	.section .note.GNU-stack, "", @progbits
