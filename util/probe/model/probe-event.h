/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_MODEL_PROBE_EVENT_H
#define PERF_BPF_PROBE_MODEL_PROBE_EVENT_H

/* What a definition resolves to: sites, and at each site a fetch for each argument. */

#include <sys/stat.h>

#include "base/text.h"
#include "probe/fetch/fetch.h"
#include "probe/fetch/value-style.h"
#include "probe/model/return-site.h"

struct binary;
struct elf_file;

/* Of the fields, and of the values that a span keeps. One bit for each must fit in a word. */
#define PROBE_MAX_ARGS 64

struct probe_arg {
	char *name; /* the sample's field: unique, and legal in tracefs */
	char *text; /* as it was written */
	struct value_type type;
	struct value_style style;
	u32 operand;    /* as in struct arg_spec */
	bool is_hidden; /* it is no field of the samples; those that are come first */
};

/* Whether an argument that was written as WRITTEN answers to NAME: "$retval:s32" does to "retval".
 */
static inline bool arg_text__answers_to(const char *written, const char *name)
{
	const char *rest = text__after(written + (written[0] == '$' && name[0] != '$'), name);

	return rest && (!*rest || (rest[0] == ':' && rest[1] != ':'));
}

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
	struct stat st;     /* when it was opened */
	bool is_program;    /* and no library */
	bool precedes_libc; /* the target takes a function from here that the C library has too */
	struct binary *binary; /* private */
};

struct probe_site {
	char *label;    /* for people: "handle+12 (server.c:40, inlined in main)" */
	char *function; /* the source name of the function that was asked for */
	u64 addr;       /* as the file's symbols have it */
	bool is_inlined, starts_function;
	bool is_doubtful; /* its hit count may differ from the source's */
	bool at_entry;    /* nothing is pushed yet: the return address is on top of the stack */

	/* User sites. */
	const struct probe_file *file;
	u64 file_off;
	u64 semaphore_off; /* the file offset of a USDT semaphore, or 0 */
	bool is_stepped;   /* the kernel single-steps its instruction, which makes a hit slow */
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
	bool is_tracepoint; /* it has one site, which is in no file */
	/* Its samples have the fields of the kernel's return probe, even at other sites. */
	bool is_retprobe;
	bool is_go; /* it is in a Go program */
	/* Its samples are a span's, which tell of no place. Other ends have the same fields. */
	bool ends_span, has_other_ends;
	u64 absent_fields; /* a bit for each that only those have; it is no failed read */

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

/* Whether its samples have the address that the function returns to. */
static inline bool probe_event__has_return_field(const struct probe_event *event)
{
	return event->is_retprobe && !event->ends_span;
}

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

/* How many of its arguments are not hidden. */
size_t probe_event__nr_fields(const struct probe_event *event);
/* The index of the argument with that `operand`; or -1. */
int probe_event__find_operand(const struct probe_event *event, u32 operand);
/* Adds an argument, with an empty fetch at each site. */
struct probe_arg *probe_event__add_arg(struct probe_event *event, const char *name,
				       const char *text);
/* Moves argument FROM, with its fetches, to the index TO, which is not after it. */
void probe_event__move_arg(struct probe_event *event, size_t from, size_t to);
/* Whether argument ARG needs the start of that span, at some site. */
bool probe_event__uses_span(const struct probe_event *event, size_t arg, enum span_kind kind);
/* Whether one field can hold the values of both, if it is wide enough. */
bool probe_arg__is_like(const struct probe_arg *a, const struct probe_arg *b);
void probe_arg__release(struct probe_arg *arg);

/* Adds, in order, the names of the functions whose counts may be wrong. */
void probe_event__list_doubtful(const struct probe_event *event, struct strlist *names);

void probe_event__delete(struct probe_event *event);
DEFINE_CLEANUP(probe_event__delete, struct probe_event)

#endif
