// SPDX-License-Identifier: GPL-2.0-only
/*
 * The kernel attaches a program to the trace event, not to the descriptor that it was given on, and
 * detaches it again when any inherited copy of that descriptor is freed. So each program goes on a
 * carrier: a perf event of its own that nothing inherits, and that records nothing.
 */
#include "loader/attach.h"

#include <bpf/bpf.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "arch/signature.h"
#include "base/file.h"
#include "base/log.h"
#include "event/signals.h"
#include "kernel/privilege.h"
#include "kernel/tracefs.h"
#include "loader/multi.h"
#include "probe/model/tracefs-arg.h"

/* The kernel follows this many calls of a kretprobe's function at once, and misses the others. */
#define MAX_ACTIVE_CALLS 4096UL
#define MAX_ACTIVE_CALLS_TOTAL 65536UL
#define MIN_ACTIVE_CALLS 64UL
/* An error that is meant for the kernel's own use, and so has no name here. */
#define KERNEL_ENOTSUPP 524

/*
 * A carrier must be opened on some task, and would install its uprobe there. So it is opened on a
 * child of ours, the anchor, which exits as soon as all the programs are attached.
 */
struct anchor {
	pid_t pid;
	int pipe;
};

static struct error *anchor__start(struct anchor *anchor)
{
	struct error *err = NULL;
	int ends[2];
	char byte;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return error__errno("cannot make a pipe");
	anchor->pid = fork();
	if (anchor->pid == 0) {
		close(ends[1]);
		_exit(read(ends[0], &byte, 1) != 0);
	}
	if (anchor->pid < 0)
		err = error__errno("cannot fork");
	close(ends[0]);
	anchor->pipe = ends[1];
	return err;
}

static void anchor__stop(struct anchor *anchor)
{
	closep(&anchor->pipe);
	if (anchor->pid > 0)
		TEMP_FAILURE_RETRY(waitpid(anchor->pid, NULL, 0));
}

/* With PID -1, this installs a uprobe in every process. */
static struct error *carry(const struct bpf_loader *loader, const struct hook *hook, u32 event_id,
			   int prog_fd, pid_t pid)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_TRACEPOINT,
		.config = event_id,
		.disabled = 1,
		.enable_on_exec = pid > 0,
	};
	__autoclose int fd =
		sys_perf_event_open(&attr, pid, pid > 0 ? -1 : loader->target->cpus.v[0], -1, 0);

	if (fd < 0)
		return privilege__explain(error__errno("cannot open its event"),
					  PRIVILEGE_PERF_EVENTS);
	if (ioctl(fd, PERF_EVENT_IOC_SET_BPF, prog_fd) == 0)
		return janitor__hold(
			&loader->janitor, fd,
			hook->counters | (hook->kind == HOOK_TRACEPOINT ? JANITOR_TRACEPOINT : 0));
	if (errno == EACCES)
		return error__new(EINVAL,
				  "the program reads past the end of the tracepoint's record");
	return error__errno("cannot attach the program");
}

/* A path that means the probed file, and that tracefs takes as one word. */
static char *file_word(const struct probe_file *file)
{
	__autofree char *by_fd = file__fd_path(file->fd);
	__autofree char *real = realpath(by_fd, NULL);
	struct stat named;

	for (const char *at = real; at && *at; at++) {
		if (*at <= ' ' || *at > '~' || strchr("#%()", *at))
			return take_ptr(by_fd);
	}
	if (real && strlen(real) < 1024 && stat(real, &named) == 0 &&
	    file->st.st_dev == named.st_dev && file->st.st_ino == named.st_ino)
		return take_ptr(real);
	return take_ptr(by_fd);
}

