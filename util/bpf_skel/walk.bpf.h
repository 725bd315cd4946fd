/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BPF_SKEL_WALK_BPF_H
#define PERF_BPF_BPF_SKEL_WALK_BPF_H

/* BPF's side of bpf_skel/unwind-walk.h: walks the current task's stack as far as the tables go. */

#include "bpf_skel/mappings.bpf.h"
#include "bpf_skel/runtimes.h"
#include "bpf_skel/unwind-walk.h"
#include "unwind-task.bpf.h"

#define RULE_CACHE_BITS 10
#define NR_RECENT_MAPPINGS 4
#define WINDOW_SIZE 512ULL
#define NO_WINDOW 1
#define MAX_CHAINED_KRETPROBES 4

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, 16384);
	__type(key, struct file_key);
	__type(value, struct file_value);
} files SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, 131072);
	__type(key, __u32);
	__type(value, struct unwind_node);
} nodes SEC(".maps");

/* Frames are the addresses that perf.data wants, and never offsets in files. */
const volatile int want_addresses;
const volatile __u64 signature_bits;

struct task_walk {
	struct stack_record record;
	__u64 frames[STACK_MAX_FRAMES];

	unwind_regs_t regs; /* too large for the stack on some machines */
	struct unwind_cursor cursor;
	struct stack_key hash; /* of the frames so far */
	__u64 window_addr, window[WINDOW_SIZE / 8];
	__u64 reads_kernel; /* only for the step in find_kernel_caller() */
	__u64 is_taken;
	__u64 trampoline;
	struct mapping mapping;
	__u32 has_missing, next_recent;
	__u32 kernel_is_unsure; /* whether the kernel's leaf has its caller */
	struct code_range code, recent[NR_RECENT_MAPPINGS];
	/* Kept from walk to walk. A file's number is never used again, so nothing goes stale. */
	struct {
		__u64 frame;
		struct unwind_rule rule;
	} cache[1 << RULE_CACHE_BITS];
};

static __always_inline int read_memory(const struct task_walk *walk, void *to, __u32 size,
				       __u64 addr)
{
	if (UNWIND_HAS_LINK_REG && walk->reads_kernel)
		return !bpf_probe_read_kernel(to, size, (void *)addr);
	return !bpf_probe_read_user(to, size, (void *)addr);
}

/* A read costs much the same for a word as for a window, which serves several frames. */
__noinline int move_window(struct task_walk *walk, __u64 addr)
{
	if (!walk)
		return 0;
	walk->window_addr = addr & ~(WINDOW_SIZE - 1);
	if (read_memory(walk, walk->window, WINDOW_SIZE, walk->window_addr))
		return 1;
	walk->window_addr = NO_WINDOW;
	return 0;
}

UNWIND_INLINE int unwind_read(void *memory, __u64 addr, __u64 *word)
{
	struct task_walk *walk = memory;

	if (addr & 7)
		return !bpf_probe_read_user(word, sizeof(*word), (void *)addr);
	if ((addr & ~(WINDOW_SIZE - 1)) != walk->window_addr && !move_window(walk, addr))
		return 0;
	*word = walk->window[addr / 8 % (WINDOW_SIZE / 8)];
	return 1;
}

static __always_inline void mix(struct stack_key *key, __u64 word)
{
	__u64 a = (key->a ^ word) * 0x9e3779b97f4a7c15ULL;
	__u64 b = (key->b + word) * 0xc2b2ae3d27d4eb4fULL;

	key->a = (a ^ a >> 32) + b;
	key->b = b ^ b >> 29;
}

