// SPDX-License-Identifier: GPL-2.0-only
#include "loader/codegen/wrapper.h"

#include "../lib/harness.h"
#include "../lib/made-up-probe.h"
#include "arch/regs.h"
#include "loader/asm/splice.h"
#include "loader/shared/format.h"
#include "loader/shared/span-store.h"

/* These descriptors are only passed to helpers. */
#define OUTPUT_FD 100
#define KEPT_FD 101
#define SLOT_SIZE 8192
#define NOT_RUN 0x5555

static const struct value_type s32_type = { .kind = VALUE_SIGNED, .size = 4 },
			       u64_type = { .kind = VALUE_UNSIGNED, .size = 8 };

/* What the wrapped program was called with, and what it is to return. */
struct dialogue {
	u64 err, args[PROLOGUE_MAX_ARGS];
	u64 verdict;
};

struct fixture {
	struct bpf_vm vm;
	struct state state;
	struct probe_event *probe;
	struct bundles bundles;
	struct by_name by_name;
	struct wrapping wrapping;
	int dialogue_fd;
	struct dialogue *dialogue;
};

#define FIXTURE(name, ...)                                       \
	__cleanup(fixture__release) struct fixture name = { 0 }; \
	fixture__init(&name, (struct hook_plan){ __VA_ARGS__ })

static void fixture__init(struct fixture *f, struct hook_plan plan)
{
	f->state = made_up_state(&f->vm);
	f->vm.cpu = 1;
	f->vm.pid = f->vm.tid = 42;
	f->dialogue_fd = bpf_vm__add_array(&f->vm, sizeof(*f->dialogue));
	f->dialogue = bpf_vm__array(&f->vm, f->dialogue_fd);
	if (plan.attach == ATTACH_TRACEFS)
		f->probe = made_up_probe__new();
	f->wrapping = (struct wrapping){
		.plan = plan,
		.state = &f->state,
		.env.probe = f->probe,
		.by_name = &f->by_name,
		.maps = { .output = OUTPUT_FD, .kept = KEPT_FD },
		.slot_size = SLOT_SIZE,
		.stack.program = 8,
	};
	f->wrapping.maps.slots =
		bpf_vm__add_array(&f->vm, MADE_UP_NR_CPUS * PROLOGUE_SLOTS_PER_CPU * SLOT_SIZE);
}

static void fixture__release(struct fixture *f)
{
	bundles__release(&f->bundles);
	probe_event__delete(f->probe);
	bpf_vm__release(&f->vm);
}

/* The program notes its arguments, and then spoils every register and its part of the stack. */
static void emit_program(const struct fixture *f, struct insns *code)
{
	emit_map_value(code, R0, f->dialogue_fd);
	for (int reg = R2; reg <= R5; reg++)
		emit_store(code, 8, R0, 8 * (reg - R2), reg);
	for (int reg = R1; reg <= R9; reg++)
		emit_const(code, reg, -1);
	emit_store(code, 8, FP, -8, R1);
	emit_load(code, 8, R0, R0, offsetof(struct dialogue, verdict));
	emit(code, INSN_EXIT, R0, R0, 0, 0);
}

/* One hit, at which the program returns VERDICT. Gives what the kernel is told. */
static u64 hit(struct fixture *f, u64 verdict)
{
	__autoarray struct insns prologue = { 0 };
	__autoarray struct insns epilogue = { 0 };
	CODE(program);
	CODE(whole);

	if (f->probe && !f->bundles.nr)
		bundles__make(&f->bundles, f->probe, 0, NULL);
	f->wrapping.bundle = f->bundles.v;
	*f->dialogue = (struct dialogue){ .err = NOT_RUN, .verdict = verdict };
	emit_program(f, &program.insns);
	wrapping__emit(&f->wrapping, &prologue, &epilogue);
	if (!EXPECT_OK(code__splice(&program, &prologue, &epilogue, &whole)))
		return UINT64_MAX;
	return bpf_vm__run(&f->vm, &whole.insns);
}

static bool has_run(const struct fixture *f)
{
	return f->dialogue->err != NOT_RUN;
}

#define EXPECT_COUNTS(f, nr_hits, nr_passed, nr_filtered)        \
	do {                                                     \
		struct counters sum = state__sum(&(f).state, 0); \
                                                                 \
		EXPECT_EQ(sum.hits, nr_hits);                    \
		EXPECT_EQ(sum.passed, nr_passed);                \
		EXPECT_EQ(sum.filtered, nr_filtered);            \
	} while (0)

