// SPDX-License-Identifier: GPL-2.0-only
#include "probe/binary/running-kernel.h"

#include <bpf/btf.h>

struct error *running_kernel__symbols(struct running_kernel *kernel, const struct kallsyms **out)
{
	*out = &kernel->kallsyms;
	return kernel->kallsyms.text ? NULL : kallsyms__read(&kernel->kallsyms);
}

void running_kernel__release(struct running_kernel *kernel)
{
	kallsyms__release(&kernel->kallsyms);
	kallsyms__release(&kernel->core_kallsyms);
	kprobe_blacklist__release(&kernel->blacklist);
	btf__free(kernel->btf);
}
