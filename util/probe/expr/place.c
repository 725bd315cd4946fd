// SPDX-License-Identifier: GPL-2.0-only
#include "probe/expr/place.h"

#include <inttypes.h>

#include "arch/abi.h"

void place__release(struct place *place)
{
	operand__release(&place->base);
	fetch__release(&place->guard);
	fetch__release(&place->count);
	expr__delete(take_ptr(place->at_entry));
}

struct place place__copy(const struct place *place)
{
	struct place copy = *place;

	copy.base = operand__copy(&place->base);
	copy.guard = copy.count = (struct fetch){ 0 };
	fetch__append(&copy.guard, &place->guard);
	fetch__append(&copy.count, &place->count);
	copy.at_entry = expr__copy(place->at_entry);
	return copy;
}

static void restart(struct place *place, enum arg_kind kind)
{
	place__release(place);
	*place = (struct place){ .text = place->text, .leaf = place->leaf, .access.kind = kind };
}

void place__set_value(struct place *place, struct operand *value)
{
	restart(place, ARG_COMPUTED);
	operand__move(&place->base, value);
}

void place__set_object(struct place *place, struct operand *address, const struct source_type *type)
{
	struct source_type object = *type;

	restart(place, ARG_OBJECT);
	operand__move(&place->base, address);
	place->object = object;
	place->access.symbol = place->text;
}

void place__set_leaf(struct place *place, const struct expr *leaf)
{
	restart(place, leaf->kind);
	place->text = leaf->text;
	place->leaf = leaf;
	place->access.value = leaf->value;
	place->access.symbol = leaf->symbol;
	place->access.file = leaf->file;
}

struct error *place__mismatch(const struct place *place, const struct source_type *type,
			      const char *problem)
{
	__autofree char *name = source_type__name(type);

	if (source_type__class(type) == TYPE_UNKNOWN && !*type->name)
		return error__hint(error__new(EINVAL, "'%s' has no known type", place->text),
				   "give it one, as in ((struct conn *)%s)->fd or *(int *)%s",
				   place->text, place->text);
	return error__new(EINVAL, "'%s' has type '%s', which %s", place->text, name, problem);
}

struct error *compiler__keep(struct compiler *compiler, enum span_kind kind,
			     const struct expr *value, struct operand *kept)
{
	struct span_start *start = compiler->at.starts[kind];
	EXPR(wanted);
	size_t index;

	wanted = expr__copy(value);
	if (compiler->user_memory && compiler->at.binary &&
	    compiler->at.binary->kind != BINARY_USER)
		wanted = expr__new(EXPR_AT_USER, wanted, "%s", value->text);
	operand__release(kept);
	TRY(start->keep(start, wanted, &index, kept));
	array__add(&kept->fetch.ops, { .code = FETCH_SAVED, .size = kind, .value = (s64)index });
	kept->is_extended = true;
	if (!value_type__is_string(kept->type))
		return NULL;
	kept->type.kind = VALUE_KERNEL_STRING;
	kept->type.extent = value_type__is_counted(kept->type) ? STRING_COUNTED : STRING_TO_NUL;
	return NULL;
}

/* Whether DWARF or BTF can follow a further step. */
static bool takes_steps(const struct place *place)
{
	const struct value_access *access = &place->access;

	if (access->reads.nr || access->steps.nr == ARRAY_SIZE(access->steps.v))
		return false;
	return access->kind == ARG_VARIABLE || access->kind == ARG_RETVAL ||
	       (access->kind == ARG_OBJECT && source_type__is_described(&place->object));
}

static bool is_untyped(const struct compiler *compiler, const struct value_access *access,
		       const struct source_value *found)
{
	bool is_raw = access->reads.nr || access->kind == ARG_NUMBERED ||
		      source_type__class(&found->source) == TYPE_UNKNOWN;

	return is_raw && !access->suffix.cast && !access->goal.kind &&
	       found->type.kind == VALUE_HEX && found->type.size == sizeof(u64) &&
	       access->kind != ARG_IMMEDIATE &&
	       !(access->kind == ARG_NUMBERED && compiler->at.site->marker && !access->reads.nr);
}

