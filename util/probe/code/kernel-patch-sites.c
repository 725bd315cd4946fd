// SPDX-License-Identifier: GPL-2.0-only
#include "probe/code/kernel-patch-sites.h"

#include "base/search.h"

/* Each entry starts with its instruction, and then perhaps its target, as distances from there. */
static const struct patch_table {
	const char *start, *stop;
	size_t entry_size;
	bool has_target;
} tables[] = {
	{ "__start___jump_table", "__stop___jump_table", 16, true },
	{ "__start___ex_table", "__stop___ex_table", 12, true },
	{ "__start_static_call_sites", "__stop_static_call_sites", 8, false },
};

static void read_table(struct debuginfo *info, const struct patch_table *table)
{
	const struct debuginfo_source *source = &info->source;
	u64 start = source->symbol_addr(source->ctx, table->start);
	u64 stop = source->symbol_addr(source->ctx, table->stop);
	size_t size;
	const u8 *data = start ? debuginfo__code(info, start, &size) : NULL;
	s32 distances[2];

	if (!data || stop - start > size)
		return;
	for (u64 at = 0; at + table->entry_size <= stop - start; at += table->entry_size) {
		memcpy(distances, data + at, sizeof(distances));
		array__add(&info->patched, start + at + distances[0]);
		if (table->has_target)
			array__add(&info->patch_targets, start + at + sizeof(s32) + distances[1]);
	}
}

static void read_tables(struct debuginfo *info)
{
	if (info->has_patched || !info->source.is_kernel || info->is_relocatable ||
	    !info->source.symbol_addr)
		return;
	info->has_patched = true;
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		read_table(info, &tables[i]);
	array__sort(&info->patched, compare_u64);
	array__sort(&info->patch_targets, compare_u64);
}

bool patch_sites__contain(struct debuginfo *info, u64 addr)
{
	read_tables(info);
	return info->patched.nr &&
	       bsearch(&addr, info->patched.v, info->patched.nr, sizeof(addr), compare_u64);
}

bool patch_sites__lead_to(struct debuginfo *info, u64 addr)
{
	read_tables(info);
	return info->patch_targets.nr && bsearch(&addr, info->patch_targets.v,
						 info->patch_targets.nr, sizeof(addr), compare_u64);
}
