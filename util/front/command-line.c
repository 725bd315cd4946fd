// SPDX-License-Identifier: GPL-2.0-only
/*
 * Options end at the first word that is neither an option nor an option's value: in
 * "perf stat -o out grep -e x.c", the -e is grep's. So we must know which options take a value.
 * The lists are those of perf 6.1 and 6.12 together.
 */
#include "front/command-line.h"

#include "base/text.h"

struct grammar {
	const char *command;
	const char *value_letters;
	const char *attached_letters; /* take a value only in the same word */
	const char *value_names;      /* each between blanks */
	const char *no_inherit_letter;
};

static const struct grammar grammars[] = {
	{ "record", "CDFGcejkmoprtu", "ISz",
	  " affinity branch-filter call-graph cgroup clang-opt clang-path clockid control count cpu"
	  " delay duration event filter freq from key max-events max-rate max-size mmap-flush mmap-pages one-in"
	  " num-thread-synthesize output pid probe proc-map-timeout realtime setup-filter summary"
	  " switch-max-files switch-output-event synth tid to uid vmlinux ",
	  "i" },
	{ "stat", "CDGIMbeoprtx", "",
	  " bpf-attr-map bpf-prog cgroup control cpu cputype delay event field-separator filter"
	  " for-each-cgroup interval-count interval-print log-fd metrics output pfm-events pid post"
	  " pre repeat td-level tid timeout ",
	  "i" },
	{ "top", "CEFGMcdefjkmprstuw", "",
	  " addr2line branch-filter call-graph cgroup column-widths comms count count-filter cpu"
	  " delay disassembler-style dsos entries event fields filter freq group-sort-idx"
	  " ignore-callees kallsyms max-stack mmap-pages num-thread-synthesize objdump"
	  " percent-limit percentage pfm-events pid prefix prefix-strip proc-map-timeout realtime"
	  " sort switch-off switch-on sym-annotate symbols tid uid vmlinux ",
	  "i" },
	{ "trace", "CDFGeimoptu", "",
	  " call-graph cgroup cpu delay duration event expr filter filter-pids input map-dump"
	  " max-events max-stack min-stack mmap-pages output pf pid proc-map-timeout switch-off"
	  " switch-on tid uid ",
	  "" },
};

/* These take no separate value, though each looks like an abbreviation of one that does. */
static const char whole_names[] = " group switch-output ";

static const struct {
	char letter;
	const char *name;
} wanted[] = {
	{ 'e', "event" },    { 'p', "pid" },    { 't', "tid" },      { 'u', "uid" },
	{ 'C', "cpu" },      { 'G', "cgroup" }, { 'a', "all-cpus" }, { 'v', "verbose" },
	{ 0, "no-inherit" }, { 0, "vmlinux" },  { 0, "probe" },      { 0, "for-each-cgroup" },
	{ 0, "from" },
};

static bool lists(const char *names, const char *name, bool or_longer)
{
	__autofree char *needle = xasprintf(" %s%s", name, or_longer ? "" : " ");

	return strstr(names, needle);
}

/* Notes the option at *WORD if it has a NAME. ATTACHED is its value, if that is in the word. */
static void take_option(struct perf_command_line *line, int *word, const char *name,
			bool takes_value, const char *attached)
{
	struct perf_option option = { name, attached, *word, *word };

	if (takes_value && !attached) {
		if (*word + 1 == line->argc)
			return;
		option.value_word = ++*word;
		option.value = line->argv[*word];
	}
	if (name)
		array__add(&line->options, option);
}

/* perf trace's -F, or --pf, has a value unless an option follows it. */
static bool value_follows(const struct perf_command_line *line, int word)
{
	return word + 1 < line->argc && line->argv[word + 1][0] != '-';
}

