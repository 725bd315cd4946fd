// SPDX-License-Identifier: GPL-2.0-only
#include "loader/query/open-query.h"

#include <bpf/bpf.h>
#include <sys/mman.h>

#include "loader/codegen/frame.h"
#include "loader/codegen/hit-code.h"
#include "loader/codegen/wrapper.h"
#include "probe/syntax/parse.h"

#define MEMORY R7

/* The reader's memory has the size of each output, or 0 if it failed; their data; and the record.
 */
struct reader_output {
	const struct probe_arg *arg; /* NULL if it is left out */
	size_t index;                /* among the event's arguments */
	u32 offset, room;
};

static struct error *bind_value(struct open_query *query, const struct query_subject *subject,
				const char *text)
{
	struct query_value *value = array__push(&query->values);
	EXPR(expr);

	if (!text)
		return NULL;
	TRY(expr__parse(text, &expr));
	return query_subject__bind(subject, expr, USE_NUMBER, value);
}

struct error *open_query__bind(const struct query_subject *subject, enum span_kind kind,
			       const struct strlist *fields, const struct aggregate_map *table,
			       struct open_query **result)
{
	static const char *const texts[OPEN_FIRST_FIELD] = { "$duration", "$pid", "$tid", "$cpu",
							     "$comm" };
	struct open_query *query = *result = xzalloc(sizeof(*query));
	enum open_value last = fields ? OPEN_COMM : OPEN_AGE;

	query->kind = kind;
	query->prog_fd = query->map_fd = -1;
	array__for_each(key, &table->keys) {
		if (key->is_function)
			return error__hint(
				error__new(EINVAL, "--outstanding cannot count by 'func'"),
				"--by stack starts with the function");
		if (key->value.arg.style.display == SHOW_SYMBOL)
			last = OPEN_PID;
	}
	for (enum open_value i = 0; i < OPEN_FIRST_FIELD; i++)
		TRY(bind_value(query, subject, i <= last ? texts[i] : NULL));
	for (size_t i = 0; fields && i < fields->nr; i++)
		TRY(bind_value(query, subject, fields->v[i]));
	return NULL;
}

void open_query__delete(struct open_query *query)
{
	if (!query)
		return;
	array__for_each(value, &query->values)
		query_value__release(value);
	array__release(&query->values);
	array__release(&query->outputs);
	if (query->memory)
		munmap(query->memory, query->memory_size);
	closep(&query->prog_fd);
	closep(&query->map_fd);
	free(query);
}

bool open_query__has_symbols(const struct open_query *query)
{
	array__for_each(value, &query->values) {
		if (value->arg.style.display == SHOW_SYMBOL)
			return true;
	}
	return false;
}

/* What the starts keep is the same for all the sites that have it. */
static const struct fetch *first_fetch(const struct probe_event *event, size_t arg)
{
	array__for_each(site, &event->sites) {
		if (site->fetches[arg].ops.nr)
			return &site->fetches[arg];
	}
	return &event->sites.v[0].fetches[arg];
}

static bool needs_end(const struct open_query *query, const struct probe_event *event, size_t arg)
{
	const struct fetch *fetch = first_fetch(event, arg);

	array__for_each(op, &fetch->ops) {
		bool is_saved = op->code == FETCH_SAVED || op->code == FETCH_DURATION;
		bool only_computes =
			op->code == FETCH_CONST || op->code == FETCH_PICK ||
			(op->code >= FETCH_NEG && !(op->code == FETCH_TEXT_LENGTH && op->value));

		if (is_saved ? op->size != query->kind : !only_computes)
			return true;
	}
	return event->args.v[arg].type.kind == VALUE_USER_STRING;
}

