/* SPDX-License-Identifier: GPL-2.0-only */
/* The made-up architecture of util/arch/stub/ adds no PT_REGS macros. */
