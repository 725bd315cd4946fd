/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PRINT_SYMBOLIZER_H
#define PERF_BPF_PRINT_SYMBOLIZER_H

/* How `trace` and map dumps write the addresses of code, as text or as JSON. */

#include "base/strbuf.h"
#include "machine/resolve.h"

struct code_address {
	pid_t pid;
	u64 time_ns, addr;
	bool is_return; /* it follows a call, and so may lie just past its function */
};

/* The strings are valid until the symbolizer is used again. */
struct code_name {
	const char *function; /* demangled; or NULL */
	const char *module;   /* a path, "[kernel]" or "[jit]"; or NULL */
	u64 offset;           /* from the function if there is one, or else in the file */
	u64 file_addr;        /* without a function: the address as addr2line takes it; or 0 */
};

/* Set `machine`, which is borrowed. */
struct symbolizer {
	struct machine *machine;
	struct stack_counter *stacks; /* NULL unless programs take IDs of stacks; borrowed */
	char *demangled;
};

void symbolizer__release(struct symbolizer *symbolizer);

struct code_name symbolizer__name(struct symbolizer *symbolizer, struct code_address at);
/* False unless AT is in a mapped file. */
bool symbolizer__file_offset(const struct symbolizer *symbolizer, struct code_address at,
			     u64 *file_off);

/* "function+12 (libc.so.6)", or in JSON {"address", "function", "offset", "module"}. */
void symbolizer__print(struct symbolizer *symbolizer, struct code_address at, bool json,
		       struct strbuf *out);
/*
 * FRAMES, innermost first, may hold perf's context marks; AT gives the process and time. In text,
 * each is on a line of its own, after a newline. In JSON they are an array.
 */
void symbolizer__print_stack(struct symbolizer *symbolizer, struct code_address at,
			     const u64 *frames, size_t nr, bool json, struct strbuf *out);
/*
 * The same for the stack with that ID: see bpf_skel/stack-id.h. Its frames have no addresses, and
 * offsets only WITH_OFFSETS. A stack that was lost is the frame "[lost]", or null.
 */
void symbolizer__print_id(struct symbolizer *symbolizer, u64 id, bool with_offsets, bool json,
			  struct strbuf *out);

#endif
