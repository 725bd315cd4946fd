// SPDX-License-Identifier: GPL-2.0-only
#include "probe/arg/value.h"

#include "arch/abi.h"
#include "arch/regs.h"
#include "base/near.h"
#include "dwarf/lines.h"
#include "dwarf/source-path.h"
#include "probe/arg/find-btf.h"
#include "probe/site/find-usdt.h"
#include "probe/site/syscall.h"
#include "probe/var/argument.h"
#include "probe/var/passing.h"
#include "probe/var/result.h"
#include "symbol/dynamic.h"

#define MAX_STATICS_LISTED 6

struct arg_lookup {
	struct binary *binary;
	const struct binary_site *site;
	bool at_return;
	const struct value_access *arg;
	struct source_value *value;
	struct value_style *style; /* or NULL */
};

static bool is_string(const struct value_access *arg)
{
	return arg->suffix.cast == CAST_STRING || arg->suffix.cast == CAST_USTRING;
}

static bool is_syscall_arg(const struct arg_lookup *lookup)
{
	const struct syscall_params *params = lookup->site ? lookup->site->syscall : NULL;

	return params && (lookup->arg->kind == ARG_NUMBERED ||
			  (lookup->arg->kind == ARG_VARIABLE && !lookup->arg->file &&
			   syscall_params__find(params, lookup->arg->symbol) >= 0));
}

/* Whether the argument's read number INDEX, or what that leads to, is in user space. */
static bool reads_user(const struct arg_lookup *lookup, size_t index)
{
	const struct value_access *arg = lookup->arg;

	if (lookup->binary && lookup->binary->kind == BINARY_USER)
		return true;
	if (index >= arg->reads.nr)
		return arg->user_memory || is_syscall_arg(lookup);
	return arg->reads.v[index].user_memory || is_syscall_arg(lookup) ||
	       (arg->user_memory && !arg->reads.v[index].is_stack_slot);
}

/* The type that was asked for, if any. */
static bool wanted_type(const struct arg_lookup *lookup, struct value_type *type)
{
	const struct value_access *arg = lookup->arg;

	if (is_string(arg)) {
		bool is_user = arg->suffix.cast == CAST_USTRING || arg->user_memory ||
			       reads_user(lookup, arg->reads.nr - 1);

		*type = (struct value_type){ .kind = is_user ? VALUE_USER_STRING :
							       VALUE_KERNEL_STRING,
					     .size = 8 };
	} else if (arg->suffix.cast == CAST_TYPE || arg->suffix.cast == CAST_BITS) {
		*type = arg->suffix.type;
	} else {
		return false;
	}
	return true;
}

void arg_value__list_variables(struct binary *binary, const struct binary_site *site,
			       struct source_variables *variables)
{
	STRLIST(args);

	if (site->syscall)
		btf_finder__list_syscall(site->syscall, variables);
	if (site->syscall && !site->syscall->at_return)
		return;
	if (site->marker)
		usdt__list_args(site->marker, &args);
	else if (site->source)
		source_variables__list(binary__debuginfo(binary), site->source, variables);
	else if (binary->kind != BINARY_USER)
		btf_finder__list_variables(binary, site, variables);

	for (size_t i = 1; i <= args.nr; i++) {
		struct source_value value = { 0 };

		usdt__find_value(binary, site->marker, i, &value, NULL);
		*array__push(&variables->list) = (struct source_variable){
			.name = xasprintf("$arg%zu", i),
			.type_name = xstrdup(value_type__name(value.type)),
			.is_parameter = true,
			.is_scalar = true,
			.is_readable = value.status == VALUE_FOUND,
		};
		fetch__release(&value.fetch);
	}
}

static void set_unknown(struct source_value *value, const char *reason)
{
	value->status = VALUE_UNKNOWN;
	fetch__set_missing(&value->fetch, "%s", reason);
}

/* A result that is read through, or taken as an unsigned word, is wanted as the address. */
static bool keeps_reference(const struct value_access *arg, const struct value_type *cast)
{
	bool is_word = cast && cast->size == sizeof(u64) &&
		       (cast->kind == VALUE_HEX || cast->kind == VALUE_UNSIGNED);

	return arg->keeps_reference || arg->kind == ARG_NUMBERED ||
	       (arg->kind == ARG_RETVAL && !arg->steps.nr && (arg->reads.nr || is_word));
}