static u64 output_at(const struct fixture *f, u32 offset, u32 size)
{
	u64 value = 0;

	if (EXPECT(offset + size <= f->vm.output.len))
		memcpy(&value, f->vm.output.data + offset, size);
	return value;
}

TEST(the_low_half_of_the_verdict_decides_on_the_kernels_sample)
{
	FIXTURE(f, .attach = ATTACH_TRACEFS, .emit = EMIT_KERNEL_SAMPLE);

	EXPECT_EQ(hit(&f, 0), 0);
	EXPECT_EQ(hit(&f, 2), 1);
	EXPECT_EQ(hit(&f, 1ULL << 32), 0);
	EXPECT_EQ(f.vm.output_fd, -1);
	EXPECT_COUNTS(f, 3, 1, 2);
}

TEST(a_closed_gate_keeps_the_program_from_running)
{
	static const struct {
		enum hook_attach attach;
		enum gate gate;
		u64 verdict;
	} cases[] = {
		{ ATTACH_TRACEFS, GATE_OFF, 0 },        { ATTACH_TRACEFS, GATE_MUTE, 0 },
		{ ATTACH_TRACEFS, GATE_ON_AT_EXEC, 0 }, { ATTACH_TRACEPOINT, GATE_OFF, 1 },
		{ ATTACH_TRACEPOINT, GATE_MUTE, 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		FIXTURE(f, .attach = cases[i].attach, .emit = EMIT_KERNEL_SAMPLE);

		test__context("case %zu", i);
		*state__gate(&f.state) = cases[i].gate;
		EXPECT_EQ(hit(&f, 1), cases[i].verdict);
		EXPECT(!has_run(&f));
		EXPECT_COUNTS(f, 0, 0, 0);
	}
}

TEST(a_hooks_own_gate_overrides_the_runs)
{
	FIXTURE(f, .attach = ATTACH_TRACEFS, .emit = EMIT_KERNEL_SAMPLE);

	state__set_own_gate(&f.state, 0, GATE_OFF);
	EXPECT_EQ(hit(&f, 1), 0);
	EXPECT(!has_run(&f));
}

TEST(a_sampling_event_has_no_gate)
{
	FIXTURE(f, .attach = ATTACH_SAMPLING_EVENT, .emit = EMIT_KERNEL_SAMPLE);

	*state__gate(&f.state) = GATE_OFF;
	EXPECT_EQ(hit(&f, 1), 1);
	EXPECT_COUNTS(f, 1, 1, 0);
}

TEST(only_the_targets_hits_are_counted)
{
	FIXTURE(f, .attach = ATTACH_TRACEPOINT, .emit = EMIT_KERNEL_SAMPLE);
	u8 *marks;

	f.wrapping.maps.marks = bpf_vm__add_array(&f.vm, SCOPE_NR_TIDS);
	f.wrapping.target =
		(struct target_test){ .by_cpu = true, .by_mark = true, .least_mark = SCOPE_NAMED };
	marks = bpf_vm__array(&f.vm, f.wrapping.maps.marks);

	/* The tracepoint's other users get the hits that are not the target's. */
	marks[f.vm.tid] = SCOPE_DESCENDANT;
	EXPECT_EQ(hit(&f, 0), 1);
	EXPECT(!has_run(&f));
	f.wrapping.target.runs_for_others = true;
	EXPECT_EQ(hit(&f, 0), 1);
	EXPECT(has_run(&f));
	EXPECT_COUNTS(f, 0, 0, 0);

	marks[f.vm.tid] = SCOPE_NAMED;
	EXPECT_EQ(hit(&f, 0), 0);
	state__block(&f.state, f.vm.cpu)->outside = 1;
	EXPECT_EQ(hit(&f, 0), 1);
	EXPECT_COUNTS(f, 1, 0, 1);
}

TEST(the_program_gets_its_arguments_and_the_error_flag)
{
	FIXTURE(f, .attach = ATTACH_TRACEFS, .emit = EMIT_KERNEL_SAMPLE);

	made_up_probe__add_arg(f.probe, "a", s32_type, 1);
	fetch__add_read(made_up_probe__add_arg(f.probe, "b", u64_type, 2), true, 0, 1);
	f.vm.memory[0] = 9;
	bpf_vm__set_reg(&f.vm, 1, 0xfffffffe);
	bpf_vm__set_reg(&f.vm, 2, VM_MEMORY_ADDR);
	hit(&f, 1);
	EXPECT_EQ(f.dialogue->err, 0);
	EXPECT_EQ(f.dialogue->args[0], -2);
	EXPECT_EQ(f.dialogue->args[1], 9);

	bpf_vm__set_reg(&f.vm, 2, 0);
	hit(&f, 1);
	EXPECT_EQ(f.dialogue->err, 1);
	EXPECT_EQ(f.dialogue->args[0], -2);
	EXPECT_EQ(f.dialogue->args[1], 0);
	EXPECT_EQ(state__sum(&f.state, 0).failed_reads, 1);
}

TEST(a_built_sample_has_every_argument_and_marks_those_not_read)
{
	FIXTURE(f, .attach = ATTACH_TRACEFS, .emit = EMIT_BUILT_SAMPLE, .owns_record = true);
	u32 text_at;

	made_up_probe__add_arg(f.probe, "a", s32_type, 1);
	made_up_probe__add_arg(f.probe, "s",
			       (struct value_type){ .kind = VALUE_USER_STRING, .size = 8 }, 2);
	fetch__add_read(made_up_probe__add_arg(f.probe, "early", u64_type, 1), true, 0, 8);
	fetch__add_read(made_up_probe__add_arg(f.probe, "late", u64_type, 2), true, 0, 1);
	fetch__add_read(made_up_probe__add_arg(f.probe, "bad", u64_type, 1), true, 0, 8);
	strcpy(f.vm.memory, "hello");
	bpf_vm__set_reg(&f.vm, arch__ip_reg(), 0x401000);
	bpf_vm__set_reg(&f.vm, 1, 7);
	bpf_vm__set_reg(&f.vm, 2, VM_MEMORY_ADDR);

	EXPECT_EQ(hit(&f, 0), 0);
	EXPECT_EQ(f.vm.output_fd, -1);
	/* More often than there are slots, since each hit must give its slot back. */
	for (int i = 0; i <= PROLOGUE_SLOTS_PER_CPU; i++)
		REQUIRE(EXPECT_EQ(hit(&f, 1), 0) && EXPECT_EQ(f.vm.output_fd, OUTPUT_FD));
	EXPECT_EQ(output_at(&f, FORMAT_ADDRESS_OFFSET, 8), 0x401000);
	EXPECT_EQ(output_at(&f, format__arg_offset(f.probe, 0), 4), 7);
	EXPECT_EQ(output_at(&f, format__arg_offset(f.probe, 3), 8), 'h');
	EXPECT_EQ(output_at(&f, format__arg_offset(f.probe, 5), 8), 1 << 2 | 1 << 4);
	text_at = output_at(&f, format__arg_offset(f.probe, 1), 2);
	REQUIRE(EXPECT_EQ(f.vm.output.len, text_at + sizeof("hello")));
	EXPECT_STR(f.vm.output.data + text_at, "hello");
	/* A hit counts once, however many of its reads fail. */
	EXPECT_EQ(state__sum(&f.state, 0).failed_reads, PROLOGUE_SLOTS_PER_CPU + 2);
}

TEST(a_copied_tracepoint_hides_nothing_from_others)
{
	FIXTURE(f, .attach = ATTACH_TRACEPOINT, .emit = EMIT_RECORD_COPY, .owns_record = true);
	struct tracepoint_link link = { .offset = 8 };
	const struct tracepoint_layout layout = { .fixed_size = 16, .links = { &link, 1, 1 } };

	f.wrapping.layout = &layout;
	f.vm.ctx[1] = 99ULL << 32 | 4 << 16 | 16; /* a field, and four bytes at offset 16 */
	memcpy(&f.vm.ctx[2], "abc", 4);
	EXPECT_EQ(hit(&f, 0), 1);
	EXPECT_EQ(f.vm.output_fd, -1);
	EXPECT_EQ(hit(&f, 1), 1);
	REQUIRE(EXPECT_EQ(f.vm.output.len, 20));
	EXPECT_EQ(output_at(&f, FORMAT_PID_OFFSET, 4), f.vm.tid);
	EXPECT_EQ(output_at(&f, 12, 4), 99);
	EXPECT_STR(f.vm.output.data + 16, "abc");
	EXPECT_COUNTS(f, 2, 1, 1);
}

TEST(a_table_makes_no_sample_and_only_kept_hits_reach_the_unwinder)
{
	FIXTURE(f, .attach = ATTACH_TRACEFS, .emit = EMIT_TABLE_ROW);

	EXPECT_EQ(hit(&f, 1), 0);
	EXPECT_EQ(f.vm.tail_call_fd, -1);
	f.wrapping.plan.emit = EMIT_KERNEL_SAMPLE;
	f.wrapping.plan.joins = JOIN_STACK;
	hit(&f, 0);
	EXPECT_EQ(f.vm.tail_call_fd, -1);
	hit(&f, 1);
	EXPECT_EQ(f.vm.tail_call_fd, KEPT_FD);
	EXPECT_EQ(f.vm.output_fd, -1);
}

static void enter(struct fixture *f, u64 sp, u64 arg, u64 time_ns)
{
	__cleanup(bundles__release) struct bundles bundles = { 0 };
	__autoarray struct insns code = { 0 };
	struct wrapping entry = f->wrapping;

	bundles__make(&bundles, f->probe->entry, 0, NULL);
	entry.plan = hook_plan__of_entry(&f->wrapping.plan);
	entry.env = (struct fetch_env){ .probe = f->probe->entry };
	entry.bundle = bundles.v;
	wrapping__emit_entry(&entry, &code);
	bpf_vm__set_reg(&f->vm, arch__sp_reg(), sp);
	bpf_vm__set_reg(&f->vm, 1, arg);
	f->vm.time_ns = time_ns;
	EXPECT_EQ(bpf_vm__run(&f->vm, &code), 0);
}

static void leave(struct fixture *f, u64 sp_at_entry, u64 time_ns)
{
	bpf_vm__set_reg(&f->vm, arch__sp_reg(), sp_at_entry + arch__return_pop_size());
	bpf_vm__set_reg(&f->vm, 1, 0);
	f->vm.time_ns = time_ns;
	hit(f, 1);
}

TEST(nested_returns_find_their_own_calls)
{
	FIXTURE(f, .attach = ATTACH_TRACEFS, .emit = EMIT_KERNEL_SAMPLE, .joins = JOIN_CALL);
	struct span_store calls;
	u32 size;

	f.probe->is_retprobe = f.wrapping.env.is_retprobe = true;
	f.probe->entry = made_up_probe__new();
	made_up_probe__add_arg(f.probe->entry, "n", u64_type, 1);
	made_up_probe__add_arg(f.probe, "n", u64_type, 0)->ops.v[0].code = FETCH_SAVED;
	made_up_probe__add_arg(f.probe, "duration", u64_type, 0)->ops.v[0].code = FETCH_DURATION;
	calls = (struct span_store){
		SPAN_CALL, f.probe->entry, sizeof(struct call_key), 8, -1, -1
	};
	size = span_store__record_size(&calls);
	calls.fd = bpf_vm__add_hash(&f.vm, calls.key_size, size, calls.max_open);
	calls.blank_fd = bpf_vm__add_array(&f.vm, size + sizeof(u64));
	f.wrapping.stores[SPAN_CALL] = &calls;
	/* So the first call is the last to be resident. */
	*(u64 *)((char *)bpf_vm__array(&f.vm, calls.blank_fd) + size) = SPAN_MAX_RESIDENT - 1;

	enter(&f, 0x8000, 11, 1000);
	enter(&f, 0x7000, 22, 1100);
	leave(&f, 0x7000, 1130);
	EXPECT_EQ(f.dialogue->args[0], 22);
	EXPECT_EQ(f.dialogue->args[1], 30);
	leave(&f, 0x8000, 1500);
	EXPECT_EQ(f.dialogue->err, 0);
	EXPECT_EQ(f.dialogue->args[0], 11);
	EXPECT_EQ(f.dialogue->args[1], 500);
	EXPECT_EQ(f.vm.maps[calls.fd].entries.nr, 1);

	leave(&f, 0x8000, 1600);
	EXPECT_EQ(f.dialogue->err, 1);
	EXPECT_EQ(state__sum(&f.state, 0).unmatched, 1);
}
