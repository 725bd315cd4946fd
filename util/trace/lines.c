// SPDX-License-Identifier: GPL-2.0-only
#include "trace/lines.h"

#include "base/text.h"
#include "loader/output/output-size.h"
#include "print/btf-value.h"
#include "print/text.h"
#include "print/value.h"
#include "trace/probe-fields.h"
#include "trace/tracepoint-fields.h"

/* The kernel pads BPF output so that it fills whole words, with its 32-bit size before it. */
#define MAX_PADDING 7

struct line_format {
	struct strbuf label;
	bool needs_mappings, is_printk;

	/* At most one of these. */
	struct probe_fields probe;
	struct tep_event *tracepoint;
	struct btf_value output;

	struct output_sizes output_sizes;
};

const char *short_event_name(const struct evsel *evsel)
{
	return text__after(evsel->name, "perf_bpf_probe:") ?: evsel->name;
}

static struct error *choose_fields(struct lines *lines, struct line_format *format,
				   const struct evsel *evsel, const struct bpf_loader *loader)
{
	struct btf_value *output = &format->output;
	const struct probe_event *probe;
	bool has_mask;

	probe = bpf_loader__probe_of(loader, evsel, &has_mask);
	if (probe) {
		probe_fields__init(&format->probe, probe, has_mask, lines->symbolizer);
		format->needs_mappings |= probe->is_user && format->probe.sites.nr;
		format->needs_mappings |= probe_event__has_symbols(probe);
	} else if (evsel->attr.type == PERF_TYPE_TRACEPOINT) {
		return tracepoint_formats__add(&lines->tracepoints, evsel, lines->symbolizer,
					       &format->tracepoint);
	} else if (!evsel__is_bpf_output(evsel)) {
		format->needs_mappings = true;
	} else {
		output_sizes__init(&format->output_sizes, loader);
		if (!bpf_loader__output_type(loader, evsel, &output->btf, &output->type_id))
			return NULL;
		output->size = max(btf__resolve_size(output->btf, output->type_id), 0LL);
		format->needs_mappings |= bpf_loader__has_struct(loader, BTF_VALUE_STACK);
	}
	return NULL;
}

struct error *lines__add_event(struct lines *lines, const struct evsel *evsel,
			       const struct bpf_loader *loader)
{
	struct line_format *format = array__push(&lines->formats);

	lines->tasks.json = lines->json;
	strbuf__addstr(&format->label, lines->json ? ",\"event\":" : " ");
	print__name(&format->label, lines->json ? evsel->name : short_event_name(evsel),
		    lines->json);
	strbuf__addstr(&format->label, lines->json ? ",\"fields\":{" : ":");
	format->needs_mappings = evsel->attr.sample_type & PERF_SAMPLE_CALLCHAIN;
	format->is_printk = streq(evsel->name, BPF_LOADER_PRINTK_EVENT);
	return choose_fields(lines, format, evsel, loader);
}

bool lines__need_mappings(const struct lines *lines)
{
	array__for_each(format, &lines->formats) {
		if (format->needs_mappings)
			return true;
	}
	return false;
}

static bool is_zero(const char *bytes, size_t size)
{
	return !size || (!*bytes && !memcmp(bytes, bytes + 1, size - 1));
}

/* Text that ends with a NUL, and then has nothing but zeros or what may be padding. */
static bool is_text(const char *data, size_t size)
{
	size_t len = strnlen(data, size);

	if (!len || len == size ||
	    (size - len > MAX_PADDING + 1 && !is_zero(data + len, size - len)))
		return false;
	for (size_t i = 0; i < len; i++) {
		if ((u8)data[i] < ' ' && !strchr("\t\n\r\033", data[i]))
			return false;
	}
	/*
	 * A small integer looks like one character and then zeros, and must not be taken for text.
	 */
	return len > 1 || size <= sizeof(u32);
}

/* Returns whether the line tells all of the SIZE bytes, but for the zeros at their end. */
static bool print_text(const struct lines *lines, const char *data, size_t size, struct strbuf *out)
{
	size_t len = strnlen(data, size), start;
	bool has_newline = len && data[len - 1] == '\n';

	if (lines->json)
		print__key(out, "text", true);
	else
		strbuf__addch(out, ' ');
	start = out->len;
	print__string(out, data, len - has_newline, lines->json);
	/* In JSON, a byte that is not UTF-8 reads like the text "\xNN". */
	if (lines->json && (has_newline || strstr(out->data + start, "\\\\x")))
		return false;
	/*
	 * The end of the printed line stands for a final newline. But a record that short may well
	 * be a number, so the text alone does not describe it.
	 */
	return is_zero(data + len, size - len) && !(has_newline && len <= sizeof(u32));
}

