// SPDX-License-Identifier: GPL-2.0-only
/*
 * libbpf relocates a whole object against one set of types, so with it a name could not mean the
 * kernel's struct in one place and the target's in another, nor two programs' structs. We decide
 * for each relocation whose type it is, and carry out the user's ourselves:
 *
 *   NAME___kernel, NAME___user   as it says
 *   in a kernel program          the kernel's
 *   in a uprobe program          the side that has the member; if both do, see choose_shared()
 */
#include "loader/image/user-core.h"

#include "base/log.h"
#include "kernel/btf.h"
#include "loader/image/core-records.h"
#include "loader/image/section.h"
#include "probe/resolver.h"

#define KERNEL_TYPE_SUFFIX "___kernel"
/* A declaration with this many members, all as the kernel has them, is from vmlinux.h. */
#define TELLING_NR_MEMBERS 8

/* A program that probes user code. */
struct uprobe {
	const struct image_program *program;
	struct section section;
};

/* The types that one of the object's stands for, in the kernel or at one uprobe. */
struct candidates {
	const struct uprobe *uprobe; /* NULL for the kernel */
	u32 local_id;
	struct type_ids ids;
	bool has_dwarf, was_noted;
};

struct relocator {
	const struct image *image;
	const char *exec;
	struct probe_resolver *resolver;
	struct core_records records;
	ARRAY(struct uprobe) uprobes;
	const struct btf *kernel; /* NULL if the kernel has no BTF */
	struct btf *user;
	ARRAY(struct candidates *) known;
};

static void relocator__release(struct relocator *rel)
{
	array__for_each(candidates, &rel->known) {
		array__release(&(*candidates)->ids);
		free(*candidates);
	}
	array__release(&rel->known);
	array__for_each(uprobe, &rel->uprobes)
		section__release(&uprobe->section);
	array__release(&rel->uprobes);
	core_records__release(&rel->records);
	btf__free(rel->user);
}

static char *stem_of(const struct core_access *access)
{
	return xstrndup(access->root_name, core_access__stem_len(access->root_name));
}

static void find_in_kernel(const struct btf *kernel, const char *name, struct type_ids *ids)
{
	for (u32 id = 1; kernel && id < btf__type_cnt(kernel); id++) {
		const struct btf_type *type = btf__type_by_id(kernel, id);

		if ((btf_is_composite(type) || btf_is_any_enum(type) || btf_is_typedef(type)) &&
		    streq(btf__name_by_offset(kernel, type->name_off), name))
			array__add(ids, id);
	}
}

static struct error *find_in_target(struct relocator *rel, const struct uprobe *uprobe,
				    const struct core_access *access, struct type_ids *ids)
{
	const struct probe_request where = { .definition = uprobe->section.target,
					     .exec = uprobe->section.exec };
	bool is_typedef = btf_is_typedef(btf__type_by_id(access->btf, access->root_id));
	__autofree char *name = stem_of(access);

	return probe_resolver__find_types(rel->resolver, &where, name, is_typedef, rel->user, ids);
}

static struct error *get_candidates(struct relocator *rel, const struct uprobe *uprobe,
				    const struct core_access *access, struct candidates **result)
{
	__autofree char *name = stem_of(access);
	struct error *err = NULL;

	array__for_each(known, &rel->known) {
		*result = *known;
		if ((*known)->uprobe == uprobe && (*known)->local_id == access->root_id)
			return NULL;
	}
	*result = xzalloc(sizeof(**result));
	**result = (struct candidates){ .uprobe = uprobe, .local_id = access->root_id };
	array__add(&rel->known, *result);
	if (uprobe)
		err = find_in_target(rel, uprobe, access, &(*result)->ids);
	else
		find_in_kernel(rel->kernel, name, &(*result)->ids);
	(*result)->has_dwarf = !err;
	if (err && err->code != ENODATA)
		return err;
	error__delete(err);
	return NULL;
}