/* Sets walk->code. If it cannot, returns the flag that the walk ends with. */
__noinline int find_code(struct task_walk *walk, __u64 addr)
{
	struct file_value *file;
	struct file_key key;

	if (!walk)
		return STACK_CUT;
	for (int i = 0; i < NR_RECENT_MAPPINGS; i++) {
		if (addr >= walk->recent[i].start && addr < walk->recent[i].end) {
			walk->code = walk->recent[i];
			return 0;
		}
	}
	switch (find_mapping(addr, &walk->mapping)) {
	case MAPPING_UNSURE:
		return STACK_UNFINISHED;
	case MAPPING_ANONYMOUS_CODE:
		walk->code.file = (struct file_value){ 0 };
		break;
	case MAPPING_FILE_CODE:
		/* Older verifiers take a map's key only from the stack. */
		key = walk->mapping.key;
		file = bpf_map_lookup_elem(&files, &key);
		if (!file) {
			walk->has_missing = 1;
			return STACK_UNFINISHED;
		}
		walk->code.file = *file;
		break;
	default:
		return STACK_CUT;
	}
	walk->code.start = walk->mapping.start;
	walk->code.end = walk->mapping.end;
	walk->code.file_off = walk->mapping.file_off;
	walk->recent[walk->next_recent++ % NR_RECENT_MAPPINGS] = walk->code;
	return 0;
}

__noinline int find_rule(__u32 number, __u32 depth, __u32 file_off, struct unwind_rule *rule)
{
	if (!rule)
		return 0;
	*rule = (struct unwind_rule){ 0 };
	for (__u32 level = 0; level < UNWIND_MAX_DEPTH && level < depth; level++) {
		__u32 key = number;
		const struct unwind_node *node = bpf_map_lookup_elem(&nodes, &key);

		if (!node) {
			rule->kind = UNWIND_UNSUPPORTED;
			return 0;
		}
		*rule = node->rule[unwind_node__search(node, file_off)];
		number = rule->offset;
	}
	return 0;
}

static __always_inline struct uprobe_task *current_utask(void)
{
	struct task_struct *task = (void *)bpf_get_current_task();

	return bpf_core_field_exists(task->utask) ? BPF_CORE_READ(task, utask) : NULL;
}

static __always_inline struct return_instance *pending_returns(void)
{
	struct uprobe_task *utask = current_utask();

	if (!bpf_core_field_exists(utask->return_instances))
		return NULL;
	return BPF_CORE_READ(utask, return_instances);
}

/* The return address that a uretprobe took from the function that the cursor has left; or 0. */
__noinline long find_replaced_return(const struct task_walk *walk)
{
	struct return_instance *pending = pending_returns();

	for (int i = 0; walk && i < STACK_MAX_URETPROBES && pending; i++) {
		if (uretprobe_returns_to(&walk->cursor, BPF_CORE_READ(pending, stack)))
			return (long)BPF_CORE_READ(pending, orig_ret_vaddr);
		pending = BPF_CORE_READ(pending, next);
	}
	return 0;
}

/* A task in the uprobes' page runs a displaced instruction, or returns through the trampoline. */
static __always_inline void leave_uprobe_page(struct task_walk *walk)
{
	struct unwind_cursor *cursor = &walk->cursor;
	struct uprobe_task *utask = current_utask();
	struct return_instance *pending = pending_returns();

	if (!bpf_core_field_exists(utask->vaddr))
		return;
	if (cursor->ip - walk->trampoline >= UPROBE_TRAMPOLINE_SIZE) {
		if (BPF_CORE_READ(utask, active_uprobe))
			cursor->ip += BPF_CORE_READ(utask, vaddr) - BPF_CORE_READ(utask, xol_vaddr);
	} else if (pending) {
		__u64 sp = uretprobe_exit_sp(BPF_CORE_READ(pending, stack));

		/* Otherwise the kernel has already handled this return. */
		if (sp - cursor->reg[UNWIND_SP] > UPROBE_TRAMPOLINE_PUSHES)
			return;
		cursor->ip = BPF_CORE_READ(pending, orig_ret_vaddr);
		cursor->reg[UNWIND_SP] = sp;
	}
}

