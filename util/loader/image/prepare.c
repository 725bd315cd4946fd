// SPDX-License-Identifier: GPL-2.0-only
#include "loader/image/prepare.h"

#include <stdio.h>

#include "loader/image/image-rename.h"
#include "loader/image/legacy-maps.h"

struct error *image__prepare(struct image *image)
{
	STRLIST(new_names);

	TRY(image__read(image));
	TRY(legacy_maps__extract(image));
	for (size_t i = 0; i < image->sections.nr; i++) {
		const char *old = image->sections.v[i];
		char name[32] = "";

		if (image__holds_programs(image, i))
			snprintf(name, sizeof(name), IMAGE_SECTION_PREFIX "%zu", i);
		else if (streq(old, "maps") || streq(old, "version"))
			snprintf(name, sizeof(name), "legacy_%s", old);
		strlist__add(&new_names, name);
	}
	return image__rename(image, &new_names);
}
