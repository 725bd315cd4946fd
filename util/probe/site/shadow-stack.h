/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SITE_SHADOW_STACK_H
#define PERF_BPF_PROBE_SITE_SHADOW_STACK_H

/*
 * With a shadow stack, the processor keeps a second copy of each return address, and a return
 * faults if the two differ. A uprobe on a call instruction makes them differ: the kernel carries
 * out the call itself, and pushes the address on the ordinary stack alone. glibc turns a shadow
 * stack on only when it is asked to, and only if all of the program's files are marked for one.
 */

#include "probe/binary/binary.h"
#include "probe/model/request.h"

enum shadow_stack {
	SHADOW_STACK_NONE,
	SHADOW_STACK_POSSIBLE, /* the file is marked, and a process yet to start may ask for one */
	SHADOW_STACK_SEEN,     /* a process of the target has one, or the command asks for one */
};

/* Whether the code of a user file is going to run with one. */
enum shadow_stack binary__shadow_stack(const struct binary *binary,
				       const struct probe_target *target);
/* The same from the file and its own process alone; false only if it is safe to probe a call. */
bool binary__may_have_shadow_stack(const struct binary *binary);

#endif