__noinline int step_cursor(struct task_walk *walk, struct unwind_rule *rule)
{
	return walk && rule ? unwind_step(&walk->cursor, *rule, walk) : UNWIND_CUT;
}

static __always_inline void add_word(struct task_walk *walk, __u64 word)
{
	__u64 index = (__u64)walk->record.nr_kernel + walk->record.nr_user;

	if (index < STACK_MAX_FRAMES) {
		walk->frames[index] = word;
		walk->record.nr_user++;
		mix(&walk->hash, word);
	}
}

/* For the frames of runtimes. */
UNWIND_INLINE void add_frame(struct task_walk *walk, struct frame frame)
{
	if (walk->record.nr_user + frame__nr_words(frame) > UNWIND_MAX_FRAMES)
		return;
	walk->record.flags |= STACK_OF_PROCESS;
	add_word(walk, frame.word);
	if (frame__nr_words(frame) > 1)
		add_word(walk, frame.detail);
}

/* The header of each runtime in bpf_skel/runtimes.h is included here. */

#define CALL_RUNTIME(name)                             \
	if (walk->code.file.runtime == RUNTIME_##name) \
		name##_frames(walk, frame);

UNWIND_INLINE void walk_add_frame(void *arg, struct frame frame)
{
	struct task_walk *walk = arg;

	add_word(walk, want_addresses ? walk->cursor.ip : frame.word);
	STACK_RUNTIMES(CALL_RUNTIME)
}

UNWIND_INLINE int walk_find_code(void *walk, __u64 addr)
{
	return find_code(walk, addr);
}

UNWIND_INLINE struct unwind_rule walk_find_rule(void *arg, struct frame frame)
{
	__u64 slot = frame.word * 0x9e3779b97f4a7c15ULL >> (64 - RULE_CACHE_BITS);
	struct task_walk *walk = arg;

	if (walk->cache[slot].frame != frame.word) {
		find_rule(walk->code.file.root, walk->code.file.depth, frame__value(frame),
			  &walk->cache[slot].rule);
		walk->cache[slot].frame = frame.word;
	}
	return walk->cache[slot].rule;
}

UNWIND_INLINE enum unwind_result walk_step(void *arg, struct unwind_rule rule)
{
	struct task_walk *walk = arg;
	enum unwind_result result = step_cursor(walk, &rule);

	if (result == UNWIND_MORE && walk->cursor.ip == walk->trampoline)
		walk->cursor.ip = find_replaced_return(walk);
	return result;
}

__noinline int walk_frame(struct task_walk *walk)
{
	return !walk || walk_one_frame(walk, &walk->record, &walk->cursor, &walk->code);
}

static long walk_next(__u32 index __attribute__((unused)), struct task_walk **walk)
{
	int done = walk_frame(*walk);

	/* The verifier must see that this is 0 or 1. clang 19 knows it, and would drop the test. */
	barrier_var(done);
	return done ? 1 : 0;
}

/*
 * ADDR is in the link register of a function whose frame pointer is still FP, its caller's. If a
 * kretprobe has replaced it, returns the real one. A tail call can put a second probe on top.
 */
static __always_inline __u64 undo_kretprobes(__u64 addr, __u64 fp)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	struct kretprobe_instance *pending = NULL;
	struct llist_node *node;

	if (!bpf_core_field_exists(task->kretprobe_instances) ||
	    !bpf_core_field_exists(pending->fp))
		return addr;
	node = BPF_CORE_READ(task, kretprobe_instances.first);
	for (int i = 0; i < MAX_CHAINED_KRETPROBES && node; i++) {
		pending = (void *)node - bpf_core_field_offset(pending->llist);
		if ((__u64)BPF_CORE_READ(pending, fp) != fp)
			break;
		addr = (__u64)BPF_CORE_READ(pending, ret_addr);
		node = BPF_CORE_READ(node, next);
	}
	return addr;
}

