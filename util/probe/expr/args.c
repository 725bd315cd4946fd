// SPDX-License-Identifier: GPL-2.0-only
#include "probe/expr/args.h"

#include "arch/other-abi.h"
#include "arch/regs.h"
#include "base/log.h"
#include "probe/arg/value.h"
#include "probe/doubt/doubt.h"
#include "probe/expr/compile.h"
#include "probe/expr/names.h"

/* How many sites are examined for a calling convention of their own. */
#define MAX_EXAMINED 256

/* The sites of one event: those of the probe itself, or the entries of a return probe. */
struct resolution {
	struct expr_site at;
	const char *point;
	const struct binary_sites *sites;
	struct probe_event *event;
	struct operand *last; /* as in struct args_query */
};

struct kept_value {
	struct expr *value;
	struct error *err; /* if no entry has it */
};

/* The entry of a call, as the start of a span. */
struct call_start {
	struct span_start start; /* first, so that each pointer is the other */
	struct resolution entries;
	const struct arg_spec *wanted_by; /* the argument of the return that is being compiled */
	ARRAY(struct kept_value) kept;    /* for each argument of the entry */
};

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

/* Fills what hints need. False unless VALUE is a leaf with members and constant indexes. */
static bool access_of(const struct expr *value, struct value_access *access)
{
	struct access_step step = { .member = value->op == EXPR_MEMBER ? value->symbol : NULL };

	if (value->op == EXPR_LEAF) {
		*access = (struct value_access){ .kind = value->kind,
						 .value = value->value,
						 .symbol = value->symbol,
						 .file = value->file };
		return true;
	}
	if ((value->op != EXPR_MEMBER &&
	     (value->op != EXPR_INDEX || !expr__is_number(value->operands[1], &step.index))) ||
	    !access_of(value->operands[0], access) ||
	    access->steps.nr == ARRAY_SIZE(access->steps.v))
		return false;
	access->steps.v[access->steps.nr++] = step;
	return true;
}

/* LEAF is what could not be read at SITE; it may be NULL. */
static struct error *hint_missing(const struct resolution *res, const struct binary_site *site,
				  const struct expr *value, const struct expr *leaf,
				  struct error *err)
{
	const char *number = leaf ? text__after(leaf->text, "arg") : NULL;
	struct value_access access;
	u64 index;

	if (!leaf || !access_of(leaf, &access))
		return err;
	if (number && text__to_u64(number, &index) && index < PROBE_MAX_ARGS)
		err = error__hint(err,
				  "arguments are numbered from $arg1, so bpftrace's %s is $arg%d",
				  leaf->text, (int)index + 1);
	if (streq(leaf->text, "nsecs"))
		err = error__hint(err,
				  "bpftrace's nsecs is $now, and $duration times a call or a span");
	if (streq(leaf->text, "args"))
		err = error__hint(err, "a parameter goes by its name alone, without 'args'");
	access.steps.nr = expr__has(value, EXPR_MEMBER);
	return arg_value__hint(res->at.binary, site, &access, err);
}

static struct error *report_missing(const struct resolution *res, const struct expr *value,
				    const struct expr *leaf, size_t nr_found)
{
	const struct binary_site *sites = res->sites->list.v;
	size_t nr = res->sites->list.nr, first = 0, index = res->event->args.nr - 1;
	const char *text = res->event->args.v[index].text, *reason;

	while (res->event->sites.v[first].fetches[index].ops.nr)
		first++;
	reason = res->event->sites.v[first].fetches[index].missing_reason;
	if (!nr_found)
		return hint_missing(res, &sites[first], value, leaf,
				    error__new(ENOENT, "cannot read '%s' at %s%s: %s", text,
					       sites[first].label,
					       nr > 1 ? ", or at any other site" : "", reason));
	pr_warning_about_arg("a value reads as failed at some sites", text,
			     "'%s' reads as failed at %zu of the %zu sites of '%s', such as %s: %s",
			     text, nr - nr_found, nr, res->point, sites[first].label, reason);
	return NULL;
}

/* The doubt is of a variable's own fetch, which is the start of that of any path from it. */
static void warn_of_unstored(const struct resolution *res, const struct expr *value,
			     const char *text)
{
	if (!expr__is_leaf(expr__path_root(value) ?: value, ARG_VARIABLE)) {
		expr__for_each_operand(operand, value) warn_of_unstored(res, *operand, text);
		return;
	}
	for (size_t i = 0; i < min(res->sites->list.nr, (size_t)MAX_EXAMINED); i++) {
		const struct binary_site *site = &res->sites->list.v[i];
		__cleanup(compiled__release) struct compiled found = { 0 };
		__cleanup(error__deletep) struct error *err = NULL;
		struct expr_site at = res->at;
		const char *doubt = NULL;

		if (!site->source || expr__needs_start(value, SPAN_KEYED))
			continue;
		at.site = site;
		err = expr__compile(value, &at, &found);
		if (!err)
			doubt = doubt__of_value(binary__debuginfo(at.binary), site->source,
						&found.value.fetch);
		if (doubt) {
			pr_warning_about_arg("a value may be wrong", text,
					     "'%s' may have the wrong value at %s: %s", text,
					     site->label, doubt);
			return;
		}
	}
}

