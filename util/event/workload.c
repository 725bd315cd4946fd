// SPDX-License-Identifier: GPL-2.0-only
#include "event/workload.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "arch/foreign.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "event/signals.h"
#include "kernel/privilege.h"

#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127
#define EXIT_CHECK_MS 100

void workload__init(struct workload *workload, char **argv)
{
	*workload = (struct workload){ .argv = argv, .socket = -1 };
}

static void reap(struct workload *workload, int flags)
{
	int status;

	if (TEMP_FAILURE_RETRY(waitpid(workload->pid, &status, flags)) != workload->pid)
		return;
	workload->exited = true;
	workload->status =
		WIFSIGNALED(status) ? EXIT_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
}

void workload__release(struct workload *workload)
{
	closep(&workload->socket);
	if (workload->pid && !workload->started && !workload->exited) {
		kill(workload->pid, SIGKILL);
		reap(workload, 0);
	}
}

/* Fails if the program at PATH, which may be NULL, is an ELF file for another architecture. */
static struct error *check_machine(const char *path)
{
	__autoclose int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	Elf64_Ehdr header;

	if (fd < 0 || read(fd, &header, sizeof(header)) != sizeof(header) ||
	    memcmp(&header, ELFMAG, SELFMAG) != 0)
		return NULL;
	return foreign__check_elf(&header, path);
}

/*
 * The child waits for one byte on the socket. If the exec succeeds the socket closes, and if it
 * fails the child sends back errno.
 */
static __noreturn void child(const struct workload *workload, const char *foreign_path, int socket)
{
	char go;
	int code;

	if (TEMP_FAILURE_RETRY(read(socket, &go, 1)) != 1)
		_exit(EXIT_TOOL_FAILED);
	signals__restore();
	privilege__restore_fd_limit();
	if (workload->stdout_to_stderr)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	/* If the kernel cannot run a foreign program, execvp() would give it to the shell as a
	 * script. */
	if (foreign_path)
		execv(foreign_path, workload->argv);
	else
		execvp(workload->argv[0], workload->argv);
	code = errno;
	send(socket, &code, sizeof(code), MSG_NOSIGNAL);
	_exit(code == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

struct error *workload__fork(struct workload *workload)
{
	__autoclose int theirs = -1;
	__autofree char *path = NULL;
	struct error *foreign;
	bool is_foreign;
	int pair[2];
	pid_t pid;

	if (!workload->argv)
		return NULL;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
		return error__errno("cannot prepare the command");
	workload->socket = pair[0];
	theirs = pair[1];
	path = subprocess__find(workload->argv[0]);
	foreign = check_machine(path);
	is_foreign = foreign;
	error__delete(foreign);
	pid = fork();
	if (pid < 0)
		return error__errno("cannot fork the command");
	if (pid == 0) {
		close(workload->socket);
		child(workload, is_foreign ? path : NULL, theirs);
	}
	workload->pid = pid;
	return NULL;
}

static struct error *explain_not_found(const char *name, struct error *err)
{
	u64 number;

	if (strchr(name, ' '))
		return error__hint(err, "give the command as separate words, or run it with sh -c");
	if (text__to_u64(name, &number))
		return error__hint(
			err, "no option before it takes a value, so it is the command; "
			     "--duration and --max-events limit a run, and -p names a process, "
			     "or several in one word, as in -p \"$(pidof NAME)\"");
	return err;
}

struct error *workload__start(struct workload *workload)
{
	__autoclose int socket = take_fd(&workload->socket);
	struct error *err;
	int code;

	if (!workload->pid)
		return NULL;
	if (send(socket, "", 1, MSG_NOSIGNAL) != 1)
		return error__errno("cannot start '%s'", workload->argv[0]);
	workload->started = true;
	if (TEMP_FAILURE_RETRY(read(socket, &code, sizeof(code))) != sizeof(code))
		return NULL;
	reap(workload, 0);
	if (code == ENOEXEC) {
		__autofree char *path = subprocess__find(workload->argv[0]);

		TRY(check_machine(path));
	}
	errno = code;
	err = error__errno("cannot run '%s'", workload->argv[0]);
	return code == ENOENT ? explain_not_found(workload->argv[0], err) : err;
}

bool workload__has_exited(struct workload *workload)
{
	if (workload->started && !workload->exited)
		reap(workload, WNOHANG);
	return workload->exited;
}

void workload__stop(struct workload *workload, int signal_fd)
{
	struct pollfd signals = { .fd = signal_fd, .events = POLLIN };

	if (!workload->started || workload__has_exited(workload))
		return;
	kill(workload->pid, SIGTERM);
	/* A command that is stopped would never act on it. */
	kill(workload->pid, SIGCONT);
	while (!workload__has_exited(workload)) {
		int sig = poll(&signals, 1, EXIT_CHECK_MS) > 0 ? signals__next(signal_fd) : 0;

		if (sig && sig != SIGCHLD && !workload__has_exited(workload)) {
			workload->status = EXIT_SIGNAL_BASE + sig;
			return;
		}
	}
}
