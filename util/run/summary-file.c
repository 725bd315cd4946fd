// SPDX-License-Identifier: GPL-2.0-only
#include "run/summary-file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/safe-file.h"
#include "base/text.h"

struct error *summary_file__open(struct summary_file *file, const char *output_path,
				 bool stdout_is_taken)
{
	struct stat summary, output;

	if (!file->path)
		return NULL;
	if (streq(file->path, "-"))
		file->fd =
			fcntl(stdout_is_taken ? STDERR_FILENO : STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	else
		TRY(safe_file__open_in_place(file->path, O_WRONLY | O_CREAT, &file->fd,
					     &file->is_new));
	if (file->fd < 0 || fstat(file->fd, &summary) < 0)
		return error__errno("cannot write to '%s'", file->path);
	if (S_ISREG(summary.st_mode) && output_path && stat(output_path, &output) == 0 &&
	    summary.st_dev == output.st_dev && summary.st_ino == output.st_ino)
		return error__new(EINVAL, "--summary names the output file, '%s'", file->path);
	return NULL;
}

struct error *summary_file__commit(struct summary_file *file)
{
	file->is_committed = true;
	if (file->path && !streq(file->path, "-") && ftruncate(file->fd, 0) < 0 && errno != EINVAL)
		return error__errno("cannot write to '%s'", file->path);
	return NULL;
}

void summary_file__release(struct summary_file *file)
{
	if (file->is_new && file->fd >= 0 && !file->is_committed)
		error__delete(safe_file__remove(file->path));
	closep(&file->fd);
}
