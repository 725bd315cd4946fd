// SPDX-License-Identifier: GPL-2.0-only
/* The child's three streams are memory files, so nothing can block and nothing is left on disk. */
#include "base/subprocess.h"

#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/search-path.h"

#define DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin"

static bool sets_same_variable(const struct strlist *env, const char *entry)
{
	size_t len = strcspn(entry, "=") + 1;

	array__for_each(own, env) {
		if (strncmp(*own, entry, len) == 0)
			return true;
	}
	return false;
}

/* Returns 0 or an errno value. */
static int spawn(const struct subprocess *proc, const int streams[3], pid_t *pid)
{
	__autoarray ARRAY(char *) argv = { 0 };
	__autoarray ARRAY(char *) envp = { 0 };
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attr;
	sigset_t none;
	int code;

	array__for_each(word, &proc->argv)
		array__add(&argv, *word);
	array__add(&argv, NULL);
	array__for_each(entry, &proc->env)
		array__add(&envp, *entry);
	for (char **entry = environ; entry && *entry; entry++) {
		if (!sets_same_variable(&proc->env, *entry))
			array__add(&envp, *entry);
	}
	array__add(&envp, NULL);

	sigemptyset(&none);
	posix_spawnattr_init(&attr);
	posix_spawnattr_setsigmask(&attr, &none);
	posix_spawnattr_setflags(&attr, POSIX_SPAWN_SETSIGMASK);
	posix_spawn_file_actions_init(&actions);
	for (int fd = 0; fd < 3; fd++)
		posix_spawn_file_actions_adddup2(&actions, streams[fd], fd);
	code = posix_spawn(pid, proc->argv.v[0], &actions, &attr, argv.v, envp.v);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attr);
	return code;
}

static struct error *spawn_and_wait(struct subprocess *proc, const int streams[3])
{
	/* If our own parent left SIGCHLD ignored, the kernel would throw the status away. */
	struct sigaction reap = { .sa_handler = SIG_DFL }, before;
	pid_t pid;
	int code;

	sigaction(SIGCHLD, &reap, &before);
	code = spawn(proc, streams, &pid);
	if (!code && TEMP_FAILURE_RETRY(waitpid(pid, &proc->wait_status, 0)) < 0)
		code = errno;
	sigaction(SIGCHLD, &before, NULL);
	errno = code;
	return code ? error__errno("cannot run '%s'", proc->argv.v[0]) : NULL;
}

static struct error *collect(int fd, struct strbuf *out)
{
	lseek(fd, 0, SEEK_SET);
	return file__read_fd(fd, "its output", SUBPROCESS_MAX_OUTPUT, out);
}

struct error *subprocess__run(struct subprocess *proc)
{
	__autoclose int in = memfd_create("stdin", MFD_CLOEXEC);
	__autoclose int out = memfd_create("stdout", MFD_CLOEXEC);
	__autoclose int err = memfd_create("stderr", MFD_CLOEXEC);

	if (in < 0 || out < 0 || err < 0 ||
	    (proc->input && !file__write_all(in, proc->input->data, proc->input->len)))
		return error__errno("cannot make the streams for '%s'", proc->argv.v[0]);
	lseek(in, 0, SEEK_SET);
	TRY(spawn_and_wait(proc, (const int[]){ in, out, err }));
	return error__wrap(collect(out, &proc->out) ?: collect(err, &proc->err), "'%s'",
			   proc->argv.v[0]);
}

char *subprocess__describe_end(const struct subprocess *proc)
{
	if (WIFSIGNALED(proc->wait_status))
		return xasprintf("was killed by SIG%s",
				 sigabbrev_np(WTERMSIG(proc->wait_status)) ?: "RT");
	return xasprintf("exited with status %d", WEXITSTATUS(proc->wait_status));
}

void subprocess__release(struct subprocess *proc)
{
	strlist__release(&proc->argv);
	strlist__release(&proc->env);
	strbuf__release(&proc->out);
	strbuf__release(&proc->err);
}

void subprocess__find_all(const char *name, struct strlist *paths)
{
	struct stat st;
	STRLIST(tried);

	search_path__expand(getenv("PATH") ?: DEFAULT_PATH, name, EMPTY_IS_CWD, &tried);
	array__for_each(path, &tried) {
		if (stat(*path, &st) == 0 && S_ISREG(st.st_mode) && access(*path, X_OK) == 0)
			strlist__add(paths, *path);
	}
}

char *subprocess__find(const char *name)
{
	STRLIST(paths);

	subprocess__find_all(name, &paths);
	return paths.nr ? xstrdup(paths.v[0]) : NULL;
}
