/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_BINARY_BINARY_H
#define PERF_BPF_PROBE_BINARY_BINARY_H

/*
 * What a definition is resolved against: a user file, the kernel or a module. Its addresses are
 * those of its file: link-time ones, or DEBUGINFO_REL_ADDR() for a module. Without a file they are
 * the running kernel's, or made-up ones in the same order if the kernel hides its own.
 */

#include "kernel/kprobe-blacklist.h"
#include "probe/probe-event.h"
#include "probe/source/find-dwarf.h"
#include "symbol/dso.h"

enum binary_kind {
	BINARY_USER,
	BINARY_KERNEL,
	BINARY_MODULE,
};

/* What the kernel and its modules share. Each part is read when it is first needed. */
struct running_kernel {
	struct kallsyms kallsyms, core_kallsyms;
	struct kprobe_blacklist blacklist;
	struct btf *btf;
	u64 text_addr; /* 0 if it is hidden */
	bool read_text_addr, read_blacklist;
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
	u64 text_start, text_end; /* of the kernel */
	ARRAY(u64) section_addrs; /* of a loaded module, by index; 0 where unknown */

	/* Private. */
	struct symtab own_symtab;
	struct debuginfo *debuginfo;
	struct btf *btf;
	bool tried_debuginfo;
};

struct binary_entry {
	enum binary_kind kind;
	char *name;
	struct binary *binary;
};

/* The binaries that have been opened, by the names that were asked for. */
struct binary_set {
	struct probe_resolver_opts opts;
	struct probe_target target;
	struct running_kernel kernel;
	ARRAY(struct binary_entry) entries;
};

/* With neither EXEC nor MODULE, the kernel. SET owns the result. */
struct error *binary_set__get(struct binary_set *set, const char *exec, const char *module,
			      struct binary **out);
void binary_set__release(struct binary_set *set);

/* NULL if it has no DWARF that can be read. */
struct debuginfo *binary__debuginfo(struct binary *binary);
/* Adds a hint on getting the DWARF that it lacks, in whole or in part. */
struct error *binary__hint_dwarf(struct binary *binary, struct error *err) __must_check;
/* The bytes from ADDR to the end of its section or segment; NULL if they are not at hand. */
const u8 *binary__code(const struct binary *binary, u64 addr, size_t *size);
/* Whether ADDR lies in a section of instructions. */
bool binary__is_code(const struct binary *binary, u64 addr);
/* The variable called NAME. Fails if there is none, or several. */
struct error *binary__find_object(const struct binary *binary, const char *name,
				  const struct symbol **out);
/* Appends to FETCH, for the site at SITE_ADDR, the run-time address of ADDR. */
struct error *binary__fetch_addr(const struct binary *binary, u64 site_addr, u64 addr,
				 struct fetch *fetch);

/* These are in probe/binary/kernel.c. */
struct error *binary__open_kernel(struct binary_set *set, struct binary *binary);
struct error *binary__open_module(struct binary_set *set, const char *name, struct binary *binary);
bool binary__runtime_addr(const struct binary *binary, u64 addr, u64 *runtime_addr);
/* How kprobe_events is to be told of ADDR. */
struct error *binary__kernel_point(const struct binary *binary, u64 addr, char **point);
/* NULL if it has none. */
const struct btf *binary__btf(struct binary *binary);
struct error *running_kernel__symbols(struct running_kernel *kernel, const struct kallsyms **out);
void running_kernel__release(struct running_kernel *kernel);

#endif
