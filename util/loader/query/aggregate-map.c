// SPDX-License-Identifier: GPL-2.0-only
#include "loader/query/aggregate-map.h"

#include <bpf/bpf.h>
#include <inttypes.h>

#include "arch/regs.h"
#include "kernel/cpus.h"
#include "kernel/map-access.h"
#include "kernel/procfs.h"
#include "loader/codegen/hit-code.h"

/* The room that the strings of a key share, and the most that one gets. */
#define TEXT_TOTAL 224U
#define TEXT_MAX 192U
#define PAGE_BITS 0xfff
/* The bits of a kernel address from this one up are all set. */
#define KERNEL_BUNDLE_SHIFT 48

/* The sum of the values' upper halves tells how often the sum has wrapped around. */
struct cell {
	u64 count, sum, upper_sum;
};

/* The fields follow, each in a word or as a string. */
struct key_head {
	u32 failed; /* a bit for each field, and then one for the value */
	u32 bucket;
};

#define VALUE FETCH_RESULT

static int cell_slot(const struct aggregate_map *table)
{
	return -(int)(table->fetch_stack + sizeof(struct cell));
}

static bool is_signed(const struct aggregate_map *table)
{
	return table->value.arg.type.kind == VALUE_SIGNED;
}

static bool is_text(const struct table_key *key)
{
	return value_type__is_string(key->value.arg.type);
}

bool aggregate_map__is_by_function(const struct aggregate_map *table)
{
	array__for_each(key, &table->keys) {
		if (key->is_function)
			return true;
	}
	return false;
}

void aggregate_map__lay_out(struct aggregate_map *table, const struct probe_event *event)
{
	u32 nr_texts = 0;

	array__for_each(key, &table->keys)
		nr_texts += is_text(key) && !key->value.arg.style.is_of_task;
	table->fetch_stack = probe_event__fetch_stack(event);
	table->key_size = sizeof(struct key_head);
	array__for_each(key, &table->keys) {
		if (!is_text(key))
			key->size = sizeof(u64);
		else if (key->value.arg.style.is_of_task)
			key->size = TASK_COMM_LEN + 8;
		else
			key->size = min(TEXT_MAX, TEXT_TOTAL / nr_texts / 8 * 8);
		table->key_size += key->size;
	}
}

u32 aggregate_map__stack_size(const struct aggregate_map *table)
{
	return table->key_size - cell_slot(table);
}

struct error *aggregate_map__create(struct aggregate_map *table)
{
	u32 nr_rows = table->keys.nr ? AGGREGATE_MAX_ROWS : 128;

	/* The map is preallocated, since an allocation can fail where a probe runs. */
	table->fd = bpf_map_create(table->keys.nr ? BPF_MAP_TYPE_HASH : BPF_MAP_TYPE_PERCPU_HASH,
				   "perf_bpf_table", table->key_size, sizeof(struct cell), nr_rows,
				   NULL);
	return table->fd < 0 ? error__errno("cannot create a map to count in") : NULL;
}

void aggregate_map__release(struct aggregate_map *table)
{
	closep(&table->fd);
	query_value__release(&table->value);
	array__for_each(key, &table->keys)
		query_value__release(&key->value);
	array__release(&table->keys);
}

static int key_slot(const struct aggregate_map *table)
{
	return cell_slot(table) - (int)table->key_size;
}

/* Ends the code for one field: if it jumped to FAILED, this sets its bit. */
static void emit_failure(struct insns *code, const struct aggregate_map *table, size_t bit,
			 struct label *failed)
{
	struct label done = { 0 };

	if (!failed->last)
		return;
	emit_jump(code, &done);
	label__bind(failed, code);
	emit_const(code, VALUE, 0);
	emit_load(code, 4, R1, FP, key_slot(table));
	emit_alu_imm(code, BPF_OR, R1, 1 << bit);
	emit_store(code, 4, FP, key_slot(table), R1);
	label__bind(&done, code);
}

/*
 * A site is known by its bundle, and by its address in the kernel or else by its place in a page,
 * which ASLR does not change.
 */
