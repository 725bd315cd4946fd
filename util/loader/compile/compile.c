// SPDX-License-Identifier: GPL-2.0-only
/*
 * Most programs need only our headers and the kernel's exported ones, which compile in a few
 * milliseconds. What costs more is brought in when clang shows that it is needed: vmlinux.h, and
 * the kernel's build tree.
 */
#include "loader/compile/compile.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "base/log.h"
#include "base/safe-file.h"
#include "base/subprocess.h"
#include "kernel/cpus.h"
#include "loader/compile/headers.h"
#include "loader/compile/vmlinux-header.h"

#define SOURCE_MAX_SIZE (64U << 20)
#define MESSAGE_MAX_LINES 24

struct compilation {
	const char *path; /* NULL if the source is in no file */
	struct strbuf source;
	struct llvm_config config;
	char *clang;
	char *own_dir;
	struct strlist exported_options, kbuild_options;
	bool used_kbuild;
	struct strlist remedies; /* options that an earlier run showed the need for */
	struct vmlinux_header vmlinux;
};

static void compilation__release(struct compilation *comp)
{
	strbuf__release(&comp->source);
	llvm_config__release(&comp->config);
	free(comp->clang);
	free(comp->own_dir);
	strlist__release(&comp->exported_options);
	strlist__release(&comp->kbuild_options);
	strlist__release(&comp->remedies);
	vmlinux_header__release(&comp->vmlinux);
}

static bool is_set(const char *setting)
{
	return setting && setting[0];
}

static void add_all(struct strlist *list, const struct strlist *more)
{
	array__for_each(word, more)
		strlist__add(list, *word);
}

static unsigned int kernel_version_code(void)
{
	struct utsname uts = { 0 };
	unsigned int code = 0;
	char *at = uts.release;

	uname(&uts);
	for (int i = 0; i < 3; i++) {
		code = code << 8 | min(strtoul(at, &at, 10), 255UL);
		at += *at == '.';
	}
	return code;
}

static void add_own_headers(const struct compilation *comp, struct strlist *options)
{
	compile_headers__add_own(comp->own_dir, options);
	add_all(options, &comp->remedies);
	if (comp->vmlinux.dir) {
		strlist__add(options, "-idirafter");
		strlist__add(options, comp->vmlinux.dir);
	}
}

static void add_env_list(struct subprocess *proc, const char *name, const struct strlist *words)
{
	__autofree char *value = strlist__join(words, " ");

	array__add(&proc->env, xasprintf("%s=%s", name, value));
}

static void template_command(const struct compilation *comp, const struct strlist *kernel_options,
			     struct subprocess *proc)
{
	__autofree char *source = comp->path ? realpath(comp->path, NULL) : NULL;
	STRLIST(own_options);

	strlist__split(&proc->argv, "/bin/sh -c", " ");
	strlist__add(&proc->argv, comp->config.cmd_template);
	add_own_headers(comp, &own_options);
	add_env_list(proc, "PERF_BPF_INC_OPTIONS", &own_options);
	add_env_list(proc, "KERNEL_INC_OPTIONS", kernel_options);
	array__add(&proc->env, xasprintf("CLANG_EXEC=%s", comp->clang ?: "clang"));
	array__add(&proc->env, xasprintf("CLANG_OPTIONS=%s", comp->config.clang_opt ?: ""));
	array__add(&proc->env, xasprintf("CLANG_SOURCE=%s", source ?: "-"));
	array__add(&proc->env, xasprintf("NR_CPUS=%u", cpus__nr_possible()));
	array__add(&proc->env, xasprintf("LINUX_VERSION_CODE=%#x", kernel_version_code()));
	strlist__add(&proc->env, "WORKING_DIR=.");
}

enum phase {
	PHASE_BOTH,
	PHASE_FRONT_END,
	PHASE_BACK_END
};

