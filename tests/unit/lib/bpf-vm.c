// SPDX-License-Identifier: GPL-2.0-only
#include "bpf-vm.h"

#include "arch/regs.h"
#include "harness.h"

#define MAX_STEPS 1000000
#define POISON 0xdeadbeefdeadbeefULL

int bpf_vm__add_hash(struct bpf_vm *vm, u32 key_size, u32 value_size, u32 max_entries)
{
	vm->maps[vm->nr_maps] = (struct vm_map){ key_size, value_size, max_entries, { 0 } };
	return vm->nr_maps++;
}

int bpf_vm__add_array(struct bpf_vm *vm, u32 size)
{
	int fd = bpf_vm__add_hash(vm, 0, size, 1);

	array__add(&vm->maps[fd].entries, xzalloc(size));
	return fd;
}

void *bpf_vm__array(const struct bpf_vm *vm, int fd)
{
	return vm->maps[fd].entries.v[0];
}

void bpf_vm__set_reg(struct bpf_vm *vm, unsigned int reg, u64 value)
{
	vm->ctx[arch__reg_offset(reg) / sizeof(u64)] = value;
}

void bpf_vm__release(struct bpf_vm *vm)
{
	for (int fd = 0; fd < vm->nr_maps; fd++) {
		array__for_each(entry, &vm->maps[fd].entries)
			free(*entry);
		array__release(&vm->maps[fd].entries);
	}
	strbuf__release(&vm->output);
}

static char *within(void *start, size_t len, u64 addr, u64 size)
{
	u64 offset = addr - (uintptr_t)start;

	return offset <= len && size <= len - offset ? (char *)start + offset : NULL;
}

/* NULL unless the program itself may touch these bytes. */
static char *own_bytes(struct bpf_vm *vm, u64 addr, u64 size)
{
	char *at = within(vm->stack, sizeof(vm->stack), addr, size) ?:
			   within(vm->ctx, sizeof(vm->ctx), addr, size);

	for (int fd = 0; fd < vm->nr_maps; fd++) {
		array__for_each(entry, &vm->maps[fd].entries)
			at = at ?: within(*entry, vm->maps[fd].value_size, addr, size);
	}
	return at;
}

static const char *readable_byte(struct bpf_vm *vm, u64 addr)
{
	if (addr - VM_MEMORY_ADDR < sizeof(vm->memory))
		return vm->memory + (addr - VM_MEMORY_ADDR);
	return own_bytes(vm, addr, 1);
}

static s64 probe_read(struct bpf_vm *vm, char *to, u64 size, u64 from, bool is_string)
{
	for (u64 i = 0; i < size; i++) {
		const char *byte = readable_byte(vm, from + i);

		if (!byte) {
			memset(to, 0, size);
			return -EFAULT;
		}
		to[i] = is_string && i == size - 1 ? '\0' : *byte;
		if (is_string && !to[i])
			return (s64)i + 1;
	}
	return 0;
}

static bool call_map_helper(struct bpf_vm *vm, s32 helper)
{
	u64 *regs = vm->regs;
	struct vm_map *map = regs[R1] < (u64)vm->nr_maps ? &vm->maps[regs[R1]] : NULL;
	const char *key = map ? own_bytes(vm, regs[R2], map->key_size) : NULL, *value;
	char **found = NULL;

	if (!key)
		return false;
	array__for_each(entry, &map->entries) {
		if (memcmp(*entry + map->value_size, key, map->key_size) == 0)
			found = entry;
	}
	regs[R0] = 0;
	if (helper == BPF_FUNC_map_lookup_elem) {
		regs[R0] = found ? (uintptr_t)*found : 0;
	} else if (helper == BPF_FUNC_map_delete_elem) {
		if (found) {
			free(*found);
			*found = map->entries.v[--map->entries.nr];
		}
	} else if (found ? regs[R4] == BPF_NOEXIST : map->entries.nr == map->max_entries) {
		regs[R0] = found ? -EEXIST : -E2BIG;
	} else {
		value = own_bytes(vm, regs[R3], map->value_size);
		if (!value)
			return false;
		if (!found) {
			found = array__push(&map->entries);
			*found = xmalloc(map->value_size + map->key_size);
		}
		memcpy(*found, value, map->value_size);
		memcpy(*found + map->value_size, key, map->key_size);
	}
	return true;
}