static struct error *find_named(const struct arg_lookup *lookup, const char *name,
				const struct value_type *cast)
{
	const struct value_access *arg = lookup->arg;
	const struct binary_site *site = lookup->site;
	struct value_query query = {
		.variable = name,
		.file = arg->file,
		.object = arg->object,
		.goal = arg->goal,
		.steps = arg->steps.v,
		.nr_steps = arg->steps.nr,
		.user_memory = arg->user_memory,
		.cast = cast,
		.style = (cast ? value_type__is_string(*cast) && !arg->reads.nr :
				 arg->suffix.cast == CAST_NONE) ?
				 lookup->style :
				 NULL,
		.at_return = lookup->at_return,
		.is_address = arg->reads.nr && arg->kind != ARG_NUMBERED,
		.keeps_reference = keeps_reference(arg, cast),
	};

	if (is_syscall_arg(lookup) && syscall_params__find(site->syscall, name) >= 0)
		return btf_finder__find_in_syscall(site->syscall,
						   syscall_params__find(site->syscall, name),
						   &query, lookup->value);
	if (arg->object && arg->object->description == DESCRIBED_BY_BTF)
		return btf_finder__find_in_object(&query, lookup->value);
	if (arg->object) {
		/* An object is of no function, so its own type says what its language is. */
		Dwarf_Die type = arg->object->dwarf.die;
		struct site_scope scope = { .instance = { .function = type, .die = type } };

		return source_value__find(arg->object->info,
					  &(struct source_site){ .scope = &scope }, &query,
					  lookup->value);
	}
	if (site->source)
		return source_value__find(binary__debuginfo(lookup->binary), site->source, &query,
					  lookup->value);
	if (lookup->binary->kind != BINARY_USER)
		return btf_finder__find_value(lookup->binary, site, &query, lookup->value);
	set_unknown(lookup->value, "there is no DWARF for that code");
	return NULL;
}

static void set_word(struct source_value *value, enum fetch_code code, s64 operand)
{
	fetch__release(&value->fetch);
	fetch__add(&value->fetch, code, operand);
	value->status = VALUE_FOUND;
	value->type = WORD_TYPE;
}

/* Where the calling convention no longer holds, the Nth integer argument is found by its name. */
static struct error *find_numbered_by_name(const struct arg_lookup *lookup)
{
	const struct source_site *site = lookup->site->source;
	__autofree char *name = site ? parameter__by_number(binary__debuginfo(lookup->binary), site,
							    lookup->arg->value) :
				       NULL;

	if (name)
		return find_named(lookup, name, &WORD_TYPE);
	set_unknown(lookup->value,
		    lookup->site->has_entry_regs ?
			    "the function has another calling convention" :
		    lookup->site->at_entry ?
			    "this is an optimised clone, which may take other arguments" :
			    "that is not the entry of an out-of-line function");
	return NULL;
}

bool arg_value__has_constant_text(struct binary *binary, const struct binary_site *site,
				  const struct value_access *arg)
{
	__cleanup(source_variables__release) struct source_variables variables = { 0 };
	__cleanup(value_style__release) struct value_style style = { 0 };
	struct source_value value = { 0 };
	struct arg_lookup lookup = { binary, site, false, arg, &value, &style };
	size_t number = arg->value;
	__autofree char *name = NULL;
	struct value_type type;

	if (arg->kind == ARG_VARIABLE) {
		name = xstrdup(arg->symbol);
	} else if (site->source && !site->syscall) {
		name = parameter__by_number(binary__debuginfo(binary), site->source, number);
	} else {
		arg_value__list_variables(binary, site, &variables);
		name = number <= variables.list.nr ? xstrdup(variables.list.v[number - 1].name) :
						     NULL;
	}
	if (name && !arg->reads.nr && wanted_type(&lookup, &type))
		error__delete(find_named(&lookup, name, &type));
	fetch__release(&value.fetch);
	return style.is_constant;
}

