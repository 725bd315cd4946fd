// SPDX-License-Identifier: GPL-2.0-only
#include "dwarf/member.h"

#include "base/near.h"
#include "dwarf/names.h"

#define MAX_MEMBERS_SEARCHED 100000
#define MAX_MEMBERS_LISTED 24
#define MAX_NESTING 16
#define DW_AT_GO_EMBEDDED_FIELD 0x2903

struct member_search {
	struct debuginfo *info;
	const char *name;
	size_t nr_seen;
	struct strlist names;
};

struct member_match {
	struct member member;
	Dwarf_Die holder, rival; /* the class that declares it; another that does, if any */
	int depth;
	bool is_dynamic;
};

bool die__find_enumerator(Dwarf_Die *die, const char *name, struct declaration *found)
{
	struct type type = { .die = *die, .tag = dwarf_tag(die) };

	if (type.tag != DW_TAG_enumeration_type)
		return false;
	die__follow(die, DW_AT_signature, &type.die);
	if (die__flag(&type.die, DW_AT_enum_class))
		return false;
	die__for_each_child(child, &type.die) {
		if (streq(die__name(&child), name)) {
			*found = (struct declaration){ child, type };
			return true;
		}
	}
	return false;
}

static bool is_named(Dwarf_Die *die, const char *name)
{
	const char *own = die__name(die);

	/* Rust's "pair.0" is "__0". */
	return streq(own, name) ||
	       (*name >= '0' && *name <= '9' && streq(text__after(own, "__") ?: "", name));
}

static bool is_class(Dwarf_Die *die, const char *typed)
{
	STRBUF(full);

	die__add_qualifiers(die, &full);
	strbuf__addstr(&full, die__name(die));
	return source_name__match(typed, strbuf__str(&full)) != NAME_DIFFERS;
}

static void add_position(Dwarf_Die *part, struct member_match *match)
{
	u64 first_bit;

	if (die__member_position(part, &first_bit))
		match->member.first_bit += first_bit;
	else
		match->is_dynamic = !match->member.is_shared;
}

static bool find(struct member_search *search, struct type *type, const char *class, int depth,
		 struct member_match *match);

static bool find_inside(struct member_search *search, Dwarf_Die *part, const char *class, int depth,
			struct member_match *match)
{
	struct type inner = type__of(part);

	if (!type__is_struct(&inner))
		return false;
	error__delete(type__complete(search->info, &inner));
	if (!find(search, &inner, class, depth + 1, match))
		return false;
	add_position(part, match);
	return true;
}

/* Whether the enum holds that variant is for the caller to test. */
static bool find_variant(struct member_search *search, Dwarf_Die *choice,
			 struct member_match *match)
{
	die__for_each_child(variant, choice) {
		Dwarf_Die member;

		if (dwarf_tag(&variant) != DW_TAG_variant || !die__first_child(&variant, &member))
			continue;
		if (is_named(&member, search->name)) {
			match->member =
				(struct member){ .declared = { member, type__of(&member) } };
			add_position(&member, match);
			return true;
		}
		strlist__add(&search->names, die__name(&member));
	}
	return false;
}

static bool find_own(struct member_search *search, struct type *type, int depth,
		     struct member_match *match)
{
	*match = (struct member_match){ .holder = type->die,
					.depth = depth,
					.member.is_shared = true };
	die__for_each_child(child, &type->die) {
		int tag = dwarf_tag(&child);

		if (++search->nr_seen > MAX_MEMBERS_SEARCHED)
			return false;
		if (tag == DW_TAG_enumeration_type && die__language(&child) != LANGUAGE_C &&
		    die__find_enumerator(&child, search->name, &match->member.declared))
			return true;
		if (tag == DW_TAG_variant_part && die__language(&child) == LANGUAGE_RUST &&
		    find_variant(search, &child, match))
			return true;
		if (tag != DW_TAG_member && tag != DW_TAG_variable)
			continue;
		if (is_named(&child, search->name)) {
			match->member = (struct member){
				.declared = { child, type__of(&child) },
				.is_shared = !die__is_part(&child),
				.nr_bits = die__number(&child, DW_AT_bit_size, 0),
			};
			add_position(&child, match);
			return true;
		}
		if (*die__name(&child)) {
			strlist__add(&search->names, die__name(&child));
		} else {
			struct member_match inner;

			if (!find_inside(search, &child, NULL, depth, &inner))
				continue;
			*match = inner;
			return true;
		}
	}
	return false;
}

