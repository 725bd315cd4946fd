// SPDX-License-Identifier: GPL-2.0-only
#include "arch/foreign.h"

#include <byteswap.h>

#include "arch/arch.h"

#define MAX_MARKS 2

static const struct known_machine {
	unsigned int machine;
	const char *name;
	/* Names in its struct pt_regs, the kernel's or the exported one, that no other has. */
	const char *marks[MAX_MARKS];
} machines[] = {
	{ .machine = EM_X86_64, .name = "x86-64", .marks = { "orig_ax", "orig_rax" } },
	{ .machine = EM_AARCH64, .name = "arm64", .marks = { "user_pt_regs", "orig_x0" } },
	{ .machine = EM_386, .name = "32-bit x86" },
	{ .machine = EM_ARM, .name = "32-bit Arm" },
	{ .machine = EM_RISCV, .name = "RISC-V" },
	{ .machine = EM_PPC64, .name = "64-bit PowerPC" },
	{ .machine = EM_S390, .name = "s390" },
	{ .machine = EM_BPF, .name = "BPF" },
};

const char *foreign__machine_name(unsigned int machine)
{
	for (size_t i = 0; i < ARRAY_SIZE(machines); i++) {
		if (machines[i].machine == machine)
			return machines[i].name;
	}
	return NULL;
}

struct error *foreign__check_elf(const Elf64_Ehdr *header, const char *path)
{
	bool is_little = header->e_ident[EI_DATA] == ELFDATA2LSB;
	bool is_wide = header->e_ident[EI_CLASS] == ELFCLASS64;
	unsigned int machine = is_little ? header->e_machine : bswap_16(header->e_machine);
	const char *name = foreign__machine_name(machine);
	struct error *err;

	if (machine == ARCH_ELF_MACHINE && is_wide && is_little)
		return NULL;
	if (machine == ARCH_ELF_MACHINE_32 || (machine == ARCH_ELF_MACHINE && !is_wide))
		return error__hint(error__new(EFOREIGN,
					      "'%s' is not a 64-bit " ARCH_FAMILY
					      " file, but a 32-bit one",
					      path),
				   "only 64-bit code can be probed");
	if (!name || machine == ARCH_ELF_MACHINE)
		return error__new(EFOREIGN, "'%s' is for another architecture than " ARCH_NAME,
				  path);
	err = error__new(EFOREIGN, "'%s' is for %s, and this perf-bpf is for " ARCH_NAME, path,
			 name);
	if (machine != EM_X86_64 && machine != EM_AARCH64)
		return err;
	return error__hint(err, "read it with perf-bpf on an %s machine", name);
}

const char *foreign__of_registers(bool (*has_name)(const void *object, const char *name),
				  const void *object)
{
	const char *found = NULL;

	for (const struct known_machine *known = machines; known < machines + ARRAY_SIZE(machines);
	     known++) {
		for (size_t i = 0; i < MAX_MARKS && known->marks[i]; i++) {
			if (!has_name(object, known->marks[i]))
				continue;
			if (known->machine == ARCH_ELF_MACHINE)
				return NULL;
			found = known->name;
		}
	}
	return found;
}