/* As Go's assembly functions do. */
static bool uses_go_stack_abi(const struct arg_lookup *lookup)
{
	const struct symbol *symbol =
		symtab__function_at(lookup->binary->symtab, lookup->site->addr);

	return symbol && text__ends_with(symbol->name, ".abi0");
}

/* As at any function, $argN is the whole register. */
static void find_syscall_arg(const struct arg_lookup *lookup, unsigned int index)
{
	const struct syscall_params *params = lookup->site->syscall;
	struct source_value *value = lookup->value;

	if (arch__syscall_arg_reg(index) == NO_REG ||
	    (params->is_described && index >= params->list.nr)) {
		set_unknown(value, "the system call has fewer arguments");
		return;
	}
	value->status = VALUE_FOUND;
	value->type = WORD_TYPE;
	fetch__add_read(&value->fetch, false, syscall__fetch_saved_regs(index, &value->fetch), 8);
}

static struct error *find_numbered(const struct arg_lookup *lookup)
{
	unsigned int index = lookup->arg->value - 1;
	struct source_value *value = lookup->value;
	/* The C functions in a Go program have no package. */
	bool is_go = lookup->binary->is_go && strchr(lookup->site->function, '.');
	struct abi_location passed;

	if (lookup->site->marker) {
		usdt__find_value(lookup->binary, lookup->site->marker, index + 1, value,
				 lookup->arg->suffix.cast || lookup->arg->reads.nr ? NULL :
										     lookup->style);
		return NULL;
	}
	if (lookup->site->syscall) {
		find_syscall_arg(lookup, index);
		return NULL;
	}
	if (!lookup->site->has_entry_regs ||
	    (lookup->site->source &&
	     argument__breaks_convention(binary__debuginfo(lookup->binary), lookup->site->source)))
		return find_numbered_by_name(lookup);
	passed = is_go ? abi_location__of_reg(arch__go_arg_reg(index)) : abi__locate_word(index);
	if (is_go && (passed.regs[0] == NO_REG || uses_go_stack_abi(lookup))) {
		set_unknown(value, "Go passes it on the stack, where only DWARF can find it");
	} else if (passed.kind == ABI_IN_REGS) {
		set_word(value, FETCH_REG, passed.regs[0]);
	} else {
		set_word(value, FETCH_REG, arch__sp_reg());
		fetch__add_read(&value->fetch, lookup->binary->kind == BINARY_USER,
				passed.stack_offset, 8);
	}
	return NULL;
}

static struct error *check_at_return(const struct arg_lookup *lookup)
{
	if (lookup->at_return)
		return NULL;
	return error__hint(error__new(EINVAL, "only a return probe has it"),
			   "write FUNCTION%%return");
}

/* Whether DWARF can make no more of the whole result than the register says. */
static bool is_raw_result(const struct arg_lookup *lookup, const struct value_type *cast)
{
	const struct source_site *site = lookup->site->source;
	bool is_in_registers;

	if (!source_site__has_types(site))
		return true;
	if (!cast || !result__is_struct(site, &is_in_registers))
		return false;
	if (lookup->arg->reads.nr)
		return true;
	if (is_in_registers)
		return false;
	lookup->value->doubt = DOUBT_STRUCT_RESULT;
	return true;
}

/* A result that is not declared as text may point to some. Otherwise returns NOT_TEXT. */
static struct error *find_doubtful_text(const struct arg_lookup *lookup, struct error *not_text)
{
	__cleanup(error__deletep) struct error *err = NULL;

	fetch__release(&lookup->value->fetch);
	err = find_named(lookup, "$retval", &WORD_TYPE);
	if (err || lookup->value->status != VALUE_FOUND)
		return not_text;
	error__delete(not_text);
	lookup->value->doubt = "the result is not declared as text";
	return NULL;
}

/* That the result was dropped is only a suspicion, which an explicit type overrules. */
static bool may_be_dropped(const struct source_value *value)
{
	return value->status != VALUE_FOUND &&
	       strstr(value->fetch.missing_reason ?: "", RESULT_MAY_BE_DROPPED);
}

