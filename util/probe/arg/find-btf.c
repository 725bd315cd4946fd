// SPDX-License-Identifier: GPL-2.0-only
#include "probe/arg/find-btf.h"

#include <bpf/btf.h>
#include <fcntl.h>

#include "arch/abi.h"
#include "arch/regs.h"
#include "base/file.h"
#include "base/log.h"
#include "probe/binary/find-symbol.h"
#include "probe/binary/kernel-binary.h"
#include "probe/site/syscall.h"

#define MAX_TYPE_DEPTH 32
#define MAX_TYPES_VISITED 256

/* Where an object is: in registers, or in memory at an offset from the fetch's top word. */
struct btf_object {
	const struct btf *btf;
	u32 type_id;
	struct fetch *fetch;
	bool in_memory, user_memory;
	bool is_writable; /* a pointer on the way here is not one to const */
	int regs[2];
	s64 bit_offset;
	u32 bit_size; /* of a bit-field; else 0 */
};

static const char *name_at(const struct btf *btf, u32 offset)
{
	return btf__name_by_offset(btf, offset) ?: "";
}

static char *type_name(const struct btf *btf, u32 id)
{
	struct source_type type = source_type__of_btf(btf, id);

	return source_type__name(&type);
}

static bool is_scalar(const struct btf_type *type)
{
	return btf_is_ptr(type) ||
	       ((btf_is_int(type) || btf_is_any_enum(type)) && type->size && type->size <= 8);
}

/* Returns the prototype, or NULL and why BTF cannot be trusted for this site. */
static const struct btf_type *find_prototype(struct binary *binary, const struct binary_site *site,
					     char **reason)
{
	const struct symbol *symbol = symtab__function_at(binary->symtab, site->addr);
	const struct btf *btf = kernel_binary__btf(binary);
	const char *name = site->function;
	const struct btf_type *found = NULL;

	if (!btf) {
		*reason = xasprintf("%s has neither DWARF for it nor BTF", binary->title);
		return NULL;
	}
	if (!symbol || !site->has_entry_regs ||
	    symbol_name__clone_kind(symbol->name, NULL) != CLONE_NONE) {
		*reason =
			site->at_entry ?
				xstrdup("this is an optimised clone, whose registers need not match its BTF") :
				xstrdup("BTF describes only a function's entry");
		return NULL;
	}
	array__for_each(other, &binary->symtab->symbols) {
		if (other->kind == SYMBOL_FUNCTION && other->addr != symbol->addr &&
		    streq(other->name, name)) {
			*reason = xstrdup(
				"several functions have this name, and BTF does not say which it describes");
			return NULL;
		}
	}
	/* A module's own types come last, and its functions are among them. */
	for (u32 id = btf__base_btf(btf) ? btf__type_cnt(btf__base_btf(btf)) : 1;
	     !found && id < btf__type_cnt(btf); id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);

		if (btf_is_func(type) && streq(name_at(btf, type->name_off), name))
			found = btf__type_by_id(btf, type->type);
	}
	if (found && btf_is_func_proto(found))
		return found;
	*reason = xasprintf("the BTF of %s does not describe '%s'", binary->title, name);
	return NULL;
}

/* gcc renames a function whose arguments it changes. clang does not. */
static void warn_if_clang(const struct binary *binary, const struct binary_site *site)
{
	const struct symbol *symbol = symtab__function_at(binary->symtab, site->addr);
	__autofree char *version = file__read_setting(AT_FDCWD, "/proc/version");

	if (binary->kernel && symbol && !symbol->is_global && version && strstr(version, "clang"))
		pr_warning(
			"clang built this kernel, and may have changed the arguments of static '%s' from what BTF says",
			symbol->name);
}

static bool has_int128(const struct btf *btf, u32 id, int *budget)
{
	const struct btf_type *type = btf__plain_type(btf, id);

	if (--*budget < 0)
		return false;
	if (btf_is_array(type))
		return has_int128(btf, btf_array(type)->type, budget);
	for (u32 i = 0; btf_is_composite(type) && i < btf_vlen(type); i++) {
		if (has_int128(btf, btf_members(type)[i].type, budget))
			return true;
	}
	return btf_is_int(type) && type->size > sizeof(u64);
}

