// SPDX-License-Identifier: GPL-2.0-only
/* For the terminal: the functions or stacks with the most weight, or the greatest change in it. */
#include <inttypes.h>

#include "report/formats.h"
#include "report/outline.h"

#define TOP_ROWS 25
#define TOP_STACKS 10
#define MIN_COUNT_WIDTH 12

struct function_total {
	const char *name;
	u64 self, total, self_before;
	double order;
	u32 nr_open; /* its frames in the stack at hand: recursion counts once */
};

static double percent(u64 part, u64 whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

static int compare_functions(const void *left, const void *right)
{
	const struct function_total *a = left, *b = right;

	return compare(b->order, a->order) ?: strcmp(a->name, b->name);
}

static void add_up(const struct outline *outline, struct function_total *functions)
{
	__autoarray ARRAY(u32) stack = { 0 };

	array__for_each(row, &outline->rows) {
		struct function_total *function = &functions[row->name];

		while (stack.nr && stack.nr >= row->depth)
			functions[stack.v[--stack.nr]].nr_open--;
		function->self += row->self;
		function->self_before += row->self_before;
		/* A task's name is not a call, even if a function shares it. */
		if (!function->nr_open)
			function->total += row->depth ? row->total : row->self;
		if (row->depth) {
			function->nr_open++;
			array__add(&stack, row->name);
		}
	}
}

void top__write(const struct report *report, const struct report *before, FILE *out)
{
	__autofree struct function_total *functions = NULL;
	OUTLINE(outline);
	size_t nr;
	int width;

	outline__build(&outline, report, before);
	nr = outline.names->frames.nr;
	functions = xcalloc(nr + 1, sizeof(*functions));
	add_up(&outline, functions);
	for (size_t i = 0; i < nr; i++) {
		double change = percent(functions[i].self, outline.total) -
				percent(functions[i].self_before, outline.total_before);

		functions[i].name = outline__name(&outline, i);
		functions[i].order = change < 0 ? -change : change;
	}
	qsort(functions, nr, sizeof(*functions), compare_functions);

	width = max(MIN_COUNT_WIDTH, snprintf(NULL, 0, "%" PRIu64, outline.total));
	if (before)
		fprintf(out, "%8s %8s %8s  function\n", "before", "after", "change");
	else
		fprintf(out, "%8s %8s %*s  function\n", "self", "total", width,
			report__unit_name(report));
	for (size_t i = 0; i < nr && i < TOP_ROWS && functions[i].order > 0; i++) {
		const struct function_total *function = &functions[i];
		double now = percent(function->self, outline.total);
		double then = percent(function->self_before, outline.total_before);

		if (before)
			fprintf(out, "%7.2f%% %7.2f%% %+8.2f  %s\n", then, now, now - then,
				function->name);
		else
			fprintf(out, "%7.2f%% %7.2f%% %*" PRIu64 "  %s\n", now,
				percent(function->total, outline.total), width, function->self,
				function->name);
	}
}

static int compare_stacks(const void *left, const void *right)
{
	const struct outline_row *a = *(const struct outline_row *const *)left;
	const struct outline_row *b = *(const struct outline_row *const *)right;

	return compare(b->self, a->self) ?: compare(a, b);
}

/* The fields of a stack are the frames above its task's name. */
static bool is_field(const struct report *report, const char *name)
{
	array__for_each(field, &report->fields) {
		if (text__after(text__after(name, *field) ?: "", "="))
			return true;
	}
	return false;
}

static void write_stack(const struct report *report, const struct outline *outline,
			const struct outline_row *leaf, FILE *out)
{
	__autoarray ARRAY(const char *) names = { 0 };
	STRBUF(fields);

	/* A row's parent is the nearest before it that is less deep. */
	for (const struct outline_row *row = leaf; names.nr <= leaf->depth; row--) {
		if (row->depth == leaf->depth - names.nr)
			array__add(&names, outline__name(outline, row->name));
	}
	while (names.nr > 1 && is_field(report, names.v[names.nr - 1]))
		strbuf__addf(&fields, ", %s", names.v[--names.nr]);
	fprintf(out, "%" PRIu64 " %s, %.2f%%, in %s%s\n", leaf->self, report__unit_name(report),
		percent(leaf->self, outline->total), names.v[--names.nr], strbuf__str(&fields));
	array__for_each(name, &names)
		fprintf(out, "\t%s\n", *name);
}

void top__write_stacks(const struct report *report, FILE *out)
{
	__autoarray ARRAY(const struct outline_row *) stacks = { 0 };
	OUTLINE(outline);

	outline__build(&outline, report, NULL);
	array__for_each(row, &outline.rows) {
		if (row->self)
			array__add(&stacks, row);
	}
	array__sort(&stacks, compare_stacks);
	for (size_t i = 0; i < stacks.nr && i < TOP_STACKS; i++)
		write_stack(report, &outline, stacks.v[i], out);
	if (stacks.nr > TOP_STACKS)
		fprintf(out, "and %zu more stacks, which -o writes\n", stacks.nr - TOP_STACKS);
}
