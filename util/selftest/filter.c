// SPDX-License-Identifier: GPL-2.0-only
/* Takes a built-in object through the real loader, runs a workload, and counts the samples. */
#include <bpf/bpf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mount.h>

#include "base/file.h"
#include "kernel/tracefs.h"
#include "loader/balance.h"
#include "loader/bpf-loader.h"
#include "loader/fixup/branches.h"
#include "selftest/programs.h"
#include "selftest/selftest.h"
#include "selftest/workloads.h"

#define POLL_MS 2

struct trial {
	const struct embedded_file *object;
	char *workload;
	bool pin;
	u64 expected_hits, expected_samples;
	char *one_liner; /* in place of the object */
};

struct run {
	struct event_spec spec;
	struct sampling sampling;
	char *command[5];
	struct target *target;
	struct bpf_loader *loader;
	struct evlist evlist;
	int bpffs_fd;
	u64 samples, samples_with_branches;
};

static void run__release(struct run *run)
{
	evlist__close(&run->evlist);
	if (run->loader)
		bpf_loader__delete(run->loader, true);
	evlist__release(&run->evlist);
	target__deletep(&run->target);
	closep(&run->bpffs_fd);
}

/* The file system is attached nowhere, so its pins go when its descriptor is closed. */
static struct error *pin_maps(struct run *run)
{
	__autoclose int context = fsopen("bpf", FSOPEN_CLOEXEC);
	__autofree char *path = NULL;

	if (context >= 0 && fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0)
		run->bpffs_fd = fsmount(context, FSMOUNT_CLOEXEC, 0);
	if (run->bpffs_fd < 0)
		return error__errno("cannot mount a BPF file system");
	path = file__fd_path(run->bpffs_fd);
	return bpf_loader__pin(run->loader, path);
}

static struct error *check_pinned_state(const struct run *run)
{
	__autofree char *path = xasprintf("/proc/self/fd/%d/flip_table", run->bpffs_fd);
	__autoclose int map_fd = bpf_obj_get(path);
	int first = 0, state;

	if (map_fd < 0 || bpf_map_lookup_elem(map_fd, &first, &state) < 0)
		return error__errno("cannot read the pinned map");
	if (state != WORKLOAD_ROUNDS % 2)
		return error__new(EINVAL, "the pinned map holds %d after %d flips", state,
				  WORKLOAD_ROUNDS);
	return NULL;
}

static struct error *set_up(struct run *run, const struct trial *trial)
{
	*run = (struct run){
		.spec = { .text = "test.o", .name = "test.o", .is_file = true, .modifiers = "" },
		.command = { "/proc/self/exe", "test", "-w", trial->workload },
		.loader = bpf_loader__new(&(struct bpf_loader_opts){ 0 }),
		.evlist.enable_on_exec = true,
		.bpffs_fd = -1,
	};
	/* The workloads have no children; saying so keeps old kernels from probing other processes.
	 */
	run->sampling.no_inherit = true;
	TRY(target__new(&(struct target_opts){ .command = run->command, .no_inherit = true },
			&run->target));
	if (trial->one_liner) {
		run->spec.text = trial->one_liner;
		run->spec.is_one_liner = true;
		TRY(bpf_loader__open(run->loader, &run->spec));
	} else {
		TRY(bpf_loader__open_mem(run->loader, &run->spec, trial->object->data,
					 trial->object->size));
	}
	TRY(bpf_loader__resolve(run->loader, &run->sampling));
	TRY(workload__fork(&run->target->workload));
	TRY(bpf_loader__load(run->loader, run->target));
	if (trial->pin)
		TRY(pin_maps(run));
	TRY(bpf_loader__add_events(run->loader, &run->spec, &run->evlist.evsels));
	TRY(bpf_loader__bind(run->loader, &run->evlist));
	TRY(evlist__open(&run->evlist, run->target));
	return bpf_loader__attach(run->loader);
}

static void count_sample(const struct perf_event_header *record, struct evsel *evsel,
			 const struct ring *ring __maybe_unused, void *arg)
{
	struct run *run = arg;
	struct sample sample;
	STRBUF(scratch);

	if (record->type != PERF_RECORD_SAMPLE || !sample__parse(&sample, record, &evsel->attr) ||
	    (evsel->rewrite && !evsel->rewrite(evsel, &sample, &scratch)))
		return;
	run->samples++;
	/* The way from a system call to its tracepoint lies in the kernel. */
	run->samples_with_branches += sample.nr_branches && (s64)sample.branches[0].from < 0 &&
				      (s64)sample.branches[0].to < 0;
}

static struct error *observe(struct run *run)
{
	struct workload *workload = &run->target->workload;

	bpf_loader__set_gate(run->loader, GATE_ON_AT_EXEC);
	evlist__set_enabled(&run->evlist, true, true);
	TRY(workload__start(workload));
	while (!workload__has_exited(workload))
		evlist__wait(&run->evlist, NULL, 0, POLL_MS);
	bpf_loader__set_gate(run->loader, GATE_MUTE);
	evlist__set_enabled(&run->evlist, false, false);
	bpf_loader__set_gate(run->loader, GATE_OFF);
	evlist__drain(&run->evlist, false, count_sample, run);
	if (workload->status)
		return error__new(ECHILD, "the workload ended with status %d", workload->status);
	return NULL;
}

