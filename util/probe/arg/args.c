// SPDX-License-Identifier: GPL-2.0-only
#include "probe/arg/args.h"

#include "arch/other-abi.h"
#include "arch/regs.h"
#include "base/log.h"
#include "probe/arg/value.h"
#include "probe/binary/kernel-binary.h"
#include "probe/doubt/doubt.h"

/* How many sites are examined for a calling convention of their own. */
#define MAX_EXAMINED 256

struct resolution {
	struct binary *binary;
	const struct probe_spec *spec;
	const struct binary_sites *sites, *entries;
	struct probe_event *event;
	bool at_return;
};

DEFINE_ARRAY(arg_list, struct arg_spec);

static void arg_list__release(struct arg_list *list)
{
	array__for_each(arg, list)
		arg_spec__release(arg);
	array__release(list);
}

bool probe_args__need_variables(const struct probe_spec *spec)
{
	array__for_each(arg, &spec->args) {
		bool is_list = arg->kind == ARG_PARAMS || arg->kind == ARG_VARS;

		if (arg->kind == ARG_VARIABLE || arg->kind == ARG_RETVAL ||
		    (!spec->point.marker && is_list) ||
		    (arg->kind == ARG_NUMBERED && !spec->point.marker &&
		     !point_spec__is_function(&spec->point)))
			return true;
	}
	return false;
}

static bool is_parameter(struct binary *binary, const struct binary_sites *sites, const char *name)
{
	array__for_each(site, &sites->list) {
		__cleanup(source_variables__release) struct source_variables variables = { 0 };

		arg_value__list_variables(binary, site, &variables);
		array__for_each(variable, &variables.list) {
			if (variable->is_parameter && streq(variable->name, name))
				return true;
		}
	}
	return false;
}

static bool is_entry_value(struct binary *binary, const struct binary_sites *sites,
			   const struct arg_spec *arg)
{
	return arg->kind == ARG_NUMBERED || arg->kind == ARG_PARAMS ||
	       (arg->kind == ARG_VARIABLE && !arg->file &&
		is_parameter(binary, sites, arg->symbol));
}

bool probe_args__need_entry(struct binary *binary, const struct probe_spec *spec,
			    const struct binary_sites *sites)
{
	if (!spec->point.is_return)
		return false;
	array__for_each(arg, &spec->args) {
		if (arg->kind == ARG_DURATION || is_entry_value(binary, sites, arg))
			return true;
	}
	return false;
}

static bool is_taken(const struct resolution *res, const struct arg_spec *self, const char *name)
{
	if (text__after(name, "common_") || text__after(name, "__probe_")) {
		static const char *const reserved[] = {
			"common_type", "common_flags", "common_preempt_count", "common_pid",
			"common_tgid", "__probe_ip",   "__probe_ret_ip",       "__probe_func",
		};

		for (size_t i = 0; i < ARRAY_SIZE(reserved); i++) {
			if (streq(name, reserved[i]))
				return true;
		}
	}
	array__for_each(arg, &res->event->args) {
		if (streq(arg->name, name))
			return true;
	}
	array__for_each(arg, &res->spec->args) {
		if (arg != self && arg->name && streq(arg->name, name))
			return true;
	}
	return false;
}

/* The last member, or else the variable; a raw argument goes by its position, as in tracefs. */
static char *default_name(const struct arg_spec *arg, size_t position)
{
	const char *name = arg->kind == ARG_VARIABLE ? arg->symbol : NULL;

	if (arg->kind == ARG_DURATION)
		name = "duration";
	else if (arg->kind == ARG_RETVAL && !arg->reads.nr)
		name = "retval";
	array__for_each(step, &arg->steps)
		name = step->member ?: name;
	if (name)
		return probe_spec__legal_name(name, PROBE_ARG_NAME_MAX);
	return xasprintf("arg%zu", arg->kind == ARG_NUMBERED && !arg->reads.nr ?
					   (size_t)arg->value :
					   position);
}

static void warn_of_namesake(const struct resolution *res, const struct arg_spec *numbered,
			     const char *wanted, const char *given)
{
	array__for_each(other, &res->event->args) {
		const char *rest = text__after(text__after(other->text, "$") ?: "", wanted);

		if (streq(other->name, wanted) && !rest)
			pr_warning("the field '%s' is '%s', so '%s' is called '%s'", wanted,
				   other->text, numbered->text, given);
	}
}

