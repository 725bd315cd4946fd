/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_RUN_OPTIONS_H
#define PERF_BPF_RUN_OPTIONS_H

/* The settings of a run, and the options that every command with a run shares. */

#include "base/options.h"
#include "base/text.h"
#include "event/target.h"
#include "loader/bpf-loader.h"
#include "run/run.h"

/* A zeroed one has the defaults. */
struct run_opts {
	struct event_specs specs;
	size_t first_of_last_option; /* in specs: where --filter starts to apply */
	const char *exec;            /* the last -x so far */
	struct target_opts target;
	struct sampling sampling;
	struct bpf_loader_opts loader;
	u64 freq_hz, period; /* as given, to refuse the two together */
	bool rate_is_taken;  /* by an event without a program; once the events are resolved */
	bool call_graph;
	u64 ring_size;
	u64 max_rate;                        /* hits a second; 0 for no limit */
	u64 duration_ms, max_events, one_in; /* likewise */

	/* The moments, in ms from the start, at which events are switched on, off, on... */
	ARRAY(u64) toggles_ms;
	bool start_disabled;
	const char *control;
	const char *summary_path;
	struct strlist maps; /* to dump */
	bool dry_run, quiet;
	unsigned int verbose;

	/* The self-test gives its object in memory, and reads the summary itself. */
	bool is_self_test;
	const void *object;
	size_t object_size;

	bool tail_synthesize;
	u64 max_size; /* of all output; 0 for no limit */
	/* When to go on in a new file; zero for never. */
	bool switch_on_signal;
	u64 switch_size, switch_ms;
};

/* Each takes a struct run_opts. */
struct error *run_opts__parse_event(void *opts, const char *text);
struct error *run_opts__parse_probe(void *opts, const char *text);
struct error *run_opts__parse_from(void *opts, const char *text);
struct error *run_opts__parse_to(void *opts, const char *text);
struct error *run_opts__parse_key(void *opts, const char *text);
struct error *run_opts__parse_exec(void *opts, const char *text);
struct error *run_opts__parse_filter(void *opts, const char *text);
struct error *run_opts__exclude_self(void *opts, const char *unused);
struct error *run_opts__parse_freq(void *opts, const char *text);
struct error *run_opts__parse_period(void *opts, const char *text);
struct error *run_opts__parse_ring_size(void *opts, const char *text);
struct error *run_opts__parse_max_rate(void *opts, const char *text);
/* COUNT is a u64. */
struct error *run_opts__parse_count(void *count, const char *text);
struct error *run_opts__parse_delay(void *opts, const char *text);
struct error *run_opts__parse_maps(void *opts, const char *text);
struct error *run_opts__parse_max_size(void *opts, const char *text);
struct error *run_opts__parse_switch(void *opts, const char *text);

/* Call it after the last option. It also sets the log level. */
struct error *run_opts__complete(struct run_opts *opts);
void run_opts__release(struct run_opts *opts);

static inline bool run_opts__switches_output(const struct run_opts *opts)
{
	return opts->switch_on_signal || opts->switch_size || opts->switch_ms;
}

/* clang-format off */
#define RUN_OPTIONS(o) \
	OPT_CALLBACK('e', "event", o, "EVENT", "a BPF file (.c or .o) or a perf event", \
		     run_opts__parse_event), \
	OPT_CALLBACK(0, "probe", o, "SECTION", "a probe or tracepoint that needs no program", \
		     run_opts__parse_probe), \
	OPT_CALLBACK(0, "from", o, "SECTION", "where a span starts", run_opts__parse_from), \
	OPT_CALLBACK(0, "to", o, "SECTION", "where it ends", run_opts__parse_to), \
	OPT_CALLBACK(0, "key", o, "VALUES", "what pairs the --from or --to before it", \
		     run_opts__parse_key), \
	OPT_CALLBACK('x', "exec", o, "FILE", "the program or library of the probes after it", \
		     run_opts__parse_exec), \
	OPT_CALLBACK(0, "filter", o, "FILTER", "filter the event or probe before it", \
		     run_opts__parse_filter), \
	OPT_CALLBACK(0, "exclude-perf", o, NULL, "leave our own hits out of those events", \
		     run_opts__exclude_self), \
	TARGET_OPTIONS(&(o)->target), \
	OPT_STRING('u', "uid", &(o)->target.user, "USER", "observe this user's processes"), \
	OPT_FLAG(0, "per-thread", &(o)->target.no_inherit, "the same as -i"), \
	OPT_CALLBACK('F', "freq", o, "HZ", "samples a second, or 'max'", run_opts__parse_freq), \
	OPT_FLAG('g', NULL, &(o)->call_graph, "add call chains"), \
	OPT_CALLBACK(0, "call-graph", &(o)->sampling, "MODE[,SIZE]", \
		     "add call chains by bpf, fp, dwarf or lbr", sampling__parse_call_graph), \
	OPT_CALLBACK('k', "clockid", &(o)->sampling, "CLOCK", "take times from this clock", \
		     sampling__parse_clock), \
	OPT_CALLBACK('m', "mmap-pages", o, "SIZE", "each CPU's buffer, in pages or with a unit", \
		     run_opts__parse_ring_size), \
	OPT_CALLBACK('D', "delay", o, "MS", "start this late; -1 waits for --control", \
		     run_opts__parse_delay), \
	DURATION_OPTION(&(o)->duration_ms), \
	OPT_CALLBACK(0, "max-events", &(o)->max_events, "N", \
		     "end the run with its first N samples", run_opts__parse_count), \
	OPT_CALLBACK(0, "one-in", &(o)->one_in, "N", "sample one in N of a probe's kept hits", \
		     run_opts__parse_count), \
	OPT_CALLBACK(0, "max-rate", o, "N", "detach an event with more than N hits in a second", \
		     run_opts__parse_max_rate), \
	OPT_STRING(0, "control", &(o)->control, "CHANNEL", \
		   "take commands from fifo:CTL[,ACK] or fd:CTL[,ACK]"), \
	OPT_STRING(0, "clang-path", &(o)->loader.clang_path, "PATH", "the compiler for .c files"), \
	OPT_STRING(0, "clang-opt", &(o)->loader.clang_opt, "OPTIONS", "options for it"), \
	OPT_STRING(0, "vmlinux", &(o)->loader.vmlinux, "FILE", "the kernel's debug information"), \
	OPT_CALLBACK(0, "map-dump", o, "NAMES", "print these maps at the end, or 'all'", \
		     run_opts__parse_maps), \
	OPT_STRING(0, "summary", &(o)->summary_path, "FILE", "write the final counts as JSON"), \
	OPT_FLAG(0, "dry-run", &(o)->dry_run, "print events, sites and fetches; change nothing"), \
	OPT_FLAG('q', "quiet", &(o)->quiet, "print only warnings and errors"), \
	OPT_COUNT('v', "verbose", &(o)->verbose, "say more")
/* clang-format on */

#endif
