// SPDX-License-Identifier: GPL-2.0-only
/*
 * From "r->conn->port" to a fetch. Types and locations are followed side by side. When the location
 * is lost the types are still followed, so that a mistake is reported as one at every site.
 */
#include "probe/var/value.h"

#include <inttypes.h>

#include "arch/insn.h"
#include "arch/regs.h"
#include "dwarf/producer.h"
#include "dwarf/source-path.h"
#include "probe/var/argument.h"
#include "probe/var/array.h"
#include "probe/var/declared.h"
#include "probe/var/dwarf-expr.h"
#include "probe/var/enclosing.h"
#include "probe/var/result.h"
#include "probe/var/scalar.h"
#include "probe/var/site-scope.h"

#define MAX_INSNS_AHEAD 16

struct value_walk {
	struct site_frame frame;
	const struct value_query *query;
	const struct access_step *steps; /* those not yet taken */
	size_t nr_steps;
	struct strbuf text; /* the expression so far */

	struct location location;
	struct type type;
	u32 first_bit, nr_bits; /* of a bit-field */
	bool is_in_whole_unit;  /* the struct holds all of the bit-field's storage unit */
	bool is_writable;       /* a pointer on the way here is not one to const */
};

static void value_walk__release(struct value_walk *walk)
{
	site_frame__release(&walk->frame);
	strbuf__release(&walk->text);
}

static struct error *mismatch(struct value_walk *walk, const char *problem)
{
	__autofree char *name = type__name(&walk->type);

	return error__new(EINVAL, "'%s' has type '%s', which %s", strbuf__str(&walk->text), name,
			  problem);
}

static void move_to_target(struct value_walk *walk)
{
	walk->is_writable |= !type__points_to_const(&walk->type);
	location__follow(&walk->location, walk->query->user_memory);
}

static void follow_pointer(struct value_walk *walk)
{
	move_to_target(walk);
	walk->type = type__of(&walk->type.die);
}

/* For an array whose indexes have bounds. It takes a step for each of its RANK dimensions. */
static struct error *take_indexes(struct value_walk *walk, unsigned int rank)
{
	struct array_part part = { walk->type, walk->first_bit, walk->nr_bits };
	s64 indexes[ARRAY_MAX_RANK];

	for (unsigned int i = 0; i < rank; i++) {
		if (i == walk->nr_steps || walk->steps[i].member)
			return error__new(EINVAL, "'%s' needs %u indexes, each in its own brackets",
					  strbuf__str(&walk->text), rank);
		indexes[i] = walk->steps[i].index;
	}
	TRY(bounded_array__find_element(&walk->location, &part, indexes, strbuf__str(&walk->text)));
	for (unsigned int i = 0; i < rank; i++)
		strbuf__addf(&walk->text, "[%" PRId64 "]", indexes[i]);
	walk->type = part.type;
	walk->first_bit = part.first_bit;
	walk->nr_bits = part.nr_bits;
	walk->is_in_whole_unit = false;
	walk->steps += rank - 1;
	walk->nr_steps -= rank - 1;
	return NULL;
}

static struct error *take_index(struct value_walk *walk, s64 index)
{
	struct type element =
		type__is_pointer(&walk->type) ? type__of(&walk->type.die) : walk->type;
	unsigned int rank = bounded_array__rank(&walk->frame, &element);
	u64 count, size;

	/* Where indexes have bounds, a pointer to an array is indexed as the array is. */
	if (rank && type__is_pointer(&walk->type))
		follow_pointer(walk);
	if (rank)
		return take_indexes(walk, rank);
	if (walk->type.tag != DW_TAG_array_type && !type__is_pointer(&walk->type))
		return mismatch(walk, "is neither an array nor a pointer");
	element = type__element(&walk->type, &count);
	if (index)
		TRY(type__complete(walk->frame.info, &element));
	size = type__size(&element);
	if (!element.tag || (!size && index))
		return mismatch(walk, "has elements of no known size");
	/* An array of one element at the end of a struct is the old way to say "any number". */
	if (count > 1 && (u64)index >= count)
		return error__new(ERANGE,
				  "'%s' has %" PRIu64 " elements, so there is no [%" PRId64 "]",
				  strbuf__str(&walk->text), count, index);
	if (type__is_pointer(&walk->type))
		move_to_target(walk);
	walk->location.offset += (u64)index * size;
	walk->type = element;
	strbuf__addf(&walk->text, "[%" PRId64 "]", index);
	return NULL;
}

