/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_RUN_RENDERING_H
#define PERF_BPF_RUN_RENDERING_H

/*
 * A print format cannot say how to show a struct, counted bytes or a user's symbol. So before a
 * sample with such a value goes into perf.data, it gets the text that `trace` would print.
 * loader/shared/format.h has the layout.
 */

#include "event/sample.h"
#include "loader/inspect.h"
#include "loader/shared/format.h"
#include "print/symbolizer.h"

/* A zeroed one renders nothing. */
struct rendering {
	struct symbolizer *symbolizer;
	/* If so, the machine must follow mappings, and be able to feed on them at any time. */
	bool has_symbols;
	bool has_old_samples; /* some of those come from a flight recorder */

	ARRAY(struct rendered_event) events; /* for each event that is shown */
	struct strbuf raw;
};

void rendering__init(struct rendering *rendering, const struct evsel_list *evsels,
		     const struct bpf_loader *loader, struct symbolizer *symbolizer);
void rendering__release(struct rendering *rendering);
bool rendering__applies_to(const struct rendering *rendering, const struct evsel *shown);
/* Replaces the raw data of SAMPLE by data that lasts until the next call. */
void rendering__apply(struct rendering *rendering, const struct evsel *shown,
		      struct sample *sample);

#endif
