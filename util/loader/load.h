/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_LOAD_H
#define PERF_BPF_LOADER_LOAD_H

/* Loads copies of a program, each with the code around it that its hook or bundle needs. */

#include "loader/model.h"

/* Creates the maps that the prologues share. */
struct error *bpf_loader__prepare(struct bpf_loader *loader);
/* An object_program_fn, whose argument is the loader. */
struct error *bpf_loader__load_program(struct program *program, void *loader);
/* For a hook that is neither a probe's nor known when its object is loaded. */
struct error *bpf_loader__load_hook(struct bpf_loader *loader, struct hook *hook);

#endif