/* NAME may be NULL. */
static void start_at_symbol(struct value_walk *walk, const char *name)
{
	u64 addr = name ? declared__addr(walk->frame.info, name) : 0;

	walk->location = (struct location){ .frame = &walk->frame, .kind = LOCATION_MEMORY };
	if (addr)
		site_frame__push_address(&walk->frame, addr);
	else if (!name || !site_frame__push_import(&walk->frame, name))
		emit__fail(&walk->frame.out,
			   "is only declared, and the file has no global symbol for it");
}

/* Starts afresh at what belongs to no call and no object: a constant, or a static variable. */
static struct error *start_at_shared(struct value_walk *walk, struct declaration *declared)
{
	struct site_frame *frame = &walk->frame;
	Dwarf_Die *die = &declared->die, defined = *die;

	fetch__release(frame->out.fetch);
	frame->out =
		(struct emitter){ frame->out.fetch, .user_memory = !frame->info->source.is_kernel };
	walk->nr_bits = walk->first_bit = 0;
	walk->type = declared->type;
	if (!dwarf_hasattr(die, DW_AT_location) &&
	    (!dwarf_hasattr(die, DW_AT_const_value) || walk->type.tag == DW_TAG_array_type))
		TRY(site_scope__find_definition(frame->info, frame->site->scope, die, &defined));
	if (!defined.addr && dwarf_hasattr(die, DW_AT_declaration) &&
	    !dwarf_hasattr(die, DW_AT_const_value)) {
		STRBUF(qualifiers);
		const char *symbol = die__string(die, DW_AT_linkage_name);

		die__add_qualifiers(die, &qualifiers);
		symbol = symbol ?: qualifiers.len ? NULL : die__name(die);
		start_at_symbol(walk, symbol);
		return NULL;
	}
	if (defined.addr && defined.addr != die->addr)
		walk->type = type__of(&defined);
	location__init(&walk->location, frame, defined.addr ? &defined : die);
	return NULL;
}

static struct error *take_member(struct value_walk *walk, const char *name)
{
	bool is_indirect = type__is_pointer(&walk->type) || walk->type.tag == DW_TAG_array_type;
	struct member member;
	struct type holder;
	u64 count, unit;

	holder = is_indirect ? type__element(&walk->type, &count) : walk->type;
	if (!type__is_struct(&holder))
		return mismatch(walk, "has no members");
	if (is_indirect && bounded_array__rank(&walk->frame, &walk->type))
		return error__hint(mismatch(walk, "is an array"), "name an element");
	TRY(type__member(walk->frame.info, &holder, name, &member));
	strbuf__addf(&walk->text, "%s%s", is_indirect ? "->" : ".", name);
	if (member.is_shared && walk->query->object)
		return error__new(ENOTSUP, "'%s' is not in the object; name it by its class", name);
	if (member.is_shared)
		return start_at_shared(walk, &member.declared);
	if (member.nr_bits > 64 && walk->nr_steps <= 1)
		return error__new(ENOTSUP, "'%s' has more than 64 bits", name);
	if (type__is_pointer(&walk->type))
		move_to_target(walk);
	/* In Ada, a packed record may itself start in the middle of a byte. */
	if (!is_indirect)
		member.first_bit += walk->first_bit;
	walk->type = member.declared.type;
	walk->nr_bits = member.nr_bits;
	unit = member.nr_bits ? min(type__size(&walk->type), 8UL) ?: 1 : 1;
	walk->first_bit = member.first_bit % (8 * unit);
	walk->location.offset += (member.first_bit - walk->first_bit) / 8;
	walk->is_in_whole_unit =
		(member.first_bit - walk->first_bit) / 8 + unit <= type__size(&holder);
	return NULL;
}

static struct error *finish_string(struct value_walk *walk, struct source_value *value)
{
	bool is_array = walk->type.tag == DW_TAG_array_type;
	struct value_type scalar;
	u64 count;

