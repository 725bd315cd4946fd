# SPDX-License-Identifier: GPL-2.0-only
# A unit of DWARF with one entry, and enough padding for the file's index to be cached.
	.section .debug_abbrev, "", @progbits
1:	.byte 1, 0x11, 0, 0, 0, 0
	.section .debug_info, "", @progbits
	.long 3f - 2f
2:	.short 4
	.long 1b
	.byte 8, 1
	.zero 256 << 10
3:
	.section .note.GNU-stack, "", @progbits