/* Before a return that authenticates it, the address is signed, and a bit-field cuts that off. */
static void add_return_ip(const struct probe_site *site, struct strbuf *line)
{
	const struct reg_update *update = lead_out__update(&site->ret.lead_out, arch__link_reg());

	strbuf__addstr(line, " __return_ip=");
	if (arch__link_reg() == NO_REG)
		strbuf__addstr(line, "$stack0");
	else if (update)
		strbuf__addf(line, "%+d(%%%s)", (int)update->offset, arch__reg_name(update->from));
	else
		strbuf__addf(line, "%%%s", arch__reg_name(arch__link_reg()));
	if (site->ret.lead_out.size && arch__signature_bits())
		strbuf__addf(line, ":b%d@0/64", __builtin_ctzll(arch__signature_bits()));
}

static void format_line(const struct hook *hook, const struct probe_site *site, const char *event,
			const char *file, struct strbuf *line)
{
	const struct probe_event *probe = hook->probe.event;

	strbuf__addch(line, probe_site__is_retprobe(probe, site) ? 'r' : 'p');
	if (probe->is_retprobe && !probe->is_user)
		strbuf__addf(line, "%lu",
			     min(MAX_ACTIVE_CALLS,
				 max(MIN_ACTIVE_CALLS, MAX_ACTIVE_CALLS_TOTAL / probe->sites.nr)));
	if (probe->is_user)
		strbuf__addf(line, ":%s %s:0x%llx", event, file,
			     (unsigned long long)site->file_off);
	else
		strbuf__addf(line, ":%s %s", event, site->kernel_point);
	if (probe->is_user && site->semaphore_off)
		strbuf__addf(line, "(0x%llx)", (unsigned long long)site->semaphore_off);
	/* A return instruction has an ordinary probe, which must have a return probe's fields. */
	if (!hook->plan.owns_record && probe->is_retprobe && site->ret.on_instruction)
		add_return_ip(site, line);
	for (size_t i = 0; !hook->plan.owns_record && hook->kind != HOOK_ENTRY &&
			   i < probe_event__nr_fields(probe);
	     i++) {
		strbuf__addch(line, ' ');
		probe_event__format_arg(probe, site, i, line);
	}
}

/* A site that the kernel refuses draws a warning; *REFUSAL keeps the last such error. */
static struct error *create_probes(const struct bpf_loader *loader, struct hook *hook,
				   struct bundle *bundle, struct error **refusal)
{
	const struct probe_event *probe = hook->probe.event;
	/* kprobe_profile leaves the group out, so the event's name is unique by itself. */
	__autofree char *name = xasprintf("%.30s_%u_%zu_%llx", probe->name, hook->counters,
					  (size_t)(bundle - hook->probe.bundles.v),
					  (unsigned long long)loader->group.id);
	__autofree char *event = xasprintf("%s/%s", loader->group.name, name);
	const struct probe_file *last_file = NULL;
	__autofree char *file = NULL;
	size_t nr_before = hook->tally.nr_sites;
	__autoclose int fd = -1;

	TRY(probe_group__open(probe->is_user, &fd));
	array__for_each(site, &bundle->sites) {
		struct error *err;
		STRBUF(line);

		TRY(signals__check());
		if (probe->is_user && (*site)->file != last_file) {
			last_file = (*site)->file;
			free(file);
			file = file_word(last_file);
		}
		format_line(hook, *site, event, file, &line);
		pr_debug("%s", line.data);
		err = probe_group__add(fd, probe->is_user, line.data);
		if (!err) {
			hook->tally.nr_sites++;
			continue;
		}
		if (probe->sites.nr == 1 || probe->is_user ||
		    (err->code != EINVAL && err->code != EILSEQ && err->code != ENOENT))
			return error__wrap(err, "%s", (*site)->label);
		program__warn(hook->program, "%s is not probed: %s", (*site)->label, err->message);
		error__delete(*refusal);
		*refusal = err;
	}
	if (hook->tally.nr_sites == nr_before)
		return NULL;
	bundle->event = take_ptr(name);
	return tracefs__event_id(loader->group.name, bundle->event, &bundle->event_id);
}

static bool needs_nesting_watch(const struct bundle *bundle)
{
	return !bundle->in_kernel && bundle->is_retprobe;
}

