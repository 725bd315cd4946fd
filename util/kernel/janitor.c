// SPDX-License-Identifier: GPL-2.0-only
#include "kernel/janitor.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/array.h"
#include "kernel/perf-event.h"
#include "kernel/procfs.h"
#include "kernel/tracefs.h"

#define MAX_CLOSERS 32
/* Of a long list of tracepoints: the closes under way, and how long others can hold them up. */
#define MAX_PATIENT_CLOSERS 4
#define PATIENCE_MS 10000
#define PAUSE_MS 50
#define RETRY_US 10000
#define ANSWER_WAIT_MS 20

union fd_message {
	struct cmsghdr header;
	char space[CMSG_SPACE(sizeof(int))];
};

struct held_fd {
	int fd; /* -1 once it is released */
	u32 owner;
	bool has_closer;
	pthread_t closer;
};

struct held_fds {
	ARRAY(struct held_fd) fds;
	size_t next;
	int tracefs;
	bool is_patient; /* it makes way for others */
};

static bool is_of(const struct held_fd *item, u32 owner)
{
	return (item->owner & ~JANITOR_TRACEPOINT) == owner;
}

static void *close_one(void *fd)
{
	close(*(int *)fd);
	free(fd);
	return NULL;
}

static void join_closer(struct held_fd *item)
{
	if (item->has_closer)
		pthread_join(item->closer, NULL);
	item->has_closer = false;
}

/* Only an owner with JANITOR_LAST waits for the closes, so that the next message is not delayed. */
static void release(struct held_fds *held, u32 owner)
{
	for (size_t i = 0; (owner & JANITOR_LAST) && i < held->fds.nr; i++)
		join_closer(&held->fds.v[i]);
	array__for_each(item, &held->fds) {
		int *fd;

		if (!is_of(item, owner) || item->fd < 0)
			continue;
		fd = xmemdup(&item->fd, sizeof(*fd));
		item->fd = -1;
		item->has_closer = pthread_create(&item->closer, NULL, close_one, fd) == 0;
		if (!item->has_closer)
			close_one(fd);
	}
}

static void open_event(int socket, struct held_fds *held, u32 event_id, u32 owner)
{
	struct perf_event_attr attr = {
		.size = PERF_ATTR_SIZE_VER7,
		.type = PERF_TYPE_TRACEPOINT,
		.config = event_id,
		.disabled = 1,
	};
	int fd = sys_perf_event_open(&attr, 0, -1, -1, 0);

	array__add(&held->fds, (struct held_fd){ .fd = fd, .owner = owner });
	while (send(socket, "", 1, MSG_NOSIGNAL) < 0 && errno != EPIPE && errno != ECONNRESET)
		usleep(RETRY_US);
}

/*
 * A message has an owner, and either a descriptor to hold, an event to open, or nothing, which
 * releases the owner. Returns false at the end of the run.
 */
static bool receive_fd(int socket, struct held_fds *held)
{
	union fd_message control = { 0 };
	struct held_fd item = { 0 };
	u32 event_id = 0;
	struct iovec data[] = { { &item.owner, sizeof(item.owner) },
				{ &event_id, sizeof(event_id) } };
	struct msghdr message = {
		.msg_iov = data,
		.msg_iovlen = ARRAY_SIZE(data),
		.msg_control = &control,
		.msg_controllen = sizeof(control),
	};
	ssize_t size = recvmsg(socket, &message, 0);

	if (size > 0 && control.header.cmsg_type == SCM_RIGHTS) {
		memcpy(&item.fd, CMSG_DATA(&control.header), sizeof(item.fd));
		array__add(&held->fds, item);
	} else if (event_id) {
		open_event(socket, held, event_id, item.owner);
	} else if (size > 0 && !(message.msg_flags & MSG_CTRUNC)) {
		release(held, item.owner);
	}
	if (size >= 0 || errno == ECONNRESET)
		return size > 0;
	usleep(RETRY_US);
	return true;
}

static void *close_some(void *arg)
{
	struct held_fds *held = arg;
	int patience_ms = held->is_patient ? PATIENCE_MS : 0;
	size_t i;

	while ((i = __atomic_fetch_add(&held->next, 1, __ATOMIC_RELAXED)) < held->fds.nr) {
		for (; patience_ms > 0 && tracefs__has_setups(held->tracefs);
		     patience_ms -= PAUSE_MS)
			usleep(PAUSE_MS * 1000);
		join_closer(&held->fds.v[i]);
		if (!(held->fds.v[i].owner & JANITOR_LAST))
			closep(&held->fds.v[i].fd);
	}
	return NULL;
}

/* Each close waits for a grace period, and those overlap when threads close at the same time. */
static void close_all(struct held_fds *held)
{
	pthread_t threads[MAX_CLOSERS];
	size_t nr = 0, limit = held->is_patient ? MAX_PATIENT_CLOSERS - 1 : MAX_CLOSERS;

	while (nr < limit && nr + 1 < held->fds.nr &&
	       pthread_create(&threads[nr], NULL, close_some, held) == 0)
		nr++;
	close_some(held);
	while (nr)
		pthread_join(threads[--nr], NULL);
	array__for_each(item, &held->fds)
		closep(&item->fd);
}

