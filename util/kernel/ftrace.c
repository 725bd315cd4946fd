// SPDX-License-Identifier: GPL-2.0-only
#include "kernel/ftrace.h"

#include "base/search.h"
#include "base/text.h"
#include "kernel/tracefs.h"

struct error *ftrace_calls__read(struct ftrace_calls *calls)
{
	STRBUF(text);

	TRY(tracefs__read(&text, "available_filter_functions_addrs"));
	for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));) {
		u64 addr = strtoull(line, &line, 16);

		/* That name stands for a weak function that another has replaced. */
		if (addr && !text__after(line, " __ftrace_invalid_address__"))
			array__add(calls, addr);
	}
	array__sort(calls, compare_u64);
	return NULL;
}

u64 ftrace_calls__find(const struct ftrace_calls *calls, u64 addr, u64 reach)
{
	size_t at = array__partition(calls, call, *call < addr);

	return at < calls->nr && calls->v[at] - addr <= reach ? calls->v[at] : 0;
}
