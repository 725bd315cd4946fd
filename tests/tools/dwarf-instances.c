// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: dwarf-instances DEBUG-FILE [NAME...]
 *
 * Prints what the DWARF says of each copy of each function, as a line of JSON, so that two tools
 * that disagree can be judged. It shares no code with the probe layer. With NAMEs it prints only
 * those functions, and adds their ranges, their starts in the line table, and their
 * parameters' location lists.
 */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/search.h"

struct wanted {
	char **names; /* sorted */
	size_t nr;
};

/* As [start, end, [operation...]]. */
static void print_locations(Dwarf_Die *param)
{
	const char *separator = "";
	Dwarf_Addr base, start, end;
	Dwarf_Attribute attr;
	ptrdiff_t next = 0;
	Dwarf_Op *ops;
	size_t nr;

	if (dwarf_attr_integrate(param, DW_AT_const_value, &attr)) {
		printf("[0, %" PRIu64 ", [%d, %d]]", UINT64_MAX, DW_OP_consts, DW_OP_stack_value);
		return;
	}
	if (!dwarf_attr(param, DW_AT_location, &attr))
		return;
	while ((next = dwarf_getlocations(&attr, next, &base, &start, &end, &ops, &nr)) > 0) {
		printf("%s[%" PRIu64 ", %" PRIu64 ", [", separator, start, end);
		for (size_t i = 0; i < nr; i++)
			printf("%s%d", i ? ", " : "", ops[i].atom);
		printf("]]");
		separator = ", ";
	}
}

static void print_params(Dwarf_Die *function)
{
	const char *separator = "";
	Dwarf_Die die;

	for (int end = dwarf_child(function, &die); !end; end = dwarf_siblingof(&die, &die)) {
		if (dwarf_tag(&die) != DW_TAG_formal_parameter || !dwarf_diename(&die))
			continue;
		printf("%s\"%s\": [", separator, dwarf_diename(&die));
		print_locations(&die);
		putchar(']');
		separator = ", ";
	}
}

/* gcc gives each start of a copy a statement row at the function's name. */
static void print_marks(Dwarf_Die *function)
{
	int line = 0, column = 0, row_line, row_column;
	const char *file = dwarf_decl_file(function), *separator = "";
	Dwarf_Lines *rows;
	Dwarf_Addr addr;
	Dwarf_Die unit;
	bool is_stmt;
	size_t nr;

	dwarf_decl_line(function, &line);
	dwarf_decl_column(function, &column);
	if (!file || dwarf_getsrclines(dwarf_diecu(function, &unit, NULL, NULL), &rows, &nr) != 0)
		return;
	for (size_t i = 0; i < nr; i++) {
		Dwarf_Line *row = dwarf_onesrcline(rows, i);

		if (dwarf_lineno(row, &row_line) || row_line != line ||
		    dwarf_linecol(row, &row_column) || row_column != column ||
		    dwarf_linebeginstatement(row, &is_stmt) || !is_stmt ||
		    dwarf_lineaddr(row, &addr) || strcmp(dwarf_linesrc(row, NULL, NULL), file) != 0)
			continue;
		printf("%s%" PRIu64, separator, addr);
		separator = ", ";
	}
}

/* What an entry is inside of. */
struct holder {
	const char *name;    /* of the innermost function, inlined or not */
	Dwarf_Addr function; /* where the real one starts */
	bool is_part;        /* gcc has split a function, and inlined the rest into its head */
};

/* No call in the source is on the line that declares its function, unless gcc has split that. */
static bool is_called_at_declaration(Dwarf_Die *die)
{
	Dwarf_Attribute attr;
	Dwarf_Word call_line;
	int line;

	return !dwarf_formudata(dwarf_attr(die, DW_AT_call_line, &attr), &call_line) &&
	       !dwarf_decl_line(die, &line) && call_line == (Dwarf_Word)line;
}

static void print_instance(Dwarf_Die *die, struct holder holder, const struct wanted *wanted)
{
	const char *name = dwarf_diename(die), *separator = "";
	Dwarf_Addr entry, base, start, end;
	ptrdiff_t next = 0;

	if (!name || (wanted->nr &&
		      !bsearch(&name, wanted->names, wanted->nr, sizeof(name), compare_strings)))
		return;
	if (dwarf_entrypc(die, &entry) != 0 && dwarf_ranges(die, 0, &base, &entry, &end) <= 0)
		return;
	printf("{\"name\": \"%s\", \"die\": %" PRIu64 ", \"inlined\": %d, \"entry\": %" PRIu64,
	       name, dwarf_dieoffset(die), dwarf_tag(die) == DW_TAG_inlined_subroutine, entry);
	if (wanted->nr) {
		printf(", \"function\": %" PRIu64
		       ", \"in_part\": %d, \"is_part\": %d, \"ranges\": [",
		       holder.function, holder.is_part, is_called_at_declaration(die));
		for (; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0; separator = ", ")
			printf("%s[%" PRIu64 ", %" PRIu64 "]", separator, start, end);
		printf("], \"marks\": [");
		print_marks(die);
		printf("], \"params\": {");
		print_params(die);
		putchar('}');
	}
	puts("}");
}

static struct holder enter(Dwarf_Die *die, struct holder outer)
{
	struct holder inner = { dwarf_diename(die) ?: "", outer.function, outer.is_part };
	Dwarf_Addr base, end;

	if (dwarf_tag(die) == DW_TAG_lexical_block)
		return outer;
	if (dwarf_tag(die) == DW_TAG_subprogram)
		dwarf_ranges(die, 0, &base, &inner.function, &end);
	else
		inner.is_part |= is_called_at_declaration(die) && !strcmp(inner.name, outer.name);
	return inner;
}

static void walk(Dwarf_Die *parent, struct holder holder, const struct wanted *wanted)
{
	Dwarf_Die die;

	for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine)
			print_instance(&die, holder, wanted);
		else if (tag != DW_TAG_lexical_block)
			continue;
		walk(&die, enter(&die, holder), wanted);
	}
}

int main(int argc, char **argv)
{
	struct wanted wanted = { argv + 2, argc - 2 };
	Dwarf_CU *unit = NULL;
	Dwarf *dwarf;
	Dwarf_Die top;

	if (argc < 2)
		return error__report(error__new(EINVAL, "name a file with DWARF"));
	dwarf = dwarf_begin(open(argv[1], O_RDONLY | O_CLOEXEC), DWARF_C_READ);
	if (!dwarf)
		return error__report(error__new(EINVAL, "%s: %s", argv[1], dwarf_errmsg(-1)));
	qsort(wanted.names, wanted.nr, sizeof(*wanted.names), compare_strings);
	while (dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &top, NULL) == 0)
		walk(&top, (struct holder){ .name = "" }, &wanted);
	dwarf_end(dwarf);
	return 0;
}
