// SPDX-License-Identifier: GPL-2.0-only
#include "loader/fixup/tracepoint-copy.h"

#include "arch/regs.h"
#include "base/text.h"
#include "kernel/event-format.h"

void tracepoint_layout__parse(struct tracepoint_layout *layout, const char *text)
{
	__cleanup(event_format__release) struct event_format format = { 0 };

	event_format__parse(&format, text);
	layout->is_syscall = format.is_syscall;
	array__for_each(field, &format.fields) {
		bool is_relative = text__after(field->type, "__rel_loc ");

		if (is_relative || text__after(field->type, "__data_loc "))
			array__add(&layout->links, { field->offset, is_relative });
		layout->fixed_size = max(layout->fixed_size, field->offset + field->size);
	}
}

void tracepoint_layout__add_texts(struct tracepoint_layout *layout, const char *text)
{
	__cleanup(event_format__release) struct event_format format = { 0 };
	const char *end = strstr(text, "\nprint fmt:");
	STRBUF(fields);

	if (!layout->is_syscall || layout->links.nr || !end)
		return;
	event_format__parse(&format, text);
	array__for_each(field, &format.fields) {
		if (!event_format__is_text_arg(&format, field))
			continue;
		strbuf__addf(
			&fields,
			"\tfield:__data_loc char[] __%s_val;\toffset:%u;\tsize:4;\tsigned:0;\n",
			field->name, tracepoint_layout__text_field(layout, layout->texts.nr));
		array__add(&layout->texts, field->offset);
	}
	layout->format = xasprintf("%.*s%s%s", (int)(end - text), text, strbuf__str(&fields), end);
}

void tracepoint_layout__release(struct tracepoint_layout *layout)
{
	array__release(&layout->links);
	array__release(&layout->texts);
	free(take_ptr(layout->format));
}

const char *tracepoint_layout__obstacle(const struct tracepoint_layout *layout, const char *name)
{
	if (text__after(name, "sched:sched_stat_") || text__after(name, "sched:sched_wak"))
		return "the kernel's samples of it also go to the task that they are about";
	if (layout->is_syscall && layout->links.nr)
		return "the kernel shows programs only a part of its record";
	return NULL;
}

void tracepoint_copy__ask_for_caller(struct perf_event_attr *attr)
{
	attr->sample_type |= PERF_SAMPLE_REGS_USER;
	attr->sample_regs_user |= arch__perf_reg_bit(arch__ip_reg());
	/* Those frames would count towards the limit on the chain. */
	attr->exclude_callchain_kernel = 1;
}

void tracepoint_copy__move_to_caller(struct sample *sample, const struct perf_event_attr *attr)
{
	size_t first = 0;

	if (!sample__user_reg(sample, attr, arch__ip_reg(), &sample->ip))
		return;
	sample->misc = (sample->misc & ~PERF_RECORD_MISC_CPUMODE_MASK) | PERF_RECORD_MISC_USER;
	while (first < sample->nr_chain && sample->chain[first] != (u64)PERF_CONTEXT_USER)
		first++;
	sample->nr_chain -= first;
	if (sample->nr_chain)
		sample->chain += first;
}
