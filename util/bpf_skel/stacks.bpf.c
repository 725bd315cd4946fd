// SPDX-License-Identifier: GPL-2.0-only
/*
 * Counts stacks. A stack is sent to user space once, when it is first seen; after that its
 * samples only add to a count under its hash. If the map of counts is full, each sample is sent.
 */
#include <linux/bpf_perf_event.h>
#include <linux/perf_event.h>

#include "bpf_skel/stack-id.h"
#include "bpf_skel/task.bpf.h"
#include "bpf_skel/walk.bpf.h"

char _license[] SEC("license") = "GPL";

/*
 * User space sets the sizes of these. In an NMI the kernel only tries a ring's lock, so a record
 * that finds one taken goes to the next. The spare rings exist only if spare_size is set.
 */
struct records {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} records SEC(".maps"), spare_1 SEC(".maps"), spare_2 SEC(".maps"), spare_3 SEC(".maps");

struct counts {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, 1);
	__type(key, struct stack_key);
	__type(value, struct stack_count);
} even_counts SEC(".maps"), odd_counts SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct blocked_thread);
} blocked SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct task_walk);
} walks SEC(".maps");

/* For a CPU whose own walks are all held by threads that were preempted. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct task_walk);
} shared_walks SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct stack_stats);
} stats SEC(".maps");

const volatile struct stack_key seed;
const volatile __u64 ring_size, spare_size;
const volatile int weighs_periods;
/* A key then has only its first word, which is the stack's ID. */
const volatile int gives_ids;
const volatile int omits_labels;

/* User space empties one map of counts while the other fills. */
__u32 epoch;

__u64 own_pid_namespace;
__u32 own_pid_level;
struct file_key identified;

/*
 * Run by user space on a mapping of its own, to learn a file's key. stat() cannot tell: overlayfs
 * and btrfs show other numbers than those of the inode that is mapped.
 */
SEC("raw_tp")
int identify(struct bpf_raw_tracepoint_args *ctx)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	struct mapping map = { 0 };
	struct upid *upid;

	own_pid_level = BPF_CORE_READ(pid, level);
	upid = upid_at(pid, own_pid_level);
	own_pid_namespace = (__u64)BPF_CORE_READ(upid, ns);
	if (find_mapping(ctx->args[0], &map) < MAPPING_DATA)
		return STACK_IDENTIFY_FAILED;
	identified = map.key;
	return 0;
}

static __always_inline __u32 number_for_us(struct pid *pid)
{
	struct upid *ours = upid_at(pid, own_pid_level);

	if (BPF_CORE_READ(pid, level) < own_pid_level ||
	    (__u64)BPF_CORE_READ(ours, ns) != own_pid_namespace)
		return 0;
	return BPF_CORE_READ(ours, nr);
}

/* Sets the task and the time. */
__noinline int stamp(struct stack_record *record)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	struct pid *process = BPF_CORE_READ(task, group_leader, thread_pid);
	struct upid *inner = upid_at(process, BPF_CORE_READ(process, level));

	if (!record)
		return 0;
	record->time_ns = bpf_ktime_get_ns();
	record->inner_pid = BPF_CORE_READ(inner, nr);
	record->pid = number_for_us(process);
	record->tid = number_for_us(BPF_CORE_READ(task, thread_pid));
	return 0;
}

static long mix_frame(__u64 index, struct task_walk **walk)
{
	if (index >= STACK_MAX_FRAMES)
		return 1;
	mix(&(*walk)->hash, (*walk)->frames[index]);
	return 0;
}

static __always_inline __u64 nr_frames(const struct task_walk *walk)
{
	__u64 nr = (__u64)walk->record.nr_kernel + walk->record.nr_user;

	barrier_var(nr);
	return nr < STACK_MAX_FRAMES ? nr : STACK_MAX_FRAMES;
}