/* What the sites so far have in common. */
struct merged_sites {
	size_t nr_found;
	bool has_signed, has_u64, is_doubted;
	struct error *first_err;
	const struct expr *missing; /* at the first site that lacks it */
};

static void merge(const struct resolution *res, struct merged_sites *merged, struct compiled *found)
{
	struct probe_arg *result = &res->event->args.v[res->event->args.nr - 1];
	struct probe_arg here = { .type = found->value.type, .style = found->value.style };

	if (merged->nr_found && !probe_arg__is_like(result, &here)) {
		fetch__set_missing(&found->value.fetch, "it has another type there");
		return;
	}
	merged->has_signed |= here.type.kind == VALUE_SIGNED;
	/* A user program's pointers are far smaller. */
	merged->has_u64 |= here.type.kind != VALUE_SIGNED && here.type.size == sizeof(u64) &&
			   (!res->event->is_user || here.style.is_number);
	if (res->last && merged->nr_found) {
		operand__merge_source(res->last, &found->value);
	} else if (res->last) {
		res->last->source = found->value.source;
		res->last->leads_to_user = found->value.leads_to_user;
	}
	if (!merged->nr_found++) {
		result->type = here.type;
		result->style = value_style__copy(&here.style);
		return;
	}
	found->doubt = found->doubt ?:
				      merging_loss(&result->style, &here.style,
						   merged->has_signed && merged->has_u64);
	value_style__merge(&result->style, &here.style);
	if (!value_type__is_string(here.type))
		result->type = value_type__merge(result->type, here.type);
}

/* Returns the value's type at that site. */
static struct value_type find_at_site(const struct resolution *res, const struct expr *value,
				      size_t number, struct merged_sites *merged)
{
	size_t index = res->event->args.nr - 1;
	__cleanup(compiled__release) struct compiled found = { 0 };
	struct fetch *fetch = &found.value.fetch;
	struct expr_site at = res->at;
	struct error *err;

	at.site = &res->sites->list.v[number];
	err = expr__compile(value, &at, &found);
	/* With several functions, a name can have another type in each. */
	if (err)
		fetch__set_missing(fetch, "%s", err->message);
	if (fetch->ops.nr)
		merge(res, merged, &found);
	else
		merged->missing = merged->missing ?: found.missing;
	if (found.doubt && !merged->is_doubted)
		pr_warning("'%s' at %s: %s", res->event->args.v[index].text, at.site->label,
			   found.doubt);
	merged->is_doubted |= !!found.doubt;
	res->event->sites.v[number].fetches[index] = *fetch;
	*fetch = (struct fetch){ 0 };
	error__keep_first(&merged->first_err, err);
	return found.value.type;
}

/* A :TYPE such as ":u" takes its size from each site, and a wider field would not cut to that. */
static void cut_to_own_types(struct probe_event *event, const struct value_type *types)
{
	size_t index = event->args.nr - 1;
	struct value_type shared = event->args.v[index].type;

	for (size_t i = 0; i < event->sites.nr && !value_type__is_string(shared); i++) {
		struct fetch *fetch = &event->sites.v[i].fetches[index];

		if (fetch->ops.nr && types[i].size < shared.size)
			fetch__add_extract(fetch, 0, 8 * types[i].size,
					   types[i].kind == VALUE_SIGNED);
	}
}

static struct error *find_values(const struct resolution *res, const struct expr *value,
				 const char *name, const char *text)
{
	__autofree struct value_type *types = xcalloc(res->event->sites.nr, sizeof(*types));
	struct merged_sites merged = { 0 };

	probe_event__add_arg(res->event, name, text);
	for (size_t i = 0; i < res->event->sites.nr; i++)
		types[i] = find_at_site(res, value, i, &merged);
	if (expr__path_root(value) && expr__has(value, EXPR_TYPED))
		cut_to_own_types(res->event, types);
	/* An error from the start of a span says all already. */
	if (!merged.nr_found && merged.first_err)
		return text__after(merged.first_err->message, "cannot read '") ?
			       merged.first_err :
			       error__wrap(merged.first_err, "cannot read '%s'", text);
	error__delete(merged.first_err);
	if (!res->at.at_return)
		warn_of_unstored(res, value, text);
	return merged.nr_found < res->event->sites.nr ?
		       report_missing(res, value, merged.missing, merged.nr_found) :
		       NULL;
}

static size_t count_members(const struct value_access *access)
{
	size_t nr = 0;

	array__for_each(step, &access->steps)
		nr += !!step->member;
	return nr;
}

/*
 * People ask for a buffer at the return to see what the function has put there. That is a parameter
 * or a member of one. Text that is further away, as in c->cmd->name, says what the call is about.
 */
