// SPDX-License-Identifier: GPL-2.0-only
#include "loader/image/by-name.h"

#include "base/btf.h"
#include "base/error.h"
#include "base/text.h"
#include "probe/syntax/spec-arg.h"

#define LENGTH_SUFFIX "__len"

/* NULL if the function has no parameter with that INDEX. */
static const struct btf_param *find_parameter(const struct btf *btf, const char *function,
					      u16 index)
{
	int id = btf ? btf__find_by_name_kind(btf, function, BTF_KIND_FUNC) : -1;
	const struct btf_type *type;

	if (id <= 0)
		return NULL;
	type = btf__plain_type(btf, btf__type_by_id(btf, id)->type);
	return btf_is_func_proto(type) && index < btf_vlen(type) ? btf_params(type) + index : NULL;
}

/* The type that PARAMETER points to, if that is a struct with a size; or else 0. */
static u32 find_struct(const struct btf *btf, const struct btf_param *parameter)
{
	const struct btf_type *pointer = parameter ? btf__plain_type(btf, parameter->type) : NULL;
	const struct btf_type *type;

	if (!pointer || !btf_is_ptr(pointer))
		return 0;
	type = btf__plain_type(btf, pointer->type);
	return btf_is_struct(type) && type->size ? pointer->type : 0;
}

static struct error *read_member(const struct btf *btf, const struct btf_type *parent, u32 index,
				 struct named_member *member)
{
	const struct btf_member *entry = &btf_members(parent)[index];
	const struct btf_type *type = btf__plain_type(btf, entry->type);
	s64 size = btf__resolve_size(btf, entry->type);
	bool is_word = btf_is_int(type) || btf_is_ptr(type) || btf_is_any_enum(type);

	*member = (struct named_member){ .name = btf__name_by_offset(btf, entry->name_off) ?: "",
					 .offset = btf_member_bit_offset(parent, index) / 8,
					 .size = size };
	if (btf_is_array(type))
		member->kind = btf_array(type)->nelems == size ? MEMBER_CHARS : MEMBER_ARRAY;
	else if (btf_is_composite(type))
		member->kind = MEMBER_STRUCT;
	if (size <= 0 || member->offset + size > parent->size ||
	    !text__is_identifier(member->name) || btf_member_bitfield_size(parent, index) ||
	    !(member->kind || (is_word && size <= 8 && member->offset % size == 0)))
		return error__hint(
			error__new(EINVAL, "member '%s' cannot take an argument", member->name),
			"members are aligned integers, enums, pointers, arrays and structs");
	return NULL;
}

static bool is_length_of(const struct named_member *length, const struct named_member *member)
{
	return member->kind && !length->kind &&
	       streq(text__after(length->name, member->name) ?: "", LENGTH_SUFFIX);
}

static void pair_lengths(struct by_name *by_name)
{
	for (size_t i = by_name->members.nr; i--;) {
		struct named_member *length = &by_name->members.v[i];

		array__for_each(member, &by_name->members) {
			if (!is_length_of(length, member))
				continue;
			member->length_offset = length->offset;
			member->length_size = length->size;
			memmove(length, length + 1, (--by_name->members.nr - i) * sizeof(*length));
			break;
		}
	}
}

struct error *by_name__read(struct by_name *by_name, const struct btf *btf, const char *function,
			    bool has_branches)
{
	const struct btf_param *second = find_parameter(btf, function, 1);
	u32 id = find_struct(btf, second);
	const struct btf_type *type;

	by_name->second_parameter = second ? btf__name_by_offset(btf, second->name_off) : NULL;
	if (!id)
		return NULL;
	type = btf__plain_type(btf, id);
	by_name->size = type->size;
	for (u32 i = 0; i < btf_vlen(type); i++) {
		struct named_member member;

		TRY(read_member(btf, type, i, &member));
		if (streq(member.name, "err") && !member.kind)
			by_name->err = member;
		else if (has_branches && streq(member.name, "branches") && !member.kind &&
			 member.size == 8)
			by_name->branches = member;
		else if (has_branches && streq(member.name, "nr_branches") && !member.kind)
			by_name->nr_branches = member;
		else
			array__add(&by_name->members, member);
	}
	pair_lengths(by_name);
	return NULL;
}

struct error *by_name__read_computed(struct by_name *by_name, const struct btf *btf,
				     const char *function)
{
	const struct btf_type *type;

	if (by_name->size)
		by_name->computed_type_id = find_struct(btf, find_parameter(btf, function, 2));
	if (!by_name->computed_type_id)
		return NULL;
	type = btf__plain_type(btf, by_name->computed_type_id);
	if (max(type->size, by_name->size) > INT16_MAX)
		return error__new(E2BIG, "its structs are far larger than the stack");
	by_name->btf = btf;
	by_name->computed_offset = round_up(by_name->size, 8U);
	by_name->size = by_name->computed_offset + type->size;
	return NULL;
}

size_t probe_event__nr_inputs(const struct probe_event *probe)
{
	size_t nr = probe_event__nr_fields(probe);

	while (nr && fetch__uses(&probe->sites.v->fetches[nr - 1], FETCH_COMPUTED))
		nr--;
	return nr;
}

/* "$retval" and "$comm:string" answer to their own names, whatever their fields are called. */
int probe_event__find_arg(const struct probe_event *probe, const char *name)
{
	for (size_t i = 0; i < probe_event__nr_fields(probe); i++) {
		if (streq(probe->args.v[i].name, name))
			return (int)i;
	}
	for (size_t i = 0; i < probe_event__nr_fields(probe); i++) {
		if (arg_text__answers_to(probe->args.v[i].text, name))
			return (int)i;
	}
	return -1;
}