__noinline int set_key(struct task_walk *walk)
{
	struct stack_record *record;

	if (!walk)
		return 0;
	record = &walk->record;
	record->key = walk->hash;
	for (__u32 i = 0; i < sizeof(record->labels) / 8; i++)
		mix(&record->key, ((__u64 *)&record->labels)[i]);
	mix(&record->key, record->flags);
	/* An address means something in one process only, and no two copies are the same stack. */
	if (record->flags & (STACK_OF_PROCESS | STACK_UNFINISHED))
		mix(&record->key, bpf_get_current_pid_tgid() >> 32);
	if (record->flags & STACK_UNFINISHED) {
		mix(&record->key, (__u64)bpf_get_smp_processor_id() << 32 | bpf_get_prandom_u32());
		mix(&record->key, bpf_ktime_get_ns());
	}
	if (gives_ids) {
		record->key.a += record->key.a == STACK_ID_LOST;
		record->key.b = 0;
	}
	return 0;
}

static __always_inline void list_replaced_returns(struct stack_copy *copy)
{
	struct return_instance *pending = pending_returns();

	for (int i = 0; i < STACK_MAX_URETPROBES; i++) {
		/* A read through NULL gives the zero that ends the list. */
		copy->returns[i].entry_sp = BPF_CORE_READ(pending, stack);
		copy->returns[i].addr = BPF_CORE_READ(pending, orig_ret_vaddr);
		if (!pending)
			break;
		pending = BPF_CORE_READ(pending, next);
	}
}

/* Pages are read one by one, as a large frame may have some that were never touched. */
static __always_inline void fill_copy(struct bpf_dynptr *record, struct stack_copy *copy,
				      struct task_walk *walk)
{
	bpf_probe_read_kernel(&copy->record, sizeof(copy->record), &walk->record);
	bpf_probe_read_kernel(&copy->cursor, sizeof(copy->cursor), &walk->cursor);
	copy->missing = walk->mapping.key;
	copy->has_missing = walk->has_missing;
	for (__u32 i = 0; i < STACK_COPY_MAX_PAGES; i++) {
		__u64 offset = i * STACK_COPY_PAGE;
		void *page = bpf_dynptr_data(record, sizeof(*copy) + offset, STACK_COPY_PAGE);

		if (!page || offset >= copy->stack_size)
			break;
		copy->page_errors[i] = bpf_probe_read_user(page, STACK_COPY_PAGE,
							   (void *)copy->stack_addr + offset);
	}
	copy->trampoline = walk->trampoline;
	if (walk->trampoline)
		list_replaced_returns(copy);
}

/*
 * Copies of stacks are large, so they may fill only three quarters of a ring. The rest is kept for
 * finished stacks.
 */
static __always_inline int takes_copies(void *ring, __u64 size)
{
	return bpf_ringbuf_query(ring, BPF_RB_AVAIL_DATA) <= size / 4 * 3;
}

__noinline int send_copy(struct task_walk *walk)
{
	__u64 start, size = STACK_COPY_MAX, total;
	struct mapping stack = { 0 };
	struct bpf_dynptr record;
	struct stack_copy *copy;

	if (!walk || !takes_copies(&records, ring_size))
		return 0;
	start = (walk->cursor.reg[UNWIND_SP] - UNWIND_RED_ZONE) & ~(STACK_COPY_PAGE - 1);
	if (find_mapping(walk->cursor.reg[UNWIND_SP], &stack) >= MAPPING_DATA &&
	    stack.end - start < size)
		size = stack.end - start;
	total = sizeof(*copy) + size + nr_frames(walk) * 8;
	if (bpf_ringbuf_reserve_dynptr(&records, total, 0, &record) && spare_size &&
	    takes_copies(&spare_1, spare_size)) {
		bpf_ringbuf_discard_dynptr(&record, 0);
		bpf_ringbuf_reserve_dynptr(&spare_1, total, 0, &record);
	}
	copy = bpf_dynptr_data(&record, 0, sizeof(*copy));
	if (!copy) {
		bpf_ringbuf_discard_dynptr(&record, 0);
		return 0;
	}
	copy->stack_addr = start;
	copy->stack_size = size;
	fill_copy(&record, copy, walk);
	bpf_dynptr_write(&record, sizeof(*copy) + size, walk->frames, nr_frames(walk) * 8, 0);
	bpf_ringbuf_submit_dynptr(&record, BPF_RB_FORCE_WAKEUP);
	return 1;
}

