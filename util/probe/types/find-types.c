// SPDX-License-Identifier: GPL-2.0-only
/*
 * C has no one type of a name: each source file may have its own. The file of the function that is
 * probed knows which is meant, and is quick to search. Only if it has none are all the others read.
 */
#include "probe/types/find-types.h"
#include "dwarf/member.h"

#include "dwarf/scan.h"
#include "probe/binary/binary.h"
#include "probe/types/dwarf-btf.h"

#define MAX_NESTING 16
#define MAX_IMPORT_DEPTH 3
#define MAX_UNITS_PREFERRED 16
#define MAX_DEFINITIONS 16
#define HASH_BUDGET 4096

struct type_search {
	const char *name;        /* as dwarf_btf__name() gives it, unless `is_as_written` */
	bool is_as_written;      /* the name is the source's, and may have namespaces */
	struct near_names *near; /* or NULL */
	bool follow_imports;
	struct die_list tagged, typedefs; /* no two with one layout */
	ARRAY(u64) hashes;
	struct die_list units;
};

static void type_search__release(struct type_search *search)
{
	array__release(&search->tagged);
	array__release(&search->typedefs);
	array__release(&search->hashes);
	array__release(&search->units);
}

static u64 hash_layout(struct type type, int *budget)
{
	u64 hash = type__size(&type), count;

	if (--*budget < 0)
		return hash;
	if (type.tag == DW_TAG_array_type)
		return hash * 31 + hash_layout(type__element(&type, &count), budget);
	if (!type__is_struct(&type) && type.tag != DW_TAG_enumeration_type)
		return hash;
	die__for_each_child(child, &type.die) {
		const char *name = die__name(&child);
		int tag = dwarf_tag(&child);
		u64 first_bit = 0;

		if ((tag != DW_TAG_member && tag != DW_TAG_inheritance &&
		     tag != DW_TAG_enumerator) ||
		    dwarf_hasattr(&child, DW_AT_declaration))
			continue;
		die__member_position(&child, &first_bit);
		hash = hash * 31 + name_table__hash(name, strlen(name));
		hash = hash * 31 + first_bit + (die__number(&child, DW_AT_bit_size, 0) << 32);
		hash = hash * 31 + (tag == DW_TAG_enumerator ?
					    die__number(&child, DW_AT_const_value, 0) :
					    hash_layout(type__of(&child), budget));
	}
	return hash;
}

static bool is_called(const struct type_search *search, Dwarf_Die *die, const char *btf_name)
{
	const char *own = die__name(die);
	STRBUF(full);

	if (!search->is_as_written)
		return streq(btf_name, search->name);
	if (streq(own, search->name))
		return true;
	if (!text__ends_with(search->name, own))
		return false;
	strbuf__addstr(&full, "::");
	die__add_qualifiers(die, &full);
	strbuf__addstr(&full, own);
	return text__ends_with(full.data, search->name) &&
	       (*search->name == ':' || full.data[full.len - strlen(search->name) - 1] == ':');
}

static void consider(struct type_search *search, Dwarf_Die *die, int tag)
{
	bool is_typedef = tag == DW_TAG_typedef;
	struct type type = is_typedef ? type__of(die) : (struct type){ *die, tag, 0 };
	__autofree char *name = dwarf_btf__name(die);
	int budget = HASH_BUDGET;
	u64 hash;

	if (!*name || !type.tag || dwarf_hasattr(&type.die, DW_AT_declaration))
		return;
	if (search->near)
		near_names__offer(search->near, name);
	if (!is_called(search, die, name))
		return;
	hash = hash_layout(type, &budget) * 2 + is_typedef;
	array__for_each(known, &search->hashes) {
		if (*known == hash)
			return;
	}
	array__add(&search->hashes, hash);
	array__add(is_typedef ? &search->typedefs : &search->tagged, *die);
}

static void search_unit(struct type_search *search, Dwarf_Die *root, int depth);

static void search_scope(struct type_search *search, Dwarf_Die *scope, int depth)
{
	if (depth == MAX_NESTING)
		return;
	die__for_each_child(child, scope) {
		int tag = dwarf_tag(&child);
		bool is_struct = type__is_struct(&(struct type){ .tag = tag });
		Dwarf_Die other = child;

		if (is_struct || tag == DW_TAG_enumeration_type || tag == DW_TAG_typedef) {
			die__follow(&child, DW_AT_signature, &other);
			consider(search, &other, tag);
		}
		if (is_struct || tag == DW_TAG_namespace)
			search_scope(search, &child, depth + 1);
		if (tag == DW_TAG_imported_unit && search->follow_imports &&
		    die__follow(&child, DW_AT_import, &other))
			search_unit(search, &other, depth + 1);
	}
}

static void search_unit(struct type_search *search, Dwarf_Die *root, int depth)
{
	array__for_each(done, &search->units) {
		if (done->addr == root->addr)
			return;
	}
	array__add(&search->units, *root);
	search_scope(search, root, depth);
}

static void search_near_function(struct type_search *search, struct debuginfo *info,
				 const char *function)
{
	const struct dwarf_index *index = debuginfo__index(info);
	__autofree char *key = xstrndup(function, strcspn(function, "(<"));
	const char *colon = strrchr(key, ':');
	const struct index_name *name = dwarf_index__find(index, colon ? colon + 1 : key);
	size_t nr_seen = 0;

	if (!name)
		return;
	search->follow_imports = true;
	index_name__for_each_entry(entry, index, name) {
		Dwarf_Die die, root;

		if (!entry->function || nr_seen++ >= MAX_UNITS_PREFERRED ||
		    !debuginfo__die(info, entry->unit, entry->die, &die))
			continue;
		die = die__origin(&die);
		if (dwarf_diecu(&die, &root, NULL, NULL))
			search_unit(search, &root, 0);
	}
	search->follow_imports = false;
}