/* When the phases run apart, the choice of instructions and the optimisation go to the back end. */
static struct error *add_user_options(const struct compilation *comp, enum phase phase,
				      struct strlist *argv)
{
	STRLIST(words);

	TRY(llvm_config__split_options(comp->config.clang_opt, &words));
	array__for_each(word, &words) {
		bool names_cpu = text__after(*word, "-mcpu=");

		if (phase == PHASE_BOTH || text__after(*word, "-O") ||
		    names_cpu == (phase == PHASE_BACK_END))
			strlist__add(argv, *word);
	}
	return NULL;
}

static struct error *clang_command(const struct compilation *comp,
				   const struct strlist *kernel_options, struct subprocess *proc)
{
	bool for_host = kernel_options == &comp->kbuild_options;
	struct strlist *argv = &proc->argv;

	strlist__add(argv, comp->clang);
	/*
	 * The kernel's inner headers are full of the host's assembly, in functions that a program
	 * never calls. So they are compiled for the host, and the bitcode is then made into BPF.
	 * A plain char is signed in BPF, whatever it is on the host.
	 */
	if (for_host)
		strlist__split(
			argv,
			"-emit-llvm -Xclang -disable-llvm-passes -fno-pic -fcf-protection=none "
			"-fno-asynchronous-unwind-tables -fno-jump-tables -fsigned-char "
			"-Werror=unknown-attributes",
			" ");
	else
		strlist__split(argv, "-target bpf", " ");
	strlist__split(argv,
		       "-O2 -g -fno-stack-protector -D__KERNEL__ "
		       "-fno-color-diagnostics -fno-crash-diagnostics "
		       "-ferror-limit=4 -Werror=implicit-function-declaration "
		       "-Wno-unused-value -Wno-pointer-sign -Wno-macro-redefined",
		       " ");
	/*
	 * This keeps <stdint.h> and its like away from the C library. -ffreestanding would too, but
	 * then __builtin_memcmp() becomes a call, which BPF cannot make.
	 */
	strlist__split(argv, "-Wno-builtin-macro-redefined -U__STDC_HOSTED__ -D__STDC_HOSTED__=0",
		       " ");
	array__add(argv, xasprintf("-D__NR_CPUS__=%u", cpus__nr_possible()));
	array__add(argv, xasprintf("-DLINUX_VERSION_CODE=%#x", kernel_version_code()));
	TRY(add_user_options(comp, for_host ? PHASE_FRONT_END : PHASE_BOTH, argv));
	add_own_headers(comp, argv);
	add_all(argv, kernel_options);
	if (comp->config.llc_opts)
		strlist__add(argv, "-emit-llvm");
	strlist__split(argv, "-o - -c -x c", " ");
	if (comp->path)
		array__add(argv,
			   xasprintf("%s%s", strchr("-@", comp->path[0]) ? "./" : "", comp->path));
	else
		strlist__add(argv, "-");
	return NULL;
}

static struct error *run(struct subprocess *proc)
{
	__autofree char *line = strlist__join(&proc->argv, " ");

	pr_debug("running %s", line);
	return subprocess__run(proc);
}

static struct error *run_compiler(const struct compilation *comp,
				  const struct strlist *kernel_options, struct subprocess *proc)
{
	subprocess__release(proc);
	*proc = (struct subprocess){ .input = comp->path ? NULL : &comp->source };
	if (is_set(comp->config.cmd_template))
		template_command(comp, kernel_options, proc);
	else
		TRY(clang_command(comp, kernel_options, proc));
	return run(proc);
}

static bool said(const struct subprocess *proc, const char *text)
{
	return strstr(strbuf__str(&proc->err), text);
}

static void swap_results(struct subprocess *a, struct subprocess *b)
{
	struct subprocess held = *a;

	*a = *b;
	*b = held;
}

/* Runs the compiler with OPTIONS as well. They stay until they are taken out of the remedies. */
static struct error *run_with(struct compilation *comp, const struct strlist *kernel_options,
			      const char *options, struct subprocess *proc)
{
	strlist__split(&comp->remedies, options, " ");
	return run_compiler(comp, kernel_options, proc);
}

