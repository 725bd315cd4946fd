// SPDX-License-Identifier: GPL-2.0-only
#include "print/map-dump.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "base/near.h"
#include "kernel/cpus.h"
#include "kernel/map-access.h"
#include "print/btf-value.h"
#include "print/text.h"

struct entry {
	char *key, *value; /* the latter has all copies */
};

struct row {
	s64 weight;
	char *text;
};

struct dump {
	const struct typed_map *map;
	struct symbolizer *symbolizer;
	bool json;
	size_t nr_copies, stride;
	ARRAY(struct entry) entries;
	ARRAY(struct row) rows;
};

static bool is_array(const struct typed_map *map)
{
	return map->type == BPF_MAP_TYPE_ARRAY || map->type == BPF_MAP_TYPE_PERCPU_ARRAY;
}

static bool is_per_cpu(const struct typed_map *map)
{
	return map->type == BPF_MAP_TYPE_PERCPU_ARRAY || map->type == BPF_MAP_TYPE_PERCPU_HASH ||
	       map->type == BPF_MAP_TYPE_LRU_PERCPU_HASH;
}

static bool can_be_listed(const struct typed_map *map)
{
	return is_array(map) || is_per_cpu(map) || map->type == BPF_MAP_TYPE_HASH ||
	       map->type == BPF_MAP_TYPE_LRU_HASH || map->type == BPF_MAP_TYPE_LPM_TRIE;
}

static struct error *check_name(const char *name, const struct typed_maps *maps)
{
	NEAR_NAMES(near, name);
	bool found = false;
	STRBUF(known);

	array__for_each(map, maps) {
		if (streq(map->name, name) && !can_be_listed(map))
			return error__new(EINVAL, "'%s' is a %s map, which cannot be listed", name,
					  libbpf_bpf_map_type_str(map->type) ?: "new kind of");
		found |= streq(map->name, name);
		near_names__offer(&near, map->name);
		if (can_be_listed(map))
			strbuf__add_item(&known, ", ", map->name);
	}
	if (found)
		return NULL;
	return error__hint(
		near_names__hint(&near,
				 error__new(ENOENT, "there is no map or variable '%s'", name)),
		"the objects have: %s", known.data ?: "none");
}

struct error *map_dump__check(const struct strlist *names, const struct bpf_loader *loader)
{
	__autoarray struct typed_maps maps = { 0 };

	bpf_loader__list_maps(loader, &maps);
	array__for_each(name, names) {
		if (!streq(*name, "all"))
			TRY(error__wrap(check_name(*name, &maps), "option --map-dump"));
	}
	return NULL;
}

static struct btf_value key_of(const struct typed_map *map, const void *data)
{
	return (struct btf_value){ map->btf, map->key_type_id, data, map->key_size, 1, 0 };
}

/* VALUE_DATA holds the values of NR entries, which are added up. */
static void add_row(struct dump *dump, const void *key_data, const char *value_data, size_t nr)
{
	const struct typed_map *map = dump->map;
	const struct btf_value key = key_of(map, key_data);
	const struct btf_value value = {
		.btf = map->btf,
		.type_id = map->value_type_id,
		.data = value_data + map->offset,
		.size = map->is_variable ? map->size : map->value_size,
		.nr_copies = nr * dump->nr_copies,
		.stride = dump->stride,
	};
	struct strbuf text = { 0 };
	STRBUF(below);
	const struct btf_printer printer = { &text, dump->json, dump->symbolizer, MACHINE_LATEST,
					     &below };

	if (!map->is_variable) {
		strbuf__addstr(&text, dump->json ? "{\"key\":" : "\n  ");
		btf_value__print_key(&key, &printer);
		strbuf__addstr(&text, dump->json ? ",\"value\":" : ": ");
	}
	btf_value__print(&value, &printer);
	if (nr > 1)
		strbuf__addf(&text, dump->json ? ",\"entries\":%zu" : " (%zu entries added up)",
			     nr);
	strbuf__addstr(&text, dump->json && !map->is_variable ? "}" : strbuf__str(&below));
	array__add(&dump->rows, (struct row){ btf_value__weight(&value), strbuf__detach(&text) });
}

/*
 * One stack can have several IDs: see bpf_skel/stack-id.h. So a key with a stack waits among the
 * entries, with the stack's first ID in the place of its own.
 */
static void add_entry(struct dump *dump, const void *key_data, const char *value_data)
{
	__autofree char *key = xmemdup(key_data, dump->map->key_size);
	const struct btf_value typed = key_of(dump->map, key);

	if (btf_value__unify_stacks(&typed, key, dump->symbolizer))
		array__add(&dump->entries,
			   { take_ptr(key), xmemdup(value_data, dump->nr_copies * dump->stride) });
	else
		add_row(dump, key_data, value_data, 1);
}

