// SPDX-License-Identifier: GPL-2.0-only
#include "probe/fetch/value-style.h"

#include "base/text.h"

void value_style__add(struct value_style *style, const char *name, u64 value)
{
	if (name && *name)
		array__add(&style->names, (struct enumerator){ xstrdup(name), value });
}

const char *value_style__name(const struct value_style *style, u64 value, u32 size)
{
	array__for_each(known, &style->names) {
		if ((known->value ^ value) << (64 - 8 * size) == 0)
			return known->name;
	}
	return NULL;
}

void value_style__set_float(struct value_style *style, u64 size)
{
	style->is_float = true;
	style->float_size = size == sizeof(float) || size == sizeof(double) ? size : 0;
}

struct error *value_style__check_not_float(const struct value_style *style, const char *text)
{
	if (!style->is_float)
		return NULL;
	return error__hint(
		error__new(EINVAL, "'%s' is a floating-point number, which BPF cannot compute with",
			   text),
		"put ':x64' or ':x32' after it to use its bits");
}

static void drop_names(struct value_style *style)
{
	array__for_each(known, &style->names)
		free(known->name);
	array__release(&style->names);
}

static bool has_same_names(const struct value_style *style, const struct value_style *other)
{
	bool same = style->names.nr == other->names.nr;

	for (size_t i = 0; same && i < style->names.nr; i++)
		same = style->names.v[i].value == other->names.v[i].value &&
		       streq(style->names.v[i].name, other->names.v[i].name);
	return same;
}

/* Two tracepoints can print a field alike. That is said in the last line of their formats. */
static bool is_printed_alike(const char *format, const char *other)
{
	return format && other &&
	       streq(memrchr(format, '\n', strlen(format) - 1),
		     memrchr(other, '\n', strlen(other) - 1));
}

void value_style__merge(struct value_style *style, const struct value_style *other)
{
	if (!has_same_names(style, other)) {
		drop_names(style);
		style->is_constant = false;
	}
	if (!is_printed_alike(style->field_format, other->field_format))
		free(take_ptr(style->field_format));
	style->is_untyped |= other->is_untyped;
	style->is_literal &= other->is_literal;
	style->is_number &= other->is_number;
	style->is_float |= other->is_float;
	style->is_text &= other->is_text;
	if (style->float_size != other->float_size)
		style->float_size = 0;
	style->max_count =
		style->max_count && other->max_count ? max(style->max_count, other->max_count) : 0;
	style->max_length = style->max_length && other->max_length ?
				    max(style->max_length, other->max_length) :
				    0;
}

static bool is_same_layout(const struct value_layout *a, const struct value_layout *b)
{
	bool same = a->kind == b->kind && streq(a->name ?: "", b->name ?: "") &&
		    a->first_bit == b->first_bit && a->nr_bits == b->nr_bits &&
		    a->is_signed == b->is_signed && a->style.is_float == b->style.is_float &&
		    has_same_names(&a->style, &b->style) && a->tag == b->tag &&
		    a->tag_first_bit == b->tag_first_bit && a->parts.nr == b->parts.nr &&
		    a->pointer_offset == b->pointer_offset && a->is_counted == b->is_counted;

	for (size_t i = 0; same && i < a->parts.nr; i++)
		same = is_same_layout(&a->parts.v[i], &b->parts.v[i]);
	return same;
}

bool value_style__is_like(const struct value_style *style, const struct value_style *other)
{
	return style->display == other->display &&
	       (style->display != SHOW_LAYOUT || is_same_layout(style->layout, other->layout));
}

static struct value_layout copy_layout(const struct value_layout *layout)
{
	struct value_layout copy = *layout;

	copy.name = layout->name ? xstrdup(layout->name) : NULL;
	copy.style = value_style__copy(&layout->style);
	memset(&copy.parts, 0, sizeof(copy.parts));
	array__for_each(part, &layout->parts)
		array__add(&copy.parts, copy_layout(part));
	return copy;
}

struct value_style value_style__copy(const struct value_style *style)
{
	struct value_style copy = *style;

	memset(&copy.names, 0, sizeof(copy.names));
	copy.field_format = style->field_format ? xstrdup(style->field_format) : NULL;
	array__for_each(known, &style->names)
		value_style__add(&copy, known->name, known->value);
	if (style->layout) {
		copy.layout = xmalloc(sizeof(*copy.layout));
		*copy.layout = copy_layout(style->layout);
	}
	return copy;
}

void value_layout__release(struct value_layout *layout)
{
	array__for_each(part, &layout->parts)
		value_layout__release(part);
	array__release(&layout->parts);
	value_style__release(&layout->style);
	free(take_ptr(layout->name));
}

void value_style__release(struct value_style *style)
{
	drop_names(style);
	if (style->layout)
		value_layout__release(style->layout);
	free(style->layout);
	free(style->field_format);
	*style = (struct value_style){ 0 };
}

u32 value_layout__texts_end(const struct value_layout *layout)
{
	u32 end = layout->kind == LAYOUT_TEXT ? layout->copy_offset + LAYOUT_TEXT_SIZE : 0;

	array__for_each(part, &layout->parts)
		end = max(end, value_layout__texts_end(part));
	return end;
}

u32 value_layout__copy_size(const struct value_layout *layout)
{
	return value_layout__texts_end(layout) ?: layout->nr_bits / 8;
}
