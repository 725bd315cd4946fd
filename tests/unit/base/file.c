// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

#include "../lib/harness.h"
#include "base/cache.h"
#include "base/file.h"
#include "base/safe-file.h"

static int remove_entry(const char *path, const struct stat *st __maybe_unused,
			int kind __maybe_unused, struct FTW *where __maybe_unused)
{
	return remove(path);
}

static char *enter_scratch(void)
{
	char *dir = xasprintf("%s/base-file.XXXXXX", getenv("TMPDIR") ?: "/tmp");

	if (!mkdtemp(dir) || chdir(dir) < 0)
		exit(error__report(error__errno("cannot make '%s'", dir)));
	return dir;
}

static void leave_scratch(char **dir)
{
	EXPECT_EQ(nftw(*dir, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
	free(*dir);
}

#define SCRATCH(name) __cleanup(leave_scratch) char *name __maybe_unused = enter_scratch()

TEST(what_is_written_reads_back_up_to_the_limit)
{
	SCRATCH(dir);
	STRLIST(names);

	for (int i = 0; i < 50; i++) {
		STRBUF(written);
		STRBUF(got);

		for (u64 n = 1 + random__below(6000); n; n--)
			strbuf__add_u64(&written, random__u64());
		REQUIRE(EXPECT_OK(safe_file__replace("a file", written.data, written.len)));
		REQUIRE(EXPECT_OK(file__read(AT_FDCWD, "a file", written.len, &got)));
		REQUIRE(EXPECT_EQ(got.len, written.len) &&
			EXPECT(memcmp(got.data, written.data, got.len) == 0));
		EXPECT_ERROR(file__read(AT_FDCWD, "a file", written.len - 1, &got), "limit");
	}
	EXPECT(file__list_dir(AT_FDCWD, ".", &names));
	EXPECT_EQ(names.nr, 1);
}

TEST(a_failed_replacement_leaves_nothing)
{
	SCRATCH(dir);
	STRLIST(names);

	REQUIRE(EXPECT_OK(safe_file__make_dirs("a/b//c/")));
	EXPECT_ERROR(safe_file__replace("a", "x", 1), "cannot write 'a': Is a directory");
	EXPECT(file__list_dir(AT_FDCWD, ".", &names));
	EXPECT_EQ(names.nr, 1);
}

TEST(a_cache_that_others_could_change_is_refused)
{
	__autofree char *path = NULL;
	SCRATCH(dir);

	setenv("XDG_CACHE_HOME", dir, 1);
	REQUIRE(EXPECT_OK(cache__dir("mine", &path)));
	EXPECT_STR(text__after(path, dir), "/perf-bpf/mine");
	EXPECT_EQ(chmod(path, 0770), 0);
	EXPECT_ERROR(cache__dir("mine", &path), "only this user");
	EXPECT_EQ(symlink(".", "perf-bpf/link"), 0);
	EXPECT_ERROR(cache__dir("link", &path), "only this user");
}
