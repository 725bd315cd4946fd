// SPDX-License-Identifier: GPL-2.0-only
#include "probe/doubt/doubt.h"

#include "base/log.h"
#include "probe/doubt/dead-stores.h"
#include "probe/doubt/hoisted-starts.h"
#include "probe/doubt/merged-lines.h"
#include "probe/doubt/recursion.h"
#include "probe/doubt/unrolled-loops.h"
#include "probe/doubt/vanished-calls.h"

/*
 * The checks for loops read the whole body. They are made for only so many instances of one
 * function in it, since a doubt about any instance marks the function.
 */
#define MAX_INSTANCES_CHECKED 32

static const char *doubt_of_loops(struct body *body, const struct addr_ranges *ranges,
				  const struct site_scope *scope)
{
	__autofree bool *members = flow__insns_in(body__flow(body), ranges);

	return doubt__of_unrolled_loop(body, scope, members) ?:
		       doubt__of_lost_loop(body, members, flow__find(body__flow(body), scope->pc));
}

const char *doubt__of_inlined_call(const struct region *region, const struct addr_ranges *ranges,
				   const struct site_scope *scope, bool has_stmts)
{
	const char *doubt = NULL;

	if (!has_stmts && region->body->nr_like_last <= MAX_INSTANCES_CHECKED)
		doubt = doubt_of_loops(region->body, ranges, scope);
	return doubt ?: vanished_calls__doubt(region);
}

const char *doubt__of_marked_start(struct body *body, const struct addr_ranges *ranges, u64 addr)
{
	return hoisted_starts__doubt(body, ranges, addr);
}

const char *doubt__of_recursion(struct body *body, struct instance *instance)
{
	body__select(body, instance);
	if (body->nr_like_last > MAX_INSTANCES_CHECKED || !recursion__may_be_loop(body, instance))
		return NULL;
	return "it loops back to its first statement; if the source has it call itself there, those calls are missed";
}

const char *doubt__of_line(struct body *body, const struct body_instance *instance,
			   const char *path, const struct line_row *line)
{
	return merged_lines__doubt(body, instance, path, line);
}

const char *doubt__of_unrolled_loop(struct body *body, const struct site_scope *scope,
				    const bool *members)
{
	if (!unrolled_loops__has_iterations(body, scope, members))
		return NULL;
	return "the compiler has unrolled a loop around it, so one hit is several iterations";
}

const char *doubt__of_lost_loop(struct body *body, const bool *members, u32 at)
{
	return unrolled_loops__doubt_lost(body, members, at);
}

const char *doubt__of_vector_loop(struct body *body, u64 addr, u64 twin)
{
	if (!unrolled_loops__is_vectorized(body->info, addr, twin))
		return NULL;
	return "its loop may be vectorised, and do several iterations at once";
}

const char *doubt__of_value(struct debuginfo *info, const struct source_site *site,
			    const struct fetch *fetch)
{
	return dead_stores__doubt(info, site, fetch);
}

void doubt__warn(const char *function, const char *label, const char *why)
{
	pr_warning_about("the count may be wrong", function, "the count may be wrong at %s: %s",
			 label, why);
}