bool arg_value__result_needs_entry(struct binary *binary, const struct binary_site *site)
{
	if (abi__result_address_reg() == NO_REG)
		return false;
	if (site->source)
		return result__needs_entry(site->source);
	return binary->kind != BINARY_USER && btf_finder__result_needs_entry(binary, site);
}

/* For a result in memory, the word is its address. */
static void find_raw_result(const struct arg_lookup *lookup)
{
	const struct source_site *site = lookup->site->source;
	struct source_value *value = lookup->value;

	value->needs_result_address |= site && result__needs_entry(site);
	set_word(value, FETCH_REG,
		 value->needs_result_address ? abi__result_address_reg() : (int)arch__return_reg());
	if (value->needs_result_address && value->doubt)
		value->doubt = "the function returns a struct or an array, so this is its address";
	if (site && value->needs_result_address &&
	    result__may_have_moved(binary__debuginfo(lookup->binary), site)) {
		value->status = VALUE_UNAVAILABLE;
		fetch__set_missing(&value->fetch, "it " RESULT_MAY_HAVE_MOVED);
	}
}

static struct error *find_retval(const struct arg_lookup *lookup, const struct value_type *cast)
{
	const struct source_site *site = lookup->site->source;
	bool is_whole = !lookup->arg->steps.nr;

	TRY(check_at_return(lookup));
	if (!is_whole || !site || !is_raw_result(lookup, cast)) {
		struct error *err = find_named(lookup, "$retval", cast);

		if (err && is_whole && is_string(lookup->arg) && !lookup->arg->reads.nr)
			return find_doubtful_text(lookup, err);
		TRY(err);
		if (site && site->scope && lookup->value->status == VALUE_FOUND &&
		    result__is_doubtful(binary__debuginfo(lookup->binary), site))
			lookup->value->doubt = "it " RESULT_MAY_BE_DROPPED;
		if (is_whole && cast && may_be_dropped(lookup->value))
			lookup->value->doubt = "it " RESULT_MAY_BE_DROPPED;
		else if (!is_whole || site || lookup->value->status != VALUE_UNKNOWN)
			return NULL;
	}
	find_raw_result(lookup);
	return NULL;
}

/* The symbol table knows the file of a static variable by its base name alone. */
static bool is_static_of(const struct symbol *symbol, const char *name, const char *file)
{
	return symbol->kind == SYMBOL_OBJECT && !symbol->is_global && symbol->source &&
	       streq(symbol->name, name) &&
	       (!file ||
		source_path__matches(source_path__base(symbol->source), source_path__base(file)));
}

static struct error *find_static(const struct binary *binary, const struct value_access *arg,
				 const struct symbol **out)
{
	*out = NULL;
	array__for_each(symbol, &binary->symtab->symbols) {
		if (!is_static_of(symbol, arg->symbol, arg->file))
			continue;
		if (*out && (*out)->addr != symbol->addr)
			return error__new(EINVAL, "several files called '%s' have a static '%s'",
					  source_path__base(arg->file), arg->symbol);
		*out = symbol;
	}
	return *out ? NULL :
		      error__new(ENOENT, "the symbols of %s have no static '%s' in '%s'",
				 binary->title, arg->symbol, arg->file);
}

/* For a symbol of that name that is not, or not only, a global. */
static struct error *hint_statics(const struct binary *binary, const char *name, struct error *err)
{
	STRLIST(choices);
	__autofree char *list = NULL;

	array__for_each(symbol, &binary->symtab->symbols) {
		__autofree char *choice = NULL;

		if (choices.nr == MAX_STATICS_LISTED || !is_static_of(symbol, name, NULL))
			continue;
		choice = xasprintf("@%s@%s", name, source_path__base(symbol->source));
		if (!strlist__has(&choices, choice))
			strlist__add(&choices, choice);
	}
	list = strlist__join(&choices, ", ");
	return choices.nr ? error__hint(err, "for a file's static variable, write %s", list) : err;
}

static struct error *find_symbol(const struct binary *binary, const struct value_access *arg,
				 const struct symbol **out)
{
	struct error *err;

	if (arg->file)
		return find_static(binary, arg, out);
	err = binary__find_object(binary, arg->symbol, out);
	return err ? hint_statics(binary, arg->symbol, err) : NULL;
}

