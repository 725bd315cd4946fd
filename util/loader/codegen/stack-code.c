// SPDX-License-Identifier: GPL-2.0-only
#include "loader/codegen/stack-code.h"

#include "base/btf.h"
#include "bpf_skel/stack-id.h"

/* What the frames above a subprogram's tail call must stay below. */
#define TAIL_CALL_STACK 256
/* A call of this helper marks the place where a paused program goes on. */
#define RESUME_MARK ((enum bpf_func_id)(STACK_ID_HELPER + 1))
/* Until the pause, that slot points to the main function's frame. */
#define FRAME_PAUSE FRAME_STACK_ID

/* The arguments of a program that is paused, after the context. */
#define ARG_CARRIED R2
#define ARG_RESUMES R3
#define ARG_ID R4

enum unwinder_call {
	CALL_DIRECT,
	CALL_IN_PAUSE,
	CALL_IN_EARLY_PAUSE,
};

/* The main function's frame is a copy of the slots and the struct, from this offset up. */
static int carried_from(const struct wrapping *wrapping, enum unwinder_call call)
{
	return call == CALL_IN_EARLY_PAUSE ? wrapping__slot(wrapping, FRAME_NR_SLOTS - 1) :
					     wrapping__struct_offset(wrapping);
}

static int carried_size(const struct wrapping *wrapping, enum unwinder_call call)
{
	return wrapping__slot(wrapping, 0) + 8 - carried_from(wrapping, call);
}

/* The copy of FRAME_PAUSE tells the main function whether the program has paused or ended. */
static int flag_offset(const struct wrapping *wrapping, enum unwinder_call call)
{
	return wrapping__slot(wrapping, FRAME_PAUSE) - carried_from(wrapping, call);
}

static enum unwinder_call choose_call(const struct wrapping *wrapping)
{
	const struct body_stack *body = &wrapping->stack;
	u32 frame = code__frame_size(-wrapping__struct_offset(wrapping));
	u32 carried = code__frame_size(carried_size(wrapping, CALL_IN_PAUSE));

	if (frame + (body->subprogram_calls_unwinder ? body->subprograms : 0) < TAIL_CALL_STACK)
		return CALL_DIRECT;
	if (body->calls_unwinder || carried >= TAIL_CALL_STACK ||
	    carried + frame + body->subprograms > CODE_STACK_SIZE)
		return CALL_IN_EARLY_PAUSE;
	return CALL_IN_PAUSE;
}

/* The verifier must follow the flag, and older ones know only what was stored from a register. */
static void emit_flag(struct insns *code, int offset, bool has_paused)
{
	emit_const(code, R0, has_paused);
	emit_store(code, 8, FP, offset, R0);
}

static void emit_pause(const struct wrapping *wrapping, enum unwinder_call call, struct insns *code)
{
	int from = carried_from(wrapping, call), flag = flag_offset(wrapping, call);

	emit_load(code, 8, ARG_CARRIED, FP, from + flag);
	emit_flag(code, from + flag, true);
	for (int at = 0; at < carried_size(wrapping, call); at += 8) {
		emit_load(code, 8, R0, FP, from + at);
		emit_store(code, 8, ARG_CARRIED, at, R0);
	}
	emit_return(code, 0);

	emit_call(code, RESUME_MARK);
	for (int at = 0; at < carried_size(wrapping, call); at += 8) {
		emit_load(code, 8, R1, ARG_CARRIED, at);
		emit_store(code, 8, FP, from + at, R1);
	}
	emit_store(code, 8, FP, from + flag, ARG_ID);
}

void emit_stack_id(const struct wrapping *wrapping, struct insns *code)
{
	enum unwinder_call call = choose_call(wrapping);

	if (call == CALL_IN_PAUSE)
		emit_pause(wrapping, call, code);
	if (call != CALL_DIRECT)
		return;
	emit_alu(code, BPF_MOV, R1, FRAME_CTX);
	emit_call(code, STACK_ID_HELPER);
	emit_store(code, 8, FP, wrapping__slot(wrapping, FRAME_STACK_ID), R0);
}

bool emit_early_stack_id(const struct wrapping *wrapping, struct insns *code)
{
	if (!(wrapping->plan.joins & JOIN_STACK_ID) || choose_call(wrapping) != CALL_IN_EARLY_PAUSE)
		return false;
	emit_pause(wrapping, CALL_IN_EARLY_PAUSE, code);
	return true;
}

/* Returns the index of the call, for aim_call(). */
static size_t emit_open_call(struct insns *code)
{
	emit(code, INSN_CALL, R0, BPF_PSEUDO_CALL, 0, 0);
	return code->nr - 1;
}

static void aim_call(struct insns *code, size_t call, size_t target)
{
	code->v[call] =
		(struct bpf_insn){ INSN_CALL, R0, BPF_PSEUDO_CALL, 0, (s32)target - (s32)call - 1 };
}

/* If the array is empty, it returns a STACK_ID_LOST that the verifier cannot foresee. */
static void emit_tail_caller(const struct wrapping *wrapping, struct insns *code)
{
	emit_map(code, R2, wrapping->maps.unwinder);
	emit_const(code, R3, 0);
	emit_call(code, BPF_FUNC_tail_call);
	emit_map_value(code, R1, wrapping->state->fd);
	emit_load(code, 8, R0, R1, STATE_BLOCKS_OFFSET + offsetof(struct state_block, zero));
	emit(code, INSN_EXIT, 0, 0, 0, 0);
}

