/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SITE_LOCATE_H
#define PERF_BPF_PROBE_SITE_LOCATE_H

/* Which binary a point is in: the one that is named, the kernel, a module or a file of the target.
 */

#include "probe/binary/binary-set.h"
#include "probe/site/search.h"

/* The items of a point that are in one binary. */
struct point_part {
	struct binary *binary; /* the first version */
	struct point_items items;
	bool is_in_target; /* it was not named, but found among the target's files */
};

DEFINE_ARRAY(point_parts, struct point_part);

#define POINT_PARTS(name) __cleanup(point_parts__release) struct point_parts name = { 0 }

/*
 * Gives at least one part, and only a list can have several. They are all in the kernel, or all in
 * user code. Of WHERE, the definition is not used. It prints nothing.
 */
struct error *point_parts__locate(struct point_parts *parts, struct binary_set *set,
				  const struct probe_request *where,
				  const struct point_spec *point);
/* Says what was chosen, if the user may have meant something else. */
void point_parts__tell(const struct point_parts *parts, struct binary_set *set,
		       const struct probe_request *where);
void point_parts__release(struct point_parts *parts);

#endif