/* User space polls every few milliseconds anyway, so it is woken only when the ring fills. */
static __always_inline int send_to(void *ring, __u64 room, void *record, __u64 size)
{
	int hurry = bpf_ringbuf_query(ring, BPF_RB_AVAIL_DATA) > room / 8;

	return !bpf_ringbuf_output(ring, record, size,
				   hurry ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
}

static __always_inline int send(void *record, __u64 size)
{
	return send_to(&records, ring_size, record, size) ||
	       (spare_size && (send_to(&spare_3, spare_size, record, size) ||
			       send_to(&spare_2, spare_size, record, size) ||
			       send_to(&spare_1, spare_size, record, size)));
}

static __always_inline void *counts_of(__u32 number)
{
	return number & 1 ? (void *)&odd_counts : (void *)&even_counts;
}

/* Returns 0 if the stack could be neither counted nor sent. */
__noinline int count_stack(struct task_walk *walk)
{
	struct stack_count *count, zero = { 0 };
	struct stack_record *record;
	struct stack_key key;

	if (!walk)
		return 0;
	record = &walk->record;
	record->epoch = *(volatile __u32 *)&epoch;
	if (record->flags & STACK_UNFINISHED) {
		stamp(record);
		set_key(walk);
		if (send_copy(walk))
			return 1;
		record->flags ^= STACK_UNFINISHED | STACK_CUT | STACK_NO_ROOM;
	}
	set_key(walk);
	key = record->key;
	count = bpf_map_lookup_elem(counts_of(record->epoch), &key);
	if (count) {
		__sync_fetch_and_add(&count->weight, record->weight);
		__sync_fetch_and_add(&count->samples, 1);
		return 1;
	}
	stamp(record);
	if (!send(record, sizeof(*record) + nr_frames(walk) * 8))
		return 0;
	bpf_map_update_elem(counts_of(record->epoch), &key, &zero, BPF_NOEXIST);
	return 1;
}

static __always_inline void fill_labels(struct stack_labels *labels)
{
	bpf_get_current_comm(labels->comm, sizeof(labels->comm));
}

/* Returns the size of the frames. CALLER is from find_kernel_caller(). */
static __always_inline long take_kernel_stack(struct task_walk *walk, void *ctx, __u64 caller)
{
	__u64 *frames = caller ? walk->frames + 1 : walk->frames;
	long size = bpf_get_stack(ctx, frames, STACK_MAX_KERNEL_FRAMES * 8, 0);

	/*
	 * A precise event's stack is its sample's call chain, which starts with
	 * PERF_CONTEXT_KERNEL.
	 */
	if (size > 0 && frames[0] == PERF_CONTEXT_KERNEL)
		size = bpf_get_stack(ctx, frames, STACK_MAX_KERNEL_FRAMES * 8, 1);
	if (size <= 0 || !caller)
		return size;
	walk->frames[0] = walk->frames[1];
	walk->frames[1] = caller;
	return size < STACK_MAX_KERNEL_FRAMES * 8 ? size + 8 : size;
}

/* REGS are those in CTX. A tracepoint has none. */
static __always_inline void take_stack(struct task_walk *walk, void *ctx, const unwind_regs_t *regs,
				       __u64 weight)
{
	__u64 caller = find_kernel_caller(walk, regs);
	long size = regs && unwind_is_user_mode(regs) ? 0 : take_kernel_stack(walk, ctx, caller);
	struct task_walk *hashed = walk;

	walk->record.nr_kernel = size > 0 ? (__u64)size / 8 : 0;
	walk->hash.a = seed.a;
	walk->hash.b = seed.b;
	if (size > 0)
		bpf_loop(walk->record.nr_kernel, mix_frame, &hashed, 0);
	walk->record.flags = 0;
	walk->record.weight = weight;
	if (!omits_labels)
		fill_labels(&walk->record.labels);
	walk_user_stack(walk);
}

/* Nothing else runs on a CPU while a perf_event program does, so these need only one walk. */
static __always_inline struct task_walk *take_sample(struct bpf_perf_event_data *ctx, __u64 weight)
{
	__u32 zero = 0;
	struct task_walk *walk = bpf_map_lookup_elem(&walks, &zero);

	if (walk)
		take_stack(walk, ctx, (void *)&ctx->regs, weight);
	return walk;
}

static __always_inline struct task_walk *try_walk(void *map, __u32 index)
{
	struct task_walk *walk = bpf_map_lookup_elem(map, &index);

	return walk && !__sync_lock_test_and_set(&walk->is_taken, 1) ? walk : NULL;
}

static long try_shared_walk(__u32 index, __u32 *taken)
{
	if (!try_walk(&shared_walks, index))
		return 0;
	*taken = index;
	return 1;
}

/* Returns its index, or STACK_SHARED_WALKS if all are taken. */
__noinline int take_shared_walk(void)
{
	__u32 taken = STACK_SHARED_WALKS;

	bpf_loop(STACK_SHARED_WALKS, try_shared_walk, &taken, 0);
	return (int)taken;
}

/* A uprobe's program can be preempted or interrupted, so each CPU has several walks. */
static __always_inline struct task_walk *take_walk(void)
{
	__u32 shared;

	for (__u32 i = 0; i < STACK_WALKS_PER_CPU; i++) {
		struct task_walk *walk = try_walk(&walks, i);

		if (walk)
			return walk;
	}
	shared = take_shared_walk();
	return bpf_map_lookup_elem(&shared_walks, &shared);
}

/* It is atomic, since the next to take a shared walk may be another CPU. WALK may be NULL. */
static __always_inline void give_back(struct task_walk *walk)
{
	if (walk)
		__sync_lock_test_and_set(&walk->is_taken, 0);
}

/* Starts every program that can run on a uprobe: see emit_use_task_stack() in loader/asm/insn.h. */
static __always_inline void use_task_stack(void)
{
	asm volatile("r0 = 0; if r0 == 0 goto +1; call %0" : : "i"(BPF_FUNC_tail_call) : "r0");
}

static __always_inline void account(__u64 samples, int is_whole, __u64 lost)
{
	__u32 zero = 0;
	struct stack_stats *totals = bpf_map_lookup_elem(&stats, &zero);

	if (totals) {
		__sync_fetch_and_add(is_whole ? &totals->whole : &totals->others, samples);
		if (lost)
			__sync_fetch_and_add(&totals->lost, lost);
	}
}

/* WALK may be NULL. Returns 0 if the stack is lost. */
static __always_inline int count_sample(struct task_walk *walk)
{
	if (!walk || !count_stack(walk)) {
		account(1, 0, 1);
		return 0;
	}
	account(1, stack_record__is_whole(&walk->record), 0);
	return 1;
}

SEC("perf_event")
int on_sample(struct bpf_perf_event_data *ctx)
{
	count_sample(take_sample(ctx, weighs_periods ? ctx->sample_period : 1));
	return 0;
}

/* Runs on the context-switches event, which limits it to the target. */
SEC("perf_event")
int on_switch_out(struct bpf_perf_event_data *ctx)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct blocked_thread thread;
	__u32 tid = task->pid;
	struct task_walk *walk;

	/* Neither a thread that was preempted nor one that has ended waits for anything. */
	if (!task->__state || task->__state & TASK_DEAD)
		return 0;
	thread.since_ns = bpf_ktime_get_ns();
	walk = take_sample(ctx, 0);
	if (!walk || !count_stack(walk)) {
		account(1, 0, 1);
		return 0;
	}
	thread.key = walk->record.key;
	account(1, 0, bpf_map_update_elem(&blocked, &tid, &thread, BPF_ANY) != 0);
	return 0;
}

