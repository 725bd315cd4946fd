// SPDX-License-Identifier: GPL-2.0-only
#include "loader/compile/headers.h"

#include <fcntl.h>
#include <sys/utsname.h>

#include "arch/arch.h"
#include "base/file.h"
#include "base/log.h"

#define MAKEFILE_MAX_SIZE (1U << 20)

static bool has_file(const char *dir, const char *name)
{
	__autofree char *path = xasprintf("%s/%s", dir, name);

	return access(path, R_OK) == 0;
}

static void add_path(struct strlist *options, const char *option, const char *dir, const char *name)
{
	strlist__add(options, option);
	array__add(options, xasprintf("%s%s", dir, name));
}

struct error *compile_headers__own_dir(char **dir)
{
	/* In an install, and in the build directory. */
	static const char *const places[] = { "../lib/perf-bpf/include", "include" };
	__autofree char *bin_dir = realpath("/proc/self/exe", NULL);

	if (!bin_dir)
		return error__errno("cannot follow /proc/self/exe to perf-bpf's headers");
	*strrchr(bin_dir, '/') = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		__autofree char *path = xasprintf("%s/%s", bin_dir, places[i]);

		if (has_file(path, "perf-bpf-prelude.h") && (*dir = realpath(path, NULL)))
			return NULL;
	}
	return error__hint(
		error__new(ENOENT, "perf-bpf's headers are not in '%s/%s'", bin_dir, places[0]),
		"'make install' puts them there; without them, give an object that was compiled elsewhere");
}

void compile_headers__add_own(const char *own_dir, struct strlist *options)
{
	add_path(options, "-I", own_dir, "");
	add_path(options, "-include", own_dir, "/perf-bpf-prelude.h");
}

void compile_headers__add_exported(const char *own_dir, struct strlist *options)
{
	struct utsname uts = { 0 };

	uname(&uts);
	add_path(options, "-isystem", own_dir, "/no-kbuild");
	strlist__add(options, "-idirafter");
	array__add(options, xasprintf("/usr/include/%s-linux-gnu", uts.machine));
	add_path(options, "-idirafter", own_dir, "/system");
}

/* A tree that was built apart from its sources has a link to them, or includes their Makefile. */
static char *source_dir_of(const char *build_dir)
{
	__autofree char *link = xasprintf("%s/source", build_dir);
	__autofree char *path = xasprintf("%s/Makefile", build_dir);
	__autofree char *makefile = NULL;
	STRLIST(lines);

	if (has_file(link, "include/linux/kconfig.h"))
		return take_ptr(link);
	makefile = file__read_setting(AT_FDCWD, path);
	strlist__split(&lines, makefile ?: "", "\n");
	array__for_each(line, &lines) {
		const char *included = text__after(*line, "include ");

		if (included && included[0] == '/' && text__ends_with(included, "/Makefile"))
			return xstrndup(included, strrchr(included, '/') - included);
	}
	return xstrdup(build_dir);
}

/* The tree's layout is known, so make is not run. Of its arguments, only flags can matter. */
static struct error *add_make_arguments(const char *arguments, struct strlist *options)
{
	STRLIST(words);

	TRY(llvm_config__split_options(arguments, &words));
	array__for_each(word, &words) {
		const char *flags = text__after(*word, "EXTRA_CFLAGS=");

		if (flags)
			TRY(llvm_config__split_options(flags, options));
		else if (!text__after(*word, "ARCH=" ARCH_KERNEL_NAME))
			pr_warning("kbuild-opts: '%s' has no effect; only EXTRA_CFLAGS= has",
				   *word);
	}
	return NULL;
}

/*
 * Whether the tree's headers have "struct a { struct b; }", meaning the members of b. The compiler
 * is silent about them, as they are system headers, but warns if the program has one.
 */
static bool needs_ms_extensions(const char *source_dir)
{
	__autofree char *path = xasprintf("%s/Makefile", source_dir);
	STRBUF(makefile);

	error__delete(file__read(AT_FDCWD, path, MAKEFILE_MAX_SIZE, &makefile));
	return strstr(strbuf__str(&makefile), "-fms-") ||
	       strstr(strbuf__str(&makefile), "_MS_EXTENSIONS");
}

static void add_tree(const char *build_dir, struct strlist *options)
{
	__autofree char *source_dir = source_dir_of(build_dir);

	strlist__add(options, "-nostdlibinc");
	if (needs_ms_extensions(source_dir))
		strlist__add(options, "-fms-extensions");
	add_path(options, "-isystem", source_dir, "/arch/" ARCH_KERNEL_NAME "/include");
	add_path(options, "-isystem", build_dir, "/arch/" ARCH_KERNEL_NAME "/include/generated");
	add_path(options, "-isystem", source_dir, "/include");
	add_path(options, "-isystem", build_dir, "/include");
	add_path(options, "-isystem", source_dir, "/arch/" ARCH_KERNEL_NAME "/include/uapi");
	add_path(options, "-isystem", build_dir,
		 "/arch/" ARCH_KERNEL_NAME "/include/generated/uapi");
	add_path(options, "-isystem", source_dir, "/include/uapi");
	add_path(options, "-isystem", build_dir, "/include/generated/uapi");
	add_path(options, "-include", source_dir, "/include/linux/kconfig.h");
}

struct error *compile_headers__add_kbuild(const struct llvm_config *config, const char *own_dir,
					  struct strlist *options)
{
	__autofree char *usual = NULL;
	const char *dir = config->kbuild_dir;
	struct utsname uts = { 0 };

	uname(&uts);
	if (!dir)
		dir = usual = xasprintf("/lib/modules/%s/build", uts.release);
	if (!dir[0])
		return NULL;
	if (!has_file(dir, "include/generated/autoconf.h")) {
		if (config->kbuild_dir)
			pr_warning(
				"kbuild-dir '%s' is not used: it has no include/generated/autoconf.h",
				dir);
		return NULL;
	}
	add_tree(dir, options);
	add_path(options, "-idirafter", own_dir, "/system");
	return add_make_arguments(config->kbuild_opts, options);
}
