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

void value_style__merge(struct value_style *style, const struct value_style *other)
{
	bool same = style->names.nr == other->names.nr;
	const struct value_style common = { .is_number = style->is_number && other->is_number,
					    .is_float = style->is_float || other->is_float,
					    .float_size = style->float_size == other->float_size ?
								  style->float_size :
								  0,
					    .is_text = style->is_text && other->is_text };

	for (size_t i = 0; same && i < style->names.nr; i++)
		same = style->names.v[i].value == other->names.v[i].value &&
		       streq(style->names.v[i].name, other->names.v[i].name);
	if (!same)
		value_style__release(style);
	style->is_number = common.is_number;
	style->is_float = common.is_float;
	style->is_text = common.is_text;
	style->float_size = common.float_size;
	style->max_length = style->max_length && other->max_length ?
				    max(style->max_length, other->max_length) :
				    0;
}

void value_style__release(struct value_style *style)
{
	array__for_each(known, &style->names)
		free(known->name);
	array__release(&style->names);
	*style = (struct value_style){ 0 };
}