static bool call_helper(struct bpf_vm *vm, s32 helper)
{
	u64 *regs = vm->regs;
	char *buffer = own_bytes(vm, regs[R1], regs[R2]);

	switch (helper) {
	case BPF_FUNC_get_smp_processor_id:
		regs[R0] = vm->cpu;
		return true;
	case BPF_FUNC_get_current_pid_tgid:
		regs[R0] = (u64)vm->pid << 32 | vm->tid;
		return true;
	case BPF_FUNC_ktime_get_ns:
		regs[R0] = vm->time_ns;
		return true;
	case BPF_FUNC_get_current_comm:
		if (buffer)
			strncpy(buffer, vm->comm, regs[R2]);
		regs[R0] = 0;
		return buffer;
	case BPF_FUNC_probe_read:
	case BPF_FUNC_probe_read_kernel:
	case BPF_FUNC_probe_read_user:
		regs[R0] = buffer ? probe_read(vm, buffer, regs[R2], regs[R3], false) : 0;
		return buffer;
	case BPF_FUNC_probe_read_str:
	case BPF_FUNC_probe_read_user_str:
		regs[R0] = buffer ? probe_read(vm, buffer, regs[R2], regs[R3], true) : 0;
		return buffer;
	case BPF_FUNC_map_lookup_elem:
	case BPF_FUNC_map_update_elem:
	case BPF_FUNC_map_delete_elem:
		return call_map_helper(vm, helper);
	case BPF_FUNC_perf_event_output:
		buffer = own_bytes(vm, regs[R4], regs[R5]);
		if (buffer)
			strbuf__add(&vm->output, buffer, regs[R5]);
		vm->output_fd = (int)regs[R2];
		regs[R0] = 0;
		return buffer && regs[R1] == (uintptr_t)vm->ctx;
	case BPF_FUNC_tail_call:
		vm->tail_call_fd = (int)regs[R2];
		return regs[R1] == (uintptr_t)vm->ctx && regs[R3] == 0;
	default:
		return false;
	}
}

static u64 operand_of(const struct bpf_vm *vm, const struct bpf_insn *insn)
{
	return BPF_SRC(insn->code) == BPF_X ? vm->regs[insn->src_reg] : (u64)(s64)insn->imm;
}

static bool compute(struct bpf_vm *vm, const struct bpf_insn *insn)
{
	u64 *dst = &vm->regs[insn->dst_reg], src = operand_of(vm, insn);

	switch (BPF_OP(insn->code)) {
	case BPF_MOV:
		*dst = src;
		return true;
	case BPF_ADD:
		*dst += src;
		return true;
	case BPF_SUB:
		*dst -= src;
		return true;
	case BPF_MUL:
		*dst *= src;
		return true;
	case BPF_DIV:
		*dst = src ? *dst / src : 0;
		return true;
	case BPF_MOD:
		*dst = src ? *dst % src : *dst;
		return true;
	case BPF_AND:
		*dst &= src;
		return true;
	case BPF_OR:
		*dst |= src;
		return true;
	case BPF_XOR:
		*dst ^= src;
		return true;
	case BPF_NEG:
		*dst = -*dst;
		return true;
	case BPF_LSH:
		*dst <<= src % 64;
		return true;
	case BPF_RSH:
		*dst >>= src % 64;
		return true;
	case BPF_ARSH:
		*dst = (u64)((s64)*dst >> src % 64);
		return true;
	default:
		return false;
	}
}

static bool is_taken(u8 op, u64 a, u64 b)
{
	switch (op) {
	case BPF_JEQ:
		return a == b;
	case BPF_JNE:
		return a != b;
	case BPF_JSET:
		return a & b;
	case BPF_JLT:
		return a < b;
	case BPF_JLE:
		return a <= b;
	case BPF_JGT:
		return a > b;
	case BPF_JGE:
		return a >= b;
	case BPF_JSLT:
		return (s64)a < (s64)b;
	case BPF_JSLE:
		return (s64)a <= (s64)b;
	case BPF_JSGT:
		return (s64)a > (s64)b;
	case BPF_JSGE:
		return (s64)a >= (s64)b;
	default:
		return EXPECT_EQ(op, BPF_JA);
	}
}

