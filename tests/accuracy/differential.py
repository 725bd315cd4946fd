# SPDX-License-Identifier: GPL-2.0-only
"""Probes made-up programs, and compares what arrives with what the programs say they were given.

Every hit must be a call and every call a hit. Every value in the BPF program and in the sample must
be the printed one, or be reported as unavailable. Documentation/accuracy.adoc has the method.
"""

import argparse
import functools
import json
import os
import re
import subprocess
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Optional

from program import MAX_VALUES, STRING, Function, Program
from target import ARCH, COMPILE, EXECUTE, PERF_BPF, check_job, run_as_root

PROTECTED = {"x86": ("-cet", ["-O2", "-fno-inline", "-fcf-protection"]),
             "arm64": ("-pac", ["-O2", "-fno-inline", "-mbranch-protection=standard"])}[ARCH]
BUILDS = {f"{cc}{name}": [cc, *flags] for cc in ("gcc", "clang") for name, flags in (
    ("-O0", ["-O0"]), ("-O2", ["-O2"]), ("-O3", ["-O3"]), PROTECTED,
    ("-lto", ["-O2", "-flto"] + ["-fuse-ld=lld"] * (cc == "clang")))}
STRING_SIZE = 16

BPF_PRELUDE = f"""\
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

struct hit {{ long event, err, words[{MAX_VALUES}][{STRING_SIZE // 8}]; }};
struct {{
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 65536);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(pinning, LIBBPF_PIN_BY_NAME);
	__type(key, long);
	__type(value, struct hit);
}} hits SEC(".maps");
struct hit hit;
long nr_hits;
char _license[] SEC("license") = "GPL";

static __always_inline int keep(long event, long err)
{{
	long key = nr_hits++;

	hit.event = event;
	hit.err = err;
	bpf_map_update_elem(&hits, &key, &hit, BPF_ANY);
	return 1;
}}
"""

# The map is pinned in a bpffs that only this shell can see.
RECORD = """mount -t bpf none /sys/fs/bpf &&
perf-bpf record -v -e probes.o --summary summary.json -- ./program >printed &&
perf-bpf record --dry-run -e probes.o >plan 2>/dev/null &&
bpftool -j map dump pinned /sys/fs/bpf/hits >hits.json"""

# How perf-bpf refuses a value that it cannot find there. Any other refusal is a fault. clang leaves
# out the DIE of an unused struct that is passed by address, which is then not in scope.
UNAVAILABLE = re.compile("optimized out|floating-point register|in doubt|may not have been stored yet"
                         "|no longer held anywhere|not in its place yet|not in scope")
# How it says that the compiler has left no place that runs once for each call.
DOUBT = re.compile(r"the count may be wrong at (?:\d+ of \d+ sites, such as )?(\w+)")
# And that a value may never have been stored.
VALUE_DOUBT = re.compile(r"v\d+=([^ :']+)\S*' may have the wrong value at (\w+)")
RESULT_DOUBT = re.compile(r"^warning: '\w+=([^':]+)[^']*' at (\w+) .*: it may be optimized out, since no caller", re.M)

FALSE_DWARF = {(f"{arch}/{build}", int(seed), function, value) for arch, builds, seed, function, value in re.findall(
    r"^(\w+) (\S+) (\d+) (\w+) (\S+):", Path(__file__).with_name("false-dwarf.txt").read_text(), re.M)
    for build in builds.split(",")}


@functools.cache
def names_of(build: str) -> tuple[str, str]:
    """How false-dwarf.txt may name BUILD: with or without its compiler's version."""
    version = subprocess.check_output([*COMPILE, build.split("-")[0], "-dumpversion"], text=True)
    return f"{ARCH}/{build}", f"{ARCH}/{build}@{int(version.split('.')[0])}"


@dataclass
class Event:
    name: str
    point: str
    label: str      # of the printed lines that it must match
    values: list    # (column of those lines, expression, type)
    by_position: bool = False

    def definition(self):
        return f"{self.name}={self.point}" + "".join(
            f" v{column}={path}{':string' * (kind == STRING)}" for column, path, kind in self.values)

    def bpf_source(self, number):
        names = [f"v{column}" for column, _, _ in self.values]
        head = f'SEC("exec=./program;{self.definition()}")\nint {self.name}(void *ctx, '
        if self.by_position:
            stores = "".join(f"\thit.words[{i}][0] = {name};\n" for i, name in enumerate(names))
            return (head + ", ".join(["int err"] + [f"long {name}" for name in names])
                    + f")\n{{\n{stores}\treturn keep({number}, -(long)err);\n}}\n")
        members = "".join(f" char {name}[{STRING_SIZE}];" if kind == STRING else f" long {name};"
                          for name, (_, _, kind) in zip(names, self.values))
        stores = "".join(f"\t__builtin_memcpy(hit.words[{i}], &args->{name}, sizeof(args->{name}));\n"
                         for i, name in enumerate(names))
        return (f"struct {self.name}_args {{ long err;{members} }};\n"
                f"{head}struct {self.name}_args *args)\n"
                f"{{\n{stores}\treturn keep({number}, args->err);\n}}\n")