static void note_writable_text(const struct resolution *entries, const struct expr *value,
			       const struct probe_arg *arg)
{
	bool is_counted = value->op == EXPR_STR || value->op == EXPR_BUF;
	struct value_access access = { 0 };
	bool is_path = value->operands[0] && access_of(value->operands[0], &access);

	if (arg->style.is_of_task || (is_path && count_members(&access) > 1))
		return;
	if (!is_counted && (arg->type.extent != STRING_TO_NUL || !value_type__is_string(arg->type)))
		return;
	access.suffix.cast = CAST_STRING;
	array__for_each(site, &entries->sites->list) {
		if (!arg->style.is_constant &&
		    !(is_path && arg_value__has_constant_text(entries->at.binary, site, &access)))
			pr_notice_about(
				"a string is read at the entry, before the function can write to it",
				site->function,
				"'%s' is read at the entry of '%s', so it does not show what the function writes there; for that, put @exit after it",
				arg->text, site->function);
	}
}

/* The value is read at the entry, where a string is copied, and kept until the return. */
static struct error *keep_at_entry(struct span_start *start, const struct expr *value,
				   size_t *index, struct operand *kept)
{
	struct call_start *call = (struct call_start *)start;
	bool is_whole = expr__equal(value, call->wanted_by->value);
	struct probe_event *entry = call->entries.event;
	struct error *err;

	for (*index = 0; *index < call->kept.nr && !expr__equal(call->kept.v[*index].value, value);)
		++*index;
	if (*index == call->kept.nr) {
		__autofree char *name = is_whole && !call->wanted_by->is_hidden ?
						xstrdup(call->wanted_by->name) :
						xasprintf("kept%zu", *index);

		if (*index == PROBE_MAX_ARGS)
			return error__new(E2BIG, "more than %d values are kept from the entry",
					  PROBE_MAX_ARGS);
		err = find_values(&call->entries, value, name,
				  is_whole ? call->wanted_by->text : value->text);
		array__add(&call->kept, { expr__copy(value), err });
		if (!err && call->wanted_by->operand != OPERAND_ON_TRIAL)
			note_writable_text(&call->entries, value, &entry->args.v[*index]);
	}
	err = call->kept.v[*index].err;
	if (err)
		return error__copy(err);
	kept->type = entry->args.v[*index].type;
	kept->style = value_style__copy(&entry->args.v[*index].style);
	return NULL;
}

static void call_start__release(struct call_start *call)
{
	array__for_each(kept, &call->kept) {
		expr__delete(kept->value);
		error__delete(kept->err);
	}
	array__release(&call->kept);
}

static bool names_register(const struct expr *value)
{
	expr__for_each_operand(operand, value)
	{
		if (names_register(*operand))
			return true;
	}
	return expr__is_leaf(value, ARG_REGISTER) && value->value != arch__ip_reg();
}

/* People write %di for a function's first argument, which it is only at a real entry. */
static void warn_of_registers(const struct args_query *query)
{
	const struct point_spec *point = &query->spec->point;
	const char *text = NULL;
	size_t nr = 0;

	array__for_each(arg, query->list) {
		/* The key of a goroutine is in a register that has it everywhere. */
		if (names_register(arg->value) && !(arg->value->is_own && query->at.binary->is_go))
			text = text ?: arg->text;
	}
	if (!text || !point_spec__is_function(point) || point->is_return)
		return;
	array__for_each(site, &query->sites->list)
		nr += site->is_inlined || (site->at_entry && !site->has_entry_regs);
	if (nr)
		pr_warning(
			"%zu of the %zu sites of '%s' are inlined instances or clones, where '%s' need not hold an argument; use its name or $argN",
			nr, query->sites->list.nr, point->text, text);
}

/* Without DWARF, only the code can show that $argN is not where it usually is. */
static void warn_of_other_abi(const struct args_query *query)
{
	const struct binary *binary = query->at.binary;
	const char *text = NULL;

	array__for_each(arg, query->list) {
		if (expr__find_leaf(arg->value, ARG_NUMBERED))
			text = text ?: arg->text;
	}
	if (!text || binary->kind != BINARY_USER || binary->is_go ||
	    query->entries->list.nr > MAX_EXAMINED)
		return;
	array__for_each(site, &query->entries->list) {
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

struct error *probe_args__resolve(const struct args_query *query, struct probe_event *event)
{
	struct resolution res = { query->at, query->spec->point.text, query->sites, event,
				  query->last };
	__cleanup(call_start__release) struct call_start call = {
		.start.keep = keep_at_entry,
		.entries = { { .binaries = res.at.binaries, .binary = res.at.binary },
			     res.point,
			     query->entries,
			     event->entry,
			     NULL },
	};

	if (event->entry)
		res.at.starts[SPAN_CALL] = &call.start;
	array__for_each(arg, query->list) {
		call.wanted_by = arg;
		TRY(find_values(&res, arg->value, arg->name, arg->text));
		event->args.v[event->args.nr - 1].operand = arg->operand;
		event->args.v[event->args.nr - 1].is_hidden = arg->is_hidden;
	}
	if (query->at.record)
		return NULL;
	warn_of_registers(query);
	warn_of_other_abi(query);
	return NULL;
}
