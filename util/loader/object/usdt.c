// SPDX-License-Identifier: GPL-2.0-only
#include "loader/object/usdt.h"

#include <bpf/bpf.h>

#include "arch/regs.h"

#define SPECS_MAP "__bpf_usdt_specs"
#define MAX_ARGS 12

/* The layout of that map's values. */
struct usdt_spec {
	struct usdt_arg {
		s64 value_or_offset;
		u32 kind;
		s16 reg_offset;
		u8 is_signed, unused_bits;
	} args[MAX_ARGS];
	u64 cookie;
	s16 nr_args;
};

enum {
	USDT_CONST,
	USDT_REG,
	USDT_MEMORY
};

/*
 * libbpf's table can express a final shift or mask, as `is_signed` and `unused_bits`. This moves
 * such operations there, and returns the number of those that remain.
 */
static size_t take_extension(const struct fetch *fetch, struct usdt_arg *arg)
{
	const struct fetch_op *end = fetch->ops.v + fetch->ops.nr;

	if (fetch->ops.nr > 4 && end[-4].code == FETCH_CONST && end[-3].code == FETCH_SHL &&
	    end[-2].code == FETCH_CONST && end[-2].value == end[-4].value &&
	    (end[-1].code == FETCH_SAR || end[-1].code == FETCH_SHR) &&
	    end[-2].value >= arg->unused_bits) {
		arg->is_signed = end[-1].code == FETCH_SAR;
		arg->unused_bits = end[-2].value;
		return fetch->ops.nr - 4;
	}
	if (fetch->ops.nr > 2 && end[-2].code == FETCH_CONST && end[-1].code == FETCH_AND &&
	    end[-2].value > 0 && !(end[-2].value & (end[-2].value + 1)) &&
	    __builtin_clzll(end[-2].value) >= arg->unused_bits) {
		arg->is_signed = false;
		arg->unused_bits = __builtin_clzll(end[-2].value);
		return fetch->ops.nr - 2;
	}
	return fetch->ops.nr;
}

static bool convert(const struct fetch *fetch, struct value_type type, struct usdt_arg *arg)
{
	const struct fetch_op *ops = fetch->ops.v;
	size_t nr;

	arg->is_signed = type.kind == VALUE_SIGNED;
	arg->unused_bits = 64 - 8 * type.size;
	nr = take_extension(fetch, arg);
	if (nr == 1 && ops[0].code == FETCH_CONST) {
		arg->kind = USDT_CONST;
		arg->value_or_offset = ops[0].value;
		return true;
	}
	if (!nr || nr > 2 || (ops[0].code != FETCH_REG && ops[0].code != FETCH_SITE_ADDR))
		return false;
	arg->kind = nr == 1 ? USDT_REG : USDT_MEMORY;
	arg->reg_offset =
		(s16)arch__reg_offset(ops[0].code == FETCH_REG ? ops[0].value : arch__ip_reg());
	if (nr == 1)
		return ops[0].code == FETCH_REG;
	if (64 - 8 * ops[1].size > arg->unused_bits) {
		arg->is_signed = false;
		arg->unused_bits = 64 - 8 * ops[1].size;
	}
	arg->value_or_offset = ops[1].value + (ops[0].code == FETCH_REG ? 0 : ops[0].value);
	return ops[1].code == FETCH_READ_USER;
}

/* While an object loads, libbpf 1.5 gives out no map's descriptor. But the code has it by then. */
static struct error *store_spec(const struct code *code, u32 id, const struct usdt_spec *spec)
{
	array__for_each(insn, &code->insns) {
		struct bpf_map_info info = { 0 };
		u32 size = sizeof(info);

		if (insn->code != (BPF_LD | BPF_IMM | BPF_DW) || insn->src_reg != BPF_PSEUDO_MAP_FD)
			continue;
		if (bpf_obj_get_info_by_fd(insn->imm, &info, &size) < 0)
			return error__errno("cannot look for " SPECS_MAP);
		if (strncmp(info.name, SPECS_MAP, sizeof(info.name) - 1) != 0)
			continue;
		if (info.key_size != sizeof(id) || info.value_size != sizeof(*spec))
			return error__new(EINVAL, SPECS_MAP " has an unknown layout");
		if (bpf_map_update_elem(insn->imm, &id, spec, 0) < 0)
			return error__errno("cannot describe the marker's arguments in " SPECS_MAP);
		break;
	}
	return NULL;
}

struct error *usdt__bind(struct object *object, const struct probe_event *probe,
			 const struct bundle *bundle, struct code *code)
{
	const struct bpf_map *map = bpf_object__find_map_by_name(object->bpf, SPECS_MAP);
	struct usdt_spec spec = { .nr_args = (s16)min(probe_event__nr_inputs(probe),
						      (size_t)MAX_ARGS) };
	const struct probe_site *site = bundle->variants.v[0];
	u32 id = object->nr_usdt_specs++;

	if (!map || !code__calls(code, BPF_FUNC_get_attach_cookie))
		return NULL;
	/* Markers of one name need not have as many arguments. */
	while (spec.nr_args && !site->fetches[spec.nr_args - 1].ops.nr)
		spec.nr_args--;
	for (int i = 0; i < spec.nr_args; i++) {
		if (!convert(&site->fetches[i], probe->args.v[i].type, &spec.args[i]))
			return error__hint(
				error__new(EOPNOTSUPP,
					   "bpf_usdt_arg() cannot read argument %d at %s", i + 1,
					   site->label),
				"a section 'exec=PATH;EVENT=%%PROVIDER:NAME $arg%d' can", i + 1);
	}
	TRY(store_spec(code, id, &spec));
	code__replace_call(code, BPF_FUNC_get_attach_cookie, (s32)id);
	return NULL;
}
