// SPDX-License-Identifier: GPL-2.0-only
#include "probe/var/scalar.h"

/* Ada's Natural, or "range -5 .. 5". It has a sign bit only if it can be negative. */
static bool subrange_as_scalar(struct type *type, u64 size, struct value_type *scalar)
{
	bool may_be_negative = dwarf_hasattr(&type->die, DW_AT_lower_bound) &&
			       (s64)die__number(&type->die, DW_AT_lower_bound, -1) < 0;
	struct type base = *type;

	for (int i = 0; i < DIE_MAX_DEPTH && base.tag == DW_TAG_subrange_type; i++)
		base = type__of(&base.die);
	*scalar =
		(struct value_type){ .kind = base.tag && may_be_negative && type__is_signed(&base) ?
						     VALUE_SIGNED :
						     VALUE_UNSIGNED,
				     .size = size };
	return base.tag == DW_TAG_base_type || base.tag == DW_TAG_enumeration_type;
}

bool type__as_scalar(struct type *type, struct value_type *scalar)
{
	u64 size = type__size(type);

	/* A Go func and C++'s nullptr_t are addresses too. */
	if (type__is_pointer(type) || type->tag == DW_TAG_unspecified_type ||
	    (type->tag == DW_TAG_subroutine_type && size == 8)) {
		*scalar = (struct value_type){ .kind = VALUE_HEX, .size = 8 };
		return true;
	}
	if (!size || size > 8 || (size & (size - 1)))
		return false;
	if (type->tag == DW_TAG_subrange_type)
		return subrange_as_scalar(type, size, scalar);
	if (type->tag != DW_TAG_base_type && type->tag != DW_TAG_enumeration_type &&
	    !type__is_struct(type))
		return false;
	*scalar = (struct value_type){ .kind = type__is_signed(type) ? VALUE_SIGNED : VALUE_HEX,
				       .size = size };
	return true;
}
