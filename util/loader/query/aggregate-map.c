// SPDX-License-Identifier: GPL-2.0-only
#include "loader/query/aggregate-map.h"

#include <netinet/in.h>
#include <sys/un.h>

#include "arch/regs.h"
#include "loader/shared/format.h"

/* The room that the C strings of a key share, and the most that one gets. */
#define TEXT_TOTAL 224U
#define TEXT_MAX 192U
/* For any other value whose length is not known, with its last byte and its size. */
#define COPY_SIZE 256U

static bool is_c_string(const struct probe_arg *arg)
{
	return value_type__is_string(arg->type) && arg->type.extent == STRING_TO_NUL;
}

bool aggregate_map__is_by_function(const struct aggregate_map *table)
{
	array__for_each(key, &table->keys) {
		if (key->is_function)
			return true;
	}
	return false;
}

/* The most bytes that a string can have; 0 if that is not known. */
static u64 known_length(const struct probe_arg *arg)
{
	const struct value_style *style = &arg->style;

	if (is_c_string(arg))
		return style->is_of_task ? TASK_COMM_LEN : style->max_length;
	if (style->display == SHOW_IP)
		return sizeof(struct in6_addr);
	if (style->display == SHOW_SOCKET_ADDRESS)
		return sizeof(struct sockaddr_un);
	if (style->display == SHOW_LAYOUT && style->layout->nr_bits)
		return value_layout__copy_size(style->layout);
	return style->max_count;
}

/* A string that ends at a NUL gets a byte to spare, so that one that fills its room may be cut. */
static void size_key(struct table_key *key, u32 text_share)
{
	const struct probe_arg *arg = &key->value.arg;
	u32 length = min(known_length(arg), (u64)FORMAT_MAX_STRING_SIZE - 1);

	if (!value_type__is_string(arg->type)) {
		key->size = sizeof(u64);
	} else if (value_type__is_counted(arg->type)) {
		key->size = length ? round_up(length + 1 + (u32)sizeof(u16), 8U) : COPY_SIZE;
		key->room = key->size - sizeof(u16);
	} else {
		key->size = length ? round_up(length + 2, 8U) : COPY_SIZE;
		if (is_c_string(arg) && !arg->style.is_of_task)
			key->size = min(key->size, text_share);
		key->room = key->size;
	}
}

static u32 append(struct aggregate_map *table, u32 size)
{
	table->key_size += size;
	return table->key_size - size;
}

void aggregate_map__lay_out(struct aggregate_map *table, const struct aggregate_opts *opts)
{
	bool has_symbols = false;
	u32 nr_texts = 0;

	array__for_each(key, &table->keys) {
		nr_texts += is_c_string(&key->value.arg) && !key->value.arg.style.is_of_task;
		has_symbols |= key->value.arg.style.display == SHOW_SYMBOL;
	}
	table->key_size = sizeof(struct key_head);
	table->steps_offset = opts->step ? append(table, sizeof(u64)) : 0;
	table->stack_offset = opts->by_stack ? append(table, sizeof(u64)) : 0;
	table->process_offset = has_symbols ? append(table, sizeof(struct key_process)) : 0;
	array__for_each(key, &table->keys) {
		size_key(key, nr_texts > 1 ? TEXT_TOTAL / nr_texts / 8 * 8 : TEXT_MAX);
		key->offset = append(table, key->size);
	}
}

void aggregate_map__release(struct aggregate_map *table)
{
	query_value__release(&table->value);
	array__for_each(key, &table->keys)
		query_value__release(&key->value);
	array__release(&table->keys);
}

void row_reader__begin(struct row_reader *reader)
{
	const struct aggregate_map *table = reader->table;
	struct aggregate *aggregate = reader->aggregate;

	probe_event__list_doubtful(reader->probe, &reader->doubtful);
	aggregate->is_doubtful = reader->doubtful.nr;
	aggregate->is_duration = table->value.arg.style.display == SHOW_DURATION;
	for (size_t i = 0; i < table->keys.nr; i++) {
		const struct table_key *key = &table->keys.v[i];

		if (!key->is_function)
			aggregate->columns[i] = &key->value.arg;
	}
}

void row_reader__release(struct row_reader *reader)
{
	strlist__release(&reader->doubtful);
}

/* Leaves the address of a site in the kernel in *PLACE. */
static const char *function_at(const struct row_reader *reader, u64 *place)
{
	bool is_user = reader->probe->is_user;
	u64 index = is_user ? *place / (TABLE_PAGE_BITS + 1) : ~*place >> TABLE_KERNEL_BUNDLE_SHIFT;
	u64 most_skipped = is_user ? 0 : arch__kprobe_entry_skip();

	if (index >= reader->bundles->nr)
		return NULL;
	if (!is_user)
		*place ^= index << TABLE_KERNEL_BUNDLE_SHIFT;
	for (u64 skip = 0; skip <= most_skipped; skip++) {
		array__for_each(item, &reader->bundles->v[index].sites) {
			const struct probe_site *site = *item;

			if (is_user ? !((site->file_off ^ *place) & TABLE_PAGE_BITS) :
				      site->kernel_addr + skip == *place)
				return site->function ?: site->label;
		}
	}
	return NULL;
}