static struct error *find_address(const struct arg_lookup *lookup, u32 *size)
{
	const struct binary *binary = lookup->binary;
	const struct value_access *arg = lookup->arg;
	const struct symbol *symbol;
	u64 addr;

	if (arg->kind == ARG_SYMBOL) {
		TRY(find_symbol(binary, arg, &symbol));
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a hint keeps its error */
		addr = symbol->addr;
		if (arg->reads.nr == 1 && !arg->reads.v->offset &&
		    (symbol->size == 1 || symbol->size == 2 || symbol->size == 4))
			*size = symbol->size;
	} else if (binary->kind != BINARY_USER ||
		   !elf_file__off_to_addr(binary->dso->file, arg->value, &addr)) {
		return error__new(EINVAL,
				  "that offset is not in a loaded part of a program or library");
	}
	lookup->value->status = VALUE_FOUND;
	lookup->value->type = WORD_TYPE;
	return binary__fetch_addr(binary, lookup->site->addr, addr, &lookup->value->fetch);
}

static struct error *find_from_base(const struct arg_lookup *lookup, const struct value_type *cast)
{
	const struct value_access *arg = lookup->arg;
	struct source_value *value = lookup->value;
	struct fetch whole = { 0 };

	value->status = VALUE_FOUND;
	value->type = arg->base_type;
	if (arg->kind == ARG_OBJECT)
		TRY(find_named(lookup, arg->symbol, cast));
	fetch__append(&whole, arg->base);
	fetch__append(&whole, &value->fetch);
	fetch__settle(&whole);
	fetch__release(&value->fetch);
	value->fetch = whole;
	if (whole.missing_reason)
		value->status = VALUE_UNAVAILABLE;
	return NULL;
}

/* What is innermost in the argument. *SIZE is how much to read from it, if that is known. */
static struct error *find_base(const struct arg_lookup *lookup, u32 *size)
{
	const struct value_access *arg = lookup->arg;
	struct value_type wanted;
	const struct value_type *cast = arg->reads.nr                ? &WORD_TYPE :
					wanted_type(lookup, &wanted) ? &wanted :
								       NULL;

	switch (arg->kind) {
	case ARG_VARIABLE:
		return find_named(lookup, arg->symbol, cast);
	case ARG_RETVAL:
		return find_retval(lookup, cast);
	case ARG_NUMBERED:
		return find_numbered(lookup);
	case ARG_SYMBOL:
	case ARG_FILE_OFFSET:
		return find_address(lookup, size);
	case ARG_COMPUTED:
	case ARG_OBJECT:
		return find_from_base(lookup, cast);
	case ARG_COMM:
		set_word(lookup->value, FETCH_COMM, 0);
		lookup->value->type.kind = VALUE_KERNEL_STRING;
		return NULL;
	default:
		set_word(lookup->value, arg->kind == ARG_REGISTER ? FETCH_REG : FETCH_CONST,
			 arg->value);
		return NULL;
	}
}

/* As in tracefs, the outermost read of a string is the string itself. */
static void add_reads(const struct arg_lookup *lookup, struct value_type type)
{
	const struct value_access *arg = lookup->arg;
	struct fetch *fetch = &lookup->value->fetch;

	for (size_t i = 0; i < arg->reads.nr; i++) {
		const struct arg_read *read = &arg->reads.v[i];
		bool is_last = i + 1 == arg->reads.nr;

		if (!is_last || !is_string(arg) || read->is_stack_slot)
			fetch__add_read(fetch, reads_user(lookup, i), read->offset,
					is_last ? type.size : 8);
		else if (read->offset)
			fetch__add_with(fetch, FETCH_ADD, read->offset);
	}
}