	if (is_array || type__is_pointer(&walk->type)) {
		struct type element = type__element(&walk->type, &count);

		if (element.tag && (type__size(&element) != 1 || type__is_struct(&element)))
			return mismatch(walk, "is not a string");
		if (walk->query->style) {
			walk->query->style->is_text =
				element.tag == DW_TAG_base_type &&
				streq(dwarf_diename(&element.die) ?: "", "char");
			walk->query->style->is_constant =
				!walk->is_writable &&
				(is_array || type__points_to_const(&walk->type));
			/* An array of one stands for one of any length. */
			walk->query->style->max_length = is_array && type__size(&walk->type) > 1 ?
								 type__size(&walk->type) :
								 0;
		}
	} else if (type__is_struct(&walk->type) && die__language(&walk->type.die) != LANGUAGE_C) {
		return error__hint(mismatch(walk, "is not a string that ends with a NUL"),
				   "write str(POINTER, LENGTH); `perf-bpf probe -V` shows types");
	} else if (!type__as_scalar(&walk->type, &scalar) || scalar.size != 8 || walk->nr_bits ||
		   type__is_float(&walk->type) || type__is_struct(&walk->type)) {
		return mismatch(walk, "is not a string");
	}
	if (is_array)
		location__push_address(&walk->location);
	else
		location__load(&walk->location, 0, 64, false, 0);
	value->type = *walk->query->cast;
	if (walk->query->user_memory || !walk->frame.info->source.is_kernel)
		value->type.kind = VALUE_USER_STRING;
	return NULL;
}

static struct error *finish_number(struct value_walk *walk, struct source_value *value)
{
	const struct value_type *cast = walk->query->cast;
	struct value_type own;

	if (!type__as_scalar(&walk->type, &own)) {
		u64 size = type__size(&walk->type);

		if (!walk->type.tag)
			return mismatch(walk, "has no value");
		if (!cast && walk->type.tag == DW_TAG_array_type)
			return error__hint(mismatch(walk, "is an array"),
					   "name an element, or add ':string' if it holds text");
		if (!cast && type__is_struct(&walk->type))
			return error__hint(mismatch(walk, "is not a number"), "name a member");
		if (!cast)
			return error__hint(mismatch(walk, "does not fit in 64 bits"),
					   "add ':x64' for its first eight bytes");
		own = *cast;
		if (size && size < own.size)
			own = (struct value_type){ .kind = VALUE_HEX, .size = size };
	}
	if (die__number(&walk->type.die, DW_AT_endianity, 0) == DW_END_big && own.size > 1)
		return mismatch(walk, "is stored big-endian, and cannot be read");
	if (walk->type.tag && dwarf_hasattr(&walk->type.die, DW_AT_GNU_bias))
		return mismatch(walk, "is stored with a bias, and cannot be read");
	if (walk->nr_bits && own.kind == VALUE_HEX)
		own.kind = VALUE_UNSIGNED;
	/* Where a compiler computes a bool, it takes care of the lowest bit alone. */
	if (type__is_bool(&walk->type) && location__is_computed(&walk->location))
		walk->nr_bits = 1;
	location__load(&walk->location, walk->first_bit, walk->nr_bits ?: 8 * own.size,
		       own.kind == VALUE_SIGNED,
		       walk->nr_bits && walk->is_in_whole_unit ? own.size : 0);
	value->type = cast ? *cast : own;
	if (walk->query->style) {
		value_style__release(walk->query->style);
		source_type__scalar(&value->source, walk->query->style);
	}
	return NULL;
}

static struct error *finish_address(struct value_walk *walk, struct source_value *value)
{
	if (type__is_struct(&walk->type) && type__size(&walk->type) != sizeof(u64))
		value->doubt = DOUBT_STRUCT_ADDRESS;
	if (type__is_float(&walk->type))
		return mismatch(walk, "is not an address");
	if (walk->type.tag != DW_TAG_array_type)
		return finish_number(walk, value);
	location__push_address(&walk->location);
	value->type = *walk->query->cast;
	return NULL;
}

static struct error *finish_object(struct value_walk *walk, struct source_value *value)
{
	const struct value_goal *goal = &walk->query->goal;