SEC("tp_btf/sched_switch")
int on_switch_in(__u64 *ctx)
{
	const struct task_struct *next = (void *)ctx[2];
	__u32 tid = next->pid;
	const struct blocked_thread *thread = bpf_map_lookup_elem(&blocked, &tid);
	struct stack_record record = { .flags = STACK_WEIGHT_ONLY };
	struct stack_count *count;
	__u64 now_ns;

	if (!thread)
		return 0;
	now_ns = bpf_ktime_get_ns();
	record.key = thread->key;
	record.time_ns = now_ns;
	record.weight = now_ns > thread->since_ns ? now_ns - thread->since_ns : 0;
	record.epoch = *(volatile __u32 *)&epoch;
	bpf_map_delete_elem(&blocked, &tid);

	count = bpf_map_lookup_elem(counts_of(record.epoch), &record.key);
	if (count)
		__sync_fetch_and_add(&count->weight, record.weight);
	else if (!send(&record, sizeof(record)))
		account(0, 0, 1);
	return 0;
}

/* The next three are called by other programs, and return to them: see bpf_skel/stack-id.h. */

static __always_inline __u64 take_id(void *ctx, const unwind_regs_t *regs)
{
	struct task_walk *walk = take_walk();
	__u64 id = STACK_ID_LOST;

	if (walk)
		take_stack(walk, ctx, regs, 1);
	if (count_sample(walk))
		id = walk->record.key.a;
	give_back(walk);
	return id;
}

