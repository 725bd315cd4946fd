// SPDX-License-Identifier: GPL-2.0-only
#include "loader/asm/splice.h"

#define MAX_CALL_FRAMES 8 /* the verifier's limit */

void code__release(struct code *code)
{
	array__release(&code->insns);
	array__release(&code->funcs);
	array__release(&code->lines);
}

void code__describe(const struct code *code, struct bpf_prog_load_opts *opts)
{
	opts->func_info = code->funcs.v;
	opts->func_info_cnt = code->funcs.nr;
	opts->func_info_rec_size = sizeof(*code->funcs.v);
	opts->line_info = code->lines.v;
	opts->line_info_cnt = code->lines.nr;
	opts->line_info_rec_size = sizeof(*code->lines.v);
}

bool insn__names_subprogram(const struct bpf_insn *insn)
{
	return (insn->code == INSN_CALL && insn->src_reg == BPF_PSEUDO_CALL) ||
	       (insn->code == INSN_LOAD_IMM64 && insn->src_reg == BPF_PSEUDO_FUNC);
}

static size_t main_length(const struct code *code)
{
	size_t len = code->insns.nr;

	for (size_t i = 0; i < code->insns.nr; i++) {
		size_t target = i + 1 + code->insns.v[i].imm;

		if (insn__names_subprogram(&code->insns.v[i]) && target)
			len = min(len, target);
	}
	if (code->funcs.nr > 1)
		len = min(len, (size_t)code->funcs.v[1].insn_off);
	return len;
}

/*
 * The compiler takes a local's address by copying the frame pointer and adding a constant before
 * any other use. Returns that constant, or the whole stack for any other code.
 */
static s32 offset_taken(const struct bpf_insn *copy, const struct bpf_insn *end)
{
	if (copy->code != (BPF_ALU64 | BPF_MOV | BPF_X))
		return -CODE_STACK_SIZE;
	for (const struct bpf_insn *insn = copy + 1; insn < end; insn++) {
		/* NOLINTNEXTLINE(misc-redundant-expression): BPF_ADD and BPF_K are both 0 */
		if (insn->dst_reg == copy->dst_reg && insn->code == (BPF_ALU64 | BPF_ADD | BPF_K))
			return max(insn->imm, -CODE_STACK_SIZE);
		if (insn->dst_reg == copy->dst_reg || insn->src_reg == copy->dst_reg ||
		    BPF_CLASS(insn->code) == BPF_JMP || BPF_CLASS(insn->code) == BPF_JMP32)
			break;
	}
	return -CODE_STACK_SIZE;
}

/* The deepest place that these instructions name, of those that are within LIMIT bytes. */
static u32 depth_within(const struct bpf_insn *start, const struct bpf_insn *end, s32 limit)
{
	s32 lowest = 0;

	for (const struct bpf_insn *insn = start; insn < end; insn++) {
		s32 offset = 0;

		if (BPF_CLASS(insn->code) == BPF_LDX ? insn->src_reg == FP : insn->dst_reg == FP)
			offset = insn->off;
		else if (insn->src_reg == FP)
			offset = offset_taken(insn, end);
		if (offset == -CODE_STACK_SIZE || offset >= -limit)
			lowest = min(lowest, max(offset, -limit));
	}
	return round_up((u32)-lowest, 8U);
}

u32 insns__stack_depth(const struct insns *insns, u32 limit)
{
	return depth_within(insns->v, insns->v + insns->nr, (s32)limit);
}

u32 code__stack_depth(const struct code *code)
{
	return depth_within(code->insns.v, code->insns.v + main_length(code), -INT16_MIN);
}

struct subprogram {
	size_t start, end;
	u32 frame, callees; /* bytes: its own, and those of the deepest chain of calls from it */
};

static int by_start(const void *a, const void *b)
{
	return compare(((const struct subprogram *)a)->start,
		       ((const struct subprogram *)b)->start);
}

/* For each instruction, whether a function starts there. The caller frees the result. */
static bool *find_starts(const struct code *code)
{
	const struct bpf_insn *insns = code->insns.v;
	bool *is_start = xcalloc(code->insns.nr, sizeof(*is_start));

	is_start[0] = true;
	for (size_t i = 0; i < code->insns.nr; i++) {
		if (insn__names_subprogram(&insns[i]) && i + 1 + insns[i].imm < code->insns.nr)
			is_start[i + 1 + insns[i].imm] = true;
	}
	return is_start;
}

u32 code__subprogram_stack(const struct code *code)
{
	const struct bpf_insn *insns = code->insns.v;
	__autoarray ARRAY(struct subprogram) functions = { 0 };
	__autofree bool *is_start = NULL;

	if (main_length(code) == code->insns.nr)
		return 0;
	is_start = find_starts(code);
	for (size_t i = 0; i < code->insns.nr; i++) {
		if (!i || is_start[i])
			array__add(&functions, (struct subprogram){ .start = i });
		functions.v[functions.nr - 1].end = i + 1;
	}
	array__for_each(function, &functions)
		function->frame = code__frame_size(
			depth_within(insns + function->start, insns + function->end, -INT16_MIN));
	/* Each round follows the chains one call further, so recursion cannot keep this going. */
	for (int round = 1; round < MAX_CALL_FRAMES; round++) {
		array__for_each(caller, &functions) {
			for (size_t i = caller->start; i < caller->end; i++) {
				struct subprogram key = { .start = i + 1 + insns[i].imm };
				const struct subprogram *callee =
					insn__names_subprogram(&insns[i]) ?
						bsearch(&key, functions.v, functions.nr,
							sizeof(key), by_start) :
						NULL;

				if (callee)
					caller->callees = min(max(caller->callees,
								  callee->frame + callee->callees),
							      (u32)UINT16_MAX);
			}
		}
	}
	return functions.v[0].callees;
}

