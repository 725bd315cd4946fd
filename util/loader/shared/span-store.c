// SPDX-License-Identifier: GPL-2.0-only
#include "loader/shared/span-store.h"

#include <bpf/bpf.h>
#include <string.h>

#include "kernel/cpus.h"
#include "kernel/map-access.h"
#include "kernel/procfs.h"
#include "loader/shared/state.h"

/*
 * Each CPU takes 128 entries of an LRU map for itself, and may have as many again pending.
 * Linux 6.1 then evicts live entries while those lie unused.
 */
#define LRU_HELD_PER_CPU 256
/* How many records one system call reads, unless a bucket has more. */
#define BATCH 64

u32 span_store__word_offset(const struct span_store *store, size_t value)
{
	return sizeof(struct span_record) + store->key_size + value * sizeof(u64);
}

u32 probe_arg__room_in_span(const struct probe_arg *arg)
{
	if (!value_type__is_string(arg->type))
		return 0;
	if (arg->style.layout && arg->style.layout->nr_bits)
		return round_up(value_layout__copy_size(arg->style.layout) + 1, 8U);
	return value_type__is_counted(arg->type) ?
		       SPAN_STRING_SIZE :
		       round_up(probe_arg__string_size(arg, SPAN_STRING_SIZE), 8U);
}

u32 span_store__string_size(const struct span_store *store, size_t value)
{
	return probe_arg__room_in_span(&store->values->args.v[value]);
}

u32 span_store__string_offset(const struct span_store *store, size_t value)
{
	u32 offset = span_store__word_offset(store, store->values->args.nr);

	for (size_t i = 0; i < value; i++)
		offset += span_store__string_size(store, i);
	return offset;
}

u32 span_store__record_size(const struct span_store *store)
{
	return span_store__string_offset(store, store->values->args.nr);
}

struct error *span_store__create(struct span_store *store, enum span_kind kind,
				 const struct probe_event *values, u32 key_size)
{
	u32 nr_cpus = cpus__nr_possible(), size, spare = SPAN_MAX_RESIDENT + nr_cpus;

	*store = (struct span_store){ kind, values, key_size, CALL_MAX_UNDER_WAY, -1, -1 };
	size = span_store__record_size(store);
	if (kind == SPAN_CALL)
		spare += LRU_HELD_PER_CPU * nr_cpus;
	else
		store->max_open = size > SPAN_LARGE_RECORD ? SPAN_MAX_OPEN_IF_LARGE : SPAN_MAX_OPEN;
	/* The map is preallocated, since an allocation can fail where a probe runs. */
	store->fd = bpf_map_create(kind == SPAN_CALL ? BPF_MAP_TYPE_LRU_HASH : BPF_MAP_TYPE_HASH,
				   kind == SPAN_CALL ? "perf_bpf_calls" : "perf_bpf_spans",
				   key_size, size, store->max_open + spare, NULL);
	if (store->fd < 0)
		return error__errno("cannot create a map for the %s",
				    kind == SPAN_CALL ? "calls" : "spans");
	return state__create_map("perf_bpf_blank", size + sizeof(u64), &store->blank_fd);
}

void span_store__release(struct span_store *store)
{
	closep(&store->fd);
	closep(&store->blank_fd);
}

/* A batch goes by buckets, so unlike a walk by keys it does not start again if one is deleted. */
static struct error *read_records(const struct span_store *store, bool deletes, open_span_fn *fn,
				  void *arg)
{
	u32 size = span_store__record_size(store), room = BATCH, next = 0;
	MAP_ACCESS(access);

	for (bool is_last = false; !is_last;) {
		__autofree char *keys = xcalloc(room, store->key_size);
		__autofree char *records = xcalloc(room, size);
		u32 nr = room, from = next;
		int result;

		map_access__prepare(&access);
		result = (deletes ? bpf_map_lookup_and_delete_batch : bpf_map_lookup_batch)(
			store->fd, &from, &next, keys, records, &nr, NULL);
		map_access__end(&access);
		is_last = result == -ENOENT;
		if (result == -ENOSPC)
			room *= 2;
		else if (result < 0 && !is_last)
			return error__errno("cannot read the spans that are open");
		for (size_t i = 0; fn && result != -ENOSPC && i < nr; i++) {
			const struct span_record *record = (const void *)(records + i * size);

			if (record->time > SPAN_BUSY)
				fn(store, record, arg);
		}
	}
	return NULL;
}

void span_store__clear(const struct span_store *store)
{
	__autofree char *blank = xzalloc(span_store__record_size(store) + sizeof(u64));
	u32 key = 0;

	error__defer(read_records(store, true, NULL, NULL));
	if (bpf_map_update_elem(store->blank_fd, &key, blank, BPF_ANY) < 0)
		error__defer(error__errno("cannot forget the spans that are open"));
}

struct error *span_store__read(const struct span_store *store, open_span_fn *fn, void *arg)
{
	return read_records(store, false, fn, arg);
}
