// SPDX-License-Identifier: GPL-2.0-only
#include <signal.h>
#include <stdio.h>

#include "base/near.h"
#include "base/text.h"
#include "builtin.h"

static int cmd_version(int argc __maybe_unused, char **argv __maybe_unused)
{
	puts("perf-bpf version " PERF_BPF_VERSION);
	return 0;
}

static const struct {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *help;
} commands[] = {
	{ "list", cmd_list, "list events, tracepoints, markers and functions" },
	{ "probe", cmd_probe, "show what can be probed: functions, lines and variables" },
	{ "record", cmd_record, "run BPF files and perf events, and write perf.data" },
	{ "trace", cmd_trace, "run the same events, and print their samples as they happen" },
	{ "profile", cmd_profile, "sample whole stacks, and write a profile or a flame graph" },
	{ "test", cmd_test, "check what works on this machine" },
	{ "version", cmd_version, "print the version" },
};

static void print_usage(FILE *out)
{
	fputs("usage: perf-bpf COMMAND [OPTIONS]\n\n", out);
	command_help__print(&main_help, out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(out, "  %-9s %s\n", commands[i].name, commands[i].help);
	fputs("\n'perf-bpf help COMMAND' or 'perf-bpf COMMAND -h' gives a command's examples and options.\n",
	      out);
}

static int run_command(int argc, char **argv)
{
	const char *habit = command_help__find_habit(&main_help, "perf-bpf", argv[0]);
	NEAR_NAMES(near, argv[0]);
	struct error *err;

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (streq(argv[0], commands[i].name))
			return commands[i].run(argc, argv);
		near_names__offer(&near, commands[i].name);
	}
	err = error__new(EINVAL, "there is no command '%s'", argv[0]);
	if (text__ends_with(argv[0], ".bt"))
		habit = "bpftrace's programs do not run here; 'perf-bpf help trace' shows one-liners";
	err = habit ? error__hint(err, "%s", habit) : near_names__hint(&near, err);
	return error__report(error__hint(err, "'perf-bpf -h' lists the commands"));
}

static bool is_help(const char *word)
{
	return streq(word, "help") || streq(word, "-h") || streq(word, "--help");
}

static void leave_quietly(int sig __maybe_unused)
{
	_exit(EXIT_TOOL_FAILED);
}

/* A run blocks the signal instead. An exec resets a handler, so a command gets what we got. */
static void catch_sigpipe(void)
{
	if (signal(SIGPIPE, leave_quietly) == SIG_IGN)
		signal(SIGPIPE, SIG_IGN);
}

int main(int argc, char **argv)
{
	int status = 0;

	if (argc && streq(basename(argv[0]), "perf"))
		return cmd_perf(argc, argv);
	catch_sigpipe();
	if (argc < 2) {
		print_usage(stderr);
		return EXIT_TOOL_FAILED;
	}
	if (streq(argv[1], "help") && argv[2] && !is_help(argv[2]))
		status = run_command(2, (char *[]){ argv[2], (char[]){ "-h" }, NULL });
	else if (is_help(argv[1]))
		print_usage(stdout);
	else if (streq(argv[1], "--version") || streq(argv[1], "-V"))
		status = cmd_version(argc, argv);
	else
		status = run_command(argc - 1, argv + 1);

	return error__check_stdout(status);
}
