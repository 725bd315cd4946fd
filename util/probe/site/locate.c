// SPDX-License-Identifier: GPL-2.0-only
#include "probe/site/locate.h"

#include "base/log.h"
#include "kernel/features.h"
#include "kernel/modules.h"
#include "probe/binary/find-symbol.h"
#include "probe/site/missing.h"
#include "probe/site/target-search.h"

struct locator {
	struct binary_set *set;
	const struct probe_request *where;
	const struct point_spec *point;
	bool has_target; /* with files that may be searched */
};

/* Where one item is. */
struct home {
	struct binary *in_kernel;
	const struct target_file *in_target;
};

static void add_item(struct point_parts *parts, struct binary *binary,
		     const struct point_spec *item, bool is_in_target)
{
	array__for_each(part, parts) {
		if (part->binary == binary) {
			array__add(&part->items, item);
			return;
		}
	}
	array__add(parts, { .binary = binary, .is_in_target = is_in_target });
	array__add(&parts->v[parts->nr - 1].items, item);
}

static struct error *list_modules_with(struct running_kernel *kernel,
				       const struct binary_query *query, struct strlist *modules)
{
	struct symbol_query wanted = { .name = query->point->function,
				       .exact = query->exact_symbol };
	__cleanup(symtab__release) struct symtab symtab = { 0 };
	__autoarray struct symbol_matches matches = { 0 };
	const struct kallsyms *kallsyms;
	STRLIST(loaded);

	modules__list_loaded(&loaded);
	if (!loaded.nr)
		return NULL;
	TRY(running_kernel__symbols(kernel, &kallsyms));
	/* The addresses may be hidden, so each symbol gets its index for one. */
	array__for_each(entry, &kallsyms->symbols) {
		if (entry->module && kallsym__is_function(entry))
			array__add(&symtab.symbols,
				   { .addr = entry - kallsyms->symbols.v, .name = entry->name });
	}
	symbol_matches__find(&symtab, &wanted, &matches);
	array__for_each(match, &matches) {
		const char *module = kallsyms->symbols.v[match->symbol->addr].module;

		if (strlist__has(&loaded, module) && !strlist__has(modules, module))
			strlist__add(modules, module);
	}
	return NULL;
}

/* *FOUND is left alone if neither the kernel nor a module has it. */
static struct error *find_in_kernel(const struct locator *locator, const struct binary_query *query,
				    struct binary **found)
{
	const struct point_spec *item = query->point;
	__autofree char *names = NULL;
	struct binary *kernel;
	STRLIST(modules);

	TRY(binary_set__get(locator->set, NULL, NULL, &kernel));
	if (item->has_address || (!item->function && !locator->has_target) ||
	    site_search__has(kernel, query, true)) {
		*found = kernel;
		return NULL;
	}
	if (kernel->kernel && item->function)
		TRY(list_modules_with(kernel->kernel, query, &modules));
	if (!modules.nr)
		return NULL;
	names = strlist__join(&modules, ", ");
	if (modules.nr > 1)
		return error__hint(
			error__new(EINVAL, "'%s' is in several modules: %s", item->function, names),
			"name the module that you mean");
	pr_debug("'%s' is in module '%s'", item->function, names);
	return binary_set__get(locator->set, NULL, names, found);
}

static bool may_be_in_kernel(const struct locator *locator)
{
	return locator->where->space != PROBE_SPACE_USER &&
	       (!locator->point->marker || !locator->has_target);
}

static struct error *find_home(const struct locator *locator, const struct point_spec *item,
			       bool target_first, struct home *home)
{
	const struct binary_query query = { .point = item,
					    .exact_symbol = locator->where->exact_symbol };
	bool may_be_in_target = locator->has_target && !item->has_address;

	*home = (struct home){ 0 };
	if (may_be_in_target && target_first)
		home->in_target = target_search__find(locator->set, &query);
	if (!home->in_target && may_be_in_kernel(locator))
		TRY(find_in_kernel(locator, &query, &home->in_kernel));
	if (may_be_in_target && !target_first && !home->in_kernel)
		home->in_target = target_search__find(locator->set, &query);
	return NULL;
}

static struct error *explain_missing(const struct locator *locator, const struct point_spec *item)
{
	struct binary *kernel = NULL;
	struct error *err;

	if (may_be_in_kernel(locator))
		TRY(binary_set__get(locator->set, NULL, NULL, &kernel));
	if (locator->has_target)
		return target_search__explain(locator->set, item, kernel);
	if (!kernel)
		return error__hint(
			error__new(EINVAL, "nothing says which file has '%s'", item->text),
			"name the file, or give a command or -p");
	err = missing__explain(kernel, item);
	if (locator->where->space == PROBE_SPACE_ANY)
		err = error__hint(err, "if it is in a program or library, name that with -x FILE");
	return err;
}

