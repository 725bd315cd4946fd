// SPDX-License-Identifier: GPL-2.0-only
#include "loader/field.h"

#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/text.h"
#include "kernel/procfs.h"
#include "loader/fetch-code.h"

bool field__of_probe(const struct probe_event *probe, const char *name, struct field *field)
{
	int index = by_name__find_arg(probe, name);

	if (index < 0)
		return false;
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

/* A system call's record has a word for each argument, whose upper half may be junk. */
static void narrow_syscall_argument(const char *type, struct field *field)
{
	static const char *const ints[] = { "int", "const int", "pid_t", "const clockid_t" };
	static const char *const unsigneds[] = { "unsigned int", "unsigned", "u32", "uid_t",
						 "gid_t" };

	for (size_t i = 0; i < ARRAY_SIZE(ints); i++) {
		if (streq(type, ints[i]))
			field->type = (struct value_type){ VALUE_SIGNED, 4 };
	}
	for (size_t i = 0; i < ARRAY_SIZE(unsigneds); i++) {
		if (streq(type, unsigneds[i]))
			field->type.size = 4;
	}
	if (streq(type, "umode_t"))
		field->type.size = 2;
	if (streq(type, "long") || streq(type, "off_t") || streq(type, "loff_t"))
		field->type.kind = VALUE_SIGNED;
}

static struct error *classify(const char *type, const char *name, bool is_array, bool is_syscall,
			      struct field *field)
{
	u32 size = field->type.size;

	if (streq(type, "__data_loc char[]") || (is_array && streq(type, "char"))) {
		field->max_length = is_array ? size : 0;
		field->source = is_array ? FIELD_RECORD_ARRAY : FIELD_RECORD_LINK;
		field->type = (struct value_type){ VALUE_KERNEL_STRING, 8 };
	} else if (is_array || strchr(type, '[') || !size || size > 8 || (size & (size - 1))) {
		return error__new(EINVAL, "field '%s' is neither a number nor a string", name);
	} else if (streq(type, "const char *") || (is_syscall && streq(type, "char *"))) {
		field->type.kind = is_syscall ? VALUE_USER_STRING : VALUE_KERNEL_STRING;
	} else if (strchr(type, '*')) {
		field->type.kind = VALUE_HEX;
	} else if (is_syscall) {
		narrow_syscall_argument(type, field);
	}
	return NULL;
}

struct error *field__of_tracepoint(const char *format, const char *name, struct field *field)
{
	bool is_syscall = strstr(format, " __syscall_nr;") != NULL;
	STRLIST(lines);
	STRBUF(names);

	strlist__split(&lines, format, "\n");
	array__for_each(line, &lines) {
		char *rest = (char *)text__after(*line, "field:"), *type = strsep(&rest, ";");
		char *word = type ? strrchr(type, ' ') : NULL, *bounds;
		const char *offset = rest ? strstr(rest, "offset:") : NULL;
		const char *size = rest ? strstr(rest, "size:") : NULL;

		if (!word || !offset || !size || text__after(word, " common_"))
			continue;
		*word++ = '\0';
		bounds = word;
		strsep(&bounds, "[");
		strbuf__add_item(&names, ", ", word);
		if (!streq(word, name))
			continue;
		*field = (struct field){
			.source = FIELD_RECORD,
			.index = strtoul(offset + strlen("offset:"), NULL, 10),
			.type = { strstr(rest, "signed:1") ? VALUE_SIGNED : VALUE_UNSIGNED,
				  strtoul(size + strlen("size:"), NULL, 10) },
		};
		return classify(type, name, bounds != NULL, is_syscall, field);
	}
	if (field__of_task(name, field))
		return NULL;
	return error__hint(error__new(ENOENT, "there is no field '%s'", name),
			   "the fields are %s%scomm, pid, tid and cpu", strbuf__str(&names),
			   names.len ? ", " : "");
}

/* The numbers that the user sees are those of our PID namespace. */
static void emit_task_id(struct insns *code, bool is_process)
{
	struct stat namespace;

	if (procfs__in_initial_pid_namespace() || stat("/proc/self/ns/pid", &namespace) < 0) {
		emit_call(code, BPF_FUNC_get_current_pid_tgid);
		emit_store(code, 8, FP, -8, R0);
	} else {
		/* The kernel's own form of a device number. */
		emit_const(code, R1, (s64)major(namespace.st_dev) << 20 | minor(namespace.st_dev));
		emit_const(code, R2, (s64) namespace.st_ino);
		emit_sum(code, R3, FP, -8);
		emit_const(code, R4, 8);
		emit_call(code, BPF_FUNC_get_ns_current_pid_tgid);
	}
	emit_load(code, 8, FIELD_VALUE, FP, -8);
	if (!is_process)
		emit_alu_imm(code, BPF_LSH, FIELD_VALUE, 32);
	emit_alu_imm(code, BPF_RSH, FIELD_VALUE, 32);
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
