/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_LOAD_H
#define PERF_BPF_LOADER_LOAD_H

/* Loads copies of a program, each with the code around it that its hook or bundle needs. */

#include "loader/model/loader.h"

/* Gathers the facts of every hook, and creates the maps that the hooks share. */
struct error *bpf_loader__prepare(struct bpf_loader *loader);
/* For a query, or a function that has been relocated. It is an object_program_fn. */
struct error *program__load(struct program *program, void *loader);
/* Chooses the plan of a hook whose facts have been gathered, and follows it. */
struct error *bpf_loader__load_hook(struct bpf_loader *loader, struct hook *hook);

#endif