	value->type = (struct value_type){ .kind = VALUE_HEX, .size = 8 };
	if (goal->kind == GOAL_ADDRESS && walk->nr_bits)
		return error__new(EINVAL, "'%s' is a bit-field, so it has no address",
				  strbuf__str(&walk->text));
	if (goal->kind == GOAL_ADDRESS)
		location__push_address(&walk->location);
	if (goal->kind == GOAL_BITS) {
		walk->location.offset += goal->first_bit / 8;
		location__load(&walk->location, goal->first_bit % 8, goal->nr_bits, false, 0);
	}
	return NULL;
}

static struct error *take_steps(struct value_walk *walk, struct source_value *value)
{
	const struct value_goal *goal = &walk->query->goal;
	const struct value_type *cast = walk->query->cast;

	for (; walk->nr_steps; walk->steps++, walk->nr_steps--) {
		bool is_reference = type__is_reference(&walk->type);

		if (is_reference)
			follow_pointer(walk);
		if (is_reference && walk->steps->is_deref && type__is_struct(&walk->type))
			continue;
		TRY(walk->steps->member ? take_member(walk, walk->steps->member) :
					  take_index(walk, walk->steps->index));
	}
	/* A reference to a number is that number; one to an object is its address. */
	if (type__is_reference(&walk->type) && !walk->query->keeps_reference) {
		struct type target = type__of(&walk->type.die);

		if (!type__is_struct(&target) || goal->kind == GOAL_ADDRESS)
			follow_pointer(walk);
	}
	value->source = source_type__of_dwarf(walk->frame.info, walk->type);
	value->nr_bits = walk->nr_bits;
	if (goal->kind != GOAL_VALUE)
		return finish_object(walk, value);
	if (walk->type.tag == DW_TAG_array_type && bounded_array__rank(&walk->frame, &walk->type) &&
	    !type__size(&walk->type))
		return error__hint(mismatch(walk, "is an array of no fixed size"),
				   "name an element");
	if (walk->query->is_address)
		return finish_address(walk, value);
	return cast && value_type__is_string(*cast) ? finish_string(walk, value) :
						      finish_number(walk, value);
}

/* Go's globals have their package in their name. */
static struct error *find_go_global(struct value_walk *walk, Dwarf_Die *variable)
{
	const struct source_site *site = walk->frame.site;
	const char *name = walk->query->variable, *package = source_path__base(site->function);
	__autofree char *own =
		xasprintf("%.*s.%s", (int)(package - site->function + strcspn(package, ".")),
			  site->function, name);
	__autofree char *joined = NULL;

	TRY(site_scope__find_global(walk->frame.info, site->scope, own, NULL, variable));
	if (variable->addr || !walk->nr_steps || !walk->steps->member)
		return NULL;
	joined = xasprintf("%s.%s", name, walk->steps->member);
	TRY(site_scope__find_global(walk->frame.info, site->scope, joined, NULL, variable));
	walk->steps += !!variable->addr;
	walk->nr_steps -= !!variable->addr;
	return NULL;
}

static void start_at(struct value_walk *walk, Dwarf_Die *variable)
{
	location__init_argument(&walk->location, &walk->frame, variable);
	walk->type = type__of(variable);
}

static bool has_member(struct value_walk *walk, const char *name)
{
	__cleanup(error__deletep) struct error *err = NULL;
	struct type class = type__of(&walk->type.die);
	struct member member;

	if (!type__is_pointer(&walk->type) || !type__is_struct(&class))
		return false;
	err = type__member(walk->frame.info, &class, name, &member);
	return !err;
}

/* In a method, a bare name may be a member of the object. */
static struct error *start_at_own_member(struct value_walk *walk, const char *name)
{
	Dwarf_Die this;

	if (!site_scope__find_local(walk->frame.info, walk->frame.site->scope, "this", &this))
		return error__new(ENOENT, "'%s' is a member, and there is no 'this' here", name);
	start_at(walk, &this);
	/* In a lambda, clang's "this" is the closure. */
	if (!has_member(walk, name) && has_member(walk, "this"))
		TRY(take_member(walk, "this"));
	TRY(take_member(walk, name));
	strbuf__truncate(&walk->text, strlen(name));
	return NULL;
}

