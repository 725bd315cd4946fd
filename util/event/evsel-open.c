// SPDX-License-Identifier: GPL-2.0-only
/* Opening an event. The kernel gets the attributes that the user asked for, adapted to the PMU. */
#include <sys/ioctl.h>

#include "base/log.h"
#include "event/clock-converter.h"
#include "event/evsel.h"
#include "event/sample.h"
#include "kernel/privilege.h"

/*
 * If a sample has a call chain, a program gets its stacks from that, so it must have the user's
 * part too. A precise event's program is refused unless there is one.
 */
bool evsel__has_extra_chain(const struct evsel *evsel)
{
	const struct perf_event_attr *attr = &evsel->attr;
	bool has_chain = attr->sample_type & PERF_SAMPLE_CALLCHAIN;

	return evsel->prog_takes_stacks &&
	       (has_chain ? attr->exclude_callchain_user : attr->precise_ip);
}

static struct perf_event_attr attr_with_event_clock(const struct evsel *evsel)
{
	struct perf_event_attr attr = evsel->attr;

	if (attr.use_clockid)
		attr.clockid = event_clock(attr.clockid);
	return attr;
}

static struct perf_event_attr kernel_attr(const struct evsel *evsel, int cpu)
{
	const struct evsel_pmu *pmu = evsel__find_pmu(evsel, cpu);
	struct perf_event_attr attr = attr_with_event_clock(evsel);

	if (pmu) {
		attr.type = pmu->code.type;
		attr.config = pmu->code.config;
		attr.config1 = pmu->code.config1;
		attr.config2 = pmu->code.config2;
	}
	if (evsel__has_extra_chain(evsel)) {
		attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
		attr.exclude_callchain_user = 0;
	}
	/*
	 * With a fixed period, Intel's PEBS gathers samples in batches, and a program is shown only
	 * the last of each. An event that wakes its reader by count is not batched.
	 */
	if (evsel->prog_fd >= 0 && attr.precise_ip && !attr.freq)
		attr.wakeup_events = 1;
	return attr;
}

bool evsel__drop_extra_chain(const struct evsel *evsel, const struct perf_event_header *record,
			     struct strbuf *out)
{
	struct perf_event_attr attr = kernel_attr(evsel, -1);
	struct sample sample;
	u64 nr_kernel = 0;

	if (!sample__parse(&sample, record, &attr))
		return false;
	while (nr_kernel < sample.nr_chain && sample.chain[nr_kernel] != PERF_CONTEXT_USER)
		nr_kernel++;
	sample.nr_chain = nr_kernel;
	return sample__build(&sample, &evsel->attr, out);
}

static struct error *explain_open_failure(const struct evsel *evsel, pid_t tid, struct error *err)
{
	const struct perf_event_attr *attr = &evsel->attr;
	bool hardware = evsel__is_hardware(evsel);

	if (err->code == EOPNOTSUPP && (attr->sample_type & PERF_SAMPLE_BRANCH_STACK))
		return error__hint(
			err, "branch records need a hardware event on a CPU that has them (LBR)");
	if (err->code == ENOENT && hardware)
		return error__hint(
			err,
			"this machine has no such hardware counter; cpu-clock samples by time");
	if (err->code == EOPNOTSUPP && attr->precise_ip)
		return error__hint(err,
				   "this event cannot be that precise: use fewer 'p' modifiers");
	if (err->code == EOVERFLOW && attr->sample_max_stack)
		return error__hint(err, "max-stack is above kernel.perf_event_max_stack");
	if (err->code == EINVAL && attr->use_clockid &&
	    event_clock(attr->clockid) != CLOCK_MONOTONIC && attr->clockid != CLOCK_MONOTONIC_RAW)
		return error__hint(
			err, "the clocks are monotonic, monotonic_raw, realtime, boottime and tai");
	if (err->code == EINVAL && hardware && attr->precise_ip &&
	    (attr->exclude_user || attr->exclude_kernel || attr->exclude_host ||
	     attr->exclude_idle || (attr->exclude_guest && !evsel->may_include_guest)))
		err = error__hint(err,
				  "on AMD, a precise event takes none of the modifiers ukhGHI");
	if (err->code == EINVAL && hardware && attr->precise_ip && tid >= 0)
		err = error__hint(err, "on AMD with Linux 6.1, a precise event needs -a or -C");
	if (err->code == EINVAL && hardware && evsel->leader && evsel__is_supported(evsel))
		return error__hint(err, "a group must fit in the counters of one PMU all at once");
	if (err->code == EINVAL && hardware)
		return error__hint(
			err, "its PMU may only count, not sample, or may not know these terms");
	if (err->code == EACCES && !attr->exclude_kernel && attr->type != PERF_TYPE_TRACEPOINT)
		err = error__hint(err, "with the modifier ':u', an event needs less privilege");
	return privilege__explain(err, PRIVILEGE_PERF_EVENTS);
}

