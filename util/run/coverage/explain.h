/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_RUN_COVERAGE_EXPLAIN_H
#define PERF_BPF_RUN_COVERAGE_EXPLAIN_H

/* What the surveys of a whole run suggest about its outcome. */

#include "run/coverage/survey.h"

/* Tells of each probe without hits whose file no process was seen to run. */
void explain_silence(struct survey *survey, const struct bpf_loader *loader);
/* Warns if the command has died of a signal that a probe can cause. */
void explain_death(const struct survey *survey);

#endif
