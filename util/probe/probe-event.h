/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_PROBE_EVENT_H
#define PERF_BPF_PROBE_PROBE_EVENT_H

/*
 * The probe layer: a definition in perf probe's syntax goes in; sites and fetches come out.
 * Nothing here changes the system.
 */

#include <sys/stat.h>

#include "base/error.h"
#include "base/text.h"
#include "kernel/procfs.h"
#include "probe/fetch/fetch.h"
#include "probe/fetch/value-style.h"
#include "probe/site/return-site.h"

/* One bit for each must fit in a word. */
#define PROBE_MAX_ARGS 64

struct probe_arg {
	char *name; /* the sample's field: unique, and legal in tracefs */
	char *text; /* as it was written */
	struct value_type type;
	struct value_style style;
};

/* How much of ROOM to use for the argument's string, with a NUL. */
static inline u32 probe_arg__string_size(const struct probe_arg *arg, u32 room)
{
	return arg->style.max_length && arg->style.max_length < room ? arg->style.max_length + 1 :
								       room;
}

/* One version of a program or library. The resolver owns it. */
struct probe_file {
	const char *path; /* as the process that maps it knows it */
	const char *root; /* where that process's "/" is seen, if it is not ours; else NULL */
	int fd;
	const struct elf_file *elf;
	struct stat st;        /* when it was opened */
	bool is_program;       /* and no library */
	struct binary *binary; /* private */
};

struct probe_site {
	char *label;    /* for people: "handle+12 (server.c:40, inlined in main)" */
	char *function; /* the source name of the function that was asked for */
	u64 addr;       /* as the file's symbols have it */
	bool is_inlined, starts_function;
	bool is_doubtful; /* its hits may not be what the source does */
	bool at_entry;    /* nothing is pushed yet: the return address is on top of the stack */

	/* User sites. */
	const struct probe_file *file;
	u64 file_off;
	u64 semaphore_off; /* the file offset of a USDT semaphore, or 0 */
	bool is_stepped;   /* the kernel single-steps its instruction, which makes a hit dear */
	bool may_move;     /* it stands for a call of the function, not for that instruction */
	s32 moved_by;      /* how far `addr` and `file_off` are past what `label` says */
	struct return_site ret;

	/* Kernel sites. */
	char *kernel_point; /* for kprobe_events: "_text+123", "vfs_write+4", "mod:fn+8" */
	u64 kernel_addr;    /* in the running kernel, or 0 if that is not known */

	struct fetch *fetches; /* one for each of the event's arguments */
};

struct probe_event {
	char *name;  /* legal in tracefs, without a group; ends in "__return" for a return */
	char *group; /* as it was written, or NULL */
	bool is_user;
	/* Its samples have the fields of the kernel's return probe, even at other sites. */
	bool is_retprobe;

	/* User probes: each version of the file that has sites, and the path of the first. */
	ARRAY(const struct probe_file *) files;
	const char *path;

	ARRAY(struct probe_arg) args;
	ARRAY(struct probe_site) sites; /* at least one; several calls can start at one address */
	struct strlist unseen;          /* the functions that have calls which no site sees */

	/*
	 * For a return probe with FETCH_SAVED, FETCH_DURATION or paired sites: an ordinary event on
	 * the entries of its functions, whose arguments are the values to save. Owned; else NULL.
	 */
	struct probe_event *entry;
};

/* Whether SITE gets the kernel's return probe. */
static inline bool probe_site__is_retprobe(const struct probe_event *event,
					   const struct probe_site *site)
{
	return event->is_retprobe && !site->ret.on_instruction;
}

static inline bool probe_event__has_retprobes(const struct probe_event *event)
{
	array__for_each(site, &event->sites) {
		if (probe_site__is_retprobe(event, site))
			return true;
	}
	return false;
}

/* Adds, in order, the names of the functions whose counts may not be the source's. */
void probe_event__list_doubtful(const struct probe_event *event, struct strlist *names);

