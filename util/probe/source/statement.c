// SPDX-License-Identifier: GPL-2.0-only
/*
 * A line has many rows: for its several statements, for the pieces into which the compiler cut
 * them, and for each instance of its function. A probe on a line is to fire once each time that the
 * line's first statement starts, in any instance. probe/source/find-dwarf.c has the overview.
 */
#include "probe/source/statement.h"

#include "base/parallel.h"
#include "dwarf/match.h"
#include "dwarf/source-path.h"
#include "probe/doubt/doubt.h"
#include "probe/source/coroutine.h"
#include "probe/source/duplicate-stmts.h"
#include "probe/source/inline-starts.h"
#include "probe/source/instance-starts.h"
#include "probe/source/nearby-insn.h"

struct hit {
	struct line_row row;
	u32 unit;
	u32 path;     /* in the search's `paths` */
	u32 function; /* as the index has it */
	u32 instance; /* in the function's body */
};

DEFINE_ARRAY(hits, struct hit);

/* The threads find rows by the last part of the file's name; the whole is compared afterwards. */
struct row_search {
	const struct statement_search *search;
	const struct raw_file *file;
	const struct dwarf_index *index;
	struct row_finder {
		struct line_table table;
		struct line_rows rows;
		struct hits hits;
	} finders[PARALLEL_MAX_THREADS];
};

static void find_rows(void *ctx, unsigned int thread, size_t job)
{
	struct row_search *all = ctx;
	const struct statement_search *search = all->search;
	struct row_finder *finder = &all->finders[thread];
	u32 unit = search->units ? search->units->v[job] : job;
	struct line_table *table = &finder->table;
	__autofree bool *wanted = NULL;

	if (!line_table__load(table, all->file, all->index->units[unit].line_offset))
		return;
	for (size_t i = 0; i < table->files.nr; i++) {
		if (!table->files.v[i].name ||
		    !source_path__may_match(table->files.v[i].name, search->file))
			continue;
		/* A hit without a function only records that the file exists. */
		array__add(&finder->hits, { .row.file = i, .unit = unit });
		if (search->first_line > search->last_line || !line_table__may_use(table, i))
			continue;
		wanted = wanted ?: xcalloc(table->files.nr, sizeof(*wanted));
		wanted[i] = true;
	}
	if (!wanted)
		return;
	finder->rows.nr = 0;
	line_table__rows(table, wanted, &finder->rows);
	array__for_each(row, &finder->rows) {
		const struct function_range *range;

		if (row->line < search->first_line || row->line > search->last_line ||
		    row->ends_sequence)
			continue;
		range = dwarf_index__function_at(all->index, row->addr);
		if (range && range->unit == unit)
			array__add(&finder->hits, { *row, unit, .function = range->function });
	}
}

static int compare_hits(const void *a, const void *b)
{
	const struct hit *x = a, *y = b;
	const u64 keys[][2] = {
		{ x->unit, y->unit },         { x->function, y->function },
		{ x->instance, y->instance }, { x->path, y->path },
		{ x->row.line, y->row.line }, { x->row.addr, y->row.addr },
		{ x->row.view, y->row.view },
	};

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (keys[i][0] != keys[i][1])
			return compare(keys[i][0], keys[i][1]);
	return 0;
}

/* The number of the hit's file in `paths`, or -1 if it does not match after all. */
static int number_path(struct statement_search *search, struct debuginfo *info,
		       const struct hit *hit)
{
	__autofree char *path = debuginfo__unit_path(info, hit->unit, hit->row.file);

	if (!path || !source_path__matches(path, search->file))
		return -1;
	for (size_t i = 0; i < search->paths.nr; i++)
		if (streq(search->paths.v[i], path))
			return i;
	strlist__add(&search->paths, path);
	return search->paths.nr - 1;
}

