// SPDX-License-Identifier: GPL-2.0-only
/* Only the ordinary build of a library is looked for. */
#include "arch/hwcaps.h"

struct hwcaps arch__hwcaps(void)
{
	return (struct hwcaps){ "/glibc-hwcaps/", HWCAPS_BASE_LEVEL };
}
