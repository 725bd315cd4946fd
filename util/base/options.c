// SPDX-License-Identifier: GPL-2.0-only
#include "base/options.h"

#include <getopt.h>
#include <stdio.h>

#include "base/near.h"
#include "base/strbuf.h"
#include "base/text.h"

#define FIRST_LONG_ID 256
#define HELP_COLUMN 30

static bool arg_is_optional(const struct option_spec *spec)
{
	return spec->arg_name && spec->arg_name[0] == '[';
}

static void print_help(const struct option_table *table)
{
	printf("usage: perf-bpf %s %s\n\n", table->command, table->synopsis);
	for (size_t i = 0; i < table->nr_specs; i++) {
		const struct option_spec *spec = &table->specs[i];
		STRBUF(left);

		if (spec->letter)
			strbuf__addf(&left, "-%c%s", spec->letter, spec->name ? ", " : "");
		if (spec->name)
			strbuf__addf(&left, "%s--%s", spec->letter ? "" : "    ", spec->name);
		if (spec->arg_name)
			strbuf__addf(&left, "%s%s", arg_is_optional(spec) ? "" : " ",
				     spec->arg_name);
		printf("  %-*s %s\n", HELP_COLUMN, left.data, spec->help);
	}
}

static struct error *apply(const struct option_spec *spec, const char *arg)
{
	switch (spec->kind) {
	case OPTION_FLAG:
		*(bool *)spec->value = true;
		break;
	case OPTION_COUNT:
		++*(unsigned int *)spec->value;
		break;
	case OPTION_STRING:
		*(const char **)spec->value = arg;
		break;
	case OPTION_LIST:
		strlist__add(spec->value, arg);
		break;
	case OPTION_U64:
		if (!text__to_u64(arg, spec->value))
			return error__new(EINVAL, "'%s' is not a whole number", arg);
		break;
	case OPTION_CALLBACK:
		return spec->parse(spec->value, arg);
	}
	return NULL;
}

static const struct option_spec *find_spec(const struct option_table *table, int id)
{
	if (id >= FIRST_LONG_ID)
		return &table->specs[id - FIRST_LONG_ID];
	for (size_t i = 0; id && i < table->nr_specs; i++) {
		if (table->specs[i].letter == id)
			return &table->specs[i];
	}
	return NULL;
}

static struct error *blame(const struct option_spec *spec, int id, struct error *err)
{
	if (id >= FIRST_LONG_ID)
		return error__wrap(err, "option --%s", spec->name);
	return error__wrap(err, "option -%c", spec->letter);
}

static struct error *unknown_option(const struct option_table *table, const char *word)
{
	__autofree char *typed =
		optopt ? xasprintf("-%c", optopt) : xstrndup(word, strcspn(word, "="));
	struct error *err = error__new(EINVAL, "%s has no option %s", table->command, typed);
	NEAR_NAMES(near, typed);

	for (size_t i = 0; !optopt && i < table->nr_specs; i++) {
		__autofree char *name = xasprintf("--%s", table->specs[i].name ?: "");

		near_names__offer(&near, name);
	}
	return error__hint(near_names__hint(&near, err), "'perf-bpf %s -h' lists the options",
			   table->command);
}

static void build_getopt_tables(const struct option_table *table, struct strbuf *letters,
				struct option *longs)
{
	strbuf__addstr(letters, table->runs_command ? "+:h" : ":h");
	*longs++ = (struct option){ "help", no_argument, NULL, 'h' };
	for (size_t i = 0; i < table->nr_specs; i++) {
		const struct option_spec *spec = &table->specs[i];
		/*
		 * getopt writes "no", "required" and "optional" as 0, 1 and 2, or as many colons.
		 */
		int has_arg = !!spec->arg_name + arg_is_optional(spec);

		if (spec->letter)
			strbuf__addf(letters, "%c%.*s", spec->letter, has_arg, "::");
		if (spec->name)
			*longs++ = (struct option){ spec->name, has_arg, NULL,
						    FIRST_LONG_ID + (int)i };
	}
}

struct error *options__parse(const struct option_table *table, int argc, char **argv, char ***rest)
{
	__autofree struct option *longs = xcalloc(table->nr_specs + 2, sizeof(*longs));
	STRBUF(letters);
	int id;

	build_getopt_tables(table, &letters, longs);
	optind = 0;
	while ((id = getopt_long(argc, argv, letters.data, longs, NULL)) != -1) {
		bool refused = id == '?' || id == ':';
		const struct option_spec *spec = find_spec(table, refused ? optopt : id);

		if (id == 'h') {
			print_help(table);
			exit(0);
		}
		if (!spec)
			return unknown_option(table, argv[optind - 1]);
		if (refused)
			return blame(spec, optopt,
				     error__new(EINVAL, id == ':' ? "a value must follow" :
								    "it takes no value"));
		TRY(blame(spec, id, apply(spec, optarg)));
	}
	*rest = argv + optind;
	return NULL;
}
