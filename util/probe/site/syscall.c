// SPDX-License-Identifier: GPL-2.0-only
#include "probe/site/syscall.h"

#include "arch/abi.h"
#include "arch/regs.h"
#include "base/btf.h"
#include "dwarf/match.h"
#include "dwarf/type.h"
#include "kernel/event-format.h"
#include "kernel/tracefs.h"
#include "probe/binary/kernel-binary.h"

/* 0, which is void, if there is none. */
static int find_type(struct btf *btf, const char *text)
{
	const char *name = strrchr(text, ' ') ? strrchr(text, ' ') + 1 : text;
	u32 kind = text__after(text, "struct ") ? BTF_KIND_STRUCT :
		   text__after(text, "union ")  ? BTF_KIND_UNION :
		   text__after(text, "enum ")   ? BTF_KIND_ENUM :
						  BTF_KIND_TYPEDEF;

	return max(btf__find_by_name_kind(btf, name, kind), 0);
}

/* BTF spells C's own types in the compiler's way, so those are made anew. */
static int add_integer(struct btf *btf, const char *text)
{
	bool is_signed = !strstr(text, "unsigned");
	u32 size = strstr(text, "char") ? 1 : strstr(text, "short") ? 2 : sizeof(u64);

	event_format__narrow_syscall_arg(text, &size, &is_signed);
	return btf__add_int(btf, text, size, is_signed ? BTF_INT_SIGNED : 0);
}

/* TEXT is as in "const char *const *". A negative result is an error. */
static int add_type(struct btf *btf, const char *text)
{
	const char *start = text__after(text, "const ") ?: text;
	__autofree char *base = xstrndup(start, strcspn(start, "*"));
	int id = find_type(btf, text__trim(base));
	bool is_opaque =
		streq(base, "void") || text__after(base, "struct ") || text__after(base, "union ");

	if (!id && !is_opaque && *base)
		id = add_integer(btf, base);
	if (start != text && id >= 0)
		id = btf__add_const(btf, id);
	for (const char *star = strchr(start, '*'); star && id >= 0; star = strchr(star + 1, '*'))
		id = btf__add_ptr(btf, id);
	return id;
}

static struct error *add_param(struct syscall_params *params, const char *name, const char *type)
{
	int id = add_type(params->btf, type);

	if (id < 0)
		return error__new(-id, "cannot describe the parameter '%s %s'", type, name);
	if (arch__syscall_arg_reg(params->list.nr) != NO_REG)
		array__add(&params->list, { xstrdup(name), id });
	return NULL;
}

static struct error *read_tracepoint(struct syscall_params *params, const char *call)
{
	__cleanup(event_format__release) struct event_format format = { 0 };
	STRBUF(text);

	error__delete(tracefs__read(&text, "events/syscalls/sys_enter_%s/format", call));
	event_format__parse(&format, strbuf__str(&text));
	array__for_each(field, &format.fields) {
		if (params->is_described && !event_format__copied_arg(&format, field))
			TRY(add_param(params, field->name, field->type));
		params->is_described |= streq(field->name, "__syscall_nr");
	}
	return NULL;
}

/* The body of SYSCALL_DEFINE is a function of its own, which is inlined in the wrapper. */
static struct error *read_dwarf(struct syscall_params *params, struct debuginfo *info,
				const char *call)
{
	__autofree char *body = xasprintf("__do_sys_%s", call);
	__cleanup(matches__release) struct matches matches = { 0 };
	__autoarray struct die_list parameters = { 0 };
	Dwarf_Die origin;

	matches__find(&matches, info, (struct function_query){ .function = body });
	if (!matches.instances.nr)
		return NULL;
	params->is_described = true;
	origin = die__origin(&matches.instances.v->die);
	die__parameters(&origin, &parameters);
	array__for_each(parameter, &parameters) {
		__autofree char *type = die__type_name(parameter);

		/* A call without arguments has the wrapper's own. */
		if (!streq(die__name(parameter), "__unused"))
			TRY(add_param(params, die__name(parameter), type));
	}
	return NULL;
}

struct error *syscall_params__read(struct syscall_params *params, struct binary *kernel,
				   const char *wrapper)
{
	const char *call = text__after(wrapper, ARCH_SYSCALL_PREFIX) ?: wrapper;

	params->btf = btf__new_empty_split((struct btf *)kernel_binary__btf(kernel));
	if (!params->btf)
		return error__errno("cannot make BTF");
	TRY(read_tracepoint(params, call));
	if (params->is_described || !binary__debuginfo(kernel))
		return NULL;
	return read_dwarf(params, binary__debuginfo(kernel), call);
}

void syscall_params__release(struct syscall_params *params)
{
	array__for_each(param, &params->list)
		free(param->name);
	array__release(&params->list);
	btf__free(params->btf);
}

int syscall_params__find(const struct syscall_params *params, const char *name)
{
	for (size_t i = 0; params && name && i < params->list.nr; i++) {
		if (streq(params->list.v[i].name, name))
			return (int)i;
	}
	return -1;
}

int syscall__fetch_saved_regs(unsigned int index, struct fetch *fetch)
{
	fetch__add(fetch, FETCH_REG, abi__locate_word(0).regs[0]);
	return arch__reg_offset(arch__syscall_arg_reg(index));
}
