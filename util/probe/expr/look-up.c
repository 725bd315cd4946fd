// SPDX-License-Identifier: GPL-2.0-only
#include "probe/expr/look-up.h"

#include <stdio.h>

#include "dwarf/member.h"
#include "kernel/btf.h"
#include "probe/binary/kernel-binary.h"
#include "probe/expr/suffix.h"
#include "probe/types/find-types.h"

/* A search of all a file's DWARF takes long, and each site would repeat it. */
struct found_type {
	char name[128];
	struct type type;
};

DEFINE_ARRAY(found_types, struct found_type);

static const struct memo_type found_memo = { sizeof(struct found_types), freep };

static Dwarf_Die *site_function(const struct compiler *compiler)
{
	const struct source_site *site = compiler->at.site->source;

	return site && site->scope ? &site->scope->instance.die : NULL;
}

static const struct btf *site_btf(const struct compiler *compiler)
{
	return compiler->at.binary ? kernel_binary__btf(compiler->at.binary) : kernel_btf__get();
}

static struct error *find_anywhere(struct debuginfo *info, const char *name, struct type *type)
{
	struct found_types *known = debuginfo__memo(info, &found_memo);
	struct found_type found;

	array__for_each(old, known) {
		*type = old->type;
		if (streq(old->name, name))
			return NULL;
	}
	TRY(dwarf_types__look_up(info, NULL, name, type));
	found.type = *type;
	if (snprintf(found.name, sizeof(found.name), "%s", name) < (int)sizeof(found.name))
		array__add(known, found);
	return NULL;
}

static struct error *explain_missing(struct binary *binary, const char *name)
{
	const char *blank = strrchr(name, ' ');
	NEAR_NAMES(near, blank ? blank + 1 : name);
	struct error *err = error__new(ENOENT, "%s has no type '%s'",
				       binary ? binary->title : "the kernel", name);

	if (!binary || binary->kind != BINARY_USER)
		return err;
	if (!binary__debuginfo(binary))
		return error__hint(binary__hint_dwarf(binary, err),
				   "without types, +OFFSET(VALUE) reads a member by its offset");
	dwarf_types__offer(binary, &near);
	return near_names__hint(&near, err);
}

struct error *compiler__find_type(struct compiler *compiler, const char *text,
				  struct source_type *type)
{
	__autofree char *name = source_type__parse(text, type);
	struct binary *binary = compiler->at.binary;
	Dwarf_Die *function = site_function(compiler);
	struct debuginfo *info = NULL;

	if (!name)
		return NULL;
	if (streq(name, "float") || streq(name, "double"))
		return error__new(EINVAL, "BPF cannot compute with a floating-point number");
	if (function) {
		info = binary__debuginfo(binary);
		TRY(dwarf_types__look_up(info, function, name, &type->dwarf));
	}
	if (!type->dwarf.tag && source_type__find_in_btf(type, site_btf(compiler), name))
		return NULL;
	if (!type->dwarf.tag && binary && (info = binary__debuginfo(binary)))
		TRY(find_anywhere(info, name, &type->dwarf));
	if (!type->dwarf.tag)
		return explain_missing(binary, name);
	type->description = DESCRIBED_BY_DWARF;
	type->info = info;
	return NULL;
}

/* As in C, it is an int if it fits one. */
static void set_enumerator(struct operand *value, const struct source_type *type, u64 number)
{
	operand__set_type(value, type);
	operand__set_number(value, (s64)number, value->type);
	if (value->fetch.ops.v->value == (s32)value->fetch.ops.v->value &&
	    (value->type.kind == VALUE_SIGNED || value->fetch.ops.v->value >= 0))
		value->type = INT_TYPE;
	value->style.is_number = true;
}

static bool find_in_btf(const struct btf *btf, const char *name, struct operand *value)
{
	for (u32 id = 1; btf && id < btf__type_cnt(btf); id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);
		const struct source_type source = source_type__of_btf(btf, id);

		for (u16 i = 0; btf_is_any_enum(type) && i < btf_vlen(type); i++) {
			bool is_wide = btf_is_enum64(type);

			if (!streq(name, btf__name_by_offset(btf, is_wide ? btf_enum64(type)[i].name_off :
									    btf_enum(type)[i].name_off) ?: ""))
				continue;
			set_enumerator(value, &source,
				       is_wide ? btf_enum64_value(btf_enum64(type) + i) :
						 (u64)btf_enum(type)[i].val);
			return true;
		}
	}
	return false;
}

bool compiler__find_constant(struct compiler *compiler, const char *name, struct operand *value)
{
	Dwarf_Die *function = site_function(compiler);
	struct declaration found;

	if (function && dwarf_types__find_enumerator(function, name, &found)) {
		const struct source_type type =
			source_type__of_dwarf(binary__debuginfo(compiler->at.binary), found.type);

		set_enumerator(value, &type, die__number(&found.die, DW_AT_const_value, 0));
	} else if (errno_name__find(name)) {
		operand__set_number(value, errno_name__find(name), INT_TYPE);
	} else if (streq(name, "NULL") || streq(name, "false") || streq(name, "true")) {
		operand__set_number(value, *name == 't', INT_TYPE);
	} else {
		return find_in_btf(site_btf(compiler), name, value);
	}
	return true;
}
