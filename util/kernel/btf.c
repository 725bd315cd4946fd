// SPDX-License-Identifier: GPL-2.0-only
#include "kernel/btf.h"

#include "base/text.h"

static struct btf *kernel_btf;
/* A search reads every type, and the same questions come for each site or hook. */
static ARRAY(s32) found_ids;

const struct btf *kernel_btf__get(void)
{
	if (!kernel_btf)
		kernel_btf = btf__load_vmlinux_btf();
	return kernel_btf;
}

void kernel_btf__drop(void)
{
	btf__free(take_ptr(kernel_btf));
	array__release(&found_ids);
}

static const struct btf_type *find_struct(const char *name)
{
	const struct btf *btf = kernel_btf__get();
	s32 id;

	if (!btf)
		return NULL;
	array__for_each(known, &found_ids) {
		if (streq(btf__name_by_offset(btf, btf__type_by_id(btf, *known)->name_off), name))
			return btf__type_by_id(btf, *known);
	}
	id = btf__find_by_name_kind(btf, name, BTF_KIND_STRUCT);
	if (id <= 0)
		return NULL;
	array__add(&found_ids, id);
	return btf__type_by_id(btf, id);
}

/* In bits, looking into unnamed members too; or -1. */
static s64 member_offset(const struct btf_type *type, const char *path)
{
	for (u32 i = 0; btf_is_composite(type) && i < btf_vlen(type); i++) {
		const struct btf_member *member = &btf_members(type)[i];
		const char *rest =
			text__after(path, btf__name_by_offset(kernel_btf, member->name_off));
		s64 inner = rest && !*rest ? 0 : -1;

		if (!member->name_off || (rest && *rest == '.'))
			inner = member_offset(btf__type_by_id(kernel_btf, member->type),
					      rest + (*rest == '.'));
		if (inner >= 0)
			return btf_member_bit_offset(type, i) + inner;
	}
	return -1;
}

s64 kernel_btf__offset(const char *type, const char *member)
{
	const struct btf_type *found = find_struct(type);
	s64 bits = found ? member_offset(found, member) : -1;

	return bits < 0 ? -1 : bits / 8;
}

s64 kernel_btf__size(const char *type)
{
	const struct btf_type *found = find_struct(type);

	return found ? (s64)found->size : -1;
}

struct error *kernel_btf__offsets(const struct kernel_member *members, size_t nr, s64 *offsets)
{
	if (!kernel_btf__get())
		return error__errno("cannot read the kernel's BTF");
	for (size_t i = 0; i < nr; i++) {
		offsets[i] = kernel_btf__offset(members[i].type, members[i].name);
		if (offsets[i] < 0)
			return error__new(ENOTSUP, "this kernel's struct %s has no member '%s'",
					  members[i].type, members[i].name);
	}
	return NULL;
}
