// SPDX-License-Identifier: GPL-2.0-only
/* perf-bpf probe: asks what can be probed. It never changes the system. */
#include <limits.h>

#include "base/log.h"
#include "base/options.h"
#include "builtin.h"
#include "probe/list/list.h"
#include "probe/resolver.h"
#include "probe/syntax/spec-point.h"

/* A new option does not go here: see struct option_table. */
static const char released_options[] =
	"definition exec funcs json line module no-inlines pid quiet source types vars verbose "
	"vmlinux";

struct probe_command {
	struct strlist definitions, types;
	const char *lines, *variables, *glob;
	struct probe_resolver_opts resolver;
	struct list_opts list;
	u64 pid;
	unsigned int verbose;
	bool quiet;
};

static void probe_command__release(struct probe_command *cmd)
{
	probe_resolver__delete(cmd->list.resolver);
	strlist__release(&cmd->definitions);
	strlist__release(&cmd->types);
}

static struct error *set_glob(void *value, const char *arg)
{
	*(const char **)value = arg ?: "";
	return NULL;
}

static struct error *add_types(void *types, const char *arg)
{
	STRLIST(names);

	point_text__split(arg, &names);
	array__for_each(name, &names) {
		if (**name)
			strlist__add(types, *name);
	}
	return NULL;
}

static struct error *parse_options(struct probe_command *cmd, int argc, char **argv, char ***rest)
{
	const struct option_spec specs[] = {
		OPT_LIST('D', "definition", &cmd->definitions, "DEFINITION",
			 "print the tracefs lines of a definition"),
		OPT_CALLBACK('F', "funcs", &cmd->glob, "[=GLOB]", "list functions and USDT markers",
			     set_glob),
		OPT_STRING('L', "line", &cmd->lines, "RANGE",
			   "show source, numbering the lines that can be probed"),
		OPT_STRING('V', "vars", &cmd->variables, "POINT",
			   "show the variables that can be read at a point"),
		OPT_CALLBACK(0, "types", &cmd->types, "NAMES",
			     "print a header with these types, for CO-RE", add_types),
		OPT_STRING('x', "exec", &cmd->list.target.exec, "FILE",
			   "look in this program or library"),
		OPT_STRING('m', "module", &cmd->list.target.module, "MODULE",
			   "look in this kernel module"),
		OPT_STRING('k', "vmlinux", &cmd->resolver.vmlinux, "FILE", "use this kernel image"),
		OPT_U64('p', "pid", &cmd->pid, "PID", "look among the files of this process"),
		OPT_STRING('s', "source", &cmd->list.source_dir, "DIR",
			   "look here for the source that -L shows"),
		OPT_FLAG(0, "no-inlines", &cmd->list.target.no_inlines,
			 "leave out inlined instances"),
		OPT_FLAG(0, "json", &cmd->list.json, "print JSON"),
		OPT_FLAG('q', "quiet", &cmd->quiet, "print no notices"),
		OPT_COUNT('v', "verbose", &cmd->verbose,
			  "say which files are read, and what each site is"),
	};
	const struct option_table table = {
		.command = "probe",
		.synopsis =
			"[-x FILE | -m MODULE] [OPTIONS] {-D DEFINITION | -F [GLOB] | -L RANGE | -V POINT | --types NAMES}",
		.help = &probe_help,
		.specs = specs,
		.nr_specs = ARRAY_SIZE(specs),
		.released = released_options,
	};

	return options__parse(&table, argc, argv, rest);
}

/* As with perf probe, a glob may stand apart from -F, and a definition need not be one word. */
static struct error *take_other_words(struct probe_command *cmd, char **rest)
{
	if (cmd->glob && !*cmd->glob)
		cmd->glob = *rest ? *rest++ : "*";
	for (; *rest && cmd->definitions.nr; rest++) {
		char **last = &cmd->definitions.v[cmd->definitions.nr - 1];
		__autofree char *before = *last;

		*last = xasprintf("%s %s", before, *rest);
	}
	if (*rest)
		return error__hint(error__new(EINVAL, "'%s' belongs to no option", *rest),
				   "this command adds no probes; -D shows what a definition means");
	return NULL;
}

static struct error *check_options(const struct probe_command *cmd)
{
	const struct probe_request *target = &cmd->list.target;

	if (!!cmd->definitions.nr + !!cmd->glob + !!cmd->lines + !!cmd->variables +
		    !!cmd->types.nr !=
	    1)
		return error__hint(error__new(EINVAL, "give one of -D, -F, -L, -V and --types"),
				   "'perf-bpf probe -h' says what they do");
	if (target->exec && (target->module || cmd->resolver.vmlinux))
		return error__new(EINVAL, "-x cannot be given with -m or -k");
	if (cmd->types.nr && (!target->exec || cmd->list.json))
		return error__hint(error__new(EINVAL, "--types needs -x, and has no JSON form"),
				   "a program gets the kernel's types from \"vmlinux.h\"");
	if (cmd->pid > INT_MAX)
		return error__new(EINVAL, "-p needs the number of a process");
	return NULL;
}

static struct error *run_probe(int argc, char **argv)
{
	__cleanup(probe_command__release) struct probe_command cmd = { .resolver.offline = true };
	char **rest;

	TRY(parse_options(&cmd, argc, argv, &rest));
	TRY(take_other_words(&cmd, rest));
	TRY(check_options(&cmd));
	log__configure(cmd.quiet, cmd.verbose);
	if (cmd.pid && !cmd.list.target.exec && !cmd.definitions.nr && !cmd.variables)
		return error__new(EINVAL,
				  "-p needs -x, to say which of the process's files is meant");
	cmd.resolver.pid = (pid_t)cmd.pid;
	cmd.list.resolver = probe_resolver__new(&cmd.resolver);

	if (cmd.glob)
		return probe_list__functions(&cmd.list, cmd.glob);
	if (cmd.types.nr)
		return probe_list__types(&cmd.list, &cmd.types);
	if (cmd.lines)
		return probe_list__lines(&cmd.list, cmd.lines);
	if (cmd.variables)
		return probe_list__variables(&cmd.list, cmd.variables);
	return probe_list__definitions(&cmd.list, &cmd.definitions);
}

int cmd_probe(int argc, char **argv)
{
	struct error *err = run_probe(argc, argv);

	return err ? error__report(err) : 0;
}
