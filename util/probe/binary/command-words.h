/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_BINARY_COMMAND_WORDS_H
#define PERF_BPF_PROBE_BINARY_COMMAND_WORDS_H

/*
 * The programs that a command line may start. The one that matters is often behind another, as in
 * `env LD_LIBRARY_PATH=lib ./app`, `timeout 5 ./app` or `sh -c './app | wc'`, so each word that
 * names a program counts. A wrong guess costs no more than a probe that is never hit.
 */

#include "base/text.h"

struct launch {
	char *program;                /* a path */
	char *library_path, *preload; /* ours, or as the words before it set them */
	bool is_launcher; /* a shell, or a program such as env that only starts another */
};

DEFINE_ARRAY(launches, struct launch);

/*
 * The command comes first. A script is followed by its interpreter, and by the programs it names.
 */
void launches__find(struct launches *launches, char *const *argv);
void launches__release(struct launches *launches);
/* Appends the words that those were found in: the command line's, and then its scripts'. */
void command_words__list(char *const *argv, struct strlist *words);

#endif
