// SPDX-License-Identifier: GPL-2.0-only
/* -F and -V: a binary's functions and markers, and the variables at a point. */
#include "base/log.h"
#include "probe/arg/value.h"
#include "probe/binary/kernel-binary.h"
#include "probe/list/list.h"
#include "probe/list/listing.h"
#include "probe/list/output.h"
#include "probe/resolver.h"
#include "probe/site/locate.h"

struct error *probe_list__functions(const struct list_opts *opts, const char *glob)
{
	LISTING(listing, glob);
	JSON(items, json_object_new_array());
	struct binary *binary;

	TRY(binary_set__get(probe_resolver__binaries(opts->resolver), opts->target.exec,
			    opts->target.module, &binary));
	TRY(listing__add_binary(&listing, binary, NULL));
	if (!listing.items.nr)
		pr_notice("%s has no function or marker that matches '%s'", binary->title, glob);

	listing__sort(&listing);
	array__for_each(item, &listing.items) {
		struct json_object *object;

		if (!opts->json) {
			list__print("%s", item->name);
			continue;
		}
		object = json__push_object(items);
		json__set_text(object, "name", item->name);
		json__set_text(object, "kind", listed__kind_name(item));
	}
	if (opts->json)
		list__print_json(items);
	return NULL;
}

static void print_variables(const struct binary_site *site,
			    const struct source_variables *variables)
{
	int width = 0;

	list__print("        @<%s>", site->label);
	array__for_each(variable, &variables->list) {
		if (variable->is_readable)
			width = max(width, (int)min(strlen(variable->type_name), (size_t)40));
	}
	array__for_each(variable, &variables->list) {
		if (variable->is_readable)
			list__print("                %-*s  %s", width, variable->type_name,
				    variable->name);
	}
	if (!width)
		list__print("                (none can be read here)");
}

static void add_json_place(struct json_object *object, const struct binary_site *site,
			   const struct source_variables *variables)
{
	struct json_object *array;

	json__set_text(object, "label", site->label);
	json__set_text(object, "function", site->function);
	json__set_hex(object, "address", site->addr);
	array = json__add_array(object, "variables");
	array__for_each(variable, &variables->list) {
		struct json_object *item = json__push_object(array);

		json__set_text(item, "name", variable->name);
		json__set_text(item, "type", variable->type_name);
		json__set_bool(item, "parameter", variable->is_parameter);
		json__set_bool(item, "scalar", variable->is_scalar);
		json__set_bool(item, "readable", variable->is_readable);
	}
}

struct error *probe_list__variables(const struct list_opts *opts, const char *point)
{
	struct binary_set *binaries = probe_resolver__binaries(opts->resolver);
	struct binary_query query = { .no_inlines = opts->target.no_inlines,
				      .needs_variables = true };
	JSON(sites, json_object_new_array());
	bool described = false;
	struct binary *binary;
	PROBE_SPEC(spec);
	POINT_PARTS(parts);
	BINARY_SITES(found_sites);

	TRY(probe_spec__parse(point, &spec));
	if (spec.args.nr)
		return error__new(EINVAL, "-V takes a probe point without arguments");
	if (spec.point.is_return)
		return error__new(
			EINVAL,
			"-V takes no %%return; a return probe can read $retval, globals, and the parameters of the entry");
	query.point = &spec.point;
	TRY(point_parts__locate(&parts, binaries, &opts->target, &spec.point));
	if (parts.nr > 1)
		return error__new(EINVAL, "-V takes the points of one file, and these are in %zu",
				  parts.nr);
	point_parts__tell(&parts, binaries, &opts->target);
	binary = parts.v->binary;
	TRY(site_search__run(binary, &query, &parts.v->items, &found_sites));
	array__for_each(site, &found_sites.list)
		described |= site->source || site->marker ||
			     (site->has_entry_regs && kernel_binary__btf(binary));
	if (!described)
		return binary__hint_dwarf(
			binary,
			error__new(ENODATA, "nothing describes the variables of '%s'", point));

	if (!opts->json)
		list__print("Available variables at %s", spec.point.text);
	array__for_each(site, &found_sites.list) {
		__cleanup(source_variables__release) struct source_variables variables = { 0 };

		arg_value__list_variables(binary, site, &variables);
		if (opts->json)
			add_json_place(json__push_object(sites), site, &variables);
		else
			print_variables(site, &variables);
	}
	if (opts->json)
		list__print_json(sites);
	return NULL;
}