/* Whether the program declares the type exactly as the kernel defines it. */
static bool copies_kernel(const struct relocator *rel, const struct core_access *access,
			  const struct candidates *kernel)
{
	const struct btf_type *own = core_access__plain(access->btf, access->root_id);

	array__for_each(id, &kernel->ids) {
		const struct btf_type *other = core_access__plain(rel->kernel, *id);
		u32 nr_same = 0;

		if (!btf_is_composite(own) || btf_kind(own) != btf_kind(other) ||
		    btf_vlen(own) != btf_vlen(other))
			continue;
		for (u32 i = 0; i < btf_vlen(own); i++)
			nr_same += streq(
				btf__name_by_offset(access->btf, btf_members(own)[i].name_off) ?:
												 "",
				btf__name_by_offset(rel->kernel, btf_members(other)[i].name_off));
		if (nr_same == btf_vlen(own))
			return true;
	}
	return false;
}

/* What the target says of one access. */
struct finding {
	struct core_answer answer;
	const struct uprobe *uprobe;   /* the one that gave it; else any */
	struct candidates *candidates; /* of that one */
	const char *file;
	bool has_dwarf, has_type;
};

/* For a subprogram or a kernel program, the files of all the object's uprobes are searched. */
static bool speaks_for(const struct relocator *rel, const struct uprobe *uprobe,
		       const struct core_record *record)
{
	array__for_each(other, &rel->uprobes) {
		if (core_record__is_in(record, other->program))
			return other == uprobe;
	}
	return true;
}

static struct error *disagreement(const struct core_access *access, const struct uprobe *first,
				  const struct uprobe *second)
{
	if (first == second)
		return error__hint(
			error__new(EINVAL,
				   "'%s' has several types of that name, which disagree on '%s'",
				   first->section.exec, access->text),
			"the one in the source file of the probed function is preferred; probe a function that uses it");
	return error__hint(
		error__new(EINVAL, "the places '%s' and '%s' disagree on '%s'",
			   first->section.target, second->section.target, access->text),
		"make the function that reads it __always_inline, and call it from the uprobes' programs");
}

static struct error *disagreement_in_file(const struct core_access *access,
					  const struct finding *found)
{
	if (found->candidates->ids.nr_versions < 2)
		return disagreement(access, found->uprobe, found->uprobe);
	return error__hint(
		error__new(EINVAL,
			   "the target has several versions of '%s', which disagree on '%s'",
			   found->file, access->text),
		"observe the processes of one version, or make the member an argument of the probe");
}

static bool answers_differ(const struct core_answer *a, const struct core_answer *b)
{
	return a->exists != b->exists || a->value != b->value || a->scalar_size != b->scalar_size;
}

/* Of several types of one name, those that lack the member are not the ones meant. */
static struct error *ask_uprobe(struct relocator *rel, const struct uprobe *uprobe,
				const struct core_access *access, struct near_names *near,
				struct finding *found)
{
	size_t nr_with_it = 0;

	*found = (struct finding){ .uprobe = uprobe, .file = uprobe->section.exec };
	TRY(get_candidates(rel, uprobe, access, &found->candidates));
	found->has_dwarf = found->candidates->has_dwarf;
	found->has_type = found->candidates->ids.nr;
	array__for_each(id, &found->candidates->ids) {
		struct core_answer answer = core_access__ask(access, rel->user, *id, near);

		nr_with_it += answer.exists;
		if (!found->answer.exists)
			found->answer = answer;
		else if (answer.exists && answers_differ(&answer, &found->answer))
			return disagreement_in_file(access, found);
	}
	if (nr_with_it && nr_with_it < found->candidates->ids.nr_versions)
		return disagreement_in_file(access, found);
	return NULL;
}