static bool start_at_local(struct value_walk *walk, const char *name)
{
	const struct source_site *site = walk->frame.site;
	__autofree char *escaped = xasprintf("&%s", name);
	Dwarf_Die variable;

	if (site_scope__find_local(walk->frame.info, site->scope, name, &variable)) {
		start_at(walk, &variable);
		return true;
	}
	/* Go moves a variable whose address escapes to the heap, and describes the pointer. */
	if (site->language == LANGUAGE_GO &&
	    site_scope__find_local(walk->frame.info, site->scope, escaped, &variable)) {
		start_at(walk, &variable);
		if (type__is_pointer(&walk->type))
			follow_pointer(walk);
		return true;
	}
	return false;
}

/* For a global that the DWARF does not define. */
static bool start_at_declared(struct value_walk *walk, const char *name)
{
	struct site_frame *frame = &walk->frame;
	u64 addr = declared__addr(frame->info, name);
	Dwarf_Die declared;

	if (!declared__find_in_unit(frame->site->scope, name, &declared) &&
	    (!addr || !declared__find_anywhere(frame->info, name, &declared)))
		return false;
	walk->type = type__of(&declared);
	start_at_symbol(walk, name);
	return true;
}

static void check_lasting(struct value_walk *walk, const char *reason)
{
	const struct location *location = &walk->location;

	if (walk->query->at_return && !(location->kind == LOCATION_DESCRIBED &&
					dwarf_expr__is_address(location->ops, location->nr_ops))) {
		fetch__release(walk->frame.out.fetch);
		emit__fail(&walk->frame.out, reason);
	}
}

static struct error *start_at_enclosed(struct value_walk *walk, struct enclosed *enclosed)
{
	if (!enclosed->is_in_object)
		return start_at_shared(walk, &enclosed->declared);
	TRY(start_at_own_member(walk, walk->query->variable));
	check_lasting(walk, "is a member, which a return probe reads only as this->NAME");
	return NULL;
}

static struct error *start_at_name(struct value_walk *walk, bool *found)
{
	const struct value_query *query = walk->query;
	const struct source_site *site = walk->frame.site;
	Dwarf_Die variable;

	*found = true;
	if (streq(query->variable, "$retval")) {
		if (!source_site__has_types(site))
			return error__new(ENODATA, "the DWARF of '%s' has no types, as with -g1",
					  site->function);
		walk->type = location__init_result(&walk->location, &walk->frame);
		return walk->type.tag ? NULL :
					error__new(EINVAL, "'%s' returns no value", site->function);
	}
	if (!query->file && start_at_local(walk, query->variable)) {
		check_lasting(walk, "is gone when the function returns");
		return NULL;
	}
	if (!query->file && (site->language == LANGUAGE_C || site->language == LANGUAGE_CXX)) {
		struct enclosed enclosed;

		TRY(enclosing__find(walk->frame.info, site->scope, query->variable, &enclosed));
		if (enclosed.declared.die.addr)
			return start_at_enclosed(walk, &enclosed);
	}
	TRY(site_scope__find_global(walk->frame.info, site->scope, query->variable, query->file,
				    &variable));
	if (!variable.addr && site->language == LANGUAGE_GO)
		TRY(find_go_global(walk, &variable));
	if (!variable.addr && !query->file && start_at_declared(walk, query->variable))
		return NULL;
	*found = variable.addr;
	if (*found)
		start_at(walk, &variable);
	return NULL;
}

static bool start_at_object(struct value_walk *walk)
{
	walk->location = (struct location){ .frame = &walk->frame, .kind = LOCATION_MEMORY };
	walk->type = walk->query->object->dwarf;
	walk->frame.out.depth = 1;
	walk->frame.out.user_memory |= walk->query->user_memory;
	return true;
}