static void print_output(struct lines *lines, const struct line_format *format,
			 const struct sample *sample, struct strbuf *out)
{
	const struct btf_printer printer = { out, lines->json, lines->symbolizer, sample->time_ns,
					     &lines->below };
	struct btf_value value = format->output;
	const char *data = sample->raw;
	size_t size = sample->raw_size, written = size;
	__autofree char *copy = NULL;
	const char *key = "bytes";
	/* A ring buffer's record names no task, and is padded with zeros. */
	bool is_from_ring = sample->tid == UINT32_MAX;
	bool may_be_stale = !is_from_ring && !format->output_sizes.nr;
	bool is_told = false;

	if (!is_from_ring)
		written = output_sizes__written(&format->output_sizes, size);
	if (!format->is_printk && !is_zero(data + written, size - written)) {
		data = copy = xmemdup(data, size);
		memset(copy + written, 0, size - written);
	}
	if (value.size && size >= value.size && size <= value.size + MAX_PADDING) {
		value.data = data;
		btf_value__print_members(&value, &printer);
		is_told = is_zero(data + value.size, size - value.size) ||
			  (may_be_stale && !btf_value__is_open_ended(&value));
		key = "__bytes"; /* a member may be called "bytes" */
	} else if (format->is_printk || is_text(data, size)) {
		is_told = print_text(lines, data, size, out) || format->is_printk;
	}
	if (!is_told) {
		print__key(out, key, lines->json);
		print__bytes(out, data, size, lines->json);
	}
}

static void print_fields(struct lines *lines, const struct sample *sample,
			 const struct evsel *evsel, struct strbuf *out)
{
	const struct line_format *format = &lines->formats.v[evsel->index];
	const struct code_address at = { (pid_t)sample->pid, sample->time_ns, sample->ip, false };

	if (format->probe.reader.probe) {
		probe_fields__print(&format->probe, sample, lines->symbolizer, lines->json, out);
	} else if (format->tracepoint) {
		tracepoint_formats__print(lines->tracepoints, format->tracepoint, sample,
					  lines->json, out);
	} else if (evsel__is_bpf_output(evsel)) {
		print_output(lines, format, sample, out);
	} else {
		print__key(out, "at", lines->json);
		symbolizer__print(lines->symbolizer, at, lines->json, out);
	}
	if (evsel__period_varies(evsel)) {
		print__key(out, format->tracepoint ? "sample_period" : "period", lines->json);
		print__u64(out, sample->period);
	}
}

void lines__print(struct lines *lines, const struct sample *sample, const struct evsel *evsel,
		  struct strbuf *out)
{
	const struct code_address at = { .pid = (pid_t)sample->pid, .time_ns = sample->time_ns };
	const struct strbuf *label = &lines->formats.v[evsel->index].label;

	strbuf__truncate(&lines->below, 0);
	if (lines->json)
		strbuf__addch(out, '{');
	times__print(&lines->times, sample->time_ns, out);
	if (!lines->json)
		strbuf__addch(out, ' ');
	tasks__print(&lines->tasks, sample->pid, sample->tid, out);
	if (lines->json && sample->tid != UINT32_MAX) {
		strbuf__addstr(out, ",\"cpu\":");
		print__u64(out, sample->cpu);
	}
	strbuf__add(out, label->data, label->len);
	print_fields(lines, sample, evsel, out);
	strbuf__addstr(out, lines->json ? "}" : strbuf__str(&lines->below));
	if (evsel->attr.sample_type & PERF_SAMPLE_CALLCHAIN) {
		if (lines->json)
			print__key(out, "stack", true);
		symbolizer__print_stack(lines->symbolizer, at, sample->chain, sample->nr_chain,
					lines->json, out);
	}
	strbuf__addstr(out, lines->json ? "}\n" : "\n");
}

void lines__release(struct lines *lines)
{
	array__for_each(format, &lines->formats) {
		strbuf__release(&format->label);
		probe_fields__release(&format->probe);
		array__release(&format->output_sizes);
	}
	array__release(&lines->formats);
	tracepoint_formats__delete(take_ptr(lines->tracepoints));
	times__release(&lines->times);
	tasks__release(&lines->tasks);
	strbuf__release(&lines->below);
}
