// SPDX-License-Identifier: GPL-2.0-only
#include "loader/model/program.h"

#include "base/log.h"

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
	const char *name = program->name;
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
	if (!program->object && program->starts_span && program->spec->role != SPAN_ROLE_START)
		return error__wrap(err, "%s: 'from=%s'", program->spec->name,
				   program->section_name);
	if (!program->object)
		return error__wrap(err, "%s '%s'", program->spec->name, program->section_name);
	return error__wrap(hint_terms(program, err), "%s: section '%s'", program->spec->name,
			   program->section_name);
}

void program__warn(const struct program *program, const char *fmt, ...)
{
	__autofree char *text = NULL;
	va_list args;

	va_start(args, fmt);
	text = xvasprintf(fmt, args);
	va_end(args);
	pr_warning("%s: section '%s': %s", program->spec->name, program->section_name, text);
}

struct probe_request program__request(const struct program *program)
{
	const struct section *section = &program->section;

	return (struct probe_request){
		.definition = section->target,
		.exec = section->exec,
		.module = section->module,
		.space = section->space,
		.is_syscall = section->is_syscall,
		.no_inlines = section->no_inlines,
		.exact_symbol = section->is_libbpf && !section->is_usdt && !section->is_pattern,
		.no_pairing = !program__is_gpl(program),
	};
}

bool program__is_gpl(const struct program *program)
{
	static const char *const licences[] = {
		"GPL",          "GPL v2",       "GPL and additional rights",
		"Dual BSD/GPL", "Dual MIT/GPL", "Dual MPL/GPL",
	};

	for (size_t i = 0; i < ARRAY_SIZE(licences); i++) {
		if (streq(program__licence(program), licences[i]))
			return true;
	}
	return false;
}

struct error *event_spec__program_sampling(const struct event_spec *spec,
					   const struct sampling *defaults,
					   struct sampling *sampling)
{
	*sampling = *defaults;
	sampling->period = defaults->program_period;
	array__for_each(term, &spec->terms) {
		if (sampling__knows_term(term->key))
			TRY(sampling__set_term(sampling, term));
	}
	/* The epilogue counts the period, and the kernel samples each hit that it lets through. */
	sampling->program_period = sampling->period;
	sampling->freq_hz = 0;
	sampling->period = 1;
	return NULL;
}

struct sampling program__sampling(const struct program *program, const struct sampling *defaults)
{
	struct sampling sampling;

	error__delete(event_spec__program_sampling(program->spec, defaults, &sampling));
	return sampling;
}

const char *program__licence(const struct program *program)
{
	return program->object ? program->object->image.license : "GPL";
}

bool program__sees_every_task(const struct program *program)
{
	return program->section.scope_all || (program->object && program->object->scope_all);
}

const char *program__kernel_filter(const struct program *program)
{
	return program->query ? NULL : program->spec->filter;
}

struct error *program__parse_section(struct program *program, const char *text)
{
	TRY(section__parse(&program->section, text, program->spec->exec));
	array__for_each(warning, &program->section.warnings)
		program__warn(program, "%s", *warning);
	return NULL;
}

void program__delete(struct program *program)
{
	array__release(&program->hooks);
	section__release(&program->section);
	query__delete(program->query);
	query__delete(program->table);
	error__delete(program->no_table);
	by_name__release(&program->by_name);
	code__release(&program->code);
	code__release(&program->tail_code);
	free(program);
}
