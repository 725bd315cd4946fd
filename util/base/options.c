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

void command_help__print(const struct command_help *help, FILE *out)
{
	if (help && help->examples)
		fprintf(out, "%s\n", help->examples);
	if (help && help->syntax)
		fprintf(out, "%s\n", help->syntax);
}

static bool lists(const char *list, const char *word)
{
	STRLIST(words);

	strlist__split(&words, list, " ");
	return strlist__has(&words, word);
}

const char *command_help__find_habit(const struct command_help *help, const char *command,
				     const char *typed)
{
	for (const struct habit *habit = help ? help->habits : NULL; habit && habit->words;
	     habit++) {
		if (lists(habit->commands, command) && lists(habit->words, typed))
			return habit->hint;
	}
	return NULL;
}

static void print_help(const struct option_table *table)
{
	printf("usage: perf-bpf %s %s\n\n", table->command, table->synopsis);
	command_help__print(table->help, stdout);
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

/* Returns a copy of the name that PREFIX alone stood for in some release; or NULL. */
static char *released_name(const struct option_table *table, const char *prefix)
{
	STRLIST(releases);

	strlist__split(&releases, table->released ?: "", ";");
	array__for_each(release, &releases) {
		STRLIST(names);
		const char *found = NULL;

		strlist__split(&names, *release, " ");
		strlist__add(&names, "help");
		array__for_each(name, &names) {
			if (!text__after(*name, prefix))
				continue;
			if (found)
				return NULL;
			found = *name;
		}
		if (found)
			return xstrdup(found);
	}
	return NULL;
}

static struct error *check_ambiguity(const struct option_table *table, const char *typed)
{
	__autofree char *choices = NULL;
	STRLIST(names);

	for (size_t i = 0; i < table->nr_specs; i++) {
		if (table->specs[i].name && text__after(table->specs[i].name, typed + 2))
			strlist__add(&names, table->specs[i].name);
	}
	if (text__after("help", typed + 2))
		strlist__add(&names, "help");
	if (names.nr < 2)
		return NULL;
	choices = strlist__join(&names, ", --");
	return error__new(EINVAL, "option %s is ambiguous: it can be --%s", typed, choices);
}

static struct error *unknown_option(const struct option_table *table, const char *word)
{
	__autofree char *typed =
		optopt ? xasprintf("-%c", optopt) : xstrndup(word, strcspn(word, "="));
	const char *habit = command_help__find_habit(table->help, table->command, typed);
	NEAR_NAMES(near, typed);
	struct error *err;

	TRY(optopt || habit ? NULL : check_ambiguity(table, typed));
	err = error__new(EINVAL, "%s has no option %s", table->command, typed);
	if (habit)
		return error__hint(err, "%s", habit);
	for (size_t i = 0; !optopt && i < table->nr_specs; i++) {
		__autofree char *name = xasprintf("--%s", table->specs[i].name ?: "");

		near_names__offer(&near, name);
	}
	return error__hint(near_names__hint(&near, err), "'perf-bpf %s -h' lists the options",
			   table->command);
}

/* getopt writes "no", "required" and "optional" as 0, 1 and 2, or as many colons. */
static int has_arg(const struct option_spec *spec)
{
	return !!spec->arg_name + arg_is_optional(spec);
}

struct getopt_tables {
	struct strbuf letters;
	ARRAY(struct option) longs;
	struct strlist abbreviations; /* what some of `longs` point into */
};

static void getopt_tables__release(struct getopt_tables *tables)
{
	strbuf__release(&tables->letters);
	array__release(&tables->longs);
	strlist__release(&tables->abbreviations);
}

/* getopt prefers a whole name, so WORD becomes one if it is a released abbreviation. */
static void keep_abbreviation(struct getopt_tables *tables, const struct option_table *table,
			      const char *word)
{
	__autofree char *prefix = xstrndup(word, strcspn(word, "="));
	__autofree char *name = released_name(table, prefix);

	for (size_t i = 0; name && i < tables->longs.nr; i++) {
		struct option alias = tables->longs.v[i];

		if (streq(alias.name, name)) {
			alias.name = prefix;
			array__add(&tables->longs, alias);
			array__add(&tables->abbreviations, take_ptr(prefix));
			return;
		}
	}
}

static void getopt_tables__init(struct getopt_tables *tables, const struct option_table *table,
				int argc, char **argv)
{
	strbuf__addstr(&tables->letters, table->runs_command ? "+:h" : ":h");
	array__add(&tables->longs, (struct option){ "help", no_argument, NULL, 'h' });
	for (size_t i = 0; i < table->nr_specs; i++) {
		const struct option_spec *spec = &table->specs[i];

		if (spec->letter)
			strbuf__addf(&tables->letters, "%c%.*s", spec->letter, has_arg(spec), "::");
		if (spec->name)
			array__add(&tables->longs, (struct option){ spec->name, has_arg(spec), NULL,
								    FIRST_LONG_ID + (int)i });
	}
	for (int i = 1; i < argc; i++) {
		if (text__after(argv[i], "--"))
			keep_abbreviation(tables, table, argv[i] + 2);
	}
	array__add(&tables->longs, (struct option){ 0 });
}

/* As in "--hist --by comm". A value that we do not parse, such as a compiler's option, may be one.
 */
static bool took_next_option(const struct option_table *table, const struct option_spec *spec,
			     char *const *argv)
{
	const char *name = optarg && optarg == argv[optind - 1] ? text__after(optarg, "--") : NULL;

	if (!name || (spec->kind != OPTION_CALLBACK && spec->kind != OPTION_U64))
		return false;
	for (size_t i = 0; i < table->nr_specs; i++) {
		if (table->specs[i].name && streq(table->specs[i].name, name))
			return true;
	}
	return !*name;
}

struct error *options__parse(const struct option_table *table, int argc, char **argv, char ***rest)
{
	__cleanup(getopt_tables__release) struct getopt_tables tables = { 0 };
	int id;

	getopt_tables__init(&tables, table, argc, argv);
	optind = 0;
	while ((id = getopt_long(argc, argv, tables.letters.data, tables.longs.v, NULL)) != -1) {
		bool refused = id == '?' || id == ':';
		const struct option_spec *spec = find_spec(table, refused ? optopt : id);

		if (id == 'h') {
			print_help(table);
			exit(error__check_stdout(0));
		}
		if (!spec)
			return unknown_option(table, argv[optind - 1]);
		if (refused)
			return blame(spec, optopt,
				     error__new(EINVAL, id == ':' ? "a value must follow" :
								    "it takes no value"));
		if (took_next_option(table, spec, argv))
			return blame(spec, id,
				     error__new(EINVAL, "a value must follow, before %s", optarg));
		TRY(blame(spec, id, apply(spec, optarg)));
	}
	*rest = argv + optind;
	return NULL;
}
