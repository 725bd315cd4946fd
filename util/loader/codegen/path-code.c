// SPDX-License-Identifier: GPL-2.0-only
/*
 * The kernel's own helper for paths is not open to probes. So this walks from the file to the root,
 * and writes the text backwards from the end of the workspace. It takes no lock, and a rename at
 * that very moment can give a mixture of the two paths.
 */
#include "loader/codegen/path-code.h"

#include <linux/limits.h>
#include <linux/magic.h>

#include "kernel/btf.h"

#ifndef PID_FS_MAGIC
#define PID_FS_MAGIC 0x50494446
#endif

/* Names and mounts. The verifier goes through the loop once for each. */
#define MAX_STEPS 60
/* What is shown of a path whose start was not reached. */
#define TAIL_SIZE 128
#define MAX_DIGITS 20
#define TEXT_END (WORKSPACE_TEXT_SIZE - 1)

_Static_assert((MAX_STEPS + 1) * (NAME_MAX + 1) < TEXT_END, "no path can overflow the text");

#define MOUNT WORKSPACE_FIELD(under)
#define NODE WORKSPACE_FIELD(top) /* the dentry or the kernfs_node */
#define ROOT_MOUNT WORKSPACE_FIELD(words[0])
#define ROOT_NODE WORKSPACE_FIELD(words[1])
#define MOUNT_ROOT WORKSPACE_FIELD(words[2])
#define PARENT WORKSPACE_FIELD(words[3])
#define MAGIC WORKSPACE_FIELD(words[4])
#define WORD WORKSPACE_FIELD(words[5])
#define NAME_SIZE WORKSPACE_FIELD(words[6])
#define NAMES_END WORKSPACE_FIELD(words[7]) /* the position before any name */
#define ERRORS WORKSPACE_FIELD(errors)
#define POSITION WORKSPACE_FIELD(position)

enum path_member {
	TASK_FS,
	FS_ROOT,
	PATH_MOUNT,
	PATH_DENTRY,
	VFSMOUNT_ROOT,
	MOUNT_VFSMOUNT,
	MOUNT_PARENT,
	MOUNT_POINT,
	DENTRY_PARENT,
	DENTRY_NAME,
	DENTRY_HASHED,
	DENTRY_OPS,
	DENTRY_INODE,
	DENTRY_SUPER,
	NAME_LENGTH,
	NAME_TEXT,
	OPS_NAMER,
	SUPER_MAGIC,
	INODE_NUMBER,
	INODE_PRIVATE,
	NAMESPACE_OPS,
	NAMESPACE_OPS_NAME,
	NR_PATH_MEMBERS,
};

static const struct kernel_member path_members[NR_PATH_MEMBERS] = {
	[TASK_FS] = { "task_struct", "fs" },
	[FS_ROOT] = { "fs_struct", "root" },
	[PATH_MOUNT] = { "path", "mnt" },
	[PATH_DENTRY] = { "path", "dentry" },
	[VFSMOUNT_ROOT] = { "vfsmount", "mnt_root" },
	[MOUNT_VFSMOUNT] = { "mount", "mnt" },
	[MOUNT_PARENT] = { "mount", "mnt_parent" },
	[MOUNT_POINT] = { "mount", "mnt_mountpoint" },
	[DENTRY_PARENT] = { "dentry", "d_parent" },
	[DENTRY_NAME] = { "dentry", "d_name" },
	[DENTRY_HASHED] = { "dentry", "d_hash.pprev" },
	[DENTRY_OPS] = { "dentry", "d_op" },
	[DENTRY_INODE] = { "dentry", "d_inode" },
	[DENTRY_SUPER] = { "dentry", "d_sb" },
	[NAME_LENGTH] = { "qstr", "len" },
	[NAME_TEXT] = { "qstr", "name" },
	[OPS_NAMER] = { "dentry_operations", "d_dname" },
	[SUPER_MAGIC] = { "super_block", "s_magic" },
	[INODE_NUMBER] = { "inode", "i_ino" },
	[INODE_PRIVATE] = { "inode", "i_private" },
	[NAMESPACE_OPS] = { "ns_common", "ops" },
	[NAMESPACE_OPS_NAME] = { "proc_ns_operations", "name" },
};