static int compare_entries(const void *a, const void *b, void *arg)
{
	const struct entry *left = a, *right = b;
	const struct dump *dump = arg;

	return memcmp(left->key, right->key, dump->map->key_size);
}

static void merge_entries(struct dump *dump)
{
	struct entry *entries = dump->entries.v;
	size_t nr = dump->entries.nr, size = dump->nr_copies * dump->stride;
	STRBUF(values);

	if (nr)
		qsort_r(entries, nr, sizeof(*entries), compare_entries, dump);
	for (size_t i = 0; i < nr; i++) {
		strbuf__add(&values, entries[i].value, size);
		if (i + 1 == nr || compare_entries(&entries[i], &entries[i + 1], dump) != 0) {
			add_row(dump, entries[i].key, values.data, values.len / size);
			strbuf__truncate(&values, 0);
		}
		free(entries[i].key);
		free(entries[i].value);
	}
	array__release(&dump->entries);
}

/* The programs have stopped, so the map holds still. */
static struct error *read_rows(struct dump *dump)
{
	const struct typed_map *map = dump->map;
	size_t size = dump->nr_copies * dump->stride;
	__autofree char *key = xzalloc(map->key_size);
	__autofree char *value = xzalloc(size);
	__autofree char *zeros = xzalloc(size);
	MAP_ACCESS(access);

	for (const void *before = NULL; bpf_map_get_next_key(map->fd, before, key) == 0;
	     before = key) {
		map_access__prepare(&access);
		if (bpf_map_lookup_elem(map->fd, key, value) < 0)
			return error__errno("cannot read map '%s'", map->name);
		if (map->is_variable || !is_array(map) || memcmp(value, zeros, size) != 0)
			add_entry(dump, key, value);
	}
	return errno == ENOENT ? NULL : error__errno("cannot list map '%s'", map->name);
}

static int compare_rows(const void *a, const void *b)
{
	const struct row *left = a, *right = b;

	return compare(right->weight, left->weight) ?: strverscmp(left->text, right->text);
}

static struct error *print_content(const struct typed_map *map, struct symbolizer *symbolizer,
				   bool json, struct strbuf *out)
{
	struct dump dump = {
		.map = map,
		.symbolizer = symbolizer,
		.json = json,
		.nr_copies = is_per_cpu(map) ? cpus__nr_possible() : 1,
		.stride = round_up(map->value_size, sizeof(u64)),
	};
	struct error *err = read_rows(&dump);
	bool is_list = json && !map->is_variable;

	merge_entries(&dump);
	if (!is_array(map))
		array__sort(&dump.rows, compare_rows);
	strbuf__addstr(out, is_list ? "[" : !json && map->is_variable ? " " : "");
	array__for_each(row, &dump.rows) {
		if (json && row > dump.rows.v)
			strbuf__addch(out, ',');
		strbuf__addstr(out, row->text);
		free(row->text);
	}
	strbuf__addstr(out, is_list ? "]" : json ? "" : dump.rows.nr ? "\n" : " empty\n");
	array__release(&dump.rows);
	return err;
}

/* "FILE:NAME" if another object has one of that name. */
static char *unique_name(const struct typed_map *map, const struct typed_maps *maps)
{
	array__for_each(other, maps) {
		if (other != map && streq(other->name, map->name))
			return xasprintf("%s:%s", map->file, map->name);
	}
	return xstrdup(map->name);
}

static int compare_maps(const void *a, const void *b)
{
	const struct typed_map *left = a, *right = b;

	return strcmp(left->name, right->name) ?: strcmp(left->file, right->file);
}

struct error *map_dump__print(const struct strlist *names, const struct bpf_loader *loader,
			      struct symbolizer *symbolizer, bool json, struct strbuf *out)
{
	__autoarray struct typed_maps maps = { 0 };

	bpf_loader__list_maps(loader, &maps);
	array__sort(&maps, compare_maps);
	strbuf__addstr(out, json ? "{" : "");
	array__for_each(map, &maps) {
		__autofree char *name = unique_name(map, &maps);

		if (!can_be_listed(map) || map->fd < 0 ||
		    !(strlist__has(names, "all") || strlist__has(names, map->name)))
			continue;
		if (json) {
			print__key(out, name, true);
		} else {
			print__name(out, name, false);
			strbuf__addch(out, ':');
		}
		TRY(print_content(map, symbolizer, json, out));
	}
	strbuf__addstr(out, json ? "}" : "");
	return NULL;
}
