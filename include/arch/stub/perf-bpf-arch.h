/* SPDX-License-Identifier: GPL-2.0-only */
/* The made-up architecture of util/arch/stub/ predefines nothing. */