struct path_walk {
	struct insns *code;
	s64 at[NR_PATH_MEMBERS];
	s64 node_parent, node_name; /* in a kernfs_node */
	struct label whole, headless;
};

static struct error *find_members(struct path_walk *walk, enum string_extent extent)
{
	/* Linux 6.15 renamed it. */
	const char *parent =
		kernel_btf__offset("kernfs_node", "parent") < 0 ? "__parent" : "parent";

	if (extent == STRING_PATH)
		return kernel_btf__offsets(path_members, NR_PATH_MEMBERS, walk->at);
	return kernel_btf__offsets(&(struct kernel_member){ "kernfs_node", parent }, 1, &walk->node_parent) ?:
		       kernel_btf__offsets(&(struct kernel_member){ "kernfs_node", "name" }, 1,
					   &walk->node_name);
}

struct error *path_code__check(enum string_extent extent)
{
	struct path_walk walk;

	return extent == STRING_PATH || extent == STRING_CGROUP ? find_members(&walk, extent) :
								  NULL;
}

static void emit_get(struct insns *code, enum insn_reg to, int field)
{
	emit_load(code, 8, to, WORKSPACE, field);
}

static void emit_move(struct insns *code, int to, int from)
{
	emit_get(code, R1, from);
	emit_store(code, 8, WORKSPACE, to, R1);
}

/* Jumps if the field OP VALUE. */
static void emit_test(struct insns *code, int field, u8 op, s32 value, struct label *to)
{
	emit_get(code, R1, field);
	emit_jump_if(code, op, R1, value, to);
}

/* TO = 0 if the fields are equal. Uses R2. */
static void emit_difference(struct insns *code, enum insn_reg to, int field, int other)
{
	emit_get(code, to, field);
	emit_get(code, R2, other);
	emit_alu(code, BPF_XOR, to, R2);
}

static void emit_note_error(struct insns *code)
{
	emit_get(code, R1, ERRORS);
	emit_alu(code, BPF_OR, R1, R0);
	emit_store(code, 8, WORKSPACE, ERRORS, R1);
}

/* The field TO = the word at the field FROM + OFFSET, or 0 if that cannot be read. */
static void emit_try_follow(struct insns *code, int to, int from, s64 offset)
{
	emit_get(code, R3, from);
	emit_alu_imm(code, BPF_ADD, R3, (s32)offset);
	emit_sum(code, R1, WORKSPACE, to);
	emit_const(code, R2, sizeof(u64));
	emit_call(code, BPF_FUNC_probe_read_kernel);
}

static void emit_follow(struct insns *code, int to, int from, s64 offset)
{
	emit_try_follow(code, to, from, offset);
	emit_note_error(code);
}

/* Makes room for R2 bytes before the text, and points R1 at that. */
static void emit_make_room(struct insns *code)
{
	emit_get(code, R1, POSITION);
	emit_alu(code, BPF_SUB, R1, R2);
	emit_store(code, 8, WORKSPACE, POSITION, R1);
	emit_workspace_position(code, R1);
}

static void emit_prepend(struct insns *code, const char *text)
{
	emit_const(code, R2, (s64)strlen(text));
	emit_make_room(code);
	for (int i = 0; text[i]; i++)
		emit_store_imm(code, 1, R1, i, text[i]);
}

/* The R2 bytes that WORD points to. */
static void emit_prepend_bytes(struct insns *code)
{
	emit_make_room(code);
	emit_get(code, R3, WORD);
	emit_call(code, BPF_FUNC_probe_read_kernel);
	emit_note_error(code);
}

