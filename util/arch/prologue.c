// SPDX-License-Identifier: GPL-2.0-only
#include "arch/prologue.h"

#include "arch/abi.h"

static struct stored_byte *find_store(const struct prologue *prologue, s64 offset)
{
	array__for_each(store, &prologue->stores)
		if (store->offset == offset)
			return store;
	return NULL;
}

static struct byte_origin untouched_stack(s64 offset)
{
	return (struct byte_origin){ offset >= arch__entry_cfa_offset() ? ORIGIN_STACK :
									  ORIGIN_UNKNOWN,
				     0, offset };
}

struct byte_origin prologue__stack_origin(const struct prologue *prologue, s64 offset)
{
	const struct stored_byte *store = find_store(prologue, offset);

	if (store && (offset < arch__entry_cfa_offset() || store->is_home_slot))
		return store->first;
	return untouched_stack(offset);
}

struct byte_origin prologue__load(const struct prologue *prologue, s64 offset)
{
	const struct stored_byte *store = find_store(prologue, offset);

	return store ? store->last : untouched_stack(offset);
}

void prologue__store(struct prologue *prologue, s64 offset, const struct byte_origin *bytes,
		     size_t size, bool is_push, size_t insn_end)
{
	for (size_t i = 0; i < size; i++) {
		struct stored_byte *store = find_store(prologue, offset + i);

		if (!store) {
			store = array__push(&prologue->stores);
			*store = (struct stored_byte){ offset + i, .is_pushed = true };
		}
		store->last = bytes[i];
		if (is_push || !store->is_pushed)
			continue;
		store->first = bytes[i];
		store->is_pushed = false;
		if (store->first.kind != ORIGIN_UNKNOWN)
			prologue->stores_end = insn_end;
	}
}

void prologue__release(struct prologue *prologue)
{
	array__release(&prologue->stores);
}
