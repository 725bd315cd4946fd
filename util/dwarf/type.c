// SPDX-License-Identifier: GPL-2.0-only
#include "dwarf/type.h"

#include <inttypes.h>

#include "dwarf/scan.h"

#define MAX_NAME_DEPTH 16
#define MAX_DEFINITIONS_COMPARED 32

static bool referenced_type(Dwarf_Die *die, Dwarf_Die *type)
{
	Dwarf_Attribute attr;

	if (!dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attr), type))
		return false;
	die__follow(type, DW_AT_signature, type);
	return true;
}

struct type type__of(Dwarf_Die *die)
{
	struct type type = { .die = *die };

	for (int i = 0; i < DIE_MAX_DEPTH && referenced_type(&type.die, &type.die); i++) {
		type.tag = dwarf_tag(&type.die);
		if (type.tag != DW_TAG_typedef && type.tag != DW_TAG_const_type &&
		    type.tag != DW_TAG_volatile_type && type.tag != DW_TAG_restrict_type &&
		    type.tag != DW_TAG_atomic_type)
			return type;
	}
	return (struct type){ 0 };
}

bool type__is_reference(const struct type *type)
{
	return type->tag == DW_TAG_reference_type || type->tag == DW_TAG_rvalue_reference_type;
}

bool type__is_pointer(const struct type *type)
{
	return type->tag == DW_TAG_pointer_type || type__is_reference(type);
}

bool type__points_to_const(struct type *type)
{
	const char *name = die__name(&type->die);
	Dwarf_Die target = type->die;

	if (die__language(&type->die) == LANGUAGE_RUST)
		return text__after(name, "*const ") ||
		       (*name == '&' && !text__after(name, "&mut "));
	/* The qualifier of an array may be on its elements. */
	for (int i = 0; i < DIE_MAX_DEPTH && referenced_type(&target, &target); i++) {
		int tag = dwarf_tag(&target);

		if (tag != DW_TAG_typedef && tag != DW_TAG_volatile_type &&
		    tag != DW_TAG_restrict_type && tag != DW_TAG_array_type)
			return tag == DW_TAG_const_type;
	}
	return false;
}

bool type__is_struct(const struct type *type)
{
	return type->tag == DW_TAG_structure_type || type->tag == DW_TAG_class_type ||
	       type->tag == DW_TAG_union_type;
}

bool type__is_bool(struct type *type)
{
	return type->tag == DW_TAG_base_type &&
	       die__number(&type->die, DW_AT_encoding, 0) == DW_ATE_boolean;
}

bool type__is_binary_float(struct type *type)
{
	return type->tag == DW_TAG_base_type &&
	       die__number(&type->die, DW_AT_encoding, 0) == DW_ATE_float;
}

bool type__is_float(struct type *type)
{
	u64 encoding =
		type->tag == DW_TAG_base_type ? die__number(&type->die, DW_AT_encoding, 0) : 0;

	return encoding == DW_ATE_float || encoding == DW_ATE_complex_float ||
	       encoding == DW_ATE_decimal_float;
}

bool die__is_part(Dwarf_Die *die)
{
	return dwarf_tag(die) == DW_TAG_inheritance ||
	       (dwarf_tag(die) == DW_TAG_member && !dwarf_hasattr(die, DW_AT_declaration));
}

static bool is_empty(struct type *type, int *budget)
{
	if (!type__is_struct(type) || type__size(type) > 1 || --*budget < 0 ||
	    dwarf_hasattr(&type->die, DW_AT_declaration))
		return false;
	die__for_each_child(child, &type->die) {
		struct type part = type__of(&child);

		if (die__is_part(&child) && !is_empty(&part, budget))
			return false;
	}
	return true;
}

bool type__is_empty(struct type *type)
{
	int budget = 64;

	return is_empty(type, &budget);
}

/* 0 if it is not a constant. */
static u64 length_from(Dwarf_Die *subrange, s64 default_lower_bound)
{
	Dwarf_Word lower = default_lower_bound, upper;
	struct type index = type__of(subrange);
	Dwarf_Attribute attr;
	u64 length = 0;

	if (dwarf_hasattr(subrange, DW_AT_count))
		return die__number(subrange, DW_AT_count, 0);
	if (dwarf_formudata(dwarf_attr(subrange, DW_AT_upper_bound, &attr), &upper) ||
	    (dwarf_attr(subrange, DW_AT_lower_bound, &attr) && dwarf_formudata(&attr, &lower)))
		return 0;
	if (index.tag != DW_TAG_enumeration_type)
		return (s64)upper < (s64)lower ? 0 : upper - lower + 1;
	/* Ada's enumerations may have gaps between their values. */
	die__for_each_child(child, &index.die)
		length += die__number(&child, DW_AT_const_value, 0) - lower <= upper - lower;
	return length;
}

