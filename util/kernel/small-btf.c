// SPDX-License-Identifier: GPL-2.0-only
#include "kernel/small-btf.h"

#include <stdio.h>
#include <sys/mman.h>

#include "base/btf.h"
#include "base/file.h"
#include "base/search.h"
#include "kernel/btf.h"

#define MAX_NESTING 32

struct picker {
	const struct btf *kernel;
	struct btf *small;
	struct strlist structs, members; /* sorted */
	bool failed;
};

static bool is_listed(const struct strlist *names, const char *name)
{
	return array__search(names, &name, compare_strings);
}

static void list_names(struct picker *picker, const struct btf *wanted)
{
	for (u32 id = 1; id < btf__type_cnt(wanted); id++) {
		const struct btf_type *type = btf__type_by_id(wanted, id);
		const char *name = btf__name_by_offset(wanted, type->name_off);

		if (!btf_is_struct(type))
			continue;
		if (*name)
			strlist__add(&picker->structs, name);
		for (int i = 0; i < btf_vlen(type); i++)
			strlist__add(&picker->members,
				     btf__name_by_offset(wanted, btf_members(type)[i].name_off));
	}
	strlist__add(&picker->members, "");
	array__sort(&picker->structs, compare_strings);
	array__sort(&picker->members, compare_strings);
}

static int copy_type(struct picker *picker, u32 id, unsigned int depth);

/* Only the outermost one gets its name: libbpf must find one candidate for each. */
static int copy_composite(struct picker *picker, const struct btf_type *type, unsigned int depth)
{
	const char *name = depth ? NULL : btf__name_by_offset(picker->kernel, type->name_off);
	__autofree int *member_ids = xcalloc(btf_vlen(type) + 1, sizeof(*member_ids));
	const struct btf_member *members = btf_members(type);
	int id;

	for (int i = 0; i < btf_vlen(type); i++) {
		if (is_listed(&picker->members,
			      btf__name_by_offset(picker->kernel, members[i].name_off)))
			member_ids[i] = copy_type(picker, members[i].type, depth + 1);
	}
	id = btf_is_struct(type) ? btf__add_struct(picker->small, name, type->size) :
				   btf__add_union(picker->small, name, type->size);
	for (int i = 0; i < btf_vlen(type); i++) {
		if (member_ids[i] > 0 &&
		    btf__add_field(picker->small,
				   btf__name_by_offset(picker->kernel, members[i].name_off),
				   member_ids[i], btf_member_bit_offset(type, i),
				   btf_member_bitfield_size(type, i)))
			picker->failed = true;
	}
	return id;
}

/* Any pointer matches any other, so all point to void. */
static int copy_type(struct picker *picker, u32 id, unsigned int depth)
{
	const struct btf_type *type =
		btf__type_by_id(picker->kernel, btf__resolve_type(picker->kernel, id));
	int copy;

	if (!type || depth > MAX_NESTING) {
		copy = -1;
	} else if (btf_is_composite(type)) {
		copy = copy_composite(picker, type, depth);
	} else if (btf_is_ptr(type)) {
		copy = btf__add_ptr(picker->small, 0);
	} else if (btf_is_array(type)) {
		int index = copy_type(picker, btf_array(type)->index_type, depth + 1);
		int element = copy_type(picker, btf_array(type)->type, depth + 1);

		copy = btf__add_array(picker->small, index, element, btf_array(type)->nelems);
	} else {
		copy = btf__add_type(picker->small, picker->kernel, type);
	}
	picker->failed |= copy <= 0;
	return copy;
}

static bool pick(struct picker *picker, int fd)
{
	const void *data;
	u32 size = 0;

	for (u32 id = 1, nr = btf__type_cnt(picker->kernel); id < nr; id++) {
		const struct btf_type *type = btf__type_by_id(picker->kernel, id);

		if (btf_is_struct(type) &&
		    is_listed(&picker->structs,
			      btf__name_by_offset(picker->kernel, type->name_off)))
			copy_type(picker, id, 0);
	}
	data = btf__raw_data(picker->small, &size);
	errno = EINVAL;
	return data && !picker->failed && file__write_all(fd, data, size);
}

/* Where /proc does not show this process, libbpf is left to its own way. */
const struct bpf_object_open_opts *small_btf__open(struct small_btf *small)
{
	*small = (struct small_btf){ .fd = memfd_create("small-btf", MFD_CLOEXEC),
				     .opts.sz = sizeof(small->opts) };
	snprintf(small->path, sizeof(small->path), "/proc/self/fd/%d", small->fd);
	if (access(small->path, R_OK) == 0)
		small->opts.btf_custom_path = small->path;
	return &small->opts;
}

bool small_btf__fill(const struct small_btf *small, const struct bpf_object *object)
{
	__cleanup(btf__freep) struct btf *picked = btf__new_empty();
	struct picker picker = { .small = picked };
	bool filled;

	if (!small->opts.btf_custom_path)
		return true;
	picker.kernel = kernel_btf__get();
	if (!picker.kernel || !picked)
		return false;
	list_names(&picker, bpf_object__btf(object));
	filled = pick(&picker, small->fd);
	strlist__release(&picker.structs);
	strlist__release(&picker.members);
	return filled;
}

void small_btf__close(struct small_btf *small)
{
	closep(&small->fd);
}
