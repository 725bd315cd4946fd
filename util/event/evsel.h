/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_EVENT_EVSEL_H
#define PERF_BPF_EVENT_EVSEL_H

/* One perf event, and its descriptors: one for each CPU and thread that it is opened on. */

#include "base/array.h"
#include "base/clock.h"
#include "base/error.h"
#include "kernel/cpus.h"
#include "kernel/perf-event.h"

enum evsel_reach {
	EVSEL_TARGET,   /* the target's threads on each CPU, with a ring */
	EVSEL_ALL_CPUS, /* every task on each CPU, whatever the target, with a ring */
	/*
	 * The target's threads on any CPU, without a ring. That is enough to make the kernel insert
	 * a uprobe's breakpoints in them.
	 */
	EVSEL_INSTALLER,
	EVSEL_UNOPENED, /* only listed in perf.data: its samples come from elsewhere */
};

struct sample;
struct strbuf;

struct evsel_fd {
	int fd;
	int cpu;   /* or -1 */
	pid_t tid; /* or -1 */
	u64 id;
};

/* As a descriptor gives them. */
struct evsel_counts {
	u64 count, enabled_ns, running_ns, lost;
};

/* What an event is on one kind of core of a hybrid CPU. */
struct evsel_pmu {
	char *name;
	struct cpu_list cpus;
	struct perf_event_attr code; /* only its type and config words count */
};

struct evsel {
	char *name;
	struct perf_event_attr attr;
	enum evsel_reach reach;
	struct evsel *leader;   /* of its group, and earlier in the list; or NULL */
	char *filter;           /* for a tracepoint; or NULL */
	int prog_fd;            /* a perf_event program to run on each sample, borrowed; or -1 */
	bool prog_takes_stacks; /* by bpf_get_stack() or bpf_get_stackid() */
	bool is_filler;         /* there only because a run must have an event */
	bool only_counts;       /* like all the run's programs, it needs no records of tasks */
	bool is_tracking;       /* see evlist__add_tracking() */

	/* If there are any, the event exists only on their CPUs. ATTR has the code of the first. */
	ARRAY(struct evsel_pmu) pmus;
	/* If its PMU insists, the first open lowers precise_ip so far, and clears exclude_guest. */
	unsigned int least_precision;
	bool may_include_guest;

	bool is_uprobe;
	bool has_hook; /* it is a probe or tracepoint with a program of the run's */
	/* If not 0, the period of its samples. Our epilogue counts that, so the kernel's is 1. */
	u64 program_period;

	char *group_name; /* on a leader; or NULL */
	/* Its records count as this event's, and take on its layout; or NULL. */
	struct evsel *part_of;
	size_t index; /* among the events that are shown: see evsel_list__shown() */

	char *tracepoint_system, *tracepoint_name; /* or NULL */
	char *format; /* what readers get in place of the tracepoint's format file; or NULL */
	char *tracefs_event; /* "SYSTEM:NAME", by which another perf can open it; or NULL */
	/*
	 * If set, each sample is taken apart, given to this, and put together again with the
	 * attributes of part_of. What it changes may point into SCRATCH, which starts empty.
	 * False means that the record was no sample, and is dropped.
	 */
	bool (*rewrite)(const struct evsel *evsel, struct sample *sample, struct strbuf *scratch);
	void *owner; /* for the caller */

	ARRAY(struct evsel_fd) fds;
	bool is_on, is_retired;
	struct evsel_counts closed; /* of the descriptors that were closed during the run */
};

DEFINE_ARRAY(evsel_list, struct evsel *);

/*
 * Fills SHOWN, which only borrows them, with the events that the user sees, and gives each event
 * the index of the one that its records count for.
 */
void evsel_list__shown(const struct evsel_list *evsels, struct evsel_list *shown);

struct evsel *evsel__new(const char *name, u32 type, u64 config);
void evsel__delete(struct evsel *evsel);
DEFINE_CLEANUP(evsel__delete, struct evsel)

