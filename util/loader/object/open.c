// SPDX-License-Identifier: GPL-2.0-only
#include "loader/object/open.h"

#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/log.h"
#include "kernel/cpus.h"
#include "kernel/privilege.h"
#include "loader/image/legacy-maps.h"
#include "loader/image/libbpf-log.h"
#include "loader/image/prepare.h"
#include "loader/image/user-core.h"
#include "loader/object/map-config.h"
#include "loader/object/map-sizes.h"
#include "loader/object/record-types.h"
#include "loader/one-liner.h"
#include "loader/uretprobe.h"

/* libbpf's callback has no argument of ours. */
static struct loading {
	struct object *object;
	object_program_fn *fn;
	void *arg;
	struct error *err;
} loading;

const char *program__place_form(const struct program *program)
{
	const struct section *section = &program->section;

	if (section->prog_type == BPF_PROG_TYPE_PERF_EVENT)
		return "EVENT";
	if (section->prog_type == BPF_PROG_TYPE_TRACEPOINT)
		return "\"SYSTEM/NAME\"";
	if (section->prog_type != BPF_PROG_TYPE_KPROBE)
		return "NAME";
	if (text__after(program->section_name, "usdt"))
		return "FILE:PROVIDER:NAME";
	return section->exec || program->section_name[0] == 'u' ? "FILE:FUNCTION" : "FUNCTION";
}

/* What the object's own loader might have done about ERR. */
static struct error *hint_terms(const struct program *program, struct error *err)
{
	const struct section *section = &program->section;
	const char *name = bpf_program__name(program->bpf);
	bool is_misplaced = err->code == ENOENT || err->code == ESRCH || err->code == EBUSY;

	if (!is_misplaced && err->code != EINVAL && err->code != EACCES && err->code != E2BIG &&
	    err->code != EOPNOTSUPP && err->code != EEXIST)
		return err;
	if (err->code == EBUSY && section->prog_type == BPF_PROG_TYPE_TRACING)
		err = error__hint(
			err,
			"the kernel says so of a function that ftrace cannot trace, such as one that is declared inline");
	if (section->is_libbpf && (is_misplaced || !section->target || err->code == EEXIST))
		err = error__hint(err, "the term prog:%s.attach=%s gives the program another place",
				  name, program__place_form(program));
	if (program->object->image.programs.nr > 1)
		err = error__hint(err, "the term prog:%s=off runs the object without this program",
				  name);
	return err;
}

struct error *program__wrap(const struct program *program, struct error *err)
{
	if (!err)
		return NULL;
	if (program->object->spec->is_one_liner)
		return error__wrap(err, "--probe '%s'", program->section_name);
	return error__wrap(hint_terms(program, err), "%s: section '%s'",
			   program->object->spec->name, program->section_name);
}

void program__warn(const struct program *program, const char *fmt, ...)
{
	__autofree char *text = NULL;
	va_list args;

	va_start(args, fmt);
	text = xvasprintf(fmt, args);
	va_end(args);
	pr_warning("%s: section '%s': %s", program->object->spec->name, program->section_name,
		   text);
}

struct probe_request program__request(const struct program *program)
{
	const struct section *section = &program->section;

	return (struct probe_request){
		.definition = section->target,
		.exec = section->exec,
		.module = section->module,
		.no_inlines = section->no_inlines,
		.exact_symbol = section->is_libbpf && !section->is_usdt && !section->is_pattern,
		.no_pairing = !object__is_gpl(program->object),
	};
}

struct hook *program__add_hook(struct program *program)
{
	struct hook *hook = xzalloc(sizeof(*hook));

	hook->program = program;
	hook->output_fd = hook->on_kept_fd = hook->prog_fd = hook->link_fd = -1;
	hook->witness_fd = -1;
	hook->calls_fd = hook->snapshots_fd = hook->branch_output_fd = hook->table.fd = -1;
	array__add(&program->hooks, hook);
	return hook;
}

