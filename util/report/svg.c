// SPDX-License-Identifier: GPL-2.0-only
/* A flame graph as a picture, with no script in it. */
#include <inttypes.h>

#include "base/text.h"
#include "report/formats.h"
#include "report/outline.h"

#define WIDTH 1200
#define MARGIN 10
#define TITLE_HEIGHT 40
#define ROW_HEIGHT 16
#define CHAR_WIDTH 7.25
#define MIN_BOX_WIDTH 0.1

/* Writes at most MAX_CHARS characters. Names have no control characters. */
static void write_text(const char *text, size_t max_chars, FILE *out)
{
	for (const u8 *at = (const u8 *)text; *at; at++) {
		if ((*at & 0xc0) != 0x80 && !max_chars--)
			break;
		if (strchr("<>&\"'", *at)) {
			fprintf(out, "&#%d;", *at);
		} else if (at[0] == 0xef && at[1] == 0xbf && at[2] >= 0xbe) {
			/* XML has no U+FFFE or U+FFFF. */
			fputs("&#xfffd;", out);
			at += 2;
		} else {
			fputc(*at, out);
		}
	}
}

static double share(u64 part, u64 whole)
{
	return whole ? (double)part / (double)whole : 0;
}

/*
 * A comparison gives each stack room for its share of both profiles, so none that went is hidden.
 */
static double box_width(const struct outline *outline, u64 weight, u64 weight_before)
{
	int nr_profiles = !!outline->total + !!outline->total_before;

	return (share(weight, outline->total) + share(weight_before, outline->total_before)) /
	       max(nr_profiles, 1) * (WIDTH - 2 * MARGIN);
}

static void write_colour(const struct outline *outline, const struct outline_row *row, FILE *out)
{
	double now = share(row->total, outline->total);
	double then = share(row->total_before, outline->total_before);
	u32 hash = 0;

	if (outline->is_diff) {
		int pale = 240 - (int)(170 * (now > then ? now - then : then - now) / (now + then));

		fprintf(out, "rgb(%d,%d,%d)", now > then ? 240 : pale, pale,
			now > then ? pale : 240);
		return;
	}
	for (const char *at = outline__name(outline, row->name); *at; at++)
		hash = (hash ^ (u8)*at) * 16777619;
	fprintf(out, "rgb(%u,%u,%u)", 225 + hash % 30, 110 + (hash >> 8) % 110,
		40 + (hash >> 16) % 50);
}

static void write_box(const struct outline *outline, const struct outline_row *row,
		      const char *unit, double x, unsigned int y, FILE *out)
{
	double width = box_width(outline, row->total, row->total_before);
	const char *name = outline__name(outline, row->name);
	size_t room = width > 4 * CHAR_WIDTH ? (size_t)((width - 4) / CHAR_WIDTH) : 0;

	fputs("<g><title>", out);
	write_text(name, SIZE_MAX, out);
	fprintf(out, " (%" PRIu64 " %s, %.2f%%", row->total, unit,
		100 * share(row->total, outline->total));
	if (outline->is_diff)
		fprintf(out, "; before: %" PRIu64 ", %.2f%%", row->total_before,
			100 * share(row->total_before, outline->total_before));
	fprintf(out, ")</title><rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" fill=\"", x,
		y, width, ROW_HEIGHT - 1);
	write_colour(outline, row, out);
	fputs("\"/>", out);
	if (room) {
		fprintf(out, "<text x=\"%.2f\" y=\"%u\">", x + 3, y + ROW_HEIGHT - 4);
		write_text(name, strlen(name) > room ? room - 1 : room, out);
		fputs(strlen(name) > room ? "&#8230;</text>" : "</text>", out);
	}
	fputs("</g>\n", out);
}

void svg__write(const struct report *report, const struct report *before, FILE *out)
{
	const char *unit = report__unit_name(report);
	unsigned int nr_levels = 0, height;
	double x = MARGIN;
	OUTLINE(outline);

	outline__build(&outline, report, before);
	array__for_each(row, &outline.rows) {
		if (box_width(&outline, row->total, row->total_before) >= MIN_BOX_WIDTH)
			nr_levels = max(nr_levels, row->depth + 1);
	}
	height = TITLE_HEIGHT + nr_levels * ROW_HEIGHT + MARGIN;
	fprintf(out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" "
		"viewBox=\"0 0 %d %u\" font-family=\"monospace\" font-size=\"12\">\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n"
		"<text x=\"%d\" y=\"24\" font-size=\"16\">%" PRIu64 " %s",
		WIDTH, height, WIDTH, height, MARGIN, outline.total, unit);
	if (report->unit == UNIT_EVENTS && report->event) {
		__autofree char *event = text__escape(report->event);

		fputs(" of ", out);
		write_text(event, SIZE_MAX, out);
	}
	if (before)
		fprintf(out, ", against %" PRIu64 " before: red grew, blue shrank",
			outline.total_before);
	fputs("</text>\n", out);
	/* Each row starts where the stacks that end before it do. */
	array__for_each(row, &outline.rows) {
		if (box_width(&outline, row->total, row->total_before) >= MIN_BOX_WIDTH)
			write_box(&outline, row, unit, x,
				  height - MARGIN - (row->depth + 1) * ROW_HEIGHT, out);
		x += box_width(&outline, row->self, row->self_before);
	}
	fputs("</svg>\n", out);
}
