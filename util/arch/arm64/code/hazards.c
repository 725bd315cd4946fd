// SPDX-License-Identifier: GPL-2.0-only
#include "arch/hazards.h"

#include "arch/arm64/code/a64.h"

/* Arm promises progress only if an exclusive store is within 32 instructions of its load. */
#define MAX_RUN_INSNS 64
#define MAX_RUNS 32
#define MAX_PROLOGUE_INSNS 64
#define MAX_INSNS_FROM_CALL 16
#define GO_TEMPORARY_REG 27
#define GO_MAX_RESTART_INSNS 6
#define XPACLRI 0xd50320ff

enum mapping_symbol arch__mapping_symbol(const char *name)
{
	if (name[0] != '$' || (name[1] != 'x' && name[1] != 'd') || (name[2] && name[2] != '.'))
		return MAPPING_NONE;
	return name[1] == 'x' ? MAPPING_CODE : MAPPING_DATA;
}

/* The offsets at which straight runs of code start. */
struct runs {
	size_t starts[MAX_RUNS];
	size_t nr;
};

static void add_run(struct runs *runs, size_t start)
{
	for (size_t i = 0; i < runs->nr; i++) {
		if (runs->starts[i] == start)
			return;
	}
	if (runs->nr < MAX_RUNS)
		runs->starts[runs->nr++] = start;
}

/*
 * Each path to an exclusive store passes an exclusive load. So if some path from AT reaches the
 * store without one, the load came before AT. The blocks of one loop need not be adjacent.
 */
bool arch__is_in_exclusive(struct code_span code, size_t at)
{
	struct runs runs = { { at }, 1 };
	struct a64 insn;

	for (size_t run = 0; run < runs.nr; run++) {
		at = runs.starts[run];
		for (int i = 0; i < MAX_RUN_INSNS && a64__decode_at(code, at, &insn);
		     i++, at += A64_SIZE) {
			if (insn.op == A64_STORE_EXCLUSIVE)
				return true;
			if ((insn.op == A64_JUMP || insn.op == A64_BRANCH) && insn.target)
				add_run(&runs, insn.target - code.addr);
			if (insn.op == A64_LOAD_EXCLUSIVE || insn.op == A64_CALL ||
			    insn.op == A64_SVC || a64__ends_flow(&insn))
				break;
		}
	}
	return false;
}

bool arch__retries_exclusive(struct code_span code, size_t at)
{
	struct a64 store, branch, load;

	return a64__decode_at(code, at - A64_SIZE, &store) && store.op == A64_STORE_EXCLUSIVE &&
	       a64__decode_at(code, at, &branch) && branch.op == A64_BRANCH &&
	       branch.rd == store.rm && a64__decode_at(code, branch.target - code.addr, &load) &&
	       load.op == A64_LOAD_EXCLUSIVE;
}

/* Looks back along the code that falls through to AT. A call there may be one that never returns.
 */
const char *arch__return_probe_obstacle(struct code_span code, size_t at)
{
	struct a64 insn;

	for (int i = 0; i < MAX_PROLOGUE_INSNS && a64__decode_at(code, at -= A64_SIZE, &insn);
	     i++) {
		if (insn.op == A64_SIGN && insn.rd == ARM64_LR && insn.word != XPACLRI)
			return "the return address is already signed there, so a return probe would kill the program";
		if (insn.op == A64_STORE && insn.rn == ARM64_SP &&
		    (insn.rd == ARM64_LR || insn.rd2 == ARM64_LR))
			return "the return address is already saved there, so a return probe would never fire";
		if (a64__ends_flow(&insn) || insn.op == A64_SVC ||
		    regmask__has(insn.writes, ARM64_LR))
			break;
	}
	return NULL;
}

/* "mov x15, x30; bl f", and then "mov x30, x15" or "ret x15". clang -Oz calls outlined code so. */
bool arch__is_frameless_call(struct code_span code, size_t at)
{
	regmask_t copies = 0;
	struct a64 insn;

	for (size_t i = 1; i <= MAX_INSNS_FROM_CALL; i++) {
		if (!a64__decode_at(code, at - i * A64_SIZE, &insn) || a64__ends_flow(&insn))
			break;
		if (insn.op == A64_MOVE && insn.rn == ARM64_LR)
			copies |= regmask__of(insn.rd);
	}
	for (size_t i = 1; copies && i <= MAX_INSNS_FROM_CALL; i++) {
		if (!a64__decode_at(code, at + i * A64_SIZE, &insn))
			break;
		if (regmask__has(copies, insn.rn) &&
		    (a64__ends_flow(&insn) || (insn.op == A64_MOVE && insn.rd == ARM64_LR)))
			return true;
		copies &= a64__ends_flow(&insn) ? 0 : ~insn.writes;
	}
	return false;
}

/* Cortex-A53's erratum 843419 concerns loads and stores, and 835769 multiplications. */
bool arch__is_erratum_veneer(struct code_span code, u64 back)
{
	struct a64 moved, jump;

	return code.bytes && a64__decode_at(code, 0, &moved) &&
	       (moved.op == A64_LOAD || moved.op == A64_STORE || moved.op == A64_COMPUTE) &&
	       a64__decode_at(code, A64_SIZE, &jump) && jump.op == A64_JUMP && jump.target == back;
}

/* Only the assembler uses x27, to build a constant or an address for the instruction that follows.
 */
u32 arch__go_restart_size(struct code_span code)
{
	struct a64 insn;

	for (u32 at = 0; at <= GO_MAX_RESTART_INSNS * A64_SIZE && a64__decode_at(code, at, &insn);
	     at += A64_SIZE) {
		if (insn.writes != regmask__of(GO_TEMPORARY_REG))
			return at;
	}
	return 0;
}
