// SPDX-License-Identifier: GPL-2.0-only
#include "dwarf/die.h"

Dwarf_Die *die_walk__next(struct die_walk *walk)
{
	Dwarf_Die *die = &walk->path[walk->depth];
	const void *last = die->addr;
	bool may_enter = !walk->skip_children && walk->depth + 1 < DIE_MAX_DEPTH;

	walk->skip_children = false;
	if (may_enter && !dwarf_child(die, die + 1))
		return &walk->path[++walk->depth];
	for (; walk->depth; walk->depth--, die--)
		if (!dwarf_siblingof(die, die) && die->addr > last)
			return die;
	return NULL;
}

u64 die__number(Dwarf_Die *die, unsigned int name, u64 fallback)
{
	Dwarf_Attribute attr;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr_integrate(die, name, &attr), &value) ? fallback : value;
}

bool die__flag(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attr;
	bool value;

	return !dwarf_formflag(dwarf_attr_integrate(die, name, &attr), &value) && value;
}

const char *die__string(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attr;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attr));
}

const char *die__linkage_name(Dwarf_Die *die)
{
	return die__string(die, DW_AT_linkage_name) ?: die__string(die, DW_AT_MIPS_linkage_name);
}

const char *die__name(Dwarf_Die *die)
{
	return die__string(die, DW_AT_name) ?: "";
}

Dwarf_Attribute *die__location(Dwarf_Die *die, unsigned int name, Dwarf_Attribute *attr)
{
	Dwarf_Block block;

	if (!dwarf_attr(die, name, attr))
		return NULL;
	/*
	 * Go still uses blocks, which libdw refuses from DWARF 4 on. Short ones are stored alike.
	 */
	if (attr->form == DW_FORM_block1 && !dwarf_formblock(attr, &block) && block.length < 0x80)
		attr->form = DW_FORM_exprloc;
	return attr;
}

struct addr_range die__listed_range(Dwarf_Die *variable, u64 addr)
{
	Dwarf_Addr base, start, end;
	Dwarf_Attribute attr;
	ptrdiff_t pos = 0;
	Dwarf_Op *ops;
	size_t nr;

	if (!die__location(variable, DW_AT_location, &attr))
		return (struct addr_range){ 0 };
	while ((pos = dwarf_getlocations(&attr, pos, &base, &start, &end, &ops, &nr)) > 0) {
		if (start && addr >= start && addr < end)
			return (struct addr_range){ start, end };
	}
	return (struct addr_range){ 0 };
}

s64 dwarf_op__register(const Dwarf_Op *op)
{
	if (op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31)
		return op->atom - DW_OP_reg0;
	return op->atom == DW_OP_regx ? (s64)(op->number & UINT32_MAX) : -1;
}

s64 dwarf_op__base_register(const Dwarf_Op *op)
{
	return op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31 ? op->atom - DW_OP_breg0 : -1;
}

bool die__follow(Dwarf_Die *die, unsigned int name, Dwarf_Die *target)
{
	Dwarf_Attribute attr;
	Dwarf_Die found;

	if (!dwarf_formref_die(dwarf_attr(die, name, &attr), &found))
		return false;
	*target = found;
	return true;
}

Dwarf_Die die__origin(Dwarf_Die *die)
{
	Dwarf_Die origin = *die;

	for (int i = 0; i < DIE_MAX_DEPTH; i++)
		if (!die__follow(&origin, DW_AT_abstract_origin, &origin))
			break;
	return origin;
}

static u64 unit_language(Dwarf_Die *die)
{
	Dwarf_Die root;

	return dwarf_diecu(die, &root, NULL, NULL) ? die__number(&root, DW_AT_language, 0) : 0;
}

static u64 language_code(Dwarf_Die *die)
{
	Dwarf_Die origin = die__origin(die);

	/*
	 * After LTO only the unit of the abstract origin names the language; after dwz, only that
	 * of the instance.
	 */
	return unit_language(&origin) ?: unit_language(die);
}

enum source_language die__language(Dwarf_Die *die)
{
	switch (language_code(die)) {
	case DW_LANG_C89:
	case DW_LANG_C:
	case DW_LANG_C99:
	case DW_LANG_C11:
	case 0x2c: /* C17 */
		return LANGUAGE_C;
	case DW_LANG_C_plus_plus:
	case DW_LANG_C_plus_plus_03:
	case DW_LANG_C_plus_plus_11:
	case DW_LANG_C_plus_plus_14:
	case 0x2a: /* C++17 */
	case 0x2b: /* C++20 */
		return LANGUAGE_CXX;
	case DW_LANG_Rust:
		return LANGUAGE_RUST;
	case DW_LANG_Go:
		return LANGUAGE_GO;
	default:
		return LANGUAGE_OTHER;
	}
}