/* A program's computed fields are in the kernel's memory, whatever file it probes. */
static bool is_in_program(const struct place *place)
{
	const struct fetch *address = &place->base.fetch;

	return address->ops.nr && address->ops.v->code == FETCH_COMPUTED &&
	       !place->base.leads_to_user;
}

/* In the FETCH of a result, replaces the register of its address by what the entry has kept. */
static struct error *use_kept_address(struct compiler *compiler, struct fetch *fetch)
{
	int reg = abi__result_address_reg();
	EXPR(leaf);
	OPERAND(kept);

	array__for_each(op, &fetch->ops) {
		if (op->code != FETCH_REG || op->value != reg)
			continue;
		if (!compiler->at.starts[SPAN_CALL])
			return error__new(ENOTSUP,
					  "its address is known only at the function's entry");
		leaf = expr__new(EXPR_LEAF, NULL, "%%%s", arch__reg_name(reg));
		leaf->kind = ARG_REGISTER;
		leaf->value = reg;
		TRY(compiler__keep(compiler, SPAN_CALL, leaf, &kept));
		*op = kept.fetch.ops.v[0];
		break;
	}
	return NULL;
}

/* Asks probe/arg/ for ACCESS, which is the place's own but for what is wanted. */
static struct error *find(struct compiler *compiler, const struct place *place,
			  struct value_access access, struct operand *result)
{
	bool is_object = access.kind == ARG_OBJECT,
	     has_base = is_object || access.kind == ARG_COMPUTED;
	bool is_plain = !access.suffix.cast && !access.reads.nr;
	struct source_value found = { 0 };
	struct error *err;
	OPERAND(base);

	base = operand__copy(&place->base);
	operand__extend(&base);
	access.base = has_base ? &base.fetch : NULL;
	access.base_type = base.type;
	access.object = is_object ? &place->object : NULL;
	access.user_memory = !is_in_program(place) && (compiler->user_memory || base.leads_to_user);
	operand__release(result);
	err = arg_value__find(is_in_program(place) ? NULL : compiler->at.binary, compiler->at.site,
			      compiler->at.at_return && !place->at_entry, &access, &found,
			      &result->style);
	if (!err && found.status == VALUE_UNKNOWN) {
		compiler->is_unknown = true;
		compiler->missing = place->leaf;
		err = error__new(ENOENT, "%s", found.fetch.missing_reason);
	}
	if (!err && found.needs_result_address && access.goal.kind != GOAL_TYPE)
		err = use_kept_address(compiler, &found.fetch);
	if (!err && found.status != VALUE_FOUND && access.goal.kind != GOAL_TYPE)
		compiler->missing = compiler->missing ?: place->leaf;
	fetch__append(&result->fetch, &place->guard);
	fetch__append(&result->fetch, &found.fetch);
	fetch__release(&found.fetch);
	TRY(err);
	compiler->doubt = compiler->doubt ?: found.doubt;
	result->type = found.type;
	result->leads_to_user = access.user_memory || found.leads_to_user;
	result->style.is_untyped = is_untyped(compiler, &access, &found);
	result->style.is_of_task = access.kind == ARG_COMM;
	/* perf prints the target's unsigned values and enums in hexadecimal, but need not these. */
	if (is_in_program(place) && is_plain) {
		result->style.is_named = result->style.names.nr;
		if (result->style.is_number && result->type.kind == VALUE_HEX)
			result->type.kind = VALUE_UNSIGNED;
	}
	if (!is_plain || access.kind == ARG_NUMBERED)
		return NULL;
	result->source = found.source;
	result->nr_bits = found.nr_bits;
	result->is_extended = source_type__class(&found.source) != TYPE_UNKNOWN;
	return NULL;
}

static struct error *find_goal(struct compiler *compiler, const struct place *place,
			       struct value_goal goal, struct operand *result)
{
	struct value_access access = place->access;