static u64 dimension_length(Dwarf_Die *subrange)
{
	return length_from(subrange, die__default_lower_bound(subrange, subrange));
}

u64 type__size_from(struct type *type, s64 default_lower_bound)
{
	struct type part = *type;
	u64 nr = 1;

	for (int i = 0; part.tag == DW_TAG_array_type && i < DIE_MAX_DEPTH; i++) {
		u64 stride = die__number(&part.die, DW_AT_bit_stride, 0);
		unsigned int rank = 0;

		die__for_each_child(child, &part.die)
			if (dwarf_tag(&child) == DW_TAG_subrange_type && rank++ >= part.dimension)
				nr *= length_from(&child, default_lower_bound);
		/* A packed array may be rounded up to a word, and the DWARF does not say. */
		if (!rank || stride % 8 || dwarf_hasattr(&part.die, DW_AT_data_location))
			return 0;
		if (stride)
			return nr * (stride / 8);
		part = type__of(&part.die);
	}
	for (int i = 0; i < DIE_MAX_DEPTH && !dwarf_hasattr(&part.die, DW_AT_byte_size) &&
			(part.tag == DW_TAG_enumeration_type || part.tag == DW_TAG_subrange_type);
	     i++)
		part = type__of(&part.die);
	if (!part.tag || part.tag == DW_TAG_array_type)
		return 0;
	return nr * die__number(&part.die, DW_AT_byte_size, type__is_pointer(&part) ? 8 : 0);
}

u64 type__size(struct type *type)
{
	bool is_array = type->tag == DW_TAG_array_type;

	return type__size_from(type,
			       is_array ? die__default_lower_bound(&type->die, &type->die) : 0);
}

bool type__is_signed(struct type *type)
{
	struct type base = *type;
	Dwarf_Attribute attr;
	Dwarf_Sword value;
	u64 encoding;

	if (type->tag == DW_TAG_enumeration_type && type__of(&type->die).tag)
		base = type__of(&type->die);
	encoding = die__number(&base.die, DW_AT_encoding, 0);
	if (encoding || type->tag != DW_TAG_enumeration_type)
		return encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
	die__for_each_child(child, &type->die)
		if (dwarf_attr(&child, DW_AT_const_value, &attr) && attr.form == DW_FORM_sdata &&
		    !dwarf_formsdata(&attr, &value) && value < 0)
			return true;
	return false;
}

struct type type__element(struct type *type, u64 *count)
{
	unsigned int nr = 0;

	*count = 0;
	if (type->tag != DW_TAG_array_type)
		return type__of(&type->die);
	die__for_each_child(child, &type->die)
		if (dwarf_tag(&child) == DW_TAG_subrange_type && nr++ == type->dimension)
			*count = dimension_length(&child);
	if (type->dimension + 1 < nr)
		return (struct type){ type->die, type->tag, type->dimension + 1 };
	return type__of(&type->die);
}

static u64 bytes_before(struct type *type, u64 offset, int *budget)
{
	u64 size = type__size(type), sum = 0, count;

	if (type->tag == DW_TAG_array_type && --*budget > 0) {
		struct type element = type__element(type, &count);

		if (count == 1)
			return bytes_before(&element, offset, budget);
	}
	if (!type__is_struct(type))
		return min(offset, size);
	die__for_each_child(child, &type->die) {
		u64 start = die__number(&child, DW_AT_data_member_location, 0);
		struct type member = type__of(&child);

		if (dwarf_tag(&child) == DW_TAG_member && start < offset && --*budget > 0)
			sum += bytes_before(&member, offset - start, budget);
	}
	return sum;
}

u64 type__bytes_before(struct type *type, u64 offset)
{
	int budget = 1024;

	return bytes_before(type, offset, &budget);
}

/* Enough of a struct's layout to tell it from another of its name. */
static u64 layout_hash(Dwarf_Die *die)
{
	u64 hash = die__number(die, DW_AT_byte_size, 0);

	die__for_each_child(child, die)
		if (dwarf_tag(&child) == DW_TAG_member && !die__flag(&child, DW_AT_declaration))
			hash = hash * 31 +
			       name_table__hash(die__name(&child), strlen(die__name(&child))) +
			       die__number(&child, DW_AT_data_member_location, 0);
	return hash;
}