static struct error *find_value(struct debuginfo *info, const struct source_site *site,
				const struct value_query *query, struct source_value *value)
{
	__cleanup(value_walk__release) struct value_walk walk = {
		.frame = { info, site,
			   .out = { &value->fetch, .user_memory = !info->source.is_kernel } },
		.query = query,
		.steps = query->steps,
		.nr_steps = query->nr_steps,
	};
	struct error *err = NULL;
	bool found = false;

	*value = (struct source_value){ .status = VALUE_UNKNOWN };
	strbuf__addstr(&walk.text, query->variable);
	if (query->object)
		found = start_at_object(&walk);
	else if (site->scope)
		err = start_at_name(&walk, &found);
	if (!err && found)
		err = take_steps(&walk, value);
	if (err) {
		fetch__release(&value->fetch);
		return err;
	}
	if (!found) {
		fetch__set_missing(&value->fetch,
				   !site->scope ? "the code has no DWARF" :
				   query->file  ? "that file defines no such variable" :
						  "it is not in scope");
		return NULL;
	}
	emit__finish(&walk.frame.out);
	value->needs_result_address =
		!query->object && streq(query->variable, "$retval") && result__needs_entry(site);
	value->status = emit__failed(&walk.frame.out) ? VALUE_UNAVAILABLE : VALUE_FOUND;
	return NULL;
}

/* Moves SCOPE on by an instruction, if that is sure to run next, and notes what it changes. */
static bool look_ahead(struct debuginfo *info, struct site_scope *scope, bool is_from_entry)
{
	struct insn_writes writes;
	struct insn insn;
	size_t size;
	const u8 *code = debuginfo__code(info, scope->pc, &size);

	if (!debuginfo__decode_writes(info, scope->pc, &insn, &writes) || insn.flow != INSN_PLAIN)
		return false;
	scope->pc += insn.size;
	scope->skipped.regs |= writes.regs;
	/* A store to the new frame changes nothing that an argument points to. */
	if (is_from_entry && (writes.nr_stores || writes.has_unknown_store) && !writes.is_push &&
	    !arch__stores_outside_stack(code, size)) {
		scope->skipped.regs |= regmask__of(arch__sp_reg());
		return true;
	}
	/*
	 * The base of an earlier store may have changed. A push overwrites nothing that is in use.
	 */
	scope->skipped.has_unknown_store |=
		scope->skipped.nr_stores ||
		(!writes.is_push && (writes.nr_stores || writes.has_unknown_store));
	scope->skipped.nr_stores = 0;
	return true;
}

static bool is_late_parameter(struct debuginfo *info, const struct source_site *site,
			      const struct value_query *query)
{
	Dwarf_Die variable;

	return !query->object && query->goal.kind != GOAL_TYPE && site->scope->is_start &&
	       !query->at_return && producer__is_llvm(&site->scope->instance.function) &&
	       site_scope__find_local(info, site->scope, query->variable, &variable) &&
	       dwarf_tag(&variable) == DW_TAG_formal_parameter;
}

/*
 * LLVM may also name a register before the copy to it has been made. At a function's entry, that
 * shows if it is not one for arguments.
 */
static bool is_named_too_early(const struct source_site *site, const struct fetch *fetch)
{
	if (site->scope->pc != site->function_addr)
		return false;
	array__for_each(op, &fetch->ops) {
		if (op->code == FETCH_REG && !arch__is_argument_reg(op->value) &&
		    op->value != arch__sp_reg())
			return true;
	}
	return false;
}

struct error *source_value__find(struct debuginfo *info, const struct source_site *site,
				 const struct value_query *query, struct source_value *value)
{
	struct source_site later = *site;
	struct site_scope scope;

	TRY(find_value(info, site, query, value));
	if (value->status != VALUE_UNAVAILABLE || !is_late_parameter(info, site, query))
		return NULL;
	/* LLVM often names a parameter's location some instructions after the value got there. */
	scope = *site->scope;
	later.scope = &scope;
	for (int i = 0; i < MAX_INSNS_AHEAD &&
			look_ahead(info, &scope, site->scope->pc == site->function_addr);
	     i++) {
		struct source_value other;

		error__delete(find_value(info, &later, query, &other));
		if (other.status == VALUE_FOUND && !is_named_too_early(site, &other.fetch)) {
			fetch__release(&value->fetch);
			*value = other;
			break;
		}
		fetch__release(&other.fetch);
	}
	return NULL;
}
