// SPDX-License-Identifier: GPL-2.0-only
#include "probe/var/enclosing.h"

#include "probe/var/dwarf-expr.h"

#define MAX_SCOPES 32
#define MAX_USED_NAMESPACES 64
#define MAX_NAMESPACE_PARTS 2048

struct enclosing_lookup {
	const struct site_scope *scope;
	const char *name;
	struct declaration *found;
	Dwarf_Die unit;
	unsigned int nr_parts;
	struct die_list used; /* namespaces from "using namespace", and inline and unnamed ones */
};

static void use_namespace(struct enclosing_lookup *lookup, Dwarf_Die *namespace)
{
	array__for_each(old, &lookup->used)
		if (old->addr == namespace->addr)
			return;
	if (dwarf_tag(namespace) == DW_TAG_namespace && lookup->used.nr < MAX_USED_NAMESPACES)
		array__add(&lookup->used, *namespace);
}

static bool take_variable(struct enclosing_lookup *lookup, Dwarf_Die *die)
{
	if (dwarf_tag(die) != DW_TAG_variable || !streq(die__name(die), lookup->name))
		return false;
	*lookup->found = (struct declaration){ *die, type__of(die) };
	return true;
}

static bool take_enumerator(struct enclosing_lookup *lookup, Dwarf_Die *die)
{
	Dwarf_Die function = lookup->scope->instance.die;
	struct declaration found;
	STRBUF(around);
	STRBUF(own);

	if (!die__find_enumerator(die, lookup->name, &found))
		return false;
	/* gcc refers to an enum's type unit from outside the enum's scope. */
	if (found.type.die.addr != die->addr) {
		die__add_qualifiers(&found.type.die, &own);
		die__add_qualifiers(&function, &around);
		if (!text__after(strbuf__str(&around), strbuf__str(&own)))
			return false;
	}
	*lookup->found = found;
	return true;
}

/* What one DIE of a scope declares. Variables count only if WITH_VARIABLES. */
static bool declares(struct enclosing_lookup *lookup, Dwarf_Die *die, bool with_variables)
{
	Dwarf_Die target;

	switch (dwarf_tag(die)) {
	case DW_TAG_variable:
		/*
		 * The definition of what a class or another namespace declares is not of this
		 * scope.
		 */
		return with_variables && !dwarf_hasattr(die, DW_AT_specification) &&
		       take_variable(lookup, die);
	case DW_TAG_imported_declaration:
		return die__follow(die, DW_AT_import, &target) && take_variable(lookup, &target);
	case DW_TAG_imported_module:
		if (die__follow(die, DW_AT_import, &target))
			use_namespace(lookup, &target);
		return false;
	case DW_TAG_namespace:
		if (!*die__name(die) || die__flag(die, DW_AT_export_symbols))
			use_namespace(lookup, die);
		return false;
	default:
		return take_enumerator(lookup, die);
	}
}

static bool find_among(struct enclosing_lookup *lookup, Dwarf_Die *parent, bool with_variables)
{
	die__for_each_child(child, parent)
		if (declares(lookup, &child, with_variables))
			return true;
	return false;
}

/* The blocks around the site, innermost first. Their variables have been looked at. */
static bool find_in_block(struct enclosing_lookup *lookup, Dwarf_Die *block, int depth)
{
	Dwarf_Die origin = die__origin(block);
	u32 line = lookup->scope->line;

	die__for_each_child(child, block)
		if (dwarf_tag(&child) == DW_TAG_lexical_block && depth < MAX_SCOPES &&
		    !lookup->scope->is_start && die__covers(&child, lookup->scope->pc)) {
			if (find_in_block(lookup, &child, depth + 1))
				return true;
			break;
		}
	die__for_each_child(child, &origin)
		if ((!line || die__number(&child, DW_AT_decl_line, 0) <= line) &&
		    declares(lookup, &child, false))
			return true;
	return false;
}

/* dwz spreads a namespace over several units. REST is its name within PARENT, as "a::b::". */
static bool find_in_parts(struct enclosing_lookup *lookup, Dwarf_Die *parent, const char *rest)
{
	if (++lookup->nr_parts > MAX_NAMESPACE_PARTS)
		return false;
	/* The index knows better which of the outermost variables is meant. */
	if (!*rest && find_among(lookup, parent, dwarf_tag(parent) == DW_TAG_namespace))
		return true;
	die__for_each_child(child, parent) {
		const char *inner = NULL;
		Dwarf_Die unit;

		if (dwarf_tag(&child) == DW_TAG_imported_unit &&
		    die__follow(&child, DW_AT_import, &unit) && find_in_parts(lookup, &unit, rest))
			return true;
		if (dwarf_tag(&child) == DW_TAG_namespace)
			inner = text__after(text__after(rest, die__name(&child)) ?: "", "::");
		if (inner && find_in_parts(lookup, &child, inner))
			return true;
	}
	return false;
}

