// SPDX-License-Identifier: GPL-2.0-only
#include "front/stock-perf.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/subprocess.h"
#include "event/signals.h"
#include "kernel/privilege.h"

#define ARGUMENTS_MAX_SIZE (16U << 20)

/* This binary under any name, or the link of another install. */
static bool is_front(const char *path)
{
	__autofree char *real = realpath(path, NULL);
	struct stat self, other;

	if (real && text__ends_with(real, "/perf-bpf"))
		return true;
	return stat("/proc/self/exe", &self) == 0 && stat(path, &other) == 0 &&
	       self.st_dev == other.st_dev && self.st_ino == other.st_ino;
}

struct error *stock_perf__find(char **path)
{
	const char *first = NULL, *next = NULL;
	bool passed_front = false;
	STRLIST(found);

	subprocess__find_all("perf", &found);
	array__for_each(candidate, &found) {
		if (is_front(*candidate))
			passed_front = true;
		else if (!passed_front)
			first = first ?: *candidate;
		else
			next = next ?: *candidate;
	}
	if (!next && !first)
		return error__hint(
			error__new(
				ENOENT,
				"this command needs Linux's own perf, and there is no other perf in PATH"),
			"install it (on Debian: linux-perf); without it, only 'perf record' with a BPF event, 'perf test bpf' and 'perf test llvm' work");
	*path = xstrdup(next ?: first);
	return NULL;
}

/* SOCKET brings a setting, which may be empty, and then the arguments; each ends in a NUL. */
static __noreturn void become_perf(const char *path, int socket, pid_t parent)
{
	ARRAY(char *) argv = { 0 };
	struct strbuf words = { 0 };
	struct error *err;

	/* Without us the filters are gone, and perf would go on to report every hit. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	err = file__read_fd(socket, "perf's arguments", ARGUMENTS_MAX_SIZE, &words);
	if (err || !words.len || getppid() != parent)
		_exit(EXIT_TOOL_FAILED);
	for (char *word = words.data; word < words.data + words.len; word += strlen(word) + 1)
		array__add(&argv, word);
	array__add(&argv, NULL);
	if (argv.v[0][0])
		putenv(argv.v[0]);
	signals__restore();
	privilege__restore_fd_limit();
	execv(path, argv.v + 1);
	_exit(error__report(error__errno("cannot run '%s'", path)));
}

struct error *stock_perf__fork(struct stock_perf *perf, const char *path)
{
	pid_t parent = getpid(), child;
	int ends[2];

	TRY(signals__catch(&perf->signal_fd));
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return error__errno("cannot start '%s'", path);
	child = fork();
	if (child == 0) {
		close(ends[0]);
		become_perf(path, ends[1], parent);
	}
	perf->socket = ends[0];
	close(ends[1]);
	if (child < 0)
		return error__errno("cannot start '%s'", path);
	perf->pid = child;
	return NULL;
}

struct error *stock_perf__start(struct stock_perf *perf, const char *setting,
				const struct strlist *argv)
{
	STRBUF(words);

	strbuf__addstr(&words, setting ?: "");
	strbuf__addch(&words, '\0');
	array__for_each(word, argv)
		strbuf__add(&words, *word, strlen(*word) + 1);
	if (!file__write_all(perf->socket, words.data, words.len) ||
	    shutdown(perf->socket, SHUT_WR) < 0)
		return error__errno("cannot hand perf its arguments");
	return NULL;
}

bool stock_perf__attend(struct stock_perf *perf)
{
	struct signalfd_siginfo info;

	while (read(perf->signal_fd, &info, sizeof(info)) == sizeof(info)) {
		int sig = (int)info.ssi_signo;
		/* A terminal signals the whole process group, so perf has had these already. */
		bool from_keyboard =
			info.ssi_code == SI_KERNEL && (sig == SIGINT || sig == SIGQUIT);

		if (sig != SIGCHLD && !from_keyboard)
			kill(perf->pid, sig);
	}
	if (waitpid(perf->pid, &perf->wait_status, WNOHANG) == 0)
		return true;
	perf->pid = 0;
	return false;
}

void stock_perf__release(struct stock_perf *perf)
{
	if (perf->pid) {
		kill(perf->pid, SIGKILL);
		waitpid(perf->pid, NULL, 0);
	}
	closep(&perf->socket);
	closep(&perf->signal_fd);
}

int stock_perf__mirror_end(int wait_status)
{
	int sig = WTERMSIG(wait_status);
	sigset_t set;

	if (!WIFSIGNALED(wait_status))
		return WEXITSTATUS(wait_status);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	signal(sig, SIG_DFL);
	sigemptyset(&set);
	sigaddset(&set, sig);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	raise(sig);
	return 128 + sig;
}
