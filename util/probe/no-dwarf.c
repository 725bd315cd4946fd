// SPDX-License-Identifier: GPL-2.0-only
/* No file has DWARF until its reader arrives; see find-dwarf.h. */
#include "probe/find-dwarf.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

struct error *debuginfo__open(const struct debuginfo_source *s, struct debuginfo **o)
{
	return NULL;
}
void debuginfo__delete(struct debuginfo *i)
{
}
void source_sites__release(struct source_sites *s)
{
}
struct error *debuginfo__find_sites(struct debuginfo *i, const struct site_query *q,
				    struct source_sites *s)
{
	abort();
}
struct error *debuginfo__site_at(struct debuginfo *i, u64 a, struct source_sites *s)
{
	abort();
}
void debuginfo__offer_functions(struct debuginfo *i, struct near_names *n)
{
}
struct error *debuginfo__hint_gaps(struct debuginfo *i, struct error *e)
{
	return e;
}
struct error *debuginfo__find_value(struct debuginfo *i, const struct source_site *s,
				    const struct value_query *q, struct source_value *v)
{
	abort();
}
struct error *debuginfo__hint_value(struct debuginfo *i, const struct source_site *s, const char *v,
				    struct error *e)
{
	return e;
}
void source_variables__release(struct source_variables *v)
{
}
void debuginfo__list_variables(struct debuginfo *i, const struct source_site *s,
			       struct source_variables *v)
{
}
void source_listings__release(struct source_listings *l)
{
}
struct error *debuginfo__list_lines(struct debuginfo *i, const struct site_query *q,
				    struct source_listings *l)
{
	abort();
}