/* Appends to NAME that of NAMESPACE, which may be the unit itself. */
static bool find_in_all_parts(struct enclosing_lookup *lookup, Dwarf_Die *namespace,
			      struct strbuf *name)
{
	if (dwarf_tag(namespace) == DW_TAG_namespace) {
		die__add_qualifiers(namespace, name);
		if (*die__name(namespace))
			strbuf__addf(name, "%s::", die__name(namespace));
		if (find_among(lookup, namespace, true))
			return true;
	}
	lookup->nr_parts = 0;
	return find_in_parts(lookup, &lookup->unit, strbuf__str(name));
}

/* A used namespace's names count as those of the nearest one that holds both it and its user. */
static bool find_in_namespace(struct enclosing_lookup *lookup, Dwarf_Die *namespace)
{
	STRBUF(own);

	if (find_in_all_parts(lookup, namespace, &own))
		return true;
	for (size_t i = 0; i < lookup->used.nr; i++) {
		Dwarf_Die used = lookup->used.v[i];
		STRBUF(around);
		STRBUF(name);

		die__add_qualifiers(&used, &around);
		if (text__after(strbuf__str(&around), strbuf__str(&own)) &&
		    (*die__name(&used) ? find_in_all_parts(lookup, &used, &name) :
					 find_among(lookup, &used, true)))
			return true;
	}
	return false;
}

static bool is_lasting(Dwarf_Die *die)
{
	Dwarf_Attribute attr;
	Dwarf_Op *ops;
	size_t nr;

	if (dwarf_hasattr(die, DW_AT_const_value) || dwarf_hasattr(die, DW_AT_declaration))
		return true;
	return !dwarf_getlocation(dwarf_attr(die, DW_AT_location, &attr), &ops, &nr) &&
	       dwarf_expr__is_address(ops, nr);
}

/* Moves DIE to the scope in which the source declares it. */
static bool step_out(Dwarf_Die *die)
{
	__autoarray struct die_list path = { 0 };
	Dwarf_Die declared = die__origin(die), root;

	die__follow(&declared, DW_AT_specification, &declared);
	if (!dwarf_diecu(&declared, &root, NULL, NULL) || root.addr == declared.addr)
		return false;
	die__ancestors(&root, &declared, &path);
	*die = path.nr ? path.v[path.nr - 1] : root;
	return true;
}

static struct error *find_in_class(struct debuginfo *info, struct type *class, const char *name,
				   struct enclosed *found)
{
	struct member member = { 0 };
	struct error *err = type__member(info, class, name, &member);

	/* clang may not say which method a lambda is in, but the closure holds its object. */
	if (err && err->code == ENOENT && !*die__name(&class->die)) {
		error__delete(err);
		err = type__member(info, class, "this", &member);
		if (!err) {
			struct type *this = &member.declared.type;
			struct type outer = type__is_pointer(this) ? type__of(&this->die) : *this;

			err = type__member(info, &outer, name, &member);
		}
	}
	if (err && err->code != ENOENT)
		return err;
	if (!err)
		*found = (struct enclosed){ member.declared, !member.is_shared };
	error__delete(err);
	return NULL;
}

static struct error *find_outwards(struct debuginfo *info, struct enclosing_lookup *lookup,
				   struct enclosed *found)
{
	Dwarf_Die die = lookup->scope->instance.die, origin = die__origin(&die);

	/* After LTO the origin's unit has the declarations; after dwz, it may be only a part. */
	if (!dwarf_diecu(&origin, &lookup->unit, NULL, NULL) ||
	    (dwarf_tag(&lookup->unit) == DW_TAG_partial_unit &&
	     !dwarf_diecu(&die, &lookup->unit, NULL, NULL)))
		return NULL;
	for (int i = 0; i < MAX_SCOPES && !found->declared.die.addr && step_out(&die); i++) {
		struct type class = { .die = die, .tag = dwarf_tag(&die) };

		if (class.tag == DW_TAG_subprogram || class.tag == DW_TAG_lexical_block) {
			if (find_among(lookup, &die, true) && !is_lasting(&found->declared.die))
				return error__new(
					ENOENT,
					"'%s' is a variable of the function around this one, and is not captured",
					lookup->name);
			continue;
		}
		if (!type__is_struct(&class)) {
			find_in_namespace(lookup, &die);
			continue;
		}
		die__follow(&class.die, DW_AT_signature, &class.die);
		TRY(find_in_class(info, &class, lookup->name, found));
	}
	return NULL;
}

struct error *enclosing__find(struct debuginfo *info, const struct site_scope *scope,
			      const char *name, struct enclosed *found)
{
	struct enclosing_lookup lookup = { .scope = scope,
					   .name = name,
					   .found = &found->declared };
	Dwarf_Die function = scope->instance.die;
	struct error *err = NULL;

	*found = (struct enclosed){ 0 };
	if (!text__after(name, "::") && !find_in_block(&lookup, &function, 0) &&
	    die__language(&function) == LANGUAGE_CXX)
		err = find_outwards(info, &lookup, found);
	array__release(&lookup.used);
	return err;
}