static struct error *choose_name(const struct resolution *res, const struct arg_spec *arg,
				 char **name)
{
	__autofree char *base = default_name(arg, res->event->args.nr + 1);

	if (arg->name && is_taken(res, arg, arg->name))
		return error__new(
			EEXIST, "the field name '%s' is used twice, or is one of the kernel's own",
			arg->name);
	*name = xstrdup(arg->name ?: base);
	for (int i = 2; !arg->name && is_taken(res, arg, *name); i++) {
		free(*name);
		*name = xasprintf("%.*s_%d", PROBE_ARG_NAME_MAX - 3, base, i);
	}
	if (arg->kind == ARG_NUMBERED && !arg->name && !arg->reads.nr)
		warn_of_namesake(res, arg, base, *name);
	return NULL;
}

/* A type that holds the values of both. */
static struct value_type common_type(struct value_type a, struct value_type b)
{
	if (a.kind == b.kind)
		return (struct value_type){ .kind = a.kind, .size = max(a.size, b.size) };
	return (struct value_type){ .kind = a.kind == VALUE_SIGNED || b.kind == VALUE_SIGNED ?
						    VALUE_SIGNED :
						    VALUE_HEX,
				    .size = 8 };
}

#define SITES_DIFFER(effect) \
	"its type differs among the sites, so " effect "; probe them one by one"

/* What is lost by giving one type to two sites; or NULL. */
static const char *merging_loss(const struct value_style *a, const struct value_style *b,
				bool needs_65_bits)
{
	if (a->is_float != b->is_float || a->float_size != b->float_size)
		return SITES_DIFFER("floating-point values are given as bits");
	if (a->max_length != b->max_length)
		return SITES_DIFFER("text that fills its array may be read past the end");
	return needs_65_bits ? SITES_DIFFER("unsigned values from 2^63 up are negative") : NULL;
}

static struct error *report_missing(const struct resolution *res, const struct arg_spec *arg,
				    size_t index, size_t nr_found)
{
	const struct binary_site *sites = res->sites->list.v;
	size_t nr = res->sites->list.nr, first = 0;
	const char *reason;

	while (res->event->sites.v[first].fetches[index].ops.nr)
		first++;
	reason = res->event->sites.v[first].fetches[index].missing_reason;
	if (!nr_found)
		return arg_value__hint(res->binary, &sites[first], arg,
				       error__new(ENOENT, "cannot read '%s' at %s%s: %s", arg->text,
						  sites[first].label,
						  nr > 1 ? ", or at any other site" : "", reason));
	pr_warning_about_arg("a value reads as failed at some sites", arg->text,
			     "'%s' reads as failed at %zu of the %zu sites of '%s', such as %s: %s",
			     arg->text, nr - nr_found, nr, res->spec->point.text,
			     sites[first].label, reason);
	return NULL;
}

static void warn_of_unstored(const struct resolution *res, const struct arg_spec *arg, size_t index)
{
	if (arg->kind != ARG_VARIABLE || res->at_return)
		return;
	for (size_t i = 0; i < min(res->event->sites.nr, (size_t)MAX_EXAMINED); i++) {
		const struct binary_site *site = &res->sites->list.v[i];
		const struct fetch *fetch = &res->event->sites.v[i].fetches[index];
		const char *doubt = NULL;

		if (site->source)
			doubt = doubt__of_value(binary__debuginfo(res->binary), site->source,
						fetch);
		if (doubt) {
			pr_warning_about_arg("a value may be wrong", arg->text,
					     "'%s' may have the wrong value at %s: %s", arg->text,
					     site->label, doubt);
			return;
		}
	}
}

/* Adds the argument, with an empty fetch at each site. */
static struct probe_arg *add_arg(struct probe_event *event, const char *name, const char *text)
{
	size_t index = event->args.nr;

	array__for_each(site, &event->sites) {
		site->fetches = xreallocarray(site->fetches, index + 1, sizeof(*site->fetches));
		site->fetches[index] = (struct fetch){ 0 };
	}
	array__add(&event->args, { .name = xstrdup(name), .text = xstrdup(text) });
	return &event->args.v[index];
}