static void emit_function(const struct wrapping *wrapping, struct insns *code)
{
	emit_site_address(code, &wrapping->env);
	if (!wrapping->env.probe->is_user) {
		emit_const(code, R1, (s64)((u64)wrapping->bundle_index << KERNEL_BUNDLE_SHIFT));
		emit_alu(code, BPF_XOR, VALUE, R1);
		return;
	}
	emit_alu_imm(code, BPF_AND, VALUE, PAGE_BITS);
	emit_alu_imm(code, BPF_OR, VALUE, (s32)wrapping->bundle_index * (PAGE_BITS + 1));
}

/* The last byte of a counted string's room holds the size of its copy. */
static void emit_key(const struct wrapping *wrapping, struct insns *code,
		     const struct table_key *key, int at, struct label *failed)
{
	const struct probe_event *probe = wrapping->env.probe;
	bool is_counted = value_type__is_counted(key->value.arg.type);

	if (key->is_function && probe->is_tracepoint)
		return;
	if (is_text(key)) {
		emit_hit_copy(wrapping, code, query_value__index(&key->value, probe), at,
			      key->size - is_counted, failed);
		if (is_counted)
			emit_store(code, 1, FP, at + (int)key->size - 1, R0);
		return;
	}
	if (key->is_function)
		emit_function(wrapping, code);
	else
		emit_hit_value(wrapping, code, query_value__index(&key->value, probe), failed);
	emit_store(code, 8, FP, at, VALUE);
}

static void emit_keys(const struct wrapping *wrapping, struct insns *code,
		      const struct aggregate_map *table)
{
	int at = key_slot(table) + (int)sizeof(struct key_head);

	for (size_t i = 0; i < table->keys.nr; i++) {
		struct label failed = { 0 };

		emit_key(wrapping, code, &table->keys.v[i], at, &failed);
		emit_failure(code, table, i, &failed);
		at += (int)table->keys.v[i].size;
	}
}

/* The number of bits in the value, found without a branch. */
static void emit_bucket(struct insns *code, const struct aggregate_map *table)
{
	emit_const(code, R0, 0);
	emit_alu(code, BPF_MOV, R1, VALUE);
	for (s32 shift = 32; shift; shift /= 2) {
		emit_alu(code, BPF_MOV, R2, R1);
		emit_alu_imm(code, BPF_RSH, R2, shift);
		emit_alu_imm(code, BPF_NEG, R2, 0);
		emit_alu_imm(code, BPF_RSH, R2, 63);
		emit_alu_imm(code, BPF_MUL, R2, shift);
		emit_alu(code, BPF_RSH, R1, R2);
		emit_alu(code, BPF_ADD, R0, R2);
	}
	emit_alu(code, BPF_ADD, R0, R1);
	if (is_signed(table)) {
		emit(code, BPF_JMP | BPF_JSGE | BPF_K, VALUE, R0, 1, 0);
		emit_const(code, R0, AGGREGATE_NEGATIVE_BUCKET);
	}
	emit_store(code, 4, FP, key_slot(table) + (int)offsetof(struct key_head, bucket), R0);
}

static void emit_map_call(struct insns *code, const struct aggregate_map *table,
			  enum bpf_func_id helper)
{
	emit_map(code, R1, table->fd);
	emit_sum(code, R2, FP, key_slot(table));
	emit_call(code, helper);
}

/* Leaves the value where the unwinder looks for it; -1 if it could not be read. */
static void emit_weight(struct insns *code, const struct aggregate_map *table)
{
	struct label was_read = { 0 };

	emit_load(code, 4, R1, FP, key_slot(table));
	emit_jump_if(code, BPF_JEQ, R1, 0, &was_read);
	emit_const(code, VALUE, -1);
	label__bind(&was_read, code);
	emit_store(code, 8, FP, cell_slot(table), VALUE);
	emit_call(code, BPF_FUNC_get_current_pid_tgid);
	emit_store(code, 4, FP, cell_slot(table) + 8, R0);
	emit_call(code, BPF_FUNC_get_smp_processor_id);
	emit_store(code, 4, FP, cell_slot(table) + 12, R0);
	emit_map(code, R1, table->weights_fd);
	emit_sum(code, R2, FP, cell_slot(table) + 8);
	emit_sum(code, R3, FP, cell_slot(table));
	emit_const(code, R4, BPF_ANY);
	emit_call(code, BPF_FUNC_map_update_elem);
}

