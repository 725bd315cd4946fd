// SPDX-License-Identifier: GPL-2.0-only
/* A member that BTF cannot describe is left out, which does not move the others. */
#include "probe/types/dwarf-btf.h"

#include "probe/syntax/spec.h"
#include "probe/var/scalar.h"

#define NAME_MAX_LEN 200
#define MAX_DEPTH 48
#define MAX_STEPS 1000000
/* A struct with bit-fields has 24 bits for a member's place. */
#define MAX_BIT_OFFSET 0xffffffU

struct converted {
	const void *die;
	int id;
};

struct btf_converter {
	bool keeps_enums;
	struct debuginfo *info;
	struct btf *btf;
	ARRAY(struct converted) structs;
	int depth;
	size_t nr_steps;
};

struct flat_member {
	char *name;
	int type;
	u64 first_bit;
	u32 nr_bits;
	size_t order;
};

DEFINE_ARRAY(fields, struct flat_member);

char *dwarf_btf__name(Dwarf_Die *die)
{
	const char *name = die__name(die);

	return !*name || text__is_identifier(name) ? xstrdup(name) :
						     probe_spec__legal_name(name, NAME_MAX_LEN);
}

/* This and the functions below give a type's ID, or a negative number if it cannot be added. */
static int add_int(struct btf *btf, u64 size, bool is_signed)
{
	const char *base = size == 1 ? "char" :
			   size == 2 ? "short" :
			   size == 4 ? "int" :
			   size == 8 ? "long" :
				       "__int128";
	__autofree char *name = xasprintf("%s%s", is_signed ? "" : "unsigned ", base);

	return btf__add_int(btf, name, size, is_signed ? BTF_INT_SIGNED : 0);
}

static int add_array(struct btf *btf, int element, u64 count)
{
	int index = add_int(btf, sizeof(int), true);

	if (element < 0 || index < 0 || count > UINT32_MAX)
		return -1;
	return btf__add_array(btf, index, element, count);
}

static bool is_signed(struct type *type)
{
	struct value_type scalar;

	return type__as_scalar(type, &scalar) ?
		       scalar.kind == VALUE_SIGNED :
		       die__number(&type->die, DW_AT_encoding, 0) == DW_ATE_signed;
}

static int add_number(struct btf *btf, struct type *type)
{
	u64 size = type__size(type);

	if (type__is_bool(type) && size == 1)
		return btf__add_int(btf, "_Bool", size, BTF_INT_BOOL);
	if (type__is_binary_float(type) && (size == sizeof(float) || size == sizeof(double)))
		return btf__add_float(btf, size == sizeof(float) ? "float" : "double", size);
	if (type__is_float(type) || size > 16 || (size & (size - 1)))
		return add_array(btf, add_int(btf, 1, false), size);
	return add_int(btf, size, is_signed(type));
}

static int add_enum(struct btf *btf, struct type *type)
{
	__autofree char *name = dwarf_btf__name(&type->die);
	u64 size = type__size(type);
	bool has_sign = is_signed(type), is_wide = size > sizeof(int);
	int id = is_wide ? btf__add_enum64(btf, name, size, has_sign) :
			   btf__add_enum(btf, name, size);

	die__for_each_child(child, &type->die) {
		__autofree char *label = dwarf_btf__name(&child);
		u64 value = die__number(&child, DW_AT_const_value, 0);
		Dwarf_Attribute attr;
		Dwarf_Sword number;

		if (id < 0 || dwarf_tag(&child) != DW_TAG_enumerator || !*label ||
		    !dwarf_attr(&child, DW_AT_const_value, &attr))
			continue;
		if ((attr.form == DW_FORM_sdata || attr.form == DW_FORM_implicit_const) &&
		    !dwarf_formsdata(&attr, &number))
			value = number;
		if ((is_wide ? btf__add_enum64_value(btf, label, value) :
			       btf__add_enum_value(btf, label,
						   has_sign ? (s32)value : (s64)(u32)value)) < 0)
			return -1;
	}
	return id;
}

static int add_type(struct btf_converter *conv, struct type *type);

static int add_pointer(struct btf_converter *conv, struct type *type)
{
	struct type target = type__of(&type->die);
	int id = 0;

	if (type__is_struct(&target) && *die__name(&target.die)) {
		__autofree char *name = dwarf_btf__name(&target.die);

		id = btf__add_fwd(conv->btf, name,
				  target.tag == DW_TAG_union_type ? BTF_FWD_UNION : BTF_FWD_STRUCT);
	} else if (target.tag == DW_TAG_base_type || type__is_pointer(&target)) {
		id = add_type(conv, &target);
	}
	return btf__add_ptr(conv->btf, max(id, 0));
}

static bool has_field(const struct fields *fields, const char *name)
{
	array__for_each(field, fields) {
		if (streq(field->name, name))
			return true;
	}
	return false;
}

/* An empty class may lie on top of another member. */
static bool is_empty_struct(const struct btf *btf, int id)
{
	const struct btf_type *type = btf__type_by_id(btf, id);

	return btf_is_composite(type) && !btf_vlen(type);
}