bool insn__calls(const struct bpf_insn *insn, enum bpf_func_id helper)
{
	return insn->code == INSN_CALL && !insn->src_reg && insn->imm == (s32)helper;
}

size_t code__find_call(const struct code *code, enum bpf_func_id helper, size_t from)
{
	while (from < code->insns.nr && !insn__calls(&code->insns.v[from], helper))
		from++;
	return from;
}

bool code__calls(const struct code *code, enum bpf_func_id helper)
{
	return code__find_call(code, helper, 0) < code->insns.nr;
}

bool code__subprogram_calls(const struct code *code, enum bpf_func_id helper)
{
	return code__find_call(code, helper, main_length(code)) < code->insns.nr;
}

void code__replace_call(struct code *code, enum bpf_func_id helper, s32 value)
{
	array__for_each(insn, &code->insns) {
		if (insn__calls(insn, helper))
			*insn = (struct bpf_insn){ BPF_ALU64 | BPF_MOV | BPF_K, R0, R0, 0, value };
	}
}

static void append(struct insns *to, const struct bpf_insn *insns, size_t nr)
{
	for (size_t i = 0; i < nr; i++)
		array__add(to, insns[i]);
}

/* The first function and line start at 0, so they cover the prologue. */
static u32 moved(u32 offset, size_t main_len, size_t before, size_t after)
{
	return offset ? offset + before + (offset >= main_len ? after : 0) : 0;
}

struct error *code__splice(const struct code *code, const struct insns *prologue,
			   const struct insns *epilogue, struct code *spliced)
{
	size_t len = main_length(code);

	if (prologue->overflow || epilogue->overflow)
		return error__new(E2BIG, "its arguments need too much code to fetch");
	if (code->insns.overflow)
		return error__hint(error__new(E2BIG, "its filter and fields need too much code"),
				   "a glob takes the most, so use fewer of those");
	append(&spliced->insns, prologue->v, prologue->nr);
	for (size_t i = 0; i < len; i++) {
		struct bpf_insn insn = code->insns.v[i];

		if (insn.code == INSN_EXIT && len - i - 1 > INSN_MAX_JUMP)
			return error__hint(
				error__new(E2BIG, "its main function has more than %d instructions",
					   INSN_MAX_JUMP),
				"move some of it to a function marked noinline");
		if (insn.code == INSN_EXIT)
			insn = (struct bpf_insn){ BPF_JMP | BPF_JA, .off = (s16)(len - i - 1) };
		else if (insn__names_subprogram(&insn))
			insn.imm += (s32)epilogue->nr;
		array__add(&spliced->insns, insn);
	}
	append(&spliced->insns, epilogue->v, epilogue->nr);
	append(&spliced->insns, code->insns.v + len, code->insns.nr - len);

	array__for_each(func, &code->funcs) {
		array__add(&spliced->funcs, *func);
		spliced->funcs.v[spliced->funcs.nr - 1].insn_off =
			moved(func->insn_off, len, prologue->nr, epilogue->nr);
	}
	array__for_each(line, &code->lines) {
		array__add(&spliced->lines, *line);
		spliced->lines.v[spliced->lines.nr - 1].insn_off =
			moved(line->insn_off, len, prologue->nr, epilogue->nr);
	}
	return NULL;
}

void code__type_functions(struct code *code, u32 type_id)
{
	__autofree bool *is_start = code->funcs.nr ? NULL : find_starts(code);

	for (size_t i = 0; is_start && i < code->insns.nr; i++) {
		if (is_start[i])
			array__add(&code->funcs, (struct bpf_func_info){ i, type_id });
	}
}

/* If there are lines at all, each function must start with one. It gets the program's first. */
static void start_function(struct code *to, const struct code *like, u32 start, u32 type_id)
{
	array__add(&to->funcs, (struct bpf_func_info){ start, type_id });
	if (like->lines.nr) {
		struct bpf_line_info line = like->lines.v[0];

		line.insn_off = start;
		array__add(&to->lines, line);
	}
}

void code__append_function(struct code *code, const struct insns *function, u32 type_id)
{
	start_function(code, code, code->insns.nr, type_id);
	append(&code->insns, function->v, function->nr);
}

void code__prepend_main(struct code *code, const struct insns *head, u32 main_size, u32 type_id)
{
	CODE(old);

	old = *code;
	*code = (struct code){ 0 };
	append(&code->insns, head->v, head->nr);
	append(&code->insns, old.insns.v, old.insns.nr);
	start_function(code, &old, 0, old.funcs.v[0].type_id);
	start_function(code, &old, main_size, type_id);
	for (size_t i = 1; i < old.funcs.nr; i++) {
		old.funcs.v[i].insn_off += head->nr;
		array__add(&code->funcs, old.funcs.v[i]);
	}
	for (size_t i = 1; i < old.lines.nr; i++) {
		old.lines.v[i].insn_off += head->nr;
		array__add(&code->lines, old.lines.v[i]);
	}
}