static int leader_fd(const struct evsel *evsel, pid_t tid, int cpu)
{
	for (size_t i = evsel->leader ? evsel->leader->fds.nr : 0; i--;) {
		const struct evsel_fd *fd = &evsel->leader->fds.v[i];

		if (fd->tid == tid && fd->cpu == cpu)
			return fd->fd;
	}
	return -1;
}

static int open_as_is(const struct evsel *evsel, pid_t tid, int cpu, int cgroup_fd)
{
	struct perf_event_attr attr = kernel_attr(evsel, cpu);

	return sys_perf_event_open(&attr, cgroup_fd >= 0 ? cgroup_fd : tid, cpu,
				   leader_fd(evsel, tid, cpu),
				   cgroup_fd >= 0 ? PERF_FLAG_PID_CGROUP : 0);
}

/*
 * Before Linux 6.6, Arm's PMUs do not know a generic event that names its PMU. The plain one is the
 * same event, since it is opened only on that PMU's CPUs. Returns whether there was such a name.
 */
static bool drop_pmu_from_code(struct evsel *evsel)
{
	struct perf_event_attr *attr = &evsel->attr;

	if ((attr->type != PERF_TYPE_HARDWARE && attr->type != PERF_TYPE_HW_CACHE) ||
	    evsel->pmus.nr != 1 || !(attr->config >> PERF_PMU_TYPE_SHIFT))
		return false;
	evsel->pmus.v[0].code.config = attr->config &= PERF_HW_EVENT_MASK;
	return true;
}

/*
 * AMD passes precise events to IBS, which cannot leave guests out. Only the real target shows what
 * a PMU takes: on Linux 6.1, IBS samples CPUs but no tasks.
 */
static int open_with_fallbacks(struct evsel *evsel, pid_t tid, int cpu, int cgroup_fd)
{
	struct perf_event_attr *attr = &evsel->attr;

	for (;; attr->precise_ip--) {
		int fd = open_as_is(evsel, tid, cpu, cgroup_fd);

		if (fd < 0 && errno == ENOENT && drop_pmu_from_code(evsel))
			fd = open_as_is(evsel, tid, cpu, cgroup_fd);
		if (fd >= 0 || !attr->precise_ip)
			return fd;
		if (errno == EINVAL && attr->exclude_guest && evsel->may_include_guest) {
			attr->exclude_guest = 0;
			fd = open_as_is(evsel, tid, cpu, cgroup_fd);
			if (fd >= 0) {
				pr_debug("'%s' includes guests, which its PMU cannot leave out",
					 evsel->name);
				return fd;
			}
			attr->exclude_guest = 1;
		}
		if (attr->precise_ip <= evsel->least_precision ||
		    (errno != EINVAL && errno != EOPNOTSUPP && errno != ENOENT))
			return fd;
	}
}

struct error *evsel__open(struct evsel *evsel, pid_t tid, int cpu, int cgroup_fd)
{
	__autoclose int fd = evsel->fds.nr ? open_as_is(evsel, tid, cpu, cgroup_fd) :
					     open_with_fallbacks(evsel, tid, cpu, cgroup_fd);
	u64 id;

	if (fd < 0 && errno == ENOENT && cgroup_fd >= 0 && evsel__is_supported(evsel))
		return error__hint(
			error__new(ENOENT, "the cgroup has no perf_event controller"),
			"it appears once any controller is listed in the root's cgroup.subtree_control");
	if (fd < 0)
		return explain_open_failure(evsel, tid,
					    error__errno("cannot open event '%s'", evsel->name));
	if (ioctl(fd, PERF_EVENT_IOC_ID, &id) < 0)
		return error__errno("cannot identify event '%s'", evsel->name);
	if (evsel->filter && ioctl(fd, PERF_EVENT_IOC_SET_FILTER, evsel->filter) < 0)
		return error__hint(
			error__errno("the kernel refuses the filter '%s' on '%s'", evsel->filter,
				     evsel->name),
			"a filter compares the event's fields, as in 'count > 10 && fd == 1'");
	if (evsel->prog_fd >= 0 && ioctl(fd, PERF_EVENT_IOC_SET_BPF, evsel->prog_fd) < 0)
		return error__errno("cannot attach the program to '%s'", evsel->name);
	if (!evsel->fds.nr && evsel->attr.precise_ip)
		pr_debug("'%s' has precision %u", evsel->name,
			 (unsigned int)evsel->attr.precise_ip);
	array__add(&evsel->fds, (struct evsel_fd){ take_fd(&fd), cpu, tid, id });
	return NULL;
}

bool evsel__is_supported(const struct evsel *evsel)
{
	struct perf_event_attr attr = attr_with_event_clock(evsel);
	__autoclose int fd = sys_perf_event_open(&attr, 0, -1, -1, 0);

	return privilege__trial_passed(fd);
}
