// SPDX-License-Identifier: GPL-2.0-only
#include "loader/query/table-store.h"

#include <bpf/bpf.h>

#include "kernel/cpus.h"
#include "kernel/map-access.h"
#include "loader/shared/state.h"

/* For one table. A row of statistics is ten times as large as any other. */
#define NR_ROWS 65536U
#define NR_STATS_ROWS 32768U
/* Tables that share the map get the room of this many. */
#define MAX_SHARES 4U
/* The map is preallocated, which takes time, so long keys get fewer rows. */
#define MAX_SHARE_SIZE (32U << 20)
#define ROW_OVERHEAD 64U
#define MAX_PER_CPU_ROWS 1024U

struct table_store *table_store__new(const struct aggregate_opts *opts)
{
	struct table_store *store = xzalloc(sizeof(*store));

	store->opts = opts;
	store->cell_size =
		opts->kind == AGGREGATE_STATS ? sizeof(struct stats_cell) : sizeof(struct cell);
	store->fd = store->spare_fd = store->switch_fd = store->blank_fd = -1;
	return store;
}

void table_store__delete(struct table_store *store)
{
	if (!store)
		return;
	closep(&store->fd);
	closep(&store->spare_fd);
	closep(&store->switch_fd);
	closep(&store->blank_fd);
	array__release(&store->tallies);
	free(store);
}

u32 table_store__add(struct table_store *store, u32 key_size)
{
	store->key_size = max(store->key_size, key_size);
	array__push(&store->tallies);
	return store->tallies.nr - 1;
}

static void choose_size(struct table_store *store)
{
	const struct aggregate_opts *opts = store->opts;
	u32 nr_tables = store->tallies.nr;
	u32 nr_buckets = opts->kind >= AGGREGATE_HISTOGRAM ? 2 * AGGREGATE_LAST_POSITIVE + 1 : 1;

	/* Open spans are counted in user space. */
	if (opts->is_outstanding) {
		store->nr_rows = 1;
		return;
	}
	/* Without keys the rows are few and known: the buckets, and one for unread values. */
	if (!opts->by.nr && !opts->by_stack && !opts->step) {
		store->nr_rows = nr_tables * (nr_buckets + 1);
		store->rows_per_table = store->nr_rows <= MAX_PER_CPU_ROWS ? nr_buckets + 1 : 0;
		return;
	}
	store->nr_rows = min(opts->kind == AGGREGATE_STATS ? NR_STATS_ROWS : NR_ROWS,
			     MAX_SHARE_SIZE / (ROW_OVERHEAD + store->key_size + store->cell_size));
	store->nr_rows *= min(nr_tables, MAX_SHARES);
}

/* The map is preallocated, since an allocation can fail where a probe runs. */
static struct error *create_rows(const struct table_store *store, int *fd)
{
	bool is_array = store->rows_per_table;

	*fd = bpf_map_create(is_array ? BPF_MAP_TYPE_PERCPU_ARRAY : BPF_MAP_TYPE_HASH,
			     "perf_bpf_table", is_array ? sizeof(u32) : store->key_size,
			     store->cell_size, store->nr_rows, NULL);
	return *fd < 0 ? error__errno("cannot create a map to count in") : NULL;
}

static struct error *switch_to(const struct table_store *store, int fd)
{
	if (bpf_map_update_elem(store->switch_fd, &(u32){ 0 }, &fd, BPF_ANY) < 0)
		return error__errno("cannot give the programs a map to count in");
	return NULL;
}

struct error *table_store__create(struct table_store *store)
{
	LIBBPF_OPTS(bpf_map_create_opts, opts);

	choose_size(store);
	TRY(state__create_map("perf_bpf_blank", store->cell_size, &store->blank_fd));
	TRY(create_rows(store, &store->fd));
	if (!store->opts->clears)
		return NULL;
	opts.inner_map_fd = store->fd;
	store->switch_fd = bpf_map_create(BPF_MAP_TYPE_ARRAY_OF_MAPS, "perf_bpf_switch",
					  sizeof(u32), sizeof(int), 1, &opts);
	if (store->switch_fd < 0)
		return error__errno("cannot create a map for --clear");
	return switch_to(store, store->fd);
}

