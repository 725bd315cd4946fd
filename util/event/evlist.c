// SPDX-License-Identifier: GPL-2.0-only
#include "event/evlist.h"

#include <sys/ioctl.h>

#include "base/log.h"
#include "base/strbuf.h"
#include "event/descriptors.h"
#include "event/pmu.h"
#include "event/signals.h"

#define DEFAULT_RING_SIZE (4U << 20)
#define DEFAULT_RINGS_TOTAL (256U << 20)
/* What perf takes by default, and what the kernel grants anybody. */
#define SMALL_RING_SIZE (512U << 10)
/* The largest record fits in this. */
#define MIN_RING_SIZE (128U << 10)
#define MIN_COUNTER_SHARE 0.98

/*
 * How often the threads are listed again while the target keeps starting new ones. After that many
 * rounds, nearly every new thread inherits the events from its creator.
 */
#define MAX_ATTACH_ROUNDS 8
/* How often attaching starts over because an exec has put one thread in the place of another. */
#define MAX_ATTACH_TRIES 4

static bool has_ring(const struct evsel *evsel)
{
	return evsel->reach == EVSEL_TARGET || evsel->reach == EVSEL_ALL_CPUS;
}

static bool needs_rings(const struct evlist *evlist)
{
	array__for_each(evsel, &evlist->evsels) {
		if (has_ring(*evsel))
			return true;
	}
	return false;
}