/* Takes one step in the kernel, and returns the caller if it is in the link register; or 0. */
__noinline long step_in_kernel(struct task_walk *walk)
{
	struct unwind_rule rule = { .kind = UNWIND_NO_RULE };
	__u64 sp;
	int result;

	if (!walk)
		return 0;
	sp = walk->cursor.reg[UNWIND_SP];
	walk->cursor.signature_bits = signature_bits;
	walk->window_addr = NO_WINDOW;
	walk->reads_kernel = 1;
	result = step_cursor(walk, &rule);
	walk->reads_kernel = 0;
	walk->kernel_is_unsure = walk->cursor.may_have_skipped;
	if (result != UNWIND_MORE || walk->cursor.reg[UNWIND_SP] != sp)
		return 0;
	return (long)(undo_kretprobes(walk->cursor.ip, walk->cursor.reg[UNWIND_FP]) |
		      signature_bits);
}

/*
 * A kernel that follows frame records skips the caller of a function that has none, as at a kprobe
 * on an entry. Returns that caller, or 0. REGS are those of the kernel's leaf, or NULL.
 */
static __always_inline __u64 find_kernel_caller(struct task_walk *walk, const unwind_regs_t *regs)
{
	walk->kernel_is_unsure = 0;
	if (!regs || unwind_is_user_mode(regs) ||
	    !unwind_cursor__start_in_kernel(&walk->cursor, regs))
		return 0;
	return step_in_kernel(walk);
}

/* Returns 0 if the task has no user stack: a kernel thread, or one deep in exec or exit. */
__noinline int walk_begin(struct task_walk *walk)
{
	struct task_struct *task = bpf_get_current_task_btf();
	const void *saved = (void *)bpf_task_pt_regs(task);
	struct mm_struct *mm = task->mm;
	struct unwind_cursor *cursor;

	if (!walk || !mm || (task->flags & PF_KTHREAD) || !mm->start_code)
		return 0;
	/* Every entry from user mode, an NMI too, leaves the registers here. */
	if (bpf_probe_read_kernel(&walk->regs, sizeof(walk->regs), saved))
		return 0;
	cursor = &walk->cursor;
	unwind_cursor__start(cursor, &walk->regs);
	cursor->signature_bits = signature_bits;
	if (!cursor->ip)
		return 0;

	walk->window_addr = NO_WINDOW;
	walk->has_missing = 0;
	walk->code.end = 0;
	for (int i = 0; i < NR_RECENT_MAPPINGS; i++)
		walk->recent[i].end = 0;
	walk->trampoline = 0;
	if (bpf_core_field_exists(mm->uprobes_state.xol_area)) {
		struct xol_area *area = mm->uprobes_state.xol_area;

		if (area)
			walk->trampoline = area->vaddr;
	}
	if (walk->trampoline && cursor->ip - walk->trampoline < 1ULL << page_shift)
		leave_uprobe_page(walk);
	return 1;
}

/* Appends the user frames to the kernel's, and sets the record's flags. */
static __always_inline void walk_user_stack(struct task_walk *walk)
{
	struct task_struct *task = (void *)bpf_get_current_task();

	walk->record.nr_user = 0;
	if (walk_begin(walk))
		bpf_loop(UNWIND_MAX_FRAMES + 1, walk_next, &walk, 0);
	/* At the very end of exec, the registers are still the old program's. */
	if (!walk->record.nr_user && BPF_CORE_READ_BITFIELD_PROBED(task, in_execve))
		walk->record.flags &= ~STACK_CUT;
	/* The rest of the walk passes the doubt on. */
	if (walk->record.flags & STACK_UNFINISHED)
		walk->cursor.may_have_skipped |= walk->kernel_is_unsure;
	else if (walk->kernel_is_unsure && !(walk->record.flags & STACK_CUT))
		walk->record.flags |= STACK_CUT | STACK_UNSURE;
}

#endif