class Trial:
    """One program, built one way, in a directory of its own."""

    def __init__(self, seed, build, directory):
        self.seed, self.build, self.directory = seed, build, directory
        self.program = Program(seed)
        self.calls = defaultdict(list)
        self.events = []
        self.tally = Counter()
        self.faults = []
        self.doubted = set()
        self.doubted_values = set()

    def run(self, *command, check=True):
        return subprocess.run(command, cwd=self.directory, check=check, capture_output=True, text=True)

    def compile(self):
        self.directory.mkdir(parents=True, exist_ok=True)
        for name, text in self.program.files.items():
            (self.directory / name).write_text(text)
        sources = [name for name in self.program.files if name.endswith(".c")]
        self.run(*COMPILE, "gcc", "-w", "-DPRINT", "-o", "oracle", *sources)
        for line in self.run(*EXECUTE, "./oracle").stdout.splitlines():
            label, *words = line.split()
            self.calls[label].append([word.strip("'") if "'" in word else int(word) for word in words])
        # With an even seed the probed program prints too, and so keeps all its parameters alive.
        self.run(*COMPILE, *BUILDS[self.build], "-w", "-gdwarf-4" if self.seed % 3 == 0 else "-gdwarf-5",
                 *["-DPRINT"] * (self.seed % 2 == 0), "-o", "program", *sources)

    def readable(self, event: Event) -> Optional[Event]:
        """EVENT less the values that perf-bpf says exist nowhere; None if it refuses the point."""
        while True:
            done = self.run(*PERF_BPF, "probe", "-x", "./program", "-D", event.definition(), check=False)
            if done.returncode == 0:
                return event
            if not UNAVAILABLE.search(done.stderr):
                self.faults.append(f"{event.definition()}: {done.stderr.strip()}")
            refused = re.search(r"cannot read 'v(\d+)=", done.stderr)
            if not refused:
                return None
            event.values = [value for value in event.values if value[0] != int(refused[1])]

    def probes_result(self, function: Function) -> bool:
        if self.program.is_wide:
            return "noinline" in function.linkage
        # A return probe holds the others on its function at the entry.
        return function.linkage == "__attribute__((noinline))" and not self.build.endswith(("lto", PROTECTED[0]))

    def choose_events(self):
        for number, function in enumerate(self.program.functions):
            name = function.name
            self.tally["values"] += len(function.values) * len(self.calls[name])
            event = self.calls[name] and self.readable(
                Event(name, name, name, [(column, *value) for column, value in enumerate(function.values)]))
            if not event:
                continue
            yield event
            if number % 4 == 0:
                numbers = [value for value in event.values if value[2] != STRING]
                yield Event(name + "_by_position", name, name, numbers[-3:], by_position=True)
            result = self.probes_result(function) and self.readable(
                Event(name + "_result", name + "%return", name + "__return",
                      [(column, "$retval" + path, kind) for column, (path, kind) in enumerate(function.results)],
                      by_position=True))
            if result:
                yield result

    def prepare(self) -> None:
        self.compile()
        events = self.events = list(self.choose_events())
        (self.directory / "probes.c").write_text("\n".join(
            [BPF_PRELUDE] + [event.bpf_source(number) for number, event in enumerate(events)]))
        self.run("clang", "-target", "bpf", "-O2", "-g", "-idirafter", f"/usr/include/{os.environ['MULTIARCH']}",
                 "-c", "probes.c")

    def read_messages(self) -> None:
        check_job(self.directory)
        plan = (self.directory / "plan").read_text()
        for name, sites in re.findall(r"^perf_bpf_probe:(\w+): .*\n((?: .*\n)*)", plan, re.M):
            self.tally["moved"] += bool(self.calls.get(name)) and "\n    moved " in sites
        messages = (self.directory / "stderr").read_text()
        self.doubted = set(DOUBT.findall(messages))
        self.doubted_values = set(VALUE_DOUBT.findall(messages) + RESULT_DOUBT.findall(messages))

    def program_rows(self, events):
        """What each event's BPF program was handed, hit by hit. None stands for unavailable."""
        rows = defaultdict(list)
        entries = [entry["formatted"] for entry in json.loads((self.directory / "hits.json").read_text())]
        for hit in (entry["value"] for entry in sorted(entries, key=lambda entry: entry["key"])):
            event = events[hit["event"]]
            rows[event.name].append([
                None if hit["err"] >> i & 1 else words_to_text(words) if kind == STRING else words[0]
                for i, ((_, _, kind), words) in enumerate(zip(event.values, hit["words"]))])
        return rows

    def sample_rows(self, events):
        """The same from the samples, as stock perf reads them."""
        rows = defaultdict(list)
        by_name = {event.name: event for event in events}
        for line in self.run("perf", "script", "-F", "trace:event,trace").stdout.splitlines():
            event = by_name[line.split(":")[1].removesuffix("__return")]
            fields = dict(re.findall(r"(\w+)=(\S+)", line))
            rows[event.name].append([field_value(fields.get(f"v{column}"))
                                     for column, _, _ in event.values])
        return rows

    def is_false(self, event: Event, what: str) -> bool:
        return any((name, self.seed, event.point, what) in FALSE_DWARF for name in names_of(self.build))

    def judge(self, event, where, rows):
        """Notes the faults in ROWS, and gives the number of right values."""
        calls = self.calls[event.label]
        if len(rows) != len(calls) and event.point in self.doubted:
            self.tally["miscounted"] += where == "program" and event.name == event.label
            return 0
        if len(rows) != len(calls):
            self.faults.append(f"{event.name}: {len(rows)} hits in the {where} for {len(calls)} calls")
            return 0
        right = 0
        for i, (column, path, _) in enumerate(event.values):
            pairs = [(row[i], call[column]) for row, call in zip(rows, calls) if row[i] is not None]
            wrong = [pair for pair in pairs if pair[0] != pair[1]]
            right += len(pairs) - len(wrong)
            is_tallied = where == "program" and event.name == event.label
            if (path, event.point.removesuffix("%return")) in self.doubted_values:
                self.tally.update(unsure=len(pairs) * is_tallied, unstored=len(wrong) * is_tallied)
            elif self.is_false(event, path):
                self.tally["false"] += len(wrong) * is_tallied
            elif wrong:
                self.faults.append(f"{event.name}: {path} is {wrong[0][0]!r} in the {where}, not "
                                   f"{wrong[0][1]!r} ({len(wrong)} of {len(calls)} calls)")
        return right

    def attempt(self, step: Callable[[], None]) -> bool:
        try:
            step()
        except subprocess.CalledProcessError as error:
            self.faults.append(f"{error.cmd[0]} failed with status {error.returncode}: {error.stderr}")
            return False
        return True

    def judge_all(self) -> None:
        events = self.events
        self.read_messages()
        in_program, in_samples = self.program_rows(events), self.sample_rows(events)
        for event in events:
            right = [self.judge(event, "program", in_program[event.name]),
                     self.judge(event, "samples", in_samples[event.name])]
            if event.name == event.label:
                self.tally.update(functions=1, calls=len(self.calls[event.label]), program=right[0],
                                  samples=right[1], doubted=event.point in self.doubted)
            elif event.label.endswith("__return"):
                self.tally["results"] += right[0]