/* The string that WORD points to. It is measured by a copy to the end of the workspace. */
static void emit_prepend_string(struct insns *code)
{
	emit_sum(code, R1, WORKSPACE, WORKSPACE_FIELD(text[WORKSPACE_TEXT_SIZE]));
	emit_const(code, R2, NAME_MAX + 1);
	emit_get(code, R3, WORD);
	emit_call(code, BPF_FUNC_probe_read_kernel_str);
	emit_sum(code, R2, R0, -1);
	emit_alu_imm(code, BPF_AND, R2, NAME_MAX);
	emit_prepend_bytes(code);
}

static void emit_prepend_name(struct path_walk *walk)
{
	struct insns *code = walk->code;

	emit_follow(code, WORD, NODE, walk->at[DENTRY_NAME] + walk->at[NAME_TEXT]);
	emit_follow(code, NAME_SIZE, NODE, walk->at[DENTRY_NAME] + walk->at[NAME_LENGTH]);
	emit_load(code, sizeof(u32), R2, WORKSPACE, NAME_SIZE);
	emit_jump_if(code, BPF_JGT, R2, NAME_MAX, &walk->headless);
	emit_prepend_bytes(code);
}

/* WORD, in decimal. */
static void emit_prepend_number(struct insns *code)
{
	size_t loop = emit_loop(code, WORKSPACE_COUNTER_SLOT, MAX_DIGITS);
	struct label done = { 0 };

	emit_const(code, R2, 1);
	emit_make_room(code);
	emit_get(code, R2, WORD);
	emit_alu(code, BPF_MOV, R3, R2);
	emit_alu_imm(code, BPF_MOD, R3, 10);
	emit_alu_imm(code, BPF_ADD, R3, '0');
	emit_store(code, 1, R1, 0, R3);
	emit_alu_imm(code, BPF_DIV, R2, 10);
	emit_store(code, 8, WORKSPACE, WORD, R2);
	emit_jump_if(code, BPF_JEQ, R2, 0, &done);
	emit_loop_end(code, WORKSPACE_COUNTER_SLOT, loop);
	label__bind(&done, code);
}

/* If the file system is that one, the path is TEXT and what it has so far. */
static void emit_end_with(struct path_walk *walk, s32 magic, const char *text)
{
	struct label other = { 0 };

	emit_test(walk->code, MAGIC, BPF_JNE, magic, &other);
	emit_prepend(walk->code, text);
	emit_jump(walk->code, &walk->whole);
	label__bind(&other, walk->code);
}

/* "pipe:[12]", "socket:[12]" or "net:[12]". */
static void emit_inode_name(struct path_walk *walk)
{
	struct insns *code = walk->code;

	emit_prepend(code, "]");
	emit_follow(code, PARENT, NODE, walk->at[DENTRY_INODE]);
	emit_follow(code, WORD, PARENT, walk->at[INODE_NUMBER]);
	emit_prepend_number(code);
	emit_prepend(code, ":[");
	emit_end_with(walk, PIPEFS_MAGIC, "pipe");
	emit_end_with(walk, SOCKFS_MAGIC, "socket");
	emit_follow(code, WORD, PARENT, walk->at[INODE_PRIVATE]);
	emit_follow(code, WORD, WORD, walk->at[NAMESPACE_OPS]);
	emit_follow(code, WORD, WORD, walk->at[NAMESPACE_OPS_NAME]);
	emit_prepend_string(code);
	emit_jump(code, &walk->whole);
}

/* For a file that is in no directory, whose file system has a function to name it. */
static void emit_made_up_name(struct path_walk *walk)
{
	struct label by_inode = { 0 }, is_anonymous = { 0 };
	struct insns *code = walk->code;

	emit_follow(code, WORD, NODE, walk->at[DENTRY_SUPER]);
	emit_follow(code, MAGIC, WORD, walk->at[SUPER_MAGIC]);
	emit_test(code, MAGIC, BPF_JEQ, PIPEFS_MAGIC, &by_inode);
	emit_test(code, MAGIC, BPF_JEQ, SOCKFS_MAGIC, &by_inode);
	emit_test(code, MAGIC, BPF_JEQ, NSFS_MAGIC, &by_inode);
	emit_test(code, MAGIC, BPF_JEQ, ANON_INODE_FS_MAGIC, &is_anonymous);
	emit_end_with(walk, PID_FS_MAGIC, "anon_inode:[pidfd]");
	emit_end_with(walk, DMA_BUF_MAGIC, "/dmabuf:");
	/* Shared memory, such as a memfd. */
	emit_prepend(code, " (deleted)");
	emit_prepend_name(walk);
	emit_prepend(code, "/");
	emit_jump(code, &walk->whole);
	label__bind(&is_anonymous, code);
	emit_prepend_name(walk);
	emit_prepend(code, "anon_inode:");
	emit_jump(code, &walk->whole);
	label__bind(&by_inode, code);
	emit_inode_name(walk);
}

