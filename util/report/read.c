// SPDX-License-Identifier: GPL-2.0-only
#include "report/read.h"

#include <fcntl.h>

#include "base/decompress.h"
#include "base/file.h"
#include "base/text.h"
#include "report/formats.h"

#define MAX_INPUT_SIZE (2U << 30)

/* Folded stacks are text; a pprof profile has bytes that no text has within its first fields. */
static bool is_binary(const struct strbuf *content)
{
	for (size_t i = 0; i < content->len && i < 16; i++) {
		if ((u8)content->data[i] < '\t')
			return true;
	}
	return false;
}

static struct error *parse(struct strbuf *content, struct report *report)
{
	STRBUF(plain);

	if (text__after(strbuf__str(content), "PERFILE2"))
		return error__hint(error__new(EINVAL, "it is a perf.data file"),
				   "--diff reads .folded and .pb.gz files");
	if (decompress__recognises(strbuf__str(content), content->len)) {
		TRY(decompress(content->data, content->len, MAX_INPUT_SIZE, &plain));
		content = &plain;
	}
	return is_binary(content) ? pprof__read(report, content) : folded__read(report, content);
}

struct error *report__read(struct report *report, const char *path)
{
	STRBUF(content);

	TRY(file__read(AT_FDCWD, path, MAX_INPUT_SIZE, &content));
	return error__wrap(parse(&content, report), "cannot read '%s'", path);
}