/* The paused program must come right after this. */
static void emit_main(const struct wrapping *wrapping, enum unwinder_call call, struct insns *code)
{
	int carried = -carried_size(wrapping, call), flag = carried + flag_offset(wrapping, call);
	struct label ended = { 0 };
	size_t first, second;

	emit_alu(code, BPF_MOV, FRAME_CTX, R1);
	emit_flag(code, flag, false);
	emit_sum(code, ARG_CARRIED, FP, carried);
	emit_const(code, ARG_RESUMES, 0);
	first = emit_open_call(code);
	emit_load(code, 8, R1, FP, flag);
	emit_jump_if(code, BPF_JEQ, R1, 0, &ended);

	emit_alu(code, BPF_MOV, R1, FRAME_CTX);
	emit_call(code, STACK_ID_HELPER);
	emit_alu(code, BPF_MOV, ARG_ID, R0);
	emit_alu(code, BPF_MOV, R1, FRAME_CTX);
	emit_sum(code, ARG_CARRIED, FP, carried);
	emit_const(code, ARG_RESUMES, 1);
	second = emit_open_call(code);
	label__bind(&ended, code);
	emit(code, INSN_EXIT, 0, 0, 0, 0);
	aim_call(code, first, code->nr);
	aim_call(code, second, code->nr);
}

/*
 * Goes before the paused program, whose RESUME_MARK is at index MARK. Older verifiers refuse to
 * copy a slot that was never written.
 */
static void emit_resumption(const struct wrapping *wrapping, enum unwinder_call call, size_t mark,
			    struct insns *code)
{
	for (int at = 0; at < carried_size(wrapping, call); at += 8)
		emit_store_imm(code, 8, FP, carried_from(wrapping, call) + at, 0);
	emit_store(code, 8, FP, wrapping__slot(wrapping, FRAME_PAUSE), ARG_CARRIED);
	emit(code, BPF_JMP | BPF_JNE | BPF_K, ARG_RESUMES, R0, (s16)mark, 0);
}

static struct error *add_pause(const struct wrapping *wrapping, enum unwinder_call call,
			       struct code *code, u32 type_id)
{
	size_t mark = code__find_call(code, RESUME_MARK, 0);
	__autoarray struct insns head = { 0 };
	u32 main_size;

	if (mark > INSN_MAX_JUMP)
		return error__new(E2BIG, "it has too much code to take a stack");
	if (wrapping->stack.subprogram_calls_unwinder)
		return error__hint(
			error__new(
				E2BIG,
				"a subprogram calls perf_whole_stack_get() with too much of the BPF stack in use"),
			"call it in the main function, or in one that is __always_inline");
	code->insns.v[mark] = (struct bpf_insn){ BPF_ALU64 | BPF_MOV | BPF_X, FRAME_CTX, R1, 0, 0 };
	array__for_each(insn, &code->insns) {
		if (insn__calls(insn, STACK_ID_HELPER))
			*insn = (struct bpf_insn){ BPF_LDX | BPF_MEM | BPF_DW, R0, FP,
						   (s16)wrapping__slot(wrapping, FRAME_STACK_ID),
						   0 };
	}
	emit_main(wrapping, call, &head);
	main_size = head.nr;
	emit_resumption(wrapping, call, mark, &head);
	code__prepend_main(code, &head, main_size, type_id);
	return NULL;
}

/* A subprogram may make a tail call only if BTF says that it returns a number. */
static struct error *load_types(const struct btf *own, u32 *type_id, int *btf_fd)
{
	u32 size = 0;
	const void *data = own ? btf__raw_data(own, &size) : NULL;
	__cleanup(btf__freep) struct btf *btf = data ? btf__new(data, size) : btf__new_empty();
	int id = btf ? btf__add_int(btf, "long", sizeof(long), BTF_INT_SIGNED) : -1;

	id = id > 0 ? btf__add_func_proto(btf, id) : id;
	id = id > 0 ? btf__add_func(btf, "perf_bpf", BTF_FUNC_STATIC, id) : id;
	data = id > 0 ? btf__raw_data(btf, &size) : NULL;
	*btf_fd = data ? bpf_btf_load(data, size, NULL) : -1;
	if (*btf_fd < 0)
		return error__errno("cannot load the types for the call of the unwinder");
	*type_id = id;
	return NULL;
}

struct error *wrapping__link_unwinder(const struct wrapping *wrapping, struct code *code,
				      const struct btf *btf, int *btf_fd)
{
	__autoarray struct insns tail_caller = { 0 };
	enum unwinder_call call;
	u32 type_id = 0;

	if (!(wrapping->plan.joins & JOIN_STACK_ID))
		return NULL;
	TRY(load_types(code->funcs.nr ? btf : NULL, &type_id, btf_fd));
	code__type_functions(code, type_id);
	call = choose_call(wrapping);
	if (call != CALL_DIRECT)
		TRY(add_pause(wrapping, call, code, type_id));
	for (size_t i = 0; i < code->insns.nr; i++) {
		if (insn__calls(&code->insns.v[i], STACK_ID_HELPER))
			aim_call(&code->insns, i, code->insns.nr);
	}
	emit_tail_caller(wrapping, &tail_caller);
	code__append_function(code, &tail_caller, type_id);
	return NULL;
}
