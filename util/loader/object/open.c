// SPDX-License-Identifier: GPL-2.0-only
#include "loader/object/open.h"
#include "loader/asm/untag.h"

#include <sys/prctl.h>
#include <sys/wait.h>

#include "arch/tags.h"
#include "base/log.h"
#include "kernel/privilege.h"
#include "loader/image/legacy-maps.h"
#include "loader/image/libbpf-log.h"
#include "loader/image/prepare.h"
#include "loader/image/user-core.h"
#include "loader/model/hook.h"
#include "loader/object/foreign-regs.h"
#include "loader/object/map-config.h"
#include "loader/object/map-sizes.h"
#include "loader/object/param-usage.h"
#include "loader/object/record-types.h"

/*
 * libbpf's section handlers are registered for the whole process, and their callback takes no
 * argument of ours. So this stands in for one. It is set only while object__load() runs.
 */
static __thread struct loading {
	struct object *object;
	object_program_fn *fn;
	void *arg;
	struct error *err;
} loading;

void object__delete(struct object *object)
{
	array__for_each(program, &object->programs)
		program__delete_with_hooks(*program);
	array__release(&object->programs);
	object__release_record_types(object);
	map_config__release(object);
	bpf_object__close(object->bpf);
	image__release(&object->image);
	free(object);
}
DEFINE_CLEANUP(object__delete, struct object)

static void copy_code(struct program *program, const struct bpf_prog_load_opts *opts)
{
	const struct bpf_insn *insns = bpf_program__insns(program->bpf);
	struct code *code = &program->code;

	for (size_t i = 0; i < bpf_program__insn_cnt(program->bpf); i++)
		array__add(&code->insns, insns[i]);
	legacy_maps__link(&program->object->image, code->insns.v, code->insns.nr);
	for (size_t i = 0; i < opts->func_info_cnt; i++)
		memcpy(array__push(&code->funcs),
		       (const char *)opts->func_info + i * opts->func_info_rec_size,
		       min(sizeof(*code->funcs.v), (size_t)opts->func_info_rec_size));
	for (size_t i = 0; i < opts->line_info_cnt; i++)
		memcpy(array__push(&code->lines),
		       (const char *)opts->line_info + i * opts->line_info_rec_size,
		       min(sizeof(*code->lines.v), (size_t)opts->line_info_rec_size));
	program->load_opts = *opts;
}

/* libbpf's own copy of a program matters only if it goes into an array for tail calls. */
static bool may_be_tail_called(const struct program *program)
{
	const struct bpf_map *map;

	array__for_each(hook, &program->hooks) {
		const struct probe_event *probe = hook__values(*hook);

		if (probe && (probe_event__nr_fields(probe) || program->by_name.size))
			return false;
	}
	bpf_object__for_each_map(map, program->object->bpf) {
		if (bpf_map__type(map) == BPF_MAP_TYPE_PROG_ARRAY)
			return true;
	}
	return false;
}

static bool has_uprobes(const struct object *object)
{
	array__for_each(program, &object->programs) {
		array__for_each(hook, &(*program)->hooks) {
			if (hook__is_uprobe(*hook))
				return true;
		}
	}
	return false;
}

/* Its result goes straight to the kernel, which looks only at the lowest bit. */
static int set_tail_code(struct program *program, struct bpf_prog_load_opts *opts)
{
	struct code *code = &program->tail_code;
	__autoarray struct insns epilogue = { 0 };
	__autoarray struct insns prologue = { 0 };

	if (program->section.prog_type == BPF_PROG_TYPE_KPROBE && has_uprobes(program->object))
		emit_use_task_stack(&prologue);
	emit(&epilogue, BPF_JMP32 | BPF_JEQ | BPF_K, R0, R0, 2, 0);
	emit_return(&epilogue, program->section.kind != SECTION_LINK);
	emit_return(&epilogue, 0);
	loading.err =
		program__wrap(program, code__splice(&program->code, &prologue, &epilogue, code));
	if (loading.err)
		return -ECANCELED;
	/* Only the code that we load ourselves can reach the unwinder. */
	code__replace_call(code, STACK_ID_HELPER, STACK_ID_LOST);
	if (arch__pointer_tag_bits()) {
		CODE(tagged);

		tagged = *code;
		*code = (struct code){ 0 };
		loading.err = program__wrap(program,
					    code__untag(&tagged, arch__pointer_tag_bits(), code));
		if (loading.err)
			return -ECANCELED;
	}
	code__describe(code, opts);
	return bpf_program__set_insns(program->bpf, code->insns.v, code->insns.nr);
}

static int prepare_load(struct bpf_program *bpf, struct bpf_prog_load_opts *opts,
			long cookie __maybe_unused)
{
	__autoarray struct insns stub = { 0 };

	array__for_each(item, &loading.object->programs) {
		struct program *program = *item;

		if (program->bpf != bpf)
			continue;
		copy_code(program, opts);
		loading.err = program__wrap(program, loading.fn(program, loading.arg));
		if (loading.err)
			return -ECANCELED;
		if (may_be_tail_called(program))
			return set_tail_code(program, opts);
	}
	opts->func_info = opts->line_info = NULL;
	opts->func_info_cnt = opts->line_info_cnt = 0;
	emit_return(&stub, 0);
	return bpf_program__set_insns(bpf, stub.v, stub.nr);
}

/*
 * It is the handler for all sections that libbpf does not know. One for our prefix alone would be
 * dropped, by libbpf 1.5, from a program whose type is then set.
 */
static struct error *register_handler(void)
{
	LIBBPF_OPTS(libbpf_prog_handler_opts, opts, .prog_prepare_load_fn = prepare_load);
	static int handler = -1;

