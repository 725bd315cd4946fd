// SPDX-License-Identifier: GPL-2.0-only
/*
 * The kernel formats the text and hands it to one tracepoint, for all programs on the machine. A
 * program of ours on that tracepoint passes on the text if the call came from our code, which it
 * sees from the return addresses on the stack.
 */
#include "loader/output/printk.h"

#include "base/log.h"

/* The kernel gives each function whole blocks of 2^6 bytes. */
#define BLOCK_BITS 6
/* Enough to reach the caller of the helper, and too few to reach code that it interrupted. */
#define NR_FRAMES 8
#define MAX_TEXT 1024
#define MAX_FUNCTIONS 256

#define FRAMES_AT (-8 * NR_FRAMES)
#define KEY_AT (FRAMES_AT - 8)

struct printk {
	int blocks_fd, text_fd, output_fd, prog_fd, link_fd;
	const struct evsel *evsel;
};

DEFINE_ARRAY(blocks, u64);

void printk__delete(struct printk *printk)
{
	if (!printk)
		return;
	closep(&printk->link_fd);
	closep(&printk->prog_fd);
	closep(&printk->output_fd);
	closep(&printk->text_fd);
	closep(&printk->blocks_fd);
	free(printk);
}
DEFINE_CLEANUP(printk__delete, struct printk)

static void add_blocks(int prog_fd, struct blocks *blocks)
{
	u64 starts[MAX_FUNCTIONS] = { 0 };
	u32 sizes[MAX_FUNCTIONS] = { 0 };
	struct bpf_prog_info info = {
		.nr_jited_ksyms = MAX_FUNCTIONS,
		.jited_ksyms = (uintptr_t)starts,
		.nr_jited_func_lens = MAX_FUNCTIONS,
		.jited_func_lens = (uintptr_t)sizes,
	};
	u32 info_size = sizeof(info);

	if (prog_fd < 0 || bpf_obj_get_info_by_fd(prog_fd, &info, &info_size) < 0)
		return;
	for (size_t i = 0; i < MAX_FUNCTIONS && starts[i] && sizes[i]; i++) {
		for (u64 block = starts[i] >> BLOCK_BITS;
		     block <= (starts[i] + sizes[i] - 1) >> BLOCK_BITS; block++)
			array__add(blocks, block);
	}
}

/* Returns whether any program prints. */
static bool list_blocks(const struct bpf_loader *loader, struct blocks *blocks)
{
	bool prints = false;

	array__for_each(item, &loader->programs) {
		const struct program *program = *item;

		if (!code__calls(&program->code, BPF_FUNC_trace_printk) &&
		    !code__calls(&program->code, BPF_FUNC_trace_vprintk))
			continue;
		prints = true;
		add_blocks(bpf_program__fd(program->bpf), blocks);
		array__for_each(hook, &program->hooks) {
			add_blocks((*hook)->prog_fd, blocks);
			array__for_each(bundle, hook__bundles(*hook))
				add_blocks(bundle->prog_fd, blocks);
		}
	}
	return prints;
}

static void emit_lookup(struct insns *code, int map_fd)
{
	emit_map(code, R1, map_fd);
	emit_sum(code, R2, FP, KEY_AT);
	emit_call(code, BPF_FUNC_map_lookup_elem);
}

