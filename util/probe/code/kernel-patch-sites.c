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

/* Both are sorted. */
struct patch_sites {
	ARRAY(u64) insns, targets;
	bool is_read;
};

static void patch_sites__release(void *data)
{
	struct patch_sites *sites = data;

	array__release(&sites->insns);
	array__release(&sites->targets);
}

static const struct memo_type patch_sites_memo = { sizeof(struct patch_sites),
						   patch_sites__release };

static void read_table(struct debuginfo *info, const struct patch_table *table,
		       struct patch_sites *sites)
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
		array__add(&sites->insns, start + at + distances[0]);
		if (table->has_target)
			array__add(&sites->targets, start + at + sizeof(s32) + distances[1]);
	}
}

static const struct patch_sites *read_tables(struct debuginfo *info)
{
	struct patch_sites *sites = debuginfo__memo(info, &patch_sites_memo);

	if (sites->is_read || !info->source.is_kernel || info->is_relocatable ||
	    !info->source.symbol_addr)
		return sites;
	sites->is_read = true;
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		read_table(info, &tables[i], sites);
	array__sort(&sites->insns, compare_u64);
	array__sort(&sites->targets, compare_u64);
	return sites;
}

bool kernel_patches__cover(struct debuginfo *info, u64 addr)
{
	const struct patch_sites *sites = read_tables(info);

	return array__search(&sites->insns, &addr, compare_u64);
}

bool kernel_patches__lead_to(struct debuginfo *info, u64 addr)
{
	const struct patch_sites *sites = read_tables(info);

	return array__search(&sites->targets, &addr, compare_u64);
}