/* The search for the definition of a struct that is only declared. */
struct definition_search {
	const char *name;
	struct strbuf qualifiers;
	Dwarf_Die found;
	size_t nr_compared;
	bool is_ambiguous; /* two definitions differ */
};

/* Comparing them all would have libdw open every unit of a kernel. */
static bool is_done(const struct definition_search *search)
{
	return search->is_ambiguous || search->nr_compared == MAX_DEFINITIONS_COMPARED;
}

static void offer_definition(struct definition_search *search, Dwarf_Die *die)
{
	STRBUF(qualifiers);

	die__add_qualifiers(die, &qualifiers);
	if (!streq(strbuf__str(&search->qualifiers), strbuf__str(&qualifiers)))
		return;
	search->is_ambiguous |=
		search->found.addr && layout_hash(&search->found) != layout_hash(die);
	search->found = *die;
	search->nr_compared++;
}

static void search_image(struct definition_search *search, struct dwarf_image *image)
{
	__autoarray struct die_offsets offsets = { 0 };
	Dwarf_Die die;

	if (!image->raw.unit_offsets.nr)
		raw_file__list_units(&image->raw);
	dwarf_scan__find_structs(&image->raw, search->name, &offsets);
	search->nr_compared = 0;
	array__for_each(offset, &offsets)
		if (!is_done(search) && dwarf_offdie(image->dwarf, *offset, &die))
			offer_definition(search, &die);
}

static void search_unit(struct definition_search *search, Dwarf_Die *root)
{
	DIE_WALK(walk, root);

	die_walk__for_each(die, &walk) {
		bool is_struct = type__is_struct(&(struct type){ .tag = dwarf_tag(die) });

		walk.skip_children = !is_struct && dwarf_tag(die) != DW_TAG_namespace;
		if (is_struct && !dwarf_hasattr(die, DW_AT_declaration) &&
		    !dwarf_hasattr(die, DW_AT_signature) && streq(die__name(die), search->name))
			offer_definition(search, die);
	}
}

/* False if two definitions differ. */
static bool find_definition(struct debuginfo *info, Dwarf_Die *declaration, Dwarf_Die *found)
{
	struct definition_search search = { .name = die__name(declaration) };
	__autoarray struct die_list roots = { 0 };

	die__add_qualifiers(declaration, &search.qualifiers);
	search_image(&search, &info->image);
	if (info->alt.dwarf)
		search_image(&search, &info->alt);
	debuginfo__list_split_units(info, &roots);
	array__for_each(root, &roots)
		if (!is_done(&search))
			search_unit(&search, root);
	strbuf__release(&search.qualifiers);
	*found = search.found;
	return !search.is_ambiguous;
}

struct completed_type {
	const void *declaration;
	Dwarf_Die definition; /* zeroed if there is none */
};

DEFINE_ARRAY(completed_types, struct completed_type);

static const struct memo_type completed_memo = { sizeof(struct completed_types), freep };

struct error *type__complete(struct debuginfo *info, struct type *type)
{
	struct completed_types *completed = debuginfo__memo(info, &completed_memo);
	const struct completed_type *known = NULL;
	__autofree char *name = NULL;
	Dwarf_Die found = { 0 };

	if (!type__is_struct(type) || !dwarf_hasattr(&type->die, DW_AT_declaration))
		return NULL;
	array__for_each(old, completed) {
		Dwarf_Die definition = old->definition;

		/* Without namespaces, the name is enough. */
		if (old->declaration == type->die.addr ||
		    (definition.addr && die__language(&type->die) == LANGUAGE_C &&
		     streq(die__name(&definition), die__name(&type->die))))
			known = old;
	}
	name = type__name(type);
	if (known) {
		found = known->definition;
	} else if (*die__name(&type->die)) {
		if (!find_definition(info, &type->die, &found))
			return error__new(
				EINVAL,
				"'%s' is only declared here, and has several definitions elsewhere",
				name);
		array__add(completed, { type->die.addr, found });
	}
	if (!found.addr)
		return error__new(ENOENT, "'%s' is declared, but the DWARF does not define it",
				  name);
	type->die = found;
	type->tag = dwarf_tag(&found);
	return NULL;
}