static bool is_fortran(u64 language)
{
	return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
	       language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
	       language == DW_LANG_Fortran08 || language == 0x2d /* Fortran 2018 */;
}

bool die__is_fortran(Dwarf_Die *die)
{
	return is_fortran(language_code(die));
}

s64 die__default_lower_bound(Dwarf_Die *die, Dwarf_Die *user)
{
	u64 language = language_code(die) ?: language_code(user);
	Dwarf_Sword bound;

	/* Older versions of libdw do not know Fortran 2018, Ada 2005 and Ada 2012. */
	if (is_fortran(language) || language == 0x2e || language == 0x2f)
		return 1;
	return dwarf_default_lower_bound((int)language, &bound) ? 0 : bound;
}

void die__ranges(Dwarf_Die *die, struct addr_ranges *ranges)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t pos = 0; (pos = dwarf_ranges(die, pos, &base, &start, &end)) > 0;)
		if (start < end)
			array__add(ranges, { start, end });
}

bool die__covers(Dwarf_Die *die, u64 addr)
{
	return dwarf_haspc(die, addr) > 0;
}

u64 die__entry_addr(Dwarf_Die *die)
{
	Dwarf_Addr base, start = 0, end, entry;
	Dwarf_Attribute attr;
	Dwarf_Word offset;

	if (!dwarf_formaddr(dwarf_attr(die, DW_AT_entry_pc, &attr), &entry))
		return entry;
	/* gcc lists the part with the entry first, even if the cold one lies below it. */
	if (dwarf_lowpc(die, &start) && dwarf_ranges(die, 0, &base, &start, &end) <= 0)
		return 0;
	if (!dwarf_formudata(dwarf_attr(die, DW_AT_entry_pc, &attr), &offset))
		return start + offset;
	return start;
}

void die__ancestors(Dwarf_Die *top, Dwarf_Die *die, struct die_list *path)
{
	Dwarf_Die parent = *top;

	for (int depth = 0; depth < DIE_MAX_DEPTH && parent.addr != die->addr; depth++) {
		Dwarf_Die holder = { 0 };

		die__for_each_child(child, &parent) {
			if (child.addr == die->addr)
				return;
			if (child.addr > die->addr)
				break;
			holder = child;
		}
		if (!holder.addr)
			return;
		array__add(path, holder);
		parent = holder;
	}
}

void die__parameters(Dwarf_Die *function, struct die_list *parameters)
{
	Dwarf_Die origin = die__origin(function);

	die__for_each_child(child, &origin) {
		int tag = dwarf_tag(&child);

		/* Go lists results as parameters with DW_AT_variable_parameter. */
		if (tag == DW_TAG_formal_parameter && !die__flag(&child, DW_AT_variable_parameter))
			array__add(parameters, child);
		if (tag != DW_TAG_GNU_formal_parameter_pack)
			continue;
		die__for_each_child(packed, &child)
			array__add(parameters, packed);
	}
}

void die__add_qualifiers(Dwarf_Die *die, struct strbuf *out)
{
	__autoarray struct die_list path = { 0 };
	Dwarf_Die declared = die__origin(die), root;

	die__follow(&declared, DW_AT_specification, &declared);
	if (dwarf_diecu(&declared, &root, NULL, NULL))
		die__ancestors(&root, &declared, &path);
	array__for_each(scope, &path) {
		/* clang leaves a class's name to its type unit. */
		if (!*die__name(scope))
			die__follow(scope, DW_AT_signature, scope);
		if (*die__name(scope))
			strbuf__addf(out, "%s::", die__name(scope));
	}
}

void die__label_lines(Dwarf_Die *function, struct line_numbers *lines)
{
	Dwarf_Die origin = die__origin(function);
	DIE_WALK(walk, &origin);

	die_walk__for_each(die, &walk) {
		walk.skip_children = dwarf_tag(die) != DW_TAG_lexical_block;
		if (dwarf_tag(die) == DW_TAG_label)
			array__add(lines, die__number(die, DW_AT_decl_line, 0));
	}
}