/* A dentry by itself may be one that is not hashed yet. */
static void emit_deleted_mark(struct path_walk *walk)
{
	struct insns *code = walk->code;
	struct label linked = { 0 };

	emit_test(code, MOUNT, BPF_JEQ, 0, &linked);
	emit_follow(code, WORD, NODE, walk->at[DENTRY_HASHED]);
	emit_test(code, WORD, BPF_JNE, 0, &linked);
	emit_follow(code, PARENT, NODE, walk->at[DENTRY_PARENT]);
	emit_difference(code, R1, PARENT, NODE);
	emit_jump_if(code, BPF_JEQ, R1, 0, &linked);
	emit_prepend(code, " (deleted)");
	label__bind(&linked, code);
	emit_move(code, NAMES_END, POSITION);
}

/* Goes from the root of a mount to the place that it is mounted on. */
static void emit_leave_mount(struct path_walk *walk, struct label *at_root)
{
	s64 inner = walk->at[MOUNT_VFSMOUNT];
	struct insns *code = walk->code;

	emit_follow(code, WORD, MOUNT, walk->at[MOUNT_PARENT] - inner);
	emit_follow(code, NODE, MOUNT, walk->at[MOUNT_POINT] - inner);
	emit_get(code, R1, WORD);
	emit_alu_imm(code, BPF_ADD, R1, (s32)inner);
	emit_get(code, R2, MOUNT);
	emit_store(code, 8, WORKSPACE, MOUNT, R1);
	emit_alu(code, BPF_XOR, R1, R2);
	emit_jump_if(code, BPF_JEQ, R1, 0, at_root);
	emit_follow(code, MOUNT_ROOT, MOUNT, walk->at[VFSMOUNT_ROOT]);
}

static void emit_climb(struct path_walk *walk, struct label *at_root)
{
	struct label is_mount_root = { 0 }, next = { 0 };
	struct insns *code = walk->code;
	size_t loop;

	/* A task that is exiting has no root. */
	emit_call(code, BPF_FUNC_get_current_task);
	emit_store(code, 8, WORKSPACE, WORD, R0);
	emit_follow(code, WORD, WORD, walk->at[TASK_FS]);
	emit_try_follow(code, ROOT_MOUNT, WORD, walk->at[FS_ROOT] + walk->at[PATH_MOUNT]);
	emit_try_follow(code, ROOT_NODE, WORD, walk->at[FS_ROOT] + walk->at[PATH_DENTRY]);

	loop = emit_loop(code, WORKSPACE_COUNTER_SLOT, MAX_STEPS);
	emit_difference(code, R1, NODE, ROOT_NODE);
	emit_difference(code, R3, MOUNT, ROOT_MOUNT);
	emit_alu(code, BPF_OR, R1, R3);
	emit_jump_if(code, BPF_JEQ, R1, 0, at_root);
	emit_difference(code, R1, NODE, MOUNT_ROOT);
	emit_jump_if(code, BPF_JEQ, R1, 0, &is_mount_root);
	emit_follow(code, PARENT, NODE, walk->at[DENTRY_PARENT]);
	emit_difference(code, R1, PARENT, NODE);
	emit_jump_if(code, BPF_JEQ, R1, 0, at_root);
	emit_prepend_name(walk);
	emit_prepend(code, "/");
	emit_move(code, NODE, PARENT);
	emit_jump(code, &next);
	label__bind(&is_mount_root, code);
	emit_leave_mount(walk, at_root);
	label__bind(&next, code);
	emit_loop_end(code, WORKSPACE_COUNTER_SLOT, loop);
}