/* Moves the events of tracepoints to LATER, if they are many. */
static void set_tracepoints_aside(struct held_fds *held, struct held_fds *later)
{
	size_t nr = 0;

	array__for_each(item, &held->fds)
		nr += !!(item->owner & JANITOR_TRACEPOINT);
	array__for_each(item, &held->fds) {
		if (nr > MAX_CLOSERS && (item->owner & JANITOR_TRACEPOINT))
			array__add(&later->fds, { .fd = take_fd(&item->fd) });
	}
}

static int compare_fds(const void *a, const void *b)
{
	return compare(*(const int *)a, *(const int *)b);
}

/*
 * A reader of our output must see end-of-file when the run ends, so the janitor must not hold it.
 */
static void close_others(int *keep, size_t nr)
{
	int next = 0;

	qsort(keep, nr, sizeof(*keep), compare_fds);
	for (size_t i = 0; i < nr; i++) {
		if (keep[i] > next && close_range(next, keep[i] - 1, 0) < 0)
			_exit(1);
		next = max(next, keep[i] + 1);
	}
	closefrom(next);
}

static __noreturn void run(int socket, int tracefs, const struct probe_group *group,
			   volatile u32 *shared_switch)
{
	int keep[] = { socket, tracefs, group ? group->lock_fd : socket };
	struct held_fds held = { 0 }, later = { .tracefs = tracefs, .is_patient = true };
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	prctl(PR_SET_NAME, "probe-janitor");
	close_others(keep, ARRAY_SIZE(keep));
	if (setsid() < 0 || chdir("/") < 0 || send(socket, "", 1, MSG_NOSIGNAL) != 1)
		_exit(1);
	if (group)
		probe_group__sweep(group);
	while (receive_fd(socket, &held))
		continue;
	*shared_switch = 0;
	set_tracepoints_aside(&held, &later);
	close_all(&held);
	if (group)
		probe_group__remove(group);
	close_all(&later);
	_exit(0);
}

struct error *janitor__start(struct janitor *janitor, const struct probe_group *group,
			     volatile u32 *shared_switch)
{
	struct error *err = NULL;
	int pair[2], tracefs;
	char ready;
	pid_t pid;

	TRY(tracefs__root(&tracefs));
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
		return error__errno("cannot start the process that removes probes");
	pid = fork();
	if (pid == 0)
		run(pair[1], tracefs, group, shared_switch);
	if (pid < 0)
		err = error__errno("cannot start the process that removes probes");
	close(pair[1]);
	if (err) {
		close(pair[0]);
		return err;
	}
	*janitor = (struct janitor){ pid, pair[0], group, xzalloc(sizeof(*janitor->copies)) };
	/*
	 * No probe may be created while a signal to our process group could still reach the
	 * janitor.
	 */
	if (TEMP_FAILURE_RETRY(recv(janitor->socket, &ready, 1, 0)) != 1)
		return error__new(ECHILD, "the process that removes probes has died");
	return NULL;
}

struct error *janitor__hold(const struct janitor *janitor, int fd, u32 owner)
{
	union fd_message control = { .header = { CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS } };
	struct iovec data = { &owner, sizeof(owner) };
	struct msghdr message = {
		.msg_iov = &data,
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = sizeof(control),
	};
	int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);

	if (copy < 0)
		return error__errno("cannot keep its event open");
	array__add(&janitor->copies->fds, (struct held_fd){ .fd = copy, .owner = owner });
	memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
	if (TEMP_FAILURE_RETRY(sendmsg(janitor->socket, &message, MSG_NOSIGNAL)) < 0)
		return error__errno("cannot reach the process that removes probes");
	return NULL;
}

struct error *janitor__open_event(const struct janitor *janitor, u32 event_id, u32 owner)
{
	const u32 message[] = { owner, event_id };

	if (TEMP_FAILURE_RETRY(send(janitor->socket, message, sizeof(message), MSG_NOSIGNAL)) < 0)
		return error__errno("cannot reach the process that removes probes");
	return NULL;
}

bool janitor__has_opened(const struct janitor *janitor)
{
	struct pollfd answer = { .fd = janitor->socket, .events = POLLIN };
	char byte;

	return poll(&answer, 1, ANSWER_WAIT_MS) > 0 && recv(janitor->socket, &byte, 1, 0) >= 0;
}

void janitor__release(const struct janitor *janitor, u32 owner)
{
	array__for_each(copy, &janitor->copies->fds) {
		if (is_of(copy, owner))
			closep(&copy->fd);
	}
	TEMP_FAILURE_RETRY(send(janitor->socket, &owner, sizeof(owner), MSG_NOSIGNAL));
}

static bool has_died(const struct janitor *janitor)
{
	struct pollfd socket = { .fd = janitor->socket };

	return poll(&socket, 1, 0) > 0;
}

void janitor__finish(struct janitor *janitor, bool wait)
{
	if (!janitor->pid)
		return;
	tracefs__end_setup();
	if (has_died(janitor)) {
		close_all(janitor->copies);
		if (janitor->group)
			probe_group__remove(janitor->group);
	}
	array__for_each(copy, &janitor->copies->fds)
		closep(&copy->fd);
	array__release(&janitor->copies->fds);
	free(take_ptr(janitor->copies));
	shutdown(janitor->socket, SHUT_WR);
	closep(&janitor->socket);
	/* When the first process of a PID namespace exits, the kernel kills all the others. */
	if (wait || !procfs__in_initial_pid_namespace())
		TEMP_FAILURE_RETRY(waitpid(janitor->pid, NULL, 0));
	janitor->pid = 0;
}