static struct error *find_values(const struct resolution *res, const struct arg_spec *arg,
				 const char *name)
{
	__cleanup(error__deletep) struct error *first_err = NULL;
	struct probe_event *event = res->event;
	size_t index = event->args.nr, nr_found = 0;
	struct probe_arg *result = add_arg(event, name, arg->text);
	bool is_doubted = false, has_signed = false, has_u64 = false;

	for (size_t i = 0; i < event->sites.nr; i++) {
		__cleanup(value_style__release) struct value_style style = { 0 };
		struct source_value value = { 0 };
		struct error *err =
			arg_value__find(res->binary, &res->sites->list.v[i], res->at_return, arg,
					&value, nr_found ? &style : &result->style);

		if (!err && value.status == VALUE_FOUND) {
			has_signed |= value.type.kind == VALUE_SIGNED;
			/* A user program's pointers are far smaller. */
			has_u64 |=
				value.type.kind != VALUE_SIGNED && value.type.size == sizeof(u64) &&
				(!event->is_user || (nr_found ? style : result->style).is_number);
			if (nr_found && !value.doubt)
				value.doubt =
					merging_loss(&result->style, &style, has_signed && has_u64);
		}
		if (value.doubt && !is_doubted)
			pr_warning("'%s' at %s: %s", arg->text, res->sites->list.v[i].label,
				   value.doubt);
		is_doubted |= !!value.doubt;
		if (!err && value.status == VALUE_FOUND && nr_found)
			value_style__merge(&result->style, &style);
		else if ((err || value.status != VALUE_FOUND) && !nr_found)
			value_style__release(&result->style);
		/* With several functions, a name can have another type in each. */
		if (err)
			fetch__set_missing(&value.fetch, "%s", err->message);
		else if (value.status == VALUE_FOUND)
			result->type =
				nr_found++ ? common_type(result->type, value.type) : value.type;
		event->sites.v[i].fetches[index] = value.fetch;
		if (first_err)
			error__delete(err);
		else
			first_err = err;
	}
	if (!nr_found && first_err)
		return error__wrap(take_ptr(first_err), "cannot read '%s'", arg->text);
	warn_of_unstored(res, arg, index);
	return nr_found < event->sites.nr ? report_missing(res, arg, index, nr_found) : NULL;
}

/* People ask for a buffer at the return to see what the function has put there. */
static void note_writable_text(const struct resolution *res, const struct arg_spec *arg)
{
	array__for_each(site, &res->entries->list) {
		if (!arg_value__has_constant_text(res->binary, site, arg))
			pr_notice_about(
				"a string is read at the entry, before the function can write to it",
				site->function,
				"'%s' is read at the entry of '%s', so it does not show what the function writes there; for that, probe a line after the write",
				arg->text, site->function);
	}
}

/* The value is read at the entry, where a string is copied, and kept until the return. */
static struct error *find_saved(const struct resolution *res, const struct arg_spec *arg,
				const char *name)
{
	struct probe_event *event = res->event, *entry = event->entry;
	struct resolution at_entry = { res->binary,  res->spec, res->entries,
				       res->entries, entry,     false };
	size_t index = entry->args.nr;
	struct probe_arg *result;

	TRY(find_values(&at_entry, arg, name));
	result = add_arg(event, name, arg->text);
	result->type = entry->args.v[index].type;
	result->style = entry->args.v[index].style;
	entry->args.v[index].style = (struct value_style){ .max_length = result->style.max_length };
	if (value_type__is_string(result->type)) {
		result->type.kind = VALUE_KERNEL_STRING;
		note_writable_text(res, arg);
	}
	array__for_each(site, &event->sites)
		fetch__add(&site->fetches[event->args.nr - 1], FETCH_SAVED, (s64)index);
	return NULL;
}

static struct error *resolve_arg(const struct resolution *res, const struct arg_spec *arg)
{
	__autofree char *name = NULL;

	if (res->event->args.nr == PROBE_MAX_ARGS)
		return error__new(E2BIG, "there are more than %d arguments", PROBE_MAX_ARGS);
	TRY(choose_name(res, arg, &name));
	if (res->event->entry && is_entry_value(res->binary, res->entries, arg))
		return find_saved(res, arg, name);
	return find_values(res, arg, name);
}

/* The variables that can be read at any site, in the order of the source. */
static struct error *expand_list(const struct resolution *res, const struct arg_spec *list,
				 struct arg_list *args)
{
	STRLIST(seen);
	STRLIST(readable);
	STRBUF(left_out);
	bool described = false;

