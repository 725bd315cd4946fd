/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_DATA_OUTPUT_H
#define PERF_BPF_DATA_OUTPUT_H

/* Where a run's output goes: a file that takes the place of an earlier one, or a stream. */

#include "base/error.h"
#include "base/strbuf.h"

struct output {
	int fd;
	char *path;
	int dir_fd;      /* of a file */
	char *temp_name; /* see base/new-file.h */
	bool is_pending; /* a file that is not committed yet */
	bool is_file;    /* ours, and so free to be cut and rewritten */
	u64 size;        /* bytes written */
};

/* Whether what is written to PATH would mix with a command's standard output. */
bool output__is_stdout(const char *path);
/* PATH may be "-", for stdout. A device or FIFO is written as it is. */
struct error *output__open(struct output *output, const char *path);
/* Gives the file its name; an earlier one becomes PATH.old. Does nothing the second time. */
struct error *output__commit(struct output *output);
/* Gives a committed file another name in its directory. */
struct error *output__rename(struct output *output, const char *path);
/* On failure, output->size tells how far it came. */
struct error *output__append(struct output *output, const void *data, size_t size);
/* Appends TAIL and overwrites the start of the file with HEAD: both or neither, even if killed. */
struct error *output__write_ends(struct output *output, const void *head, size_t head_size,
				 const struct strbuf *tail);
void output__truncate(struct output *output, u64 size);
/* Some file systems report a failed write only now. */
struct error *output__close(struct output *output);
/* Removes a file that was never committed. */
void output__release(struct output *output);

#endif
