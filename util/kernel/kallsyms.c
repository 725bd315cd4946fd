// SPDX-License-Identifier: GPL-2.0-only
#include "kernel/kallsyms.h"

#include <fcntl.h>
#include <stdio.h>

#include "arch/hazards.h"
#include "base/file.h"

#define KALLSYMS_MAX_SIZE (256U << 20)

/* "ADDRESS TYPE NAME", perhaps followed by a tab and "[MODULE]". */
static bool parse_line(char *line, struct kallsym *symbol)
{
	char *rest;

	symbol->addr = strtoull(line, &rest, 16);
	if (rest[0] != ' ' || !rest[1] || rest[2] != ' ')
		return false;
	symbol->type = rest[1];
	rest += 3;
	symbol->name = strsep(&rest, "\t");
	if (rest && *rest++ == '[')
		symbol->module = strsep(&rest, "]");
	return true;
}

struct error *kallsyms__read(struct kallsyms *kallsyms)
{
	STRBUF(text);
	char *rest, *line;

	TRY(file__read(AT_FDCWD, "/proc/kallsyms", KALLSYMS_MAX_SIZE, &text));
	rest = kallsyms->text = strbuf__detach(&text);
	while ((line = strsep(&rest, "\n"))) {
		struct kallsym symbol = { 0 };

		/* Some kernels list the mapping symbols of their modules. */
		if (parse_line(line, &symbol) && !arch__mapping_symbol(symbol.name))
			array__add(&kallsyms->symbols, symbol);
	}
	return NULL;
}

struct kallsyms_anchor kallsyms__anchor(void)
{
	struct kallsyms_anchor anchor = { .name = "_text" };
	FILE *file = fopen("/proc/kallsyms", "re");
	__autofree char *line = NULL;
	size_t size = 0;

	if (!file)
		return anchor;
	/* The list is in the order of addresses, and _text is never past _stext. */
	while (getline(&line, &size, file) > 0) {
		struct kallsym symbol = { 0 };

		if (!parse_line(text__trim(line), &symbol))
			continue;
		if (streq(symbol.name, "_text")) {
			anchor = (struct kallsyms_anchor){ "_text", symbol.addr };
			break;
		}
		if (streq(symbol.name, "_stext"))
			anchor = (struct kallsyms_anchor){ "_stext", symbol.addr };
		else if (anchor.addr && symbol.addr > anchor.addr)
			break;
	}
	fclose(file);
	return anchor;
}

void kallsyms__release(struct kallsyms *kallsyms)
{
	array__release(&kallsyms->symbols);
	free(take_ptr(kallsyms->text));
}
