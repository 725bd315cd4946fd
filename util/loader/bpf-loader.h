/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_BPF_LOADER_H
#define PERF_BPF_LOADER_BPF_LOADER_H

/*
 * The BPF objects and one-line probes of a run. The calls come in this order:
 *
 *   new, open (each file), resolve    nothing is changed yet; a dry run ends with describe
 *   load                              once a command has been forked
 *   add_events (each file), bind      then evlist__open()
 *   attach
 *   set_gate, drain                   while the run lasts
 *   balance (each event)              after the last drain, before evlist__close()
 *   delete                            after evlist__close()
 *
 * describe is declared in loader/describe.h, and balance in loader/balance.h.
 */

#include "bpf_skel/stack-id.h"
#include "event/evlist.h"
#include "event/sample.h"
#include "event/spec.h"
#include "loader/model/opts.h"
#include "loader/shared/aggregate.h"
#include "loader/shared/gate.h"

struct bpf_loader;

struct bpf_loader *bpf_loader__new(const struct bpf_loader_opts *opts);
/*
 * Detaches everything and deletes the probes. It waits for the kernel to let go of them only if
 * WAIT is set; a process that outlives this one does that otherwise, and also after a crash.
 */
void bpf_loader__delete(struct bpf_loader *loader, bool wait);

/* Compiles the file that SPEC names if need be, and opens it. SPEC must outlive the loader. */
struct error *bpf_loader__open(struct bpf_loader *loader, const struct event_spec *spec);
/* The same for an object in memory, which is copied. */
struct error *bpf_loader__open_mem(struct bpf_loader *loader, const struct event_spec *spec,
				   const void *data, size_t size);
/* Finds every program's sites and fetches, and checks the files' terms against DEFAULTS. */
struct error *bpf_loader__resolve(struct bpf_loader *loader, const struct sampling *defaults);

/* Loads the programs and creates the probes, with the gate at GATE_OFF. */
struct error *bpf_loader__load(struct bpf_loader *loader, const struct target *target);
/* Pins the maps of every object as "PATH/NAME". PATH is a directory in a BPF file system. */
struct error *bpf_loader__pin(struct bpf_loader *loader, const char *path);
/* Appends the events of SPEC's file: those that perf.data lists, and those that feed them. */
struct error *bpf_loader__add_events(struct bpf_loader *loader, const struct event_spec *spec,
				     struct evsel_list *evsels);
/* Whether a perf_event program needs a sampling event that EVSELS lacks: the default one. */
bool bpf_loader__needs_default_event(const struct bpf_loader *loader,
				     const struct evsel_list *evsels);
/*
 * With all the command line's events in EVLIST: gives perf_event programs to theirs, finds those
 * that map terms name, appends events for BPF output, and sets its hooks.
 */
struct error *bpf_loader__bind(struct bpf_loader *loader, struct evlist *evlist);
/* With the events open: puts them in their maps. */
struct error *bpf_loader__attach(struct bpf_loader *loader);

/* See loader/shared/gate.h for when. */
void bpf_loader__set_gate(struct bpf_loader *loader, enum gate gate);

/* Readable when a ring buffer map has records; or -1 if there is no such map. */
int bpf_loader__poll_fd(const struct bpf_loader *loader);
typedef void bpf_loader_sample_fn(struct sample *sample, struct evsel *evsel, void *arg);
/* Hands over those records as samples, which lack only their id. */
void bpf_loader__drain(struct bpf_loader *loader, bpf_loader_sample_fn *fn, void *arg);

/*
 * If the program of EVSEL ends each hit that it keeps with a tail call, returns the program array
 * whose first entry it calls; otherwise -1. The loader owns the map. *IS_PROBE tells whether that
 * entry must be a kprobe program.
 */
int bpf_loader__kept_slot(const struct bpf_loader *loader, const struct evsel *evsel,
			  bool *is_probe);
/* Once it has loaded: whether a program calls the unwinder for the ID of a stack. */
bool bpf_loader__takes_stack_ids(const struct bpf_loader *loader);
/* After bind: the program array whose first entry those at AT call; or -1 if there are none. */
int bpf_loader__unwinder_slot(const struct bpf_loader *loader, enum stack_caller at);

#endif
