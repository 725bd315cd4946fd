// SPDX-License-Identifier: GPL-2.0-only
#include "machine/spaces.h"

#include "../lib/harness.h"

/* Past the kernel's limit, so no such process exists. */
#define GONE (1 << 23)

static void map(struct spaces *spaces, pid_t pid, u64 time_ns, u64 start, u64 end, u64 tag)
{
	spaces__map(spaces, pid, time_ns, &(struct space_mapping){ start, end, tag, NULL });
}

static u64 tag_at(const struct spaces *spaces, pid_t pid, u64 time_ns, u64 addr)
{
	const struct space_mapping *found = spaces__find(spaces, pid, time_ns, addr);

	return found ? found->file_off : 0;
}

TEST(changes_may_come_in_any_order)
{
	__cleanup(spaces__release) struct spaces spaces = { 0 };

	map(&spaces, 2, 60, 100, 200, 4);
	spaces__exec(&spaces, 2, 50);
	map(&spaces, 1, 40, 100, 200, 3);
	spaces__fork(&spaces, 2, 30, 1);
	map(&spaces, 1, 20, 150, 160, 2);
	map(&spaces, 1, 10, 100, 200, 1);
	EXPECT_EQ(tag_at(&spaces, 1, 15, 155), 1);
	EXPECT_EQ(tag_at(&spaces, 1, 25, 155), 2);
	EXPECT_EQ(tag_at(&spaces, 1, 45, 155), 3);
	EXPECT_EQ(tag_at(&spaces, 2, 45, 155), 2);
	EXPECT_EQ(tag_at(&spaces, 2, 45, 160), 1);
	EXPECT_EQ(tag_at(&spaces, 2, 55, 155), 0);
	EXPECT_EQ(tag_at(&spaces, 2, 65, 155), 4);
}

TEST(a_child_keeps_its_mappings_when_its_parent_is_forgotten)
{
	__cleanup(spaces__release) struct spaces spaces = { 0 };

	map(&spaces, GONE, 10, 100, 200, 1);
	spaces__fork(&spaces, getpid(), 20, GONE);
	spaces__compact(&spaces, 30);
	EXPECT_EQ(tag_at(&spaces, GONE, 40, 100), 1);
	spaces__compact(&spaces, 40);
	EXPECT_EQ(tag_at(&spaces, GONE, 50, 100), 0);
	EXPECT_EQ(tag_at(&spaces, getpid(), 50, 100), 1);
}

static void count_file(struct mapped_file *file, void *arg __maybe_unused)
{
	file->number++;
}

TEST(live_files_are_those_of_running_processes_since_their_exec)
{
	struct mapped_file files[3] = { 0 };
	struct spaces spaces = { 0 };

	spaces__map(&spaces, GONE, 1, &(struct space_mapping){ 0, 10, 0, &files[0] });
	spaces__map(&spaces, getpid(), 1, &(struct space_mapping){ 0, 10, 0, &files[1] });
	spaces__exec(&spaces, getpid(), 2);
	spaces__map(&spaces, getpid(), 3, &(struct space_mapping){ 0, 10, 0, &files[2] });
	spaces__for_each_live_file(&spaces, count_file, NULL);
	EXPECT_EQ(files[0].number, 0);
	EXPECT_EQ(files[1].number, 0);
	EXPECT_EQ(files[2].number, 1);
	spaces__release(&spaces);
}
