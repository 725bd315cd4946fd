// SPDX-License-Identifier: GPL-2.0-only
/* The fetch finds the mount and the dentry. loader/codegen/path-code.c makes text of those. */
#include "probe/expr/path.h"

#include <fcntl.h>

#include "kernel/btf.h"
#include "probe/expr/kernel-member.h"
#include "probe/expr/whole.h"

/* Replaces the top, the address of a struct TYPE, by that of its MEMBER. */
static struct error *add_offset(struct fetch *fetch, const char *type, const char *member)
{
	s64 offset;

	TRY(kernel_btf__offsets(&(struct kernel_member){ type, member }, 1, &offset));
	fetch__add_with(fetch, FETCH_ADD, offset);
	return NULL;
}

/* Replaces the top, the address of a struct path, by its two members. */
static struct error *add_members(struct fetch *fetch)
{
	fetch__add(fetch, FETCH_PICK, 0);
	TRY(fetch__add_member(fetch, "path", "mnt", sizeof(u64)));
	fetch__add_check(fetch, FETCH_NE, 0);
	fetch__add(fetch, FETCH_SWAP, 0);
	return fetch__add_member(fetch, "path", "dentry", sizeof(u64));
}

/* Replaces the top, a descriptor, by the address of its struct file. */
static struct error *add_file(struct fetch *fetch)
{
	fetch__add_check(fetch, FETCH_GE, 0);
	TRY(fetch__add_task_member(fetch, "files", sizeof(u64)));
	TRY(fetch__add_member(fetch, "files_struct", "fdt", sizeof(u64)));
	fetch__add(fetch, FETCH_PICK, 1);
	fetch__add(fetch, FETCH_PICK, 1);
	TRY(fetch__add_member(fetch, "fdtable", "max_fds", sizeof(u32)));
	fetch__add(fetch, FETCH_LT, 0);
	fetch__add(fetch, FETCH_CHECK, 0);
	TRY(fetch__add_member(fetch, "fdtable", "fd", sizeof(u64)));
	fetch__add(fetch, FETCH_SWAP, 0);
	fetch__add_with(fetch, FETCH_MUL, sizeof(u64));
	fetch__add(fetch, FETCH_ADD, 0);
	fetch__add_read(fetch, false, 0, sizeof(u64));
	fetch__add_check(fetch, FETCH_NE, 0);
	return NULL;
}

/* Replaces the top by the address of its struct path. As a result, AT_FDCWD would be an error. */
static struct error *add_descriptor(struct operand *number, bool is_result)
{
	struct fetch *fetch = &number->fetch;

	operand__extend(number);
	/* An int has one of two upper halves. Anything else may be a pointer. */
	if (number->type.size == sizeof(u64)) {
		fetch__add(fetch, FETCH_PICK, 0);
		fetch__add_with(fetch, FETCH_SAR, 32);
		fetch__add_with(fetch, FETCH_ADD, 1);
		fetch__add_with(fetch, FETCH_SHR, 1);
		fetch__add_with(fetch, FETCH_EQ, 0);
		fetch__add(fetch, FETCH_CHECK, 0);
	}
	fetch__add_extract(fetch, 0, 32, true);
	if (is_result)
		return add_file(fetch) ?: add_offset(fetch, "file", "f_path");
	fetch__add(fetch, FETCH_PICK, 0);
	fetch__add_with(fetch, FETCH_NE, AT_FDCWD);
	fetch__add(fetch, FETCH_THEN, 0);
	fetch__add(fetch, FETCH_PICK, 0);
	TRY(add_file(fetch) ?: add_offset(fetch, "file", "f_path"));
	fetch__add(fetch, FETCH_ELSE, 0);
	TRY(fetch__add_task_member(fetch, "fs", sizeof(u64)) ?:
							       add_offset(fetch, "fs_struct", "pwd"));
	fetch__add(fetch, FETCH_END, 0);
	fetch__drop_second(fetch);
	return NULL;
}

static struct error *refuse(const struct place *place, const struct source_type *type)
{
	return error__hint(
		place__mismatch(place, type, "has no path"),
		":path takes a descriptor, a string, or the kernel's struct file, struct path or struct dentry");
}

static struct error *add_struct(struct compiler *compiler, const struct place *place,
				const struct source_type *type, struct fetch *fetch)
{
	__cleanup(fetch__release) struct fetch size = { 0 };
	__autofree char *whole_name = source_type__name(type);
	struct source_type parsed;
	__autofree char *name = source_type__parse(whole_name, &parsed);
	OPERAND(address);

	if (!name || parsed.nr_pointers > 1 ||
	    (!streq(name, "struct dentry") && !streq(name, "struct file") &&
	     !streq(name, "struct path")))
		return refuse(place, type);
	TRY(place__memory(compiler, place, &address, &size));
	if (compiler->at.binary && compiler->at.binary->kind == BINARY_USER)
		return refuse(place, type);
	if (streq(name, "struct dentry"))
		fetch__add(fetch, FETCH_CONST, 0);
	fetch__append(fetch, &address.fetch);
	if (streq(name, "struct file"))
		TRY(add_offset(fetch, "file", "f_path"));
	return streq(name, "struct dentry") ? NULL : add_members(fetch);
}

struct error *place__load_path(struct compiler *compiler, const struct place *place, bool is_result,
			       struct operand *value)
{
	__cleanup(error__deletep) struct error *err = NULL;
	struct source_type type;
	enum type_class class;
	OPERAND(path);

	TRY(place__type(compiler, place, &type));
	class = source_type__class(&type);
	if (class == TYPE_INTEGER || class == TYPE_UNKNOWN) {
		TRY(place__load(compiler, place, NULL, value));
		if (value_type__is_string(value->type) && value->style.display == SHOW_PLAIN)
			return NULL;
		TRY(operand__check_number(value, place->text) ?: add_descriptor(value, is_result));
		fetch__append(&path.fetch, &value->fetch);
		TRY(add_members(&path.fetch));
	} else {
		err = place__load_text(compiler, place,
				       &(struct type_suffix){ .cast = CAST_STRING }, value);
		if (!err && (value->style.is_text || value->style.max_length ||
			     value_type__is_counted(value->type)))
			return NULL;
		TRY(add_struct(compiler, place, &type, &path.fetch));
	}
	path.type = (struct value_type){ VALUE_KERNEL_STRING, sizeof(u64), STRING_PATH };
	path.style.is_text = true;
	operand__move(value, &path);
	return NULL;
}
