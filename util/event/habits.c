// SPDX-License-Identifier: GPL-2.0-only
#include "event/habits.h"

#include "base/text.h"

#define FILTER_HINT "--filter takes the place of /.../"

/* Groups of events, patterns and names such as {lambda(int)#1} have braces too, but none of these.
 */
static bool is_bpftrace_program(const char *text)
{
	static const char *const signs[] = { "{@", " @", "\t@", "printf(\"", "print(", "exit()" };
	__autofree char *copy = xstrdup(text);
	const char *trimmed = text__trim(copy), *block = strchr(trimmed, '{');

	if (!block || !text__ends_with(block, "}"))
		return false;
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

static struct error *refuse_bpftrace_program(void)
{
	return error__hint(
		error__new(EINVAL, "bpftrace's programs do not run here"),
		"give the probe alone to --probe, with the values to print after it\n" FILTER_HINT
		", and trace's --count, --sum, --hist and --by that of maps");
}

static bool is_probe(const char *text)
{
	static const char *const prefixes[] = { "exec=",       "module=", "uprobe:",
						"uretprobe:",  "kprobe:", "kretprobe:",
						"tracepoint:", "usdt:" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (text__after(text, prefixes[i]))
			return true;
	}
	return strchr(text, '%');
}

static struct error *suggest_probe(struct error *err, const char *text)
{
	error__delete(err);
	return error__hint(error__new(EINVAL, "that is a probe, and -e takes events and BPF files"),
			   "with trace or record, write --probe '%s'", text);
}

struct error *habits__explain_syntax(struct error *err, const char *text)
{
	if (is_bpftrace_program(text)) {
		error__delete(err);
		return refuse_bpftrace_program();
	}
	return err && is_probe(text) ? suggest_probe(err, text) : err;
}

struct error *habits__explain_event(struct error *err, const struct event_spec *spec)
{
	if (err && is_probe(spec->text))
		return suggest_probe(err, spec->text);
	if (text__after(spec->text, "profile:"))
		return error__hint(err, "'perf-bpf profile -F HZ' samples stacks at a frequency");
	if (text__after(spec->text, "interval:"))
		return error__hint(
			err,
			"--interval prints a table again and again, and --duration ends a run");
	if (err && text__ends_with(spec->text, ".bt")) {
		error__delete(err);
		return refuse_bpftrace_program();
	}
	return err;
}

struct error *habits__check_probe(const char *text)
{
	if (is_bpftrace_program(text))
		return refuse_bpftrace_program();
	if (strstr(text, " /") && text__ends_with(text, "/") && !strpbrk(text, "\"("))
		return error__hint(error__new(EINVAL, "a probe has no predicate"), FILTER_HINT);
	if ((text__ends_with(text, ".c") || text__ends_with(text, ".o")) && access(text, F_OK) == 0)
		return error__hint(error__new(EINVAL, "'%s' is a file, and not a probe", text),
				   "a BPF file is given with -e");
	return NULL;
}
