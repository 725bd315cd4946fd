// SPDX-License-Identifier: GPL-2.0-only
/* Tells people about variables: which there are at a site, and where a missing one can be had. */
#include "probe/var/variables.h"

#include <inttypes.h>

#include "base/near.h"
#include "dwarf/type.h"
#include "probe/var/argument.h"
#include "probe/var/scalar.h"
#include "probe/var/site-scope.h"

#define MAX_LINES_LISTED 8
#define MAX_BYTES_TRIED 64

static bool can_load(struct debuginfo *info, const struct source_site *site, Dwarf_Die *variable,
		     u64 offset, u32 size)
{
	__cleanup(fetch__release) struct fetch fetch = { 0 };
	__cleanup(site_frame__release) struct site_frame frame = { info, site,
								   .out.fetch = &fetch };
	struct location location;

	location__init_argument(&location, &frame, variable);
	location.offset = offset;
	location__load(&location, 0, 8 * size, false, 0);
	emit__finish(&frame.out);
	return !emit__failed(&frame.out);
}

/* A struct or an array counts if some part of it can be read. */
static bool is_readable(struct debuginfo *info, const struct source_site *site, Dwarf_Die *variable)
{
	struct type type = type__of(variable);
	struct value_type scalar;

	if (!type__is_struct(&type) && type__as_scalar(&type, &scalar))
		return can_load(info, site, variable, 0, scalar.size);
	for (u64 at = 0; at < min(type__size(&type), (u64)MAX_BYTES_TRIED); at += 4)
		if (can_load(info, site, variable, at, 1))
			return true;
	return false;
}

void source_variables__list(struct debuginfo *info, const struct source_site *site,
			    struct source_variables *variables)
{
	__autoarray struct die_list dies = { 0 };

	if (site->scope)
		site_scope__variables(info, site->scope, &dies);
	array__for_each(die, &dies) {
		__autofree char *name = site_scope__variable_name(site->scope, die);
		struct type type = type__of(die);
		struct value_type scalar;
		bool is_scalar =
			type__as_scalar(&type, &scalar) &&
			(!type__is_struct(&type) || can_load(info, site, die, 0, scalar.size));

		/* Not __func__, nor what a compiler names for itself, such as Go's "~r0". */
		if (!text__is_identifier(name) ||
		    (dwarf_tag(die) == DW_TAG_variable && die__flag(die, DW_AT_artificial)))
			continue;
		array__add(&variables->list,
			   {
				   .name = take_ptr(name),
				   .type_name = die__type_name(die),
				   .is_parameter = dwarf_tag(die) == DW_TAG_formal_parameter &&
						   !die__flag(die, DW_AT_variable_parameter),
				   .is_scalar = is_scalar,
				   .is_readable = is_readable(info, site, die),
			   });
	}
}

void source_variables__release(struct source_variables *variables)
{
	array__for_each(variable, &variables->list) {
		free(variable->name);
		free(variable->type_name);
	}
	array__release(&variables->list);
}

static int compare_lines(const void *a, const void *b)
{
	return compare(((const struct line_row *)a)->line, ((const struct line_row *)b)->line);
}

/* Tries the variable at each statement of the instance's own source. */
static void add_lines_with(struct debuginfo *info, const struct source_site *site, const char *name,
			   struct strbuf *out)
{
	struct site_scope scope = { .instance = site->scope->instance };
	__autofree char *path = debuginfo__path(info, &scope.instance.die, DW_AT_decl_file);
	u32 first_line = die__number(&scope.instance.die, DW_AT_decl_line, 0), last = 0, nr = 0;
	__autoarray struct addr_ranges ranges = { 0 };
	__autoarray struct line_rows rows = { 0 };
	struct source_site other = *site;

	die__ranges(&scope.instance.die, &ranges);
	debuginfo__rows(info, scope.instance.unit, &ranges, &rows);
	array__sort(&rows, compare_lines);
	other.scope = &scope;
	array__for_each(row, &rows) {
		__autofree char *row_path = NULL;
		Dwarf_Die variable;

		if (!path || !row->is_stmt || row->line <= max(first_line, last))
			continue;
		row_path = debuginfo__unit_path(info, scope.instance.unit, row->file);
		if (!row_path || !streq(path, row_path))
			continue;
		last = scope.line = row->line;
		other.addr = scope.pc = row->addr;
		scope.view = row->view;
		scope.file = row->file;
		if (!site_scope__find_local(info, &scope, name, &variable) ||
		    !is_readable(info, &other, &variable) ||
		    row->line <= die__number(&variable, DW_AT_decl_line, 0))
			continue;
		if (nr++ == MAX_LINES_LISTED) {
			strbuf__addstr(out, ", ...");
			return;
		}
		strbuf__addf(out, "%s%s:%u", out->len ? ", " : "", site->function,
			     row->line - first_line);
	}
}

struct error *variables__hint(struct debuginfo *info, const struct source_site *site,
			      const char *name, struct error *err)
{
	__cleanup(source_variables__release) struct source_variables variables = { 0 };
	const struct dwarf_index *index = debuginfo__index(info);
	__autoarray struct die_list namesakes = { 0 };
	NEAR_NAMES(near, name);
	STRBUF(readable);
	STRBUF(lines);
	bool is_known = dwarf_index__find(index, name);

	if (!site->scope)
		return debuginfo__hint_gaps(info, err);
	source_variables__list(info, site, &variables);
	array__for_each(variable, &variables.list) {
		is_known |= streq(variable->name, name);
		near_names__offer(&near, variable->name);
		if (variable->is_readable)
			strbuf__add_item(&readable, ", ", variable->name);
	}
	site_scope__find_anywhere(site->scope, name, &namesakes);
	if (namesakes.nr) {
		add_lines_with(info, site, name, &lines);
	} else if (!is_known) {
		for (size_t i = 0; i < index->nr_names && !near.nr; i++)
			if (!index->entries[index->names[i].first_entry].function)
				near_names__offer(&near,
						  dwarf_index__text(index, &index->names[i]));
		err = near_names__hint(&near, err);
	}
	err = site_scope__hint_statics(info, site->scope, name, err);
	if (lines.len)
		err = error__hint(err, "'%s' is available at %s", name, lines.data);
	return error__hint(err, "readable here: %s", readable.len ? readable.data : "nothing");
}
