// SPDX-License-Identifier: GPL-2.0-only
#include "trace/probe-fields.h"

#include "base/text.h"
#include "loader/codegen/bundle.h"
#include "print/text.h"
#include "print/value.h"

struct site_name {
	u64 where; /* a file offset, or a kernel address */
	u8 rank;
	const char *function;
};

static int compare_sites(const void *a, const void *b)
{
	const struct site_name *x = a, *y = b;

	return compare(x->where, y->where) ?: compare(x->rank, y->rank);
}

static bool needs_function(const struct probe_event *probe)
{
	if (probe->has_other_ends)
		return false;
	array__for_each(arg, &probe->args) {
		if (streq(arg->name, "func"))
			return false;
	}
	array__for_each(site, &probe->sites) {
		if (!streq(site->function ?: "", probe->sites.v[0].function ?: ""))
			return true;
	}
	return false;
}

static void list_sites(struct probe_fields *fields)
{
	const struct probe_event *probe = fields->reader.probe;
	__autofree u32 *ranks = sites__rank(probe);

	for (size_t i = 0; i < probe->sites.nr; i++) {
		const struct probe_site *site = &probe->sites.v[i];

		array__add(&fields->sites,
			   (struct site_name){ probe->is_user ? site->file_off : site->kernel_addr,
					       (u8)ranks[i], site->function });
		fields->has_ranks |= ranks[i] > 0;
	}
	array__sort(&fields->sites, compare_sites);
}

void probe_fields__init(struct probe_fields *fields, const struct probe_event *probe, bool has_mask,
			struct symbolizer *symbolizer)
{
	*fields = (struct probe_fields){ 0 };
	format_reader__init(&fields->reader, probe, has_mask);
	if (needs_function(probe))
		list_sites(fields);
	for (size_t i = 0; i < fields->reader.nr_fields; i++)
		array__add(&fields->printers, field_printer__new(&probe->args.v[i], symbolizer));
}

void probe_fields__release(struct probe_fields *fields)
{
	array__release(&fields->sites);
	field_printers__release(&fields->printers);
}

/* The site's name comes first, since an inlined instance lies in another function's symbol. */
static void print_function(const struct probe_fields *fields, const struct sample *sample,
			   const struct value_printer *printer)
{
	struct symbolizer *symbolizer = printer->symbolizer;
	bool json = printer->notation == NOTATION_JSON;
	const struct code_address at = {
		.pid = (pid_t)sample->pid,
		.time_ns = sample->time_ns,
		.addr = print__load((const char *)sample->raw + FORMAT_ADDRESS_OFFSET, 8, false),
	};
	const struct site_name *site = NULL;
	struct site_name key = { .where = at.addr };
	const char *name;

	if (fields->has_ranks)
		key.rank = ((const u8 *)sample->raw)[FORMAT_RANK_OFFSET];
	if (!fields->reader.probe->is_user || symbolizer__file_offset(symbolizer, at, &key.where))
		site = bsearch(&key, fields->sites.v, fields->sites.nr, sizeof(key), compare_sites);
	name = site && site->function ? site->function : symbolizer__name(symbolizer, at).function;
	print__key(printer->out, "func", json);
	if (name)
		print__name(printer->out, name, json);
	else
		value_printer__print_fault(printer);
}

void print__field(const struct value_printer *printer, const char *name,
		  const struct probe_arg *arg, struct field_printer *own, const void *data,
		  u32 size)
{
	bool json = printer->notation == NOTATION_JSON;

	print__key(printer->out, name, json);
	if (data && own && !json && field_printer__print(own, data, size, printer->out))
		return;
	if (!data) {
		value_printer__print_fault(printer);
	} else if (value_printer__print(printer, arg->type, &arg->style, data, size) && json) {
		__autofree char *key = xasprintf("%s__cut", name);

		print__key(printer->out, key, true);
		strbuf__addstr(printer->out, "true");
	}
}

static void print_field(const struct probe_fields *fields, size_t index,
			const struct sample *sample, const struct value_printer *printer)
{
	const struct format_reader *reader = &fields->reader;
	const struct probe_arg *arg = &reader->probe->args.v[index];
	u32 size = 0;
	const void *data =
		format_reader__field(reader, index, sample->raw, sample->raw_size, &size);

	print__field(printer, arg->name, arg, fields->printers.v[index], data, size);
}

void probe_fields__print(const struct probe_fields *fields, const struct sample *sample,
			 struct symbolizer *symbolizer, bool json, struct strbuf *out)
{
	const struct value_printer printer = { out, json ? NOTATION_JSON : NOTATION_TEXT,
					       symbolizer, (pid_t)sample->pid, sample->time_ns };

	if (sample->raw_size < fields->reader.fixed_size)
		return;
	if (fields->sites.nr)
		print_function(fields, sample, &printer);
	for (size_t i = 0; i < fields->reader.nr_fields; i++)
		print_field(fields, i, sample, &printer);
}