static bool is_taken(const struct by_name *by_name, const struct probe_event *probe,
		     const char *name)
{
	array__for_each(member, &by_name->members) {
		if (streq(member->name, name))
			return true;
	}
	array__for_each(arg, &probe->args) {
		if (streq(arg->name, name))
			return true;
	}
	return false;
}

static struct error *add_computed(const struct by_name *by_name, const struct probe_event *probe,
				  struct probe_definition *definition)
{
	const struct btf_type *type = btf__plain_type(by_name->btf, by_name->computed_type_id);

	for (u32 i = 0; i < btf_vlen(type); i++) {
		const char *name =
			btf__name_by_offset(by_name->btf, btf_members(type)[i].name_off) ?: "";
		struct expr *whole, *member;

		if (!text__is_identifier(name) || strlen(name) > PROBE_ARG_NAME_MAX)
			return error__new(
				EINVAL,
				"the computed field '%s' needs a name, of at most %d characters",
				name, PROBE_ARG_NAME_MAX);
		if (is_taken(by_name, probe, name))
			return error__new(EEXIST,
					  "the computed field '%s' has the name of an argument",
					  name);
		whole = expr__new(EXPR_LEAF, NULL, "the computed fields");
		whole->kind = ARG_PROGRAM;
		whole->btf = by_name->btf;
		whole->value = by_name->computed_type_id;
		member = expr__new(EXPR_MEMBER, whole, "%s", name);
		member->symbol = xstrdup(name);
		probe_definition__add_field(definition, name, member);
	}
	return NULL;
}

struct error *by_name__add_args(const struct by_name *by_name, const struct probe_event *probe,
				struct probe_definition *definition)
{
	static const char *const types[] = { [MEMBER_WORD] = "",
					     [MEMBER_CHARS] = ":string",
					     [MEMBER_ARRAY] = ":struct",
					     [MEMBER_STRUCT] = ":struct" };

	array__for_each(member, &by_name->members) {
		bool is_special = streq(member->name, "retval") ||
				  (probe->is_retprobe && streq(member->name, "duration"));
		STRBUF(arg);

		if (probe_event__find_arg(probe, member->name) >= 0)
			continue;
		strbuf__addf(&arg, "%s=%s%s%s", member->name, is_special ? "$" : "", member->name,
			     types[member->kind]);
		TRY(probe_definition__add_arg(definition, arg.data));
	}
	return by_name->computed_offset ? add_computed(by_name, probe, definition) : NULL;
}

const struct named_member *by_name__member_of(const struct by_name *by_name,
					      const struct probe_event *probe, size_t arg)
{
	array__for_each(member, &by_name->members) {
		if (probe_event__find_arg(probe, member->name) == (int)arg)
			return member;
	}
	return NULL;
}

bool probe_arg__is_bytes(const struct probe_arg *arg)
{
	return arg->type.extent == STRING_COUNTED && arg->style.display != SHOW_PLAIN &&
	       arg->style.display != SHOW_LIST;
}

static struct error *check_member(const struct named_member *member, const struct probe_arg *arg)
{
	const struct value_layout *layout = arg->style.layout;

	if (member->kind == MEMBER_CHARS && !value_type__is_string(arg->type))
		return error__hint(
			error__new(EINVAL, "member '%s' is a char array, but '%s' is not a string",
				   member->name, arg->text),
			"put ':string' after the argument");
	if (member->kind > MEMBER_CHARS && !probe_arg__is_bytes(arg))
		return error__hint(
			error__new(EINVAL, "member '%s' is %s, but '%s' is a %s", member->name,
				   member->kind == MEMBER_STRUCT ? "a struct" : "an array",
				   arg->text,
				   value_type__is_string(arg->type) ? "string" : "number"),
			"put ':struct' after the argument, or write buf(POINTER, LENGTH)");
	if (member->kind == MEMBER_STRUCT && layout && member->size < layout->nr_bits / 8)
		return error__hint(error__new(EINVAL, "member '%s' has %u bytes, but '%s' has %llu",
					      member->name, member->size, arg->text,
					      (unsigned long long)layout->nr_bits / 8),
				   "for only the start of it, write buf(POINTER, %u)",
				   member->size);
	if (!member->kind && member->size < arg->type.size)
		return error__hint(error__new(EINVAL, "member '%s' has %u bytes, but '%s' has %u",
					      member->name, member->size, arg->text,
					      arg->type.size),
				   "widen the member, or give the argument a type such as ':s%u'",
				   8 * member->size);
	if (member->length_size == 1 && member->size > INT8_MAX)
		return error__new(EINVAL, "member '%s" LENGTH_SUFFIX "' is too narrow for %u",
				  member->name, member->size);
	return NULL;
}

struct error *by_name__check(const struct by_name *by_name, const struct probe_event *probe)
{
	array__for_each(member, &by_name->members) {
		int index = probe_event__find_arg(probe, member->name);

		if (index < 0 || by_name__member_of(by_name, probe, index) != member)
			return error__new(EINVAL, "member '%s' has no argument of its own",
					  member->name);
		TRY(check_member(member, &probe->args.v[index]));
	}
	if (by_name->err.size && 8UL * by_name->err.size < probe_event__nr_inputs(probe))
		return error__new(EINVAL, "member 'err' needs a bit for each of %zu arguments",
				  probe_event__nr_inputs(probe));
	return NULL;
}

void by_name__release(struct by_name *by_name)
{
	array__release(&by_name->members);
}
