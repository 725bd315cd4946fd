// SPDX-License-Identifier: GPL-2.0-only
/*
 * The compiler records an access as a type and a string such as "0:2:1": an index on the pointer,
 * then the number of each member or element in the program's own declaration. Those numbers become
 * names here, and the names are followed through another layout, as libbpf does for the kernel's.
 */
#include "loader/image/core-access.h"

#include <ctype.h>

#include "base/strbuf.h"
#include "base/text.h"

#define MAX_DEPTH 64
#define MAX_MEMBERS_SEARCHED 100000

const struct btf_type *core_access__plain(const struct btf *btf, u32 id)
{
	const struct btf_type *type = btf__type_by_id(btf, id);

	for (int i = 0; i < MAX_DEPTH && type; i++) {
		if (!btf_is_mod(type) && !btf_is_typedef(type))
			return type;
		type = btf__type_by_id(btf, type->type);
	}
	return btf__type_by_id(btf, 0);
}

u32 core_access__scalar_size(const struct btf *btf, u32 id)
{
	const struct btf_type *type = core_access__plain(btf, id);

	if (btf_is_ptr(type))
		return sizeof(u64);
	return btf_is_int(type) || btf_is_any_enum(type) || btf_is_float(type) ? type->size : 0;
}

size_t core_access__stem_len(const char *name)
{
	for (size_t end = strlen(name); end >= 5; end--) {
		const char *at = name + end - 5;

		if (at[0] != '_' && strncmp(at + 1, "___", 3) == 0 && at[4] != '_')
			return end - 4;
	}
	return strlen(name);
}

static const char *name_at(const struct btf *btf, u32 offset)
{
	return btf__name_by_offset(btf, offset) ?: "";
}

static bool is_about_field(enum bpf_core_relo_kind kind)
{
	return kind <= BPF_CORE_FIELD_RSHIFT_U64;
}

static bool is_about_enumerator(enum bpf_core_relo_kind kind)
{
	return kind == BPF_CORE_ENUMVAL_EXISTS || kind == BPF_CORE_ENUMVAL_VALUE;
}

static const char *enumerator_name(const struct btf *btf, const struct btf_type *type, u32 index)
{
	return name_at(btf, btf_is_enum(type) ? btf_enum(type)[index].name_off :
						btf_enum64(type)[index].name_off);
}

static bool take_step(struct core_access *access, u32 number, struct strbuf *text)
{
	const struct btf_type *type = core_access__plain(access->btf, access->field_id);
	const char *name;

	if (btf_is_array(type)) {
		array__add(&access->path, { .index = number });
		strbuf__addf(text, "[%u]", number);
		access->field_id = btf_array(type)->type;
		return true;
	}
	if (!btf_is_composite(type) || number >= btf_vlen(type))
		return false;
	name = name_at(access->btf, btf_members(type)[number].name_off);
	if (*name) {
		array__add(&access->path, { .member = name });
		strbuf__addf(text, ".%s", name);
	}
	access->field_id = btf_members(type)[number].type;
	return true;
}

bool core_access__parse(struct core_access *access, const struct btf *btf,
			const struct bpf_core_relo *relo)
{
	const struct btf_type *root = btf__type_by_id(btf, relo->type_id);
	const char *numbers = name_at(btf, relo->access_str_off);
	STRBUF(text);
	char *end;
	u32 first;

	*access = (struct core_access){
		.kind = relo->kind, .btf = btf, .root_id = relo->type_id, .field_id = relo->type_id
	};
	if (!root || !isdigit((u8)*numbers))
		return false;
	access->root_name = name_at(btf, root->name_off);
	strbuf__addstr(&text, access->root_name);
	first = strtoul(numbers, &end, 10);
	root = core_access__plain(btf, relo->type_id);
	if (is_about_enumerator(relo->kind)) {
		if (!btf_is_any_enum(root) || first >= btf_vlen(root))
			return false;
		access->enumerator = enumerator_name(btf, root, first);
		strbuf__addf(&text, ".%s", access->enumerator);
	} else if (is_about_field(relo->kind)) {
		array__add(&access->path, { .index = first });
		while (*end == ':') {
			if (access->path.nr > MAX_DEPTH ||
			    !take_step(access, strtoul(end + 1, &end, 10), &text))
				return false;
		}
	}
	access->text = strbuf__detach(&text);
	return true;
}

void core_access__release(struct core_access *access)
{
	array__release(&access->path);
	free(take_ptr(access->text));
}

struct access_place {
	u32 id;
	u64 first_bit;
	u32 nr_bits;
};

/* Looks inside members that have no name, too. */
static bool enter_member(const struct btf *btf, struct access_place *place, const char *name,
			 int depth, int *steps_left, struct near_names *near)
{
	const struct btf_type *type = core_access__plain(btf, place->id);

	for (u32 i = 0; btf_is_composite(type) && i < btf_vlen(type) && depth < MAX_DEPTH; i++) {
		const char *own = name_at(btf, btf_members(type)[i].name_off);
		struct access_place inner = { btf_members(type)[i].type,
					      place->first_bit + btf_member_bit_offset(type, i),
					      btf_member_bitfield_size(type, i) };

		if (--*steps_left < 0)
			return false;
		if (*own ? streq(own, name) :
			   enter_member(btf, &inner, name, depth + 1, steps_left, near)) {
			*place = inner;
			return true;
		}
		if (*own && near)
			near_names__offer(near, own);
	}
	return false;
}

