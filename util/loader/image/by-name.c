// SPDX-License-Identifier: GPL-2.0-only
#include "loader/image/by-name.h"

#include "base/btf.h"
#include "base/error.h"
#include "base/text.h"

static const struct btf_type *find_struct(const struct btf *btf, const char *function,
					  const char **name)
{
	int id = btf ? btf__find_by_name_kind(btf, function, BTF_KIND_FUNC) : -1;
	const struct btf_type *type;

	if (id <= 0)
		return NULL;
	type = btf__plain_type(btf, btf__type_by_id(btf, id)->type);
	if (!btf_is_func_proto(type) || btf_vlen(type) < 2)
		return NULL;
	*name = btf__name_by_offset(btf, btf_params(type)[1].name_off);
	type = btf__plain_type(btf, btf_params(type)[1].type);
	if (!btf_is_ptr(type))
		return NULL;
	type = btf__plain_type(btf, type->type);
	return btf_is_struct(type) && type->size ? type : NULL;
}

static struct error *read_member(const struct btf *btf, const struct btf_type *parent, u32 index,
				 struct named_member *member)
{
	const struct btf_member *entry = &btf_members(parent)[index];
	const struct btf_type *type = btf__plain_type(btf, entry->type);
	s64 size = btf__resolve_size(btf, entry->type);
	bool is_word = btf_is_int(type) || btf_is_ptr(type) || btf_is_any_enum(type);

	member->name = btf__name_by_offset(btf, entry->name_off) ?: "";
	member->offset = btf_member_bit_offset(parent, index) / 8;
	member->size = size;
	member->is_text = btf_is_array(type) && btf_array(type)->nelems == size;
	if (size <= 0 || member->offset + size > parent->size ||
	    !text__is_identifier(member->name) || btf_member_bitfield_size(parent, index) ||
	    !(member->is_text || (is_word && size <= 8 && member->offset % size == 0)))
		return error__hint(
			error__new(EINVAL, "member '%s' cannot take an argument", member->name),
			"members are aligned integers, enums, pointers and char arrays");
	return NULL;
}

struct error *by_name__read(struct by_name *by_name, const struct btf *btf, const char *function,
			    bool has_branches)
{
	const struct btf_type *type = find_struct(btf, function, &by_name->second_parameter);

	if (!type)
		return NULL;
	by_name->size = type->size;
	for (u32 i = 0; i < btf_vlen(type); i++) {
		struct named_member member;

		TRY(read_member(btf, type, i, &member));
		if (streq(member.name, "err") && !member.is_text)
			by_name->err = member;
		else if (has_branches && streq(member.name, "branches") && !member.is_text &&
			 member.size == 8)
			by_name->branches = member;
		else if (has_branches && streq(member.name, "nr_branches") && !member.is_text)
			by_name->nr_branches = member;
		else
			array__add(&by_name->members, member);
	}
	return NULL;
}

/* "$retval" and "$comm:string" answer to their own names, whatever their fields are called. */
int probe_event__find_arg(const struct probe_event *probe, const char *name)
{
	for (size_t i = 0; i < probe_event__nr_fields(probe); i++) {
		if (streq(probe->args.v[i].name, name))
			return (int)i;
	}
	for (size_t i = 0; i < probe_event__nr_fields(probe); i++) {
		const char *text = probe->args.v[i].text;
		const char *rest = text__after(text + (text[0] == '$' && name[0] != '$'), name);

		if (rest && (!*rest || (rest[0] == ':' && rest[1] != ':')))
			return (int)i;
	}
	return -1;
}

struct error *by_name__add_args(const struct by_name *by_name, const struct probe_event *probe,
				struct probe_definition *definition)
{
	array__for_each(member, &by_name->members) {
		bool is_special = streq(member->name, "retval") ||
				  (probe->is_retprobe && streq(member->name, "duration"));
		STRBUF(arg);

		if (probe_event__find_arg(probe, member->name) >= 0)
			continue;
		strbuf__addf(&arg, "%s=%s%s%s", member->name, is_special ? "$" : "", member->name,
			     member->is_text ? ":string" : "");
		TRY(probe_definition__add_arg(definition, arg.data));
	}
	return NULL;
}

struct error *by_name__match(struct by_name *by_name, const struct probe_event *probe)
{
	array__for_each(member, &by_name->members) {
		int index = probe_event__find_arg(probe, member->name);
		const struct probe_arg *arg;

		if (index < 0 || by_name->of_arg[index])
			return error__new(EINVAL, "member '%s' has no argument of its own",
					  member->name);
		arg = &probe->args.v[index];
		if (member->is_text && !value_type__is_string(arg->type))
			return error__hint(
				error__new(EINVAL,
					   "member '%s' is a char array, but '%s' is not a string",
					   member->name, arg->text),
				"put ':string' after the argument");
		if (!member->is_text && member->size < arg->type.size)
			return error__hint(
				error__new(EINVAL, "member '%s' has %u bytes, but '%s' has %u",
					   member->name, member->size, arg->text, arg->type.size),
				"widen the member, or give the argument a type such as ':s%u'",
				8 * member->size);
		by_name->of_arg[index] = member;
	}
	if (by_name->err.size && 8UL * by_name->err.size < probe_event__nr_fields(probe))
		return error__new(EINVAL, "member 'err' needs a bit for each of %zu arguments",
				  probe_event__nr_fields(probe));
	return NULL;
}

void by_name__release(struct by_name *by_name)
{
	array__release(&by_name->members);
}
