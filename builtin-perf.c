// SPDX-License-Identifier: GPL-2.0-only
/* The binary under the name "perf": BPF events are ours, and all else is stock perf's. */
#include "builtin.h"
#include "front/command-line.h"
#include "front/delegate.h"
#include "front/stock-perf.h"
#include "kernel/privilege.h"
#include "selftest/selftest.h"

/* Whether every test that the line names is one of those that left perf with its loader. */
static bool names_our_tests(const struct perf_command_line *line)
{
	bool any = false;

	for (int i = line->command_word + 1; i < line->argc; i++) {
		const char *word = line->argv[i];

		if (streq(word, "-s") || streq(word, "--skip"))
			i++;
		if (word[0] == '-' || streq(word, "list"))
			continue;
		if (!(strcasestr(word, "bpf") || strcasestr(word, "llvm")) ||
		    !selftest__knows(word))
			return false;
		any = true;
	}
	return any;
}

int cmd_perf(int argc, char **argv)
{
	__cleanup(perf_command_line__release) struct perf_command_line line;
	__autofree char *perf_path = NULL;
	bool has_bpf_event;
	struct error *err;
	int wait_status;

	perf_command_line__parse(&line, argc, argv);
	has_bpf_event = delegate__has_bpf_event(&line);
	if (streq(line.command, "record") &&
	    (has_bpf_event || perf_command_line__find(&line, "probe") ||
	     perf_command_line__find(&line, "from"))) {
		if (line.buildid_dir)
			setenv("PERF_BUILDID_DIR", line.buildid_dir, 1);
		return cmd_record(argc - line.command_word, argv + line.command_word);
	}
	if (streq(line.command, "test") && names_our_tests(&line))
		return cmd_test(argc - line.command_word, argv + line.command_word);

	err = stock_perf__find(&perf_path);
	if (err)
		return error__report(err);
	if (!has_bpf_event) {
		execv(perf_path, argv);
		return error__report(error__errno("cannot run '%s'", perf_path));
	}
	err = delegate__run(&line, perf_path, &wait_status);
	return err ? error__report(privilege__explain_limit(err)) :
		     stock_perf__mirror_end(wait_status);
}
