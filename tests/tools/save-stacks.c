// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: save-stacks libdw|calls STRIDE PROGRAM >FILE
 * Single-steps PROGRAM, and saves its stack at every STRIDEth instruction that it has not run
 * before, for tests/unit/unwind/replay.c. The frames that the replay must find are either libdw's,
 * where it has call frame information (CFI), or those of the calls that have not yet returned.
 * The second judge needs no CFI. It starts at the program's entry point. Lines:
 *
 *	map START END OFFSET PATH	a mapping of code, from here on; PATH is "." for PROGRAM
 *	regs IP REG...			by their DWARF numbers
 *	bytes ADDRESS HEX		the stack
 *	frames ADDRESS...		from the leaf; this ends one stack
 */
#include <elfutils/libdwfl.h>
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "arch/insn.h"
#include "arch/unwind.h"
#include "base/file.h"
#include "base/strbuf.h"
#include "base/text.h"
#include "kernel/procfs.h"
#include "report/id-map.h"
#include "symbol/vdso.h"

#define MAX_INSN_SIZE 16

/* The thread goes on at IP, with that stack pointer. */
struct open_call {
	u64 ip, sp;
};

struct tracee {
	pid_t pid;
	int memory_fd;
	char *path;
	Dwfl *dwfl;
	u64 first_sp; /* nothing above it is saved */
	struct strbuf maps, last_maps;
	u64 regs[64]; /* as struct pt_regs starts */
	ARRAY(struct open_call) calls;
};

struct unwound {
	Dwfl *dwfl;
	ARRAY(u64) frames;
	bool lacks_cfi, is_at_root;
};

/* Where there is no CFI libdw guesses, and it also stops without an error at a lost register. */
static void judge_frame(struct unwound *unwound, u64 addr)
{
	Dwfl_Module *module = dwfl_addrmodule(unwound->dwfl, addr);
	__autofree Dwarf_Frame *frame = NULL;
	Dwarf_Addr bias = 0;
	Dwarf_CFI *cfi = module ? dwfl_module_eh_cfi(module, &bias) : NULL;
	Dwarf_Op room[3], *ops;
	size_t nr_ops;

	if (!cfi || dwarf_cfi_addrframe(cfi, addr - bias, &frame) != 0 ||
	    dwarf_frame_register(frame, UNWIND_RETURN_COLUMN, room, &ops, &nr_ops) != 0)
		unwound->lacks_cfi = true;
	else
		unwound->is_at_root = ops && !nr_ops;
}

static int add_frame(Dwfl_Frame *frame, void *arg)
{
	struct unwound *unwound = arg;
	bool is_exact = true;
	Dwarf_Addr pc;

	if (!dwfl_frame_pc(frame, &pc, &is_exact))
		return DWARF_CB_ABORT;
	array__add(&unwound->frames, pc);
	judge_frame(unwound, pc - !is_exact);
	return DWARF_CB_OK;
}

static void add_mapping(const struct task_mapping *map, void *arg)
{
	struct tracee *tracee = arg;

	if ((map->prot & PROT_EXEC) && (map->inode || streq(map->path, VDSO_NAME)))
		strbuf__addf(&tracee->maps, "map %" PRIx64 " %" PRIx64 " %" PRIx64 " %s\n",
			     map->start, map->end, map->file_off,
			     streq(map->path, tracee->path) ? "." : map->path);
}

static void save_mappings(struct tracee *tracee)
{
	strbuf__truncate(&tracee->maps, 0);
	procfs__for_each_mapping(tracee->pid, add_mapping, tracee);
	if (streq(strbuf__str(&tracee->maps), strbuf__str(&tracee->last_maps)))
		return;
	fputs(strbuf__str(&tracee->maps), stdout);
	strbuf__truncate(&tracee->last_maps, 0);
	strbuf__addstr(&tracee->last_maps, strbuf__str(&tracee->maps));
	if (!tracee->dwfl)
		return;
	dwfl_report_begin(tracee->dwfl);
	if (dwfl_linux_proc_report(tracee->dwfl, tracee->pid) ||
	    dwfl_report_end(tracee->dwfl, NULL, NULL))
		errx(1, "%s", dwfl_errmsg(-1));
}

