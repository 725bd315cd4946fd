/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_UNWIND_CHAINS_H
#define PERF_BPF_UNWIND_CHAINS_H

/*
 * --call-graph bpf. The kernel's sample has only its own frames. At the same hit, a program of ours
 * sends the user stack through another ring, and this joins the two.
 */

#include "event/evlist.h"
#include "event/sample.h"
#include "machine/machine.h"
#include "unwind/tail-slots.h"

struct chains;

/*
 * Call it with all events in EVLIST and none open. Gives NULL if none of them wants such chains.
 * Otherwise MACHINE must be one that can be fed in the middle of a pass over the samples.
 */
struct error *chains__open(struct evlist *evlist, const struct tail_slots *slots,
			   const struct target *target, struct machine *machine,
			   struct chains **out);
/* See unwinder__prepare(). */
void chains__prepare(struct chains *chains, const struct target *target);
void chains__delete(struct chains *chains);

/* Readable when chains__begin_round() should not wait. */
int chains__poll_fd(const struct chains *chains);
/* Around each pass over all the rings of samples. */
void chains__begin_round(struct chains *chains);
/* It tidies the machine, unless another user needs old mappings for names. */
void chains__end_round(struct chains *chains, bool names_are_needed);
/* Appends the user frames to the sample's chain, which is then valid until the next call. */
void chains__complete(struct chains *chains, const struct evsel *evsel, struct sample *sample);

void chains__print_summary(const struct chains *chains);

#endif
