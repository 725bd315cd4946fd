// SPDX-License-Identifier: GPL-2.0-only
/* Compiles as `record -e FILE.c` does. Nothing is loaded, so this needs no privilege. */
#include "arch/arch.h"
#include "loader/bpf-loader.h"
#include "loader/compile/compile.h"
#include "selftest/programs.h"
#include "selftest/selftest.h"

static const struct compile_opts default_opts;

static const char *needs_clang(void)
{
	STRBUF(object);
	__cleanup(error__deletep) struct error *err =
		compile__text("an empty file", "", &default_opts, &object);

	return err && err->code == ENOPKG ? "no clang or llc" : NULL;
}

static const char *needs_kernel_btf(void)
{
	return access("/sys/kernel/btf/vmlinux", R_OK) < 0 ? "no kernel BTF" : needs_clang();
}

static struct error *compile_and_open(const char *source)
{
	struct event_spec spec = {
		.text = "test.c", .name = "test.c", .is_file = true, .modifiers = ""
	};
	struct bpf_loader *loader;
	struct error *err;
	STRBUF(object);

	TRY(compile__text("the test's program", source, &default_opts, &object));
	loader = bpf_loader__new(&(struct bpf_loader_opts){ 0 });
	err = bpf_loader__open_mem(loader, &spec, object.data, object.len);
	bpf_loader__delete(loader, true);
	return err;
}

static struct error *test_basic(void)
{
	return compile_and_open(flip_source.data);
}

static struct error *test_kernel_headers(void)
{
	return compile_and_open("#include <uapi/linux/fs.h>\n"
				"#include <uapi/linux/ptrace.h>\n"
				"SEC(\"func=vfs_llseek\") int seek(struct pt_regs *ctx)\n"
				"{ return (u32)ctx->" ARCH_ARG3_MEMBER " == SEEK_END; }\n");
}

static struct error *test_prologue(void)
{
	return compile_and_open(seek_source.data);
}

static struct error *test_relocation(void)
{
	STRBUF(object);

	return compile__text("the test's program", no_map_source.data, &default_opts, &object);
}

static struct error *test_vmlinux_header(void)
{
	return compile_and_open(
		"#include \"vmlinux.h\"\n"
		"#include <bpf/bpf_helpers.h>\n"
		"#include <bpf/bpf_core_read.h>\n"
		"#include <bpf/bpf_tracing.h>\n"
		"SEC(\"kprobe/vfs_llseek\") int BPF_KPROBE(seek, struct file *file)\n"
		"{ return BPF_CORE_READ(file, f_pos) == 0; }\n");
}

static const struct selftest_case tests[] = {
	{ "Basic BPF llvm compile", needs_clang, test_basic },
	{ "kbuild searching", needs_clang, test_kernel_headers },
	{ "Compile source for BPF prologue generation", needs_clang, test_prologue },
	{ "Compile source for BPF relocation", needs_clang, test_relocation },
	{ "Compile with vmlinux.h and libbpf's headers", needs_kernel_btf, test_vmlinux_header },
};

const struct selftest_suite selftest_llvm = { "LLVM search and compile", tests, ARRAY_SIZE(tests) };
