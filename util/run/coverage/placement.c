// SPDX-License-Identifier: GPL-2.0-only
#include "run/coverage/placement.h"

#include <sys/mman.h>

#include "symbol/elf-file.h"

bool placement__has(const struct placement *placement, const struct probe_site *site)
{
	return site->file_off - placement->file_off < placement->end - placement->start;
}

u64 placement__addr(const struct placement *placement, const struct probe_site *site)
{
	return placement->start + site->file_off - placement->file_off;
}

const struct probed_site *placement__find(const struct placement *placement, u64 start, u64 end)
{
	array__for_each(item, &placement->file->sites) {
		if (placement__has(placement, item->site) &&
		    placement__addr(placement, item->site) - start < end - start)
			return item;
	}
	return NULL;
}

bool placement__expect(const struct probed_file *file, const struct task_mapping *map,
		       struct placement *code)
{
	const struct elf_file *elf = file->file->elf;
	const struct probe_site *site = file->sites.v[0].site;
	const GElf_Phdr *load = &elf->loads.v[map->file_off ? elf->loads.nr - 1 : 0];
	u64 bias = map->start - (load->p_vaddr - load->p_offset + map->file_off);

	if (map->flags == MAP_SHARED ||
	    (map->file_off &&
	     (!(map->prot & PROT_WRITE) || map->file_off < (load->p_offset & -(u64)getpagesize()))))
		return false;
	array__for_each(text, &elf->loads) {
		if (site->addr - text->p_vaddr >= text->p_filesz)
			continue;
		*code = (struct placement){ file, bias + text->p_vaddr,
					    bias + text->p_vaddr + text->p_filesz, text->p_offset };
		return true;
	}
	return false;
}