/* The kernel passes no floating-point values, so only sizes and alignments matter. */
static struct abi_shape shape_of(const struct btf *btf, u32 type_id)
{
	struct abi_shape shape =
		abi_shape__of_integers(max((s64)btf__resolve_size(btf, type_id), (s64)0));

	if (shape.size > sizeof(u64) && has_int128(btf, type_id, &(int){ MAX_TYPES_VISITED }))
		shape.fields.v->kind = ABI_INTEGER;
	return shape;
}

static struct abi_location result_location(const struct btf *btf, const struct btf_type *proto)
{
	__cleanup(abi_shape__release) struct abi_shape shape = shape_of(btf, proto->type);

	return arch__locate_result(&shape);
}

static void start_at(struct btf_object *object, u32 type_id, struct abi_location passed)
{
	object->type_id = type_id;
	object->in_memory = passed.by_address || passed.kind == ABI_ON_STACK;
	for (u32 i = 0; i < ARRAY_SIZE(object->regs); i++)
		object->regs[i] = i < passed.nr_regs ? passed.regs[i] : NO_REG;
	if (!object->in_memory)
		return;
	fetch__add(object->fetch, FETCH_REG,
		   passed.kind == ABI_ON_STACK ? (int)arch__sp_reg() : passed.regs[0]);
	if (passed.kind == ABI_ON_STACK && passed.by_address)
		fetch__add_read(object->fetch, false, passed.stack_offset, sizeof(u64));
	else
		object->bit_offset = 8 * passed.stack_offset;
}

static void locate_parameter(struct btf_object *object, const struct btf_type *proto, u32 wanted)
{
	__cleanup(abi_shape__release) struct abi_shape result = shape_of(object->btf, proto->type);
	struct abi_cursor cursor = arch__begin_args(&result);

	for (u32 i = 0; i <= wanted; i++) {
		u32 type_id = btf_params(proto)[i].type;
		__cleanup(abi_shape__release) struct abi_shape shape =
			shape_of(object->btf, type_id);
		struct abi_location passed = arch__assign_arg(&cursor, &shape);

		if (i == wanted)
			start_at(object, type_id, passed);
	}
}

/* Leaves the object's value, SIZE bytes of it unless it is a bit-field, on top of the fetch. */
static struct error *load(const struct btf_object *object, u32 size, bool is_signed)
{
	s64 unit = object->bit_size ? 8 * (s64)size : 8;
	u32 width = object->bit_size ?: 8 * size;
	u32 first = (u64)object->bit_offset % (object->in_memory ? unit : 64);
	s64 start = (object->bit_offset - first) / 8;

	if (!object->in_memory) {
		if (start > 8 || start < 0 || first + width > 64 ||
		    object->regs[start / 8] == NO_REG)
			return error__new(ENOTSUP, "it is not within one register");
		fetch__add(object->fetch, FETCH_REG, object->regs[start / 8]);
	} else if (first + width > 8 * size) {
		/* A packed bit-field may straddle its type's boundary. */
		start += first / 8;
		first %= 8;
		if (first + width > 64)
			return error__new(ENOTSUP, "it is spread over more than 8 bytes");
		fetch__add_read(object->fetch, object->user_memory, start,
				DIV_ROUND_UP(first + width, 8));
	} else {
		fetch__add_read(object->fetch, object->user_memory, start, size);
	}
	if (!object->in_memory || object->bit_size || is_signed)
		fetch__add_extract(object->fetch, first, width, is_signed);
	return NULL;
}

static bool is_writable_pointer(const struct btf *btf, u32 id)
{
	const struct btf_type *type = btf__plain_type(btf, id);

	if (!btf_is_ptr(type))
		return false;
	for (int i = 0; i < MAX_TYPE_DEPTH; i++) {
		type = btf__type_by_id(btf, type->type);
		if (!type || btf_is_const(type) || !(btf_is_mod(type) || btf_is_typedef(type)))
			break;
	}
	return !type || !btf_is_const(type);
}

