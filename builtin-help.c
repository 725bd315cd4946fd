// SPDX-License-Identifier: GPL-2.0-only
/*
 * What each command's -h starts with, and our spellings for the habits of perf's and bpftrace's
 * users. tests/docs/help.sh runs the examples.
 */
#include "builtin.h"

#define POINT_SYNTAX                                                                              \
	"  POINT  FUNC, FUNC%return, FUNC:LINE, FILE:LINE, %MARKER, a glob or a list: f,g*,!g2\n" \
	"  ARG    [NAME=]VALUE[:TYPE], as in len, r->path:string, fd=$arg1 or $retval\n"

#define SECTION_SYNTAX                                                                                             \
	"A probe is '[exec=FILE;]POINT [ARG...]', and a tracepoint is 'SYSTEM:NAME'.\n"                            \
	"  FILE   as with -x, such as ./server or libc; by default the kernel, and then the target\n" POINT_SYNTAX \
	"A span has two probes, as in: --from 'begin q:string' --key id --to finish\n"

static const struct habit habits[] = {
	{ "perf-bpf", "top",
	  "'perf-bpf profile --interval 2' prints the busiest functions again and again" },
	{ "perf-bpf", "stat count",
	  "'perf-bpf trace --probe PROBE --count' counts hits, and 'perf stat' reads counters" },
	{ "perf-bpf", "script report annotate evlist archive buildid-list inject",
	  "stock perf reads perf.data: use that command of 'perf'" },
	{ "perf-bpf", "diff", "'perf-bpf profile --diff BEFORE AFTER' compares two profiles" },
	{ "perf-bpf", "flamegraph", "'perf-bpf profile -o flame.html' draws a flame graph" },
	{ "perf-bpf", "expressions", "see 'man perf-bpf-expressions'" },
	{ "perf-bpf", "spans", "see 'man perf-bpf-spans'" },
	{ "perf-bpf", "programs", "see 'man perf-bpf-programs'" },
	{ "perf-bpf", "run -e -c -p -f -a -x --probe",
	  "the command comes first, as in 'perf-bpf trace --probe PROBE -p PID'" },
	{ "perf-bpf trace record probe", "-l --list", "'perf-bpf list' shows what can be probed" },
	{ "perf-bpf trace record", "--info", "'perf-bpf test' checks what works on this machine" },

	{ "trace record profile", "--timeout --time-limit --seconds",
	  "--duration SECONDS ends the run" },
	{ "trace record", "-n --limit --max-samples --max-count",
	  "--max-events N ends the run after N samples" },
	{ "trace record", "--stack --stacks --ustack --kstack --callchain",
	  "-g adds stacks, and --call-graph bpf does so without frame pointers" },
	{ "trace record profile", "--cmd --command", "a command to run goes last, after --" },
	{ "trace record", "--include", "give the compiler's options with --clang-opt" },

	{ "trace", "-f -j --format", "--json prints JSON; the default is text" },
	{ "trace", "-d",
	  "--duration SECONDS ends the run, and --dry-run shows what would be probed" },
	{ "trace", "-T --timestamp --tod", "--time prints the time of day" },
	{ "trace", "-I --interval-print", "--interval SECONDS prints a table again and again" },
	{ "trace", "-s --sort --group --group-by", "--by FIELDS counts apart for each value" },
	{ "trace", "--histogram --quantize --log2", "--hist FIELD makes a histogram" },
	{ "trace", "--lhist --linear", "--hist FIELD --step N makes a linear histogram" },
	{ "trace", "--avg --average --mean --min --percentiles",
	  "--stats FIELD gives the minimum, mean, percentiles and maximum" },
	{ "trace", "-B", "leave it out: lines are always written as they come" },

	{ "record", "--by --hist --stats --interval", "'perf-bpf trace' makes tables" },
	{ "record", "--outstanding", "'perf-bpf trace' reports the spans that have not ended" },
	{ "record", "-f --format --json", "'perf-bpf trace --json' prints JSON" },
	{ "record", "--off-cpu", "'perf-bpf profile --off-cpu' measures the time spent blocked" },

	{ "profile", "-d --time", "--duration SECONDS ends the run" },
	{ "profile", "-g --call-graph", "leave it out: a profile always has whole stacks" },
	{ "profile", "-f --format --folded --flamegraph",
	  "the name after -o gives the format, as in flame.html; '-o -' prints folded stacks" },
	{ "profile", "--probe",
	  "'perf-bpf trace --probe PROBE --by stack' counts the stacks of a probe" },

	{ "probe", "-a --add -d --del",
	  "a probe lasts for one run: give it to trace or record with --probe" },
	{ "probe", "-n --dry-run", "-D shows what a definition means, and changes nothing" },
	{ NULL, NULL, NULL },
};

const struct command_help main_help = {
	.examples =
		"  perf-bpf trace -x libc --probe 'getenv name=$arg1:string' -- ls -d /\n"
		"  perf-bpf record -x libc --probe 'malloc size=$arg1:u64' -p PID --duration 10\n"
		"  perf-bpf profile -p PID --duration 30 -o flame.html\n",
	.habits = habits,
};

const struct command_help trace_help = {
	.examples =
		"  perf-bpf trace -x libc --probe 'getenv name=$arg1:string' -- ls -d /\n"
		"  perf-bpf trace -x libc --probe read%return --stats duration --by comm -p PID --duration 10\n"
		"  perf-bpf trace --probe syscalls:sys_enter_openat --by comm -a --duration 10\n",
	.syntax = SECTION_SYNTAX,
	.habits = habits,
};

const struct command_help record_help = {
	.examples =
		"  perf-bpf record -x libc --probe 'malloc size=$arg1:u64' --call-graph bpf -- ls -d /\n"
		"  perf-bpf record -x libc --probe 'read%return $retval' --filter '$retval < 0' -p PID\n"
		"  perf-bpf record -e big.bpf.c -e cpu-clock -- ./server\n",
	.syntax = SECTION_SYNTAX,
	.habits = habits,
};

const struct command_help profile_help = {
	.examples = "  perf-bpf profile -- gzip -k big.file\n"
		    "  perf-bpf profile -p PID --duration 30 -o flame.html\n"
		    "  perf-bpf profile --off-cpu -p PID --duration 30 -o waits.svg\n",
	.habits = habits,
};

const struct command_help list_help = {
	.examples = "  perf-bpf list 'syscalls:sys_enter_open*'\n"
		    "  perf-bpf list -v -x ./server handle\n"
		    "  perf-bpf list -p PID '*alloc'\n",
};

const struct command_help probe_help = {
	.examples = "  perf-bpf probe -x libc -F 'pthread_mutex_*'\n"
		    "  perf-bpf probe -x ./server -V handle\n"
		    "  perf-bpf probe -x ./server -D 'handle r->len r->path:string'\n",
	.syntax = "A definition is '[EVENT=]POINT [ARG...]'.\n" POINT_SYNTAX,
	.habits = habits,
};

const struct command_help test_help = {
	.examples = "  perf-bpf test\n"
		    "  perf-bpf test list\n"
		    "  perf-bpf test -v uprobes\n",
};