/*
 * Adds one descriptor, with the filter and program in place. TID is a thread, or -1 for all;
 * with CGROUP_FD >= 0 it must be -1. The error's code is ESRCH if the thread is gone.
 */
struct error *evsel__open(struct evsel *evsel, pid_t tid, int cpu, int cgroup_fd);
/* The one of its `pmus` that has this CPU; or NULL. */
const struct evsel_pmu *evsel__find_pmu(const struct evsel *evsel, int cpu);
/* Whether its PMU, and that of its group's leader, has this CPU. */
bool evsel__exists_on(const struct evsel *evsel, int cpu);
/* Whether the kernel puts more of the call chain in its samples than ATTR asks for. */
bool evsel__has_extra_chain(const struct evsel *evsel);
/* Appends to OUT such a sample as ATTR describes it. False if RECORD is malformed. */
bool evsel__drop_extra_chain(const struct evsel *evsel, const struct perf_event_header *record,
			     struct strbuf *out);
/* Whether the kernel takes the event as it is, tried on this process. */
bool evsel__is_supported(const struct evsel *evsel);
void evsel__close(struct evsel *evsel);
/* Closes the descriptor that is for every task on CPU, if there is one, and keeps its counts. */
void evsel__close_cpu(struct evsel *evsel, int cpu);
void evsel__set_enabled(struct evsel *evsel, bool on);
/* Enables the descriptor that was opened last, if the others are enabled. */
void evsel__enable_last(const struct evsel *evsel);
/* The records that found their ring full, so far. */
u64 evsel__read_lost(const struct evsel *evsel);
/* How often it has occurred so far. */
u64 evsel__read_count(const struct evsel *evsel);
/*
 * The share of its time, from 0 to 1, in which a hardware event had a counter. SOFTWARE is any
 * software event on the same target.
 */
double evsel__read_share(const struct evsel *evsel, const struct evsel *software);
/* Whether it is pinned, and the kernel has switched it off because it found no counter. */
bool evsel__has_lost_pin(const struct evsel *evsel);
/* Ends it for good while the run goes on. Its descriptors become -1. */
void evsel__retire(struct evsel *evsel);
/*
 * Another thread may read or retire an event at any time. So once a run has started, hold this
 * lock around opening and closing descriptors. It can be taken more than once.
 */
void evsels__lock(void);
void evsels__unlock(void);

static inline bool evsel__is(const struct evsel *evsel, u32 type, u64 config)
{
	return evsel->attr.type == type && evsel->attr.config == config;
}

/* Whether the kernel leaves the user's part of the call chain to unwind/chains.h. */
static inline bool evsel__unwinds_in_bpf(const struct evsel *evsel)
{
	return evsel->attr.exclude_callchain_user &&
	       !(evsel->attr.sample_type & PERF_SAMPLE_STACK_USER);
}

static inline bool evsel__is_hardware(const struct evsel *evsel)
{
	return evsel->attr.type != PERF_TYPE_SOFTWARE && evsel->attr.type != PERF_TYPE_TRACEPOINT;
}

static inline bool evsel__is_clock(const struct evsel *evsel)
{
	return evsel__is(evsel, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK) ||
	       evsel__is(evsel, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
}

/* To keep to a frequency, the kernel adjusts the period of any event but a clock. */
static inline bool evsel__period_varies(const struct evsel *evsel)
{
	return evsel->attr.freq && !evsel__is_clock(evsel);
}

/* The time that one sample stands for; 0 unless it is a clock. */
static inline u64 evsel__clock_period_ns(const struct evsel *evsel)
{
	if (!evsel__is_clock(evsel))
		return 0;
	return evsel->attr.freq ? NSEC_PER_SEC / evsel->attr.sample_freq :
				  evsel->attr.sample_period;
}

static inline bool evsel__is_bpf_output(const struct evsel *evsel)
{
	return evsel__is(evsel, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_BPF_OUTPUT);
}

#endif