static void add_field(struct btf_converter *conv, Dwarf_Die *die, u64 first_bit,
		      struct fields *fields)
{
	struct flat_member field = { .first_bit = first_bit,
				     .nr_bits = die__number(die, DW_AT_bit_size, 0),
				     .order = fields->nr };
	__autofree char *name = dwarf_btf__name(die);
	struct type type = type__of(die);

	if ((*name ? has_field(fields, name) : !type__is_struct(&type)) ||
	    (first_bit % 8 && !field.nr_bits))
		return;
	field.type = add_type(conv, &type);
	if (field.type < 0 || is_empty_struct(conv->btf, field.type))
		return;
	field.name = take_ptr(name);
	array__add(fields, field);
}

/* A class's own members come first, since they hide those of its bases. */
static void collect_fields(struct btf_converter *conv, Dwarf_Die *die, u64 base_bit, int depth,
			   struct fields *fields)
{
	u64 first_bit;

	die__for_each_child(child, die) {
		if (dwarf_tag(&child) == DW_TAG_member &&
		    !dwarf_hasattr(&child, DW_AT_declaration) && ++conv->nr_steps < MAX_STEPS &&
		    die__member_position(&child, &first_bit))
			add_field(conv, &child, base_bit + first_bit, fields);
	}
	die__for_each_child(child, die) {
		struct type base;

		if (dwarf_tag(&child) != DW_TAG_inheritance || depth == MAX_DEPTH ||
		    ++conv->nr_steps >= MAX_STEPS || !die__member_position(&child, &first_bit))
			continue;
		base = type__of(&child);
		error__delete(type__complete(conv->info, &base));
		if (type__is_struct(&base))
			collect_fields(conv, &base.die, base_bit + first_bit, depth + 1, fields);
	}
}

static int compare_fields(const void *a, const void *b)
{
	const struct flat_member *x = a, *y = b;

	return compare(x->first_bit, y->first_bit) ?: compare(x->order, y->order);
}

static int add_struct(struct btf_converter *conv, struct type *type)
{
	__cleanup(error__deletep) struct error *incomplete = type__complete(conv->info, type);
	__autofree char *name = dwarf_btf__name(&type->die);
	__autoarray struct fields fields = { 0 };
	u64 size = type__size(type);
	bool has_bit_fields = false;
	int id;

	if (incomplete || size > UINT32_MAX / 8)
		return -1;
	array__for_each(known, &conv->structs) {
		if (known->die == type->die.addr)
			return known->id;
	}
	collect_fields(conv, &type->die, 0, 0, &fields);
	array__sort(&fields, compare_fields);
	id = (type->tag == DW_TAG_union_type ? btf__add_union : btf__add_struct)(conv->btf, name,
										 size);
	array__for_each(field, &fields) {
		bool is_far = field->first_bit > MAX_BIT_OFFSET;

		if (id > 0 && !(is_far && (has_bit_fields || field->nr_bits)) &&
		    btf__add_field(conv->btf, field->name, field->type, field->first_bit,
				   field->nr_bits) == 0)
			has_bit_fields |= field->nr_bits != 0;
		free(field->name);
	}
	array__add(&conv->structs, { type->die.addr, id });
	return id;
}

static int add_type(struct btf_converter *conv, struct type *type)
{
	int id = -1;

	if (!type->tag || conv->depth == MAX_DEPTH)
		return -1;
	conv->depth++;
	if (type__is_struct(type)) {
		id = add_struct(conv, type);
	} else if (type__is_pointer(type)) {
		id = add_pointer(conv, type);
	} else if (type->tag == DW_TAG_array_type) {
		u64 count;
		struct type element = type__element(type, &count);

		id = add_array(conv->btf, add_type(conv, &element), count);
	} else if (type->tag == DW_TAG_enumeration_type && conv->keeps_enums) {
		id = add_enum(conv->btf, type);
	} else if (type__size(type)) {
		/* So is a member of enum type: C could not give it the size that it has. */
		id = add_number(conv->btf, type);
	}
	conv->depth--;
	return id;
}

static struct error *convert(struct btf_converter conv, Dwarf_Die *die, u32 *result)
{
	struct btf *btf = conv.btf;
	bool is_typedef = dwarf_tag(die) == DW_TAG_typedef;
	struct type type = is_typedef ? type__of(die) : (struct type){ *die, dwarf_tag(die), 0 };
	__autofree char *name = dwarf_btf__name(die);
	int id;

	TRY(type__complete(conv.info, &type));
	id = type.tag == DW_TAG_enumeration_type ? add_enum(btf, &type) : add_type(&conv, &type);
	array__release(&conv.structs);
	if (id > 0 && is_typedef)
		id = btf__add_typedef(btf, name, id);
	if (id < 0 || conv.nr_steps >= MAX_STEPS)
		return error__new(ENOTSUP, "the type '%s' cannot be described in BTF", name);
	*result = id;
	return NULL;
}

struct error *dwarf_btf__add(struct debuginfo *info, Dwarf_Die *die, struct btf *btf, u32 *id)
{
	return convert((struct btf_converter){ .info = info, .btf = btf }, die, id);
}

struct error *dwarf_btf__add_to_print(struct debuginfo *info, Dwarf_Die *die, struct btf *btf,
				      u32 *id)
{
	return convert((struct btf_converter){ .info = info, .btf = btf, .keeps_enums = true }, die,
		       id);
}