static struct aggregate_key read_key(const struct row_reader *reader, const struct table_key *key,
				     char *data, struct aggregate_row *row)
{
	struct value_type type = key->value.arg.type;
	u16 copied;

	if (key->is_function) {
		row->function = reader->tracepoint ?: function_at(reader, (u64 *)data);
		row->is_doubtful = strlist__find_sorted(&reader->doubtful, row->function ?: "");
		return (struct aggregate_key){ data, sizeof(u64), false };
	}
	if (!value_type__is_string(type))
		return (struct aggregate_key){ data, type.size, false };
	if (!value_type__is_counted(type))
		return (struct aggregate_key){ data, key->room,
					       strnlen(data, key->room) + 1 >= key->room };
	memcpy(&copied, data + key->room, sizeof(copied));
	return (struct aggregate_key){ data, min((u32)copied, key->room), false };
}

static __int128 widen(const struct aggregate_map *table, u64 word)
{
	return aggregate_map__is_signed(table) ? (__int128)(s64)word : (__int128)word;
}

void row_reader__add(const struct row_reader *reader, const struct key_head *head,
		     const struct cell *cell, u64 count)
{
	const struct aggregate_map *table = reader->table;
	const struct stats_cell *stats = (const struct stats_cell *)cell;
	size_t keys_size = table->keys.nr * sizeof(struct aggregate_key);
	size_t parts_size = table->kind == AGGREGATE_STATS ? sizeof(stats->parts) : 0;
	struct aggregate_row *row = array__push(&reader->aggregate->rows);
	struct aggregate_key *keys = xzalloc(keys_size + table->key_size + parts_size);
	char *data = memcpy((char *)keys + keys_size, head, table->key_size);

	*row = (struct aggregate_row){
		.keys = keys,
		.time_ns = cell->first_ns,
		.no_value = head->failed >> table->keys.nr,
		.is_doubtful = reader->doubtful.nr,
		.bucket = head->bucket,
		.count = count,
		.sum = widen(table, cell->upper_sum) * ((__int128)1 << 32) +
		       (cell->sum - (cell->upper_sum << 32)),
	};
	for (size_t i = 0; i < table->keys.nr; i++) {
		const struct table_key *key = &table->keys.v[i];

		if (!(head->failed >> i & 1))
			keys[i] = read_key(reader, key, data + key->offset, row);
	}
	if (table->steps_offset)
		row->steps = widen(table, *(u64 *)(data + table->steps_offset));
	if (table->stack_offset)
		row->stack_id = *(u64 *)(data + table->stack_offset);
	if (table->process_offset)
		row->pid = (pid_t)((struct key_process *)(data + table->process_offset))->pid;
	if (parts_size) {
		row->least = ~stats->not_least;
		row->most = stats->most;
		row->parts = memcpy(data + table->key_size, stats->parts, parts_size);
	}
}

/* As loader/query/table-code.c does it. */
static void place_value(const struct aggregate_map *table, struct aggregate_row *row, u64 *parts)
{
	const struct aggregate_opts *opts = table->store->opts;
	bool is_negative = row->sum < 0;
	u64 magnitude = is_negative ? -row->sum : row->sum;
	int nr_bits = magnitude ? 64 - __builtin_clzll(magnitude) : 0;

	if (opts->step)
		row->steps = is_negative ? ~(~row->sum / opts->step) : row->sum / opts->step;
	if (opts->is_profile)
		row->bucket = (u64)row->sum >> 63;
	if (table->kind == AGGREGATE_HISTOGRAM && !opts->step)
		row->bucket = is_negative ? AGGREGATE_LAST_POSITIVE + 1 : nr_bits;
	if (table->kind != AGGREGATE_STATS)
		return;
	row->bucket = nr_bits + (is_negative ? AGGREGATE_LAST_POSITIVE : 0);
	row->least = row->most = magnitude;
	row->parts = parts;
	parts[(magnitude >> max(nr_bits - (AGGREGATE_PART_BITS + 1), 0)) % AGGREGATE_NR_PARTS] = 1;
}

struct aggregate_row *row_reader__add_hit(const struct row_reader *reader,
					  const struct aggregate_key *keys, const u64 *value)
{
	const struct aggregate_map *table = reader->table;
	size_t nr_parts = table->kind == AGGREGATE_STATS ? AGGREGATE_NR_PARTS : 0;
	size_t head_size = table->keys.nr * sizeof(*keys) + nr_parts * sizeof(u64),
	       size = head_size;
	struct aggregate_row *row = array__push(&reader->aggregate->rows);
	unsigned int spare_bits = value ? 64 - 8 * table->value.arg.type.size : 0;
	char *data;

	for (size_t i = 0; i < table->keys.nr; i++)
		size += keys[i].size;
	*row = (struct aggregate_row){ .keys = xzalloc(size ?: 1),
				       .no_value = !value && table->kind != AGGREGATE_COUNT,
				       .is_doubtful = reader->doubtful.nr,
				       .count = 1 };
	data = (char *)row->keys + head_size;
	for (size_t i = 0; i < table->keys.nr; data += keys[i++].size) {
		row->keys[i] = keys[i];
		if (keys[i].data)
			row->keys[i].data = memcpy(data, keys[i].data, keys[i].size);
	}
	if (value)
		row->sum = widen(table, *value << spare_bits) >> spare_bits;
	place_value(table, row, (u64 *)(row->keys + table->keys.nr));
	return row;
}

void aggregates__release(struct aggregates *aggregates)
{
	array__for_each(aggregate, aggregates) {
		array__for_each(row, &aggregate->rows)
			free(row->keys);
		array__release(&aggregate->rows);
	}
	array__release(aggregates);
}