static void find_hits(struct statement_search *search, struct debuginfo *info, struct hits *hits)
{
	struct row_search all = { search, &info->image.raw, .index = debuginfo__index(info) };
	size_t nr_units = search->units ? search->units->nr : all.index->nr_units;

	parallel__run(parallel__nr_threads(all.file->sections[RAW_LINE].size), nr_units, find_rows,
		      &all);
	for (size_t i = 0; i < PARALLEL_MAX_THREADS; i++) {
		struct row_finder *finder = &all.finders[i];
		int path = -1;

		array__for_each(hit, &finder->hits) {
			if (hit == finder->hits.v || hit->unit != hit[-1].unit ||
			    hit->row.file != hit[-1].row.file)
				path = number_path(search, info, hit);
			hit->path = path;
			if (path >= 0 && hit->function)
				array__add(hits, *hit);
		}
		line_table__release(&finder->table);
		array__release(&finder->rows);
		array__release(&finder->hits);
	}
	array__sort(hits, compare_hits);
}

/*
 * Ranks an instance: 0 if it holds the row's instruction, next if it starts or ends there, and then
 * by distance.
 */
static u64 remoteness(const struct body_instance *instance, const struct line_row *row)
{
	u64 least = UINT64_MAX - 2;

	if (instance->entry == row->addr && instance->view != LAST_VIEW)
		return instance->view <= row->view ? 0 : 2;
	array__for_each(range, &instance->ranges) {
		if (row->addr >= range->start && row->addr < range->end)
			return 0;
		least = min(least, row->addr < range->start ? range->start - row->addr :
							      row->addr - range->end);
	}
	if (instance->entry < row->addr)
		least = min(least, row->addr - instance->entry);
	return least + 1;
}

/*
 * An is_stmt row may stand at an instruction of another function, so ranges alone do not tell whose
 * line it is: that is the last function to be declared above it. Only C has no functions in
 * functions.
 */
static u32 find_instance(struct body *body, const struct line_row *row, const char *path)
{
	bool may_nest = die__language(&body->instance.function) != LANGUAGE_C;
	const struct body_instances *instances = body__instances(body);
	const struct body_instance *best = NULL;
	u64 limit = body__has_stmts(body) ? may_nest : 0;

	for (int pass = 0; pass < 2 && !best; pass++) {
		array__for_each(instance, instances) {
			__autofree char *own_path = NULL;
			Dwarf_Die die = instance->die;

			if (instance->decl_line > row->line ||
			    (!pass && (may_nest || !body__has_stmts(body)) &&
			     remoteness(instance, row) > limit))
				continue;
			if (best && (instance->decl_line < best->decl_line ||
				     (instance->decl_line == best->decl_line &&
				      remoteness(instance, row) > remoteness(best, row))))
				continue;
			own_path = debuginfo__path(body->info, &die, DW_AT_decl_file);
			if (own_path && streq(own_path, path))
				best = instance;
		}
	}
	if (best)
		return best - instances->v;
	/* The line was included into a function of another file. */
	array__for_each(instance, instances)
		if (!remoteness(instance, row))
			best = instance;
	return best ? best - instances->v : 0;
}

/* Whether ROW starts a statement of the same function as HIT's, on another line. */
static bool leaves_line(const struct line_row *row, const struct hit *hit, u32 decl_line)
{
	return row->is_stmt && row->file == hit->row.file && row->line != hit->row.line &&
	       row->line >= decl_line;
}

/*
 * All the statements of a macro have one source position, so an is_stmt row is a new start only if
 * another line comes between it and the previous one. Clears in IS_START the rows that continue
 * from HITS[FROM].
 */