/* Whether clang ignored an unnamed member with a tag: in a vmlinux.h, or else in another file. */
static bool lost_member(const struct subprocess *proc, bool in_vmlinux_h)
{
	STRLIST(lines);

	strlist__split(&lines, strbuf__str(&proc->err), "\n");
	array__for_each(line, &lines) {
		const char *end = strstr(*line, "declaration does not declare anything");
		const char *slash = end ? memrchr(*line, '/', end - *line) : NULL;

		if (end && !!text__after(slash ? slash + 1 : *line, "vmlinux") == in_vmlinux_h)
			return true;
	}
	return false;
}

/*
 * A vmlinux.h that bpftool made from a recent kernel needs -fms-extensions. That option would also
 * add members to a struct of the program's own that is declared in the same way. Such a program is
 * left as it is if it compiles, and otherwise keeps clang's warnings.
 */
static struct error *try_ms_extensions(struct compilation *comp,
				       const struct strlist *kernel_options,
				       struct subprocess *proc)
{
	if (!lost_member(proc, false))
		return run_with(comp, kernel_options, "-fms-extensions -Wno-microsoft-anon-tag",
				proc);
	return proc->wait_status ? run_with(comp, kernel_options, "-fms-extensions", proc) : NULL;
}

/* The program may have a function or a type of its own with the name of one of those macros. */
static struct error *try_older_macros(struct compilation *comp,
				      const struct strlist *kernel_options, struct subprocess *proc)
{
	SUBPROCESS(again);

	TRY(run_with(comp, kernel_options, "-DPERF_BPF_NO_NEWER_MACROS", &again));
	if (!again.wait_status)
		swap_results(proc, &again);
	return NULL;
}

static struct error *attempt(struct compilation *comp, const struct strlist *kernel_options,
			     struct subprocess *proc)
{
	strlist__release(&comp->remedies);
	TRY(run_compiler(comp, kernel_options, proc));
	if (!comp->vmlinux.dir && said(proc, "'vmlinux.h' file not found")) {
		TRY(error__wrap(vmlinux_header__provide(&comp->vmlinux), "cannot make vmlinux.h"));
		TRY(run_compiler(comp, kernel_options, proc));
	}
	if (lost_member(proc, true))
		TRY(try_ms_extensions(comp, kernel_options, proc));
	if (proc->wait_status && said(proc, "/perf-bpf-newer/"))
		TRY(try_older_macros(comp, kernel_options, proc));
	return NULL;
}

static bool lacks_kernel_internals(const struct subprocess *proc)
{
	return said(proc, "fatal error: 'linux/") || said(proc, "fatal error: 'asm/") ||
	       said(proc, "fatal error: 'net/") || said(proc, "incomplete definition of type");
}

/* Leaves in PROC the run that succeeded, or else the one whose complaint is to the point. */
static struct error *attempt_both_ways(struct compilation *comp, struct subprocess *proc)
{
	/* A test of CONFIG_X compiles without the tree too, but it means something else. */
	bool prefer_kbuild = strstr(strbuf__str(&comp->source), "CONFIG_");
	SUBPROCESS(kbuild);

	if (!comp->kbuild_options.nr)
		return attempt(comp, &comp->exported_options, proc);
	if (!prefer_kbuild) {
		TRY(attempt(comp, &comp->exported_options, proc));
		if (!proc->wait_status)
			return NULL;
	}
	TRY(attempt(comp, &comp->kbuild_options, &kbuild));
	if (prefer_kbuild && kbuild.wait_status)
		TRY(attempt(comp, &comp->exported_options, proc));
	comp->used_kbuild =
		!kbuild.wait_status || (proc->wait_status && lacks_kernel_internals(proc));
	if (comp->used_kbuild)
		swap_results(proc, &kbuild);
	return NULL;
}

