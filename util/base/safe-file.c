// SPDX-License-Identifier: GPL-2.0-only
#include "base/safe-file.h"

#include <errno.h>
#include <fcntl.h>

#include "base/file.h"
#include "base/new-file.h"
#include "base/safe-path.h"

struct error *safe_file__make_dirs(const char *path)
{
	SAFE_PATH(dir);

	TRY(error__wrap(
		safe_path__resolve(&dir, path,
				   SAFE_PATH_FOLLOW | SAFE_PATH_MAKE_DIRS | SAFE_PATH_LASTING),
		"cannot use the directory '%s'", path));
	if (!S_ISDIR(dir.st.st_mode) || dir.st.st_uid != geteuid() || safe_path__is_shared(&dir))
		return error__new(EPERM, "'%s' is not a directory that only this user can write",
				  path);
	return NULL;
}

struct error *safe_file__replace(const char *path, const void *data, size_t size)
{
	char *temp = NULL;
	__autoclose int fd = -1;
	struct error *err;
	SAFE_PATH(place);

	TRY(error__wrap(safe_path__resolve(&place, path, 0), "cannot write '%s'", path));
	fd = new_file__open(place.dir_fd, place.name, &temp);
	if (fd >= 0 && file__write_all(fd, data, size) &&
	    new_file__name(fd, place.dir_fd, place.name, &temp))
		return NULL;
	err = error__errno("cannot write '%s'", path);
	new_file__discard(place.dir_fd, &temp);
	return err;
}

struct error *safe_file__open_in_place(const char *path, int flags, int *fd, bool *is_new)
{
	SAFE_PATH(place);

	TRY(error__wrap(safe_path__resolve(&place, path, SAFE_PATH_FOLLOW) ?:
				safe_path__open(&place, flags, fd),
			flags & O_CREAT ? "cannot write to '%s'" : "cannot open '%s'", path));
	if (is_new)
		*is_new = place.fd < 0;
	return NULL;
}

struct error *safe_file__remove(const char *path)
{
	SAFE_PATH(place);

	TRY(error__wrap(safe_path__resolve(&place, path, 0), "cannot remove '%s'", path));
	if (unlinkat(place.dir_fd, place.name, 0) < 0 && errno != ENOENT)
		return error__errno("cannot remove '%s'", path);
	return NULL;
}
