// SPDX-License-Identifier: GPL-2.0-only
#include "loader/uretprobe.h"

#include <bpf/libbpf.h>

#include "base/log.h"
#include "bpf_skel/nesting.h"
#include "kernel/btf.h"
#include "kernel/multi-link.h"
#include "kernel/small-btf.h"
#include "nesting.skel.h"

struct error *uretprobe__find_function(struct fetch *fetch)
{
	static const char *const path[][2] = {
		{ "task_struct", "utask" },
		{ "uprobe_task", "vaddr" },
		{ "uprobe_dispatch_data", "bp_addr" },
	};

	if (fetch->ops.nr)
		return NULL;
	if (!kernel_btf__get())
		return error__errno("cannot read the kernel's BTF");
	for (size_t i = 0; i < ARRAY_SIZE(path); i++) {
		s64 offset = kernel_btf__offset(path[i][0], path[i][1]);

		/* A kernel that has changed these is new enough to tell the program itself. */
		if (offset < 0) {
			array__release(&fetch->ops);
			break;
		}
		array__add(&fetch->ops, (struct fetch_op){ FETCH_READ_KERNEL, 8, offset });
	}
	return NULL;
}

struct nesting_bpf *uretprobe__watch_nesting(void)
{
	__cleanup(small_btf__close) struct small_btf btf;
	struct nesting_bpf *watch = nesting_bpf__open_opts(small_btf__open(&btf));

	if (watch &&
	    bpf_program__set_expected_attach_type(watch->progs.nesting_linked,
						  multi_link__attach_type(true)) == 0 &&
	    small_btf__fill(&btf, watch->obj) && nesting_bpf__load(watch) == 0 && watch->bss)
		return watch;
	error__warn(error__errno("returns nested more than %d deep would be missed unnoticed",
				 NESTING_LIMIT));
	nesting_bpf__destroy(watch);
	return NULL;
}

int uretprobe__nesting_prog_fd(const struct nesting_bpf *watch, bool for_link)
{
	return bpf_program__fd(for_link ? watch->progs.nesting_linked : watch->progs.nesting);
}

void uretprobe__report_nesting(struct nesting_bpf *watch)
{
	if (watch && watch->bss->times_at_limit)
		pr_warning(
			"calls with return probes came up to the kernel's limit: the returns of any that were nested more than %d deep are missing",
			NESTING_LIMIT);
	nesting_bpf__destroy(watch);
}