	if (handler < 0)
		handler = libbpf_register_prog_handler(NULL, BPF_PROG_TYPE_KPROBE, 0, &opts);
	return handler < 0 ? error__errno("cannot set up libbpf") : NULL;
}

static const struct image_program *find_in_image(const struct image *image,
						 const struct bpf_program *bpf)
{
	const char *index = text__after(bpf_program__section_name(bpf), IMAGE_SECTION_PREFIX);
	size_t section = index ? strtoul(index, NULL, 10) : 0;

	array__for_each(program, &image->programs) {
		if (program->section == section && streq(program->function, bpf_program__name(bpf)))
			return program;
	}
	return NULL;
}

/* A struct that is only declared adds no computed fields, and changes no tracepoint's own. */
static struct error *read_parameters(struct program *program, const struct image_program *code)
{
	const struct section *section = &program->section;
	const struct image *image = &program->object->image;
	const struct btf *btf = bpf_object__btf(program->object->bpf);
	bool computes = image_program__uses(code, image, R3);
	bool takes_arguments = section->kind == SECTION_PROBE || section->lbr;

	if (section->kind == SECTION_TRACEPOINT)
		takes_arguments |=
			section->starts.nr || computes || image_program__uses(code, image, R2);
	if (!takes_arguments)
		return NULL;
	TRY(by_name__read(&program->by_name, btf, program->name, section->lbr));
	return computes ? by_name__read_computed(&program->by_name, btf, program->name) : NULL;
}

static struct error *add_program(struct object *object, struct bpf_program *bpf)
{
	const struct image_program *found = find_in_image(&object->image, bpf);
	struct program *program;
	struct section *section;

	if (!found)
		return error__hint(error__new(EINVAL, "%s: the function '%s' has no section name",
					      object->spec->name, bpf_program__name(bpf)),
				   "put SEC(\"...\") before it, to say where it probes");
	program = xzalloc(sizeof(*program));
	array__add(&object->programs, program);
	program->spec = object->spec;
	program->object = object;
	program->bpf = bpf;
	program->name = bpf_program__name(bpf);
	program->section_name = found->section_name;
	section = &program->section;
	TRY(program__wrap(program, program__parse_section(
					   program, found->is_off ? "?" : program->section_name)));
	TRY(program__wrap(program, read_parameters(program, found)));
	bpf_program__set_type(bpf, section->prog_type);
	bpf_program__set_expected_attach_type(bpf, section->attach_type);
	bpf_program__set_autoload(bpf, section->kind != SECTION_SKIPPED);
	if (section->sleepable)
		bpf_program__set_flags(bpf, BPF_F_SLEEPABLE);
	return NULL;
}

/* libbpf trusts some of what it reads, so a child tries the object first. */
static struct error *try_open(const struct image *image, const struct bpf_object_open_opts *opts)
{
	pid_t pid = fork();
	int status = 0;

	if (pid == 0) {
		prctl(PR_SET_DUMPABLE, 0);
		libbpf_set_print(NULL);
		bpf_object__open_mem(image->bytes.data, image->bytes.len, opts);
		_exit(0);
	}
	if (pid < 0)
		return error__errno("cannot fork");
	TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
	if (WIFSIGNALED(status))
		return error__new(ENOEXEC, "the object is damaged: libbpf fails on it (%s)",
				  strsignal(WTERMSIG(status)));
	return NULL;
}

struct error *object__open(const struct event_spec *spec, struct strbuf *file,
			   struct probe_resolver *resolver, struct object **result)
{
	LIBBPF_OPTS(bpf_object_open_opts, opts, .object_name = "perf_bpf");
	__cleanup(object__deletep) struct object *object = xzalloc(sizeof(*object));
	struct image *image = &object->image;
	struct bpf_program *bpf;

	object->spec = spec;
	image->bytes = *file;
	*file = (struct strbuf){ 0 };
	TRY(error__wrap(image__prepare(image), "%s", spec->name));
	TRY(error__wrap(map_config__choose_programs(object), "%s", spec->name));
	TRY(error__wrap(foreign_regs__check(image, spec->name), "%s", spec->name));
	TRY(error__wrap(user_core__relocate(image, spec->exec, resolver), "%s", spec->name));
	TRY(register_handler());
	TRY(error__wrap(try_open(image, &opts), "%s", spec->name));
	libbpf_log__begin();
	object->bpf = bpf_object__open_mem(image->bytes.data, image->bytes.len, &opts);
	if (!object->bpf)
		return error__wrap(libbpf_log__error(image, "cannot open the object"), "%s",
				   spec->name);
	bpf_object__for_each_program(bpf, object->bpf)
		TRY(add_program(object, bpf));
	object__take_record_types(object);
	if (!object->programs.nr)
		pr_warning("%s has no program: that is a function with SEC(\"...\") before it",
			   spec->name);
	*result = take_ptr(object);
	return NULL;
}

struct error *object__load(struct object *object, object_program_fn *fn, void *arg)
{
	struct error *err = legacy_maps__create(&object->image);

	if (!err) {
		int result;

		loading = (struct loading){ object, fn, arg, NULL };
		libbpf_log__begin();
		result = bpf_object__load(object->bpf);
		err = loading.err;
		loading = (struct loading){ 0 };
		if (result == 0 || err)
			return err;
		err = privilege__explain(
			libbpf_log__error(&object->image, "cannot load the object"), PRIVILEGE_BPF);
	}
	return error__wrap(map_sizes__hint(object, err), "%s", object->spec->name);
}