static struct error *check_arg(const struct open_query *query, const struct probe_event *event,
			       size_t arg)
{
	struct error *err;

	if (!needs_end(query, event, arg))
		return NULL;
	err = error__new(EINVAL,
			 "'%s' needs the %s, but --outstanding reports those that have none",
			 event->args.v[arg].text,
			 query->kind == SPAN_CALL ? "return of the call" : "end of the span");
	if (query->kind == SPAN_CALL)
		return err;
	return error__hint(
		err, "from_NAME is the start's NAME; or list it after --from, under a new name");
}

static void add_output(struct open_query *query, const struct query_value *value,
		       const struct probe_event *event)
{
	struct reader_output *output = array__push(&query->outputs);

	if (!value->arg.text)
		return;
	output->index = query_value__index(value, event);
	output->arg = &value->arg;
	output->room = value_type__is_string(value->arg.type) ?
			       max(probe_arg__room_in_span(&value->arg), SPAN_STRING_SIZE) :
			       sizeof(u64);
}

struct error *open_query__set_event(struct open_query *query, const struct filter *filter,
				    const struct aggregate_map *table,
				    const struct probe_event *event)
{
	__autofree bool *is_tested = xcalloc(event->args.nr, sizeof(*is_tested));

	filter__mark_args(filter, event, is_tested);
	for (size_t i = 0; i < event->args.nr; i++)
		TRY(is_tested[i] ? check_arg(query, event, i) : NULL);
	array__for_each(value, &query->values)
		add_output(query, value, event);
	/* A line leaves out what a return probe lists but only its return has, such as $retval. */
	array__for_each(output, &query->outputs) {
		if (output->arg && needs_end(query, event, output->index))
			*output = (struct reader_output){ 0 };
	}
	array__for_each(key, &table->keys)
		add_output(query, &key->value, event);
	add_output(query, &table->value, event);

	query->record_offset = query->outputs.nr * sizeof(u64);
	array__for_each(output, &query->outputs) {
		TRY(output->arg ? check_arg(query, event, output->index) : NULL);
		output->offset = query->record_offset;
		query->record_offset += output->room;
	}
	return NULL;
}

static void emit_output(const struct wrapping *reader, struct insns *code,
			const struct reader_output *output, int size_offset)
{
	struct label failed = { 0 };

	emit_store_imm(code, 8, MEMORY, size_offset, 0);
	if (value_type__is_string(output->arg->type)) {
		emit_hit_copy(reader, code, output->index, MEMORY, (int)output->offset,
			      output->room, &failed);
	} else {
		emit_hit_value(reader, code, output->index, &failed);
		emit_sum(code, R1, MEMORY, output->offset);
		emit_store(code, 8, R1, 0, FETCH_RESULT);
		emit_const(code, R0, output->arg->type.size);
	}
	emit_store(code, 8, MEMORY, size_offset, R0);
	label__bind(&failed, code);
}

/* Returns 1, with the outputs in place, if the filter keeps the span. */
static void emit_reader(const struct open_query *query, const struct wrapping *reader,
			const struct filter *filter, const struct glob_maps *globs,
			struct insns *code)
{
	struct label dropped = { 0 };

	emit_alu(code, BPF_MOV, FRAME_CTX, R1);
	emit_map_value(code, MEMORY, query->map_fd);
	emit_sum(code, R1, MEMORY, query->record_offset);
	emit_store(code, 8, FP, wrapping__span_slot(reader, query->kind), R1);
	emit_store_imm(code, 8, FP, wrapping__slot(reader, FRAME_FAILED), 0);
	if (filter)
		emit_filter(reader, code, filter, globs, &dropped);
	for (size_t i = 0; i < query->outputs.nr; i++) {
		if (query->outputs.v[i].arg)
			emit_output(reader, code, &query->outputs.v[i], (int)(i * sizeof(u64)));
	}
	emit_return(code, 1);
	if (label__bind(&dropped, code))
		emit_return(code, 0);
}

static struct error *create_memory(struct open_query *query, const struct span_store *store)
{
	void *memory;

