// SPDX-License-Identifier: GPL-2.0-only
#include "loader/shared/state.h"

#include <bpf/bpf.h>
#include <sys/mman.h>

#include "base/alloc.h"
#include "kernel/cpus.h"
#include "kernel/privilege.h"

#define CACHE_LINE 64

struct error *state__create_map(const char *name, size_t size, int *fd)
{
	LIBBPF_OPTS(bpf_map_create_opts, opts, .map_flags = BPF_F_MMAPABLE);

	*fd = bpf_map_create(BPF_MAP_TYPE_ARRAY, name, sizeof(u32), size, 1, &opts);
	if (*fd < 0)
		return privilege__explain(error__errno("cannot create a BPF map"), PRIVILEGE_BPF);
	return NULL;
}

struct error *state__create(struct state *state, u32 nr_counters)
{
	__autoclose int fd = -1;
	void *memory;

	state->nr_cpus = cpus__nr_possible();
	state->block_size = round_up(
		sizeof(struct state_block) + nr_counters * sizeof(struct counters), CACHE_LINE);
	state->size = STATE_BLOCKS_OFFSET + (size_t)state->nr_cpus * state->block_size;
	TRY(state__create_map("perf_bpf_state", state->size, &fd));
	memory = mmap(NULL, state->size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (memory == MAP_FAILED)
		return error__errno("cannot map the programs' counters");
	state->memory = memory;
	state->fd = take_fd(&fd);
	return NULL;
}

void state__release(struct state *state)
{
	if (!state->memory)
		return;
	munmap(take_ptr(state->memory), state->size);
	close(state->fd);
}

struct counters state__sum(const struct state *state, u32 index)
{
	struct counters sum = { 0 };

	for (u32 cpu = 0; cpu < state->nr_cpus; cpu++) {
		const volatile struct counters *part = &state__block(state, cpu)->counters[index];

		sum.failed_reads += part->failed_reads;
		sum.unmatched += part->unmatched;
		sum.entryless += part->entryless;
		sum.unread_strings += part->unread_strings;
		sum.no_room += part->no_room;
		sum.unread_keys += part->unread_keys;
		sum.reused_keys += part->reused_keys;
		sum.unstored += part->unstored;
		sum.startless += part->startless;
		sum.unchosen += part->unchosen;
		sum.offered += part->offered;
		sum.passed += part->passed;
		sum.filtered += part->filtered;
		sum.hits += part->hits;
		sum.runs += part->runs;
		sum.fired += part->fired;
	}
	return sum;
}

void state__set_own_gate(struct state *state, u32 index, enum gate gate)
{
	for (u32 cpu = 0; cpu < state->nr_cpus; cpu++)
		__atomic_store_n(&state__block(state, cpu)->counters[index].own_gate, gate + 1,
				 __ATOMIC_SEQ_CST);
}

void emit_rare_count(struct insns *code, const struct state *state, u32 index, size_t offset)
{
	const char *counters = (const char *)&state__block(state, 0)->counters[index];

	emit_map_value(code, R2, state->fd);
	emit_alu_imm(code, BPF_ADD, R2, (s32)(counters - state->memory + offset));
	emit_increment(code, R2, 0);
}