static struct error *ask_target(struct relocator *rel, const struct core_record *record,
				struct near_names *near, struct finding *found)
{
	*found = (struct finding){ 0 };
	array__for_each(uprobe, &rel->uprobes) {
		struct finding next;

		if (!speaks_for(rel, uprobe, record))
			continue;
		TRY(ask_uprobe(rel, uprobe, &record->access, near, &next));
		if (!found->uprobe || (next.has_type && !found->has_type))
			*found = next;
		else if (next.has_type && answers_differ(&next.answer, &found->answer))
			return disagreement(&record->access, found->uprobe, uprobe);
	}
	return NULL;
}

/* Whether the program also asks KIND of this access. */
static bool also_asks(const struct relocator *rel, const struct core_record *record,
		      enum bpf_core_relo_kind kind)
{
	array__for_each(other, &rel->records.list) {
		if (other->relo.kind == kind && other->relo.type_id == record->relo.type_id &&
		    streq(other->access.text, record->access.text))
			return true;
	}
	return false;
}

static bool is_question(enum bpf_core_relo_kind kind)
{
	return kind == BPF_CORE_FIELD_EXISTS || kind == BPF_CORE_TYPE_EXISTS ||
	       kind == BPF_CORE_ENUMVAL_EXISTS;
}

/* A program that tests for any type or member probably avoids those that are missing. */
static bool may_be_guarded(const struct relocator *rel)
{
	array__for_each(record, &rel->records.list) {
		if (is_question(record->relo.kind))
			return true;
	}
	return false;
}

/* The compiler has fixed how many bytes are read, and no relocation changes that. */
static struct error *check_width(const struct relocator *rel, const struct core_record *record,
				 const struct finding *found)
{
	const struct core_access *access = &record->access;
	u32 own_size = core_access__scalar_size(access->btf, access->field_id);
	struct error *err;

	if (access->kind != BPF_CORE_FIELD_BYTE_OFFSET ||
	    also_asks(rel, record, BPF_CORE_FIELD_BYTE_SIZE))
		return NULL;
	if (found->answer.nr_bits)
		err = error__new(EINVAL, "'%s' is a bit-field in '%s'", access->text, found->file);
	else if (own_size != found->answer.scalar_size)
		err = error__new(EINVAL, "'%s' has %u bytes in '%s', but %u in the program",
				 access->text, found->answer.scalar_size, found->file, own_size);
	else
		return NULL;
	return error__hint(err, "BPF_CORE_READ_USER_INT() reads an integer of any width");
}

static struct error *explain_missing(struct relocator *rel, const struct core_record *record,
				     const struct finding *found)
{
	const struct core_access *access = &record->access;
	const char *last = access->enumerator      ?:
				   access->path.nr ? access->path.v[access->path.nr - 1].member :
						     NULL;
	__autoarray struct type_ids ids = { 0 };
	NEAR_NAMES(near, last ?: "");
	struct finding again;

	if (!found->has_dwarf)
		TRY(error__wrap(find_in_target(rel, found->uprobe, access, &ids),
				"cannot relocate '%s'", access->text));
	if (!found->has_type)
		return error__hint(
			error__new(ENOENT, "cannot relocate '%s': '%s' defines no such type",
				   access->text, found->file),
			"the name of a kernel module's type must end in " KERNEL_TYPE_SUFFIX);
	if (found->answer.other_kind)
		return error__new(EINVAL,
				  "'%s' is another kind of thing in '%s' than in the program",
				  access->text, found->file);
	TRY(ask_target(rel, record, &near, &again));
	return error__hint(near_names__hint(&near, error__new(ENOENT, "there is no '%s' in '%s'",
							      access->text, found->file)),
			   "'perf-bpf probe -x FILE --types NAME' prints a type");
}