static struct error *follow_pointer(struct btf_object *object, bool user_memory)
{
	object->is_writable |= is_writable_pointer(object->btf, object->type_id);
	TRY(load(object, 8, false));
	object->type_id = btf__plain_type(object->btf, object->type_id)->type;
	object->in_memory = true;
	object->user_memory = user_memory;
	object->bit_offset = 0;
	return NULL;
}

/* Looks inside unnamed structs and unions too. */
static bool enter_member(struct btf_object *object, const struct btf_type *type, const char *name,
			 struct near_names *near)
{
	struct level {
		const struct btf_type *type;
		u32 next;
		s64 bit_offset;
	} levels[MAX_TYPE_DEPTH] = { { type, 0, object->bit_offset } };

	for (int depth = 0, budget = 1 << 20; depth >= 0 && budget; budget--) {
		struct level *level = &levels[depth];
		const struct btf_member *member = btf_members(level->type) + level->next;
		u32 index = level->next++;
		s64 offset;

		if (index >= btf_vlen(level->type)) {
			depth--;
			continue;
		}
		offset = level->bit_offset + btf_member_bit_offset(level->type, index);
		if (streq(name_at(object->btf, member->name_off), name)) {
			object->type_id = member->type;
			object->bit_offset = offset;
			object->bit_size = btf_member_bitfield_size(level->type, index);
			return true;
		}
		type = btf__plain_type(object->btf, member->type);
		if (member->name_off)
			near_names__offer(near, name_at(object->btf, member->name_off));
		else if (btf_is_composite(type) && depth + 1 < MAX_TYPE_DEPTH)
			levels[++depth] = (struct level){ type, 0, offset };
	}
	return false;
}

static struct error *take_step(struct btf_object *object, const struct access_step *step,
			       bool user_memory)
{
	const struct btf_type *type = btf__plain_type(object->btf, object->type_id);
	__autofree char *name = type_name(object->btf, object->type_id);
	NEAR_NAMES(near, step->member);
	s64 size;

	if (btf_is_ptr(type))
		TRY(follow_pointer(object, user_memory));
	else if (btf_is_array(type))
		object->type_id = btf_array(type)->type;
	else if (!step->member)
		return error__new(EINVAL, "'%s' is neither an array nor a pointer", name);

	if (step->member) {
		type = btf__plain_type(object->btf, object->type_id);
		if (btf_is_fwd(type))
			return error__new(ENOENT, "BTF does not give the members of '%s'", name);
		if (btf_is_composite(type) && enter_member(object, type, step->member, &near))
			return NULL;
		return near_names__hint(
			&near, error__new(ENOENT, "'%s' has no member '%s'", name, step->member));
	}
	if (btf_is_array(type) && btf_array(type)->nelems &&
	    (u64)step->index >= btf_array(type)->nelems)
		return error__new(ERANGE, "the index %d is outside an array of %u",
				  (int)step->index, btf_array(type)->nelems);
	size = btf__resolve_size(object->btf, object->type_id);
	if (size <= 0 || size > INT32_MAX / 8)
		return error__new(EINVAL, "the elements of '%s' have no size", name);
	object->bit_offset += 8 * size * step->index;
	return NULL;
}

static struct error *push_address(const struct btf_object *object)
{
	if (!object->in_memory)
		return error__new(ENOTSUP, "it is in registers, so it has no address");
	if (object->bit_offset)
		fetch__add_with(object->fetch, FETCH_ADD, object->bit_offset / 8);
	return NULL;
}

static struct error *finish_string(struct btf_object *object, const char *name)
{
	const struct btf_type *type = btf__plain_type(object->btf, object->type_id);
	const struct btf_type *element =
		btf_is_ptr(type)   ? btf__plain_type(object->btf, type->type) :
		btf_is_array(type) ? btf__plain_type(object->btf, btf_array(type)->type) :
				     NULL;