static bool access_memory(struct bpf_vm *vm, const struct bpf_insn *insn)
{
	static const u8 sizes[] = { [BPF_W] = 4, [BPF_H] = 2, [BPF_B] = 1, [BPF_DW] = 8 };
	u8 class = BPF_CLASS(insn->code), size = sizes[BPF_SIZE(insn->code)];
	u64 *src = &vm->regs[insn->src_reg], *dst = &vm->regs[insn->dst_reg], old = 0;
	char *at = own_bytes(vm, (class == BPF_LDX ? *src : *dst) + insn->off, size);
	u64 value = class == BPF_ST ? (u64)(s64)insn->imm : *src;

	if (!at)
		return false;
	memcpy(&old, at, size);
	if (class == BPF_LDX) {
		*dst = old;
		return true;
	}
	if (BPF_MODE(insn->code) == BPF_ATOMIC) {
		if (insn->imm == BPF_XCHG)
			*src = old;
		else if (insn->imm == BPF_ADD)
			value += old;
		else
			return false;
	}
	memcpy(at, &value, size);
	return true;
}

static bool load_wide(struct bpf_vm *vm, const struct bpf_insn *insn)
{
	u64 value = (u64)(u32)insn[1].imm << 32 | (u32)insn->imm;

	if (insn->src_reg == BPF_PSEUDO_MAP_VALUE) {
		if (value >= (u64)vm->nr_maps || vm->maps[value].key_size)
			return false;
		value = (uintptr_t)bpf_vm__array(vm, insn->imm);
	}
	vm->regs[insn->dst_reg] = value;
	return true;
}

/* Runs INSN, which is no exit, and moves *PC on. */
static bool step(struct bpf_vm *vm, const struct bpf_insn *insn, size_t *pc)
{
	bool is_sound;

	++*pc;
	switch (BPF_CLASS(insn->code)) {
	case BPF_ALU64:
		return compute(vm, insn);
	case BPF_ALU:
		if (insn->code == (BPF_ALU | BPF_END | BPF_TO_LE))
			return insn->imm == 64;
		vm->regs[insn->dst_reg] = (u32)operand_of(vm, insn);
		return BPF_OP(insn->code) == BPF_MOV;
	case BPF_LD:
		++*pc;
		return insn->code == INSN_LOAD_IMM64 && load_wide(vm, insn);
	case BPF_LDX:
	case BPF_ST:
	case BPF_STX:
		return access_memory(vm, insn);
	case BPF_JMP:
		if (insn->code != INSN_CALL) {
			if (is_taken(BPF_OP(insn->code), vm->regs[insn->dst_reg],
				     operand_of(vm, insn)))
				*pc += insn->off;
			return true;
		}
		is_sound = !insn->src_reg && call_helper(vm, insn->imm);
		for (int reg = R1; reg <= R5; reg++)
			vm->regs[reg] = POISON;
		return is_sound;
	default:
		return false;
	}
}

u64 bpf_vm__run(struct bpf_vm *vm, const struct insns *code)
{
	size_t pc = 0;

	for (size_t i = 0; i < ARRAY_SIZE(vm->regs); i++)
		vm->regs[i] = POISON;
	for (size_t i = 0; i < ARRAY_SIZE(vm->stack); i++)
		vm->stack[i] = POISON;
	vm->regs[R1] = (uintptr_t)vm->ctx;
	vm->regs[FP] = (uintptr_t)vm->stack + sizeof(vm->stack);
	vm->output_fd = vm->tail_call_fd = -1;
	strbuf__truncate(&vm->output, 0);

	for (int left = MAX_STEPS; left && pc < code->nr; left--) {
		const struct bpf_insn *insn = &code->v[pc];

		if (insn->code == INSN_EXIT || vm->tail_call_fd >= 0)
			return vm->regs[R0];
		if (!step(vm, insn, &pc)) {
			test__fail(TEST_HERE("the program"),
				   "faults at instruction %td (code %#x, imm %d)", insn - code->v,
				   insn->code, insn->imm);
			return POISON;
		}
	}
	test__fail(TEST_HERE("the program"), "does not come to an exit");
	return POISON;
}