static void search_file(struct type_search *search, Dwarf *dwarf)
{
	Dwarf_Die root;

	for (Dwarf_CU *cu = NULL;
	     dwarf && dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &root, NULL) == 0;) {
		if (root.addr)
			search_scope(search, &root, 0);
	}
}

static void search_everywhere(struct type_search *search, struct debuginfo *info)
{
	__autoarray struct die_list roots = { 0 };

	search_file(search, info->image.dwarf);
	search_file(search, info->alt.dwarf);
	debuginfo__list_split_units(info, &roots);
	array__for_each(root, &roots)
		search_scope(search, root, 0);
}

static struct error *choose(const struct type_search *search, bool wants_tagged, struct type *type)
{
	const struct die_list *found = search->typedefs.nr && !(wants_tagged && search->tagged.nr) ?
					       &search->typedefs :
					       &search->tagged;

	*type = (struct type){ 0 };
	if (found->nr > 1)
		return error__new(EINVAL, "there are %zu different types called '%s'", found->nr,
				  search->name);
	if (found->nr)
		*type = found == &search->typedefs ?
				type__of(found->v) :
				(struct type){ *found->v, dwarf_tag(found->v), 0 };
	return NULL;
}

struct error *dwarf_types__look_up(struct debuginfo *info, Dwarf_Die *function, const char *name,
				   struct type *type)
{
	static const char *const keywords[] = { "struct ", "union ", "enum ", "class " };
	__cleanup(type_search__release) struct type_search search = { .name = name,
								      .is_as_written = true,
								      .follow_imports = function };
	Dwarf_Die origin, root;

	for (size_t i = 0; i < ARRAY_SIZE(keywords); i++)
		search.name = text__after(name, keywords[i]) ?: search.name;
	if (!function) {
		search_everywhere(&search, info);
		return choose(&search, search.name != name, type);
	}
	origin = die__origin(function);
	search_scope(&search, &origin, 0);
	if (!search.hashes.nr && dwarf_diecu(&origin, &root, NULL, NULL))
		search_unit(&search, &root, 0);
	return choose(&search, search.name != name, type);
}

static bool find_enumerator(Dwarf_Die *scope, const char *name, int depth,
			    struct declaration *found)
{
	die__for_each_child(child, scope) {
		int tag = dwarf_tag(&child);
		Dwarf_Die inner = child;

		if (die__find_enumerator(&child, name, found))
			return true;
		if (tag == DW_TAG_imported_unit ? !die__follow(&child, DW_AT_import, &inner) :
						  tag != DW_TAG_structure_type)
			continue;
		if (depth < MAX_IMPORT_DEPTH && find_enumerator(&inner, name, depth + 1, found))
			return true;
	}
	return false;
}

bool dwarf_types__find_enumerator(Dwarf_Die *function, const char *name, struct declaration *found)
{
	Dwarf_Die origin = die__origin(function), root;

	return dwarf_diecu(&origin, &root, NULL, NULL) && find_enumerator(&root, name, 0, found);
}

void dwarf_types__offer(struct binary *binary, struct near_names *near)
{
	__cleanup(type_search__release) struct type_search search = { .name = "", .near = near };
	struct debuginfo *info = binary__debuginfo(binary);

	if (info)
		search_everywhere(&search, info);
}

static struct error *add_types(struct binary *binary, const char *function, const char *name,
			       bool is_typedef, struct btf *btf, struct type_ids *ids)
{
	__cleanup(type_search__release) struct type_search search = { .name = name };
	struct die_list *wanted = is_typedef ? &search.typedefs : &search.tagged;
	struct debuginfo *info = binary__debuginfo(binary);

	if (function)
		search_near_function(&search, info, function);
	if (!search.hashes.nr)
		search_everywhere(&search, info);
	if (!wanted->nr)
		wanted = is_typedef ? &search.tagged : &search.typedefs;
	if (wanted->nr > MAX_DEFINITIONS)
		return error__new(E2BIG, "%s has more than %d different types called '%s'",
				  binary->title, MAX_DEFINITIONS, name);
	ids->nr_versions += wanted->nr > 0;
	array__for_each(die, wanted)
		TRY(dwarf_btf__add(info, die, btf, array__push(ids)));
	return NULL;
}

struct error *dwarf_types__find(struct binary *first, const char *function, const char *name,
				bool is_typedef, struct btf *btf, struct type_ids *ids)
{
	struct binary *unknown = NULL;
	bool has_dwarf = false;

	for (struct binary *binary = first; binary; binary = binary->next_version) {
		if (binary__debuginfo(binary)) {
			has_dwarf = true;
			TRY(add_types(binary, function, name, is_typedef, btf, ids));
		} else if (binary->is_used) {
			unknown = binary;
		}
	}
	if (first && !has_dwarf)
		return binary__hint_dwarf(
			first, error__new(ENODATA, "the types of %s are not known", first->title));
	if (unknown && ids->nr)
		return binary__hint_dwarf(
			unknown,
			error__new(ENOTSUP, "%s has several versions, and in one '%s' is not known",
				   unknown->title, name));
	return NULL;
}