	access.goal = goal;
	return find(compiler, place, access, result);
}

struct error *place__type(struct compiler *compiler, const struct place *place,
			  struct source_type *type)
{
	OPERAND(found);

	if (takes_steps(place) || place->access.steps.nr) {
		TRY(find_goal(compiler, place, (struct value_goal){ .kind = GOAL_TYPE }, &found));
		*type = found.source;
	} else if (place->access.reads.nr) {
		*type = (struct source_type){ 0 };
	} else {
		*type = place->access.kind == ARG_OBJECT ? place->object : place->base.source;
	}
	return NULL;
}

static bool is_bare_object(const struct place *place)
{
	return place->access.kind == ARG_OBJECT && !source_type__is_described(&place->object);
}

static void start_fetch(const struct place *place, struct operand *value)
{
	fetch__append(&value->fetch, &place->guard);
	fetch__append(&value->fetch, &place->base.fetch);
	value->leads_to_user = place->base.leads_to_user;
}

struct error *place__address(struct compiler *compiler, const struct place *place,
			     struct operand *address)
{
	const struct value_access *access = &place->access;

	if (place->at_entry) {
		__cleanup(expr__deletep) struct expr *wanted =
			expr__new(EXPR_ADDRESS, expr__copy(place->at_entry), "&%s", place->text);
		struct source_type type;

		TRY(place__type(compiler, place, &type));
		TRY(compiler__keep(compiler, SPAN_CALL, wanted, address));
		address->source = type;
	} else if (access->reads.nr) {
		struct value_access inner = *access;

		/* As a string, the outermost read is its address. */
		inner.suffix = (struct type_suffix){ .cast = CAST_STRING };
		inner.reads.v[inner.reads.nr - 1].is_stack_slot = false;
		TRY(find(compiler, place, inner, address));
		address->leads_to_user = address->type.kind == VALUE_USER_STRING;
		value_style__release(&address->style);
		address->source = source_type__of_integer((struct value_type){ 0 });
	} else if (is_bare_object(place)) {
		operand__release(address);
		start_fetch(place, address);
		address->source = place->object;
	} else if (takes_steps(place)) {
		TRY(find_goal(compiler, place, (struct value_goal){ .kind = GOAL_ADDRESS },
			      address));
	} else {
		return error__new(EINVAL, "'%s' is not in memory, so it has no address",
				  place->text);
	}
	address->type = WORD_TYPE;
	address->nr_bits = 0;
	address->source.is_array = false;
	address->source.nr_pointers++;
	return NULL;
}

/* An array's first element, by its address. */
static struct error *decay(struct compiler *compiler, const struct place *place,
			   const struct source_type *array, struct operand *address)
{
	u64 count;

	TRY(place__address(compiler, place, address));
	address->source = source_type__element(array, &count);
	address->source.nr_pointers++;
	return NULL;
}

/* An object whose type is C's own, or a pointer that a cast has made. */
static struct error *load_bare_object(const struct place *place, struct operand *value)
{
	enum type_class class = source_type__class(&place->object);

	if (class != TYPE_INTEGER && class != TYPE_POINTER)
		return place__mismatch(place, &place->object, "has no value");
	operand__set_type(value, &place->object);
	start_fetch(place, value);
	fetch__add_read(&value->fetch, value->leads_to_user, 0, value->type.size);
	return NULL;
}

static bool is_text_cast(const struct type_suffix *suffix)
{
	return suffix && (suffix->cast == CAST_STRING || suffix->cast == CAST_USTRING);
}

