// SPDX-License-Identifier: GPL-2.0-only
#include "probe/binary/command-words.h"

#include <fnmatch.h>
#include <sys/stat.h>

#include "base/foreign-file.h"
#include "base/search-path.h"
#include "base/text.h"

#define MAX_WORDS 256
#define MAX_LAUNCHES 16
#define MAX_SCRIPT_SIZE 4096
#define SHELL_SEPARATORS TEXT_BLANKS ";&|()<>'\"`"

static bool is_program(const char *path)
{
	struct stat st;

	return stat(path, &st) == 0 && S_ISREG(st.st_mode) && (st.st_mode & 0111);
}

static char *find_program(const char *word, const char *search_path)
{
	STRLIST(paths);

	search_path__expand(search_path, word, EMPTY_IS_IGNORED, &paths);
	array__for_each(path, &paths) {
		if (is_program(*path))
			return take_ptr(*path);
	}
	return NULL;
}

static bool is_shell(const char *word)
{
	return fnmatch("@(|ba|da|a|k|z)sh", basename(word), FNM_EXTMATCH) == 0;
}

static bool is_launcher(const char *program)
{
	static const char names[] = "@(env|timeout|time|nice|ionice|chrt|taskset|numactl|stdbuf|"
				    "nohup|setsid|setarch|setpriv|prlimit|sudo|su|runuser|"
				    "unshare|flock|xargs)";

	return is_shell(program) || fnmatch(names, basename(program), FNM_EXTMATCH) == 0;
}

/* Adds the interpreter of a script with its options, and the first commands of a shell script. */
static void add_script(const char *path, bool is_for_shell, struct strlist *words)
{
	__autoclose int path_fd = foreign_file__find_at(-1, path);
	__autoclose int fd = foreign_file__open(path_fd);
	char text[MAX_SCRIPT_SIZE + 1] = "", *rest = text;
	STRLIST(first);

	if (fd < 0 || read(fd, text, MAX_SCRIPT_SIZE) < 0)
		return;
	if (text__after(text, "#!"))
		strlist__split(&first, strsep(&rest, "\n") + strlen("#!"), TEXT_BLANKS);
	array__for_each(word, &first) {
		strlist__add(words, *word);
		is_for_shell |= is_shell(*word);
	}
	for (const char *line; is_for_shell && (line = strsep(&rest, "\n"));) {
		if (line[strspn(line, TEXT_BLANKS)] != '#')
			strlist__split(words, line, SHELL_SEPARATORS);
	}
}

static bool is_listed(const struct launches *launches, const struct launch *launch)
{
	array__for_each(other, launches) {
		if (streq(other->program, launch->program) &&
		    streq(other->library_path, launch->library_path) &&
		    streq(other->preload, launch->preload))
			return true;
	}
	return false;
}

static void split_command(char *const *argv, struct strlist *words)
{
	for (; *argv && words->nr < MAX_WORDS; argv++) {
		size_t name_len = strcspn(*argv, "=" SHELL_SEPARATORS);

		/* It may be one path with blanks in it, or a line for a shell. */
		if (strpbrk(*argv, SHELL_SEPARATORS) &&
		    ((*argv)[name_len] == '=' || is_program(*argv)))
			strlist__add(words, *argv);
		if (!is_program(*argv) || !strpbrk(*argv, SHELL_SEPARATORS))
			strlist__split(words, *argv, SHELL_SEPARATORS);
	}
}

/* WORDS grows by those of the scripts among them. */
static void read_command(char *const *argv, struct strlist *words, struct launches *launches)
{
	const char *library_path = getenv("LD_LIBRARY_PATH") ?: "";
	const char *preload = getenv("LD_PRELOAD") ?: "";
	const char *search_path = getenv("PATH") ?: "/bin:/usr/bin";

	split_command(argv, words);
	for (size_t i = 0; i < words->nr && i < MAX_WORDS && launches->nr < MAX_LAUNCHES; i++) {
		const char *word = words->v[i];
		__autofree char *program = *word == '-' ? NULL : find_program(word, search_path);
		struct launch launch = { program, (char *)library_path, (char *)preload, false };

		library_path = text__after(word, "LD_LIBRARY_PATH=") ?: library_path;
		preload = text__after(word, "LD_PRELOAD=") ?: preload;
		if (!strchr(word, '$'))
			search_path = text__after(word, "PATH=") ?: search_path;
		if (!program && i && is_shell(words->v[i - 1]))
			add_script(word, true, words);
		if (!program || is_listed(launches, &launch))
			continue;
		add_script(program, false, words);
		launch.library_path = xstrdup(launch.library_path);
		launch.preload = xstrdup(launch.preload);
		launch.is_launcher = is_launcher(take_ptr(program));
		array__add(launches, launch);
	}
}

void launches__find(struct launches *launches, char *const *argv)
{
	STRLIST(words);

	read_command(argv, &words, launches);
}

void command_words__list(char *const *argv, struct strlist *words)
{
	__cleanup(launches__release) struct launches launches = { 0 };

	read_command(argv, words, &launches);
}

void launches__release(struct launches *launches)
{
	array__for_each(launch, launches) {
		free(launch->program);
		free(launch->library_path);
		free(launch->preload);
	}
	array__release(launches);
}
