/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BASE_SUBPROCESS_H
#define PERF_BPF_BASE_SUBPROCESS_H

/* Runs a helper program to its end and collects what it writes. No shell is involved. */

#include "base/error.h"
#include "base/strbuf.h"
#include "base/text.h"

#define SUBPROCESS_MAX_OUTPUT (256U << 20)

struct subprocess {
	struct strlist argv;        /* the first word is the program's path */
	struct strlist env;         /* NAME=VALUE, on top of our own environment */
	const struct strbuf *input; /* borrowed; NULL for none */

	struct strbuf out, err;
	int wait_status;
};

#define SUBPROCESS(name) __cleanup(subprocess__release) struct subprocess name = { 0 }

/* Fails only if the program could not be run: its own verdict is in wait_status, 0 for success. */
struct error *subprocess__run(struct subprocess *proc);
/* "exited with status 1" or "was killed by SIGSEGV". The caller frees it. */
char *subprocess__describe_end(const struct subprocess *proc);
void subprocess__release(struct subprocess *proc);

/* Adds each executable file called NAME in $PATH, in order; or NAME itself if it has a slash. */
void subprocess__find_all(const char *name, struct strlist *paths);
/* The first of those, or NULL. The caller frees it. */
char *subprocess__find(const char *name);

#endif
