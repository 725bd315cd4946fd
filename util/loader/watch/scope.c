// SPDX-License-Identifier: GPL-2.0-only
#include "loader/watch/scope.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <sys/mman.h>

#include "base/alloc.h"
#include "base/file.h"
#include "event/setid-exec.h"
#include "kernel/privilege.h"
#include "kernel/procfs.h"
#include "kernel/small-btf.h"
#include "loader/shared/gate.h"
#include "scope.skel.h"

_Static_assert(SCOPE_GATE_ON == GATE_ON && SCOPE_GATE_ON_AT_EXEC == GATE_ON_AT_EXEC, "the gate");

struct scope {
	struct scope_bpf *skel;
	struct scope_memory *memory;
	bool nested;        /* in a PID namespace, where our ids are not those that BPF sees */
	struct strbuf tids; /* struct scope_tid for each of its threads, when last read */
};

void scope__delete(struct scope *scope)
{
	if (!scope)
		return;
	if (scope->memory)
		munmap(scope->memory, sizeof(*scope->memory));
	scope_bpf__destroy(scope->skel);
	strbuf__release(&scope->tids);
	free(scope);
}
DEFINE_CLEANUP(scope__delete, struct scope)

int scope__map_fd(const struct scope *scope)
{
	return bpf_map__fd(scope->skel->maps.marks);
}

static struct error *explain(struct error *err)
{
	if (access("/sys/kernel/btf/vmlinux", F_OK) < 0)
		return error__hint(err,
				   "that needs a kernel with CONFIG_DEBUG_INFO_BTF; -a does not");
	return privilege__explain_skeleton(err);
}

struct error *scope__new_watchful(const struct state *state, enum scope_mark least_escaping,
				  struct scope **result)
{
	__cleanup(scope__deletep) struct scope *scope = xzalloc(sizeof(*scope));
	__cleanup(small_btf__close) struct small_btf btf;
	void *marks;

	scope->nested = !procfs__in_initial_pid_namespace();
	scope->skel = scope_bpf__open_opts(small_btf__open(&btf));
	if (!scope->skel || bpf_map__reuse_fd(scope->skel->maps.state, state->fd) < 0 ||
	    bpf_program__set_autoload(scope->skel->progs.scope_tids, scope->nested) < 0 ||
	    bpf_program__set_autoload(scope->skel->progs.scope_escape, least_escaping) < 0 ||
	    !small_btf__fill(&btf, scope->skel->obj) || scope_bpf__load(scope->skel) < 0 ||
	    scope_bpf__attach(scope->skel) < 0)
		return explain(error__errno("cannot follow the target's threads"));
	marks = mmap(NULL, sizeof(*scope->memory), PROT_READ | PROT_WRITE, MAP_SHARED,
		     scope__map_fd(scope), 0);
	if (marks == MAP_FAILED)
		return error__errno("cannot map the list of the target's threads");
	scope->memory = marks;
	scope->memory->escapes.least_mark = least_escaping;
	*result = take_ptr(scope);
	return NULL;
}

struct error *scope__new(const struct state *state, struct scope **result)
{
	return scope__new_watchful(state, SCOPE_OUTSIDE, result);
}

/* 0 if it is not in the list. */
static u32 outermost_tid(const struct scope *scope, pid_t tid)
{
	const struct scope_tid *all = (const struct scope_tid *)scope->tids.data;

	for (size_t i = 0; i < scope->tids.len / sizeof(*all); i++) {
		if (all[i].ours == (u32)tid)
			return all[i].outermost;
	}
	return 0;
}

static struct error *list_tids(struct scope *scope)
{
	__autoclose int fd = bpf_iter_create(bpf_link__fd(scope->skel->links.scope_tids));

	if (fd < 0)
		return error__errno("cannot list the threads of this PID namespace");
	strbuf__release(&scope->tids);
	return file__read_fd(fd, "the list of threads", SCOPE_NR_TIDS * sizeof(struct scope_tid),
			     &scope->tids);
}

struct error *scope__add_thread(struct scope *scope, pid_t tid, enum scope_mark mark)
{
	u32 outermost;

	if (scope->nested && !outermost_tid(scope, tid))
		TRY(list_tids(scope));
	outermost = scope->nested ? outermost_tid(scope, tid) : (u32)tid;
	if (!outermost)
		return error__new(ESRCH, "thread %d has exited", tid);
	scope->memory->marks[outermost % SCOPE_NR_TIDS] = mark;
	return NULL;
}

void scope__warn_of_escapes(struct scope *scope)
{
	struct scope_escapes *seen = &scope->memory->escapes;
	struct escapes escapes = { .nr = seen->nr, .first.tid = seen->first_pid };

	memcpy(escapes.first.comm, seen->first_comm, sizeof(escapes.first.comm));
	escapes__warn(&escapes, false);
	seen->nr = 0;
}