static void emit_file_walk(struct path_walk *walk, struct label *at_root)
{
	struct label in_directory = { 0 }, unmounted = { 0 };
	struct insns *code = walk->code;

	emit_store_imm(code, 8, WORKSPACE, MOUNT_ROOT, 0);
	emit_test(code, MOUNT, BPF_JEQ, 0, &unmounted);
	emit_follow(code, MOUNT_ROOT, MOUNT, walk->at[VFSMOUNT_ROOT]);
	label__bind(&unmounted, code);
	emit_follow(code, WORD, NODE, walk->at[DENTRY_OPS]);
	emit_test(code, WORD, BPF_JEQ, 0, &in_directory);
	emit_follow(code, WORD, WORD, walk->at[OPS_NAMER]);
	emit_test(code, WORD, BPF_JEQ, 0, &in_directory);
	emit_difference(code, R1, NODE, MOUNT_ROOT);
	emit_jump_if(code, BPF_JEQ, R1, 0, &in_directory);
	emit_made_up_name(walk);
	label__bind(&in_directory, code);
	emit_deleted_mark(walk);
	emit_climb(walk, at_root);
}

static void emit_cgroup_walk(struct path_walk *walk, struct label *at_root)
{
	struct insns *code = walk->code;
	size_t loop;

	emit_move(code, NAMES_END, POSITION);
	loop = emit_loop(code, WORKSPACE_COUNTER_SLOT, MAX_STEPS);
	emit_follow(code, PARENT, NODE, walk->node_parent);
	emit_test(code, PARENT, BPF_JEQ, 0, at_root);
	emit_follow(code, WORD, NODE, walk->node_name);
	emit_prepend_string(code);
	emit_prepend(code, "/");
	emit_move(code, NODE, PARENT);
	emit_loop_end(code, WORKSPACE_COUNTER_SLOT, loop);
}

/* Keeps the end of the text, with dots before it. */
static void emit_tail(struct insns *code)
{
	struct label is_short = { 0 };

	emit_test(code, POSITION, BPF_JGE, TEXT_END - TAIL_SIZE, &is_short);
	emit_store_imm(code, 8, WORKSPACE, POSITION, TEXT_END - TAIL_SIZE);
	label__bind(&is_short, code);
	emit_prepend(code, "...");
}

void emit_path(struct insns *code, enum string_extent extent, struct label *failed)
{
	struct path_walk walk = { .code = code };
	struct label at_root = { 0 }, done = { 0 };

	error__delete(find_members(&walk, extent));
	emit_store_imm(code, 8, WORKSPACE, POSITION, TEXT_END);
	if (extent == STRING_PATH)
		emit_file_walk(&walk, &at_root);
	else
		emit_cgroup_walk(&walk, &at_root);
	label__bind(&walk.headless, code);
	emit_tail(code);
	emit_store_imm(code, 8, WORKSPACE, WORD, -1);
	emit_jump(code, &done);
	label__bind(&at_root, code);
	emit_difference(code, R1, POSITION, NAMES_END);
	emit_jump_if(code, BPF_JNE, R1, 0, &walk.whole);
	emit_prepend(code, "/");
	label__bind(&walk.whole, code);
	emit_store_imm(code, 8, WORKSPACE, WORD, 0);
	label__bind(&done, code);
	emit_test(code, ERRORS, BPF_JNE, 0, failed);
	emit_const(code, FETCH_LENGTH, TEXT_END);
	emit_get(code, R1, POSITION);
	emit_alu(code, BPF_SUB, FETCH_LENGTH, R1);
	emit_get(code, R1, WORD);
	emit_alu(code, BPF_XOR, FETCH_LENGTH, R1);
	emit_workspace_position(code, R1);
	emit_alu(code, BPF_MOV, FETCH_RESULT, R1);
}
