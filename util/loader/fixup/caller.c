// SPDX-License-Identifier: GPL-2.0-only
#include "loader/fixup/caller.h"

#include <unistd.h>

#include "arch/emulated.h"
#include "kernel/features.h"

bool caller__is_missing(const struct probe_event *probe, const struct probe_site *site)
{
	u8 code[4];
	ssize_t size;

	if (!probe->is_user || !site->at_entry)
		return false;
	size = pread(site->file->fd, code, sizeof(code), (off_t)site->file_off);
	if (size < 0)
		error__defer(error__errno("cannot read '%s'", site->file->path));
	return size < 0 || !arch__kernel_sees_entry(code, size) ||
	       !kernel__has(KERNEL_UPROBE_CALLERS);
}

void caller__add(struct sample *sample, u64 *chain, u32 max_frames)
{
	if (sample->stack_valid < sizeof(*chain) || sample->nr_chain < 2 ||
	    sample->chain[0] != (u64)PERF_CONTEXT_USER)
		return;
	memcpy(chain, sample->chain, 2 * sizeof(*chain));
	memcpy(chain + 2, sample->stack, sizeof(*chain));
	memcpy(chain + 3, sample->chain + 2, (sample->nr_chain - 2) * sizeof(*chain));
	sample->chain = chain;
	/* The first entry is no frame. */
	if (!max_frames || sample->nr_chain <= max_frames)
		sample->nr_chain++;
}