static struct error *run_trial(const struct trial *trial)
{
	__cleanup(run__release) struct run run = { .bpffs_fd = -1 };
	struct books books = { 0 };

	TRY(set_up(&run, trial));
	TRY(observe(&run));
	array__for_each(evsel, &run.evlist.evsels) {
		if (bpf_loader__balance(run.loader, *evsel, run.samples, &books))
			break;
	}
	if (run.samples != trial->expected_samples || books.hits != trial->expected_hits)
		return error__new(EINVAL,
				  "%" PRIu64 " of %" PRIu64 " hits became samples, not %" PRIu64
				  " of %" PRIu64,
				  run.samples, books.hits, trial->expected_samples,
				  trial->expected_hits);
	if (trial->one_liner && run.samples_with_branches != run.samples)
		return error__new(EINVAL,
				  "only %" PRIu64 " of %" PRIu64
				  " samples have the kernel's branches",
				  run.samples_with_branches, run.samples);
	return trial->pin ? check_pinned_state(&run) : NULL;
}

static struct error *run_flip(const struct embedded_file *object, bool pin)
{
	return run_trial(&(struct trial){ object, "epoll", pin, WORKLOAD_ROUNDS,
					  DIV_ROUND_UP(WORKLOAD_ROUNDS, 2), NULL });
}

static struct error *run_seek(const struct embedded_file *object, char *workload)
{
	return run_trial(&(struct trial){ object, workload, false, 2UL * WORKLOAD_ROUNDS,
					  DIV_ROUND_UP(WORKLOAD_ROUNDS, 4), NULL });
}

static struct error *test_kprobe_basic(void)
{
	return run_flip(&flip_object, false);
}

static struct error *test_kprobe_pinning(void)
{
	return run_flip(&flip_object, true);
}

static struct error *test_kprobe_prologue(void)
{
	return run_seek(&seek_object, "seek");
}

static struct error *test_uprobe_basic(void)
{
	return run_flip(&flip_libc_object, false);
}

static struct error *test_uprobe_pinning(void)
{
	return run_flip(&flip_libc_object, true);
}

static struct error *test_uprobe_prologue(void)
{
	return run_seek(&seek_libc_object, "fseek");
}

static struct error *test_relocation(void)
{
	__cleanup(run__release) struct run run = { .bpffs_fd = -1 };
	struct error *err =
		set_up(&run, &(struct trial){ .object = &no_map_object, .workload = "epoll" });

	if (!err)
		return error__new(EINVAL, "a program that uses a variable as a map was loaded");
	/* Any other failure would prove nothing. These are the verifier's words. */
	if (!strstr(err->message, "map_ptr") && !strstr(err->detail ?: "", "map_ptr"))
		return err;
	error__delete(err);
	return NULL;
}

static const char *needs_tracefs_file(const char *name, const char *obstacle)
{
	int root_fd;
	__cleanup(error__deletep) struct error *err = NULL;

	if (geteuid() != 0)
		return "not root";
	err = tracefs__root(&root_fd);
	if (err)
		return "no tracefs";
	return faccessat(root_fd, name, F_OK, 0) == 0 ? NULL : obstacle;
}

static const char *needs_kprobes(void)
{
	return needs_tracefs_file("kprobe_events", "no kprobes");
}

static const char *needs_uprobes(void)
{
	return needs_tracefs_file("uprobe_events", "no uprobes");
}

static const char *needs_branches(void)
{
	return needs_tracefs_file("events/syscalls", "no system call tracepoints") ?:
		       branches__are_recorded(0)                                   ? NULL :
						   "no branch records (LBR)";
}

static struct error *test_branches(void)
{
	return run_trial(&(struct trial){ .workload = "epoll",
					  .expected_hits = WORKLOAD_ROUNDS,
					  .expected_samples = WORKLOAD_ROUNDS,
					  .one_liner = "lbr=yes;syscalls:sys_enter_epoll_pwait" });
}

static const struct selftest branch_tests[] = {
	{ "Branches at a tracepoint", needs_branches, test_branches },
};

static const struct selftest kprobe_tests[] = {
	{ "Basic BPF filtering", needs_kprobes, test_kprobe_basic },
	{ "BPF pinning", needs_kprobes, test_kprobe_pinning },
	{ "BPF prologue generation", needs_kprobes, test_kprobe_prologue },
	{ "BPF relocation checker", needs_uprobes, test_relocation },
};

static const struct selftest uprobe_tests[] = {
	{ "Basic BPF filtering", needs_uprobes, test_uprobe_basic },
	{ "BPF pinning", needs_uprobes, test_uprobe_pinning },
	{ "BPF prologue generation", needs_uprobes, test_uprobe_prologue },
};

const struct selftest_suite selftest_kprobes = { "BPF filter", kprobe_tests,
						 ARRAY_SIZE(kprobe_tests) };
const struct selftest_suite selftest_uprobes = { "BPF filter on uprobes", uprobe_tests,
						 ARRAY_SIZE(uprobe_tests) };

const struct selftest_suite selftest_branches = { "Branch records", branch_tests,
						  ARRAY_SIZE(branch_tests) };
