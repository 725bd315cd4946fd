// SPDX-License-Identifier: GPL-2.0-only
#include "event/habits.h"

#include <fnmatch.h>

#include "base/text.h"
#include "kernel/tracefs.h"

#define FILTER_HINT "--filter takes the place of /.../"
#define BPFTRACE_PLACE "@(k|kr|kprobe|kretprobe|u|ur|uprobe|uretprobe|U|usdt|t|tracepoint):"

/* For SYSTEM:NAME, the hint is `before`, NAME and `after`. */
static const struct {
	const char *system, *before, *after;
} foreign_systems[] = {
	{ "@(probe|f|fentry|kfunc)", "write --probe '", "'" },
	{ "@(fr|fexit|kretfunc)", "write --probe '", "%return'" },
	{ "@(rt|rawtracepoint)", "write --probe '*:", "'" },
	{ "@(s|software|h|hardware)", "write -e ", ", and give the period with -c" },
	{ "@(p|profile)", .before = "'perf-bpf profile -F HZ' samples stacks at a frequency" },
	{ "@(i|interval)",
	  .before = "--interval prints a table again and again, and --duration ends a run" },
};

static bool matches(const char *pattern, const char *text)
{
	return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

/* perf probe calls a return probe FUNCTION__return. */
static char *point_of(const char *name)
{
	size_t len = strlen(name) - (text__ends_with(name, "__return") ? strlen("__return") : 0);

	return xasprintf("%.*s%s", (int)len, name, name[len] ? "%return" : "");
}

struct error *habits__explain_tracepoint(struct error *err, const char *text)
{
	__autofree char *system = xstrndup(text, strcspn(text, ",{" TEXT_BLANKS));
	char *colon = strchr(system, ':');
	__autofree char *name = colon ? point_of(colon + 1) : NULL;

	if (!err || !name)
		return err;
	*colon = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(foreign_systems); i++) {
		const char *after = foreign_systems[i].after;

		if (matches(foreign_systems[i].system, system))
			return error__hint(err, "%s%.*s%s", foreign_systems[i].before,
					   after ? (int)strcspn(name, ":") : 0, name, after ?: "");
	}
	if (text__after(system, "probe_"))
		return error__hint(err, "no 'perf probe' is needed: write --probe 'exec=%s;%s'",
				   text__after(system, "probe_"), name);
	if (text__after(system, "sdt_"))
		return error__hint(
			err,
			"a marker is written --probe '%%%s:%s', after -x FILE if the target does not have it",
			text__after(system, "sdt_"), name);
	if (err->code != ENOENT || text__is_glob(system) || tracefs__has_system(system))
		return err;
	return error__hint(err, "if '%s' is a program or library, write --probe 'exec=%s;%s'",
			   system, system, name);
}

/* Groups of events, patterns and names such as {lambda(int)#1} have braces too, but none of these.
 */
static bool is_bpftrace_program(const char *text)
{
	static const char *const signs[] = { "{@", " @", "\t@", "printf(\"", "print(", "exit()" };
	__autofree char *copy = xstrdup(text);
	const char *trimmed = text__trim(copy), *block = strchr(trimmed, '{');

	if (!block || !text__ends_with(block, "}"))
		return false;
	if (matches(BPFTRACE_PLACE "+([!;{\"]) {*", trimmed))
		return true;
	/* After a ';' may come a pattern, unless a blank has ended it. */
	if (memchr(trimmed, ';', block - trimmed) &&
	    (block[-1] != ' ' || memchr(trimmed, '"', block - trimmed)))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(signs); i++) {
		if (strstr(block, signs[i]))
			return true;
	}
	return false;
}

static struct error *refuse_bpftrace_program(const char *text)
{
	struct error *err = error__new(EINVAL, "bpftrace's programs do not run here");

	text += strspn(text, TEXT_BLANKS);
	err = error__hint(
		err,
		"give the probe alone to --probe, with the values to print after it\n" FILTER_HINT
		", and trace's --count, --sum, --hist and --by that of maps");
	if (matches(BPFTRACE_PLACE "*", text))
		return error__hint(err, "write --probe '%.*s'", (int)strcspn(text, "{" TEXT_BLANKS),
				   text);
	return habits__explain_tracepoint(err, text);
}

static bool is_probe(const char *text)
{
	return matches("@(@(exec|target|module)=|*%|" BPFTRACE_PLACE ")*", text);
}

static struct error *suggest_probe(struct error *err, const char *text)
{
	error__delete(err);
	return error__hint(error__new(EINVAL, "that is a probe, and -e takes events and BPF files"),
			   "with trace or record, write --probe '%s'", text);
}

struct error *habits__explain_syntax(struct error *err, const char *text)
{
	const char *colon = strchr(text, ':');

	if (is_bpftrace_program(text)) {
		error__delete(err);
		return refuse_bpftrace_program(text);
	}
	if (colon && matches("?(.)/*", text))
		return error__hint(err, "for a function of that file, write --probe 'exec=%.*s;%s'",
				   (int)(colon - text), text, colon + 1);
	return err && is_probe(text) ? suggest_probe(err, text) : err;
}

struct error *habits__explain_event(struct error *err, const struct event_spec *spec)
{
	if (err && is_probe(spec->text))
		return suggest_probe(err, spec->option ?: spec->text);
	if (err && text__ends_with(spec->text, ".bt")) {
		error__delete(err);
		return refuse_bpftrace_program("");
	}
	if (err && err->code == ENOENT && text__is_identifier(spec->text))
		return error__hint(err, "for a function, write --probe '%s'", spec->text);
	return habits__explain_tracepoint(err, spec->text);
}

struct error *habits__check_probe(const char *text)
{
	if (is_bpftrace_program(text))
		return refuse_bpftrace_program(text);
	if (strstr(text, " /") && text__ends_with(text, "/") && !strpbrk(text, "\"("))
		return error__hint(error__new(EINVAL, "a probe has no predicate"), FILTER_HINT);
	if ((text__ends_with(text, ".c") || text__ends_with(text, ".o")) && access(text, F_OK) == 0)
		return error__hint(error__new(EINVAL, "'%s' is a file, and not a probe", text),
				   "a BPF file is given with -e");
	return NULL;
}
