// SPDX-License-Identifier: GPL-2.0-only
#include "kernel/kprobe-blacklist.h"

#include <fcntl.h>
#include <sys/mount.h>

#include "base/file.h"

#define MOUNT_POINT "/sys/kernel/debug"
#define LIST_PATH "kprobes/blacklist"
#define MAX_FILE_SIZE (16U << 20)

/* Opens debugfs at its usual mount point, or else makes a detached mount. */
static int open_debugfs(void)
{
	__autoclose int context = -1;

	if (access(MOUNT_POINT "/kprobes", F_OK) == 0)
		return open(MOUNT_POINT, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	context = fsopen("debugfs", FSOPEN_CLOEXEC);
	if (context < 0 || fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
		return -1;
	return fsmount(context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
}

void kprobe_blacklist__read(struct kprobe_blacklist *blacklist)
{
	__autoclose int root = open_debugfs();
	char *rest, *line;
	STRBUF(text);

	if (root >= 0)
		error__delete(file__read(root, LIST_PATH, MAX_FILE_SIZE, &text));
	/* "0xSTART-0xEND<tab>NAME" */
	for (rest = text.data; (line = strsep(&rest, "\n"));) {
		u64 start = strtoull(line, &line, 16);

		if (start && *line == '-')
			array__add(&blacklist->ranges, { start, strtoull(line + 1, NULL, 16) });
	}
}

bool kprobe_blacklist__has(const struct kprobe_blacklist *blacklist, u64 addr)
{
	array__for_each(range, &blacklist->ranges) {
		if (addr >= range->start && addr < range->end)
			return true;
	}
	return false;
}

void kprobe_blacklist__release(struct kprobe_blacklist *blacklist)
{
	array__release(&blacklist->ranges);
}