static u64 *reg(struct tracee *tracee, unsigned int number)
{
	return &tracee->regs[arch__reg_offset(number) / sizeof(u64)];
}

static void move_regs(struct tracee *tracee, enum __ptrace_request request)
{
	struct iovec regs = { tracee->regs, sizeof(tracee->regs) };

	if (ptrace(request, tracee->pid, NT_PRSTATUS, &regs) < 0)
		err(1, "cannot get at the registers");
}

static bool find_frames(struct tracee *tracee, struct unwound *unwound)
{
	if (tracee->dwfl)
		return dwfl_getthread_frames(tracee->dwfl, tracee->pid, add_frame, unwound) == 0 &&
		       !unwound->lacks_cfi && unwound->is_at_root;
	array__add(&unwound->frames, *reg(tracee, arch__ip_reg()));
	for (size_t i = tracee->calls.nr; i--;)
		array__add(&unwound->frames, tracee->calls.v[i].ip);
	return true;
}

static void print_bytes(const struct tracee *tracee, u64 start)
{
	size_t size = tracee->first_sp - start;
	__autofree u8 *bytes = xzalloc(size);

	/* The page below the stack pointer may not be there yet. */
	for (size_t done = 0; done < size;)
		done += max(
			pread(tracee->memory_fd, bytes + done, size - done, (off_t)(start + done)),
			1L);
	printf("\nbytes %" PRIx64 " ", start);
	for (size_t i = 0; i < size; i++) {
		putchar("0123456789abcdef"[bytes[i] >> 4]);
		putchar("0123456789abcdef"[bytes[i] & 15]);
	}
}

static void save_stack(struct tracee *tracee)
{
	struct unwound unwound = { .dwfl = tracee->dwfl };

	save_mappings(tracee);
	if (find_frames(tracee, &unwound)) {
		printf("regs %" PRIx64, unwound.frames.v[0]);
		for (size_t i = 0; i < UNWIND_NR_REGS; i++)
			printf(" %" PRIx64, *reg(tracee, i));
		print_bytes(tracee, *reg(tracee, UNWIND_SP) - UNWIND_RED_ZONE);
		fputs("\nframes", stdout);
		array__for_each(frame, &unwound.frames)
			printf(" %" PRIx64, *frame);
		putchar('\n');
	}
	array__release(&unwound.frames);
}

/* Returns the status of the wait. */
static int resume(struct tracee *tracee, enum __ptrace_request request, long signal)
{
	int status;

	if (ptrace(request, tracee->pid, NULL, signal) < 0 || waitpid(tracee->pid, &status, 0) < 0)
		err(1, "cannot resume");
	if (WIFSTOPPED(status))
		move_regs(tracee, PTRACE_GETREGSET);
	return status;
}

static void run_to_entry(struct tracee *tracee)
{
	static const u8 breakpoint[] = { ARCH_BREAKPOINT };
	__autofree char *path = xasprintf("/proc/%d/auxv", tracee->pid);
	u8 code[sizeof(breakpoint)];
	off_t entry = 0;
	STRBUF(text);

	error__warn(file__read(AT_FDCWD, path, 1U << 16, &text));
	for (size_t at = 0; at + sizeof(Elf64_auxv_t) <= text.len; at += sizeof(Elf64_auxv_t)) {
		const Elf64_auxv_t *item = (const void *)(text.data + at);

		if (item->a_type == AT_ENTRY)
			entry = (off_t)item->a_un.a_val;
	}
	if (pread(tracee->memory_fd, code, sizeof(code), entry) < 0 ||
	    pwrite(tracee->memory_fd, breakpoint, sizeof(code), entry) < 0 ||
	    !WIFSTOPPED(resume(tracee, PTRACE_CONT, 0)) ||
	    pwrite(tracee->memory_fd, code, sizeof(code), entry) < 0)
		err(1, "cannot stop at the entry point");
	*reg(tracee, arch__ip_reg()) = entry;
	move_regs(tracee, PTRACE_SETREGSET);
}