static void emit_program(const struct printk *printk, struct insns *code)
{
	struct label ours = { 0 }, leave = { 0 };

	emit_alu(code, BPF_MOV, R6, R1);
	emit_sum(code, R2, FP, FRAMES_AT);
	emit_const(code, R3, -FRAMES_AT);
	emit_const(code, R4, 0);
	emit_call(code, BPF_FUNC_get_stack);
	for (int at = FRAMES_AT; at < 0; at += 8) {
		emit_load(code, 8, R1, FP, at);
		emit_alu_imm(code, BPF_RSH, R1, BLOCK_BITS);
		emit_store(code, 8, FP, KEY_AT, R1);
		emit_lookup(code, printk->blocks_fd);
		emit_jump_if(code, BPF_JNE, R0, 0, &ours);
	}
	emit_return(code, 0);

	label__bind(&ours, code);
	emit_store_imm(code, 8, FP, KEY_AT, 0);
	emit_lookup(code, printk->text_fd);
	emit_jump_if(code, BPF_JEQ, R0, 0, &leave);
	emit_alu(code, BPF_MOV, R7, R0);
	emit_alu(code, BPF_MOV, R1, R7);
	emit_const(code, R2, MAX_TEXT);
	emit_load(code, 8, R3, R6, 0);
	emit_call(code, BPF_FUNC_probe_read_kernel_str);
	emit_jump_if(code, BPF_JGT, R0, MAX_TEXT, &leave);
	emit_alu(code, BPF_MOV, R5, R0);
	emit_alu(code, BPF_MOV, R4, R7);
	emit_const(code, R3, BPF_F_CURRENT_CPU);
	emit_map(code, R2, printk->output_fd);
	emit_alu(code, BPF_MOV, R1, R6);
	emit_call(code, BPF_FUNC_perf_event_output);
	label__bind(&leave, code);
	emit_return(code, 0);
}

static bool load(struct printk *printk, const struct blocks *blocks, u32 nr_cpus)
{
	__autoarray struct insns code = { 0 };
	const u8 present = 1;

	printk->blocks_fd = bpf_map_create(BPF_MAP_TYPE_HASH, "perf_bpf_code", sizeof(u64),
					   sizeof(present), blocks->nr, NULL);
	printk->text_fd = bpf_map_create(BPF_MAP_TYPE_PERCPU_ARRAY, "perf_bpf_text", sizeof(u32),
					 MAX_TEXT, 1, NULL);
	printk->output_fd = bpf_map_create(BPF_MAP_TYPE_PERF_EVENT_ARRAY, "perf_bpf_printk",
					   sizeof(u32), sizeof(int), nr_cpus, NULL);
	if (printk->blocks_fd < 0 || printk->text_fd < 0 || printk->output_fd < 0)
		return false;
	array__for_each(block, blocks) {
		if (bpf_map_update_elem(printk->blocks_fd, block, &present, 0) < 0)
			return false;
	}
	emit_program(printk, &code);
	printk->prog_fd = bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, "perf_bpf_printk", "GPL",
					code.v, code.nr, NULL);
	return printk->prog_fd >= 0;
}

struct error *printk__open(const struct bpf_loader *loader, struct evsel_list *evsels,
			   struct printk **out)
{
	__cleanup(printk__deletep) struct printk *printk = NULL;
	__autoarray struct blocks blocks = { 0 };
	struct sampling plain = *loader->defaults;
	struct evsel *evsel;

	if (!list_blocks(loader, &blocks))
		return NULL;
	if (!blocks.nr) {
		pr_warning(
			"the text of bpf_printk() is only in tracefs's trace_pipe: the JIT is off, or kernel.kptr_restrict hides its addresses");
		return NULL;
	}
	printk = xmalloc(sizeof(*printk));
	*printk = (struct printk){ -1, -1, -1, -1, -1, NULL };
	if (!load(printk, &blocks, loader->state.nr_cpus))
		return error__errno("cannot capture bpf_printk()");
	printk->evsel = evsel =
		evsel__new(BPF_LOADER_PRINTK_EVENT, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_BPF_OUTPUT);
	array__add(evsels, evsel);
	*out = take_ptr(printk);
	plain.call_graph = CALL_GRAPH_NONE;
	return sampling__apply(&plain, "", evsel);
}

struct error *printk__connect(struct printk *printk)
{
	if (!printk)
		return NULL;
	array__for_each(fd, &printk->evsel->fds) {
		if (bpf_map_update_elem(printk->output_fd, &fd->cpu, &fd->fd, 0) < 0)
			return error__errno("cannot capture bpf_printk()");
	}
	if (printk->link_fd < 0)
		printk->link_fd = bpf_raw_tracepoint_open("bpf_trace_printk", printk->prog_fd);
	return printk->link_fd < 0 ? error__errno("cannot capture bpf_printk()") : NULL;
}