void emit_table_update(const struct wrapping *wrapping, struct insns *code,
		       const struct aggregate_map *table)
{
	struct label failed = { 0 }, found = { 0 }, added = { 0 }, done = { 0 };

	for (int at = key_slot(table); at < cell_slot(table) + (int)sizeof(struct cell); at += 8)
		emit_store_imm(code, 8, FP, at, 0);
	emit_keys(wrapping, code, table);
	if (table->kind != AGGREGATE_COUNT)
		emit_hit_value(wrapping, code,
			       query_value__index(&table->value, wrapping->env.probe), &failed);
	if (table->kind == AGGREGATE_HISTOGRAM)
		emit_bucket(code, table);
	emit_failure(code, table, table->keys.nr, &failed);

	emit_map_call(code, table, BPF_FUNC_map_lookup_elem);
	emit_jump_if(code, BPF_JNE, R0, 0, &found);
	emit_sum(code, R3, FP, cell_slot(table));
	emit_const(code, R4, BPF_NOEXIST);
	emit_map_call(code, table, BPF_FUNC_map_update_elem);
	emit_map_call(code, table, BPF_FUNC_map_lookup_elem);
	emit_jump_if(code, BPF_JNE, R0, 0, &found);
	emit_rare_count(code, wrapping->state, wrapping->counters,
			offsetof(struct counters, no_room));
	emit_jump(code, &done);
	label__bind(&found, code);
	emit_increment(code, R0, offsetof(struct cell, count));
	if (table->kind != AGGREGATE_COUNT) {
		emit(code, BPF_STX | BPF_ATOMIC | BPF_DW, R0, VALUE, offsetof(struct cell, sum),
		     BPF_ADD);
		emit_alu(code, BPF_MOV, R1, VALUE);
		emit_alu_imm(code, is_signed(table) ? BPF_ARSH : BPF_RSH, R1, 32);
		emit_jump_if(code, BPF_JEQ, R1, 0, &added);
		emit(code, BPF_STX | BPF_ATOMIC | BPF_DW, R0, R1, offsetof(struct cell, upper_sum),
		     BPF_ADD);
		label__bind(&added, code);
	}
	label__bind(&done, code);
	if (table->by_stack && table->kind == AGGREGATE_SUM)
		emit_weight(code, table);
}

/* Takes what emit_function() made, and leaves the address of a site in the kernel in *PLACE. */
static const char *function_at(const struct probe_event *probe, const struct bundles *bundles,
			       u64 *place)
{
	u64 index = probe->is_user ? *place / (PAGE_BITS + 1) : ~*place >> KERNEL_BUNDLE_SHIFT;
	u64 most_skipped = probe->is_user ? 0 : arch__kprobe_entry_skip();

	if (index >= bundles->nr)
		return NULL;
	if (!probe->is_user)
		*place ^= index << KERNEL_BUNDLE_SHIFT;
	for (u64 skip = 0; skip <= most_skipped; skip++) {
		array__for_each(item, &bundles->v[index].sites) {
			const struct probe_site *site = *item;

			if (probe->is_user ? !((site->file_off ^ *place) & PAGE_BITS) :
					     site->kernel_addr + skip == *place)
				return site->function ?: site->label;
		}
	}
	return NULL;
}

struct row_reader {
	const struct aggregate_map *table;
	const struct probe_event *probe;
	const struct bundles *bundles;
	const char *name;
	struct strlist doubtful; /* sorted */
};

