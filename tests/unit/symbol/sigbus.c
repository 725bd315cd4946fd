// SPDX-License-Identifier: GPL-2.0-only
#include "symbol/sigbus.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "../lib/harness.h"
#include "base/file.h"

#define HANDLED 42

/* Two pages of an empty file, so that reading either raises SIGBUS. */
static const volatile char *map_past_end(const char *guarded_as, struct sigbus_guard **guard)
{
	__autoclose int fd = memfd_create("empty", MFD_CLOEXEC);
	size_t size = 2 * (size_t)getpagesize();
	void *data = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);

	if (guarded_as) {
		*guard = sigbus_guard__new(guarded_as);
		sigbus_guard__cover(*guard, data, size);
	}
	return data;
}

/* Runs BODY in a child, since the handler stays once it is installed. Returns the wait status. */
static int in_child(int (*body)(void), struct strbuf *errors)
{
	__autoclose int fd = memfd_create("stderr", MFD_CLOEXEC);
	pid_t child = fork();
	int status = -1;

	if (!child) {
		setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
		signal(SIGBUS, SIG_DFL);
		dup2(fd, STDERR_FILENO);
		_exit(body());
	}
	waitpid(child, &status, 0);
	lseek(fd, 0, SEEK_SET);
	EXPECT_OK(file__read_fd(fd, "stderr", 4096, errors));
	return status;
}

static int read_guarded_files(void)
{
	struct sigbus_guard *guard;
	const volatile char *a = map_past_end("a", &guard), *a_again = map_past_end("a", &guard);
	const volatile char *b = map_past_end("b\n", &guard);
	int sum = a[0] + a[getpagesize()] + a_again[0];

	return sum + b[0];
}

TEST(guarded_files_read_as_zeros_with_one_warning_each)
{
	STRBUF(errors);

	EXPECT_EQ(in_child(read_guarded_files, &errors), 0);
	EXPECT_STR(
		errors.data,
		"warning: 'a' was cut short while it was being read, so what is said of it may be wrong\n"
		"warning: 'b\\n' was cut short while it was being read, so what is said of it may be wrong\n");
}

static int read_other_file(void)
{
	struct sigbus_guard *guard;

	map_past_end("a", &guard);
	return *map_past_end(NULL, NULL);
}

static int read_after_delete(void)
{
	struct sigbus_guard *guard;
	const volatile char *data = map_past_end("a", &guard);

	sigbus_guard__delete(guard);
	return *data;
}

TEST(any_other_fault_is_fatal)
{
	STRBUF(errors);

	EXPECT_EQ(WTERMSIG(in_child(read_other_file, &errors)), SIGBUS);
	EXPECT_EQ(WTERMSIG(in_child(read_after_delete, &errors)), SIGBUS);
	EXPECT_EQ(errors.len, 0);
}

static void exit_handled(int sig __maybe_unused)
{
	_exit(HANDLED);
}

static int read_other_file_with_handler(void)
{
	signal(SIGBUS, exit_handled);
	return read_other_file();
}

TEST(or_goes_to_the_previous_handler)
{
	STRBUF(errors);

	EXPECT_EQ(WEXITSTATUS(in_child(read_other_file_with_handler, &errors)), HANDLED);
}
