/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_FRONT_COMMAND_LINE_H
#define PERF_BPF_FRONT_COMMAND_LINE_H

/* Reads a command line of stock perf's just far enough to tell its events and its target. */

#include "base/array.h"

struct perf_option {
	const char *name; /* its long name: "event" for -e too */
	/* For one that takes a value: */
	const char *value;
	int first_word, value_word; /* indexes into argv; the same in "-eX" and "--event=X" */
};

struct perf_command_line {
	int argc;
	char **argv;
	int command_word;        /* 0 if perf's own options end the line, as --version does */
	const char *command;     /* "record"; or "" */
	const char *buildid_dir; /* or NULL */

	/* For record, stat, top and trace. */
	ARRAY(struct perf_option) options; /* those about events and the target, in order */
	bool has_workload;
	bool traces_to_file; /* perf trace record */
};

void perf_command_line__parse(struct perf_command_line *line, int argc, char **argv);
void perf_command_line__release(struct perf_command_line *line);
/* The last use of the option with this long name, or NULL. */
const struct perf_option *perf_command_line__find(const struct perf_command_line *line,
						  const char *name);

#endif