	query->memory_size = query->record_offset + span_store__record_size(store);
	TRY(state__create_map("perf_bpf_open", query->memory_size, &query->map_fd));
	memory = mmap(NULL, query->memory_size, PROT_READ | PROT_WRITE, MAP_SHARED, query->map_fd,
		      0);
	if (memory == MAP_FAILED)
		return error__errno("cannot map the memory for reading open spans");
	query->memory = memory;
	return NULL;
}

struct error *open_query__load(struct open_query *query, const struct wrapping *end,
			       const struct span_store *store, const struct filter *filter,
			       const struct glob_maps *globs)
{
	struct probe_event event = *end->env.probe;
	__autofree struct fetch *fetches = xcalloc(event.args.nr, sizeof(*fetches));
	struct probe_site site = { .fetches = fetches };
	struct wrapping reader = {
		.state = end->state,
		.counters = end->counters,
		.env = { .probe = &event, .support = end->env.support },
		.by_name = end->by_name,
		.query.is_body = true,
		.scratch = filter__stack_size(filter, end->env.probe),
	};
	__autoarray struct insns code = { 0 };

	/* The reader has one site, which borrows its fetches. */
	for (size_t i = 0; i < event.args.nr; i++)
		fetches[i] = *first_fetch(end->env.probe, i);
	event.sites.v = &site;
	event.sites.nr = 1;
	reader.stores[query->kind] = store;
	wrapping__place(&reader);

	TRY(create_memory(query, store));
	emit_reader(query, &reader, filter, globs, &code);
	if (code.overflow)
		return error__new(E2BIG, "its filter and fields need too much code");
	query->prog_fd = bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, "perf_bpf_open", "GPL", code.v,
				       code.nr, NULL);
	return query->prog_fd < 0 ? error__errno("cannot load the reader of open spans") : NULL;
}

struct reading {
	const struct open_query *query;
	u64 now_ns, nr_open;
	struct open_spans *spans;
	struct error *err;
};

static struct aggregate_key *copy_outputs(const struct open_query *query)
{
	const u64 *sizes = (const u64 *)query->memory;
	size_t nr = query->outputs.nr, total = nr * sizeof(struct aggregate_key);
	struct aggregate_key *values;
	char *data;

	for (size_t i = 0; i < nr; i++)
		total += sizes[i];
	values = xzalloc(total);
	data = (char *)(values + nr);
	for (size_t i = 0; i < nr; data += sizes[i++]) {
		if (!sizes[i])
			continue;
		values[i].data = memcpy(data, query->memory + query->outputs.v[i].offset, sizes[i]);
		values[i].size = sizes[i];
	}
	return values;
}

static void read_span(const struct span_store *store, const struct span_record *record, void *arg)
{
	struct reading *reading = arg;
	const struct open_query *query = reading->query;
	struct span_record *copy = (void *)(query->memory + query->record_offset);
	LIBBPF_OPTS(bpf_test_run_opts, run);

	if (reading->err || record->is_inherited || record->time > reading->now_ns)
		return;
	reading->nr_open++;
	memcpy(copy, record, span_store__record_size(store));
	copy->duration = reading->now_ns - record->time;
	if (bpf_prog_test_run_opts(query->prog_fd, &run) < 0)
		reading->err = error__errno("cannot run the reader of open spans");
	else if (run.retval)
		array__add(&reading->spans->list,
			   { record->time, record->stack_id, copy_outputs(query) });
}

struct error *open_query__read(const struct open_query *query, const struct span_store *store,
			       u64 now_ns, struct open_spans *spans, u64 *nr_open)
{
	struct reading reading = { .query = query, .now_ns = now_ns, .spans = spans };
	struct error *err = span_store__read(store, read_span, &reading);

	array__for_each(output, &query->outputs)
		array__add(&spans->columns, output->arg);
	*nr_open = reading.nr_open;
	error__keep_first(&err, reading.err);
	return err;
}

void open_spans__release(struct open_spans *spans)
{
	array__for_each(span, &spans->list)
		free(span->values);
	array__release(&spans->list);
	array__release(&spans->columns);
}
