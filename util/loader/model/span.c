// SPDX-License-Identifier: GPL-2.0-only
#include "loader/model/span.h"

struct span *span__new(void)
{
	struct span *span = xzalloc(sizeof(*span));

	span->store = (struct span_store)SPAN_STORE_INIT;
	return span;
}

void span__delete(struct span *span)
{
	array__release(&span->programs);
	array__release(&span->hooks);
	free(span->name);
	probe_event__delete(span->kept);
	span_store__release(&span->store);
	free(span);
}
