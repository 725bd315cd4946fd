// SPDX-License-Identifier: GPL-2.0-only
#include "loader/image/variable.h"

#include "base/alloc.h"
#include "base/btf.h"
#include "base/log.h"
#include "base/strbuf.h"
#include "base/text.h"

static struct error *parse_integer(const char *text, u32 size, bool is_signed, u64 *value)
{
	u64 most = ~0ULL >> (64 - 8 * size + is_signed);
	s64 least = is_signed ? -(s64)most - 1 : 0, negative;
	const char *digits = text + (*text == '-');
	u64 decimal, in_c;

	if (text__to_u64(digits, &decimal) && text__c_to_u64(digits, &in_c) && decimal != in_c)
		pr_warning("'%s' is taken as decimal; in octal it would be %s%llu", text,
			   digits == text ? "" : "-", (unsigned long long)in_c);
	if (text__to_u64(text, value) && *value <= most)
		return NULL;
	if (text__to_s64(text, &negative) && negative < 0 && negative >= least) {
		*value = negative;
		return NULL;
	}
	return error__new(EINVAL, "'%s' is not a number from %lld to %llu", text, (long long)least,
			  (unsigned long long)most);
}

static struct error *parse_enum(const struct btf *btf, const struct btf_type *type,
				const char *text, u64 *value)
{
	__cleanup(error__deletep) struct error *not_number = NULL;
	STRBUF(names);

	for (u32 i = 0; i < btf_vlen(type); i++) {
		bool wide = btf_is_enum64(type);
		const char *name = btf__name_by_offset(btf, wide ? btf_enum64(type)[i].name_off :
								   btf_enum(type)[i].name_off);

		*value = wide ? btf_enum64_value(&btf_enum64(type)[i]) : (u64)btf_enum(type)[i].val;
		if (name && streq(name, text))
			return NULL;
		strbuf__add_item(&names, ", ", name ?: "");
	}
	not_number = parse_integer(text, type->size, text[0] == '-', value);
	return not_number ? error__new(EINVAL, "'%s' is not a number or one of %s", text,
				       strbuf__str(&names)) :
			    NULL;
}

static struct error *store(const struct btf *btf, const struct btf_type *type, const char *text,
			   char *place, u32 size)
{
	u64 value = 0;
	bool flag;

	if (btf_is_array(type) && btf_is_int(btf__plain_type(btf, btf_array(type)->type)) &&
	    btf_array(type)->nelems == size) {
		if (strlen(text) >= size)
			return error__new(EINVAL, "it has room for %u characters, not %zu",
					  size - 1, strlen(text));
		strncpy(place, text, size);
		return NULL;
	}
	if (!(btf_is_int(type) || btf_is_any_enum(type)) || type->size != size ||
	    size > sizeof(value))
		return error__new(EINVAL,
				  "only integers, booleans, enums and char arrays can be set");
	if (btf_is_any_enum(type)) {
		TRY(parse_enum(btf, type, text, &value));
	} else if (btf_int_encoding(type) & BTF_INT_BOOL) {
		if (!text__to_bool(text, &flag))
			return error__new(EINVAL, "'%s' is not true or false", text);
		value = flag;
	} else {
		TRY(parse_integer(text, size, btf_int_encoding(type) & BTF_INT_SIGNED, &value));
	}
	memcpy(place, &value, size);
	return NULL;
}

/* The compiler has already put the value of a plain constant in the code. */
static bool is_folded(const struct btf *btf, u32 id)
{
	bool is_const = false;

	for (int depth = 0; depth < 32; depth++) {
		const struct btf_type *type = btf__type_by_id(btf, id);

		if (!type || btf_is_volatile(type))
			return false;
		if (!btf_is_mod(type) && !btf_is_typedef(type) && !btf_is_array(type))
			break;
		is_const |= btf_is_const(type);
		id = btf_is_array(type) ? btf_array(type)->type : type->type;
	}
	return is_const;
}

static struct error *set(struct bpf_map *map, const struct btf *btf,
			 const struct btf_var_secinfo *place, const char *value)
{
	u32 type_id = btf__type_by_id(btf, place->type)->type;
	size_t size = 0;
	char *data = (char *)bpf_map__initial_value(map, &size);

	if (!data || !place->size || (u64)place->offset + place->size > size)
		return error__new(EINVAL, "the object's BTF puts it outside its section");
	if (is_folded(btf, type_id))
		return error__hint(error__new(EINVAL, "the compiler has built this constant in"),
				   "declare it 'const volatile'");
	return store(btf, btf__plain_type(btf, type_id), value, data + place->offset, place->size);
}

struct error *variable__set(struct bpf_object *object, const char *name, const char *value)
{
	const struct btf *btf = bpf_object__btf(object);
	STRBUF(names);

	if (!btf)
		return error__hint(error__new(ENOENT, "the object does not describe its variables"),
				   "compile it with -g");
	for (u32 id = 1; id < btf__type_cnt(btf); id++) {
		const struct btf_type *section = btf__type_by_id(btf, id);
		const char *section_name = btf__name_by_offset(btf, section->name_off) ?: "";
		struct bpf_map *map = NULL;

		if (btf_is_datasec(section) && !streq(section_name, ".kconfig"))
			map = bpf_object__find_map_by_name(object, section_name);
		for (u32 i = 0; map && bpf_map__is_internal(map) && i < btf_vlen(section); i++) {
			const struct btf_var_secinfo *place = &btf_var_secinfos(section)[i];
			const struct btf_type *var = btf__type_by_id(btf, place->type);
			const char *known = var ? btf__name_by_offset(btf, var->name_off) : NULL;

			if (!known || !text__is_identifier(known))
				continue;
			if (streq(known, name))
				return set(map, btf, place, value);
			strbuf__add_item(&names, ", ", known);
		}
	}
	return error__hint(error__new(ENOENT, "there is no variable '%s'", name),
			   "the variables are: %s", names.data ?: "none");
}
