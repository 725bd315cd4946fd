// SPDX-License-Identifier: GPL-2.0-only
/* --types: a header with which a BPF program reads a user program's structs through CO-RE. */
#include <stdio.h>

#include "base/btf.h"
#include "base/log.h"
#include "base/search.h"
#include "probe/binary/binary-set.h"
#include "probe/list/list.h"
#include "probe/resolver.h"
#include "probe/syntax/spec.h"
#include "probe/types/find-types.h"

DEFINE_CLEANUP(btf_dump__free, struct btf_dump)

/* "struct req", "ns::req" and "Box<a::b, c>::req" mean "req". */
static char *bare_name(const char *text)
{
	const char *name = text;
	size_t depth = 0;

	for (const char *at = text; *at; at++) {
		depth += (*at == '<') - (*at == '>' && depth);
		if (!depth && (*at == ' ' || *at == ':') && text__is_word_char(at[1]))
			name = at + 1;
	}
	return text__is_identifier(name) ? xstrdup(name) :
					   probe_spec__legal_name(name, strlen(name) + 1);
}

static struct error *add_named(const struct list_opts *opts, const char *text, struct btf *btf)
{
	__autofree char *name = bare_name(text);
	__autoarray struct type_ids ids = { 0 };
	NEAR_NAMES(near, name);
	struct binary *binary;
	struct error *err;

	TRY(binary_set__get(probe_resolver__binaries(opts->resolver), opts->target.exec, NULL,
			    &binary));
	TRY(probe_resolver__find_types(opts->resolver, &opts->target, name, false, btf, &ids));
	if (ids.nr > 1)
		pr_notice("%s has %zu different types called '%s'; all but the first get a number",
			  binary->title, ids.nr, name);
	if (ids.nr)
		return NULL;
	dwarf_types__offer(binary, &near);
	err = error__new(ENOENT, "%s defines no type '%s'", binary->title, name);
	if (strchr(text, '<'))
		err = error__hint(
			err,
			"a template's arguments are spelled as in the DWARF, where GCC writes 'long int' for 'long'");
	return near_names__hint(&near, err);
}

static bool names_a_type(const struct btf_type *type)
{
	return btf_is_composite(type) || btf_is_any_enum(type) || btf_is_fwd(type) ||
	       btf_is_typedef(type);
}

/* The place of each name that is global in C. Both kinds of enumerator start with theirs. */
static u32 *name_slot(const struct btf *btf, u32 id, unsigned int index)
{
	struct btf_type *type = (struct btf_type *)btf__type_by_id(btf, id);

	if (!index)
		return names_a_type(type) ? &type->name_off : NULL;
	if (!btf_is_any_enum(type) || index > btf_vlen(type))
		return NULL;
	return btf_is_enum(type) ? &btf_enum(type)[index - 1].name_off :
				   &btf_enum64(type)[index - 1].name_off;
}

/* A name that the kernel has too gets a suffix, so that the header can go beside vmlinux.h. */
static void avoid_kernel_names(struct btf *btf)
{
	__cleanup(btf__freep) struct btf *kernel = btf__parse_raw("/sys/kernel/btf/vmlinux");
	__autoarray ARRAY(const char *) taken = { 0 };
	u32 *slot;

	for (u32 id = 1; kernel && id < btf__type_cnt(kernel); id++) {
		for (unsigned int i = 0; (slot = name_slot(kernel, id, i)); i++) {
			if (*slot)
				array__add(&taken, btf__name_by_offset(kernel, *slot));
		}
	}
	array__sort(&taken, compare_strings);
	for (u32 id = 1; taken.nr && id < btf__type_cnt(btf); id++) {
		for (unsigned int i = 0; (slot = name_slot(btf, id, i)); i++) {
			const char *name = btf__name_by_offset(btf, *slot);
			__autofree char *own = xasprintf("%s" USER_TYPE_SUFFIX, name);
			int offset;

			if (!array__search(&taken, &name, compare_strings))
				continue;
			offset = btf__add_str(btf, own);
			if (offset > 0)
				*name_slot(btf, id, i) = offset;
		}
	}
}

static __printf(2, 0) void add_text(void *out, const char *fmt, va_list args)
{
	__autofree char *text = xvasprintf(fmt, args);

	strbuf__addstr(out, text);
}

static struct error *write_as_c(const struct btf *btf, struct strbuf *text)
{
	__cleanup(btf_dump__freep) struct btf_dump *dump = btf_dump__new(btf, add_text, text, NULL);

	if (!dump)
		return error__errno("cannot write the types as C");
	for (u32 id = 1; id < btf__type_cnt(btf); id++) {
		if (btf_dump__dump_type(dump, id) < 0)
			return error__errno("cannot write the types as C");
	}
	return NULL;
}

static void print_header(const char *alone, const char *beside_kernel)
{
	puts("/* Members are found by name when a program is loaded; their places here do not matter. */\n"
	     "#pragma once\n"
	     "#pragma clang diagnostic push\n"
	     "#pragma clang diagnostic ignored \"-Wpragma-clang-attribute\"\n"
	     "#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)\n");
	if (streq(alone, beside_kernel))
		fputs(alone, stdout);
	else
		printf("#ifndef __VMLINUX_H__\n\n%s"
		       "#else /* The same, with " USER_TYPE_SUFFIX
		       " after the names that the kernel has taken. */\n\n%s"
		       "#endif\n\n",
		       alone, beside_kernel);
	puts("#pragma clang attribute pop\n"
	     "#pragma clang diagnostic pop");
}

struct error *probe_list__types(const struct list_opts *opts, const struct strlist *names)
{
	__cleanup(btf__freep) struct btf *btf = btf__new_empty();
	STRBUF(alone);
	STRBUF(beside_kernel);

	if (!btf)
		return error__errno("cannot make BTF");
	array__for_each(name, names)
		TRY(add_named(opts, *name, btf));
	/* This also leads pointers to the structs that are defined here. */
	if (btf__dedup(btf, NULL) < 0)
		return error__errno("cannot merge the types");
	TRY(write_as_c(btf, &alone));
	avoid_kernel_names(btf);
	TRY(write_as_c(btf, &beside_kernel));
	print_header(strbuf__str(&alone), strbuf__str(&beside_kernel));
	return NULL;
}