SEC("kprobe")
__u64 id_at_probe(unwind_regs_t *ctx)
{
	use_task_stack();
	return take_id(ctx, ctx);
}

SEC("tracepoint")
__u64 id_at_tracepoint(void *ctx)
{
	return take_id(ctx, NULL);
}

SEC("perf_event")
__u64 id_at_sample(struct bpf_perf_event_data *ctx)
{
	return take_id(ctx, (void *)&ctx->regs);
}

/*
 * The rest is for perf.data, where each hit has a sample of its own. These programs send the user
 * stack of every hit, and user space pairs it with the sample by thread and time. The record has
 * one kernel frame if the sample's chain lacks the caller of its leaf.
 */

struct stack_loss losses[STACK_LOSS_SLOTS];
/* Newer kernels take a sample's time before they run its program. */
__u32 samples_come_first;
/* Only tasks that have events of their own can be in the target. */
const volatile int tasks_only;

__noinline int send_chain(struct task_walk *walk, __u64 kernel_caller)
{
	if (!walk)
		return 0;
	walk->frames[0] = kernel_caller;
	walk->record.nr_kernel = kernel_caller != 0;
	walk->record.flags = 0;
	walk_user_stack(walk);
	stamp(&walk->record);
	if (walk->record.flags & STACK_UNFINISHED) {
		if (send_copy(walk))
			return 1;
		walk->record.flags ^= STACK_UNFINISHED | STACK_CUT | STACK_NO_ROOM;
	}
	return send(&walk->record, sizeof(walk->record) + nr_frames(walk) * 8);
}

__noinline int note_loss(void)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	__u64 slot = number_for_us(BPF_CORE_READ(task, thread_pid));
	__u64 now_ns = bpf_ktime_get_ns();
	struct stack_loss *loss;

	barrier_var(slot);
	loss = &losses[slot % STACK_LOSS_SLOTS];
	/* The end is written first, so that a reader who sees the start also sees an end. */
	if (now_ns > loss->last_ns)
		loss->last_ns = now_ns;
	__sync_val_compare_and_swap(&loss->first_ns, 0, now_ns);
	return 0;
}

static __always_inline int chain(const unwind_regs_t *regs, int verdict)
{
	struct task_walk *walk = take_walk();

	if (!walk || !send_chain(walk, find_kernel_caller(walk, regs)))
		note_loss();
	give_back(walk);
	return verdict;
}

SEC("perf_event")
int chain_at_sample(struct bpf_perf_event_data *ctx)
{
	const struct bpf_perf_event_data_kern *sample = (void *)ctx;

	if (BPF_CORE_READ(sample, data, sample_flags) & PERF_SAMPLE_TIME)
		samples_come_first = 1;
	return chain((void *)&ctx->regs, 1);
}

SEC("tracepoint")
int chain_at_tracepoint(void)
{
	return tasks_only && !has_own_events() ? 1 : chain(NULL, 1);
}

SEC("kprobe")
int chain_at_probe(unwind_regs_t *ctx)
{
	use_task_stack();
	return tasks_only && !has_own_events() ? 1 : chain(ctx, 1);
}

/* For a hit whose program has made the sample itself, so that the kernel must not. */
SEC("kprobe")
int chain_after_probe(unwind_regs_t *ctx)
{
	use_task_stack();
	return chain(ctx, 0);
}

/* Likewise, but the kernel may have samples to make for others. */
SEC("tracepoint")
int chain_after_tracepoint(void)
{
	return chain(NULL, 1);
}