/* The base that "using BASE::NAME" names, to be freed; or NULL. */
static char *find_used_base(struct type *type, const char *name)
{
	die__for_each_child(child, &type->die) {
		Dwarf_Die target;
		STRBUF(base);

		if (dwarf_tag(&child) != DW_TAG_imported_declaration ||
		    !die__follow(&child, DW_AT_import, &target) || !streq(die__name(&target), name))
			continue;
		die__add_qualifiers(&target, &base);
		if (base.len < strlen("::"))
			continue;
		strbuf__truncate(&base, base.len - strlen("::"));
		return strbuf__detach(&base);
	}
	return NULL;
}

/* Keeps in BEST the one that is meant, or else notes the other as its rival. */
static void choose(struct member_match *best, struct member_match *other, bool is_go)
{
	int order = is_go ? compare(other->depth, best->depth) : 0;

	/* In a tuple, what is empty has the name of what is not. */
	order = order ?:
			type__is_empty(&other->member.declared.type) -
				type__is_empty(&best->member.declared.type);
	if (order < 0)
		*best = *other;
	else if (!order && !(best->member.is_shared &&
			     best->member.declared.die.addr == other->member.declared.die.addr))
		best->rival = other->holder;
}

/* With CLASS, the search starts at the class of that name, which is TYPE or one of its bases. */
static bool find(struct member_search *search, struct type *type, const char *class, int depth,
		 struct member_match *match)
{
	__autofree char *used = NULL;
	bool found = false;

	if (depth == MAX_NESTING)
		return false;
	if (!class || is_class(&type->die, class)) {
		if (find_own(search, type, depth, match))
			return true;
		class = used = find_used_base(type, search->name);
	}
	die__for_each_child(child, &type->die) {
		bool is_go = die__flag(&child, DW_AT_GO_EMBEDDED_FIELD);
		struct member_match other;

		if (++search->nr_seen > MAX_MEMBERS_SEARCHED)
			return false;
		if ((dwarf_tag(&child) != DW_TAG_inheritance && !is_go) ||
		    !find_inside(search, &child, class, depth, found ? &other : match))
			continue;
		if (found)
			choose(match, &other, is_go);
		found = true;
	}
	return found;
}

static struct error *explain_missing(struct member_search *search, const char *type_name,
				     const char *name)
{
	__autofree char *list = strlist__join(&search->names, ", ");
	NEAR_NAMES(near, name);
	struct error *err;

	array__for_each(other, &search->names)
		near_names__offer(&near, *other);
	err = near_names__hint(&near,
			       error__new(ENOENT, "'%s' has no member '%s'", type_name, name));
	if (!near.nr && search->names.nr && search->names.nr <= MAX_MEMBERS_LISTED)
		err = error__hint(err, "its members: %s", list);
	return err;
}

struct error *type__member(struct debuginfo *info, struct type *type, const char *name,
			   struct member *member)
{
	const char *colon = strrchr(name, ':');
	__autofree char *class =
		colon && colon > name + 1 ? xstrndup(name, colon - 1 - name) : NULL;
	struct member_search search = { .info = info, .name = class ? colon + 1 : name };
	__autofree char *type_name = NULL;
	struct error *err = NULL;
	struct member_match match;

	TRY(type__complete(info, type));
	type_name = type__name(type);
	if (!find(&search, type, class, 0, &match))
		err = explain_missing(&search, type_name, name);
	else if (match.is_dynamic)
		err = error__new(ENOTSUP,
				 "'%s' is in a virtual base of '%s', which is not followed", name,
				 type_name);
	else if (match.rival.addr)
		err = error__hint(
			error__new(EINVAL, "'%s' has '%s' from both '%s' and '%s'", type_name, name,
				   die__name(&match.holder), die__name(&match.rival)),
			die__language(&type->die) == LANGUAGE_GO ? "name the embedded field" :
								   "write BASE::NAME");
	else
		*member = match.member;
	strlist__release(&search.names);
	return err;
}
