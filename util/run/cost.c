// SPDX-License-Identifier: GPL-2.0-only
/*
 * Timing a real probe would take longer than a short run does. But a breakpoint with its signal is
 * much the same kind of work, and follows the machine's speed, its mitigations and its hypervisor.
 * So each part of a hit is a fixed share of that. bench/cost.sh checks the shares.
 */
#include "run/cost.h"

#include <stdio.h>

#include "arch/trap.h"
#include "kernel/procfs.h"

#define SHARE_UPROBE 0.27
#define SHARE_STEP 0.4 /* besides what the processor's own trap takes more than a breakpoint */
#define SHARE_RETURN 0.25
#define SHARE_KERNEL_PROBE 0.08
#define SHARE_CALL 0.15 /* saving an entry, and finding it again */
#define SHARE_USER_READ 0.06
#define SHARE_TABLE 0.03
#define SHARE_SAMPLE 0.22
#define SHARE_FP_CHAIN 0.3
#define SHARE_BPF_CHAIN 1.0
#define SHARE_STACK_COPY 1.4

static double breakpoint_ns(struct trap_times *times)
{
	if (!times->has_breakpoint && !procfs__is_traced())
		times->breakpoint_ns = arch__time_breakpoint();
	times->has_breakpoint = true;
	return (double)times->breakpoint_ns;
}

static double step_ns(struct trap_times *times)
{
	if (!times->has_step)
		times->step_ns = arch__time_single_step();
	times->has_step = true;
	return (double)(times->step_ns - min(times->step_ns, times->breakpoint_ns)) +
	       SHARE_STEP * breakpoint_ns(times);
}

static double share_of_kept(const struct hit_totals *totals, const struct evsel *evsel)
{
	if (totals->in_table)
		return SHARE_TABLE;
	if (evsel__unwinds_in_bpf(evsel))
		return SHARE_SAMPLE + SHARE_BPF_CHAIN;
	if (evsel->attr.sample_type & PERF_SAMPLE_STACK_USER)
		return SHARE_SAMPLE + SHARE_STACK_COPY;
	return SHARE_SAMPLE +
	       (evsel->attr.sample_type & PERF_SAMPLE_CALLCHAIN ? SHARE_FP_CHAIN : 0);
}

static void add_traps(struct cost *cost, const struct traps *traps, struct trap_times *times)
{
	double share = traps->is_user ? SHARE_UPROBE : SHARE_KERNEL_PROBE;
	double each = (share + (traps->reads_user ? SHARE_USER_READ : 0)) * breakpoint_ns(times);
	double step = traps->some_stepped && traps->count ? step_ns(times) : 0;

	cost->least_ns += (u64)((double)traps->count * (each + (traps->all_stepped ? step : 0)));
	cost->most_ns += (u64)((double)traps->count * (each + step));
}

bool cost__estimate(struct cost *cost, const struct hit_totals *totals, const struct evsel *evsel,
		    struct trap_times *times)
{
	double shares =
		(double)(totals->kept + totals->lost) * share_of_kept(totals, evsel) +
		(totals->is_retprobe ? (double)totals->hits * SHARE_RETURN : 0) +
		(totals->has_calls || totals->has_spans ? (double)totals->hits * SHARE_CALL : 0);

	*cost = (struct cost){ 0 };
	if (evsel->attr.type != PERF_TYPE_TRACEPOINT)
		return false;
	if (!totals->traps.count && !totals->entry_traps.count)
		return true;
	if (!breakpoint_ns(times))
		return false;
	cost->least_ns = cost->most_ns = (u64)(shares * breakpoint_ns(times));
	add_traps(cost, &totals->traps, times);
	add_traps(cost, &totals->entry_traps, times);
	return true;
}

/* More than two digits would claim too much. */
static void add_rounded(double value, struct strbuf *out)
{
	char digits[32];

	snprintf(digits, sizeof(digits), "%.2g", value);
	strbuf__addf(out, "%.10g", strtod(digits, NULL));
}

static void add_range(struct cost cost, double divisor, struct strbuf *out)
{
	if (cost.least_ns != cost.most_ns) {
		add_rounded((double)cost.least_ns / divisor, out);
		strbuf__addstr(out, " to ");
	}
	add_rounded((double)cost.most_ns / divisor, out);
}

static void add_time(struct cost cost, double divisor, struct strbuf *out)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	size_t unit = 0;

	for (; unit + 1 < ARRAY_SIZE(units) && (double)cost.most_ns / divisor >= 995; unit++)
		divisor *= 1000;
	add_range(cost, divisor, out);
	strbuf__addf(out, " %s", units[unit]);
}

void cost__describe(struct cost cost, u64 hits, u64 elapsed_ns, struct strbuf *out)
{
	strbuf__addstr(out, "about ");
	add_time(cost, 1, out);
	if (hits) {
		strbuf__addstr(out, " (");
		add_time(cost, (double)hits, out);
		strbuf__addstr(out, " a hit)");
	}
	strbuf__addstr(out, ", ");
	if (cost.most_ns < elapsed_ns / 1000)
		strbuf__addstr(out, "under 0.1");
	else
		add_range(cost, (double)max(elapsed_ns, (u64)1) / 100, out);
	strbuf__addstr(out, "% of one CPU");
}
