/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_COMPILE_LLVM_CONFIG_H
#define PERF_BPF_LOADER_COMPILE_LLVM_CONFIG_H

/* The [llvm] section of perf's configuration files. */

#include "base/error.h"
#include "base/text.h"

/* A string is NULL if its key is not set. */
struct llvm_config {
	char *clang_path;
	char *clang_opt;
	char *cmd_template;
	char *kbuild_dir;
	char *kbuild_opts;
	char *llc_opts;
	bool dump_obj;
};

#define LLVM_CONFIG(name) __cleanup(llvm_config__release) struct llvm_config name = { 0 }

/* Reads the files that perf reads: $PERF_CONFIG alone, or /etc/perfconfig then ~/.perfconfig. */
struct error *llvm_config__read(struct llvm_config *config);
/* Applies the text of one file. Other sections are perf's business and are not checked. */
struct error *llvm_config__parse(struct llvm_config *config, const char *path, const char *text);
void llvm_config__release(struct llvm_config *config);

/*
 * Splits a compiler's options at blanks. Quotes protect blanks and are removed, except within a
 * word that starts with -D, where they are part of the macro's value.
 */
struct error *llvm_config__split_options(const char *text, struct strlist *words);

#endif
