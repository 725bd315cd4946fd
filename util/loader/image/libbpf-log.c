// SPDX-License-Identifier: GPL-2.0-only
#include "loader/image/libbpf-log.h"

#include <bpf/libbpf.h>

#include "base/log.h"

#define MAX_QUOTED 3

/* libbpf's print callback takes no argument of ours. It runs on the thread that called libbpf. */
static __thread struct strlist warnings;

static int __printf(2, 0)
	catch_message(enum libbpf_print_level level, const char *fmt, va_list args)
{
	__autofree char *text = NULL;
	STRLIST(lines);

	if (level != LIBBPF_WARN && !log__enabled(LOG_TRACE))
		return 0;
	text = xvasprintf(fmt, args);
	strlist__split(&lines, text, "\n");
	array__for_each(line, &lines) {
		pr_debug("%s", *line);
		if (level == LIBBPF_WARN && warnings.nr < MAX_QUOTED)
			strlist__add(&warnings, text__after(*line, "libbpf: ") ?: *line);
	}
	return 0;
}

void libbpf_log__begin(void)
{
	strlist__release(&warnings);
	libbpf_set_print(catch_message);
}

static char *restore_names(const struct image *image, const char *text)
{
	struct strbuf out = { 0 };
	const char *at;

	while ((at = strstr(text, IMAGE_SECTION_PREFIX))) {
		char *end;
		size_t index = strtoul(at + strlen(IMAGE_SECTION_PREFIX), &end, 10);

		strbuf__add(&out, text, at - text);
		strbuf__addstr(&out, index < image->sections.nr ? image->sections.v[index] : "?");
		text = end;
	}
	strbuf__addstr(&out, text);
	return strbuf__detach(&out);
}

struct error *libbpf_log__error(const struct image *image, const char *what)
{
	int code = errno;
	char reason[128];
	struct error *err;

	libbpf_strerror(code, reason, sizeof(reason));
	err = error__new(code, "%s: %s", what, reason);
	array__for_each(warning, &warnings) {
		__autofree char *text = restore_names(image, *warning);

		err = error__detail(err, "%s", text);
	}
	strlist__release(&warnings);
	return err;
}
