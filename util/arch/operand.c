// SPDX-License-Identifier: GPL-2.0-only
#include "arch/operand.h"

#include <ctype.h>

#include "base/text.h"

bool asm_operand__add_sum(struct asm_operand *operand, const char *text)
{
	while (*text) {
		bool negative = *text == '-';
		const char *start = text + (negative || *text == '+');
		size_t len = strcspn(start, "+-");
		__autofree char *term = xstrndup(start, len);
		u64 value;

		if (text__to_u64(term, &value))
			operand->displacement =
				(s64)(operand->displacement + (negative ? -value : value));
		else if (!len || negative || operand->symbol || isdigit((u8)*term) ||
			 strpbrk(term, "%@:$"))
			return false;
		else
			operand->symbol = take_ptr(term);
		text = start + len;
	}
	return true;
}