static void read_long(struct perf_command_line *line, const struct grammar *grammar, int *word)
{
	const char *text = line->argv[*word] + 2, *equals = strchr(text, '='), *name = NULL;
	__autofree char *typed = xstrndup(text, strcspn(text, "="));
	bool takes_value =
		!lists(whole_names, typed, false) && lists(grammar->value_names, typed, true);

	/* To stock perf, --fr is --freq. */
	for (size_t i = 0; i < ARRAY_SIZE(wanted) && !name; i++) {
		if (streq(wanted[i].name, typed) ||
		    (strlen(typed) > 1 && text__after(wanted[i].name, typed) &&
		     !streq(typed, "fr")))
			name = wanted[i].name;
	}
	if (streq(typed, "pf"))
		takes_value = value_follows(line, *word);
	take_option(line, word, name, takes_value, equals ? equals + 1 : NULL);
}

static const char *name_of_letter(const struct grammar *grammar, char letter)
{
	if (letter == grammar->no_inherit_letter[0])
		return "no-inherit";
	if (letter == 'k' && streq(grammar->command, "top"))
		return "vmlinux";
	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++) {
		if (wanted[i].letter == letter)
			return wanted[i].name;
	}
	return NULL;
}

static void read_letters(struct perf_command_line *line, const struct grammar *grammar, int *word)
{
	for (const char *at = line->argv[*word] + 1; *at && !strchr(grammar->attached_letters, *at);
	     at++) {
		bool takes_value = strchr(grammar->value_letters, *at);

		if (*at == 'F' && streq(grammar->command, "trace") && !at[1])
			takes_value = value_follows(line, *word);
		take_option(line, word, name_of_letter(grammar, *at), takes_value,
			    takes_value && at[1] ? at + 1 : NULL);
		if (takes_value)
			return;
	}
}

/* "perf stat record" and "perf trace record" go on with more options. */
static bool is_record_word(const struct grammar *grammar, const char *text)
{
	if (streq(grammar->command, "stat"))
		return strlen(text) > 2 && text__after("record", text);
	return streq(grammar->command, "trace") && streq(text, "record");
}

static void read_options(struct perf_command_line *line, const struct grammar *grammar)
{
	bool after_record = false;

	for (int word = line->command_word + 1; word < line->argc; word++) {
		const char *text = line->argv[word];

		if (streq(text, "--")) {
			line->has_workload = word + 1 < line->argc;
			return;
		}
		if (text__after(text, "--")) {
			read_long(line, grammar, &word);
		} else if (text[0] == '-' && text[1]) {
			read_letters(line, grammar, &word);
		} else if (!after_record && is_record_word(grammar, text)) {
			after_record = true;
			line->traces_to_file = streq(grammar->command, "trace");
			if (line->traces_to_file)
				grammar = &grammars[0];
		} else {
			line->has_workload = true;
			return;
		}
	}
}

static int find_command_word(struct perf_command_line *line)
{
	for (int word = 1; word < line->argc; word++) {
		const char *text = line->argv[word];

		if (text[0] != '-')
			return word;
		if (streq(text, "--buildid-dir"))
			line->buildid_dir = line->argv[++word];
		else if (lists(" --debug --debug-file --debugfs-dir ", text, false))
			word++;
		else if (!lists(" -p --paginate --no-pager ", text, false) &&
			 !text__after(text, "--exec-path=") && !text__after(text, "--debugfs-dir="))
			return 0;
	}
	return 0;
}

void perf_command_line__parse(struct perf_command_line *line, int argc, char **argv)
{
	*line = (struct perf_command_line){ .argc = argc, .argv = argv };
	line->command_word = find_command_word(line);
	line->command = line->command_word ? argv[line->command_word] : "";
	for (size_t i = 0; i < ARRAY_SIZE(grammars); i++) {
		if (streq(line->command, grammars[i].command))
			read_options(line, &grammars[i]);
	}
}

void perf_command_line__release(struct perf_command_line *line)
{
	array__release(&line->options);
}

const struct perf_option *perf_command_line__find(const struct perf_command_line *line,
						  const char *name)
{
	const struct perf_option *last = NULL;

	array__for_each(option, &line->options) {
		if (streq(option->name, name))
			last = option;
	}
	return last;
}
