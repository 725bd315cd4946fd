// SPDX-License-Identifier: GPL-2.0-only
/* One page that needs nothing else: flame-graph.html, followed by the profile as JSON. */
#include <inttypes.h>

#include "report/formats.h"
#include "report/outline.h"

extern const char flame_graph_page[];

__asm__(".pushsection .rodata\n"
	"flame_graph_page:\n"
	".incbin \"util/report/flame-graph.html\"\n"
	".byte 0\n"
	".popsection");

/* Without a '<', nothing in a name can end the element that holds it. */
static void write_string(const char *text, FILE *out)
{
	fputc('"', out);
	for (; *text; text++) {
		if (strchr("<\"\\", *text) || (u8)*text < ' ')
			fprintf(out, "\\u%04x", *text);
		else
			fputc(*text, out);
	}
	fputc('"', out);
}

void html__write(const struct report *report, const struct report *before, FILE *out)
{
	OUTLINE(outline);

	outline__build(&outline, report, before);
	fputs(flame_graph_page, out);
	fprintf(out,
		"<script id=\"profile\" type=\"application/json\">\n{\"unit\":\"%s\",\"event\":",
		report__unit_name(report));
	write_string(report->event ?: "", out);
	fprintf(out, ",\"isDiff\":%s,\n\"names\":[", before ? "true" : "false");
	for (size_t i = 0; i < outline.names->frames.nr; i++) {
		fputs(i ? "," : "", out);
		write_string(outline__name(&outline, i), out);
	}
	fputs("],\n\"rows\":[", out);
	array__for_each(row, &outline.rows) {
		fprintf(out, "%s%u,%u,%" PRIu64, row == outline.rows.v ? "" : ",", row->name,
			row->depth, row->self);
		if (before)
			fprintf(out, ",%" PRIu64, row->self_before);
	}
	fputs("]}\n</script>\n", out);
}
