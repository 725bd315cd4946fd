# SPDX-License-Identifier: GPL-2.0-only
# A made-up architecture with 33 registers, a link register and none of the optional parts.
# `make lint` builds it, to show that nothing outside arch/x86/ needs x86. The result is not for use.