	if (!element || !(btf_is_void(element) || (btf_is_int(element) && element->size == 1)))
		return error__new(EINVAL, "'%s' is not a string", name);
	return btf_is_ptr(type) ? load(object, 8, false) : push_address(object);
}

static void describe_style(const struct btf_object *object, const struct source_type *type,
			   struct value_style *style)
{
	enum type_class class = source_type__class(type);

	if (class == TYPE_INTEGER)
		source_type__scalar(type, style);
	if (class == TYPE_ARRAY || class == TYPE_POINTER) {
		u64 count;
		struct source_type element = source_type__element(type, &count);

		style->max_length = count > 1 ? count : 0;
		style->is_text = source_type__is_char(&element);
	}
	style->is_constant =
		!object->is_writable && !is_writable_pointer(object->btf, object->type_id);
}

static struct error *finish_object(struct btf_object *object, const struct value_goal *goal)
{
	if (goal->kind == GOAL_TYPE)
		return NULL;
	if (object->bit_size)
		return error__new(EINVAL, "it is a bit-field, so it has no address");
	if (goal->kind == GOAL_ADDRESS)
		return push_address(object);
	object->bit_offset += goal->first_bit;
	object->bit_size = goal->nr_bits;
	return load(object, sizeof(u64), false);
}

static struct error *finish(struct btf_object *object, const struct value_query *query,
			    struct source_value *value)
{
	struct value_type *result = &value->type;
	const struct btf_type *type = btf__plain_type(object->btf, object->type_id);
	__autofree char *name = type_name(object->btf, object->type_id);
	bool is_signed = btf_is_int(type) ? btf_int_encoding(type) & BTF_INT_SIGNED :
					    btf_is_any_enum(type) && btf_kflag(type);
	struct value_type own = { .kind = is_signed        ? VALUE_SIGNED :
					  object->bit_size ? VALUE_UNSIGNED :
							     VALUE_HEX,
				  .size = btf_is_ptr(type) ? 8 : type->size };
	s64 size = btf__resolve_size(object->btf, object->type_id);

	*result = query->cast ? *query->cast : own;
	value->source = source_type__of_btf(object->btf, object->type_id);
	value->nr_bits = object->bit_size;
	if (query->goal.kind != GOAL_VALUE) {
		*result = (struct value_type){ .kind = VALUE_HEX, .size = 8 };
		return finish_object(object, &query->goal);
	}
	if (query->style)
		describe_style(object, &value->source, query->style);
	if (query->cast && value_type__is_string(*result))
		return finish_string(object, name);
	if (is_scalar(type))
		return load(object, own.size, is_signed);
	if (query->is_address && btf_is_array(type))
		return push_address(object);
	if (query->is_address && size != sizeof(u64))
		value->doubt = DOUBT_STRUCT_ADDRESS;
	if (query->cast && size > 0)
		return load(object, min(size, (s64)result->size), false);
	return error__hint(error__new(EINVAL, "'%s' is not a number or a pointer", name),
			   btf_is_array(type) ? "give an index, or :string" :
						"name one of its members");
}

/* As with DWARF, a whole struct is left to the register within +OFFSET(), or if it is in memory. */
static bool is_raw_result(const struct btf *btf, const struct btf_type *proto,
			  const struct value_query *query, struct source_value *value)
{
	if (query->goal.kind != GOAL_VALUE || !btf_is_composite(btf__plain_type(btf, proto->type)))
		return false;
	if (!query->is_address && result_location(btf, proto).by_address)
		value->doubt = DOUBT_STRUCT_RESULT;
	return query->is_address || value->doubt;
}

static bool locate_result(struct btf_object *object, const struct btf_type *proto)
{
	struct abi_location passed = result_location(object->btf, proto);

	if (!proto->type) {
		fetch__set_missing(object->fetch, "the function returns no value");
		return false;
	}
	start_at(object, proto->type, passed);
	return true;
}