static void drop_continuations(struct body *body, const struct hit *hits, size_t nr, size_t from,
			       bool *is_start)
{
	u32 decl_line = body__instances(body)->v[hits->instance].decl_line;
	const struct flow *flow = body__flow(body);
	__autofree bool *stops = flow__new_set(flow), *reached = flow__new_set(flow);
	__autofree u32 *leaving_view = xcalloc(flow->insns.nr + 1, sizeof(*leaving_view));
	const struct line_row *start = &hits[from].row;
	u32 first = flow__find(flow, start->addr), left_at = LAST_VIEW;

	array__for_each(row, body__rows(body)) {
		u32 insn = flow__find(flow, row->addr);

		if (insn == FLOW_NOWHERE || !leaves_line(row, hits, decl_line))
			continue;
		if (insn == first && row->view > start->view)
			left_at = min(left_at, row->view);
		if (!stops[insn])
			leaving_view[insn] = row->view;
		stops[insn] = true;
	}
	if (first != FLOW_NOWHERE && left_at == LAST_VIEW)
		flow__walk(flow, first, stops, false, reached);
	for (size_t i = 0; i < nr; i++) {
		const struct line_row *row = &hits[i].row;
		u32 insn = flow__find(flow, row->addr);

		if (row->addr == start->addr)
			is_start[i] &= row->view <= start->view || row->view > left_at;
		else if (insn != FLOW_NOWHERE && reached[insn])
			is_start[i] &= stops[insn] && leaving_view[insn] < row->view;
	}
}

/* The caller frees the set. */
static bool *insns_of_line(struct body *body, const struct hit *hits, size_t nr)
{
	const struct flow *flow = body__flow(body);
	const struct line_rows *rows = body__rows(body);
	bool *set = flow__new_set(flow);
	size_t next = 0;

	for (const struct hit *hit = hits; hit < hits + nr; hit++) {
		while (next < rows->nr && rows->v[next].addr <= hit->row.addr)
			next++;
		/* Of the rows at one address, the last is the instruction's. */
		if (next && rows->v[next - 1].view != hit->row.view)
			continue;
		for (u32 i = flow__find(flow, hit->row.addr);
		     i < flow->insns.nr &&
		     (next == rows->nr || flow->insns.v[i].addr < rows->v[next].addr);
		     i++)
			set[i] = true;
	}
	return set;
}

/*
 * True if the is_stmt row of a one-line loop is lost, and the first that is left is its
 * condition's.
 */
static bool loops_in_line(struct body *body, const struct hit *hits, size_t nr, u64 addr)
{
	__autofree bool *members = NULL;
	u32 start;

	if (!cfg__may_jump_to(body->info, &body->ranges, addr))
		return false;
	start = flow__find(body__flow(body), addr);
	members = insns_of_line(body, hits, nr);
	return start != FLOW_NOWHERE && members[start] &&
	       flow__repeats_within(body__flow(body), members, start);
}

static void add_stmt_starts(struct body *body, const struct hit *hits, size_t nr, u32 column,
			    const struct site_candidate *model, struct site_candidates *candidates)
{
	__autofree bool *is_start = xcalloc(nr, sizeof(*is_start));
	__autoarray struct line_rows stmts = { 0 };
	size_t nr_stmts = 0;

	for (size_t i = 0; i < nr; i++) {
		is_start[i] = hits[i].row.is_stmt && hits[i].row.column == column;
		nr_stmts += is_start[i];
	}
	for (size_t i = 0; i < nr && nr_stmts > 1; i++)
		if (hits[i].row.is_stmt && hits[i].row.column == column)
			drop_continuations(body, hits, nr, i, is_start);
	for (size_t i = 0; i < nr; i++)
		if (is_start[i])
			array__add(&stmts, hits[i].row);
	duplicate_stmts__drop(body, &stmts, false);
	array__for_each(stmt, &stmts) {
		struct site_candidate candidate = *model;

		candidate.addr = candidate.scope.pc = stmt->addr;
		candidate.scope.view = stmt->view;
		if (loops_in_line(body, hits, nr, candidate.addr))
			candidate.doubt = "a loop within the line leads back to it";
		nearby_insn__add(body, &candidate, candidates);
	}
}

/* HITS are those of one line in one instance. */
static void add_starts(struct body *body, const char *path, const struct hit *hits, size_t nr,
		       struct site_candidates *candidates)
{
	const struct body_instance *nested = &body__instances(body)->v[hits->instance];
	struct instance instance = { body->instance.unit, body->instance.function, nested->die };
	struct site_candidate model = {
		hits->row.addr, .scope = { instance, hits->row.addr, LAST_VIEW,
					   .line = hits->row.line, .file = hits->row.file }
	};
	__autofree bool *members = NULL;
	u32 column = UINT32_MAX;