static struct error *load_computed(struct compiler *compiler, const struct place *place,
				   const struct type_suffix *suffix, struct operand *value)
{
	const struct operand *base = &place->base;
	struct value_access access = place->access;
	struct source_type target;
	u64 count;

	if (!access.reads.nr &&
	    (!suffix || (is_text_cast(suffix) && value_type__is_string(base->type)))) {
		operand__release(value);
		*value = operand__copy(base);
		if (suffix && value->style.display == SHOW_BYTES)
			value->style.display = SHOW_PLAIN;
		return NULL;
	}
	if (value_type__is_string(base->type))
		return operand__check_number(base, place->text);
	if (is_text_cast(suffix) && !access.reads.nr && base->type.size != sizeof(u64))
		return error__new(EINVAL, "'%s' is too small for an address, so it is not a string",
				  place->text);
	access.suffix = suffix ? *suffix : access.suffix;
	TRY(find(compiler, place, access, value));
	if (base->style.display == SHOW_DURATION)
		value->style.display = SHOW_DURATION;
	if (is_text_cast(suffix) && !access.reads.nr && operand__is_pointer(base)) {
		target = source_type__element(&base->source, &count);
		value->style.is_text = source_type__is_char(&target);
	}
	return NULL;
}

struct error *place__load(struct compiler *compiler, const struct place *place,
			  const struct type_suffix *suffix, struct operand *value)
{
	struct value_access access = place->access;
	PLACE(loaded);

	if (place->at_entry) {
		__cleanup(expr__deletep) struct expr *typed =
			expr__new(EXPR_TYPED, expr__copy(place->at_entry), "%s", place->text);

		typed->suffix = suffix ? *suffix : typed->suffix;
		return compiler__keep(compiler, SPAN_CALL, suffix ? typed : place->at_entry, value);
	}
	if (access.kind == ARG_COMPUTED)
		return load_computed(compiler, place, suffix, value);
	if (!is_bare_object(place)) {
		access.suffix = suffix ? *suffix : access.suffix;
		return find(compiler, place, access, value);
	}
	if (place->object.is_array && !is_text_cast(suffix))
		return place__mismatch(place, &place->object, "is an array");
	TRY(place->object.is_array ? decay(compiler, place, &place->object, value) :
				     load_bare_object(place, value));
	loaded.text = place->text;
	place__set_value(&loaded, value);
	TRY(load_computed(compiler, &loaded, suffix, value));
	if (place->object.is_array)
		value->style.max_length = source_type__size(&place->object);
	return NULL;
}

struct error *place__load_number(struct compiler *compiler, const struct place *place,
				 struct operand *value)
{
	struct source_type type;

	TRY(place__type(compiler, place, &type));
	if (source_type__class(&type) == TYPE_ARRAY)
		return decay(compiler, place, &type, value);
	TRY(place__load(compiler, place, NULL, value));
	return operand__check_number(value, place->text);
}

struct error *place__load_bits(struct compiler *compiler, const struct place *place, u32 first_bit,
			       u32 nr_bits, struct operand *value)
{
	if (takes_steps(place) && !place->at_entry) {
		TRY(find_goal(compiler, place, (struct value_goal){ GOAL_BITS, first_bit, nr_bits },
			      value));
	} else {
		TRY(place__address(compiler, place, value));
		fetch__add_read(&value->fetch, value->leads_to_user, first_bit / 8, nr_bits / 8);
	}
	value->source = (struct source_type){ 0 };
	value->nr_bits = 0;
	return NULL;
}

struct error *place__memory(struct compiler *compiler, const struct place *place,
			    struct operand *address, struct fetch *size)
{
	const struct value_access *access = &place->access;
	struct source_type type, element;
	enum type_class class;
	u64 count;

	TRY(place__type(compiler, place, &type));
	class = source_type__class(&type);
	if (access->reads.nr && !access->reads.v[access->reads.nr - 1].is_stack_slot)
		return place__address(compiler, place, address);
	if (class != TYPE_ARRAY && class != TYPE_STRUCT) {
		TRY(place__load_number(compiler, place, address));
		return address->type.size == sizeof(u64) ?
			       NULL :
			       error__new(EINVAL, "'%s' is too small for an address", place->text);
	}
	element = source_type__element(&type, &count);
	fetch__append(size, &place->count);
	if (fetch__exists(size))
		fetch__add_with(size, FETCH_MUL, (s64)source_type__size(&element));
	/* A struct may end with any number of elements, and an array of one stands for those. */
	else if (class == TYPE_ARRAY && count > 1)
		fetch__add(size, FETCH_CONST, (s64)source_type__size(&type));
	return place__address(compiler, place, address);
}

