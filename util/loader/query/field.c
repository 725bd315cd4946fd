// SPDX-License-Identifier: GPL-2.0-only
#include "loader/query/field.h"

#include "base/text.h"
#include "kernel/event-format.h"
#include "kernel/procfs.h"
#include "loader/codegen/fetch-code.h"
#include "loader/codegen/task-id-code.h"

bool field__of_probe(const struct probe_event *probe, const char *name, struct field *field)
{
	int index = probe_event__find_arg(probe, name);

	if (index < 0)
		return false;
	if (fetch__uses(&probe->sites.v[0].fetches[index], FETCH_COMM))
		return field__of_task("$comm", field);
	*field = (struct field){
		.source = FIELD_ARGUMENT,
		.index = index,
		.type = probe->args.v[index].type,
		.is_duration = fetch__uses(&probe->sites.v[0].fetches[index], FETCH_DURATION),
		.max_length = probe->args.v[index].style.max_length,
	};
	return true;
}

bool field__of_task(const char *name, struct field *field)
{
	static const struct {
		const char *name;
		enum field_source source;
	} fields[] = {
		{ "comm", FIELD_COMM },     { "pid", FIELD_PID },        { "tid", FIELD_TID },
		{ "$comm", FIELD_COMM },    { "$pid", FIELD_PID },       { "$tid", FIELD_TID },
		{ "$cpu", FIELD_CPU },      { "common_pid", FIELD_TID }, { "cpu", FIELD_CPU },
		{ "func", FIELD_FUNCTION },
	};

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		bool is_text = fields[i].source == FIELD_COMM;

		if (!streq(name, fields[i].name))
			continue;
		*field = (struct field){ .source = fields[i].source,
					 .type = { is_text ? VALUE_KERNEL_STRING : VALUE_UNSIGNED,
						   8 } };
		return true;
	}
	return false;
}

static struct error *classify(const struct event_field *from, bool is_syscall, struct field *field)
{
	bool is_signed = from->is_signed;
	const char *type = from->type;
	u32 size = from->size;

	*field = (struct field){ .source = FIELD_RECORD, .index = from->offset };
	if (streq(type, "__data_loc char[]") || (from->is_array && streq(type, "char"))) {
		field->max_length = from->is_array ? size : 0;
		field->source = from->is_array ? FIELD_RECORD_ARRAY : FIELD_RECORD_LINK;
		field->type = (struct value_type){ .kind = VALUE_KERNEL_STRING, .size = 8 };
		return NULL;
	}
	if (from->is_array || strchr(type, '[') || !size || size > 8 || (size & (size - 1)))
		return error__new(EINVAL, "field '%s' is neither a number nor a string",
				  from->name);
	if (is_syscall)
		event_format__narrow_syscall_arg(type, &size, &is_signed);
	field->type = (struct value_type){ .kind = is_signed ? VALUE_SIGNED : VALUE_UNSIGNED,
					   .size = size };
	if (streq(type, "const char *") || (is_syscall && streq(type, "char *")))
		field->type.kind = is_syscall ? VALUE_USER_STRING : VALUE_KERNEL_STRING;
	else if (strchr(type, '*'))
		field->type.kind = VALUE_HEX;
	return NULL;
}

struct error *field__of_tracepoint(const char *text, const char *name, struct field *field)
{
	__cleanup(event_format__release) struct event_format format = { 0 };
	STRBUF(names);

	event_format__parse(&format, text);
	array__for_each(known, &format.fields) {
		const struct event_field *arg = event_format__copied_arg(&format, known);

		if (text__after(known->name, "common_"))
			continue;
		if (streq(known->name, name) && arg)
			return error__hint(
				error__new(EINVAL,
					   "the kernel hides the field '%s' from BPF programs",
					   name),
				"use '%s', which reads the text from the process", arg->name);
		if (streq(known->name, name))
			return classify(known, format.is_syscall, field);
		if (!arg)
			strbuf__add_item(&names, ", ", known->name);
	}
	if (field__of_task(name, field))
		return NULL;
	return error__hint(error__new(ENOENT, "there is no field '%s'", name),
			   "the fields are %s%scomm, pid, tid and cpu", strbuf__str(&names),
			   names.len ? ", " : "");
}

void emit_field(struct insns *code, const struct field *field, const struct by_name *by_name,
		struct label *failed)
{
	s32 unused_bits = 64 - 8 * (s32)field->type.size;

	switch (field->source) {
	case FIELD_ARGUMENT:
		emit_load(code, 8, R1, FIELD_ARGS, (int)by_name->err.offset);
		emit_alu_imm(code, BPF_RSH, R1, (s32)field->index);
		emit_jump_if(code, BPF_JSET, R1, 1, failed);
		emit_load(code, 8, FIELD_VALUE, FIELD_ARGS,
			  (int)by_name->of_arg[field->index]->offset);
		break;
	case FIELD_RECORD:
		emit_load(code, field->type.size, FIELD_VALUE, FIELD_CTX, (int)field->index);
		if (unused_bits && field->type.kind == VALUE_SIGNED) {
			emit_alu_imm(code, BPF_LSH, FIELD_VALUE, unused_bits);
			emit_alu_imm(code, BPF_ARSH, FIELD_VALUE, unused_bits);
		}
		break;
	case FIELD_RECORD_ARRAY:
		emit_sum(code, FIELD_VALUE, FIELD_CTX, field->index);
		break;
	case FIELD_RECORD_LINK:
		emit_load(code, 2, FIELD_VALUE, FIELD_CTX, (int)field->index);
		emit_alu(code, BPF_ADD, FIELD_VALUE, FIELD_CTX);
		break;
	case FIELD_COMM:
		emit_sum(code, FIELD_VALUE, FP, -TASK_COMM_LEN);
		emit_alu(code, BPF_MOV, R1, FIELD_VALUE);
		emit_const(code, R2, TASK_COMM_LEN);
		emit_call(code, BPF_FUNC_get_current_comm);
		break;
	case FIELD_PID:
	case FIELD_TID:
		emit_task_id(code, field->source == FIELD_PID);
		break;
	case FIELD_CPU:
		emit_call(code, BPF_FUNC_get_smp_processor_id);
		emit_alu(code, BPF_MOV, FIELD_VALUE, R0);
		break;
	case FIELD_FUNCTION:
		emit_const(code, FIELD_VALUE, 0);
		break;
	}
}

void emit_field_text(struct insns *code, const struct field *field, u64 skipped, int offset,
		     u32 size)
{
	u64 left = field->max_length - min(skipped, field->max_length);

	if (field->max_length)
		size = min((u64)size, left + 1);
	emit_sum(code, R1, FP, offset);
	emit_copy_string(code, field->type, false, size);
}