def words_to_text(words):
    data = b"".join(word.to_bytes(8, "little", signed=True) for word in words)
    return data.split(b"\0")[0].decode(errors="replace")


def field_value(text):
    if text is None or text.strip('"') == "(fault)":
        return None
    if text.startswith('"'):
        return text.strip('"')
    return (int(text, 0) + 2**63) % 2**64 - 2**63


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", default="1-50", metavar="FIRST[-LAST]")
    parser.add_argument("--build", action="append", choices=BUILDS, help="default: all")
    parser.add_argument("--directory", type=Path, default=Path("."), help="for the trials' files")
    parser.add_argument("--least-share", type=float, default=0, metavar="PERCENT",
                        help="of the values that must be available")
    parser.add_argument("--least-moved", type=int, default=0, metavar="N",
                        help="of the functions, whose probes must have moved from the entry")
    args = parser.parse_args()
    limits = [int(seed) for seed in args.seeds.split("-")]
    nr_faults = 0
    for build in args.build or BUILDS:
        tally = Counter()
        trials = [Trial(seed, build, args.directory / f"{build}.{seed}")
                  for seed in range(limits[0], limits[-1] + 1)]
        ready = [trial for trial in trials if trial.attempt(trial.prepare)]
        run_as_root((trial.directory, RECORD) for trial in ready)
        for trial in trials:
            if trial in ready:
                trial.attempt(trial.judge_all)
            for fault in trial.faults:
                print(f"fault: {trial.directory}: {fault}", flush=True)
            tally.update(trial.tally, faults=len(trial.faults))
        if 100 * min(tally["program"], tally["samples"]) < args.least_share * tally["values"]:
            print(f"fault: less than {args.least_share}% of the values are available")
            tally["faults"] += 1
        if tally["moved"] < args.least_moved:
            print(f"fault: fewer than {args.least_moved} probes have moved")
            tally["faults"] += 1
        print(f"{build}: {tally['faults']} faults in {tally['functions']} functions "
              f"({tally['moved']} moved; {tally['doubted']} warned of, {tally['miscounted']} rightly) "
              f"and {tally['calls']} calls; "
              f"of {tally['values']} values, {tally['program'] / tally['values']:.1%} reach the program "
              f"and {tally['samples'] / tally['values']:.1%} the samples; "
              f"{tally['results']} results are right; "
              f"{tally['unsure']} values are warned of, {tally['unstored']} rightly; "
              f"{tally['false']} are wrong because the DWARF is", flush=True)
        nr_faults += tally["faults"]
    return int(nr_faults > 0)


if __name__ == "__main__":
    sys.exit(main())
