// SPDX-License-Identifier: GPL-2.0-only
/* How values are shown. The target's DWARF gives their layout, and its memory their bytes. */
#include "base/cursor.h"
#include "fuzz.h"
#include "print/value.h"

#define MAX_DEPTH 4

static void take_style(struct cursor *input, struct value_style *style)
{
	u8 bits = cursor__uint(input, 1);

	style->display = bits % (SHOW_LAYOUT + 1);
	style->is_number = bits & 8;
	if (bits & 16)
		value_style__add(style, "\033\"", cursor__uint(input, 1));
}

static void take_layout(struct cursor *input, struct value_layout *layout, int depth)
{
	static const char *const names[] = { NULL, "a", "__0", "__1", "{\xff\\", "" };
	u8 bits = cursor__uint(input, 1);
	const char *name = names[cursor__uint(input, 1) % ARRAY_SIZE(names)];

	layout->kind = cursor__uint(input, 1) % (LAYOUT_TEXT + 1);
	layout->name = name ? xstrdup(name) : NULL;
	layout->first_bit = cursor__uint(input, 1) - (bits & 64 ? 128 : 0);
	layout->nr_bits = (u64)cursor__uint(input, 1) << (bits & 4 ? 56 : 0);
	layout->is_signed = bits & 8;
	layout->has_tag = layout->is_counted = bits & 16;
	layout->tag = layout->copy_offset = cursor__uint(input, 1);
	layout->tag_first_bit = cursor__uint(input, 1);
	layout->tag_nr_bits = cursor__uint(input, 1);
	take_style(input, &layout->style);
	if (bits & 32)
		value_style__set_float(&layout->style, layout->nr_bits / 8);
	for (int nr = depth < MAX_DEPTH ? bits % 4 : 0; nr; nr--)
		take_layout(input, array__push(&layout->parts), depth + 1);
}

/* A style, its layout if it needs one, and then the copy of a value. */
FUZZ_TARGET(shown, FUZZ_BYTES)
{
	const struct value_type type = { VALUE_USER_STRING, 8, STRING_COUNTED };
	__cleanup(value_style__release) struct value_style style = { 0 };
	struct cursor input = { (const u8 *)data, (const u8 *)data + size, false };

	take_style(&input, &style);
	if (style.display == SHOW_LAYOUT) {
		style.layout = xzalloc(sizeof(*style.layout));
		take_layout(&input, style.layout, 0);
	}
	for (enum notation notation = 0; notation <= NOTATION_JSON; notation++) {
		STRBUF(out);

		strbuf__addstr(&out, "{\"value\":");
		value_printer__print(&(struct value_printer){ .out = &out, .notation = notation },
				     type, &style, input.pos,
				     min((size_t)(input.end - input.pos), (size_t)64));
		strbuf__addch(&out, '}');
		fuzz__require_plain(out.data, out.len);
		if (notation == NOTATION_JSON)
			fuzz__require_json(out.data, out.len);
	}
}