struct evsel *evlist__add_tracking(struct evlist *evlist, struct evsel *first,
				   const struct target *target)
{
	struct evsel *evsel = evsel__new("dummy", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	const struct perf_event_attr *like = &first->attr;
	struct perf_event_attr *attr = &evsel->attr;

	evsel->part_of = first;
	attr->sample_type |=
		like->sample_type & (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU);
	attr->sample_period = 1;
	attr->use_clockid = like->use_clockid;
	attr->clockid = like->clockid;
	attr->inherit = target->inherit;
	attr->exclude_kernel = 1;
	attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = 1;
	/* Readers that unwind a copied stack find a file's tables through its data mappings. */
	array__for_each(other, &evlist->evsels) {
		if (!(*other)->part_of &&
		    ((*other)->attr.sample_type & (PERF_SAMPLE_ADDR | PERF_SAMPLE_STACK_USER)))
			attr->mmap_data = 1;
	}
	evsel->is_tracking = true;
	/* A task can map a file on one CPU, or outside the cgroup, and be sampled on another. */
	if (target->kind == TARGET_CPUS)
		evsel->reach = EVSEL_ALL_CPUS;
	/*
	 * A run that only counts does without tracking, which takes a descriptor for each thread on
	 * each CPU.
	 */
	if (target->kind == TARGET_TASKS && first->only_counts && !needs_rings(evlist))
		evsel->reach = EVSEL_UNOPENED;
	array__add(&evlist->evsels, evsel);
	return evsel;
}

static enum ring_role role_of(const struct evlist *evlist, const struct evsel *evsel)
{
	if (evsel->is_tracking && evlist->has_tracking_rings)
		return RING_TRACKING;
	return evsel->attr.write_backward ? RING_OVERWRITE : RING_SAMPLES;
}

static struct ring *find_ring(const struct evlist *evlist, int cpu, enum ring_role role)
{
	array__for_each(ring, &evlist->rings) {
		if (ring->cpu == cpu && ring->role == role)
			return ring;
	}
	return NULL;
}

static void close_rings(struct evlist *evlist, size_t nr_kept)
{
	while (evlist->rings.nr > nr_kept)
		ring__close(&evlist->rings.v[--evlist->rings.nr]);
}

static struct error *open_missing_rings(struct evlist *evlist, const struct cpu_list *cpus)
{
	array__for_each(evsel, &evlist->evsels) {
		enum ring_role role = role_of(evlist, *evsel);
		size_t size = role == RING_TRACKING ? evlist->tracking_ring_size :
			      evlist->ring_size     ?:
						      evlist->default_ring_size;

		if (!has_ring(*evsel) || find_ring(evlist, cpus->v[0], role))
			continue;
		array__for_each(cpu, cpus)
			TRY(ring__open(array__push(&evlist->rings), role, *cpu, size,
				       &(*evsel)->attr));
	}
	return NULL;
}

/* Without CAP_IPC_LOCK, all rings share one allowance of locked memory, so they shrink together. */
static struct error *open_rings(struct evlist *evlist, const struct cpu_list *cpus)
{
	size_t size = evlist->max_ring_size ?: DEFAULT_RING_SIZE;

	while (size > SMALL_RING_SIZE && size * cpus->nr > DEFAULT_RINGS_TOTAL)
		size /= 2;
	evlist->tracking_ring_size = max(size, evlist->ring_size);
	for (;; evlist->tracking_ring_size = size = min(size / 2, (size_t)SMALL_RING_SIZE)) {
		struct error *err;

		evlist->default_ring_size = size;
		err = open_missing_rings(evlist, cpus);
		if (err)
			close_rings(evlist, 0);
		if (!err || (err->code != EPERM && err->code != ENOMEM) || size <= MIN_RING_SIZE ||
		    (evlist->ring_size && !evlist->has_tracking_rings))
			return err;
		pr_debug("%s; trying smaller buffers", err->message);
		error__delete(err);
	}
}

static struct error *open_on_cpus(struct evlist *evlist, size_t index, pid_t tid,
				  const struct cpu_list *cpus, int cgroup_fd)
{
	struct evsel *evsel = evlist->evsels.v[index];

	if (evsel->reach == EVSEL_INSTALLER)
		return evsel__open(evsel, tid, tid < 0 ? cpus->v[0] : -1, -1);
	array__for_each(cpu, cpus) {
		const struct ring *ring = find_ring(evlist, *cpu, role_of(evlist, evsel));
		const struct evsel_fd *fd;

		if (!evsel__exists_on(evsel, *cpu))
			continue;
		TRY(evsel__open(evsel, tid, *cpu, cgroup_fd));
		fd = &evsel->fds.v[evsel->fds.nr - 1];
		if (!ring || ioctl(fd->fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) < 0)
			return error__errno("cannot give event '%s' a buffer on CPU %d",
					    evsel->name, *cpu);
		array__add(&evlist->ids, (struct evlist_id){ fd->id, evsel, index });
	}
	return NULL;
}

static struct error *open_some(struct evlist *evlist, pid_t tid, bool is_tracking)
{
	for (size_t i = 0; i < evlist->evsels.nr; i++) {
		const struct evsel *evsel = evlist->evsels.v[i];

		if (evsel->reach != EVSEL_ALL_CPUS && evsel->reach != EVSEL_UNOPENED &&
		    evsel->is_tracking == is_tracking)
			TRY(signals__check() ?: open_on_cpus(evlist, i, tid, &evlist->cpus, -1));
	}
	return NULL;
}

/*
 * The tracking event is opened first, so that its POLLHUP shows whether the thread exited or was
 * replaced during any later step.
 */
static struct error *open_on_thread(struct evlist *evlist, pid_t tid)
{
	TRY(open_some(evlist, tid, true));
	if (evlist->new_thread)
		TRY(evlist->new_thread(tid, evlist->new_thread_arg));
	return open_some(evlist, tid, false);
}

static size_t descriptors_per_thread(const struct evlist *evlist, const struct cpu_list *cpus)
{
	size_t nr = 0;

	array__for_each(evsel, &evlist->evsels) {
		nr += (*evsel)->reach == EVSEL_INSTALLER;
		array__for_each(cpu, cpus)
			nr += (*evsel)->reach == EVSEL_TARGET && evsel__exists_on(*evsel, *cpu);
	}
	return nr;
}

/* Opens the threads that are not in the sorted list DONE. Adds them to it, and some to GONE too. */
static struct error *open_new_threads(struct evlist *evlist, const struct target *target,
				      struct pid_list *done, struct pid_list *gone)
{
	__autoarray struct pid_list tids = { 0 };
	size_t nr_done = done->nr;

	target__list_threads(target, &tids);
	TRY(error__take_deferred());
	if (!nr_done && target->kind == TARGET_TASKS)
		TRY(descriptors__check(tids.nr, descriptors_per_thread(evlist, &evlist->cpus)));
	array__for_each(tid, &tids) {
		struct error *err;

		if (nr_done && bsearch(tid, done->v, nr_done, sizeof(*tid), compare_pids))
			continue;
		array__add(done, *tid);
		err = open_on_thread(evlist, *tid);
		if (err && err->code != ESRCH)
			return err;
		if (err)
			array__add(gone, *tid);
		error__delete(err);
	}
	array__sort(done, compare_pids);
	return NULL;
}

/* Adds the threads that have exited since they were opened. */
static void list_hung_up(const struct evlist *evlist, int cpu, struct pid_list *tids)
{
	array__for_each(evsel, &evlist->evsels) {
		array__for_each(fd, &(*evsel)->fds) {
			struct pollfd event = { .fd = fd->fd };

			if ((*evsel)->is_tracking && fd->cpu == cpu && fd->tid > 0 &&
			    poll(&event, 1, 0) > 0)
				array__add(tids, fd->tid);
		}
	}
}

/*
 * A thread that calls exec takes the number of its process's first thread, which exits. If we had
 * opened that one and not yet the other, the number is in use but has no events.
 */
static bool any_is_back(const struct pid_list *gone)
{
	array__for_each(tid, gone) {
		if (procfs__is_running(*tid))
			return true;
	}
	return false;
}

static size_t count_threads(pid_t pid)
{
	__autoarray struct pid_list tids = { 0 };

	procfs__list_threads(pid, &tids);
	return tids.nr;
}

/*
 * Only a descriptor with a ring reports POLLHUP. In a run without rings, an exec by another thread
 * is recognised differently: the process had several threads, and now has one.
 */
static void list_shared_leaders(const struct target *target, struct pid_list *leaders)
{
	__autoarray struct pid_list pids = { 0 };

	target__list_processes(target, &pids);
	array__for_each(pid, &pids) {
		if (count_threads(*pid) > 1)
			array__add(leaders, *pid);
	}
}

static void list_lone_leaders(const struct pid_list *leaders, struct pid_list *lone)
{
	array__for_each(pid, leaders) {
		if (count_threads(*pid) == 1)
			array__add(lone, *pid);
	}
}

/*
 * A thread that starts while we attach may have inherited all, some or none of its creator's
 * descriptors. It gets a set of its own, and is_repeat() drops the samples that then come twice.
 */
static struct error *open_on_threads(struct evlist *evlist, const struct target *target,
				     bool *is_stale)
{
	__autoarray struct pid_list done = { 0 }, gone = { 0 }, leaders = { 0 };
	size_t nr_first, nr_before = 0;
	bool has_thread;

	if (target->kind == TARGET_TASKS && !evlist->rings.nr)
		list_shared_leaders(target, &leaders);
	TRY(open_new_threads(evlist, target, &done, &gone));
	nr_first = done.nr;
	for (unsigned int round = 1;
	     target->kind == TARGET_TASKS && done.nr > nr_before && round < MAX_ATTACH_ROUNDS;
	     round++) {
		nr_before = done.nr;
		TRY(open_new_threads(evlist, target, &done, &gone));
	}
	has_thread = gone.nr < done.nr;
	if (target->kind == TARGET_TASKS)
		list_hung_up(evlist, evlist->cpus.v[0], &gone);
	list_lone_leaders(&leaders, &gone);
	*is_stale = target->kind == TARGET_TASKS && any_is_back(&gone);
	if (!has_thread && !*is_stale)
		return error__new(ESRCH, "the target has no running thread");
	if (done.nr > nr_first && evlist->rings.nr)
		evlist->origins =
			xcalloc(evlist->evsels.nr * evlist->rings.nr, sizeof(*evlist->origins));
	return NULL;
}

static void prepare_attr(const struct evlist *evlist, const struct target *target,
			 struct evsel *evsel)
{
	struct perf_event_attr *attr = &evsel->attr;
	bool on_command = target->kind == TARGET_COMMAND && evsel->reach != EVSEL_ALL_CPUS;

	attr->inherit &= target->kind != TARGET_CPUS;
	/*
	 * Waiting for the exec also keeps a uprobe out of our own code, which the child runs until
	 * then.
	 */
	attr->enable_on_exec = on_command && (evlist->enable_on_exec || evsel->is_tracking);
	if (evsel->leader)
		attr->disabled = attr->pinned = attr->exclusive = 0;
}

/* Whether EVSEL is opened on CPUs, and not on tasks. */
static bool is_of_cpus(const struct evlist *evlist, const struct evsel *evsel)
{
	return evsel->reach == EVSEL_ALL_CPUS ||
	       (evsel->reach != EVSEL_UNOPENED && evlist->target->kind == TARGET_CPUS);
}

static bool belongs_on(const struct evlist *evlist, const struct evsel *evsel, int cpu)
{
	const struct target *target = evlist->target;

	return has_ring(evsel) && (evsel->reach == EVSEL_ALL_CPUS || !target->some_cpus ||
				   cpu_list__find(&target->cpus, cpu) >= 0);
}

static struct error *open_without_task(struct evlist *evlist, size_t index,
				       const struct cpu_list *cpus)
{
	bool is_of_target = evlist->evsels.v[index]->reach != EVSEL_ALL_CPUS;

	return open_on_cpus(evlist, index, -1, cpus, is_of_target ? evlist->target->cgroup_fd : -1);
}

/* An event without a ring only keeps a uprobe inserted. That works on any CPU, so it stays. */
static void close_cpu(const struct evlist *evlist, int cpu)
{
	array__for_each(evsel, &evlist->evsels) {
		if (has_ring(*evsel))
			evsel__close_cpu(*evsel, cpu);
	}
}

static struct error *open_cpu(struct evlist *evlist, int cpu)
{
	const struct cpu_list one = { &cpu, 1, 1 };

	TRY(open_missing_rings(evlist, &one));
	for (size_t i = 0; i < evlist->evsels.nr; i++) {
		const struct evsel *evsel = evlist->evsels.v[i];

		/* A PMU lists only the CPUs that are online. */
		array__for_each(pmu, &evsel->pmus)
			pmu__read_cpus(pmu->name, &pmu->cpus);
		if (is_of_cpus(evlist, evsel) && belongs_on(evlist, evsel, cpu) &&
		    !evsel->is_retired)
			TRY(open_without_task(evlist, i, &one));
	}
	return evlist->new_cpu ? evlist->new_cpu(evlist->new_cpu_arg) : NULL;
}

/* The old ids stay, for the records that are still in the ring. */
static struct error *reopen_cpu(int cpu, void *arg)
{
	struct evlist *evlist = arg;
	size_t nr_ids = evlist->ids.nr, nr_rings = evlist->rings.nr;
	struct error *err;

	evsels__lock();
	close_cpu(evlist, cpu);
	err = open_cpu(evlist, cpu);
	if (err) {
		close_cpu(evlist, cpu);
		close_rings(evlist, nr_rings);
		evlist->ids.nr = nr_ids;
	}
	for (size_t i = nr_ids; i < evlist->ids.nr; i++)
		evsel__enable_last(evlist->ids.v[i].evsel);
	array__sort(&evlist->ids, evlist_id__compare);
	evsels__unlock();
	return err;
}

static bool takes_samples_on(const struct evlist *evlist, int cpu)
{
	array__for_each(evsel, &evlist->evsels) {
		if (belongs_on(evlist, *evsel, cpu) &&
		    !evsel__is(*evsel, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY))
			return true;
	}
	return false;
}

/*
 * Only the events of CPUs are reopened when a CPU comes online. Those of tasks cannot be, since
 * there is no way to find all the tasks that have inherited them.
 */
static struct error *watch_cpus(struct evlist *evlist, const struct cpu_list *online)
{
	bool has_cpu_events = false;

	array__for_each(evsel, &evlist->evsels)
		has_cpu_events |= has_ring(*evsel) && is_of_cpus(evlist, *evsel);
	evlist->hotplug = (struct hotplug){ .reopen = reopen_cpu, .arg = evlist };
	for (int cpu = 0; evlist->rings.nr && cpu < (int)cpus__nr_possible(); cpu++) {
		bool is_out_of_reach = evlist->target->kind != TARGET_CPUS &&
				       cpu_list__find(&evlist->cpus, cpu) < 0;
		struct watched_cpu *watched;

		if (!has_cpu_events && !is_out_of_reach)
			continue;
		watched = hotplug__add(&evlist->hotplug, cpu);
		watched->is_out_of_reach = is_out_of_reach;
		watched->is_quiet = !takes_samples_on(evlist, cpu);
	}
	return hotplug__start(&evlist->hotplug, online);
}

/* Tasks get events on all of CPUS, which may include some that are not ONLINE. */
static struct error *open_once(struct evlist *evlist, const struct cpu_list *cpus,
			       const struct cpu_list *online, bool *is_stale)
{
	const struct target *target = evlist->target;

	array__for_each(cpu, target->some_cpus ? &target->cpus : cpus)
		array__add(&evlist->cpus, *cpu);
	TRY(open_rings(evlist, cpus));
	TRY(watch_cpus(evlist, online));
	for (size_t i = 0; i < evlist->evsels.nr; i++) {
		struct evsel *evsel = evlist->evsels.v[i];

		prepare_attr(evlist, target, evsel);
		if (!is_of_cpus(evlist, evsel))
			continue;
		TRY(signals__check());
		TRY(open_without_task(evlist, i,
				      evsel->reach == EVSEL_ALL_CPUS ? online : &evlist->cpus));
	}
	if (target->kind != TARGET_CPUS)
		TRY(open_on_threads(evlist, target, is_stale));
	array__sort(&evlist->ids, evlist_id__compare);
	return error__take_deferred();
}

/*
 * A task's events can be opened on an offline CPU, and start when it comes online. If there are not
 * enough descriptors or memory for that, only the online CPUs get events.
 */
static struct error *open_with_spares(struct evlist *evlist, bool *is_stale)
{
	__autoarray struct cpu_list online = { 0 }, present = { 0 };

	TRY(cpu_list__online(&online));
	if (evlist->target->kind != TARGET_CPUS && online.nr < cpus__nr_possible())
		error__delete(cpu_list__present(&present));
	if (present.nr > online.nr) {
		struct error *err = open_once(evlist, &present, &online, is_stale);

		if (!err)
			return NULL;
		pr_debug("%s; trying without the CPUs that are offline", err->message);
		error__delete(err);
		evlist__close(evlist);
	}
	return open_once(evlist, &online, &online, is_stale);
}

/* An event of one kind of core misses what the target does on the others. */
static struct error *check_cpus_of(const struct evsel *evsel, const struct cpu_list *cpus)
{
	size_t nr = 0;
	STRBUF(text);

	for (size_t i = 0; i < cpus->nr; i++) {
		int first = cpus->v[i];

		if (!evsel__exists_on(evsel, first))
			continue;
		for (nr++; i + 1 < cpus->nr && cpus->v[i + 1] == cpus->v[i] + 1 &&
			   evsel__exists_on(evsel, cpus->v[i + 1]);
		     nr++)
			i++;
		strbuf__addf(&text, "%s%d", text.len ? "," : "", first);
		if (cpus->v[i] > first)
			strbuf__addf(&text, "-%d", cpus->v[i]);
	}
	if (!nr)
		return error__hint(
			error__new(ENODEV, "event '%s' exists on none of the target's CPUs",
				   evsel->name),
			PMU_DIR "/*/cpus lists the CPUs of each PMU; a group runs on its leader's");
	if (nr < cpus->nr)
		pr_notice("'%s' samples only on CPU %s: the others are another kind of core",
			  evsel->name, text.data);
	return NULL;
}

struct error *evlist__open(struct evlist *evlist, const struct target *target)
{
	bool is_stale = false;

	TRY(error__take_deferred());
	for (size_t i = 0; !evlist->target && i < evlist->evsels.nr; i++)
		TRY(check_cpus_of(evlist->evsels.v[i], &target->cpus));
	evlist->target = target;
	TRY(open_with_spares(evlist, &is_stale));
	for (unsigned int tries = 1; is_stale && tries < MAX_ATTACH_TRIES; tries++) {
		evlist__close(evlist);
		TRY(open_with_spares(evlist, &is_stale));
	}
	if (is_stale)
		pr_warning(
			"a process kept calling exec while perf-bpf attached, and may be missed");
	return NULL;
}

void evlist__start_tracking(struct evlist *evlist)
{
	array__for_each(evsel, &evlist->evsels) {
		if ((*evsel)->is_tracking && !(*evsel)->attr.enable_on_exec)
			evsel__set_enabled(*evsel, true);
	}
}

void evlist__set_enabled(struct evlist *evlist, bool enabled, bool before_exec)
{
	array__for_each(item, &evlist->evsels) {
		struct evsel *evsel = *item;
		bool on = enabled || evsel->is_tracking;

		if (evsel->leader || evsel->reach == EVSEL_INSTALLER ||
		    (before_exec && evsel->attr.enable_on_exec))
			continue;
		evsel__set_enabled(evsel, on);
	}
}

/* With more events than counters, the kernel takes turns among them. Their samples are not scaled.
 */
static void check_counter(const struct evsel *evsel, const struct evsel *tracking)
{
	double share = evsel__read_share(evsel, tracking);

	if (evsel__has_lost_pin(evsel))
		pr_warning(
			"'%s' is pinned and found no free counter, so the kernel switched it off",
			evsel->name);
	else if (share < MIN_COUNTER_SHARE)
		pr_warning(
			"'%s' had a counter only %.0f%% of the time, as other events needed them: its samples cover only that share",
			evsel->name, 100 * share);
}

void evlist__check_coverage(struct evlist *evlist)
{
	hotplug__finish(&evlist->hotplug);
	array__for_each(tracking, &evlist->evsels) {
		for (size_t i = 0; (*tracking)->is_tracking && i < evlist->evsels.nr; i++) {
			if (evsel__is_hardware(evlist->evsels.v[i]))
				check_counter(evlist->evsels.v[i], *tracking);
		}
	}
}

void evlist__close(struct evlist *evlist)
{
	array__for_each(evsel, &evlist->evsels)
		evsel__close(*evsel);
	close_rings(evlist, 0);
	hotplug__release(&evlist->hotplug);
	array__release(&evlist->rings);
	array__release(&evlist->cpus);
	array__release(&evlist->ids);
	free(take_ptr(evlist->origins));
}

void evlist__release(struct evlist *evlist)
{
	evlist__close(evlist);
	array__for_each(evsel, &evlist->evsels)
		evsel__delete(*evsel);
	array__release(&evlist->evsels);
}