void probe_event__delete(struct probe_event *event);
DEFINE_CLEANUP(probe_event__delete, struct probe_event)

/*
 * Appends the tracefs form of argument ARG at SITE, such as "len=+8(%di):s64". Returns false,
 * having appended nothing, if the kernel could not compute exactly that value.
 */
bool probe_event__format_arg(const struct probe_event *event, const struct probe_site *site,
			     size_t arg, struct strbuf *out);

struct probe_move {
	struct probe_event *event;
	/*
	 * One bit for each register, by its DWARF number, that must hold what it does at the entry.
	 * The instruction pointer's keeps the sites where they are; the next is for the flags.
	 */
	u32 kept_regs;
};

/*
 * Moves sites from the entries of user functions to instructions that the kernel emulates, where
 * the hits and the fetched values stay the same. MOVES must have all the events of a run.
 */
void probe_events__move(const struct probe_move *moves, size_t nr);

struct probe_request {
	const char *definition; /* "[[GROUP:]EVENT=]POINT [ARG...]" */
	const char *exec;       /* a path, a program in $PATH or a library's short name; or NULL */
	const char *module;     /* a module's name or path; or NULL */
	bool no_inlines;
	bool exact_symbol; /* the symbol of that name alone: no clones, no inlined copies */
	bool no_pairing;   /* the program could not run the code that paired return sites need */

	struct probe_event *event; /* the result, which the caller then owns */
};

/* Who is going to run the probed code. A zeroed one is nobody in particular. */
struct probe_target {
	char *const *argv; /* of a command that is yet to start; or NULL */
	/* Appends the processes that are running; or NULL. */
	void (*list_processes)(const void *arg, struct pid_list *pids);
	const void *arg;
	bool is_machine; /* they are all that there are */
};

struct probe_resolver_opts {
	const char *vmlinux; /* or NULL to search the usual places */
	const char *command; /* the program that the target is to run, without a PID; or NULL */
	pid_t pid;           /* names mean what they mean to this process; or 0 */
	/* Nothing will be attached, so a vmlinux or a module need not be the one that is running.
	 */
	bool offline;
};

/* Keeps the files that it has opened; it must outlive the events that it has resolved. */
struct probe_resolver;

struct probe_resolver *probe_resolver__new(const struct probe_resolver_opts *opts);
void probe_resolver__delete(struct probe_resolver *resolver);
DEFINE_CLEANUP(probe_resolver__delete, struct probe_resolver)
/* Before any request: a file's name then means every version of it that TARGET maps. */
void probe_resolver__set_target(struct probe_resolver *resolver, const struct probe_target *target);

/*
 * Resolves all the requests, sharing the work on each file. On failure, *FAILED is the index of
 * the request at fault. No thread is left running when it returns.
 */
struct error *probe_resolver__resolve(struct probe_resolver *resolver,
				      struct probe_request *requests, size_t nr, size_t *failed);

/* In a BPF program, a type whose name ends so is a user program's and never the kernel's. */
#define USER_TYPE_SUFFIX "___user"

struct btf;

struct type_ids {
	u32 *v;
	size_t nr, cap;
	size_t nr_versions; /* of the file that have such a type */
};

/*
 * Adds to BTF each different type called NAME in the DWARF of WHERE's file, and appends its ID.
 * WHERE's definition, which may be NULL, and IS_TYPEDEF say which are preferred. Succeeds if there
 * is none, but fails with ENODATA if there is no DWARF.
 */
struct error *probe_resolver__find_types(struct probe_resolver *resolver,
					 const struct probe_request *where, const char *name,
					 bool is_typedef, struct btf *btf, struct type_ids *ids);

struct near_names;

/*
 * Adds to BTF the struct NAME from the DWARF of the BPF object at BYTES, which libelf may change.
 * *ID is 0 if there is none, and NEAR is offered the others. Fails with ENODATA without DWARF.
 */
struct error *object_types__find_struct(char *bytes, size_t size, const char *name,
					struct near_names *near, struct btf *btf, u32 *id);

#endif
