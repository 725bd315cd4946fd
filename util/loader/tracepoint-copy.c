// SPDX-License-Identifier: GPL-2.0-only
#include "loader/tracepoint-copy.h"

#include "arch/regs.h"
#include "base/text.h"

void tracepoint_layout__parse(struct tracepoint_layout *layout, const char *format)
{
	STRLIST(lines);

	layout->is_syscall = strstr(format, " __syscall_nr;") != NULL;
	strlist__split(&lines, format, "\n");
	array__for_each(line, &lines) {
		const char *type = text__after(*line, "field:");
		const char *offset = strstr(*line, "\toffset:"), *size = strstr(*line, "\tsize:");
		struct tracepoint_link link;

		if (!type || !offset || !size)
			continue;
		link.offset = strtoul(offset + strlen("\toffset:"), NULL, 10);
		link.is_relative = text__after(type, "__rel_loc ") != NULL;
		if (link.is_relative || text__after(type, "__data_loc "))
			array__add(&layout->links, link);
		layout->fixed_size =
			max(layout->fixed_size,
			    link.offset + (u32)strtoul(size + strlen("\tsize:"), NULL, 10));
	}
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
	attr->sample_regs_user |= arch__perf_ip_bit();
	/* Those frames would count towards the limit on the chain. */
	attr->exclude_callchain_kernel = 1;
}

void tracepoint_copy__move_to_caller(struct sample *sample, const struct perf_event_attr *attr)
{
	size_t first = 0;

	if (!sample->regs_abi)
		return;
	sample->ip = sample->regs[__builtin_popcountll(attr->sample_regs_user &
						       (arch__perf_ip_bit() - 1))];
	sample->misc = (sample->misc & ~PERF_RECORD_MISC_CPUMODE_MASK) | PERF_RECORD_MISC_USER;
	while (first < sample->nr_chain && sample->chain[first] != (u64)PERF_CONTEXT_USER)
		first++;
	sample->nr_chain -= first;
	if (sample->nr_chain)
		sample->chain += first;
}
