// SPDX-License-Identifier: GPL-2.0-only
#include "probe/list/output.h"

#include <stdio.h>

#include "base/text.h"

void list__print(const char *fmt, ...)
{
	__autofree char *line = NULL, *safe = NULL;
	va_list args;

	va_start(args, fmt);
	line = xvasprintf(fmt, args);
	va_end(args);
	safe = text__escape(line);
	puts(safe);
}

void list__print_json(struct json_object *value)
{
	puts(json__text(value));
}