/* A link is to one file. */
static struct error *link_beside(const struct bpf_loader *loader, const struct hook *hook,
				 const struct bundle *bundle, int prog_fd)
{
	array__for_each(file, &hook->probe.event->files) {
		__autoclose int fd = -1;

		TRY(hook__link(hook, bundle, *file, prog_fd, &fd));
		if (fd >= 0)
			TRY(janitor__hold(&loader->janitor, fd, hook->counters));
	}
	return NULL;
}

static struct error *link_bundle(const struct bpf_loader *loader, struct hook *hook,
				 struct bundle *bundle)
{
	if (bundle->in_kernel) {
		TRY(hook__link(hook, bundle, NULL, bundle->prog_fd, &bundle->link_fd));
		TRY(janitor__hold(&loader->janitor, bundle->link_fd, hook->counters));
	} else {
		TRY(link_beside(loader, hook, bundle, bundle->prog_fd));
	}
	if (bundle->prefault_fd >= 0)
		TRY(link_beside(loader, hook, bundle, bundle->prefault_fd));
	if (loader->nesting && needs_nesting_watch(bundle))
		TRY(link_beside(loader, hook, bundle,
				nesting_watch__prog_fd(loader->nesting, true)));
	hook->tally.nr_sites += bundle->sites.nr;
	return NULL;
}

static struct error *install_kprobes(const struct bpf_loader *loader, const struct hook *hook,
				     const struct bundle *bundle)
{
	TRY(janitor__open_event(&loader->janitor, bundle->event_id, hook->counters));
	while (!janitor__has_opened(&loader->janitor))
		TRY(signals__check());
	return signals__check();
}

static struct error *attach_probe(const struct bpf_loader *loader, struct hook *hook, pid_t anchor)
{
	__cleanup(error__deletep) struct error *refusal = NULL;

	array__for_each(bundle, &hook->probe.bundles) {
		TRY(bundle->is_linked ? link_bundle(loader, hook, bundle) :
					create_probes(loader, hook, bundle, &refusal));
		if (!bundle->event)
			continue;
		if (!hook->probe.event->is_user && bundle->sites.nr > 1)
			TRY(install_kprobes(loader, hook, bundle));
		if (loader->nesting && needs_nesting_watch(bundle))
			TRY(carry(loader, hook, bundle->event_id,
				  nesting_watch__prog_fd(loader->nesting, false), anchor));
		if (bundle->prefault_fd >= 0)
			TRY(carry(loader, hook, bundle->event_id, bundle->prefault_fd, anchor));
		TRY(carry(loader, hook, bundle->event_id, bundle->prog_fd,
			  hook->probe.everywhere ? -1 : anchor));
	}
	return hook->tally.nr_sites ? NULL : take_ptr(refusal);
}

static struct error *attach_link(struct hook *hook)
{
	const struct section *section = &hook->program->section;
	bool by_name = section->prog_type == BPF_PROG_TYPE_RAW_TRACEPOINT;

	hook->link_fd = bpf_raw_tracepoint_open(by_name ? section->target : NULL, hook->prog_fd);
	if (hook->link_fd < 0 && by_name && errno == ENOENT)
		return error__new(ENOENT, "this kernel has no tracepoint '%s'", section->target);
	if (hook->link_fd < 0 && errno == KERNEL_ENOTSUPP)
		return error__hint(
			error__new(EOPNOTSUPP,
				   "this kernel cannot attach an fentry or fexit program to '%s'",
				   section->target),
			"that needs CONFIG_DYNAMIC_FTRACE_WITH_DIRECT_CALLS, which arm64 has from Linux 6.4; the sections kprobe/%s and kretprobe/%s do not",
			section->target, section->target);
	return hook->link_fd < 0 ? error__errno("cannot attach the program") : NULL;
}

/* An event that another tool has made in tracefs has no raw tracepoint. */
static struct error *attach_fire_counter(struct hook *hook)
{
	if (hook->tracepoint.counter_fd < 0)
		return NULL;
	hook->link_fd =
		bpf_raw_tracepoint_open(strchr(hook->name, ':') + 1, hook->tracepoint.counter_fd);
	if (hook->link_fd < 0 && errno != ENOENT)
		return error__errno("cannot count the hits that are missed");
	return NULL;
}

