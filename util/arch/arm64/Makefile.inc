# SPDX-License-Identifier: GPL-2.0-only
# arm64 needs no library: every instruction is one word, and tables of masks decode it.