static u64 count_of(const struct table_store *store, const struct cell *cell)
{
	u64 count = cell->count;

	for (int i = 0; store->opts->kind == AGGREGATE_STATS && i < AGGREGATE_NR_PARTS; i++)
		count += ((const struct stats_cell *)cell)->parts[i];
	return count;
}

static void add_to_tally(const struct key_head *key, const struct cell *cell __maybe_unused,
			 u64 count, void *store)
{
	struct table_tally *tally = &((struct table_store *)store)->tallies.v[key->table];

	tally->nr_hits += count;
	tally->nr_unread += key->failed ? count : 0;
}

struct row_walk {
	struct table_store *store;
	int fd;
	bool deletes;
	table_row_fn *fn;
	void *arg;
};

/* Returns whether the row has hits. */
static bool take_row(const struct row_walk *walk, const struct key_head *key, const void *cell)
{
	u64 count = count_of(walk->store, cell);

	if (walk->deletes)
		add_to_tally(key, cell, count, walk->store);
	if (count)
		walk->fn(key, cell, count, walk->arg);
	return count;
}

static struct error *walk_array(const struct row_walk *walk)
{
	const struct table_store *store = walk->store;
	size_t size = (size_t)cpus__nr_possible() * store->cell_size;
	__autofree char *cells = xmalloc(size);
	MAP_ACCESS(access);

	for (u32 index = 0; index < store->nr_rows; index++) {
		u32 place = index % store->rows_per_table;
		bool is_unread = place == store->rows_per_table - 1, has_hits = false;
		const struct key_head key = { index / store->rows_per_table, is_unread,
					      is_unread ? 0 : place };

		map_access__prepare(&access);
		if (bpf_map_lookup_elem(walk->fd, &index, cells) < 0)
			return error__errno("cannot read a row of the table");
		for (size_t at = 0; at < size; at += store->cell_size)
			has_hits |= take_row(walk, &key, cells + at);
		if (has_hits && walk->deletes &&
		    bpf_map_update_elem(walk->fd, &index, memset(cells, 0, size), BPF_ANY) < 0)
			return error__errno("cannot clear a row of the table");
	}
	return NULL;
}

/*
 * A batch would be quicker, but the kernel skips our programs on that CPU for as long as it scans
 * the empty buckets. The next key is found first, since a deleted one leads back to the start.
 */
static struct error *walk_hash(const struct row_walk *walk)
{
	const struct table_store *store = walk->store;
	__autofree struct key_head *key = xzalloc(store->key_size);
	__autofree struct key_head *next = xzalloc(store->key_size);
	int status = bpf_map_get_next_key(walk->fd, NULL, next);
	struct stats_cell cell;
	MAP_ACCESS(access);

	while (!status) {
		memcpy(key, next, store->key_size);
		status = bpf_map_get_next_key(walk->fd, key, next);
		map_access__prepare(&access);
		if (walk->deletes ? bpf_map_lookup_and_delete_elem(walk->fd, key, &cell) :
				    bpf_map_lookup_elem(walk->fd, key, &cell))
			return error__errno("cannot read a row of the table");
		take_row(walk, key, &cell);
	}
	errno = -status;
	return status == -ENOENT ? NULL : error__errno("cannot read the table");
}

static struct error *read_rows(struct table_store *store, int fd, bool deletes, table_row_fn *fn,
			       void *arg)
{
	const struct row_walk walk = { store, fd, deletes, fn, arg };

	return store->rows_per_table ? walk_array(&walk) : walk_hash(&walk);
}

struct error *table_store__read(struct table_store *store, bool clears, table_row_fn *fn, void *arg)
{
	int fd = store->fd;

	if (clears) {
		if (store->spare_fd < 0)
			TRY(create_rows(store, &store->spare_fd));
		TRY(switch_to(store, store->spare_fd));
		store->fd = store->spare_fd;
		store->spare_fd = fd;
	}
	return read_rows(store, fd, clears, fn, arg);
}

struct table_tally table_store__tally(struct table_store *store, u32 table)
{
	if (!store->is_tallied)
		error__defer(read_rows(store, store->fd, false, add_to_tally, store));
	store->is_tallied = true;
	return store->tallies.v[table];
}
