// SPDX-License-Identifier: GPL-2.0-only
#include "report/id-map.h"

#include "base/alloc.h"

struct id_map_entry {
	u32 key_low, key_high, id;
};

static struct id_map_entry *find(const struct id_map *map, u64 key)
{
	u64 hash = (key ^ key >> 29) * 0x9e3779b97f4a7c15ULL;

	for (size_t at = hash >> 32;; at++) {
		struct id_map_entry *entry = &map->entries[at & (map->cap - 1)];

		if (!entry->id || (entry->key_low == (u32)key && entry->key_high == key >> 32))
			return entry;
	}
}

static void grow(struct id_map *map)
{
	struct id_map old = *map;

	map->cap = old.cap ? 2 * old.cap : 256;
	map->entries = xcalloc(map->cap, sizeof(*map->entries));
	for (size_t i = 0; i < old.cap; i++) {
		const struct id_map_entry *entry = &old.entries[i];

		if (entry->id)
			*find(map, (u64)entry->key_high << 32 | entry->key_low) = *entry;
	}
	free(old.entries);
}

u32 *id_map__slot(struct id_map *map, u64 key)
{
	struct id_map_entry *entry;

	if (map->nr >= map->cap / 4 * 3)
		grow(map);
	entry = find(map, key);
	if (!entry->id) {
		*entry = (struct id_map_entry){ (u32)key, key >> 32, 0 };
		map->nr++;
	}
	return &entry->id;
}

void id_map__release(struct id_map *map)
{
	free(map->entries);
	*map = (struct id_map){ 0 };
}
