// SPDX-License-Identifier: GPL-2.0-only
#include "event/evsel.h"

#include <pthread.h>
#include <sys/ioctl.h>
#include <time.h>

void evsel_list__shown(const struct evsel_list *evsels, struct evsel_list *shown)
{
	array__for_each(evsel, evsels) {
		if (!(*evsel)->part_of && (*evsel)->reach != EVSEL_INSTALLER) {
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
	evsel->prog_fd = -1;
	evsel->attr = (struct perf_event_attr){
		.size = PERF_ATTR_SIZE_VER7,
		.type = type,
		.config = config,
		.sample_type = PERF_SAMPLE_IDENTIFIER,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING |
			       PERF_FORMAT_LOST,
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
	array__for_each(pmu, &evsel->pmus) {
		free(pmu->name);
		array__release(&pmu->cpus);
	}
	array__release(&evsel->pmus);
	free(evsel->name);
	free(evsel->filter);
	free(evsel->group_name);
	free(evsel->format);
	free(evsel->tracefs_event);
	free(evsel->tracepoint_system);
	free(evsel->tracepoint_name);
	free(evsel);
}

const struct evsel_pmu *evsel__find_pmu(const struct evsel *evsel, int cpu)
{
	array__for_each(pmu, &evsel->pmus) {
		if (cpu_list__find(&pmu->cpus, cpu) >= 0)
			return pmu;
	}
	return NULL;
}

bool evsel__exists_on(const struct evsel *evsel, int cpu)
{
	const struct evsel *leader = evsel->leader ?: evsel;

	return (!evsel->pmus.nr || evsel__find_pmu(evsel, cpu)) &&
	       (!leader->pmus.nr || evsel__find_pmu(leader, cpu));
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
		total->enabled_ns += part.enabled_ns;
		total->running_ns += part.running_ns;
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

/* Of the time that it was enabled on the CPUs of LIKE, the share in which it ran. */
static double running_share(const struct evsel *evsel, const struct evsel *like)
{
	struct evsel_counts total = evsel->closed;

	array__for_each(fd, &evsel->fds) {
		if (evsel__exists_on(like, fd->cpu))
			add_counts(evsel, fd->fd, &total);
	}
	return total.enabled_ns ? (double)total.running_ns / (double)total.enabled_ns : 1;
}

double evsel__read_share(const struct evsel *evsel, const struct evsel *software)
{
	double share, possible;

	evsels__lock();
	share = running_share(evsel, evsel);
	/* A task's event is enabled on each CPU all the time, but runs only where the task is. */
	possible = running_share(software, evsel);
	evsels__unlock();
	return share < possible ? share / possible : 1;
}

bool evsel__has_lost_pin(const struct evsel *evsel)
{
	struct evsel_counts counts;
	bool is_lost = false;

	evsels__lock();
	array__for_each(fd, &evsel->fds)
		is_lost |= evsel->attr.pinned && read(fd->fd, &counts, sizeof(counts)) == 0;
	evsels__unlock();
	return is_lost;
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
