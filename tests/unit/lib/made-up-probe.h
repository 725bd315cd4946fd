/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_UNIT_MADE_UP_PROBE_H
#define PERF_BPF_UNIT_MADE_UP_PROBE_H

/* What the tests of generated code share: a uprobe that is in no file, and the run's counters. */

#include "bpf-vm.h"
#include "loader/shared/state.h"
#include "probe/model/probe-event.h"

#define MADE_UP_NR_CPUS 2

#define MADE_UP_PROBE(name) \
	__cleanup(probe_event__deletep) struct probe_event *name = made_up_probe__new()

/* It has one site, and no arguments. */
struct probe_event *made_up_probe__new(void);
/* Adds an argument that is in the register with DWARF number REG. The caller may go on with the
 * fetch. */
struct fetch *made_up_probe__add_arg(struct probe_event *probe, const char *name,
				     struct value_type type, unsigned int reg);
/* A state with one set of counters and an open gate, in one of VM's maps. */
struct state made_up_state(struct bpf_vm *vm);

#endif