static struct error *apply(struct relocator *rel, struct core_record *record,
			   const struct finding *found)
{
	if (!found->uprobe)
		return error__new(EINVAL, "'%s' is a user program's type, but no section has exec=",
				  record->access.root_name);
	if (record->relo.kind == BPF_CORE_TYPE_MATCHES ||
	    record->relo.kind == BPF_CORE_TYPE_ID_TARGET)
		return error__new(
			ENOTSUP,
			"'%s' is a user program's type, which has no ID and cannot be matched",
			record->access.text);
	if (found->answer.exists) {
		TRY(check_width(rel, record, found));
		pr_debug("CO-RE: '%s' in '%s': %llu", record->access.text, found->file,
			 (unsigned long long)found->answer.value);
		return core_record__patch(record, rel->image, found->answer.value);
	}
	/* Without DWARF, "it does not exist" would be a guess. */
	if (!found->has_dwarf || !may_be_guarded(rel))
		return explain_missing(rel, record, found);
	if (is_question(record->relo.kind))
		return core_record__patch(record, rel->image, 0);
	core_record__poison(record, rel->image);
	return NULL;
}

/* Both sides have the member, in different places. */
static struct error *choose_shared(struct relocator *rel, struct core_record *record,
				   const struct finding *found, bool is_copy)
{
	__autofree char *name = stem_of(&record->access);

	if (is_copy)
		return error__hint(
			error__new(EINVAL,
				   "'%s' is in both the kernel and '%s', which disagree on '%s'",
				   name, found->file, record->access.text),
			"call it %s" USER_TYPE_SUFFIX " or %s" KERNEL_TYPE_SUFFIX, name, name);
	if (!found->candidates->was_noted)
		pr_warning(
			"'%s' is taken from '%s', though the kernel has one too; say which is meant with %s" USER_TYPE_SUFFIX
			" or %s" KERNEL_TYPE_SUFFIX,
			name, found->file, name, name);
	found->candidates->was_noted = true;
	return apply(rel, record, found);
}

/* The program may well mean a type of the target's, in a build that was stripped or has changed. */
static void warn_of_guess(const struct core_access *access, const struct finding *found)
{
	__autofree char *name = stem_of(access);

	/* That is a uprobe's own context. */
	if (!found->candidates->was_noted && !core_access__is_of_regs(access))
		pr_warning(
			"'%s' is taken from the kernel, as '%s' has no %s; say which is meant with %s" USER_TYPE_SUFFIX
			" or %s" KERNEL_TYPE_SUFFIX,
			access->text, found->file, found->has_dwarf ? "such member" : "DWARF", name,
			name);
	found->candidates->was_noted = true;
}

static struct core_answer ask_kernel(const struct relocator *rel, const struct core_access *access,
				     const struct candidates *kernel)
{
	struct core_answer answer = { 0 };

	array__for_each(id, &kernel->ids) {
		if (!answer.exists)
			answer = core_access__ask(access, rel->kernel, *id, NULL);
	}
	return answer;
}

/* A program that has NAME___user as well means the kernel's by NAME. */
static bool has_user_twin(const struct relocator *rel, const struct core_access *access)
{
	__autofree char *name = stem_of(access);

	array__for_each(record, &rel->records.list) {
		if (text__after(text__after(record->access.root_name, name) ?: "",
				USER_TYPE_SUFFIX))
			return true;
	}
	return false;
}

static struct error *relocate_unmarked(struct relocator *rel, struct core_record *record)
{
	const struct core_access *access = &record->access;
	struct core_answer in_kernel;
	struct candidates *kernel;
	struct finding found;
	bool is_copy;

	rel->kernel = kernel_btf__get();
	TRY(get_candidates(rel, NULL, access, &kernel));
	if (kernel->ids.nr && has_user_twin(rel, access))
		return NULL;
	is_copy = copies_kernel(rel, access, kernel);
	if (is_copy &&
	    btf_vlen(core_access__plain(access->btf, access->root_id)) >= TELLING_NR_MEMBERS)
		return NULL;
	TRY(ask_target(rel, record, NULL, &found));
	in_kernel = ask_kernel(rel, access, kernel);
	if (!kernel->ids.nr || (found.has_type && !in_kernel.exists))
		return apply(rel, record, &found);
	if (!in_kernel.exists && !found.has_dwarf && !may_be_guarded(rel))
		return error__hint(apply(rel, record, &found),
				   "the kernel has a type of that name, but it does not fit");
	if (!found.answer.exists) {
		if (!is_copy && (!found.has_dwarf || found.has_type))
			warn_of_guess(access, &found);
		return NULL;
	}
	if (found.answer.value == in_kernel.value)
		return is_copy ? NULL : apply(rel, record, &found);
	return choose_shared(rel, record, &found, is_copy);
}

