// SPDX-License-Identifier: GPL-2.0-only
/* One line for each stack: its frames from the root, with semicolons between, and its weight. */
#include <inttypes.h>

#include "base/text.h"
#include "report/formats.h"
#include "report/outline.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

void folded__write(const struct report *report, const struct report *before, FILE *out)
{
	__autoarray ARRAY(size_t) lengths = { 0 };
	OUTLINE(outline);
	STRBUF(line);

	outline__build(&outline, report, before);
	array__for_each(row, &outline.rows) {
		if (row->depth < lengths.nr) {
			strbuf__truncate(&line, lengths.v[row->depth]);
			lengths.nr = row->depth;
		}
		array__add(&lengths, line.len);
		strbuf__add_item(&line, ";", outline__name(&outline, row->name));
		if (!row->self && !row->self_before)
			continue;
		fwrite(strbuf__str(&line), 1, line.len, out);
		if (before)
			fprintf(out, " %" PRIu64, row->self_before);
		fprintf(out, " %" PRIu64 "\n", row->self);
	}
}

struct error *folded__read(struct report *report, struct strbuf *text)
{
	char *rest = (char *)text__after(strbuf__str(text), BYTE_ORDER_MARK) ?: text->data;
	u64 total = 0;

	if (text->len && memchr(text->data, 0, text->len))
		return error__new(EINVAL, "it holds neither folded stacks nor a pprof profile");
	for (size_t number = 1; rest; number++) {
		char *line = text__trim(strsep(&rest, "\n")), *count = line + strlen(line);
		u32 node = TREE_ROOT;
		u64 weight;

		if (!*line)
			continue;
		while (count > line && !strchr(TEXT_BLANKS, count[-1]))
			count--;
		if (count == line || !text__to_u64(count, &weight))
			return error__new(EINVAL, "line %zu is not a stack followed by a count",
					  number);
		if (__builtin_add_overflow(total, weight, &total))
			return error__new(ERANGE, "line %zu takes the counts past 64 bits", number);
		*count = '\0';
		for (line = text__trim(line); line;)
			node = report__child(report, node, strsep(&line, ";"));
		report->tree.nodes.v[node].self += weight;
	}
	return NULL;
}