/* Under @exit, a parameter's place is the entry's only until it comes to a number or a pointer. */
static struct error *leave_entry(struct compiler *compiler, struct place *place)
{
	struct value_access access = place->access;
	enum type_class class;
	struct source_type type;
	OPERAND(value);
	u64 count;

	if (!place->at_entry)
		return NULL;
	access.goal.kind = GOAL_TYPE;
	access.keeps_reference = true;
	if (takes_steps(place))
		TRY(find(compiler, place, access, &value));
	type = value.source;
	class = source_type__class(&type);
	if (class == TYPE_STRUCT || class == TYPE_ARRAY)
		return NULL;
	if (source_type__is_reference(&type)) {
		TRY(place__address(compiler, place, &value));
		type = source_type__element(&type, &count);
		place__set_object(place, &value, &type);
		place->is_referent = source_type__class(&type) == TYPE_STRUCT;
		return NULL;
	}
	TRY(compiler__keep(compiler, SPAN_CALL, place->at_entry, &value));
	value.source = type;
	place__set_value(place, &value);
	return NULL;
}

struct error *place__set_parameter(struct compiler *compiler, struct place *place,
				   const struct expr *leaf)
{
	place__set_leaf(place, leaf);
	place->at_entry = expr__copy(leaf);
	return leave_entry(compiler, place);
}

static struct error *add_step(struct compiler *compiler, struct place *place,
			      struct access_step step)
{
	struct expr *outer = place->at_entry;

	place->access.steps.v[place->access.steps.nr++] = step;
	place->is_dereferenced = step.is_deref;
	if (!outer)
		return NULL;
	if (step.member) {
		outer = expr__new(EXPR_MEMBER, outer, "%s.%s", outer->text, step.member);
		outer->symbol = xstrdup(step.member);
	} else {
		outer = expr__new(EXPR_INDEX, outer, "%s[%" PRId64 "]", outer->text, step.index);
		outer->operands[1] = expr__new(EXPR_NUMBER, NULL, "%" PRId64, step.index);
		outer->operands[1]->value = step.index;
		outer->operands[1]->suffix.type =
			(struct value_type){ .kind = VALUE_SIGNED, .size = 8 };
	}
	place->at_entry = outer;
	return leave_entry(compiler, place);
}

/* Moves to an element at an address that is computed. INDEX may be NULL for the first. */
static struct error *enter(struct compiler *compiler, struct place *place, struct operand *index)
{
	__cleanup(fetch__release) struct fetch bound = { 0 };
	struct source_type type, element;
	enum type_class class;
	OPERAND(address);
	u64 count, stride;

	TRY(place__type(compiler, place, &type));
	class = source_type__class(&type);
	if (class != TYPE_ARRAY && class != TYPE_POINTER)
		return place__mismatch(place, &type, "is neither an array nor a pointer");
	if (index && source_type__language(&type) == LANGUAGE_OTHER)
		return error__new(ENOTSUP,
				  "in this language, an index of '%s' must be a plain number",
				  place->text);
	TRY(place__load_number(compiler, place, &address));
	element = source_type__element(&type, &count);
	if (index) {
		TRY(operand__stride(&address, place->text, &stride));
		fetch__append(&bound, &place->count);
		if (count > 1)
			fetch__add(&bound, FETCH_CONST, (s64)count);
		if (class == TYPE_ARRAY)
			operand__check_range(index, fetch__exists(&bound) ? &bound : NULL, -1);
		operand__extend(index);
		fetch__append(&address.fetch, &index->fetch);
		fetch__add_with(&address.fetch, FETCH_MUL, (s64)stride);
		fetch__add(&address.fetch, FETCH_ADD, 0);
	}
	place__set_object(place, &address, &element);
	return NULL;
}

