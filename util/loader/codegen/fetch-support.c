// SPDX-License-Identifier: GPL-2.0-only
#include "loader/codegen/fetch-support.h"

#include "base/clock.h"
#include "event/clock-converter.h"
#include "loader/codegen/path-code.h"
#include "loader/codegen/task-code.h"
#include "loader/codegen/workspace.h"

static struct error *find_clock(struct fetch_support *support, const struct sampling *sampling)
{
	__cleanup(clock_converter__release) struct clock_converter converter = { 0 };
	clockid_t clock = sampling->use_clock ? sampling->clock : CLOCK_MONOTONIC;
	u64 now_ns = clock__now_ns(CLOCK_MONOTONIC);

	if (event_clock(clock) != CLOCK_MONOTONIC)
		return error__new(ENOTSUP, "BPF cannot tell the time on that clock of -k");
	clock_converter__init(&converter, clock);
	support->clock_offset_ns = clock_converter__convert(&converter, now_ns) - now_ns;
	support->tells_time = true;
	return NULL;
}

static struct error *add_arg(struct fetch_support *support, const struct probe_event *event,
			     size_t arg, const struct sampling *sampling, u32 nr_cpus)
{
	struct value_type type = event->args.v[arg].type;

	array__for_each(site, &event->sites) {
		array__for_each(op, &site->fetches[arg].ops) {
			if (op->code != FETCH_TASK)
				continue;
			if (op->value == TASK_NOW && !support->tells_time)
				TRY(find_clock(support, sampling));
			TRY(task_value__check(op->value));
		}
	}
	TRY(path_code__check(type.extent));
	if (value_type__is_assembled(type) && support->workspaces_fd < 0)
		TRY(workspaces__create(nr_cpus, &support->workspaces_fd));
	return NULL;
}

struct error *fetch_support__add(struct fetch_support *support, const struct probe_event *event,
				 const struct sampling *sampling, u32 nr_cpus)
{
	for (size_t i = 0; i < event->args.nr; i++)
		TRY(error__wrap(add_arg(support, event, i, sampling, nr_cpus), "cannot read '%s'",
				event->args.v[i].text));
	return NULL;
}