/* The first lines of what a program wrote to stderr. With -v, all of them. */
static void split_messages(const struct subprocess *proc, struct strlist *lines)
{
	for (const char *at = strbuf__str(&proc->err); *at; at += *at == '\n') {
		size_t len = strcspn(at, "\n");
		/* Signed division and the like end in a dump of clang's own stack. */
		bool is_noise = lines->nr == MESSAGE_MAX_LINES || text__after(at, "PLEASE submit");

		if (is_noise && !log__enabled(LOG_DEBUG)) {
			strlist__add(lines, "[-v shows the rest]");
			return;
		}
		array__add(lines, xstrndup(at, len));
		at += len;
	}
}

static struct error *check_result(const struct compilation *comp, const struct subprocess *proc)
{
	__autofree char *end = subprocess__describe_end(proc);
	struct error *err;
	STRLIST(lines);

	split_messages(proc, &lines);
	if (!proc->wait_status) {
		array__for_each(line, &lines)
			log__print(LOG_WARNING, "", "%s", *line);
		if (said(proc, "microsoft-anon-tag"))
			pr_warning(
				"the kernel's headers need -fms-extensions, with which an unnamed 'struct NAME;' inside a struct adds members to it");
		return NULL;
	}
	err = error__new(EINVAL, "%s %s",
			 is_set(comp->config.cmd_template) ? "clang-bpf-cmd-template" :
							     basename(proc->argv.v[0]),
			 end);
	array__for_each(line, &lines)
		err = error__detail(err, "%s", *line);
	if (!comp->kbuild_options.nr && !comp->vmlinux.dir && lacks_kernel_internals(proc))
		err = error__hint(
			err, "for the kernel's own types, include \"vmlinux.h\" in place of its "
			     "headers, or install its build tree (linux-headers-$(uname -r))");
	return err;
}

static struct error *llc_command(const struct compilation *comp, struct subprocess *proc)
{
	/* Bitcode is read only by its own version or a later one: clang's neighbour comes first. */
	__autofree char *clang_dir = realpath(comp->clang, NULL) ?: xstrdup(comp->clang);
	__autofree char *neighbour = NULL;
	char *path;

	*strrchr(clang_dir, '/') = '\0';
	neighbour = xasprintf("%s/llc", clang_dir);
	path = subprocess__find(neighbour) ?: subprocess__find("llc");
	if (!path)
		return error__hint(error__new(ENOPKG, "the [llvm] key 'opts' needs llc"),
				   "install llvm, or remove the key");
	array__add(&proc->argv, path);
	strlist__split(&proc->argv, "-march=bpf -filetype=obj -o -", " ");
	return llvm_config__split_options(comp->config.llc_opts, &proc->argv);
}

/*
 * Replaces the bitcode that PROC wrote with an object, or with BPF's bitcode if llc is to follow.
 */
static struct error *run_back_end(const struct compilation *comp, bool use_llc,
				  struct subprocess *proc)
{
	SUBPROCESS(back_end);

	if (use_llc) {
		TRY(llc_command(comp, &back_end));
	} else {
		strlist__add(&back_end.argv, comp->clang);
		if (comp->config.llc_opts)
			strlist__add(&back_end.argv, "-emit-llvm");
		strlist__split(&back_end.argv, "-target bpf -O2 -g", " ");
		TRY(add_user_options(comp, PHASE_BACK_END, &back_end.argv));
		strlist__split(&back_end.argv,
			       "-fno-crash-diagnostics -Wno-override-module -o - -c -x ir -", " ");
	}
	back_end.input = &proc->out;
	TRY(run(&back_end));
	swap_results(proc, &back_end);
	return check_result(comp, proc);
}

static struct error *dump_object(const char *source_path, const struct strbuf *object)
{
	int stem_len = (int)strlen(source_path) - (text__ends_with(source_path, ".c") ? 2 : 0);
	__autofree char *path = xasprintf("%.*s.o", stem_len, source_path);

