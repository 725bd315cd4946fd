/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_EVENT_HABITS_H
#define PERF_BPF_EVENT_HABITS_H

/* Recognises what was meant for bpftrace, or for the other of -e and --probe, and gives our
 * spelling. */

#include "event/spec.h"

/* ERR, which may be NULL, is from parsing the TEXT of -e. Returns it, or an error that says more.
 */
struct error *habits__explain_syntax(struct error *err, const char *text) __must_check;
/* Likewise, for the error of an event that was not found. */
struct error *habits__explain_event(struct error *err, const struct event_spec *spec) __must_check;
/* Likewise, for a TEXT of the form SYSTEM:NAME that is no tracepoint, such as libc:malloc. */
struct error *habits__explain_tracepoint(struct error *err, const char *text) __must_check;
/* Fails for a TEXT of --probe that is a bpftrace program or a BPF file. */
struct error *habits__check_probe(const char *text);

#endif
