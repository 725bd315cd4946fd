/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_BINARY_BINARY_H
#define PERF_BPF_PROBE_BINARY_BINARY_H

/*
 * What a definition is resolved against: a user file, the kernel or a module. Its addresses are
 * those of its file: link-time ones, or DEBUGINFO_REL_ADDR() for a module. Without a file they are
 * the running kernel's, or made-up ones in the same order if the kernel hides its own.
 */

#include "dwarf/debuginfo.h"
#include "probe/binary/running-kernel.h"
#include "probe/model/probe-event.h"
#include "symbol/dso.h"

enum binary_kind {
	BINARY_USER,
	BINARY_KERNEL,
	BINARY_MODULE,
};

/* What $errno needs to know of a process's C library; see probe/binary/errno-place.h. */
enum libc_fact {
	LIBC_ERRNO_OFFSET,    /* from the thread pointer */
	LIBC_DESCRIPTOR_SIZE, /* how far pthread_self() is below that pointer; 0 if not known */
	NR_LIBC_FACTS,
};

/* The run-time addresses that the kernel puts in place of return addresses; 0 if it has none. */
struct return_trampolines {
	bool are_known;
	u64 of_probes, of_graph;
};

struct binary {
	enum binary_kind kind;
	char *title;           /* for messages: "'/bin/ls'", "the kernel", "module 'ext4'" */
	struct dso *dso;       /* NULL if only the running kernel describes it */
	struct symtab *symtab; /* sorted, so pointers to its symbols stay valid */
	pid_t pid;
	bool is_go;

	/* User files. */
	struct probe_file file;
	bool is_used;                /* the target maps it, or its command is going to */
	struct binary *next_version; /* another file that goes by the same name; or NULL */

	/* The kernel and modules. */
	struct running_kernel *kernel; /* NULL unless this is what is running */
	char *module;
	u64 text_start, text_end;              /* of the kernel */
	struct return_trampolines trampolines; /* likewise; see probe/expr/caller.c */
	ARRAY(u64) section_addrs;              /* of a loaded module, by index; 0 where unknown */

	/* Private. */
	struct symtab own_symtab;
	struct debuginfo *debuginfo;
	struct btf *btf;
	Dwarf_CFI *eh_frame;
	bool tried_debuginfo, tried_eh_frame;
	struct fetch libc_facts[NR_LIBC_FACTS]; /* for a site at address 0 */
};

/* Frees this version alone. */
void binary__delete(struct binary *binary);
DEFINE_CLEANUP(binary__delete, struct binary)

/* NULL if it has no DWARF that can be read. */
struct debuginfo *binary__debuginfo(struct binary *binary);
/* Adds a hint on getting the DWARF that it lacks, in whole or in part. */
struct error *binary__hint_dwarf(struct binary *binary, struct error *err) __must_check;
/* The bytes from ADDR to the end of its section or segment; NULL if they are not at hand. */
const u8 *binary__code(const struct binary *binary, u64 addr, size_t *size);
/* The call frame information of a user file's .eh_frame for ADDR, to be freed; or NULL. */
Dwarf_Frame *binary__eh_frame_at(struct binary *binary, u64 addr);
/* Whether ADDR lies in a section of instructions. */
bool binary__is_code(const struct binary *binary, u64 addr);
/* The variable called NAME. Fails if there is none, or several. */
struct error *binary__find_object(const struct binary *binary, const char *name,
				  const struct symbol **out);
/* Appends to FETCH, for the site at SITE_ADDR, the run-time address of ADDR. */
struct error *binary__fetch_addr(const struct binary *binary, u64 site_addr, u64 addr,
				 struct fetch *fetch);

bool binary__runtime_addr(const struct binary *binary, u64 addr, u64 *runtime_addr);

#endif
