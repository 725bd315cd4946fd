/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BASE_OPTIONS_H
#define PERF_BPF_BASE_OPTIONS_H

/* Command-line options from a table, which also gives the help text. */

#include <stdio.h>

#include "base/error.h"
#include "base/text.h"

enum option_kind {
	OPTION_FLAG,   /* sets a bool */
	OPTION_COUNT,  /* adds one to an unsigned int */
	OPTION_STRING, /* points a const char * into argv */
	OPTION_LIST,   /* adds to a struct strlist */
	OPTION_U64,
	OPTION_CALLBACK, /* calls parse(value, arg); ARG is NULL if there is none */
};

struct option_spec {
	char letter;          /* or 0 */
	const char *name;     /* or NULL */
	const char *arg_name; /* NULL if it takes none; in brackets, "[=ARG]", if optional */
	const char *help;
	enum option_kind kind;
	void *value;
	struct error *(*parse)(void *value, const char *arg);
};

#define OPT_FLAG(letter, name, ptr, help)                                    \
	{                                                                    \
		letter, name, NULL, help, OPTION_FLAG, (bool *){ ptr }, NULL \
	}
#define OPT_COUNT(letter, name, ptr, help)                                            \
	{                                                                             \
		letter, name, NULL, help, OPTION_COUNT, (unsigned int *){ ptr }, NULL \
	}
#define OPT_STRING(letter, name, ptr, arg, help)                                     \
	{                                                                            \
		letter, name, arg, help, OPTION_STRING, (const char **){ ptr }, NULL \
	}
#define OPT_LIST(letter, name, ptr, arg, help)                                        \
	{                                                                             \
		letter, name, arg, help, OPTION_LIST, (struct strlist *){ ptr }, NULL \
	}
#define OPT_U64(letter, name, ptr, arg, help)                             \
	{                                                                 \
		letter, name, arg, help, OPTION_U64, (u64 *){ ptr }, NULL \
	}
#define OPT_CALLBACK(letter, name, ptr, arg, help, fn)            \
	{                                                         \
		letter, name, arg, help, OPTION_CALLBACK, ptr, fn \
	}

/* Words that other tools have and our commands do not. Both lists have blanks between their items.
 */
struct habit {
	const char *commands, *words;
	const char *hint; /* what to use instead */
};

/* Any member may be NULL. */
struct command_help {
	const char *examples, *syntax; /* whole lines */
	const struct habit *habits;    /* up to one that is zeroed */
};

/* Prints each part that HELP has, and a blank line after it. */
void command_help__print(const struct command_help *help, FILE *out);
/* Our spelling of TYPED, as a hint; or NULL. */
const char *command_help__find_habit(const struct command_help *help, const char *command,
				     const char *typed);

struct option_table {
	const char *command;             /* "record" */
	const char *synopsis;            /* what follows the command in the usage line */
	const struct command_help *help; /* or NULL */
	const struct option_spec *specs;
	size_t nr_specs;
	bool runs_command; /* options end at the first word that is not one */
	/*
	 * The long names that each release added, oldest first, with blanks between names and ';'
	 * between releases; or NULL. An abbreviation keeps the option that it first stood for,
	 * whatever is added to `specs` later.
	 */
	const char *released;
};

/*
 * Applies the options in ARGV, whose first word is the command's name, and points REST at the
 * other words, which end with NULL. -h and --help print the table to stdout and exit.
 */
struct error *options__parse(const struct option_table *table, int argc, char **argv, char ***rest);

#endif