static bool locate(struct btf_object *object, const struct btf_type *proto,
		   const struct value_query *query, struct fetch *fetch)
{
	for (u32 i = 0; i < btf_vlen(proto); i++) {
		if (!streq(name_at(object->btf, btf_params(proto)[i].name_off), query->variable))
			continue;
		if (query->at_return)
			fetch__set_missing(fetch, "parameters are gone when a function returns");
		else
			locate_parameter(object, proto, i);
		return !query->at_return;
	}
	fetch__set_missing(fetch, "it is not a parameter, and BTF describes nothing else");
	return false;
}

static struct error *take_steps(struct btf_object *object, const struct value_query *query,
				struct source_value *value)
{
	for (size_t i = 0; i < query->nr_steps; i++)
		TRY(take_step(object, &query->steps[i], query->user_memory));
	value->status = VALUE_FOUND;
	return finish(object, query, value);
}

struct error *btf_finder__find_in_object(const struct value_query *query,
					 struct source_value *value)
{
	struct btf_object object = { .btf = query->object->btf,
				     .type_id = query->object->btf_id,
				     .fetch = &value->fetch,
				     .in_memory = true,
				     .user_memory = query->user_memory };

	return take_steps(&object, query, value);
}

struct error *btf_finder__find_value(struct binary *binary, const struct binary_site *site,
				     const struct value_query *query, struct source_value *value)
{
	__autofree char *reason = NULL;
	const struct btf_type *proto = find_prototype(binary, site, &reason);
	struct btf_object object = { .btf = kernel_binary__btf(binary), .fetch = &value->fetch };

	value->status = VALUE_UNKNOWN;
	if (!proto) {
		fetch__set_missing(&value->fetch, "%s", reason);
		return NULL;
	}
	if (streq(query->variable, "$retval")) {
		value->needs_result_address = result_location(object.btf, proto).only_at_entry;
		if (!query->nr_steps && is_raw_result(object.btf, proto, query, value))
			return NULL;
		value->status = VALUE_UNAVAILABLE;
		if (!locate_result(&object, proto))
			return NULL;
	} else if (!locate(&object, proto, query, &value->fetch)) {
		return NULL;
	}
	warn_if_clang(binary, site);
	return take_steps(&object, query, value);
}

bool btf_finder__result_needs_entry(struct binary *binary, const struct binary_site *site)
{
	__autofree char *reason = NULL;
	const struct btf_type *proto = find_prototype(binary, site, &reason);

	return proto && result_location(kernel_binary__btf(binary), proto).only_at_entry;
}

void btf_finder__list_variables(struct binary *binary, const struct binary_site *site,
				struct source_variables *variables)
{
	__autofree char *reason = NULL;
	const struct btf_type *proto = find_prototype(binary, site, &reason);
	const struct btf *btf = kernel_binary__btf(binary);

	for (u32 i = 0; proto && i < btf_vlen(proto); i++) {
		const struct btf_param *param = &btf_params(proto)[i];

		if (param->name_off)
			*array__push(&variables->list) = (struct source_variable){
				.name = xstrdup(name_at(btf, param->name_off)),
				.type_name = type_name(btf, param->type),
				.is_parameter = true,
				.is_scalar = is_scalar(btf__plain_type(btf, param->type)),
				.is_readable = true,
			};
	}
}

struct error *btf_finder__find_in_syscall(const struct syscall_params *params, unsigned int index,
					  const struct value_query *query,
					  struct source_value *value)
{
	struct btf_object object = { .btf = params->btf,
				     .type_id = params->list.v[index].type_id,
				     .fetch = &value->fetch,
				     .in_memory = true };

	object.bit_offset = 8L * syscall__fetch_saved_regs(index, &value->fetch);
	for (size_t i = 0; i < query->nr_steps; i++)
		TRY(take_step(&object, &query->steps[i], true));
	value->status = VALUE_FOUND;
	return finish(&object, query, value);
}

void btf_finder__list_syscall(const struct syscall_params *params,
			      struct source_variables *variables)
{
	array__for_each(param, &params->list)
		array__add(&variables->list, { .name = xstrdup(param->name),
					       .type_name = type_name(params->btf, param->type_id),
					       .is_parameter = true,
					       .is_scalar = true,
					       .is_readable = true });
}
