// SPDX-License-Identifier: GPL-2.0-only
#include "run/coverage/gaps.h"

#include "base/json.h"
#include "base/log.h"

/* Processes are counted up to here. */
#define MAX_PIDS 1000
/*
 * Up to this many files that replace a probed function are named. Any others are counted with the
 * last.
 */
#define MAX_OWN_FILES 5

/* A text follows the name of a process. In it, %F is the probed file and %D the detail. */
static const struct {
	const char *name, *text;
} kinds[] = {
	[GAP_OTHER_COPY] = { "other_copy",
			     "runs '%D', another copy than the probed '%F'; give that path to count its hits" },
	[GAP_REPLACED] = { "replaced",
			   "runs another version of '%F' than the probed one, as after an upgrade; its hits are not counted" },
	[GAP_OWN_FUNCTION] = { "own_function",
			       "has another %D; calls of that one are not counted, as only '%F' is probed" },
	[GAP_STATIC] = { "static",
			 "is statically linked, so it does not use '%F'; probe '%D' itself" },
	[GAP_32_BIT] = { "32_bit",
			 "is a 32-bit program, so it does not use '%F'; only 64-bit code can be probed" },
	[GAP_32_BIT_CALLS] = { "32_bit_calls",
			       "is a 32-bit program, whose system calls %D can miss; raw_syscalls:sys_enter sees them all, by their 32-bit numbers" },
	[GAP_WRITABLE] = { "writable",
			   "maps the code of '%F' writable, and the kernel puts no probe in such a mapping; its hits are not counted" },
	[GAP_SHARED] = { "shared",
			 "maps the code of '%F' shared or from hugetlbfs, and the kernel puts no probe in such a mapping; its hits are not counted" },
	[GAP_REMAPPED] = { "remapped",
			   "has replaced the probed code of '%F' by a copy in other memory, such as huge pages; no probe works there, so its hits are not counted" },
	[GAP_DEADLY_COPY] = { "remapped",
			      "replaced the probed code of '%F' by a copy in other memory, such as huge pages; its hits are not counted, and it dies of SIGTRAP if it reaches a copied breakpoint" },
	[GAP_MENDED_COPY] = { "remapped",
			      "replaced the probed code of '%F' by a copy in other memory, such as huge pages; its hits are not counted, and the copied breakpoints, which would kill it, were taken out" },
	[GAP_NO_BREAKPOINT] = { "unarmed",
				"has no breakpoint at %D in '%F', so its hits there are not counted; its code may have been writable, or its pages discarded" },
};

static struct gap *find_like(const struct gaps *gaps, const struct gap *gap)
{
	size_t nr_alike = 0;

	array__for_each(other, gaps) {
		if (other->kind != gap->kind || other->file != gap->file ||
		    other->is_tentative != gap->is_tentative)
			continue;
		if (gap->kind != GAP_OWN_FUNCTION || streq(other->detail, gap->detail) ||
		    ++nr_alike == MAX_OWN_FILES)
			return other;
	}
	return NULL;
}

/* A later survey of a process can be less certain than an earlier one was. */
static bool is_explained(const struct gaps *gaps, const struct gap *gap)
{
	if (gap->kind != GAP_REMAPPED && gap->kind != GAP_NO_BREAKPOINT)
		return false;
	array__for_each(other, gaps) {
		if (other->file == gap->file && other->kind >= GAP_WRITABLE &&
		    pid_list__has(&other->pids, gap->pid))
			return true;
	}
	return false;
}

void gaps__add(struct gaps *gaps, const struct gap *gap)
{
	struct gap *known = find_like(gaps, gap);

	if (is_explained(gaps, gap))
		return;
	if (!known) {
		known = array__push(gaps);
		*known = *gap;
		known->detail = xstrdup(gap->detail ?: "");
	}
	if (known->pids.nr < MAX_PIDS && !pid_list__has(&known->pids, gap->pid))
		array__add(&known->pids, gap->pid);
}

static void tell(const struct gap *gap)
{
	size_t nr_others = gap->pids.nr - 1;
	STRBUF(text);

	if (gap->file)
		strbuf__addf(&text, "%s%s: ", hook__label(gap->file->hooks.v[0]),
			     gap->file->hooks.nr > 1 ? " and others" : "");
	strbuf__addf(&text, "process %d ('%s')", gap->pid, gap->comm);
	if (nr_others)
		strbuf__addf(&text, ", like %s%zu other%s,",
			     gap->pids.nr == MAX_PIDS ? "at least " : "", nr_others,
			     nr_others == 1 ? "" : "s");
	strbuf__addch(&text, ' ');
	for (const char *at = kinds[gap->kind].text; *at; at++) {
		if (*at != '%')
			strbuf__addch(&text, *at);
		else
			strbuf__addstr(&text, *++at == 'F' && gap->file ? gap->file->file->path :
									  gap->detail);
	}
	pr_warning("%s", text.data);
}

void gaps__tell(struct gaps *gaps, bool at_end)
{
	array__for_each(gap, gaps) {
		if (gap->is_tentative || gap->nr_told == gap->pids.nr || (gap->nr_told && !at_end))
			continue;
		gap->nr_told = gap->pids.nr;
		tell(gap);
	}
}

bool gaps__confirm(struct gaps *gaps, const struct probed_file *file)
{
	bool has_any = false;

	array__for_each(gap, gaps)
		has_any |= gap->file == file && !gap->is_tentative;
	for (size_t i = 0; i < gaps->nr && !has_any; i++) {
		has_any = gaps->v[i].file == file;
		gaps->v[i].is_tentative &= !has_any;
	}
	return has_any;
}

void gaps__add_to_json(const struct gaps *gaps, struct json_object *root)
{
	struct json_object *array = json_object_new_array();

	array__for_each(gap, gaps) {
		struct json_object *object, *pids;

		if (!gap->nr_told)
			continue;
		object = json_object_new_object();
		pids = json_object_new_array();
		json__set_text(object, "reason", kinds[gap->kind].name);
		if (gap->file)
			json__set_text(object, "file", gap->file->file->path);
		array__for_each(pid, &gap->pids)
			json_object_array_add(pids, json_object_new_int(*pid));
		json_object_object_add(object, "pids", pids);
		json_object_array_add(array, object);
	}
	if (json_object_array_length(array))
		json_object_object_add(root, "gaps", array);
	else
		json_object_put(array);
}

void gaps__release(struct gaps *gaps)
{
	array__for_each(gap, gaps) {
		free((char *)gap->detail);
		array__release(&gap->pids);
	}
	array__release(gaps);
}
