// SPDX-License-Identifier: GPL-2.0-only
#include "loader/asm/verifier-log.h"

#include "base/strbuf.h"
#include "base/text.h"
#include "kernel/features.h"

#define MAX_REASON_LINES 3

static const struct {
	const char *symptom, *hint;
} hints[] = {
	{ "requires BPF JIT", BPF_JIT_HINT },
	{ "GPL-restricted", "add: char _license[] SEC(\"license\") = \"GPL\";" },
	{ "R3 !read_ok", "the function has more parameters than the section has arguments" },
	{ "R4 !read_ok", "the function has more parameters than the section has arguments" },
	{ "R5 !read_ok", "the function has more parameters than the section has arguments" },
	{ "R2 !read_ok", "only programs on probes have parameters after the context" },
	{ "R0 !read_ok", "the function must return an int: 0 drops the hit" },
	{ "_or_null", "test the pointer for NULL before it is used" },
	{ "invalid mem access 'scalar'",
	  "read through such a pointer with bpf_probe_read_kernel() or bpf_probe_read_user()" },
	{ "expected=map_ptr", "this is a bad relocation: what is passed there is not a map" },
	/* The number that libbpf puts in place of an access that it could not relocate. */
	{ "#195896080", "this kernel has no such type or member (a CO-RE relocation failed)" },
};

/* "12: (85) call ...", as opposed to "12: R1=ctx ...". */
static bool is_instruction(const char *line, u32 *index)
{
	char *end;
	u32 number = strtoul(line, &end, 10);

	if (end == line || !text__after(end, ": ("))
		return false;
	*index = number;
	return true;
}

static bool is_noise(const char *line)
{
	char *end;

	strtoul(line, &end, 10);
	return (end != line && *end == ':') || line[0] == ';' || text__after(line, "processed ") ||
	       text__after(line, "verification time") || text__after(line, "stack depth") ||
	       text__after(line, "func#") || text__after(line, "from ");
}

/*
 * Newer kernels follow the reason with a long report, which also speaks of the code that we added.
 */
static size_t end_of_trace(const struct strlist *lines)
{
	size_t end = 0;

	while (end < lines->nr && !text__after(lines->v[end], "Verification failed:"))
		end++;
	return end;
}

static struct error *add_source(struct error *err, const struct code *code, const struct btf *btf,
				u32 index)
{
	const struct bpf_line_info *found = NULL;
	__autofree char *text = NULL;

	array__for_each(line, &code->lines) {
		if (line->insn_off <= index && BPF_LINE_INFO_LINE_NUM(line->line_col))
			found = line;
	}
	if (!found || !btf)
		return error__hint(err, "compile with -g to see the source line");
	text = xstrdup(btf__name_by_offset(btf, found->line_off) ?: "");
	return error__detail(err, "%s:%u: %s",
			     btf__name_by_offset(btf, found->file_name_off) ?: "?",
			     BPF_LINE_INFO_LINE_NUM(found->line_col), text__trim(text));
}

struct error *verifier_log__explain(const char *log, const struct code *code, const struct btf *btf)
{
	const char *reasons[MAX_REASON_LINES];
	bool has_index = false;
	size_t nr_reasons = 0;
	struct error *err;
	STRLIST(lines);
	STRBUF(reason);
	u32 index = 0;

	strlist__split(&lines, log, "\n");
	for (size_t i = end_of_trace(&lines); i-- && !has_index;) {
		has_index = is_instruction(lines.v[i], &index);
		if (!is_noise(lines.v[i]) && nr_reasons < MAX_REASON_LINES)
			reasons[nr_reasons++] = lines.v[i];
	}
	while (nr_reasons)
		strbuf__add_item(&reason, "; ", reasons[--nr_reasons]);
	err = error__new(EINVAL, "the kernel's verifier rejects the program: %s",
			 reason.data ?: "it gives no reason");
	if (has_index)
		err = add_source(err, code, btf, index);
	for (size_t i = 0; i < ARRAY_SIZE(hints); i++) {
		if (strstr(strbuf__str(&reason), hints[i].symptom))
			err = error__hint(err, "%s", hints[i].hint);
	}
	return error__hint(err, "-v shows the verifier's log");
}
