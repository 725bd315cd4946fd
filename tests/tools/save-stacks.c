// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: save-stacks STRIDE PROGRAM >FILE
 * Single-steps PROGRAM, and saves its stack at every STRIDEth instruction that it has not run
 * before, for tests/unit/unwind/replay.c. The frames that the replay must find are libdw's. Lines:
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
#include <sys/wait.h>

#include "arch/unwind.h"
#include "base/strbuf.h"
#include "base/text.h"
#include "kernel/procfs.h"
#include "report/id-map.h"

struct tracee {
	pid_t pid;
	int memory_fd;
	char *path;
	Dwfl *dwfl;
	u64 first_sp; /* nothing above it is saved */
	struct strbuf maps, last_maps;
};

struct unwound {
	Dwfl *dwfl;
	u64 regs[UNWIND_NR_REGS];
	ARRAY(u64) frames;
	bool only_leaf, lacks_cfi, is_at_root;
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

	if (!dwfl_frame_pc(frame, &pc, unwound->only_leaf ? NULL : &is_exact))
		return DWARF_CB_ABORT;
	for (unsigned int reg = 0; !unwound->frames.nr && reg < UNWIND_NR_REGS; reg++)
		dwfl_frame_reg(frame, reg, &unwound->regs[reg]);
	array__add(&unwound->frames, pc);
	if (unwound->only_leaf)
		return DWARF_CB_ABORT;
	judge_frame(unwound, pc - !is_exact);
	return DWARF_CB_OK;
}

static void add_mapping(const struct task_mapping *map, void *arg)
{
	struct tracee *tracee = arg;

	if ((map->prot & PROT_EXEC) && map->inode)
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
	dwfl_report_begin(tracee->dwfl);
	if (dwfl_linux_proc_report(tracee->dwfl, tracee->pid) ||
	    dwfl_report_end(tracee->dwfl, NULL, NULL))
		errx(1, "%s", dwfl_errmsg(-1));
}

static void save_stack(struct tracee *tracee)
{
	struct unwound unwound = { .dwfl = tracee->dwfl };
	u64 start;
	u8 byte;

	save_mappings(tracee);
	if (dwfl_getthread_frames(tracee->dwfl, tracee->pid, add_frame, &unwound) != 0 ||
	    unwound.lacks_cfi || !unwound.is_at_root) {
		array__release(&unwound.frames);
		return;
	}
	printf("regs %" PRIx64, unwound.frames.v[0]);
	for (size_t reg = 0; reg < UNWIND_NR_REGS; reg++)
		printf(" %" PRIx64, unwound.regs[reg]);
	start = unwound.regs[UNWIND_SP] - UNWIND_RED_ZONE;
	printf("\nbytes %" PRIx64 " ", start);
	for (u64 addr = start; addr < tracee->first_sp; addr++)
		printf("%02x", pread(tracee->memory_fd, &byte, 1, (off_t)addr) == 1 ? byte : 0);
	fputs("\nframes", stdout);
	array__for_each(frame, &unwound.frames)
		printf(" %" PRIx64, *frame);
	putchar('\n');
	array__release(&unwound.frames);
}

static void start(struct tracee *tracee, char *program)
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
	tracee->memory_fd = open(memory, O_RDONLY | O_CLOEXEC);
	tracee->dwfl = dwfl_begin(&callbacks);
	save_mappings(tracee);
	if (dwfl_linux_proc_attach(tracee->dwfl, tracee->pid, true))
		errx(1, "%s", dwfl_errmsg(-1));
}

int main(int argc, char **argv)
{
	static struct tracee tracee;
	static struct id_map seen;
	long signal = 0;
	u64 stride;
	int status;

	if (argc != 3 || !text__to_u64(argv[1], &stride) || !stride)
		errx(2, "usage: save-stacks STRIDE PROGRAM");
	start(&tracee, argv[2]);
	do {
		struct unwound leaf = { .only_leaf = true };
		u32 *visits;

		dwfl_getthread_frames(tracee.dwfl, tracee.pid, add_frame, &leaf);
		if (!leaf.frames.nr)
			errx(1, "%s", dwfl_errmsg(-1));
		tracee.first_sp = tracee.first_sp ?: leaf.regs[UNWIND_SP];
		visits = id_map__slot(&seen, leaf.frames.v[0]);
		if (!(*visits)++ && seen.nr % stride == 0)
			save_stack(&tracee);
		array__release(&leaf.frames);
		if (ptrace(PTRACE_SINGLESTEP, tracee.pid, NULL, signal) < 0 ||
		    waitpid(tracee.pid, &status, 0) < 0)
			err(1, "cannot step");
		signal = WSTOPSIG(status) == SIGTRAP ? 0 : WSTOPSIG(status);
	} while (WIFSTOPPED(status));
	return status != 0;
}