static struct error *mention_foreign(const struct locator *locator, struct error *err)
{
	const char *foreign = binary_set__target_files(locator->set)->foreign;

	return foreign ? error__detail(err, "%s, so it was not searched", foreign) : err;
}

/* A function that is there in another version, file or form gets the error of that binary. */
static struct error *locate_item(const struct locator *locator, const struct point_spec *item,
				 bool target_first, struct home *home)
{
	__autofree char *name =
		item->function ? xstrndup(item->function, strcspn(item->function, "(")) : NULL;

	TRY(find_home(locator, item, target_first, home));
	if (!home->in_kernel && !home->in_target && locator->has_target && name && *name &&
	    (item->file || item->version || !streq(name, item->function)))
		TRY(find_home(locator, &(struct point_spec){ .function = name }, target_first,
			      home));
	if (home->in_kernel || home->in_target)
		return NULL;
	return mention_foreign(locator, explain_missing(locator, item));
}

/* *IS_MIXED tells whether some items were found in the kernel, and others in the target. */
static struct error *locate_all(const struct locator *locator, bool target_first,
				struct point_parts *parts, bool *is_mixed)
{
	point_spec__for_each(item, locator->point) {
		struct home home;
		struct binary *binary;

		TRY(locate_item(locator, item, target_first, &home));
		binary = home.in_kernel;
		if (home.in_target)
			TRY(binary_set__get(locator->set, home.in_target->elf->path, NULL,
					    &binary));
		add_item(parts, binary, item, home.in_target);
		*is_mixed |= parts->v->is_in_target != !!home.in_target;
	}
	return NULL;
}

static struct error *explain_mix(const struct point_parts *parts)
{
	const struct point_part *other = parts->v;

	while (other->is_in_target == parts->v->is_in_target)
		other++;
	return error__hint(error__new(EINVAL, "'%s' is in %s, but '%s' is in %s",
				      parts->v->items.v[0]->text, parts->v->binary->title,
				      other->items.v[0]->text, other->binary->title),
			   "one event is in the kernel or in user code; make this two probes");
}

struct error *point_parts__locate(struct point_parts *parts, struct binary_set *set,
				  const struct probe_request *where, const struct point_spec *point)
{
	struct locator locator = { set, where, point, false };
	struct binary *binary;
	bool is_mixed = false;

	if (where->exec || where->module) {
		TRY(binary_set__get(set, where->exec, where->module, &binary));
		point_spec__for_each(item, point)
			add_item(parts, binary, item, false);
		return NULL;
	}
	locator.has_target = where->space != PROBE_SPACE_KERNEL &&
			     binary_set__target_files(set)->programs.nr > 0;
	TRY(locate_all(&locator, kernel__lacks_kprobes(), parts, &is_mixed));
	if (!is_mixed)
		return NULL;
	/* Beside malloc, memcpy is not the kernel's. */
	point_parts__release(parts);
	is_mixed = false;
	TRY(locate_all(&locator, true, parts, &is_mixed));
	return is_mixed ? explain_mix(parts) : NULL;
}

static void tell_of_namesake(struct binary_set *set, const struct point_spec *item)
{
	const struct target_file *file = item->function && !set->target.is_machine ?
						 target_search__find_global(set, item->function) :
						 NULL;
	__autofree char *name = file ? target_file__short_name(file) : NULL;

	if (name)
		pr_notice("probing the kernel's '%s'; for the target's, write 'exec=%s;%s'",
			  item->function, name, item->text);
}

void point_parts__tell(const struct point_parts *parts, struct binary_set *set,
		       const struct probe_request *where)
{
	array__for_each(part, parts) {
		__autofree char *kind = xasprintf("probing in %s", part->binary->title);
		STRBUF(items);

		array__for_each(item, &part->items) {
			strbuf__add_item(&items, ",", (*item)->text);
			if (!part->is_in_target && !where->exec && !where->module &&
			    where->space == PROBE_SPACE_ANY)
				tell_of_namesake(set, *item);
		}
		if (part->is_in_target)
			log__about(LOG_INFO, "points", kind, items.data,
				   "probing '%s' in %s; -x names another file", items.data,
				   part->binary->title);
	}
}

void point_parts__release(struct point_parts *parts)
{
	array__for_each(part, parts)
		array__release(&part->items);
	array__release(parts);
}
