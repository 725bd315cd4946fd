// SPDX-License-Identifier: GPL-2.0-only
/* Takes a built-in object through the recorder, as `record` would, and counts the samples. */
#include <bpf/bpf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/mount.h>

#include "base/file.h"
#include "event/signals.h"
#include "kernel/tracefs.h"
#include "loader/fixup/branches.h"
#include "run/recorder.h"
#include "selftest/programs.h"
#include "selftest/selftest.h"
#include "selftest/workloads.h"

#define LATENCY_MS 100

struct trial {
	const struct embedded_file *object;
	char *workload;
	bool pin;
	u64 expected_hits, expected_samples;
	char *one_liner; /* in place of the object */
};

struct counting_sink {
	struct sink sink;
	u64 samples, samples_with_branches;
};

/* The source that follows the recorder, and judges what that has seen. */
struct trial_judge {
	struct source source;
	const struct trial *trial;
	const struct recorder *recorder;
	const struct counting_sink *counts;
	int bpffs_fd;
	int signal;
};

static void count_sample(struct sink *sink, const struct perf_event_header *record,
			 const struct evsel *evsel)
{
	struct counting_sink *counts = (struct counting_sink *)sink;
	struct sample sample;

	if (record->type != PERF_RECORD_SAMPLE || !sample__parse(&sample, record, &evsel->attr))
		return;
	counts->samples++;
	/* The way from a system call to its tracepoint lies in the kernel. */
	counts->samples_with_branches += sample.nr_branches && (s64)sample.branches[0].from < 0 &&
					 (s64)sample.branches[0].to < 0;
}

static u64 nr_samples(const struct sink *sink, const struct evsel *evsel __maybe_unused)
{
	return ((const struct counting_sink *)sink)->samples;
}

/* The file system is attached nowhere, so its pins go when its descriptor is closed. */
static struct error *pin_maps(struct source *source, struct run *run __maybe_unused)
{
	struct trial_judge *judge = (struct trial_judge *)source;
	__autoclose int context = fsopen("bpf", FSOPEN_CLOEXEC);
	__autofree char *path = NULL;

	if (context >= 0 && fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0)
		judge->bpffs_fd = fsmount(context, FSMOUNT_CLOEXEC, 0);
	if (judge->bpffs_fd < 0)
		return error__errno("cannot mount a BPF file system");
	path = file__fd_path(judge->bpffs_fd);
	return bpf_loader__pin(judge->recorder->loader, path);
}

static struct error *check_pinned_state(int bpffs_fd)
{
	__autofree char *path = xasprintf("/proc/self/fd/%d/flip_table", bpffs_fd);
	__autoclose int map_fd = bpf_obj_get(path);
	int first = 0, state;

	if (map_fd < 0 || bpf_map_lookup_elem(map_fd, &first, &state) < 0)
		return error__errno("cannot read the pinned map");
	if (state != WORKLOAD_ROUNDS % 2)
		return error__new(EINVAL, "the pinned map holds %d after %d flips", state,
				  WORKLOAD_ROUNDS);
	return NULL;
}

static struct error *judge_counts(struct source *source, struct run *run, struct error *err)
{
	const struct trial_judge *judge = (struct trial_judge *)source;
	const struct counting_sink *counts = judge->counts;
	const struct trial *trial = judge->trial;
	u64 hits;

	TRY(err);
	if (run->target->workload.status)
		return error__new(ECHILD, "the workload ended with status %d",
				  run->target->workload.status);
	hits = judge->recorder->summary.lines.v[0].totals.hits;
	if (counts->samples != trial->expected_samples || hits != trial->expected_hits)
		return error__new(EINVAL,
				  "%" PRIu64 " of %" PRIu64 " hits became samples, not %" PRIu64
				  " of %" PRIu64,
				  counts->samples, hits, trial->expected_samples,
				  trial->expected_hits);
	if (trial->one_liner && counts->samples_with_branches != counts->samples)
		return error__new(EINVAL,
				  "only %" PRIu64 " of %" PRIu64
				  " samples have the kernel's branches",
				  counts->samples_with_branches, counts->samples);
	return trial->pin ? check_pinned_state(judge->bpffs_fd) : NULL;
}

static void close_judge(struct source *source, struct run *run)
{
	struct trial_judge *judge = (struct trial_judge *)source;

	closep(&judge->bpffs_fd);
	judge->signal = run->signal;
}

static struct error *run_trial(const struct trial *trial)
{
	char *command[] = { "/proc/self/exe", "test", "-w", trial->workload, NULL };
	struct event_spec spec = { .text = trial->one_liner ?: "test.o",
				   .name = "test.o",
				   .is_file = true,
				   .is_one_liner = trial->one_liner,
				   .modifiers = "" };
	/*
	 * The workloads have no children. Saying so keeps old kernels from probing other processes.
	 */
	struct run_opts opts = { .specs = { &spec, 1, 1 },
				 .target = { .command = command, .no_inherit = true },
				 .is_self_test = true,
				 .object = trial->object ? trial->object->data : NULL,
				 .object_size = trial->object ? trial->object->size : 0 };
	struct counting_sink counts = {
		.sink = { .latency_ms = LATENCY_MS, .add = count_sample, .nr_samples = nr_samples }
	};
	struct recorder recorder;
	struct trial_judge judge = {
		{ .open = trial->pin ? pin_maps : NULL,
		  .finish = judge_counts,
		  .close = close_judge },
		trial,
		&recorder,
		&counts,
		.bpffs_fd = -1,
	};
	struct run_config config;
	struct error *err = NULL;

	recorder__init(&recorder, &opts, &counts.sink);
	config = recorder__config(&recorder);
	config.error = &err;
	run_sources(&config, (struct source *[]){ &recorder.source, &judge.source, NULL });
	/* A signal ends all the tests, and not only this run. */
	signals__restore();
	if (judge.signal) {
		raise(judge.signal);
		error__keep_first(&err, error__new(ECANCELED, "a signal has ended the test"));
	}
	return err;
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
	struct error *err =
		run_trial(&(struct trial){ .object = &no_map_object, .workload = "epoll" });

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

static const struct selftest_case branch_tests[] = {
	{ "Branches at a tracepoint", needs_branches, test_branches },
};

static const struct selftest_case kprobe_tests[] = {
	{ "Basic BPF filtering", needs_kprobes, test_kprobe_basic },
	{ "BPF pinning", needs_kprobes, test_kprobe_pinning },
	{ "BPF prologue generation", needs_kprobes, test_kprobe_prologue },
	{ "BPF relocation checker", needs_uprobes, test_relocation },
};

static const struct selftest_case uprobe_tests[] = {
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
