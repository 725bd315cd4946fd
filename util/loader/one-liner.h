/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_ONE_LINER_H
#define PERF_BPF_LOADER_ONE_LINER_H

/* A probe without a program: we write its code from its filter and from what is to be counted. */

#include "loader/codegen/wrapper.h"
#include "loader/model.h"

/* The object to open in its place. */
void one_liner__object(struct strbuf *file);
/* Parses the filter. */
struct error *one_liner__init(struct program *program);
/* Appends to DEFINITION the variables that are used and that the probe lacks. False if none is. */
bool one_liner__complete(const struct bpf_loader *loader, const struct hook *hook,
			 struct strbuf *definition);
/* Finds the fields that are used, and checks how. */
struct error *one_liner__bind(struct hook *hook, const struct aggregate_opts *aggregate);
struct error *one_liner__create_maps(struct hook *hook);
/* Writes the program's code, for WRAPPING's bundle if it has one. */
void one_liner__write(const struct hook *hook, const struct wrapping *wrapping);

#endif