	if (res->at_return && list->kind == ARG_VARS)
		return error__new(EINVAL,
				  "cannot read '%s': locals are gone when a function returns",
				  list->text);
	array__for_each(site, &res->entries->list) {
		__cleanup(source_variables__release) struct source_variables variables = { 0 };

		arg_value__list_variables(res->binary, site, &variables);
		described |= (site->source && source_site__has_types(site->source)) ||
			     site->marker || variables.list.nr;
		array__for_each(variable, &variables.list) {
			if (list->kind == ARG_PARAMS && !variable->is_parameter)
				continue;
			if (!strlist__has(&seen, variable->name))
				strlist__add(&seen, variable->name);
			if (variable->is_scalar && variable->is_readable &&
			    !strlist__has(&readable, variable->name))
				strlist__add(&readable, variable->name);
		}
		if (readable.nr > PROBE_MAX_ARGS)
			return error__new(E2BIG, "'%s' stands for more than %d values", list->text,
					  PROBE_MAX_ARGS);
	}
	if (!described &&
	    (res->binary->kind == BINARY_USER || !res->entries->list.v->has_entry_regs ||
	     !kernel_binary__btf(res->binary)))
		return binary__hint_dwarf(
			res->binary, error__new(ENODATA, "cannot read '%s': nothing describes %s",
						list->text, res->entries->list.v->label));
	array__for_each(name, &seen) {
		if (!strlist__has(&readable, *name))
			strbuf__add_item(&left_out, ", ", *name);
		else if (res->spec->point.marker)
			TRY(arg_spec__parse(*name, array__push(args)));
		else
			array__add(args, { .text = xstrdup(*name),
					   .kind = ARG_VARIABLE,
					   .symbol = xstrdup(*name) });
	}
	if (left_out.len)
		pr_warning(
			"'%s' of '%s' leaves out what is not a number or cannot be read there: %s",
			list->text, res->spec->point.text, left_out.data);
	return NULL;
}

/* People write %di for a function's first argument, which it is only at a real entry. */
static void warn_of_registers(const struct resolution *res)
{
	const struct point_spec *point = &res->spec->point;
	const char *text = NULL;
	size_t nr = 0;

	array__for_each(arg, &res->spec->args) {
		if (arg->kind == ARG_REGISTER && arg->value != arch__ip_reg())
			text = text ?: arg->text;
	}
	if (!text || !point_spec__is_function(point) || point->is_return)
		return;
	array__for_each(site, &res->sites->list)
		nr += site->is_inlined || (site->at_entry && !site->has_entry_regs);
	if (nr)
		pr_warning(
			"%zu of the %zu sites of '%s' are inlined instances or clones, where '%s' need not hold an argument; use its name or $argN",
			nr, res->sites->list.nr, point->text, text);
}

/* Without DWARF, only the code can show that $argN is not where it usually is. */
static void warn_of_other_abi(const struct resolution *res)
{
	const struct binary *binary = res->binary;
	const char *text = NULL;

	array__for_each(arg, &res->spec->args) {
		if (arg->kind == ARG_NUMBERED)
			text = text ?: arg->text;
	}
	if (!text || binary->kind != BINARY_USER || binary->is_go ||
	    res->entries->list.nr > MAX_EXAMINED)
		return;
	array__for_each(site, &res->entries->list) {
		const struct symbol *symbol = symtab__function_at(binary->symtab, site->addr);
		size_t size = 0;
		const u8 *code = binary__code(binary, site->addr, &size);
		const struct other_abi *abi;

		if (site->source || !site->has_entry_regs || !code || !symbol)
			continue;
		abi = arch__guess_other_abi(code, min(size, (size_t)symbol->size));
		if (abi)
			pr_warning_about(
				abi->doubt, site->function,
				"'%s' looks like %s; if so, '%s' is wrong, and its arguments are in %s",
				site->function, abi->function, text, abi->arg_regs);
	}
}

struct error *probe_args__resolve(struct binary *binary, const struct probe_spec *spec,
				  const struct binary_sites *sites,
				  const struct binary_sites *entries, struct probe_event *event)
{
	struct resolution res = { binary, spec, sites, entries, event, spec->point.is_return };

	array__for_each(arg, &spec->args) {
		__cleanup(arg_list__release) struct arg_list expanded = { 0 };

		if (arg->kind == ARG_PARAMS || arg->kind == ARG_VARS)
			TRY(expand_list(&res, arg, &expanded));
		else
			TRY(resolve_arg(&res, arg));
		array__for_each(each, &expanded)
			TRY(resolve_arg(&res, each));
	}
	warn_of_registers(&res);
	warn_of_other_abi(&res);
	return NULL;
}