static bool is_in_kernel_program(const struct relocator *rel, const struct core_record *record)
{
	array__for_each(uprobe, &rel->uprobes) {
		if (core_record__is_in(record, uprobe->program))
			return false;
	}
	return !rel->uprobes.nr || !streq(rel->image->sections.v[record->section], ".text");
}

static struct error *relocate(struct relocator *rel, struct core_record *record)
{
	const char *name = record->access.root_name;
	const char *suffix = name + core_access__stem_len(name);
	struct finding found;

	if (!*name || record->relo.kind == BPF_CORE_TYPE_ID_LOCAL ||
	    text__after(suffix, KERNEL_TYPE_SUFFIX))
		return NULL;
	if (!text__after(suffix, USER_TYPE_SUFFIX))
		return is_in_kernel_program(rel, record) ? NULL : relocate_unmarked(rel, record);
	TRY(ask_target(rel, record, NULL, &found));
	return apply(rel, record, &found);
}

/* A point that is not found is reported later, with the program that has it. */
static struct error *find_file(const struct relocator *rel, struct section *section)
{
	const struct probe_request where = { .definition = section->target,
					     .space = section->space };
	__cleanup(error__deletep) struct error *err = NULL;
	const char *exec;

	if (section->kind != SECTION_PROBE || section->exec || section->module ||
	    section->space == PROBE_SPACE_KERNEL)
		return NULL;
	err = probe_resolver__find_file(rel->resolver, &where, &exec);
	section->exec = exec ? xstrdup(exec) : NULL;
	return err && err->code == ENOTSUP ? take_ptr(err) : NULL;
}

/* So is a bad section name. */
static struct error *add_program(struct relocator *rel, const struct image_program *program,
				 bool *is_dropped)
{
	struct uprobe uprobe = { .program = program };
	__cleanup(error__deletep) struct error *bad_name =
		section__parse(&uprobe.section, program->section_name, rel->exec);
	bool dropped = bad_name || program->is_off;
	struct error *err = dropped ? NULL : find_file(rel, &uprobe.section);

	if (!dropped && uprobe.section.kind == SECTION_PROBE && uprobe.section.exec)
		array__add(&rel->uprobes, uprobe);
	else
		section__release(&uprobe.section);
	*is_dropped = dropped;
	return error__wrap(err, "section '%s'", program->section_name);
}

struct error *user_core__relocate(const struct image *image, const char *exec,
				  struct probe_resolver *resolver)
{
	__cleanup(relocator__release) struct relocator rel = { .image = image,
							       .exec = exec,
							       .resolver = resolver };
	__autofree bool *dropped = NULL;

	core_records__read(&rel.records, image);
	if (!rel.records.list.nr)
		return NULL;
	dropped = xcalloc(rel.records.list.nr, sizeof(*dropped));
	array__for_each(program, &image->programs) {
		bool is_dropped;

		TRY(add_program(&rel, program, &is_dropped));
		if (!is_dropped)
			continue;
		array__for_each(record, &rel.records.list)
			dropped[record - rel.records.list.v] |= core_record__is_in(record, program);
	}
	rel.user = btf__new_empty();
	if (!rel.user)
		return error__errno("cannot make BTF");
	array__for_each(record, &rel.records.list) {
		if (!dropped[record - rel.records.list.v])
			TRY(error__wrap(relocate(&rel, record), "section '%s'",
					image->sections.v[record->section]));
	}
	core_records__drop_done(&rel.records, image);
	return NULL;
}