/* A Rust enum has a member for each variant, and the bytes mean that only if the tag says so. */
static struct error *guard_variant(struct compiler *compiler, struct place *place, const char *name)
{
	__cleanup(freep) struct type_parts parts = { 0 };
	const struct type_part *wanted = NULL;
	struct source_type type;
	OPERAND(tag);
	PLACE(holder);
	u64 count;

	holder = place__copy(place);
	TRY(place__type(compiler, place, &type));
	if (source_type__class(&type) == TYPE_POINTER) {
		TRY(place__dereference(compiler, &holder));
		type = source_type__element(&type, &count);
	}
	if (source_type__class(&type) != TYPE_STRUCT)
		return NULL;
	TRY(source_type__list_parts(&type, &parts));
	array__for_each(part, &parts.list)
		wanted = streq(part->name, name) ? part : wanted;
	if (!wanted || !parts.tag_nr_bits)
		return NULL;
	TRY(place__load_bits(compiler, &holder, parts.tag_first_bit, parts.tag_nr_bits, &tag));
	fetch__release(&place->guard);
	fetch__append(&place->guard, &tag.fetch);
	array__for_each(part, &parts.list) {
		if (wanted->has_tag ? part != wanted : !part->has_tag)
			continue;
		fetch__add(&place->guard, FETCH_PICK, 0);
		fetch__add_with(&place->guard, part == wanted ? FETCH_EQ : FETCH_NE,
				(s64)part->tag);
		fetch__add(&place->guard, FETCH_CHECK, 0);
	}
	fetch__add(&place->guard, FETCH_DROP, 0);
	return NULL;
}

static bool is_rust(const struct compiler *compiler, const struct place *place)
{
	const struct source_site *site = compiler->at.site->source;

	return place->access.kind == ARG_OBJECT ?
		       source_type__language(&place->object) == LANGUAGE_RUST :
		       site && site->language == LANGUAGE_RUST;
}

struct error *place__take_member(struct compiler *compiler, struct place *place, const char *name)
{
	if (!takes_steps(place))
		TRY(enter(compiler, place, NULL));
	if (!takes_steps(place))
		return place__mismatch(place, &place->object, "has no members");
	if (is_rust(compiler, place))
		TRY(guard_variant(compiler, place, name));
	return add_step(compiler, place, (struct access_step){ .member = name });
}

struct error *place__take_element(struct compiler *compiler, struct place *place,
				  struct operand *index)
{
	struct source_type type;
	s64 number;

	if (operand__is_constant(index, &number) && takes_steps(place) && number == (s32)number)
		return add_step(compiler, place, (struct access_step){ .index = number });
	if (operand__is_constant(index, &number) && place->object.count &&
	    (u64)number >= place->object.count)
		return error__new(ERANGE,
				  "'%s' has %" PRIu64 " elements, so there is no [%" PRId64 "]",
				  place->text, place->object.count, number);
	TRY(place__type(compiler, place, &type));
	if (source_type__is_reference(&type))
		TRY(place__dereference(compiler, place));
	return enter(compiler, place, index);
}

struct error *place__dereference(struct compiler *compiler, struct place *place)
{
	if (place->is_referent && !place->access.steps.nr && !place->access.reads.nr)
		place->is_referent = false;
	else if (takes_steps(place))
		return add_step(compiler, place, (struct access_step){ .is_deref = true });
	else
		TRY(enter(compiler, place, NULL));
	place->is_dereferenced = true;
	return NULL;
}

struct error *place__read(struct compiler *compiler, struct place *place, struct arg_read read)
{
	struct value_access *access = &place->access;
	OPERAND(address);

	if (access->reads.nr == ARRAY_SIZE(access->reads.v))
		return error__new(E2BIG, "it has more than %d reads", EXPR_MAX_STEPS);
	if (is_bare_object(place) || place->at_entry) {
		TRY(place__load_number(compiler, place, &address));
		place__set_value(place, &address);
	}
	place->prefers_text = false;
	access->reads.v[access->reads.nr++] = read;
	return NULL;
}