static void start(struct tracee *tracee, char *program, bool by_libdw)
{
	static const Dwfl_Callbacks callbacks = { .find_elf = dwfl_linux_proc_find_elf,
						  .find_debuginfo = dwfl_build_id_find_debuginfo };
	__autofree char *memory = NULL;

	tracee->path = realpath(program, NULL);
	tracee->pid = fork();
	if (!tracee->pid) {
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		execve(program, (char *[]){ program, NULL }, (char *[]){ NULL });
		err(1, "%s", program);
	}
	memory = xasprintf("/proc/%d/mem", tracee->pid);
	if (!tracee->path || waitpid(tracee->pid, NULL, 0) < 0)
		err(1, "%s", program);
	tracee->memory_fd = open(memory, O_RDWR | O_CLOEXEC);
	move_regs(tracee, PTRACE_GETREGSET);
	tracee->first_sp = *reg(tracee, UNWIND_SP);
	if (!by_libdw) {
		run_to_entry(tracee);
		return;
	}
	tracee->dwfl = dwfl_begin(&callbacks);
	save_mappings(tracee);
	if (dwfl_linux_proc_attach(tracee->dwfl, tracee->pid, true))
		errx(1, "%s", dwfl_errmsg(-1));
}

/* At a function's first instruction. */
static void open_call(struct tracee *tracee)
{
	u64 sp = *reg(tracee, UNWIND_SP), ip = 0;

	if (arch__link_reg() != NO_REG)
		ip = *reg(tracee, arch__link_reg());
	else if (pread(tracee->memory_fd, &ip, sizeof(ip), (off_t)sp) < 0)
		err(1, "cannot read the stack");
	array__add(&tracee->calls, (struct open_call){ ip, sp + arch__return_pop_size() });
}

/* Runs one instruction, or enters the handler of SIGNAL. */
static int step(struct tracee *tracee, long signal)
{
	const struct open_call here = { *reg(tracee, arch__ip_reg()), *reg(tracee, UNWIND_SP) };
	u8 code[MAX_INSN_SIZE];
	ssize_t size =
		tracee->dwfl ? 0 : pread(tracee->memory_fd, code, sizeof(code), (off_t)here.ip);
	int status = resume(tracee, PTRACE_SINGLESTEP, signal);
	const struct open_call *last;
	struct insn insn;

	if (size <= 0 || !WIFSTOPPED(status))
		return status;
	last = tracee->calls.nr ? &tracee->calls.v[tracee->calls.nr - 1] : NULL;
	if (signal) {
		array__add(&tracee->calls, here);
		open_call(tracee);
	} else if (*reg(tracee, arch__ip_reg()) == here.ip) {
		/* It has stopped for a signal, and has not run the instruction. */
	} else if (arch__decode_insn(code, size, here.ip, &insn) && insn.flow == INSN_CALL) {
		open_call(tracee);
	} else if (last && last->ip == *reg(tracee, arch__ip_reg()) &&
		   last->sp == *reg(tracee, UNWIND_SP)) {
		tracee->calls.nr--;
	}
	return status;
}

int main(int argc, char **argv)
{
	static struct tracee tracee;
	static struct id_map seen;
	long signal = 0;
	u64 stride;
	int status;

	if (argc != 4 || (!streq(argv[1], "libdw") && !streq(argv[1], "calls")) ||
	    !text__to_u64(argv[2], &stride) || !stride)
		errx(2, "usage: save-stacks libdw|calls STRIDE PROGRAM");
	start(&tracee, argv[3], streq(argv[1], "libdw"));
	do {
		u32 *visits = id_map__slot(&seen, *reg(&tracee, arch__ip_reg()));

		if (!(*visits)++ && seen.nr % stride == 0)
			save_stack(&tracee);
		status = step(&tracee, signal);
		signal = WSTOPSIG(status) == SIGTRAP ? 0 : WSTOPSIG(status);
	} while (WIFSTOPPED(status));
	return status != 0;
}
