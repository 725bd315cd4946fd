# SPDX-License-Identifier: GPL-2.0-only
"""Probes every line of made-up programs, and compares the hits with how often each line ran.

Optimised code has lines that count wrongly without a sign, so this measures their share, and that
of needless warnings. Documentation/accuracy.adoc has the method.
"""

import argparse
import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

from statements import RUNTIME, Statements
from target import COMPILE, EXECUTE, PERF_BPF, check_job, run_as_root

BUILDS = [f"{cc}{level}" for cc in ("gcc", "clang") for level in ("-O0", "-O2", "-O3")]


def run(directory: Path, *command: str) -> subprocess.CompletedProcess:
    return subprocess.run(command, cwd=directory, check=True, capture_output=True, text=True)


def true_runs(directory: Path, program: Statements) -> list[int]:
    """Writes the program's files, and gives the runs of each line."""
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "lines.c").write_text(program.text)
    (directory / "oracle.c").write_text(program.counting_text())
    (directory / "runtime.c").write_text(RUNTIME)
    run(directory, *COMPILE, "gcc", "-c", "runtime.c")
    run(directory, *COMPILE, "gcc", "-o", "oracle", "oracle.c", "runtime.o")
    return [int(word) for word in run(directory, *EXECUTE, "./oracle").stdout.split()]


def prepare(directory: Path, build: str) -> str:
    """Gives the command that records. One event has the sites of all lines, since the kernel is slow
    to delete events."""
    run(directory, *COMPILE, *build.replace("-", " -").split(), "-g", "-no-pie", "-o", build, "lines.c", "runtime.o")
    return f"perf-bpf record -m 4M -o {build}.data --probe 'exec=./{build}\nall=lines.c;*' -- ./{build}"


def hits_by_address(directory: Path, build: str) -> Counter:
    samples = run(directory, "perf", "script", "-i", f"{build}.data", "-F", "ip").stdout
    return Counter(int(word, 16) for word in samples.split())


def judge(directory: Path, build: str, program: Statements, runs: list[int]) -> dict[int, str]:
    """The verdict on each line that can be probed, and that ran or was hit."""
    probe = (*PERF_BPF, "probe", "-x", f"./{build}", "--json")
    listing, = json.loads(run(directory, *probe, "-L", "lines.c").stdout)
    lines = [line["line"] for line in listing["lines"] if line["probe"] and line["line"] in program.lines]
    answer = run(directory, *probe, *(f"--definition=lines.c:{line}" for line in lines))
    hits = hits_by_address(directory, build)
    verdicts = {}
    for line, event in zip(lines, json.loads(answer.stdout)):
        count = sum(hits[int(site["address"], 16)] for site in event["sites"])
        doubted = any(site["doubtful"] for site in event["sites"])
        if count != runs[line]:
            verdicts[line] = "warned" if doubted else "silent"
        elif count:
            verdicts[line] = "needless" if doubted else "right"
    return verdicts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", default="1-20", metavar="FIRST[-LAST]")
    parser.add_argument("--build", action="append", choices=BUILDS, help="default: all")
    parser.add_argument("--most-silent", type=float, default=5, metavar="PERCENT",
                        help="of optimised lines that may count wrongly without a warning")
    parser.add_argument("--most-needless", type=float, default=6, metavar="PERCENT",
                        help="of optimised lines that may count rightly with one")
    args = parser.parse_args()
    limits = [int(seed) for seed in args.seeds.split("-")]
    tallies = {build: Counter() for build in args.build or BUILDS}
    programs = {Path(f"lines.{seed}"): Statements(seed) for seed in range(limits[0], limits[-1] + 1)}
    all_runs = {directory: true_runs(directory, program) for directory, program in programs.items()}
    run_as_root((directory, " && ".join(prepare(directory, build) for build in tallies)) for directory in programs)
    for (directory, program), runs in zip(programs.items(), all_runs.values()):
        check_job(directory)
        for build, tally in tallies.items():
            tally.update(judge(directory, build, program, runs).values())
    status = 0
    for build, tally in tallies.items():
        print(f"{build}: of {tally.total()} lines, {tally['silent']} are wrong without a warning and "
              f"{tally['warned']} with one; {tally['needless']} are right with one")
        for verdict, most in (("silent", args.most_silent), ("needless", args.most_needless)):
            if 100 * tally[verdict] > most * tally.total() * ("O0" not in build) or not tally:
                print(f"fault: {build}: too many lines are {verdict}")
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
