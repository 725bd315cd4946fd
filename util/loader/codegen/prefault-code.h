/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_CODEGEN_PREFAULT_CODE_H
#define PERF_BPF_LOADER_CODEGEN_PREFAULT_CODE_H

/*
 * The prefault program runs on a uprobe just before the real one. An ordinary program cannot read a
 * page that the target has not touched yet. This one is sleepable, and touches the user memory that
 * the arguments are in.
 *
 * A read costs more than all else that we do at a hit, so two cases avoid reading twice:
 *
 * - A query that reads only numbers is sleepable itself, and has no prefault program. That is not
 * so if it builds samples, as the kernel gives a sleepable program no perf event to write to.
 * - If a query's filter reads user memory, the prefault program runs the filter. It notes a hit
 * that this drops in a word of its CPU, where the real program takes the verdict from. If another
 * thread has had that CPU in between, the word is not this thread's, and the filter simply runs
 * again.
 */

#include "loader/codegen/wrapping.h"

bool wrapping__needs_prefault(const struct wrapping *wrapping);
/* For one that does: whether its own program could touch the pages, if nothing forbids it to sleep.
 */
bool wrapping__can_page_itself(const struct wrapping *wrapping);
bool wrapping__filters_in_prefault(const struct wrapping *wrapping);
/* For the real program: jumps if the prefault program has dropped this hit. */
void emit_take_verdict(struct insns *code, struct label *dropped);
/* All of that program after its admission. WRAPPING is sleepable. */
void emit_prefault(const struct wrapping *wrapping, struct insns *code, struct label *done);

#endif
