// SPDX-License-Identifier: GPL-2.0-only
#include "loader/fixup/caller.h"

#include <unistd.h>

#include "arch/emulated.h"
#include "arch/signature.h"
#include "kernel/features.h"

bool caller__is_missing(const struct probe_event *probe, const struct probe_site *site)
{
	u8 code[4];
	ssize_t size;

	if (!site->at_entry)
		return false;
	if (!probe->is_user)
		return arch__link_reg() != NO_REG;
	size = pread(site->file->fd, code, sizeof(code), (off_t)site->file_off);
	if (size < 0)
		error__defer(error__errno("cannot read '%s'", site->file->path));
	return size < 0 || !arch__kernel_sees_entry(code, size) ||
	       !kernel__has(KERNEL_UPROBE_CALLERS);
}

void caller__request(struct perf_event_attr *attr)
{
	if (arch__link_reg() != NO_REG) {
		/* Those of the probe, whether it is in the kernel or in user code. */
		attr->sample_type |= PERF_SAMPLE_REGS_INTR;
		attr->sample_regs_intr = arch__perf_reg_bit(arch__link_reg());
	} else {
		attr->sample_type |= PERF_SAMPLE_STACK_USER;
		attr->sample_stack_user = sizeof(u64);
	}
}

void caller__withhold_link(struct perf_event_attr *attr)
{
	if (arch__link_reg() == NO_REG ||
	    attr->sample_regs_user != arch__perf_reg_bit(arch__link_reg()))
		return;
	attr->sample_type &= ~(u64)PERF_SAMPLE_REGS_USER;
	attr->sample_regs_user = 0;
}

static bool find_return_address(const struct sample *sample, u64 *addr)
{
	if (sample->event_regs) {
		*addr = sample->event_regs[0];
		return true;
	}
	if (sample->stack_valid < sizeof(*addr))
		return false;
	memcpy(addr, sample->stack, sizeof(*addr));
	return true;
}

void caller__add(struct sample *sample, const struct perf_event_attr *attr, u64 *chain)
{
	bool is_user = (sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
	u64 context = is_user ? PERF_CONTEXT_USER : PERF_CONTEXT_KERNEL;
	u32 max_frames = attr->sample_max_stack;
	u64 caller;

	if (sample->nr_chain < 2 || sample->chain[0] != context ||
	    !find_return_address(sample, &caller))
		return;
	memmove(chain, sample->chain, 2 * sizeof(*chain));
	memmove(chain + 3, sample->chain + 2, (sample->nr_chain - 2) * sizeof(*chain));
	chain[2] = is_user ? caller & ~arch__signature_bits() : caller | arch__signature_bits();
	sample->chain = chain;
	/* perf would add the caller once more from the link register. */
	if (is_user) {
		sample->regs_abi = 0;
		sample->regs = NULL;
	}
	/* The first entry is no frame. */
	if (!max_frames || sample->nr_chain <= max_frames)
		sample->nr_chain++;
}