	TRY(error__wrap(safe_file__replace(path, object->data, object->len), "dump-obj"));
	pr_notice("dump-obj: wrote '%s'", path);
	return NULL;
}

static struct error *find_clang(struct compilation *comp, const struct compile_opts *opts)
{
	const char *configured = comp->config.clang_path;
	const char *name = is_set(opts->clang_path) ? opts->clang_path :
			   is_set(configured)       ? configured :
						      "clang";

	comp->clang = subprocess__find(name);
	/* Old configuration files name compilers that no longer exist, which perf tolerated. */
	if (!comp->clang && name[0] == '/' && (comp->clang = subprocess__find("clang")))
		pr_warning("there is no program '%s': using '%s'", name, comp->clang);
	if (comp->clang || is_set(comp->config.cmd_template))
		return NULL;
	return error__hint(error__new(ENOPKG, "there is no program '%s'%s", name,
				      strchr(name, '/') ? "" : " in PATH"),
			   "install clang, name it with --clang-path, or use an object that was "
			   "compiled elsewhere");
}

static struct error *prepare(struct compilation *comp, const struct compile_opts *opts)
{
	TRY(llvm_config__read(&comp->config));
	if (opts->clang_opt) {
		free(comp->config.clang_opt);
		comp->config.clang_opt = xstrdup(opts->clang_opt);
	}
	TRY(find_clang(comp, opts));
	TRY(compile_headers__own_dir(&comp->own_dir));
	compile_headers__add_exported(comp->own_dir, &comp->exported_options);
	TRY(compile_headers__add_kbuild(&comp->config, comp->own_dir, &comp->kbuild_options));

	/*
	 * This saves a run of clang. If it fails, the program may still have a vmlinux.h of its
	 * own.
	 */
	if (strstr(strbuf__str(&comp->source), "vmlinux.h")) {
		struct error *err = vmlinux_header__provide(&comp->vmlinux);

		if (err)
			vmlinux_header__release(&comp->vmlinux);
		error__delete(err);
	}
	return NULL;
}

static struct error *compile(struct compilation *comp, const struct compile_opts *opts,
			     struct strbuf *object)
{
	SUBPROCESS(proc);

	TRY(prepare(comp, opts));
	TRY(attempt_both_ways(comp, &proc));
	TRY(check_result(comp, &proc));
	if (!is_set(comp->config.cmd_template)) {
		if (comp->used_kbuild)
			TRY(run_back_end(comp, false, &proc));
		if (comp->config.llc_opts)
			TRY(run_back_end(comp, true, &proc));
	}
	if (!text__after(strbuf__str(&proc.out), ELFMAG))
		return error__new(ENOEXEC, "%s wrote no ELF object to its standard output",
				  is_set(comp->config.cmd_template) ? "clang-bpf-cmd-template" :
								      comp->clang);
	if (comp->config.dump_obj && comp->path)
		TRY(dump_object(comp->path, &proc.out));
	strbuf__add(object, proc.out.data, proc.out.len);
	return NULL;
}

struct error *compile__file(const char *path, const struct compile_opts *opts,
			    struct strbuf *object)
{
	__cleanup(compilation__release) struct compilation comp = { .path = path };
	struct stat st;

	TRY(file__read(AT_FDCWD, path, SOURCE_MAX_SIZE, &comp.source));
	/* A pipe can be read only once. */
	if (stat(path, &st) == 0 && !S_ISREG(st.st_mode))
		comp.path = NULL;
	return error__wrap(compile(&comp, opts, object), "cannot compile '%s'", path);
}

struct error *compile__text(const char *name, const char *source, const struct compile_opts *opts,
			    struct strbuf *object)
{
	__cleanup(compilation__release) struct compilation comp = { 0 };

	strbuf__addstr(&comp.source, source);
	return error__wrap(compile(&comp, opts, object), "cannot compile %s", name);
}