static char *key_text(const struct row_reader *reader, const struct table_key *key,
		      const char *data)
{
	const struct value_style *style = &key->value.arg.style;
	const char *function = reader->name, *name;
	struct value_type type = key->value.arg.type;
	u32 size = key->size, copied = (u8)data[size - 1];
	u64 number;

	if (value_type__is_counted(type))
		return xasprintf("%.*s%s", (int)copied - !!copied, data,
				 copied && data[copied - 1] ? "..." : "");
	/* A string that fills its room may be longer. All that start alike then share a row. */
	if (value_type__is_string(type))
		return xasprintf("%.*s%s", (int)size, data,
				 strnlen(data, size) + 1 < size ? "" : "...");
	memcpy(&number, data, sizeof(number));
	if (key->is_function && !reader->probe->is_tracepoint)
		function = function_at(reader->probe, reader->bundles, &number);
	if (key->is_function)
		return function ? xstrdup(function) : xasprintf("0x%" PRIx64, number);
	name = value_style__name(style, number, type.size);
	if (name)
		return xstrdup(name);
	if (style->is_number && type.kind != VALUE_SIGNED)
		return xasprintf("%" PRIu64, number);
	if (type.kind == VALUE_SIGNED)
		return xasprintf("%" PRId64, (s64)number);
	/*
	 * The probe layer gives every unsigned value a hexadecimal type, but people read sizes in
	 * decimal. So only a value as large as an address is shown in hexadecimal.
	 */
	if (type.kind == VALUE_HEX && number >> 40)
		return xasprintf("0x%" PRIx64, number);
	return xasprintf("%" PRIu64, number);
}

static void read_row(const struct row_reader *reader, const char *key, struct aggregate_row *row)
{
	const struct aggregate_map *table = reader->table;
	const char *data = key + sizeof(struct key_head);
	struct key_head head;

	memcpy(&head, key, sizeof(head));
	row->is_doubtful = reader->doubtful.nr;
	row->bucket = head.bucket;
	row->no_value = head.failed >> table->keys.nr;
	for (size_t i = 0; i < table->keys.nr; i++) {
		__autofree char *text = key_text(reader, &table->keys.v[i], data);

		strlist__add(&row->keys, head.failed >> i & 1 ? "(fault)" : text);
		if (table->keys.v[i].is_function && !(head.failed >> i & 1))
			row->is_doubtful = strlist__find_sorted(&reader->doubtful, text);
		row->unread_keys |= head.failed & 1U << i;
		if (!is_text(&table->keys.v[i]) && *text && !text[strspn(text, "-0123456789")])
			row->decimal_keys |= 1U << i;
		data += table->keys.v[i].size;
	}
}

static __int128 whole_sum(const struct cell *cell, bool has_sign)
{
	__int128 upper = has_sign ? (__int128)(s64)cell->upper_sum : (__int128)cell->upper_sum;

	return upper * ((__int128)1 << 32) + (cell->sum - (cell->upper_sum << 32));
}

void aggregate_map__read(const struct aggregate_map *table, const struct probe_event *probe,
			 const struct bundles *bundles, const char *name,
			 struct aggregate *aggregate)
{
	struct row_reader reader = { table, probe, bundles, name, { 0 } };
	size_t nr_cells = table->keys.nr ? 1 : cpus__nr_possible();
	__autofree struct cell *cells = xcalloc(nr_cells, sizeof(*cells));
	__autofree char *key = xzalloc(table->key_size);
	MAP_ACCESS(access);

	probe_event__list_doubtful(probe, &reader.doubtful);
	aggregate->is_doubtful = reader.doubtful.nr;
	aggregate->is_signed = is_signed(table);
	aggregate->is_duration = table->value.arg.style.display == SHOW_DURATION;
	for (const char *last = NULL; bpf_map_get_next_key(table->fd, last, key) == 0; last = key) {
		struct aggregate_row *row;

		map_access__prepare(&access);
		if (bpf_map_lookup_elem(table->fd, key, cells) < 0)
			break;
		row = array__push(&aggregate->rows);
		read_row(&reader, key, row);
		for (size_t i = 0; i < nr_cells; i++) {
			row->count += cells[i].count;
			row->sum += whole_sum(&cells[i], aggregate->is_signed);
		}
	}
	if (errno != ENOENT)
		error__defer(error__errno("cannot read the table of %s", name));
	strlist__release(&reader.doubtful);
}

void aggregate__release(struct aggregate *aggregate)
{
	array__for_each(row, &aggregate->rows)
		strlist__release(&row->keys);
	array__release(&aggregate->rows);
}
