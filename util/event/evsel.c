// SPDX-License-Identifier: GPL-2.0-only
#include "event/evsel.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <time.h>

#include "kernel/privilege.h"

void evsel_list__shown(const struct evsel_list *evsels, struct evsel_list *shown)
{
	array__for_each(evsel, evsels) {
		if (!(*evsel)->part_of && (*evsel)->reach != EVSEL_ARM_TARGET) {
			(*evsel)->index = shown->nr;
			array__add(shown, *evsel);
		}
	}
	array__for_each(evsel, evsels) {
		if ((*evsel)->part_of)
			(*evsel)->index = (*evsel)->part_of->index;
	}
}

struct evsel *evsel__new(const char *name, u32 type, u64 config)
{
	struct evsel *evsel = xzalloc(sizeof(*evsel));

	evsel->name = xstrdup(name);
	evsel->prog_fd = evsel->on_kept_fd = -1;
	evsel->attr = (struct perf_event_attr){
		.size = PERF_ATTR_SIZE_VER7,
		.type = type,
		.config = config,
		.sample_type = PERF_SAMPLE_IDENTIFIER,
		.read_format = PERF_FORMAT_LOST,
		.disabled = 1,
		.sample_id_all = 1,
	};
	return evsel;
}

void evsel__close(struct evsel *evsel)
{
	array__for_each(fd, &evsel->fds)
		closep(&fd->fd);
	array__release(&evsel->fds);
}

void evsel__delete(struct evsel *evsel)
{
	if (!evsel)
		return;
	evsel__close(evsel);
	free(evsel->name);
	free(evsel->filter);
	free(evsel->group_name);
	free(evsel->format);
	free(evsel->tracefs_event);
	free(evsel->tracepoint_system);
	free(evsel->tracepoint_name);
	free(evsel);
}

static struct error *explain_open_failure(const struct evsel *evsel, struct error *err)
{
	const struct perf_event_attr *attr = &evsel->attr;
	bool hardware = attr->type != PERF_TYPE_SOFTWARE && attr->type != PERF_TYPE_TRACEPOINT;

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
	if (err->code == EINVAL && attr->use_clockid && attr->type != PERF_TYPE_SOFTWARE &&
	    attr->clockid != CLOCK_MONOTONIC && attr->clockid != CLOCK_MONOTONIC_RAW)
		return error__hint(
			err, "such an event can have only the clocks monotonic and monotonic_raw");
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

struct error *evsel__open(struct evsel *evsel, pid_t tid, int cpu, int cgroup_fd)
{
	__autoclose int fd = sys_perf_event_open(&evsel->attr, cgroup_fd >= 0 ? cgroup_fd : tid,
						 cpu, leader_fd(evsel, tid, cpu),
						 cgroup_fd >= 0 ? PERF_FLAG_PID_CGROUP : 0);
	u64 id;

	if (fd < 0 && errno == ENOENT && cgroup_fd >= 0 && evsel__is_supported(evsel))
		return error__hint(
			error__new(ENOENT, "the cgroup has no perf_event controller"),
			"it appears once any controller is listed in the root's cgroup.subtree_control");
	if (fd < 0)
		return explain_open_failure(evsel,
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
	array__add(&evsel->fds, (struct evsel_fd){ take_fd(&fd), cpu, tid, id });
	return NULL;
}

bool evsel__is_supported(const struct evsel *evsel)
{
	struct perf_event_attr attr = evsel->attr;
	__autoclose int fd = sys_perf_event_open(&attr, 0, -1, -1, 0);

	return privilege__trial_passed(fd);
}

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

void evsels__lock(void)
{
	pthread_mutex_lock(&lock);
}

void evsels__unlock(void)
{
	pthread_mutex_unlock(&lock);
}

static void add_counts(const struct evsel *evsel, int fd, struct evsel_counts *total)
{
	struct evsel_counts part;
	ssize_t size = fd < 0 ? 0 : read(fd, &part, sizeof(part));

	if (size < 0)
		error__defer(error__errno("cannot read the counts of '%s'", evsel->name));
	if (size == sizeof(part)) {
		total->count += part.count;
		total->lost += part.lost;
	}
}

static struct evsel_counts read_total(const struct evsel *evsel)
{
	struct evsel_counts total;

	evsels__lock();
	total = evsel->closed;
	array__for_each(fd, &evsel->fds)
		add_counts(evsel, fd->fd, &total);
	evsels__unlock();
	return total;
}

u64 evsel__read_lost(const struct evsel *evsel)
{
	return read_total(evsel).lost;
}

u64 evsel__read_count(const struct evsel *evsel)
{
	return read_total(evsel).count;
}

void evsel__close_cpu(struct evsel *evsel, int cpu)
{
	array__for_each(fd, &evsel->fds) {
		if (fd->tid >= 0 || fd->cpu != cpu)
			continue;
		add_counts(evsel, fd->fd, &evsel->closed);
		closep(&fd->fd);
		*fd = evsel->fds.v[--evsel->fds.nr];
		return;
	}
}

static void switch_fd(const struct evsel *evsel, int fd, bool on)
{
	if (fd >= 0 && ioctl(fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0) < 0)
		error__defer(error__errno("cannot %s event '%s'", on ? "enable" : "disable",
					  evsel->name));
}

void evsel__set_enabled(struct evsel *evsel, bool on)
{
	evsels__lock();
	evsel->is_on = on;
	array__for_each(fd, &evsel->fds)
		switch_fd(evsel, fd->fd, on);
	evsels__unlock();
}

void evsel__enable_last(const struct evsel *evsel)
{
	if (evsel->is_on)
		switch_fd(evsel, evsel->fds.v[evsel->fds.nr - 1].fd, true);
}

void evsel__retire(struct evsel *evsel)
{
	evsels__lock();
	evsel->is_retired = true;
	array__for_each(fd, &evsel->fds)
		ioctl(fd->fd, PERF_EVENT_IOC_DISABLE, 0);
	evsel->closed = read_total(evsel);
	array__for_each(fd, &evsel->fds)
		close(take_fd(&fd->fd));
	evsels__unlock();
}