static u64 size_of(const struct btf *btf, u32 id)
{
	return max((s64)btf__resolve_size(btf, id), (s64)0);
}

static bool enter_element(const struct btf *btf, struct access_place *place, u32 index)
{
	const struct btf_type *type = core_access__plain(btf, place->id);

	/* An array of no elements is one whose length is open. */
	if (!btf_is_array(type) || (btf_array(type)->nelems && index >= btf_array(type)->nelems))
		return false;
	place->id = btf_array(type)->type;
	place->first_bit += 8 * size_of(btf, place->id) * index;
	return true;
}

static bool are_alike(const struct btf_type *a, const struct btf_type *b)
{
	return btf_is_composite(a) == btf_is_composite(b) && btf_is_array(a) == btf_is_array(b) &&
	       btf_is_float(a) == btf_is_float(b);
}

static u64 describe_field(enum bpf_core_relo_kind kind, const struct btf *btf,
			  const struct access_place *place)
{
	const struct btf_type *type = core_access__plain(btf, place->id);
	u64 size = size_of(btf, place->id), start = place->first_bit / 8;
	u64 nr_bits = place->nr_bits ?: 8 * size;

	/*
	 * A bit-field is read in the narrowest aligned word that holds it; in a packed struct, in
	 * any.
	 */
	if (place->nr_bits && size) {
		while (size < sizeof(u64) && place->first_bit % (8 * size) + nr_bits > 8 * size)
			size *= 2;
		if (place->first_bit % (8 * size) + nr_bits <= 8 * size)
			start -= start % size;
	}
	switch (kind) {
	case BPF_CORE_FIELD_BYTE_OFFSET:
		return start;
	case BPF_CORE_FIELD_BYTE_SIZE:
		return size;
	case BPF_CORE_FIELD_SIGNED:
		return btf_is_int(type) ? !!(btf_int_encoding(type) & BTF_INT_SIGNED) :
					  btf_is_any_enum(type) && btf_kflag(type);
	case BPF_CORE_FIELD_LSHIFT_U64:
		return 64 - (place->first_bit - 8 * start + nr_bits);
	case BPF_CORE_FIELD_RSHIFT_U64:
		return 64 - nr_bits;
	default:
		return 1;
	}
}

static struct core_answer ask_field(const struct core_access *access, const struct btf *btf, u32 id,
				    struct near_names *near)
{
	struct access_place place = { id, 8 * size_of(btf, id) * access->path.v[0].index, 0 };

	for (size_t i = 1; i < access->path.nr; i++) {
		const struct core_step *step = &access->path.v[i];

		if (step->member ? !enter_member(btf, &place, step->member, 0,
						 &(int){ MAX_MEMBERS_SEARCHED },
						 i + 1 == access->path.nr ? near : NULL) :
				   !enter_element(btf, &place, step->index))
			return (struct core_answer){ 0 };
	}
	if (!are_alike(core_access__plain(btf, place.id),
		       core_access__plain(access->btf, access->field_id)))
		return (struct core_answer){ .other_kind = true };
	return (struct core_answer){ .exists = true,
				     .value = describe_field(access->kind, btf, &place),
				     .nr_bits = place.nr_bits,
				     .scalar_size = core_access__scalar_size(btf, place.id) };
}

static u64 enumerator_value(const struct btf_type *type, u32 index)
{
	if (btf_is_enum64(type))
		return btf_enum64_value(&btf_enum64(type)[index]);
	return btf_kflag(type) ? (u64)(s64)btf_enum(type)[index].val :
				 (u32)btf_enum(type)[index].val;
}

static struct core_answer ask_enumerator(const struct core_access *access, const struct btf *btf,
					 u32 id, struct near_names *near)
{
	const struct btf_type *type = core_access__plain(btf, id);
	__autofree char *stem =
		xstrndup(access->enumerator, core_access__stem_len(access->enumerator));

	for (u32 i = 0; btf_is_any_enum(type) && i < btf_vlen(type); i++) {
		const char *name = enumerator_name(btf, type, i);

		if (streq(name, stem) || streq(name, access->enumerator))
			return (struct core_answer){
				.exists = true,
				.value = access->kind == BPF_CORE_ENUMVAL_VALUE ?
						 enumerator_value(type, i) :
						 1
			};
		if (near)
			near_names__offer(near, name);
	}
	return (struct core_answer){ 0 };
}

struct core_answer core_access__ask(const struct core_access *access, const struct btf *btf, u32 id,
				    struct near_names *near)
{
	if (is_about_field(access->kind))
		return ask_field(access, btf, id, near);
	if (is_about_enumerator(access->kind))
		return ask_enumerator(access, btf, id, near);
	if (!are_alike(core_access__plain(btf, id),
		       core_access__plain(access->btf, access->root_id)))
		return (struct core_answer){ .other_kind = true };
	return (struct core_answer){
		.exists = true, .value = access->kind == BPF_CORE_TYPE_SIZE ? size_of(btf, id) : 1
	};
}

bool core_access__is_of_regs(const struct core_access *access)
{
	__autofree char *stem =
		xstrndup(access->root_name, core_access__stem_len(access->root_name));

	return streq(stem, "pt_regs") || streq(stem, "user_pt_regs");
}