static void hook__delete(struct hook *hook)
{
	closep(&hook->link_fd);
	closep(&hook->prog_fd);
	closep(&hook->witness_fd);
	closep(&hook->output_fd);
	closep(&hook->on_kept_fd);
	bundles__release(&hook->bundles);
	uretprobe__leave_forks(hook->forks);
	closep(&hook->calls_fd);
	closep(&hook->snapshots_fd);
	closep(&hook->branch_output_fd);
	branches__release(&hook->branches);
	array__release(&hook->fields);
	array__release(&hook->layout.links);
	aggregate_map__release(&hook->table);
	if (hook->probe && !hook->exit)
		probe_event__delete(hook->probe);
	array__release(&hook->sources);
	free(hook->name);
	free(hook);
}

static void program__delete(struct program *program)
{
	array__for_each(hook, &program->hooks)
		hook__delete(*hook);
	array__release(&program->hooks);
	section__release(&program->section);
	filter__release(&program->filter);
	array__for_each(fd, &program->glob_fds)
		closep(fd);
	array__release(&program->glob_fds);
	by_name__release(&program->by_name);
	code__release(&program->code);
	code__release(&program->tail_code);
	free(program);
}

void object__delete(struct object *object)
{
	array__for_each(program, &object->programs)
		program__delete(*program);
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
		if ((*hook)->probe && ((*hook)->probe->args.nr || program->by_name.size))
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
			if ((*hook)->probe && (*hook)->probe->is_user)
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
	program->object = object;
	program->bpf = bpf;
	program->section_name =
		object->spec->is_one_liner ? object->spec->text : found->section_name;
	section = &program->section;
	TRY(program__wrap(program,
			  section__parse(section, found->is_off ? "?" : program->section_name)));
	array__for_each(warning, &section->warnings)
		program__warn(program, "%s", *warning);
	if (object->spec->is_one_liner)
		TRY(program__wrap(program, one_liner__init(program)));
	else if (section->kind == SECTION_PROBE || section->lbr)
		TRY(program__wrap(program,
				  by_name__read(&program->by_name, bpf_object__btf(object->bpf),
						bpf_program__name(bpf), section->lbr)));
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
	TRY(error__wrap(user_core__relocate(image, resolver), "%s", spec->name));
	TRY(register_handler());
	if (!spec->is_one_liner)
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
		loading = (struct loading){ object, fn, arg, NULL };
		libbpf_log__begin();
		if (bpf_object__load(object->bpf) == 0)
			return NULL;
		if (loading.err)
			return take_ptr(loading.err);
		err = privilege__explain(
			libbpf_log__error(&object->image, "cannot load the object"), PRIVILEGE_BPF);
	}
	return error__wrap(map_sizes__hint(object, err), "%s", object->spec->name);
}

void object__list_maps(const struct object *object, struct map_infos *maps)
{
	const struct bpf_map *map;

	array__for_each(legacy, &object->image.maps)
		array__add(maps, (struct map_info){ legacy->name, legacy->type, legacy->key_size,
						    legacy->value_size, legacy->max_entries,
						    legacy->fd });
	bpf_object__for_each_map(map, object->bpf) {
		u32 entries = bpf_map__max_entries(map);

		if (bpf_map__is_internal(map))
			continue;
		if (!entries && bpf_map__type(map) == BPF_MAP_TYPE_PERF_EVENT_ARRAY)
			entries = cpus__nr_possible();
		array__add(maps,
			   (struct map_info){ bpf_map__name(map), bpf_map__type(map),
					      bpf_map__key_size(map), bpf_map__value_size(map),
					      entries, bpf_map__fd(map) });
	}
}

bool object__is_gpl(const struct object *object)
{
	static const char *const licences[] = {
		"GPL",          "GPL v2",       "GPL and additional rights",
		"Dual BSD/GPL", "Dual MIT/GPL", "Dual MPL/GPL",
	};

	for (size_t i = 0; i < ARRAY_SIZE(licences); i++) {
		if (streq(object->image.license, licences[i]))
			return true;
	}
	return false;
}

struct error *object__sampling(const struct object *object, const struct sampling *defaults,
			       struct sampling *sampling)
{
	*sampling = *defaults;
	array__for_each(term, &object->spec->terms) {
		if (sampling__knows_term(term->key))
			TRY(sampling__set_term(sampling, term));
	}
	/* The program chooses the hits; -F and -c are for the other events. */
	sampling->freq_hz = 0;
	sampling->period = 1;
	return NULL;
}
