/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_CODE_PREDECESSORS_H
#define PERF_BPF_PROBE_CODE_PREDECESSORS_H

/*
 * The predecessors of each instruction of a flow. They include the jumps of switch tables, and
 * leave out calls that do not return.
 */

#include "probe/code/cfg.h"

struct graph_edge {
	u32 to, from;
};

struct graph {
	ARRAY(struct graph_edge) edges; /* sorted by `to` */
	u32 *first_edge;                /* for each instruction, and one more */
	ARRAY(u32) blind_jumps;         /* computed jumps whose targets are unknown */
};

void graph__init(struct graph *graph, struct debuginfo *info, const struct flow *flow);
void graph__release(struct graph *graph);

/* Sets in REACHED what leads to TO by way of PASSABLE instructions alone, and is one of them. */
void graph__walk_back(const struct graph *graph, u32 to, const bool *passable, bool *reached);

static inline u32 graph__nr_edges_to(const struct graph *graph, u32 insn)
{
	return graph->first_edge[insn + 1] - graph->first_edge[insn];
}

#define graph__for_each_edge_to(edge, graph, insn)                                         \
	for (const struct graph_edge *edge = (graph)->edges.v + (graph)->first_edge[insn]; \
	     edge < (graph)->edges.v + (graph)->first_edge[(insn) + 1]; edge++)

#endif