static struct error *attach_hook(const struct bpf_loader *loader, struct hook *hook, pid_t anchor)
{
	enum bpf_attach_type type = hook->program->section.attach_type;

	switch (hook->plan.attach) {
	case ATTACH_TRACEFS:
	case ATTACH_MULTI_LINK:
		if (!hook__is_uprobe(hook))
			TRY(probe_group__check_switches(true));
		return attach_probe(loader, hook, anchor);
	case ATTACH_TRACEPOINT:
		hook->tally.nr_sites = 1;
		return error__wrap(
			carry(loader, hook, hook->tracepoint.id, hook->prog_fd, anchor) ?:
				attach_fire_counter(hook),
			"%s", hook->name);
	case ATTACH_LINK:
		if (type == BPF_TRACE_FENTRY || type == BPF_TRACE_FEXIT)
			TRY(probe_group__check_switches(false));
		hook->tally.nr_sites = 1;
		return attach_link(hook);
	case ATTACH_SAMPLING_EVENT:
		/* The event is given its program when it is opened. */
		break;
	}
	return NULL;
}

enum attach_round {
	ATTACH_EARLY,
	ATTACH_IN_TURN,
	ATTACH_LATE,
};

/*
 * Where one place both ends a span and starts the next, the end must run first. Where an end only
 * happens to have the address of its start, it must run last. The kernel runs the programs of a
 * tracepoint or a kretprobe in the order of their attaching, and those of other probes in reverse.
 */
static enum attach_round round_of(const struct hook *hook)
{
	const struct probe_event *probe = hook__probe(hook);
	bool is_reversed = probe && (probe->is_user || !probe->is_retprobe);

	if (!hook__ends_span(hook))
		return ATTACH_IN_TURN;
	return hook->is_start_too == is_reversed ? ATTACH_LATE : ATTACH_EARLY;
}

/*
 * A call chain from a kernel function's entry may take its caller from the link register, which a
 * kretprobe on that function replaces. Of the two probes, the one that is created last runs first.
 */
static bool goes_first(const struct hook *hook, bool needs_callers)
{
	const struct probe_event *probe = hook__probe(hook);

	return needs_callers && probe && !probe->is_user && probe->is_retprobe;
}

static struct error *attach_hooks(const struct bpf_loader *loader, bool needs_callers, bool first,
				  pid_t anchor)
{
	for (enum attach_round round = ATTACH_EARLY; round <= ATTACH_LATE; round++) {
		array__for_each(hook, &loader->hooks) {
			if (round_of(*hook) == round && goes_first(*hook, needs_callers) == first)
				TRY(program__wrap((*hook)->program,
						  attach_hook(loader, *hook, anchor)));
		}
	}
	return NULL;
}

struct error *bpf_loader__attach_programs(struct bpf_loader *loader)
{
	__cleanup(anchor__stop) struct anchor anchor = { .pipe = -1 };
	bool has_probes = false, has_uretprobes = false, needs_callers = false;

	array__for_each(hook, &loader->hooks) {
		has_probes |= hook__probe(*hook) != NULL;
		array__for_each(bundle, hook__bundles(*hook)) {
			has_uretprobes |= needs_nesting_watch(bundle);
			needs_callers |= bundle->in_kernel && bundle->at_entry;
		}
	}
	if (!loader->hooks.nr)
		return NULL;
	if (has_probes) {
		TRY(probe_group__init(&loader->group));
		pr_debug("tracefs group %s", loader->group.name);
	}
	TRY(janitor__start(&loader->janitor, has_probes ? &loader->group : NULL,
			   state__gate(&loader->state)));
	if (has_uretprobes)
		loader->nesting = nesting_watch__start();
	TRY(anchor__start(&anchor));
	TRY(attach_hooks(loader, needs_callers, true, anchor.pid));
	return attach_hooks(loader, needs_callers, false, anchor.pid);
}