/* A library's exported variable is read where the library itself would look for it. */
static void redirect_exported(const struct binary *binary, u64 site_addr, struct fetch *fetch)
{
	struct fetch redirected = { 0 };
	u64 slot, offset;

	for (size_t i = 0; i < fetch->ops.nr; i++) {
		const struct fetch_op *op = &fetch->ops.v[i];

		if (op->code != FETCH_SITE_ADDR ||
		    !dynamic__variable_slot(binary->dso->file, site_addr + op->value, &slot,
					    &offset)) {
			array__add(&redirected.ops, *op);
			continue;
		}
		fetch__add(&redirected, FETCH_SITE_ADDR, (s64)(slot - site_addr));
		fetch__add_read(&redirected, true, 0, 8);
		if (offset)
			fetch__add_with(&redirected, FETCH_ADD, (s64)offset);
	}
	fetch__release(fetch);
	*fetch = redirected;
}

/* Go's return instructions borrow the DWARF of the function's entry. */
static void rebase(struct fetch *fetch, s64 distance)
{
	array__for_each(op, &fetch->ops) {
		if (op->code == FETCH_SITE_ADDR)
			op->value -= distance;
	}
}

struct error *arg_value__find(struct binary *binary, const struct binary_site *site, bool at_return,
			      const struct value_access *arg, struct source_value *value,
			      struct value_style *style)
{
	struct arg_lookup lookup = { binary, site, at_return, arg, value, style };
	struct value_type type = WORD_TYPE;

	TRY(find_base(&lookup, &type.size));
	value->leads_to_user = is_syscall_arg(&lookup);
	if (arg->kind == ARG_COMM || value->status == VALUE_UNKNOWN)
		return NULL;
	if (!wanted_type(&lookup, &type) && !arg->reads.nr)
		type = value->type;
	if (arg->suffix.cast == CAST_KIND)
		type.kind = arg->suffix.type.kind;
	value->type = type;
	if (value->status != VALUE_FOUND || arg->goal.kind == GOAL_TYPE)
		return NULL;

	if (arg->kind == ARG_VARIABLE && site->source)
		rebase(&value->fetch, (s64)(site->addr - site->source->addr));
	if (!arg->base && binary && binary->kind == BINARY_USER &&
	    (arg->kind == ARG_SYMBOL || site->marker))
		redirect_exported(binary, site->addr, &value->fetch);
	add_reads(&lookup, type);
	if (arg->suffix.cast == CAST_BITS)
		fetch__add_extract(&value->fetch, arg->suffix.bit_first, arg->suffix.bit_width,
				   false);
	if (!arg->base && value->fetch.ops.nr > FETCH_MAX_OPS) {
		value->status = VALUE_UNAVAILABLE;
		fetch__set_missing(&value->fetch, "it takes more than %d steps to compute",
				   FETCH_MAX_OPS);
	}
	return NULL;
}

struct error *arg_value__hint(struct binary *binary, const struct binary_site *site,
			      const struct value_access *arg, struct error *err)
{
	__cleanup(source_variables__release) struct source_variables variables = { 0 };
	NEAR_NAMES(near, arg->symbol);
	const struct symbol *global;
	STRBUF(names);

	if (arg->kind == ARG_RETVAL && !arg->steps.nr)
		return error__hint(err, "%%%s is the register, whatever it holds",
				   arch__reg_name(arch__return_reg()));
	if (arg->kind != ARG_VARIABLE)
		return err;
	if (site->source)
		return variables__hint(binary__debuginfo(binary), site->source, arg->symbol, err);
	error__delete(binary__find_object(binary, arg->symbol, &global));
	if (global && global->kind == SYMBOL_OBJECT && !is_static_of(global, arg->symbol, NULL))
		err = error__hint(err, "the %s of that name can be read as @%s:TYPE",
				  global->is_global ? "global" : "static variable", arg->symbol);
	err = hint_statics(binary, arg->symbol, err);
	arg_value__list_variables(binary, site, &variables);
	array__for_each(variable, &variables.list) {
		if (!streq(variable->name, arg->symbol))
			near_names__offer(&near, variable->name);
		strbuf__add_item(&names, ", ", variable->name);
	}
	err = near_names__hint(&near, err);
	if (names.len)
		err = error__hint(err, "the parameters are: %s", names.data);
	else
		err = error__hint(err,
				  "$arg1, $arg2, registers and @SYMBOL need no debug information");
	return near.nr ? err : binary__hint_dwarf(binary, err);
}