	/* The function's own line, and its opening brace. */
	if (hits->row.line == nested->decl_line ||
	    (!nested->depth && hits->row.addr == body->entry && !hits->row.view &&
	     !hits->row.ends_prologue)) {
		if (!instance_starts__is_split_part(body->info, &instance) &&
		    !coroutine__is_resumption(body->info, &instance))
			instance_starts__add(body, &instance, candidates);
		return;
	}
	if (body__has_stmts(body)) {
		for (size_t i = 0; i < nr; i++)
			if (hits[i].row.is_stmt)
				column = min(column, hits[i].row.column);
		model.doubt = doubt__of_line(body, nested, path, &hits->row);
		add_stmt_starts(body, hits, nr, column, &model, candidates);
		return;
	}
	members = insns_of_line(body, hits, nr);
	inline_starts__add(body, members, &model, candidates);
}

static bool is_wanted(const struct statement_search *search, struct body *body, u32 instance)
{
	Dwarf_Die die = body__instances(body)->v[instance].die;
	__autofree char *identity = search->function ? match__identity(body->info, &die) : NULL;

	return !identity || streq(identity, search->function);
}

/* HITS are those of one out-of-line function. */
static void search_function(struct statement_search *search, struct body *body, struct hit *hits,
			    size_t nr)
{
	bool has_stmts = body__has_stmts(body);

	for (size_t i = 0; i < nr; i++)
		hits[i].instance = find_instance(body, &hits[i].row, search->paths.v[hits[i].path]);
	qsort(hits, nr, sizeof(*hits), compare_hits);
	for (size_t start = 0, end; start < nr; start = end) {
		const struct hit *first = &hits[start];
		bool has_statement = false;

		for (end = start;
		     end < nr && hits[end].instance == first->instance &&
		     hits[end].path == first->path && hits[end].row.line == first->row.line;
		     end++)
			has_statement |= hits[end].row.is_stmt;
		if (!is_wanted(search, body, first->instance))
			continue;
		search->last_with_code = max(search->last_with_code, first->row.line);
		/* These are stray instructions of a statement that starts elsewhere. */
		if (has_stmts && !has_statement)
			continue;
		if (search->lines)
			array__add(search->lines, first->row.line);
		if (search->candidates)
			add_starts(body, search->paths.v[first->path], first, end - start,
				   search->candidates);
	}
}

static int compare_u32(const void *a, const void *b)
{
	return compare(*(const u32 *)a, *(const u32 *)b);
}

void statement_search__run(struct statement_search *search, struct debuginfo *info)
{
	__cleanup(body__release) struct body body = { .info = info };
	__autoarray struct hits hits = { 0 };
	size_t kept = 0;

	find_hits(search, info, &hits);
	for (size_t start = 0, end; start < hits.nr; start = end) {
		struct hit *first = &hits.v[start];
		struct index_entry entry = { first->unit, first->function, first->function };
		struct instance instance;

		for (end = start; end < hits.nr && hits.v[end].unit == first->unit &&
				  hits.v[end].function == first->function;)
			end++;
		if (!debuginfo__instance(info, &entry, &instance))
			continue;
		body__select(&body, &instance);
		search_function(search, &body, first, end - start);
	}
	if (!search->lines)
		return;
	array__sort(search->lines, compare_u32);
	array__for_each(line, search->lines)
		if (!kept || *line != search->lines->v[kept - 1])
			search->lines->v[kept++] = *line;
	search->lines->nr = kept;
}

void statement_search__release(struct statement_search *search)
{
	strlist__release(&search->paths);
}

void statements__offer_files(struct debuginfo *info, struct near_names *near)
{
	for (size_t unit = 0; unit < debuginfo__index(info)->nr_units; unit++) {
		const struct line_table *table = debuginfo__line_table(info, unit);

		for (size_t i = 0; table && i < table->files.nr; i++)
			if (table->files.v[i].name)
				near_names__offer(near, source_path__base(table->files.v[i].name));
	}
}