bool die__member_position(Dwarf_Die *die, u64 *first_bit)
{
	u64 nr_bits = die__number(die, DW_AT_bit_size, 0);
	Dwarf_Attribute attr;
	Dwarf_Sword from_top;
	Dwarf_Word offset = 0;
	Dwarf_Op *ops;
	size_t nr;

	if (dwarf_attr(die, DW_AT_data_member_location, &attr) && dwarf_formudata(&attr, &offset)) {
		if (dwarf_getlocation(&attr, &ops, &nr) || nr != 1 ||
		    ops->atom != DW_OP_plus_uconst)
			return false;
		offset = ops->number;
	}
	*first_bit = 8 * offset + die__number(die, DW_AT_data_bit_offset, 0);
	if (dwarf_attr(die, DW_AT_bit_offset, &attr) && !dwarf_formsdata(&attr, &from_top)) {
		struct type type = type__of(die);

		/* The older form counts from the top of the storage unit, and may be negative. */
		if (attr.form == DW_FORM_data1)
			from_top = (u8)from_top;
		*first_bit += 8 * die__number(die, DW_AT_byte_size, type__size(&type)) - from_top -
			      nr_bits;
	}
	return true;
}

static void add_name(Dwarf_Die *die, unsigned int dimension, int depth, struct strbuf *out);

static void add_target_name(Dwarf_Die *die, int depth, struct strbuf *out)
{
	Dwarf_Die target;

	if (depth > MAX_NAME_DEPTH)
		strbuf__addstr(out, "...");
	else if (referenced_type(die, &target))
		add_name(&target, 0, depth + 1, out);
	else
		strbuf__addstr(out, "void");
}

static void add_suffix(struct strbuf *out, const char *suffix)
{
	strbuf__addf(out, "%s%s", text__ends_with(strbuf__str(out), "*") ? "" : " ", suffix);
}

static void add_qualified_name(Dwarf_Die *die, const char *qualifier, int depth, struct strbuf *out)
{
	Dwarf_Die target;

	if (referenced_type(die, &target) && dwarf_tag(&target) == DW_TAG_pointer_type) {
		add_target_name(die, depth, out);
		add_suffix(out, qualifier);
	} else {
		strbuf__addf(out, "%s ", qualifier);
		add_target_name(die, depth, out);
	}
}

/* "[5]" if the indexes start at 0; else "[1:5]". */
static void add_dimension(Dwarf_Die *subrange, struct strbuf *out)
{
	u64 length = dimension_length(subrange);
	u64 lower = die__number(subrange, DW_AT_lower_bound,
				die__default_lower_bound(subrange, subrange));

	if (length && lower)
		strbuf__addf(out, "[%" PRId64 ":%" PRId64 "]", (s64)lower,
			     (s64)die__number(subrange, DW_AT_upper_bound, lower + length - 1));
	else
		strbuf__addf(out, "[%.0" PRIu64 "]", length);
}

static void add_name(Dwarf_Die *die, unsigned int dimension, int depth, struct strbuf *out)
{
	enum source_language language = die__language(die);
	const char *name = die__name(die);
	int tag = dwarf_tag(die);
	unsigned int nr = 0;

	if (language == LANGUAGE_C || language == LANGUAGE_OTHER)
		strbuf__addstr(out, tag == DW_TAG_structure_type   ? "struct " :
				    tag == DW_TAG_union_type       ? "union " :
				    tag == DW_TAG_enumeration_type ? "enum " :
								     "");
	if (*name && !dimension) {
		strbuf__addstr(out, name);
	} else if (tag == DW_TAG_const_type || tag == DW_TAG_volatile_type) {
		add_qualified_name(die, tag == DW_TAG_const_type ? "const" : "volatile", depth,
				   out);
	} else if (tag == DW_TAG_restrict_type || tag == DW_TAG_atomic_type) {
		add_target_name(die, depth, out);
	} else if (type__is_pointer(&(struct type){ .tag = tag })) {
		add_target_name(die, depth, out);
		add_suffix(out, tag == DW_TAG_pointer_type   ? "*" :
				tag == DW_TAG_reference_type ? "&" :
							       "&&");
	} else if (tag == DW_TAG_array_type) {
		add_target_name(die, depth, out);
		die__for_each_child(child, die)
			if (nr++ >= dimension && nr < MAX_NAME_DEPTH)
				add_dimension(&child, out);
	} else if (tag == DW_TAG_subroutine_type) {
		add_target_name(die, depth, out);
		add_suffix(out, "()");
	} else {
		strbuf__addstr(out, "{...}");
	}
}

char *type__name(struct type *type)
{
	STRBUF(name);

	if (!type->tag)
		return xstrdup("void");
	add_name(&type->die, type->dimension, 0, &name);
	return strbuf__detach(&name);
}

char *die__type_name(Dwarf_Die *die)
{
	STRBUF(name);

	add_target_name(die, 0, &name);
	return strbuf__detach(&name);
}
