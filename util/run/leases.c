// SPDX-License-Identifier: GPL-2.0-only
/*
 * With a read lease on a file, the kernel signals us when anybody opens it for writing, and makes
 * that open wait until the lease is gone, or for fs.lease-break-time (45 s).
 *
 * The signal is SIGCONT, as that also wakes a run that has been stopped. The janitor has the last
 * descriptor of each lease and closes it after the probes, so the writer waits for exactly as long
 * as it must, even if the run has ended or was killed.
 *
 * There is no lease on another user's file without CAP_LEASE, on one that is open for writing, or
 * on most network file systems. Such a file is polled, which leaves a short time unprotected.
 */
#include "run/leases.h"

#include <fcntl.h>
#include <signal.h>

#include "base/file.h"
#include "base/log.h"
#include "base/thread.h"

#define POLL_MS 10
/* A writer that does not wait, and comes again within this time, is retrying. */
#define RETRY_MS 2000

struct lease {
	const struct probed_file *probed;
	int fd; /* -1 if the file is polled */
	u64 last_refusal_ms;
	bool is_over;
};

static bool has_changed(const struct probe_file *file)
{
	struct stat now;

	return fstat(file->fd, &now) == 0 &&
	       (now.st_size != file->st.st_size || now.st_mtim.tv_sec != file->st.st_mtim.tv_sec ||
		now.st_mtim.tv_nsec != file->st.st_mtim.tv_nsec);
}

static bool set_lease(int fd)
{
	return fcntl(fd, F_SETSIG, SIGCONT) == 0 && fcntl(fd, F_SETLEASE, F_RDLCK) == 0;
}

struct error *leases__take(struct leases *leases, const struct probed_files *files,
			   const struct bpf_loader *loader)
{
	leases->loader = loader;
	array__for_each(probed, files) {
		const struct probe_file *file = probed->file;
		__autofree char *path = file__fd_path(file->fd);
		struct lease *lease = array__push(&leases->files);

		/* A lease belongs to an open file, and ours is mapped as well. */
		*lease = (struct lease){ .probed = probed,
					 .fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) };
		if (lease->fd >= 0 && set_lease(lease->fd)) {
			TRY(bpf_loader__hold_past_probes(loader, lease->fd, probed - files->v));
		} else {
			pr_debug("no lease on '%s': %s", file->path, strerror(errno));
			closep(&lease->fd);
		}
		if (has_changed(file))
			return error__new(EAGAIN, "'%s' was changed while it was being read",
					  file->path);
	}
	return NULL;
}

static void signal_this_thread(const struct lease *lease)
{
	const struct f_owner_ex owner = { F_OWNER_TID, gettid() };

	if (lease->fd >= 0)
		fcntl(lease->fd, F_SETOWN_EX, &owner);
}

/*
 * An open with O_NONBLOCK, such as that of touch, breaks the lease and fails at once. Nobody has
 * the file open for writing then, so the lease can be had again.
 */
static bool renew(struct lease *lease)
{
	u64 now_ms = clock__now_ms();

	if ((lease->last_refusal_ms && now_ms - lease->last_refusal_ms < RETRY_MS) ||
	    fcntl(lease->fd, F_SETLEASE, F_RDLCK) < 0)
		return false;
	lease->last_refusal_ms = now_ms;
	fcntl(lease->fd, F_SETLEASE, F_UNLCK);
	signal_this_thread(lease);
	return set_lease(lease->fd);
}

static bool must_disarm(struct lease *lease)
{
	if (lease->fd < 0)
		return has_changed(lease->probed->file);
	return fcntl(lease->fd, F_GETLEASE) == F_UNLCK && !renew(lease);
}

const char *leases__find_broken(struct leases *leases)
{
	array__for_each(lease, &leases->files) {
		if (must_disarm(lease))
			return lease->probed->file->path;
	}
	return NULL;
}

static void disarm(struct leases *leases, struct lease *lease)
{
	const char *path = lease->probed->file->path;
	bool was_in_time = lease->fd >= 0;

	lease->is_over = true;
	rate_guard__detach(leases->guard, &lease->probed->hooks);
	closep(&lease->fd);
	if (was_in_time) {
		bpf_loader__release_held(leases->loader, lease - leases->files.v);
		pr_warning(
			"'%s' was opened for writing, so its probes were removed first, as they would break the new code; later hits are not counted",
			path);
	} else {
		pr_warning(
			"'%s' was changed in place, so its probes were removed; later hits are not counted, and a process that has just started from it may crash",
			path);
	}
}

static void *keep_watch(void *arg)
{
	const struct timespec interval = { .tv_nsec = POLL_MS * NSEC_PER_MSEC };
	/* So that the thread ends even if the signal to stop cannot be sent. */
	const struct timespec longest = { .tv_sec = 1 };
	struct leases *leases = arg;
	sigset_t wanted;

	sigemptyset(&wanted);
	sigaddset(&wanted, SIGCONT);
	array__for_each(lease, &leases->files)
		signal_this_thread(lease);
	while (!__atomic_load_n(&leases->must_stop, __ATOMIC_ACQUIRE)) {
		bool must_poll = false;

		array__for_each(lease, &leases->files) {
			if (!lease->is_over && must_disarm(lease))
				disarm(leases, lease);
			must_poll |= !lease->is_over && lease->fd < 0;
		}
		sigtimedwait(&wanted, NULL, must_poll ? &interval : &longest);
	}
	return NULL;
}

struct error *leases__watch(struct leases *leases, struct rate_guard *guard)
{
	if (!leases->files.nr)
		return NULL;
	leases->guard = guard;
	leases->running = thread__start(&leases->thread, keep_watch, leases);
	return leases->running ? NULL :
				 error__errno("cannot start the thread that watches probed files");
}

void leases__stop(struct leases *leases)
{
	if (!leases->running)
		return;
	__atomic_store_n(&leases->must_stop, true, __ATOMIC_RELEASE);
	pthread_kill(leases->thread, SIGCONT);
	pthread_join(leases->thread, NULL);
	leases->running = false;
}

void leases__release(struct leases *leases)
{
	leases__stop(leases);
	array__for_each(lease, &leases->files)
		closep(&lease->fd);
	array__release(&leases->files);
}
