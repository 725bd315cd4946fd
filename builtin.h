/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BUILTIN_H
#define PERF_BPF_BUILTIN_H

#include "base/options.h"

/* The commands. ARGV starts with the command's name; the result is the exit status. */
int cmd_list(int argc, char **argv);
int cmd_probe(int argc, char **argv);
int cmd_record(int argc, char **argv);
int cmd_trace(int argc, char **argv);
int cmd_profile(int argc, char **argv);
int cmd_test(int argc, char **argv);
/* What the binary does under the name "perf". ARGV is the whole command line. */
int cmd_perf(int argc, char **argv);

extern const struct command_help main_help, list_help, probe_help, record_help, trace_help,
	profile_help, test_help;

#endif
